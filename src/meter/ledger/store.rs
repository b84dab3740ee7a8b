//! The ledger's SQLite file. It is apart from the archive, so that neither can damage the other.

use std::path::PathBuf;

use parking_lot::Mutex;
use rusqlite::{Connection, OptionalExtension, params, params_from_iter};
use serde::{Deserialize, Serialize};

use super::{Baseline, Call, Filter, LedgerError, Stats, Totals, queries};
use crate::database::{self, Database, DatabaseError};
use crate::meter::budget;

const MIGRATIONS: &[&str] = &[include_str!("schema.sql")];
/// The oldest of each go first. Together they bound the file to a few tens of megabytes.
const CALLS_KEPT: u32 = 100_000;
const ACCOUNTS_KEPT: u32 = 1_000;

type Result<T> = std::result::Result<T, LedgerError>;

/// What a session's next turn goes on from.
#[derive(Debug, Default, Deserialize, Serialize)]
pub(crate) struct Account {
    pub baseline: Baseline,
    pub usage: Option<budget::Report>,
}

/// A ledger that opens on first use. Only a posting creates its file.
pub(crate) struct Ledger {
    path: PathBuf,
    database: Mutex<Option<Database>>,
}

impl Ledger {
    pub fn new(path: PathBuf) -> Self {
        Self { path, database: Mutex::new(None) }
    }

    pub fn stats(&self, filter: &Filter) -> Result<Stats> {
        let found = self.if_it_exists(|db| queries::stats(db, filter))?;
        Ok(found.unwrap_or_else(|| Stats { filter: filter.clone(), ..Stats::default() }))
    }

    /// The account of that session or, given none, of the one that was active last.
    pub fn account(&self, session: Option<&str>) -> Result<Option<(String, Account)>> {
        self.if_it_exists(|db| account(db, session))
    }

    /// The account that the session's next posting replaces.
    pub fn account_to_post(&self, session: &str) -> Result<Option<Account>> {
        Ok(self.mending(|db| account(db, Some(session)))?.map(|(_, account)| account))
    }

    /// Adds a turn's calls and replaces the session's account, or does neither.
    pub fn post(&self, session: &str, calls: &[Call], account: &Account, at: i64) -> Result<()> {
        let json = serde_json::to_string(account).expect("an account is plain data");
        self.mending(|db| {
            let transaction = db.transaction()?;
            calls.iter().try_for_each(|call| insert(&transaction, session, call))?;
            let replace = "REPLACE INTO accounts VALUES (?, ?, ?)";
            transaction.prepare_cached(replace)?.execute(params![session, at, json])?;
            trim(&transaction, CALLS_KEPT, ACCOUNTS_KEPT)?;
            transaction.commit()
        })
    }

    /// Removes a session's name and account. What its calls cost stays in the totals.
    pub fn forget(&self, session: &str) -> Result<()> {
        self.if_it_exists(|db| {
            db.execute("UPDATE calls SET session = NULL WHERE session = ?", [session])?;
            db.execute("DELETE FROM accounts WHERE session = ?", [session])?;
            db.execute_batch("PRAGMA wal_checkpoint(TRUNCATE)")
        })
    }

    /// A file that failed to open, or that has gone, is opened anew.
    fn with<T>(&self, work: impl FnOnce(&mut Connection) -> rusqlite::Result<T>) -> Result<T> {
        let mut slot = self.database.lock();
        let open = slot.take().filter(|database| !database.has_moved());
        let database = open.map_or_else(|| Database::open(&self.path, MIGRATIONS), Ok)?;
        match work(slot.insert(database)) {
            Err(error) if database::is_damage(&error) => {
                *slot = None;
                Err(DatabaseError::Damaged { path: self.path.clone() }.into())
            }
            outcome => Ok(outcome?),
        }
    }

    fn if_it_exists<T: Default>(
        &self,
        work: impl FnOnce(&mut Connection) -> rusqlite::Result<T>,
    ) -> Result<T> {
        if self.path.exists() { self.with(work) } else { Ok(T::default()) }
    }

    /// Sets a damaged file aside, and does the work in a new one.
    fn mending<T>(&self, work: impl Fn(&mut Connection) -> rusqlite::Result<T>) -> Result<T> {
        let outcome = self.with(&work);
        if let Err(LedgerError::Open(DatabaseError::Damaged { .. })) = outcome {
            let mut slot = self.database.lock();
            *slot = None;
            if let Ok(Some(aside)) = database::set_aside_if_damaged(&self.path) {
                drop(slot);
                tracing::warn!("the ledger was damaged, and is kept as {}", aside.display());
                return self.with(work);
            }
        }
        outcome
    }
}

/// An account that cannot be read is as none: the session starts another.
fn account(db: &Connection, session: Option<&str>) -> rusqlite::Result<Option<(String, Account)>> {
    let mut query = db.prepare_cached(match session {
        Some(_) => "SELECT session, account FROM accounts WHERE session = ?",
        None => "SELECT session, account FROM accounts ORDER BY last_active_at DESC LIMIT 1",
    })?;
    let found = query.query_row(params_from_iter(session), |row| <(_, String)>::try_from(row));
    let read = |(session, json): (_, String)| Some((session, serde_json::from_str(&json).ok()?));
    Ok(found.optional()?.and_then(read))
}

fn insert(
    db: &Connection,
    session: &str,
    Call { at, model, totals }: &Call,
) -> rusqlite::Result<()> {
    let Totals {
        reported: paid, estimated_without: without, estimated_tokens_saved_by: saved, ..
    } = totals;
    let sql = format!("INSERT INTO calls VALUES (NULL{})", ", ?".repeat(23));
    db.prepare_cached(&sql)?.execute(params![
        at,
        session,
        model,
        totals.folds,
        totals.reductions,
        totals.recalls,
        totals.output_tokens,
        paid.input.plain,
        paid.input.read,
        paid.input.written,
        paid.weighted,
        paid.dollars,
        without.input.plain.round(),
        without.input.read.round(),
        without.input.written.round(),
        without.weighted,
        without.dollars,
        saved.folds.round(),
        saved.tool_output.round(),
        saved.workspace.round(),
        saved.tool_schemas.round(),
        saved.overhead.round(),
        saved.cut_anyway.round(),
    ])?;
    Ok(())
}

fn trim(db: &Connection, calls: u32, accounts: u32) -> rusqlite::Result<()> {
    db.prepare_cached("DELETE FROM calls WHERE id <= (SELECT max(id) FROM calls) - ?")?
        .execute([calls])?;
    db.prepare_cached(
        "DELETE FROM accounts WHERE rowid IN
         (SELECT rowid FROM accounts ORDER BY last_active_at DESC LIMIT -1 OFFSET ?)",
    )?
    .execute([accounts])?;
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_calls_and_accounts_go_first() -> Result<()> {
        let folder = tempfile::tempdir().expect("a temporary folder");
        let ledger = Ledger::new(folder.path().join("ledger.sqlite"));
        for at in 1..=5 {
            let call = Call { at, model: "m".into(), totals: Totals::default() };
            ledger.post(&format!("s{at}"), &[call], &Account::default(), at)?;
        }
        ledger.with(|db| trim(db, 3, 2))?;
        let stats = ledger.stats(&Filter::default())?;
        assert_eq!((stats.total.calls, stats.first_call_at), (3, Some(3)));
        assert!(ledger.account(Some("s3"))?.is_none() && ledger.account(Some("s4"))?.is_some());
        Ok(())
    }
}
