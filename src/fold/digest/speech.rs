//! Notes on what the user and the agent said.

use std::sync::LazyLock;

use regex::Regex;

use super::note::{Kind, Note};
use crate::conversation::{Role, is_untrusted};
use crate::fold::Record;
use crate::text::clip;

pub(super) fn note(record: &Record) -> Option<Note> {
    let message = &record.message;
    let kind = match message.role {
        Role::User => Kind::Prompt,
        Role::Assistant if message.text.trim().is_empty() => return None,
        Role::Assistant if message.calls.is_empty() => Kind::Answer,
        Role::Assistant => Kind::Remark,
        _ => return None,
    };
    let mut tag = record.tag();
    tag.flags.extend((!message.images.is_empty()).then_some("image"));
    tag.flags.extend(is_untrusted(&message.text).then_some("untrusted"));
    let sender = message.sender.iter().map(|sender| format!("from {sender}:"));
    let images = message.images.iter().flatten().map(|path| format!("(image {})", clip(path, 200)));
    let label = sender.chain(images).collect::<Vec<_>>().join(" ");
    Some(Note::new(tag, message.timestamp, kind, label, message.text.clone()).with_prose())
}

/// Whether a sentence of small talk reads as a standing instruction or a correction.
///
/// It only matters once a chat has outgrown the digest. Until then, and wherever the agent is at
/// work, all of the user's words are kept without asking.
pub(crate) fn sets_a_rule(sentence: &str) -> bool {
    static CUES: LazyLock<Regex> = LazyLock::new(|| {
        let opening = "always|never|do not|don['’]t|stop|only|use|avoid|keep|remember|make sure|no,|actually|correction\
                       |call me|answer|reply|respond|immer|nie|niemals|toujours|jamais|siempre|nunca|sempre";
        let anywhere = "from now on|going forward|you must|you should (?:always|never)|i meant|ab jetzt\
                        |désormais|a partir de a[hg]ora|всегда|никогда|不要|必须|务必|请勿|记住|以后|必ず|ないで|今後|항상|절대";
        let pattern = format!(r"(?:^|[:;] |please )(?:{opening})(?: |,|:|$)|{anywhere}");
        Regex::new(&pattern).expect("the pattern is valid")
    });
    CUES.is_match(&sentence.to_lowercase())
}

/// Whether a sentence is mostly words, unlike a line of a log or of code that was not fenced.
pub(crate) fn is_written(sentence: &str) -> bool {
    let count = |test: fn(&char) -> bool| sentence.chars().filter(test).count();
    count(|c| c.is_alphabetic()) >= 2 * count(|c| !c.is_alphabetic() && !c.is_whitespace())
}
