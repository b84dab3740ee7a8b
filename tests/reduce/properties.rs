//! What holds for any text, however odd.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};
use tokenranger::reduce::Level;

use crate::support::{Case, FAILED, exec, gap, tool};

const PLAIN: &[&str] = &[
    "step ",
    "7",
    "error: ",
    "FAILED ",
    "cannot ",
    "warning: ",
    "test a ... ok",
    "    at ",
    "a한🙂é",
    "##[error]",
    "##[group]Run ",
    "src/a.rs:1:2: ",
    " ",
    "\t",
];
const ODD: &[&str] = &[
    "\x1b[31m",
    "\x1b[",
    "\x1b]8;;",
    "\x07",
    "^[[0m",
    "\r",
    "\0",
    "\u{feff}",
    "<p>",
    "<a href=\"",
    "\">",
    "<script>",
    "<!--",
    "\"",
    "{",
    "}",
    "/",
    ":",
    "-",
    "--",
    "fn a() {",
    "C:\\",
    "# ",
];
const OPENINGS: &[&str] = &[
    "",
    "",
    "2026-01-02T03:04:05.6Z ",
    "job\tstep\t2026-01-02T03:04:05Z ",
    "/srv/한글/shop/src/",
    "/srv/한글/shop/src/a.rs:12:",
    "src/a.rs-3-",
    "+",
    "x = 1;",
    "diff --git a/a b/a.lock\n@@\n+",
];

fn level() -> impl Strategy<Value = Level> {
    select(&[Level::Minimal, Level::Balanced, Level::Aggressive][..])
}

/// Runs of alike lines, a few of them very long.
fn text(words: Vec<&'static str>, openings: &'static [&str]) -> impl Strategy<Value = String> {
    let line = prop::collection::vec(select(words), 0..8).prop_map(|words| words.concat());
    let stretch = prop_oneof![30 => Just(1), 1 => 1..300_usize];
    let run = (line, stretch, 1..20_usize, any::<bool>());
    (select(openings), prop::collection::vec(run, 0..60)).prop_map(|(opening, runs)| {
        let mut text = String::new();
        for (line, stretch, count, is_numbered) in runs {
            for n in 0..count.div_ceil(stretch) {
                let number = if is_numbered { n.to_string() } else { String::new() };
                text += &format!("{opening}{}{number}\n", line.repeat(stretch));
            }
        }
        text
    })
}

fn odd_text() -> impl Strategy<Value = String> {
    let lines = || text([PLAIN, ODD].concat(), OPENINGS);
    let row = |(id, line): (usize, &str)| json!({ "id": id, "line": line, "tags": [id, null] });
    prop_oneof![
        4 => (lines(), select(&["", FAILED][..])).prop_map(|(text, end)| text + end),
        1 => lines().prop_map(|text| format!("<html>{text}")),
        1 => lines().prop_map(move |text| {
            format!("{:#}", text.lines().enumerate().map(row).collect::<Value>())
        }),
        1 => lines().prop_map(|text| json!({ "text": text }).to_string()),
    ]
}

fn case(kind: usize) -> Case {
    const COMMANDS: &[&str] =
        &["make", "rg x", "find .", "git diff", "cat a.rs", "curl x", "rg x | head"];
    COMMANDS.get(kind).map_or_else(|| tool("mcp__a__b", json!({})), |command| exec(command))
}

/// The shown text without its markers and the characters that layout may add.
fn own_characters(shown: &str) -> Vec<char> {
    let mut pieces = shown.split("[… ");
    let first = pieces.next().into_iter();
    let unmarked = first.chain(pieces.map(|piece| piece.split_once(']').unwrap().1));
    unmarked.flat_map(str::chars).filter(|c| !" \t\n,:()<>".contains(*c)).collect()
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_reduction_is_shorter_in_order_and_final(
        text in odd_text(), kind in 0..8_usize, level in level(),
    ) {
        let case = case(kind).at(level);
        for reference in [None, Some("R1234567")] {
            let Ok(reduced) = case.reduce_as(&text, reference) else { continue };
            prop_assert_eq!(&reduced.original, &text);
            prop_assert!(reduced.text.len() < text.len());
            prop_assert!(case.reduce(&reduced.text).is_err());
            prop_assert_eq!(text.ends_with(FAILED), reduced.text.ends_with(FAILED));

            let is_line_number = |c: &char| reduced.strategy == "outline" && c.is_ascii_digit();
            let mut original = text.chars();
            for shown in own_characters(&reduced.text).iter().filter(|c| !is_line_number(c)) {
                prop_assert!(original.any(|c| c == *shown), "{} is out of order", shown);
            }
        }
    }

    #[test]
    fn recalling_every_gap_of_a_log_gives_back_its_exact_lines(
        text in text(PLAIN.to_vec(), &[""]), level in level(),
    ) {
        let text = text + FAILED;
        let Ok(reduced) = exec("make").at(level).reduce(&text) else { return Ok(()) };
        let original: Vec<_> = text.lines().collect();
        let mut restored = Vec::new();
        for line in reduced.text.lines().filter(|line| *line != "[… tidied ref=R7]") {
            let number = restored.len() + 1;
            if let Some((size, first, last)) = gap(line) {
                prop_assert_eq!((first, last), (number, number + size - 1));
                restored.extend(original[first - 1..last].iter().map(ToString::to_string));
                continue;
            }
            let mut line = line.to_owned();
            while let Some((head, rest)) = line.split_once("[… ") {
                let (size, tail) = rest.split_once(&format!(" chars ref=R7 {number}]")).unwrap();
                let cut = original[number - 1][head.len()..].chars().take(size.parse().unwrap());
                line = format!("{head}{}{tail}", cut.collect::<String>());
            }
            restored.push(line);
        }
        prop_assert_eq!(restored, original);
    }

    #[test]
    fn any_command_or_script_is_accepted(command in "[a-z한 '\"`\\\\$()<>|&;#:\n-]{0,60}") {
        let log = "error: no space left\n".repeat(99);
        let script = tool("exec", json!({ "code": format!("exec({{ command: {command}") }));
        for case in [exec(&command), script] {
            let shown = case.reduce(&log).map_or_else(|_| log.clone(), |reduced| reduced.text);
            prop_assert!(shown.contains("error: no space left"));
        }
    }
}
