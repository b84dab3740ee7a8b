//! The middle mode, on the model-free route.

use std::sync::Arc;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use tokenranger::middle::{self, Options, Route, Shortened};
use tokenranger::{Settings, Strategy as Help};

fn shorten_with(messages: &[Value], ratio: f64, tail: usize, settings: Settings) -> Shortened {
    let settings = Arc::new(Settings { compression_strategy: Help::Passthrough, ..settings });
    let options = Options {
        target_ratio: ratio.try_into().unwrap(),
        recency_tail_turns: tail,
        ..Options::default()
    };
    let runtime = tokio::runtime::Builder::new_current_thread().build().unwrap();
    runtime.block_on(async {
        let route = Route::choose(&settings).await;
        middle::compress(messages.to_vec(), &settings, options, &route, None).await.unwrap()
    })
}

fn shorten(messages: &[Value], ratio: f64, tail: usize) -> Shortened {
    shorten_with(messages, ratio, tail, Settings { min_prompt_length: 0, ..Settings::default() })
}

fn last_text(shortened: &Shortened) -> &str {
    shortened.messages.last().unwrap().as_ref().unwrap()["content"].as_str().unwrap()
}

fn said(role: &str, text: &str) -> Value {
    json!({ "role": role, "content": text })
}

fn ran(tool: &str, arguments: Value, result: &str) -> [Value; 2] {
    let call = json!({ "type": "toolCall", "id": "a", "name": tool, "arguments": arguments });
    [
        json!({ "role": "assistant", "content": [call] }),
        json!({ "role": "toolResult", "toolCallId": "a", "content": result }),
    ]
}

fn chatter(count: usize) -> String {
    (0..count)
        .map(|n| format!("It is {}all much as it was before. ", "really ".repeat(n % 7)))
        .collect()
}

fn functions(count: usize) -> String {
    let body = "    let total = weigh(rows, limit);\n".repeat(8);
    (0..count).map(|n| format!("fn step_{n}(rows: &[Row]) {{\n{body}}}\n\n")).collect()
}

#[test]
fn the_facts_stay_and_the_chatter_goes() {
    let fact = "Order 48213377 fails in src/import/run.ts.";
    let text = format!("{}{fact} {}", chatter(10), chatter(10));
    let shortened = shorten(&[said("assistant", &text)], 0.2, 0);
    assert!(last_text(&shortened).contains(&format!("… {fact} …")), "{}", last_text(&shortened));
}

#[test]
fn an_item_keeps_the_heading_that_it_stands_under() {
    let text = format!(
        "Safe to delete:\n- tmp/cache_1\n\n{}\n\nThese are what we have to keep:\n- data/users_2026.db\n\nThat is it.",
        chatter(14)
    );
    for ratio in [0.05, 0.1, 0.2, 0.4] {
        let shortened = shorten(&[said("assistant", &text)], ratio, 0);
        let kept = last_text(&shortened);
        assert!(!kept.contains("users_2026") || kept.contains("have to keep:"), "{kept}");
        assert!(ratio < 0.4 || kept.contains("users_2026"), "{kept}");
    }
}

#[test]
fn chinese_is_cut_by_sentences_and_keeps_its_rules() {
    let filler: String =
        (0..30).map(|n| format!("我们在第{n}次会议上讨论了新的发布计划。")).collect();
    let shortened =
        shorten(&[said("user", &format!("{filler}不要删除迁移目录。{filler}"))], 0.2, 0);
    let kept = last_text(&shortened);
    assert!(kept.contains("不要删除迁移目录。") && !kept.contains(' '), "{kept}");
    assert!(shortened.tokens_after < shortened.tokens_before / 3);
}

#[test]
fn an_old_file_is_cut_to_its_outermost_lines_unless_it_is_exempt() {
    let read = ran("read", json!({ "path": "src/steps.rs" }), &functions(8));
    let shortened = shorten(&read, 0.15, 0);
    let kept = last_text(&shortened);
    assert!(kept.contains("fn step_5(rows: &[Row]) {\n[… 9 lines]\n\nfn step_6"), "{kept}");

    let exempt = Settings { keep_tools: vec!["read".into()], ..Settings::default() };
    let off = Settings { enabled: false, ..Settings::default() };
    for settings in [exempt, off] {
        assert_eq!(last_text(&shorten_with(&read, 0.15, 0, settings)), functions(8));
    }
}

#[test]
fn a_failure_still_reads_as_one() {
    let lines = |from| {
        (from..from + 40).map(|n| format!("compiled part {n} of the tree\n")).collect::<String>()
    };
    let log =
        format!("{}ld: cannot find -lssl\n{}(Command exited with code 1)", lines(0), lines(40));
    let shortened = shorten(&ran("exec", json!({ "command": "make | tail -90" }), &log), 0.1, 0);
    let kept = last_text(&shortened);
    assert!(kept.contains("ld: cannot find -lssl") && kept.ends_with("code 1)"), "{kept}");
    assert!(kept.len() < log.len() / 2);
}

