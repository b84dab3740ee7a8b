//! Chooses what goes into the digest: the user's words, then whatever is worth most for its
//! tokens, and last the names that nothing chosen has shown.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use ordered_float::OrderedFloat;

use super::draft::{Draft, Pick};
use super::note::{Form, Kind, Yield};
use super::outline;
use super::speech::{is_written, sets_a_rule};
use super::timeline::{Entry, Timeline};
use super::worth::Worth;

/// A longer message may be mostly pasted material.
const SHORT_PROMPT_CHARS: usize = 2_500;
/// The share of the digest that one long message can claim.
const BRIEF_SHARE: f32 = 0.3;
/// The share of the digest in which the user's latest small talk is kept whole, once all of it
/// is more than three times that.
const SMALL_TALK_SHARE: f32 = 0.1;
/// The share of the digest that excerpts leave for names, where there was work.
const NAMES_SHARE: f32 = 0.4;
/// Code is chosen by the paragraph, within these many lines.
const BLOCK_LINES: Range<usize> = 3..12;
/// So is the agent's report on its work, up to this many sentences.
const PARAGRAPH_SENTENCES: usize = 6;
const SHORT_OUTPUT_BYTES: usize = 400;
const SHORT_DATA_BYTES: usize = 1_200;

/// For each entry of the timeline, what is shown of it, in at most `bound` tokens together.
pub(super) fn select<'a>(
    timeline: &Timeline<'a>,
    worth: &Worth,
    bound: usize,
) -> Vec<Option<Pick<'a>>> {
    let mut draft = Draft::new(&timeline.entries, bound);
    take_instructions(&mut draft);
    take_briefs(&mut draft, (bound as f32 * BRIEF_SHARE) as usize);
    take_small_talk(&mut draft, (bound as f32 * SMALL_TALK_SHARE) as usize);
    let has_work = timeline.entries.iter().any(|entry| entry.is_work);
    let reserve = if has_work { (draft.room() as f32 * NAMES_SHARE) as usize } else { 0 };
    take_best(&mut draft, worth, reserve);
    outline::add_names(&mut draft, worth);
    draft.into_picks()
}

/// The user's folded messages with their indexes, the latest first.
fn prompts<'d, 'a>(entries: &'d [Entry<'a>]) -> impl Iterator<Item = (usize, &'d Entry<'a>)> {
    let is_prompt = |entry: &Entry| entry.is_folded && matches!(entry.note.kind, Kind::Prompt);
    entries.iter().enumerate().rev().filter(move |(_, entry)| is_prompt(entry))
}

fn is_short(entry: &Entry) -> bool {
    entry.note.tag.chars <= SHORT_PROMPT_CHARS
}

/// All that set the agent to work, and rules laid down anywhere. The oldest are the first to go.
fn take_instructions(draft: &mut Draft) {
    for (at, entry) in prompts(draft.entries) {
        if entry.is_work && is_short(entry) && draft.take_whole(at) {
            continue;
        }
        for (index, excerpt) in entry.excerpts() {
            let is_new = excerpt.form == Form::Prose && !draft.shows(excerpt.fact);
            if is_new && sets_a_rule(entry.note.excerpt(index)) {
                draft.take(at, index..index + 1);
            }
        }
    }
}

/// What the user wrote in longer messages that set the agent to work, up to `tokens` of each.
/// Pasted code and logs have to earn their place.
fn take_briefs(draft: &mut Draft, tokens: usize) {
    for (at, entry) in prompts(draft.entries).filter(|(_, entry)| entry.is_work && !is_short(entry))
    {
        let floor = draft.room().saturating_sub(tokens);
        for (index, excerpt) in entry.excerpts() {
            if draft.room() > floor
                && excerpt.form == Form::Prose
                && is_written(entry.note.excerpt(index))
            {
                draft.take(at, index..index + 1);
            }
        }
    }
}

/// The user's other short messages: all of them while they are few, and then the latest.
fn take_small_talk(draft: &mut Draft, tokens: usize) {
    let entries = draft.entries;
    let talk = || prompts(entries).filter(|(_, entry)| is_short(entry) && !entry.is_work);
    let total: usize = talk().map(|(_, entry)| entry.note.tokens()).sum();
    let floor = if total <= 3 * tokens { 0 } else { draft.room().saturating_sub(tokens) };
    for (at, _) in talk() {
        if draft.room() > floor {
            draft.take_whole(at);
        }
    }
}

/// Excerpts that are taken or left together. With none, it is the entry's heading alone.
/// They are ordered by rate, and then the later entry is the better source.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    rate: OrderedFloat<f32>,
    entry: usize,
    excerpts: Reverse<(usize, usize)>,
    cost: usize,
}

