//! The readers of references, ranges and queries, and the search.
//!
//! The input's first three lines are those arguments, and the rest is an archived message.

#![no_main]

use std::path::PathBuf;
use std::sync::LazyLock;

use serde_json::json;
use tokenranger::{Engine, Error, RecallRequest, Session, Settings};

static ENGINE: LazyLock<Engine> =
    LazyLock::new(|| Engine::rehearsing(PathBuf::new(), Settings::default()));

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let input = String::from_utf8_lossy(bytes);
    let mut lines = input.splitn(4, '\n').map(String::from);
    let (reference, range, query) = (lines.next(), lines.next(), lines.next());
    let Some(text) = lines.next() else { return };

    let session = Session { id: "fuzz".into(), key: "fuzz".into(), incognito: false };
    let message = [json!({ "role": "user", "content": text }).to_string()];
    ENGINE.commit(&session, &message, &message, 0).expect("any text is archived");
    let request = RecallRequest { reference, lines: range, query, page: None };
    match ENGINE.recall(&session, &request, 0) {
        Ok(answer) => assert!(answer.chars().count() <= 16_000, "the host would cut it"),
        Err(error) => assert!(matches!(error, Error::Recall(_)), "{error}"),
    }
    ENGINE.delete_session(&session, 0).expect("the session is deleted");
});
