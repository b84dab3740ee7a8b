//! Divides a budget fairly among the files of a search or a diff, or the folders of a listing.

use super::plan::MARKER_BYTES;

/// The most that any one claim may take so that all together fit in `budget`. Small claims are
/// met in full, and the large ones share what is left equally.
pub(super) fn fair_share(mut claims: Vec<usize>, mut budget: usize) -> usize {
    claims.sort_unstable();
    for (at, &claim) in claims.iter().enumerate() {
        let share = budget / (claims.len() - at);
        if claim > share {
            return share;
        }
        budget -= claim;
    }
    usize::MAX
}

/// Shows each run of hidden lines that is hardly longer than its marker would be.
pub(super) fn fill_small_gaps(shown: &mut [bool], size: impl Fn(usize) -> usize) {
    let mut start = 0;
    for run in shown.chunk_by_mut(|a, b| a == b) {
        if (start..start + run.len()).map(&size).sum::<usize>() <= 2 * MARKER_BYTES {
            run.fill(true);
        }
        start += run.len();
    }
}

#[cfg(test)]
mod tests {
    use super::fair_share;

    #[test]
    fn large_claims_share_what_small_ones_leave() {
        assert_eq!(fair_share(vec![500, 10, 900, 30], 240), 100);
        assert_eq!(fair_share(vec![10, 30], 240), usize::MAX);
    }
}
