//! Lists of paths: a long folder is named once, and a long list is thinned folder by folder.
//!
//! A path always keeps its own folder (`auth/token.go`), so that it can be told at a glance.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::level::Level;
use super::lines::Line;
use super::plan::{MARKER_BYTES, Plan};
use super::share::{fair_share, fill_small_gaps};
use super::signal::{Severity, severity};

const BUDGET: usize = 6_000;
/// A root shorter than this costs more to announce than it saves.
const SHORTEST_ROOT: usize = 12;
const ROOT_NOTE: &str = "paths are under the folder shown first";

pub(super) fn plan<'a>(lines: &'a [Line], level: Level) -> Option<Plan> {
    let paths: Vec<_> = lines.iter().map(|line| as_path(&line.text)).collect();
    if paths.iter().flatten().count() * 4 < lines.len() * 3 {
        return None;
    }
    let root = common_root(paths.iter().flatten().copied());
    let size = |path: &str| path.len() - root + 1;
    let budget = level.budget(BUDGET);

    let mut folders: FxHashMap<&str, usize> = FxHashMap::default();
    for path in paths.iter().flatten() {
        *folders.entry(folder_of(path)).or_default() += size(path);
    }
    let share = fair_share(folders.values().copied().collect(), budget);
    folders.clear();

    // Markers take room too, so folders go on being named for as much again.
    let mut left = budget.saturating_mul(2);
    let fits = |path: &Option<&'a str>| {
        let Some(path) = path else { return true };
        let taken = folders.entry(folder_of(path)).or_default();
        let fits = *taken <= share && left > 0;
        *taken += size(path);
        if fits {
            left = left.saturating_sub(size(path) + if *taken > share { MARKER_BYTES } else { 0 });
        }
        fits
    };
    let mut shown: Vec<_> = paths.iter().map(fits).collect();
    // The last path may be a total, as in the output of `du`.
    shown[paths.iter().rposition(Option::is_some)?] = true;
    fill_small_gaps(&mut shown, |at| paths[at].map_or(0, size));

    let mut plan = Plan::default();
    let mut roots = Root::new(root);
    plan.pick_lines(
        0..lines.len(),
        |at| shown[at],
        |plan, at| match paths[at] {
            Some(_) => {
                roots.show_path(plan, &lines[at], 0..lines[at].text.len());
                plan.layout("\n");
            }
            None => plan.line(&lines[at], 0),
        },
    );
    Some(plan)
}

/// The folder that the paths of an output share, which is shown once.
pub(super) struct Root {
    length: usize,
    is_shown: bool,
}

impl Root {
    pub fn new(length: usize) -> Self {
        Self { length, is_shown: length == 0 }
    }

    /// Shows the path that lies at `path` in `line`.
    pub fn show_path(&mut self, plan: &mut Plan, line: &Line, path: Range<usize>) {
        if !self.is_shown {
            self.is_shown = true;
            plan.note(ROOT_NOTE);
            plan.part(line, path.start..path.start + self.length);
            plan.layout("\n");
        }
        plan.part(line, path.start + self.length..path.end);
    }
}

/// The length of the folder that all `paths` start with, short of each one's own folder.
pub(super) fn common_root<'a>(paths: impl Iterator<Item = &'a str>) -> usize {
    let mut count = 0;
    let roots = paths
        .inspect(|_| count += 1)
        .map(|path| folder_of(folder_of(path.trim_end_matches('/')).trim_end_matches('/')));
    let shared = roots.reduce(|shared, root| {
        let same = shared.bytes().zip(root.bytes()).take_while(|(a, b)| a == b).count();
        folder_of(&shared[..shared.floor_char_boundary(same)])
    });
    let length = shared.map_or(0, str::len);
    let is_worth_it = length >= SHORTEST_ROOT && length * count > 3 * (length + ROOT_NOTE.len());
    if is_worth_it { length } else { 0 }
}

/// The path as far as its last slash, inclusive.
fn folder_of(path: &str) -> &str {
    &path[..path.rfind('/').map_or(0, |slash| slash + 1)]
}

fn as_path(line: &str) -> Option<&str> {
    let is_message =
        || line.contains(": ") || (line.contains(' ') && severity(line) > Severity::None);
    let first_word = line.split(' ').next().unwrap_or_default();
    let is_path = first_word.contains('/') || (first_word == line && !line.is_empty());
    let is_heading = line.ends_with(':');
    (is_path && !is_heading && !is_message()).then_some(line)
}
