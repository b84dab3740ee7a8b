//! What a model made of each turn, so that it is asked only once.

use rusqlite::params;

use super::{Archive, ConversationId};
use crate::error::Result;
use crate::fold::Summary;

impl Archive {
    /// The number of each turn's last message, with its summary unless that was rejected.
    pub fn summaries(&self, id: ConversationId) -> Result<Vec<(u32, Option<Summary>)>> {
        let sql = "SELECT number, summary FROM summaries WHERE conversation = ?";
        let mut query = self.db.prepare_cached(sql)?;
        let rows = query.query_and_then([id.0], |row| {
            let json: Option<String> = row.get(1)?;
            Ok((row.get(0)?, json.as_deref().map(serde_json::from_str).transpose()?))
        })?;
        rows.collect()
    }

    /// Stores nothing if the turn's own text has gone while the model was at work.
    pub fn save_summary(
        &self,
        id: ConversationId,
        number: u32,
        summary: Option<&Summary>,
    ) -> Result<()> {
        let sql = "REPLACE INTO summaries SELECT conversation, number, ?3 FROM messages
                   WHERE conversation = ?1 AND number = ?2 AND original IS NOT NULL";
        let json = summary.map(serde_json::to_string).transpose()?;
        self.db.prepare_cached(sql)?.execute(params![id.0, number, json])?;
        Ok(())
    }
}
