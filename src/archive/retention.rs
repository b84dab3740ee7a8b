//! Keeps the archive within its age limit and size cap.
//!
//! An ended conversation is deleted. An open one loses its text and keeps its numbers, so that an
//! expired reference can say so and is never given to something else.

use rusqlite::{OptionalExtension, params};

use super::{Archive, ConversationId};
use crate::error::Result;

// Rows are replaced, because a page whose rows only shrink is not given back.
const EXPIRE_MESSAGES: &str = "
    REPLACE INTO messages (conversation, number, identity, at, rewound)
    SELECT conversation, number, identity, at, rewound FROM messages";
const EXPIRE_RESULTS: &str = "
    REPLACE INTO results (conversation, number, call_id, at, rewound)
    SELECT conversation, number, call_id, at, rewound FROM results";

/// About the most that SQLite lets its write-ahead log grow to.
const LOG_BYTES: u64 = 5 << 20;

/// The limits to keep to.
pub(crate) struct Retention {
    pub max_bytes: u64,
    /// A conversation last active before this time is too old.
    pub cutoff: i64,
}

impl Archive {
    /// Takes ended conversations, then the longest idle, and last the oldest results of `active`.
    pub fn retain(&mut self, limits: &Retention, active: ConversationId) -> Result<()> {
        let mut freed = false;
        loop {
            let is_full = self.bytes_used()? > limits.max_bytes;
            match self.next_to_go(active, if is_full { i64::MAX } else { limits.cutoff })? {
                Some((id, true)) => {
                    _ = self.db.execute("DELETE FROM conversations WHERE id = ?", [id.0])?
                }
                Some((id, false)) => self.expire(id)?,
                None if is_full && self.expire_oldest_result(active)? => {}
                None => break,
            }
            freed = true;
        }
        if freed || self.bytes_used()? + LOG_BYTES > limits.max_bytes {
            self.release_space()?;
        }
        Ok(())
    }

    pub(super) fn bytes_used(&self) -> Result<u64> {
        let sql = "SELECT (page_count - freelist_count) * page_size
                   FROM pragma_page_count, pragma_freelist_count, pragma_page_size";
        let bytes: i64 = self.db.prepare_cached(sql)?.query_row([], |row| row.get(0))?;
        Ok(bytes.unsigned_abs())
    }

    /// Shrinks the file, and empties the write-ahead log of the deleted text.
    pub(super) fn release_space(&self) -> Result<()> {
        // The vacuum frees a page for each row that is read from it.
        self.db.pragma_query(None, "incremental_vacuum", |_| Ok(()))?;
        Ok(self.db.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")?)
    }

    fn next_to_go(
        &self,
        active: ConversationId,
        before: i64,
    ) -> Result<Option<(ConversationId, bool)>> {
        let mut query = self.db.prepare_cached(
            "SELECT id, ended FROM conversations
             WHERE (ended OR NOT expired) AND id != ? AND last_active_at < ?
             ORDER BY ended DESC, last_active_at LIMIT 1",
        )?;
        let next = query.query_row(params![active.0, before], |row| {
            Ok((ConversationId(row.get(0)?), row.get(1)?))
        });
        Ok(next.optional()?)
    }

    fn expire(&mut self, id: ConversationId) -> Result<()> {
        let transaction = self.db.transaction()?;
        for sql in [
            &format!("{EXPIRE_MESSAGES} WHERE conversation = ?"),
            &format!("{EXPIRE_RESULTS} WHERE conversation = ?"),
            "DELETE FROM folds WHERE conversation = ?",
            "DELETE FROM summaries WHERE conversation = ?",
            "UPDATE conversations SET expired = 1 WHERE id = ?",
        ] {
            transaction.execute(sql, [id.0])?;
        }
        Ok(transaction.commit()?)
    }

    fn expire_oldest_result(&self, id: ConversationId) -> Result<bool> {
        let oldest = "WHERE conversation = ? AND original IS NOT NULL ORDER BY number LIMIT 1";
        Ok(self.db.execute(&format!("{EXPIRE_RESULTS} {oldest}"), [id.0])? > 0)
    }
}
