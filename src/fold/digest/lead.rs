//! The lines that always go with an entry's heading, because the entry is misread without them.

use super::note::{Excerpt, Form, Kind, Note, Yield};
use super::timeline::Entry;
use crate::reduce::signal::exit_code;
use crate::text::is_question;

/// A report opens with its outcome. Its sentences are taken until they pass this many tokens.
const OPENING_TOKENS: usize = 30;
/// A longer line has to earn its place like any other.
const LINE_TOKENS: usize = 70;
/// How a run ended, if it did not fail, matters for about this many turns.
const VERDICT_AGE: f32 = 3.0;

/// The indexes of those excerpts.
pub(super) fn lead(entry: &Entry) -> Vec<usize> {
    let note = entry.note;
    let Some(last) = note.excerpts.len().checked_sub(1) else { return Vec::new() };
    let mut lead = match note.kind {
        Kind::Answer if entry.is_work => opening(note).chain(closing_question(note)).collect(),
        Kind::Call { .. } if entry.is_superseded => vec![],
        Kind::Call { yields, failed, .. } => match note.first_error() {
            Some(error) => vec![error],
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

fn opening(note: &Note) -> impl Iterator<Item = usize> {
    note.excerpts.iter().enumerate().scan(0, |spent, (index, sentence)| {
        let has_room = *spent < OPENING_TOKENS;
        *spent += sentence.tokens;
        has_room.then_some(index)
    })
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

/// It is what the user's "yes" refers to.
fn closing_question(note: &Note) -> Option<usize> {
    (0..note.excerpts.len()).rev().take(2).find(|&index| is_question(note.excerpt(index)))
}
