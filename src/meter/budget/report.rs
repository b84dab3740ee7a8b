//! What the monitor reports, as data and as the text that chat and the command line show.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Calibration, Component, Warning};

const POINTS_SHOWN: usize = 6;

/// The make-up of a prompt. Sizes are in tokens.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
#[schemars(rename = "UsageReport")]
pub struct Report {
    /// All components together.
    pub total: usize,
    /// The model's context window, if it is known.
    pub window: Option<usize>,
    /// The total over the window.
    pub window_share: Option<f64>,
    /// The model that the prompt is for. Empty if it is not known.
    pub model: String,
    /// What the tokens were counted with.
    pub encoding: String,
    /// Whether that is the model's own encoding.
    pub exact: bool,
    /// How the counts were brought into line with the provider's.
    pub calibration: Calibration,
    /// The largest first.
    pub components: Vec<Usage>,
    /// The limits that are passed now.
    pub warnings: Vec<Warning>,
    /// What to trim first, and how.
    pub hint: Option<String>,
    /// Earlier totals, the oldest first.
    pub history: Vec<Point>,
}

/// The size of one component.
#[derive(Clone, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
pub struct Usage {
    /// Such as `systemPrompt`, `file:AGENTS.md` or `results:exec`.
    #[schemars(with = "String")]
    pub name: Component,
    /// After calibration.
    pub tokens: usize,
    /// Before calibration.
    pub counted: usize,
    /// Its tokens over the total.
    pub share: f64,
}

/// The total at one time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
pub struct Point {
    /// Milliseconds since the Unix epoch.
    pub at: i64,
    /// The prompt's tokens.
    pub total: usize,
}

impl Report {
    /// The report as lines of plain text, with the `top` largest components by name.
    pub fn render(&self, top: usize) -> String {
        if self.components.is_empty() {
            return "Nothing has been tracked yet.\n".to_owned();
        }
        let mut lines = vec![self.headline()];
        let (shown, rest) = self.components.split_at(top.min(self.components.len()));
        lines.extend(shown.iter().map(|usage| self.row(usage.tokens, &usage.name.to_string())));
        if !rest.is_empty() {
            let tokens = rest.iter().map(|usage| usage.tokens).sum();
            lines.push(self.row(tokens, &format!("{} more", rest.len())));
        }
        if self.history.len() > 1 {
            let latest = &self.history[self.history.len().saturating_sub(POINTS_SHOWN)..];
            let totals: Vec<_> = latest.iter().map(|point| grouped(point.total)).collect();
            lines.push(format!("Latest totals: {}", totals.join(" → ")));
        }
        lines.extend(self.warnings.iter().map(|warning| format!("Warning: {}", warning.message)));
        lines.extend(self.hint.iter().map(|hint| format!("To trim: {hint}")));
        lines.join("\n") + "\n"
    }

    fn headline(&self) -> String {
        let of_window = self.window.zip(self.window_share).map(|(window, share)| {
            format!(", {:.0}% of the window of {}", 100.0 * share, grouped(window))
        });
        let method = match (self.exact, self.calibration.samples) {
            (true, _) => format!("counted with {}", self.encoding),
            (false, 0) => format!("estimated with {}", self.encoding),
            (false, _) => format!("estimated with {}, calibrated by reported usage", self.encoding),
        };
        format!("{} tokens{} ({method})", grouped(self.total), of_window.unwrap_or_default())
    }

    fn row(&self, tokens: usize, name: &str) -> String {
        let percent = 100.0 * tokens as f64 / self.total as f64;
        format!("{:>9} {percent:>5.1}%  {name}", grouped(tokens))
    }
}

impl Usage {
    pub(super) fn hint(&self) -> String {
        let percent = 100.0 * self.share;
        format!("{} is {percent:.0}% of the prompt. {}.", self.name, self.name.remedy())
    }
}

/// `12,345`.
pub(super) fn grouped(number: usize) -> String {
    indicatif::HumanCount(number as u64).to_string()
}
