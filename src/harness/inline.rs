//! Tidies inside one block: padding, line wrapping, and markup that only decorates.

use std::ops::Range;

use pulldown_cmark::{Event, LinkType, Tag, TagEnd};

use super::markdown::{Block, Edit, apply};
use super::wording;
use crate::text::{is_filler, words};

/// Nobody wraps prose at fewer columns.
const NARROWEST_WRAP: usize = 60;

pattern!(TRAILING_SPACE = r"(?m)[ \t]+$");
pattern!(CELL_PADDING = r"[^\\]\|( {2,})[^ \n]|( {2,})\||^\|( {2,})");
pattern!(DASHES = r"-{4,}");
pattern!(MENTIONS_EMPHASIS = r"(?i)\b(?:bold|italic|emphasi|highlight|asterisk|starred)");
pattern!(MENTIONS_COMMENTS = r"(?i)\b(?:comment|marker)");
pattern!(MENTIONS_DIVIDERS = r"(?i)\b(?:line|horizontal|separator|divider|dashes)|`---`");

/// The markup that a file speaks of, as in "items in bold are urgent". That markup has a meaning.
pub struct Mentions {
    pub comments: bool,
    pub dividers: bool,
    emphasis: bool,
}

impl Mentions {
    pub fn of(blocks: &[Block]) -> Self {
        let has =
            |pattern: &regex::Regex| blocks.iter().any(|block| pattern.is_match(block.source));
        Self {
            comments: has(&MENTIONS_COMMENTS),
            dividers: has(&MENTIONS_DIVIDERS),
            emphasis: has(&MENTIONS_EMPHASIS),
        }
    }
}

/// The block's source, tidied.
pub fn tidy(block: &Block, mentions: &Mentions) -> String {
    if block.is_divider() && block.spaced && !mentions.dividers {
        return "---".to_owned();
    }
    let is_prose = matches!(block.tag(), Some(Tag::Paragraph | Tag::List(_)));
    edit(block, if is_prose { prose(block, mentions) } else { Vec::new() })
}

/// The block's source without its padding, which means nothing in any language.
pub fn unpadded(block: &Block) -> String {
    edit(block, Vec::new())
}

fn edit(block: &Block, mut edits: Vec<Edit>) -> String {
    match block.tag() {
        Some(Tag::Table(_)) => edits.extend(padding(block.source)),
        Some(Tag::Paragraph | Tag::List(_) | Tag::Heading { .. }) => {}
        _ => return block.source.to_owned(),
    }
    edits.extend(TRAILING_SPACE.find_iter(block.source).map(|spaces| cut(spaces.range())));
    apply(block.source, outside_literals(block, edits))
}

fn cut(span: Range<usize>) -> Edit {
    (span, String::new())
}

/// Drops the edits that begin inside code, raw HTML or a quotation.
fn outside_literals(block: &Block, mut edits: Vec<Edit>) -> Vec<Edit> {
    let mut is_literal = vec![false; block.source.len() + 1];
    let mut covered = 0;
    for (event, span) in &block.events {
        let is_literal_event = matches!(
            event,
            Event::Code(_) | Event::Start(Tag::CodeBlock(_) | Tag::HtmlBlock | Tag::BlockQuote(_))
        );
        if is_literal_event && span.end > covered {
            is_literal[span.clone()].fill(true);
            covered = span.end;
        }
    }
    edits.retain(|(span, _)| !is_literal[span.start]);
    edits
}

fn padding(table: &str) -> Vec<Edit> {
    let mut edits = Vec::new();
    let mut from = 0;
    // A match may end in the bar with which the next begins.
    while let Some(found) = CELL_PADDING.captures_at(table, from) {
        let Some(spaces) = found.iter().skip(1).flatten().next() else { break };
        edits.push((spaces.range(), " ".to_owned()));
        from = spaces.end() - 1;
    }
    if let Some(ruler) = table.lines().nth(1) {
        let at = crate::text::range_of(ruler, table).start;
        let runs = DASHES.find_iter(ruler);
        edits.extend(runs.map(|run| cut(at + run.start() + "---".len()..at + run.end())));
    }
    edits
}

fn prose(block: &Block, mentions: &Mentions) -> Vec<Edit> {
    let Block { source, events, .. } = block;
    // Emphasis that only some items have sets those apart.
    let marks: Option<Vec<_>> =
        passages(events).map(|passage| opening_emphasis(source, passage)).collect();
    let mut edits = marks.filter(|_| !mentions.emphasis).unwrap_or_default().concat();
    for passage in passages(events) {
        edits.extend(wrapping(source, passage));
        for (event, span) in passage {
            match event {
                // Alone in a list, a bare "Delete the cache" would read as an order.
                Event::Start(Tag::Link { link_type: LinkType::Inline, dest_url, .. })
                    if *span != span_of(passage) =>
                {
                    edits.extend(needless_link(source, span, dest_url));
                }
                Event::InlineHtml(_) if !mentions.comments => edits.extend(aside(source, span)),
                _ => {}
            }
        }
    }
    edits
}

/// The inline events of one paragraph or list item. It is never empty.
pub type Passage<'a, 'b> = &'b [(Event<'a>, Range<usize>)];

