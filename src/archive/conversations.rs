//! Starting and ending conversations, and what each remembers between turns.

use rusqlite::{OptionalExtension, params};

use super::{Archive, Identity};
use crate::error::Result;
use crate::fold::Fold;

/// The key to one conversation's rows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ConversationId(pub(super) i64);

/// A session's open conversation.
pub(crate) struct Conversation {
    pub id: ConversationId,
    /// Whether retention has taken its originals since its last turn.
    pub expired: bool,
    pub last_call: LastCall,
}

/// The latest model call, whose prompt the provider may still have cached.
#[derive(Clone, Debug, Default)]
pub(crate) struct LastCall {
    pub model: Option<String>,
    pub at: Option<i64>,
}

/// One conversation in the archive.
#[derive(Clone, Debug)]
pub struct ConversationSummary {
    /// The host's id for its session.
    pub session_id: String,
    /// The host's readable name for its session.
    pub session_key: String,
    /// When its last turn was, in milliseconds since the Unix epoch.
    pub last_active_at: i64,
    /// Whether `/new` or `/reset` has ended it.
    pub ended: bool,
    /// How many of its messages are archived.
    pub messages: u32,
}

impl Archive {
    pub fn open_conversation(&self, session_id: &str) -> Result<Option<Conversation>> {
        let sql = "SELECT id, model, last_call_at, expired FROM conversations
                   WHERE session_id = ? AND NOT ended";
        let found = self.db.prepare_cached(sql)?.query_row([session_id], |row| {
            let last_call = LastCall { model: row.get(1)?, at: row.get(2)? };
            Ok(Conversation { id: ConversationId(row.get(0)?), expired: row.get(3)?, last_call })
        });
        Ok(found.optional()?)
    }

    pub fn open_or_start_conversation(
        &self,
        session_id: &str,
        key: &str,
        now: i64,
    ) -> Result<Conversation> {
        if let Some(open) = self.open_conversation(session_id)? {
            return Ok(open);
        }
        let sql =
            "INSERT INTO conversations (session_id, session_key, last_active_at) VALUES (?, ?, ?)";
        let id =
            ConversationId(self.db.prepare_cached(sql)?.insert(params![session_id, key, now])?);
        Ok(Conversation { id, expired: false, last_call: LastCall::default() })
    }

    /// A rewind gives a session a new id. Moves the key's open conversation to that id, if there
    /// is one that shares a message with `history`.
    pub fn take_over_conversation(
        &self,
        session_id: &str,
        key: &str,
        history: &[Identity],
    ) -> Result<()> {
        let mut update = self.db.prepare_cached(
            "UPDATE conversations SET session_id = ?1 WHERE id =
             (SELECT max(id) FROM conversations WHERE session_key = ?2 AND NOT ended
              AND EXISTS (SELECT 1 FROM messages WHERE conversation = id AND identity = ?3))",
        )?;
        for identity in history {
            if update.execute(params![session_id, key, identity.0])? > 0 {
                break;
            }
        }
        Ok(())
    }

    pub fn end_conversation(&self, session_id: &str) -> Result<()> {
        let sql = "UPDATE conversations SET ended = 1 WHERE session_id = ? AND NOT ended";
        self.db.execute(sql, [session_id])?;
        Ok(())
    }

    pub fn delete_session(&self, session_id: &str, key: &str) -> Result<()> {
        let sql = "DELETE FROM conversations WHERE session_id = ? OR session_key = ?";
        self.db.execute(sql, [session_id, key])?;
        self.release_space()
    }

    pub fn note_activity(&self, id: ConversationId, last_call: &LastCall, now: i64) -> Result<()> {
        let sql =
            "UPDATE conversations SET last_active_at = ?, model = ?, last_call_at = ?, expired = 0
                   WHERE id = ?";
        self.db.prepare_cached(sql)?.execute(params![now, last_call.model, last_call.at, id.0])?;
        Ok(())
    }

    /// The host's latest summary stands for the messages numbered below this.
    pub fn summarised_below(&self, id: ConversationId) -> Result<u32> {
        let sql = "SELECT summarised_below FROM conversations WHERE id = ?";
        Ok(self.db.prepare_cached(sql)?.query_row([id.0], |row| row.get(0))?)
    }

    pub fn note_compaction(&self, id: ConversationId, first_kept: u32) -> Result<()> {
        self.db.execute(
            "UPDATE conversations SET summarised_below = ? WHERE id = ?",
            params![first_kept, id.0],
        )?;
        Ok(())
    }

    pub fn fold(&self, id: ConversationId) -> Result<Option<Fold>> {
        let sql = "SELECT fold FROM folds WHERE conversation = ?";
        let json: Option<String> = self.db.query_row(sql, [id.0], |row| row.get(0)).optional()?;
        Ok(json.as_deref().map(serde_json::from_str).transpose()?)
    }

    pub fn save_fold(&self, id: ConversationId, fold: &Fold) -> Result<()> {
        let sql = "REPLACE INTO folds (conversation, fold) VALUES (?, ?)";
        self.db.prepare_cached(sql)?.execute(params![id.0, serde_json::to_string(fold)?])?;
        Ok(())
    }

    /// Whether any conversation that has this message has been folded, as a fork's parent may have.
    pub fn was_folded_with(&self, message: &Identity) -> Result<bool> {
        let sql = "SELECT 1 FROM folds CROSS JOIN messages USING (conversation) WHERE identity = ?";
        Ok(self.db.prepare_cached(sql)?.exists([message.0])?)
    }

    /// Every conversation, the latest first.
    pub fn conversations(&self) -> Result<Vec<ConversationSummary>> {
        let mut query = self.db.prepare(
            "SELECT session_id, session_key, last_active_at, ended,
                    (SELECT count(*) FROM messages WHERE conversation = id)
             FROM conversations ORDER BY last_active_at DESC, id DESC",
        )?;
        let rows = query.query_map([], |row| {
            Ok(ConversationSummary {
                session_id: row.get(0)?,
                session_key: row.get(1)?,
                last_active_at: row.get(2)?,
                ended: row.get(3)?,
                messages: row.get(4)?,
            })
        })?;
        Ok(rows.collect::<Result<_, _>>()?)
    }
}
