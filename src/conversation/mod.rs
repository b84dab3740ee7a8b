//! The message model, and the OpenClaw, OpenAI and Anthropic forms of it.
//!
//! A [`Message`] is a reading of the caller's JSON and is never written back. A [`View`] points at
//! the caller's own messages instead, so whatever this module does not understand passes through.

mod forms;
mod transcript;
mod view;

use std::fmt::{self, Write};
use std::sync::Arc;

use serde_json::Value;

pub(crate) use forms::{is_system, result_texts_mut, texts_mut};
pub(crate) use transcript::mend_surrogates;
pub use transcript::{CutOff, Transcript, check_messages, read_transcript};
pub use view::{Part, View};

/// Providers charge an image by its area, up to about this much.
const TOKENS_PER_IMAGE: usize = 1_500;
/// The role and delimiters around each message.
const TOKENS_PER_MESSAGE: usize = 4;

/// The host fences text from outside with this name.
pub(crate) const UNTRUSTED_FENCE: &str = "EXTERNAL_UNTRUSTED_CONTENT";

/// Who a message is from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Role {
    User,
    Assistant,
    Tool,
    /// The host's summary of the messages that it has removed.
    Summary,
    /// A system message, or a role that is unknown here.
    #[default]
    Other,
}

impl Role {
    /// Whether a digest can stand in for a message of this role.
    pub fn is_foldable(self) -> bool {
        matches!(self, Self::User | Self::Assistant | Self::Tool)
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::User => "user",
            Self::Assistant => "asst",
            Self::Tool => "tool",
            Self::Summary | Self::Other => "host",
        })
    }
}

/// One message, whichever form it came in.
#[derive(Clone, Debug, Default)]
pub(crate) struct Message {
    pub role: Role,
    /// What was said: the text blocks, joined.
    pub text: Arc<str>,
    pub calls: Vec<Call>,
    /// Anthropic's form puts all the results of a step in one message.
    pub results: Vec<ToolResult>,
    /// Each image's path or address, where the message gives one.
    pub images: Vec<Option<String>>,
    /// Positions of the thinking blocks that are valid only after the prefix that they followed.
    pub bound_thinking: Vec<usize>,
    /// Whether it holds a block that a digest could not describe.
    pub has_unknown_block: bool,
    /// Who wrote a user message, when that may not be the user: a group member, another session.
    pub sender: Option<String>,
    /// Milliseconds since the Unix epoch.
    pub timestamp: Option<i64>,
    pub model: Option<String>,
    pub usage: Option<Usage>,
}

/// A tool call.
#[derive(Clone, Debug)]
pub(crate) struct Call {
    pub id: String,
    pub name: String,
    pub arguments: Value,
}

/// The answer to a [`Call`].
#[derive(Clone, Debug)]
pub(crate) struct ToolResult {
    pub call_id: String,
    pub text: Arc<str>,
    pub is_error: bool,
}

/// What the provider reported for the request that produced a message.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Usage {
    pub plain: Billed,
    pub cache_read: Billed,
    pub cache_write: Billed,
    pub output: Billed,
}

impl Usage {
    /// The request's size and cost, cached tokens included.
    pub fn input(&self) -> Billed {
        let kinds = [self.plain, self.cache_read, self.cache_write];
        Billed {
            tokens: kinds.iter().map(|kind| kind.tokens).sum(),
            cost: kinds.iter().map(|kind| kind.cost).sum(),
        }
    }
}

/// Tokens of one kind, and what they cost together.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Billed {
    pub tokens: f64,
    pub cost: f64,
}

impl Message {
    /// All that the model reads in the message, as plain text.
    pub fn full_text(&self) -> String {
        let results = self.results.iter().map(|result| &*result.text);
        let texts: Vec<_> = results.chain([&*self.text]).filter(|text| !text.is_empty()).collect();
        let mut text = texts.join("\n");
        for call in &self.calls {
            let separator = if text.is_empty() { "" } else { "\n" };
            let _ = write!(text, "{separator}call {}", call.name);
            write_arguments(&mut text, "arguments", &call.arguments);
        }
        text
    }

    /// What the message costs, where `count` gives the tokens of a text.
    pub fn tokens(&self, count: impl FnOnce(&str) -> usize) -> usize {
        count(&self.full_text()) + self.tokens_beside_text()
    }

    /// What the message costs beside its text. An image's bytes are never counted as text.
    pub fn tokens_beside_text(&self) -> usize {
        TOKENS_PER_MESSAGE + TOKENS_PER_IMAGE * self.images.len()
    }
}

/// Strings go unescaped, so that a file that was written reads, and can be quoted, as it is.
fn write_arguments(out: &mut String, key: &str, value: &Value) {
    match value {
        Value::Object(fields) => fields.iter().for_each(|(key, v)| write_arguments(out, key, v)),
        Value::Array(items) => items.iter().for_each(|item| write_arguments(out, key, item)),
        Value::String(text) if text.contains('\n') => out.extend(["\n", key, ":\n", text]),
        Value::String(text) => out.extend(["\n", key, ": ", text]),
        other => out.extend(["\n", key, ": ", &other.to_string()]),
    }
}

/// Whether the host wrapped `text` as content from outside, such as a fetched page.
pub(crate) fn is_untrusted(text: &str) -> bool {
    memchr::memmem::find(text.as_bytes(), UNTRUSTED_FENCE.as_bytes()).is_some()
}