#[test]
fn code_and_fences_in_a_result_stay() {
    let code = format!("```rust\n{}```", functions(2));
    let page = format!(
        "Fetched.\n<<<EXTERNAL_UNTRUSTED_CONTENT>>>\n{}\n{code}\n{}\n<<<END_EXTERNAL_UNTRUSTED_CONTENT>>>\nDone.",
        chatter(40),
        chatter(900)
    );
    for tool in ["web_fetch", "read", "ask_agent"] {
        let shortened = shorten(&ran(tool, json!({ "path": "notes.md" }), &page), 0.1, 0);
        let kept = last_text(&shortened);
        assert!(kept.contains(&code) && kept.matches("UNTRUSTED").count() == 2, "{kept}");
        assert!(kept.len() < page.len() / 2, "{tool}");
    }
}

#[test]
fn claudes_thinking_goes_only_once_what_came_before_it_has_changed() {
    let thought = json!({ "type": "thinking", "thinking": "Hm.", "signature": "abc" });
    let text = json!({ "type": "text", "text": "Done." });
    let thinks = |model| json!({ "role": "assistant", "model": model, "content": [thought, text] });
    let only_thinks = json!({ "role": "assistant", "content": [thought] });
    let messages = [
        thinks("claude"),
        said("user", &chatter(30)),
        thinks("claude"),
        thinks("gemini"),
        only_thinks,
    ];

    let shortened = shorten(&messages, 0.3, 3);
    let blocks = |at: usize| {
        shortened.messages[at].as_ref().map(|json| json["content"].as_array().unwrap().len())
    };
    assert_eq!([0, 2, 3, 4].map(blocks), [Some(2), Some(1), Some(2), None]);
    assert_eq!(shortened.thinking_removed, 2);
    assert_eq!(shorten(&messages, 0.3, 4).thinking_removed, 0);
}

const PROSE: &str = "(([a-zé]{2,9} |[A-Z][a-z_/.]{4,9} |한🙂 |不要删除。){3,9}(\\. |\\.\r\n|:\n- |\n\n# |\n\\| |!\n\n)){0,14}";
const CODE: &str = "```[a-z]{0,2}\n( {0,4}[a-z]{1,9}\\. [A-Z(){};]{0,9} ?\r?\n{1,2}){1,9}```";

/// Messages, with the code block in each.
fn conversations() -> impl Strategy<Value = Vec<(Value, String)>> {
    let exchange = (0..5, PROSE, CODE, PROSE).prop_map(|(kind, before, code, after)| {
        let text = format!("{before}\n{code}\n{after}");
        let messages = match kind {
            0 => vec![said("system", &text)],
            1 => vec![said("user", &text)],
            2 => vec![said("assistant", &text)],
            3 => ran("read", json!({ "path": "notes.md" }), &text).to_vec(),
            _ => ran("lookup", json!({}), &text).to_vec(),
        };
        messages.into_iter().map(|json| (json, code.clone())).collect::<Vec<_>>()
    });
    vec(exchange, 1..7).prop_map(|exchanges| exchanges.concat())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 96,
        rng_seed: RngSeed::Fixed(6),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn what_is_kept_is_the_sources_own_text_in_order(
        conversation in conversations(),
        ratio in 0.01..1.0,
        tail in 0..4_usize,
    ) {
        let gap = regex::Regex::new(r"\[… \d+ lines?\]|…").unwrap();
        let (messages, codes): (Vec<_>, Vec<_>) = conversation.into_iter().unzip();
        let shortened = shorten(&messages, ratio, tail);
        prop_assert!(shortened.tokens_after <= shortened.tokens_before);
        for (at, (given, kept)) in messages.iter().zip(&shortened.messages).enumerate() {
            let kept = kept.as_ref().unwrap();
            if at + tail >= messages.len() || given["role"] == "system" || given["content"].is_array() {
                prop_assert_eq!(given, kept);
                continue;
            }
            let (source, text) = (given["content"].as_str().unwrap(), kept["content"].as_str().unwrap());
            prop_assert!(text.contains(&codes[at]));
            let rest = gap.split(text).try_fold(source, |rest, part| Some(rest.split_once(part)?.1));
            prop_assert!(rest.is_some(), "{text:?} is not from {source:?}");
        }
    }

    #[test]
    fn a_message_comes_out_the_same_as_the_conversation_grows(conversation in conversations()) {
        let messages: Vec<_> = conversation.into_iter().map(|(json, _)| json).collect();
        let half = messages.len() / 2;
        let (earlier, later) = (shorten(&messages[..half], 0.3, 0), shorten(&messages, 0.3, 0));
        prop_assert_eq!(&earlier.messages[..], &later.messages[..half]);
    }
}
