//! Rule files, and the use of whichever rules load.

#![no_main]

use std::sync::LazyLock;

use serde_json::json;
use tempfile::TempDir;
use tokenranger::reduce::{Exemptions, Level, Rules, ToolOutput, reduce};

const LOG: &str = include_str!("../../rules/samples/make-fail.log");
static FOLDER: LazyLock<TempDir> = LazyLock::new(|| TempDir::new().expect("a folder is made"));

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    std::fs::write(FOLDER.path().join("rule.toml"), bytes).expect("the file is written");
    let Ok(rules) = Rules::load(&[FOLDER.path().into()]) else { return };
    let arguments = &json!({ "command": "make" });
    let output = ToolOutput { tool: "exec", arguments, text: LOG, failed: true };
    if let Ok(reduction) = reduce(&output, Level::Balanced, &Exemptions::default(), &rules) {
        assert!(reduction.render(None).len() < LOG.len(), "it grew");
    }
});
