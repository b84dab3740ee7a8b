//! The readers that protect code, figures and negations from LLMLingua-2.

#![no_main]

use tokenranger::lingua::{Options, with_noise};

fn figures(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !c.is_ascii_digit()).filter(|run| !run.is_empty())
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    let left = with_noise(&text, Options { rate: 0.2, ..Options::default() }, bytes.len() as u64);
    let spans: String = left.spans.iter().map(|span| &text[span.clone()]).collect();
    assert!(left.spans.is_sorted_by(|one, next| one.end < next.start) && spans == left.text);
    assert!(figures(&left.text).eq(figures(&text)), "a figure changed");
});
