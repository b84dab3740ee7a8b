//! A query's terms, and finding them in text whatever their case, inflection or naming style.

use rustc_hash::FxHashMap;

use crate::text::{humps, is_filler, stem, words};

/// Bit `n` stands for the query's term `n`.
pub(super) type TermSet = u64;

/// Words of a query beyond this many are ignored.
pub(super) const MAX_TERMS: usize = TermSet::BITS as usize;

pub(super) fn members(mut set: TermSet) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let term = (set != 0).then(|| set.trailing_zeros() as usize);
        set &= set.wrapping_sub(1);
        term
    })
}

/// Finds the query's terms in text, looking at each distinct word once.
pub(super) struct Matcher {
    stems: Vec<String>,
    known: FxHashMap<Box<str>, TermSet>,
}

impl Matcher {
    pub fn new(query: &str) -> Self {
        let mut matcher = Self { stems: Vec::new(), known: FxHashMap::default() };
        let has_content = words(query).any(|word| !is_filler(word));
        for word in words(query).filter(|word| !(has_content && is_filler(word))) {
            for stem in stems_of(word) {
                if matcher.stems.len() < MAX_TERMS && !matcher.stems.contains(&stem) {
                    matcher.stems.push(stem);
                }
            }
        }
        matcher
    }

    pub fn terms_in(&mut self, text: &str) -> TermSet {
        let mut found = 0;
        for word in words(text) {
            found |= self.known.get(word).copied().unwrap_or_else(|| {
                let terms = self.terms_of(word);
                self.known.insert(word.into(), terms);
                terms
            });
        }
        found
    }

    fn terms_of(&self, word: &str) -> TermSet {
        let stems = stems_of(word);
        let terms = self.stems.iter().enumerate().filter(|(_, stem)| stems.contains(stem));
        terms.fold(0, |set, (term, _)| set | 1 << term)
    }
}

/// The word's stem and, for `parseRow`, those of `parse` and `row` too.
fn stems_of(word: &str) -> Vec<String> {
    let parts = humps(word).filter(|part| part.len() < word.len());
    std::iter::once(word).chain(parts).map(stem).collect()
}
