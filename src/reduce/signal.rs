//! How strongly a line of output says that something went wrong.
//!
//! The judgement is by wording, not by tool, so it holds for toolchains never seen. A cue inside
//! a name (`errors.go`, `-Werror`), a count of zero and the title of a passing test say nothing.

use std::ops::Range;
use std::sync::LazyLock;

use aho_corasick::{AhoCorasick, AhoCorasickKind, MatchKind};

/// How bad a line is, from least to worst.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Severity {
    /// Nothing is wrong.
    #[default]
    None,
    /// A warning or a deprecation.
    Warning,
    /// The wording speaks of a failure (`cannot find`, `2 failed`), or points at a line of code.
    Failure,
    /// The line is labelled as an error (`error:`, `FAILED`, `TypeError:`, `panicked`).
    Error,
}

/// Words that are an error as a label (`error:`, `ERROR`), and a failure in a sentence.
const LABELS: &[&str] = &[
    "error",
    "errors",
    "err",
    "fail",
    "fails",
    "failed",
    "failing",
    "failure",
    "failures",
    "fatal",
    "panic",
    "exception",
    "critical",
];
const ERRORS: &[&str] = &[
    "panicked",
    "traceback (most",
    "segmentation fault",
    "core dumped",
    "undefined reference",
    "caused by:",
    "failure/error",
    "not ok",
    "what went wrong",
    "assertion failed",
    "data race",
    "out of memory",
    "make: ***",
    "✗",
    "✘",
    "✕",
    "✖",
    "❌",
    "⨯",
    "●",
    "×",
];
const FAILURES: &[&str] = &[
    "cannot",
    "can't",
    "could not",
    "couldn't",
    "unable to",
    "not found",
    "no such",
    "denied",
    "refused",
    "rejected",
    "timed out",
    "deadline exceeded",
    "killed",
    "oomkilled",
    "aborted",
    "crashed",
    "crashloopbackoff",
    "imagepullbackoff",
    "unauthorized",
    "forbidden",
    "expected",
    "unexpected",
    "invalid",
    "undefined",
    "unresolved",
    "mismatch",
    "conflict",
    "conflicts",
    "missing",
    "exit code",
    "exit status",
    "exited with",
    "non-zero",
    "vulnerability",
    "vulnerabilities",
    "does not",
    "did not",
    "unhandled",
    "uncaught",
    "sigsegv",
    "sigabrt",
    "sigkill",
];
const WARNINGS: &[&str] = &["warn", "warning", "warnings", "deprecated", "⚠"];

const PASS_OPENINGS: &[&str] =
    &["ok ", "ok\t", "PASS ", "PASS:", "PASSED ", "--- PASS", "=== RUN", "(pass)", "✓", "✔", "√"];
const PASS_ENDINGS: &[&str] = &["... ok", " PASSED"];

static CUES: LazyLock<AhoCorasick> = LazyLock::new(|| {
    AhoCorasick::builder()
        .ascii_case_insensitive(true)
        .match_kind(MatchKind::LeftmostLongest)
        .kind(Some(AhoCorasickKind::DFA))
        .prefilter(false)
        .build([LABELS, ERRORS, FAILURES, WARNINGS].concat())
        .expect("the cues are few and short")
});

/// Judges one line, which should be free of terminal codes.
pub fn severity(line: &str) -> Severity {
    strongest_cue(line).0
}

/// The exit code on the line with which the host ends a command's output.
pub fn exit_code(text: &str) -> Option<i32> {
    let last_line = text.trim_end().rsplit('\n').next()?;
    last_line.strip_prefix("(Command exited with code ")?.strip_suffix(')')?.parse().ok()
}

/// A line's severity, and the offset of the words that show it.
pub(super) fn strongest_cue(line: &str) -> (Severity, usize) {
    let text = line.trim();
    let mut strongest = (Severity::None, 0);
    for cue in CUES.find_iter(text) {
        let severity = judge(text, cue.range(), cue.pattern().as_usize());
        if severity > strongest.0 {
            strongest = (severity, cue.start());
        }
        if severity == Severity::Error {
            break;
        }
    }
    let severity = match strongest.0 {
        _ if has_error_initial(text) => Severity::Error,
        Severity::None if has_failed_mark(text) => Severity::Failure,
        Severity::None if starts_with_location(text) => {
            if text.contains(": note: ") {
                Severity::None
            } else {
                Severity::Failure
            }
        }
        Severity::None => Severity::None,
        _ if reports_a_pass(text) => Severity::None,
        // What follows the label of a warning or a note only describes it.
        Severity::Failure if has_warning_label(&text[..strongest.1]) => Severity::Warning,
        severity => severity,
    };
    (severity, line.len() - line.trim_start().len() + strongest.1)
}

