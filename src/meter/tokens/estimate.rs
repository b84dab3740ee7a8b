//! A quick estimate of tokens, from the classes of neighbouring characters.

use std::sync::LazyLock;

use crate::text::is_unspaced;

/// About how many tokens a current model spends on `text`, in any script.
///
/// Planning runs on every turn and cannot know the provider's tokenizer anyway, so it uses this
/// and leaves the o200k table unloaded.
pub fn estimate_tokens(text: &str) -> usize {
    // Tables, because a processor cannot predict branches on the next character.
    static TABLES: LazyLock<([Class; 128], [[u8; 8]; 8])> = LazyLock::new(|| {
        let costs = Class::ALL.map(|previous| Class::ALL.map(|class| class.cost_after(previous)));
        (std::array::from_fn(|byte| Class::of(char::from(byte as u8))), costs)
    });
    let (ascii_classes, costs) = &*TABLES;
    let mut previous = Class::Space;
    let mut hundredths = 0;
    for c in text.chars() {
        let class = ascii_classes.get(c as usize).copied().unwrap_or_else(|| Class::of(c));
        hundredths += usize::from(costs[previous as usize][class as usize]);
        previous = class;
    }
    hundredths.div_ceil(100)
}

#[derive(Clone, Copy)]
enum Class {
    Lower,
    Upper,
    Digit,
    Space,
    Newline,
    Punctuation,
    /// A letter outside ASCII, in a script that puts spaces between words.
    Foreign,
    /// A Chinese or Japanese character, an emoji or another symbol.
    Dense,
}

impl Class {
    const ALL: [Self; 8] = {
        use Class::*;
        [Lower, Upper, Digit, Space, Newline, Punctuation, Foreign, Dense]
    };

    fn of(c: char) -> Self {
        match c {
            'a'..='z' => Self::Lower,
            'A'..='Z' => Self::Upper,
            '0'..='9' => Self::Digit,
            ' ' | '\t' | '\r' => Self::Space,
            '\n' => Self::Newline,
            _ if c.is_ascii() => Self::Punctuation,
            _ if c.is_alphabetic() && !is_unspaced(c) => Self::Foreign,
            _ => Self::Dense,
        }
    }

    /// In hundredths of a token. Starting a run costs most; a tokenizer merges what continues one.
    fn cost_after(self, previous: Self) -> u8 {
        use Class::*;
        match (previous, self) {
            (Lower | Upper | Foreign, Lower) => 4,
            (Upper, Upper) | (Lower | Upper | Foreign, Foreign) => 28,
            (Punctuation, Lower | Upper) => 45,
            (Digit, Digit) => 30,
            (Space, Digit) => 170,
            (Newline, Space) => 60,
            (_, Space) | (Newline | Punctuation, Newline) => 2,
            (Punctuation, Punctuation) => 22,
            (_, Dense) => 80,
            _ => 90,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::meter::count_tokens;

    #[test]
    fn the_estimate_is_near_the_count_in_each_script() {
        for sample in [
            "The importer calls the old endpoint in two places, so I will start with the runner.",
            include_str!("estimate.rs"),
            r#"{"id": 48213, "status": "shipped", "items": [{"sku": "KB-204", "price": 59.5}]}"#,
            "请不要删除迁移目录，我们明天上午十点在会议室讨论新的发布计划。",
            "明日の会議は午前十時からです。資料を忘れないでください。",
            "Пожалуйста, не удаляйте каталог с миграциями до завтрашней встречи.",
        ] {
            let ratio = estimate_tokens(sample) as f64 / count_tokens(sample) as f64;
            assert!((0.7..1.45).contains(&ratio), "{ratio} for {sample}");
        }
    }

    #[test]
    fn han_characters_are_not_counted_as_quarters() {
        assert!(estimate_tokens(&"漢".repeat(1000)) >= 500);
    }
}
