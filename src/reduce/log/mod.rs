//! The general log reducer, which needs to know nothing of the tool that wrote the log.
//!
//! Lines are judged ([`score`]), and a budget is spent on the best of them ([`select`]). The first
//! and the last failure and the closing lines are always shown. Rules only advise.

mod prefix;
mod score;
mod select;
mod template;

use self::prefix::Prefix;
use self::template::Kinship;
use super::clip;
use super::intent::Call;
use super::level::Level;
use super::lines::Line;
use super::plan::{LONGEST_REFERENCE, MARKER_BYTES, Plan, Unit};
use super::rules::{Advice, Rules};
use super::signal::{Severity, severity, starts_with_location};

/// The budget in bytes is a base and a share of the log, with more for a list of diagnostics.
const BASE_BUDGET: usize = 3_400;
const LOG_BYTES_PER_BUDGET_BYTE: usize = 32;
const DIAGNOSTICS_BUDGET: usize = 3_000;
const MAX_BUDGET: usize = 10_000;
/// Output that succeeded and is not evidently a log is data that the agent asked to see.
const DATA_BUDGET: usize = 8_000;
/// The host cuts a result at 16,000 characters for models with a small window.
const MAX_SHOWN_BYTES: usize = 15_500;

const LINE_BYTES: usize = 240;
const FAILURE_LINE_BYTES: usize = 480;
const PINNED_LINE_BYTES: usize = 900;
/// In a failed run, a rule file may drop a line only if this many share its template.
const ALIKE_TO_BE_ROUTINE: u32 = 5;
/// In a failed run, the lines that rules keep take no more than this.
const KEPT_BYTES: usize = 800;
const SENTENCE_WORDS: usize = 8;

/// What is known of one line.
#[derive(Debug)]
struct Entry<'a> {
    /// The line without its prefix, trimmed.
    text: &'a str,
    prefix: Prefix,
    is_indented: bool,
    severity: Severity,
    kinship: Kinship,
    advice: Advice,
    /// The advice to drop the line can safely be taken.
    is_routine: bool,
}

/// A log whose lines have been judged.
pub(super) struct Log<'a> {
    lines: &'a [Line<'a>],
    entries: Vec<Entry<'a>>,
    failed: bool,
    is_ci: bool,
    /// The id of the rule that had most to say.
    pub rule: Option<&'a str>,
}

impl<'a> Log<'a> {
    pub fn read(lines: &'a [Line<'a>], call: &Call, failed: bool, rules: &'a Rules) -> Self {
        let prefixes = Prefix::of_each(lines);
        let texts: Vec<_> = std::iter::zip(lines, &prefixes)
            .map(|(line, prefix)| line.text[prefix.end..].trim_ascii())
            .collect();
        let (mut advice, rule) = rules.advise(call, &texts);
        if failed {
            limit_keeps(&mut advice, &texts);
        }
        let kinships = template::kinships(texts.iter().copied());

