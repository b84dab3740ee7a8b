//! How much each fact is worth keeping.
//!
//! Worth is in tokens: a piece is kept when its worth is more than its cost. A rate is worth for
//! each token. The rates follow how often agents go back to each kind of text in recorded work,
//! and fall with age as that does.

use rustc_hash::{FxHashMap, FxHashSet};

use super::facts::{Fact, content_words, names};
use super::note::{Excerpt, Form, Kind, Yield};
use super::timeline::{DISTINCT_LINE_BYTES, Entry, Timeline};
use crate::reduce::signal::Severity;

pub(super) struct Worth {
    /// Of each sentence and line.
    pub excerpts: FxHashMap<Fact, f32>,
    pub names: FxHashMap<Fact, f32>,
    /// Of saying that something happened at all, for each entry.
    pub headings: Vec<f32>,
}

impl Worth {
    pub fn new(timeline: &Timeline, prompt: &str) -> Self {
        let focus = Focus::new(timeline, prompt);
        let rarity = Rarity::new(timeline);
        let mut worth = Self {
            excerpts: FxHashMap::default(),
            names: FxHashMap::default(),
            headings: Vec::new(),
        };
        let mut counted = FxHashSet::default();
        for entry in &timeline.entries {
            let note = entry.note;
            let attention = focus.on_entry(entry);
            let (code, name) = (code_rate(entry) * attention, name_worth(entry));
            counted.clear();
            for (index, excerpt) in entry.excerpts() {
                let rate = match excerpt.form {
                    Form::Code if excerpt.span.len() < DISTINCT_LINE_BYTES => 0.0,
                    Form::Code => code,
                    Form::Prose => prose_rate(entry, index) * rarity.information(entry, excerpt),
                    Form::Output(severity) => output_rate(entry, index, severity),
                };
                let known = worth.excerpts.entry(excerpt.fact).or_default();
                *known = known.max(rate * focus.on_excerpt(entry, excerpt) * excerpt.tokens as f32);
                for found in
                    note.names_in(excerpt).iter().filter(|found| counted.insert(found.fact))
                {
                    *worth.names.entry(found.fact).or_default() += name;
                }
            }
            worth.headings.push(heading_rate(entry) * note.heading_tokens as f32);
        }
        worth
    }
}

/// Agents edit what they have just written far more often than what they have only read, and
/// what they picked out of a file more often than the rest of it.
fn code_rate(entry: &Entry) -> f32 {
    let bytes = entry.note.text.len() as f32;
    let rate = match entry.note.kind {
        Kind::Change { whole: false, .. } => 20.0,
        Kind::Change { whole: true, .. } => 8.0,
        Kind::Read { .. } | Kind::Call { .. } => 4.0 * (2_000.0 / bytes).min(1.0).sqrt(),
        Kind::Prompt => 3.0,
        Kind::Answer | Kind::Plan { .. } => 1.5,
        Kind::Remark => 0.5,
    };
    rate / entry.age
}

fn prose_rate(entry: &Entry, index: usize) -> f32 {
    // A long message repeats itself, and its first sentence tends to say what it is about.
    let brevity = (400.0 / entry.note.text.len() as f32).min(1.0).sqrt();
    let lead = if index == 0 { 2.0 } else { brevity };
    match entry.note.kind {
        Kind::Plan { .. } => 6.0 / entry.age,
        Kind::Remark => 1.2 * brevity / entry.age,
        Kind::Answer if entry.is_work => 4.0 * lead / entry.age,
        // In a chat, what was said long ago is asked about as much as what was said lately.
        Kind::Answer => 2.0 * brevity * (1.0 + 2.0 / entry.age),
        _ => 2.5 * brevity.sqrt() * (1.0 + 2.0 / entry.age),
    }
}

fn output_rate(entry: &Entry, index: usize, severity: Severity) -> f32 {
    let Kind::Call { yields, failed, .. } = entry.note.kind else { return 0.0 };
    let (bytes, lines) = (entry.note.text.len() as f32, entry.note.excerpts.len());
    let rate = match (yields, severity) {
        _ if entry.is_superseded => 0.0,
        (Yield::Log, Severity::Error) => 4.0 * (20.0 / lines as f32).min(1.0).sqrt(),
        (Yield::Log, Severity::Failure) if failed => 3.0 * (20.0 / lines as f32).min(1.0).sqrt(),
        // A command closes with its summary.
        (Yield::Log, _) if index + 2 >= lines => 1.5,
        (Yield::Data, _) => 4.0 * (1_000.0 / bytes).min(1.0).sqrt(),
        _ if failed => 3.0 * (300.0 / bytes).min(1.0),
        _ => 1.5 * (300.0 / bytes).min(1.0).sqrt(),
    };
    rate / entry.age
}

