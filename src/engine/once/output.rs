//! Reduces one tool result under the settings.

use std::path::PathBuf;
use std::time::Instant;

use crate::error::Result;
use crate::meter::estimate_tokens;
use crate::meter::metrics::{self, Sample, Source};
use crate::reduce::{Level, Reduction, Rules, Skip, ToolOutput, reduce, screen};
use crate::settings::Settings;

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

/// Reduces one tool result, with the built-in rules and those in `rule_folders`.
pub fn reduce_output(
    output: &ToolOutput,
    settings: &Settings,
    rule_folders: &[PathBuf],
) -> Result<Reduced> {
    let started = Instant::now();
    let reduced = reduce_with(output, settings, rule_folders, unreferenced)?;
    if let Some(text) = &reduced.text {
        let (input, output) = (estimate_tokens(output.text), estimate_tokens(text));
        let sample = Sample { request: None, input, output, duration: started.elapsed() };
        metrics::record(Source::ToolOutput, sample);
    }
    Ok(reduced)
}

pub(super) fn unreferenced(reduction: &Reduction) -> Result<String> {
    Ok(reduction.render(None))
}

/// Reduces one tool result, has `render` turn it into text, and logs what happened.
pub(in crate::engine) fn reduce_with(
    output: &ToolOutput,
    settings: &Settings,
    rule_folders: &[PathBuf],
    render: impl FnOnce(&Reduction) -> Result<String>,
) -> Result<Reduced> {
    let has_own_rules = rule_folders.iter().any(|folder| folder.exists());
    let rules = if has_own_rules { Rules::load(rule_folders)? } else { Rules::built_in() };
    let level = settings.level();
    let outcome = reduce(output, level, &settings.exemptions()?, &rules);
    let text = outcome.as_ref().ok().map(render).transpose()?;
    Ok(logged(output, level, &outcome, text))
}

/// The reason to leave a result whole, if it shows at a glance. That is logged as a reduction is.
pub(in crate::engine) fn screen_with(
    output: &ToolOutput,
    settings: &Settings,
) -> Result<Option<Skip>> {
    let level = settings.level();
    let Err(skip) = screen(output, level, &settings.exemptions()?) else { return Ok(None) };
    logged(output, level, &Err(skip), None);
    Ok(Some(skip))
}

fn logged(
    output: &ToolOutput,
    level: Level,
    outcome: &Result<Reduction, Skip>,
    text: Option<String>,
) -> Reduced {
    let reduction = outcome.as_ref().ok();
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
    reduced
}
