//! Conversations of known content, and a replay of them.

use serde_json::{Value, json};
use tokenranger::replay::{Assumptions, Figures, Gate, Options, Replay, Report, Source};
use tokenranger::{Result, Settings};

pub const START: i64 = 1_775_000_000_000;
pub const HOUR: i64 = 3_600_000;

/// One turn: a request, a command, what it printed, and an answer.
pub struct Exchange {
    pub at: i64,
    pub id: String,
    pub ask: String,
    pub command: String,
    pub output: String,
    pub answer: String,
}

/// Turns an hour apart, which by turns run tests and read a file.
pub fn exchanges(count: i64) -> Vec<Exchange> {
    let exchange = |n: i64| {
        let (command, output) = if n % 2 == 0 {
            let lines = (0..300).map(|case| format!("test part{n}::case_{case} ... ok\n"));
            ("cargo test".into(), lines.collect())
        } else {
            let lines = (0..200).map(|row| format!("total += weigh(row.part{n}_{row}, {row});\n"));
            (format!("cat src/part{n}.js"), lines.collect())
        };
        let (ask, answer) = (format!("Prüfe Teil {n}, 请检查。"), format!("Part {n} is fine."));
        Exchange { at: START + n * HOUR, id: format!("call{n}"), ask, command, output, answer }
    };
    (0..count).map(exchange).collect()
}

pub fn text(text: &str) -> Value {
    json!([{ "type": "text", "text": text }])
}

pub fn openclaw(exchanges: &[Exchange]) -> Vec<Value> {
    let messages = |Exchange { at, id, ask, command, output, answer }: &Exchange| {
        let call = json!({ "type": "toolCall", "id": id, "name": "exec", "arguments": { "command": command } });
        [
            json!({ "role": "user", "content": ask, "timestamp": at }),
            json!({ "role": "assistant", "content": [call], "timestamp": at }),
            json!({ "role": "toolResult", "toolCallId": id, "content": text(output), "timestamp": at }),
            json!({ "role": "assistant", "content": text(answer), "timestamp": at }),
        ]
    };
    exchanges.iter().flat_map(messages).collect()
}

pub fn lines(records: &[Value]) -> String {
    records.iter().map(|record| format!("{record}\n")).collect()
}

pub fn replay_with(file: &str, settings: Value, assumptions: Assumptions) -> Result<Report> {
    let folder = tempfile::tempdir().unwrap();
    let replay = Replay::new(Options {
        folder: folder.path().into(),
        settings: vec![("tried".into(), Settings::from_json(&settings.to_string())?)],
        ..Options::default()
    });
    let source = Source { position: 0, name: "file".into(), assumptions };
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    runtime.block_on(replay.add(source, file.to_owned()))?;
    Ok(replay.report(Gate { min_grounded: Some(100.0), min_saving: None }))
}

pub fn replay(file: &str) -> Report {
    replay_with(file, json!({}), Assumptions::default()).unwrap()
}

pub fn total(records: &[Value]) -> Figures {
    replay(&lines(records)).first.total
}
