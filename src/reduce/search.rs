//! Search hits: each file's path is shown once, above its hits.
//!
//! A hit keeps its number and its exact text, indentation included, so an edit can quote it. When
//! there are too many hits, each file keeps its definitions and its first hits.

use std::ops::Range;

use super::clip;
use super::level::Level;
use super::lines::Line;
use super::listing::{Root, common_root};
use super::outline::is_declaration;
use super::plan::{MARKER_BYTES, Plan};
use super::share::{fair_share, fill_small_gaps};

const BUDGET: usize = 2_000;
/// Up to this many times the budget, the agent may well want every hit, and gets them.
const WHOLE_BUDGETS: usize = 2;
/// Hits with lines of context are code that the agent means to read.
const CONTEXT_BUDGET: usize = 6_000;
/// Past this many times the budget, further files are not even named.
const NAMING_BUDGETS: usize = 3;
const HIT_BYTES: usize = 300;
const LONGEST_PATH: usize = 400;

/// Consecutive lines from one file.
struct Group {
    lines: Range<usize>,
    /// The length of the path that starts each line. Zero for lines that are not hits.
    path: usize,
}

pub(super) fn plan(lines: &[Line], level: Level) -> Option<Plan> {
    let groups = groups(lines);
    let files = || groups.iter().filter(|group| group.path > 0);
    if files().map(|group| group.lines.len()).sum::<usize>() * 2 < lines.len() {
        return None;
    }
    let path = |group: &Group| &lines[group.lines.start].text[..group.path];
    let root = common_root(files().map(path));
    let has_context = lines.iter().any(|line| line.text == "--")
        || files().any(|group| lines[group.lines.start].text[group.path..].starts_with('-'));
    let budget = level.budget(if has_context { CONTEXT_BUDGET } else { BUDGET });
    let limit = level.budget(HIT_BYTES);

    let size =
        |group: &Group, at: usize| lines[at].text.len().saturating_sub(group.path).min(limit);
    let claim = |group: &Group| group.lines.clone().map(|at| size(group, at)).sum();
    let claims: Vec<usize> = files().map(claim).collect();
    let is_whole = claims.iter().sum::<usize>() <= budget.saturating_mul(WHOLE_BUDGETS);
    let budget = if is_whole { usize::MAX } else { budget };
    let share = fair_share(claims, budget);

    let mut plan = Plan::default();
    plan.note("hits by file");
    let mut root_line = Root::new(root);
    let mut spent = 0;
    let mut next = 0;
    for group in &groups {
        if group.path > 0 && spent > budget.saturating_mul(NAMING_BUDGETS) {
            continue;
        }
        plan.omit_lines(next..group.lines.start);
        next = group.lines.end;
        if group.path == 0 {
            group.lines.clone().for_each(|at| clip::line(&mut plan, &lines[at], at, 0, limit));
            continue;
        }
        root_line.show_path(&mut plan, &lines[group.lines.start], group.path);
        // A lone hit stays on its path's line, as the search printed it.
        let is_lone = group.lines.len() == 1;
        plan.layout(if is_lone { "" } else { "\n" });
        let shown = pick(group, lines, share, |at| size(group, at));
        spent += group.path - root + MARKER_BYTES;
        plan.pick_lines(
            group.lines.clone(),
            |at| shown[at - group.lines.start],
            |plan, at| {
                spent += size(group, at);
                let start =
                    if is_lone { group.path } else { hit_start(&lines[at].text, group.path) };
                clip::line(plan, &lines[at], at, start, limit);
            },
        );
    }
    plan.omit_lines(next..lines.len());
    Some(plan)
}

/// Where a hit starts below its path. One with no number keeps its colon, or it could be taken
/// for the next path.
fn hit_start(line: &str, path: usize) -> usize {
    if line == "--" {
        return 0;
    }
    let (separator, rest) = line[path..].split_at(1);
    path + usize::from(separator.chars().any(|separator| is_numbered(rest, separator)))
}

