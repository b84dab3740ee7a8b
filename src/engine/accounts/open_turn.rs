//! What is noted of a turn while it runs.

use std::sync::Arc;
use std::time::Duration;

use xxhash_rust::xxh3::Xxh3;

use super::record;
use crate::conversation::Part;
use crate::engine::Assembly;
use crate::fold::{Model, Record};
use crate::meter::ledger::Cut;
use crate::meter::metrics::Source;

/// A turn that has begun and is not booked yet.
pub(super) struct OpenTurn {
    pub history: Vec<Arc<Record>>,
    pub assembly: Assembly,
    pub model: Model,
    pub began_at: i64,
    pub budget: Option<usize>,
    pub can_recall: bool,
    /// Each with its call's id, and the time that it took.
    pub cuts: Vec<(String, Cut, Duration)>,
}

impl OpenTurn {
    /// The end of `later` that came after this turn began.
    pub fn own_of<'a>(&self, later: &'a [Arc<Record>]) -> &'a [Arc<Record>] {
        let last_known = self.history.iter().map(|record| record.number).max();
        let own = later.iter().rev().take_while(|record| Some(record.number) > last_known).count();
        &later[later.len() - own..]
    }

    /// The earlier messages that were sent whole.
    pub fn kept(&self) -> Vec<&Arc<Record>> {
        let Some(view) = &self.assembly.view else { return self.history.iter().collect() };
        let kept = view.iter().filter_map(|part| match part {
            Part::Keep { index, .. } => self.history.get(*index),
            Part::Digest { .. } => None,
        });
        kept.collect()
    }

    pub fn digests(&self) -> impl Iterator<Item = &str> {
        self.assembly.view.iter().flatten().filter_map(Part::digest)
    }

    pub fn digest_hash(&self) -> Option<u64> {
        let mut hasher = Xxh3::new();
        self.digests().for_each(|text| hasher.update(text.as_bytes()));
        self.digests().next().map(|_| hasher.digest())
    }

    /// Each cut, with the one of `messages` that it was made in.
    pub fn cuts_in<'a>(
        &'a self,
        messages: &'a [Arc<Record>],
    ) -> impl Iterator<Item = (&'a Arc<Record>, Cut)> {
        self.cuts.iter().filter_map(|(call_id, cut, _)| {
            let answers = messages.iter().filter(|record| {
                record.message.results.iter().any(|result| result.call_id == *call_id)
            });
            // Some providers give every call the same id.
            let closest = answers.min_by_key(|record| record.tokens.abs_diff(cut.after.tokens));
            Some((closest?, *cut))
        })
    }

    pub fn record_metrics(&self, request: &str, window: usize) {
        for (_, Cut { before, after }, took) in &self.cuts {
            let tokens = [before, after].map(|size| size.capped(window).tokens);
            record(Source::ToolOutput, request, tokens, *took);
        }
    }
}
