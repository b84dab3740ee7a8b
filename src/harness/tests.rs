//! What the default level may and may not change.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use pulldown_cmark::{Event, Parser, Tag, TagEnd};
use serde_json::json;

use super::tidy::tidy;
use super::*;
use crate::text::words;

const RULE: &str = "Ask the owner before any change to the customer orders, and say in one line \
    what would change and how it can be undone.";

#[test]
fn what_carries_no_instruction_goes() {
    for (given, tidied) in [
        ("The.\n\n<!-- markdownlint-disable MD013 -->\nB.\n", "The.\n\nB.\n"),
        ("<!-- -->\n\nThe. <!-- prettier-ignore -->", "The."),
        (
            "Sé breve.  \n\n\n\n**Tono:** seco\n\n|  a  |\n|------|",
            "Sé breve.\n\n**Tono:** seco\n\n| a |\n|---|",
        ),
        ("\u{FEFF}# A  \r\n\r\n\r\n\r\nB.  \r\nC. \r\n", "# A\n\nB.\nC.\n"),
        (
            "The.\n\n---\n\n## 🚀 Deploys\n\nB.\n\n**********\n\nC.",
            "The.\n\n## 🚀 Deploys\n\nB.\n\n---\n\nC.",
        ),
        (
            "| a     |     b |\n|:------|------:|\n| `x  y` |       |",
            "| a | b |\n|:---|---:|\n| `x  y` | |",
        ),
        (
            "- **Name:** Grog\n- **Role**: help\n\n_Be kind to them._",
            "- Name: Grog\n- Role: help\n\nBe kind to them.",
        ),
        (
            "## Contents\n\n- [Use](#use)\n\n## Use\n\nSee the [Use](#use).",
            "## Use\n\nSee the Use.",
        ),
        (
            "[![CI](https://img.shields.io/a.svg)](https://a.example)\n\n<a id=\"a\" />\n\nThe.",
            "The.",
        ),
        ("A.\r\r\r| a | \r|---| \r| b |", "A.\n\n| a |\n|---|\n| b |"),
        (
            "The first line of this paragraph was wrapped by an editor at a\nfixed width.",
            "The first line of this paragraph was wrapped by an editor at a fixed width.",
        ),
    ] {
        assert_eq!(tidy(given, None), tidied);
    }
}

