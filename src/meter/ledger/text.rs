//! The ledger's figures as the plain text that chat and the command line show.

use std::fmt;

use indicatif::HumanCount;

use super::{Stats, Totals};
use crate::reference::date_of;

impl fmt::Display for Stats {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let scope = self.filter.session.as_deref().unwrap_or("All sessions");
        let Some(first_call_at) = self.first_call_at else {
            let when = if self.filter.since.is_some() { "in that period" } else { "yet" };
            return writeln!(f, "{scope}: no model call has been recorded {when}.");
        };
        let since = date_of(first_call_at).map(|date| format!(" since {date}")).unwrap_or_default();
        writeln!(f, "{scope}: {}{since}", counted(self.total.calls, "model call"))?;
        write!(f, "{}", self.total)
    }
}

impl fmt::Display for Totals {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { reported: paid, estimated_without: without, estimated_saving: saving, .. } =
            self;
        match (paid.dollars, without.dollars, saving.dollars) {
            (Some(paid), Some(without), Some(saved)) => {
                let verb = if saved < 0.0 { "Lost" } else { "Saved" };
                let share =
                    saving.dollar_share.map(|it| format!(", {} of the bill", percent(it.abs())));
                writeln!(f, "{verb} about {}{}", money(saved.abs()), share.unwrap_or_default())?;
                writeln!(f, "  Paid, as reported: {}", money(paid))?;
                writeln!(f, "  Without TokenRanger, estimated: {}", money(without))?;
            }
            _ => {
                let share = saving.weighted_share.unwrap_or_default();
                let verb = if share < 0.0 { "Lost" } else { "Saved" };
                writeln!(f, "{verb} about {} of the input's cost", percent(share.abs()))?;
            }
        }
        if self.unpriced_calls > 0 {
            let calls = counted(self.unpriced_calls, "call");
            writeln!(f, "  OpenClaw has no price for {calls}, which no amount here includes.")?;
        }

        let hits = percent(self.cache_hit_rate.unwrap_or_default());
        let sources = self.estimated_tokens_saved_by;
        writeln!(f, "Input tokens: {} sent, {hits} from the cache", tokens(paid.input.total()))?;
        writeln!(f, "  Without TokenRanger, estimated: {}", tokens(without.input.total()))?;
        let lines = [
            ("Saved by folds", sources.folds),
            ("Saved on tool output", sources.tool_output),
            ("Saved on workspace files", sources.workspace),
            ("Saved on tool schemas", sources.tool_schemas),
            ("Less what OpenClaw would have cut", -sources.cut_anyway),
            ("Less recalls and our own prompt text", -sources.overhead),
        ];
        for (label, count) in lines.into_iter().filter(|(_, count)| *count != 0.0) {
            writeln!(f, "  {label}: {}", tokens(count))?;
        }
        writeln!(
            f,
            "{}, {}, {}",
            counted(self.folds, "fold"),
            counted(self.reductions, "reduced result"),
            counted(self.recalls, "recall"),
        )
    }
}

fn counted(count: u32, noun: &str) -> String {
    format!("{} {noun}{}", HumanCount(count.into()), if count == 1 { "" } else { "s" })
}

fn tokens(count: f64) -> String {
    let sign = if count.round() < 0.0 { "-" } else { "" };
    format!("{sign}{}", HumanCount(count.abs().round() as u64))
}

fn money(dollars: f64) -> String {
    let decimals = if dollars < 0.1 { 4 } else { 2 };
    format!("${dollars:.decimals$}")
}

fn percent(share: f64) -> String {
    format!("{:.1}%", 100.0 * share)
}
