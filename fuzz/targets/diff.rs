//! The reducer of diffs.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| tokenranger_fuzz::check_printed("git diff", bytes));