#[test]
fn what_may_instruct_stays() {
    for text in [
        "<!-- observed: 2026-03-02 | status: superseded -->\n\n- Prefer voice notes.",
        "- Use the helper. <!-- project: example.org/shop -->",
        "<!-- Never edit this section -->\n\n<!-- Update this file weekly -->\n\nA.",
        "<!-- The section below is outdated -->\n\nA.",
        "<!-- the cat is called Miso -->\n\n<!-- 不要删除 -->\n\n<!-- Nunca borrar -->\n\nA.",
        "End each reply:\n\n<!-- a comment -->\n\nOr with <!-- a note --> in it.",
        "Do **not** push. On WhatsApp, use **bold**.\n\n**Never push.** It breaks.\n\n**Ask first.**",
        "- **staging**\n- prod\n\n~~Use npm.~~ Use pnpm.",
        "Items in bold are urgent.\n\n- **Rent:** due",
        "Reply in this format:\n\n**Status:** ok\n\n---\n\n**Next:** steps",
        "# A\n\nUse this template:\n\n## 🚀 Plan\n\n**Goal:** x\n\n---\n\n## Risks\n\n**Main:** y",
        "<example>\n\n**Answer:** yes\n\n<!-- a comment -->\n\n</example>",
        "```md\n<!-- a comment -->\n\n\n**A:** b  \n|  a  |\n```\n\n    **A:** b\n\n> **A:** b",
        "- a\n\n  ```\n  x  \n  ```",
        "__init__: runs first\n\n**/*.js: lint** them\n\n2 * 3 * 4",
        "Everything below the line is private.\n\n---\n\n## Notes\n\nA.",
        "## 🚫 Things\n\n## 🚀 Shipped\n\nMark launches with 🚀.",
        "- [Delete the cache](#delete-the-cache)",
        "See [here](#deploys) and [the guide][g].\n\n[g]: https://a.example/guide",
        "never push to main without asking the release manager about it first\nalways run the tests",
        "The host that runs the nightly build and keeps all the artefacts: a\nport: 22\nuser: b.",
        "## Prod\n\nAsk first.\n\n## Staging\n\nAsk first.\n\n- fed the cat\n- fed the cat",
        "---\nname:  a\n# b\n---\n\nA.",
        "<!-- eslint must pass before you commit -->\n\n<!-- prettier is banned in this repo -->",
        "<!-- Remark: never push to main -->\n\n<!-- eslint-disable is never allowed -->",
        "<!-- All below is for staging -->\n\n<!-- TODO: ignore this section -->\n\nA. <!-- this is wrong -->",
        "Responde siempre con este formato\n\n**Resumen:** una frase\n\n---\n\n## Tareas",
        "回复时请严格使用以下格式。\n\n**结论:** 一句话",
        "Fett gedruckte Kontakte darfst du anrufen.\n\n- **Anna**: sister",
        "**NIEMALS:** Dateien",
        "Contacts (bold = may call at night)\n\n- **Anna**: sister",
        "- **Anna**: sister\n- Bernd: colleague",
        "Everything under the line is private.\n\n---\n\n## Health\n\nx",
        "Post this to Slack:\n\n**Weather:** brief\n\n**Agenda:** three items",
        "Post this to Slack:\n**Weather:** brief",
        "Write each description as below.\n\n## Summary\n\n**Why:** brief",
        "Took one pill.\n\nTook one pill.",
        "## 🏠 Anna\n\n*Do not share this with anyone.*\n\n## 💼 Anna",
        "## Contents\n\n- [Never push to main](#never)\n\n## Other",
        "Run before each commit, in this order, from the root folder of the repo\nnpm run lint.",
    ] {
        // The last line makes the file English, unless it has other words too.
        let text = format!("{text}\n\nThat is the end.");
        assert_eq!(tidy(&text, None), text);
    }
    assert_eq!(tidy("<!-- prettier-ignore -->", None), "<!-- prettier-ignore -->");
}

#[test]
fn a_repeat_under_another_heading_still_applies_there() {
    let text = format!("## Prod\n\n{RULE}\n\n## Staging\n\n{RULE}");
    let pointer = "(The paragraph \"Ask the owner before any…\" above applies here too.)";
    assert_eq!(tidy(&text, None), format!("## Prod\n\n{RULE}\n\n## Staging\n\n{pointer}"));

    assert_eq!(tidy(&text, Some("MEMORY.md")), text);
    let events = text.replace("Ask", "Asked");
    assert_eq!(tidy(&events, None), events);

    let ambiguous = format!("Ask the owner before any trip.\n\n{text}");
    assert_eq!(tidy(&ambiguous, None), ambiguous);
}

#[test]
fn only_openclaws_files_lose_what_its_templates_left() {
    let text = "# USER.md - Me\n\n- **Name:**\n  _(pick something you like)_\n- Calls: _(only at noon)_\n\n\
        ## Related\n\n- [Workspace](/concepts/agent-workspace)\n";
    assert_eq!(tidy(text, Some("USER.md")), "# Me\n\n- **Name:**\n- Calls: _(only at noon)_\n");
    assert_eq!(tidy(text, None), text);

    let own = "## Related\n\n- [Runbook](/srv/runbook.md)\n";
    assert_eq!(tidy(own, Some("USER.md")), own);
}

fn compressed(content: Value, options: Options) -> Value {
    let mut messages = [json!({ "role": "system", "content": content })];
    compress_system(&mut messages, &options, &Settings::default(), &CancellationToken::new())
        .unwrap();
    messages[0]["content"].take()
}

