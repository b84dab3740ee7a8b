//! The original as lines of visible text, each of which can be traced back to its bytes.

use std::borrow::Cow;
use std::ops::Range;

use super::terminal;

/// One line of the original.
#[derive(Debug)]
pub(super) struct Line<'a> {
    /// What a terminal would show.
    pub text: Cow<'a, str>,
    /// The bytes from which `text` comes, control sequences included.
    source: &'a str,
    /// Where `source` starts in the original.
    offset: usize,
}

impl Line<'_> {
    /// The spans of the original that make up `part` of the visible text.
    pub fn spans(&self, part: Range<usize>) -> Vec<Range<usize>> {
        if let Cow::Borrowed(_) = self.text {
            let span = self.offset + part.start..self.offset + part.end;
            return vec![span];
        }
        let mut seen = 0;
        let overlap = |span: Range<usize>| {
            let start = part.start.saturating_sub(seen).min(span.len());
            let end = part.end.saturating_sub(seen).min(span.len());
            seen += span.len();
            (start < end).then(|| self.offset + span.start + start..self.offset + span.start + end)
        };
        terminal::visible_spans(self.source).filter_map(overlap).collect()
    }
}

/// Splits at line feeds, as recall does, so that an index here is a line number less one.
pub(super) fn split(original: &str) -> Vec<Line<'_>> {
    const BYTE_ORDER_MARK: char = '\u{feff}';
    let mut start = original.len() - original.trim_start_matches(BYTE_ORDER_MARK).len();
    let unterminated_end = (!original.ends_with('\n')).then_some(original.len());
    let ends = memchr::memchr_iter(b'\n', original.as_bytes()).chain(unterminated_end);
    ends.map(|end| {
        let drawn = terminal::last_redraw(&original[start..end]);
        let offset = start + drawn.start;
        let source = &original[offset..start + drawn.end];
        start = end + 1;
        Line { text: visible_text(source), source, offset }
    })
    .collect()
}

/// Splits like [`split`], but keeps every byte of a line: in a file, a carriage return or an
/// escape is content.
pub(super) fn split_verbatim(original: &str) -> Vec<Line<'_>> {
    let mut next = 0;
    let lines = original.split_terminator('\n').map(|source| {
        let offset = next;
        next += source.len() + 1;
        Line { text: Cow::Borrowed(source), source, offset }
    });
    lines.collect()
}

fn visible_text(source: &str) -> Cow<'_, str> {
    if terminal::visible_spans(source).next().is_some_and(|span| span.len() == source.len()) {
        return Cow::Borrowed(source);
    }
    terminal::visible_spans(source).map(|span| &source[span]).collect()
}
