//! The things that a later step can depend on: a line, a name, a word.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use crate::text::{humps, is_filler, words};

const TIMES: &[&str] = &[
    "yesterday",
    "tomorrow",
    "tonight",
    "ago",
    "last",
    "next",
    "week",
    "weekend",
    "month",
    "year",
];

/// Equal texts give equal facts, so a fact that is in the digest once is not needed twice.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(crate) struct Fact(u64);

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

/// A word of prose.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Word {
    pub fact: Fact,
    /// A time, a number, or a capitalised word in mid-sentence: a person, a place.
    pub is_specific: bool,
}

/// The words of a sentence that carry meaning.
pub(crate) fn content_words(sentence: &str) -> impl Iterator<Item = Word> {
    words(sentence).enumerate().filter(|(_, word)| !is_filler(word)).map(|(place, word)| Word {
        fact: Fact::of(&word.to_lowercase()),
        is_specific: TIMES.iter().any(|time| time.eq_ignore_ascii_case(word))
            || (place > 0 && word.starts_with(|c: char| c.is_numeric() || c.is_uppercase())),
    })
}

/// The words in a line of code, as a person would say them: `parseRow` has "parse".
pub(super) fn code_words(line: &str) -> impl Iterator<Item = Word> {
    words(line).flat_map(humps).filter(|word| word.len() > 3).flat_map(content_words)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_is_one_name_however_much_of_it_is_given() {
        assert_eq!(Fact::of_name("/home/app/src/run.ts"), Fact::of_name("src/run.ts"));
    }
}
