//! The bill and the grounding, against figures worked out by hand.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use tokenranger::count_tokens;
use tokenranger::replay::Assumptions;

use crate::support::*;

/// Two turns in which each message is 100 tokens, its framing included.
fn chat(pause: i64) -> Vec<Value> {
    let words = " word".repeat(96);
    assert_eq!(count_tokens(&words), 96);
    [("user", 0), ("assistant", 0), ("user", pause), ("assistant", pause)]
        .map(|(role, at)| json!({ "role": role, "content": words, "timestamp": START + at }))
        .into()
}

fn bill(messages: &[Value], assumptions: Assumptions) -> f64 {
    replay_with(&lines(messages), json!({}), assumptions).unwrap().first.total.bill_before
}

#[test]
fn the_bill_follows_the_cache_the_model_and_the_retention() {
    let usual = Assumptions::default;
    assert_eq!(bill(&chat(299_000), usual()), 125.0 + 10.0 + 250.0);
    assert_eq!(bill(&chat(301_000), usual()), 125.0 + 375.0);
    let on_gpt = Assumptions { model: Some("openai/gpt-4o".into()), ..usual() };
    assert_eq!(bill(&chat(301_000), on_gpt), 100.0 + 50.0 + 200.0);
    assert_eq!(
        bill(&chat(0), Assumptions { cache_retention: Some("none".into()), ..usual() }),
        400.0
    );

    let mut for_an_hour = chat(301_000);
    for_an_hour[1]["usage"] = json!({ "cache_creation": { "ephemeral_1h_input_tokens": 100 } });
    assert_eq!(bill(&for_an_hour, usual()), 200.0 + 10.0 + 400.0);

    let mut switched = chat(0);
    switched[3]["model"] = "claude-opus-5".into();
    assert_eq!(bill(&switched, usual()), 125.0 + 375.0);
}

#[test]
fn a_model_without_prices_gets_a_note() {
    let notes = |settings| {
        let unknown = Assumptions { model: Some("acme/zzz".into()), ..Default::default() };
        replay_with(&lines(&chat(0)), settings, unknown)
            .unwrap()
            .first
            .conversations
            .remove(0)
            .notes
    };
    assert_eq!(
        notes(json!({})),
        ["zzz has no known cache prices, and got Claude's. Set cachePrices"]
    );
    let prices = json!({ "read": 0.5, "write": 1, "lifetimeSeconds": 60 });
    assert!(notes(json!({ "cachePrices": { "acme": prices } })).is_empty());
}

#[test]
fn an_idle_heartbeat_is_paid_for_once() {
    let mut messages = chat(0);
    let beat = [("user", "[OpenClaw heartbeat poll]"), ("assistant", "HEARTBEAT_OK")];
    messages.splice(2..2, beat.map(|(role, text)| json!({ "role": role, "content": text })));
    let poll = count_tokens(beat[0].1) as f64 + 4.0;
    assert_eq!(total(&messages).tokens_before, 100.0 + (200.0 + poll) + 300.0);
}

#[test]
fn no_saving_is_claimed_on_requests_that_no_window_holds() {
    let small = Assumptions { window: Some(6_000), prompt_tokens: Some(0), ..Default::default() };
    let run = replay_with(&lines(&openclaw(&exchanges(12))), json!({}), small).unwrap().first;
    assert!(run.total.tokens_before < 6_000.0 * f64::from(run.total.calls));
    assert!(run.conversations[0].notes.iter().any(|note| note.contains("outgrew the window")));
}

#[test]
fn a_step_that_needs_what_was_cut_is_counted_and_charged() {
    let then_edit = |old: &str| {
        let mut messages = openclaw(&exchanges(1));
        let arguments = json!({ "path": "notes", "oldText": old, "newText": "" });
        messages[3]["content"] =
            json!([{ "type": "toolCall", "name": "edit", "arguments": arguments }]);
        replay(&lines(&messages))
    };
    let [kept, cut, unseen] =
        ["Prüfe Teil 0, 请检查。", "test part0::case_150 ... ok", "never_said at all"]
            .map(then_edit);
    let shares = [&kept, &cut, &unseen]
        .map(|report| (report.first.total.steps_grounded, report.first.total.edits_grounded));
    assert_eq!(shares, [(Some(100.0), Some(100.0)), (Some(0.0), Some(0.0)), (None, None)]);
    assert!(cut.first.total.bill_after > kept.first.total.bill_after + 2_000.0);

    assert!(kept.failures.is_empty());
    assert_eq!(cut.failures, ["tried: the share of grounded steps is 0%, below 100%"]);
    assert!(unseen.failures[0].contains("cannot be measured"));
}

#[test]
fn money_comes_only_from_a_recorded_bill_for_the_recorded_text() {
    let with_usage = |tokens_per_message: usize| {
        let mut messages = openclaw(&exchanges(4));
        for (n, message) in messages.iter_mut().enumerate().skip(1).step_by(2) {
            let cost = json!({ "cacheWrite": 1.0, "output": 0.5 });
            message["usage"] =
                json!({ "cacheWrite": 9_000 + n * tokens_per_message, "cost": cost });
        }
        replay(&lines(&messages)).first
    };
    let whole = with_usage(900).total;
    assert_eq!(whole.dollars_paid, Some(12.0));
    assert!((whole.dollars_saved.unwrap() - 0.08 * whole.whole_bill_cut.unwrap()).abs() < 0.01);

    let already_compressed = with_usage(100);
    assert_eq!(already_compressed.total.dollars_saved, None);
    assert!(
        already_compressed.conversations[0].notes.iter().any(|it| it.contains("less was sent"))
    );
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 24,
        rng_seed: RngSeed::Fixed(8),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_order_of_messages_plays_and_off_saves_nothing(picks in prop::collection::vec(0..12_usize, 2..14)) {
        let messages = openclaw(&exchanges(3));
        let file = lines(&picks.iter().map(|&at| messages[at].clone()).collect::<Vec<_>>());
        let on = replay(&file).first.total;
        let off = replay_with(&file, json!({ "enabled": false }), Assumptions::default())?.first.total;
        prop_assert_eq!(on.calls as usize, picks[1..].iter().filter(|&at| at % 2 == 1).count());
        prop_assert_eq!((off.tokens_after, off.bill_after), (on.tokens_before, on.bill_before));
    }
}
