//! Whether a fold pays. Costs are in plain input tokens.
//!
//! Carrying old turns costs a little on every call; a fold costs its whole view once, because it
//! breaks the cache. As with renting or buying skis, the time to buy is when the rent has reached
//! the price. With a cold cache the view is paid for anyway, and nearly any fold pays.

use std::sync::Arc;

use super::{CachePrices, Folded, Record, tokens_of, turns};
use crate::conversation::Role;

/// The largest digest, in tokens, however large the window.
const DIGEST_BOUND: usize = 18_000;
/// The shares of the host's budget that the digest may take, and at which a fold is due whatever
/// it costs. The rest is for the coming turn, which cannot be folded while it runs.
const DIGEST_SHARE: f64 = 0.25;
const FULL_SHARE: f64 = 0.5;
/// A fold must take at least this share off the view, or it is not worth what it hides.
const LEAST_CUT: f64 = 0.1;
/// About the share of new turns that a digest keeps.
const KEPT_SHARE: f64 = 0.2;
/// The chance that a call needs a recall, and the tokens that one adds beside rereading the view.
const RECALL_CHANCE: f64 = 0.03;
pub(crate) const RECALL_TOKENS: f64 = 3_000.0;
/// How many recent turns predict the length of the next.
const TURNS_TO_PREDICT_FROM: usize = 8;

/// The most tokens that a digest may have, given the host's budget for the history.
pub(crate) fn digest_bound(budget: Option<usize>) -> usize {
    budget.map_or(DIGEST_BOUND, |budget| DIGEST_BOUND.min((budget as f64 * DIGEST_SHARE) as usize))
}

/// The state of things at the start of a turn.
pub(crate) struct Situation {
    pub prices: CachePrices,
    /// Whether the provider still has the last request's view.
    pub cache_is_warm: bool,
    /// The tokens that the host allows the history.
    pub budget: Option<usize>,
}

impl Situation {
    /// The budget to plan by: the host's, or else one that is full at the user's limit.
    pub fn budget(of_host: Option<usize>, limit: Option<usize>) -> Option<usize> {
        of_host.into_iter().chain(limit.map(|tokens| (tokens as f64 / FULL_SHARE) as usize)).min()
    }
}

/// Weighs folding now against repeating the standing view.
pub(crate) struct Planner {
    situation: Situation,
    /// The tokens of the standing view, and of the part of it that came after the last fold.
    standing: f64,
    unfolded: f64,
    /// The unfolded tokens that were already old at each call since the last fold, summed.
    carried: f64,
    calls_to_come: f64,
}

impl Planner {
    pub fn new(history: &[Arc<Record>], standing: Option<&Folded>, situation: Situation) -> Self {
        let (standing, covered) =
            standing.map_or((tokens_of(history), 0), |view| (view.tokens, view.covered));
        let (mut unfolded, mut carried) = (0.0, 0.0);
        for turn in turns(&history[covered..]) {
            carried += unfolded * calls_in(turn);
            unfolded += tokens_of(turn) as f64;
        }
        let recent: Vec<_> =
            turns(history).rev().take(TURNS_TO_PREDICT_FROM).map(calls_in).collect();
        let calls_to_come = (recent.iter().sum::<f64>() / recent.len().max(1) as f64).max(1.0);
        Self { situation, standing: standing as f64, unfolded, carried, calls_to_come }
    }

    /// The size of the view if nothing is folded now.
    pub fn standing_tokens(&self) -> usize {
        self.standing as usize
    }

    /// Whether it is worth building a fold to learn its real size.
    pub fn may_pay(&self) -> bool {
        self.is_full() || self.pays((self.standing - self.unfolded * (1.0 - KEPT_SHARE)) as usize)
    }

    /// Whether a fold to a view of `tokens` is better than the standing view.
    pub fn pays(&self, tokens: usize) -> bool {
        let prices = self.situation.prices;
        let reading = |tokens| prices.cost(prices.bill(tokens, tokens));
        let writing = |tokens| prices.cost(prices.bill(tokens, 0.0));
        let folded = tokens as f64;
        let removed = self.standing - folded;
        if removed < LEAST_CUT * self.standing {
            return false;
        }
        // Little that is hidden can cause few recalls.
        let recall = removed.min(RECALL_TOKENS) + reading(folded);
        let recalls = RECALL_CHANCE * self.calls_to_come * recall;
        let (rent, price) = if self.situation.cache_is_warm {
            let paid_so_far = reading(self.carried) * (removed / self.unfolded.max(removed));
            let to_come = reading(removed) * self.calls_to_come;
            (paid_so_far + to_come, writing(folded) - reading(folded))
        } else {
            (writing(removed) + reading(removed) * (self.calls_to_come - 1.0), 0.0)
        };
        self.is_full() || rent >= price + recalls
    }

    fn is_full(&self) -> bool {
        self.situation.budget.is_some_and(|budget| self.standing > FULL_SHARE * budget as f64)
    }
}

fn calls_in(turn: &[Arc<Record>]) -> f64 {
    turn.iter().filter(|record| record.message.role == Role::Assistant).count() as f64
}
