//! The compressors of the fixed prompt: system messages and tool schemas.

use std::time::Instant;

use napi_derive::napi;
use serde_json::{Value, json};

use super::cancellation::Cancellation;
use super::{off_the_loop, read, to_json};
use crate::meter::metrics::{self, Sample, Source};
use crate::{Settings, harness, tools};

/// Compresses the system messages of a JSON array. Gives the messages, and their tokens.
#[napi]
pub async fn compress_system(
    messages_json: String,
    options_json: String,
    settings_json: String,
    cancellation: &Cancellation,
) -> napi::Result<String> {
    let cancel = cancellation.token();
    off_the_loop(move || {
        let mut messages: Vec<Value> = serde_json::from_str(&messages_json)?;
        let (options, settings) =
            (read("harness", &options_json)?, Settings::from_json(&settings_json)?);
        let started = Instant::now();
        let report = harness::compress_system(&mut messages, &options, &settings, &cancel)?;
        record(Source::Harness, report.tokens_before, report.tokens_after, started);
        to_json(&json!({ "messages": messages, "report": report }))
    })
    .await
}

/// Chooses among a JSON array of tools for a JSON array of messages. A call for a turn of the
/// plugin's is left out of the metrics, since the engine records it with that turn.
#[napi]
pub async fn select_tools(
    tools_json: String,
    messages_json: String,
    offered_json: String,
    selection_json: String,
    is_for_turn: bool,
) -> napi::Result<String> {
    let started = Instant::now();
    let selection: tools::Selection = read("toolSelection", &selection_json)?;
    let offered: Option<Vec<tools::Offer>> = read("offered", &offered_json)?;
    let (catalog, messages) = off_the_loop(move || {
        let messages: Vec<Value> = serde_json::from_str(&messages_json)?;
        Ok((tools::Catalog::from_json(&tools_json)?, messages))
    })
    .await?;
    let selected = tools::select(&catalog, &messages, offered.as_deref(), &selection).await?;
    if !is_for_turn {
        record(Source::Tools, selected.tokens_before, selected.tokens_after, started);
    }
    Ok(to_json(&selected)?)
}

/// The names of tools, in few tokens.
#[napi(catch_unwind)]
pub fn tool_directory(names: Vec<String>) -> String {
    tools::directory(names.iter().map(String::as_str))
}

fn record(source: Source, input: usize, output: usize, started: Instant) {
    metrics::record(source, Sample { request: None, input, output, duration: started.elapsed() });
}
