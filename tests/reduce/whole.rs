//! What passes unchanged, and why.

use serde_json::json;
use tokenranger::reduce::{Exemptions, Level, Skip};

use crate::support::{Case, FAILED, assert_has, exec, lines, steps, tool};

fn source() -> String {
    let body = "\ttotal = total + 1;  \r\n".repeat(8);
    lines(150, |n| format!("// Adds {n}.\nfn add_{n}() {{\n{body}}}"))
}

#[test]
fn a_file_stays_whole_however_it_was_read() {
    let commands = [
        "cat a.rs",
        "cd src && sed -n '1,2000p' a.rs",
        "nl -ba a.rs | sed -n 1,2000p",
        "git -C repo show HEAD~1:a.rs",
        "bash -lc 'head -n 2000 a.rs'",
        "for f in *.rs; do cat \"$f\"; done",
        "find . -name '*.rs' | xargs cat",
        "docker exec shop cat /etc/a.conf",
        "python3 -c \"print(open('a.rs').read())\"",
        "cat a.rs && cargo test",
        "sudo -u shop cat a.rs",
        "kubectl exec shop -- tail -n 2000 a.rs",
        "unzip -p shop.zip a.rs",
        "tar -xOf shop.tar a.rs",
        "echo \"$(cat a.rs)\"",
        "perl -ne 'print if 1..2000' a.rs",
        "gh api repos/a/b/contents/a.rs -H 'Accept: application/vnd.github.raw'",
    ];
    let tools = [
        tool("read", json!({ "path": "a.rs" })),
        tool("mcp__github__get_file_contents", json!({ "path": "a.rs" })),
        tool("str_replace_editor", json!({ "command": "view", "path": "a.rs" })),
    ];
    for case in commands.into_iter().map(exec).chain(tools) {
        for text in [source(), steps(2_000)] {
            assert_eq!(case.reduce(&text), Err(Skip::FileContent), "{}", case.arguments);
        }
    }
}

#[test]
fn source_is_known_by_its_look_when_the_command_is_not() {
    assert_eq!(exec("./show a.rs").reduce(&source()), Err(Skip::FileContent));
    let numbered = lines(900, |n| format!("{}: Some words of a manual.", n + 40));
    assert_eq!(exec("./show a.md").reduce(&numbered), Err(Skip::FileContent));
}

#[test]
fn a_document_is_known_by_its_sentences_when_the_command_is_not() {
    let word = |n: usize| char::from(b'a' + (n % 26) as u8).to_string().repeat(n / 26 + 1);
    let document = lines(300, |n| format!("A refund of {} cannot be paid in cash.", word(n)));
    assert_eq!(exec("gh issue view 3").reduce(&document), Err(Skip::Prose));
}

#[test]
fn aggressive_outlines_a_whole_source_file_only() {
    let read = |arguments| tool("read", arguments).at(Level::Aggressive).reduce(&source());
    let outline = read(json!({ "path": "a.rs" })).unwrap().text;
    assert_has(&outline, &["\n13: fn add_1() {\n[… 10 lines ref=R7 14-23]\n24: fn add_2() {\n"]);
    assert!(!outline.contains("// Adds"));
    assert_eq!(read(json!({ "path": "a.rs", "offset": 50 })), Err(Skip::FileContent));
}

#[test]
fn small_and_narrowed_output_stays_whole() {
    let listing = lines(12, |n| format!("-rw-r--r--  1 dev dev 1024 Jan  2 03:04 file{n}.txt"));
    assert_eq!(exec("ls -la").reduce(&listing), Err(Skip::Small));
    let passes = lines(100, |n| format!("test cart::handles_case_{n} ... ok"));
    for command in ["cargo test 2>&1 | tail -100", "cargo test | grep cart"] {
        assert_eq!(exec(command).reduce(&passes), Err(Skip::Narrowed));
        assert!(exec(command).at(Level::Aggressive).reduce(&passes).is_ok());
    }
    assert!(exec("sed -i s/a/b/ a.rs && cargo test").reduce(&passes).is_ok());
    assert!(exec("./build | grep step").reduce(&steps(2_000)).is_ok());
}

#[test]
fn another_agents_report_stays_whole() {
    let report = lines(80, |n| format!("✓ Finding {n}: the refund path rounds twice."));
    assert_eq!(tool("sessions_spawn", json!({})).reduce(&report), Err(Skip::Prose));
}

#[test]
fn off_recall_and_oversized_results_say_why_they_pass() {
    let log = steps(2_000) + FAILED;
    assert_eq!(exec("make").at(Level::Off).reduce(&log), Err(Skip::Off));
    assert_eq!(tool("tokenranger_recall", json!({})).reduce(&log), Err(Skip::RecallResult));
    let wrapped = tool("tool_call", json!({ "id": "openclaw:x:tokenranger_recall", "args": {} }));
    assert_eq!(wrapped.reduce(&log), Err(Skip::RecallResult));
    assert_eq!(exec("make").reduce(&"\n".repeat(4_000_001)), Err(Skip::TooLarge));
}

#[test]
fn exemptions_match_tools_and_commands() {
    let exemptions = Exemptions::new(&["MCP__ci__*".into()], &["terraform plan".into()]).unwrap();
    let skip = |case| Case { exemptions: exemptions.clone(), ..case }.reduce(&steps(2_000)).err();
    assert_eq!(skip(tool("mcp__ci__logs", json!({}))), Some(Skip::Exempt));
    assert_eq!(skip(exec("cd infra && TF_LOG=1 /opt/terraform plan -out x")), Some(Skip::Exempt));
    let script = json!({ "code": "return exec({ command: 'terraform plan' })" });
    assert_eq!(skip(tool("exec", script)), Some(Skip::Exempt));
    assert_eq!(skip(exec("terraform apply")), None);

    let error = Exemptions::new(&[], &["make".into(), " ".into()]).unwrap_err();
    assert_has(&error.to_string(), &["keepCommands[1] is blank", "remove it"]);
}
