//! `POST /compress`: chooses the tools, and shortens the system prompt and the middle.

mod wire;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Instant;

use axum::Json;
use axum::extract;
use axum::http::HeaderMap;
use axum::response::{IntoResponse, Response};
use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};

use super::body::{Received, parse};
use super::refusal::Refusal;
use super::{Config, State};
use crate::blocking::cancellable;
use crate::meter::metrics::{self, Sample, Source};
use crate::middle::{self, Route, Shortened};
use crate::tools::{self, Catalog, Offer, Selected, Selection};
use crate::{Result, Settings, Strategy, blocking, harness, inference};
use wire::ChosenTools;
pub(super) use wire::{CompressRequest, CompressResponse};

/// A request that has been checked, with the defaults filled in.
struct Order {
    id: String,
    /// Each message as it was sent. One that is not changed goes back as these very bytes.
    sent: Vec<Box<RawValue>>,
    messages: Vec<Value>,
    settings: Arc<Settings>,
    options: middle::Options,
    harness: Option<harness::Options>,
    catalog: Option<Arc<Catalog>>,
    /// The tools as they were sent, if compression is off.
    untouched_tools: Option<Vec<Value>>,
    selection: Selection,
    offered: Option<Vec<Offer>>,
}

/// The messages after the harness compressor.
struct Tidied {
    messages: Vec<Value>,
    report: Result<harness::Report>,
}

pub(super) async fn handle(
    extract::State(state): extract::State<Arc<State>>,
    headers: HeaderMap,
    Received(place, body): Received,
) -> Result<Response, Refusal> {
    let turn = state.queue.processor().await;
    let (shared, id) = (Arc::clone(&state), request_id(&headers));
    let read = move || parse(&body).and_then(|request| Order::new(request, id, &shared.config));
    let (order, place, mut turn) = blocking(move || Ok((read(), place, turn))).await?;
    let order = Arc::new(order?);

    if order.may_wait_for_a_model() {
        drop(turn);
        turn = state.queue.model().await;
    }
    let route = Route::choose(&order.settings).await;
    let selected = order.select_tools().await?;
    let Tidied { messages, report } = Arc::clone(&order).tidy().await?;
    let tools_changed_at = selected.as_ref().map_or(0, |selected| selected.changed_at);
    let options = middle::Options { tools_changed_at, ..order.options };
    let shortened =
        middle::compress(messages, &order.settings, options, &route, Some(&order.id)).await?;
    metrics::push(&order.settings);

    let answer = move || {
        let _held = (place, turn);
        Ok(Json(order.answer(shortened, report, selected, &state)?).into_response())
    };
    Ok(blocking(answer).await?)
}

/// With no id from the caller, the compressors of one call still count as one request.
fn request_id(headers: &HeaderMap) -> String {
    static UNNAMED: AtomicU64 = AtomicU64::new(0);
    match headers.get("x-request-id").and_then(|id| id.to_str().ok()) {
        Some(id) if !id.is_empty() => format!("named {id}"),
        _ => UNNAMED.fetch_add(1, Ordering::Relaxed).to_string(),
    }
}

impl Order {
    fn new(request: CompressRequest, id: String, config: &Config) -> Result<Self, Refusal> {
        let settings = &config.settings;
        // A request may decline the model or say how to use it, but only the settings choose one.
        let is_allowed =
            |asked: &Strategy| *asked == Strategy::Passthrough || inference::is_chosen(settings);
        let compression_strategy =
            request.strategy.filter(is_allowed).unwrap_or(settings.compression_strategy);
        let tail = middle::Options::default().recency_tail_turns;
        let catalog = request.tools.as_deref().map(Catalog::new).transpose();
        Ok(Self {
            id,
            messages: read_messages(&request.messages)?,
            sent: request.messages,
            settings: Arc::new(Settings { compression_strategy, ..Settings::clone(settings) }),
            options: middle::Options {
                target_ratio: request.target_ratio.unwrap_or(config.default_ratio),
                recency_tail_turns: request.recency_tail_turns.unwrap_or(tail),
                keep_thinking: request.keep_thinking.unwrap_or_default(),
                ..middle::Options::default()
            },
            harness: request.harness,
            catalog: catalog.map_err(|cause| Refusal::of_field("tools", cause))?,
            untouched_tools: request.tools.filter(|_| !settings.enabled),
            selection: selection(request.tool_selection, settings)?,
            offered: request.offered,
        })
    }

    fn may_wait_for_a_model(&self) -> bool {
        Route::may_use_a_model(&self.settings)
            || self.harness.is_some_and(|options| options.level == harness::Level::Lingua)
            || (self.catalog.is_some() && self.selection.predictor.is_some())
    }

