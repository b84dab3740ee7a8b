//! The lines that always go with an entry's heading, because the entry is misread without them.

use super::note::{Excerpt, Form, Kind, Note, Yield};
use super::timeline::Entry;
use crate::reduce::signal::{Severity, exit_code};

/// A report opens with its outcome and closes with its conclusion. So much of each end is kept.
const END_TOKENS: usize = 25;
/// A reply such as "yes" or "2" means nothing without the offer before it.
const OFFER_TOKENS: usize = 100;
/// A longer line has to earn its place like any other.
const LINE_TOKENS: usize = 70;
/// How a run ended, if it did not fail, matters for about this many turns.
const VERDICT_AGE: f32 = 3.0;

/// The indexes of those excerpts.
pub(super) fn lead(entry: &Entry) -> Vec<usize> {
    let note = entry.note;
    let Some(last) = note.excerpts.len().checked_sub(1) else { return Vec::new() };
    let mut lead = match note.kind {
        Kind::Answer if entry.is_work => {
            let closing = if entry.is_replied_to_briefly { OFFER_TOKENS } else { END_TOKENS };
            prose(note, 0..=last, END_TOKENS)
                .chain(prose(note, (0..=last).rev(), closing))
                .collect()
        }
        Kind::Remark if entry.follows_failure => prose(note, 0..=last, END_TOKENS).collect(),
        Kind::Call { .. } if entry.is_superseded => vec![],
        Kind::Call { yields, failed, .. } => match note.first_error() {
            // The error may be only a runner's banner, with its cause above it.
            Some(error) => vec![note.excerpts.iter().position(is_trouble).unwrap_or(error), error],
            None if last == 0 || (yields == Yield::Receipt && !failed) => vec![0],
            None if failed => Vec::from_iter(reason(note)),
            None if yields == Yield::Log && entry.age < VERDICT_AGE => vec![last],
            None => vec![],
        },
        _ => vec![],
    };
    lead.retain(|&index| note.excerpts[index].tokens <= LINE_TOKENS);
    lead
}

/// The first of `sentences`, until they pass `tokens`, and never a heading without its text.
fn prose(
    note: &Note,
    sentences: impl Iterator<Item = usize>,
    tokens: usize,
) -> impl Iterator<Item = usize> {
    let sentences = sentences.filter(|&index| note.excerpts[index].form == Form::Prose);
    sentences.scan(0, move |spent, index| {
        let has_room = *spent < tokens;
        let text = note.excerpt(index);
        let is_heading = text.starts_with('#') || text.trim_end_matches('*').ends_with(':');
        *spent += if is_heading { 0 } else { note.excerpts[index].tokens };
        has_room.then_some(index)
    })
}

fn is_trouble(line: &Excerpt) -> bool {
    matches!(line.form, Form::Output(severity) if severity >= Severity::Failure)
}

/// The line that best explains a failure with no error in it. The exit line is in the heading.
fn reason(note: &Note) -> Option<usize> {
    let lines = note.excerpts.iter().enumerate();
    let telling = lines
        .filter(|&(index, line)| line.is_distinct() && exit_code(note.excerpt(index)).is_none());
    let severity =
        |line: &Excerpt| if let Form::Output(severity) = line.form { Some(severity) } else { None };
    telling.max_by_key(|(_, line)| severity(line)).map(|(index, _)| index)
}
