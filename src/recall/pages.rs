//! An original, or some of its lines, a page at a time.
//!
//! An answer is one line of heading and then the original's exact bytes, so pages join to it.

use std::ops::Range;

use super::{heading, turn_to};
use crate::archive::Original;
use crate::error::{Error, Result};

/// On small windows the host cuts a result at 16,000 characters.
const PAGE_BYTES: usize = 15_000;

pub(super) fn show(original: &Original, lines: Option<&str>, page: usize) -> Result<String> {
    let text = original.text.as_str();
    let wanted = lines.map_or(Ok(0..text.len()), |lines| bytes_of_lines(text, lines))?;
    let pages = paginate(text, wanted);
    let shown = turn_to(&pages, page)?.clone();

    let line_at =
        |offset: usize| 1 + memchr::memchr_iter(b'\n', &text.as_bytes()[..offset]).count();
    let mut heading = heading(original);
    if shown.len() < text.len() {
        let (first, last) = (line_at(shown.start), line_at(shown.end - 1));
        heading += &format!(", lines {first}-{last} of {}", text.lines().count());
    }
    if pages.len() > 1 {
        heading += &format!(", page {page} of {}", pages.len());
    }
    Ok(format!("{heading}\n{}", &text[shown]))
}

/// Pages end at a line's end, unless that would leave them less than half full.
fn paginate(text: &str, wanted: Range<usize>) -> Vec<Range<usize>> {
    let mut pages = Vec::new();
    let mut start = wanted.start;
    while wanted.end - start > PAGE_BYTES {
        let full = &text[start..text.floor_char_boundary(start + PAGE_BYTES)];
        let length =
            full.rfind('\n').filter(|&at| at > PAGE_BYTES / 2).map_or(full.len(), |at| at + 1);
        pages.push(start..start + length);
        start += length;
    }
    pages.push(start..wanted.end);
    pages
}

fn bytes_of_lines(text: &str, lines: &str) -> Result<Range<usize>> {
    let (first, last) = parse_lines(lines).ok_or_else(|| {
        let lines = crate::text::clip(lines, 40);
        Error::Recall(format!("{lines:?} is not a range of lines. Give one such as \"120-180\""))
    })?;
    let mut lengths = text.split_inclusive('\n').map(str::len);
    let start: usize = lengths.by_ref().take(first - 1).sum();
    match lengths.take(last - first + 1).sum::<usize>() {
        0 => Err(Error::Recall(format!(
            "there is no line {first}: the last is {}",
            text.lines().count()
        ))),
        length => Ok(start..start + length),
    }
}

/// Reads `120-180`, `120`, or `120-` for all the rest.
fn parse_lines(lines: &str) -> Option<(usize, usize)> {
    let (first, last) = lines.split_once(['-', '–', ':']).unwrap_or((lines, lines));
    let first = first.trim().parse::<usize>().ok()?.max(1);
    let last = if last.trim().is_empty() { usize::MAX } else { last.trim().parse().ok()? };
    (first <= last).then_some((first, last))
}
