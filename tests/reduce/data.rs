//! JSON, pages and blobs.

use serde_json::{Value, json};
use tokenranger::reduce::{Level, Skip};

use crate::support::{Case, FAILED, assert_has, exec, lines, tool};

const OPEN: &str = "<<<EXTERNAL_UNTRUSTED_CONTENT id=\"9f\">>>";
const CLOSE: &str = "<<<END_EXTERNAL_UNTRUSTED_CONTENT id=\"9f\">>>";

fn api() -> Case {
    tool("mcp__ci__list_jobs", json!({}))
}

fn jobs(count: usize) -> Value {
    let conclusion = |n| if n == 700 { "failure" } else { "success" };
    (0..count)
        .map(|n| json!({ "id": n, "name": "a,\n(b\")", "conclusion": conclusion(n) }))
        .collect()
}

#[test]
fn rows_read_back_as_the_objects_they_stand_for() {
    let shown = api().shown(&format!("{:#}", jobs(50)));
    let mut rows = shown.lines().skip(1).map(|row| row.trim_end_matches([',', ']']));
    let first: Value = serde_json::from_str(&rows.next().unwrap()[1..]).unwrap();
    let keys = || first.as_object().unwrap().keys().cloned();
    let object = |row: &str| -> Value {
        let values: Vec<Value> =
            serde_json::from_str(&format!("[{}]", &row[1..row.len() - 1])).unwrap();
        keys().zip(values).collect()
    };
    assert_eq!([first.clone()].into_iter().chain(rows.map(object)).collect::<Value>(), jobs(50));
}

