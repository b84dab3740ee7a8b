//! The originals of reduced tool results, and their inheritance by forks.

use std::sync::LazyLock;

use regex::Regex;
use rusqlite::{Connection, OptionalExtension, params};

use super::{Archive, ConversationId};
use crate::conversation::ToolResult;
use crate::error::Result;
use crate::reduce::MARKER_OPENING;
use crate::reference::Reference;

pub(crate) struct NewResult<'a> {
    pub call_id: &'a str,
    pub at: i64,
    pub original: &'a str,
}

impl Archive {
    /// Stores the original, and gives what `render` makes of its reference once that is committed.
    pub fn add_result(
        &mut self,
        id: ConversationId,
        new: &NewResult,
        render: impl FnOnce(Reference) -> String,
    ) -> Result<String> {
        let transaction = self.db.transaction()?;
        let next = "UPDATE conversations SET last_result = last_result + 1 WHERE id = ? RETURNING last_result";
        let number = transaction.prepare_cached(next)?.query_row([id.0], |row| row.get(0))?;
        let shown = render(Reference::Result(number));
        transaction
            .prepare_cached(
                "INSERT INTO results (conversation, number, call_id, at, shown, original) VALUES (?, ?, ?, ?, ?, ?)",
            )?
            .execute(params![id.0, number, new.call_id, new.at, shown, new.original])?;
        transaction.commit()?;
        Ok(shown)
    }

    pub fn has_results(&self, id: ConversationId) -> Result<bool> {
        Ok(self
            .db
            .prepare_cached("SELECT 1 FROM results WHERE conversation = ?")?
            .exists([id.0])?)
    }
}

/// Makes the references in `result` work here, if it was reduced in another conversation.
///
/// Only a fork has another conversation's call id with its whole reduced text, and only for calls
/// made before the fork. The row is copied, so it outlives its first owner.
pub(super) fn inherit(db: &Connection, id: ConversationId, result: &ToolResult) -> Result<()> {
    let copy = "INSERT OR IGNORE INTO results (conversation, number, call_id, at, shown, original)
                SELECT ?1, number, call_id, at, shown, original FROM results
                WHERE call_id = ?2 AND number = ?3 AND conversation != ?1 AND instr(?4, shown)
                ORDER BY at DESC LIMIT 1";
    // Even without its original, a number that the model can see must not be given again.
    // The limit keeps a forged marker from using up the numbers.
    let reserve = "UPDATE conversations SET last_result = ?2 
                   WHERE id = ?1 AND last_result < ?2 AND ?2 < 1000000";
    for number in numbers_cited(&result.text) {
        db.prepare_cached(copy)?.execute(params![id.0, result.call_id, number, &*result.text])?;
        db.prepare_cached(reserve)?.execute(params![id.0, number])?;
    }
    Ok(())
}

/// Puts what `with` makes of each original in the place of its reduction in `result`.
pub(super) fn replace(
    db: &Connection,
    id: ConversationId,
    result: &mut ToolResult,
    with: impl Fn(&str) -> &str,
) -> Result<()> {
    let mut query = db.prepare_cached(
        "SELECT shown, original FROM results
         WHERE conversation = ? AND number = ? AND call_id = ? AND original IS NOT NULL",
    )?;
    for number in numbers_cited(&result.text) {
        let found = query.query_row(params![id.0, number, result.call_id], |row| {
            <(String, String)>::try_from(row)
        });
        if let Some((shown, original)) = found.optional()? {
            result.text = result.text.replacen(&shown, with(&original), 1).into();
        }
    }
    Ok(())
}

pub(super) fn mark_rewound(
    db: &Connection,
    id: ConversationId,
    result: &ToolResult,
    rewound: bool,
) -> Result<()> {
    let sql =
        "UPDATE results SET rewound = ? WHERE conversation = ? AND number = ? AND call_id = ?";
    for number in numbers_cited(&result.text) {
        db.prepare_cached(sql)?.execute(params![rewound, id.0, number, result.call_id])?;
    }
    Ok(())
}

fn numbers_cited(text: &str) -> Vec<u32> {
    static MARKER: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = regex::escape(MARKER_OPENING) + r"[^\]\n]*ref=R([0-9]{1,9})[ \]]";
        Regex::new(&pattern).expect("the pattern is valid")
    });
    let mut numbers: Vec<_> =
        MARKER.captures_iter(text).filter_map(|found| found[1].parse().ok()).collect();
    numbers.dedup();
    numbers
}
