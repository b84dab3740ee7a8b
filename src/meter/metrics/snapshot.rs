//! The fifteen figures that are reported for any choice of sources.

use schemars::JsonSchema;
use serde::Serialize;

use super::tally::Totals;

/// The metrics of one or more sources. Sizes are in tokens.
#[derive(Clone, Copy, Debug, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "Metrics")]
pub struct Snapshot {
    /// Calls of a compressor.
    pub calls: u64,
    /// Requests. One that passed through several compressors counts once.
    pub requests: u64,
    /// Tokens given to the compressors.
    pub total_input: u64,
    /// Tokens that they gave back.
    pub total_output: u64,
    /// Input less output. A loss is negative.
    pub total_saved: i64,
    /// The time that they took.
    pub total_duration_ms: f64,
    /// Output over input, and 1 before there is any.
    pub compression_ratio: f64,
    /// Input over calls.
    pub avg_input_per_call: f64,
    /// Output over calls.
    pub avg_output_per_call: f64,
    /// Saved over calls.
    pub avg_saved_per_call: f64,
    /// Duration over calls.
    pub avg_duration_ms_per_call: f64,
    /// Input over requests.
    pub avg_input_per_request: f64,
    /// Output over requests.
    pub avg_output_per_request: f64,
    /// Saved over requests.
    pub avg_saved_per_request: f64,
    /// Duration over requests.
    pub avg_duration_ms_per_request: f64,
}

impl Snapshot {
    pub(super) fn new(Totals { calls, input, output, duration }: Totals, requests: u64) -> Self {
        let saved = input as i64 - output as i64;
        let duration_ms = duration.as_nanos() as f64 / 1e6;
        let per_call = |total: f64| total / calls.max(1) as f64;
        let per_request = |total: f64| total / requests.max(1) as f64;
        Self {
            calls,
            requests,
            total_input: input,
            total_output: output,
            total_saved: saved,
            total_duration_ms: duration_ms,
            compression_ratio: if input == 0 { 1.0 } else { output as f64 / input as f64 },
            avg_input_per_call: per_call(input as f64),
            avg_output_per_call: per_call(output as f64),
            avg_saved_per_call: per_call(saved as f64),
            avg_duration_ms_per_call: per_call(duration_ms),
            avg_input_per_request: per_request(input as f64),
            avg_output_per_request: per_request(output as f64),
            avg_saved_per_request: per_request(saved as f64),
            avg_duration_ms_per_request: per_request(duration_ms),
        }
    }
}
