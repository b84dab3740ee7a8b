//! The default level: drops the blocks that carry no instruction, and tidies the others.

use pulldown_cmark::{Event, Tag, TagEnd};
use rustc_hash::{FxHashMap, FxHashSet};

use super::inline::{self, Mentions};
use super::markdown::{Block, blocks};
use super::{openclaw, wording};
use crate::language::{has_english, has_foreign};

/// A shorter block costs little more than a pointer to it.
const POINTER_PAYS_FROM_BYTES: usize = 100;
const WORDS_IN_A_POINTER: usize = 5;

pattern!(COMMENT = r"(?s)<!--(.*?)-->");
pattern!(ANCHOR = r#"^<a (?:id|name)="[^"]*"\s*(?:/>|>\s*</a>)$"#);
pattern!(
    BADGES = r"^(?:\[?!\[[^\]]*\]\(https://(?:img\.shields\.io/|[^)\s]*/badge)[^)\s]*\)(?:\]\([^)\s]*\))?\s*)+$"
);
pattern!(CONTENTS = r"(?i)^#+\W*(?:(?:table of )?contents|toc)\W*$");

/// `text` without what carries no instruction. `name` is its name in an OpenClaw workspace.
pub fn tidy(text: &str, name: Option<&str>) -> String {
    let plain = text.trim_start_matches('\u{FEFF}').replace("\r\n", "\n").replace('\r', "\n");
    let mut blocks = blocks(&plain);
    let mentions = Mentions::of(&blocks);
    // The signs that markup has a meaning are known in English only.
    let is_english = is_english(&blocks);
    if is_english {
        remove(&mut blocks, |_, block, _| is_idle(block, &mentions));
        remove_link_sections(&mut blocks, name.is_some());
        remove(&mut blocks, |previous, block, next| {
            let parts_nothing =
                previous.is_none() || next.is_none_or(|next| next.heading().is_some());
            block.is_divider() && parts_nothing && !mentions.dividers
        });
    }

    let mut repeats = (name != Some("MEMORY.md")).then(|| Repeats::among(&blocks));
    let mut tidied = String::with_capacity(plain.len());
    for block in &blocks {
        if !tidied.is_empty() {
            tidied.push_str(if block.spaced { "\n\n" } else { "\n" });
        }
        let edited = match (block.is_specimen, is_english) {
            (true, _) => block.source.to_owned(),
            (false, false) => inline::unpadded(block),
            (false, true) => {
                let edited = inline::tidy(block, &mentions);
                repeats
                    .as_mut()
                    .and_then(|repeats| repeats.pointer(block, &edited))
                    .unwrap_or(edited)
            }
        };
        match name.filter(|_| is_english) {
            Some(name) => tidied.push_str(&openclaw::without_boilerplate(block, &edited, name)),
            None => tidied.push_str(&edited),
        }
    }
    if plain.ends_with('\n') {
        tidied.push('\n');
    }
    // Providers refuse an empty block.
    if tidied.len() <= text.len() && !tidied.trim().is_empty() { tidied } else { text.to_owned() }
}

fn is_english(blocks: &[Block]) -> bool {
    let prose = || blocks.iter().filter(|block| !matches!(block.tag(), Some(Tag::CodeBlock(_))));
    prose().any(|block| has_english(block.source))
        && !prose().any(|block| has_foreign(block.source))
}

/// Removes the blocks that `is_spare` picks by their neighbours, but none that is announced.
fn remove(
    blocks: &mut Vec<Block>,
    is_spare: impl Fn(Option<&Block>, &Block, Option<&Block>) -> bool,
) {
    let mut rest = std::mem::take(blocks).into_iter().peekable();
    while let Some(block) = rest.next() {
        let previous = blocks.last();
        let is_needed = block.is_specimen || previous.is_some_and(Block::leads_in);
        if is_needed || !is_spare(previous, &block, rest.peek()) {
            blocks.push(block);
        } else if let Some(next) = rest.peek_mut() {
            next.spaced = true;
        }
    }
}

fn is_idle(block: &Block, mentions: &Mentions) -> bool {
    let source = block.source;
    let is_idle_comment = || {
        COMMENT.replace_all(source, "").trim().is_empty()
            && COMMENT.captures_iter(source).all(|comment| wording::is_idle_comment(&comment[1]))
    };
    matches!(block.tag(), Some(Tag::HtmlBlock | Tag::Paragraph))
        && (ANCHOR.is_match(source)
            || BADGES.is_match(source)
            || (!mentions.comments && is_idle_comment()))
}

/// Removes a table of contents, and the "Related" links that OpenClaw's templates bring from its
/// website, which lead nowhere in a workspace.
fn remove_link_sections(blocks: &mut Vec<Block>, is_openclaw: bool) {
    let title = |source| crate::text::words(source).collect::<Vec<_>>();
    let headings = blocks.iter().filter(|block| block.heading().is_some());
    let titles: FxHashSet<_> = headings.map(|heading| title(heading.source)).collect();
    let repeats_titles = |list: &Block| {
        let mut entries = list.events.iter().filter(|(event, _)| matches!(event, Event::Text(_)));
        entries.all(|(_, span)| {
            titles.contains(&crate::text::words(&list.source[span.clone()]).collect::<Vec<_>>())
        })
    };
    let is_navigation = |heading: &Block, list: &Block| {
        (CONTENTS.is_match(heading.source)
            && only_links(list, |url| url.starts_with('#'))
            && repeats_titles(list))
            || (is_openclaw
                && heading.source == "## Related"
                && only_links(list, openclaw::is_website_path))
    };
    let mut spare = FxHashSet::default();
    for (index, pair) in blocks.windows(2).enumerate() {
        if is_navigation(&pair[0], &pair[1]) {
            spare.insert(pair[1].source.as_ptr());
            // Text that was added below the list still needs the heading to set it apart.
            let ends_section = |next: &Block| {
                next.is_divider()
                    || next.heading().is_some_and(|level| Some(level) <= pair[0].heading())
            };
            if blocks.get(index + 2).is_none_or(ends_section) {
                spare.insert(pair[0].source.as_ptr());
            }
        }
    }
    remove(blocks, |_, block, _| spare.contains(&block.source.as_ptr()));
}

fn only_links(block: &Block, leads_nowhere: fn(&str) -> bool) -> bool {
    let mut in_link = false;
    matches!(block.tag(), Some(Tag::List(_)))
        && block.events.iter().all(|(event, _)| match event {
            Event::Start(Tag::Link { dest_url, .. }) => {
                in_link = true;
                leads_nowhere(dest_url)
            }
            Event::End(TagEnd::Link) => std::mem::take(&mut in_link),
            Event::Start(_) | Event::End(_) => true,
            _ => in_link,
        })
}

/// Finds the orders that were given before. Under another heading the same words are another rule,
/// so a repeat is replaced by a pointer to the first, not dropped. A repeated statement stays, as
/// it may tell of a second event.
struct Repeats<'a> {
    /// For each opening, the text that begins so, unless several different ones do.
    by_opening: FxHashMap<String, Option<&'a str>>,
    seen: FxHashSet<&'a str>,
}

