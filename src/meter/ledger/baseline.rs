//! Follows the conversation that the host would have sent without TokenRanger.
//!
//! That conversation has each result as the host would have capped and pruned it, and no digest and
//! no recall. It starts no earlier than the history that the host hands over, and is compacted when
//! it outgrows the host's budget.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::billing::{Evidence, Reported, Reuse, Unaided, book};
use super::host::{Bulk, SUMMARY_TOKENS, kept_by_compaction};
use super::pruning::{Moment, Pruner};
use super::requests::{Pair, Requests, SentTurn, are_all_ours, is_recall};
use super::scale::Scale;
use super::{Call, Sources};
use crate::conversation::Role;
use crate::fold::Record;

/// A text that was reduced.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cut {
    pub before: Bulk,
    pub after: Bulk,
}

/// What is remembered of that conversation between turns.
#[derive(Debug, Default, Deserialize, Serialize)]
pub(crate) struct Baseline {
    /// The highest message number so far.
    booked: u32,
    /// The host would have compacted the messages numbered below this.
    first_kept: u32,
    /// The original size of each message that was reduced, by its number.
    originals: BTreeMap<u32, Bulk>,
    last: Option<LastCall>,
    /// The smallest request so far, which the system prompt and the tools cannot exceed.
    smallest: Option<f64>,
    /// The host prunes our requests too, when they are large enough.
    our_pruner: Pruner,
    host_pruner: Pruner,
    /// Set by a call that the host would not have made: the miss falls on its next one.
    missed: Option<Reuse>,
    /// A fold also removes thinking, which no estimate sees, so it is measured apart.
    fold_scale: Scale,
    result_scale: Scale,
}

#[derive(Debug, Deserialize, Serialize)]
struct LastCall {
    number: u32,
    reported: Reported,
    /// The estimated tokens of the messages that were sent.
    estimated: f64,
    digest: Option<u64>,
    /// What was taken from the system prompt and the tools.
    prompt_cut: f64,
    /// The first message that the host would have sent.
    opening: u32,
}

impl Baseline {
    /// Whether `messages` go on from this conversation. A new one numbers them from 1 again.
    pub fn is_continued_by(&self, messages: &[Arc<Record>]) -> bool {
        messages.iter().all(|record| record.number > self.booked)
    }

    /// Remembers that part of `record` was reduced.
    pub fn note_cut(&mut self, record: &Record, cut: Cut) {
        let as_sent = || Bulk::of(&record.message.full_text());
        let original = self.originals.entry(record.number).or_insert_with(as_sent);
        *original = original.replacing(cut.after, cut.before);
    }

    /// The turn's model calls, each beside the call that the host would have made.
    pub fn settle(&mut self, turn: &SentTurn) -> Vec<Call> {
        let history = self.compact(turn);
        let has_summary = history.iter().any(|pair| pair.ours.role == Role::Summary);
        let summary = if self.first_kept > 0 && !has_summary { SUMMARY_TOKENS } else { 0.0 };
        let mut requests = Requests::new(turn, summary, &history);

        let (mut calls, mut reductions) = (Vec::new(), 0);
        for (record, pair) in turn.messages.iter().zip(self.pairs(turn.messages, turn)) {
            if let Some(reported) = Reported::of(record, turn.began_at) {
                let mut call = self.settle_call(record, reported, &mut requests, turn);
                call.totals.reductions = std::mem::take(&mut reductions);
                calls.push(call);
            }
            requests.add(&pair);
            reductions += u32::from(self.originals.contains_key(&record.number));
            self.booked = self.booked.max(record.number);
        }
        calls
    }

    fn settle_call(
        &mut self,
        answer: &Record,
        reported: Reported,
        requests: &mut Requests,
        turn: &SentTurn,
    ) -> Call {
        let previous = self.previous_call(turn);
        let fixed_tokens = self.smallest.unwrap_or(f64::MAX).min(reported.size());
        let moment = Moment {
            pruning: turn.prompt.pruning,
            window: turn.least_window() as f64,
            idle_ms: previous.as_ref().map_or(0, |call| reported.at - call.at),
            fixed_tokens,
            scale: self.result_scale.or(self.fold_scale),
        };
        let was_pruned = self.our_pruner.advance(&requests.ours, moment).is_some();
        let host_unchanged = self.host_pruner.advance(&requests.hosts, moment);

        let this = LastCall {
            number: answer.number,
            reported,
            estimated: self.our_pruner.total(&requests.ours),
            digest: turn.digest,
            prompt_cut: turn.workspace_cut + turn.schemas_cut,
            opening: requests.opening(),
        };
        let last = self.last.take();
        let has_changed = |differs: fn(&LastCall, &LastCall) -> bool| {
            last.as_ref().is_some_and(|last| differs(last, &this))
        };
        let is_refolded = last.as_ref().and_then(|last| last.digest) != this.digest;
        if let Some(last) = &last {
            self.learn(last, &this, turn);
        }

        let scale = self.result_scale.or(self.fold_scale);
        let has_slid = has_changed(|last, this| last.opening != this.opening);
        let is_retrimmed = has_changed(|last, this| last.prompt_cut != this.prompt_cut);
        let reuse = Reuse::judge(&Evidence {
            now: &this.reported,
            previous: previous.as_ref(),
            prices: turn.prices,
            we_broke_prefix: is_refolded || is_retrimmed || was_pruned,
            host_broke_after: if has_slid {
                Some(0.0)
            } else {
                host_unchanged.map(|it| scale * it)
            },
            fixed_tokens,
            added_tokens: scale * std::mem::take(&mut requests.we_added),
        });
        let reuse = self.missed.take().unwrap_or(reuse);
        let unaided = if are_all_ours(&answer.message.calls) {
            self.missed = reuse.if_missed();
            None
        } else {
            let added = scale * std::mem::take(&mut requests.host_added);
            Some(Unaided { saved: self.saved(requests, turn), reuse, added })
        };

        let mut call = book(&this.reported, unaided, turn);
        call.totals.folds = u32::from(is_refolded && this.digest.is_some());
        call.totals.recalls = answer.message.calls.iter().filter(|it| is_recall(it)).count() as u32;
        (self.smallest, self.last) = (Some(fixed_tokens), Some(this));
        call
    }

