//! Rule files: loading, overriding, checking, and what a rule cannot do.

use std::fs;

use tempfile::TempDir;
use tokenranger::reduce::Rules;

use crate::support::{Case, FAILED, assert_has, exec, lines, steps};

fn folder_with(text: &str) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("mine.toml"), text).unwrap();
    folder
}

fn under(files: &[&str], command: &str) -> Case {
    let folders: Vec<_> = files.iter().map(|text| folder_with(text)).collect();
    let mut paths: Vec<_> = folders.iter().map(|folder| folder.path().to_owned()).collect();
    paths.push(folders[0].path().join("absent"));
    Case { rules: Rules::load(&paths).unwrap(), ..exec(command) }
}

#[test]
fn a_rule_drops_and_keeps_lines_whether_or_not_it_has_a_bom_and_crlf() {
    let rule = "[mine]\ncommands = ['./build']\ndrop = ['step * done']\nkeep = ['step 77 *']\n";
    for text in [rule.to_owned(), format!("\u{feff}{}", rule.replace('\n', "\r\n"))] {
        let reduced = under(&[&text], "./build -v").reduce(&steps(200)).unwrap();
        assert_eq!(reduced.rule.as_deref(), Some("mine"));
        assert!(
            reduced.text.starts_with("[… 77 lines ref=R7 1-77]\nstep 77 of the build is done\n[… ")
        );
    }
}

#[test]
fn a_later_folder_replaces_a_rule_by_its_id() {
    let log = lines(60, |n| format!("test cart::handles_case_{n} ... ok"));
    assert!(exec("cargo test").reduce(&log).is_ok());
    let (emptied, refilled) = ("[cargo]\n[pytest]", "[cargo]\ndrop = ['test *']");
    assert!(under(&[emptied], "cargo test").reduce(&log).is_err());
    assert!(under(&[emptied, refilled], "cargo test").reduce(&log).is_ok());
    assert!(under(&[refilled, emptied], "cargo test").reduce(&log).is_err());
}

#[test]
fn no_rule_can_make_a_failure_read_as_a_success() {
    let passes = lines(900, |n| format!("check {n} passed"));
    let log = format!("{0}Zugriff verweigert\n{0}error: no fee\n  in till.c\n{passes}", steps(200));
    let case = under(&["[x]\ncommands = ['*']\ndrop = ['*']\nkeep = ['* passed']"], "./test");
    let failed = case.shown(&format!("{log}{FAILED}"));
    assert_has(&failed, &["Zugriff verweigert", "error: no fee\n  in till.c", FAILED]);
    assert!(!failed.contains("routine"));
    assert_has(&case.shown(&log), &["error: no fee\n  in till.c"]);
}

#[test]
fn a_bad_file_is_named_with_its_fault_and_the_remedy() {
    let cases: [(&str, &[&str]); 7] = [
        ("[a]\n\nskip = ['x']", &["line 3", "`skip`", "commands, drop and keep"]),
        ("[a]\ndrop = 'x'", &["line 2", "the lists"]),
        ("drop = 3", &["line 1", "[name]"]),
        ("[a]\ndrop = [' ']", &["a.drop", "Remove it"]),
        ("[a]\ndrop = ['^ok']", &["a.drop", "regular expression", "* for any text"]),
        ("[a]\nkeep = ['x']", &["[a] could never apply", "`commands`"]),
        (&"#".repeat(70_000), &["65536 bytes", "Split it"]),
    ];
    for (text, parts) in cases {
        let folder = folder_with(text);
        let message = Rules::load(&[folder.path().into()]).unwrap_err().to_string();
        assert_has(&message, parts);
        assert_has(&message, &["mine.toml"]);
    }
}

#[test]
fn checking_a_file_counts_its_rules() {
    let folder = folder_with("[a]\ndrop = ['x']\n[b]");
    assert_eq!(Rules::check_file(&folder.path().join("mine.toml")).unwrap(), 2);
    let missing = Rules::check_file(&folder.path().join("other.toml")).unwrap_err();
    assert_has(&missing.to_string(), &["other.toml", "Check the path"]);
}
