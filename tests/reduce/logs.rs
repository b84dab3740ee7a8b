//! The general log reducer and the minimal level.

use serde_json::json;
use tokenranger::reduce::Level;

use crate::support::{FAILED, assert_has, exec, lines, steps, tool};

#[test]
fn a_failure_midway_survives_with_the_exit_line() {
    let log = format!("{0}ld: cannot find -lssl\n{0}{FAILED}", steps(500));
    let shown = exec("./build").shown(&log);
    assert_has(&shown, &["\nld: cannot find -lssl\n"]);
    assert!(shown.ends_with(FAILED));
    assert!(shown.len() * 10 < log.len());
}

#[test]
fn a_rare_line_survives_although_no_word_of_it_is_known() {
    let log = format!("{0}Speicherzugriff verweigert\n{0}{FAILED}", steps(500));
    assert_has(&exec("./build").shown(&log), &["Speicherzugriff verweigert"]);
}

#[test]
fn an_odd_row_of_a_long_table_survives_with_the_header() {
    let status = |n| if n == 400 { "Pending" } else { "Running" };
    let rows = lines(900, |n| format!("shop-{n}   1/1   {}   0   5d", status(n)));
    let shown = exec("kubectl get pods").shown(&format!("NAME READY STATUS RESTARTS AGE\n{rows}"));
    assert_has(&shown, &["NAME READY STATUS", "shop-400   1/1   Pending"]);
}

#[test]
fn a_flood_of_errors_keeps_the_first_and_last_and_fits_the_smallest_cap() {
    let job = |n: usize| format!("{}{n}\tTest\t2026-01-02T03:04:05.0000000Z", "matrix ".repeat(30));
    let log = lines(20_000, |n| format!("{} src/a{n}.c:1:1: error: e{n}", job(n))) + FAILED;
    let shown = exec("gh run view --log").shown(&log);
    assert_has(&shown, &["error: e0\n", "error: e19999\n", "lines with errors ref=R7", FAILED]);
    assert!(shown.len() < 16_000);
}

#[test]
fn errors_that_passing_tests_log_do_not_crowd_out_the_one_that_ends_the_run() {
    let word =
        |n: usize| n.to_string().replace(|c: char| c.is_ascii_digit(), "x").repeat(n % 9 + 1);
    let noise = lines(2_000, |n| format!("ERROR handler {} rejected request {n}", word(n)));
    let log = format!("{noise}FAIL keeps the fee\n  got 530\n{}{FAILED}", steps(100));
    assert_has(&exec("./test").shown(&log), &["FAIL keeps the fee\n  got 530\n"]);
}

#[test]
fn a_ci_log_is_read_from_its_failed_step() {
    let cleanup = lines(200, |n| format!("database: ERROR: no relation t{n}"));
    let log = format!(
        "##[group]Run setup\n{}##[group]Run fmt\nsrc/till.js\n##[error]Exit 1.\n{cleanup}",
        steps(400)
    );
    let stamped: String =
        log.lines().map(|line| format!("2026-01-02T03:04:05.1Z {line}\n")).collect();
    let shown = exec("gh run view --log").shown(&stamped);
    assert!(shown.starts_with("[… timestamps cut ref=R7]\n"));
    assert_has(&shown, &["\n##[group]Run fmt\nsrc/till.js\n##[error]Exit 1.\n"]);
}

#[test]
fn an_indented_error_keeps_the_heading_that_names_its_file() {
    let file =
        |n| format!("src/f{n}.js\n{}", lines(40, |l| format!("  {l}:1  warning  unused  x")));
    let log = format!("{}  41:1  error  no x  no-undef\n{}{FAILED}", lines(9, file), file(9));
    let shown = exec("eslint .").shown(&log);
    let above_error = shown.split("41:1  error").next().unwrap();
    assert_eq!(above_error.lines().rfind(|line| line.starts_with("src/")), Some("src/f8.js"));
}

#[test]
fn a_very_long_line_keeps_its_ends_and_its_error() {
    let filler = "a한🙂é ".repeat(5_000);
    let shown = exec("./run").shown(&format!("start {filler}fatal: disk full {filler}end"));
    assert_has(&shown, &["start", "fatal: disk full", "end", " chars ref=R7 1]"]);
    assert!(shown.len() < 4_000);
}

#[test]
fn a_log_shrinks_alike_under_any_name_line_ending_or_colour() {
    let log = format!("{}error: no space left\n{FAILED}", steps(500));
    let shown = exec("./build").shown(&log);
    assert_eq!(tool("gateway_exec", json!({ "command": "./build" })).shown(&log), shown);
    assert_eq!(exec("./build").shown(&format!("\u{feff}{}", log.replace('\n', "\r\n"))), shown);
    assert_eq!(exec("./build").shown(&log.replace("error", "\x1b[31merror\x1b[0m")), shown);
}

#[test]
fn without_a_reference_markers_give_sizes_only() {
    let shown = exec("./build").reduce_as(&(steps(500) + FAILED), None).unwrap().text;
    assert_has(&shown, &[" lines]\n"]);
    assert!(!shown.contains("ref="));
}

#[test]
fn minimal_removes_only_what_says_nothing() {
    let log = format!(
        "\x1b[32mstart\x1b[0m\n10%\r50%\r100%\nerror: lost\rretrying\n{}{}",
        "waiting for the lock\n".repeat(200),
        steps(300)
    );
    let expected = format!(
        "start\n100%\nerror: lost\rretrying\nwaiting for the lock\n[… 199 repeats ref=R7 5-203]\n{}",
        steps(300)
    );
    assert_eq!(exec("./build").at(Level::Minimal).shown(&log), expected);
}