        let is_ci = texts.iter().any(|text| text.starts_with("##["))
            || prefixes.iter().any(|prefix| prefix.label_end > 0);
        let entry = |at: usize| {
            let (text, kinship) = (texts[at], kinships[at]);
            let is_indented = lines[at].text[prefixes[at].end..].starts_with([' ', '\t']);
            // Go's tests log in the form of diagnostics, so only the message can tell.
            let is_chatter = is_indented
                && kinship.adds_to_flood()
                && starts_with_location(text)
                && !text.starts_with("-->");
            let message = if is_chatter { text.trim_start_matches(|c| c != ' ') } else { text };
            let severity = severity(message);
            let is_dropped = match advice[at] {
                Advice::Drop => true,
                Advice::DropUntrusted => !failed || kinship.alike >= ALIKE_TO_BE_ROUTINE,
                Advice::Keep | Advice::None => false,
            };
            Entry {
                text,
                is_indented,
                prefix: prefixes[at],
                severity,
                kinship,
                is_routine: is_dropped && severity < Severity::Failure,
                advice: advice[at],
            }
        };
        Self { lines, entries: (0..lines.len()).map(entry).collect(), failed, is_ci, rule }
    }

    /// Whether the lines are stamped or routine enough to be a log, whatever printed them.
    pub fn is_evident(&self) -> bool {
        // A chat's lines are stamped too, but follow no template.
        let is_log_line = |entry: &&Entry| {
            entry.is_routine || (entry.prefix.end > 0 && (self.is_ci || entry.kinship.alike > 1))
        };
        self.entries.iter().filter(is_log_line).count() * 3 > self.entries.len()
    }

    /// Whether it is mostly sentences that follow no template: a document, whatever printed it.
    pub fn is_prose(&self) -> bool {
        let is_sentence = |entry: &&Entry| {
            let is_columns = entry.text.contains("   ") || entry.text.contains('\t');
            entry.kinship.alike == 1
                && !is_columns
                && entry.text.split(' ').nth(SENTENCE_WORDS - 1).is_some()
        };
        let length = |entry: &Entry| entry.text.len();
        let sentences: usize = self.entries.iter().filter(is_sentence).map(length).sum();
        sentences * 3 > self.entries.iter().map(length).sum::<usize>() * 2
    }

    pub fn plan(&self, original: &str, level: Level) -> Plan {
        // A few lines of progress, as `cargo run` prints, do not make a report of what follows.
        let routine = self.entries.iter().filter(|entry| entry.is_routine).count();
        let is_report = self.failed || self.is_evident() || routine * 10 > self.entries.len();
        let scores = score::scores(&self.entries, is_report);
        let mut budget = level.budget(if is_report { self.report_budget() } else { DATA_BUDGET });
        loop {
            let plan = self.plan_within(budget, &scores, is_report);
            if budget == 0
                || plan.render(original, Some(LONGEST_REFERENCE)).len() <= MAX_SHOWN_BYTES
            {
                return plan;
            }
            budget /= 2;
        }
    }

    fn report_budget(&self) -> usize {
        let is_diagnostic = |entry: &&Entry| {
            entry.severity >= Severity::Failure
                && entry.kinship.same_before == 0
                && starts_with_location(entry.text)
        };
        let diagnostics: usize =
            self.entries.iter().filter(is_diagnostic).map(|e| e.text.len()).sum();
        let bytes: usize = self.lines.iter().map(|line| line.text.len() + 1).sum();
        let budget = BASE_BUDGET + bytes / LOG_BYTES_PER_BUDGET_BYTE;
        (budget + diagnostics.min(DIAGNOSTICS_BUDGET)).min(MAX_BUDGET)
    }

    fn plan_within(&self, budget: usize, scores: &[f32], is_report: bool) -> Plan {
        let length = |at: usize| self.lines[at].text.len() - self.cut_prefix(at).end + 1;
        let telling = || (0..scores.len()).filter(|&at| scores[at] > score::ROUTINE);
        // To cut a few lines from a log that nearly fits would not pay for one recall.
        let allowance = budget + budget / 3;
        if !self.is_ci && telling().map(length).sum::<usize>() <= allowance {
            let shown = select::choose(scores, score::ROUTINE, usize::MAX, length);
            return self.show(&shown, |_| allowance);
        }
        let room = budget / (telling().count() + 4);
        let limit = |at: usize| match self.entries[at].severity {
            _ if scores[at] >= score::PINNED => room.max(PINNED_LINE_BYTES),
            Severity::Failure | Severity::Error => room.max(FAILURE_LINE_BYTES),
            _ => room.max(LINE_BYTES),
        };
        let floor = if is_report { score::COMMON } else { score::ROUTINE };
        self.show(&select::choose(scores, floor, budget, |at| length(at).min(limit(at))), limit)
    }

    /// What is not shown of a line's start. Outside CI, times are what a service's log or a series
    /// of readings is read for, and when a run failed is part of what happened.
    fn cut_prefix(&self, at: usize) -> Prefix {
        let entry = &self.entries[at];
        let is_noise = self.is_ci || (self.failed && entry.severity < Severity::Failure);
        if is_noise { entry.prefix } else { Prefix::default() }
    }

    fn show(&self, shown: &[bool], limit: impl Fn(usize) -> usize) -> Plan {
        let mut plan = Plan::default();
        let mut label = "";
        let mut next = 0;
        for at in (0..shown.len()).filter(|&at| shown[at]) {
            self.mark_gap(&mut plan, next, at);
            next = at + 1;
            let (line, prefix) = (&self.lines[at], self.cut_prefix(at));
            if prefix.end > 0 {
                plan.note("timestamps cut");
            }
            if prefix.label_end > 0 && label != &line.text[..prefix.label_end] {
                label = &line.text[..prefix.label_end];
                plan.part(line, 0..prefix.label_end);
            }
            clip::line(&mut plan, line, at, prefix.end, limit(at));
        }
        self.mark_gap(&mut plan, next, shown.len());
        plan
    }

    fn mark_gap(&self, plan: &mut Plan, start: usize, end: usize) {
        let hidden = &self.entries[start..end];
        let repeats_last = |entry: &Entry| start > 0 && entry.text == self.entries[start - 1].text;
        let is_known = |entry: &Entry| entry.is_routine && entry.advice == Advice::Drop;
        let unit = match hidden {
            _ if hidden.iter().all(repeats_last) => Unit::Repeat,
            _ if hidden.iter().any(|entry| entry.severity == Severity::Error) => {
                Unit::LineAmongErrors
            }
            _ if hidden.iter().all(|entry| is_known(entry) || entry.text.is_empty()) => {
                Unit::RoutineLine
            }
            _ => Unit::Line,
        };
        plan.omit_lines(unit, start..end);
    }
}

/// Withdraws all but the last few keeps, so that they cannot crowd out the cause of a failure.
fn limit_keeps(advice: &mut [Advice], texts: &[&str]) {
    let mut bytes = 0;
    for (advice, text) in advice.iter_mut().zip(texts).rev().filter(|(a, _)| **a == Advice::Keep) {
        bytes += text.len() + MARKER_BYTES;
        if bytes > KEPT_BYTES {
            *advice = Advice::None;
        }
    }
}
