//! Splits a text into units, with the protections on.
//!
//! Only plain words and the marks around them can go. Whatever else stands between two spaces is
//! pinned, so a kind of identifier that nobody thought of is safe too.

use std::sync::LazyLock;

use regex::Regex;

use super::pins::{self, Pin, is_ideographic};
use super::reach::{Piece, extend_pins};
use super::unit::{Role, Unit, count_tokens};
use super::vocabulary::Vocabulary;
use super::{LinguaError, verbatim};
use crate::text::range_of;

/// The model reads this much of what is pinned, which is enough to know what stood there.
const GLIMPSE_BYTES: usize = 16;

/// Marks that part words with no help from a space.
const WIDE_MARKS: &str = "（）「」『』【】《》〈〉，、；：—…。！？";
const BEFORE_A_WORD: &str = "(\"'“‘„«¿¡";
const AFTER_A_WORD: &str = ")\"'”“’»,;،.!?:؟।";

pub(super) fn units(text: &str, vocabulary: &Vocabulary) -> Result<Vec<Unit>, LinguaError> {
    let pieces = split(text);
    let mut units: Vec<Unit> = Vec::with_capacity(pieces.len());
    for Piece { range, role, .. } in pieces {
        let part = &text[range.clone()];
        let ids = match role {
            Role::Block => Vec::new(),
            Role::Pinned => vocabulary.ids(&part[..part.floor_char_boundary(GLIMPSE_BYTES)])?,
            _ => vocabulary.ids(part)?,
        };
        // The model's opinion of a word that it cannot read is worth nothing.
        let role = if role == Role::Word && !vocabulary.knows(&ids) { Role::Pinned } else { role };
        let previous_end = units.last().map_or(0, |previous| previous.range.end);
        let with_space = &text[previous_end..range.end];
        let cost = if role == Role::Block { 0 } else { count_tokens(with_space) };
        if let Some(previous) = units.last_mut() {
            previous.ends_sentence |= text[previous_end..range.start].contains('\n');
        }
        let ends_sentence = role == Role::Stop || part.ends_with(['.', '!', '?', '。']);
        units.push(Unit { ends_sentence, ..Unit::new(range, role, ids, cost) });
    }
    Ok(units)
}

/// The place and role of each unit. Between them there is only white space.
fn split(text: &str) -> Vec<Piece> {
    let mut splitter = Splitter { text, pieces: Vec::new() };
    let mut end = 0;
    for (range, role) in verbatim::find(text) {
        splitter.prose(&text[end..range.start]);
        end = range.end;
        splitter.push(&text[range], role);
    }
    splitter.prose(&text[end..]);
    extend_pins(text, splitter.pieces)
}

struct Splitter<'a> {
    text: &'a str,
    pieces: Vec<Piece>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Class {
    Space,
    Ideograph,
    Mark,
    Other,
}

impl Splitter<'_> {
    fn prose(&mut self, prose: &str) {
        for (run, class) in runs(prose, classify) {
            match class {
                Class::Space => {}
                Class::Mark => self.marks(run),
                Class::Ideograph => {
                    let in_path = self.is_in_path(run).then_some(Pin::Alone);
                    self.word(run, pins::of_word(run).or(in_path));
                }
                Class::Other => self.spaced(run),
            }
        }
    }

    /// A word with the marks around it, or else something to pin whole.
    fn spaced(&mut self, run: &str) {
        static PLAIN: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r"^\pL[\pL\pM]*(?:['’-][\pL\pM]+)*$").expect("the pattern is valid")
        });
        let (opens, closes) = (|c| BEFORE_A_WORD.contains(c), |c| AFTER_A_WORD.contains(c));
        let opened =
            run.trim_start_matches(opens).trim_start_matches("**").trim_start_matches(opens);
        let word = opened.trim_end_matches(closes).trim_end_matches("**").trim_end_matches(closes);
        if !PLAIN.is_match(word) || self.touches_code(run) {
            let is_figure = run.contains(char::is_numeric) && !run.starts_with(char::is_alphabetic);
            // As in `*not*`.
            let denies = |word| pins::of_word(word) == Some(Pin::Negation);
            let pin = match is_figure {
                _ if denies(run.trim_matches(|c: char| !c.is_alphanumeric())) => Pin::Negation,
                true => Pin::Figure,
                false => Pin::Alone,
            };
            return self.word(run, Some(pin));
        }
        self.marks(&run[..run.len() - opened.len()]);
        self.word(word, pins::of_word(word));
        self.marks(&opened[word.len()..]);
    }

    fn marks(&mut self, marks: &str) {
        let role_of = |c| match c {
            '(' | '（' => Role::Opening,
            ')' | '）' => Role::Closing,
            ',' | ';' | '،' | '—' | '…' => Role::Pause,
            // With no spaces, nothing else keeps two phrases apart.
            '，' | '、' | '；' => Role::Stop,
            // A label that lost its colon would read as part of what follows.
            '.' | '!' | '?' | ':' | '؟' | '।' | '。' | '！' | '？' | '：' => Role::Stop,
            _ => Role::Noise,
        };
        for (mark, role) in runs(marks, role_of) {
            self.push(mark, role);
        }
    }

    /// As are the names in `/home/用户/报告.txt`.
    fn is_in_path(&self, run: &str) -> bool {
        let (before, after) = self.around(run);
        let extension = after.strip_prefix('.').unwrap_or_default();
        before.ends_with(['/', '\\', '_', '=', '#', '@'])
            || after.starts_with(['/', '\\', '_'])
            || extension.starts_with(|c: char| c.is_ascii_alphanumeric())
    }

    /// As `Vec` does in `Vec<T>`, where Markdown sees a tag.
    fn touches_code(&self, run: &str) -> bool {
        let (before, after) = self.around(run);
        let is_code = |c: char| c.is_ascii_punctuation();
        before.ends_with(is_code) || after.starts_with(is_code)
    }

    fn around(&self, run: &str) -> (&str, &str) {
        let range = range_of(run, self.text);
        (&self.text[..range.start], &self.text[range.end..])
    }

    fn word(&mut self, word: &str, pin: Option<Pin>) {
        let role = match pin {
            None => Role::Word,
            Some(Pin::Connective) => Role::Connective,
            Some(_) => Role::Pinned,
        };
        self.pieces.push(Piece { range: range_of(word, self.text), role, pin });
    }

    fn push(&mut self, part: &str, role: Role) {
        self.pieces.push(Piece { range: range_of(part, self.text), role, pin: None });
    }
}

fn classify(c: char) -> Class {
    match c {
        _ if c.is_whitespace() => Class::Space,
        _ if c.is_ascii() => Class::Other,
        _ if is_ideographic(c) => Class::Ideograph,
        _ if WIDE_MARKS.contains(c) => Class::Mark,
        _ => Class::Other,
    }
}

/// The longest runs of characters that are of one class.
fn runs<C: PartialEq>(text: &str, class: impl Fn(char) -> C) -> impl Iterator<Item = (&str, C)> {
    let mut rest = text;
    std::iter::from_fn(move || {
        let first = class(rest.chars().next()?);
        let run;
        (run, rest) = rest.split_at(rest.find(|c| class(c) != first).unwrap_or(rest.len()));
        Some((run, first))
    })
}
