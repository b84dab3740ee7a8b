//! The lingua level: has LLMLingua-2 drop words from the descriptions in long sections.
//!
//! The model sees only sentences that state how things are. Whatever may be a rule never reaches it.

use std::ops::Range;

use pulldown_cmark::{Event, Tag};
use tokio_util::sync::CancellationToken;
use whatlang::Lang;

use super::inline::{Passage, passages, span_of};
use super::markdown::{Block, apply, blocks};
use super::wording;
use crate::error::Result;
use crate::lingua;
use crate::names::names;
use crate::settings::Settings;
use crate::text::{range_of, sentences};

const RATE: f64 = 0.5;
const LONG_SECTION_CHARS: usize = 500;
/// Fewer words have none to spare.
const FEWEST_WORDS: usize = 8;

pattern!(
    /// A full stop that ends no sentence.
    ABBREVIATION = r"(?:\b[A-Z][a-z]{0,3}|\b(?:e\.g|i\.e|vs|etc|approx|incl))\.$"
);
pattern!(
    /// What must come back from the model unchanged, besides names.
    LITERAL = r#"`[^`]+`|"[^"]+"|“[^”]+”|\[[^\]]*\]\([^)]*\)|<[^>]+>|~~[^~]+~~|\d(?:[\d.,:/-]*\d)?"#
);

/// `text` with its descriptions abridged by LLMLingua-2.
pub fn with_model(text: &str, settings: &Settings, cancel: &CancellationToken) -> Result<String> {
    let options = lingua::Options::under(settings, RATE);
    abridge(text, |descriptions| {
        let abridged =
            lingua::compress_all(&settings.lingua_model, descriptions, &options, cancel)?;
        Ok(abridged.into_iter().map(|one| one.text).collect())
    })
}

fn abridge(text: &str, shorten: impl FnOnce(&[&str]) -> Result<Vec<String>>) -> Result<String> {
    let descriptions = descriptions(text);
    if descriptions.is_empty() {
        return Ok(text.to_owned());
    }
    let keeps_literals = |whole: &str, short: &str| {
        let mut literals = LITERAL.find_iter(whole).map(|found| found.as_str()).chain(names(whole));
        !short.is_empty() && short.len() < whole.len() && literals.all(|one| short.contains(one))
    };
    let shortened = shorten(&descriptions)?;
    let edits =
        descriptions.iter().zip(shortened).filter(|(whole, short)| keeps_literals(whole, short));
    Ok(apply(text, edits.map(|(whole, short)| (range_of(whole, text), short)).collect()))
}

/// The runs of sentences that may be abridged, as slices of `text`.
fn descriptions(text: &str) -> Vec<&str> {
    let blocks = blocks(text);
    let mut found = Vec::new();
    let mut rules_under = None;
    for section in blocks.chunk_by(|_, next| next.heading().is_none()) {
        if let Some(level) = section[0].heading() {
            let inherited = rules_under.filter(|&outer| outer < level);
            rules_under = inherited.or(wording::heads_rules(section[0].source).then_some(level));
        }
        if rules_under.is_none() {
            found.extend(in_section(section));
        }
    }
    found
}

fn in_section<'a>(section: &[Block<'a>]) -> Vec<&'a str> {
    let mut prose = String::new();
    let mut found = Vec::new();
    // What a rule leads in to, such as the list after "Never do these:", is part of it.
    let mut continues_rule = false;
    for block in section.iter().filter(|block| !block.is_specimen) {
        let mut in_rule = std::mem::take(&mut continues_rule);
        if !matches!(block.tag(), Some(Tag::Paragraph | Tag::List(_))) {
            continue;
        }
        for passage in passages(&block.events) {
            let text = &block.source[span_of(passage)];
            prose.extend([text, "\n"]);
            if !in_rule {
                found.extend(in_passage(block.source, passage));
            }
            continues_rule = wording::leads_in(text) && opens_rules(text);
            in_rule |= continues_rule;
        }
    }
    // Rules are recognised in English only.
    let is_open = prose.chars().count() > LONG_SECTION_CHARS
        && whatlang::detect_lang(&prose) == Some(Lang::Eng);
    if is_open { found } else { Vec::new() }
}

