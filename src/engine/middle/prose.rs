//! Shortens prose to its most informative sentences, with no model.

use rustc_hash::FxHashSet;

use super::Ratio;
use super::excerpt::{CODE, PINNED, Piece, excerpt};
use crate::code::{self, Block};
use crate::conversation::{Role, is_untrusted};
use crate::fold::{Fact, content_words, sets_a_rule};
use crate::names::names;
use crate::text::{range_of, sentences};

const SENTENCE_BYTES: usize = 500;
/// What any sentence spends on being one, so that "Wow!" is not dense with news.
const BYTES_PER_SENTENCE: usize = 40;
/// A path or an id cannot be guessed, so it counts for this many words.
const NAME_WORTH: f32 = 3.0;
/// A text opens with its point, and closes with its conclusion or its question.
const END_WEIGHT: f32 = 2.0;

/// About `ratio` of what `speaker` wrote, and all of its code.
pub(super) fn shorten(text: &str, speaker: Role, ratio: Ratio) -> String {
    let mut reader = Reader { speaker, seen: FxHashSet::default() };
    let mut pieces = divide(text, |sentence| reader.worth(sentence));
    for end in [0, pieces.len().saturating_sub(1)] {
        if let Some(piece) = pieces.get_mut(end).filter(|piece| piece.worth < PINNED) {
            piece.worth *= END_WEIGHT;
        }
    }
    excerpt(text, &pieces, ratio, gap)
}

/// The `chosen` sentences of `text` and all of its code, each with the line that leads in to it.
pub(super) fn only(text: &str, chosen: &[String]) -> String {
    let is_chosen = |sentence: &str| chosen.iter().any(|wanted| sentence.contains(wanted));
    let pieces = divide(text, |sentence| if is_chosen(sentence) { PINNED } else { 0.0 });
    excerpt(text, &pieces, Ratio::default(), gap)
}

/// Whether the user lays down a rule in `text`.
pub(super) fn has_a_rule(text: &str) -> bool {
    text.lines().flat_map(|line| sentences(line, SENTENCE_BYTES)).any(sets_a_rule)
}

fn gap(_: &str) -> String {
    "…".to_owned()
}

fn divide(text: &str, mut worth: impl FnMut(&str) -> f32) -> Vec<Piece> {
    let mut pieces = Vec::new();
    let (mut section, mut lead_in) = (None, None);
    for (span, block) in code::lines(text) {
        let line = &text[span.clone()];
        let is_item = block != Block::Text || is_item(line);
        let is_title = !is_item && line.starts_with('#');
        let heading = if is_item { lead_in } else { section.filter(|_| !is_title) };
        if block != Block::Text {
            pieces.push(Piece { span, worth: CODE, heading });
        } else if is_untrusted(line) {
            pieces.push(Piece { span, worth: PINNED, heading: None });
        } else {
            let whole = line.starts_with('|') || is_title;
            let parts = if whole { vec![line] } else { sentences(line, SENTENCE_BYTES) };
            pieces.extend(parts.into_iter().map(|sentence| Piece {
                span: range_of(sentence, text),
                worth: worth(sentence),
                heading,
            }));
        }
        let latest = pieces.len().checked_sub(1);
        let opens_table = line.starts_with('|')
            && lead_in.is_none_or(|at: usize| !text[pieces[at].span.clone()].starts_with('|'));
        if is_title {
            section = latest;
        }
        if opens_table || (!is_item && line.trim_end().ends_with([':', '：', '*'])) {
            lead_in = latest;
        } else if !is_item {
            lead_in = section;
        }
    }
    pieces
}

/// Whether a line belongs to a list or a table.
fn is_item(line: &str) -> bool {
    let after_number = line.trim_start_matches(|c: char| c.is_ascii_digit());
    line.starts_with([' ', '\t', '|'])
        || ["- ", "* ", "+ ", ". ", ") "].iter().any(|bullet| after_number.starts_with(bullet))
}

/// Reads a text's sentences in order, and tells how much each adds to those before it.
struct Reader {
    speaker: Role,
    seen: FxHashSet<Fact>,
}

impl Reader {
    fn worth(&mut self, sentence: &str) -> f32 {
        if !self.seen.insert(Fact::of(sentence)) {
            return 0.0;
        }
        if self.speaker == Role::User && sets_a_rule(sentence) {
            return PINNED;
        }
        let words = content_words(sentence)
            .map(|word| (word.fact, f32::from(1 + u8::from(word.is_specific))));
        let names = names(sentence).map(|name| (Fact::of_name(name), NAME_WORTH));
        let new = words.chain(names).filter(|(fact, _)| self.seen.insert(*fact));
        let news: f32 = new.map(|(_, worth)| worth).sum();
        (1.0 + news) / (sentence.len() + BYTES_PER_SENTENCE) as f32
    }
}
