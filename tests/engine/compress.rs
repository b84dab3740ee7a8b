//! Reading transcripts and settings, and compressing with no archive.

use serde_json::json;
use tokenranger::{Settings, compress, read_transcript};

use crate::support::*;

#[test]
fn the_current_turn_is_reduced_and_nothing_points_at_recall() {
    let build = step("exec", json!({ "command": "make" }), &noisy_log(400, "quiet"));
    let messages = [reading(1), vec![user("Build it.")], build].concat();
    let compressed = compress(messages.clone(), &Settings::default());
    assert_eq!(compressed.messages[1..4], messages[3..6]);
    assert!(text_of(&compressed.messages[4]).contains("error: linking failed"));
    assert!(compressed.tokens_after < compressed.tokens_before / 10);
    let text = json!(compressed.messages).to_string();
    assert!(!text.contains("ref=") && !text.contains("recall"));
}

#[test]
fn thinking_is_kept_for_providers_that_need_it_back() {
    for (model, kept) in [("claude-fable-5-1", 1), ("deepseek-reasoner", 2), ("gemini-3-pro", 2)] {
        let mut messages = [reading(1), vec![user("Go on.")]].concat();
        messages[3]["model"] = model.into();
        messages[3]["content"] =
            json!([{ "type": "thinking", "thinking": "Hm." }, { "type": "text", "text": "Read." }]);
        assert_eq!(
            blocks(&compress(messages, &Settings::default()).messages[1]).len(),
            kept,
            "{model}"
        );
    }
}

#[test]
fn a_transcript_reads_the_same_however_it_was_saved() {
    let messages = vec![user("Grüße"), assistant("你好")];
    let lines = format!("\r\n{}\r\n\r\n{}\r\n", messages[0], messages[1]);
    let utf16 = format!("\u{FEFF}{lines}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let texts = [
        format!("\u{FEFF}{lines}"),
        format!("{:#}", json!(messages)),
        json!({ "messages": messages }).to_string(),
    ];
    for bytes in texts.into_iter().map(String::into_bytes).chain([utf16]) {
        assert_eq!(read_transcript(&bytes).unwrap(), messages);
    }
}

#[test]
fn a_bad_transcript_is_refused_with_its_cause() {
    let deep = "[".repeat(100_000);
    let cases: [(&[u8], &str); 5] = [
        (b" \n", "the input is empty"),
        (b"{\"role\":\"user\"}\n{\"role\":", "at line 2"),
        (b"[{\"role\":\"user\"},{\"text\":\"hi\"}]", "message 2: it has no \"role\""),
        (b"[{\"role\":\"user\",\"content\":\"Gr\xFC\xDFe\"}]", "save it as UTF-8"),
        (deep.as_bytes(), "recursion limit"),
    ];
    for (bytes, cause) in cases {
        let error = read_transcript(bytes).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn a_bad_setting_is_named() {
    for (settings, key) in [
        (json!({ "minPromptLength": -1 }), "minPromptLength"),
        (json!({ "toolOutput": "max" }), "toolOutput"),
        (json!({ "minPromtLength": 1 }), "minPromtLength"),
        (json!({ "archiveMaxMb": 0 }), "archiveMaxMb"),
        (
            json!({ "cachePrices": { "acme": { "read": 3, "write": 1, "lifetimeSeconds": 1 } } }),
            "cachePrices.acme",
        ),
    ] {
        let error = Settings::from_json(&settings.to_string()).unwrap_err().to_string();
        assert!(error.starts_with(&format!("setting \"{key}\"")), "{error}");
    }
}

#[test]
fn a_timestamp_in_seconds_gives_no_false_date() {
    let mut messages = [reading(1), vec![user("Go on.")]].concat();
    messages[0]["timestamp"] = (START / 1_000).into();
    let digest = text_of(&compress(messages, &Settings::default()).messages[0]);
    assert!(digest.contains("[T1:user|") && !digest.contains("1970"), "{digest}");
}

#[test]
fn an_earlier_digest_is_kept_as_it_is() {
    let once = compress([reading(1), vec![user("Go on.")]].concat(), &Settings::default()).messages;
    let longer =
        [once.clone(), vec![assistant("Next?")], reading(2), vec![user("Go on.")]].concat();
    let twice = compress(longer, &Settings::default()).messages;
    assert_eq!(twice[..2], once[..2]);
    assert!(text_of(&twice[2]).contains("Please read part 2.") && twice.len() == 5);
}

#[test]
fn an_empty_refusal_hides_no_answer() {
    let tokens = |answer| compress(vec![user("Why?"), answer], &Settings::default()).tokens_before;
    let said = "Because the cache had expired.";
    let with_refusal = json!({ "role": "assistant", "content": said, "refusal": "" });
    assert_eq!(tokens(with_refusal), tokens(assistant(said)));
}

#[test]
fn many_turns_that_must_stay_leave_no_digest_empty() {
    let pinned =
        json!({ "role": "assistant", "content": [{ "type": "server_tool_use", "id": "s" }] });
    let asked = |n| format!("Look up order {n}. {}", "It was placed some time ago. ".repeat(20));
    let mut messages: Vec<_> = (0..300).flat_map(|n| [user(&asked(n)), pinned.clone()]).collect();
    messages.push(user("Thanks."));
    let shown = json!(compress(messages, &Settings::default()).messages).to_string();
    assert!((0..300).all(|n| shown.contains(&format!("Look up order {n}."))));
}