    /// By how many of the provider's tokens the host's request would be larger than ours.
    fn saved(&self, requests: &Requests, turn: &SentTurn) -> Sources {
        let scale = self.result_scale.or(self.fold_scale);
        let pruned =
            self.our_pruner.removed(&requests.ours) - self.host_pruner.removed(&requests.hosts);
        Sources {
            folds: self.fold_scale.or(self.result_scale) * requests.folded_away,
            tool_output: scale * requests.reduced_away,
            workspace: scale * turn.workspace_cut,
            tool_schemas: scale * turn.schemas_cut,
            overhead: -scale * (turn.own_tokens + requests.recalled),
            cut_anyway: scale * pruned,
        }
    }

    /// The part of the history that the host would still have.
    fn compact(&mut self, turn: &SentTurn) -> Vec<Pair> {
        let standing = turn.history.iter().filter(|record| record.number >= self.first_kept);
        let mut kept = self.pairs(standing, turn);
        let scale = self.fold_scale.or(self.result_scale);
        let pruner = self.host_pruner;
        let size = |pair: &Pair| pair.hosts.map_or(0.0, |entry| scale * pruner.size(&entry));
        let all: f64 = kept.iter().map(size).sum();
        // The host has let the view through, so it does not compact at that size.
        let budget = turn.budget.map(|budget| (budget as f64).max(scale * turn.view_tokens as f64));
        if let Some(budget) = budget.filter(|&budget| all > budget + 1.0) {
            let mut room = kept_by_compaction(budget);
            let fits = |pair: &&Pair| {
                room -= size(pair);
                room >= 0.0
            };
            let dropped = kept.len() - kept.iter().rev().take_while(fits).count();
            let last_dropped = kept.drain(..dropped).map(|pair| pair.ours.number).max();
            let first_kept = kept.iter().map(|pair| pair.ours.number).min();
            self.first_kept = first_kept.or(last_dropped.map(|last| last + 1)).unwrap_or_default();
        }
        let own = turn.messages.iter().map(|record| record.number);
        let oldest = kept.iter().map(|pair| pair.ours.number).chain(own).min();
        self.originals = self.originals.split_off(&oldest.unwrap_or_default());
        kept
    }

    fn pairs<'a>(
        &self,
        records: impl IntoIterator<Item = &'a Arc<Record>>,
        turn: &SentTurn,
    ) -> Vec<Pair> {
        let capped = |number| Some(self.originals.get(&number)?.capped(turn.least_window()));
        Pair::of_each(records, capped)
    }

    /// A heartbeat's call is booked but in no history, and one made while off is the reverse.
    fn previous_call(&self, turn: &SentTurn) -> Option<Reported> {
        let booked = self.last.as_ref().map(|last| last.reported.clone());
        let in_history = turn.history.iter().rev().find_map(|it| Reported::of(it, turn.began_at));
        in_history.into_iter().chain(booked).max_by_key(|call| call.at)
    }

    /// Compares the estimated change between two requests with the reported one.
    fn learn(&mut self, last: &LastCall, this: &LastCall, turn: &SentTurn) {
        let growth = this.estimated - last.estimated;
        let reported_growth = this.reported.size() - last.reported.size();
        let is_last = |record: &Arc<Record>| record.number == last.number;
        if last.reported.model != this.reported.model {
            (self.fold_scale, self.result_scale) = Default::default();
        } else if last.digest != this.digest && turn.history.last().is_some_and(is_last) {
            self.fold_scale.observe(-growth, -reported_growth);
        } else if let Some(answer) = turn.messages.iter().find(|record| is_last(record)) {
            // The answer's size, thinking included, was reported. The rest is results.
            let results = growth - answer.tokens as f64;
            self.result_scale.observe(results, reported_growth - last.reported.output);
        }
    }
}
