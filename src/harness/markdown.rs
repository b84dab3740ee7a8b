//! Markdown as a list of top-level blocks, each with its source. Nothing is ever rendered: all
//! changes are edits to the source, so what is not understood stays as it was typed.

use std::ops::Range;

use pulldown_cmark::{Event, HeadingLevel, Options, Parser, Tag};

use super::wording;

/// A span of a text, and what replaces it.
pub type Edit = (Range<usize>, String);

/// `text` with the edits made. One that overlaps an earlier one is ignored.
pub fn apply(text: &str, mut edits: Vec<Edit>) -> String {
    edits.sort_by_key(|(span, _)| span.start);
    let mut edited = String::with_capacity(text.len());
    let mut done = 0;
    for (span, replacement) in edits {
        if span.start >= done {
            edited.extend([&text[done..span.start], &replacement]);
            done = span.end;
        }
    }
    edited + &text[done..]
}

/// A paragraph, heading, list, table or the like, in whole lines.
pub struct Block<'a> {
    pub source: &'a str,
    /// With spans in `source`. Link definitions have none.
    pub events: Vec<(Event<'a>, Range<usize>)>,
    /// Whether a blank line comes before it.
    pub spaced: bool,
    /// Whether its very form may be the instruction, as in an example, a template for replies, or
    /// whatever follows a colon.
    pub is_specimen: bool,
}

impl Block<'_> {
    pub fn tag(&self) -> Option<&Tag<'_>> {
        match self.events.first()? {
            (Event::Start(tag), _) => Some(tag),
            _ => None,
        }
    }

    pub fn heading(&self) -> Option<HeadingLevel> {
        match self.tag()? {
            Tag::Heading { level, .. } => Some(*level),
            _ => None,
        }
    }

    /// Whether it is a line drawn across the page.
    pub fn is_divider(&self) -> bool {
        let is_drawn =
            |line: &str| line.chars().count() >= 8 && line.chars().all(|c| "=━─═".contains(c));
        matches!(self.events[..], [(Event::Rule, _)]) || is_drawn(self.source)
    }

    /// Whether it announces the next block.
    pub fn leads_in(&self) -> bool {
        self.heading().is_none() && wording::leads_in(self.source)
    }
}

/// The blocks of `text`, which together hold all of it but blank lines.
pub fn blocks(text: &str) -> Vec<Block<'_>> {
    let options = Options::ENABLE_TABLES | Options::ENABLE_STRIKETHROUGH;
    let mut blocks = Vec::new();
    let mut done = 0;
    let mut push = |end: usize, events: Vec<_>| {
        let lines = &text[done..end.max(done)];
        let Some(ink) = lines.find(|c| !is_blank(c)) else { return };
        let start = lines[..ink].rfind('\n').map_or(0, |newline| newline + 1);
        let source = lines[start..].trim_end_matches(is_blank);
        let local = |at: usize| at.saturating_sub(done + start).min(source.len());
        let localise =
            |(event, span): (_, Range<usize>)| (event, local(span.start)..local(span.end));
        let events = events.into_iter().map(localise).collect();
        let spaced = lines[..start].matches('\n').count() > 1;
        blocks.push(Block { source, events, spaced, is_specimen: false });
        done += start + source.len();
    };

    let body = front_matter_end(text);
    push(body, Vec::new());
    let (mut depth, mut events) = (0, Vec::new());
    for (event, span) in Parser::new_ext(&text[body..], options).into_offset_iter() {
        let span = body + span.start..body + span.end;
        if depth == 0 {
            push(span.start, Vec::new());
        }
        depth += i32::from(matches!(event, Event::Start(_)));
        depth -= i32::from(matches!(event, Event::End(_)));
        events.push((event, span.clone()));
        if depth == 0 {
            push(span.end, std::mem::take(&mut events));
        }
    }
    push(text.len(), Vec::new());
    mark_specimens(&mut blocks);
    blocks
}

fn is_blank(c: char) -> bool {
    c.is_ascii_whitespace()
}

/// The parser's own option takes any two dividers for front matter, wherever they stand.
fn front_matter_end(text: &str) -> usize {
    let fields = text.strip_prefix("---\n").filter(|rest| !rest.starts_with('\n'));
    let close = fields.and_then(|fields| fields.find("\n---\n"));
    close.map_or(0, |close| close + "---\n\n---".len())
}

/// How far a specimen reaches.
#[derive(Clone, Copy)]
enum Reach<'a> {
    NextBlock,
    /// To the next heading of this level or a higher one.
    Heading(usize),
    ClosingTag(&'a str),
}

fn mark_specimens(blocks: &mut [Block]) {
    let mut section = HeadingLevel::H6 as usize;
    let mut reach = None;
    for index in 0..blocks.len() {
        let block = &blocks[index];
        let heading = block.heading().map(|level| level as usize);
        if matches!((reach, heading), (Some(Reach::Heading(limit)), Some(level)) if level <= limit)
        {
            reach = None;
        }
        let was_inside = reach.is_some();
        let is_code = matches!(block.tag(), Some(Tag::CodeBlock(_)));
        let has_inner_lead_in = block.source.lines().rev().skip(1).any(wording::leads_in);
        let announces = !is_code && wording::announces_specimen(block.source);
        reach = match reach {
            Some(Reach::ClosingTag(name)) if block.source.contains(&format!("</{name}>")) => None,
            Some(Reach::NextBlock) | None if !is_code => {
                section = heading.unwrap_or(section);
                opening(block, blocks.get(index + 1), section, announces)
            }
            Some(Reach::NextBlock) => None,
            open => open,
        };
        blocks[index].is_specimen = was_inside || announces || has_inner_lead_in || reach.is_some();
    }
}

/// The reach of the specimen that `block` opens, if it opens one.
fn opening<'a>(
    block: &Block<'a>,
    next: Option<&Block>,
    section: usize,
    announces: bool,
) -> Option<Reach<'a>> {
    if let Some(name) = wording::open_specimen_tag(block.source) {
        return Some(Reach::ClosingTag(name));
    }
    if block.heading().is_some() {
        return wording::names_specimen(block.source).then_some(Reach::Heading(section));
    }
    let next = next.filter(|_| announces || block.leads_in())?;
    Some(match next.tag() {
        Some(Tag::CodeBlock(_) | Tag::BlockQuote(_)) => Reach::NextBlock,
        Some(Tag::List(_) | Tag::Table(_)) if !announces => Reach::NextBlock,
        // The specimen has headings of its own, so only a higher one can end it.
        Some(Tag::Heading { level, .. }) => Reach::Heading(*level as usize - 1),
        _ if next.is_divider() => Reach::Heading(0),
        _ => Reach::Heading(section),
    })
}
