//! Ranks the passages of one conversation for a query, by BM25 over stemmed words.
//!
//! It scans instead of keeping an index: results are archived on a turn's path and searched
//! seldom, and a word's rarity should be judged within this conversation alone.

use super::terms::{MAX_TERMS, Matcher, TermSet, members};
use crate::archive::Original;
use crate::conversation::Role;
use crate::reference::date_of;
use crate::text::{Mood, sentences, slices};

const PASSAGE_BYTES: usize = 400;
/// How much of a term's weight a passage gets when the term is only in the rest of its message,
/// or in the messages one, two and three away: an answer seldom repeats its question's words.
const FROM_SAME_MESSAGE: f32 = 0.35;
const FROM_NEIGHBOURS: [f32; 3] = [0.4, 0.25, 0.15];

const CROWDING: f32 = 0.3;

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
    // A query may say who said it, or in which month.
    let labels: Vec<_> =
        originals.iter().map(|original| matcher.terms_in(&label(original))).collect();
    let mut passages = Vec::new();
    let mut in_source = vec![0; originals.len()];
    for (source, original) in originals.iter().enumerate() {
        for (line, text) in split(original) {
            let terms = matcher.terms_in(text);
            in_source[source] |= terms;
            passages.push(Passage { source, line, text, score: 0.0, terms });
        }
    }
    let weights =
        Weights::new(passages.iter().map(|passage| passage.terms | labels[passage.source]));
    // A long message holds every word somewhere, so it says little about one passage.
    let context = |source: usize, known: TermSet| {
        weights.of(in_source[source] & !known)
            * shortness(originals[source].text.len(), 600).min(1.0)
    };

    let phrase = query.trim().trim_matches(['"', '\'', '`']);
    for passage in &mut passages {
        let Passage { source, terms, text, .. } = *passage;
        let Original { tag, text: whole, .. } = &originals[source];
        let own = weights.of(terms) * shortness(text.len(), 200);
        let exact = if text.contains(phrase) && !phrase.is_empty() { own + 1.0 } else { 0.0 };
        if own + exact == 0.0 && whole.len() > PASSAGE_BYTES {
            continue;
        }
        let mut score = own + exact + FROM_SAME_MESSAGE * context(source, terms);
        for (distance, share) in (1..).zip(FROM_NEIGHBOURS).filter(|_| tag.role != Role::Tool) {
            let sides = [
                source.checked_sub(distance),
                Some(source + distance)
                    .filter(|&at| originals.get(at).is_some_and(Original::is_message)),
            ];
            score += share
                * sides.into_iter().flatten().map(|at| context(at, terms)).fold(0.0, f32::max);
        }
        passage.score = (score + weights.of(labels[source] & !terms)) * authority(tag.role, text);
    }
    passages.retain(|passage| passage.score > 0.0);
    sort(&mut passages);
    // A second hit in one original adds less than a first in another, which it may be hiding.
    let mut hits_in = vec![0.0_f32; originals.len()];
    for passage in &mut passages {
        hits_in[passage.source] += 1.0;
        passage.score /= hits_in[passage.source].powf(CROWDING);
    }
    sort(&mut passages);
    passages
}

/// The best first, and of equals the latest.
pub(super) fn sort(passages: &mut [Passage]) {
    passages.sort_by(|a, b| b.score.total_cmp(&a.score).then(b.source.cmp(&a.source)));
}

fn label(original: &Original) -> String {
    let month = date_of(original.at).map(|date| date.strftime("%B %Y").to_string());
    format!("{} {}", original.sender.as_deref().unwrap_or_default(), month.unwrap_or_default())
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

/// The agent often restates what the user said, and a question has the words without the answer.
fn authority(role: Role, text: &str) -> f32 {
    let by_mood = || match Mood::of(text) {
        Mood::Personal => 1.3,
        Mood::Plain => 1.0,
        Mood::Question => 0.7,
    };
    match role {
        Role::User => 1.2 * by_mood(),
        Role::Assistant => by_mood(),
        _ => 1.0,
    }
}

/// Each term's inverse document frequency.
struct Weights([f32; MAX_TERMS]);

impl Weights {
    fn new(passages: impl ExactSizeIterator<Item = TermSet>) -> Self {
        let total = passages.len() as f32;
        let mut counts = [0.0_f32; MAX_TERMS];
        for term in passages.flat_map(members) {
            counts[term] += 1.0;
        }

        Self(counts.map(|count| (1.0 + (total - count + 0.5) / (count + 0.5)).ln()))
    }

    fn of(&self, terms: TermSet) -> f32 {
        members(terms).map(|term| self.0[term]).sum()
    }
}
