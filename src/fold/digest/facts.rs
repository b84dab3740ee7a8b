//! The things that a later step can depend on: a line, a name, a word.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use crate::text::{is_filler, words};

const NAME_BYTES: std::ops::RangeInclusive<usize> = 5..=160;

/// Equal texts give equal facts, so a fact that is in the digest once is not needed twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct Fact(u64);

impl Fact {
    pub fn of(text: &str) -> Self {
        Self(xxhash_rust::xxh3::xxh3_64(text.trim().as_bytes()))
    }

    /// A path is the same name however much of its start is given.
    pub fn of_name(name: &str) -> Self {
        Self::of(name.rmatch_indices('/').nth(1).map_or(name, |(at, _)| &name[at + 1..]))
    }

    /// This fact as it holds for one subject, such as a line in one file.
    pub fn within(self, subject: Self) -> Self {
        Self(FxBuildHasher.hash_one((self, subject)))
    }
}

/// The identifiers, paths and ids in `text`: what a model has to see, because it cannot guess it.
pub(super) fn names(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !(c.is_ascii_alphanumeric() || matches!(c, '_' | '.' | '-' | '/' | '@')))
        .map(|token| token.trim_end_matches(['.', '-', '/', '@']).trim_start_matches('-'))
        .map(|token| token.strip_prefix("//").or(token.strip_prefix("...")).unwrap_or(token))
        .filter(|token| NAME_BYTES.contains(&token.len()) && is_name(token.as_bytes()))
}

fn is_name(token: &[u8]) -> bool {
    let digits = token.iter().filter(|byte| byte.is_ascii_digit()).count();
    if !token.iter().any(u8::is_ascii_alphabetic) {
        return digits >= 6 && digits == token.len();
    }
    let has_hump =
        token.windows(2).any(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
    digits > 0 || has_hump || token[1..].iter().any(|byte| matches!(byte, b'_' | b'.' | b'/'))
}

/// A word of prose.
#[derive(Clone, Copy, Debug)]
pub(super) struct Word {
    pub fact: Fact,
    /// A number, or a capitalised word in mid-sentence: a date, an amount, a person, a place.
    pub is_specific: bool,
}

/// The words of a sentence that carry meaning.
pub(super) fn content_words(sentence: &str) -> impl Iterator<Item = Word> {
    words(sentence).enumerate().filter(|(_, word)| !is_filler(word)).map(|(place, word)| Word {
        fact: Fact::of(&word.to_lowercase()),
        is_specific: place > 0 && word.starts_with(|c: char| c.is_numeric() || c.is_uppercase()),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_what_cannot_be_guessed() {
        let text = "Well-known: call parseRow(src/run.ts) with RETRY_LIMIT for order 48213377, e.g. at 10.5.";
        assert_eq!(
            names(text).collect::<Vec<_>>(),
            ["parseRow", "src/run.ts", "RETRY_LIMIT", "48213377"]
        );
        assert_eq!(Fact::of_name("/home/app/src/run.ts"), Fact::of_name("src/run.ts"));
    }
}
