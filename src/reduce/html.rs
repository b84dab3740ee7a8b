//! A whole HTML page: its text and the targets of its links, without markup, scripts or styles.
//!
//! The text must be spans of the original, which an HTML parser does not give, so this scans for
//! tags only. Entities are left as they are written.

use std::ops::Range;

use super::level::Level;
use super::page::BUDGET;
use super::plan::{Plan, Unit};

/// A shorter page may have been fetched for its markup.
const LEAST_BYTES: usize = 8_000;
const LONGEST_LINK: usize = 200;
const HIDDEN: &[&str] = &["script", "style", "svg", "template"];
const INLINE: &[&str] = &[
    "a", "abbr", "b", "code", "em", "i", "kbd", "mark", "s", "small", "span", "strong", "sub",
    "sup", "td", "th", "time", "tt", "u", "var",
];

pub(super) fn is_page(text: &str) -> bool {
    let text = text.trim_start_matches('\u{feff}').trim_start();
    ["<!doctype html", "<html"].iter().any(|opening| starts_with(text, opening))
}

pub(super) fn plan(text: &str, level: Level) -> Option<Plan> {
    if level == Level::Minimal || text.len() < LEAST_BYTES {
        return None;
    }
    let mut page = Page { text, left: level.budget(BUDGET), ..Page::default() };
    page.plan.note("HTML markup cut");
    let mut at = 0;
    while at < text.len() && page.left > 0 {
        let tag = next_tag(text, at).unwrap_or(text.len()..text.len());
        at = page.show_text(at..tag.start);
        if at == tag.start {
            at = page.pass_tag(tag);
        }
    }
    if at < text.len() {
        let line_of = |offset| memchr::memchr_iter(b'\n', &text.as_bytes()[..offset]).count();
        page.plan.layout("\n");
        let lines = line_of(at)..line_of(text.len() - 1) + 1;
        page.plan.gap(text[at..].chars().count(), Unit::Char, lines);
    }
    // A page that a script draws has no text, and then its markup is all there is to read.
    (page.has_text).then_some(page.plan)
}

#[derive(Default)]
struct Page<'a> {
    text: &'a str,
    plan: Plan,
    /// What is left of the budget.
    left: usize,
    /// What is due before the next text.
    separator: &'static str,
    /// The target of the open link.
    link: Option<Range<usize>>,
    is_preformatted: bool,
    has_text: bool,
}

impl Page<'_> {
    /// Shows as much of `span` as the budget allows, and returns where that ends.
    fn show_text(&mut self, span: Range<usize>) -> usize {
        let raw = &self.text[span.clone()];
        let (start, words) = match self.is_preformatted {
            true => (span.start, raw),
            false => (span.end - raw.trim_start().len(), raw.trim()),
        };
        if start > span.start {
            self.separate(" ");
        }
        if words.is_empty() {
            return span.end;
        }
        let end = start + words.floor_char_boundary(self.left);
        self.plan.layout(if self.has_text { self.separator } else { "" });
        self.show_link();
        self.plan.source(start..end);
        self.left = self.left.saturating_sub(words.len() + self.separator.len());
        self.has_text = true;
        self.separator = if end < span.end { " " } else { "" };
        if end < start + words.len() { end } else { span.end }
    }

    fn show_link(&mut self) {
        if let Some(target) = self.link.take() {
            self.left = self.left.saturating_sub(target.len() + 3);
            self.plan.layout("<");
            self.plan.source(target);
            self.plan.layout("> ");
        }
    }

    /// Takes in what a tag means, and returns where the next text may start.
    fn pass_tag(&mut self, tag: Range<usize>) -> usize {
        let source = &self.text[tag.clone()];
        let is_closing = source.starts_with("</");
        let mut words = source.trim_start_matches(['<', '/']).split(|c: char| !c.is_alphanumeric());
        let name = words.next().unwrap_or_default().to_ascii_lowercase();
        match name.as_str() {
            name if HIDDEN.contains(&name) && !is_closing && !source.ends_with("/>") => {
                let rest = &self.text[tag.end..];
                let mut closings = rest.match_indices("</").map(|(at, _)| at);
                let closing = closings.find(|at| starts_with(&rest[at + 2..], name));
                return tag.end + closing.unwrap_or(rest.len());
            }
            "a" => {
                self.link = link_target(source).map(|at| tag.start + at.start..tag.start + at.end)
            }
            "pre" => self.is_preformatted = !is_closing,
            "td" | "th" if !is_closing => self.separate("\t"),
            _ => {}
        }
        if !name.is_empty() && !INLINE.contains(&name.as_str()) {
            self.separator = "\n";
        }
        tag.end
    }

    fn separate(&mut self, separator: &'static str) {
        if matches!(self.separator, "" | " ") {
            self.separator = separator;
        }
    }
}

/// The next tag or comment at or after `from`.
fn next_tag(text: &str, from: usize) -> Option<Range<usize>> {
    let opens_tag = |at: &usize| {
        text[at + 1..].starts_with(|c: char| c.is_ascii_alphabetic() || matches!(c, '/' | '!'))
    };
    let start = text[from..].match_indices('<').map(|(at, _)| from + at).find(opens_tag)?;
    let tag = &text[start..];
    if tag.starts_with("<!--") {
        return Some(start..start + tag.find("-->")? + "-->".len());
    }
    let mut is_quoted = false;
    let end = tag.bytes().position(|byte| {
        is_quoted ^= byte == b'"';
        byte == b'>' && !is_quoted
    })?;
    Some(start..start + end + 1)
}

/// Where a tag's link to another page lies within it.
fn link_target(tag: &str) -> Option<Range<usize>> {
    const ATTRIBUTE: &str = "href=\"";
    let start = tag.find(ATTRIBUTE)? + ATTRIBUTE.len();
    let length = tag[start..].find('"')?;
    let leaves_page = (1..=LONGEST_LINK).contains(&length) && !tag[start..].starts_with('#');
    leaves_page.then_some(start..start + length)
}

fn starts_with(text: &str, opening: &str) -> bool {
    text.get(..opening.len()).is_some_and(|start| start.eq_ignore_ascii_case(opening))
}
