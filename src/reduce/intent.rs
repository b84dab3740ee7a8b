//! What a tool call was for, judged from its name and arguments alone.
//!
//! Tools are known by their arguments as well as their names, so an alias such as `gateway_exec`
//! or `mcp__files__read_file` is treated like the tool it stands for.

use serde_json::Value;

use super::pattern::Pattern;
use super::program;
use super::shell::{self, Stage};
use crate::json::first_string;

/// How many `sh -c` wrappers are seen through.
const MAX_SHELL_DEPTH: usize = 3;

/// What the agent wanted from a tool call.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Intent {
    /// The text of files, with their paths where the call names them.
    ReadFiles(Vec<String>),
    /// Lines that match a pattern.
    Search,
    /// Names of files.
    List,
    /// Changes between versions.
    Diff,
    /// The output of a command, or of several of different kinds.
    Run,
    /// The result of a Code Mode script.
    Script,
    /// Anything else.
    Other,
}

impl Intent {
    /// Judges a call, seeing through Tool Search's `tool_call`.
    pub fn of(tool: &str, arguments: &Value) -> Self {
        Call::new(tool, arguments).intent
    }
}

/// Whether any of a call's result is the text of a file, as with a script or `ls && cat a`.
pub fn reads_files(tool: &str, arguments: &Value) -> bool {
    Call::new(tool, arguments).reads_files()
}

/// The shell command of a call, seeing through Tool Search's `tool_call`. A Code Mode script has
/// none, although the host copies its code into `command`.
pub fn command_of(arguments: &Value) -> Option<&str> {
    let arguments = wrapped_call(arguments).map_or(arguments, |(_, inner)| inner);
    if arguments["code"].is_string() {
        return None;
    }
    first_string(arguments, &["command", "cmd"])
}

/// All that the reducer knows of a call.
#[derive(Debug)]
pub(super) struct Call {
    /// The name of the tool that did the work, in lower case.
    pub tool: String,
    pub intent: Intent,
    /// What each part of a command line or script prints.
    pub parts: Vec<Intent>,
    /// The agent picked the part of the output that it wants.
    pub narrowed: bool,
    /// Each command as it was typed, and from its program's name on.
    commands: Vec<String>,
}

impl Call {
    pub fn new(tool: &str, arguments: &Value) -> Self {
        let wrapped = wrapped_call(arguments).filter(|_| tool == "tool_call");
        let (tool, arguments) = wrapped.unwrap_or((tool, arguments));
        let mut call = Self {
            tool: tool.rsplit(':').next().unwrap_or(tool).to_lowercase(),
            intent: Intent::Other,
            parts: Vec::new(),
            narrowed: false,
            commands: Vec::new(),
        };
        if let Some(code) = arguments["code"].as_str().filter(|_| call.tool == "exec") {
            call.add_script(code);
            call.intent = Intent::Script;
        } else if let Some(command) = command_of(arguments).filter(|_| !is_viewer(arguments)) {
            call.add_command_line(command, 0);
            call.intent = common_intent(&call.parts);
        } else {
            call.intent = intent_of_tool(&call.tool, arguments);
            call.parts.push(call.intent.clone());
            call.narrowed = ["head_limit", "limit", "offset"]
                .into_iter()
                .any(|key| call.intent != Intent::Other && !arguments[key].is_null());
        }
        call
    }

    /// Whether any of the output is the text of a file.
    pub fn reads_files(&self) -> bool {
        self.parts.iter().any(|part| matches!(part, Intent::ReadFiles(_)))
    }

    /// Whether the call fetches from the web.
    pub fn fetches_page(&self) -> bool {
        let is_client = |command: &String| command.starts_with("curl ");
        ["fetch", "browse", "scrape", "crawl"].iter().any(|verb| self.tool.contains(verb))
            || self.commands.iter().any(is_client)
    }

    /// Whether any command of the call matches `pattern`.
    pub fn runs(&self, pattern: &Pattern) -> bool {
        self.commands.iter().any(|command| pattern.matches_command(command))
    }

    fn add_command_line(&mut self, command: &str, depth: usize) {
        self.commands.push(command.trim().to_owned());
        for pipeline in shell::pipelines(command) {
            for stage in &pipeline {
                self.commands.push(stage.words.join(" "));
                let bare = stage.program().map(|(name, rest)| format!("{name} {}", rest.join(" ")));
                self.commands.extend(bare);
            }
            self.narrowed |= program::is_narrowed(&pipeline);
            match pipeline.first().and_then(inner_command).filter(|_| depth < MAX_SHELL_DEPTH) {
                Some(inner) => self.add_command_line(&inner, depth + 1),
                None => self.parts.extend(program::intent_of(&pipeline)),
            }
        }
    }

