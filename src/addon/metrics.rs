//! The metrics, and the token budget monitor as a JavaScript class.

use napi_derive::napi;
use serde::Deserialize;

use super::{read, to_json};
use crate::meter::budget::{Budgets, Counter, Monitor};
use crate::meter::metrics::{self, Source};
use crate::read_transcript;

/// The metrics of these sources together, as JSON.
#[napi(catch_unwind)]
pub fn metrics_snapshot(sources_json: Option<String>) -> napi::Result<String> {
    let chosen: Option<Vec<Source>> =
        sources_json.map(|json| read("sources", &json)).transpose()?;
    Ok(to_json(&metrics::snapshot(chosen.as_deref().unwrap_or(&Source::ALL)))?)
}

/// The metrics of all sources together and of each alone, as JSON.
#[napi(catch_unwind)]
pub fn metrics_json() -> napi::Result<String> {
    Ok(to_json(&metrics::report())?)
}

/// All the metrics, in Prometheus's text format.
#[napi(catch_unwind)]
pub fn metrics_prometheus() -> String {
    metrics::prometheus()
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Options {
    window: Option<usize>,
    model: String,
    tokenizer: Option<String>,
    budgets: Budgets,
}

/// Follows the make-up of one prompt.
#[napi]
pub struct BudgetMonitor {
    inner: Monitor,
}

#[napi]
impl BudgetMonitor {
    #[napi(constructor, catch_unwind)]
    pub fn new(options_json: String) -> napi::Result<Self> {
        let Options { window, model, tokenizer, budgets } = read("options", &options_json)?;
        let counter = Counter::new(&model, tokenizer.as_deref())?;
        Ok(Self { inner: Monitor::new(counter, window, budgets) })
    }

    /// Sets a component's text, and gives its tokens.
    #[napi(catch_unwind)]
    pub fn track(&mut self, component: String, text: String) -> f64 {
        self.inner.track(component.into(), &text) as f64
    }

    /// Sets the components that a JSON array of messages makes up.
    #[napi(catch_unwind)]
    pub fn track_messages(&mut self, messages_json: String) -> napi::Result<()> {
        self.inner.track_messages(&read_transcript(messages_json.as_bytes())?);
        Ok(())
    }

    /// Learns from the input tokens that the provider reported.
    #[napi(catch_unwind)]
    pub fn calibrate(&mut self, reported: u32) {
        self.inner.calibrate(reported as usize);
    }

    /// Adds the present total to the history.
    #[napi(catch_unwind)]
    pub fn mark(&mut self, now: i64) {
        self.inner.mark(now);
    }

    /// The limits that have been crossed since this was last asked, as JSON.
    #[napi(catch_unwind)]
    pub fn new_warnings(&mut self) -> napi::Result<String> {
        Ok(to_json(&self.inner.new_warnings())?)
    }

    /// The report, as JSON.
    #[napi(catch_unwind)]
    pub fn report(&self) -> napi::Result<String> {
        Ok(to_json(&self.inner.report())?)
    }

    /// The report as text, with the `top` largest components by name.
    #[napi(catch_unwind)]
    pub fn render(&self, top: u32) -> String {
        self.inner.report().render(top as usize)
    }

    /// Forgets all that was tracked and learnt.
    #[napi(catch_unwind)]
    pub fn reset(&mut self) {
        self.inner.reset();
    }
}
