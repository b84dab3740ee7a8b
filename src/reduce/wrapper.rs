//! Takes a result out of the JSON in which Code Mode and Tool Search wrap it.
//!
//! Texts come out unescaped, so their lines can be reduced, quoted and recalled. Only the host's
//! bookkeeping is dropped. Any other field follows as JSON, so a status, an error or the id of a
//! run that is still going is never lost.

use serde_json::{Map, Value};

use super::intent::{Call, Intent};
use super::signal::exit_code;

/// Fields that tell the agent nothing, whatever their value.
const BOOKKEEPING: &[&str] = &["telemetry", "durationMs", "cwd", "noOutputTimedOut"];

/// What a wrapper held.
#[derive(Default)]
pub(super) struct Contents {
    pub text: String,
    pub failed: bool,
}

type Unwrap = fn(Map<String, Value>) -> Option<Contents>;

/// Whether this call returns a wrapper.
pub(super) fn is_expected(call: &Call, outer_tool: &str) -> bool {
    unwrapper(call, outer_tool).is_some()
}

/// The contents of `text`, if it is the wrapper that this call returns.
pub(super) fn open(call: &Call, outer_tool: &str, text: &str) -> Option<Contents> {
    let unwrap = unwrapper(call, outer_tool)?;
    let contents = unwrap(serde_json::from_str(text).ok()?)?;
    // Contents that look like a wrapper would be opened again by a second pass.
    let is_nested = serde_json::from_str(&contents.text).ok().and_then(unwrap).is_some();
    (!is_nested && !contents.text.trim().is_empty()).then_some(contents)
}

fn unwrapper(call: &Call, outer_tool: &str) -> Option<Unwrap> {
    match outer_tool {
        "tool_call" => Some(tool_search),
        _ if call.intent == Intent::Script || outer_tool == "wait" => Some(code_mode),
        _ => None,
    }
}

/// `{ status, replaySafe, telemetry, output, value }`
fn code_mode(mut fields: Map<String, Value>) -> Option<Contents> {
    fields.get("telemetry")?;
    let mut contents =
        Contents { failed: fields.get("status")? == "failed", ..Contents::default() };
    if let Some(output) = fields.shift_remove("output") {
        contents.add_blocks(output);
    }
    if let Some(value) = fields.shift_remove("value").filter(|value| !value.is_null()) {
        contents.add_value("", value);
    }
    if fields["status"] == "completed" {
        fields.shift_remove("replaySafe");
    }
    contents.add_rest(fields);
    Some(contents)
}

/// `{ tool, result: { content, details } }`
fn tool_search(mut fields: Map<String, Value>) -> Option<Contents> {
    fields.shift_remove("tool")?;
    let Value::Object(mut result) = fields.shift_remove("result")? else { return None };
    let mut contents = Contents::default();
    contents.add_blocks(result.shift_remove("content")?);
    let as_json = serde_json::from_str::<Value>(&contents.text).ok();
    let is_copy = |value: &Value| as_json.as_ref() == Some(value) || contents.quotes(value);
    match result.shift_remove("details") {
        Some(details) if is_copy(&details) => {}
        Some(Value::Object(mut details)) => {
            details.retain(|key, value| key == "status" || !is_copy(value));
            contents.add_rest(details);
        }
        other => result.extend(other.map(|details| ("details".to_owned(), details))),
    }
    result.extend(fields);
    contents.add_rest(result);
    Some(contents)
}

impl Contents {
    fn add_text(&mut self, text: &str) {
        if !self.text.is_empty() && !self.text.ends_with('\n') {
            self.text.push('\n');
        }
        self.text.push_str(text);
    }

    fn add_blocks(&mut self, blocks: Value) {
        let Value::Array(blocks) = blocks else { return self.add_value("", blocks) };
        for mut block in blocks {
            match (block["type"].as_str(), block["text"].as_str()) {
                (Some("text"), Some(text)) => self.add_text(text),
                (Some("json"), _) => self.add_value("", block["value"].take()),
                _ => self.add_text(&block.to_string()),
            }
        }
    }

    /// Adds a script's value. Where it holds several texts, each follows the path that names it.
    fn add_value(&mut self, path: &str, value: Value) {
        let is_collection =
            text_key(&value).is_none() && !value.is_string() && holds_output(&value);
        if !is_collection && !path.is_empty() {
            self.add_text(&format!("value{path}:"));
        }
        match (text_key(&value), value) {
            (_, Value::String(text)) => self.add_text(&text),
            (Some(key), Value::Object(mut fields)) => {
                let text = fields.shift_remove(key).unwrap_or_default();
                self.add_text(text.as_str().unwrap_or_default());
                // Any other shape may be the script's own data.
                if key == "aggregated" || fields.values().eq(["text"]) {
                    self.add_rest(fields);
                } else {
                    self.add_text(&Value::Object(fields).to_string());
                }
            }
            (_, Value::Object(fields)) if is_collection => {
                for (key, value) in fields {
                    self.add_value(&format!("{path}.{key}"), value);
                }
            }
            (_, Value::Array(items)) if is_collection => {
                for (index, item) in items.into_iter().enumerate() {
                    self.add_value(&format!("{path}[{index}]"), item);
                }
            }
            (_, other) => self.add_text(&other.to_string()),
        }
    }

    /// Adds the fields that say more than that all went as usual.
    fn add_rest(&mut self, mut fields: Map<String, Value>) {
        let code = fields.get("exitCode").and_then(Value::as_i64);
        self.failed |= code.is_some_and(|code| code != 0)
            || fields.get("isError").is_some_and(|flag| flag == true)
            || fields.get("status").is_some_and(|status| status == "failed" || status == "error");
        let shown_code = exit_code(&self.text).map_or(0, i64::from);
        fields.retain(|key, value| match key.as_str() {
            "status" => value != "completed",
            "exitReason" => value != "exit",
            "exitCode" => code != Some(shown_code),
            "kind" => value != "text",
            key => !value.is_null() && !BOOKKEEPING.contains(&key),
        });
        if !fields.is_empty() {
            self.add_text(&Value::Object(fields).to_string());
        }
    }

    /// Whether the text so far holds the string `value`, as it often does for one in `details`.
    fn quotes(&self, value: &Value) -> bool {
        const SHORTEST_QUOTE: usize = 40;
        value.as_str().is_some_and(|copy| {
            self.text == copy || (copy.len() >= SHORTEST_QUOTE && self.text.contains(copy))
        })
    }
}

/// The field that holds the text of a shell result or of a file.
fn text_key(value: &Value) -> Option<&'static str> {
    if value["aggregated"].is_string() {
        return Some("aggregated");
    }
    (value["content"].is_string() && value["kind"].is_string()).then_some("content")
}

/// Whether a value is a tool's output or a small collection that holds one. Large collections
/// are data, which is shorter as JSON.
fn holds_output(value: &Value) -> bool {
    const LARGEST_COLLECTION: usize = 24;
    let is_output = |value: &Value| {
        value.as_str().is_some_and(|text| text.lines().nth(5).is_some()) || holds_output(value)
    };
    match value {
        _ if text_key(value).is_some() => true,
        Value::Object(fields) => {
            fields.len() <= LARGEST_COLLECTION && fields.values().any(is_output)
        }
        Value::Array(items) => items.len() <= LARGEST_COLLECTION && items.iter().any(holds_output),
        _ => false,
    }
}
