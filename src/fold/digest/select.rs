//! Chooses what goes into the digest: the user's words, then whatever is worth most for its
//! tokens, and last the names that nothing chosen has shown.

use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};

use super::facts::{Fact, names};
use super::note::{Form, Kind, Name};
use super::speech::sets_a_rule;
use super::timeline::{Entry, Timeline};
use super::worth::Worth;

/// A longer message is mostly pasted material, and is excerpted like any other text.
const SHORT_PROMPT_CHARS: usize = 2_500;
/// The share of the digest in which the latest small talk is kept whole.
const SMALL_TALK_SHARE: f32 = 0.2;
/// The share of the digest that excerpts leave for names, where there was work.
const NAMES_SHARE: f32 = 0.25;
/// Code is chosen by the paragraph, within these many lines.
const BLOCK_LINES: Range<usize> = 3..12;

/// What is shown of one entry.
#[derive(Debug)]
pub(super) struct Pick<'a> {
    /// For each of its excerpts, whether it is shown.
    pub excerpts: Vec<bool>,
    pub names: Vec<&'a str>,
}

/// For each entry of the timeline, what is shown of it, in at most `bound` tokens together.
pub(super) fn select<'a>(
    timeline: &Timeline<'a>,
    worth: &Worth,
    bound: usize,
) -> Vec<Option<Pick<'a>>> {
    let entries = timeline.entries.as_slice();
    let picks = entries.iter().map(|_| None).collect();
    let mut selection = Selection {
        entries,
        worth,
        picks,
        room: bound,
        shown: FxHashSet::default(),
        told: FxHashSet::default(),
    };
    for entry in entries.iter().filter(|entry| !entry.is_folded) {
        selection.mark_shown(entry, 0..entry.note.excerpts.len());
    }
    selection.take_instructions();
    selection.take_small_talk((bound as f32 * SMALL_TALK_SHARE) as usize);
    let has_work = entries.iter().any(|entry| entry.is_work);
    selection.take_best(if has_work { (selection.room as f32 * NAMES_SHARE) as usize } else { 0 });
    if has_work {
        selection.take_names();
    }
    selection.picks
}

struct Selection<'s, 'a> {
    entries: &'s [Entry<'a>],
    worth: &'s Worth,
    picks: Vec<Option<Pick<'a>>>,
    room: usize,
    /// The excerpts and names that are in view.
    shown: FxHashSet<Fact>,
    /// The subjects that have a heading, and whether it tells of a change.
    told: FxHashSet<(Fact, bool)>,
}

/// Excerpts that are taken or left together. With none, it is the entry's heading alone.
struct Candidate {
    rate: f32,
    entry: usize,
    excerpts: Range<usize>,
    cost: f32,
}

