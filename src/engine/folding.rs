//! Gives the planner its facts, and keeps the fold that it chooses.

use std::sync::Arc;
use std::time::Instant;

use super::memory::Memory;
use super::{Assembly, Engine, Session, Turn};
use crate::archive::LastCall;
use crate::conversation::Role;
use crate::error::Result;
use crate::fold::{self, Brief, CachePrices, Fold, Model, Planner, Record, Situation, Summaries};
use crate::inference;

impl Engine {
    /// The standing view of `history`, or a new fold of it if that pays. With no `last_call`,
    /// nothing is known of what the provider saw last, and no view stands.
    pub(super) fn plan_view(
        &self,
        session: &Session,
        memory: &mut Memory,
        history: &[Arc<Record>],
        turn: &Turn,
        last_call: Option<&LastCall>,
    ) -> Result<Assembly> {
        let (store, started) = (self.store(session), Instant::now());
        let standing = last_call.and(memory.fold()).and_then(|fold| fold.apply(history));
        let is_stale = standing.is_none()
            && (memory.is_folded() || (last_call.is_none() && memory.fold().is_some()));
        // Either way, the request will not start as the last one did.
        let has_shifted =
            is_stale || (standing.is_none() && !memory.slid_out_of(store, history)?.is_empty());

        let prices = self.prices(history.iter(), &turn.model);
        let cache_is_warm = last_call.filter(|_| !has_shifted).is_some_and(|call| {
            let idle_ms =
                latest_call_at(history).max(call.at).map_or(0, |at| turn.now.saturating_sub(at));
            call.model.as_ref().is_none_or(|name| *name == turn.model.name)
                && prices.outlasts(idle_ms)
        });
        let budget = Situation::budget(turn.token_budget, self.settings().budgets.history);
        let situation = Situation { prices, cache_is_warm, budget };
        let planner = Planner::new(history, standing.as_ref(), situation);
        let tokens_before = planner.standing_tokens();

        let is_worth_trying = fold::is_long_enough(history, self.settings().min_prompt_length)
            && (is_stale || planner.may_pay());
        let no_summaries = Summaries::default();
        let has_model = inference::is_chosen(&self.settings());
        let brief = Brief {
            prompt: &turn.prompt,
            bound: fold::digest_bound(budget),
            recallable: true,
            summaries: if has_model { memory.summaries() } else { &no_summaries },
        };
        if is_worth_trying
            && let Some(fold) = fold_with(&memory.slid_out_of(store, history)?, history, brief)
            && let Some(folded) = fold.apply(history)
            && planner.pays(folded.tokens)
        {
            let summarised = fold.summarised as u32;
            memory.save_fold(store, fold)?;
            tracing::info!(tokens_before, tokens_after = folded.tokens, cache_is_warm, "folded");
            self.monitor.update(|health| health.note_fold(summarised));
            self.accounts.note_fold(
                session,
                turn,
                [tokens_before, folded.tokens],
                started.elapsed(),
            );
            return Ok(Assembly { view: Some(folded.view), estimated_tokens: folded.tokens });
        }
        if is_stale {
            memory.lift_fold(store)?;
        }
        Ok(Assembly {
            view: standing.map(|standing| standing.view),
            estimated_tokens: tokens_before,
        })
    }

    pub(super) fn prices<'a>(
        &self,
        history: impl DoubleEndedIterator<Item = &'a Arc<Record>>,
        model: &Model,
    ) -> CachePrices {
        let messages = history.map(|record| &record.message);
        CachePrices::after(messages, model, &self.settings().cache_prices)
    }
}

fn fold_with(earlier: &[Arc<Record>], history: &[Arc<Record>], mut brief: Brief) -> Option<Fold> {
    if !earlier.is_empty() {
        // The view must be smaller than the host's, although it tells of more.
        brief.bound = brief.bound.min(fold::tokens_of(history) / 2);
    }
    Fold::new(earlier, history, &brief)
}

pub(super) fn latest_call_at(history: &[Arc<Record>]) -> Option<i64> {
    history.iter().rfind(|record| record.message.role == Role::Assistant)?.message.timestamp
}