#[test]
fn an_object_with_other_keys_is_never_a_row() {
    let mut items = jobs(30);
    items[10] = json!({ "name": "x", "id": 10, "conclusion": null });
    assert_has(&api().shown(&format!("{items:#}")), &[r#"{"name":"x","id":10,"#, r#"{"id":11,"#]);
}

#[test]
fn minimal_only_removes_indentation_and_numbers_stay_as_written() {
    let text = format!("{:#}", jobs(900)).replace(": 899", ": 12345678901234567890123.50");
    let expected = jobs(900).to_string().replace(":899", ":12345678901234567890123.50");
    assert_eq!(
        api().at(Level::Minimal).shown(&text),
        format!("[… compact JSON ref=R7]\n{expected}")
    );
}

#[test]
fn a_long_array_counts_what_it_omits_and_keeps_failures() {
    let shown = exec("gh api jobs").shown(&format!("{}{FAILED}", jobs(2_000)));
    assert_has(
        &shown,
        &["(199,", "[… 500 items ref=R7 1],\n(700,", "[… 1298 items", "(1999,", FAILED],
    );
}

#[test]
fn json_too_deep_or_cut_short_is_left_to_the_other_reducers() {
    let deep = format!("{}{}", "[ ".repeat(50_000), "] ".repeat(50_000));
    assert_eq!(api().reduce(&deep), Err(Skip::Prose));
    assert_eq!(api().reduce(&format!("{:#}", jobs(99))[..3_000]), Err(Skip::Prose));
}

#[test]
fn a_blob_goes_and_the_words_around_it_stay() {
    let blob = "iVBORw0KGgo+".repeat(400);
    let shown = api().shown(&format!("Saved: data:image/png;base64,{blob} (800x600)"));
    assert_eq!(
        shown,
        "Saved: data:image/png;base64,iVBORw0KGgo+iVBORw0KGgo+[… 4776 chars ref=R7 1] (800x600)"
    );
    assert!(api().shown(&json!({ "data": blob, "type": "png" }).to_string()).len() < 150);
}

#[test]
fn a_long_page_keeps_its_start_its_headings_and_its_fences() {
    let section = |n| format!("## Part {n}\n{}", "Words to be read in order. ".repeat(40));
    let page = format!("{OPEN}\n{}{CLOSE}\nFetched in 2 s", lines(40, section));
    let fetch = tool("web_fetch", json!({ "url": "https://example.org" }));
    assert_has(&fetch.shown(&page), &[OPEN, &section(3), "## Part 39\n[… ", CLOSE]);

    let padding = "Notice. ".repeat(2_000);
    let shown = fetch.shown(&json!({ "text": format!("{padding}{page}{padding}") }).to_string());
    assert_has(&shown, &[&OPEN.replace('"', "\\\""), &CLOSE.replace('"', "\\\"")]);
}

#[test]
fn a_cut_that_would_lose_a_fence_is_not_made() {
    let log = |n| format!("2026-01-02 03:04:05 request {n} served");
    let fenced = lines(40, |_| format!("{OPEN}\n{}{CLOSE}", lines(99, log)));
    assert_eq!(exec("./fetch").reduce(&fenced), Err(Skip::WouldNotShrink));
}

#[test]
fn html_becomes_its_text_and_links() {
    let page = format!(
        "<!DOCTYPE html><title>Fees</title><script>{}</SCRIPT><!-- <p>old</p> -->\
         <p title=\"a > b\">1 < 2, see <a href=\"/refunds\">re<b>funds</b></a>.</p>\
         <pre>a\n  b</pre><table><tr><td>EUR</td><td>5</td></tr></table>",
        "if (a < b) draw('<p>x</p>');".repeat(400)
    );
    assert_eq!(
        exec("curl -s https://example.org").shown(&page),
        "[… HTML markup cut ref=R7]\nFees\n1 < 2, see </refunds> refunds.\na\n  b\nEUR\t5"
    );
    assert_eq!(exec("cat index.html").reduce(&page), Err(Skip::FileContent));
}

#[test]
fn a_failure_survives_however_deep_and_however_it_is_spelled() {
    let failures = [
        json!({ "tests": [{ "result": { "status": "failed" } }] }),
        json!({ "ok": false }),
        json!({ "exitCode": 2 }),
        json!({ "errors": [7] }),
    ];
    for failure in failures {
        let mut suites = vec![json!({ "ok": true, "errors": [], "exitCode": 0 }); 3_000];
        suites[1_500] = json!({ "run": failure });
        let shown = api().shown(&json!({ "suites": suites }).to_string());
        assert_has(&shown, &[&failure.to_string()]);
        assert!(!shown.contains("with errors"));
    }
}

#[test]
fn a_gap_says_that_it_holds_failures_and_on_which_lines() {
    let runs = format!("{:#}", json!(vec![json!({ "ok": false }); 2_000]));
    assert_has(&api().shown(&runs), &["[… 1599 items with errors ref=R7 1202-5998]"]);
}

#[test]
fn a_wide_object_keeps_its_keys() {
    let wide: Value = (0..40).map(|n| (format!("field{n}"), n)).collect();
    let shown = api().shown(&format!("{:#}", json!([wide, wide, wide])));
    assert_eq!(shown.matches("\"field39\":39").count(), 3);
}

fn page(body: &str) -> String {
    format!("<html><style>{}</style>{body}</html>", "p { margin: 0 }".repeat(600))
}

#[test]
fn html_keeps_what_would_change_its_meaning() {
    let body = "<p>10<sup>3</sup> for <s>$9</s> $5 <img alt='build failing' src=b.svg></p>\
                <table><tr><th></th><th>old</th><th>new</th></tr>\n\
                <tr><td>EUR</td> <td></td><td><p>5</p></td></tr></table>";
    assert_has(
        &exec("curl x").shown(&page(body)),
        &["10<sup>3</sup> for <s>$9</s> $5 build failing\n\told\tnew\nEUR\t\t5"],
    );
}

#[test]
fn a_long_page_keeps_its_headers_and_what_the_command_said_after_it() {
    let (headers, end) =
        ("HTTP/1.1 502 Bad Gateway\r\nVia: edge\r\n\r\n", "\ncurl: (18) cut short");
    let body = lines(900, |n| format!("<p>This is paragraph {n}.</p>"));
    let shown = exec("curl -i x").shown(&format!("{headers}{}{end}", page(&body)));
    assert_has(&shown, &[&format!("{headers}This is paragraph 0.\n")]);
    assert!(shown.ends_with(end));
}

#[test]
fn wrapped_base64_goes_but_a_column_of_hashes_is_data() {
    let row = "iVBORw0KGgo+".repeat(6);
    let shown = exec("base64 a.png").shown(&(lines(400, |_| row.clone()) + "CYII=\n"));
    assert_eq!(shown, format!("{row}\n[… 399 lines ref=R7 2-400]\nCYII=\n"));
    assert!(exec("./sums").shown(&lines(400, |n| format!("{n:064x}"))).len() > 7_000);
}

#[test]
fn a_large_map_is_cut_to_the_budget_as_an_array_is() {
    let entry = |n| (format!("package{n}"), json!({ "version": n, "about": "word ".repeat(20) }));
    let map = json!({ "name": "lock", "packages": (0..600).map(entry).collect::<serde_json::Map<_, _>>() });
    let shown = exec("curl registry").at(Level::Aggressive).shown(&format!("{map:#}"));
    assert!(shown.len() <= 6_200 && shown.contains(r#""name":"lock""#), "{}", shown.len());
}
