//! A whole HTML page: its text and the targets of its links, without markup, scripts or styles.
//!
//! The text must be spans of the original, which an HTML parser does not give, so this scans for
//! tags only. Entities are left as they are written.

use std::ops::Range;

use super::level::Level;
use super::lines::LineCounter;
use super::page::BUDGET;
use super::plan::{Plan, Unit};

/// A shorter page may have been fetched for its markup.
const LEAST_BYTES: usize = 8_000;
const LONGEST_ATTRIBUTE: usize = 200;
const HIDDEN: &[&str] = &["script", "style", "svg", "template"];
const INLINE: &[&str] = &[
    "a", "abbr", "b", "code", "em", "i", "kbd", "mark", "small", "span", "strong", "td", "th",
    "time", "tt", "u", "var",
];
/// Without these tags, `10<sup>3</sup>` would read as 103 and a struck price as today's.
const MEANINGFUL: &[&str] = &["del", "ins", "s", "strike", "sub", "sup"];
/// This much may follow the page, such as an exit line, and is kept as it is.
const TRAILER_BYTES: usize = 1_000;

/// Where the page starts, if the text is one, alone or after the headers that `curl -i` prints.
pub(super) fn page_start(text: &str) -> Option<usize> {
    let body = if text.starts_with("HTTP/") { text.split_once("\r\n\r\n")?.1 } else { text };
    let page = body.trim_start_matches('\u{feff}').trim_start();
    let is_page = ["<!doctype html", "<html"].iter().any(|opening| starts_with(page, opening));
    is_page.then_some(text.len() - body.len())
}

pub(super) fn plan(whole: &str, start: usize, level: Level) -> Option<Plan> {
    if level == Level::Minimal || whole.len() < LEAST_BYTES {
        return None;
    }
    let end = whole.rfind('>').map(|at| at + 1).filter(|end| whole.len() - end <= TRAILER_BYTES);
    let text = &whole[..end.unwrap_or(whole.len())];
    let mut page = Page { text, left: level.budget(BUDGET), ..Page::default() };
    page.plan.note("HTML markup cut");
    page.plan.source(0..start);
    let mut at = start;
    while at < text.len() && page.left > 0 {
        let tag = next_tag(text, at).unwrap_or(text.len()..text.len());
        at = page.show_text(at..tag.start);
        if at == tag.start {
            at = page.pass_tag(tag);
        }
    }
    if at < text.len() {
        page.plan.layout("\n");
        let lines = LineCounter::new(text).of(at..text.len());
        page.plan.gap(text[at..].chars().count(), Unit::Char, lines);
    }
    page.plan.source(text.len()..whole.len());
    // A page that a script draws has no text, and then its markup is all there is to read.
    page.has_text.then_some(page.plan)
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
    /// A cell of the table's current row has been opened.
    is_in_cell: bool,
    is_cell_empty: bool,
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
            self.separate();
        }
        if words.is_empty() {
            return span.end;
        }
        let end = start + words.floor_char_boundary(self.left);
        self.plan.layout(if self.has_text && !self.is_cell_empty { self.separator } else { "" });
        self.show_link();
        self.plan.source(start..end);
        self.left = self.left.saturating_sub(words.len() + self.separator.len());
        (self.has_text, self.is_cell_empty) = (true, false);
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
            name if MEANINGFUL.contains(&name) => return self.show_text(tag),
            "a" => {
                let target = attribute(self.text, tag.clone(), " href=");
                self.link = target.filter(|target| !self.text[target.clone()].starts_with('#'));
            }
            "img" => {
                self.separate();
                if let Some(words) = attribute(self.text, tag.clone(), " alt=") {
                    self.show_text(words);
                }
                self.separate();
                return tag.end;
            }
            "tr" | "table" => (self.is_in_cell, self.is_cell_empty) = (false, false),
            "pre" => self.is_preformatted = !is_closing,
            "td" | "th" if !is_closing => self.open_cell(),
            _ => {}
        }
        if !name.is_empty() && !INLINE.contains(&name.as_str()) {
            self.separator = "\n";
        }
        tag.end
    }

    /// Every cell gets its tab, even an empty one, or the next would stand in the wrong column.
    fn open_cell(&mut self) {
        self.plan.layout(if self.is_in_cell { "\t" } else { "\n" });
        self.left = self.left.saturating_sub(1);
        (self.is_in_cell, self.is_cell_empty) = (true, true);
    }

    /// Sets the next text apart by a space at least.
    fn separate(&mut self) {
        if self.separator.is_empty() {
            self.separator = " ";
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

/// Where the quoted value lies that follows `opening`, such as ` href=`, in a tag.
fn attribute(text: &str, tag: Range<usize>, opening: &str) -> Option<Range<usize>> {
    let (_, quoted) = text[tag.clone()].split_once(opening)?;
    let quote = quoted.chars().next().filter(|quote| matches!(quote, '"' | '\''))?;
    let start = tag.end - quoted.len() + 1;
    let length = quoted[1..].find(quote)?;
    (1..=LONGEST_ATTRIBUTE).contains(&length).then_some(start..start + length)
}

fn starts_with(text: &str, opening: &str) -> bool {
    text.get(..opening.len()).is_some_and(|start| start.eq_ignore_ascii_case(opening))
}
