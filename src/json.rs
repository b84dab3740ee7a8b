//! Reading JSON whose field names vary from one host, provider or tool to the next.

use serde_json::Value;

/// The value of the first of `keys` that holds a string.
pub fn first_string<'a>(json: &'a Value, keys: &[&str]) -> Option<&'a str> {
    keys.iter().find_map(|&key| json[key].as_str())
}