#[test]
fn a_long_log_that_quotes_a_marker_is_still_reduced() {
    let log = format!("{}[… 3 lines ref=R1 4-6]\n{FAILED}", steps(2_000));
    assert!(exec("./build").shown(&log).len() < 4_000);
}

#[test]
fn a_line_that_changes_a_steady_value_survives() {
    let status = |n| if n == 400 { 500 } else { 200 };
    let log = lines(900, |n| format!("GET /items/{n} {} {}ms", status(n), n % 40)) + FAILED;
    assert_has(&exec("./smoke").shown(&log), &["GET /items/400 500 0ms"]);
}

#[test]
fn a_flood_does_not_pass_for_context() {
    let log = format!("{0}error: no space left\n  on /var\n{0}{FAILED}", steps(500));
    let shown = exec("./build").shown(&log);
    assert_has(&shown, &["step 499 of the build is done\nerror: no space left\n  on /var\n"]);
    assert!(shown.lines().count() < 30, "{shown}");
}

#[test]
fn a_short_list_at_the_end_is_whole_although_its_like_came_earlier() {
    let paths = |folder, count| lines(count, |n| format!("{folder}/file{n}.go"));
    let log = format!("{}{}{}{FAILED}", paths("vendor", 300), steps(300), paths("unformatted", 9));
    assert_has(&exec("./check").shown(&log), &[&paths("unformatted", 9)]);
}

#[test]
fn three_warnings_stand_for_a_flood_of_them() {
    let warning = |n| format!("m{n}.c:2:9: warning: unused variable\n{}", steps(9));
    let log = format!("{}{}ld: cannot find -lssl{FAILED}", lines(60, warning), steps(99));
    assert_eq!(exec("./build").shown(&log).matches("warning").count(), 3);
}

#[test]
fn the_users_own_line_outranks_a_librarys_notes() {
    let notes = |file| {
        let words = |n: usize| "candidate ".repeat(n % 11);
        lines(90, |n| format!("/usr/include/c++/{file}.h:{n}:7: required from {}", words(n)))
    };
    let log = format!(
        "a.cpp:3:1: error: no match\n{}a.cpp:9:4: required from here\n{}{FAILED}",
        notes("sort"),
        notes("heap")
    );
    assert_has(&exec("g++ a.cpp").shown(&log), &["a.cpp:9:4: required from here"]);
}

#[test]
fn a_failed_mark_among_passing_dots_is_not_routine() {
    let marks = |n| if n == 100 { "..F." } else { "...." };
    let log = lines(300, |n| format!("tests/test_{n}.py {} [ {}%]", marks(n), n / 3)) + FAILED;
    assert_has(&exec("timeout 60 pytest").shown(&log), &["tests/test_100.py ..F."]);
}

#[test]
fn readings_keep_their_times() {
    let readings = lines(900, |n| format!("2026-01-02 03:{:02}:00 {n} units", n % 60));
    assert_has(&exec("./readings").shown(&readings), &["2026-01-02 03:59:00 899 units"]);
}

#[test]
fn a_table_that_speaks_of_errors_keeps_its_header() {
    let name = |n: usize| char::from(b'a' + (n % 26) as u8).to_string().repeat(n / 26 + 1);
    let rows = lines(600, |n| format!("ii   {}   1.0   error handling library", name(n)));
    let table = format!("State   Name   Version   Description\n{}{rows}", steps(50));
    assert!(exec("dpkg -l").shown(&table).starts_with("State   Name"));
}

#[test]
fn a_librarys_code_is_not_quoted_without_the_line_that_names_it() {
    let note = |n| format!("/usr/include/a.h:{n}:7: note: candidate\n {n} |   {};", "x ".repeat(n));
    let log = format!("a.cpp:3:1: error: no match\n{}{}{FAILED}", lines(150, note), steps(99));
    let shown = exec("g++ a.cpp").shown(&log);
    assert_eq!(shown.matches(" |   ").count(), shown.matches("candidate\n ").count(), "{shown}");
}

#[test]
fn what_go_tests_log_is_not_taken_for_diagnostics() {
    let seeding = lines(400, |n| format!("    a_test.go:3: seeding tenant {n}"));
    let log = format!("{seeding}    a_test.go:9: fee = 530, want 500\n{seeding}FAIL{FAILED}");
    let shown = exec("go test -v").shown(&log);
    assert_has(&shown, &["fee = 530, want 500"]);
    assert!(shown.lines().count() < 50, "{shown}");
}

#[test]
fn what_a_program_prints_after_its_build_is_data() {
    let rows = lines(300, |n| format!("{n},customer{n},{n}.50"));
    assert!(exec("cargo run").reduce(&format!("   Compiling shop v0.1.0\n{rows}")).is_err());
}

#[test]
fn a_commands_output_is_a_log_even_if_the_command_is_not_given() {
    let reduced = tool("exec", json!({})).reduce(&steps(400)).unwrap();
    assert_eq!(reduced.strategy, "log");
}

#[test]
fn a_tables_header_stays_after_its_legend_though_later_rows_speak_of_errors() {
    let word = |n: usize| format!("{:x}", n * 2_654_435_761).replace(|c: char| c.is_numeric(), "o");
    let about = |n| if n > 100 && n % 9 == 0 { "library for error messages" } else { "runtime" };
    let rows =
        lines(900, |n| format!("ii   lib{}   1.{n}   {} {}", word(n), word(n + 1), about(n)));
    let table =
        format!("Wanted=Install\n| State=Unpacked\n|/ Flag=None\n||/ Name   Version\n{rows}");
    assert_has(&exec("dpkg -l").shown(&table), &["||/ Name   Version"]);
}
