//! The severity of single lines.

use tokenranger::reduce::signal::{Severity, exit_code, severity};

#[track_caller]
fn assert_all(expected: Severity, lines: &[&str]) {
    for line in lines {
        assert_eq!(severity(line), expected, "{line}");
    }
}

#[test]
fn labelled_lines_are_errors() {
    assert_all(
        Severity::Error,
        &[
            "error[E0308]: mismatched types",
            "Till.cs(3,1): error CS1002: ; expected",
            "java.lang.IllegalStateException: closed",
            "--- FAIL: TestFee (0.00s)",
            "npm ERR! code 1",
            "::error file=a.js::no x",
            "time=3 level=error msg=closed",
            "E       assert 530 == 500",
            "  ✕ keeps the fee",
            "not ok 4 - keeps the fee",
            "Passed: 0 Failed: 3",
        ],
    );
}

#[test]
fn words_of_failure_and_diagnostics_are_failures() {
    assert_all(
        Severity::Failure,
        &[
            "ld: cannot find -lssl",
            "0 passed, 2 failed",
            "till.go:12:2: x declared and not used",
            " --> till.py:2:12",
        ],
    );
}

#[test]
fn a_warning_stays_one_whatever_it_describes() {
    assert_all(Severity::Warning, &["warning: cannot strip", "a.py:3: DeprecationWarning: old"]);
    assert_all(Severity::None, &["a.h:8:7: note: candidate: f(int)"]);
    assert_all(Severity::Warning, &["NOTICE:  table t does not exist", "a.h:8: note: it failed"]);
}

#[test]
fn names_zeros_and_passing_tests_say_nothing() {
    assert_all(
        Severity::None,
        &[
            "cc -Werror -c errors.c",
            "Compiling quick-error v1.2.3",
            "test error::keeps_cause ... ok",
            "✓ throws an Error: when empty",
            "80 passed; 0 failed; no errors",
            "Tests run: 3, Failures: 0, Errors: 0",
            r#"{"error": null}"#,
            "expected = total(order)",
            "1920 × 1080",
        ],
    );
}

#[test]
fn only_the_last_line_gives_the_exit_code() {
    assert_eq!(exit_code("x\n\n(Command exited with code -9)\r\n"), Some(-9));
    assert_eq!(exit_code("(Command exited with code 1)\nmore"), None);
}
