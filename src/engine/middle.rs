//! The middle mode: shortens a conversation's older messages where they stand, with no archive.
//!
//! - System messages, messages that call a tool, code blocks and the latest messages stay as they
//!   are, but for Claude's thinking, which its provider refuses after a changed prefix.
//! - A message is shortened with no regard to the others. So it comes out the same in every later
//!   call, and the provider's prompt cache holds up to the first message that has left the tail.
//! - What a model does not shorten in time, the rules do.

mod excerpt;
mod output;
mod prose;
mod ratio;
mod route;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Instant;

use serde::{Deserialize, Serialize, Serializer};
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::once::exact_tokens;
use super::without_panic;
use crate::conversation::{Call, Message, Role, result_texts_mut, texts_mut};
use crate::error::Result;
use crate::meter::metrics::{self, Sample, Source};
use crate::reduce::ToolOutput;
use crate::settings::Settings;
use crate::{blocking, fold, tools};
use output::Trimmer;
pub use ratio::{Ratio, RatioError};
use route::{Rewrites, Said};
pub use route::{Route, Taken, Way};

/// A shorter text says too little to choose from. The user's words get the benefit of the doubt.
const LEAST_BYTES: usize = 160;
const LEAST_USER_BYTES: usize = 400;

/// How much to keep.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Options {
    /// The share that each text in the middle keeps, its code aside.
    pub target_ratio: Ratio,
    /// How many messages at the end stay as they are, system messages aside.
    pub recency_tail_turns: usize,
    /// Whether Claude's thinking stays after a change, for models that do not bind it to its prefix.
    pub keep_thinking: bool,
    /// The messages before this position were answered with other tools than this request has.
    #[serde(skip)]
    pub tools_changed_at: usize,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            target_ratio: Ratio::default(),
            recency_tail_turns: 6,
            keep_thinking: false,
            tools_changed_at: 0,
        }
    }
}

/// A conversation whose middle has been shortened.
#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Shortened {
    /// One for each that was given. `None` for a message that had only thinking, which had to go.
    #[serde(serialize_with = "those_left")]
    pub messages: Vec<Option<Value>>,
    /// The o200k tokens of the messages given.
    pub tokens_before: usize,
    /// The o200k tokens of the messages returned.
    pub tokens_after: usize,
    /// How many messages fell in each part.
    pub segments: Segments,
    /// How many blocks of Claude's thinking were taken out.
    pub thinking_removed: usize,
    /// What shortened them.
    #[serde(flatten)]
    pub taken: Taken,
}

/// How many of the given messages fell in each part. Each is counted in the first that fits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Segments {
    /// System messages, and those of a role that is not known.
    pub system: usize,
    /// The latest messages.
    pub recency: usize,
    /// Messages that call a tool.
    pub tools: usize,
    /// The rest, tool results included.
    pub middle_compressed: usize,
}

/// Shortens the middle of `messages`, for the request with that id. Dropping the future stops it.
pub async fn compress(
    messages: Vec<Value>,
    settings: &Arc<Settings>,
    options: Options,
    route: &Route,
    request: Option<&str>,
) -> Result<Shortened> {
    let started = Instant::now();
    let cancellation = CancellationToken::new();
    let _stops_it_on_drop = cancellation.clone().drop_guard();
    let job = Job { options, settings: Arc::clone(settings), cancellation };

    let (job, conversation) = blocking(move || {
        let conversation = job.read(messages);
        Ok((job, conversation))
    })
    .await?;
    let (rewrites, taken) =
        route.rewrite(conversation.speech().collect(), options.target_ratio).await;
    let shortened = blocking(move || Ok(job.finish(conversation, &rewrites, taken))).await?;

    let Shortened { tokens_before: input, tokens_after: output, .. } = shortened;
    metrics::record(Source::Fold, Sample { request, input, output, duration: started.elapsed() });
    Ok(shortened)
}

struct Job {
    options: Options,
    settings: Arc<Settings>,
    cancellation: CancellationToken,
}

struct Conversation {
    entries: Vec<Entry>,
    segments: Segments,
}

struct Entry {
    json: Value,
    message: Message,
    may_shrink: bool,
}

/// A shorter message, and the tokens that it saves.
struct Saving(Value, usize);

impl Job {
    fn read(&self, messages: Vec<Value>) -> Conversation {
        let mut segments = Segments::default();
        let entry = |json| Entry { message: Message::read(&json), json, may_shrink: false };
        let mut entries: Vec<_> = messages.into_iter().map(entry).collect();
        for Entry { message, may_shrink, .. } in entries.iter_mut().rev() {
            if !message.role.is_foldable() {
                segments.system += 1;
            } else if segments.recency < self.options.recency_tail_turns {
                segments.recency += 1;
            } else if !message.calls.is_empty() || is_unknown_call(message) {
                segments.tools += 1;
            } else {
                segments.middle_compressed += 1;
                *may_shrink = self.settings.enabled
                    && self.options.target_ratio.get() < 1.0
                    && !fold::is_digest(&message.text)
                    && !tools::is_announcement(&message.text);
            }
        }
        let texts = entries.iter().flat_map(|Entry { message, .. }| {
            message.results.iter().map(|result| &result.text).chain([&message.text])
        });
        let least = self.settings.min_prompt_length;
        if texts.flat_map(|text| text.chars()).take(least).count() < least {
            entries.iter_mut().for_each(|entry| entry.may_shrink = false);
        }
        Conversation { entries, segments }
    }

