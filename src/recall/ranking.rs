//! Ranks the passages of one conversation for a query, by BM25 over stemmed words.
//!
//! It scans instead of keeping an index: results are archived on a turn's path and searched
//! seldom, and a word's rarity should be judged within this conversation alone.

use rust_stemmers::{Algorithm, Stemmer};
use rustc_hash::FxHashMap;

use crate::archive::Original;
use crate::conversation::Role;
use crate::text::{sentences, slices, words};

const PASSAGE_BYTES: usize = 400;
/// Words of a query beyond this many are ignored.
const MAX_TERMS: usize = TermSet::BITS as usize;
/// How much of a term's weight a passage gets from the rest of its message, and from the
/// messages on either side: an answer seldom repeats the words of its question.
const FROM_SAME_MESSAGE: f32 = 0.35;
const FROM_NEIGHBOUR: f32 = 0.3;

/// Bit `n` stands for the query's term `n`.
type TermSet = u64;

/// A line of an original, or a sentence of a long line.
pub(super) struct Passage<'a> {
    /// Which original it is from.
    pub source: usize,
    /// From 1.
    pub line: usize,
    pub text: &'a str,
    pub score: f32,
    terms: TermSet,
}

/// The passages that bear on `query`, the best first. The query has no syntax: it is only words.
pub(super) fn rank<'a>(originals: &'a [Original], query: &str) -> Vec<Passage<'a>> {
    let mut matcher = Matcher::new(query);
    let mut passages: Vec<_> = originals
        .iter()
        .enumerate()
        .flat_map(|(source, original)| {
            split(original).map(move |(line, text)| (source, line, text))
        })
        .map(|(source, line, text)| Passage {
            source,
            line,
            text,
            score: 0.0,
            terms: matcher.terms_in(text),
        })
        .collect();

    let weights = Weights::new(&passages);
    let mut in_source: Vec<TermSet> = vec![0; originals.len()];
    for passage in &passages {
        in_source[passage.source] |= passage.terms;
    }
    let phrase = query.trim().trim_matches(['"', '\'', '`']);
    for passage in &mut passages {
        let source = passage.source;
        let own = weights.of(passage.terms) * shortness(passage.text.len(), 200);
        let exact =
            if passage.text.contains(phrase) && !phrase.is_empty() { own + 1.0 } else { 0.0 };
        // A long message holds every word somewhere, so it says little about one passage.
        let context = |source: usize, known: TermSet| {
            weights.of(in_source[source] & !known)
                * shortness(originals[source].text.len(), 600).min(1.0)
        };
        let role = originals[source].tag.role;
        let neighbours =
            [source.checked_sub(1), Some(source + 1).filter(|&next| next < originals.len())];
        let beside = neighbours.into_iter().flatten().filter(|_| role != Role::Tool);
        let beside = beside.map(|other| context(other, passage.terms)).fold(0.0, f32::max);
        let around = FROM_SAME_MESSAGE * context(source, passage.terms) + FROM_NEIGHBOUR * beside;
        let is_candidate = own + exact > 0.0 || originals[source].text.len() <= PASSAGE_BYTES;
        passage.score = if is_candidate { (own + exact + around) * authority(role) } else { 0.0 };
    }
    passages.retain(|passage| passage.score > 0.0);
    passages.sort_by(|a, b| b.score.total_cmp(&a.score).then(b.source.cmp(&a.source)));
    passages
}

fn split(original: &Original) -> impl Iterator<Item = (usize, &str)> {
    let lines = (1..).zip(original.text.lines()).filter(|(_, line)| !line.trim().is_empty());
    lines.flat_map(|(number, line)| {
        let is_prose = original.tag.role != Role::Tool && line.len() > PASSAGE_BYTES;
        let prose = is_prose.then(|| sentences(line, PASSAGE_BYTES));
        let other = (!is_prose).then(|| slices(line, PASSAGE_BYTES));
        let pieces = prose.into_iter().flatten().chain(other.into_iter().flatten());
        pieces.map(move |text| (number, text))
    })
}

/// BM25's correction for length, mild, for a term that occurs once.
fn shortness(bytes: usize, usual: usize) -> f32 {
    1.0 / (0.85 + 0.15 * bytes as f32 / usual as f32)
}

/// The agent often restates what the user said; the user's own words are the source.
fn authority(role: Role) -> f32 {
    if role == Role::User { 1.2 } else { 1.0 }
}

/// Each term's inverse document frequency.
struct Weights([f32; MAX_TERMS]);

impl Weights {
    fn new(passages: &[Passage]) -> Self {
        let mut counts = [0.0_f32; MAX_TERMS];
        for term in passages.iter().flat_map(|passage| members(passage.terms)) {
            counts[term] += 1.0;
        }
        let total = passages.len() as f32;
        Self(counts.map(|count| (1.0 + (total - count + 0.5) / (count + 0.5)).ln()))
    }

    fn of(&self, terms: TermSet) -> f32 {
        members(terms).map(|term| self.0[term]).sum()
    }
}

fn members(mut set: TermSet) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let term = (set != 0).then(|| set.trailing_zeros() as usize);
        set &= set.wrapping_sub(1);
        term
    })
}

/// Finds the query's terms in text, looking at each distinct word once.
struct Matcher<'a> {
    stemmer: Stemmer,
    stems: Vec<String>,
    known: FxHashMap<&'a str, TermSet>,
}

impl<'a> Matcher<'a> {
    fn new(query: &str) -> Self {
        let stemmer = Stemmer::create(Algorithm::English);
        let mut matcher = Self { stemmer, stems: Vec::new(), known: FxHashMap::default() };
        let has_content = words(query).any(|word| !crate::text::is_filler(word));
        for word in words(query).filter(|word| !(has_content && crate::text::is_filler(word))) {
            for stem in matcher.stems_of(word) {
                if matcher.stems.len() < MAX_TERMS && !matcher.stems.contains(&stem) {
                    matcher.stems.push(stem);
                }
            }
        }
        matcher
    }

    fn terms_in(&mut self, text: &'a str) -> TermSet {
        let mut found = 0;
        for word in words(text) {
            found |= self.known.get(word).copied().unwrap_or_else(|| {
                let terms = self.terms_of(word);
                self.known.insert(word, terms);
                terms
            });
        }
        found
    }

    fn terms_of(&self, word: &str) -> TermSet {
        let stems = self.stems_of(word);
        let terms = self.stems.iter().enumerate().filter(|(_, stem)| stems.contains(stem));
        terms.fold(0, |set, (term, _)| set | 1 << term)
    }

    /// The word's stem and, for `parseRow`, those of `parse` and `row` too.
    fn stems_of(&self, word: &str) -> Vec<String> {
        let stem = |word: &str| self.stemmer.stem(&word.to_lowercase()).into_owned();
        let is_hump = |&at: &usize| {
            word.as_bytes()[at - 1].is_ascii_lowercase() && word.as_bytes()[at].is_ascii_uppercase()
        };
        let mut stems = vec![stem(word)];
        let mut start = 0;
        for end in (1..word.len()).filter(is_hump) {
            stems.push(stem(&word[start..end]));
            start = end;
        }
        stems.extend((start > 0).then(|| stem(&word[start..])));
        stems
    }
}