/// Greedy by rate. Taking one thing only lowers the worth of others, so a rate need be checked
/// again only when it comes to the top.
fn take_best(draft: &mut Draft, worth: &Worth, reserve: usize) {
    let pays = |candidate: &Candidate| candidate.rate.0 >= 1.0;
    let all = (0..draft.entries.len()).flat_map(|at| candidates(draft, worth, at));
    let mut heap: BinaryHeap<_> = all.filter(pays).collect();
    while let Some(best) = heap.pop().filter(|_| draft.room() > reserve) {
        let Reverse((start, end)) = best.excerpts;
        let rate = OrderedFloat(gain(draft, worth, best.entry, start..end) / best.cost as f32);
        if rate < best.rate {
            heap.extend(Some(Candidate { rate, ..best }).filter(pays));
        } else if draft.has_room_for_talk() || draft.entries[best.entry].is_work {
            draft.take(best.entry, trim(draft, best.entry, start..end));
        }
    }
}

fn candidates(draft: &Draft, worth: &Worth, at: usize) -> Vec<Candidate> {
    let entry = &draft.entries[at];
    // That a file was changed still holds when its text has been read again.
    if !entry.is_folded || (entry.is_superseded && !matches!(entry.note.kind, Kind::Change { .. }))
    {
        return Vec::new();
    }
    let blocks = if entry.is_superseded { Vec::new() } else { blocks(entry) };
    // The first block to be taken pays for the heading, but is seldom the only one.
    let heading = entry.note.heading_tokens;
    let heading_share = if draft.has_heading(at) { 0 } else { heading / blocks.len().clamp(1, 4) };
    let candidate = |block: Range<usize>| {
        let tokens: usize =
            entry.note.excerpts[block.clone()].iter().map(|excerpt| excerpt.tokens).sum();
        let cost = if block.is_empty() { heading } else { tokens + heading_share };
        let excerpts = Reverse((block.start, block.end));
        Candidate {
            rate: OrderedFloat(gain(draft, worth, at, block) / cost as f32),
            entry: at,
            excerpts,
            cost,
        }
    };
    blocks.into_iter().chain(std::iter::once(0..0)).map(candidate).collect()
}

/// The worth that a block would add to the draft.
fn gain(draft: &Draft, worth: &Worth, at: usize, block: Range<usize>) -> f32 {
    let entry = &draft.entries[at];
    if block.is_empty() {
        return if draft.has_heading(at) || draft.tells_of(entry) {
            0.0
        } else {
            Worth::of_heading(entry)
        };
    }
    let new = entry.note.excerpts[block].iter().filter(|excerpt| !draft.shows(excerpt.fact));
    new.map(|excerpt| {
        // A name that is shown in its line need not be listed.
        let names = entry.note.names_in(excerpt).iter().filter(|name| !draft.shows(name.fact));
        let listing: f32 = names.map(|name| worth.of_name(name.fact).min(name.tokens as f32)).sum();
        worth.of_excerpt(excerpt.fact) + listing
    })
    .sum()
}

/// Edits quote their surroundings, so a block often starts or ends with lines that are in view.
fn trim(draft: &Draft, at: usize, block: Range<usize>) -> Range<usize> {
    let excerpts = &draft.entries[at].note.excerpts;
    if excerpts[block.clone()].iter().any(|excerpt| excerpt.form != Form::Code) {
        return block;
    }
    let is_repeat =
        |&index: &usize| excerpts[index].is_distinct() && draft.shows(excerpts[index].fact);
    let is_news =
        |&index: &usize| excerpts[index].is_distinct() && !draft.shows(excerpts[index].fact);
    let (Some(first), Some(last)) = (block.clone().find(is_news), block.clone().rfind(is_news))
    else {
        return block;
    };
    let start = (block.start..first).rfind(is_repeat).map_or(block.start, |index| index + 1);
    start..(last..block.end).find(is_repeat).unwrap_or(block.end)
}

/// Divides an entry into the stretches that make sense alone. A replaced line ends a block.
fn blocks(entry: &Entry) -> Vec<Range<usize>> {
    let note = entry.note;
    // A part of a short result misleads, and saves little.
    let is_indivisible = match note.kind {
        Kind::Call { yields: Yield::Data, .. } | Kind::Call { failed: true, .. } => {
            note.text.len() <= SHORT_DATA_BYTES
        }
        Kind::Call { .. } => note.text.len() <= SHORT_OUTPUT_BYTES,
        _ => false,
    };
    let is_report = entry.is_work && matches!(note.kind, Kind::Answer);
    let mut blocks: Vec<Range<usize>> = Vec::new();
    for (index, excerpt) in entry.excerpts() {
        let longest = match excerpt.form {
            _ if is_indivisible => usize::MAX,
            Form::Code if excerpt.starts_paragraph => BLOCK_LINES.start,
            Form::Code => BLOCK_LINES.end,
            Form::Prose if is_report && !excerpt.starts_paragraph => PARAGRAPH_SENTENCES,
            Form::Prose | Form::Output(_) => 1,
        };
        let continues = |block: &&mut Range<usize>| {
            let is_alike = is_indivisible || note.excerpts[block.start].form == excerpt.form;
            is_alike && block.end == index && block.len() < longest
        };
        match blocks.last_mut().filter(continues) {
            Some(block) => block.end += 1,
            None => blocks.push(index..index + 1),
        }
    }
    blocks
}
