//! Whether a recorded step could still have been taken: is what it took from earlier in view?

use serde_json::Value;
use xxhash_rust::xxh3::xxh3_64;

use super::context::Context;
use crate::conversation::Call;
use crate::names::names;

/// A shorter line, such as a closing bracket, is found anywhere.
const LEAST_QUOTE_BYTES: usize = 12;
/// The lines of one step that are looked for. Each costs a search of the whole context.
const MOST_QUOTES: usize = 200;

/// The hash of an identifier, an id, a path's part, or a file with its folder.
pub(super) type Name = u64;

/// The distinct names in `texts`. A path need not be seen whole, since its root is seen once.
pub(super) fn names_in<'a>(texts: impl IntoIterator<Item = &'a str>) -> Vec<Name> {
    let mut found = Vec::new();
    let mut add = |name: &str| found.push(xxh3_64(name.as_bytes()));
    for name in texts.into_iter().flat_map(names) {
        let Some((folders, file)) = name.rsplit_once('/') else {
            add(name);
            continue;
        };
        name.split('/').flat_map(names).for_each(&mut add);
        if file.contains('.') {
            add(&name[folders.rfind('/').map_or(0, |slash| slash + 1)..]);
        }
    }
    found.sort_unstable();
    found.dedup();
    found
}

/// What the calls of one step may have taken from earlier messages.
pub(super) struct Needs {
    names: Vec<Name>,
    /// The lines that its edits must quote exactly.
    quotes: Vec<String>,
}

/// Each is `None` where the step took nothing of the kind from earlier.
pub(super) struct Grounded {
    pub step: Option<bool>,
    pub edit: Option<bool>,
}

impl Needs {
    pub fn of(calls: &[Call]) -> Self {
        let mut strings = Vec::new();
        calls.iter().for_each(|call| gather_strings("", &call.arguments, &mut strings));
        let quotes = strings.iter().flat_map(|&(key, text)| quoted_lines(key, text)).map(str::trim);
        let quotes = quotes.filter(|line| line.len() >= LEAST_QUOTE_BYTES).take(MOST_QUOTES);
        Self {
            quotes: quotes.map(str::to_owned).collect(),
            names: names_in(strings.iter().map(|&(_, text)| text)),
        }
    }

    pub fn check(&self, original: &Context, compressed: &Context) -> Grounded {
        let names = self.names.iter().filter(|&&name| original.has_name(name));
        let names = names.map(|&name| compressed.has_name(name));
        let quotes = self.quotes.iter().filter(|line| original.has_text(line));
        let edit = all(quotes.map(|line| compressed.has_text(line)));
        Grounded { step: all(names.chain(edit)), edit }
    }
}

fn all(checks: impl Iterator<Item = bool>) -> Option<bool> {
    checks.reduce(|one, other| one && other)
}

fn gather_strings<'a>(key: &'a str, value: &'a Value, strings: &mut Vec<(&'a str, &'a str)>) {
    match value {
        Value::String(text) => strings.push((key, text)),
        Value::Array(items) => items.iter().for_each(|item| gather_strings(key, item, strings)),
        Value::Object(fields) => {
            fields.iter().for_each(|(key, value)| gather_strings(key, value, strings));
        }
        _ => {}
    }
}

/// The old text of a replacement, or the context and the removed lines of a patch.
fn quoted_lines<'a>(key: &str, text: &'a str) -> Vec<&'a str> {
    if matches!(key, "oldText" | "old_string" | "old_str") {
        text.lines().collect()
    } else if text.trim_start().starts_with("*** Begin Patch") {
        text.lines().filter_map(|line| line.strip_prefix([' ', '-'])).collect()
    } else {
        Vec::new()
    }
}
