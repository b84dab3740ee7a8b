//! Counts what the library would count, and asks it only about text that it has not seen lately.
//!
//! Most of any text is words, indents and punctuation that came before. So the text is cut where
//! the library is certain to cut it too, and each part's count is remembered. The memory is of a
//! fixed size, is shared by all threads without a lock, and holds hashes, never text.

use std::sync::atomic::{AtomicU64, Ordering};

use bpe_openai::Tokenizer;
use xxhash_rust::xxh3::xxh3_64;

/// A megabyte, which stays in a processor's cache.
const SLOTS: usize = 1 << 17;
/// The bits of a slot that hold a count. Those of the hash that they replace chose the slot, so a
/// part is mistaken for another only if all 64 bits agree.
const COUNT_BITS: u64 = SLOTS as u64 - 1;

pub(super) struct Counter {
    tokenizer: &'static Tokenizer,
    slots: Box<[AtomicU64]>,
}

impl Counter {
    pub fn new(tokenizer: &'static Tokenizer) -> Self {
        Self { tokenizer, slots: (0..SLOTS).map(|_| AtomicU64::new(0)).collect() }
    }

    pub fn count(&self, text: &str) -> usize {
        parts(text).map(|part| self.remembered(part, || self.count_pieces(part))).sum()
    }

    /// A part that is new is often made of pieces that are not.
    fn count_pieces(&self, part: &str) -> usize {
        let merged = |piece: &str| self.tokenizer.bpe.count(piece.as_bytes());
        self.tokenizer.split(part).map(|piece| self.remembered(piece, || merged(piece))).sum()
    }

    fn remembered(&self, text: &str, count: impl FnOnce() -> usize) -> usize {
        let hash = xxh3_64(text.as_bytes());
        let slot = &self.slots[(hash & COUNT_BITS) as usize];
        let (key, entry) = (hash & !COUNT_BITS, slot.load(Ordering::Relaxed));
        if entry & !COUNT_BITS == key {
            return (entry & COUNT_BITS) as usize;
        }
        let count = count();
        if count as u64 <= COUNT_BITS {
            slot.store(key | count as u64, Ordering::Relaxed);
        }
        count
    }
}

/// `text` in parts that count the same apart as together.
fn parts(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        let last = rest.as_bytes().windows(2).position(|pair| always_ends(pair[0], pair[1]));
        let part;
        (part, rest) = rest.split_at(last.map_or(rest.len(), |last| last + 1));
        (!part.is_empty()).then_some(part)
    })
}

/// Whether, in both encodings and whatever is around them, no token spans these two bytes.
fn always_ends(last: u8, next: u8) -> bool {
    match last {
        // An apostrophe may begin a contraction, which o200k joins to its word.
        b'a'..=b'z' | b'A'..=b'Z' => {
            next.is_ascii() && !next.is_ascii_alphabetic() && next != b'\''
        }
        b'0'..=b'9' => next.is_ascii() && !next.is_ascii_digit(),
        // o200k joins a slash to the punctuation and the line break before it.
        b'\n' => next.is_ascii_graphic() && next != b'/',
        _ => last.is_ascii_punctuation() && next == b' ',
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    /// Each class that the encodings tell apart, and the characters that they single out.
    const TEXT: &str = "([ \t\r\n\u{b}\u{a0}\u{3000}]{1,3}|[a-zA-Z]{1,4}|[0-9٣½]{1,4}|'[stdmSl]l?\
                        |['/.(_=\u{1b}]|[éЖжǅʰ漢\u{301}🙂。]| the|ing){0,24}";

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 2_000,
            rng_seed: RngSeed::Fixed(8),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn the_count_is_the_librarys(text in TEXT) {
            for counter in [&super::super::O200K, &super::super::CL100K] {
                let split = |text| counter.tokenizer.split(text);
                prop_assert!(parts(&text).flat_map(split).eq(split(&text)));
                prop_assert_eq!(counter.count(&text), counter.tokenizer.count(&text));
            }
        }
    }

    #[test]
    fn a_count_too_large_to_remember_is_not_cut() {
        let counter = Counter::new(bpe_openai::o200k_base());
        let large = COUNT_BITS as usize + 5;
        assert_eq!([(); 2].map(|()| counter.remembered("long", || large)), [large; 2]);
    }
}
