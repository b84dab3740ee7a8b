//! Every reducer, with the readers of shell commands, scripts and wrappers that choose among them.
//!
//! The input's first line is a command, or a tool's name and its arguments as JSON.

#![no_main]

use serde_json::json;
use tokenranger::reduce::{Exemptions, Level, Rules, ToolOutput, reduce};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let input = String::from_utf8_lossy(bytes);
    let Some((call, text)) = input.split_once('\n') else { return };
    let (tool, arguments) = call
        .split_once(' ')
        .and_then(|(tool, arguments)| Some((tool, serde_json::from_str(arguments).ok()?)))
        .unwrap_or_else(|| ("exec", json!({ "command": call })));
    let level = [Level::Minimal, Level::Balanced, Level::Aggressive][bytes.len() % 3];
    let shorten = |text: &str| {
        let output =
            ToolOutput { tool, arguments: &arguments, text, failed: bytes.len().is_multiple_of(4) };
        let reduction = reduce(&output, level, &Exemptions::default(), &Rules::built_in()).ok()?;
        Some([None, Some("R1234567")].map(|reference| reduction.render(reference)))
    };
    for shown in shorten(text).into_iter().flatten() {
        assert!(shown.len() < text.len(), "it grew");
        assert!(!shown.contains("[… ") || shorten(&shown).is_none(), "it was reduced again");
    }
});