fn judge(line: &str, cue: Range<usize>, index: usize) -> Severity {
    let (before, word, after) = (&line[..cue.start], &line[cue.clone()], &line[cue.end..]);
    let severity = match index {
        _ if index < LABELS.len() => return judge_label(before, word, after),
        _ if index < LABELS.len() + ERRORS.len() => Severity::Error,
        _ if index < LABELS.len() + ERRORS.len() + FAILURES.len() => Severity::Failure,
        _ => Severity::Warning,
    };
    let counts = if word.is_ascii() {
        let ends_class_name = word == "Warning" && after.starts_with(':');
        ends_class_name || (stands_alone(before, after) && !is_zero(before, after))
    } else {
        before.is_empty()
    };
    if counts { severity } else { Severity::None }
}

fn judge_label(before: &str, word: &str, after: &str) -> Severity {
    let has_colon = after.starts_with(':') && !after.starts_with("::");
    if matches!(word, "Error" | "Exception") && before.ends_with(char::is_alphanumeric) {
        let is_thrown = has_colon || after.is_empty() || after.starts_with(" [");
        return if is_thrown { Severity::Error } else { Severity::None };
    }
    if !stands_alone(before, after) || is_zero(before, after) {
        return Severity::None;
    }
    let is_shouted = word.bytes().all(|byte| byte.is_ascii_uppercase());
    if word.eq_ignore_ascii_case("err") && !is_shouted {
        return Severity::None;
    }
    let opens_message =
        matches!(before, "" | "::") || before.ends_with(": ") || before.ends_with("- ");
    let is_label = has_colon
        || (before.ends_with('[') && after.starts_with(']'))
        || (before.ends_with("  ") && after.starts_with("  "))
        || before.ends_with("level=")
        || before.ends_with("\"level\":\"")
        || (opens_message && after.starts_with([' ', '[', '!']));
    if is_shouted || is_label { Severity::Error } else { Severity::Failure }
}

/// Whether the text between `before` and `after` is a word, not part of a name, path or flag.
fn stands_alone(before: &str, after: &str) -> bool {
    let joins = |c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | '-' | '/' | '\\' | '@');
    let is_member = before.strip_suffix('.').is_some_and(|owner| owner.ends_with(joins));
    let has_member = after.strip_prefix('.').is_some_and(|member| member.starts_with(joins));
    let is_path = before.ends_with("::") || after.starts_with("::");
    let is_code = after.starts_with(" = ") || (after.starts_with('(') && !after.starts_with("(s)"));
    let is_workflow_command = before == "::";
    is_workflow_command
        || !(before.ends_with(joins)
            || after.starts_with(joins)
            || is_member
            || has_member
            || is_path
            || is_code)
}

/// Whether the cue is counted or set to nothing: `0 failed`, `no errors`, `Failures: 0`.
fn is_zero(before: &str, after: &str) -> bool {
    let previous_word = before.strip_suffix(' ').and_then(|text| text.rsplit([' ', '(']).next());
    let value = after.trim_start_matches([':', '=', ' ', '"']);
    let is_nothing = |nothing: &&str| {
        let rest = value.strip_prefix(nothing);
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with([',', ';', ')', '}']))
    };
    // In `Passed: 0 Failed: 3` the zero belongs to the word before it.
    let has_own_count = after.starts_with([':', '=']) && value.starts_with(char::is_numeric);
    if has_own_count {
        return value.starts_with("0 ") || is_nothing(&"0");
    }
    matches!(previous_word, Some("0" | "no" | "No" | "without"))
        || ["0", "null", "false", "[]"].iter().any(is_nothing)
}

/// pytest and apt mark an error with its initial alone.
fn has_error_initial(text: &str) -> bool {
    text.starts_with("E   ") || text.starts_with("E: ")
}

/// Whether pytest's line of progress, `a.py ..F. [ 40%]`, holds a failure or an error.
fn has_failed_mark(text: &str) -> bool {
    let is_marks = |word: &&str| word.chars().all(|mark| ".sxXFE".contains(mark));
    text.ends_with("%]") && text.split(' ').filter(is_marks).any(|marks| marks.contains(['F', 'E']))
}

fn reports_a_pass(text: &str) -> bool {
    PASS_OPENINGS.iter().any(|opening| text.starts_with(opening))
        || PASS_ENDINGS.iter().any(|ending| text.ends_with(ending))
}

fn has_warning_label(text: &str) -> bool {
    text.starts_with("warning ")
        || [
            "warning:",
            " warning  ",
            "Warning:",
            "WARN",
            "[warning]",
            "npm warn",
            ": note: ",
            "NOTICE:",
        ]
        .iter()
        .any(|label| text.contains(label))
}

/// Whether the line opens like a diagnostic: `a.go:12:5: …`, `a.ts(12,5): …` or `--> a.rs:1:8`.
pub(super) fn starts_with_location(text: &str) -> bool {
    let first_word = || text.split_once(' ')?.0.strip_suffix(':');
    let place = text.strip_prefix("--> ").or_else(first_word);
    let Some((file, position)) = place.and_then(|place| place.split_once([':', '('])) else {
        return false;
    };
    file.rsplit_once('.').is_some_and(|(_, extension)| extension.starts_with(char::is_alphabetic))
        && position.starts_with(|c: char| c.is_ascii_digit())
        && position.bytes().all(|byte| byte.is_ascii_digit() || b":,)".contains(&byte))
}
