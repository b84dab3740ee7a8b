//! Random conversations, folded at random moments, keep the shape that every provider demands.

use std::collections::{BTreeSet, HashMap};

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use tokenranger::{Settings, compress};

use crate::support::*;

#[derive(Clone, Copy, Debug)]
enum Form {
    OpenClaw,
    OpenAi,
    Anthropic,
}

/// One random turn: its texts, and how many calls each of its steps makes.
#[derive(Clone, Debug)]
struct Script {
    prompt: String,
    output: String,
    steps: Vec<usize>,
    thinks: bool,
    /// Which of its messages gets a block of an unknown type.
    unknown_block: Option<usize>,
}

fn scripts() -> impl Strategy<Value = Vec<Script>> {
    let text = || prop_oneof!["\\PC{0,80}", "[a-cA-C0-9_./ \n\\-\\\\`한🙂é]{0,200}"];
    let steps = prop::collection::vec(1..4_usize, 0..3);
    let script = (
        text(),
        text(),
        1..60_usize,
        steps,
        any::<bool>(),
        prop::option::weighted(0.1, 0..9_usize),
    );
    let script =
        script.prop_map(|(prompt, output, repeats, steps, thinks, unknown_block)| Script {
            prompt: format!("Go: {prompt}"),
            output: format!("out {output}\n").repeat(repeats),
            steps,
            thinks,
            unknown_block,
        });
    prop::collection::vec(script, 1..9)
}

impl Script {
    fn messages(&self, form: Form, number: usize) -> Vec<Value> {
        let text = |text: &str| json!({ "type": "text", "text": text });
        let thought = |place| {
            self.thinks
                .then(|| json!({ "type": "thinking", "thinking": format!("{number}.{place}") }))
        };
        let said = |place, blocks: Vec<Value>| json!({ "role": "assistant", "content": Vec::from_iter(thought(place).into_iter().chain(blocks)) });
        let mut messages = vec![json!({ "role": "user", "content": [text(&self.prompt)] })];
        for (place, &calls) in self.steps.iter().enumerate() {
            let ids: Vec<_> = (0..calls).map(|call| format!("call{call}")).collect();
            let each =
                |make: &dyn Fn(&str) -> Value| ids.iter().map(|id| make(id)).collect::<Vec<_>>();
            let name = ["read", "exec", "write"][(number + place) % 3];
            let input = json!({ "path": self.prompt, "content": (name == "write").then_some(&self.output) });
            match form {
                Form::OpenClaw => {
                    messages.push(said(place, each(&|id| json!({ "type": "toolCall", "id": id, "name": name, "arguments": input }))));
                    messages.extend(each(&|id| result(id, &self.output)));
                }
                Form::OpenAi => {
                    let calls = each(
                        &|id| json!({ "id": id, "function": { "name": name, "arguments": input.to_string() } }),
                    );
                    messages
                        .push(json!({ "role": "assistant", "content": null, "tool_calls": calls }));
                    messages.extend(each(
                        &|id| json!({ "role": "tool", "tool_call_id": id, "content": self.output }),
                    ));
                }
                Form::Anthropic => {
                    messages.push(said(place, each(&|id| json!({ "type": "tool_use", "id": id, "name": name, "input": input }))));
                    let results = each(
                        &|id| json!({ "type": "tool_result", "tool_use_id": id, "content": self.output }),
                    );
                    messages.push(json!({ "role": "user", "content": results }));
                }
            }
        }
        messages.push(said(9, vec![text(&format!("Done with {number}."))]));
        let place = self.unknown_block.map(|place| place % messages.len());
        if let Some(blocks) = place.and_then(|place| messages[place]["content"].as_array_mut()) {
            blocks.push(json!({ "type": "hologram", "turn": number }));
        }
        messages
    }
}

fn of_type<'a>(message: &'a Value, types: &'a [&str]) -> impl Iterator<Item = &'a Value> {
    blocks(message).iter().filter(|block| types.iter().any(|kind| block["type"] == *kind))
}

fn calls(message: &Value) -> impl Iterator<Item = &Value> {
    of_type(message, &["toolCall", "tool_use"])
        .chain(message["tool_calls"].as_array().into_iter().flatten())
}

fn answered(message: &Value) -> Vec<&str> {
    let in_blocks = of_type(message, &["tool_result"]).map(|block| &block["tool_use_id"]);
    in_blocks
        .chain([&message["toolCallId"], &message["tool_call_id"]])
        .filter_map(Value::as_str)
        .collect()
}

