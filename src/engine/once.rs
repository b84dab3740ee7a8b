//! Compression with no archive and no memory: tags and gap sizes, but no references.

use std::path::PathBuf;
use std::sync::Arc;

use serde::Serialize;
use serde_json::Value;

use super::without_panic;
use crate::conversation::{Message, Part, Role, result_texts_mut};
use crate::error::Result;
use crate::fold::{self, Brief, Fold, Record};
use crate::meter::count_tokens;
use crate::reduce::{Level, Reduction, Rules, Skip, ToolOutput, reduce};
use crate::settings::{Settings, Strategy};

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
    /// The failure because of which the messages are unchanged.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fallback_reason: Option<String>,
}

/// What became of one tool result.
#[derive(Clone, Debug)]
pub struct Reduced {
    /// The shorter text, or `None` when it was skipped.
    pub text: Option<String>,
    /// The level that was in effect.
    pub level: Level,
    /// The reducer that was used.
    pub strategy: Option<&'static str>,
    /// The rule that applied.
    pub rule: Option<String>,
    /// Why it was left as it is.
    pub skipped: Option<Skip>,
    /// Its bytes before and after.
    pub bytes: [usize; 2],
    /// Its lines before and after.
    pub lines: [usize; 2],
}

impl Reduced {
    /// The share of its bytes that went, to a tenth of a percent.
    pub fn percent_saved(&self) -> f64 {
        let [before, after] = self.bytes;
        (1_000.0 * before.saturating_sub(after) as f64 / before.max(1) as f64).round() / 10.0
    }
}

/// Folds everything before the last user message, and reduces the tool results that remain.
/// Messages that would not shrink come back unchanged.
pub fn compress(messages: Vec<Value>, settings: &Settings) -> Compressed {
    let history: Vec<_> =
        (1..).zip(&messages).map(|(n, json)| Arc::new(Record::new(n, read(json)))).collect();
    let tokens_before = history.iter().map(|record| exact_tokens(&record.message)).sum();
    let unchanged = Compressed {
        messages,
        tokens_before,
        tokens_after: tokens_before,
        strategy: Strategy::Passthrough,
        fallback_reason: None,
    };
    if !settings.enabled {
        return unchanged;
    }
    match without_panic(|| shorten(&unchanged.messages, &history, settings)) {
        Ok(messages) => {
            let tokens_after = messages.iter().map(|json| exact_tokens(&Message::read(json))).sum();
            if tokens_after < tokens_before {
                Compressed { messages, tokens_after, ..unchanged }
            } else {
                unchanged
            }
        }
        Err(error) => Compressed { fallback_reason: Some(error.to_string()), ..unchanged },
    }
}

/// An earlier digest is kept as it is. Folded again, all of it would pass for the user's words.
fn read(json: &Value) -> Message {
    let mut message = Message::read(json);
    message.has_unknown_block |= fold::is_digest(&message.text);
    message
}

fn shorten(messages: &[Value], history: &[Arc<Record>], settings: &Settings) -> Result<Vec<Value>> {
    let current = fold::turns(history).next_back().unwrap_or_default();
    let old = history.len() - current.len();
    let prompt = current
        .iter()
        .rfind(|record| record.message.role == Role::User)
        .map_or("", |record| &record.message.text);
    let brief = Brief { prompt, bound: fold::digest_bound(None), recallable: false };
    let is_long_enough = fold::is_long_enough(&history[..old], settings.min_prompt_length);
    let fold = is_long_enough.then(|| Fold::new(&[], &history[..old], &brief)).flatten();
    let folded = fold.and_then(|fold| fold.apply(history));
    let view =
        folded.map_or_else(|| (0..history.len()).map(Part::whole).collect(), |folded| folded.view);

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
            let Some(call) = calls.iter().find(|call| call.id == result.call_id) else { continue };
            for text in texts {
                let output = ToolOutput {
                    tool: &call.name,
                    arguments: &call.arguments,
                    text,
                    failed: result.is_error,
                };
                if let Some(reduced) = reduce_output(&output, settings, &[])?.text {
                    *text = reduced;
                    prefix_changed = true;
                }
            }
        }
        shortened.push(json);
    }
    Ok(shortened)
}

fn exact_tokens(message: &Message) -> usize {
    count_tokens(&message.full_text()) + message.tokens_beside_text()
}

/// Reduces one tool result, with the built-in rules and those in `rule_folders`.
pub fn reduce_output(
    output: &ToolOutput,
    settings: &Settings,
    rule_folders: &[PathBuf],
) -> Result<Reduced> {
    reduce_with(output, settings, rule_folders, |reduction| Ok(reduction.render(None)))
}

/// Reduces one tool result, has `render` turn it into text, and logs what happened.
pub(super) fn reduce_with(
    output: &ToolOutput,
    settings: &Settings,
    rule_folders: &[PathBuf],
    render: impl FnOnce(&Reduction) -> Result<String>,
) -> Result<Reduced> {
    let has_own_rules = rule_folders.iter().any(|folder| folder.exists());
    let rules = if has_own_rules { Rules::load(rule_folders)? } else { Rules::built_in() };
    let level = settings.level();
    let outcome = reduce(output, level, &settings.exemptions()?, &rules);
    let reduction = outcome.as_ref().ok();
    let text = reduction.map(render).transpose()?;
    let texts = [output.text, text.as_deref().unwrap_or(output.text)];
    let reduced = Reduced {
        level,
        strategy: reduction.map(Reduction::strategy),
        rule: reduction.and_then(Reduction::rule).map(str::to_owned),
        skipped: outcome.as_ref().err().copied(),
        bytes: texts.map(str::len),
        lines: texts.map(|text| text.lines().count()),
        text,
    };
    tracing::info!(
        tool = output.tool,
        %level,
        strategy = reduced.strategy,
        rule = reduced.rule,
        skipped = reduced.skipped.map(|reason| reason.to_string()),
        bytes_before = reduced.bytes[0],
        bytes_after = reduced.bytes[1],
        lines_before = reduced.lines[0],
        lines_after = reduced.lines[1],
        percent_saved = reduced.percent_saved(),
        "tool result"
    );
    Ok(reduced)
}
