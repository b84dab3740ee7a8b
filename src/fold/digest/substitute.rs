//! Puts summaries in place of the sentences that the rules chose, in no more tokens than those had.
//!
//! Only the agent's prose gives way. The user's words, tools' text and code stay as they were
//! chosen, and so does a sentence that the new prompt is about.

use std::borrow::Cow;

use rustc_hash::FxHashSet;

use super::draft::Pick;
use super::facts::Fact;
use super::lead::lead;
use super::note::{Excerpt, Form};
use super::summary::{Summaries, Summary};
use super::timeline::Entry;
use super::worth::Worth;
use crate::meter::estimate_tokens;
use crate::names::names;
use crate::reference::Reference;

/// What the words around a summary, or around a list of names, cost.
const WRAPPING_TOKENS: usize = 4;

type Picks<'a> = [Option<Pick<'a>>];

/// Gives how many turns now show their summary. What one saves, an earlier one may spend.
pub(super) fn substitute<'a>(
    entries: &[Entry<'a>],
    picks: &mut Picks<'a>,
    summaries: &'a Summaries,
    worth: &Worth,
) -> usize {
    let (mut end, mut spare, mut used) = (entries.len(), 0, 0);
    for turn in entries.chunk_by(|a, b| a.turn == b.turn).rev() {
        let picks = &mut picks[end - turn.len()..end];
        end -= turn.len();
        let Some(summary) = summary_of(turn, summaries) else { continue };
        let allowed = cost(turn, picks) + spare;
        if let Some(new) = rewritten(turn, picks, summary, worth, allowed) {
            spare = allowed - cost(turn, &new);
            used += 1;
            picks.clone_from_slice(&new);
        }
    }
    used
}

fn summary_of<'s>(turn: &[Entry], summaries: &'s Summaries) -> Option<&'s Summary> {
    match turn.last().filter(|last| last.is_folded)?.note.tag.reference {
        Reference::Message(number) => summaries.get(&number),
        Reference::Result(_) => None,
    }
}

/// The turn's picks with as much of the summary as `allowed` tokens hold, if that is any of it.
fn rewritten<'a>(
    turn: &[Entry<'a>],
    picks: &Picks<'a>,
    summary: &'a Summary,
    worth: &Worth,
    allowed: usize,
) -> Option<Vec<Option<Pick<'a>>>> {
    let pinned = || -> Vec<_> {
        let keep = |(entry, pick): (_, &Option<_>)| without_prose(entry, pick.as_ref()?, worth);
        turn.iter().zip(picks).map(keep).collect()
    };
    let fitting = |mut new: Vec<_>| {
        list_lost_names(turn, picks, &mut new);
        (cost(turn, &new) <= allowed).then_some(new)
    };
    let retold = |label, text: &'a str| {
        let mut new = pinned();
        let closing = new.last_mut()?.get_or_insert(Pick::empty(turn.last()?.note));
        closing.retelling = Some((label, text));
        fitting(new)
    };
    match summary {
        Summary::Written(text) => retold("summary", text),
        Summary::Abridged(text) => retold("abridged", text),
        Summary::Sentences(sentences) => {
            let chosen = best_first(turn, sentences, worth);
            (1..=chosen.len()).rev().find_map(|count| {
                let mut new = pinned();
                for &(at, index) in &chosen[..count] {
                    new[at].get_or_insert(Pick::empty(turn[at].note)).excerpts[index] = true;
                }
                fitting(new)
            })
        }
    }
}

/// Where the `sentences` stand in the turn: an entry's index, and an excerpt's.
fn best_first(turn: &[Entry], sentences: &[String], worth: &Worth) -> Vec<(usize, usize)> {
    let mut wanted: FxHashSet<_> = sentences.iter().map(|text| Fact::of(text)).collect();
    let speech = turn.iter().enumerate().rev().filter(|(_, entry)| gives_way(entry));
    let mut found: Vec<_> = speech
        .flat_map(|(at, entry)| entry.excerpts().map(move |(index, excerpt)| (at, index, excerpt)))
        .filter(|(.., excerpt)| wanted.remove(&excerpt.fact))
        .collect();
    let rate = |excerpt: &Excerpt| worth.of_excerpt(excerpt.fact) / excerpt.tokens as f32;
    found.sort_by(|a, b| rate(b.2).total_cmp(&rate(a.2)));
    found.into_iter().map(|(at, index, _)| (at, index)).collect()
}

fn gives_way(entry: &Entry) -> bool {
    entry.is_folded && entry.note.is_the_agents_speech()
}

/// What must stay of a pick. An offer that the user took up with a word stays, as does a diagnosis.
fn without_prose<'a>(entry: &Entry, pick: &Pick<'a>, worth: &Worth) -> Option<Pick<'a>> {
    let mut pick = pick.clone();
    if !gives_way(entry) {
        return Some(pick);
    }
    let explains = entry.is_replied_to_briefly || entry.follows_failure;
    let lead = if explains { lead(entry) } else { Vec::new() };
    for (index, excerpt) in entry.excerpts() {
        pick.excerpts[index] &=
            excerpt.form != Form::Prose || worth.is_in_focus(excerpt.fact) || lead.contains(&index);
    }
    (pick.excerpts.contains(&true) || !pick.names.is_empty()).then_some(pick)
}

/// Later work may use any name that the `old` picks had in view, so none leaves with its sentence.
fn list_lost_names<'a>(turn: &[Entry<'a>], old: &Picks<'a>, new: &mut Picks<'a>) {
    let retelling = new.iter().flatten().filter_map(|pick| pick.retelling);
    let texts = turn.iter().zip(&*new).flat_map(|(entry, pick)| shown_texts(entry, pick));
    let in_view = texts.chain(retelling.map(|(_, text)| text)).flat_map(names);
    let mut in_view: FxHashSet<_> = in_view.map(Fact::of_name).collect();
    for ((entry, old), new) in turn.iter().zip(old).zip(new).filter(|((entry, _), _)| entry.is_work)
    {
        for name in shown_texts(entry, old).flat_map(names) {
            if in_view.insert(Fact::of_name(name)) {
                new.get_or_insert(Pick::empty(entry.note)).names.push(name);
            }
        }
    }
}

fn shown_texts<'a>(entry: &Entry<'a>, pick: &Option<Pick>) -> impl Iterator<Item = &'a str> {
    let note = entry.note;
    let shown = pick.iter().filter(|_| gives_way(entry)).flat_map(|pick| pick.shown(note));
    shown.map(|excerpt| &note.text[excerpt.span.clone()])
}

/// The tokens that the agent's speech takes under those picks.
fn cost(turn: &[Entry], picks: &Picks) -> usize {
    let of_pick = |entry: &Entry, pick: &Pick| {
        let excerpts: usize = pick.shown(entry.note).map(|excerpt| excerpt.tokens).sum();
        let names = (!pick.names.is_empty()).then(|| Cow::Owned(pick.names.join(" ")));
        let wrapped = names.into_iter().chain(pick.retelling.map(|(_, text)| text.into()));
        let wrapped: usize = wrapped.map(|text| WRAPPING_TOKENS + estimate_tokens(&text)).sum();
        entry.note.heading_tokens + excerpts + wrapped
    };
    let speech = turn.iter().zip(picks).filter(|(entry, _)| gives_way(entry));
    speech.filter_map(|(entry, pick)| Some(of_pick(entry, pick.as_ref()?))).sum()
}
