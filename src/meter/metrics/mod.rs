//! What each compressor has done in this process: calls, tokens and time.
//!
//! Only counts are kept, in bounded memory. No conversation text comes here, and of a request's id
//! only a hash.

mod exposition;
mod push;
mod snapshot;
mod tally;

use std::collections::BTreeMap;
use std::sync::LazyLock;
use std::time::Duration;

use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use prometheus_client::encoding::prometheus_text::CONTENT_TYPE as PROMETHEUS_CONTENT_TYPE;
pub use push::push;
pub use snapshot::Snapshot;
use tally::Tally;

static TALLY: LazyLock<Mutex<Tally>> = LazyLock::new(Mutex::default);

/// A compressor.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize, JsonSchema,
)]
#[serde(rename_all = "camelCase")]
pub enum Source {
    /// The reduction of a tool's result.
    ToolOutput,
    /// The shortening of a history.
    Fold,
    /// A model's summary of a message.
    Summary,
    /// The shortening of a system prompt or a workspace file.
    Harness,
    /// The choice of tool schemas.
    Tools,
}

impl Source {
    /// Every source.
    pub const ALL: [Self; 5] =
        [Self::ToolOutput, Self::Fold, Self::Summary, Self::Harness, Self::Tools];
}

/// One call of a compressor.
#[derive(Clone, Copy, Debug)]
pub struct Sample<'a> {
    /// The request that it served. With none, the call is a request of its own.
    pub request: Option<&'a str>,
    /// The tokens that it was given.
    pub input: usize,
    /// The tokens that it gave back.
    pub output: usize,
    /// How long it took.
    pub duration: Duration,
}

/// The metrics of all sources together and of each alone, as of one moment.
#[derive(Clone, Debug, Serialize, JsonSchema)]
#[schemars(rename = "MetricsReport")]
pub struct Report {
    /// All sources together.
    pub all: Snapshot,
    /// Each source alone.
    pub sources: BTreeMap<Source, Snapshot>,
}

/// Counts one call.
pub fn record(source: Source, sample: Sample) {
    TALLY.lock().record(source, sample);
}

/// The metrics of these sources together.
pub fn snapshot(sources: &[Source]) -> Snapshot {
    TALLY.lock().snapshot(sources)
}

/// All the metrics.
pub fn report() -> Report {
    TALLY.lock().report()
}

/// All the metrics, in Prometheus's text format.
pub fn prometheus() -> String {
    exposition::render(report())
}
