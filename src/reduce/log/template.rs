//! Groups lines that differ only in their numbers, paths and names.

use std::hash::Hasher;

use rustc_hash::{FxHashMap, FxHasher};
use xxhash_rust::xxh3::xxh3_64;

/// A template is told by this many words.
const WORDS: usize = 12;
/// More lines than this with one template are a flood.
pub(super) const FLOOD: u32 = 20;
const FLOOD_EXAMPLES: u32 = 3;
/// A streak ends when its template has not been seen for this many lines.
const STREAK_GAP: usize = 40;
/// A value is steady if it changes no more often than this in the whole log.
const STEADY_CHANGES: u8 = 6;
/// Exact repeats are counted among this many different lines, whose table fits a processor's cache.
const REMEMBERED_LINES: usize = 14_000;

/// How a line relates to the others of its log.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Kinship {
    /// Lines with the same template, this one included.
    pub alike: u32,
    /// Earlier lines with the same template.
    pub alike_before: u32,
    /// Earlier lines with the same text.
    pub same_before: u32,
    /// The line goes on with a flood of its like.
    pub is_in_flood: bool,
    /// It changes a value that is otherwise steady, like one `500` in a column of `200`.
    pub is_odd: bool,
    template: u32,
    /// A bit for each word that differs from the template's previous line.
    changed: u16,
}

impl Kinship {
    /// Whether the line is one of a flood, and comes after the few that stand for it.
    pub fn adds_to_flood(self) -> bool {
        self.alike > FLOOD && self.alike_before >= FLOOD_EXAMPLES
    }
}

/// What has been seen of one template so far.
#[derive(Default)]
struct Template {
    count: u32,
    streak: u32,
    last_line: usize,
    last_words: [u16; WORDS],
    changes: [u8; WORDS],
}

pub(super) fn kinships<'a>(lines: impl ExactSizeIterator<Item = &'a str>) -> Vec<Kinship> {
    let mut templates: Vec<Template> = Vec::new();
    let mut numbers = FxHashMap::default();
    let mut repeats = FxHashMap::<u64, u32>::default();
    repeats.reserve(lines.len().min(REMEMBERED_LINES));
    let relate = |(at, line): (usize, &str)| {
        let (form, words) = fingerprint(line);
        let template = *numbers.entry(form).or_insert_with(|| {
            templates.push(Template { last_words: words, ..Template::default() });
            templates.len() as u32 - 1
        });
        if repeats.len() == REMEMBERED_LINES {
            repeats.clear();
        }
        let same = repeats.entry(xxh3_64(line.as_bytes())).and_modify(|count| *count += 1);
        Kinship {
            template,
            same_before: *same.or_default(),
            ..templates[template as usize].add(at, words)
        }
    };
    let mut kinships: Vec<_> = lines.enumerate().map(relate).collect();
    for kinship in &mut kinships {
        let template = &templates[kinship.template as usize];
        kinship.alike = template.count;
        kinship.is_odd = template.count > FLOOD && kinship.changed & template.steady_words() != 0;
    }
    kinships
}

impl Template {
    fn add(&mut self, line: usize, words: [u16; WORDS]) -> Kinship {
        let mut changed = 0;
        for (at, changes) in self.changes.iter_mut().enumerate() {
            let differs = words[at] != self.last_words[at];
            *changes = changes.saturating_add(differs.into());
            changed |= u16::from(differs) << at;
        }
        self.streak = if line - self.last_line > STREAK_GAP { 1 } else { self.streak + 1 };
        self.count += 1;
        (self.last_line, self.last_words) = (line, words);
        Kinship {
            alike_before: self.count - 1,
            is_in_flood: self.streak > FLOOD,
            changed,
            ..Kinship::default()
        }
    }

    /// A bit for each word that hardly ever changes.
    fn steady_words(&self) -> u16 {
        let bit = |(at, &changes): (usize, &u8)| u16::from(changes <= STEADY_CHANGES) << at;
        self.changes.iter().enumerate().map(bit).sum()
    }
}

/// A hash of the line without its values, and a short one of each word.
fn fingerprint(line: &str) -> (u64, [u16; WORDS]) {
    let is_value = |byte: &u8| matches!(byte, b'/'..=b'9' | b'\\' | b'_' | b'@');
    let mut form = FxHasher::default();
    let mut words = [0; WORDS];
    for (short_hash, word) in words.iter_mut().zip(line.split_ascii_whitespace()) {
        let hash = xxh3_64(word.as_bytes());
        *short_hash = hash as u16;
        form.write_u64(if word.as_bytes().iter().any(is_value) { 1 } else { hash });
    }
    (form.finish(), words)
}
