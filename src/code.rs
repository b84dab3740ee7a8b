//! Finds code blocks, more readily than Markdown does: people open a fence in mid-line or inside
//! a tag, and to take prose for code costs only some tokens.

use std::ops::Range;

const FENCE: &str = "```";

/// What a line is part of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Block {
    Text,
    Fenced,
    Indented,
}

/// The span of each line of `text` that is not blank, without its line end, and its block.
pub fn lines(text: &str) -> impl Iterator<Item = (Range<usize>, Block)> {
    let mut open_fence: Option<&str> = None;
    let mut may_indent = true;
    text.lines().filter_map(move |line| {
        if line.trim().is_empty() {
            may_indent = true;
            return None;
        }
        let block = if let Some(fence) = open_fence {
            open_fence = Some(fence).filter(|fence| !closes(line, fence));
            Block::Fenced
        } else if line.contains(FENCE) || line.starts_with("~~~") {
            open_fence = opening(line);
            Block::Fenced
        } else if may_indent && (line.starts_with("    ") || line.starts_with('\t')) {
            Block::Indented
        } else {
            Block::Text
        };
        may_indent = block == Block::Indented;
        Some((crate::text::range_of(line, text), block))
    })
}

/// Each run of lines whose block is one that `is_code` picks.
pub fn blocks(text: &str, is_code: fn(Block) -> bool) -> Vec<&str> {
    let lines: Vec<_> = lines(text).collect();
    let runs = lines.chunk_by(|one, next| one.1 == next.1).filter(|run| is_code(run[0].1));
    runs.map(|run| &text[run[0].0.start..run[run.len() - 1].0.end]).collect()
}

/// Whether `text` has all of `blocks`, in order.
pub fn holds_all(text: &str, blocks: &[&str]) -> bool {
    blocks.iter().try_fold(text, |rest, block| Some(rest.split_once(block)?.1)).is_some()
}

/// The fence that `line` leaves open, unless it only mentions one or closes it again.
fn opening(line: &str) -> Option<&str> {
    let (before, rest) = line.split_at(line.find(FENCE).unwrap_or(0));
    let info = rest.trim_start_matches(&rest[..1]);
    let is_mention = has_letters(before) && info.trim_end().contains(' ');
    (!is_mention && !info.contains('`')).then(|| &rest[..rest.len() - info.len()])
}

fn closes(line: &str, fence: &str) -> bool {
    line.trim_end().strip_suffix(fence).is_some_and(|before| !has_letters(before))
}

fn has_letters(text: &str) -> bool {
    text.contains(char::is_alphabetic)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blocks_are_found_however_they_are_typed() {
        for block in [
            "```js\r\nlet a;\r\n\r\nlet b;\r\n```",
            "````md\n```\ninner\n```\n````",
            "~~~\nlet a;\n~~~",
            "Try this: ```sh\nls -l\n```",
            "1. ```sh\n   ls -l\n   ```",
            "Run ```ls -l``` first.",
            "Type ``` to open a block.",
            "    let a;\n\n\tlet b;",
        ] {
            let text = format!("<details>\n\n{block}\nAfter.\n    Still prose.");
            assert_eq!(blocks(&text, |block| block != Block::Text), [block]);
        }
    }

    #[test]
    fn a_fence_that_is_never_closed_runs_to_the_end() {
        assert_eq!(blocks("See:\n```\na\nb", |block| block == Block::Fenced), ["```\na\nb"]);
    }
}
