//! Picks the reducer for a text, from what the call was for and what the text looks like.
//!
//! In doubt the text stays whole: a needless cut costs the agent a step, and a missed one only
//! some tokens.

use super::intent::{Call, Intent};
use super::level::Level;
use super::log::Log;
use super::plan::Plan;
use super::rules::Rules;
use super::signal::exit_code;
use super::{Skip, diff, html, json, lines, listing, outline, page, search, tidy};
use crate::conversation::UNTRUSTED_FENCE;

const SMALL_BYTES: usize = 600;
/// A short log stays whole even if it is routine: one re-run costs more than many such cuts save.
const SMALL_LOG_BYTES: usize = 1_200;
/// A filter that lets more than this through has not narrowed the output.
const NARROWED_LINES: usize = 200;
/// Narrowed output and documents are read to the end if they are no longer than this.
const WHOLE_BYTES: usize = 32_000;
/// A reduction must save one part in this many.
const LEAST_SAVING: usize = 25;

/// A text to reduce, outside any wrapper.
pub(super) struct Subject<'a> {
    pub text: &'a str,
    pub call: &'a Call,
    pub failed: bool,
    pub level: Level,
    pub rules: &'a Rules,
}

/// A plan, and who made it.
#[derive(Debug)]
pub(super) struct Choice {
    pub plan: Plan,
    pub strategy: &'static str,
    pub rule: Option<String>,
}

impl Choice {
    pub fn new(strategy: &'static str, plan: Plan) -> Self {
        Self { plan, strategy, rule: None }
    }
}

/// Rules out the texts that need not even be read.
pub(super) fn screen(text: &str, call: &Call, level: Level) -> Result<(), Skip> {
    if text.len() < SMALL_BYTES {
        return Err(Skip::Small);
    }
    if call.reads_files() && level != Level::Aggressive {
        return Err(Skip::FileContent);
    }
    Ok(())
}

/// A sealed plan that shortens the text by enough to be worth it.
pub(super) fn choose(subject: &Subject) -> Result<Choice, Skip> {
    let text = subject.text;
    screen(text, subject.call, subject.level)?;
    let mut choice = if subject.call.reads_files() { file(subject)? } else { output(subject)? };
    let shown = choice.plan.seal(text);
    let fences = |text: &str| memchr::memmem::find_iter(text.as_bytes(), UNTRUSTED_FENCE).count();
    // JSON is cut by whole items, whose fences go together.
    let lost_fence = choice.strategy != "json" && fences(&shown) != fences(text);
    if lost_fence || shown.len() > text.len() - text.len() / LEAST_SAVING {
        return Err(Skip::WouldNotShrink);
    }
    Ok(choice)
}

fn file(&Subject { text, call, failed, .. }: &Subject) -> Result<Choice, Skip> {
    // An outline's numbers are the file's only if the text starts at its first line.
    let is_one_whole_file =
        !call.narrowed && matches!(&call.intent, Intent::ReadFiles(paths) if paths.len() == 1);
    if !is_one_whole_file || failed {
        return Err(Skip::FileContent);
    }
    let plan = outline::plan(&lines::split_verbatim(text)).ok_or(Skip::FileContent)?;
    Ok(Choice::new("outline", plan))
}

fn output(subject: &Subject) -> Result<Choice, Skip> {
    let &Subject { text, call, level, failed, .. } = subject;
    let is_narrowed = call.narrowed
        && level != Level::Aggressive
        && text.len() <= WHOLE_BYTES
        && text.lines().count() <= NARROWED_LINES;
    if level != Level::Minimal
        && let Some(choice) = by_file(subject, is_narrowed)
    {
        return Ok(choice);
    }
    if is_narrowed {
        return Err(Skip::Narrowed);
    }
    if let Some(plan) = json::plan(text, level) {
        return Ok(Choice::new("json", plan));
    }
    if let Some(start) = html::page_start(text) {
        let plan = html::plan(text, start, level).filter(|_| !failed).ok_or(Skip::FileContent)?;
        return Ok(Choice::new("html", plan));
    }
    by_line(subject)
}

/// Reduces output that is arranged by file: a search, a listing or a diff.
fn by_file(&Subject { text, call, level, .. }: &Subject, is_narrowed: bool) -> Option<Choice> {
    let has = |intent| call.parts.contains(&intent);
    // Output that is narrowed, or mixed with another command's, changes its form but loses nothing.
    let level = if is_narrowed || has(Intent::Run) { Level::Minimal } else { level };
    if has(Intent::Diff)
        && !is_narrowed
        && let Some(plan) = diff::plan(text, level)
    {
        return Some(Choice::new("diff", plan));
    }
    if !(has(Intent::Search) || has(Intent::List) || has(Intent::Diff)) {
        return None;
    }
    let lines = lines::split_verbatim(text);
    if has(Intent::Search)
        && let Some(plan) = search::plan(&lines, level)
    {
        return Some(Choice::new("search", plan));
    }
    listing::plan(&lines, level).map(|plan| Choice::new("listing", plan))
}

fn by_line(subject: &Subject) -> Result<Choice, Skip> {
    let &Subject { text, call, level, failed, rules } = subject;
    if text.len() < SMALL_LOG_BYTES {
        return Err(Skip::Small);
    }
    let is_long = text.len() > level.budget(page::BUDGET);
    let quotes_files = call.parts.iter().any(|part| matches!(part, Intent::Search | Intent::Diff));
    if call.intent == Intent::Diff || (quotes_files && !is_long) {
        return Err(Skip::FileContent);
    }
    let lines = lines::split(text);
    if let Some(plan) = page::without_wrapped_blob(&lines, level) {
        return Ok(Choice::new("blob", plan));
    }
    let log = Log::read(&lines, call, failed, rules);
    if !log.is_evident() {
        if outline::is_numbered(&lines) || (!failed && outline::is_source(&lines)) {
            return Err(Skip::FileContent);
        }
        if !failed && !call.fetches_page() && text.len() <= WHOLE_BYTES && log.is_prose() {
            return Err(Skip::Prose);
        }
        if call.fetches_page() && !failed {
            let plan = page::plan(&lines, level).ok_or(Skip::Prose)?;
            return Ok(Choice::new("page", plan));
        }
    }
    let ran_command =
        exit_code(text).is_some() || call.parts.iter().any(|part| *part != Intent::Other);
    if !(ran_command || call.intent == Intent::Run || (is_long && log.is_evident())) {
        let plan = page::without_blobs(&lines::split_verbatim(text), level).ok_or(Skip::Prose)?;
        return Ok(Choice::new("blob", plan));
    }
    if level == Level::Minimal {
        return Ok(Choice::new("tidy", tidy::plan(&lines)));
    }
    Ok(Choice { plan: log.plan(text, level), strategy: "log", rule: log.rule.map(str::to_owned) })
}
