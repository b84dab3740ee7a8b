//! Results inside Code Mode's and Tool Search's JSON.

use serde_json::{Value, json};

use crate::support::{Case, FAILED, assert_has, exec, lines, steps, tool};

fn script(code: &str) -> Case {
    tool("exec", json!({ "code": code, "command": code }))
}

fn completed(output: Value, value: Value) -> String {
    let telemetry = json!({ "catalogSize": 39, "callCount": 1, "visibleTools": ["exec", "wait"] });
    json!({
        "status": "completed", "replaySafe": false, "telemetry": telemetry,
        "output": output, "value": value,
    })
    .to_string()
}

fn shell_result(text: &str, code: i32) -> Value {
    json!({
        "status": "completed", "exitCode": code, "exitSignal": null, "exitReason": "exit",
        "durationMs": 226, "aggregated": text, "noOutputTimedOut": false, "cwd": "/srv/app",
    })
}

fn failing_log() -> String {
    format!("{0}ld: cannot find -lssl\n{0}{FAILED}", steps(300))
}

#[test]
fn a_log_is_reduced_alike_bare_returned_printed_or_behind_tool_search() {
    let log = failing_log();
    let bare = exec("./build").reduce(&log).unwrap();
    let run = script("return await exec({ command: \"./build\" });");
    assert_eq!(run.reduce(&completed(json!([]), shell_result(&log, 1))).unwrap(), bare);
    let blocks = json!([{ "type": "text", "text": log }]);
    assert_eq!(run.reduce(&completed(blocks.clone(), Value::Null)).unwrap(), bare);

    let call = tool("tool_call", json!({ "id": "exec", "args": { "command": "./build" } }));
    let result = json!({ "content": blocks, "details": shell_result(&log, 1) });
    let wrapped = format!("{:#}", json!({ "tool": { "id": "exec" }, "result": result }));
    assert_eq!(call.reduce(&wrapped).unwrap(), bare);
}

#[test]
fn a_file_read_by_a_script_comes_out_whole_and_unescaped() {
    let file = steps(900).replace(' ', "\t\"");
    let read = completed(json!([]), json!({ "kind": "text", "content": file }));
    assert_eq!(script("return await read({ path: 'a' });").shown(&read), file);
    let cat = completed(json!([]), shell_result(&file, 0));
    assert_eq!(script("return await exec({ command: `cat ${path}` });").shown(&cat), file);
}

#[test]
fn an_exit_code_that_the_text_lacks_is_kept() {
    let wrapped = completed(json!([]), shell_result(&steps(900), 3));
    assert!(
        script("return exec({ command: './a' })").shown(&wrapped).ends_with(r#"{"exitCode":3}"#)
    );
}

#[test]
fn a_script_that_failed_or_waits_still_says_so() {
    let output = json!([{ "type": "text", "text": steps(900) }]);
    let run = script("text((await exec({ command: './a' })).aggregated)");
    let failed = json!({ "status": "failed", "error": "boom", "output": output, "telemetry": {} });
    assert_has(&run.shown(&failed.to_string()), &[r#""status":"failed""#, r#""error":"boom""#]);
    let waiting = json!({ "status": "waiting", "runId": "r1", "output": output, "telemetry": {} });
    assert_has(&run.shown(&waiting.to_string()), &[r#""status":"waiting""#, r#""runId":"r1""#]);
}

#[test]
fn several_results_are_named_and_other_values_are_kept() {
    let value = json!({ "runs": [shell_result("a\nb", 0), shell_result("c", 2)], "ratio": 0.1 });
    assert_eq!(
        script("…").shown(&completed(json!([{ "type": "json", "value": [1] }]), value)),
        "[1]\nvalue.runs[0]:\na\nb\nvalue.runs[1]:\nc\n{\"exitCode\":2}\nvalue.ratio:\n0.1"
    );
}

#[test]
fn json_behind_tool_search_is_shown_once_and_compact() {
    let data: Value = (0..40).map(|n| json!({ "id": n, "state": "open" })).collect();
    let content = json!([{ "type": "text", "text": format!("{data:#}") }]);
    let details = json!({ "structuredContent": data, "nextCursor": "c2" });
    let wrapped = json!({ "tool": {}, "result": { "content": content, "details": details } });
    let call = tool("tool_call", json!({ "id": "mcp:tracker:list_issues", "args": {} }));
    let shown = call.shown(&wrapped.to_string());
    assert_eq!(shown.matches("39").count(), 1);
    assert_has(&shown, &["(39,\"open\")", r#"{"nextCursor":"c2"}"#]);
}

#[test]
fn a_scripts_own_prose_is_not_taken_for_a_log() {
    let notes = lines(600, |n| format!("Note {n} is about refunds."));
    assert_eq!(script("return notes").shown(&completed(json!([]), json!(notes))), notes);
}

#[test]
fn a_scripts_own_fields_are_not_taken_for_the_hosts() {
    let job =
        json!({ "kind": "job", "content": failing_log(), "status": "completed", "cwd": "/srv" });
    let shown = script("return job").shown(&completed(json!([]), job));
    assert_has(&shown, &[r#"{"kind":"job","status":"completed","cwd":"/srv"}"#]);
}
