//! Git diffs: repeated headers go, and so do the bodies of generated and deleted files.
//!
//! Other changes stay byte for byte, unless the diff is longer than anyone would read. Then each
//! file keeps its name and an equal share of its first lines.

use std::ops::Range;

use super::level::Level;
use super::lines::LineCounter;
use super::plan::{MARKER_BYTES, Plan, Unit};
use super::share::fair_share;

const BUDGET: usize = 24_000;
/// Past this many times the budget, further files are not even named.
const NAMING_BUDGETS: usize = 2;
/// What is shown of a file whose changes are not worth reading.
const GLIMPSE_BYTES: usize = 200;
const FILE_HEADER: &str = "diff --git ";
const GENERATED_ENDINGS: &[&str] = &[
    ".lock",
    "-lock.json",
    "-lock.yaml",
    ".lockb",
    "go.sum",
    ".min.js",
    ".min.css",
    ".js.map",
    ".css.map",
];
/// What may follow a file's `diff --git` line, besides its hunks.
const HEADERS: &[&str] =
    &["index ", "new ", "old ", "deleted ", "similarity ", "rename ", "copy ", "Binary "];

pub(super) fn plan(text: &str, level: Level) -> Option<Plan> {
    let files = files(text);
    let end = files.last()?.end;
    // A diff of one file shows what the agent asked for, whatever the file is.
    let is_dull = |file: &Range<usize>| {
        files.len() > 1 && level != Level::Minimal && is_generated_or_deleted(&text[file.clone()])
    };
    let budget = level.budget(BUDGET);
    let claims = files.iter().filter(|file| !is_dull(file)).map(Range::len).collect();
    let share = fair_share(claims, budget);

    let mut plan = Plan::default();
    plan.note("index, --- and +++ lines cut");
    let mut counter = LineCounter::new(text);
    let mut omit = |plan: &mut Plan, unit, span: Range<usize>| {
        if !span.is_empty() {
            plan.omit_lines(unit, counter.of(span));
        }
    };
    let (mut next, mut spent) = (0, 0);
    for file in &files {
        if spent > budget.saturating_mul(NAMING_BUDGETS) {
            break;
        }
        plan.source(next..file.start);
        let mut body = file.start;
        for (span, line) in lines(text, file.clone()).take_while(|(_, l)| !l.starts_with("@@")) {
            body = span.end;
            if !repeats_header(line) {
                plan.source(span);
            }
        }
        let allowed = if is_dull(file) { GLIMPSE_BYTES } else { share };
        let line_ends = lines(text, body..file.end).map(|(span, _)| span.end);
        let shown_to = line_ends.take_while(|end| end - body <= allowed).last().unwrap_or(body);
        plan.source(body..shown_to);
        omit(&mut plan, Unit::Line, shown_to..file.end);
        spent += shown_to - next + MARKER_BYTES;
        next = file.end;
    }
    omit(&mut plan, Unit::LineOfOtherFile, next..end);
    plan.source(end..text.len());
    Some(plan)
}

/// The bytes of each file's diff. What lies between them, such as a commit message, is not cut.
fn files(text: &str) -> Vec<Range<usize>> {
    let belongs = |line: &str| {
        line.starts_with([' ', '+', '-', '@', '\\'])
            || HEADERS.iter().any(|header| line.starts_with(header))
    };
    let mut files: Vec<Range<usize>> = Vec::new();
    for (span, line) in lines(text, 0..text.len()) {
        match files.last_mut() {
            Some(file) if file.end == span.start && belongs(line) => file.end = span.end,
            _ if line.starts_with(FILE_HEADER) => files.push(span),
            _ => {}
        }
    }
    files
}

/// The lines of a part of `text`, with their endings, and where each lies.
fn lines(text: &str, part: Range<usize>) -> impl Iterator<Item = (Range<usize>, &str)> {
    let mut end = part.start;
    text[part].split_inclusive('\n').map(move |line| {
        end += line.len();
        (end - line.len()..end, line)
    })
}

fn repeats_header(line: &str) -> bool {
    ["index ", "--- a/", "+++ b/", "--- /dev/null", "+++ /dev/null"]
        .iter()
        .any(|opening| line.starts_with(opening))
}

fn is_generated_or_deleted(file: &str) -> bool {
    let (header, rest) = file.split_once('\n').unwrap_or((file, ""));
    GENERATED_ENDINGS.iter().any(|ending| header.trim_end().ends_with(ending))
        || rest.starts_with("deleted file")
}
