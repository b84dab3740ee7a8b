//! TokenRanger lowers the bill for an agent's context, and loses none of it.
//!
//! An [`Engine`] serves a host that runs conversations. It [reduces](reduce) each tool result once,
//! when it is fresh; folds old turns into a digest when that costs less than carrying them; keeps
//! every original in an archive; and recalls them on request. [`compress`] and [`reduce_output`]
//! do the same once, with no archive.
//!
//! ```
//! use serde_json::json;
//! use tokenranger::{Settings, compress};
//!
//! let messages = vec![
//!     json!({ "role": "user", "content": "Explain the parser." }),
//!     json!({ "role": "assistant", "content": "It reads a token. ".repeat(200) }),
//!     json!({ "role": "user", "content": "Shorter, please." }),
//!     json!({ "role": "assistant", "content": "It reads tokens." }),
//!     json!({ "role": "user", "content": "Thanks." }),
//! ];
//! let compressed = compress(messages, &Settings::default());
//! assert!(compressed.tokens_after < compressed.tokens_before / 2);
//! ```

// napi registers nothing in a test build, where the binding would be dead code.
#[cfg(all(feature = "addon", not(test)))]
mod addon;
mod address;
mod archive;
mod blocking;
mod code;
mod conversation;
mod database;
mod engine;
mod error;
mod fold;
pub mod hardware;
pub mod harness;
pub mod hub;
pub mod inference;
mod json;
mod language;
pub mod lingua;
pub mod meter;
mod names;
mod private;
mod recall;
pub mod reduce;
mod reference;
pub mod replay;
pub mod server;
mod settings;
mod summarize;
mod text;
pub mod tools;

pub use archive::ConversationSummary;
pub(crate) use blocking::blocking;
pub use conversation::*;
pub use database::DatabaseError;
pub use engine::*;
pub use error::{Error, PartError, Result};
pub use fold::{CachePrices, Model};
pub use meter::count_tokens;
pub use recall::RecallRequest;
pub use settings::{InferenceMode, Settings, Strategy};
#[cfg(feature = "fuzzing")]
pub use summarize::accepted_summaries;
