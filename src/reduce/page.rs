//! Text that is read from the top: a long page keeps its start and the headings of the rest.

use super::clip;
use super::level::Level;
use super::lines::Line;
use super::plan::{MARKER_BYTES, Plan};
use crate::conversation::UNTRUSTED_FENCE;

pub(super) const BUDGET: usize = 12_000;
/// The share of the budget that later headings may take on top of it.
const HEADINGS_SHARE: usize = 4;
const HEADING_BYTES: usize = 200;
const BLOB_ROW_BYTES: usize = 60;
/// A key or a chain of certificates has fewer rows than this.
const BLOB_ROWS: usize = 150;
/// A wrapped blob comes with no more other lines than this, such as its last row and an exit line.
const BLOB_OTHER_LINES: usize = 8;

pub(super) fn plan(lines: &[Line], level: Level) -> Option<Plan> {
    let budget = level.budget(BUDGET);
    if lines.iter().map(|line| line.text.len() + 1).sum::<usize>() <= budget {
        return without_blobs(lines, level);
    }
    let mut left = budget;
    let mut left_for_headings = budget / HEADINGS_SHARE;
    let limits = lines.iter().enumerate().map(|(at, line)| {
        let limit = left.max(HEADING_BYTES);
        if left > 0 {
            left = left.saturating_sub(line.text.len() + 1);
        } else if left_for_headings > 0 && line.text.starts_with('#') {
            left_for_headings = left_for_headings.saturating_sub(line.text.len() + MARKER_BYTES);
        } else if at + 1 < lines.len() && !line.text.contains(UNTRUSTED_FENCE) {
            return None;
        }
        Some(limit)
    });
    let limits: Vec<_> = limits.collect();
    let mut plan = Plan::default();
    plan.pick_lines(
        0..lines.len(),
        |at| limits[at].is_some(),
        |plan, at| clip::line(plan, &lines[at], at, 0, limits[at].unwrap_or_default()),
    );
    Some(plan)
}

/// Base64 that is wrapped into rows, as the `base64` command prints it: only the first row stays.
pub(super) fn without_wrapped_blob(lines: &[Line], level: Level) -> Option<Plan> {
    let is_row = |line: &Line| {
        // A column of hashes has no capitals.
        line.text.len() >= BLOB_ROW_BYTES
            && line.text.bytes().all(|byte| clip::is_base64(&byte))
            && line.text.bytes().any(|byte| matches!(byte, b'A' | b'G'..=b'Z' | b'/'))
    };
    let others = lines.iter().filter(|line| !is_row(line));
    let is_blob = others.take(BLOB_OTHER_LINES + 1).count() <= BLOB_OTHER_LINES;
    if level == Level::Minimal || lines.len() < BLOB_ROWS || !is_blob {
        return None;
    }
    let mut plan = Plan::default();
    let is_shown = |at: usize| at == 0 || !is_row(&lines[at]);
    plan.pick_lines(0..lines.len(), is_shown, |plan, at| plan.line(&lines[at], 0));
    Some(plan)
}

/// Everything but base64 blobs, if there are any.
pub(super) fn without_blobs(lines: &[Line], level: Level) -> Option<Plan> {
    let has_blob = |line: &Line| !clip::cuts(&line.text, usize::MAX).is_empty();
    if level == Level::Minimal || !lines.iter().any(has_blob) {
        return None;
    }
    let mut plan = Plan::default();
    for (at, line) in lines.iter().enumerate() {
        clip::line(&mut plan, line, at, 0, usize::MAX);
    }
    Some(plan)
}
