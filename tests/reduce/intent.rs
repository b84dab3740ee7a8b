//! What a call was for.

use serde_json::json;
use tokenranger::reduce::intent::{Intent, command_of};

fn of(command: &str) -> Intent {
    Intent::of("exec", &json!({ "command": command }))
}

fn reads(paths: &[&str]) -> Intent {
    Intent::ReadFiles(paths.iter().map(ToString::to_string).collect())
}

#[test]
fn reads_name_their_files() {
    assert_eq!(of("cat 'my notes.md' b.rs 2>/dev/null"), reads(&["my notes.md", "b.rs"]));
    assert_eq!(of("sed -n '1,9p' a.rs && echo --- && tail -n 5 b.rs"), reads(&["a.rs", "b.rs"]));
    assert_eq!(of("nl -ba a.rs |\n  sed -n 3,9p # top"), reads(&["a.rs"]));
    assert_eq!(of("git show main:src/a.rs | head"), reads(&["src/a.rs"]));
    assert_eq!(of("head $(go env GOROOT)/a.go"), reads(&["$(go env GOROOT)/a.go"]));
    assert_eq!(Intent::of("Read", &json!({ "file_path": "a.rs" })), reads(&["a.rs"]));
}

#[test]
fn commands_are_told_by_what_they_print() {
    let cases = [
        ("cat a.rs | grep 'x|y; z'", Intent::Search),
        ("find . -name '*.rs' | xargs grep -n x", Intent::Search),
        ("pwd && rg --files | sort", Intent::List),
        ("git --no-pager -C repo diff HEAD", Intent::Diff),
        ("cat a.sql | psql", Intent::Run),
        ("cat > a.sh <<'END'\ncat b.rs\nEND\nsh a.sh", Intent::Run),
        ("sed -i s/a/b/ a.rs", Intent::Run),
        ("git commit -m \"$(cat message)\"", Intent::Run),
        ("ls && cat a.rs", Intent::Run),
        ("", Intent::Run),
    ];
    for (command, intent) in cases {
        assert_eq!(of(command), intent, "{command}");
    }
}

#[test]
fn wrappers_are_seen_through_and_a_script_is_no_command() {
    let wrapped = json!({ "id": "openclaw:core:exec", "args": { "command": "ls" } });
    assert_eq!(Intent::of("tool_call", &wrapped), Intent::List);
    assert_eq!(command_of(&wrapped), Some("ls"));
    assert_eq!(Intent::of("tool_call", &json!({ "id": "read", "path": "a" })), reads(&["a"]));

    let script = json!({ "code": "cat", "command": "cat" });
    assert_eq!(Intent::of("exec", &script), Intent::Script);
    assert_eq!(command_of(&script), None);
}
