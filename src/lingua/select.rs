//! Decides which units stay.

use super::Options;
use super::render::would_fuse;
use super::unit::{Role, Unit};

/// However much of the rate the pins use up, the other words get this part of their share. Names
/// with no words between them would say nothing.
const LEAST_SHARE: f64 = 0.5;

/// Keeps a chunk's best words, until one does not fit the rate.
pub(super) fn best_words(chunk: &mut [Unit], options: &Options) {
    let pinned: usize = chunk.iter().filter(|unit| unit.is_kept).map(|unit| unit.cost).sum();
    let mut open: Vec<_> = chunk.iter_mut().filter(|unit| unit.role.is_up_to_the_model()).collect();
    open.sort_by(|a, b| b.score.total_cmp(&a.score));
    let tokens: usize = open.iter().map(|unit| unit.cost).sum();

    let mut room = if options.protect {
        let left = options.rate * (tokens + pinned) as f64 - pinned as f64;
        let share = left.max(LEAST_SHARE * options.rate * tokens as f64).round() as usize;
        // No text comes out empty.
        let to_first_word = open.iter().position(|unit| unit.role == Role::Word).unwrap_or(0);
        share.max(open[..=to_first_word].iter().map(|unit| unit.cost).sum())
    } else {
        package_allowance(tokens, options.rate)
    };
    for unit in open {
        let Some(left) = room.checked_sub(unit.cost) else { break };
        (room, unit.is_kept) = (left, true);
    }
}

/// The `llmlingua` package keeps what scores above a whole percentile, one higher than the rate's.
fn package_allowance(tokens: usize, rate: f64) -> usize {
    let percentile = (100.0 * (1.0 - rate) + 1.0) as usize;
    (tokens.saturating_sub(1) * 100_usize.saturating_sub(percentile)).div_ceil(100)
}

/// Mends what the choice of words has left.
pub(super) fn keep_readable(text: &str, units: &mut [Unit]) {
    for sentence in units.split_inclusive_mut(|unit| unit.ends_sentence) {
        drop_stray_marks(sentence);
    }
    keep_apart(text, units);
}

/// Drops the marks that have lost their words.
fn drop_stray_marks(sentence: &mut [Unit]) {
    let mut next_is_kept = false;
    for unit in sentence.iter_mut().rev() {
        unit.is_kept &= unit.role != Role::Opening || next_is_kept;
        next_is_kept = unit.is_kept;
    }
    let (mut previous_is_kept, mut any_is_kept) = (true, false);
    for unit in sentence {
        unit.is_kept &= match unit.role {
            Role::Closing => previous_is_kept && any_is_kept,
            Role::Stop => any_is_kept,
            _ => true,
        };
        previous_is_kept = unit.is_kept;
        any_is_kept |= unit.is_kept;
    }
}

/// Keeps something between neighbours that would read as one, as the numbers of `1个和2` might.
fn keep_apart(text: &str, units: &mut [Unit]) {
    let kept: Vec<_> = (0..units.len()).filter(|&at| units[at].is_kept).collect();
    for pair in kept.windows(2) {
        let (before, after) = (pair[0], pair[1]);
        if would_fuse(text, units[before].range.end..units[after].range.start) {
            let between = units[before + 1..after].iter_mut();
            if let Some(best) = between.max_by(|a, b| a.score.total_cmp(&b.score)) {
                best.is_kept = true;
            }
        }
    }
}
