//! The transcript readers, the digest, the middle mode, and the whole engine under replay.

#![no_main]

use std::sync::{Arc, LazyLock};

use tokenranger::replay::{self, Assumptions, Replay};
use tokenranger::{Settings, Transcript, compress, lingua, middle};
use tokio::runtime::Runtime;

static RUNTIME: LazyLock<Runtime> = LazyLock::new(|| Runtime::new().expect("a runtime starts"));

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(transcript) = Transcript::read(bytes) else { return };
    let settings =
        Settings::from_json(r#"{ "compressionStrategy": "passthrough", "minPromptLength": 0 }"#);
    let settings = Arc::new(settings.expect("the settings are valid"));

    if let Ok(messages) = transcript.into_messages() {
        let folded = compress(messages.clone(), &settings);
        assert!(folded.tokens_after <= folded.tokens_before && folded.fallback_reason.is_none());

        let options = middle::Options { recency_tail_turns: 1, ..middle::Options::default() };
        let shortened = RUNTIME.block_on(async {
            let route = middle::Route::choose(&settings, lingua::Device::default()).await;
            middle::compress(messages, &settings, options, &route, None).await
        });
        assert!(shortened.is_ok_and(|middle| middle.tokens_after <= middle.tokens_before));
    }

    let settings = vec![(String::new(), Settings::clone(&settings))];
    let replay = Replay::new(replay::Options { settings, ..replay::Options::default() });
    let assumptions = Assumptions { window: Some(16_000), ..Assumptions::default() };
    let source = replay::Source { assumptions, ..replay::Source::default() };
    _ = RUNTIME.block_on(replay.add(source, bytes.to_vec()));
});
