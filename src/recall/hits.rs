//! Lays out search hits: each under its tag and date, and the best with what was said around them.

use std::fmt::Write;

use rustc_hash::FxHashSet;

use super::ranking::{Passage, rank, sort};
use super::{heading, turn_to};
use crate::archive::Original;
use crate::conversation::Role;
use crate::error::Result;
use crate::fold::Fold;
use crate::reference::defuse;
use crate::text::clip;

/// About 2,000 tokens: a search should cost less than the work it saves.
const PAGE_BYTES: usize = 7_500;
const MAX_HITS: usize = 400;
/// A hit this far below the best is noise.
const LEAST_SHARE_OF_BEST: f32 = 0.15;
const HITS_WITH_CONTEXT: usize = 3;
const CONTEXT_BYTES: usize = 160;
/// The model asks for what it cannot see, so text still in its view counts for less.
const IN_VIEW: f32 = 0.4;

pub(super) fn search(
    originals: &[Original],
    fold: Option<&Fold>,
    query: &str,
    page: usize,
) -> Result<String> {
    let mut hits = rank(originals, query);
    let mut seen = FxHashSet::default();
    hits.retain(|hit| seen.len() < MAX_HITS && seen.insert(hit.text.trim()));
    let least = hits.first().map_or(0.0, |best| best.score * LEAST_SHARE_OF_BEST);
    hits.retain(|hit| hit.score >= least);
    if hits.is_empty() {
        return Ok("Nothing in this conversation matches. Try other words.".into());
    }
    if let Some(fold) = fold {
        // The best hits keep their place, so that the plain answer to a query always comes first.
        let rest = hits.get_mut(HITS_WITH_CONTEXT..).unwrap_or_default();
        for hit in
            rest.iter_mut().filter(|hit| fold.shows(originals[hit.source].tag.reference, hit.text))
        {
            hit.score *= IN_VIEW;
        }
        sort(rest);
    }

    let mut pages = vec![String::new()];
    for (place, hit) in hits.iter().enumerate() {
        let text = describe(originals, hit, place < HITS_WITH_CONTEXT);
        match pages.last_mut() {
            Some(last) if last.len() + text.len() <= PAGE_BYTES => last.push_str(&text),
            _ => pages.push(text),
        }
    }
    let shown = turn_to(&pages, page)?;
    Ok(format!(
        "Matches from this conversation's record, best first, page {page} of {}:\n{shown}",
        pages.len()
    ))
}

fn describe(originals: &[Original], hit: &Passage, with_context: bool) -> String {
    let original = &originals[hit.source];
    let mut text = heading(original);
    if hit.text.len() < original.text.trim().len() {
        let _ = write!(text, " line {}", hit.line);
    }
    let _ = writeln!(text, ": {}", defuse(hit.text.trim()));
    if !with_context {
        return text;
    }
    let mut add = |label: &dyn std::fmt::Display, context: &str| {
        let _ = writeln!(text, "  {label} {}", defuse(&clip(context, CONTEXT_BYTES)));
    };
    let lines = (1..).zip(original.text.lines()).skip(hit.line.saturating_sub(2));
    for (number, line) in lines.take_while(|(number, _)| *number <= hit.line + 2) {
        if number != hit.line && !line.trim().is_empty() {
            add(&format_args!("line {number}:"), line);
        }
    }
    if original.tag.role != Role::Tool {
        let before = hit.source.checked_sub(1).map(|source| ("before:", &originals[source]));
        let after =
            originals.get(hit.source + 1).filter(|it| it.is_message()).map(|next| ("after:", next));
        for (side, neighbour) in before.into_iter().chain(after) {
            add(&format_args!("{side} {}", heading(neighbour)), &neighbour.text);
        }
    }
    text
}