/// Which of a file's hits to show: definitions first, then from the top, and at least one.
fn pick(group: &Group, lines: &[Line], share: usize, size: impl Fn(usize) -> usize) -> Vec<bool> {
    let defines = |at: &usize| {
        let hit = lines[*at].text.get(group.path..).unwrap_or_default();
        is_declaration(hit.trim_start_matches(|c: char| c == ':' || c.is_ascii_digit()))
    };
    let (definitions, uses): (Vec<_>, Vec<_>) = group.lines.clone().partition(defines);
    let mut shown = vec![false; group.lines.len()];
    let mut spent = 0;
    for at in definitions.into_iter().chain(uses) {
        shown[at - group.lines.start] = true;
        spent += size(at);
        if spent > share {
            break;
        }
    }
    fill_small_gaps(&mut shown, |offset| size(group.lines.start + offset));
    shown
}

fn groups(lines: &[Line]) -> Vec<Group> {
    let paths = paths(lines);
    let mut start = 0;
    let group = |run: &[&str]| {
        start += run.len();
        Group { lines: start - run.len()..start, path: run[0].len() }
    };
    paths.chunk_by(|a, b| a == b).map(group).collect()
}

/// Each line's path, or `""`. A line of context with no number, `path-text`, cannot be split by
/// itself, since paths hold hyphens too. It belongs to a neighbour whose path it starts with.
fn paths<'a>(lines: &'a [Line]) -> Vec<&'a str> {
    let is_numbered_hit =
        |line: &Line| line.text.split_once(':').is_some_and(|(_, rest)| is_numbered(rest, ':'));
    let has_numbers = lines.iter().any(is_numbered_hit);
    let mut paths: Vec<_> =
        lines.iter().map(|line| path_of(&line.text, has_numbers).unwrap_or("")).collect();
    let mut adopt = |at: usize, neighbour: usize| {
        let path = paths[neighbour];
        let rest = lines[at].text.strip_prefix(path);
        if !path.is_empty()
            && paths[at].is_empty()
            && rest.is_some_and(|rest| rest.starts_with('-'))
        {
            paths[at] = path;
        }
    };
    (1..lines.len()).for_each(|at| adopt(at, at - 1));
    (1..lines.len()).rev().for_each(|at| adopt(at - 1, at));
    for at in 1..lines.len().saturating_sub(1) {
        if lines[at].text == "--" && paths[at - 1] == paths[at + 1] {
            paths[at] = paths[at - 1];
        }
    }
    paths
}

/// The path of `path:12:text`, `path:text` or, if the search numbers lines, `path.ext-12-text`.
fn path_of(line: &str, has_numbers: bool) -> Option<&str> {
    let word = line[..line.floor_char_boundary(LONGEST_PATH)].split([' ', '\t']).next()?;
    let drive = if word.get(1..3) == Some(":\\") { 2 } else { 0 };
    let colon = word[drive..].find(':').map(|at| drive + at);
    let numbered_hit = colon.filter(|&at| is_numbered(&word[at + 1..], ':'));
    let context = || {
        let mut hyphens = word[..colon.unwrap_or(word.len())].match_indices('-').map(|(at, _)| at);
        hyphens.find(|&at| {
            has_numbers && has_extension(&word[..at]) && is_numbered(&word[at + 1..], '-')
        })
    };
    // A search of one file prints no path, and its lines may hold anything.
    let plain_hit = || {
        colon.filter(|&at| {
            let is_name = word[..at].contains('/') || has_extension(&word[..at]);
            is_name && !word[at..].starts_with("://") && !is_numbered(word, '-')
        })
    };
    let path = &word[..numbered_hit.or_else(context).or_else(plain_hit)?];
    let is_time = path.ends_with(|c: char| c.is_ascii_digit()) && !path.contains(['/', '.']);
    (!is_time).then_some(path)
}

fn has_extension(path: &str) -> bool {
    path.rsplit_once('.').is_some_and(|(_, extension)| {
        extension.starts_with(char::is_alphabetic) && extension.chars().all(char::is_alphanumeric)
    })
}

/// Whether `text` starts with a line number and then `separator`.
fn is_numbered(text: &str, separator: char) -> bool {
    let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
    rest.len() < text.len() && rest.starts_with(separator)
}
