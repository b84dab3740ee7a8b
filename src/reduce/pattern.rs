//! The pattern language of exemptions and rules: literal text in which `*` stands for any text.
//!
//! A pattern needs no compiling and matches in linear time, whoever wrote it.

/// A pattern that must match the whole of a text.
#[derive(Debug, Clone)]
pub(super) struct Pattern {
    /// The literal parts around the stars. There is always at least one.
    parts: Vec<String>,
}

impl Pattern {
    pub fn new(source: &str) -> Self {
        Self { parts: source.split('*').map(str::to_owned).collect() }
    }

    /// The byte with which every match starts, unless the pattern starts with a star.
    pub fn first_byte(&self) -> Option<u8> {
        self.parts.first()?.bytes().next()
    }

    /// The byte with which every match ends, unless the pattern ends with a star.
    pub fn last_byte(&self) -> Option<u8> {
        self.parts.last()?.bytes().next_back()
    }

    pub fn matches(&self, text: &str) -> bool {
        let [first, middle @ .., last] = self.parts.as_slice() else {
            return self.parts.first().is_some_and(|only| only == text);
        };
        let inner = text.strip_prefix(first.as_str()).and_then(|t| t.strip_suffix(last.as_str()));
        inner.is_some_and(|inner| {
            let mut parts = middle.iter();
            parts.try_fold(inner, |rest, part| Some(rest.split_once(part.as_str())?.1)).is_some()
        })
    }

    /// Matches a command or its leading words, so that `git log` covers `git log -5`.
    pub fn matches_command(&self, command: &str) -> bool {
        const LEADING_WORDS: usize = 16;
        let mut word_ends = command.match_indices(' ').take(LEADING_WORDS);
        self.matches(command) || word_ends.any(|(end, _)| self.matches(&command[..end]))
    }
}

#[cfg(test)]
mod tests {
    use super::Pattern;

    #[test]
    fn stars_stand_for_any_text() {
        assert!(Pattern::new("test * ... ok").matches("test a::b ... ok"));
        assert!(Pattern::new("*").matches(""));
        assert!(Pattern::new("a*b*c").matches("a한b🙂c"));
        assert!(!Pattern::new("ab*ba").matches("aba"));
        assert!(!Pattern::new("exec").matches("gateway_exec"));
    }

    #[test]
    fn a_command_matches_by_whole_leading_words() {
        assert!(Pattern::new("git log").matches_command("git log -5"));
        assert!(!Pattern::new("go").matches_command("gofmt -l ."));
    }
}
