//! When a fold is made, and that nothing changes in between.

use serde_json::{Value, json};
use tokenranger::{Model, count_tokens};

use crate::support::*;

/// How many of 30 turns fold. Every other request must extend the one before it.
fn folds_in_30_turns(host: &mut Host) -> u32 {
    let (mut sent, mut folds) = (Vec::<Value>::new(), 0);
    for part in 0..30 {
        if part % 7 == 6 {
            host.restart();
        }
        let (before, length) = (host.engine.health().folds, host.history.len());
        let view = host.play(reading(part));
        let folded = host.engine.health().folds > before;
        assert_eq!(view.starts_with(&sent), !folded, "turn {part}");
        folds += u32::from(folded);
        sent = [view, host.history[length..].to_vec()].concat();
    }
    folds
}

fn with_model(provider: &str, name: &str, cache_retention: Option<&str>) -> Host {
    let mut host = Host::new();
    host.turn.model = Model {
        provider: provider.into(),
        name: name.into(),
        cache_retention: cache_retention.map(Into::into),
    };
    host
}

#[test]
fn the_cheaper_the_cache_the_rarer_the_folds() {
    let uncached =
        folds_in_30_turns(&mut with_model("anthropic", "claude-sonnet-4-6", Some("none")));
    let usual = folds_in_30_turns(&mut Host::new());
    let cheap = folds_in_30_turns(&mut with_model("anthropic", "claude-fable-5-1", None));
    let local = folds_in_30_turns(&mut with_model("ollama", "qwen3", None));
    assert_eq!(uncached, 29);
    assert!(uncached > usual && usual > cheap && cheap > 0, "{usual}, {cheap}");
    assert!(usual > local && local > 0, "{usual}, {local}");
}

fn after_a_short_conversation(change: impl FnOnce(&mut Host)) -> bool {
    let mut host = Host::new();
    let brief = lines(70, |line| format!("Rule {line} must be kept."));
    host.play(turn(&brief, step("exec", json!({ "command": "true" }), "ok"), "Understood."));
    host.play(reading(1));
    change(&mut host);
    host.view("Go on.") != host.history
}

#[test]
fn a_fold_that_would_not_pay_waits_for_a_cold_cache() {
    assert!(!after_a_short_conversation(|host| host.turn.now += 4 * MINUTE));
    assert!(after_a_short_conversation(|host| host.turn.now += 6 * MINUTE));
    assert!(after_a_short_conversation(|host| host.turn.model.name = "claude-opus-5".into()));
}

#[test]
fn a_heartbeat_keeps_the_cache_warm() {
    assert!(!after_a_short_conversation(|host| {
        host.turn.now += 4 * MINUTE;
        host.finish(chat("[heartbeat]", "HEARTBEAT_OK"));
        host.history.truncate(host.history.len() - 2);
        host.turn.now += 4 * MINUTE;
    }));
}

#[test]
fn nothing_is_folded_when_short_off_or_beyond_recall() {
    let changes: [fn(&mut Host); 4] = [
        |host| host.configure(json!({ "minPromptLength": 1_000_000 })),
        |host| host.configure(json!({ "enabled": false })),
        |host| host.turn.paused = true,
        |host| host.turn.can_recall = false,
    ];
    for change in changes {
        assert!(!after_a_short_conversation(|host| {
            host.turn.now += 60 * MINUTE;
            change(host);
        }));
    }
}

#[test]
fn a_filling_window_forces_folds_even_where_the_cache_is_free() {
    let mut host = Host::new();
    host.configure(json!({ "cachePrices": { "anthropic": { "read": 0, "write": 1, "lifetimeSeconds": 9999 } } }));
    host.turn.token_budget = Some(12_000);
    host.play(chat("Never touch migrations/.", "Understood."));
    let views: Vec<_> = (0..55).map(|part| host.play(reading(part))).collect();
    for view in &views {
        assert!(count_tokens(&view.iter().map(text_of).collect::<String>()) < 8_000);
    }
    assert!(text_of(&views[54][0]).contains("[T1:user|24c] Never touch migrations/."));
}

#[test]
fn a_history_that_the_user_limits_is_never_made_larger() {
    let mut host = Host::new();
    for day in 0..40 {
        host.turn.now += 60 * MINUTE;
        host.history.drain(..host.history.len().saturating_sub(6));
        let (size, prompt) = (
            json!(host.history).to_string().len(),
            format!("On day {day} I met Dr. Osei in room {day}. ").repeat(4),
        );
        assert!(json!(host.play(chat(&prompt, "Noted."))).to_string().len() <= size);
    }
}

#[test]
fn an_image_is_not_counted_as_text() {
    let image = json!({ "type": "image", "data": "A".repeat(400_000) });
    let compressed = tokenranger::compress(
        vec![json!({ "role": "user", "content": [image] })],
        &Default::default(),
    );
    assert!((1_000..2_000).contains(&compressed.tokens_before));
}

fn thinking(mut turn: Vec<Value>, thought: &str) -> Vec<Value> {
    for message in turn.iter_mut().filter(|message| message["role"] == "assistant") {
        let block =
            json!({ "type": "thinking", "thinking": thought, "thinkingSignature": "signed" });
        message["content"].as_array_mut().unwrap().insert(0, block);
    }
    turn
}

fn thoughts(view: &[Value]) -> Vec<&str> {
    view.iter().flat_map(blocks).filter_map(|block| block["thinking"].as_str()).collect()
}

/// Eight turns that think, a fold, and a ninth that thinks under it.
fn thinking_across_a_fold() -> Host {
    let mut host = Host::new();
    (1..=8).for_each(|part| host.finish(thinking(reading(part), "before")));
    assert_eq!(thoughts(&host.history).len(), 16);
    host.digest("Go on.");
    let folded = host.play(thinking(chat("Is that all?", "It is."), "after"));
    assert_eq!(text_of(folded.last().unwrap()), "I have read part 8.");
    assert!(thoughts(&folded).is_empty());
    host
}

#[test]
fn thinking_from_before_a_fold_stays_out_and_later_thinking_stays_in() {
    let mut host = thinking_across_a_fold();
    let view = host.view("Go on.");
    assert_eq!(thoughts(&view), ["after"]);
    assert_eq!(view.last(), host.history.last());
    host.restart();
    assert_eq!(host.view("Go on."), view);
}

#[test]
fn thinking_that_was_signed_under_a_fold_is_never_sent_without_it() {
    let stops: [fn(&mut Host); 3] = [
        |host| host.turn.paused = true,
        |host| host.turn.can_recall = false,
        |host| (host.session.id, host.session.key) = ("fork".into(), "fork".into()),
    ];
    for (case, stop) in stops.into_iter().enumerate() {
        let mut host = thinking_across_a_fold();
        host.history.extend(thinking(chat("Sure?", "Yes."), "not committed"));
        host.configure(json!({ "minPromptLength": 9_000_000 }));
        stop(&mut host);
        let mut sent = host.view("Go on.");
        assert!(sent.len() == host.history.len() && thoughts(&sent).is_empty(), "case {case}");

        for thought in ["stopped", "resumed", "later"] {
            let turn = thinking(chat(thought, thought), thought);
            host.history.extend(turn.clone());
            sent.extend(turn);
            assert!(host.view("Go on.") == sent, "case {case}, {thought}");
            (host.turn.paused, host.turn.can_recall) = (false, true);
        }
    }
}

#[test]
fn a_fold_that_the_caller_did_not_wait_for_does_not_stand() {
    let mut host = thinking_across_a_fold();
    host.turn.follows_fault = true;
    assert!(thoughts(&host.view("Go on.")).is_empty());
}
