//! The readers of hosts' logs, and the whole engine under replay.

#![no_main]

use tokenranger::replay::{Assumptions, Options, Replay, Source};
use tokenranger_fuzz::{block_on, eager_settings};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let settings = vec![(String::new(), eager_settings())];
    let replay = Replay::new(Options { settings, ..Options::default() });
    let assumptions = Assumptions { window: Some(16_000), ..Assumptions::default() };
    _ = block_on(replay.add(Source { assumptions, ..Source::default() }, bytes.to_vec()));
});
