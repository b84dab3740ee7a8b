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
use super::plan::{Plan, Unit};
use super::rules::{Advice, Rules};
use super::signal::{Severity, severity};

/// The budget in bytes is a base, and a share of the log, up to a ceiling that leaves the
/// pinned lines room under the host's smallest cap of 16,000 characters.
const BASE_BUDGET: usize = 3_000;
const LOG_BYTES_PER_BUDGET_BYTE: usize = 32;
const MAX_BUDGET: usize = 10_000;
/// Output with no failure and no routine lines is data that the agent asked to see.
const DATA_BUDGET: usize = 8_000;

const LINE_BYTES: usize = 240;
const FAILURE_LINE_BYTES: usize = 480;
/// In a failed run, a rule file may drop a line only if this many share its template.
const ALIKE_TO_BE_ROUTINE: u32 = 5;

/// What is known of one line.
#[derive(Debug)]
struct Entry<'a> {
    /// The line without its prefix, trimmed.
    text: &'a str,
    prefix: Prefix,
    severity: Severity,
    kinship: Kinship,
    is_routine: bool,
    is_kept: bool,
}

/// A log whose lines have been judged.
pub(super) struct Log<'a> {
    lines: &'a [Line<'a>],
    entries: Vec<Entry<'a>>,
    failed: bool,
    /// The id of the rule that had most to say.
    pub rule: Option<&'a str>,
}

impl<'a> Log<'a> {
    pub fn read(lines: &'a [Line<'a>], call: &Call, failed: bool, rules: &'a Rules) -> Self {
        let mut prefixes: Vec<_> = lines.iter().map(|line| Prefix::of(&line.text)).collect();
        // Where only a few lines start with a time, it is part of what they say.
        if prefixes.iter().filter(|prefix| prefix.end > 0).count() * 2 < lines.len() {
            prefixes.fill(Prefix::default());
        }
        let texts: Vec<_> = std::iter::zip(lines, &prefixes)
            .map(|(line, prefix)| line.text[prefix.end..].trim_ascii())
            .collect();
        let (advice, rule) = rules.advise(call, &texts);
        let kinships = template::kinships(&texts);

        let entry = |at: usize| {
            let (severity, kinship) = (severity(texts[at]), kinships[at]);
            let is_dropped = match advice[at] {
                Advice::Drop => true,
                Advice::DropUntrusted => !failed || kinship.alike >= ALIKE_TO_BE_ROUTINE,
                Advice::Keep | Advice::None => false,
            };
            Entry {
                text: texts[at],
                prefix: prefixes[at],
                severity,
                kinship,
                is_routine: is_dropped && severity < Severity::Failure,
                is_kept: advice[at] == Advice::Keep,
            }
        };
        Self { lines, entries: (0..lines.len()).map(entry).collect(), failed, rule }
    }

    /// Whether the lines are stamped or repetitive enough to be a log, whatever printed them.
    pub fn is_evident(&self) -> bool {
        let is_log_line = |entry: &&Entry| entry.prefix.end > 0 || entry.is_routine;
        self.entries.iter().filter(is_log_line).count() * 3 > self.entries.len()
    }

    pub fn plan(&self, level: Level) -> Plan {
        let budget = level.budget(self.budget());
        let telling = || self.entries.iter().filter(|entry| !entry.is_routine);
        let all_fits = telling().map(|entry| entry.text.len() + 1).sum::<usize>() <= budget;
        let room = if all_fits { budget } else { budget / (telling().count() + 4) };
        let limit = |at: usize| match self.entries[at].severity {
            Severity::Failure | Severity::Error => room.max(FAILURE_LINE_BYTES),
            _ => room.max(LINE_BYTES),
        };
        let cost = |at: usize| {
            let length = self.lines[at].text.len() - self.entries[at].prefix.end;
            length.min(limit(at)) + 1
        };
        let scores = score::scores(&self.entries);
        self.show(&select::choose(&scores, score::ROUTINE, budget, cost), limit)
    }

    fn budget(&self) -> usize {
        let is_report = |entry: &Entry| entry.is_routine || entry.severity == Severity::Error;
        if !self.failed && !self.entries.iter().any(is_report) {
            return DATA_BUDGET;
        }
        let bytes: usize = self.lines.iter().map(|line| line.text.len() + 1).sum();
        (BASE_BUDGET + bytes / LOG_BYTES_PER_BUDGET_BYTE).min(MAX_BUDGET)
    }

    fn show(&self, shown: &[bool], limit: impl Fn(usize) -> usize) -> Plan {
        let mut plan = Plan::default();
        let mut label = "";
        let mut next = 0;
        for at in (0..shown.len()).filter(|&at| shown[at]) {
            self.mark_gap(&mut plan, next, at);
            next = at + 1;
            let (line, prefix) = (&self.lines[at], self.entries[at].prefix);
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
        let repeats_last = |entry: &Entry| start > 0 && entry.text == self.entries[start - 1].text;
        if start < end && self.entries[start..end].iter().all(repeats_last) {
            plan.gap(end - start, Unit::Repeat, start..end);
            plan.layout("\n");
        } else {
            plan.omit_lines(start..end);
        }
    }
}
