//! Reads the messages of a saved conversation.

use serde_json::{Deserializer, Value};

use crate::error::{Error, Result};

/// Twenty times a history of two million tokens.
const LIMIT_MB: usize = 200;

/// The messages in a JSON array, in an object's `messages`, or in JSON Lines.
pub fn read_transcript(bytes: &[u8]) -> Result<Vec<Value>> {
    if bytes.len() > LIMIT_MB << 20 {
        return Err(Error::TooLarge { limit_mb: LIMIT_MB });
    }
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    if is_malformed {
        return Err(Error::Transcript("the text is not UTF-8: save it as UTF-8".into()));
    }
    if text.trim().is_empty() {
        return Err(Error::Transcript("the input is empty".into()));
    }
    let mut messages = Vec::new();
    for value in Deserializer::from_str(&text).into_iter::<Value>() {
        let mut value =
            value.map_err(|error| Error::Transcript(format!("invalid JSON: {error}")))?;
        match value.get_mut("messages").map(Value::take).unwrap_or(value) {
            Value::Array(items) => messages.extend(items),
            message => messages.push(message),
        }
    }
    match messages.iter().enumerate().find_map(|(index, json)| Some((index, flaw(json)?))) {
        Some((index, cause)) => Err(Error::Message { number: index + 1, cause: cause.into() }),
        None => Ok(messages),
    }
}

fn flaw(message: &Value) -> Option<&'static str> {
    if !message.is_object() {
        Some("it is not an object")
    } else if !message["role"].is_string() {
        Some("it has no \"role\"")
    } else {
        None
    }
}
