//! The reducer of logs, with the reader of terminal codes and the built-in rules.

#![no_main]

const COMMANDS: [&str; 5] = ["./ci", "make", "cargo test", "pytest", "npm test"];

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    tokenranger_fuzz::check_printed(COMMANDS[bytes.len() % COMMANDS.len()], bytes);
});
