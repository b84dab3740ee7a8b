//! Measuring text in tokens, and tokens in money.

pub mod budget;
pub mod ledger;
pub mod metrics;
mod tokens;

pub use tokens::*;
