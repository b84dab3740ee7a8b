//! Folds old turns into a digest: when it pays ([`Planner`]), which messages go (`layout`), and
//! what is said of them (`digest`).
//!
//! The module is pure: the same history, prompt and prices always give the same fold.

mod digest;
mod layout;
mod planner;
mod prices;

use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use crate::conversation::{Message, Part, Role, View};
use crate::meter::estimate_tokens;
use crate::reference::{Reference, Tag};
pub(crate) use digest::Brief;
pub(crate) use planner::{Planner, Situation, digest_bound};
pub use prices::{CachePrices, Model};

/// A message with its number, and what folding has learnt of it. It is studied once, so that a
/// turn does work only for its new messages.
#[derive(Debug)]
pub(crate) struct Record {
    pub number: u32,
    pub message: Message,
    pub chars: usize,
    pub tokens: usize,
    notes: OnceLock<Vec<digest::Note>>,
}

impl Record {
    pub fn new(number: u32, message: Message) -> Self {
        let text = message.full_text();
        let tokens = estimate_tokens(&text) + message.tokens_beside_text();
        Self { number, chars: text.chars().count(), tokens, message, notes: OnceLock::new() }
    }

    fn tag(&self) -> Tag {
        let reference = Reference::Message(self.number);
        Tag { reference, role: self.message.role, chars: self.chars, flags: Vec::new() }
    }
}

/// What is sent in place of the start of a history. The archive stores it as JSON.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) struct Fold {
    pub view: View,
    /// How many messages, from the first, the view stands for.
    pub covered: usize,
    /// A hash of those messages' numbers.
    fingerprint: u64,
    /// The highest of them.
    newest: u32,
    /// The view's size, estimated.
    pub tokens: usize,
}

impl Fold {
    /// Folds what it can of `history`. The view leaves any user messages at the end uncovered,
    /// since the host may merge those with the next prompt.
    pub fn new(history: &[Arc<Record>], brief: &Brief) -> Option<Self> {
        let runs = layout::foldable_runs(history);
        if runs.is_empty() {
            return None;
        }
        let covered = 1 + history.iter().rposition(|record| record.message.role != Role::User)?;
        let mut digests = runs.iter().zip(digest::write(history, &runs, brief)).peekable();
        let mut view = View::new();
        for (index, record) in history[..covered].iter().enumerate() {
            let message = &record.message;
            if !message.role.is_foldable() {
                view.push(Part::whole(index));
            } else if let Some((_, text)) = digests.next_if(|(run, _)| run.contains(&index)) {
                view.push(Part::Digest { text, timestamp: message.timestamp });
            } else if !runs.iter().any(|run| run.contains(&index)) {
                view.extend(keep(index, message, index > runs[0].start));
            }
        }
        let size = |part: &Part| match part {
            Part::Keep { index, .. } => history[*index].tokens,
            Part::Digest { text, .. } => estimate_tokens(text),
        };
        let tokens = view.iter().map(size).sum();
        let newest = history[..covered].iter().map(|record| record.number).max()?;
        Some(Self { view, covered, newest, fingerprint: fingerprint(&history[..covered]), tokens })
    }

    /// Whether `history` still starts with the messages that were folded.
    pub fn fits(&self, history: &[Arc<Record>]) -> bool {
        history.get(..self.covered).is_some_and(|start| fingerprint(start) == self.fingerprint)
    }

    /// The view of a history of `length` messages that it fits.
    pub fn view_of(&self, length: usize) -> View {
        self.view.iter().cloned().chain((self.covered..length).map(Part::whole)).collect()
    }

    /// Whether the model can see `passage` of that original: it is not folded, or is quoted.
    pub fn shows(&self, source: Reference, passage: &str) -> bool {
        let quotes =
            |part: &Part| matches!(part, Part::Digest { text, .. } if text.contains(passage));
        matches!(source, Reference::Message(number) if number > self.newest)
            || self.view.iter().any(quotes)
    }
}

/// Whether `history` has at least `least_chars` characters.
pub(crate) fn is_long_enough(history: &[Arc<Record>], least_chars: usize) -> bool {
    history.iter().map(|record| record.chars).sum::<usize>() >= least_chars
}

/// Studies the messages of a finished turn now, so that the fold that takes them need not.
pub(crate) fn study(turn: &[Arc<Record>]) {
    digest::notes(turn).for_each(drop);
}

/// Thinking that was signed over the old prefix goes, and its message too if that was all of it.
pub(crate) fn keep(index: usize, message: &Message, prefix_changed: bool) -> Option<Part> {
    if !prefix_changed || message.bound_thinking.is_empty() {
        return Some(Part::whole(index));
    }
    layout::speaks(message)
        .then(|| Part::Keep { index, omit_blocks: message.bound_thinking.clone() })
}

fn fingerprint(records: &[Arc<Record>]) -> u64 {
    let numbers: Vec<u8> = records.iter().flat_map(|record| record.number.to_le_bytes()).collect();
    xxhash_rust::xxh3::xxh3_64(&numbers)
}

/// A turn starts with the user's messages, and lasts until the user speaks again.
pub(crate) fn turns(history: &[Arc<Record>]) -> impl DoubleEndedIterator<Item = &[Arc<Record>]> {
    history.chunk_by(|before, next| {
        next.message.role != Role::User || before.message.role == Role::User
    })
}