    async fn select_tools(&self) -> Result<Option<Selected>, Refusal> {
        let Some(catalog) = &self.catalog else { return Ok(None) };
        if let Some(tools) = &self.untouched_tools {
            return Ok(Some(Selected::all(tools.clone(), catalog)));
        }
        let started = Instant::now();
        let selected =
            tools::select(catalog, &self.messages, self.offered.as_deref(), &self.selection)
                .await
                .map_err(|cause| Refusal::of_field("tool_selection", cause))?;
        self.record(Source::Tools, selected.tokens_before, selected.tokens_after, started);
        Ok(Some(selected))
    }

    async fn tidy(self: Arc<Self>) -> Result<Tidied> {
        cancellable(move |cancellation| {
            let mut messages = self.messages.clone();
            let started = Instant::now();
            let report = self.harness.map_or(Ok(harness::Report::default()), |options| {
                let report = harness::compress_system(
                    &mut messages,
                    &options,
                    &self.settings,
                    cancellation,
                )?;
                self.record(Source::Harness, report.tokens_before, report.tokens_after, started);
                Ok(report)
            });
            Ok(Tidied { messages, report })
        })
        .await
    }

    fn record(&self, source: Source, input: usize, output: usize, started: Instant) {
        let duration = started.elapsed();
        metrics::record(source, Sample { request: Some(&self.id), input, output, duration });
    }

    fn answer(
        &self,
        shortened: Shortened,
        system: Result<harness::Report>,
        selected: Option<Selected>,
        state: &State,
    ) -> Result<CompressResponse> {
        let insertions = selected.as_ref().map_or(&[][..], |selected| &selected.insertions);
        let mut insertions = insertions.iter().peekable();
        let mut outgoing = Vec::new();
        for index in 0..=self.sent.len() {
            while let Some(insertion) = insertions.next_if(|insertion| insertion.index == index) {
                outgoing.push((&insertion.message, None));
            }
            if let Some(Some(message)) = shortened.messages.get(index) {
                outgoing
                    .push((message, (*message == self.messages[index]).then(|| &self.sent[index])));
            }
        }
        let [tools_before, tools_after] =
            selected.as_ref().map_or([0; 2], |it| [it.tokens_before, it.tokens_after]);
        state.meter.note(shortened.messages.iter().flatten(), tools_after);
        let compressed_messages = outgoing
            .into_iter()
            .map(|(message, sent)| sent.cloned().map_or_else(|| to_raw_value(message), Ok))
            .collect::<Result<_, _>>()?;

        let tidied = system.as_ref().copied().unwrap_or_default();
        let original_tokens = (shortened.tokens_before + tools_before + tidied.tokens_before)
            .saturating_sub(tidied.tokens_after);
        let compressed_tokens = shortened.tokens_after + tools_after;
        let reasons = [
            shortened.taken.fallback_reason,
            system.err().map(|cause| format!("harness: {cause}")),
            selected
                .as_ref()
                .and_then(|it| Some(format!("tools: {}", it.fallback_reason.as_ref()?))),
        ];
        Ok(CompressResponse {
            compressed_messages,
            original_tokens,
            compressed_tokens,
            ratio: if original_tokens == 0 {
                1.0
            } else {
                compressed_tokens as f64 / original_tokens as f64
            },
            segments: shortened.segments.into(),
            route: shortened.taken.route,
            strategy: shortened.taken.strategy,
            model: shortened.taken.model,
            fallback_reason: reasons
                .into_iter()
                .flatten()
                .reduce(|all, next| format!("{all}; {next}")),
            thinking_removed: shortened.thinking_removed,
            tools: selected.map(|Selected { tools, omitted, offered, .. }| ChosenTools {
                tools,
                omitted_tools: omitted,
                offered,
            }),
        })
    }
}

fn read_messages(sent: &[Box<RawValue>]) -> Result<Vec<Value>, Refusal> {
    let read = |(index, sent): (usize, &RawValue)| {
        let refuse =
            |field, cause: &str| Refusal::of_field(format!("messages[{index}]{field}"), cause);
        let message: Value =
            serde_json::from_str(sent.get()).map_err(|cause| refuse("", &cause.to_string()))?;
        match (&message["role"], &message["content"]) {
            _ if !message.is_object() => Err(refuse("", "expected an object with a role")),
            (Value::String(_), Value::Null | Value::String(_) | Value::Array(_)) => Ok(message),
            (Value::String(_), _) => {
                Err(refuse(".content", "expected a string or a list of blocks"))
            }
            _ => Err(refuse(".role", "expected a string such as \"user\"")),
        }
    };
    sent.iter().map(Box::as_ref).enumerate().map(read).collect()
}

/// A caller may not have the sidecar call an address of its choosing.
fn selection(asked: Option<Selection>, settings: &Settings) -> Result<Selection, Refusal> {
    let set = settings.tool_selection.clone().unwrap_or_default();
    match asked {
        Some(Selection { predictor: Some(_), .. }) => Err(Refusal::of_field(
            "tool_selection.predictor",
            "a request cannot name one. Put it in the sidecar's toolSelection setting",
        )),
        Some(asked) => Ok(Selection { predictor: set.predictor, ..asked }),
        None => Ok(set),
    }
}
