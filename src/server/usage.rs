//! `GET /v1/tokens/usage`: what fills the window, in the latest answer or in a plugin's session.

use std::sync::Arc;

use axum::Json;
use axum::extract::rejection::QueryRejection;
use axum::extract::{self, Query};
use axum::http::StatusCode;
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::refusal::Refusal;
use super::{Config, State};
use crate::meter::budget::{Component, Counter, Monitor, Report};
use crate::{Engine, Result, Settings, blocking};

/// Holds counts and tools' names, and no text.
pub(super) struct Meter {
    counter: Counter,
    own: Mutex<Monitor>,
    plugin: Engine,
}

/// Which prompt to report on, and how.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct UsageQuery {
    /// The key of one of the plugin's sessions. Default: this sidecar's latest answer to /compress
    /// or, before there is one, the session that was active last.
    session: Option<String>,
    /// How many of the largest components to list. Default: all.
    top: Option<usize>,
    /// The model's context window in tokens, which /compress is not told.
    window: Option<usize>,
}

/// What fills the window.
#[derive(Serialize, JsonSchema)]
pub(super) struct UsageResponse {
    /// The plugin's session, or null for this sidecar's latest answer to /compress.
    session: Option<String>,
    #[serde(flatten)]
    report: Report,
}

impl Meter {
    pub fn new(Config { settings, folder, .. }: &Config) -> Result<Self> {
        let counter = Counter::new("", settings.tokenizer.as_deref())?;
        Ok(Self {
            own: Mutex::new(Monitor::new(counter.clone(), None, settings.budgets.clone())),
            plugin: Engine::new(folder.clone(), Settings::clone(settings)),
            counter,
        })
    }

    /// Notes what an answer of `/compress` is made of, and logs any budget that it crosses.
    pub fn note<'a>(&self, messages: impl IntoIterator<Item = &'a Value>, schema_tokens: usize) {
        let sizes = self.counter.divide(messages);
        let mut monitor = self.own.lock();
        monitor.forget(|_| true);
        sizes.into_iter().for_each(|(component, tokens)| monitor.track_count(component, tokens));
        monitor.track_count(Component::ToolSchemas, schema_tokens);
        monitor.mark(jiff::Timestamp::now().as_millisecond());
        monitor.new_warnings().iter().for_each(|warning| tracing::warn!("{}", warning.message));
    }

    fn own_report(&self, window: Option<usize>) -> Report {
        let mut monitor = self.own.lock().clone();
        monitor.set_window(window);
        monitor.report()
    }

    /// `None` if there is no such session.
    fn usage(
        &self,
        UsageQuery { session, top, window }: UsageQuery,
    ) -> Result<Option<UsageResponse>> {
        let own = self.own_report(window);
        let stored = if session.is_some() || own.history.is_empty() {
            self.plugin.usage(session.as_deref())?
        } else {
            None
        };
        let (session, mut report) = match stored {
            Some((key, report)) => (Some(key), report),
            None if session.is_some() => return Ok(None),
            None => (None, own),
        };
        report.components.truncate(top.unwrap_or(usize::MAX));
        Ok(Some(UsageResponse { session, report }))
    }
}

pub(super) async fn report(
    extract::State(state): extract::State<Arc<State>>,
    query: Result<Query<UsageQuery>, QueryRejection>,
) -> Result<Json<UsageResponse>, Refusal> {
    let Query(query) = query.map_err(|error| Refusal::new(error.status(), error.body_text()))?;
    let found = blocking(move || state.meter.usage(query)).await?;
    found.map(Json).ok_or_else(|| {
        let error =
            "session: the plugin has no usage under that key. `tokenranger stats` lists them";
        Refusal::new(StatusCode::NOT_FOUND, error)
    })
}
