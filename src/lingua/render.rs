//! Copies the units that stay, and enough of the source's white space to keep its lines.

use std::ops::Range;

use super::Abridged;
use super::pins::is_ideographic;
use super::unit::{Role, Unit};
use crate::text::range_of;

impl Abridged {
    pub(super) fn whole(source: &str) -> Self {
        let mut whole = Self::default();
        whole.copy(source, source);
        whole
    }

    fn copy(&mut self, source: &str, part: &str) {
        if part.is_empty() {
            return;
        }
        let range = range_of(part, source);
        match self.spans.last_mut() {
            Some(last) if last.end == range.start => last.end = range.end,
            _ => self.spans.push(range),
        }
        self.text.push_str(part);
    }
}

pub(super) fn kept(source: &str, units: &[Unit]) -> Abridged {
    let mut result = Abridged::default();
    let mut end = 0;
    for unit in units.iter().filter(|unit| unit.is_kept) {
        let gap = &source[end..unit.range.start];
        let last_line = gap.rsplit('\n').next().unwrap_or(gap);
        let indent = &last_line[..last_line.len() - last_line.trim_start().len()];
        if gap.trim().is_empty() {
            result.copy(source, gap);
        } else if end == 0 {
            result.copy(source, indent);
        } else if gap.contains('\n') {
            result.copy(source, line_breaks(gap));
            result.copy(source, indent);
        } else if would_fuse(source, end..unit.range.start) {
            // Only without protection, which would have kept something of the gap.
            result.text.push(' ');
        } else if !matches!(unit.role, Role::Stop | Role::Closing)
            || !ends_in_plain_word(&result.text)
        {
            result.copy(source, blanks(gap).next().unwrap_or_default());
        }
        result.copy(source, &source[unit.range.clone()]);
        end = unit.range.end;
    }
    result.copy(source, &source[source.trim_end().len().max(end)..]);
    result
}

/// Whether leaving out `gap` would join two things that a reader takes for one.
pub(super) fn would_fuse(source: &str, gap: Range<usize>) -> bool {
    let joins = |c: char| c.is_alphanumeric() && !is_ideographic(c) || c.is_ascii_punctuation();
    let is_closing_mark = |rest: &str| {
        let after = rest.strip_prefix(['.', '!', '?', ':', ',', ';', ')']);
        after.is_some_and(|after| !after.starts_with(char::is_alphanumeric))
    };
    !gap.is_empty()
        && source[..gap.start].ends_with(joins)
        && source[gap.end..].starts_with(joins)
        && !is_closing_mark(&source[gap.end..])
        && !source[gap].contains(char::is_whitespace)
}

/// After anything else, such as a path or a number, a mark would seem a part of it.
fn ends_in_plain_word(text: &str) -> bool {
    let last_word = text.chars().rev().take_while(|&c| !c.is_whitespace() && !is_ideographic(c));
    last_word.take(64).all(|c| c.is_alphabetic() || matches!(c, '-' | '\'' | '’'))
}

/// The deepest break in `gap`, so that paragraphs stay paragraphs.
fn line_breaks(gap: &str) -> &str {
    let deepest = blanks(gap).max_by_key(|blank| blank.matches('\n').count()).unwrap_or_default();
    deepest.trim_start_matches(|c| c != '\r' && c != '\n').trim_end_matches(|c| c != '\n')
}

fn blanks(gap: &str) -> impl Iterator<Item = &str> {
    gap.split(|c: char| !c.is_whitespace()).filter(|blank| !blank.is_empty())
}