fn assert_valid(view: &[Value], history: &[Value]) {
    assert!(view.first().is_none_or(|first| first["role"] == "user" && answered(first).is_empty()));
    for pair in
        view.windows(2).filter(|pair| pair[1]["role"] == "user" || pair[1]["role"] == "assistant")
    {
        assert_ne!(pair[0]["role"], pair[1]["role"], "roles alternate");
    }
    let mut open = BTreeSet::new();
    for message in view {
        let answers = answered(message);
        assert!(answers.iter().all(|id| open.remove(id)), "a result has its call");
        assert!(!answers.is_empty() || open.is_empty(), "a call has its result");
        open.extend(calls(message).filter_map(|call| call["id"].as_str()));
        assert!(
            calls(message).all(|call| history.iter().flat_map(calls).any(|made| made == call)),
            "calls are exact"
        );
        assert_ne!(message["content"], json!([]));
        assert!(of_type(message, &["text"]).all(|block| block["text"] != ""));
    }
    assert!(open.is_empty());
    let unknown = |messages: &[Value]| {
        messages.iter().flat_map(|m| of_type(m, &["hologram"])).cloned().collect::<Vec<_>>()
    };
    assert_eq!(unknown(view), unknown(history));
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 96, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn compress_keeps_each_form_valid(scripts in scripts(), form in prop::sample::select(&[Form::OpenClaw, Form::OpenAi, Form::Anthropic][..])) {
        let history: Vec<_> = scripts.iter().enumerate().flat_map(|(number, script)| script.messages(form, number)).collect();
        let compressed = compress(history.clone(), &Settings::default());
        prop_assert_eq!(compressed.fallback_reason, None);
        prop_assert!(compressed.tokens_after <= compressed.tokens_before);
        assert_valid(&compressed.messages, &history);
    }

    #[test]
    fn every_view_is_valid_and_has_no_stale_thinking(scripts in scripts(), pauses in prop::collection::vec(0..9_i64, 9), budget in 500..20_000_usize) {
        let mut host = Host::new();
        host.turn.token_budget = Some(budget);
        let mut signed_over = HashMap::new();
        for (number, script) in scripts.iter().enumerate() {
            host.turn.now += pauses[number] * MINUTE;
            if pauses[number] == 0 {
                host.restart();
            }
            let earlier = host.history.len();
            let view = host.play(script.messages(Form::OpenClaw, number));
            assert_valid(&view, &host.history[..earlier]);

            let request = [&view, &host.history[earlier..]].concat();
            for (place, message) in request.iter().enumerate() {
                for thought in of_type(message, &["thinking"]) {
                    let prefix = signed_over.entry(thought.to_string()).or_insert_with(|| request[..place].to_vec());
                    prop_assert_eq!(&prefix[..], &request[..place]);
                }
            }
        }
    }
}

#[test]
fn three_calls_at_once_stay_or_go_with_their_results_at_any_budget() {
    let script = Script {
        prompt: "Compare the depots.".into(),
        output: lines(40, |bay| format!("Bay {bay} holds nothing of note.")),
        steps: vec![3],
        thinks: false,
        unknown_block: None,
    };
    let mut folds = 0;
    for budget in (200..12_000).step_by(200) {
        let mut host = Host::new();
        host.turn.token_budget = Some(budget);
        for number in 0..3 {
            host.finish(script.messages(Form::OpenClaw, number));
        }
        // A turn that was stopped before its answer: its calls are the agent's last word.
        let mut stopped = script.messages(Form::OpenClaw, 3);
        stopped.pop();
        host.finish(stopped);

        let view = host.view("Go on.");
        assert_valid(&view, &host.history);
        assert!(view.ends_with(&host.history[host.history.len() - 4..]), "at {budget}");
        folds += host.engine.health().folds;
    }
    assert!(folds > 0);
}

#[test]
fn a_long_write_is_sent_as_it_was_made_or_as_no_call_at_all() {
    let content = lines(500, |row| format!("export const tariff{row} = lookUp({row}, 'eu');"));
    assert!(content.len() > 20_000);
    let write = step("write", json!({ "path": "src/tariffs.ts", "content": content }), "Written.");
    let calls_after_a_fold = |host: &mut Host| {
        host.digest("Go on.");
        let view = host.view("Go on.");
        assert!(view[1..].iter().all(|message| host.history.contains(message)));
        view.iter().flat_map(calls).cloned().collect::<Vec<_>>()
    };
    let mut host = Host::new();
    host.finish(reading(1));
    host.finish([vec![user("Save the tariffs.")], write.clone()].concat());
    assert_eq!(calls_after_a_fold(&mut host), blocks(&write[0]));

    host.finish(vec![assistant("Saved.")]);
    host.finish(reading(2));
    assert!(calls_after_a_fold(&mut host).is_empty());
}
