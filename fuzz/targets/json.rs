//! The reader and the reducer of JSON.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| tokenranger_fuzz::check_printed("gh api repos", bytes));
