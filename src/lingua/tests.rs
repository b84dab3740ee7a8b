//! What holds whatever the model says. Here its scores are noise; the real one is tested from Node.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

fn outcomes(text: &str) -> impl Iterator<Item = String> {
    let options = Options { rate: 0.1, ..Options::default() };
    (0..20).map(move |seed| with_noise(text, options, seed).text)
}

#[track_caller]
fn assert_always_kept(text: &str, parts: &[&str]) {
    let text = &format!("{text}\n\nThe rest of this is just here to be dropped");
    for outcome in outcomes(text) {
        assert!(outcome.len() < text.len(), "nothing of {text:?} was dropped");
        for part in parts {
            assert!(outcome.contains(part), "{outcome:?} lacks {part:?}");
        }
    }
}

#[test]
fn negations_connectives_and_figures_stay() {
    assert_always_kept(
        "Do not delete src/a_b.rs or pay 1,250.50; 不要删除",
        &["not delete", " or ", "src/a_b.rs", "1,250.50", "不要"],
    );
    assert_always_kept(
        "We really shouldn’t retry unless it has waited for 30 seconds, or for two whole hours.",
        &["shouldn’t retry", "unless", "30 seconds", "two whole"],
    );
    assert_always_kept("Bitte lösche die Datei nicht heute", &["nicht heute"]);
    assert_always_kept("Пожалуйста, не удаляйте этот старый каталог", &["не удаляйте"]);
    assert_always_kept("そのファイルは絶対に削除しないでください", &["ない"]);
}

#[test]
fn a_negated_statement_stays_word_for_word() {
    for statement in [
        "The fix has not yet been deployed.",
        "Do not under any circumstances push to the main branch.",
        "You must never, even when the tests are green, deploy on a Friday.",
        "Stop using the old cache and refrain from editing the lock file.",
        "The build rarely succeeds.",
        "Do *not* remove the logs, e.g. those of the\nnightly build.",
        "请不要把 app 部署到生产环境。",
    ] {
        assert_always_kept(
            &format!("Here is the state of it. {statement} So it is."),
            &[statement],
        );
    }
}

#[test]
fn what_qualifies_a_claim_stays() {
    assert_always_kept(
        "I would have restarted the server if you had asked",
        &["would", "if", "had"],
    );
    assert_always_kept(
        "The tests might pass, as we tried to fix some of them",
        &["might", "tried", "some"],
    );
    assert_always_kept(
        "It runs in under 200 ms with at most 4 workers on up to ten files larger than 10 MB",
        &["under 200 ms", "at most 4 workers", "up to ten files", "larger than 10 MB"],
    );
    assert_always_kept("Few tests pass, and a few hang", &["Few tests", "a few hang"]);
    assert_always_kept("延迟必须低于200毫秒", &["延迟必须低于200毫秒"]);
}

#[test]
fn a_phrase_with_no_spaces_is_never_cut() {
    let phrases = ["部署到生产环境", "通知运维团队", "観察を続けます"];
    for outcome in outcomes(&phrases.join("，")) {
        assert!(outcome.split_terminator('，').all(|part| phrases.contains(&part)), "{outcome}");
    }
}

#[test]
fn what_is_not_a_plain_word_stays_whole() {
    let names = "https://example.org/a?b=c&d=(e) --dry-run -rf parseRow() RETRY_LIMIT .env left-pad \
                 C:\\Users\\me ~/notes a@example.org #412 $HOME *.rs Vec<T> -5°C 3/4 v2 ❌ != x \
                 https://zh.wikipedia.org/wiki/北京 /home/用户/报告.txt";
    let spaced = ["`git push origin main`", "\"/srv/my old files/a\"", "[the guide](a.md)"];
    for name in names.split(' ').chain(spaced) {
        assert_always_kept(&format!("Then please look at {name} when you have the time."), &[name]);
    }
}

#[test]
fn code_and_tables_stay_byte_for_byte() {
    for block in [
        "```py\nfor a in b:  \n\n\tpass the thing\n```",
        "~~~\r\nsome plain words\r\n~~~",
        "    indented plain words\n    and more of them",
        "| the name | the use |\n|--|--|\n| some words | more words |",
        "def main():\n  pass\n  yield from things",
        "let total = price times count",
        "$ make clean all",
        "{\"note\": \"all of these words\"}",
        "server:\n  name: the main one",
    ] {
        let text = format!("Here is what we have so far\n\n{block}\n\nIt seems to be working");
        assert_always_kept(&text, &[block]);
    }
    assert_always_kept("\u{feff}```\nsome plain words\n```\nIt is done now", &["some plain words"]);
}

