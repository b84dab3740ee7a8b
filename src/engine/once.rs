//! Compression with no archive and no memory: tags and gap sizes, but no references.

mod assisted;
mod output;

use std::sync::Arc;
use std::time::{Duration, Instant};

use rayon::prelude::*;
use serde::Serialize;
use serde_json::Value;

use super::without_panic;
use crate::conversation::{Message, Part, Role, result_texts_mut};
use crate::error::Result;
use crate::fold::{self, Brief, Fold, Record, Summaries};
use crate::meter::count_tokens;
use crate::meter::metrics::{self, Sample, Source};
use crate::reduce::ToolOutput;
use crate::settings::{Settings, Strategy};
pub use assisted::compress_with_model;
use output::unreferenced;
pub use output::{Reduced, reduce_output};
pub(super) use output::{reduce_with, screen_with};

/// A compressed conversation.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Compressed {
    /// In the form in which they came.
    pub messages: Vec<Value>,
    /// The o200k tokens of the messages given.
    pub tokens_before: usize,
    /// The o200k tokens of the messages returned.
    pub tokens_after: usize,
    /// How the digest was written.
    pub strategy: Strategy,
    /// Why a model's summaries were not used, or why the messages are unchanged.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fallback_reason: Option<String>,
}

/// Folds everything before the last user message, and reduces the tool results that remain.
/// Messages that would not shrink come back unchanged. No model is called.
pub fn compress(messages: Vec<Value>, settings: &Settings) -> Compressed {
    let started = Instant::now();
    let job = Job::new(messages, settings.clone());
    let compressed = job.compress(&Summaries::default(), Strategy::Passthrough);
    compressed.record(None, started.elapsed());
    compressed
}

impl Compressed {
    fn record(&self, request: Option<&str>, duration: Duration) {
        let (input, output) = (self.tokens_before, self.tokens_after);
        metrics::record(Source::Fold, Sample { request, input, output, duration });
    }
}

/// A conversation that is read once, and may be compressed with and without summaries.
struct Job {
    messages: Vec<Value>,
    history: Vec<Arc<Record>>,
    tokens: usize,
    settings: Settings,
}

impl Job {
    fn new(messages: Vec<Value>, settings: Settings) -> Self {
        let numbered = messages.par_iter().enumerate();
        let history: Vec<_> =
            numbered.map(|(at, json)| Arc::new(Record::new(at as u32 + 1, read(json)))).collect();
        let tokens = history.par_iter().map(|record| exact_tokens(&record.message)).sum();
        Self { messages, history, tokens, settings }
    }

    /// `strategy` is the one that made the `summaries`.
    fn compress(&self, summaries: &Summaries, strategy: Strategy) -> Compressed {
        let unchanged = |fallback_reason| Compressed {
            messages: self.messages.clone(),
            tokens_before: self.tokens,
            tokens_after: self.tokens,
            strategy: Strategy::Passthrough,
            fallback_reason,
        };
        if !self.settings.enabled {
            return unchanged(None);
        }
        let shortened = without_panic(|| {
            let fold = self.fold(summaries);
            let is_summarised = fold.as_ref().is_some_and(|fold| fold.summarised > 0);
            let messages = self.render(fold)?;
            Ok(Compressed {
                tokens_before: self.tokens,
                tokens_after: messages.iter().map(|json| exact_tokens(&Message::read(json))).sum(),
                messages,
                strategy: if is_summarised { strategy } else { Strategy::Passthrough },
                fallback_reason: None,
            })
        });
        match shortened {
            Ok(shortened) if shortened.tokens_after < self.tokens => shortened,
            outcome => unchanged(outcome.err().map(|error| error.to_string())),
        }
    }

    /// All before the last turn, unless that is too little to fold.
    fn foldable(&self) -> &[Arc<Record>] {
        let current = fold::turns(&self.history).next_back().unwrap_or_default();
        let old = &self.history[..self.history.len() - current.len()];
        if fold::is_long_enough(old, self.settings.min_prompt_length) { old } else { &[] }
    }

    fn fold(&self, summaries: &Summaries) -> Option<Fold> {
        let asked = self.history.iter().rfind(|record| record.message.role == Role::User);
        let prompt = asked.map_or("", |record| &record.message.text);
        let brief = Brief { prompt, bound: fold::digest_bound(None), recallable: false, summaries };
        Fold::new(&[], self.foldable(), &brief)
    }

    /// The messages under `fold`, with their tool results reduced.
    fn render(&self, fold: Option<Fold>) -> Result<Vec<Value>> {
        let Self { messages, history, settings, .. } = self;
        let folded = fold.and_then(|fold| fold.apply(history));
        let view = folded
            .map_or_else(|| (0..history.len()).map(Part::whole).collect(), |folded| folded.view);

        let mut shortened = Vec::new();
        let mut prefix_changed = false;
        let mut calls = &[][..];
        for part in view {
            let Part::Keep { index, .. } = part else {
                shortened.push(part.into_json(messages));
                prefix_changed = true;
                continue;
            };
            let message = &history[index].message;
            let Some(part) = fold::keep(index, message, prefix_changed) else { continue };
            let mut json = part.into_json(messages);
            if message.role == Role::Assistant {
                calls = &message.calls;
            }
            for (result, texts) in message.results.iter().zip(result_texts_mut(&mut json)) {
                let Some(call) = calls.iter().find(|call| call.id == result.call_id) else {
                    continue;
                };
                for text in texts {
                    let output = ToolOutput {
                        tool: &call.name,
                        arguments: &call.arguments,
                        text,
                        failed: result.is_error,
                    };
                    if let Some(reduced) = reduce_with(&output, settings, &[], unreferenced)?.text {
                        *text = reduced;
                        prefix_changed = true;
                    }
                }
            }
            shortened.push(json);
        }
        Ok(shortened)
    }
}

/// An earlier digest is kept as it is. Folded again, all of it would pass for the user's words.
fn read(json: &Value) -> Message {
    let mut message = Message::read(json);
    message.has_unknown_block |= fold::is_digest(&message.text);
    message
}

pub(super) fn exact_tokens(message: &Message) -> usize {
    message.tokens(count_tokens)
}