/// The passages among a block's events.
pub fn passages<'a, 'b>(events: Passage<'a, 'b>) -> impl Iterator<Item = Passage<'a, 'b>> {
    let is_inline = |end: TagEnd| {
        use TagEnd::{Emphasis, Image, Link, Strikethrough, Strong};
        matches!(end, Emphasis | Strong | Strikethrough | Link | Image)
    };
    let mut literals = 0;
    let is_boundary = move |(event, _): &(Event, Range<usize>)| {
        let (end, step) = match event {
            Event::Start(tag) => (tag.to_end(), 1),
            Event::End(end) => (*end, -1),
            Event::Rule => return true,
            _ => return literals > 0,
        };
        if !is_inline(end) && !matches!(end, TagEnd::Paragraph | TagEnd::List(_) | TagEnd::Item) {
            literals += step;
        }
        literals > 0 || !is_inline(end)
    };
    events.split(is_boundary).filter(|passage| !passage.is_empty())
}

/// Where a passage lies in its block.
pub fn span_of(passage: Passage) -> Range<usize> {
    passage[0].1.start..passage[passage.len() - 1].1.end
}

/// The marks around a label in bold, or around a whole paragraph in italics. Elsewhere they stress
/// some words over others, which is part of what is said.
fn opening_emphasis(source: &str, passage: Passage) -> Option<[Edit; 2]> {
    let (Event::Start(tag), span) = &passage[0] else { return None };
    let width = match tag {
        Tag::Strong if source[span.clone()].starts_with("**") => 2,
        Tag::Emphasis => 1,
        _ => return None,
    };
    let inner = source.get(span.start + width..span.end - width)?;
    let rest = source.get(span.end..span_of(passage).end)?;
    let is_spare = if width == 1 {
        rest.is_empty() && inner.contains(' ') && inner.ends_with('.')
    } else {
        let is_label = inner.ends_with([':', '：'])
            || (inner.ends_with(['.', '?']) && rest.starts_with(' '))
            || [":", "：", " - ", " – ", " — "].iter().any(|mark| rest.starts_with(mark));
        is_label && !rest.contains("**")
    };
    let is_stressed = wording::is_stressed(inner) || !inner.contains(char::is_lowercase);
    // Bare, "1. Plan" would begin a list.
    (is_spare && !is_stressed && inner.starts_with(char::is_alphabetic))
        .then(|| [cut(span.start..span.start + width), cut(span.end - width..span.end)])
}

/// The line breaks that an editor put inside sentences. The sign of those is that every line is
/// full: the next word would not have fitted.
fn wrapping(source: &str, passage: Passage) -> Vec<Edit> {
    let breaks: Vec<_> = passage.iter().filter(|(event, _)| *event == Event::SoftBreak).collect();
    if breaks.is_empty() {
        return Vec::new();
    }
    let text = &source[span_of(passage)];
    let lines: Vec<_> = text.lines().map(str::trim).collect();
    let width = |text: &str| text.chars().count();
    let widest = lines.iter().map(|line| width(line)).max().unwrap_or_default();
    let is_full = |pair: &[&str]| {
        let next_word = pair[1].split(' ').next().unwrap_or_default();
        (width(pair[0]) + 1 + width(next_word)) * 10 >= widest * 9
    };
    let is_sentences = text.trim_end_matches(['*', '_', ')', '"']).ends_with(['.', ':', '?', '!'])
        && !text.starts_with(char::is_lowercase);
    if widest < NARROWEST_WRAP || !is_sentences || !lines.windows(2).all(is_full) {
        return Vec::new();
    }
    let join = |(_, span): &(Event, Range<usize>)| {
        let before = source[..span.start].trim_end_matches(' ');
        let after = source[span.end..].trim_start_matches(' ');
        let first_word = after.split([' ', '\n']).next()?.trim_end_matches([',', '.', ';']);
        let runs_on = before.ends_with(|c: char| c.is_alphanumeric() || "`*".contains(c))
            && !first_word.is_empty()
            && first_word.chars().all(|c| c.is_lowercase() || "-'’".contains(c))
            && first_word.starts_with(char::is_lowercase)
            && (is_filler(first_word) || before.rsplit(' ').next().is_some_and(is_filler));
        runs_on.then(|| (before.len()..source.len() - after.len(), " ".to_owned()))
    };
    breaks.into_iter().filter_map(join).collect()
}

/// A link whose text already says where it leads.
fn needless_link(source: &str, span: &Range<usize>, url: &str) -> Option<Edit> {
    let text = source[span.clone()].strip_prefix('[')?.strip_suffix(&format!("]({url})"))?;
    let names_heading = url.strip_prefix('#').is_some_and(|anchor| {
        words(text).map(str::to_lowercase).eq(words(anchor).map(str::to_owned))
    });
    let is_spare = (names_heading || text == url) && text.starts_with(char::is_alphabetic);
    is_spare.then(|| (span.clone(), text.to_owned()))
}

/// An idle comment after a finished sentence. Inside one, it could be what the sentence is about.
fn aside(source: &str, span: &Range<usize>) -> Option<Edit> {
    let comment = source[span.clone()].strip_prefix("<!--")?.strip_suffix("-->")?;
    let before = source[..span.start].trim_end_matches(' ');
    (before.ends_with(['.', '!', '?']) && wording::is_idle_comment(comment))
        .then(|| cut(before.len()..span.end))
}
