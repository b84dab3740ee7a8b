//! A JSON document as spans of its text, so that numbers and escapes stay exactly as written.
//!
//! A tree is one slice: a value's node, and then the tree of each of its children.

use std::iter;
use std::ops::Range;

use serde::de::IgnoredAny;

use crate::reduce::signal::{Severity, severity};

const MAX_DEPTH: usize = 64;
/// A status such as `"timed out"` is no longer than this.
const STATUS_BYTES: usize = 40;
/// Keys that report a failure unless their value is empty, and keys that do so with `false`.
const FAILURE_KEYS: &[&str] =
    &["error", "errors", "isError", "failed", "failures", "exitCode", "exit_code", "returncode"];
const SUCCESS_KEYS: &[&str] = &["ok", "success", "passed"];

/// The most bytes that [`parse`] takes. The nodes can need twelve times the memory of their text.
const MAX_BYTES: usize = 8 * 1024 * 1024;

/// Where a value lies. There is one for every few bytes of a document, so it is kept small.
#[derive(Default)]
pub(super) struct Node {
    span: Range<u32>,
    key: Range<u32>,
    /// The nodes of the value's tree, this one included.
    size: u32,
    reports_failure: bool,
}

/// A JSON value.
#[derive(Clone, Copy)]
pub(super) struct Tree<'a>(pub &'a [Node]);

impl<'a> Tree<'a> {
    pub fn span(self) -> Range<usize> {
        widen(&self.0[0].span)
    }

    /// The quoted name of an object's member. It is empty for any other value.
    pub fn key(self) -> Range<usize> {
        widen(&self.0[0].key)
    }

    /// Whether the value, or any within it, is a status of failure or a filled `error`.
    pub fn reports_failure(self) -> bool {
        self.0[0].reports_failure
    }

    pub fn children(self) -> impl Iterator<Item = Tree<'a>> {
        let mut rest = &self.0[1..];
        iter::from_fn(move || rest.split_off(..rest.first()?.size as usize).map(Tree))
    }
}

fn widen(span: &Range<u32>) -> Range<usize> {
    span.start as usize..span.end as usize
}

/// Parses the object or array that `text` starts with, after any white space.
pub(super) fn parse(text: &str) -> Option<Vec<Node>> {
    let document = text.trim_start_matches('\u{feff}').trim_ascii_start();
    if text.len() > MAX_BYTES || !document.starts_with(['{', '[']) {
        return None;
    }
    // With the syntax checked, the scanner need only find where things end.
    serde_json::Deserializer::from_str(document).into_iter::<IgnoredAny>().next()?.ok()?;
    let mut scanner = Scanner { text, at: text.len() - document.len(), nodes: Vec::new() };
    scanner.value(0..0, 0)?;
    Some(scanner.nodes)
}

struct Scanner<'a> {
    text: &'a str,
    at: usize,
    nodes: Vec<Node>,
}

impl Scanner<'_> {
    /// Adds a value's tree, and returns whether it reports a failure.
    fn value(&mut self, key: Range<usize>, depth: usize) -> Option<bool> {
        let opening = self.next_token().filter(|_| depth <= MAX_DEPTH)?;
        let (start, index) = (self.at, self.nodes.len());
        self.nodes.push(Node::default());
        let mut holds_failure = false;
        if matches!(opening, b'{' | b'[') {
            self.at += 1;
            while !matches!(self.next_token()?, b'}' | b']') {
                let key = if opening == b'{' { self.scalar() } else { 0..0 };
                holds_failure |= self.value(key, depth + 1)?;
            }
            self.at += 1;
        } else {
            self.scalar();
        }
        let reports_failure =
            holds_failure || is_failure(&self.text[key.clone()], &self.text[start..self.at]);
        self.nodes[index] = Node {
            span: start as u32..self.at as u32,
            key: key.start as u32..key.end as u32,
            size: (self.nodes.len() - index) as u32,
            reports_failure,
        };
        Some(reports_failure)
    }

    /// Passes white space and separators, and returns the byte after them.
    fn next_token(&mut self) -> Option<u8> {
        let rest = &self.text.as_bytes()[self.at..];
        let offset = rest.iter().position(|byte| !matches!(byte, b',' | b':' | ..=b' '))?;
        self.at += offset;
        Some(rest[offset])
    }

    fn scalar(&mut self) -> Range<usize> {
        let start = self.at;
        let rest = &self.text.as_bytes()[start..];
        self.at += if rest[0] == b'"' {
            let mut is_escaped = false;
            let inside = rest.iter().skip(1).take_while(|&&byte| {
                let goes_on = is_escaped || byte != b'"';
                is_escaped = !is_escaped && byte == b'\\';
                goes_on
            });
            inside.count() + 2
        } else {
            rest.iter().take_while(|byte| !matches!(byte, b',' | b'}' | b']' | ..=b' ')).count()
        };
        start..self.at
    }
}

fn is_failure(quoted_key: &str, value: &str) -> bool {
    let key = quoted_key.trim_matches('"');
    match value {
        "false" => SUCCESS_KEYS.contains(&key),
        "null" | "0" | "\"\"" | "[]" | "{}" => false,
        _ if FAILURE_KEYS.contains(&key) => true,
        _ => {
            let is_status = value.starts_with('"') && value.len() <= STATUS_BYTES;
            is_status && severity(value) >= Severity::Failure
        }
    }
}
