//! One conversation gives one result, whichever program saved it.

use serde_json::{Value, json};
use tokenranger::replay::Assumptions;

use crate::support::*;

fn iso(at: i64) -> String {
    jiff::Timestamp::from_millisecond(at).unwrap().to_string()
}

/// Gives each record an id, and the one before it as its parent unless it names one.
fn chained(mut records: Vec<Value>, id: &str, parent: &str) -> Vec<Value> {
    for (n, record) in records.iter_mut().enumerate() {
        record[id] = format!("e{n}").into();
        let previous = json!(n.checked_sub(1).map(|n| format!("e{n}")));
        record.as_object_mut().unwrap().entry(parent).or_insert(previous);
    }
    records
}

fn entries(messages: &[Value]) -> Vec<Value> {
    messages.iter().map(|message| json!({ "type": "message", "message": message })).collect()
}

fn openclaw_log(records: Vec<Value>) -> Vec<Value> {
    let header = json!({ "type": "session", "id": "s", "timestamp": iso(START) });
    [vec![header], chained(records, "id", "parentId")].concat()
}

fn claude_code(exchanges: &[Exchange]) -> Vec<Value> {
    let records = |Exchange { at, id, ask, command, output, answer }: &Exchange| {
        let call = json!({ "type": "tool_use", "id": id, "name": "exec", "input": { "command": command } });
        let result = json!({ "type": "tool_result", "tool_use_id": id, "content": output });
        [
            json!({ "role": "user", "content": ask }),
            json!({ "role": "assistant", "id": id, "content": [{ "type": "thinking", "thinking": "Hm." }] }),
            json!({ "role": "assistant", "id": id, "content": [call] }),
            json!({ "role": "user", "content": [result] }),
            json!({ "role": "assistant", "id": answer, "content": text(answer) }),
        ]
        .map(|message| json!({ "type": message["role"], "message": message, "timestamp": iso(*at) }))
    };
    exchanges.iter().flat_map(records).collect()
}

fn openai(exchanges: &[Exchange]) -> Vec<Value> {
    let messages = |Exchange { at, id, ask, command, output, answer }: &Exchange| {
        let function =
            json!({ "name": "exec", "arguments": json!({ "command": command }).to_string() });
        [
            json!({ "role": "user", "content": ask, "created_at": at / 1_000 }),
            json!({ "role": "assistant", "content": null, "tool_calls": [{ "id": id, "function": function }] }),
            json!({ "role": "tool", "tool_call_id": id, "content": output }),
            json!({ "role": "assistant", "content": answer }),
        ]
    };
    exchanges.iter().flat_map(messages).collect()
}

fn codex(exchanges: &[Exchange]) -> Vec<Value> {
    let records = |Exchange { at, id, ask, command, output, answer }: &Exchange| {
        let arguments = json!({ "command": command }).to_string();
        [
            json!({ "type": "message", "role": "user", "content": [{ "type": "input_text", "text": ask }] }),
            json!({ "type": "reasoning", "summary": [] }),
            json!({ "type": "function_call", "call_id": id, "name": "exec", "arguments": arguments }),
            json!({ "type": "function_call_output", "call_id": id, "output": output }),
            json!({ "type": "message", "role": "assistant", "content": [{ "type": "output_text", "text": answer }] }),
        ]
        .map(|item| json!({ "type": "response_item", "timestamp": iso(*at), "payload": item }))
    };
    exchanges.iter().flat_map(records).collect()
}

#[test]
fn every_form_gives_the_same_figures() {
    let turns = exchanges(4);
    let messages = openclaw(&turns);
    let expected = total(&messages);
    assert_eq!((expected.calls, expected.reductions), (8, 2));
    assert!(expected.folds > 0 && expected.bill_cut > Some(50.0), "{expected:?}");

    let windows = format!("\u{FEFF}{}", lines(&messages).replace('\n', "\r\n\r\n"));
    for (form, file) in [
        ("Windows", windows),
        ("an array", format!("{:#}", json!(messages))),
        ("OpenClaw's log", lines(&openclaw_log(entries(&messages)))),
        ("Claude Code", lines(&chained(claude_code(&turns), "uuid", "parentUuid"))),
        ("OpenAI", json!({ "messages": openai(&turns) }).to_string()),
        ("Codex", lines(&codex(&turns))),
    ] {
        assert_eq!(replay(&file).first.total, expected, "{form}");
    }
}

#[test]
fn a_request_gives_its_model_and_its_system_prompt() {
    let messages: Vec<_> =
        claude_code(&exchanges(3)).into_iter().map(|mut record| record["message"].take()).collect();
    let request = |system: &str| {
        let request = json!({ "model": "claude-opus-5", "system": system, "messages": messages });
        replay(&request.to_string()).first.conversations.remove(0)
    };
    let (short, long) = (request("Be brief."), request(&"Be brief. ".repeat(9_000)));
    assert_eq!(short.model, "claude-opus-5");
    assert_eq!(short.notes, ["no times were recorded, so the cache is taken never to expire"]);
    assert_eq!(short.figures.bill_cut, long.figures.bill_cut);
    assert!(long.figures.whole_bill_cut.unwrap() < short.figures.whole_bill_cut.unwrap() / 2.0);
}

#[test]
fn a_cut_off_file_is_read_up_to_there_with_a_note() {
    let messages = openclaw(&exchanges(2));
    let file = lines(&messages);
    let run = replay(&file[..file.len() - 20]).first;
    assert_eq!(run.total, total(&messages[..7]));
    assert!(run.conversations[0].notes.iter().any(|note| note.contains("cut off at line 8")));
}

