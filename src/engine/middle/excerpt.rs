//! Keeps the pieces of a text that are worth most, in their order, and marks the gaps.

use std::cmp::Reverse;
use std::ops::Range;

use ordered_float::OrderedFloat;

use super::Ratio;

/// The worth of a piece that stays whatever the ratio.
pub(super) const PINNED: f32 = f32::MAX;
/// The worth of code, which stays and is no part of what the ratio applies to.
pub(super) const CODE: f32 = f32::INFINITY;

/// A sentence or a line.
pub(super) struct Piece {
    pub span: Range<usize>,
    /// The highest is taken first, and the earlier of two equals. At 0 it is never taken.
    pub worth: f32,
    /// The position of an earlier piece without which this one would be misread.
    pub heading: Option<usize>,
}

/// About `ratio` of `text`, with what `mark` says of each stretch that is left out in its place.
pub(super) fn excerpt(
    text: &str,
    pieces: &[Piece],
    ratio: Ratio,
    mark: fn(&str) -> String,
) -> String {
    let is_kept = choose(pieces, ratio, mark("").len());
    let mut shortened = String::new();
    let (mut position, mut copied) = (0, 0);
    for run in is_kept.chunk_by(|one, next| one == next) {
        let span = pieces[position].span.start..pieces[position + run.len() - 1].span.end;
        position += run.len();
        let marker = (!run[0]).then(|| mark(&text[span.clone()]));
        if let Some(marker) = marker.filter(|marker| marker.len() < span.len()) {
            shortened.extend([&text[copied..span.start], &marker]);
            copied = span.end;
        }
    }
    shortened + &text[copied..]
}

/// It stops at the piece that would take it further from the ratio, but never takes none.
fn choose(pieces: &[Piece], ratio: Ratio, gap_bytes: usize) -> Vec<bool> {
    let size = |piece: &Piece| if piece.worth == CODE { 0 } else { piece.span.len() };
    let budget = ratio.of(pieces.iter().map(size).sum());
    let mut order: Vec<_> = (0..pieces.len()).filter(|&at| pieces[at].worth > 0.0).collect();
    order.sort_by_key(|&at| Reverse(OrderedFloat(pieces[at].worth)));

    let mut is_kept = vec![false; pieces.len()];
    let mut spent = 0;
    for best in order {
        let with_headings = std::iter::successors(Some(best), |&at| pieces[at].heading);
        let wanted: Vec<_> = with_headings.take_while(|&at| !is_kept[at]).collect();
        let splits_a_gap =
            !is_kept[best.saturating_sub(1)..pieces.len().min(best + 2)].contains(&true);
        let bytes: usize = wanted.iter().map(|&at| size(&pieces[at])).sum();
        let cost = bytes + if splits_a_gap && bytes > 0 { gap_bytes } else { 0 };
        if pieces[best].worth < PINNED && spent > 0 && spent + cost / 2 > budget {
            break;
        }
        spent += cost;
        wanted.into_iter().for_each(|at| is_kept[at] = true);
    }
    is_kept
}
