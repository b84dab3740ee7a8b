//! What the coming turn is likely to be about, as multipliers of worth.

use rustc_hash::{FxHashMap, FxHashSet};

use super::facts::{Fact, content_words};
use super::information::Information;
use super::note::{Excerpt, Form, Kind, Note};
use super::timeline::{Entry, Timeline};
use crate::names::names;

const FOR_NAMED_FILE: f32 = 2.0;
const FOR_PENDING_READ: f32 = 2.0;
const FOR_RARE_WORD_IN_CODE: f32 = 30.0;
/// What each shared name or word, and each turn in which a file was changed, adds; and how many
/// of them count.
const PER_NAME: (f32, usize) = (3.0, 2);
const PER_WORD: (f32, usize) = (0.15, 4);
const PER_TURN_CHANGED: (f32, usize) = (1.0, 4);

pub(super) struct Focus {
    /// From the new prompt, and from the answer that it replies to.
    names: FxHashSet<Fact>,
    /// From the new prompt, with their rarity.
    words: FxHashMap<Fact, f32>,
    /// The latest turn in which anything was changed.
    last_change: Option<usize>,
    /// The turns in which each file was changed.
    changed: FxHashMap<Fact, FxHashSet<usize>>,
}

impl Focus {
    pub fn new(timeline: &Timeline, prompt: &str, information: &Information) -> Self {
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
            words: content_words(prompt)
                .map(|word| (word.fact, information.rarity(word.fact)))
                .collect(),
            last_change: changed.values().flatten().min().copied(),
            changed,
        }
    }

    /// For the text of a file that has just been named, that the work keeps coming back to, or
    /// that was read after the last change, and so for the next one.
    pub fn on_file(&self, entry: &Entry) -> f32 {
        let is_named = entry.note.path().is_some_and(|path| self.names.contains(&file_name(path)));
        let is_pending = matches!(entry.note.kind, Kind::Read { .. })
            && self.last_change.is_none_or(|turn| entry.turn < turn);
        let turns = entry.file().and_then(|file| self.changed.get(&file)).map_or(0, FxHashSet::len);
        let factor = |applies: bool, factor: f32| if applies { factor } else { 1.0 };
        (1.0 + bonus(PER_TURN_CHANGED, turns))
            * factor(is_named, FOR_NAMED_FILE)
            * factor(is_pending, FOR_PENDING_READ)
    }

    /// For a sentence or a line that shares names or words with the prompt.
    pub fn on_excerpt(&self, note: &Note, excerpt: &Excerpt) -> f32 {
        let names = note.names_in(excerpt).iter().filter(|name| self.names.contains(&name.fact));
        let rarities = note.words_in(excerpt).iter().filter_map(|word| self.words.get(&word.fact));
        let for_words = match excerpt.form {
            Form::Code => FOR_RARE_WORD_IN_CODE * rarities.copied().fold(0.0, f32::max).powi(2),
            _ => bonus(PER_WORD, rarities.count()),
        };
        1.0 + bonus(PER_NAME, names.count()) + for_words
    }
}

fn bonus((each, most): (f32, usize), count: usize) -> f32 {
    each * count.min(most) as f32
}

fn file_name(path: &str) -> Fact {
    Fact::of(path.rsplit('/').next().unwrap_or(path))
}
