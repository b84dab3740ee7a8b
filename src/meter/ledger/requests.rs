//! A turn's requests as they grow: ours, and the host's without TokenRanger.

use std::sync::Arc;

use super::host::{Bulk, CHARS_PER_TOKEN, HostPrompt};
use super::pruning::Entry;
use crate::conversation::{Call, Role};
use crate::fold::{CachePrices, Record};

/// The window that is assumed of a host which tells nothing. It is small, as is then the saving.
const UNKNOWN_WINDOW: usize = 32_000;

/// One turn, as it went to the provider. Sizes are in estimated tokens.
pub(crate) struct SentTurn<'a> {
    /// The earlier messages, as the host handed them over.
    pub history: &'a [Arc<Record>],
    /// Those of them that were sent whole.
    pub kept: &'a [&'a Arc<Record>],
    /// The size of what was sent of them, digests included.
    pub view_tokens: usize,
    /// A hash of the view's digests, if it has any.
    pub digest: Option<u64>,
    /// The turn's own messages.
    pub messages: &'a [Arc<Record>],
    pub began_at: i64,
    pub prices: CachePrices,
    /// What the host allows the history.
    pub budget: Option<usize>,
    pub prompt: &'a HostPrompt,
    /// What was taken from the workspace files and from the tools' schemas.
    pub workspace_cut: f64,
    pub schemas_cut: f64,
    /// What the recall tool's schema adds.
    pub own_tokens: f64,
}

impl SentTurn<'_> {
    /// The window, or a size that it is known to exceed.
    pub fn least_window(&self) -> usize {
        self.prompt.window.or(self.budget).unwrap_or(UNKNOWN_WINDOW)
    }
}

/// One message in both conversations.
#[derive(Clone, Copy)]
pub(super) struct Pair {
    pub ours: Entry,
    /// `None` for a call of one of our tools, and for its result.
    pub hosts: Option<Entry>,
}

impl Pair {
    /// `original` gives the size that the host would have sent of a message that was reduced.
    pub fn of_each<'a>(
        records: impl IntoIterator<Item = &'a Arc<Record>>,
        original: impl Fn(u32) -> Option<Bulk>,
    ) -> Vec<Self> {
        let mut calls = &[][..];
        let pair = |record: &'a Arc<Record>| {
            let message = &record.message;
            let is_our_own = if message.role == Role::Assistant {
                calls = &message.calls;
                are_all_ours(calls)
            } else {
                let mut ids = message.results.iter().map(|result| &result.call_id);
                ids.any(|id| calls.iter().any(|call| call.id == *id && is_ours(call)))
            };
            let ours = entry(record);
            let unreduced = original(record.number).map_or(ours, |Bulk { tokens, chars }| Entry {
                tokens: ours.tokens.max((tokens + message.tokens_beside_text()) as f64),
                chars: chars as f64,
                ..ours
            });
            Self { ours, hosts: (!is_our_own).then_some(unreduced) }
        };
        records.into_iter().map(pair).collect()
    }
}

/// The messages of the next request in each conversation, and why they differ in size.
#[derive(Default)]
pub(super) struct Requests {
    pub ours: Vec<Entry>,
    pub hosts: Vec<Entry>,
    pub folded_away: f64,
    pub reduced_away: f64,
    /// Our tools' calls and results.
    pub recalled: f64,
    /// What each request has gained since its conversation's last call.
    pub we_added: f64,
    pub host_added: f64,
}

impl Requests {
    /// The start of `turn`, at which the host would have had `history` after a `summary`.
    pub fn new(turn: &SentTurn, summary: f64, history: &[Pair]) -> Self {
        let head = |tokens: f64| Entry {
            number: 0,
            role: Role::Summary,
            tokens,
            chars: tokens * CHARS_PER_TOKEN as f64,
        };
        let mut requests = Self { hosts: vec![head(summary)], ..Self::default() };
        history.iter().for_each(|pair| requests.add(pair));

        let view = turn.view_tokens as f64;
        let whole: f64 = turn.kept.iter().map(|record| record.tokens as f64).sum();
        let kept = turn.kept.iter().map(|record| entry(record));
        let answer = turn.history.iter().rfind(|record| record.message.role == Role::Assistant);
        let answer = answer.map_or(0.0, |record| record.tokens as f64);
        Self {
            ours: std::iter::once(head(view - whole)).chain(kept).collect(),
            folded_away: summary + requests.we_added - view,
            we_added: answer,
            host_added: answer,
            ..requests
        }
    }

    pub fn add(&mut self, &Pair { ours, hosts }: &Pair) {
        self.ours.push(ours);
        self.we_added += ours.tokens;
        match hosts {
            Some(hosts) => {
                self.hosts.push(hosts);
                self.host_added += hosts.tokens;
                self.reduced_away += hosts.tokens - ours.tokens;
            }
            None => self.recalled += ours.tokens,
        }
    }

    /// The number of the host's first message, which changes when it compacts or slides.
    pub fn opening(&self) -> u32 {
        self.hosts.get(1).map_or(0, |entry| entry.number)
    }
}

fn entry(Record { number, message, tokens, chars, .. }: &Record) -> Entry {
    Entry { number: *number, role: message.role, tokens: *tokens as f64, chars: *chars as f64 }
}

fn is_ours(call: &Call) -> bool {
    call.name.contains("tokenranger_")
}

pub(super) fn is_recall(call: &Call) -> bool {
    call.name.ends_with("tokenranger_recall")
}

/// Whether an answer that makes these calls would not have been needed without TokenRanger.
pub(super) fn are_all_ours(calls: &[Call]) -> bool {
    !calls.is_empty() && calls.iter().all(is_ours)
}
