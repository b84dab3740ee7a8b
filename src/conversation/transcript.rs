//! Reads a saved conversation, however it was saved and even if it was still being written.

use std::borrow::Cow;
use std::fmt;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::{Deserializer, Value};

use crate::error::{Error, Result};

/// Twenty times a history of two million tokens.
const LIMIT_MB: usize = 200;

/// The top-level values of a JSON or JSON Lines file.
#[derive(Debug)]
pub struct Transcript {
    /// Messages, lists of them, or the entries of a host's log.
    pub records: Vec<Value>,
    /// The last line, if it is unfinished and so is not among the records.
    pub cut_off: Option<CutOff>,
}

/// An unfinished last line. It displays as a note for the user.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CutOff {
    /// Its number, from 1.
    pub line: usize,
}

impl fmt::Display for CutOff {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the file is cut off at line {}, and was read up to there", self.line)
    }
}

impl Transcript {
    /// Reads UTF-8, or UTF-16 with a byte-order mark.
    pub fn read(bytes: &[u8]) -> Result<Self> {
        if bytes.len() > LIMIT_MB << 20 {
            return Err(Error::TooLarge { limit_mb: LIMIT_MB });
        }
        let text = decode(bytes)?;
        let text = mend_surrogates(text.trim_end());
        if text.is_empty() {
            return Err(Error::Transcript("the input is empty".into()));
        }
        let last_line = text.rfind('\n').map_or(0, |at| at + 1);
        let mut records = Vec::new();
        let mut stream = Deserializer::from_str(&text).into_iter();
        while let Some(record) = stream.next() {
            match record {
                Ok(record) => records.push(record),
                Err(error)
                    if error.is_eof()
                        && !records.is_empty()
                        && stream.byte_offset() >= last_line =>
                {
                    return Ok(Self { records, cut_off: Some(CutOff { line: error.line() }) });
                }
                Err(error) => return Err(Error::Transcript(format!("invalid JSON: {error}"))),
            }
        }
        Ok(Self { records, cut_off: None })
    }

    /// The messages in a JSON array, in an object's `messages`, or in JSON Lines.
    pub fn into_messages(self) -> Result<Vec<Value>> {
        let mut messages = Vec::new();
        for mut record in self.records {
            match record.get_mut("messages").map(Value::take).unwrap_or(record) {
                Value::Array(items) => messages.extend(items),
                message => messages.push(message),
            }
        }
        check_messages(&messages)?;
        Ok(messages)
    }
}

/// The messages of a transcript that must be whole, for a caller that has no way to give a note.
pub fn read_transcript(bytes: &[u8]) -> Result<Vec<Value>> {
    let transcript = Transcript::read(bytes)?;
    match transcript.cut_off {
        Some(CutOff { line }) => Err(Error::Transcript(format!("it is cut off at line {line}"))),
        None => transcript.into_messages(),
    }
}

/// Refuses, by its number, the first of `messages` that is no message at all.
pub fn check_messages(messages: &[Value]) -> Result<()> {
    match messages.iter().enumerate().find_map(|(index, json)| Some((index, flaw(json)?))) {
        Some((index, cause)) => Err(Error::Message { number: index + 1, cause: cause.into() }),
        None => Ok(()),
    }
}

fn flaw(message: &Value) -> Option<&'static str> {
    if !message.is_object() {
        Some("it is not an object")
    } else if !message["role"].is_string() {
        Some("it has no \"role\"")
    } else {
        None
    }
}

/// The decoder is not told that the input ends, since a cut may fall inside a character.
fn decode(bytes: &[u8]) -> Result<String> {
    let mut decoder = encoding_rs::UTF_8.new_decoder();
    let room = decoder.max_utf8_buffer_length(bytes.len()).unwrap_or_default();
    let mut text = String::with_capacity(room);
    match decoder.decode_to_string(bytes, &mut text, false) {
        (_, _, false) => Ok(text),
        (_, _, true) => Err(Error::Transcript("the text is not UTF-8: save it as UTF-8".into())),
    }
}

/// A host written in JavaScript that shortens a text can leave half of an emoji in its log.
pub(crate) fn mend_surrogates(json: &str) -> Cow<'_, str> {
    static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
        let (high, low) = (r"\\ud[89ab][0-9a-f]{2}", r"\\ud[c-f][0-9a-f]{2}");
        Regex::new(&format!(r"(?i)\\\\|{high}{low}|(?<half>{high}|{low})"))
            .expect("the pattern is valid")
    });
    if !json.contains(r"\ud") && !json.contains(r"\uD") {
        return json.into();
    }
    ESCAPE.replace_all(json, |escape: &Captures| {
        escape.name("half").map_or(&escape[0], |_| r"\ufffd").to_owned()
    })
}