#[test]
fn neighbours_never_join_into_something_new() {
    for outcome in outcomes("版本1，2，还有很多的A然后B") {
        assert!(!["12", "2A", "AB", " "].iter().any(|new| outcome.contains(new)), "{outcome}");
    }
    for outcome in outcomes("You can remove build/cache for now. Take 5, as we said.") {
        assert!(!outcome.contains("cache.") && !outcome.contains(".."), "{outcome}");
    }
}

#[test]
fn nothing_is_left_dangling() {
    for outcome in
        outcomes("We would **really like**: the \"new one\" (2 of them today) but it broke.")
    {
        assert!(outcome.contains("(2 of") && outcome.contains(')'), "{outcome}");
        assert!(!outcome.contains(['*', '"']) && !outcome.ends_with("but."), "{outcome}");
    }
}

#[test]
fn sentences_and_lines_stay_apart() {
    for outcome in outcomes("It is not safe to do. It is never done so\r\n\r\n  - we need 5 GB\r\n")
    {
        assert!(outcome.contains(". ") && outcome.contains("\r\n\r\n  - "), "{outcome:?}");
        assert!(outcome.ends_with("5 GB\r\n"), "{outcome:?}");
    }
}

#[test]
fn the_rate_is_a_share_of_the_prose() {
    let prose = "the quick brown fox jumps over the lazy dog while we watch ".repeat(40);
    let code = format!("\n```\n{}```\n", "let a = 1;\n".repeat(400));
    for rate in [0.3, 0.5, 0.8] {
        let kept = with_noise(&format!("{prose}{code}"), Options { rate, ..Options::default() }, 1);
        let kept = count_tokens(kept.text.strip_suffix(&code).unwrap());
        let share = kept as f64 / count_tokens(&prose) as f64;
        assert!((share - rate).abs() < 0.05, "{share} for {rate}");
    }
}

#[test]
fn bad_requests_are_refused_before_the_model_is_needed() {
    let error = |model: &str, text: &str, rate| {
        let options = Options { rate, ..Options::default() };
        compress(model, text, &options, &CancellationToken::new()).unwrap_err().to_string()
    };
    for rate in [0.0, -1.0, 50.0, f64::NAN] {
        assert!(error("a/b", "text", rate).contains("above 0 and at most 1"));
    }
    assert!(error("a/b", &"a".repeat(MAX_TEXT_BYTES + 1), 0.5).contains("limit of 2 MB"));
    assert!(error("a/b", "text", 0.5).ends_with("tokenranger compress --download --model a/b"));
    assert!(error("./missing", "text", 0.5).contains("neither a folder nor a hub name"));
    assert!(error("src", "text", 0.5).contains("has no config.json"));
    assert_eq!(state("a/b"), State::NotInstalled);
}

const TEXT: &str = "([a-z]{1,9} |[ \t\r\n\u{a0}]{1,2}|not |[0-9.,;:!?()'\"*/_|<>#\\[\\]-]|`{1,3}\
                    |[不删除文件ないカナ，。（—…]|[é한🙂\u{301}\u{0}\u{feff}\u{200b}]|a{120}){0,90}";

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 200,
        rng_seed: RngSeed::Fixed(20),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn the_result_is_spans_of_the_source(text in TEXT, rate in 0.01..1.0, seed: u64) {
        let result = with_noise(&text, Options { rate, ..Options::default() }, seed);
        prop_assert!(result.spans.is_sorted_by(|a, b| a.end < b.start));
        let joined: String = result.spans.iter().map(|span| &text[span.clone()]).collect();
        prop_assert_eq!(&joined, &result.text);
        prop_assert_eq!(joined.contains(char::is_alphanumeric), text.contains(char::is_alphanumeric));

        let numbers = |text: &str| {
            let runs = text.split(|c: char| !c.is_ascii_digit()).filter(|run| !run.is_empty());
            runs.map(String::from).collect::<Vec<_>>()
        };
        prop_assert_eq!(numbers(&joined), numbers(&text));
    }

    #[test]
    fn without_protection_only_spaces_are_added(text in TEXT, rate in 0.01..1.0, seed: u64) {
        let result = with_noise(&text, Options { rate, protect: false, ..Options::default() }, seed);
        let joined: String = result.spans.iter().map(|span| &text[span.clone()]).collect();
        prop_assert_eq!(joined.replace(' ', ""), result.text.replace(' ', ""));
        prop_assert!(result.text.len() <= text.len());
    }
}
