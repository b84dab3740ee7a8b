//! The readers and the checks of a model's reply, which is the input's first line.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let input = String::from_utf8_lossy(bytes);
    let Some((reply, said)) = input.split_once('\n') else { return };
    for summary in tokenranger::accepted_summaries(said, reply) {
        assert!(!summary.trim().is_empty(), "an empty summary passed");
    }
});
