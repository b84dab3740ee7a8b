//! A digest in the making: what has been chosen, what that puts in view, and the room left.

use std::collections::BTreeSet;
use std::ops::Range;

use rustc_hash::FxHashSet;

use super::facts::Fact;
use super::lead::lead;
use super::note::{Excerpt, Kind, Note};
use super::timeline::Entry;
use crate::names::names;

/// Talk is never quoted back in an edit, and recall finds it well, so it gets only this share.
const TALK_SHARE: f32 = 0.55;

/// What is shown of one entry.
#[derive(Clone, Debug)]
pub(super) struct Pick<'a> {
    /// For each of its excerpts, whether it is shown.
    pub excerpts: Vec<bool>,
    pub names: Vec<&'a str>,
    /// A model's shorter telling of the turn that the entry closes, and what to call it.
    pub retelling: Option<(&'static str, &'a str)>,
}

impl Pick<'_> {
    /// The note's heading alone.
    pub fn empty(note: &Note) -> Self {
        Self { excerpts: vec![false; note.excerpts.len()], names: Vec::new(), retelling: None }
    }

    pub fn shown<'n>(&self, note: &'n Note) -> impl Iterator<Item = &'n Excerpt> {
        note.excerpts.iter().zip(&self.excerpts).filter_map(|(text, shown)| shown.then_some(text))
    }
}

pub(super) struct Draft<'t, 'a> {
    pub entries: &'t [Entry<'a>],
    picks: Vec<Option<Pick<'a>>>,
    room: usize,
    room_for_talk: usize,
    /// The excerpts and names that are in view.
    shown: FxHashSet<Fact>,
    /// The subjects that have a heading, and whether it tells of a change.
    told: FxHashSet<(Fact, bool)>,
}

impl<'t, 'a> Draft<'t, 'a> {
    pub fn new(entries: &'t [Entry<'a>], bound: usize) -> Self {
        let mut draft = Self {
            entries,
            picks: entries.iter().map(|_| None).collect(),
            room: bound,
            room_for_talk: (bound as f32 * TALK_SHARE) as usize,
            shown: FxHashSet::default(),
            told: FxHashSet::default(),
        };
        for entry in entries.iter().filter(|entry| !entry.is_folded) {
            draft.mark_shown(entry, 0..entry.note.excerpts.len());
        }
        draft
    }

    /// The tokens that are left.
    pub fn room(&self) -> usize {
        self.room
    }

    pub fn has_room_for_talk(&self) -> bool {
        self.room_for_talk > 0
    }

    pub fn shows(&self, fact: Fact) -> bool {
        self.shown.contains(&fact)
    }

    pub fn has_heading(&self, at: usize) -> bool {
        self.picks[at].is_some()
    }

    /// Whether the entry's heading would say nothing new.
    pub fn tells_of(&self, entry: &Entry) -> bool {
        telling(entry).is_some_and(|telling| self.told.contains(&telling))
    }

    pub fn take_whole(&mut self, at: usize) -> bool {
        self.take(at, 0..self.entries[at].note.excerpts.len())
    }

    /// Shows the entry's heading and those excerpts, if there is room for all of them.
    pub fn take(&mut self, at: usize, excerpts: Range<usize>) -> bool {
        let entry = &self.entries[at];
        let note = entry.note;
        let taken = self.picks[at].as_ref();
        let lead = if taken.is_some() { Vec::new() } else { lead(entry) };
        let excerpts = excerpts.chain(lead).collect::<BTreeSet<_>>();
        let new = excerpts
            .iter()
            .copied()
            .filter(|&index| taken.is_none_or(|pick| !pick.excerpts[index]));
        let heading = if taken.is_some() { 0 } else { note.heading_tokens };
        let cost = heading + new.map(|index| note.excerpts[index].tokens).sum::<usize>();
        if cost > self.room {
            return false;
        }
        self.room -= cost;
        if !entry.is_work {
            self.room_for_talk = self.room_for_talk.saturating_sub(cost);
        }
        if heading > 0 {
            self.told.extend(telling(entry));
            self.shown.extend(names(&note.label).map(Fact::of_name));
        }
        let pick = self.picks[at].get_or_insert_with(|| Pick::empty(note));
        excerpts.iter().for_each(|&index| pick.excerpts[index] = true);
        self.mark_shown(entry, excerpts);
        true
    }

    /// Lists a name under an entry, if that has its heading and there is room.
    pub fn list_name(&mut self, at: usize, fact: Fact, name: &'a str, cost: usize) {
        if let Some(pick) = &mut self.picks[at]
            && cost <= self.room
            && self.shown.insert(fact)
        {
            self.room -= cost;
            pick.names.push(name);
        }
    }

    pub fn into_picks(self) -> Vec<Option<Pick<'a>>> {
        self.picks
    }

    fn mark_shown(&mut self, entry: &Entry, excerpts: impl IntoIterator<Item = usize>) {
        for excerpt in excerpts.into_iter().map(|index| &entry.note.excerpts[index]) {
            self.shown.insert(excerpt.fact);
            self.shown.extend(entry.note.names_in(excerpt).iter().map(|name| name.fact));
        }
    }
}

fn telling(entry: &Entry) -> Option<(Fact, bool)> {
    Some((entry.subject?, matches!(entry.note.kind, Kind::Change { .. })))
}
