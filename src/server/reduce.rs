//! `POST /reduce`: one tool result to a shorter one.

use std::sync::Arc;

use axum::{Json, extract};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::State;
use super::body::{Received, parse};
use super::refusal::Refusal;
use crate::meter::metrics;
use crate::reduce::{Level, SHELL_TOOL, ToolOutput};
use crate::{Settings, blocking, reduce_output};

/// What a tool printed, and the call that led to it.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ReduceRequest {
    /// What the tool printed.
    text: String,
    /// The tool's name. Default: exec.
    tool: Option<String>,
    /// The call's arguments, such as {"command": "cargo test"}.
    arguments: Option<Map<String, Value>>,
    /// Whether the call failed, as by a non-zero exit code. Default: false.
    failed: Option<bool>,
    /// How hard to reduce. Default: the toolOutput setting.
    level: Option<Level>,
}

/// What became of a tool's result.
#[derive(Serialize, JsonSchema)]
pub(super) struct ReduceResponse {
    /// The shorter text, or the original if it was skipped.
    text: String,
    /// The level that was in effect.
    level: Level,
    /// The reducer that was used.
    strategy: Option<&'static str>,
    /// The rule that applied.
    rule: Option<String>,
    /// Why it was left as it is.
    skipped: Option<String>,
    bytes_before: usize,
    bytes_after: usize,
    lines_before: usize,
    lines_after: usize,
    percent_saved: f64,
}

pub(super) async fn handle(
    extract::State(state): extract::State<Arc<State>>,
    Received(place, body): Received,
) -> Result<Json<ReduceResponse>, Refusal> {
    let turn = state.queue.processor().await;
    let work = move || {
        let _held = (place, turn);
        Ok(parse(&body).and_then(|request| reduce(request, &state)))
    };
    blocking(work).await?.map(Json)
}

fn reduce(request: ReduceRequest, state: &State) -> Result<ReduceResponse, Refusal> {
    let ReduceRequest { text, tool, arguments, failed, level } = request;
    let output = ToolOutput {
        tool: tool.as_deref().unwrap_or(SHELL_TOOL),
        arguments: &arguments.unwrap_or_default().into(),
        text: &text,
        failed: failed.unwrap_or_default(),
    };
    let settings = &state.config.settings;
    let settings = Settings {
        tool_output: level.unwrap_or(settings.tool_output),
        ..Settings::clone(settings)
    };
    let reduced = reduce_output(&output, &settings, &[state.config.folder.join("rules")])?;
    metrics::push(&settings);
    Ok(ReduceResponse {
        percent_saved: reduced.percent_saved(),
        text: reduced.text.unwrap_or(text),
        level: reduced.level,
        strategy: reduced.strategy,
        rule: reduced.rule,
        skipped: reduced.skipped.map(|reason| reason.to_string()),
        bytes_before: reduced.bytes[0],
        bytes_after: reduced.bytes[1],
        lines_before: reduced.lines[0],
        lines_after: reduced.lines[1],
    })
}
