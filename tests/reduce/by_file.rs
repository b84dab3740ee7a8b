//! Searches, listings and diffs.

use serde_json::json;

use crate::support::{assert_has, exec, gap, lines, tool};

const ROOT: &str = "/srv/checkouts/shop/services/";

#[test]
fn each_shown_hit_is_an_input_line_and_the_rest_are_counted() {
    let hits = lines(300, |n| format!("{ROOT}pay-{}/fee.go:{n}:\tfee := rate({n}) ", n / 30));
    let shown = exec("rg -n fee").shown(&hits);
    let mut rows = shown.lines().skip(1);
    assert_eq!(rows.next(), Some(ROOT));
    let (mut file, mut kept, mut omitted) = ("", 0, 0);
    for row in rows {
        if let Some((size, ..)) = gap(row) {
            omitted += size;
        } else if row.ends_with(".go") {
            file = row;
        } else {
            assert_eq!(hits.lines().nth(kept + omitted).unwrap(), format!("{ROOT}{file}:{row}"));
            kept += 1;
        }
    }
    assert_eq!(kept + omitted, 300);
    assert!(omitted > 150);
    assert_has(&shown, &["\npay-0/fee.go\n", "\npay-9/fee.go\n"]);
}

#[test]
fn a_definition_outranks_earlier_uses() {
    let uses = lines(400, |n| format!("src/fee.go:{n}:\ttotal += Fee(order{n})"));
    let shown =
        exec("grep -rn Fee src").shown(&format!("{uses}src/fee.go:900:func Fee(o Order) {{\n"));
    assert_has(&shown, &["\n900:func Fee(o Order) {\n"]);
}

#[test]
fn a_narrowed_search_changes_form_but_loses_no_hit() {
    let hits = lines(150, |n| format!("internal/billing/fee.go:{n}:{}", "x".repeat(n * 2)));
    let expected = hits.replace("internal/billing/fee.go:", "");
    assert_eq!(
        exec("grep -rn x . | head -150").shown(&hits),
        format!("[… hits by file ref=R7]\ninternal/billing/fee.go\n{expected}")
    );
}

#[test]
fn context_lines_stay_under_their_own_file() {
    let block = |n| {
        let path = format!("packages/pay-2-go/src/v{n}-1-x.ts");
        format!("{path}-7-a.b:c\n{path}:8:hit\n{path}-9-\n--\n{path}:20:hit\n--")
    };
    let shown = tool("grep", json!({ "pattern": "hit" })).shown(&lines(9, block));
    assert_has(&shown, &["src/v3-1-x.ts\n7-a.b:c\n8:hit\n9-\n--\n20:hit\n--\n"]);
}

#[test]
fn a_hit_with_no_number_cannot_be_taken_for_a_path() {
    let hits = lines(40, |n| format!("internal/billing/build.txt:src/a{n}.go"));
    assert_has(&exec("grep -r src .").shown(&hits), &["build.txt\n:src/a0.go\n:src/a1.go\n"]);
}

#[test]
fn a_dated_file_name_is_not_taken_for_a_line_of_context() {
    let hits = lines(40, |n| format!("logs/shop.log-2026-01-02:request {n}"));
    assert_has(
        &exec("grep -r request logs").shown(&hits),
        &["\nlogs/shop.log-2026-01-02\n:request 0"],
    );
}

#[test]
fn a_long_listing_keeps_every_folder_and_every_complaint() {
    let crowd = lines(2_000, |n| format!("{ROOT}assets/icon{n}.svg"));
    let listing = format!("{crowd}find: ./private: Permission denied\n{ROOT}auth/token.go\n");
    let shown = exec("find /srv -type f").shown(&listing);
    assert_has(&shown, &[ROOT, "\nassets/icon0.svg\n", "Permission denied", "\nauth/token.go\n"]);
    assert!(shown.len() < 7_000);
}

fn file_diff(path: &str, body: &str) -> String {
    format!(
        "diff --git a/{path} b/{path}\nindex 1..2 100644\n--- a/{path}\n+++ b/{path}\n@@ -1 +1 @@\n{body}"
    )
}

#[test]
fn a_diff_keeps_its_changes_exactly_but_not_its_lock_file() {
    let change = "--- a/comment \r\n+\tfee = 500\x1b[0m  \r\n";
    let lock = file_diff("Cargo.lock", &lines(300, |n| format!("+checksum = {n}")));
    let shown = exec("git diff").shown(&(lock.clone() + &file_diff("a.sql", change)));
    assert!(shown.ends_with(&format!("diff --git a/a.sql b/a.sql\n@@ -1 +1 @@\n{change}")));
    assert_has(&shown, &["diff --git a/Cargo.lock", " lines ref=R7 "]);
    assert!(exec("git diff Cargo.lock").reduce(&lock).is_err());
}

#[test]
fn a_huge_diff_still_shows_every_file() {
    let huge = file_diff("data.sql", &lines(9_000, |n| format!("+insert {n};")));
    let shown = exec("git show").shown(&(huge + &file_diff("z.rs", "+last();\n")));
    assert_has(&shown, &["+insert 0;", "+last();"]);
    assert!(shown.len() < 25_000);
}

#[test]
fn a_crowded_file_shows_its_hit_before_the_lines_around_it() {
    let line = |file: usize, n: usize| match n {
        30 => format!("src/f{file}.rs:30:    refund(order);"),
        _ => format!("src/f{file}.rs-{n}-    let total = total + order.fee;"),
    };
    let search = lines(20 * 60, |at| line(at / 60, at % 60));
    let shown = exec("grep -rn -C30 refund src").shown(&search);
    assert_eq!(shown.matches("\n30:    refund(order);\n").count(), 20);
}

#[test]
fn context_under_an_absolute_path_joins_its_hit() {
    let hit = |n| format!("/srv/shop/src/f{n}.rs-1-a\nsrc/f{n}.rs:2:b\n/srv/shop/src/f{n}.rs-3-c");
    let shown = exec("grep -rn -C1 b").shown(&lines(20, hit));
    assert_has(&shown, &["\nsrc/f7.rs\n1-a\n2:b\n3-c\nsrc/f8.rs\n"]);
}

#[test]
fn files_past_naming_are_not_taken_for_the_last_one_named() {
    let change = |n| format!("diff --git a/f{n}.c b/f{n}.c\n@@ -1 +1 @@\n-old text\n+new text");
    let diff = exec("git diff").shown(&(lines(9_000, change) + "\n(Command exited with code 1)"));
    assert_has(&diff, &[" lines of other files ref=R7 ", "exited with code 1"]);
    assert!(diff.len() < 60_000);

    let hits = exec("rg -n fee").shown(&lines(900, |n| format!("src/f{n}.rs:1:let fee = 5;")));
    assert_has(&hits, &[" lines of other files ref=R7 "]);
}

#[test]
fn a_long_listing_keeps_the_total_at_its_end() {
    let sizes = lines(3_000, |n| format!("4\t./shop/d{n}/file")) + "12000\t./shop\n";
    assert!(exec("du -a ./shop").shown(&sizes).ends_with("\n12000\t./shop\n"));
}
