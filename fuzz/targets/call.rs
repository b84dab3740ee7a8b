//! The readers of shell commands, scripts and wrappers, which choose among the reducers.
//!
//! The input's first line is a command, or a tool's name and its arguments as JSON.

#![no_main]

use serde_json::json;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let input = String::from_utf8_lossy(bytes);
    let Some((call, text)) = input.split_once('\n') else { return };
    let (tool, arguments) = call
        .split_once(' ')
        .and_then(|(tool, arguments)| Some((tool, serde_json::from_str(arguments).ok()?)))
        .unwrap_or_else(|| ("exec", json!({ "command": call.replace('\r', "\n") })));
    tokenranger_fuzz::check_result(tool, &arguments, text);
});
