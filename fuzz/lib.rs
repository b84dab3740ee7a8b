//! What the targets share.

use std::sync::LazyLock;

use serde_json::{Value, json};
use tokenranger::Settings;
use tokenranger::reduce::{Exemptions, Level, Rules, ToolOutput, reduce};
use tokio::runtime::Runtime;

const MARKER_OPENING: &str = "[… ";

/// Runs a future to its end.
pub fn block_on<T>(future: impl Future<Output = T>) -> T {
    static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().expect("a runtime starts"));
    RUNTIME.block_on(future)
}

/// Settings that call no model, and fold however little there is.
pub fn eager_settings() -> Settings {
    Settings::from_json(r#"{ "compressionStrategy": "passthrough", "minPromptLength": 0 }"#)
        .expect("the settings are valid")
}

/// [`check_result`] for what a shell command printed.
pub fn check_printed(command: &str, bytes: &[u8]) {
    check_result("exec", &json!({ "command": command }), &String::from_utf8_lossy(bytes));
}

/// Panics unless the reduction of `text` is shorter, final, and made of the original in its order.
/// The text's length picks the level, and whether the tool failed.
pub fn check_result(tool: &str, arguments: &Value, text: &str) {
    let level = [Level::Minimal, Level::Balanced, Level::Aggressive][text.len() % 3];
    let failed = text.len().is_multiple_of(4);
    let (exemptions, rules) = (Exemptions::default(), Rules::built_in());
    let shorten =
        |text| reduce(&ToolOutput { tool, arguments, text, failed }, level, &exemptions, &rules);
    let Ok(reduction) = shorten(text) else { return };

    let shown = reduction.render(Some("R1234567"));
    assert!(shown.len() < text.len(), "it grew");
    assert!(!shown.contains(MARKER_OPENING) || shorten(&shown).is_err(), "it was reduced again");
    if !reduction.original().contains(MARKER_OPENING) {
        let mut original = reduction.original().chars();
        let mut letters = unmarked(&shown).flat_map(str::chars).filter(|c| c.is_alphabetic());
        assert!(letters.all(|letter| original.any(|c| c == letter)), "it is not the original's");
    }
}

fn unmarked(shown: &str) -> impl Iterator<Item = &str> {
    let mut pieces = shown.split(MARKER_OPENING);
    let first = pieces.next();
    first.into_iter().chain(pieces.map(|piece| piece.split_once(']').expect("a marker ends").1))
}
