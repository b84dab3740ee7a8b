//! Writes the digest: a log of excerpts, in order, each under its message's tag.
//!
//! Each message is studied once into [`Note`]s (`speech`, `tools`). A fold then finds what later
//! work has superseded (`timeline`), prices what is left by how likely it is to be needed
//! (`worth`), takes the best that fits (`select`, `outline`) and prints it (`render`). Only spans of
//! the originals are chosen, so no stage can invent a line. The one other text is a model's
//! [`Summary`], which is labelled as that (`substitute`).

mod authored;
mod draft;
mod facts;
mod focus;
mod information;
mod lead;
mod note;
mod outline;
mod paths;
mod render;
mod select;
mod speech;
mod substitute;
mod summary;
mod timeline;
mod tools;
mod worth;

use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

use super::Record;
use crate::conversation::Role;
use crate::meter::estimate_tokens;
use draft::Pick;
pub(crate) use facts::{Fact, content_words};
pub(super) use note::Note;
use paths::Root;
pub(crate) use render::{entries_of, is_digest, is_whole_entry};
pub(crate) use speech::sets_a_rule;
pub(crate) use summary::{Source, Summaries, Summary};
use timeline::Timeline;
use worth::Worth;

/// More than an ordinary turn has, so that only a history seen for the first time takes all cores.
const CHARS_FOR_ONE_THREAD: usize = 300_000;

/// What a digest is written for.
pub(crate) struct Brief<'a> {
    /// The user's new message, which tells what will matter next.
    pub prompt: &'a str,
    /// The most tokens that the digest may have.
    pub bound: usize,
    /// Whether the reader can recall what the tags refer to.
    pub recallable: bool,
    /// The summaries that are ready.
    pub summaries: &'a Summaries,
}

/// One digest for each run of a history.
pub(super) struct Digests {
    pub texts: Vec<String>,
    /// How many turns they tell by a summary.
    pub summarised: usize,
}

impl Digests {
    fn tokens(&self) -> usize {
        self.texts.iter().map(|text| estimate_tokens(text)).sum()
    }
}

/// Messages outside the runs stay in view, and only inform.
pub(super) fn write(history: &[Arc<Record>], runs: &[Range<usize>], brief: &Brief) -> Digests {
    let timeline = Timeline::new(history, runs);
    let worth = Worth::new(&timeline, brief.prompt);
    let root = Root::of(&timeline);
    let first_at = |position| timeline.entries.partition_point(|entry| entry.position < position);
    let print = |picks: &[Option<Pick>], summarised| {
        let digest = |run: &Range<usize>| {
            let in_run = first_at(run.start)..first_at(run.end);
            let shown = in_run.filter_map(|at| Some((&timeline.entries[at], picks[at].as_ref()?)));
            render::digest(shown, &root, brief.recallable)
        };
        Digests { texts: runs.iter().map(digest).collect(), summarised }
    };

    // The frame, the dates and the gap marks are known only once it is printed. A tenth is
    // nearly always enough for them.
    let mut room = brief.bound * 9 / 10;
    // Counted too, the frames of many digests would leave no room for what is in them.
    let frame = estimate_tokens(&render::digest(std::iter::empty(), &root, brief.recallable));
    let further_frames = frame * (runs.len() - 1);
    let (mut picks, by_rules) = loop {
        let picks = select::select(&timeline, &worth, room);
        let digests = print(&picks, 0);
        let tokens = digests.tokens() - further_frames;
        if tokens <= brief.bound || room == 0 {
            break (picks, digests);
        }
        room = room * brief.bound / tokens * 9 / 10;
    };

    let summarised = substitute::substitute(&timeline.entries, &mut picks, brief.summaries, &worth);
    let with_summaries = (summarised > 0).then(|| print(&picks, summarised));
    with_summaries.filter(|digests| digests.tokens() <= by_rules.tokens()).unwrap_or(by_rules)
}

/// Each message's notes, which are made on first use.
pub(super) fn notes(history: &[Arc<Record>]) -> impl Iterator<Item = &[Note]> {
    let is_unstudied = |(record, _): &(&Record, _)| record.notes.get().is_none();
    let unstudied: Vec<_> = with_callers(history).filter(is_unstudied).collect();
    if unstudied.iter().map(|(record, _)| record.chars).sum::<usize>() > CHARS_FOR_ONE_THREAD {
        unstudied.into_par_iter().for_each(|message| _ = notes_of(message));
    }
    with_callers(history).map(notes_of)
}

/// Each message, with the latest assistant message up to it, whose calls it may answer.
fn with_callers(history: &[Arc<Record>]) -> impl Iterator<Item = (&Record, Option<&Record>)> {
    let mut caller = None;
    history.iter().map(move |record| {
        if record.message.role == Role::Assistant {
            caller = Some(&**record);
        }
        (&**record, caller)
    })
}

fn notes_of<'a>((record, caller): (&'a Record, Option<&Record>)) -> &'a [Note] {
    record.notes.get_or_init(|| {
        let results = record.message.results.iter();
        let on_results = results.flat_map(|result| tools::notes(result, record, caller));
        on_results.chain(speech::note(record)).collect()
    })
}
