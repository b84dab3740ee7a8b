//! What `/compress` reads and writes.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use crate::middle::{self, Ratio, Way};
use crate::{Strategy, harness, tools};

/// A conversation, and what to do to it.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(in crate::server) struct CompressRequest {
    /// In OpenAI's, Anthropic's or OpenClaw's form.
    #[schemars(with = "Vec<Map<String, Value>>")]
    pub messages: Vec<Box<RawValue>>,
    /// The share that each text in the middle keeps. Default: LLMLINGUA_DEFAULT_RATIO, or 0.3.
    pub target_ratio: Option<Ratio>,
    /// How many messages at the end stay as they are, system messages aside. Default: 6.
    pub recency_tail_turns: Option<usize>,
    /// Whether Claude's thinking stays after a message before it has changed. Default: false.
    pub keep_thinking: Option<bool>,
    /// Whether and how a model helps. Default: the compressionStrategy setting.
    pub strategy: Option<Strategy>,
    /// When given, the system messages at the start are shortened too.
    pub harness: Option<harness::Options>,
    /// Tool schemas in OpenAI's or Anthropic's form, of which the likely ones come back.
    #[schemars(with = "Option<Vec<Map<String, Value>>>")]
    pub tools: Option<Vec<Value>>,
    /// How they are chosen. Default: the toolSelection setting, which alone can name a predictor.
    pub tool_selection: Option<tools::Selection>,
    /// The `offered` of this conversation's previous answer.
    pub offered: Option<Vec<tools::Offer>>,
}

/// The conversation to send. Tokens are o200k's, of the messages and of the tools if any were given.
#[derive(Serialize, JsonSchema)]
pub(in crate::server) struct CompressResponse {
    /// In the form in which they came.
    #[schemars(with = "Vec<Map<String, Value>>")]
    pub compressed_messages: Vec<Box<RawValue>>,
    pub original_tokens: usize,
    pub compressed_tokens: usize,
    /// After over before.
    pub ratio: f64,
    pub segments: Segments,
    /// What shortened the prose.
    pub route: Way,
    /// The strategy that this amounts to.
    pub strategy: Strategy,
    /// The model that was used, if one was.
    pub model: Option<String>,
    /// Why what was asked for did not do the work, or did not do all of it.
    pub fallback_reason: Option<String>,
    /// How many blocks of Claude's thinking were taken out, because what came before them changed.
    pub thinking_removed: usize,
    #[serde(flatten)]
    pub tools: Option<ChosenTools>,
}

/// How many of the given messages fell in each part.
#[derive(Serialize, JsonSchema)]
pub(in crate::server) struct Segments {
    /// System messages, and those of a role that is not known.
    system: usize,
    /// Messages before the tail that call a tool.
    tools: usize,
    /// The tail.
    recency: usize,
    /// The rest, tool results included.
    middle_compressed: usize,
}

#[derive(Serialize, JsonSchema)]
pub(in crate::server) struct ChosenTools {
    /// The schemas to send.
    pub tools: Vec<Value>,
    /// The names of the tools that were left out.
    pub omitted_tools: Vec<String>,
    /// What has been offered so far, to pass back with the conversation's next request.
    pub offered: Vec<tools::Offer>,
}

impl From<middle::Segments> for Segments {
    fn from(
        middle::Segments { system, recency, tools, middle_compressed }: middle::Segments,
    ) -> Self {
        Self { system, tools, recency, middle_compressed }
    }
}
