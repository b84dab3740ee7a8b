//! Prices one call as it was made, and as the host would have made it.
//!
//! The host's call is taken to fare as ours did in the cache, unless one of the two changed the
//! start of its request and the other did not.

use serde::{Deserialize, Serialize};

use super::{Bill, Call, InputTokens, SentTurn, Sources, Totals};
use crate::conversation::Role;
use crate::fold::{CachePrices, Record};

/// Providers cache in blocks, and the host ends a request with a message that it never repeats.
const SHARE_OF_A_FULL_HIT: f64 = 0.9;

/// What the provider reported of one call.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub(super) struct Reported {
    pub at: i64,
    pub model: String,
    pub input: InputTokens,
    pub output: f64,
    /// In dollars, at the host's prices. Zero where it has none.
    input_cost: f64,
    output_cost: f64,
}

impl Reported {
    /// `None` for anything but an answer with usage. `now` dates one that has no time.
    pub fn of(Record { message, .. }: &Record, now: i64) -> Option<Self> {
        let usage = message.usage.filter(|_| message.role == Role::Assistant)?;
        let reported = Self {
            at: message.timestamp.unwrap_or(now),
            model: message.model.clone().unwrap_or_default(),
            input: InputTokens {
                plain: usage.plain.tokens,
                read: usage.cache_read.tokens,
                written: usage.cache_write.tokens,
            },
            output: usage.output.tokens,
            input_cost: usage.input().cost,
            output_cost: usage.output.cost,
        };
        (reported.size() > 0.0).then_some(reported)
    }

    /// The size of the request, cached tokens included.
    pub fn size(&self) -> f64 {
        self.input.total()
    }

    fn shows_a_cache(&self) -> bool {
        self.input.read + self.input.written > 0.0
    }
}

/// What there is to know of the cache at one call.
pub(super) struct Evidence<'a> {
    pub now: &'a Reported,
    pub previous: Option<&'a Reported>,
    pub prices: CachePrices,
    pub we_broke_prefix: bool,
    /// If the host would have broken its own: the tokens of messages before the change.
    pub host_broke_after: Option<f64>,
    /// The most that the system prompt and the tools can be.
    pub fixed_tokens: f64,
    /// What our request has gained since the previous one.
    pub added_tokens: f64,
}

/// How much of the host's request would have been read from the cache.
#[derive(Clone, Copy, Debug, Deserialize, Serialize)]
pub(super) enum Reuse {
    /// Only this many tokens at its start.
    Start(f64),
    /// All of its last request but this many tokens.
    AllBut(f64),
}

impl Reuse {
    pub fn judge(evidence: &Evidence) -> Self {
        let Evidence { now, prices, .. } = evidence;
        let read = now.input.read;
        let Some(previous) = evidence.previous else { return Self::Start(read) };
        let is_in_time = previous.model == now.model && prices.outlasts(now.at - previous.at);
        let is_hit = read >= SHARE_OF_A_FULL_HIT * previous.size() || (is_in_time && read > 0.0);
        let would_hit = is_in_time && (previous.shows_a_cache() || now.shows_a_cache());

        if let Some(unchanged) = evidence.host_broke_after {
            Self::Start(read.min(evidence.fixed_tokens) + if would_hit { unchanged } else { 0.0 })
        } else if evidence.we_broke_prefix {
            if would_hit { Self::AllBut(0.0) } else { Self::Start(read) }
        } else if is_hit {
            Self::AllBut(now.size() - read - evidence.added_tokens)
        } else {
            Self::Start(read)
        }
    }

    pub fn if_missed(self) -> Option<Self> {
        matches!(self, Self::Start(_)).then_some(self)
    }
}

/// How the host's call would have differed from ours.
pub(super) struct Unaided {
    pub saved: Sources,
    pub reuse: Reuse,
    /// What its request had gained since its last.
    pub added: f64,
}

/// `unaided` is `None` where the host would have made no call.
pub(super) fn book(reported: &Reported, unaided: Option<Unaided>, turn: &SentTurn) -> Call {
    let size = reported.size();
    let (saved, input, output_cost) = match unaided {
        None => (Sources { overhead: -size, ..Sources::default() }, InputTokens::default(), 0.0),
        Some(Unaided { mut saved, reuse, added }) => {
            // No provider takes more than its window.
            let room =
                turn.prompt.window.map_or(f64::MAX, |window| (window as f64 - size).max(0.0));
            saved.cut_anyway -= (saved.total() - room).max(0.0);
            let tokens = (size + saved.total()).max(0.0);
            let cached = match reuse {
                Reuse::Start(cached) => cached,
                Reuse::AllBut(missed) => tokens - missed - added,
            };
            (saved, like(reported.input, tokens, cached), reported.output_cost)
        }
    };

    let (weighted, unaided_weighted) = (turn.prices.cost(reported.input), turn.prices.cost(input));
    let token_price =
        (reported.input_cost > 0.0 && weighted > 0.0).then(|| reported.input_cost / weighted);
    let totals = Totals {
        calls: 1,
        unpriced_calls: u32::from(token_price.is_none()),
        output_tokens: reported.output,
        reported: Bill {
            input: reported.input,
            weighted,
            dollars: token_price.map(|_| reported.input_cost + reported.output_cost),
        },
        estimated_without: Bill {
            input,
            weighted: unaided_weighted,
            dollars: token_price.map(|price| price * unaided_weighted + output_cost),
        },
        estimated_tokens_saved_by: saved,
        ..Totals::default()
    };
    Call { at: reported.at, model: reported.model.clone(), totals: totals.derived() }
}

/// A request of `tokens`, billed in the manner of `ours`: not every provider charges for a write.
fn like(ours: InputTokens, tokens: f64, cached: f64) -> InputTokens {
    let read = cached.clamp(0.0, tokens);
    let plain = if ours.written > 0.0 { ours.plain.min(tokens - read) } else { tokens - read };
    InputTokens { plain, read, written: tokens - read - plain }
}