impl<'a> Repeats<'a> {
    fn among(blocks: &[Block<'a>]) -> Self {
        let mut by_opening = FxHashMap::default();
        for block in blocks {
            let only = by_opening.entry(Self::key(block.source)).or_insert(Some(block.source));
            only.take_if(|source| *source != block.source);
        }
        Self { by_opening, seen: FxHashSet::default() }
    }

    /// The first words, whatever their markup.
    fn key(source: &str) -> String {
        crate::text::words(source).take(WORDS_IN_A_POINTER).collect()
    }

    fn pointer(&mut self, block: &Block<'a>, tidied: &str) -> Option<String> {
        let kind = match block.tag()? {
            Tag::Paragraph => "paragraph",
            Tag::List(_) => "list",
            _ => return None,
        };
        let is_repeat = tidied.len() >= POINTER_PAYS_FROM_BYTES
            && wording::opens_with_order(tidied)
            && !self.seen.insert(block.source);
        if !is_repeat || block.leads_in() || self.by_opening[&Self::key(block.source)].is_none() {
            return None;
        }
        let last = crate::text::words(tidied).take(WORDS_IN_A_POINTER).last()?;
        let opening = &tidied[..crate::text::range_of(last, tidied).end];
        let pointer = format!("(The {kind} \"{opening}…\" above applies here too.)");
        (!opening.contains(['\n', '`', '[', '*', '"']) && pointer.len() < tidied.len())
            .then_some(pointer)
    }
}