fn heading_rate(entry: &Entry) -> f32 {
    let rate = match entry.note.kind {
        Kind::Prompt | Kind::Remark | Kind::Answer | Kind::Plan { .. } => 0.0,
        Kind::Change { .. } => 30.0,
        Kind::Read { .. } => 6.0,
        Kind::Call { yields: Yield::Log | Yield::Data, .. } => 3.0,
        Kind::Call { .. } => 1.0,
    };
    rate / entry.age
}

/// What one more mention adds to a name. One that the agent has itself used comes back most.
fn name_worth(entry: &Entry) -> f32 {
    let worth = match entry.note.kind {
        Kind::Prompt | Kind::Remark | Kind::Answer | Kind::Plan { .. } => 100.0,
        Kind::Change { .. } => 50.0,
        Kind::Read { .. } | Kind::Call { .. } => 15.0,
    };
    worth / entry.age.sqrt()
}

/// What the new prompt, and the answer that it replies to, point at.
struct Focus {
    names: FxHashSet<Fact>,
    words: FxHashSet<Fact>,
    /// The age of each file's latest change.
    changed: FxHashMap<Fact, f32>,
}

impl Focus {
    fn new(timeline: &Timeline, prompt: &str) -> Self {
        let last_answer =
            timeline.entries.iter().rfind(|entry| matches!(entry.note.kind, Kind::Answer));
        let mentioned =
            names(prompt).chain(last_answer.into_iter().flat_map(|entry| names(&entry.note.text)));
        let changes =
            timeline.entries.iter().filter(|entry| matches!(entry.note.kind, Kind::Change { .. }));
        Self {
            names: mentioned
                .flat_map(|name| [Fact::of_name(name), Fact::of(file_name(name))])
                .collect(),
            words: content_words(prompt).map(|word| word.fact).collect(),
            changed: changes.filter_map(|entry| Some((entry.subject?, entry.age))).collect(),
        }
    }

    /// A multiplier for the text of a file that is named, or is being worked on.
    fn on_entry(&self, entry: &Entry) -> f32 {
        let is_named =
            entry.note.path().is_some_and(|path| self.names.contains(&Fact::of(file_name(path))));
        let changed = entry.subject.and_then(|file| self.changed.get(&file));
        let working = changed.map_or(1.0, |age| 1.0 + 1.0 / age);
        working * if is_named { 2.0 } else { 1.0 }
    }

    /// A multiplier for a sentence or a line that shares names or words with them.
    fn on_excerpt(&self, entry: &Entry, excerpt: &Excerpt) -> f32 {
        let names = entry
            .note
            .names_in(excerpt)
            .iter()
            .filter(|name| self.names.contains(&name.fact))
            .count();
        let words = entry
            .note
            .words_in(excerpt)
            .iter()
            .filter(|word| self.words.contains(&word.fact))
            .count();
        1.0 + 3.0 * names.min(2) as f32 + 0.15 * words.min(4) as f32
    }
}

fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// How often each word is said in the conversation.
struct Rarity {
    counts: FxHashMap<Fact, u32>,
}

impl Rarity {
    fn new(timeline: &Timeline) -> Self {
        let mut counts = FxHashMap::default();
        for note in timeline.entries.iter().map(|entry| entry.note) {
            for word in note.excerpts.iter().flat_map(|excerpt| note.words_in(excerpt)) {
                *counts.entry(word.fact).or_default() += 1;
            }
        }
        Self { counts }
    }

    /// About 1 for a sentence that states something, and less for a greeting or a question.
    fn information(&self, entry: &Entry, sentence: &Excerpt) -> f32 {
        let words = entry.note.words_in(sentence);
        let surprise = |word: &super::facts::Word| {
            let count = self.counts.get(&word.fact).copied().unwrap_or(1) as f32;
            (if word.is_specific { 1.5 } else { 1.0 }) / (1.0 + count / 8.0).sqrt()
        };
        let is_question = entry.note.text[sentence.span.clone()].ends_with(['?', '？']);
        let stated: f32 = words.iter().map(surprise).sum();
        // The constant stands for what any sentence spends on being one.
        4.0 * stated / (sentence.tokens as f32 + 8.0) * if is_question { 0.5 } else { 1.0 }
    }
}
