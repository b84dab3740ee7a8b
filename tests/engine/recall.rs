//! Getting originals back.

use serde_json::json;
use tokenranger::RecallRequest;

use crate::support::*;

fn request(reference: &str, lines: Option<&str>, page: u32) -> RecallRequest {
    RecallRequest {
        reference: Some(reference.into()),
        lines: lines.map(Into::into),
        query: None,
        page: Some(page),
    }
}

#[test]
fn after_a_restart_the_pages_join_to_the_original() {
    let mut host = Host::new();
    let log = noisy_log(2_000, &"한🙂é".repeat(4_000));
    assert!(host.build(&log).contains("ref=R1"));
    host.restart();
    for reference in ["R1", "T3"] {
        let pages = (1..).map(|page| host.recall(request(reference, None, page)));
        let pages: Vec<_> =
            pages.take_while(|page| !page.starts_with("there is no page")).collect();
        assert!(pages.len() > 4 && pages.iter().all(|page| page.len() < 16_000));
        assert_eq!(pages.iter().map(|page| body(page)).collect::<String>(), log);
    }
}

#[test]
fn lines_are_counted_from_one() {
    let mut host = Host::new();
    host.build(&noisy_log(400, "quiet"));
    let lines = |lines| host.recall(request("ref=R1", Some(lines), 1));
    assert_eq!(
        lines("7-8"),
        "[R1:tool|12k] 2026-03-02, lines 7-8 of 403\n   Compiling unit7 v1.0.7\n   Compiling unit8 v1.0.8\n"
    );
    assert_eq!(body(&lines("403-")), "(Command exited with code 2)");
    assert_eq!(lines("404"), "there is no line 404: the last is 403");
    assert!(lines("9-2").contains("is not a range of lines"));
}

#[test]
fn a_folded_call_comes_back_with_its_arguments() {
    let mut host = Host::new();
    let content = "first\n\t\"second\"\n";
    host.finish(turn(
        "Write it.",
        step("write", json!({ "path": "a.txt", "content": content }), "Done."),
        "Written.",
    ));
    assert_eq!(
        body(&host.fetch("[T2:asst|48c]")),
        format!("call write\npath: a.txt\ncontent:\n{content}")
    );
}

#[test]
fn search_finds_words_identifiers_paths_and_unspaced_scripts_first() {
    let mut host = Host::new();
    let facts = [
        ("We painted the kitchen green.", "When did they paint kitchens?"),
        ("The fault is in parseInvoiceRow.", "invoice row"),
        ("Then MAX_RETRY_COUNT was raised.", "MAX_RETRY_COUNT"),
        ("It lives in src/billing/vat.rs now.", "billing/vat.rs"),
        ("我们下周三在杭州开会。", "杭州的会议"),
        ("来週の火曜日に京都へ行きます。", "京都はいつ"),
    ];
    for (part, (fact, _)) in facts.iter().enumerate() {
        host.finish(chat(fact, "Noted."));
        host.finish(reading(part));
    }
    for (fact, query) in facts {
        let answer = host.search(query);
        let best = answer.lines().nth(1).unwrap();
        assert!(
            best.starts_with("[T") && best.ends_with(&format!("] 2026-03-02: {fact}")),
            "{query}: {answer}"
        );
        assert!(answer.contains("after: [T"), "{answer}");
    }
}

#[test]
fn search_reaches_what_was_cut_from_a_result() {
    let mut host = Host::new();
    assert!(!host.build(&noisy_log(400, "unit7777")).contains("unit7777"));
    assert!(
        host.search("unit7777").contains("[R1:tool|12k] 2026-03-02 line 200: Compiling unit7777")
    );
}

#[test]
fn a_query_in_any_syntax_is_only_text() {
    let mut host = Host::new();
    host.finish(chat("Use a->b, not (a OR b*) or 100%.", "Noted."));
    for query in ["->", "\"a OR", "b*)", "100%", "NEAR(100", "'; DROP TABLE messages; -- 100"] {
        assert!(host.search(query).contains("Use a->b"), "{query}");
    }
    assert!(host.search("zebra").starts_with("Nothing in this conversation matches"));
}

#[test]
fn a_mistake_is_explained_and_is_no_fault() {
    let host = Host::new();
    assert!(host.fetch("T9").starts_with("T9 is not in this conversation"));
    assert!(host.fetch("é7").contains("is not a reference"));
    assert!(host.recall(RecallRequest::default()).starts_with("give a ref"));
    assert_eq!(host.engine.health().faults, 0);
}

#[test]
fn after_a_restart_every_reference_in_view_gives_its_exact_text() {
    let mut host = Host::new();
    let logs = ["alder", "birch", "cedar"].map(|name| noisy_log(400, name));
    let mut seen: String = logs.iter().map(|log| host.build(log)).collect();
    let read = reading(1);
    host.finish(read.clone());
    seen += &host.digest("Go on.");
    host.restart();

    let built = |log: &String| {
        ["Build it.", "call exec\ncommand: make", log.as_str(), "It fails."].map(String::from)
    };
    let mut messages: Vec<_> =
        logs.iter().flat_map(built).chain(read.iter().map(text_of)).collect();
    messages[13] = "call read\npath: notes/part1.txt".into();
    let cited = regex::Regex::new(r"(?:\[|ref=)([TR])(\d+)").unwrap();
    for found in cited.captures_iter(&seen) {
        let (_, [kind, number]) = found.extract();
        let originals = if kind == "R" { &logs[..] } else { &messages[..] };
        let original = &originals[number.parse::<usize>().unwrap() - 1];
        assert_eq!(
            body(&host.fetch(&format!("{kind}{number}"))),
            original.as_str(),
            "{kind}{number}"
        );
    }
    assert!(["ref=R1", "ref=R3", "[T1:", "[T13:"].iter().all(|it| seen.contains(it)), "{seen}");
}

#[test]
fn an_old_result_is_not_shown_as_what_came_after_the_last_message() {
    let mut host = Host::new();
    host.build(&noisy_log(400, "quiet"));
    host.play(chat("Which bird?", "A heron."));
    let hits = host.search("heron");
    assert!(hits.contains("before: [T5:") && !hits.contains("R1"), "{hits}");
}
