//! Which messages a fold may take, so that every provider accepts what is left.
//!
//! A digest is a user message. It follows the start or an assistant's closing message, and comes
//! before an assistant message, so roles still alternate and calls stay with their results.

use std::ops::Range;
use std::sync::Arc;

use super::{Record, tokens_of};
use crate::conversation::{Message, Role};

/// Less than this between two pinned turns would hardly pay for the frame of a digest of its own.
const LEAST_TOKENS: usize = 300;

/// The stretches of `history` that can each become one digest, in order. Its first `gone`
/// messages cannot be kept, because the host no longer has them.
///
/// The agent's last message stays, with all that follows it: it is what the user is replying to.
pub(super) fn foldable_runs(history: &[Arc<Record>], gone: usize) -> Vec<Range<usize>> {
    let messages: Vec<_> = history.iter().map(|record| &record.message).collect();
    let Some(last_word) =
        messages.iter().rposition(|message| speaks(message)).filter(|&at| at >= gone)
    else {
        return Vec::new();
    };
    let mut runs = Vec::new();
    let mut start = 0;
    // A block that a digest cannot describe stays, from the assistant message at or before it to
    // the end of its turn.
    while let Some(pinned) = (start.max(gone)..last_word).find(|&at| must_stay(messages[at])) {
        runs.push(
            start..(start..=pinned).rfind(|&at| speaks(messages[at])).unwrap_or(start).max(gone),
        );
        start = (pinned..last_word)
            .find(|&at| closes_turn(messages[at]))
            .map_or(last_word, |at| at + 1);
    }
    runs.push(start..last_word);
    runs.retain(|run| messages[run.clone()].iter().any(|message| message.role.is_foldable()));
    if runs.len() > 1 {
        runs.retain(|run| run.start < gone || tokens_of(&history[run.clone()]) >= LEAST_TOKENS);
    }
    runs
}

/// Whether one of the `runs`, which are in order, has `position`.
pub(super) fn is_in(runs: &[Range<usize>], position: usize) -> bool {
    runs.get(runs.partition_point(|run| run.end <= position))
        .is_some_and(|run| run.contains(&position))
}

/// Whether it is an assistant message that is not empty once its thinking is gone.
pub(super) fn speaks(message: &Message) -> bool {
    message.role == Role::Assistant
        && (!message.text.trim().is_empty()
            || !message.calls.is_empty()
            || message.has_unknown_block)
}

fn must_stay(message: &Message) -> bool {
    message.role.is_foldable() && message.has_unknown_block
}

fn closes_turn(message: &Message) -> bool {
    speaks(message) && message.calls.is_empty()
}
