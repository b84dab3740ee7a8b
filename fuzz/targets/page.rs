//! The reducers of HTML, of fetched text and of source files.

#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for command in ["curl example.com", "cat source"] {
        tokenranger_fuzz::check_printed(command, bytes);
    }
});
