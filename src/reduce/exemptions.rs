//! The tools and commands whose output the user wants whole.

use super::intent::Call;
use super::pattern::Pattern;

/// The `keepTools` and `keepCommands` settings, ready to match.
#[derive(Debug, Clone, Default)]
pub struct Exemptions {
    tools: Vec<Pattern>,
    commands: Vec<Pattern>,
}

/// An exemption that could never match.
#[derive(Debug, thiserror::Error)]
#[error(
    "{setting}[{index}] is blank: give a name or a pattern such as \"{example}\", or remove it"
)]
pub struct ExemptionError {
    setting: &'static str,
    index: usize,
    example: &'static str,
}

impl Exemptions {
    /// Takes names, or patterns in which `*` stands for any text. Tool names match in any case.
    /// A command matches by its leading words, wherever it stands in a command line.
    ///
    /// # Errors
    /// If an entry is blank.
    pub fn new(keep_tools: &[String], keep_commands: &[String]) -> Result<Self, ExemptionError> {
        let keep_tools: Vec<_> = keep_tools.iter().map(|name| name.to_lowercase()).collect();
        Ok(Self {
            tools: patterns(&keep_tools, "keepTools", "mcp__docs__*")?,
            commands: patterns(keep_commands, "keepCommands", "terraform plan")?,
        })
    }

    /// Whether the call, made through the tool `outer_tool`, is exempt.
    pub(super) fn cover(&self, outer_tool: &str, call: &Call) -> bool {
        let outer_tool = outer_tool.to_lowercase();
        let mut names = [outer_tool.as_str(), &call.tool].into_iter();
        names.any(|name| self.tools.iter().any(|tool| tool.matches(name)))
            || self.commands.iter().any(|command| call.runs(command))
    }
}

fn patterns(
    entries: &[String],
    setting: &'static str,
    example: &'static str,
) -> Result<Vec<Pattern>, ExemptionError> {
    let parse = |(index, entry): (usize, &String)| match entry.trim() {
        "" => Err(ExemptionError { setting, index, example }),
        source => Ok(Pattern::new(source)),
    };
    entries.iter().enumerate().map(parse).collect()
}
