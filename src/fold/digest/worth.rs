//! How much each fact is worth keeping.
//!
//! Worth is in tokens, and a rate is worth for each token: text is kept when its rate is above 1.
//! The rates follow how often agents go back to each kind of text in recorded work. That falls
//! about as one over the text's age, so a rate is also the number of turns for which text stays.

use rustc_hash::{FxHashMap, FxHashSet};

use super::facts::Fact;
use super::focus::Focus;
use super::information::Information;
use super::note::{Form, Kind, Note, Yield};
use super::timeline::{Entry, Timeline};
use crate::reduce::signal::{Severity, exit_code};
use crate::text::words;

/// What it adds to a name that the agent has put it in a call.
const NAME_USED: f32 = 60.0;

const RELAYED_WORDS: f32 = 50.0;

/// A sentence that shares a name or three words with the prompt gains more than this.
const IN_FOCUS: f32 = 1.4;

#[derive(Default)]
pub(super) struct Worth {
    excerpts: FxHashMap<Fact, f32>,
    names: FxHashMap<Fact, f32>,
    in_focus: FxHashSet<Fact>,
}

impl Worth {
    /// A line is worth what it is worth at its best place. A name gains with each entry it is in.
    pub fn new(timeline: &Timeline, prompt: &str) -> Self {
        let information = Information::new(timeline);
        let focus = Focus::new(timeline, prompt, &information);

        let mut worth = Self::default();
        let mut counted = FxHashSet::default();
        for entry in &timeline.entries {
            let note = entry.note;
            let code = code_rate(entry) * focus.on_file(entry);
            for (index, excerpt) in entry.excerpts() {
                let rate = match excerpt.form {
                    Form::Code if excerpt.is_distinct() => code,
                    Form::Code => 0.0,
                    Form::Prose => prose_rate(entry, index) * information.of(note, excerpt),
                    Form::Output(severity) => output_rate(entry, index, severity),
                };
                let emphasis = focus.on_excerpt(note, excerpt);
                if excerpt.form == Form::Prose && emphasis > IN_FOCUS {
                    worth.in_focus.insert(excerpt.fact);
                }
                let best = worth.excerpts.entry(excerpt.fact).or_default();
                *best = best.max(rate * emphasis * excerpt.tokens as f32);
            }

            counted.clear();
            let used = note.used.iter().map(|(fact, _)| (*fact, NAME_USED));
            let seen = entry.excerpts().flat_map(|(_, excerpt)| note.names_in(excerpt));
            let seen = seen.map(|name| (name.fact, name_worth(entry)));
            // Names come back long after the text around them has stopped mattering.
            let fading = entry.age.powf(0.25);
            for (fact, gain) in used.chain(seen).filter(|(fact, _)| counted.insert(*fact)) {
                *worth.names.entry(fact).or_default() += gain / fading;
            }
        }
        worth
    }

    pub fn of_excerpt(&self, fact: Fact) -> f32 {
        self.excerpts.get(&fact).copied().unwrap_or_default()
    }

    /// Whether the coming turn is likely to be about that sentence.
    pub fn is_in_focus(&self, fact: Fact) -> bool {
        self.in_focus.contains(&fact)
    }

    pub fn of_name(&self, fact: Fact) -> f32 {
        self.names.get(&fact).copied().unwrap_or_default()
    }

    /// Of saying that it happened at all.
    pub fn of_heading(entry: &Entry) -> f32 {
        let rate = match entry.note.kind {
            Kind::Change { .. } => 30.0,
            Kind::Answer if entry.is_work => 20.0,
            Kind::Call { yields: Yield::Receipt, .. } => 12.0,
            Kind::Call { .. } if entry.note.is_failure() => 8.0,
            Kind::Remark if entry.follows_failure => 6.0,
            Kind::Read { .. } => 6.0,
            Kind::Call { yields: Yield::Log | Yield::Data, .. } => 3.0,
            _ => 0.0,
        };
        rate / entry.age * entry.note.heading_tokens as f32
    }
}

