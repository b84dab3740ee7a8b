//! Finds what a log collector put before a line's own text: a job and step, and a timestamp.

use crate::reduce::lines::Line;

/// A job's and a step's name are no longer than this together.
const MAX_LABEL_BYTES: usize = 240;

/// Where the parts of a line's prefix end. Both are zero for a line with no timestamp.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Prefix {
    /// The end of the `job<tab>step<tab>` that `gh run view --log` prints.
    pub label_end: usize,
    /// The end of the timestamp and of the space after it.
    pub end: usize,
}

impl Prefix {
    /// Each line's prefix. Where few lines start with a time, it is part of what they say.
    pub fn of_each(lines: &[Line]) -> Vec<Self> {
        let mut prefixes: Vec<_> = lines.iter().map(|line| Self::of(&line.text)).collect();
        if prefixes.iter().filter(|prefix| prefix.end > 0).count() * 2 < lines.len() {
            prefixes.fill(Self::default());
        }
        prefixes
    }

    fn of(line: &str) -> Self {
        let bytes = line.as_bytes();
        let after = |label_end: usize| {
            Some(Self { label_end, end: label_end + timestamp_length(&bytes[label_end..])? })
        };
        let second_tab =
            || memchr::memchr_iter(b'\t', &bytes[..bytes.len().min(MAX_LABEL_BYTES)]).nth(1);
        after(0).or_else(|| after(second_tab()? + 1)).unwrap_or_default()
    }
}

/// The length of `2026-01-02T03:04:05.678Z `, `[03:04:05] ` and the like.
fn timestamp_length(line: &[u8]) -> Option<usize> {
    let rest = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
    let bracketed = rest.strip_prefix(b"[");
    let rest = bracketed.unwrap_or(rest);
    let rest = [b"0000-00-00T", b"0000-00-00 ", b"0000/00/00 "]
        .into_iter()
        .find_map(|date| strip_form(rest, date))
        .unwrap_or(rest);
    let rest = strip_form(rest, b"00:00:00")?;
    let fraction_and_zone =
        rest.iter().take_while(|byte| matches!(byte, b'0'..=b':' | b'+'..=b'.' | b'Z')).count();
    let rest = &rest[fraction_and_zone..];
    let rest = if bracketed.is_some() { rest.strip_prefix(b"]")? } else { rest };
    match rest {
        [] => Some(line.len()),
        [b' ' | b'\t', text @ ..] => Some(line.len() - text.len()),
        _ => None,
    }
}

/// Strips text of the given form, in which `0` stands for any digit.
fn strip_form<'a>(text: &'a [u8], form: &[u8]) -> Option<&'a [u8]> {
    let (head, rest) = text.split_at_checked(form.len())?;
    let fits =
        |(byte, wanted): (&u8, &u8)| byte == wanted || (*wanted == b'0' && byte.is_ascii_digit());
    head.iter().zip(form).all(fits).then_some(rest)
}
