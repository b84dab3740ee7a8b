//! The Markdown tidier, OpenClaw's profile and the stabiliser.

#![no_main]

use serde_json::json;
use tokenranger::Settings;
use tokenranger::harness::{Options, compress_system};
use tokio_util::sync::CancellationToken;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let text = String::from_utf8_lossy(bytes);
    let options = Options { stabilize: bytes.len().is_multiple_of(2), ..Options::default() };
    let mut messages = [json!({ "role": "system", "content": text })];
    compress_system(&mut messages, &options, &Settings::default(), &CancellationToken::new())
        .expect("any text is a prompt");
    let shown = messages[0]["content"].as_str().expect("it is still a string");
    assert!(options.stabilize || shown.len() <= text.len(), "it grew");
});
