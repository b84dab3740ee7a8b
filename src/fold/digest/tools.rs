//! Notes on a tool call and its result.

use std::sync::{Arc, LazyLock};

use regex::Regex;
use serde_json::Value;

use super::facts::Fact;
use super::note::{DISTINCT_LINE_BYTES, GAP, Kind, Note, Yield};
use crate::conversation::{Call, ToolResult, is_untrusted};
use crate::fold::Record;
use crate::reduce::intent::{Intent, command_of, reads_files};
use crate::reduce::signal::exit_code;
use crate::text::clip;

const LABEL_BYTES: usize = 160;
const PATH_BYTES: usize = 400;
/// The host's `read` stops a little past this, so a longer text may not be the whole file.
const WHOLE_READ_BYTES: usize = 45_000;

/// `caller` is the assistant message before `record`, which holds `result`.
pub(super) fn notes(result: &ToolResult, record: &Record, caller: Option<&Record>) -> Vec<Note> {
    let call = caller
        .and_then(|caller| caller.message.calls.iter().find(|call| call.id == result.call_id));
    let exit = exit_code(&result.text).filter(|&code| code != 0);
    let failed = result.is_error || exit.is_some();

    // What a change or a plan says is in the call, so its entry has the call's tag.
    if let (Some(call), Some(caller), false) = (call, caller, failed) {
        let authored = |kind, label, text: String| {
            Note::new(caller.tag(), caller.message.timestamp, kind, label, text.into())
        };
        let changes = changes(call);
        if !changes.is_empty() {
            let note = |Change { verb, path, whole, removed, text }| {
                let label = format!(
                    "{verb} {}{}",
                    clip(&path, PATH_BYTES),
                    describe_removal(&removed, &text)
                );
                authored(Kind::Change { path, whole, removed }, label, text).with_code()
            };
            return changes.into_iter().map(note).collect();
        }
        if let Some(plan) = plan(call) {
            return vec![
                authored(Kind::Plan { tool: Fact::of(&call.name) }, call.name.clone(), plan)
                    .with_prose(),
            ];
        }
    }

    let mut tag = record.tag();
    tag.role = crate::conversation::Role::Tool;
    tag.flags.extend(failed.then_some("error"));
    tag.flags.extend((!record.message.images.is_empty()).then_some("image"));
    tag.flags.extend(is_untrusted(&result.text).then_some("untrusted"));
    let mut label = call.map_or_else(|| "result".to_owned(), describe);
    label.extend(exit.map(|code| format!(" (exit {code})")));
    let kind = call
        .map_or(Kind::Call { call: Fact::of(&result.text), yields: Yield::Data, failed }, |call| {
            kind_of(call, &result.text, failed)
        });
    let is_source = matches!(kind, Kind::Read { .. } | Kind::Call { yields: Yield::Source, .. });
    let arguments = call.map_or(&Value::Null, |call| &call.arguments);
    let note = Note::new(tag, record.message.timestamp, kind, label, Arc::clone(&result.text))
        .with_arguments(arguments);
    vec![if is_source { note.with_code() } else { note.with_output() }]
}

fn kind_of(call: &Call, text: &str, failed: bool) -> Kind {
    let yields = match Intent::of(&call.name, &call.arguments) {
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
    // A rerun often differs only in how its output is filtered.
    let unfiltered =
        |command: &str| command.split(" | ").next().unwrap_or(command).replace("2>&1", "");
    let command = command_of(&call.arguments)
        .filter(|command| yields == Yield::Log && !command.contains('\n'));
    let asked = command.map_or_else(|| call.arguments.to_string(), unfiltered);
    Kind::Call { call: Fact::of(&asked).within(Fact::of(&call.name)), yields, failed }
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

/// What one call did to one file.
struct Change {
    verb: &'static str,
    path: String,
    whole: bool,
    removed: Vec<String>,
    /// The new text, with a gap between its stretches.
    text: String,
}

/// An edit that only takes code away leaves no new text to tell of it.
fn describe_removal(removed: &[String], new_text: &str) -> String {
    let is_removal = removed.len() > 2 * new_text.lines().count().max(1);
    let first =
        removed.iter().find(|line| line.trim().len() >= DISTINCT_LINE_BYTES).filter(|_| is_removal);
    first
        .map(|line| {
            format!(" (removed {} lines, from: {})", removed.len(), clip(line, LABEL_BYTES / 2))
        })
        .unwrap_or_default()
}

/// Edits are known by their arguments, since hosts name the tools differently.
fn changes(call: &Call) -> Vec<Change> {
    let arguments = &call.arguments;
    if let Some(patch) = string(arguments, &["input", "patch"]).or(arguments.as_str()) {
        return patched_files(patch);
    }
    let Some(path) = string(arguments, &["path", "file_path"]).map(str::to_owned) else {
        return Vec::new();
    };
    if let Some(content) = string(arguments, &["content", "file_text"]) {
        let whole = !call.name.contains("append");
        return vec![Change {
            verb: "write",
            path,
            whole,
            removed: Vec::new(),
            text: content.to_owned(),
        }];
    }
    let edits =
        arguments["edits"].as_array().map_or(std::slice::from_ref(arguments), Vec::as_slice);
    let (mut removed, mut texts) = (Vec::new(), Vec::new());
    for edit in edits {
        let old = string(edit, &["oldText", "old_string", "old_str"]);
        let Some((old, new)) = old.zip(string(edit, &["newText", "new_string", "new_str"])) else {
            return Vec::new();
        };
        let kept: rustc_hash::FxHashSet<_> = new.lines().map(str::trim).collect();
        removed.extend(old.lines().filter(|line| !kept.contains(line.trim())).map(str::to_owned));
        texts.push(new);
    }
    vec![Change {
        verb: "edit",
        path,
        whole: false,
        removed,
        text: texts.join(&format!("\n{GAP}\n")),
    }]
}

/// Reads the `*** Begin Patch` format of `apply_patch`.
fn patched_files(patch: &str) -> Vec<Change> {
    let mut files: Vec<Change> = Vec::new();
    for line in patch.lines() {
        if let Some((action, path)) =
            line.strip_prefix("*** ").and_then(|rest| rest.split_once(" File: "))
        {
            let verb = match action {
                "Add" => "write",
                "Delete" => "delete",
                _ => "edit",
            };
            files.push(Change {
                verb,
                path: path.into(),
                whole: verb != "edit",
                removed: vec![],
                text: String::new(),
            });
        } else if let Some((file, (mark, text))) = files.last_mut().zip(line.split_at_checked(1)) {
            match mark {
                "+" | " " => file.text.extend([text, "\n"]),
                "-" => file.removed.push(text.to_owned()),
                _ => file.text.extend([GAP, "\n"]),
            }
        }
    }
    files
}

/// The text of a plan, or a to-do list with an item to a line.
fn plan(call: &Call) -> Option<String> {
    let item = |item: &Value| {
        let status = string(item, &["status"]).unwrap_or("open");
        Some(format!("({status}) {}", string(item, &["content", "step", "title"])?))
    };
    match ["plan", "todos"].into_iter().find_map(|key| call.arguments.get(key))? {
        Value::String(text) if text.contains('\n') => Some(text.clone()),
        Value::Array(items) => Some(items.iter().map(item).collect::<Option<Vec<_>>>()?.join("\n")),
        _ => None,
    }
}

fn string<'a>(json: &'a Value, keys: &[&str]) -> Option<&'a str> {
    keys.iter().find_map(|&key| json[key].as_str())
}
