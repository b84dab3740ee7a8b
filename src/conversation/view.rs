//! What to send in place of a history.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// The messages to send, in order.
pub type View = Vec<Part>;

/// One message of a [`View`]. The archive stores these, so their JSON form is part of its format.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Part {
    /// One of the caller's own messages.
    Keep {
        /// Its position in the history.
        index: usize,
        /// Positions of the content blocks to leave out of it.
        omit_blocks: Vec<usize>,
    },
    /// A user message that stands for folded ones.
    Digest {
        /// The whole text of the message.
        text: String,
        /// The time of the first message that it stands for.
        timestamp: Option<i64>,
    },
}

impl Part {
    /// The message at `index`, unchanged.
    pub fn whole(index: usize) -> Self {
        Self::Keep { index, omit_blocks: Vec::new() }
    }

    /// Its text, if it is a digest.
    pub fn digest(&self) -> Option<&str> {
        match self {
            Self::Digest { text, .. } => Some(text),
            Self::Keep { .. } => None,
        }
    }

    /// The part as a message that is valid in all three forms.
    pub fn into_json(self, history: &[Value]) -> Value {
        match self {
            Self::Keep { index, omit_blocks } => {
                let mut message = history[index].clone();
                if let Some(blocks) = message.get_mut("content").and_then(Value::as_array_mut) {
                    for &position in omit_blocks.iter().rev() {
                        blocks.remove(position);
                    }
                }
                message
            }
            Self::Digest { text, timestamp } => {
                let mut message =
                    json!({ "role": "user", "content": [{ "type": "text", "text": text }] });
                if let Some(timestamp) = timestamp {
                    message["timestamp"] = timestamp.into();
                }
                message
            }
        }
    }
}
