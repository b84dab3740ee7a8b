//! The pieces of a text that stay or go whole.

use std::ops::Range;
use std::sync::LazyLock;

use super::LinguaError;
use super::vocabulary::Vocabulary;
use crate::meter::Encoding;
use crate::text::{range_of, slices};

/// The most tokens that the model reads of one unit. BERT gives up on a longer word anyway.
pub(super) const MOST_IDS: usize = 100;

/// The tokenizer needs some hundred times the memory of what it is given at once.
const SLICE_BYTES: usize = 1 << 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    /// Stays if it scores well.
    Word,
    /// A comma or the like. Stays if it scores well and the word before it stays.
    Pause,
    /// An opening bracket. Stays if it scores well and the word after it stays.
    Opening,
    /// A closing bracket. Stays if one is open.
    Closing,
    /// The end of a sentence. Stays if any of the sentence does.
    Stop,
    /// Always stays, and uses up part of the rate.
    Pinned,
    /// Is pinned, and keeps a word to lead to.
    Connective,
    /// Code, a table or a negated statement. It stays whole, and the rate does not apply to it.
    Block,
    /// Goes: a quote or emphasis, or without protection a word that the model cannot read.
    Noise,
}

#[derive(Clone, Debug)]
pub(super) struct Unit {
    pub range: Range<usize>,
    pub role: Role,
    /// What the model reads of it.
    pub ids: Vec<u32>,
    /// Its share of the rate, in tokens.
    pub cost: usize,
    /// Whether it is the last of a sentence or a line.
    pub ends_sentence: bool,
    pub score: f32,
    pub is_kept: bool,
}

impl Role {
    pub fn is_up_to_the_model(self) -> bool {
        matches!(self, Self::Word | Self::Pause | Self::Opening)
    }
}

impl Unit {
    pub fn new(range: Range<usize>, role: Role, mut ids: Vec<u32>, cost: usize) -> Self {
        ids.truncate(MOST_IDS);
        let is_kept = matches!(role, Role::Stop | Role::Pinned | Role::Connective | Role::Block);
        Self { range, role, ids, cost, ends_sentence: false, score: 0.0, is_kept }
    }
}

/// The tokens that a rate is a share of: cl100k's, as in the `llmlingua` package.
pub fn count_tokens(text: &str) -> usize {
    static CL100K: LazyLock<Encoding> =
        LazyLock::new(|| Encoding::named("cl100k").expect("it is built in"));
    CL100K.count(text)
}

/// The words of `text` as the `llmlingua` package sees them, with nothing protected.
pub(super) fn bare_words(text: &str, vocabulary: &Vocabulary) -> Result<Vec<Unit>, LinguaError> {
    let mut units = Vec::new();
    for slice in slices(text, SLICE_BYTES) {
        for (place, ids) in vocabulary.words(slice)? {
            let word = &slice[place];
            let (role, cost) = match vocabulary.knows(&ids) {
                true => (Role::Word, count_tokens(word)),
                false => (Role::Noise, 0),
            };
            let unit = Unit::new(range_of(word, text), role, ids, cost);
            units.push(Unit { ends_sentence: word == ".", ..unit });
        }
    }
    Ok(units)
}
