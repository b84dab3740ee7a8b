//! What the coming turn is likely to be about, as multipliers of worth.

use rustc_hash::{FxHashMap, FxHashSet};

use super::facts::{Fact, content_words, names};
use super::note::{Excerpt, Kind, Note};
use super::timeline::{Entry, Timeline};

const FOR_NAMED_FILE: f32 = 2.0;
/// What each shared name or word, and each turn in which a file was changed, adds; and how many
/// of them count.
const PER_NAME: (f32, usize) = (3.0, 2);
const PER_WORD: (f32, usize) = (0.15, 4);
const PER_TURN_CHANGED: (f32, usize) = (1.0, 4);

pub(super) struct Focus {
    /// From the new prompt, and from the answer that it replies to.
    names: FxHashSet<Fact>,
    /// From the new prompt.
    words: FxHashSet<Fact>,
    /// The turns in which each file was changed.
    changed: FxHashMap<Fact, FxHashSet<usize>>,
}

impl Focus {
    pub fn new(timeline: &Timeline, prompt: &str) -> Self {
        let mut changed = FxHashMap::<_, FxHashSet<_>>::default();
        let changes =
            timeline.entries.iter().filter(|entry| matches!(entry.note.kind, Kind::Change { .. }));
        for (file, turn) in changes.filter_map(|entry| Some((entry.file()?, entry.turn))) {
            changed.entry(file).or_default().insert(turn);
        }
        let last_answer =
            timeline.entries.iter().rfind(|entry| matches!(entry.note.kind, Kind::Answer));
        let mentioned =
            names(prompt).chain(last_answer.into_iter().flat_map(|entry| names(&entry.note.text)));
        Self {
            names: mentioned.flat_map(|name| [Fact::of_name(name), file_name(name)]).collect(),
            words: content_words(prompt).map(|word| word.fact).collect(),
            changed,
        }
    }

    /// For the text of a file that has just been named, or that the work keeps coming back to.
    pub fn on_file(&self, entry: &Entry) -> f32 {
        let is_named = entry.note.path().is_some_and(|path| self.names.contains(&file_name(path)));
        let turns = entry.file().and_then(|file| self.changed.get(&file)).map_or(0, FxHashSet::len);
        (1.0 + bonus(PER_TURN_CHANGED, turns)) * if is_named { FOR_NAMED_FILE } else { 1.0 }
    }

    /// For a sentence or a line that shares names or words with the prompt.
    pub fn on_excerpt(&self, note: &Note, excerpt: &Excerpt) -> f32 {
        let names = note.names_in(excerpt).iter().filter(|name| self.names.contains(&name.fact));
        let words = note.words_in(excerpt).iter().filter(|word| self.words.contains(&word.fact));
        1.0 + bonus(PER_NAME, names.count()) + bonus(PER_WORD, words.count())
    }
}

fn bonus((each, most): (f32, usize), count: usize) -> f32 {
    each * count.min(most) as f32
}

fn file_name(path: &str) -> Fact {
    Fact::of(path.rsplit('/').next().unwrap_or(path))
}
