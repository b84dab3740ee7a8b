//! Books a finished turn.

use std::sync::Arc;

use super::{Notes, OpenTurn, Trims, record, request_id};
use crate::conversation::Role;
use crate::engine::{Engine, Session};
use crate::error::Result;
use crate::fold::Record;
use crate::meter::budget::{Component, Counter, Monitor, Report};
use crate::meter::ledger::{Account, Call, Ledger, SentTurn, Trim, survey};
use crate::meter::{estimate_tokens, metrics};

impl Engine {
    /// Books the turn that ended with `committed`, and any before it that were not committed.
    pub(in crate::engine) fn settle(
        &self,
        session: &Session,
        committed: &[Arc<Record>],
    ) -> Result<()> {
        let due = self.accounts.note(session, |notes| {
            let ended = notes.open_turns.iter().filter(|turn| !turn.own_of(committed).is_empty());
            let open_turns: Vec<_> = notes.open_turns.drain(..ended.count()).collect();
            (!open_turns.is_empty()).then(|| {
                let trims = std::mem::take(&mut notes.trims);
                Notes { prompt: notes.prompt.clone(), trims, open_turns }
            })
        });
        let Some((due, ledger)) = due.flatten().zip(self.accounts.ledger_for(session)) else {
            return Ok(());
        };
        let later = due.open_turns.iter().skip(1).map(|next| &*next.history).chain([committed]);
        for (turn, later) in due.open_turns.iter().zip(later) {
            self.book(ledger, &session.key, turn, turn.own_of(later), &due)?;
        }
        Ok(())
    }

    fn book(
        &self,
        ledger: &Ledger,
        key: &str,
        turn: &OpenTurn,
        messages: &[Arc<Record>],
        Notes { prompt, trims, .. }: &Notes,
    ) -> Result<()> {
        if messages.is_empty() {
            return Ok(());
        }
        let cut = |[before, after]: [usize; 2]| before as f64 - after as f64;
        let own_tokens = if turn.can_recall { estimate_tokens(&prompt.recall_tool) } else { 0 };
        let sent = SentTurn {
            history: &turn.history,
            kept: &turn.kept(),
            view_tokens: turn.assembly.estimated_tokens,
            digest: turn.digest_hash(),
            messages,
            began_at: turn.began_at,
            prices: self.prices(turn.history.iter().chain(messages), &turn.model),
            budget: turn.budget,
            prompt,
            workspace_cut: cut(trims.workspace_tokens()),
            schemas_cut: trims.schemas.map_or(0.0, |(tokens, _)| cut(tokens)),
            own_tokens: own_tokens as f64,
        };
        let request = request_id(key, turn.began_at);
        turn.record_metrics(&request, sent.least_window());
        trims.record_metrics(&request);
        metrics::push(&self.settings());

        let stored = ledger.account_to_post(key)?;
        let Account { mut baseline, usage } =
            stored.filter(|it| it.baseline.is_continued_by(messages)).unwrap_or_default();
        for (record, cut) in turn.cuts_in(messages) {
            baseline.note_cut(record, cut);
        }
        let calls = baseline.settle(&sent);

        // A tokenizer that cannot be loaded costs only the report of the window.
        let watched = self.watch_window(key, usage, turn, &sent, trims, calls.last());
        let account = Account { baseline, usage: watched.as_ref().ok().cloned() };
        ledger.post(key, &calls, &account, turn.began_at)?;
        watched.map(drop)
    }

    /// Shows the budget monitor the turn's last request, and logs each limit that it has crossed.
    fn watch_window(
        &self,
        key: &str,
        earlier: Option<Report>,
        turn: &OpenTurn,
        sent: &SentTurn,
        trims: &Trims,
        last_call: Option<&Call>,
    ) -> Result<Report> {
        let settings = self.settings();
        let counter = Counter::or_estimate(&turn.model.name, settings.tokenizer.as_deref())?;
        let mut monitor =
            Monitor::new(counter.clone(), sent.prompt.window, settings.budgets.clone());
        if let Some(mut report) = earlier {
            // The host tells of its prompt a turn late, which must not pass for growth.
            let knew_prompt = report.components.iter().any(|it| it.name == Component::SystemPrompt);
            if !knew_prompt && sent.prompt.system_chars > 0 {
                report.calibration = Default::default();
            }
            monitor.resume(&report);
        }

        let last_answer = sent.messages.iter().rposition(|it| it.message.role == Role::Assistant);
        let own = &sent.messages[..last_answer.unwrap_or(sent.messages.len())];
        let whole = sent.kept.iter().copied().chain(own);
        survey(&mut monitor, &counter, sent.prompt, &trims.workspace.0, turn.digests(), whole);
        if let Some(([_, after], _)) = trims.schemas {
            monitor.track_count(Component::ToolSchemas, after);
        }

        if let Some(call) = last_call {
            monitor.calibrate(call.totals.reported.input.total() as usize);
        }
        monitor.mark(last_call.map_or(turn.began_at, |call| call.at));
        for warning in monitor.new_warnings() {
            tracing::warn!("{key}: {}", warning.message);
        }
        Ok(monitor.report())
    }
}

impl Trims {
    fn workspace_tokens(&self) -> [usize; 2] {
        let total = |size: fn(&Trim) -> usize| self.workspace.0.iter().map(size).sum();
        [total(|file| file.before), total(|file| file.after)]
    }

    fn record_metrics(&self, request: &str) {
        let [before, after] = self.workspace_tokens();
        if before != after {
            record(metrics::Source::Harness, request, [before, after], self.workspace.1);
        }
        if let Some((tokens, took)) = self.schemas {
            record(metrics::Source::Tools, request, tokens, took);
        }
    }
}
