//! Spends a budget on the lines that are worth most, counting the markers between them.

use super::score::PINNED;
use crate::reduce::plan::MARKER_BYTES;

/// Which lines to show, of those worth more than `floor`. `cost` gives a line's size in bytes.
pub(super) fn choose(
    scores: &[f32],
    floor: f32,
    budget: usize,
    cost: impl Fn(usize) -> usize,
) -> Vec<bool> {
    let mut candidates: Vec<_> = (0..scores.len()).filter(|&at| scores[at] > floor).collect();
    candidates.sort_by(|&a, &b| scores[b].total_cmp(&scores[a]));

    let mut shown = vec![false; scores.len()];
    let mut spent = 0;
    for at in candidates {
        if shown[at] {
            continue;
        }
        let (before, bytes_before) = bridge(&shown, (0..at).rev(), &cost);
        let (after, bytes_after) = bridge(&shown, at + 1..scores.len(), &cost);
        // The line splits one gap in two, each of which is bridged or needs a marker.
        let total = (spent + cost(at) + bytes_before + bytes_after).saturating_sub(MARKER_BYTES);
        if total <= budget || scores[at] >= PINNED {
            shown[at - before..=at + after].fill(true);
            spent = total;
        } else if spent + MARKER_BYTES * 4 > budget {
            break;
        }
    }
    shown
}

/// How many of the hidden `neighbours` to show because a marker would cost more than they do,
/// and the bytes that they or the marker take.
fn bridge(
    shown: &[bool],
    neighbours: impl Iterator<Item = usize>,
    cost: impl Fn(usize) -> usize,
) -> (usize, usize) {
    let (mut count, mut bytes) = (0, 0);
    for at in neighbours.take_while(|&at| !shown[at]) {
        count += 1;
        bytes += cost(at);
        if bytes > MARKER_BYTES + MARKER_BYTES / 2 {
            return (0, MARKER_BYTES);
        }
    }
    (count, bytes)
}
