//! Has a language model score the tools.

use std::fmt::Write;
use std::num::{NonZeroU32, NonZeroUsize};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use lru::LruCache;
use parking_lot::Mutex;
use regex::Regex;
use rustc_hash::FxHashMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use xxhash_rust::xxh3::xxh3_128;

use super::catalog::Catalog;
use super::cues::Request;
use super::helpers::is_announcement;
use super::scorer::ends;
use crate::conversation::{Message, Role};
use crate::inference::{Backend, ModelError, OpenAi, Prompt};
use crate::text::clip;

const INSTRUCTION: &str = "You predict which tools an assistant will need for a request. Score every \
    tool from 1 (not needed) to 5 (surely needed). Answer with one line for each tool, as \
    \"name: score\", and nothing else.";
const DESCRIPTION_BYTES: usize = 160;
const CONTEXT_MESSAGES: usize = 6;
const CONTEXT_BYTES: usize = 400;
const VERDICTS_REMEMBERED: NonZeroUsize = NonZeroUsize::new(4_096).unwrap();

/// The positions of the tools to offer, or why the model could not say.
type Verdict = Result<Vec<usize>, String>;

/// A turn makes many model calls, and a conversation is walked again for each.
static VERDICTS: LazyLock<Mutex<LruCache<u128, Verdict>>> =
    LazyLock::new(|| Mutex::new(LruCache::sparse(VERDICTS_REMEMBERED)));

/// A model that scores each tool from 1 to 5.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Predictor {
    /// An OpenAI-compatible server. It is sent the user's request.
    pub url: String,
    /// The server's name for the model.
    pub model: String,
    /// The key for that server.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub api_key: Option<String>,
    /// The lowest score at which a tool is offered.
    #[serde(default = "default_threshold")]
    pub threshold: f64,
    /// How long to wait for it, in milliseconds, before every tool is offered.
    #[serde(default = "default_timeout")]
    pub timeout_ms: NonZeroU32,
    /// What it is told of the conversation.
    #[serde(default)]
    pub prompt: PromptStyle,
    /// Where the tools' descriptions come from.
    #[serde(default)]
    pub descriptions: Descriptions,
}

fn default_threshold() -> f64 {
    3.0
}

fn default_timeout() -> NonZeroU32 {
    const { NonZeroU32::new(8_000).unwrap() }
}

/// What the predictor is told of the conversation.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum PromptStyle {
    /// The latest request alone.
    #[default]
    Fixed,
    /// Also the messages and calls before it.
    Context,
}

/// Where the predictor's descriptions of the tools come from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Descriptions {
    /// The schemas.
    #[default]
    Schema,
    /// The system message's lines such as "- read: Read files", and for other tools the schemas.
    System,
}

impl Predictor {
    /// What to ask about `request`, which follows the messages in `history`.
    pub(super) fn question(
        &self,
        catalog: &Catalog,
        history: &[Value],
        request: &Request,
    ) -> String {
        let system = history.iter().take_while(|message| message["role"] != "user");
        let system = system.filter(|_| self.descriptions == Descriptions::System);
        let system: Vec<_> = system.map(|message| Message::read(message).text).collect();
        let listed: FxHashMap<_, _> =
            system.iter().flat_map(|text| text.lines()).filter_map(listing).collect();

        // The tools come first, for a server that caches the start of a prompt.
        let mut question = "Tools:\n".to_owned();
        for tool in &catalog.tools {
            let description = listed.get(tool.name.as_str()).copied().unwrap_or(&tool.description);
            let _ =
                writeln!(question, "- {} ({})", tool.name, clip(description, DESCRIPTION_BYTES));
        }
        if self.prompt == PromptStyle::Context {
            let mut lines: Vec<_> =
                history.iter().rev().filter_map(context_line).take(CONTEXT_MESSAGES).collect();
            lines.reverse();
            let _ = writeln!(question, "\nConversation so far:\n{}", lines.join("\n"));
        }
        question + "\nRequest: " + &ends(&request.text) + "\n\nScore each tool from 1 to 5."
    }

    pub(super) fn remembered(&self, question: &str) -> Option<Verdict> {
        VERDICTS.lock().get(&self.key(question)).cloned()
    }

    pub(super) async fn ask(&self, catalog: &Catalog, question: &str) -> Verdict {
        let limit = Duration::from_millis(self.timeout_ms.get().into());
        let too_slow = || format!("no answer within {} ms. Raise its timeoutMs", self.timeout_ms);
        let answer = tokio::time::timeout(limit, self.answer(catalog, question)).await;
        let verdict = answer
            .unwrap_or_else(|_| Err(too_slow()))
            .and_then(|answer| self.read(catalog, &answer))
            .map_err(|cause| format!("the tool predictor failed: {cause}"));
        VERDICTS.lock().put(self.key(question), verdict.clone());
        verdict
    }

    fn key(&self, question: &str) -> u128 {
        xxh3_128(format!("{self:?}{question}").as_bytes())
    }

    async fn answer(&self, catalog: &Catalog, question: &str) -> Result<String, String> {
        let max_tokens =
            32 + catalog.tools.iter().map(|tool| tool.name.len() / 2 + 8).sum::<usize>();
        let prompt = Prompt { instruction: INSTRUCTION.into(), input: question.into(), max_tokens };
        let completion = async { self.server()?.complete(&prompt).await }.await;
        completion.map(|completion| completion.text).map_err(|error| error.to_string())
    }

    /// The last one made is kept, with its certificates and its connection.
    fn server(&self) -> Result<Arc<OpenAi>, ModelError> {
        static LAST: Mutex<Option<(u128, Arc<OpenAi>)>> = Mutex::new(None);
        let mut last = LAST.lock();
        let key = self.key("");
        let server = match last.take_if(|(made_for, _)| *made_for == key) {
            Some((_, server)) => server,
            None => Arc::new(OpenAi::new(&self.url, &self.model, self.api_key.as_deref())?),
        };
        *last = Some((key, Arc::clone(&server)));
        Ok(server)
    }

    /// Reads lines or JSON alike. A tool that was given no score is kept.
    fn read(&self, catalog: &Catalog, answer: &str) -> Verdict {
        static SCORE: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"([A-Za-z][[:word:].-]*)[*`"' ]*(?:\(.*\) *)?[:=][* "]*([0-5](?:\.[0-9]+)?)(?-u:\b)"#)
                .expect("the pattern is valid")
        });
        let scores: FxHashMap<usize, f64> = SCORE
            .captures_iter(crate::inference::after_reasoning(answer))
            .filter_map(|found| Some((catalog.position(&found[1])?, found[2].parse().ok()?)))
            .collect();
        if scores.is_empty() {
            return Err("its answer scored no tool. Use a more capable model".into());
        }
        let is_wanted =
            |tool: &usize| scores.get(tool).is_none_or(|&score| score >= self.threshold);
        Ok((0..catalog.tools.len()).filter(is_wanted).collect())
    }
}

/// The name and description in a line such as "- read: Read files".
fn listing(line: &str) -> Option<(&str, &str)> {
    let (name, description) = line.trim_start().strip_prefix(['-', '*'])?.split_once(": ")?;
    Some((name.trim_matches([' ', '`', '*']), description))
}

fn context_line(json: &Value) -> Option<String> {
    let Message { role, text, calls, .. } = Message::read(json);
    let called: String = calls.iter().flat_map(|call| [" [called ", &call.name, "]"]).collect();
    (matches!(role, Role::User | Role::Assistant) && !is_announcement(&text))
        .then(|| format!("{role}: {}{called}", clip(&text.replace('\n', " "), CONTEXT_BYTES)))
}
