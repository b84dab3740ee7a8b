//! The reducer of lists of files.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| tokenranger_fuzz::check_printed("find .", bytes));
