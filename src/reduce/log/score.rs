//! Says how much each line of a log is worth to someone who asks what happened.
//!
//! A line is worth the most of three things: what it says itself, how close it stands to a
//! failure, and how close it stands to the end of the work. Repetition lowers all three.

use std::ops::Range;

use super::Entry;
use super::template::FLOOD;
use crate::reduce::rules::Advice;
use crate::reduce::signal::Severity;

/// The worth of a line that is shown whatever the budget.
pub(super) const PINNED: f32 = 10.0;
/// The worth of a line that is not shown even when there is room.
pub(super) const ROUTINE: f32 = 0.0;
/// The worth of a plain line that is one of many alike.
pub(super) const COMMON: f32 = 0.04;
/// Context ends where its worth has faded to this.
const NOTABLE: f32 = 0.1;

/// The first error is the likeliest cause, so its context outranks later errors.
const FIRST_ERROR: f32 = 1.3;
const ERROR: f32 = 1.0;
const FAILURE: f32 = 0.62;
const KEPT_BY_RULE: f32 = 0.55;
const WARNING: f32 = 0.25;
const OPENING: f32 = 0.3;
const RARE: f32 = 0.09;
const CLOSING: f32 = 0.95;

/// How much of a failure's worth passes to each further line, after it and before it.
const FADE_AFTER: f32 = 0.92;
const FADE_BEFORE: f32 = 0.7;
/// How much of the end's worth passes to each earlier line.
const FADE_FROM_END: f32 = 0.94;
/// The share of their worth that is left to errors in the steps of a CI job that passed.
const PASSED_STEP: f32 = 0.35;
/// The share that is left to a report's first line. A run stops soon after what breaks it, so
/// early failures are more often ones that it expected.
const AT_START: f32 = 0.75;
/// A template with at most this many lines is rare.
const RARE_UP_TO: u32 = 2;
/// Of lines in a row that only repeat earlier ones, this many serve as context.
const STALE_CONTEXT: usize = 4;
/// The share of its worth that is left to a line about code that is not the user's.
const IN_LIBRARY: f32 = 0.4;

/// Parts of a path or a name that put a stack frame outside the user's own code.
const LIBRARY_FRAMES: &[&str] = &[
    "node_modules",
    "node:internal",
    "site-packages",
    "/rustc/",
    "/.cargo/",
    "/gems/",
    "at java.",
    "at jdk.",
    "at org.junit",
    "at org.gradle",
    "at org.apache.maven",
    "at System.",
    "/go/src/",
    "/usr/include/",
    "/lib/python",
];

/// Each line's worth. A report tells how a run went, while other output is data.
pub(super) fn scores(entries: &[Entry], is_report: bool) -> Vec<f32> {
    let steps = failed_steps(entries);
    let mut in_passed_step = vec![!steps.is_empty(); entries.len()];
    for step in &steps {
        in_passed_step[step.clone()].fill(false);
    }
    let end = steps.last().map_or(entries.len(), |step| step.end);
    let weigh = |(at, entry): (usize, &Entry)| match own_worth(entry) {
        worth if in_passed_step[at] && entry.severity == Severity::Error => worth * PASSED_STEP,
        worth if in_passed_step[at] && entry.severity == Severity::Failure => worth.min(RARE),
        worth if in_passed_step[at] => worth.min(COMMON),
        worth if is_report => worth * (AT_START + (1.0 - AT_START) * at as f32 / end as f32),
        worth => worth,
    };
    let mut own: Vec<_> = entries.iter().enumerate().map(weigh).collect();

    let first_and_last = |least: Severity| {
        let mut found =
            (0..entries.len()).filter(|&at| entries[at].severity >= least && !in_passed_step[at]);
        found.next().into_iter().chain(found.next_back())
    };
    let landmarks: Vec<_> =
        first_and_last(Severity::Error).chain(first_and_last(Severity::Failure)).collect();
    if let Some(&first) = landmarks.first() {
        own[first] = FIRST_ERROR;
    }

    let mut scores = own.clone();
    spread(entries, &own, &mut scores, 0..entries.len(), FADE_AFTER);
    spread(entries, &own, &mut scores, (0..entries.len()).rev(), FADE_BEFORE);
    for step in &steps {
        raise_closing(entries, &mut scores, step.clone());
        scores[step.start] = scores[step.start].max(FAILURE);
    }
    if steps.is_empty() {
        raise_closing(entries, &mut scores, 0..entries.len());
        raise_opening(entries, &mut scores, is_report);
    }
    let last_lines = (0..entries.len()).rev().filter(|&at| !entries[at].text.is_empty());
    for at in last_lines.take(if steps.is_empty() { 2 } else { 1 }).chain(landmarks) {
        scores[at] = PINNED;
    }
    raise_headings(entries, &mut scores);
    lower_library_quotes(entries, &mut scores);
    scores
}

fn own_worth(entry: &Entry) -> f32 {
    let kinship = entry.kinship;
    let worth = match entry.severity {
        Severity::Error => ERROR,
        Severity::Failure if is_library_frame(entry.text) => FAILURE * IN_LIBRARY,
        Severity::Failure => FAILURE,
        _ if entry.advice == Advice::Keep => return KEPT_BY_RULE,
        _ if entry.is_routine || entry.text.is_empty() => return ROUTINE,
        _ if kinship.is_odd => return RARE,
        Severity::Warning if !kinship.adds_to_flood() => WARNING,
        Severity::None if kinship.alike <= RARE_UP_TO || kinship.alike_before == 0 => RARE,
        Severity::Warning | Severity::None => return COMMON,
    };
    let likeness = 1.0 + 0.15 * kinship.alike_before as f32;
    let sameness = 1.0 + 1.5 * kinship.same_before as f32;
    worth / likeness / sameness
}

