//! Decides which units stay.

use super::Options;
use super::render::would_fuse;
use super::unit::{Role, Unit};

/// However much of the rate the pins use up, the other words get this part of their share. Names
/// with no words between them would say nothing.
const LEAST_SHARE: f64 = 0.5;

/// Keeps a chunk's best words, until one does not fit the rate.
pub(super) fn best_words(chunk: &mut [Unit], options: &Options) {
    complete_connectives(chunk);
    let total: usize = chunk.iter().map(|unit| unit.cost).sum();
    let pinned: usize = chunk.iter().filter(|unit| unit.is_kept).map(|unit| unit.cost).sum();
    let is_open = |unit: &&mut Unit| unit.role.is_up_to_the_model() && !unit.is_kept;
    let mut open: Vec<_> = chunk.iter_mut().filter(is_open).collect();
    open.sort_by(|a, b| b.score.total_cmp(&a.score));
    let tokens: usize = open.iter().map(|unit| unit.cost).sum();

    let mut room = if options.protect {
        let left = options.rate * total as f64 - pinned as f64;
        let share = left.max(LEAST_SHARE * options.rate * tokens as f64).round() as usize;
        // No text comes out empty.
        let to_a_word = open.iter().position(|unit| unit.role == Role::Word).map_or(0, |at| at + 1);
        share.max(open[..to_a_word].iter().map(|unit| unit.cost).sum())
    } else {
        package_allowance(tokens, options.rate)
    };
    for unit in open {
        let Some(left) = room.checked_sub(unit.cost) else { break };
        (room, unit.is_kept) = (left, true);
    }
}

/// Keeps the best word of each clause that a connective or a qualifier begins, unless the clause has a pin.
fn complete_connectives(chunk: &mut [Unit]) {
    let continues = |unit: &Unit, next: &Unit| !unit.ends_sentence && next.role != Role::Connective;
    for clause in chunk.chunk_by_mut(continues) {
        if clause[0].role == Role::Connective && clause.iter().all(|unit| unit.role != Role::Pinned)
        {
            keep_best(clause.iter_mut().filter(|unit| unit.role == Role::Word));
        }
    }
}

fn keep_best<'a>(units: impl Iterator<Item = &'a mut Unit>) {
    if let Some(best) = units.max_by(|a, b| a.score.total_cmp(&b.score)) {
        best.is_kept = true;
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
        settle_marks(text, sentence);
    }
    keep_apart(text, units);
}

/// Drops the marks that have lost their words, and closes the brackets that stay.
fn settle_marks(text: &str, sentence: &mut [Unit]) {
    let mut next_is_kept = false;
    for unit in sentence.iter_mut().rev() {
        unit.is_kept &= unit.role != Role::Opening || next_is_kept;
        next_is_kept = unit.is_kept;
    }
    let (mut previous_is_kept, mut has_words, mut depth) = (false, false, 0_usize);
    for unit in sentence {
        match unit.role {
            Role::Pause => unit.is_kept &= previous_is_kept,
            Role::Closing => unit.is_kept = depth > 0,
            Role::Stop => unit.is_kept = has_words,
            _ => {}
        }
        previous_is_kept = unit.is_kept;
        if unit.is_kept {
            let part = &text[unit.range.clone()];
            has_words |= part.contains(char::is_alphanumeric);
            depth += part.matches(['(', '（']).count();
            depth = depth.saturating_sub(part.matches([')', '）']).count());
        }
    }
}

/// Keeps something between neighbours that would read as one, as the numbers of `1，2` would.
fn keep_apart(text: &str, units: &mut [Unit]) {
    let fuse = |pair: &[&Unit]| would_fuse(text, pair[0].range.end..pair[1].range.start);
    let any_fuse = |span: &[Unit]| {
        span.iter().filter(|unit| unit.is_kept).collect::<Vec<_>>().windows(2).any(fuse)
    };
    let kept: Vec<_> = (0..units.len()).filter(|&at| units[at].is_kept).collect();
    for pair in kept.windows(2) {
        let span = &mut units[pair[0]..=pair[1]];
        if any_fuse(span) {
            keep_best(span.iter_mut().filter(|unit| !unit.is_kept));
        }
        if any_fuse(span) {
            span.iter_mut().for_each(|unit| unit.is_kept = true);
        }
    }
}