fn opens_rules(lead_in: &str) -> bool {
    wording::is_rule(lead_in) || wording::heads_rules(lead_in)
}

fn in_passage<'a>(source: &'a str, passage: Passage) -> Vec<&'a str> {
    let text = &source[span_of(passage)];
    let has_markup = passage.iter().any(|(event, _)| matches!(event, Event::InlineHtml(_)));
    let is_labelled_rule =
        text.split_once(':').is_some_and(|(label, _)| !label.contains('.') && opens_rules(label));
    if has_markup || is_labelled_rule {
        return Vec::new();
    }
    let judged: Vec<_> = whole_sentences(text)
        .into_iter()
        .map(|span| (wording::is_rule(&text[span.clone()]), span))
        .collect();
    let runs = judged.chunk_by(|a, b| a.0 == b.0).filter(|run| !run[0].0);
    runs.flat_map(|run| text[run[0].1.start..run[run.len() - 1].1.end].lines())
        .map(str::trim)
        .filter(|line| {
            line.split(' ').count() >= FEWEST_WORDS && line.matches('`').count() % 2 == 0
        })
        .collect()
}

/// The sentences of a passage, across line breaks and abbreviations.
fn whole_sentences(text: &str) -> Vec<Range<usize>> {
    let line = text.replace('\n', " ");
    let mut spans: Vec<Range<usize>> = Vec::new();
    let mut runs_on = false;
    for sentence in sentences(&line, usize::MAX) {
        let span = range_of(sentence, &line);
        match spans.last_mut() {
            Some(last) if runs_on => last.end = span.end,
            _ => spans.push(span),
        }
        runs_on = ABBREVIATION.is_match(sentence);
    }
    spans
}

#[cfg(test)]
mod tests {
    use super::*;

    const STORY: &str =
        "The bakery opened in the spring and was busy from the first week onwards. ";

    /// Drops every other word, as the worst model might.
    fn halved(text: &str) -> String {
        let halve = |text: &&str| text.split(' ').step_by(2).collect::<Vec<_>>().join(" ");
        abridge(text, |texts| Ok(texts.iter().map(halve).collect())).unwrap()
    }

    #[test]
    fn rules_stay_word_for_word_among_descriptions() {
        for rule in [
            "Never email Dr. Okafor about the state of the unpaid invoices from last winter.",
            "Defrost the freezer on the first Monday of each month with the door open.",
            "On Fridays, send the weekly figures to the accountant in the usual way.",
            "Invoices should go out on the day on which the order was delivered.",
            "Marta prefers a short answer with the figures at the very top of it.",
            "The oven is off on Sundays unless there was a wedding order that week.",
            "The till does not\nopen for anyone who is new to the shop that month.",
            "Carefully check the totals on the sheet at the end of the day.",
        ] {
            let text = format!("{0}{rule} {0}", STORY.repeat(4));
            let short = halved(&text);
            assert!(short.contains(rule), "{short}");
            assert!(short.len() < text.len() * 3 / 4, "{short}");
        }
    }

    #[test]
    fn only_long_english_descriptions_are_open_to_the_model() {
        let long = STORY.repeat(8);
        for text in [
            STORY.repeat(6),
            format!("## Red lines\n\n### At work\n\n{long}"),
            format!("Never do these:\n\n- {long}"),
            format!("- Stay quiet when:\n  - {long}"),
            format!("Policy: {long}"),
            format!("```\n{long}\n```"),
            format!("> {long}"),
            format!("## Example\n\n{long}"),
            "Die Bäckerei wird sonntags auf keinen Fall vor neun Uhr geöffnet. ".repeat(9),
        ] {
            assert_eq!(descriptions(&text), [""; 0], "{text}");
        }
        assert_eq!(
            descriptions(&format!("## Rules\n\nBe kind.\n\n## Past\n\n{long}")),
            [long.trim()]
        );
    }

    #[test]
    fn an_answer_that_lost_code_a_path_or_a_number_is_not_used() {
        for literal in ["`make all`", "src/oven.rs", "1,250.50", "\"the usual\""] {
            let text = format!("Our {literal} was the talk of the shop. {}", STORY.repeat(8));
            assert_eq!(halved(&text), text);
        }
    }
}
