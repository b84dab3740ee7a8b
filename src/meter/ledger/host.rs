//! What OpenClaw does to a prompt by itself, none of which is a saving of ours.

use serde::{Deserialize, Serialize};

use super::Pruning;
use crate::meter::estimate_tokens;
use crate::text::is_unspaced;

/// The host takes a token to be this many characters, or one Chinese or Japanese character.
pub(super) const CHARS_PER_TOKEN: usize = 4;
/// The most that the host keeps of the latest turns when it compacts.
const KEPT_BY_COMPACTION: f64 = 20_000.0;
/// About the size of the summary that it puts before them.
pub(super) const SUMMARY_TOKENS: f64 = 1_000.0;

/// The parts of a turn's prompt that are not messages, as the host tells of them.
#[derive(Clone, Debug, Default)]
pub struct HostPrompt {
    /// The model's context window, in tokens.
    pub window: Option<usize>,
    /// The characters of the system prompt, workspace files included.
    pub system_chars: usize,
    /// The name and the characters of each workspace file in it.
    pub files: Vec<(String, usize)>,
    /// The characters of the tools' descriptions and schemas.
    pub tool_chars: usize,
    /// The recall tool's name, description and schema, which are charged against the saving.
    pub recall_tool: String,
    /// How it prunes old tool results.
    pub pruning: Pruning,
}

/// A workspace file in the system prompt, in estimated tokens.
#[derive(Clone, Debug)]
pub struct Trim {
    /// Such as `AGENTS.md`.
    pub name: String,
    /// As the host would have sent it.
    pub before: usize,
    /// As it is sent.
    pub after: usize,
}

/// The size of a tool's result.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub(crate) struct Bulk {
    pub tokens: usize,
    /// As the host counts them.
    pub chars: usize,
}

impl Bulk {
    pub fn of(text: &str) -> Self {
        let weight = |c| if is_unspaced(c) { CHARS_PER_TOKEN } else { 1 };
        let chars = if text.is_ascii() { text.len() } else { text.chars().map(weight).sum() };
        Self { tokens: estimate_tokens(text), chars }
    }

    /// The size with a part of size `old` replaced by one of size `new`.
    pub fn replacing(self, old: Self, new: Self) -> Self {
        Self {
            tokens: self.tokens.saturating_sub(old.tokens) + new.tokens,
            chars: self.chars.saturating_sub(old.chars) + new.chars,
        }
    }

    /// What the host's own cap on a result lets through to a model with that window.
    pub fn capped(self, window: usize) -> Self {
        let cap = match window {
            200_000.. => 64_000,
            100_000.. => 32_000,
            _ => (window / 2).min(16_000),
        };
        if self.chars <= cap {
            self
        } else {
            Self { tokens: self.tokens * cap / self.chars, chars: cap }
        }
    }
}

/// The tokens of the latest turns that outlive a compaction, given the budget for the history.
pub(super) fn kept_by_compaction(budget: f64) -> f64 {
    KEPT_BY_COMPACTION.min(budget / 2.0)
}
