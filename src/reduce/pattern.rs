//! The pattern language of exemptions and rules: literal text in which `*` stands for any text.
//!
//! A pattern matches in linear time, whoever wrote it.

use memchr::memmem::Finder;

/// A pattern that must match the whole of a text.
#[derive(Debug, Clone)]
pub(crate) struct Pattern {
    source: String,
    /// The lengths of the text before the first star and after the last, if there is a star.
    ends: Option<(usize, usize)>,
    /// The literal parts between stars.
    middle: Vec<Finder<'static>>,
}

impl Pattern {
    pub fn new(source: &str) -> Self {
        let mut parts = source.split('*');
        let ends = parts.next().map(str::len).zip(parts.next_back().map(str::len));
        let middle = parts.map(|part| Finder::new(part).into_owned()).collect();
        Self { source: source.to_owned(), ends, middle }
    }

    /// The byte with which every match starts, unless the pattern starts with a star.
    pub fn first_byte(&self) -> Option<u8> {
        self.source.bytes().next().filter(|&byte| byte != b'*')
    }

    /// The byte with which every match ends, unless the pattern ends with a star.
    pub fn last_byte(&self) -> Option<u8> {
        self.source.bytes().next_back().filter(|&byte| byte != b'*')
    }

    pub fn matches(&self, text: &str) -> bool {
        let Some((head, tail)) = self.ends else { return self.source == text };
        let (source, text) = (self.source.as_bytes(), text.as_bytes());
        // Most lines differ within a byte or two, sooner than a call to `memcmp` returns.
        let has_ends = text.len() >= head + tail
            && text[..head].iter().zip(source).all(|(a, b)| a == b)
            && text.iter().rev().zip(source.iter().rev()).take(tail).all(|(a, b)| a == b);
        let pass = |at: usize, part: &Finder| {
            Some(at + part.find(&text[at..text.len() - tail])? + part.needle().len())
        };
        has_ends && self.middle.iter().try_fold(head, pass).is_some()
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
