//! Reading originals back, as the text that recall shows.

use rusqlite::{OptionalExtension, Row, params};

use super::{Archive, ConversationId, results};
use crate::conversation::{Message, Role, ToolResult, is_untrusted};
use crate::error::Result;
use crate::reference::{Reference, Tag};

/// A message or an unreduced result.
pub(crate) struct Original {
    pub tag: Tag,
    pub at: i64,
    pub sender: Option<String>,
    pub text: String,
}

impl Original {
    /// Whether it has a place among the messages. An unreduced result has none.
    pub fn is_message(&self) -> bool {
        matches!(self.tag.reference, Reference::Message(_))
    }
}

/// What became of a reference.
pub(crate) enum Lookup {
    Found(Original),
    Expired,
    Rewound,
    Unknown,
}

const MESSAGES: &str =
    "SELECT 'T', number, at, rewound, original FROM messages WHERE conversation = ?1";
const RESULTS: &str =
    "SELECT 'R', number, at, rewound, original FROM results WHERE conversation = ?1";

impl Archive {
    /// A message comes back whole: with the originals of its results in place of their reductions.
    pub fn original(&self, id: ConversationId, reference: Reference) -> Result<Lookup> {
        let (rows, number) = match reference {
            Reference::Message(number) => (MESSAGES, number),
            Reference::Result(number) => (RESULTS, number),
        };
        let restore =
            |result: &mut ToolResult| results::replace(&self.db, id, result, |original| original);
        let mut query = self.db.prepare_cached(&format!("{rows} AND number = ?2"))?;
        let found =
            query.query_row(params![id.0, number], |row| Ok(lookup(row, restore))).optional()?;
        found.unwrap_or(Ok(Lookup::Unknown))
    }

    /// Everything that can be recalled: the messages in order, then the unreduced results. Of a
    /// reduced result only the latter is given.
    pub fn originals(&self, id: ConversationId) -> Result<Vec<Original>> {
        let omit_if_reduced =
            |result: &mut ToolResult| results::replace(&self.db, id, result, |_| "");
        let mut originals = Vec::new();
        for rows in [MESSAGES, RESULTS] {
            let mut query = self.db.prepare_cached(&format!("{rows} ORDER BY number"))?;
            for found in query.query_and_then([id.0], |row| lookup(row, omit_if_reduced))? {
                if let Lookup::Found(original) = found? {
                    originals.push(original);
                }
            }
        }
        Ok(originals)
    }
}

fn lookup(row: &Row, change_result: impl Fn(&mut ToolResult) -> Result<()>) -> Result<Lookup> {
    let (kind, number, at, rewound, stored): (String, u32, i64, bool, Option<String>) =
        row.try_into()?;
    let (reference, role, sender, text) = match stored {
        _ if rewound => return Ok(Lookup::Rewound),
        None => return Ok(Lookup::Expired),
        Some(text) if kind == "R" => (Reference::Result(number), Role::Tool, None, text),
        Some(json) => {
            let mut message = Message::read(&serde_json::from_str(&json)?);
            message.results.iter_mut().try_for_each(change_result)?;
            let text = message.full_text();
            (Reference::Message(number), message.role, message.sender, text)
        }
    };
    let flags = Vec::from_iter(is_untrusted(&text).then_some("untrusted"));
    let tag = Tag { reference, role, chars: text.chars().count(), flags };
    Ok(Lookup::Found(Original { tag, at, sender, text }))
}
