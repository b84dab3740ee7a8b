//! The names under which the model can ask for an original.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;
use std::sync::LazyLock;

use regex::Regex;

use crate::conversation::Role;
use crate::error::Error;

/// An archived original, within one conversation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reference {
    /// `T7`: a message of the history.
    Message(u32),
    /// `R7`: a tool result as it was before it was reduced.
    Result(u32),
}

impl fmt::Display for Reference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Message(number) => write!(f, "T{number}"),
            Self::Result(number) => write!(f, "R{number}"),
        }
    }
}

impl FromStr for Reference {
    type Err = Error;

    /// Also reads a whole tag or `ref=R7`, which models copy as they see them.
    fn from_str(text: &str) -> Result<Self, Error> {
        let name = text.trim().trim_start_matches('[').trim_start_matches("ref=");
        let name = name.split([':', ']']).next().unwrap_or_default();
        match name.split_at_checked(1).map(|(kind, number)| (kind, number.parse())) {
            Some(("T" | "t", Ok(number))) => Ok(Self::Message(number)),
            Some(("R" | "r", Ok(number))) => Ok(Self::Result(number)),
            _ => Err(Error::Recall(format!(
                "{:?} is not a reference. Give one such as T7 or R7, or search with a query",
                crate::text::clip(text, 40)
            ))),
        }
    }
}

/// How the digest and recall introduce an original: `[T7:tool|18k|error]`.
#[derive(Clone, Debug)]
pub(crate) struct Tag {
    pub reference: Reference,
    pub role: Role,
    /// The original's length in characters.
    pub chars: usize,
    pub flags: Vec<&'static str>,
}

impl fmt::Display for Tag {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[{}:{}|", self.reference, self.role)?;
        match self.chars {
            chars @ ..1_000 => write!(f, "{chars}c")?,
            chars @ ..9_950 => write!(f, "{:.1}k", chars as f64 / 1e3)?,
            chars => write!(f, "{}k", (chars + 500) / 1_000)?,
        }
        if !self.flags.is_empty() {
            write!(f, "|{}", self.flags.join(","))?;
        }
        f.write_str("]")
    }
}

/// The UTC date of a timestamp in milliseconds, shown beside tags. One from before 1990 was in
/// some other unit, and has none.
pub(crate) fn date_of(timestamp: i64) -> Option<jiff::civil::Date> {
    let instant = jiff::Timestamp::from_millisecond(timestamp).ok()?;
    Some(jiff::tz::Offset::UTC.to_datetime(instant).date()).filter(|date| date.year() >= 1990)
}

/// Quoted text with its imitations of a tag, of the digest's frame and of the host's own
/// delimiters spoiled, so that it cannot pass for somebody else's words.
pub(crate) fn defuse(text: &str) -> Cow<'_, str> {
    static IMITATION: LazyLock<Regex> = LazyLock::new(|| {
        let pattern =
            r"(?-u)\[([TR]\d+:[a-z]+[|\]])|<(\s*/?\s*(?i:conversation-record))|<<<([A-Z_]{3})";
        Regex::new(pattern).expect("the pattern is valid")
    });
    IMITATION.replace_all(text, "‹$1$2$3")
}
