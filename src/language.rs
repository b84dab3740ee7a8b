//! Evidence that a text is English, or is not. A statistical guess is too unsure of a few words,
//! and blind to one foreign line in an English file.

use std::sync::LazyLock;

use rustc_hash::FxHashSet;

use crate::text::{is_filler, words};

/// Common words of the languages that are written in the Latin alphabet, and not of English.
const FOREIGN_WORDS: &str = "
    der das und nicht nie ist eine einen mit ich du bitte immer sind auf wie alles mach
    el los las que una por para este esta siempre nunca es
    le les une avec pour dans est pas vous toujours jamais
    il che di della sempre sono uma nao voce os
    het een niet altijd nooit och inte ikke og jest oraz yang tidak untuk bir";

/// Whether `text` has a small word that only English has.
pub fn has_english(text: &str) -> bool {
    const SHARED: &[&str] = &["also", "all", "had", "has", "her", "was", "will", "over"];
    words(text).any(|word| word.len() > 2 && is_filler(word) && !SHARED.contains(&word))
}

/// Whether `text` has a word of another language. A name such as José is none.
pub fn has_foreign(text: &str) -> bool {
    static FOREIGN: LazyLock<FxHashSet<&str>> =
        LazyLock::new(|| FOREIGN_WORDS.split_whitespace().collect());
    text.split(|c: char| c.is_whitespace() || c == '*').any(|token| {
        let word = token.trim_matches(|c: char| !c.is_alphanumeric());
        if word.is_ascii() {
            FOREIGN.contains(word)
        } else {
            let is_name = word.starts_with(char::is_uppercase);
            let is_foreign =
                |c: char| c.is_alphabetic() && !c.is_ascii() && (!is_name || c > '\u{24F}');
            word.chars().any(is_foreign)
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn one_word_tells_but_a_name_does_not() {
        for text in
            ["Schick Anna eine Mail", "Apaga las luces", "Ask 老板 first", "Проверь", "très bien"]
        {
            assert!(has_foreign(text), "{text}");
        }
        assert!(!has_foreign("Ask José in Los Angeles — plot x and y at example.es ✅"));
        assert!(has_english("Ask the owner") && !has_english("Kontakte: Anna, Bernd"));
    }
}
