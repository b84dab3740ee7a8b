//! How much a sentence says. Mostly that is how rare its words are in the conversation, which
//! needs no knowledge of the language.

use rustc_hash::FxHashMap;

use super::facts::{Fact, Word};
use super::note::{Excerpt, Note};
use super::timeline::Timeline;
use crate::text::Mood;

/// A word that has been said three times this often counts for half.
const FAMILIAR: f32 = 4.0;
/// What any sentence spends on being one, so that "Wow!" is not dense with news.
const TOKENS_PER_SENTENCE: f32 = 8.0;
/// Brings an ordinary statement to about 1.
const SCALE: f32 = 3.0;

pub(super) struct Information {
    times_said: FxHashMap<Fact, u32>,
}

impl Information {
    pub fn new(timeline: &Timeline) -> Self {
        let mut times_said = FxHashMap::default();
        for note in timeline.entries.iter().map(|entry| entry.note) {
            for word in note.excerpts.iter().flat_map(|excerpt| note.words_in(excerpt)) {
                *times_said.entry(word.fact).or_default() += 1;
            }
        }
        Self { times_said }
    }

    pub fn of(&self, note: &Note, sentence: &Excerpt) -> f32 {
        let news: f32 = note.words_in(sentence).iter().map(|word| self.news_in(word)).sum();
        let mood = match sentence.mood {
            Mood::Personal => 2.0,
            Mood::Plain => 1.0,
            Mood::Question => 0.5,
        };
        SCALE * mood * news / (sentence.tokens as f32 + TOKENS_PER_SENTENCE)
    }

    /// From 1 for a word that is new, towards 0 for one that is everywhere.
    pub fn rarity(&self, word: Fact) -> f32 {
        let times = self.times_said.get(&word).copied().unwrap_or_default() as f32;
        1.0 / (1.0 + times / FAMILIAR).sqrt()
    }

    fn news_in(&self, word: &Word) -> f32 {
        self.rarity(word.fact) * if word.is_specific { 2.0 } else { 1.0 }
    }
}
