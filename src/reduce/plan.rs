//! What a reducer decides, and the one renderer that turns it into text.
//!
//! A plan holds spans of the original, fixed layout and gaps. A reducer cannot put words of its
//! own among a tool's lines: all that it says is inside a marker, which starts with `[… `.

use std::fmt::{self, Write};
use std::ops::Range;

use super::lines::Line;

/// Stands for the longest reference for which a rendering is sure to be shorter than its input.
pub(super) const LONGEST_REFERENCE: &str = "R1234567";
pub(crate) const MARKER_OPENING: &str = "[… ";
/// About how many bytes a marker takes. A gap smaller than this is not worth making.
pub(super) const MARKER_BYTES: usize = 32;
/// Up to this size, a marker anywhere shows that a text was reduced. A longer reduced text
/// starts with one, so a long log that merely quotes a marker is still reduced.
const MARKED_ANYWHERE_BYTES: usize = 16_000;

/// What a gap held. A reader decides from this whether to recall it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Unit {
    Line,
    /// A line that a built-in rule knows to be of no interest.
    RoutineLine,
    /// A line of a gap that holds errors too.
    LineAmongErrors,
    /// A line that is not about the file named above it.
    LineOfOtherFile,
    Repeat,
    Char,
    Item,
    /// An item of a gap in which some report a failure.
    ItemAmongErrors,
}

impl Unit {
    fn noun(self, count: usize) -> &'static str {
        let (one, many) = match self {
            Self::Line => ("line", "lines"),
            Self::RoutineLine => ("routine line", "routine lines"),
            Self::LineAmongErrors => ("error line", "lines with errors"),
            Self::LineOfOtherFile => ("line of another file", "lines of other files"),
            Self::Repeat => ("repeat", "repeats"),
            Self::Char => ("char", "chars"),
            Self::Item => ("item", "items"),
            Self::ItemAmongErrors => ("error item", "items with errors"),
        };
        if count == 1 { one } else { many }
    }
}

#[derive(Debug)]
enum Piece {
    Source(Range<usize>),
    Layout(&'static str),
    LineNumber(usize),
    Gap { count: usize, unit: Unit, lines: Range<usize> },
}

/// The shown parts of an original, in order.
#[derive(Debug, Default)]
pub(super) struct Plan {
    /// Changes of form that hold throughout, said once in an opening marker.
    notes: Vec<&'static str>,
    pieces: Vec<Piece>,
}

impl Plan {
    /// Shows all of `original`.
    pub fn whole(original: &str) -> Self {
        Self { notes: Vec::new(), pieces: vec![Piece::Source(0..original.len())] }
    }

    pub fn note(&mut self, note: &'static str) {
        if !self.notes.contains(&note) {
            self.notes.push(note);
        }
    }

    /// Shows bytes of the original.
    pub fn source(&mut self, span: Range<usize>) {
        match self.pieces.last_mut() {
            Some(Piece::Source(last)) if last.end == span.start => last.end = span.end,
            _ => self.pieces.push(Piece::Source(span)),
        }
    }

    /// Adds white space or punctuation.
    pub fn layout(&mut self, text: &'static str) {
        self.pieces.push(Piece::Layout(text));
    }

    /// Numbers the line with the 0-based `index`.
    pub fn line_number(&mut self, index: usize) {
        self.pieces.push(Piece::LineNumber(index));
    }

    /// Marks `count` things left out of the 0-based `lines`.
    pub fn gap(&mut self, count: usize, unit: Unit, lines: Range<usize>) {
        self.pieces.push(Piece::Gap { count, unit, lines });
    }

    /// Shows part of a line's visible text.
    pub fn part(&mut self, line: &Line, part: Range<usize>) {
        for span in line.spans(part) {
            self.source(span);
        }
    }

    /// Shows a line from the offset `start` to its end.
    pub fn line(&mut self, line: &Line, start: usize) {
        self.part(line, start..line.text.len());
        self.layout("\n");
    }

    /// Marks whole lines as left out, unless there are none.
    pub fn omit_lines(&mut self, unit: Unit, lines: Range<usize>) {
        if !lines.is_empty() {
            self.gap(lines.len(), unit, lines);
            self.layout("\n");
        }
    }

    /// Shows the lines that `is_shown` picks by index, through `show`, and marks the others.
    pub fn pick_lines(
        &mut self,
        lines: Range<usize>,
        mut is_shown: impl FnMut(usize) -> bool,
        mut show: impl FnMut(&mut Self, usize),
    ) {
        let mut next = lines.start;
        for at in lines.clone().filter(|&at| is_shown(at)) {
            self.omit_lines(Unit::Line, next..at);
            show(self, at);
            next = at + 1;
        }
        self.omit_lines(Unit::Line, next..lines.end);
    }

    /// Makes sure that [`is_reduced`] will know the rendered text, and returns that at its longest.
    pub fn seal(&mut self, original: &str) -> String {
        let longest = self.render(original, Some(LONGEST_REFERENCE));
        if is_reduced(&longest) {
            return longest;
        }
        self.note("tidied");
        self.render(original, Some(LONGEST_REFERENCE))
    }

    pub fn render(&self, original: &str, reference: Option<&str>) -> String {
        let mut text = String::new();
        self.write(&mut text, original, reference).expect("a String accepts every write");
        if !original.ends_with('\n') && text.ends_with('\n') {
            text.pop();
        }
        text
    }

    fn write(&self, out: &mut String, original: &str, reference: Option<&str>) -> fmt::Result {
        if !self.notes.is_empty() {
            write!(out, "{MARKER_OPENING}{}", self.notes.join("; "))?;
            if let Some(reference) = reference {
                write!(out, " ref={reference}")?;
            }
            out.push_str("]\n");
        }
        for piece in &self.pieces {
            match piece {
                Piece::Source(span) => out.push_str(&original[span.clone()]),
                Piece::Layout(text) => out.push_str(text),
                Piece::LineNumber(index) => write!(out, "{}: ", index + 1)?,
                Piece::Gap { count, unit, lines } => {
                    write!(out, "{MARKER_OPENING}{count} {}", unit.noun(*count))?;
                    if let Some(reference) = reference {
                        write!(out, " ref={reference} {}", lines.start + 1)?;
                        if lines.len() > 1 {
                            write!(out, "-{}", lines.end)?;
                        }
                    }
                    out.push(']');
                }
            }
        }
        Ok(())
    }
}

/// Whether `text` is the rendering of a sealed plan.
pub(super) fn is_reduced(text: &str) -> bool {
    text.starts_with(MARKER_OPENING)
        || (text.len() <= MARKED_ANYWHERE_BYTES && text.contains(MARKER_OPENING))
}