impl<'a> Selection<'_, 'a> {
    fn short_prompts(&self) -> Vec<usize> {
        let is_short_prompt = |entry: &Entry| {
            entry.is_folded
                && matches!(entry.note.kind, Kind::Prompt)
                && entry.note.tag.chars <= SHORT_PROMPT_CHARS
        };
        (0..self.entries.len()).rev().filter(|&at| is_short_prompt(&self.entries[at])).collect()
    }

    /// All that set the agent to work, and rules laid down anywhere. The oldest go first.
    fn take_instructions(&mut self) {
        for (at, entry) in self.entries.iter().enumerate().rev() {
            let note = entry.note;
            if !entry.is_folded || !matches!(note.kind, Kind::Prompt) {
                continue;
            }
            let is_whole = entry.is_work && note.tag.chars <= SHORT_PROMPT_CHARS;
            if is_whole && self.take(at, 0..note.excerpts.len()) {
                continue;
            }
            for (index, excerpt) in entry.excerpts() {
                let is_new = excerpt.form == Form::Prose && !self.shown.contains(&excerpt.fact);
                if is_new && sets_a_rule(&note.text[excerpt.span.clone()]) {
                    self.take(at, index..index + 1);
                }
            }
        }
    }

    fn take_small_talk(&mut self, tokens: usize) {
        let floor = self.room.saturating_sub(tokens);
        for at in self.short_prompts() {
            if self.room > floor {
                self.take(at, 0..self.entries[at].note.excerpts.len());
            }
        }
    }

    /// Greedy by rate. Taking one thing only lowers the worth of others, so a rate is checked
    /// again just when it comes to the top.
    fn take_best(&mut self, reserve: usize) {
        let least = 1.0;
        let candidates = (0..self.entries.len()).flat_map(|at| self.candidates(at));
        let mut heap: BinaryHeap<_> =
            candidates.filter(|candidate| candidate.rate >= least).collect();
        while let Some(mut best) = heap.pop() {
            let rate = self.gain(best.entry, &best.excerpts) / best.cost;
            if rate < best.rate {
                best.rate = rate;
                heap.extend((rate >= least).then_some(best));
            } else if self.room > reserve {
                self.take(best.entry, best.excerpts);
            } else {
                break;
            }
        }
    }

    fn candidates(&self, at: usize) -> Vec<Candidate> {
        let entry = &self.entries[at];
        if !entry.is_folded
            || (entry.is_superseded && !matches!(entry.note.kind, Kind::Change { .. }))
        {
            return Vec::new();
        }
        let blocks = if entry.is_superseded { Vec::new() } else { blocks(entry) };
        // The first block to be taken pays for the heading, but is seldom the only one.
        let heading = entry.note.heading_tokens as f32;
        let heading_share =
            if self.picks[at].is_some() { 0.0 } else { heading / blocks.len().clamp(1, 4) as f32 };
        let candidate = |excerpts: Range<usize>| {
            let tokens: usize =
                entry.note.excerpts[excerpts.clone()].iter().map(|excerpt| excerpt.tokens).sum();
            let cost = if excerpts.is_empty() { heading } else { tokens as f32 + heading_share };
            Candidate { rate: self.gain(at, &excerpts) / cost, entry: at, excerpts, cost }
        };
        blocks.into_iter().chain(std::iter::once(0..0)).map(candidate).collect()
    }

    fn gain(&self, at: usize, excerpts: &Range<usize>) -> f32 {
        let entry = &self.entries[at];
        if excerpts.is_empty() {
            let is_told = telling(entry).is_none_or(|telling| self.told.contains(&telling));
            return if is_told { 0.0 } else { self.worth.headings[at] };
        }
        let unshown = entry.note.excerpts[excerpts.clone()]
            .iter()
            .filter(|excerpt| !self.shown.contains(&excerpt.fact));
        unshown.filter_map(|excerpt| self.worth.excerpts.get(&excerpt.fact)).sum()
    }

    /// Lists each name under an entry that had it: for a file, the latest entry on that file.
    fn take_names(&mut self) {
        let mut file_entries = FxHashMap::default();
        for (at, entry) in
            self.entries.iter().enumerate().filter(|(at, _)| self.picks[*at].is_some())
        {
            file_entries.extend(entry.note.path().and(entry.subject).map(|file| (file, at)));
        }
        let mut homes = FxHashMap::<Fact, (usize, &str)>::default();
        for (at, entry) in
            self.entries.iter().enumerate().rev().filter(|(_, entry)| entry.is_folded)
        {
            let file = entry.note.path().and(entry.subject);
            let home = file.map_or(at, |file| *file_entries.entry(file).or_insert(at));
            let in_label = names(&entry.note.label).map(|name| (Fact::of_name(name), name));
            let in_text = entry.excerpts().flat_map(|(_, excerpt)| entry.note.names_in(excerpt));
            let in_text =
                in_text.map(|Name { span, fact }| (*fact, &entry.note.text[span.clone()]));
            for (fact, name) in
                in_label.chain(in_text).filter(|(fact, _)| !self.shown.contains(fact))
            {
                let known = homes.entry(fact).or_insert((home, name));
                if self.picks[known.0].is_none() && self.picks[home].is_some() {
                    *known = (home, name);
                }
            }
        }

        let cost = |name: &str| 2 + name.len() / 4;
        let mut ranked: Vec<_> = homes
            .into_iter()
            .map(|(fact, (home, name))| {
                let worth = self
                    .worth
                    .names
                    .get(&fact)
                    .copied()
                    .unwrap_or(30.0 / self.entries[home].age.sqrt());
                (worth / cost(name) as f32, fact, home, name)
            })
            .filter(|(rate, ..)| *rate >= 1.0)
            .collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        let mut worth_of_home = FxHashMap::<usize, f32>::default();
        for &(rate, _, home, name) in &ranked {
            *worth_of_home.entry(home).or_default() += (rate - 1.0) * cost(name) as f32;
        }
        for (_, fact, home, name) in ranked {
            let pays_for_heading =
                worth_of_home[&home] >= self.entries[home].note.heading_tokens as f32;
            let has_heading =
                self.picks[home].is_some() || (pays_for_heading && self.take(home, 0..0));
            if let Some(pick) =
                self.picks[home].as_mut().filter(|_| has_heading && self.room >= cost(name))
                && self.shown.insert(fact)
            {
                self.room -= cost(name);
                pick.names.push(name);
            }
        }
    }

    /// Shows the entry's heading and those excerpts, if there is room for all of them.
    fn take(&mut self, at: usize, excerpts: Range<usize>) -> bool {
        let entry = &self.entries[at];
        let note = entry.note;
        let taken = self.picks[at].as_ref();
        let new = excerpts.clone().filter(|&index| taken.is_none_or(|pick| !pick.excerpts[index]));
        let heading = if taken.is_some() { 0 } else { note.heading_tokens };
        let Some(room) = self
            .room
            .checked_sub(heading + new.map(|index| note.excerpts[index].tokens).sum::<usize>())
        else {
            return false;
        };
        self.room = room;
        let empty = || Pick { excerpts: vec![false; note.excerpts.len()], names: Vec::new() };
        self.picks[at].get_or_insert_with(empty).excerpts[excerpts.clone()].fill(true);
        if heading > 0 {
            self.told.extend(telling(entry));
            self.shown.extend(names(&note.label).map(Fact::of_name));
        }
        self.mark_shown(entry, excerpts);
        true
    }

    fn mark_shown(&mut self, entry: &Entry, excerpts: Range<usize>) {
        for excerpt in &entry.note.excerpts[excerpts] {
            self.shown.insert(excerpt.fact);
            self.shown.extend(entry.note.names_in(excerpt).iter().map(|name| name.fact));
        }
    }
}

