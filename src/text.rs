//! Words, sentences and clipping, in any script. Everything here returns slices of its input.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use rust_stemmers::{Algorithm, Stemmer};
use rustc_hash::FxHashSet;
use unicode_segmentation::UnicodeSegmentation;

/// Bytes in an encoding that is not read here.
#[derive(Debug, thiserror::Error)]
#[error("the text is not UTF-8. Save it as UTF-8")]
pub struct NotUtf8;

/// The text of UTF-8, or of UTF-16 with a byte-order mark.
pub fn decode(bytes: &[u8]) -> Result<Cow<'_, str>, NotUtf8> {
    let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
    if is_malformed { Err(NotUtf8) } else { Ok(text) }
}

/// Whether `c` belongs to a script in which spaces do not mark off the searchable words.
pub fn is_unspaced(c: char) -> bool {
    matches!(c,
        '\u{0E00}'..='\u{0EFF}' // Thai, Lao
        | '\u{3041}'..='\u{30FA}' | '\u{30FC}'..='\u{30FF}' // kana
        | '\u{3400}'..='\u{9FFF}' | '\u{F900}'..='\u{FAFF}' | '\u{20000}'..='\u{3FFFF}' // Han
        | '\u{AC00}'..='\u{D7AF}' // Hangul, whose particles attach to the word
    )
}

/// The runs of letters and digits in `text`. Unspaced scripts give each pair of neighbouring
/// characters instead, which matches words without a dictionary.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    let mut paired = false;
    std::iter::from_fn(move || {
        loop {
            let start = rest.find(|c: char| c.is_alphanumeric() || is_unspaced(c))?;
            let run = &rest[start..];
            let mut chars = run.chars();
            let first = chars.next()?;
            if !is_unspaced(first) {
                let end = run.find(|c: char| !c.is_alphanumeric() || is_unspaced(c));
                let word;
                (word, rest) = run.split_at(end.unwrap_or(run.len()));
                return Some(word);
            }
            rest = chars.as_str();
            let second = chars.next().filter(|&c| is_unspaced(c));
            let ends_a_pair = std::mem::replace(&mut paired, second.is_some());
            if second.is_some() || !ends_a_pair {
                return Some(&run[..first.len_utf8() + second.map_or(0, char::len_utf8)]);
            }
        }
    })
}

/// The parts of a word such as `parseRow`.
pub fn humps(word: &str) -> impl Iterator<Item = &str> {
    let mut start = 0;
    let bytes = word.as_bytes();
    let is_end = move |&at: &usize| {
        at == bytes.len() || (bytes[at - 1].is_ascii_lowercase() && bytes[at].is_ascii_uppercase())
    };
    (1..=bytes.len()).filter(is_end).map(move |end| &word[std::mem::replace(&mut start, end)..end])
}

/// `word` in lower case, without its English inflection.
pub fn stem(word: &str) -> String {
    Stemmer::create(Algorithm::English).stem(&word.to_lowercase()).into_owned()
}

/// Whether `word` is English that says nothing by itself. In other languages, only a word's
/// frequency in the conversation tells.
pub fn is_filler(word: &str) -> bool {
    static FILLERS: LazyLock<FxHashSet<&str>> =
        LazyLock::new(|| FILLER_WORDS.split_whitespace().collect());
    word.len() <= LONGEST_FILLER && FILLERS.contains(word.to_ascii_lowercase().as_str())
}

const LONGEST_FILLER: usize = 7;
const FILLER_WORDS: &str = "
    a about after again all also am an and any are as at be because been before being both but by
    can could d did do does doing each for from get got had has have having he her here hers him his
    how i if in into is it its just let ll m me might more most much must my now of off on one only
    or other our out over re really s she should so some such t than that the their them then there
    these they this those through to too up us ve very was we well were what when where which while
    who why will with would you your";

/// What a sentence does, which says how likely it is to hold a fact.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mood {
    /// It tells of its speaker, which nobody else could have done.
    Personal,
    Question,
    Plain,
}

impl Mood {
    pub fn of(sentence: &str) -> Self {
        let is_first_person =
            |word: &str| FIRST_PERSON.iter().any(|one| one.eq_ignore_ascii_case(word));
        if words(sentence).any(is_first_person) || sentence.contains(['我', '私', '僕']) {
            Self::Personal
        } else if sentence.ends_with(['?', '？']) {
            Self::Question
        } else {
            Self::Plain
        }
    }
}

