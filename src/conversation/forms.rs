//! Reads a message from any of the three forms. Their field names do not clash, so one reader
//! serves them all and no form has to be detected.

use serde_json::Value;

use super::{Billed, Call, Message, Role, ToolResult, Usage};
use crate::json::first_string;

impl Message {
    /// Reads any JSON. What is not a message of a known role comes back as [`Role::Other`].
    pub fn read(json: &Value) -> Self {
        let mut message = Self {
            role: role(json),
            sender: sender(json),
            timestamp: json["timestamp"].as_i64(),
            model: json["model"].as_str().map(str::to_owned),
            usage: usage(&json["usage"]),
            ..Self::default()
        };
        let text = message.read_content(&json["content"], binds_thinking(json));
        if message.role == Role::Tool {
            let call_id = string(json, &["toolCallId", "tool_call_id"]);
            let is_error = json["isError"] == true;
            message.results.push(ToolResult { call_id, text: text.into(), is_error });
        } else {
            let instead = first_string(json, &["summary", "refusal"]).filter(|_| text.is_empty());
            message.text = instead.unwrap_or(&text).into();
        }
        let images =
            items(&json["__openclaw"]["media"]).iter().filter(|media| media["kind"] == "image");
        message.images.extend(images.map(image_address));
        message.calls.extend(items(&json["tool_calls"]).iter().map(openai_call));
        // OpenAI's retired form of a call is answered by a role that is never folded.
        message.has_unknown_block |= json["function_call"].is_object();
        if message.role == Role::User && !message.results.is_empty() && message.text.is_empty() {
            message.role = Role::Tool;
        }
        message
    }

    /// Takes in the blocks of `content`, and returns their text.
    fn read_content(&mut self, content: &Value, binds_thinking: bool) -> String {
        let mut texts = Vec::from_iter(content.as_str());
        self.has_unknown_block |=
            !matches!(content, Value::Null | Value::String(_) | Value::Array(_));
        for (position, block) in items(content).iter().enumerate() {
            match block["type"].as_str().unwrap_or_default() {
                "text" => texts.extend(block["text"].as_str()),
                // These count, but are not folded: the Responses API would refuse a digest's block.
                "input_text" | "output_text" => {
                    texts.extend(block["text"].as_str());
                    self.has_unknown_block = true;
                }
                "thinking" | "redacted_thinking" => {
                    self.bound_thinking.extend(binds_thinking.then_some(position));
                }
                "image" | "image_url" => self.images.push(image_address(block)),
                "toolCall" | "tool_use" => self.calls.push(Call {
                    id: string(block, &["id"]),
                    name: string(block, &["name"]),
                    arguments: block.get("arguments").unwrap_or(&block["input"]).clone(),
                }),
                "tool_result" => {
                    let text = self.read_content(&block["content"], false).into();
                    let call_id = string(block, &["tool_use_id"]);
                    self.results.push(ToolResult {
                        call_id,
                        text,
                        is_error: block["is_error"] == true,
                    });
                }
                _ => self.has_unknown_block = true,
            }
        }
        texts.join("\n")
    }
}

/// The text strings of each tool result in `json`, in the order of [`Message::results`].
pub(crate) fn result_texts_mut(json: &mut Value) -> Vec<Vec<&mut String>> {
    if role(json) == Role::Tool {
        return vec![texts_mut(json)];
    }
    let blocks = json.get_mut("content").and_then(Value::as_array_mut).into_iter().flatten();
    blocks.filter(|block| block["type"] == "tool_result").map(texts_mut).collect()
}

/// The text strings in the `content` of a message or a block.
pub(crate) fn texts_mut(holder: &mut Value) -> Vec<&mut String> {
    match holder.get_mut("content") {
        Some(Value::String(text)) => vec![text],
        Some(Value::Array(blocks)) => blocks
            .iter_mut()
            .filter(|block| block["type"] == "text")
            .filter_map(|block| match block.get_mut("text") {
                Some(Value::String(text)) => Some(text),
                _ => None,
            })
            .collect(),
        _ => Vec::new(),
    }
}

/// Whether `json` is a part of the system prompt.
pub(crate) fn is_system(json: &Value) -> bool {
    matches!(json["role"].as_str(), Some("system" | "developer"))
}

fn role(json: &Value) -> Role {
    match json["role"].as_str().unwrap_or_default() {
        "user" => Role::User,
        "assistant" => Role::Assistant,
        "tool" | "toolResult" => Role::Tool,
        "compactionSummary" => Role::Summary,
        _ => Role::Other,
    }
}

/// Claude signs thinking over its prefix; other providers need theirs back. Anthropic's own form
/// names no model, and only Claude speaks it.
fn binds_thinking(json: &Value) -> bool {
    json["provider"] == "anthropic"
        || json["model"].as_str().is_none_or(|model| model.to_lowercase().contains("claude"))
}

fn sender(json: &Value) -> Option<String> {
    let provenance = &json["provenance"];
    match provenance["kind"].as_str() {
        None | Some("external_user") => {}
        Some("inter_session") => {
            let session = string(provenance, &["sourceSessionKey"]);
            return Some(format!("another session {session}").trim_end().to_owned());
        }
        Some(_) => return Some("the host".to_owned()),
    }
    let group = &json["__openclaw"];
    let name =
        group["senderName"].as_str().or(group["senderId"].as_str()).or(json["name"].as_str())?;
    let standing = if group["senderIsOwner"] == false { ", not the owner" } else { "" };
    Some(format!("{:?}{standing}", crate::text::clip(name, 60)))
}

fn usage(json: &Value) -> Option<Usage> {
    let billed = |key: &str, anthropic_key: &str| Billed {
        tokens: json[key].as_f64().or(json[anthropic_key].as_f64()).unwrap_or_default(),
        cost: json["cost"][key].as_f64().unwrap_or_default(),
    };
    json.is_object().then(|| Usage {
        plain: billed("input", "input_tokens"),
        cache_read: billed("cacheRead", "cache_read_input_tokens"),
        cache_write: billed("cacheWrite", "cache_creation_input_tokens"),
        output: billed("output", "output_tokens"),
    })
}

fn openai_call(json: &Value) -> Call {
    let function = json.get("function").unwrap_or(&json["custom"]);
    let arguments = string(function, &["arguments", "input"]);
    Call {
        id: string(json, &["id"]),
        name: string(function, &["name"]),
        // Models do send arguments that are not JSON.
        arguments: serde_json::from_str(&arguments).unwrap_or(Value::String(arguments)),
    }
}

fn image_address(block: &Value) -> Option<String> {
    let places =
        [&block["path"], &block["url"], &block["image_url"]["url"], &block["source"]["url"]];
    let address = places.into_iter().find_map(Value::as_str)?;
    (!address.starts_with("data:")).then(|| address.to_owned())
}

fn string(json: &Value, keys: &[&str]) -> String {
    first_string(json, keys).unwrap_or_default().to_owned()
}

fn items(json: &Value) -> &[Value] {
    json.as_array().map_or(&[], Vec::as_slice)
}
