//! The reducer of search hits.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| tokenranger_fuzz::check_printed(
    "grep -rn word .",
    bytes
));