/// Agents edit what they have just written far more often than what they have only read, and a
/// small piece that they picked out more often than a whole file.
fn code_rate(entry: &Entry) -> f32 {
    let rate = match entry.note.kind {
        Kind::Change { whole: false, .. } => 32.0 * brevity(entry, 125),
        Kind::Change { whole: true, .. } => 5.0,
        Kind::Prompt => 3.0,
        Kind::Answer | Kind::Plan { .. } => 1.5,
        Kind::Read { .. } | Kind::Call { .. } => 0.7 * brevity(entry, 2_000),
        Kind::Remark => 0.5,
    };
    let is_test = entry.note.path().is_some_and(is_test);
    rate / entry.age * if is_test { 0.5 } else { 1.0 }
}

/// A test is added to more often than it is changed.
fn is_test(path: &str) -> bool {
    path.rsplit('/').take(2).flat_map(words).any(|word| matches!(word, "test" | "tests" | "spec"))
}

fn prose_rate(entry: &Entry, index: usize) -> f32 {
    let brevity = brevity(entry, 400);
    // In a chat, what was said long ago is asked about nearly as much as what was said lately.
    let lasting = 1.0 + 2.0 / entry.age;
    match entry.note.kind {
        Kind::Plan { .. } => 6.0 / entry.age,
        Kind::Remark => 1.2 * brevity / entry.age,
        Kind::Answer if entry.is_work && index == 0 => 8.0 / entry.age.sqrt(),
        Kind::Answer if entry.is_work => 4.0 * brevity / entry.age.sqrt(),
        Kind::Answer => 2.0 * brevity * lasting,
        _ => 2.5 * brevity.sqrt() * lasting,
    }
}

fn output_rate(entry: &Entry, index: usize, severity: Severity) -> f32 {
    let Kind::Call { yields, failed, .. } = entry.note.kind else { return 0.0 };
    let is_closing = index + 2 >= entry.note.excerpts.len();
    // The heading already gives the exit code.
    let is_verdict = is_closing
        && severity >= Severity::Failure
        && exit_code(entry.note.excerpt(index)).is_none();
    let rate = match (yields, severity) {
        _ if entry.is_superseded => 0.0,
        _ if (failed || yields == Yield::Data) && relays_the_user(entry.note) => {
            return RELAYED_WORDS;
        }
        (Yield::Log, _) if is_verdict => 4.0,
        (Yield::Log, Severity::Error) => 4.0 * brevity(entry, 1_500),
        (Yield::Log, Severity::Failure) if failed => 3.0 * brevity(entry, 1_500),
        (Yield::Log, _) if is_closing => 1.5,
        (Yield::Data, _) => 4.0 * brevity(entry, 1_000),
        _ if failed => 3.0 * brevity(entry, 150),
        _ => 1.5 * brevity(entry, 300),
    };
    rate / entry.age
}

/// A question tool or a refused approval brings the user's words in as a result. They are kept
/// like the user's own, though still as the tool's text.
fn relays_the_user(note: &Note) -> bool {
    note.text.len() <= 1_200
        && ["user said", "User has answered", "User answered"]
            .iter()
            .any(|cue| note.text.contains(cue))
}

fn name_worth(entry: &Entry) -> f32 {
    match entry.note.kind {
        Kind::Prompt | Kind::Remark | Kind::Answer | Kind::Plan { .. } => 100.0,
        Kind::Change { .. } => 50.0,
        Kind::Call { yields: Yield::Data, .. } => 30.0,
        Kind::Read { .. } | Kind::Call { yields: Yield::Source | Yield::Lookup, .. } => 20.0,
        Kind::Call { yields: Yield::Log, .. } if entry.is_superseded => 0.0,
        Kind::Call { yields: Yield::Log | Yield::Receipt, .. } => 10.0,
    }
}

/// 1 for a text of up to `usual_bytes`, and less for a longer one, each line of which says less.
fn brevity(entry: &Entry, usual_bytes: usize) -> f32 {
    (usual_bytes as f32 / entry.note.text.len() as f32).min(1.0).sqrt()
}
