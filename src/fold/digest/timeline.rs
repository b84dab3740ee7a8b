//! The notes of a history in order: how old each is, and what later work has made of it.

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::facts::Fact;
use super::note::{DISTINCT_LINE_BYTES, Excerpt, Kind, Note};
use crate::fold::layout::is_in;
use crate::fold::{Record, turns};

/// A turn of talk alone moves the work on less than a turn with calls.
const AGE_OF_TALK: f32 = 0.3;
/// Within a turn, this many messages make as much difference as a turn does.
const MESSAGES_PER_TURN: f32 = 80.0;

const BRIEF_REPLY_CHARS: usize = 30;
/// Only the next so many one-line edits of a file are looked for, which keeps a fold linear.
const PARTS_CHECKED: usize = 32;

pub(super) struct Timeline<'a> {
    pub entries: Vec<Entry<'a>>,
}

pub(super) struct Entry<'a> {
    pub note: &'a Note,
    /// Its message's position in the history.
    pub position: usize,
    /// False for a message that stays in view.
    pub is_folded: bool,
    /// How many turns come after its own.
    pub turn: usize,
    /// From 1, in turns of work.
    pub age: f32,
    /// Whether the agent called tools in its turn, or in the one that it led to.
    pub is_work: bool,
    /// The file, command or plan that it is about.
    pub subject: Option<Fact>,
    /// Whether a later entry gives the subject anew: a rerun, a new plan, the whole file.
    pub is_superseded: bool,
    /// Whether the entry before it is a failed call, which the agent is likely to explain.
    pub follows_failure: bool,
    /// Whether the entry after it is a few words from the user.
    pub is_replied_to_briefly: bool,
    /// The excerpts that a later edit has replaced.
    replaced: Vec<bool>,
}

impl<'a> Entry<'a> {
    /// The subject, if that is a file.
    pub fn file(&self) -> Option<Fact> {
        self.note.path().and(self.subject)
    }

    /// The excerpts that still hold, with their indexes.
    pub fn excerpts(&self) -> impl Iterator<Item = (usize, &'a Excerpt)> {
        self.note
            .excerpts
            .iter()
            .enumerate()
            .filter(|&(index, _)| self.replaced.get(index) != Some(&true))
    }
}

impl<'a> Timeline<'a> {
    pub fn new(history: &'a [Arc<Record>], runs: &[Range<usize>]) -> Self {
        let notes: Vec<_> = super::notes(history).collect();
        let files = Files::new(notes.iter().copied().flatten());
        let mut later = Later::default();
        let mut entries = Vec::new();
        let (mut end, mut turn_age) = (history.len(), 1.0);
        let mut next_has_calls = false;
        for (turns_after, turn) in turns(history).rev().enumerate() {
            let has_calls = turn.iter().any(|record| !record.message.calls.is_empty());
            let is_work = std::mem::replace(&mut next_has_calls, has_calls) || has_calls;
            for position in (end - turn.len()..end).rev() {
                let is_folded = is_in(runs, position);
                let age = turn_age + ((end - position) as f32 / MESSAGES_PER_TURN).min(1.0);
                for note in notes[position].iter().rev() {
                    let subject = files.subject_of(note);
                    let (is_superseded, replaced) =
                        subject.map(|subject| later.pass(subject, note)).unwrap_or_default();
                    entries.push(Entry {
                        note,
                        position,
                        is_folded,
                        turn: turns_after,
                        age,
                        is_work,
                        subject,
                        is_superseded,
                        follows_failure: false,
                        is_replied_to_briefly: false,
                        replaced,
                    });
                }
            }
            end -= turn.len();
            turn_age += if has_calls { 1.0 } else { AGE_OF_TALK };
        }
        entries.reverse();
        for at in 1..entries.len() {
            let (before, after) = (entries[at - 1].note, entries[at].note);
            entries[at].follows_failure = before.is_failure();
            entries[at - 1].is_replied_to_briefly =
                matches!(after.kind, Kind::Prompt) && after.tag.chars <= BRIEF_REPLY_CHARS;
        }
        Self { entries }
    }
}

/// What has happened to each subject, going back from the end of the history.
#[derive(Default)]
struct Later<'a> {
    renewed: FxHashSet<Fact>,
    removed_lines: FxHashSet<Fact>,
    /// An edit of a single line may quote only a part of it.
    removed_parts: FxHashMap<Fact, Vec<&'a str>>,
}

impl<'a> Later<'a> {
    /// Whether `note` is superseded and which of its excerpts are replaced. Then takes it in.
    fn pass(&mut self, subject: Fact, note: &'a Note) -> (bool, Vec<bool>) {
        let is_superseded = self.renewed.contains(&subject);
        let replaced = self.removed_parts.get(&subject).map(|parts| {
            let is_replaced = |excerpt: &Excerpt| {
                let line = &note.text[excerpt.span.clone()];
                self.removed_lines.contains(&excerpt.fact.within(subject))
                    || parts.iter().rev().take(PARTS_CHECKED).any(|part| line.contains(part))
            };
            note.excerpts.iter().map(is_replaced).collect()
        });
        if !matches!(note.kind, Kind::Read { whole: false, .. } | Kind::Change { whole: false, .. })
        {
            self.renewed.insert(subject);
        }
        if let Kind::Change { removed, .. } = &note.kind {
            let lines = removed
                .iter()
                .map(|line| line.trim())
                .filter(|line| line.len() >= DISTINCT_LINE_BYTES);
            self.removed_lines.extend(lines.map(|line| Fact::of(line).within(subject)));
            let parts = self.removed_parts.entry(subject).or_default();
            if let [only] = removed.as_slice() {
                parts
                    .extend(Some(only.trim()).filter(|part| part.len() >= DISTINCT_LINE_BYTES / 2));
            }
        }
        (is_superseded, replaced.unwrap_or_default())
    }
}

/// Tells that a relative path and an absolute one are the same file.
struct Files<'a> {
    /// Each ending of an absolute path, and that path, or `None` if several end so.
    by_ending: FxHashMap<&'a str, Option<&'a str>>,
}

impl<'a> Files<'a> {
    fn new(notes: impl Iterator<Item = &'a Note>) -> Self {
        let mut by_ending = FxHashMap::default();
        for path in notes.filter_map(Note::path).filter(|path| path.starts_with('/')) {
            for (slash, _) in path.match_indices('/') {
                let owner = by_ending.entry(&path[slash + 1..]).or_insert(Some(path));
                owner.take_if(|owner| *owner != path);
            }
        }
        Self { by_ending }
    }

    fn subject_of(&self, note: &Note) -> Option<Fact> {
        match &note.kind {
            Kind::Prompt | Kind::Remark | Kind::Answer => None,
            Kind::Plan { tool: subject } | Kind::Call { call: subject, .. } => Some(*subject),
            Kind::Read { path, .. } | Kind::Change { path, .. } => {
                let path = path.trim_start_matches("./");
                Some(Fact::of(self.by_ending.get(path).copied().flatten().unwrap_or(path)))
            }
        }
    }
}