/// Passes each failure's worth on to the lines that follow it in `order`, fading as it goes.
fn spread(
    entries: &[Entry],
    own: &[f32],
    scores: &mut [f32],
    order: impl Iterator<Item = usize>,
    fade: f32,
) {
    let mut carried = 0.0_f32;
    let mut context = Context::default();
    for at in order {
        let entry = &entries[at];
        if entry.text.is_empty() {
            continue;
        }
        carried *= if entry.is_routine { fade / 2.0 } else { fade };
        if carried >= NOTABLE {
            scores[at] = scores[at].max(carried * context.share(entry));
        } else {
            (carried, context) = (0.0, Context::default());
        }
        if entry.severity >= Severity::Failure {
            carried = carried.max(own[at]);
        }
    }
}

/// The end of a run holds its summary, and often the only word on why it failed.
fn raise_closing(entries: &[Entry], scores: &mut [f32], run: Range<usize>) {
    let mut worth = CLOSING;
    let mut context = Context::default();
    for at in run.rev().filter(|&at| !entries[at].text.is_empty()) {
        scores[at] = scores[at].max(worth * context.share(&entries[at]));
        worth *= FADE_FROM_END;
        if worth < NOTABLE {
            break;
        }
    }
}

/// An indented problem needs the heading above it, or it would seem to belong to an earlier one.
fn raise_headings(entries: &[Entry], scores: &mut [f32]) {
    let mut below = ROUTINE;
    for (entry, score) in
        entries.iter().zip(scores).rev().filter(|(entry, _)| !entry.text.is_empty())
    {
        if !entry.is_indented {
            // Of lines that are worth the same, the earlier is chosen first.
            *score = if entry.is_routine { *score } else { score.max(below) };
            below = ROUTINE;
        } else if entry.severity > Severity::None {
            below = below.max(*score);
        }
    }
}

/// Code quoted under a library's line would, without that line, seem to belong to the user's error.
fn lower_library_quotes(entries: &[Entry], scores: &mut [f32]) {
    let is_quote = |entry: &Entry| {
        entry.text.trim_start_matches(|c: char| c.is_ascii_digit() || c == ' ').starts_with('|')
    };
    let (mut heading, mut worth) = ("", PINNED);
    for (entry, score) in entries.iter().zip(scores) {
        if !is_quote(entry) {
            (heading, worth) = (entry.text, *score);
        } else if *score < PINNED && is_library_frame(heading) {
            *score = score.min(worth);
        }
    }
}

/// The first lines say what ran, or name the columns of a table, maybe after its legend.
fn raise_opening(entries: &[Entry], scores: &mut [f32], is_report: bool) {
    let (lines, worth) = if is_report { (3, OPENING) } else { (8, FIRST_ERROR) };
    let telling = (0..entries.len()).filter(|&at| !entries[at].text.is_empty());
    for at in telling.take(lines).filter(|&at| !entries[at].is_routine) {
        scores[at] = scores[at].max(worth);
    }
}

/// A walk away from a failure or from the end of a run.
#[derive(Default)]
struct Context {
    stale_in_a_row: usize,
}

impl Context {
    /// How much of the worth of its position the next line earns.
    fn share(&mut self, entry: &Entry) -> f32 {
        let kinship = entry.kinship;
        let is_new_failure = entry.severity >= Severity::Failure && kinship.same_before == 0;
        let is_stale = !is_new_failure && (kinship.is_in_flood || kinship.same_before > 1);
        self.stale_in_a_row = if is_stale { self.stale_in_a_row + 1 } else { 0 };
        let repetition = match kinship.same_before {
            _ if entry.is_routine || self.stale_in_a_row > STALE_CONTEXT => return 0.0,
            _ if is_new_failure => 1.0,
            // A frame or an assertion recurs with each failure, and still matters the first time.
            _ if kinship.alike_before > FLOOD => 0.3,
            0 => 1.0,
            1 => 0.7,
            _ => 0.5,
        };
        if is_library_frame(entry.text) { repetition * IN_LIBRARY } else { repetition }
    }
}

fn is_library_frame(text: &str) -> bool {
    let is_frame = ["at ", "File ", "from ", "In file ", "/", "# "]
        .iter()
        .any(|opening| text.starts_with(opening));
    is_frame && LIBRARY_FRAMES.iter().any(|part| text.contains(part))
}

/// The steps of a GitHub Actions or Azure Pipelines log that raised an error.
fn failed_steps(entries: &[Entry]) -> Vec<Range<usize>> {
    let mut steps: Vec<Range<usize>> = Vec::new();
    let mut start = 0;
    for (at, entry) in entries.iter().enumerate() {
        if entry.text.starts_with("##[group]Run ") || entry.text.starts_with("##[section]Start") {
            start = at;
        } else if entry.text.starts_with("##[error]") {
            steps.pop_if(|step| step.start == start);
            steps.push(start..at + 1);
        }
    }
    steps
}
