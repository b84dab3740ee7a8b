//! Turns text into the terms that the scorer matches, and everyday words into the words of tools.

use std::sync::LazyLock;

use regex::RegexSet;
use rustc_hash::FxHashMap;

use crate::text::{humps, is_filler, stem, words};

/// What the form of something in a request says of the tools that it needs.
const SHAPES: &[(&str, &str)] = &[
    (
        r"https?://|www\.|\.(com|org|net|io|dev|edu|gov|ai|app)\b|localhost",
        "url fetch navigate browser",
    ),
    (
        r"\w\.[a-z][a-z0-9]{0,4}\b|(^|\s)[~.]*/\w|(^|\s)\.[a-z]|\w/(\s|$)",
        "file read path directory",
    ),
    (r"\.(png|jpe?g|gif|webp|svg|mp[34]|wav|mov|heic)\b", "media image audio"),
    (r"#\d|\b[a-z]{2,5}-\d+\b", "issue pull request"),
    (r"#[a-z]|(^|\s)@\w", "channel message user"),
    (r"(^|\s)[\w-]+/[\w.-]+", "repository"),
    (r"\b(\d[0-9a-f]{6,39}|[a-f]+\d[0-9a-f]{4,38})\b|\bhead~", "commit revision"),
    (r"\d:\d\d|\d ?[ap]m\b", "time timezone"),
    (r"\w@[\w-]+\.\w", "email user"),
    (r"(^|\s):[a-z_+]+:", "emoji reaction"),
    (r"\d\.\d{2,}( ?[ns])?,? ?-?\d+\.\d{2,}", "coordinates latitude longitude"),
    (r"\d+ ?x ?\d+", "width height size"),
    (r"\d ?[-+*^] ?\d+ ?[=?]|\d [+*/^] \d|\d ?% of", "calculate math"),
    (r"\bhow (far|long)\b|\bget (to|from|there|home)\b|\bway to\b", "distance directions travel"),
    (r"\bwhere\b", "search place address"),
    (r"\bwho\b", "user search"),
    (r"\bwhen\b", "time date"),
    (r"\b(which|what \w+s|how many|all|any)\b", "list"),
    (
        r"\b(my \w+ is|i am|i'm|i have|about me|told you|from now on|next time|in mind)\b",
        "memory knowledge observation",
    ),
    (r"\b(log|sign) ?(in|up|on)\b", "browser form navigate type click"),
];

/// The stems of the words that say something, with `readFile` and `read_file` alike in two.
pub fn stems(text: &str) -> impl Iterator<Item = String> {
    words(text).flat_map(parts).filter(|word| !is_filler(word) && !is_pleasantry(word)).map(stem)
}

/// A "great, thanks" must add no tool, since each addition breaks the prompt cache.
fn is_pleasantry(word: &str) -> bool {
    const PLEASANTRIES: &str =
        "cool good great hello hey hi nice no ok okay perfect please sure thank thanks yes";
    PLEASANTRIES.split(' ').any(|one| one.eq_ignore_ascii_case(word))
}

/// `GitHub` is one word, and `getUser` two.
fn parts(word: &str) -> impl Iterator<Item = &str> {
    let is_name = word.starts_with(char::is_uppercase) && humps(word).nth(1).is_some();
    humps(word).chain(is_name.then_some(word))
}

/// The terms that tools use for what `stem` means.
pub fn related(stem: &str) -> &'static [String] {
    static RELATED: LazyLock<FxHashMap<String, Vec<String>>> = LazyLock::new(|| {
        let mut related = FxHashMap::<_, Vec<_>>::default();
        let entries = include_str!("vocabulary.txt").lines().filter(|line| !line.starts_with('#'));
        for (terms, everyday) in entries.filter_map(|line| line.split_once(':')) {
            for word in stems(everyday).chain(stems(terms).take(1)) {
                related.entry(word).or_default().extend(stems(terms));
            }
        }
        related
    });
    RELATED.get(stem).map_or(&[], Vec::as_slice)
}

/// The terms that the paths, addresses, numbers and turns of phrase in `text` suggest.
pub fn suggested(text: &str) -> Vec<String> {
    static PATTERNS: LazyLock<RegexSet> = LazyLock::new(|| {
        let patterns = SHAPES.iter().map(|(pattern, _)| format!("(?i-u){pattern}"));
        RegexSet::new(patterns).expect("the patterns are valid")
    });
    PATTERNS.matches(text).iter().flat_map(|shape| stems(SHAPES[shape].1)).collect()
}