#[test]
fn each_line_of_a_data_set_and_each_reset_is_a_conversation() {
    let (one, other) = (openclaw(&exchanges(1)), openclaw(&exchanges(3)[1..]));
    let data_set = vec![json!({ "messages": one }), json!({ "messages": other })];
    let log = [entries(&one), vec![json!({ "type": "reset" })], entries(&other)].concat();
    for records in [data_set, openclaw_log(log)] {
        let conversations = replay(&lines(&records)).first.conversations;
        let found: Vec<_> = conversations.iter().map(|it| (&*it.name, it.figures)).collect();
        assert_eq!(found, [("file #1", total(&one)), ("file #2", total(&other))]);
    }
}

#[test]
fn what_the_model_never_saw_is_left_out() {
    let turns = exchanges(3);
    let expected = total(&[openclaw(&turns[..1]), openclaw(&turns[2..])].concat());

    let mut log = entries(&openclaw(&turns));
    log[8]["parentId"] = "e3".into();
    log.extend(entries(&[
        json!({ "role": "assistant", "model": "delivery-mirror", "content": "Hi" }),
    ]));
    assert_eq!(total(&openclaw_log(log)), expected);

    let mut log = claude_code(&turns);
    log[10]["parentUuid"] = "e4".into();
    let mut log = chained(log, "uuid", "parentUuid");
    log.insert(
        12,
        json!({ "isSidechain": true, "message": { "role": "user", "content": "Aside" } }),
    );
    log.insert(0, json!({ "type": "file-history-snapshot" }));
    assert_eq!(total(&log), expected);
}

#[test]
fn parallel_calls_of_claude_code_all_stay() {
    let mut log = claude_code(&exchanges(1));
    let [mut call, mut result] = [log[2].clone(), log[3].clone()];
    call["message"]["content"][0]["id"] = "second".into();
    call["parentUuid"] = "e2".into();
    result["message"]["content"][0]["tool_use_id"] = "second".into();
    log.splice(4..4, [call, result]);
    let figures = total(&chained(log, "uuid", "parentUuid"));
    assert_eq!((figures.calls, figures.reductions), (2, 2));
}

#[test]
fn a_compaction_shortens_both_sides() {
    let messages = openclaw(&exchanges(3));
    let compacted = |first_kept: &str| {
        let mut log = entries(&messages);
        log.insert(
            8,
            json!({ "type": "compaction", "summary": "Fine.", "firstKeptEntryId": first_kept }),
        );
        total(&openclaw_log(log)).tokens_before
    };
    let summary = json!({ "role": "compactionSummary", "summary": "Fine." });
    let [early, late] = [&messages[..8], &[&[summary], &messages[8..]].concat()].map(total);
    assert_eq!(compacted("none"), early.tokens_before + late.tokens_before);
    assert!(compacted("none") < compacted("e4") && compacted("e4") < compacted("e0"));
}

#[test]
fn a_fork_pays_only_for_its_own_calls_and_shares_the_cache() {
    let mut turns = exchanges(3);
    turns[2].at = turns[1].at + 1_000;
    let messages = openclaw(&turns);
    let mut log = openclaw_log(entries(&messages));
    log[0]["timestamp"] = iso(turns[2].at).into();
    let [fork, both, parent] = [&log[..], &messages, &messages[..8]].map(total);
    assert_eq!((fork.calls, fork.tokens_before), (2, both.tokens_before - parent.tokens_before));
    assert!((fork.bill_before + parent.bill_before - both.bill_before).abs() <= 1.0);
}

#[test]
fn a_record_that_is_no_message_is_named() {
    let mut messages = openclaw(&exchanges(1));
    messages[2] = json!({ "speaker": "tool" });
    let error = replay_with(&lines(&messages), json!({}), Assumptions::default()).unwrap_err();
    assert!(error.to_string().starts_with("message 3: it has no \"role\""), "{error}");
}

#[test]
fn an_unknown_role_or_block_gets_a_note() {
    for (key, value) in [("role", json!("Human")), ("content", json!([{ "type": "document" }]))] {
        let mut messages = openclaw(&exchanges(2));
        messages[4][key] = value;
        let notes = replay(&lines(&messages)).first.conversations.remove(0).notes;
        assert!(notes.iter().any(|note| note.contains("unknown kind")), "{key}: {notes:?}");
    }
}

#[test]
fn a_proxys_log_of_growing_and_retried_requests_is_one_conversation() {
    let turns = exchanges(3);
    let mut messages = openai(&turns);
    messages.iter_mut().for_each(|message| message["created_at"] = Value::Null);
    let request = |end: usize| {
        let mut sent = messages[..end].to_vec();
        sent[end - 1]["cache_control"] = json!({ "type": "ephemeral" });
        json!({ "timestamp": turns[(end - 1) / 4].at, "messages": sent })
    };
    let log: Vec<_> = (1..12).step_by(2).chain([11]).map(request).collect();
    assert_eq!(total(&log), total(&openclaw(&turns)[..11]));
}

#[test]
fn the_text_of_a_responses_message_counts_and_is_not_folded() {
    let said = |role, kind| json!({ "role": role, "content": [{ "type": kind, "text": " word".repeat(996) }] });
    let turn = [said("user", "input_text"), said("assistant", "output_text")];
    let messages = [&turn[..], &turn, &turn[..1]].concat();
    let compressed = tokenranger::compress(messages.clone(), &Default::default());
    assert_eq!((compressed.tokens_before, compressed.messages), (5_000, messages));
}
