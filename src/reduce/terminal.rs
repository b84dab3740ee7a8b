//! Finds the text that a terminal would leave on a line: no control sequences, no redraws.

use std::iter;
use std::ops::Range;

use super::signal::{Severity, severity};

const ESCAPE: u8 = 0x1b;
const BELL: u8 = 0x07;

/// The part of `line` that its last redraw left, without the line ending.
pub(super) fn last_redraw(line: &str) -> Range<usize> {
    let line = line.trim_end_matches(['\n', '\r']);
    let Some(carriage_return) = memchr::memrchr(b'\r', line.as_bytes()) else {
        return 0..line.len();
    };
    // A failure stays even if a progress bar was drawn over it.
    let hides_failure = severity(&line[..carriage_return]) >= Severity::Failure;
    if hides_failure { 0..line.len() } else { carriage_return + 1..line.len() }
}

/// The non-empty spans of `line` between its control sequences.
pub(super) fn visible_spans(line: &str) -> impl Iterator<Item = Range<usize>> {
    let bytes = line.as_bytes();
    let mut position = 0;
    let spans = iter::from_fn(move || {
        let start = position;
        let rest = bytes.get(start..).filter(|rest| !rest.is_empty())?;
        let (offset, length) = memchr::memchr2_iter(ESCAPE, b'^', rest)
            .find_map(|at| Some((at, sequence_length(&rest[at..])?)))
            .unwrap_or((rest.len(), 0));
        position = start + offset + length;
        Some(start..start + offset)
    });
    spans.filter(|span| !span.is_empty())
}

/// The length of the control sequence at the start of `bytes`. It always ends on an ASCII byte.
fn sequence_length(bytes: &[u8]) -> Option<usize> {
    const LONGEST_LINK: usize = 2_048;
    let parameters = |rest: &[u8]| rest.iter().take_while(|b| (b'0'..=b'?').contains(b)).count();
    match bytes {
        [ESCAPE, b'[', rest @ ..] => {
            let count = parameters(rest);
            rest.get(count).filter(|last| (b'@'..=b'~').contains(last)).map(|_| count + 3)
        }
        // The GitHub CLI prints the escape character in caret notation.
        [b'^', b'[', b'[', rest @ ..] => {
            let count = parameters(rest);
            matches!(rest.get(count), Some(b'm' | b'K' | b'G')).then_some(count + 4)
        }
        [ESCAPE, b']', rest @ ..] => {
            let end = memchr::memchr2(BELL, ESCAPE, &rest[..rest.len().min(LONGEST_LINK)])?;
            if rest[end] == BELL {
                Some(end + 3)
            } else {
                rest[end..].starts_with(b"\x1b\\").then_some(end + 4)
            }
        }
        [ESCAPE, b'(', b'B', ..] => Some(3),
        [ESCAPE, b'7' | b'8' | b'=' | b'>' | b'M', ..] => Some(2),
        _ => None,
    }
}
