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
pub(crate) use digest::{
    Brief, Fact, content_words, entries_of, is_digest, is_whole_entry, sets_a_rule,
};
pub(crate) use digest::{Source, Summaries, Summary};
pub(crate) use planner::{Planner, RECALL_TOKENS, Situation, digest_bound};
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
///
/// One that has been [lifted](Fold::lifted) has no view, and only the last of its numbers.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub(crate) struct Fold {
    /// The numbers of the messages that the view stands for, in order.
    numbers: Vec<u32>,
    /// Its indexes are into `numbers`.
    view: View,
    tokens: usize,
    /// How many turns it tells by a model's summary, which matters only when it is made.
    #[serde(skip)]
    pub summarised: usize,
}

/// A history as it is sent under a [`Fold`].
pub(crate) struct Folded {
    pub view: View,
    /// The view's size, estimated.
    pub tokens: usize,
    /// How many of the history's messages, from the first, came before the fold.
    covered: usize,
}

impl Fold {
    /// Folds what it can of `history`, with the `earlier` messages, all foldable, that the host no
    /// longer has. User messages at the end are left out: the host may merge them with the next.
    pub fn new(earlier: &[Arc<Record>], history: &[Arc<Record>], brief: &Brief) -> Option<Self> {
        let (preamble, rest) = history.split_at(preamble_length(history));
        let all = [preamble, earlier, rest].concat();
        let runs = layout::foldable_runs(&all, preamble.len() + earlier.len());
        let first_run = runs.first()?;
        let covered = &all[..=all.iter().rposition(|record| record.message.role != Role::User)?];
        let digest::Digests { texts, summarised } = digest::write(&all, &runs, brief);
        let mut digests = runs.iter().zip(texts).peekable();
        let mut view = View::new();
        for (index, Record { message, .. }) in covered.iter().map(Arc::as_ref).enumerate() {
            if !message.role.is_foldable() {
                view.push(Part::whole(index));
            } else if let Some((_, text)) = digests.next_if(|(run, _)| run.contains(&index)) {
                view.push(Part::Digest { text, timestamp: message.timestamp });
            } else if !layout::is_in(&runs, index) {
                view.extend(keep(index, message, index > first_run.start));
            }
        }
        let size = |part: &Part| match part {
            Part::Keep { index, .. } => all[*index].tokens,
            Part::Digest { text, .. } => estimate_tokens(text),
        };
        let numbers = covered.iter().map(|record| record.number).collect();
        Some(Self { numbers, tokens: view.iter().map(size).sum(), view, summarised })
    }

    /// The view of `history`, which may have lost folded messages from its start. `None` if it
    /// has changed in any other way, or would not be made smaller.
    pub fn apply(&self, history: &[Arc<Record>]) -> Option<Folded> {
        if self.is_lifted() {
            return None;
        }
        let covered =
            1 + history.iter().rposition(|record| Some(&record.number) == self.numbers.last())?;
        let (old, new) = history.split_at(covered);
        let slid = self.numbers.len().checked_sub(covered)?;
        let preamble = preamble_length(old);
        let expected = self.numbers[..preamble].iter().chain(&self.numbers[preamble + slid..]);
        if !expected.eq(old.iter().map(|record| &record.number)) || self.tokens >= tokens_of(old) {
            return None;
        }
        let shifted = self.view.iter().cloned().map(|part| match part {
            Part::Keep { index, omit_blocks } if index >= preamble => Some(Part::Keep {
                index: preamble + index.checked_sub(preamble + slid)?,
                omit_blocks,
            }),
            part => Some(part),
        });
        let view = shifted.chain((covered..history.len()).map(|index| Some(Part::whole(index))));
        Some(Folded {
            view: view.collect::<Option<_>>()?,
            tokens: self.tokens + tokens_of(new),
            covered,
        })
    }

    /// What is left of a fold once the history is sent whole again: the thinking in the messages
    /// up to number `last` may have been signed under it, and would now be refused.
    pub fn lifted(last: u32) -> Self {
        Self { numbers: vec![last], view: View::new(), tokens: 0, summarised: 0 }
    }

    pub fn is_lifted(&self) -> bool {
        self.view.is_empty()
    }

    /// For a lifted fold, all of `history` but for that thinking. `None` if it has none.
    pub fn unfolded<'a>(&self, history: impl Iterator<Item = Option<&'a Record>>) -> Option<View> {
        let is_void = |record: &&Record| {
            Some(&record.number) <= self.numbers.last() && !record.message.bound_thinking.is_empty()
        };
        let void: Vec<_> = history.map(|record| record.filter(is_void)).collect();
        let part = |(index, record): (_, &Option<&Record>)| {
            record.map_or(Some(Part::whole(index)), |record| keep(index, &record.message, true))
        };
        void.iter().any(Option::is_some).then(|| void.iter().enumerate().filter_map(part).collect())
    }

    /// The text of each digest in the view.
    pub fn digests(&self) -> impl Iterator<Item = &str> {
        self.view.iter().filter_map(Part::digest)
    }

    /// Whether the model can see `passage` of that original: it is not folded, or is quoted.
    pub fn shows(&self, source: Reference, passage: &str) -> bool {
        let is_whole = |number| self.is_lifted() || Some(&number) > self.numbers.last();
        matches!(source, Reference::Message(number) if is_whole(number))
            || self.digests().any(|text| text.contains(passage))
    }
}

/// How many messages, such as a system prompt or the host's summary, come before the first turn.
pub(crate) fn preamble_length(history: &[Arc<Record>]) -> usize {
    history.iter().take_while(|record| !record.message.role.is_foldable()).count()
}

/// The estimated size of those messages together.
pub(crate) fn tokens_of(records: &[Arc<Record>]) -> usize {
    records.iter().map(|record| record.tokens).sum()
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

/// A turn starts with the user's messages, and lasts until the user speaks again.
pub(crate) fn turns(history: &[Arc<Record>]) -> impl DoubleEndedIterator<Item = &[Arc<Record>]> {
    history.chunk_by(|before, next| {
        next.message.role != Role::User || before.message.role == Role::User
    })
}
