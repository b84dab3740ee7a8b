//! The metrics in Prometheus's text format.
//!
//! Each figure is one family, labelled by source. `source="all"` is given too, because requests
//! cannot be summed over sources.

use std::fmt;

use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, EncodeMetric, prometheus_text};
use prometheus_client::metrics::MetricType::{self, Counter, Gauge};
use prometheus_client::metrics::counter::ConstCounter;
use prometheus_client::metrics::gauge::ConstGauge;
use prometheus_client::registry::Registry;

use super::{Report, Snapshot, Source};

/// A name, a type, a help text and the figure itself.
type Family = (&'static str, MetricType, &'static str, fn(&Snapshot) -> f64);

#[rustfmt::skip]
const FAMILIES: [Family; 15] = [
    ("calls", Counter, "Calls of a compressor.", |m| m.calls as f64),
    ("requests", Counter, "Requests, each counted once.", |m| m.requests as f64),
    ("input_tokens", Counter, "Tokens given to a compressor.", |m| m.total_input as f64),
    ("output_tokens", Counter, "Tokens that it gave back.", |m| m.total_output as f64),
    ("saved_tokens", Gauge, "Input less output. A loss lowers it.", |m| m.total_saved as f64),
    ("duration_seconds", Counter, "Time spent compressing.", |m| m.total_duration_ms / 1e3),
    ("compression_ratio", Gauge, "Output over input.", |m| m.compression_ratio),
    ("call_mean_input_tokens", Gauge, "Input per call.", |m| m.avg_input_per_call),
    ("call_mean_output_tokens", Gauge, "Output per call.", |m| m.avg_output_per_call),
    ("call_mean_saved_tokens", Gauge, "Saved per call.", |m| m.avg_saved_per_call),
    ("call_mean_duration_seconds", Gauge, "Time per call.", |m| m.avg_duration_ms_per_call / 1e3),
    ("request_mean_input_tokens", Gauge, "Input per request.", |m| m.avg_input_per_request),
    ("request_mean_output_tokens", Gauge, "Output per request.", |m| m.avg_output_per_request),
    ("request_mean_saved_tokens", Gauge, "Saved per request.", |m| m.avg_saved_per_request),
    ("request_mean_duration_seconds", Gauge, "Time per request.", |m| m.avg_duration_ms_per_request / 1e3),
];

pub(super) fn render(report: Report) -> String {
    let mut registry = Registry::with_prefix("tokenranger");
    registry.register_collector(Box::new(report));
    let mut text = String::new();
    prometheus_text::encode(&mut text, &registry).expect("a String accepts every write");
    text
}

impl Collector for Report {
    fn encode(&self, mut encoder: DescriptorEncoder) -> fmt::Result {
        for (name, kind, help, figure) in FAMILIES {
            let mut family = encoder.encode_descriptor(name, help, None, kind)?;
            let sources = self.sources.iter().map(|(&source, metrics)| (label(source), metrics));
            for (source, metrics) in sources.chain([("all", &self.all)]) {
                let labels = [("source", source)];
                let series = family.encode_family(&labels)?;
                match kind {
                    Counter => ConstCounter::new(figure(metrics)).encode(series)?,
                    _ => ConstGauge::new(figure(metrics)).encode(series)?,
                }
            }
        }
        Ok(())
    }
}

fn label(source: Source) -> &'static str {
    match source {
        Source::ToolOutput => "toolOutput",
        Source::Fold => "fold",
        Source::Summary => "summary",
        Source::Harness => "harness",
        Source::Tools => "tools",
    }
}
