//! The readers of transcripts and messages, the digest and the middle mode.

#![no_main]

use std::sync::Arc;

use tokenranger::{compress, middle, read_transcript};
use tokenranger_fuzz::{block_on, eager_settings};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(messages) = read_transcript(bytes) else { return };
    let settings = Arc::new(eager_settings());
    let folded = compress(messages.clone(), &settings);
    assert!(folded.tokens_after <= folded.tokens_before && folded.fallback_reason.is_none());

    let options = middle::Options { recency_tail_turns: 1, ..middle::Options::default() };
    let shortened = block_on(async {
        let route = middle::Route::choose(&settings).await;
        middle::compress(messages, &settings, options, &route, None).await
    });
    assert!(shortened.is_ok_and(|middle| middle.tokens_after <= middle.tokens_before));
});
