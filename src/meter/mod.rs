//! Measuring text in tokens.

mod tokens;

pub use tokens::{count_tokens, estimate_tokens};
