//! Turns a fresh tool result into a shorter one.
//!
//! [`reduce`] tells what the call was for, picks a reducer for the shape of the text, and returns
//! a [`Reduction`]. The caller archives its original and renders it with the archive's reference.
//!
//! - What is shown is the original's own text, in order. Every gap is marked.
//! - The rendered text is shorter than the input, and is not reduced again.
//! - Nothing here reads a clock, and only [`Rules`] reads files.

mod clip;
mod diff;
mod exemptions;
mod html;
pub mod intent;
mod json;
mod level;
mod lines;
mod listing;
mod log;
mod outline;
mod page;
pub(crate) mod pattern;
mod plan;
mod program;
mod rules;
mod search;
mod shape;
mod share;
mod shell;
pub mod signal;
mod terminal;
mod tidy;
mod wrapper;

use std::borrow::Cow;

use serde_json::Value;

pub use self::exemptions::{ExemptionError, Exemptions};
use self::intent::Call;
pub use self::level::Level;
pub(crate) use self::plan::MARKER_OPENING;
use self::plan::{LONGEST_REFERENCE, Plan};
pub use self::rules::{RuleError, Rules};
use self::shape::{Choice, Subject};

/// The tool that a text is taken to be from, if none is named.
pub const SHELL_TOOL: &str = "exec";
const RECALL_TOOL: &str = "tokenranger_recall";
const MAX_BYTES: usize = 64 * 1024 * 1024;
const MAX_LINES: usize = 4_000_000;

/// A tool's result, with the call that led to it.
#[derive(Debug, Clone, Copy)]
pub struct ToolOutput<'a> {
    /// The tool's name.
    pub tool: &'a str,
    /// The call's arguments.
    pub arguments: &'a Value,
    /// The result's text.
    pub text: &'a str,
    /// The host flagged an error or a non-zero exit code. The text's exit line is read as well.
    pub failed: bool,
}

/// Why a result passes unchanged.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, thiserror::Error)]
pub enum Skip {
    /// The level is [`Level::Off`].
    #[error("off")]
    Off,
    /// The user's [`Exemptions`] cover the tool or the command.
    #[error("exempt")]
    Exempt,
    /// It is too short for a cut to be worth a recall.
    #[error("small")]
    Small,
    /// It is the text of a file, which an edit may have to quote.
    #[error("file content")]
    FileContent,
    /// It is written to be read whole, like a document or another agent's report.
    #[error("prose")]
    Prose,
    /// The agent has already picked the part that it wants.
    #[error("narrowed")]
    Narrowed,
    /// It is the result of a reduction.
    #[error("already reduced")]
    AlreadyReduced,
    /// It comes from the recall tool.
    #[error("recall result")]
    RecallResult,
    /// Reducing it would save next to nothing.
    #[error("would not shrink")]
    WouldNotShrink,
    /// It has over 64 MiB or four million lines.
    #[error("too large")]
    TooLarge,
}

/// A shorter view of a tool's result.
#[derive(Debug)]
pub struct Reduction<'a> {
    original: Cow<'a, str>,
    choice: Choice,
}

impl Reduction<'_> {
    /// The text to archive, to which the markers' 1-based line numbers refer: the input, or what
    /// a Code Mode or Tool Search wrapper held. Lines end at line feeds.
    pub fn original(&self) -> &str {
        &self.original
    }

    /// The text for the model. With a reference, each marker says how to recall what it stands
    /// for; with none, only its size. It is shorter than the input for references of up to 8 bytes.
    pub fn render(&self, reference: Option<&str>) -> String {
        self.choice.plan.render(&self.original, reference)
    }

    /// The name of the reducer that was used, such as `log` or `search`.
    pub fn strategy(&self) -> &'static str {
        self.choice.strategy
    }

    /// The id of the rule that had most to say, if any applied.
    pub fn rule(&self) -> Option<&str> {
        self.choice.rule.as_deref()
    }
}

/// Reduces a tool's result.
///
/// # Errors
/// With the reason why the result should pass unchanged.
pub fn reduce<'a>(
    output: &ToolOutput<'a>,
    level: Level,
    exemptions: &Exemptions,
    rules: &Rules,
) -> Result<Reduction<'a>, Skip> {
    let text = output.text;
    let call = screened_call(output, level, exemptions)?;
    let inner = wrapper::open(&call, output.tool, text);
    let is_unwrapped = inner.is_some();
    let (original, inner_failed) = match inner {
        Some(inner) => (Cow::Owned(inner.text), inner.failed),
        None => (Cow::Borrowed(text), false),
    };
    let exit_code = signal::exit_code(&original);
    let failed = output.failed || inner_failed || exit_code.is_some_and(|code| code != 0);

    let choice =
        match shape::choose(&Subject { text: &original, call: &call, failed, level, rules }) {
            Ok(choice) => choice,
            // The wrapper's own bookkeeping and escapes are worth removing even so.
            Err(_) if is_unwrapped => Choice::new("unwrap", Plan::whole(&original)),
            Err(skip) => return Err(skip),
        };
    let reduction = Reduction { original, choice };
    if is_unwrapped && reduction.render(Some(LONGEST_REFERENCE)).len() >= text.len() {
        return Err(Skip::WouldNotShrink);
    }
    Ok(reduction)
}

/// The first checks of [`reduce`], which cost next to nothing.
///
/// # Errors
/// With the reason why the result should pass unchanged.
pub fn screen(output: &ToolOutput, level: Level, exemptions: &Exemptions) -> Result<(), Skip> {
    screened_call(output, level, exemptions).map(drop)
}

fn screened_call(output: &ToolOutput, level: Level, exemptions: &Exemptions) -> Result<Call, Skip> {
    let text = output.text;
    if level == Level::Off {
        return Err(Skip::Off);
    }
    let call = Call::new(output.tool, output.arguments);
    if call.tool.ends_with(RECALL_TOOL) {
        return Err(Skip::RecallResult);
    }
    if exemptions.cover(output.tool, &call) {
        return Err(Skip::Exempt);
    }
    if text.len() > MAX_BYTES || lines::line_feeds(text.as_bytes()) > MAX_LINES {
        return Err(Skip::TooLarge);
    }
    if plan::is_reduced(text) {
        return Err(Skip::AlreadyReduced);
    }
    if !wrapper::is_expected(&call, output.tool) {
        shape::screen(text, &call, level)?;
    }
    Ok(call)
}
