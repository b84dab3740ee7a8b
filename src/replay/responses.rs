//! The items of OpenAI's Responses API, as messages of its chat form.

use serde_json::{Value, json};

pub(super) fn is_call(item: &Value) -> bool {
    matches!(item["type"].as_str(), Some("function_call" | "custom_tool_call"))
}

/// A message of any other form comes back as it is. `None` for what is no message, like reasoning.
pub(super) fn as_message(mut item: Value) -> Option<Value> {
    if is_call(&item) {
        let call = json!({ "id": item["call_id"], "function": item });
        return Some(json!({ "role": "assistant", "tool_calls": [call] }));
    }
    if matches!(item["type"].as_str(), Some("function_call_output" | "custom_tool_call_output")) {
        item =
            json!({ "role": "tool", "tool_call_id": item["call_id"], "content": item["output"] });
    }
    for block in item.get_mut("content").and_then(Value::as_array_mut).into_iter().flatten() {
        match block["type"].as_str() {
            Some("input_text" | "output_text") => block["type"] = "text".into(),
            Some("input_image") => block["type"] = "image".into(),
            _ => {}
        }
    }
    item["role"].is_string().then_some(item)
}
