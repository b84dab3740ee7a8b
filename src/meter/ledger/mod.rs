//! What each model call cost, beside what it would have cost without TokenRanger.

mod cache;

pub use cache::{InputTokens, PromptCache};
