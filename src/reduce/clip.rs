//! Shortens a line that is too long to be read, keeping its ends and any words of failure.

use std::ops::Range;

use super::lines::Line;
use super::plan::{MARKER_BYTES, Plan, Unit};
use super::signal::{Severity, strongest_cue};

/// The shortest run of base64 that is taken for a blob. Keys, hashes and tokens are shorter.
const BLOB_BYTES: usize = 2_000;
/// How much of a blob is shown: enough to tell the file type.
const BLOB_SHOWN_BYTES: usize = 24;

/// Shows line number `index` from the offset `start`, cut to about `limit` bytes.
pub(super) fn line(plan: &mut Plan, line: &Line, index: usize, start: usize, limit: usize) {
    let text = line.text.get(start..).unwrap_or_default();
    let mut shown_to = 0;
    for cut in cuts(text, limit) {
        plan.part(line, start + shown_to..start + cut.start);
        plan.gap(text[cut.clone()].chars().count(), Unit::Char, index..index + 1);
        shown_to = cut.end;
    }
    plan.line(line, start + shown_to);
}

/// The parts to leave out of `text` so that about `limit` bytes remain, in order.
pub(super) fn cuts(text: &str, limit: usize) -> Vec<Range<usize>> {
    let blobs = blobs(text);
    let remaining = text.len() - blobs.iter().map(Range::len).sum::<usize>();
    if remaining + blobs.len() * MARKER_BYTES <= limit.saturating_add(2 * MARKER_BYTES) {
        return blobs;
    }
    let (head_end, tail_start) = (limit * 2 / 3, text.len().saturating_sub(limit / 3));
    let mut cuts = Vec::new();
    match strongest_cue(text) {
        (severity, at) if severity >= Severity::Failure && (head_end..tail_start).contains(&at) => {
            cuts.push(limit / 3..at - limit / 6);
            cuts.push(at + limit / 3..tail_start);
        }
        _ => cuts.push(head_end..tail_start),
    }
    cuts.retain(|cut| cut.len() > MARKER_BYTES);
    let whole_chars =
        |cut: Range<usize>| text.floor_char_boundary(cut.start)..text.floor_char_boundary(cut.end);
    cuts.into_iter().map(whole_chars).collect()
}

pub(super) fn is_base64(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || b"+/=".contains(byte)
}

/// The runs of base64 in `text`, less their first few bytes.
fn blobs(text: &str) -> Vec<Range<usize>> {
    if text.len() < BLOB_BYTES {
        return Vec::new();
    }
    let mut start = 0;
    let blob = |run: &[u8]| {
        let blob = start + BLOB_SHOWN_BYTES..start + run.len();
        start += run.len() + 1;
        (run.len() >= BLOB_BYTES).then_some(blob)
    };
    text.as_bytes().split(|byte| !is_base64(byte)).filter_map(blob).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_falls_between_characters_at_every_limit() {
        let filler = "zß語🦀".repeat(60);
        for text in [filler.repeat(2), format!("{filler} fatal: no room {filler}")] {
            assert!(!cuts(&text, 300).is_empty());
            for limit in 0..=text.len() {
                let ends: Vec<_> =
                    cuts(&text, limit).iter().flat_map(|cut| [cut.start, cut.end]).collect();
                assert!(ends.is_sorted(), "{ends:?} at {limit}");
                assert!(ends.iter().all(|&at| text.is_char_boundary(at)), "{ends:?} at {limit}");
            }
        }
    }
}
