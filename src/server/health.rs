//! `GET /health` and `POST /invalidate-cache`: what a request would meet now.

use std::sync::Arc;

use axum::{Json, extract};
use schemars::JsonSchema;
use serde::Serialize;

use super::State;
use super::refusal::Refusal;
use crate::inference::{self, Processor};
use crate::middle::{Route, Way};
use crate::{Strategy, blocking, lingua};

/// What a request to /compress with no `strategy` would meet now.
#[derive(Serialize, JsonSchema)]
pub(super) struct Health {
    /// Always ok: the sidecar answers with no model too.
    status: &'static str,
    version: &'static str,
    /// What would shorten the prose.
    route: Way,
    /// The strategy that this amounts to.
    strategy: Strategy,
    /// The model of that route, if it has one.
    model: Option<String>,
    /// Where that route runs: cpu, cuda, metal, gpu, or remote for another machine.
    device: &'static str,
    /// Why the model that the settings choose is not used.
    fallback_reason: Option<String>,
    /// The LLMLingua-2 model's name or folder.
    lingua_model: String,
    /// How near that is to answering.
    lingua_state: lingua::State,
    /// How many requests are being read, are waiting or are being served.
    queued: usize,
}

pub(super) async fn report(
    extract::State(state): extract::State<Arc<State>>,
) -> Result<Json<Health>, Refusal> {
    let settings = &state.config.settings;
    let route = Route::choose(settings).await;
    let planned = route.planned().clone();
    let device = match (planned.route, route.processor()) {
        (Way::Llmlingua, _) => lingua::Device::of(settings).resolve()?,
        (Way::ModelFree, _) | (Way::Model, Some(Processor::Cpu)) => "cpu",
        (Way::Model, Some(Processor::Gpu)) => "gpu",
        (Way::Model, None) => "remote",
    };
    Ok(Json(Health {
        status: "ok",
        version: env!("CARGO_PKG_VERSION"),
        route: planned.route,
        strategy: planned.strategy,
        model: planned.model,
        device,
        fallback_reason: planned.fallback_reason.or_else(|| route.reason_for_rest()),
        lingua_model: settings.lingua_model.clone(),
        lingua_state: lingua::state(&settings.lingua_model),
        queued: state.queue.len(),
    }))
}

pub(super) async fn invalidate(state: extract::State<Arc<State>>) -> Result<Json<Health>, Refusal> {
    blocking(|| {
        inference::invalidate();
        Ok(())
    })
    .await?;
    report(state).await
}
