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
    let mut lines = Vec::with_capacity(line_feeds(original.as_bytes()) + 1);
    lines.extend(ends.map(|end| {
        let drawn = terminal::last_redraw(&original[start..end]);
        let offset = start + drawn.start;
        let source = &original[offset..start + drawn.end];
        start = end + 1;
        Line { text: visible_text(source), source, offset }
    }));
    lines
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

/// Finds the lines of spans of the original, which must come in order.
pub(super) struct LineCounter<'a> {
    original: &'a [u8],
    offset: usize,
    line: usize,
}

impl<'a> LineCounter<'a> {
    pub fn new(original: &'a str) -> Self {
        Self { original: original.as_bytes(), offset: 0, line: 0 }
    }

    /// The 0-based lines that the non-empty `span` touches.
    pub fn of(&mut self, span: Range<usize>) -> Range<usize> {
        self.advance(span.start)..self.advance(span.end - 1) + 1
    }

    fn advance(&mut self, offset: usize) -> usize {
        self.line += line_feeds(&self.original[self.offset..offset]);
        self.offset = offset;
        self.line
    }
}

pub(super) fn line_feeds(bytes: &[u8]) -> usize {
    memchr::memchr_iter(b'\n', bytes).count()
}

fn visible_text(source: &str) -> Cow<'_, str> {
    if terminal::visible_spans(source).next().is_some_and(|span| span.len() == source.len()) {
        return Cow::Borrowed(source);
    }
    terminal::visible_spans(source).map(|span| &source[span]).collect()
}
