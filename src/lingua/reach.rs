//! Extends pins to the words without which they would say something else.

use std::ops::Range;

use super::pins::Pin;
use super::unit::Role;

/// A word this short before a figure may be half of a bound, as in `up to` or `at least`.
const SHORT_WORD_BYTES: usize = 5;

/// A unit before the model has read it.
pub(super) struct Piece {
    pub range: Range<usize>,
    pub role: Role,
    pub pin: Option<Pin>,
}

pub(super) fn extend_pins(text: &str, mut pieces: Vec<Piece>) -> Vec<Piece> {
    for at in 0..pieces.len() {
        if pieces[at].pin == Some(Pin::Figure) {
            pin_neighbours(text, &mut pieces, at);
        }
    }
    join_negations(text, pieces)
}

/// Pins a figure's bound and its unit: `under 200 ms`.
fn pin_neighbours(text: &str, pieces: &mut [Piece], at: usize) {
    let (before, rest) = pieces.split_at_mut(at);
    let is_said = |piece: &&mut Piece| !matches!(piece.role, Role::Noise | Role::Opening);
    for piece in before.iter_mut().rev().filter(is_said).take(2) {
        let is_short = piece.range.len() <= SHORT_WORD_BYTES;
        if !pin_word(piece) || !is_short {
            break;
        }
    }
    if text[rest[0].range.clone()].ends_with(char::is_alphanumeric) {
        rest[1..].iter_mut().find(is_said).map(pin_word);
    }
}

/// Whether it is a word.
fn pin_word(piece: &mut Piece) -> bool {
    if piece.role == Role::Word {
        piece.role = Role::Pinned;
    }
    matches!(piece.role, Role::Pinned | Role::Connective)
}

/// Makes one block of each negation, from the start of its clause to the end of its sentence.
/// What is denied may stand on either side of it, and far away.
fn join_negations(text: &str, pieces: Vec<Piece>) -> Vec<Piece> {
    let mut joined: Vec<Piece> = Vec::with_capacity(pieces.len());
    let mut pieces = pieces.into_iter().peekable();
    while let Some(mut piece) = pieces.next() {
        if piece.pin == Some(Pin::Negation) {
            while let Some(previous) = joined.pop_if(|last| !ends_clause(text, last, &piece)) {
                piece.range.start = previous.range.start;
            }
            let start = piece.range.start;
            while let Some(next) = pieces.next_if(|next| !ends_sentence(text, &piece, next)) {
                piece = next;
            }
            piece = Piece { range: start..piece.range.end, role: Role::Block, pin: None };
        }
        joined.push(piece);
    }
    joined
}

fn ends_clause(text: &str, piece: &Piece, next: &Piece) -> bool {
    matches!(piece.role, Role::Pause | Role::Stop | Role::Block) || ends_sentence(text, piece, next)
}

/// A line that goes on in lower case was only wrapped.
fn ends_sentence(text: &str, piece: &Piece, next: &Piece) -> bool {
    let (part, rest) = (&text[piece.range.clone()], &text[next.range.start..]);
    let seems_to_end =
        part.ends_with(['.', '!', '?']) || text[piece.range.end..next.range.start].contains('\n');
    piece.role == Role::Stop && !part.ends_with([':', '：', '、'])
        || seems_to_end && !rest.starts_with(char::is_lowercase)
}
