//! One conversation's archived messages, kept read so that a turn works only on its new ones.
//!
//! It is only a cache. Every change is written to the archive first.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::store::Store;
use crate::archive::{Conversation, ConversationId, Identity, NewMessage};
use crate::conversation::{Message, Role, View};
use crate::error::{Error, Result};
use crate::fold::{Fold, Record, Source, Summaries, Summary, preamble_length, turns};

pub(super) struct Memory {
    pub id: ConversationId,
    fold: Option<Fold>,
    messages: FxHashMap<Identity, Known>,
    summaries: Summaries,
    /// The turns that a model has been asked about, by their last messages' numbers.
    asked: FxHashSet<u32>,
}

struct Known {
    /// `None` once it has expired.
    record: Option<Arc<Record>>,
    rewound: bool,
}

/// A message that the host has handed over in full.
pub(super) struct Fresh<'a> {
    pub identity: Identity,
    pub json: &'a str,
    pub message: Message,
}

impl<'a> Fresh<'a> {
    pub fn read(identity: Identity, json: &'a str) -> Result<Self> {
        Ok(Self { identity, json, message: Message::read(&serde_json::from_str(json)?) })
    }
}

/// Whether the host has compacted the history since the last turn.
pub(super) fn has_summary(fresh: &[Fresh]) -> bool {
    fresh.iter().any(|fresh| fresh.message.role == Role::Summary)
}

