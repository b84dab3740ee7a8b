//! The two tools that keep the others within reach, and the message that brings tools inline.

use serde_json::{Value, json};

pub const LOAD_TOOL: &str = "tokenranger_load";
pub const CALL_TOOL: &str = "tokenranger_call";
const ANNOUNCEMENT: &str = "[More tools. Call them through tokenranger_call.]";

/// A tool's name, its description, and the schema of its arguments.
pub type Definition = (&'static str, String, Value);

/// It names every tool, offered or not, so that its text never changes.
pub fn loader<'a>(names: impl Iterator<Item = &'a str>) -> Definition {
    let description =
        format!("Load tools that you need but do not see, by name. {}", directory(names));
    let names = json!({ "type": "array", "items": { "type": "string" } });
    let arguments =
        json!({ "type": "object", "properties": { "names": names }, "required": ["names"] });
    (LOAD_TOOL, description, arguments)
}

/// Providers let a model call only the tools in the request's list.
pub fn caller() -> Definition {
    let properties = json!({ "name": { "type": "string" }, "arguments": { "type": "object" } });
    let arguments =
        json!({ "type": "object", "properties": properties, "required": ["name", "arguments"] });
    (CALL_TOOL, "Call a tool that was announced in a message.".into(), arguments)
}

/// The names, with each server's prefix written once: `git__{add,log}`.
pub fn directory<'a>(names: impl Iterator<Item = &'a str>) -> String {
    let parts: Vec<_> =
        names.map(|name| name.split_at(name.find("__").map_or(0, |at| at + 2))).collect();
    let groups = parts.chunk_by(|a, b| a.0 == b.0).map(|group| {
        let rests = group.iter().map(|(_, rest)| *rest).collect::<Vec<_>>().join(",");
        match group {
            [(prefix, _), _, ..] if !prefix.is_empty() => format!("{prefix}{{{rests}}}"),
            _ => format!("{}{rests}", group[0].0),
        }
    });
    format!("All tools: {}", groups.collect::<Vec<_>>().join(" "))
}

pub fn announce<'a>(tools: impl Iterator<Item = &'a Value>) -> String {
    tools.fold(ANNOUNCEMENT.to_owned(), |text, tool| text + "\n" + &tool.to_string())
}

pub fn is_announcement(text: &str) -> bool {
    text.starts_with(ANNOUNCEMENT)
}