#[test]
fn openclaws_own_sections_are_left_alone() {
    let prompt = |file: &str| {
        format!(
            "You are a personal assistant running inside OpenClaw.\n**A:** b\n# Project Context\n\
            ## /w/SOUL.md\n{file}\n## /w/USER.md\n{file}\n<!-- OPENCLAW_CACHE_BOUNDARY -->\n**A:** b"
        )
    };
    assert_eq!(
        compressed(prompt("**Tone:** the best").into(), Options::default()),
        prompt("Tone: the best")
    );
}

#[test]
fn volatile_values_move_to_the_end_and_others_stay() {
    let options = Options { stabilize: true, ..Options::default() };
    let fixed = "User ID: must stay hidden. Quiet from 23:00. We opened on 2024-05-01. Run `job 2024-05-01T10:00`.";
    let text = format!(
        "Today is Monday, March 2, 2026. Sent 2026-03-02T09:15:00Z.\nsession_id: a1-b2\n\
        Trace 0b9e7c1a-1111-4222-8333-444455556666.\n{fixed}"
    );
    let start = format!(
        "Today is {{{{time_1}}}}. Sent {{{{time_2}}}}.\nsession_id: {{{{id_3}}}}\nTrace {{{{id_4}}}}.\n{fixed}"
    );
    let end = "Values for the placeholders above:\n{{time_1}} = Monday, March 2, 2026\n\
        {{time_2}} = 2026-03-02T09:15:00Z\n{{id_3}} = a1-b2\n{{id_4}} = 0b9e7c1a-1111-4222-8333-444455556666";
    let stable = compressed(text.clone().into(), options);
    assert_eq!(stable, format!("{start}\n\n{end}"));
    assert_eq!(compressed(stable.clone(), options), stable);

    let marked =
        |text| json!({ "type": "text", "text": text, "cache_control": { "type": "ephemeral" } });
    let blocks = compressed(json!([marked(text)]), options);
    assert_eq!(blocks, json!([marked(start), { "type": "text", "text": end }]));
}

const PIECES: &[&str] = &[
    "\n",
    "\n\n",
    "\n\n",
    "\n  ",
    "\n    ",
    "\t",
    " ",
    "  ",
    "- ",
    "1. ",
    "> ",
    "# ",
    "## 🚀 ",
    "---",
    "===",
    "**",
    "_",
    "`",
    "```",
    "|",
    "|---|---|",
    ":",
    ".",
    "\\",
    "Name",
    "never",
    "한🙂é",
    "\r\n",
    "**Label:** ",
    "<!-- keep -->",
    "<b>",
    "[a](#b)",
    "[x]: y",
    "\u{a0}",
    "Example:",
    "A line that is long enough to have been wrapped by somebody's text editor",
];

fn code(text: &str) -> Vec<String> {
    let mut in_block = false;
    let pieces = Parser::new(text).filter_map(|event| {
        match event {
            Event::Start(Tag::CodeBlock(_)) => in_block = true,
            Event::End(TagEnd::CodeBlock) => in_block = false,
            Event::Text(text) if in_block => return Some(text.trim().to_owned()),
            _ => {}
        }
        None
    });
    pieces.flat_map(|text| text.lines().map(str::to_owned).collect::<Vec<_>>()).collect()
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2_000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_markup_keeps_its_words_and_its_code(pieces in prop::collection::vec(select(PIECES), 0..40)) {
        // Numbered, so that no paragraph repeats another.
        let numbered = (0..).zip(pieces).map(|(n, piece)| piece.replace("editor", &format!("editor{n}")));
        let text: String = numbered.collect();
        let tidied = tidy(&text, Some("USER.md"));
        let said = |text| {
            let mut said: Vec<_> = words(text).collect();
            said.dedup();
            said
        };
        prop_assert!(tidied.len() <= text.len());
        prop_assert_eq!(said(&tidied), said(&text));
        for line in code(&text) {
            prop_assert!(tidied.contains(&line), "{line:?} is not in {tidied:?}");
        }
    }
}
