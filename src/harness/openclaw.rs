//! What is known of OpenClaw's system prompt and of its workspace templates.

use std::borrow::Cow;
use std::ops::Range;

use pulldown_cmark::Tag;

use super::markdown::Block;

const FILES_HEADING: &str = "\n# Project Context\n";
/// The pages of OpenClaw's website that its templates link to.
const WEBSITE: &[&str] = &[
    "/automation#automations-vs-heartbeat",
    "/concepts/agent-workspace",
    "/concepts/soul",
    "/gateway/heartbeat",
    "/reference/AGENTS.default",
    "/start/bootstrapping",
];

pattern!(FILE_HEADING = r"(?m)^## (?:[/~]|[A-Za-z]:[/\\])(?:.*[/\\])?([^/\\\n]+\.md)\n");
pattern!(
    /// What follows the last file.
    FILES_END = r"(?m)^(?:<!-- OPENCLAW_CACHE_BOUNDARY -->|## Temporal Context)$"
);
pattern!(
    /// The hints that stand in for a value. The host, too, reads these as no value.
    UNFILLED = r"(?mx):(\*\*)?\s+_\((?: pick\ something\ you\ like | not\ set\ yet | optional | AI\?\ robot\?.*
        | how\ do\ you\ come\ across\?.* | your\ signature\ .* | workspace-relative\ path,.* )\)_$"
);

/// Whether `text` is the start of OpenClaw's system prompt.
pub fn is_prompt(text: &str) -> bool {
    text.contains("assistant running inside OpenClaw") && text.contains(FILES_HEADING)
}

/// The name and place of each workspace file in a system prompt.
pub fn workspace_files(prompt: &str) -> Vec<(&str, Range<usize>)> {
    let Some(start) = prompt.find(FILES_HEADING) else { return Vec::new() };
    let end = FILES_END.find_at(prompt, start).map_or(prompt.len(), |end| end.start());
    let headings: Vec<_> = FILE_HEADING.captures_iter(&prompt[start..end]).collect();
    let ends = headings.iter().skip(1).map(|next| start + next.get_match().start()).chain([end]);
    let files = headings.iter().zip(ends).map(|(heading, end)| {
        let (_, [name]) = heading.extract();
        (name, start + heading.get_match().end()..end)
    });
    files.collect()
}

/// Whether `url` is a page of OpenClaw's website, given without its host.
pub fn is_website_path(url: &str) -> bool {
    WEBSITE.contains(&url)
}

/// The tidied text of a block of the file `name`, without what its template left there.
pub fn without_boilerplate<'a>(block: &Block, tidied: &'a str, name: &str) -> Cow<'a, str> {
    match block.tag() {
        // The host puts the file's path right above its title.
        Some(Tag::Heading { .. }) => match tidied.strip_prefix(&format!("# {name} - ")) {
            Some(title) => format!("# {title}").into(),
            None => tidied.into(),
        },
        Some(Tag::List(_)) if ["IDENTITY.md", "USER.md"].contains(&name) => {
            UNFILLED.replace_all(tidied, ":$1")
        }
        _ => tidied.into(),
    }
}
