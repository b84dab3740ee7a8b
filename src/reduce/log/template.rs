//! Groups lines that differ only in their numbers, paths and names.

use std::hash::Hasher;

use rustc_hash::{FxHashMap, FxHasher};
use xxhash_rust::xxh3::xxh3_64;

/// A template is told by this many words.
const WORDS: usize = 12;

/// How a line relates to the others of its log.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Kinship {
    /// Lines with the same template, this one included.
    pub alike: u32,
    /// Earlier lines with the same template.
    pub alike_before: u32,
    /// Earlier lines with the same text.
    pub same_before: u32,
}

pub(super) fn kinships(lines: &[&str]) -> Vec<Kinship> {
    let templates: Vec<_> = lines.iter().map(|line| template(line)).collect();
    let mut alike = FxHashMap::with_capacity_and_hasher(lines.len(), Default::default());
    let mut same = alike.clone();
    let count = |seen: &mut FxHashMap<u64, u32>, key| {
        let count = seen.entry(key).or_default();
        *count += 1;
        *count - 1
    };
    let mut kinships: Vec<_> = std::iter::zip(lines, &templates)
        .map(|(line, &template)| Kinship {
            alike: 0,
            alike_before: count(&mut alike, template),
            same_before: count(&mut same, xxh3_64(line.as_bytes())),
        })
        .collect();
    for (kinship, template) in kinships.iter_mut().zip(&templates) {
        kinship.alike = alike[template];
    }
    kinships
}

fn template(line: &str) -> u64 {
    let is_value = |byte: &u8| matches!(byte, b'/'..=b'9' | b'\\' | b'_' | b'@');
    let mut hasher = FxHasher::default();
    for word in line.split_ascii_whitespace().take(WORDS).map(str::as_bytes) {
        hasher.write(if word.iter().any(is_value) { b"*" } else { word });
    }
    hasher.finish()
}
