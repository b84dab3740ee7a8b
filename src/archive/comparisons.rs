//! Originals beside their compressed forms, for the operator to look at.

use rusqlite::{OptionalExtension, params};

use super::{Archive, ConversationId};
use crate::conversation::{Call, Message};
use crate::error::Result;

/// A tool result that was reduced, and whose original is still there.
pub(crate) struct ReducedResult {
    /// The call that it answers, once its turn has been archived.
    pub call: Option<Call>,
    pub shown: String,
}

impl Archive {
    /// The conversation that a session had last, even if that has ended.
    pub fn latest_conversation(&self, session_key: &str) -> Result<Option<ConversationId>> {
        let sql = "SELECT id FROM conversations WHERE session_key = ?
                   ORDER BY last_active_at DESC, id DESC LIMIT 1";
        let id = self.db.query_row(sql, [session_key], |row| row.get(0)).optional()?;
        Ok(id.map(ConversationId))
    }

    /// The numbers of the results that [`Archive::reduced_result`] has, the latest first.
    pub fn reduced_numbers(&self, id: ConversationId) -> Result<Vec<u32>> {
        let mut query = self.db.prepare_cached(
            "SELECT number FROM results WHERE conversation = ? AND shown NOT NULL AND NOT rewound
             ORDER BY number DESC",
        )?;
        let numbers = query.query_map([id.0], |row| row.get(0))?;
        Ok(numbers.collect::<Result<_, _>>()?)
    }

    pub fn reduced_result(&self, id: ConversationId, number: u32) -> Result<Option<ReducedResult>> {
        let mut query = self.db.prepare_cached(
            "SELECT call_id, shown,
                    (SELECT original FROM messages
                     WHERE conversation = ?1 AND at <= results.at AND instr(original, call_id)
                     AND original ->> 'role' = 'assistant' ORDER BY number DESC LIMIT 1)
             FROM results WHERE conversation = ?1 AND number = ?2 AND shown NOT NULL",
        )?;
        let found = query.query_row(params![id.0, number], |row| {
            <(String, String, Option<String>)>::try_from(row)
        });
        let Some((call_id, shown, asking)) = found.optional()? else { return Ok(None) };
        let asking = asking.as_deref().map(serde_json::from_str).transpose()?;
        let calls = asking.map(|json| Message::read(&json).calls).unwrap_or_default();
        Ok(Some(ReducedResult { call: calls.into_iter().find(|call| call.id == call_id), shown }))
    }
}
