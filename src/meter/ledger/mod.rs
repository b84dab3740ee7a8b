//! What each model call cost, beside what it would have cost without TokenRanger.
//!
//! The first is the provider's own report. The second is that report, plus what was cut and less
//! what was added, so an error in estimating touches only the difference. Where the two cannot be
//! told apart, the doubt goes against the saving, and a saving can be negative.
//!
//! The ledger's file holds numbers and names, and no conversation text.

mod baseline;
mod billing;
mod cache;
mod host;
mod period;
mod pruning;
mod queries;
mod requests;
mod scale;
mod stats;
mod store;
mod text;
mod window;

pub(crate) use baseline::{Baseline, Cut};
pub use cache::{InputTokens, PromptCache};
pub(crate) use host::Bulk;
pub use host::{HostPrompt, Trim};
pub use period::{length_in_ms, start_of_period};
pub use pruning::Pruning;
pub(crate) use requests::SentTurn;
pub use stats::{Bill, Call, Filter, Period, Saving, SessionTotals, Sources, Stats, Totals};
pub(crate) use store::{Account, Ledger};
pub(crate) use window::survey;
pub use window::tokens_in;

use crate::database::DatabaseError;

/// Why the ledger cannot be kept or read.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each variant's message is its documentation")]
pub enum LedgerError {
    #[error(transparent)]
    Open(#[from] DatabaseError),

    #[error("the ledger failed: {0}. Check its permissions and the free disk space")]
    Sql(#[from] rusqlite::Error),

    #[error(
        "{0:?} is no start of a period. Give a length such as 12h or 7d, or a date: 2026-03-01"
    )]
    Period(String),
}

impl crate::PartError for LedgerError {}