    fn finish(
        &self,
        conversation: Conversation,
        rewrites: &Rewrites,
        mut taken: Taken,
    ) -> Shortened {
        let Conversation { entries, segments } = conversation;
        let sizes: Vec<_> =
            self.until_cancelled(&entries).map(|entry| exact_tokens(&entry.message)).collect();
        let tokens_before = sizes.iter().sum();
        let savings = without_panic(|| self.savings(&entries, &sizes, rewrites));
        let mut savings = savings
            .inspect_err(|error| taken.fallback_reason = Some(error.to_string()))
            .unwrap_or_default();

        let (mut tokens_after, mut thinking_removed) = (tokens_before, 0);
        let mut messages = Vec::with_capacity(entries.len());
        for (index, (Entry { json, message, .. }, size)) in
            entries.into_iter().zip(sizes).enumerate()
        {
            let has_new_prefix =
                tokens_after < tokens_before || index < self.options.tools_changed_at;
            let unbinds = has_new_prefix && !self.options.keep_thinking;
            let Saving(json, saved) = savings.remove(&index).unwrap_or(Saving(json, 0));
            let kept = if unbinds && !message.bound_thinking.is_empty() {
                thinking_removed += message.bound_thinking.len();
                fold::keep(0, &message, true).map(|part| part.into_json(&[json]))
            } else {
                Some(json)
            };
            tokens_after -= if kept.is_some() { saved } else { size };
            messages.push(kept);
        }
        Shortened { messages, tokens_before, tokens_after, segments, thinking_removed, taken }
    }

    /// The messages that could be made smaller, by position.
    fn savings(
        &self,
        entries: &[Entry],
        sizes: &[usize],
        rewrites: &Rewrites,
    ) -> Result<HashMap<usize, Saving>> {
        let ratio = self.options.target_ratio;
        let trimmer = Trimmer::new(&self.settings, ratio)?;
        // Ids can repeat, and then the latest call is meant.
        let mut calls: HashMap<&str, &Call> = HashMap::new();
        let mut savings = HashMap::new();
        for (index, (entry, size)) in self.until_cancelled(entries).zip(sizes).enumerate() {
            let message = &entry.message;
            calls.extend(message.calls.iter().map(|call| (call.id.as_str(), call)));
            if !entry.may_shrink {
                continue;
            }
            let mut json = entry.json.clone();
            for (result, texts) in message.results.iter().zip(result_texts_mut(&mut json)) {
                let call = calls.get(result.call_id.as_str());
                let tool = call.map_or("unknown", |call| &call.name);
                let arguments = call.map_or(&Value::Null, |call| &call.arguments);
                for text in texts {
                    let output = ToolOutput { tool, arguments, text, failed: result.is_error };
                    if let Some(shorter) = trimmer.shorten(&output) {
                        *text = shorter;
                    }
                }
            }
            for text in texts_mut(&mut json) {
                if is_long_speech(message.role, text) {
                    let by_rules = || prose::shorten(text, message.role, ratio);
                    *text = rewrites.get((message.role, text)).unwrap_or_else(by_rules);
                }
            }
            if json != entry.json {
                let saved = size.saturating_sub(exact_tokens(&Message::read(&json)));
                savings.extend((saved > 0).then_some((index, Saving(json, saved))));
            }
        }
        Ok(savings)
    }

    /// Once the job is cancelled, nobody is left to see that its result is incomplete.
    fn until_cancelled<'a>(&self, entries: &'a [Entry]) -> impl Iterator<Item = &'a Entry> {
        entries.iter().take_while(|_| !self.cancellation.is_cancelled())
    }
}

impl Conversation {
    /// The texts that a model could shorten, and who wrote each.
    fn speech(&self) -> impl Iterator<Item = Said<'_>> {
        self.entries.iter().filter(|entry| entry.may_shrink).flat_map(
            |Entry { json, message, .. }| {
                let blocks = json["content"].as_array().into_iter().flatten();
                let in_blocks =
                    blocks.filter(|block| block["type"] == "text").map(|block| &block["text"]);
                let texts = in_blocks.chain([&json["content"]]).filter_map(Value::as_str);
                texts
                    .map(|text| (message.role, text))
                    .filter(|&(role, text)| is_long_speech(role, text))
            },
        )
    }
}

/// A provider's own tools, and OpenAI's retired form of a call, come as blocks that are not known.
fn is_unknown_call(message: &Message) -> bool {
    message.role == Role::Assistant && message.has_unknown_block
}

fn is_long_speech(role: Role, text: &str) -> bool {
    match role {
        Role::User => text.len() >= LEAST_USER_BYTES,
        Role::Assistant => text.len() >= LEAST_BYTES,
        _ => false,
    }
}

fn those_left<S: Serializer>(messages: &[Option<Value>], to: S) -> Result<S::Ok, S::Error> {
    to.collect_seq(messages.iter().flatten())
}
