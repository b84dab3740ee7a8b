//! Finds the code in a text, whether or not it is marked as code.

use std::ops::Range;
use std::sync::LazyLock;

use pulldown_cmark::{Event, Options, Parser, Tag};
use regex::Regex;

use super::unit::Role;
use crate::text::range_of;

/// The parts of `text` that are not prose, in order and apart: each a block, or pinned.
pub(super) fn find(text: &str) -> Vec<(Range<usize>, Role)> {
    let body = text.trim_start_matches('\u{feff}');
    let blocks = code_lines(body).map(|line| (line, Role::Block));
    let paths = quoted_paths(body).map(|path| (path, Role::Pinned));
    let mut parts: Vec<_> = (marked(body).chain(blocks).chain(paths))
        .map(|(part, role)| (range_of(part.trim_end_matches(['\r', '\n']), text), role))
        .filter(|(range, _)| !range.is_empty())
        .collect();
    parts.sort_by_key(|(range, _)| range.start);
    parts.dedup_by(|(next, next_role), (range, role)| {
        let overlaps = next.start < range.end;
        if overlaps {
            range.end = range.end.max(next.end);
            *role = if *next_role == Role::Block { Role::Block } else { *role };
        }
        overlaps
    });
    parts
}

fn marked(text: &str) -> impl Iterator<Item = (&str, Role)> {
    Parser::new_ext(text, Options::ENABLE_TABLES).into_offset_iter().filter_map(|(event, range)| {
        let role = match event {
            Event::Start(Tag::CodeBlock(_) | Tag::Table(_)) => Role::Block,
            Event::Start(Tag::Link { .. } | Tag::Image { .. }) => Role::Pinned,
            Event::Code(_) | Event::InlineHtml(_) => Role::Pinned,
            _ => return None,
        };
        Some((&text[range], role))
    })
}

/// Lines that look like code, and the indented lines that follow one.
fn code_lines(text: &str) -> impl Iterator<Item = &str> {
    static CODE: LazyLock<Regex> = LazyLock::new(|| {
        let shapes = [
            r"[{}\[(\\]$|[)\]}];$|^[)\]}][,;]?$|^[a-z][^.,]*;$",
            r"^(?:\$|>>>|#include|#define) |^#!|^@@ |^<.*>$|^\|.*\|$",
            r#"^[\[{]? *"[^"]*" *:"#,
            r"^(?:[a-z]+ ){0,3}[[:word:].\[\]]+(?:: [^ ]+)? [-+*/|:]?= ",
            r"^(?:def|class|if|elif|else|for|while|with|try|except|finally)(?: .*)?:$",
            r"^(?:import|package|return|raise) [^ ]+(?: as [^ ]+)?$|^from [^ ]+ import ",
            r"^[[:word:].]+\(.*\)$|^(?:SELECT|INSERT|UPDATE|DELETE|CREATE|ALTER|DROP) ",
            r"^(?:sudo|git|npm|npx|pnpm|pip|cargo|docker|kubectl|curl|ssh|rm|cd|apt-get) ",
            r"^[a-z][[:word:].-]*:(?: [^ ]+)?$",
        ];
        Regex::new(&shapes.join("|")).expect("the pattern is valid")
    });
    let mut in_code = false;
    text.lines().filter(|line| !line.trim().is_empty()).filter(move |line| {
        in_code = in_code && line.starts_with([' ', '\t']) || CODE.is_match(line.trim());
        in_code
    })
}

/// A path in quotes may have spaces and plain words in it.
fn quoted_paths(text: &str) -> impl Iterator<Item = &str> {
    static QUOTED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#""[^"\n]*"|“[^“”\n]*”|(?-u:\B)'[^'\n]*'(?-u:\B)"#)
            .expect("the pattern is valid")
    });
    let has_extension = |quoted: &str| {
        quoted.rsplit_once('.').is_some_and(|(_, end)| end.starts_with(char::is_alphanumeric))
    };
    let is_path = move |quoted: &&str| quoted.contains(['/', '\\']) || has_extension(quoted);
    QUOTED.find_iter(text).map(|found| found.as_str()).filter(is_path)
}