    /// Learns what it can from a script's literal commands and its calls of `read`.
    fn add_script(&mut self, code: &str) {
        for after_key in code.split("command").skip(1) {
            let value = after_key.trim_start_matches(['"', '\'']).trim_start().strip_prefix(':');
            if let Some(command) = value.and_then(|value| string_literal(value.trim_start())) {
                self.add_command_line(&command, 0);
            }
        }
        let callees = code
            .split('(')
            .filter_map(|before| before.rsplit(|c: char| !c.is_alphanumeric() && c != '_').next());
        for callee in callees {
            if callee.ends_with("tokenranger_recall") || is_reader(&callee.to_lowercase()) {
                self.parts.push(Intent::ReadFiles(Vec::new()));
            }
        }
    }
}

/// The tool and arguments inside Tool Search's `{ id, args }`. The host also accepts the
/// arguments beside the id.
fn wrapped_call(arguments: &Value) -> Option<(&str, &Value)> {
    let inner = arguments.get("args").filter(|inner| inner.is_object());
    Some((arguments["id"].as_str()?, inner.unwrap_or(arguments)))
}

/// The command that a shell, a container or a remote host is asked to run.
fn inner_command(stage: &Stage) -> Option<String> {
    let (program, arguments) = stage.program()?;
    let is_reader =
        |word: &String| matches!(word.split(' ').next(), Some("cat" | "head" | "tail" | "sed"));
    match program {
        "sh" | "bash" | "zsh" => {
            let flag = arguments.iter().position(|w| w.starts_with('-') && w.ends_with('c'))?;
            arguments.get(flag + 1).cloned()
        }
        "ssh" | "docker" | "podman" | "kubectl" => {
            Some(arguments[arguments.iter().position(is_reader)?..].join(" "))
        }
        _ => None,
    }
}

/// The text of the JavaScript string literal at the start of `code`.
fn string_literal(code: &str) -> Option<String> {
    let mut chars = code.chars();
    let quote = chars.next().filter(|c| matches!(c, '"' | '\'' | '`'))?;
    let mut text = String::new();
    while let Some(c) = chars.next().filter(|&c| c != quote) {
        text.push(match c {
            '\\' => chars.next().map(|escaped| if escaped == 'n' { '\n' } else { escaped })?,
            _ => c,
        });
    }
    Some(text)
}

fn common_intent(parts: &[Intent]) -> Intent {
    let merge = |all: Intent, part: Intent| match (all, part) {
        (Intent::ReadFiles(mut paths), Intent::ReadFiles(more)) => {
            paths.extend(more);
            Intent::ReadFiles(paths)
        }
        (all, part) if all == part => all,
        _ => Intent::Run,
    };
    parts.iter().cloned().reduce(merge).unwrap_or(Intent::Run)
}

fn intent_of_tool(tool: &str, arguments: &Value) -> Intent {
    let name = tool.rsplit("__").next().unwrap_or(tool);
    if is_reader(name) || is_viewer(arguments) {
        let path = first_string(arguments, &["path", "file_path", "filePath", "file", "filename"]);
        let more = arguments["paths"].as_array().into_iter().flatten().filter_map(Value::as_str);
        return Intent::ReadFiles(path.into_iter().chain(more).map(str::to_owned).collect());
    }
    match name {
        "grep" | "rg" | "ripgrep" | "grep_search" | "search_file_content" => Intent::Search,
        "glob" | "find" | "ls" | "list_dir" | "list_directory" | "list_files" => Intent::List,
        "git_diff" => Intent::Diff,
        "exec" | "process" | "write_stdin" | "bashoutput" => Intent::Run,
        _ => Intent::Other,
    }
}

/// Whether a lower-case tool or function name says that it returns a file's text.
fn is_reader(name: &str) -> bool {
    let has_verb = ["read", "get", "view", "open", "fetch"].iter().any(|verb| name.contains(verb));
    matches!(name, "read" | "view" | "cat" | "memory_get" | "skill")
        || name.ends_with("_read")
        || (has_verb && name.contains("file"))
}

/// Editor tools name their operation in `command`.
fn is_viewer(arguments: &Value) -> bool {
    arguments["command"] == "view" && arguments["path"].is_string()
}