const FIRST_PERSON: &[&str] = &[
    "i", "my", "we", "our", "ich", "mein", "wir", "je", "mon", "nous", "yo", "mi", "eu", "meu",
    "я", "мы",
];

/// The sentences of one line, trimmed, none longer than `limit` bytes.
pub fn sentences(line: &str, limit: usize) -> Vec<&str> {
    let mut found = Vec::new();
    let mut start = 0;
    for sentence in between_long_gaps(line).flat_map(str::split_sentence_bounds) {
        let end = range_of(sentence, line).end;
        // Unicode also breaks after a list's "1." and inside "page?id=3".
        let has_words = line[start..end].chars().rev().take(16).any(char::is_alphabetic);
        let is_mid_token = sentence.ends_with(|c: char| c.is_ascii_graphic());
        if end == line.len() || ((has_words || end - start > 16) && !is_mid_token) {
            found.extend(slices(line[start..end].trim(), limit));
            start = end;
        }
    }
    found
}

/// Unicode's rule looks ahead from each space and bracket after a full stop, which in a long run of
/// them takes quadratic time.
fn between_long_gaps(line: &str) -> impl Iterator<Item = &str> {
    const LONGEST_GAP: usize = 100;
    let mut gap = 0;
    line.split_inclusive(move |c: char| {
        gap = if c.is_alphanumeric() { 0 } else { gap % LONGEST_GAP + 1 };
        gap == LONGEST_GAP
    })
}

/// `text` in consecutive pieces of at most `limit` bytes, broken at a comma or a space if possible.
pub fn slices(text: &str, limit: usize) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        let end = if rest.len() <= limit { rest.len() } else { break_before(rest, limit) };
        let piece;
        (piece, rest) = rest.split_at(end);
        (!piece.is_empty()).then_some(piece)
    })
}

fn break_before(text: &str, limit: usize) -> usize {
    let hard = text.floor_char_boundary(limit).max(text.ceil_char_boundary(1));
    let after = |mark: char| text[..hard].rfind(mark).filter(|&at| at >= hard / 2).map(|at| at + 1);
    after(',').or_else(|| after(' ')).unwrap_or(hard)
}

/// The first line of `text`, ending in an ellipsis if that or `limit` leaves anything out.
pub fn clip(text: &str, limit: usize) -> Cow<'_, str> {
    let text = text.trim();
    let kept = slices(text.lines().next().unwrap_or_default(), limit).next().unwrap_or_default();
    if kept.len() == text.len() { kept.into() } else { format!("{} …", kept.trim_end()).into() }
}

/// `text` with one space for each run of white space.
pub fn one_line(text: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// The number that an editor or a pager has put before `line`, and the rest of it.
pub fn split_line_number(line: &str) -> Option<(u32, &str)> {
    let line = line.trim_ascii_start();
    let (digits, rest) = line.split_at(line.bytes().take_while(u8::is_ascii_digit).count());
    Some((digits.parse().ok()?, rest.strip_prefix([':', '\t', '|', '→'])?))
}

/// Where `part`, which must be a slice of `whole`, lies in it.
pub fn range_of(part: &str, whole: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - whole.as_ptr().addr();
    start..start + part.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn unspaced_scripts_give_pairs() {
        let found: Vec<_> = words("run_import 不要删除 x猫").collect();
        assert_eq!(found, ["run", "import", "不要", "要删", "删除", "x", "猫"]);
    }

    #[test]
    fn list_numbers_and_urls_do_not_end_a_sentence() {
        assert_eq!(
            sentences("1. Open a.io/p?Id=3 now. It costs 1.5 euros! 好。再见。", 200),
            ["1. Open a.io/p?Id=3 now.", "It costs 1.5 euros!", "好。", "再见。"]
        );
    }

    #[test]
    fn a_megabyte_of_spaces_after_a_full_stop_is_passed_over() {
        let line = format!("It ends.{}And goes on.", " ".repeat(1 << 20));
        assert_eq!(sentences(&line, 200), ["It ends.", "And goes on."]);
    }

    #[test]
    fn slices_join_to_the_text_at_every_limit() {
        let text = "a한🙂é, ".repeat(9);
        for limit in 1..40 {
            assert_eq!(slices(&text, limit).collect::<String>(), text);
        }
    }
}
