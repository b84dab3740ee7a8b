//! Follows OpenClaw's own pruning of old tool results, by the rules that its manual gives.

use serde::{Deserialize, Serialize};

use super::host::CHARS_PER_TOKEN;
use crate::conversation::Role;

/// The latest results, or the results of the latest answers, are never pruned.
const LATEST_SPARED: usize = 3;
/// The shares of the window from which results are trimmed, and cleared.
const TRIM_SHARE: f64 = 0.3;
const CLEAR_SHARE: f64 = 0.5;
const UNTRIMMED_CHARS: f64 = 4_000.0;
const TRIMMED_CHARS: f64 = 3_100.0;
const CLEARED_TOKENS: f64 = 12.0;
/// What the server waits for, and the least that it clears: in tokens, or as a share of the window.
const SERVER_TRIGGER: (f64, f64) = (50_000.0, 0.3);
const SERVER_LEAST: (f64, f64) = (12_500.0, 0.05);

/// How the host prunes.
#[derive(Clone, Copy, Debug, Default)]
pub enum Pruning {
    /// Not at all.
    #[default]
    Off,
    /// By itself, after this many milliseconds with no call.
    AfterPause(i64),
    /// By asking Anthropic's server to.
    AtServer,
}

/// One message of a request, before any pruning.
#[derive(Clone, Copy, Debug)]
pub(super) struct Entry {
    pub number: u32,
    pub role: Role,
    /// Estimated.
    pub tokens: f64,
    pub chars: f64,
}

/// The facts of a request, apart from its messages.
#[derive(Clone, Copy)]
pub(super) struct Moment {
    pub pruning: Pruning,
    pub window: f64,
    pub idle_ms: i64,
    /// The provider's tokens for the system prompt and the tools, and for each estimated token.
    pub fixed_tokens: f64,
    pub scale: f64,
}

/// How far one conversation has been pruned, by message number.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
pub(super) struct Pruner {
    trimmed_below: u32,
    cleared_below: u32,
}

impl Pruner {
    /// Prunes a request. If that changes it, gives the estimated tokens before the first change.
    pub fn advance(&mut self, entries: &[Entry], moment: Moment) -> Option<f64> {
        let before = *self;
        match moment.pruning {
            Pruning::AfterPause(ms) if moment.idle_ms >= ms => {
                self.prune_in_host(entries, moment.window)
            }
            Pruning::AtServer => self.prune_at_server(entries, moment),
            _ => return None,
        }
        let changed = entries.iter().position(|entry| self.size(entry) != before.size(entry))?;
        Some(self.total(&entries[..changed]))
    }

    /// The estimated tokens that are left of `entries`.
    pub fn total(&self, entries: &[Entry]) -> f64 {
        entries.iter().map(|entry| self.size(entry)).sum()
    }

    /// The estimated tokens that are gone from them.
    pub fn removed(&self, entries: &[Entry]) -> f64 {
        entries.iter().map(|entry| entry.tokens - self.size(entry)).sum()
    }

    pub fn size(&self, entry: &Entry) -> f64 {
        match entry.role {
            Role::Tool if entry.number < self.cleared_below => entry.tokens.min(CLEARED_TOKENS),
            Role::Tool if entry.number < self.trimmed_below && entry.chars > UNTRIMMED_CHARS => {
                entry.tokens * TRIMMED_CHARS / entry.chars
            }
            _ => entry.tokens,
        }
    }

    /// The host goes by characters, whatever the provider counts.
    fn prune_in_host(&mut self, entries: &[Entry], window: f64) {
        let Some(spared) = first_spared(entries, Role::Assistant) else { return };
        let share = |pruner: &Self, entry: &Entry| {
            let chars = entry.chars * pruner.size(entry) / entry.tokens.max(1.0);
            chars / CHARS_PER_TOKEN as f64 / window
        };
        let used = |pruner: &Self| entries.iter().map(|entry| share(pruner, entry)).sum::<f64>();
        if used(self) < TRIM_SHARE {
            return;
        }
        self.trimmed_below = spared;
        let mut excess = used(self) - CLEAR_SHARE;
        for entry in entries.iter().filter(|entry| entry.role == Role::Tool) {
            if excess < 0.0 || entry.number >= spared {
                break;
            }
            excess -= share(self, entry);
            self.cleared_below = self.cleared_below.max(entry.number + 1);
            excess += share(self, entry);
        }
    }

    fn prune_at_server(&mut self, entries: &[Entry], moment: Moment) {
        let Some(spared) = first_spared(entries, Role::Tool) else { return };
        let limit = |(tokens, share): (f64, f64)| tokens.max(share * moment.window);
        let cleared = Self { cleared_below: spared, ..*self };
        let [now, then] = [*self, cleared].map(|pruner| moment.scale * pruner.total(entries));
        if moment.fixed_tokens + now > limit(SERVER_TRIGGER) && now - then >= limit(SERVER_LEAST) {
            *self = cleared;
        }
    }
}

fn first_spared(entries: &[Entry], role: Role) -> Option<u32> {
    let mut latest = entries.iter().rev().filter(|entry| entry.role == role);
    latest.nth(LATEST_SPARED - 1).map(|entry| entry.number)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Calls of 100 tokens, each with a result of 10,000.
    fn steps(count: u32, result_chars: f64) -> Vec<Entry> {
        let step = |n: u32| {
            let call =
                Entry { number: 2 * n + 1, role: Role::Assistant, tokens: 100.0, chars: 1.0 };
            [call, Entry { number: 2 * n + 2, role: Role::Tool, tokens: 1e4, chars: result_chars }]
        };
        (0..count).flat_map(step).collect()
    }

    fn moment(pruning: Pruning, idle_ms: i64) -> Moment {
        Moment { pruning, window: 200_000.0, idle_ms, fixed_tokens: 12_000.0, scale: 1.0 }
    }

    #[test]
    fn the_host_trims_after_a_pause_and_clears_only_down_to_half_the_window() {
        let removed = |entries: &[Entry], idle_ms| {
            let mut pruner = Pruner::default();
            pruner.advance(entries, moment(Pruning::AfterPause(1_000), idle_ms));
            pruner.removed(entries)
        };
        assert_eq!(removed(&steps(8, 31_000.0), 999), 0.0);
        assert_eq!(removed(&steps(7, 31_000.0), 1_000), 0.0);
        assert_eq!(removed(&steps(8, 31_000.0), 1_000), 5.0 * 9_000.0);
        assert_eq!(removed(&steps(102, 4_000.0), 1_000), 3.0 * 9_988.0);
    }

    #[test]
    fn the_server_clears_all_but_three_results_each_time_the_request_passes_its_trigger() {
        let mut pruner = Pruner::default();
        let mut request = |count| pruner.advance(&steps(count, 4e4), moment(Pruning::AtServer, 0));
        assert_eq!([4, 5, 6, 7].map(&mut request), [None, Some(100.0), None, Some(324.0)]);
        assert_eq!(pruner.removed(&steps(7, 4e4)), 4.0 * 9_988.0);
    }
}
