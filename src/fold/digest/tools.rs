//! Notes on a tool call and its result.

use std::sync::{Arc, LazyLock};

use regex::Regex;
use serde_json::Value;

use super::authored::{Change, changes, describe_removal, plan};
use super::facts::Fact;
use super::note::{Kind, Note, Yield};
use crate::conversation::{Call, Role, ToolResult, is_untrusted};
use crate::fold::Record;
use crate::json::first_string;
use crate::reduce::intent::{Intent, command_of, reads_files};
use crate::reduce::signal::{Severity, exit_code, severity};
use crate::reference::Tag;
use crate::text::clip;

const LABEL_BYTES: usize = 160;
const PATH_BYTES: usize = 400;
/// The host's `read` stops a little past this, so a longer text may not be the whole file.
const WHOLE_READ_BYTES: usize = 45_000;

/// `caller` is the assistant message before `record`, which holds `result`.
pub(super) fn notes(result: &ToolResult, record: &Record, caller: Option<&Record>) -> Vec<Note> {
    let call = caller
        .and_then(|caller| caller.message.calls.iter().find(|call| call.id == result.call_id));
    let changes = call.map(changes).unwrap_or_default();
    let failed = result.is_error
        || failing_exit(result).is_some()
        || (!changes.is_empty() && is_refusal(&result.text));
    let authored = call
        .zip(caller)
        .filter(|_| !failed)
        .and_then(|(call, caller)| on_authored(call, changes, caller));
    authored.unwrap_or_else(|| vec![on_result(result, record, call, failed)])
}

/// What a change or a plan says is in the call, so its entry has the call's tag.
fn on_authored(call: &Call, changes: Vec<Change>, caller: &Record) -> Option<Vec<Note>> {
    let note = |kind, label, text: String| {
        Note::new(caller.tag(), caller.message.timestamp, kind, label, text.into())
    };
    if changes.is_empty() {
        let kind = Kind::Plan { tool: Fact::of(&call.name) };
        return Some(vec![note(kind, call.name.clone(), plan(call)?).with_prose()]);
    }
    let on_change = |Change { verb, path, whole, removed, text }| {
        let removal = describe_removal(&removed, &text);
        let label = format!("{verb} {}{removal}", clip(&path, PATH_BYTES));
        note(Kind::Change { path, whole, removed }, label, text).with_code()
    };
    Some(changes.into_iter().map(on_change).collect())
}

fn on_result(result: &ToolResult, record: &Record, call: Option<&Call>, failed: bool) -> Note {
    let mut tag = Tag { role: Role::Tool, ..record.tag() };
    tag.flags.extend(failed.then_some("error"));
    tag.flags.extend((!record.message.images.is_empty()).then_some("image"));
    tag.flags.extend(is_untrusted(&result.text).then_some("untrusted"));

    let mut label = call.map_or_else(|| "result".to_owned(), describe);
    let last_folder =
        call.and_then(folder).and_then(|path| path.rsplit('/').find(|name| !name.is_empty()));
    label.extend(last_folder.map(|name| format!(" (in {}/)", clip(name, LABEL_BYTES))));
    label.extend(failing_exit(result).map(|code| format!(" (exit {code})")));

    let kind = match call {
        Some(call) => kind_of(call, &result.text, failed),
        None => Kind::Call { call: Fact::of(&result.text), yields: Yield::Data, failed },
    };
    let is_source = matches!(kind, Kind::Read { .. } | Kind::Call { yields: Yield::Source, .. });
    let note = Note::new(tag, record.message.timestamp, kind, label, Arc::clone(&result.text))
        .with_arguments(call.map_or(&Value::Null, |call| &call.arguments));
    if is_source { note.with_code() } else { note.with_output() }
}

fn failing_exit(result: &ToolResult) -> Option<i32> {
    exit_code(&result.text).filter(|&code| code != 0)
}

