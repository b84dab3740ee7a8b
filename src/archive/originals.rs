//! Reading originals back, as the text that recall shows.

use rusqlite::{OptionalExtension, Row, params};

use super::{Archive, ConversationId};
use crate::conversation::{Message, Role, is_untrusted};
use crate::error::Result;
use crate::reference::{Reference, Tag};

/// A message or an unreduced result.
pub(crate) struct Original {
    pub tag: Tag,
    pub at: i64,
    pub sender: Option<String>,
    pub text: String,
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
    pub fn original(&self, id: ConversationId, reference: Reference) -> Result<Lookup> {
        let (rows, number) = match reference {
            Reference::Message(number) => (MESSAGES, number),
            Reference::Result(number) => (RESULTS, number),
        };
        let mut query = self.db.prepare_cached(&format!("{rows} AND number = ?2"))?;
        let found = query.query_row(params![id.0, number], |row| Ok(lookup(row))).optional()?;
        found.unwrap_or(Ok(Lookup::Unknown))
    }

    /// Everything that can be recalled: the messages in order, then the unreduced results.
    pub fn originals(&self, id: ConversationId) -> Result<Vec<Original>> {
        let mut originals = Vec::new();
        for rows in [MESSAGES, RESULTS] {
            let mut query = self.db.prepare_cached(&format!("{rows} ORDER BY number"))?;
            for found in query.query_and_then([id.0], lookup)? {
                if let Lookup::Found(original) = found? {
                    originals.push(original);
                }
            }
        }
        Ok(originals)
    }
}

fn lookup(row: &Row) -> Result<Lookup> {
    let (kind, number, at, rewound, stored): (String, u32, i64, bool, Option<String>) =
        row.try_into()?;
    let (reference, role, sender, text) = match stored {
        _ if rewound => return Ok(Lookup::Rewound),
        None => return Ok(Lookup::Expired),
        Some(text) if kind == "R" => (Reference::Result(number), Role::Tool, None, text),
        Some(json) => {
            let message = Message::read(&serde_json::from_str(&json)?);
            let text = message.full_text();
            (Reference::Message(number), message.role, message.sender, text)
        }
    };
    let flags = Vec::from_iter(is_untrusted(&text).then_some("untrusted"));
    let tag = Tag { reference, role, chars: text.chars().count(), flags };
    Ok(Lookup::Found(Original { tag, at, sender, text }))
}
