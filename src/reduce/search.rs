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
use super::plan::{MARKER_BYTES, Plan, Unit};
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
struct Group<'a> {
    lines: Range<usize>,
    /// Empty for lines that are not hits.
    path: &'a str,
}

/// A line, split after its path.
#[derive(Clone, Copy)]
struct Hit<'a> {
    /// The path, or the end of it by which the line's neighbours name the same file.
    path: &'a str,
    /// The rest of the line, from the separator on.
    rest: &'a str,
}

pub(super) fn plan(lines: &[Line], level: Level) -> Option<Plan> {
    let hits = hits(lines);
    let groups = groups(&hits);
    let files = || groups.iter().filter(|group| !group.path.is_empty());
    if files().map(|group| group.lines.len()).sum::<usize>() * 2 < lines.len() {
        return None;
    }
    let root = common_root(files().map(|group| group.path));
    let has_context = lines.iter().any(|line| line.text == "--")
        || files().any(|group| hits[group.lines.start].is_context());
    let budget = level.budget(if has_context { CONTEXT_BUDGET } else { BUDGET });
    let limit = level.budget(HIT_BYTES);

    let size = |hit: &Hit| hit.rest.len().min(limit);
    let claim = |group: &Group| hits[group.lines.clone()].iter().map(size).sum();
    let claims: Vec<usize> = files().map(claim).collect();
    let is_whole = claims.iter().sum::<usize>() <= budget.saturating_mul(WHOLE_BUDGETS);
    let budget = if is_whole { usize::MAX } else { budget };
    let share = fair_share(claims, budget);

    let mut plan = Plan::default();
    plan.note("hits by file");
    let path_end = |at: usize| lines[at].text.len() - hits[at].rest.len();
    let mut root_line = Root::new(root);
    let mut spent = 0;
    let mut next = 0;
    for group in &groups {
        if !group.path.is_empty() && spent > budget.saturating_mul(NAMING_BUDGETS) {
            continue;
        }
        let first = group.lines.start;
        plan.omit_lines(Unit::LineOfOtherFile, next..first);
        next = group.lines.end;
        if group.path.is_empty() {
            group.lines.clone().for_each(|at| clip::line(&mut plan, &lines[at], at, 0, limit));
            continue;
        }
        let path = path_end(first) - group.path.len()..path_end(first);
        root_line.show_path(&mut plan, &lines[first], path);
        // A lone hit stays on its path's line, as the search printed it.
        let is_lone = group.lines.len() == 1;
        plan.layout(if is_lone { "" } else { "\n" });
        let shown = pick(&hits[group.lines.clone()], share, size);
        spent += group.path.len() - root + MARKER_BYTES;
        plan.pick_lines(
            group.lines.clone(),
            |at| shown[at - first],
            |plan, at| {
                spent += size(&hits[at]);
                // With no number, a hit keeps its colon, or it could be taken for the next path.
                let drops_separator = !is_lone && hits[at].is_numbered();
                clip::line(
                    plan,
                    &lines[at],
                    at,
                    path_end(at) + usize::from(drops_separator),
                    limit,
                );
            },
        );
    }
    plan.omit_lines(Unit::LineOfOtherFile, next..lines.len());
    Some(plan)
}

impl Hit<'_> {
    fn is_context(&self) -> bool {
        self.rest.starts_with('-')
    }

    fn is_numbered(&self) -> bool {
        let follows =
            |mark| self.rest.strip_prefix(mark).is_some_and(|rest| is_numbered(rest, mark));
        follows(':') || follows('-')
    }

    fn is_definition(&self) -> bool {
        is_declaration(self.rest.trim_start_matches(|c: char| c == ':' || c.is_ascii_digit()))
    }
}

/// Which of a file's lines to show: definitions, then other hits, then context, and at least one.
fn pick(hits: &[Hit], share: usize, size: impl Fn(&Hit) -> usize) -> Vec<bool> {
    let mut order: Vec<_> = (0..hits.len()).collect();
    order.sort_by_cached_key(|&at| (hits[at].is_context(), !hits[at].is_definition()));
    let mut shown = vec![false; hits.len()];
    let mut spent = 0;
    for at in order {
        shown[at] = true;
        spent += size(&hits[at]);
        if spent > share {
            break;
        }
    }
    fill_small_gaps(&mut shown, |at| size(&hits[at]));
    shown
}

fn groups<'a>(hits: &[Hit<'a>]) -> Vec<Group<'a>> {
    let mut start = 0;
    let group = |run: &[Hit<'a>]| {
        start += run.len();
        Group { lines: start - run.len()..start, path: run[0].path }
    };
    hits.chunk_by(|a, b| a.path == b.path).map(group).collect()
}

fn hits<'a>(lines: &'a [Line]) -> Vec<Hit<'a>> {
    let is_numbered_hit =
        |line: &Line| line.text.split_once(':').is_some_and(|(_, rest)| is_numbered(rest, ':'));
    let has_numbers = lines.iter().any(is_numbered_hit);
    let split = |line: &'a Line| {
        let path = path_of(&line.text, has_numbers).unwrap_or("");
        Hit { path, rest: &line.text[path.len()..] }
    };
    let mut hits: Vec<_> = lines.iter().map(split).collect();
    let forward = (1..hits.len()).map(|at| (at, at - 1));
    let backward = (1..hits.len()).rev().map(|at| (at - 1, at));
    for (at, neighbour) in forward.chain(backward) {
        hits[at] = as_context_in(hits[neighbour].path, hits[at]).unwrap_or(hits[at]);
    }
    for at in 1..hits.len().saturating_sub(1) {
        if lines[at].text == "--" && hits[at - 1].path == hits[at + 1].path {
            hits[at].path = hits[at - 1].path;
        }
    }
    hits
}

/// `hit` as a line of context in its neighbour's file, if that is what it is.
fn as_context_in<'a>(path: &'a str, hit: Hit<'a>) -> Option<Hit<'a>> {
    let rest = if hit.path.is_empty() {
        // With no number, `path-text` cannot be split by itself, since paths hold hyphens too.
        hit.rest.strip_prefix(path)?
    } else {
        // Some tools make the paths of hits relative, and leave those of their context absolute.
        let folder = hit.path.strip_suffix(path)?;
        (folder.starts_with('/') && folder.ends_with('/')).then_some(hit.rest)?
    };
    Some(Hit { path, rest }).filter(|hit| !path.is_empty() && hit.is_context())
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
