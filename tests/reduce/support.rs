//! Short ways to run the reducer and to read its markers.

use serde_json::{Value, json};
use tokenranger::reduce::{Exemptions, Level, Rules, Skip, ToolOutput, reduce};

pub const FAILED: &str = "\n(Command exited with code 1)";

/// A tool call, with the settings under which its result is reduced.
pub struct Case {
    pub tool: &'static str,
    pub arguments: Value,
    pub level: Level,
    pub exemptions: Exemptions,
    pub rules: Rules,
}

#[derive(Debug, PartialEq)]
pub struct Reduced {
    pub original: String,
    pub text: String,
    pub strategy: &'static str,
    pub rule: Option<String>,
}

pub fn tool(tool: &'static str, arguments: Value) -> Case {
    Case {
        tool,
        arguments,
        level: Level::default(),
        exemptions: Exemptions::default(),
        rules: Rules::built_in(),
    }
}

pub fn exec(command: &str) -> Case {
    tool("exec", json!({ "command": command }))
}

impl Case {
    pub fn at(self, level: Level) -> Self {
        Self { level, ..self }
    }

    pub fn reduce(&self, text: &str) -> Result<Reduced, Skip> {
        self.reduce_as(text, Some("R7"))
    }

    pub fn reduce_as(&self, text: &str, reference: Option<&str>) -> Result<Reduced, Skip> {
        let output =
            ToolOutput { tool: self.tool, arguments: &self.arguments, text, failed: false };
        reduce(&output, self.level, &self.exemptions, &self.rules).map(|reduction| Reduced {
            original: reduction.original().to_owned(),
            text: reduction.render(reference),
            strategy: reduction.strategy(),
            rule: reduction.rule().map(str::to_owned),
        })
    }

    /// The reduced text.
    #[track_caller]
    pub fn shown(&self, text: &str) -> String {
        self.reduce(text).unwrap().text
    }
}

/// `count` lines, each made from its index.
pub fn lines(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| line(index) + "\n").collect()
}

/// The output of a tool for which there is no rule.
pub fn steps(count: usize) -> String {
    lines(count, |n| format!("step {n} of the build is done"))
}

/// The size and the 1-based first and last line that a marker of whole lines gives.
pub fn gap(line: &str) -> Option<(usize, usize, usize)> {
    let (size, range) = line.strip_prefix("[… ")?.strip_suffix(']')?.split_once(" ref=R7 ")?;
    let (first, last) = range.split_once('-').unwrap_or((range, range));
    Some((size.split(' ').next()?.parse().ok()?, first.parse().ok()?, last.parse().ok()?))
}

#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in:\n{text}");
    }
}
