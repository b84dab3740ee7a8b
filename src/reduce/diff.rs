//! Git diffs: repeated headers go, and so do the bodies of generated and deleted files.
//!
//! Other changes stay byte for byte, unless the diff is longer than anyone would read. Then each
//! file keeps its name and an equal share of its first lines.

use std::ops::Range;

use super::level::Level;
use super::lines::Line;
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

pub(super) fn plan(lines: &[Line], level: Level) -> Option<Plan> {
    let files = files(lines);
    let end = files.last()?.end;
    let bytes = |part: &Range<usize>| -> usize {
        lines[part.clone()].iter().map(|line| line.text.len() + 1).sum()
    };
    // A diff of one file shows what the agent asked for, whatever the file is.
    let is_dull = |file: &Range<usize>| {
        files.len() > 1 && level != Level::Minimal && is_generated_or_deleted(&lines[file.clone()])
    };
    let claims = files.iter().filter(|file| !is_dull(file)).map(bytes).collect();
    let budget = level.budget(BUDGET);
    let share = fair_share(claims, budget);

    let mut plan = Plan::default();
    plan.note("index, --- and +++ lines cut");
    let mut next = 0;
    let mut spent = 0;
    for file in &files {
        if spent > budget.saturating_mul(NAMING_BUDGETS) {
            break;
        }
        spent += bytes(&(next..file.start)) + lines[file.start].text.len() + MARKER_BYTES;
        lines[next..file.start].iter().for_each(|line| plan.line(line, 0));
        next = file.end;
        let body = file.clone().find(|&at| lines[at].text.starts_with("@@")).unwrap_or(file.end);
        for line in lines[file.start..body].iter().filter(|line| !repeats_header(&line.text)) {
            plan.line(line, 0);
        }
        let allowed = if is_dull(file) { GLIMPSE_BYTES } else { share };
        let mut taken = 0;
        let fits = |at: usize| {
            taken += lines[at].text.len() + 1;
            taken <= allowed
        };
        plan.pick_lines(body..file.end, fits, |plan, at| plan.line(&lines[at], 0));
        spent += taken.min(allowed);
    }
    plan.omit_lines(Unit::LineOfOtherFile, next..end);
    lines[end..].iter().for_each(|line| plan.line(line, 0));
    Some(plan)
}

/// The lines of each file's diff. What lies between them, such as a commit message, is not cut.
fn files(lines: &[Line]) -> Vec<Range<usize>> {
    const HEADERS: &[&str] =
        &["index ", "new ", "old ", "deleted ", "similarity ", "rename ", "copy ", "Binary "];
    let belongs = |line: &&Line| {
        line.text.starts_with([' ', '+', '-', '@', '\\'])
            || HEADERS.iter().any(|header| line.text.starts_with(header))
    };
    let starts = (0..lines.len()).filter(|&at| lines[at].text.starts_with(FILE_HEADER));
    starts.map(|at| at..at + 1 + lines[at + 1..].iter().take_while(belongs).count()).collect()
}

fn repeats_header(line: &str) -> bool {
    ["index ", "--- a/", "+++ b/", "--- /dev/null", "+++ /dev/null"]
        .iter()
        .any(|opening| line.starts_with(opening))
}

fn is_generated_or_deleted(file: &[Line]) -> bool {
    GENERATED_ENDINGS.iter().any(|ending| file[0].text.trim_end().ends_with(ending))
        || file.get(1).is_some_and(|line| line.text.starts_with("deleted file"))
}
