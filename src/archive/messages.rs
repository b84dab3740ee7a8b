//! The history's messages, each numbered once.

use rusqlite::params;
use rustc_hash::FxHashMap;
use xxhash_rust::xxh3::xxh3_128_with_seed;

use super::{Archive, ConversationId, results};
use crate::conversation::ToolResult;
use crate::error::Result;

/// What makes a message the same one from turn to turn, wherever it stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Identity(pub(super) [u8; 16]);

impl Identity {
    /// The identities behind the host's stamps. Equal stamps are told apart by their order.
    pub fn of_each(stamps: &[String]) -> Vec<Self> {
        let mut seen = FxHashMap::<&str, u64>::default();
        let identify =
            |stamp: &str, repeat| Self(xxh3_128_with_seed(stamp.as_bytes(), repeat).to_le_bytes());
        stamps
            .iter()
            .map(|stamp| identify(stamp, *seen.entry(stamp).and_modify(|n| *n += 1).or_default()))
            .collect()
    }
}

pub(crate) struct NewMessage<'a> {
    pub identity: Identity,
    pub at: i64,
    pub json: &'a str,
    pub results: &'a [ToolResult],
}

pub(crate) struct StoredMessage {
    pub identity: Identity,
    pub number: u32,
    pub rewound: bool,
    /// `None` once it has expired.
    pub json: Option<String>,
}

impl Archive {
    /// Stores the messages and gives their numbers. One that had expired gets its old number back.
    pub fn add_messages(
        &mut self,
        id: ConversationId,
        messages: &[NewMessage],
    ) -> Result<Vec<u32>> {
        let transaction = self.db.transaction()?;
        let mut insert = transaction.prepare_cached(
            "INSERT INTO messages (conversation, number, identity, at, original)
             VALUES (?1, (SELECT ifnull(max(number), 0) + 1 FROM messages WHERE conversation = ?1), ?2, ?3, ?4)
             ON CONFLICT (conversation, identity) DO UPDATE SET original = ?4, rewound = 0
             RETURNING number",
        )?;
        let numbers = messages
            .iter()
            .map(|new| {
                insert.query_row(params![id.0, new.identity.0, new.at, new.json], |row| row.get(0))
            })
            .collect::<Result<_, _>>()?;
        drop(insert);
        for result in messages.iter().flat_map(|new| new.results) {
            results::inherit(&transaction, id, result)?;
        }
        transaction.commit()?;
        Ok(numbers)
    }

    pub fn messages(&self, id: ConversationId) -> Result<Vec<StoredMessage>> {
        let sql = "SELECT identity, number, rewound, original FROM messages WHERE conversation = ?";
        let mut query = self.db.prepare_cached(sql)?;
        let rows = query.query_map([id.0], |row| {
            Ok(StoredMessage {
                identity: Identity(row.get(0)?),
                number: row.get(1)?,
                rewound: row.get(2)?,
                json: row.get(3)?,
            })
        })?;
        Ok(rows.collect::<Result<_, _>>()?)
    }

    /// Hides a message and the originals of its results from recall, or shows them again. They
    /// are kept, since the user can go back to their branch.
    pub fn mark_rewound(
        &self,
        id: ConversationId,
        number: u32,
        results: &[ToolResult],
        rewound: bool,
    ) -> Result<()> {
        let sql = "UPDATE messages SET rewound = ? WHERE conversation = ? AND number = ?";
        self.db.prepare_cached(sql)?.execute(params![rewound, id.0, number])?;
        results.iter().try_for_each(|result| results::mark_rewound(&self.db, id, result, rewound))
    }
}
