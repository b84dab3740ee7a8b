//! Reads what the agent wrote into a call's arguments: changes to files, and plans.

use serde_json::Value;

use super::note::{DISTINCT_LINE_BYTES, GAP};
use crate::conversation::Call;
use crate::json::first_string;
use crate::text::clip;

const QUOTE_BYTES: usize = 80;
/// A search or a message can have a `path` and a `content` too.
const WRITING_VERBS: [&str; 7] = ["write", "create", "save", "append", "edit", "update", "put"];

/// What one call did to one file.
pub(super) struct Change {
    pub verb: &'static str,
    pub path: String,
    pub whole: bool,
    pub removed: Vec<String>,
    /// The new text, with a gap between its stretches.
    pub text: String,
}

/// An edit that only takes code away leaves no new text to tell of it.
pub(super) fn describe_removal(removed: &[String], new_text: &str) -> String {
    let is_removal = removed.len() > 2 * new_text.lines().count().max(1);
    let first =
        removed.iter().find(|line| line.trim().len() >= DISTINCT_LINE_BYTES).filter(|_| is_removal);
    first
        .map(|line| {
            format!(" (removed {} lines, from: {})", removed.len(), clip(line, QUOTE_BYTES))
        })
        .unwrap_or_default()
}

/// Edits are known by their arguments, since hosts name the tools differently.
pub(super) fn changes(call: &Call) -> Vec<Change> {
    let arguments = &call.arguments;
    if let Some(patch) = first_string(arguments, &["input", "patch"]).or(arguments.as_str()) {
        return patched_files(patch);
    }
    let Some(path) = first_string(arguments, &["path", "file_path"]).map(str::to_owned) else {
        return Vec::new();
    };
    if let Some(content) = first_string(arguments, &["content", "file_text"]) {
        let name = call.name.to_lowercase();
        if !WRITING_VERBS.iter().any(|verb| name.contains(verb)) {
            return Vec::new();
        }
        let whole = !name.contains("append");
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
        let old = first_string(edit, &["oldText", "old_string", "old_str"]);
        let Some((old, new)) = old.zip(first_string(edit, &["newText", "new_string", "new_str"]))
        else {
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
pub(super) fn plan(call: &Call) -> Option<String> {
    let item = |item: &Value| {
        let status = first_string(item, &["status"]).unwrap_or("open");
        Some(format!("({status}) {}", first_string(item, &["content", "step", "title"])?))
    };
    match ["plan", "todos"].into_iter().find_map(|key| call.arguments.get(key))? {
        Value::String(text) if text.contains('\n') => Some(text.clone()),
        Value::Array(items) => Some(items.iter().map(item).collect::<Option<Vec<_>>>()?.join("\n")),
        _ => None,
    }
}