impl Memory {
    /// The memory of `conversation`: the one in `slot` if that still holds, or else a new one.
    pub fn of<'s>(
        conversation: &Conversation,
        store: &Store,
        slot: &'s mut Option<Self>,
    ) -> Result<&'s mut Self> {
        let kept =
            slot.take().filter(|memory| memory.id == conversation.id && !conversation.expired);
        Ok(slot.insert(kept.map_or_else(|| Self::load(conversation.id, store), Ok)?))
    }

    fn load(id: ConversationId, store: &Store) -> Result<Self> {
        let fold = store.archive()?.fold(id)?;
        let stored = store.archive()?.messages(id)?;
        let mut messages = FxHashMap::default();
        for stored in stored {
            let json = stored.json.as_deref().map(serde_json::from_str).transpose()?;
            let record =
                json.map(|json| Arc::new(Record::new(stored.number, Message::read(&json))));
            messages.insert(stored.identity, Known { record, rewound: stored.rewound });
        }
        let outcomes = store.archive()?.summaries(id)?;
        let asked = outcomes.iter().map(|(number, _)| *number).collect();
        let accepted = outcomes.into_iter().filter_map(|(number, made)| Some((number, made?)));
        Ok(Self { id, fold, messages, summaries: accepted.collect(), asked })
    }

    /// Whether the message's text is archived.
    pub fn has(&self, identity: &Identity) -> bool {
        self.record(identity).is_some()
    }

    pub fn is_empty(&self) -> bool {
        self.messages.is_empty()
    }

    /// Whether `history` goes on from this conversation. After `/new` it shares nothing with it.
    pub fn is_continued_by(
        &self,
        store: &Store,
        history: &[Identity],
        fresh: &[Fresh],
    ) -> Result<bool> {
        if !self.is_empty() {
            return Ok(history.iter().any(|identity| self.messages.contains_key(identity)));
        }
        // Its first turn was not committed, and left at most results. A paused turn is not read.
        let may_cite_results = fresh.len() < history.len()
            || fresh.iter().any(|fresh| !fresh.message.results.is_empty());
        Ok(may_cite_results || !store.archive()?.has_results(self.id)?)
    }

    /// The records of `history`, after noting all that has happened to it since the last turn.
    pub fn read(
        &mut self,
        store: &Store,
        history: &[Identity],
        fresh: Vec<Fresh>,
        now: i64,
    ) -> Result<Vec<Arc<Record>>> {
        let was_compacted = has_summary(&fresh);
        self.add(store, fresh, now)?;
        let history = self.records(history)?;
        self.note_rewinds(store, &history)?;
        if was_compacted {
            let first_kept = history.iter().map(|record| record.number).min().unwrap_or_default();
            store.archive()?.note_compaction(self.id, first_kept)?;
        }
        Ok(history)
    }

    /// Archives and numbers those of the messages that are new.
    pub fn add(&mut self, store: &Store, mut fresh: Vec<Fresh>, now: i64) -> Result<()> {
        fresh.retain(|fresh| !self.has(&fresh.identity));
        if fresh.is_empty() {
            return Ok(());
        }
        let new: Vec<_> = fresh
            .iter()
            .map(|Fresh { identity, json, message }| NewMessage {
                identity: *identity,
                at: message.timestamp.unwrap_or(now),
                json,
                results: &message.results,
            })
            .collect();
        let numbers = store.archive()?.add_messages(self.id, &new)?;
        for (Fresh { identity, message, .. }, number) in fresh.into_iter().zip(numbers) {
            let record = Some(Arc::new(Record::new(number, message)));
            self.messages.insert(identity, Known { record, rewound: false });
        }
        Ok(())
    }

    pub fn records(&self, history: &[Identity]) -> Result<Vec<Arc<Record>>> {
        let record =
            |(index, identity)| self.record(identity).cloned().ok_or(Error::MissingMessage(index));
        history.iter().enumerate().map(record).collect()
    }

    /// Hides from recall the messages that have left the middle or the end of the history. Those
    /// that have left its start were only compacted or slid out, and stay.
    fn note_rewinds(&mut self, store: &Store, history: &[Arc<Record>]) -> Result<()> {
        let present: FxHashSet<_> = history.iter().map(|record| record.number).collect();
        let first = self.first_number_of(history);
        for Known { record, rewound } in self.messages.values_mut() {
            let Some(record) = record.as_ref().filter(|record| record.number >= first) else {
                continue;
            };
            let is_gone = !present.contains(&record.number);
            if is_gone != *rewound {
                store.archive()?.mark_rewound(
                    self.id,
                    record.number,
                    &record.message.results,
                    is_gone,
                )?;
                *rewound = is_gone;
            }
        }
        Ok(())
    }

    /// The messages before `history` that no summary stands for, oldest first. The host hands
    /// over only the end of a long history.
    pub fn slid_out_of(&self, store: &Store, history: &[Arc<Record>]) -> Result<Vec<Arc<Record>>> {
        let mut earlier = self.standing_before(self.first_number_of(history));
        if history.iter().any(|record| record.message.role == Role::Summary) {
            let first_kept = store.archive()?.summarised_below(self.id)?;
            earlier.retain(|record| record.number >= first_kept);
        }
        Ok(earlier)
    }

    pub fn fold(&self) -> Option<&Fold> {
        self.fold.as_ref()
    }

    pub fn save_fold(&mut self, store: &Store, fold: Fold) -> Result<()> {
        store.archive()?.save_fold(self.id, &fold)?;
        self.fold = Some(fold);
        Ok(())
    }

    /// Whether the provider last saw a digest.
    pub fn is_folded(&self) -> bool {
        self.fold.as_ref().is_some_and(|fold| !fold.is_lifted())
    }

    /// Notes that the provider is about to see all that is archived after another prefix.
    pub fn lift_fold(&mut self, store: &Store) -> Result<()> {
        let records = self.messages.values().filter_map(|known| known.record.as_ref());
        let last = records.map(|record| record.number).max().unwrap_or_default();
        self.save_fold(store, Fold::lifted(last))
    }

    /// The view of a history that is sent whole. Its latest messages may not be archived.
    pub fn unfolded(&self, history: &[Identity]) -> Option<View> {
        let records = history.iter().map(|identity| self.record(identity).map(Arc::as_ref));
        self.fold.as_ref()?.unfolded(records)
    }

    pub fn summaries(&self) -> &Summaries {
        &self.summaries
    }

    /// The last of the `latest` turns that is worth a summary, and that no model has been asked about.
    pub fn turn_to_summarise(&self, latest: usize) -> Option<Source> {
        let history = self.standing_before(u32::MAX);
        let is_new = |turn: &&[Arc<Record>]| {
            turn.last().is_some_and(|last| !self.asked.contains(&last.number))
        };
        turns(&history).rev().take(latest).filter(is_new).find_map(Source::of)
    }

    /// `None` records that the summary was rejected.
    pub fn save_summary(
        &mut self,
        store: &Store,
        number: u32,
        summary: Option<Summary>,
    ) -> Result<()> {
        store.archive()?.save_summary(self.id, number, summary.as_ref())?;
        self.asked.insert(number);
        self.summaries.extend(summary.map(|summary| (number, summary)));
        Ok(())
    }

    /// The lowest number that `history` accounts for. A summary stays as the rest slides past it.
    fn first_number_of(&self, history: &[Arc<Record>]) -> u32 {
        let history = &history[preamble_length(history)..];
        let lowest = history.iter().map(|record| record.number).min().unwrap_or(u32::MAX);
        // The host merges the user's neighbouring messages into one, which is new to the archive.
        let opens_merged = history
            .first()
            .is_some_and(|first| first.message.role == Role::User && first.number > lowest);
        if !opens_merged {
            return lowest;
        }
        let before = self.standing_before(lowest);
        let merged = before.iter().rev().take_while(|record| record.message.role == Role::User);
        merged.last().map_or(lowest, |record| record.number)
    }

    fn standing_before(&self, number: u32) -> Vec<Arc<Record>> {
        let standing = self
            .messages
            .values()
            .filter(|known| !known.rewound)
            .filter_map(|known| known.record.as_ref());
        let mut records: Vec<_> = standing
            .filter(|record| record.number < number && record.message.role.is_foldable())
            .cloned()
            .collect();
        records.sort_unstable_by_key(|record| record.number);
        records
    }

    fn record(&self, identity: &Identity) -> Option<&Arc<Record>> {
        self.messages.get(identity)?.record.as_ref()
    }
}
