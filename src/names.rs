//! Finds the identifiers, paths and ids in a text.

use crate::text::humps;

const NAME_BYTES: std::ops::RangeInclusive<usize> = 5..=160;

/// The identifiers, paths and ids in `text`: what a model has to see, because it cannot guess it.
pub fn names(text: &str) -> impl Iterator<Item = &str> {
    let is_inside = |c: char| {
        c.is_ascii_alphanumeric() || matches!(c, '_' | '.' | '-' | '/' | '@' | '%' | '\\')
    };
    text.split(move |c: char| !is_inside(c))
        .filter(|token| token.len() >= *NAME_BYTES.start())
        .flat_map(without_escapes)
        .map(|token| token.trim_end_matches(['.', '-', '/', '@']).trim_start_matches('-'))
        .map(|token| token.strip_prefix("//").or(token.strip_prefix("...")).unwrap_or(token))
        .filter(|token| token.len() <= *NAME_BYTES.end())
        .map(without_line_number)
        .filter(|token| token.len() >= *NAME_BYTES.start() && is_name(token))
}

/// A search prints a line near a hit as `main.go-41-func` or `41-func`.
fn without_line_number(token: &str) -> &str {
    let is_number = |text: &str| text.len() <= 5 && text.bytes().all(|byte| byte.is_ascii_digit());
    let ends_in_extension = |text: &str| {
        text.rsplit_once('.')
            .is_some_and(|(_, end)| end.bytes().all(|byte| byte.is_ascii_lowercase()))
    };
    let after_file =
        token.match_indices('-').map(|(at, _)| token.split_at(at)).find(|(file, rest)| {
            ends_in_extension(file) && rest[1..].split('-').next().is_some_and(is_number)
        });
    match (after_file, token.split_once('-')) {
        (Some((file, _)), _) => file,
        (None, Some((number, word)))
            if is_number(number) && word.bytes().all(|byte| byte.is_ascii_alphabetic()) =>
        {
            word
        }
        _ => token,
    }
}

/// Splits at escapes such as `\n`, whose letter is no part of the name after it.
fn without_escapes(token: &str) -> impl Iterator<Item = &str> {
    let pieces = token.split('\\').enumerate();
    pieces
        .map(|(place, piece)| piece.strip_prefix(['n', 't']).filter(|_| place > 0).unwrap_or(piece))
}

fn is_name(token: &str) -> bool {
    let bytes = token.as_bytes();
    let digits = bytes.iter().filter(|byte| byte.is_ascii_digit()).count();
    let letters = bytes.iter().filter(|byte| byte.is_ascii_alphabetic()).count();
    if letters == 0 {
        return digits >= 6 && digits == token.len();
    }
    // A measurement or a time, such as 44.0ms or 2026-05-14T18, or a format such as %05d.
    let is_figure = bytes[0].is_ascii_digit() && letters <= 2 && letters + digits < token.len();
    if is_figure || token.contains('%') {
        return false;
    }
    digits > 0 || humps(token).nth(1).is_some() || token[1..].contains(['_', '.', '/'])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_what_cannot_be_guessed() {
        let text = "Well-known: call parseRow(src/run.ts) with RETRY_LIMIT for order 48213377, e.g. at 10.5, in 44.0ms\\n.";
        assert_eq!(
            names(text).collect::<Vec<_>>(),
            ["parseRow", "src/run.ts", "RETRY_LIMIT", "48213377"]
        );
        assert_eq!(names("cmd/main.go-41-func 42-type").collect::<Vec<_>>(), ["cmd/main.go"]);
    }
}
