//! A JSON document as spans of its text, so that numbers and escapes stay exactly as written.

use std::ops::Range;

use serde::de::IgnoredAny;

const MAX_DEPTH: usize = 64;

/// A JSON value.
pub(super) struct Node {
    pub span: Range<usize>,
    /// The 0-based lines that the value touches.
    pub lines: Range<usize>,
    /// The quoted name, for a member of an object.
    pub key: Option<Range<usize>>,
    pub kind: Kind,
    pub children: Vec<Node>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Object,
    Array,
    Scalar,
}

/// Parses the object or array that `text` starts with, after any white space.
pub(super) fn parse(text: &str) -> Option<Node> {
    let document = text.trim_start_matches('\u{feff}').trim_ascii_start();
    if !document.starts_with(['{', '[']) {
        return None;
    }
    // With the syntax checked, the scanner need only find where things end.
    serde_json::Deserializer::from_str(document).into_iter::<IgnoredAny>().next()?.ok()?;
    let at = text.len() - text.trim_start_matches('\u{feff}').len();
    Scanner { bytes: text.as_bytes(), at, line: 0 }.value(None, 0)
}

struct Scanner<'a> {
    bytes: &'a [u8],
    at: usize,
    line: usize,
}

impl Scanner<'_> {
    fn value(&mut self, key: Option<Range<usize>>, depth: usize) -> Option<Node> {
        let kind = match self.next_token()? {
            b'{' => Kind::Object,
            b'[' => Kind::Array,
            _ => Kind::Scalar,
        };
        let (start, first_line) = (self.at, self.line);
        let mut children = Vec::new();
        if kind == Kind::Scalar {
            self.scalar();
        } else if depth < MAX_DEPTH {
            self.at += 1;
            while !matches!(self.next_token()?, b'}' | b']') {
                let key = (kind == Kind::Object).then(|| self.scalar());
                children.push(self.value(key, depth + 1)?);
            }
            self.at += 1;
        } else {
            return None;
        }
        Some(Node { span: start..self.at, lines: first_line..self.line + 1, key, kind, children })
    }

    /// Passes white space and separators, and returns the byte after them.
    fn next_token(&mut self) -> Option<u8> {
        loop {
            match *self.bytes.get(self.at)? {
                b'\n' => self.line += 1,
                b' ' | b'\t' | b'\r' | 0x0c | b',' | b':' => {}
                byte => return Some(byte),
            }
            self.at += 1;
        }
    }

    fn scalar(&mut self) -> Range<usize> {
        let start = self.at;
        let rest = self.bytes[start..].iter();
        self.at += if self.bytes[start] == b'"' {
            let mut is_escaped = false;
            let inside = rest.skip(1).take_while(|&&byte| {
                let goes_on = is_escaped || byte != b'"';
                is_escaped = !is_escaped && byte == b'\\';
                goes_on
            });
            inside.count() + 2
        } else {
            rest.take_while(|byte| !matches!(byte, b',' | b'}' | b']' | ..=b' ')).count()
        };
        start..self.at
    }
}
