//! Shrinks system prompts and workspace files.
//!
//! These are instructions, so doubt is settled by leaving text as it is. The same input always
//! gives the same bytes, which keeps the prompt cacheable.
//!
//! [`compress_system`] serves a list of messages once. [`Workspace`] serves a host turn after turn,
//! and never makes it wait for a model.

/// Declares a regular expression. Its `\b`, `\w` and `\d` are ASCII: the patterns are of English
/// words, and Unicode's classes are slow to compile and to match.
macro_rules! pattern {
    ($(#[$doc:meta])* $name:ident = $source:expr) => {
        $(#[$doc])*
        static $name: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| {
            let ascii = $source
                .replace(r"\b", r"(?-u:\b)")
                .replace(r"\w", "[[:word:]]")
                .replace(r"\d", "[0-9]");
            regex::Regex::new(&ascii).expect("the pattern is valid")
        });
    };
}

mod abridge;
mod inline;
mod markdown;
mod openclaw;
mod stabilize;
mod store;
#[cfg(test)]
mod tests;
mod tidy;
mod wording;
mod workspace;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use crate::conversation::{is_system, texts_mut};
use crate::error::Result;
use crate::meter::count_tokens;
use crate::settings::Settings;
pub use workspace::{File, Workspace};

/// How much is removed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// Nothing.
    Off,
    /// Only what carries no instruction.
    #[default]
    Tidy,
    /// Also the least informative words of long prose.
    Lingua,
}

/// Whose prompt it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Profile {
    /// OpenClaw's. Its own sections are left alone, and its templates are known.
    OpenClaw,
    /// Any other agent's.
    Markdown,
}

/// What to do to a system prompt.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct Options {
    /// How much is removed.
    pub level: Level,
    /// Whose prompt it is. Default: recognised from the text.
    pub profile: Option<Profile>,
    /// Whether times and ids are moved to the end, so that the start stays cacheable.
    pub stabilize: bool,
}

/// The size of the system messages, in o200k tokens.
#[derive(Clone, Copy, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Report {
    /// As they were given.
    pub tokens_before: usize,
    /// As they are now.
    pub tokens_after: usize,
}

/// Rewrites the system and developer messages that open a conversation. After an error they are
/// as they were. The lingua level blocks while its model runs.
pub fn compress_system(
    messages: &mut [Value],
    options: &Options,
    settings: &Settings,
    cancel: &CancellationToken,
) -> Result<Report> {
    let count = messages.iter().take_while(|message| is_system(message)).count();
    let system = &mut messages[..count];
    let tokens = |system: &mut [Value]| {
        system.iter_mut().flat_map(texts_mut).map(|text| count_tokens(text)).sum()
    };
    let tokens_before = tokens(system);
    if !settings.enabled {
        return Ok(Report { tokens_before, tokens_after: tokens_before });
    }

    let mut texts: Vec<_> = system.iter_mut().flat_map(texts_mut).collect();
    let is_openclaw = texts.iter().any(|text| openclaw::is_prompt(text));
    let recognised = if is_openclaw { Profile::OpenClaw } else { Profile::Markdown };
    let profile = options.profile.unwrap_or(recognised);
    let shrinker = Shrinker { level: options.level, settings, cancel };
    let shrunk: Result<Vec<_>> = texts.iter().map(|text| shrinker.prompt(text, profile)).collect();
    for (text, shrunk) in texts.iter_mut().zip(shrunk?) {
        **text = shrunk;
    }
    if options.stabilize {
        stabilize::stabilize(system);
    }
    Ok(Report { tokens_before, tokens_after: tokens(system) })
}

/// A level, with what it takes to apply it.
struct Shrinker<'a> {
    level: Level,
    settings: &'a Settings,
    cancel: &'a CancellationToken,
}

impl Shrinker<'_> {
    fn prompt(&self, text: &str, profile: Profile) -> Result<String> {
        if profile == Profile::Markdown {
            return self.file(text, None);
        }
        let files = openclaw::workspace_files(text).into_iter();
        let edits = files.map(|(name, at)| Ok((at.clone(), self.file(&text[at], Some(name))?)));
        Ok(markdown::apply(text, edits.collect::<Result<_>>()?))
    }

    /// `name` is the file's name in an OpenClaw workspace.
    fn file(&self, text: &str, name: Option<&str>) -> Result<String> {
        match self.level {
            Level::Off => Ok(text.to_owned()),
            Level::Tidy => Ok(tidy::tidy(text, name)),
            Level::Lingua => {
                abridge::with_model(&tidy::tidy(text, name), self.settings, self.cancel)
            }
        }
    }
}