/// OpenAI's form has no error flag, and some tools never set one.
fn is_refusal(answer: &str) -> bool {
    let opening = answer.lines().find(|line| line.chars().any(char::is_alphabetic));
    opening.is_some_and(|line| severity(line) >= Severity::Failure)
}

fn kind_of(call: &Call, text: &str, failed: bool) -> Kind {
    let intent = Intent::of(&call.name, &call.arguments);
    let is_poll = intent == Intent::Run && command_of(&call.arguments).is_none();
    let yields = match intent {
        Intent::ReadFiles(_) if failed => Yield::Log,
        Intent::ReadFiles(mut paths) if paths.len() == 1 => {
            let has_only_a_path = call.arguments.as_object().is_some_and(|given| given.len() == 1);
            let whole = has_only_a_path
                && command_of(&call.arguments).is_none()
                && text.len() < WHOLE_READ_BYTES;
            return Kind::Read { path: paths.swap_remove(0), whole };
        }
        Intent::ReadFiles(_) => Yield::Source,
        Intent::Search | Intent::List | Intent::Diff => Yield::Lookup,
        Intent::Run | Intent::Script if !failed && reads_files(&call.name, &call.arguments) => {
            Yield::Source
        }
        Intent::Run if command_of(&call.arguments).is_some_and(has_effect) => Yield::Receipt,
        Intent::Run | Intent::Script => Yield::Log,
        Intent::Other => Yield::Data,
    };
    let asked = match command_of(&call.arguments).filter(|_| yields == Yield::Log) {
        Some(command) => format!("{} {}", folder(call).unwrap_or_default(), unfiltered(command)),
        // A poll of a running command gives only what is new, and so repeats no earlier one.
        None if is_poll => format!("{} {text}", call.arguments),
        None => call.arguments.to_string(),
    };
    Kind::Call { call: Fact::of(&asked).within(Fact::of(&call.name)), yields, failed }
}

/// Where a command was told to run.
fn folder(call: &Call) -> Option<&str> {
    command_of(&call.arguments).and(first_string(&call.arguments, &["workdir", "cwd"]))
}

/// A rerun often differs only in how its output is filtered.
fn unfiltered(mut command: &str) -> &str {
    let is_filter = |stage: &str| {
        let is_last_command = !stage.contains(['\n', ';']) && !stage.contains("&&");
        is_last_command
            && matches!(stage.split_whitespace().next(), Some("head" | "tail" | "grep" | "rg"))
    };
    while let Some((before, _)) = command.rsplit_once(" | ").filter(|(_, last)| is_filter(last)) {
        command = before;
    }
    command.trim_end().trim_end_matches("2>&1").trim_end()
}

/// Whether a command line changes something that no edit records.
fn has_effect(command: &str) -> bool {
    static EFFECTS: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"(?-u)(?:^|[;&\n] *)(?:rm|mv|git (?:commit|push|checkout|switch|merge|rebase|reset|revert|restore|cherry-pick|rm|mv|clean|tag)|gh \w+ (?:create|merge|close))\b";
        Regex::new(pattern).expect("the pattern is valid")
    });
    EFFECTS.is_match(command)
}

/// The tool's name, and its command or else its arguments, on one line.
fn describe(call: &Call) -> String {
    let shown = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let arguments = match (command_of(&call.arguments), &call.arguments) {
        (Some(command), _) => command.to_owned(),
        (None, Value::Object(fields)) => {
            let field = |(key, value): (&String, &Value)| match key.as_str() {
                "path" | "file_path" | "code" => shown(value),
                _ => format!("{key}={}", clip(&shown(value), LABEL_BYTES / 2)),
            };
            fields.iter().map(field).collect::<Vec<_>>().join(" ")
        }
        (None, other) => shown(other),
    };
    let one_line = arguments.lines().map(str::trim).collect::<Vec<_>>().join(" ⏎ ");
    clip(&format!("{} {one_line}", call.name), LABEL_BYTES).into_owned()
}