fn telling(entry: &Entry) -> Option<(Fact, bool)> {
    Some((entry.subject?, matches!(entry.note.kind, Kind::Change { .. })))
}

/// Sentences and lines of output stand alone. Code goes in blocks, which a replaced line ends.
fn blocks(entry: &Entry) -> Vec<Range<usize>> {
    let mut blocks: Vec<Range<usize>> = Vec::new();
    for (index, excerpt) in entry.excerpts() {
        let longest = if excerpt.starts_paragraph { BLOCK_LINES.start } else { BLOCK_LINES.end };
        let continues = |block: &&mut Range<usize>| {
            let both_code =
                [excerpt, &entry.note.excerpts[block.start]].iter().all(|e| e.form == Form::Code);
            both_code && block.end == index && block.len() < longest
        };
        match blocks.last_mut().filter(continues) {
            Some(block) => block.end += 1,
            None => blocks.push(index..index + 1),
        }
    }
    blocks
}

impl Ord for Candidate {
    /// Of two with the same rate, the later one is the better source.
    fn cmp(&self, other: &Self) -> Ordering {
        let place = |candidate: &Self| (candidate.entry, std::cmp::Reverse(candidate.excerpts.end));
        self.rate.total_cmp(&other.rate).then(place(self).cmp(&place(other)))
    }
}

impl PartialOrd for Candidate {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Candidate {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Candidate {}
