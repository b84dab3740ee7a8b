//! Shortens a tool result that the agent has already acted on.
//!
//! The reducers come first. What they leave whole, because a fresh result may have to be quoted,
//! is cut here by whole lines.

use super::excerpt::{CODE, PINNED, Piece, excerpt};
use super::{Ratio, prose};
use crate::code::{self, Block};
use crate::conversation::{Role, is_untrusted};
use crate::error::Result;
use crate::reduce::intent::{Intent, reads_files};
use crate::reduce::signal::{Severity, severity};
use crate::reduce::{Exemptions, Level, MARKER_OPENING, Rules, Skip, ToolOutput, reduce};
use crate::settings::Settings;

/// At this ratio or less, the reducers' budgets are halved.
const AGGRESSIVE_RATIO: f64 = 0.5;

pub(super) struct Trimmer {
    ratio: Ratio,
    level: Level,
    exemptions: Exemptions,
    rules: Rules,
}

impl Trimmer {
    pub fn new(settings: &Settings, ratio: Ratio) -> Result<Self> {
        let level = match settings.level() {
            Level::Balanced if ratio.get() <= AGGRESSIVE_RATIO => Level::Aggressive,
            level => level,
        };
        Ok(Self { ratio, level, exemptions: settings.exemptions()?, rules: Rules::built_in() })
    }

    /// `None` leaves it as it is.
    pub fn shorten(&self, output: &ToolOutput) -> Option<String> {
        let text = output.text;
        let keeps_code = |shortened: &String| {
            code::holds_all(shortened, &code::blocks(text, |block| block == Block::Fenced))
        };
        let outcome = reduce(output, self.level, &self.exemptions, &self.rules);
        let reduced = outcome.as_ref().ok().map(|reduction| reduction.render(None));
        match (reduced.filter(keeps_code), outcome.err()) {
            (Some(reduced), _) => Some(reduced),
            _ if self.level == Level::Minimal => None,
            (_, Some(Skip::Prose)) if output.failed || text.starts_with(['{', '[']) => {
                Some(by_lines(output, self.ratio))
            }
            (_, Some(Skip::Prose)) => Some(prose::shorten(text, Role::Tool, self.ratio)),
            (_, None | Some(Skip::FileContent | Skip::Narrowed | Skip::WouldNotShrink)) => {
                Some(by_lines(output, self.ratio))
            }
            _ => None,
        }
    }
}

/// Keeps both ends, and then a file's outermost lines, a run's errors, or else the beginning: hits
/// and hunks taken from further on would seem to be of the file named last.
fn by_lines(output: &ToolOutput, ratio: Ratio) -> String {
    let &ToolOutput { tool, arguments, text, failed } = output;
    let is_file = reads_files(tool, arguments);
    let is_lookup =
        matches!(Intent::of(tool, arguments), Intent::Search | Intent::List | Intent::Diff);
    let may_report_errors = failed || !(is_file || is_lookup);
    let mut has_error = false;
    let mut worth = |line: &str| match may_report_errors.then(|| severity(line)) {
        _ if is_untrusted(line) => PINNED,
        Some(Severity::Error) if !std::mem::replace(&mut has_error, true) => PINNED,
        Some(Severity::Error) => 3.0,
        Some(Severity::Failure) => 2.0,
        _ if is_file => outerness(line),
        _ => 1.0,
    };
    let piece = |(span, block): (std::ops::Range<usize>, Block)| {
        let worth = if block == Block::Fenced { CODE } else { worth(&text[span.clone()]) };
        Piece { span, worth, heading: None }
    };
    let mut pieces: Vec<_> = code::lines(text).map(piece).collect();
    for end in [0, pieces.len().saturating_sub(1)] {
        if let Some(piece) = pieces.get_mut(end) {
            piece.worth = piece.worth.max(PINNED);
        }
    }
    excerpt(text, &pieces, ratio, |gap| match gap.lines().count() {
        1 => format!("{MARKER_OPENING}1 line]"),
        count => format!("{MARKER_OPENING}{count} lines]"),
    })
}

/// 1 for a line at the margin, less for a deeper one, and 0 for a lone bracket.
fn outerness(line: &str) -> f32 {
    let code = crate::text::split_line_number(line).map_or(line, |(_, code)| code);
    let indent = code.len() - code.trim_start().len();
    if code.contains(char::is_alphanumeric) { 1.0 / (1 + indent) as f32 } else { 0.0 }
}
