//! The SQLite archive: every original that has left the prompt, and each conversation's fold.
//!
//! Originals are reached only through a [`ConversationId`], so one conversation cannot read
//! another's. A write is committed when its method returns, and survives the process being killed.

mod comparisons;
mod conversations;
mod messages;
mod originals;
mod results;
mod retention;

use std::fs::{DirBuilder, OpenOptions};
use std::path::Path;
use std::time::Duration;

use rusqlite::{Connection, TransactionBehavior};

use crate::error::{Error, Result};
pub(crate) use comparisons::*;
pub use conversations::ConversationSummary;
pub(crate) use conversations::{Conversation, ConversationId, LastCall};
pub(crate) use messages::{Identity, NewMessage};
pub(crate) use originals::{Lookup, Original};
pub(crate) use results::NewResult;
pub(crate) use retention::Retention;

const FORMAT: u32 = 1;
/// Another process holds the write lock for milliseconds. Past this, the turn goes on without us.
const LOCK_PATIENCE: Duration = Duration::from_millis(500);

/// One open archive.
pub(crate) struct Archive {
    db: Connection,
}

impl Archive {
    /// Opens the file, or creates it so that only its owner can read it.
    pub fn open(path: &Path) -> Result<Self> {
        let unavailable = |cause: String| Error::ArchiveUnavailable { path: path.into(), cause };
        create_private(path).map_err(|error| unavailable(error.to_string()))?;
        match Connection::open(path).and_then(Self::prepare) {
            Ok((archive, FORMAT)) => Ok(archive),
            Ok((_, found)) => Err(Error::ArchiveTooNew { path: path.into(), found }),
            Err(error) => Err(unavailable(error.to_string())),
        }
    }

    /// An archive that never touches the disk.
    pub fn in_memory() -> Result<Self> {
        Ok(Self::prepare(Connection::open_in_memory()?)?.0)
    }

    /// Proves that a write would succeed, and gives the archive's size in bytes.
    pub fn check(&self) -> Result<u64> {
        self.db.pragma_update(None, "user_version", FORMAT)?;
        self.bytes_used()
    }

    fn prepare(mut db: Connection) -> rusqlite::Result<(Self, u32)> {
        db.busy_timeout(LOCK_PATIENCE)?;
        db.set_transaction_behavior(TransactionBehavior::Immediate);
        db.set_prepared_statement_cache_capacity(32);
        db.execute_batch(
            "PRAGMA auto_vacuum = INCREMENTAL;
             PRAGMA journal_mode = WAL;
             PRAGMA journal_size_limit = 4194304;
             PRAGMA synchronous = NORMAL;
             PRAGMA foreign_keys = ON;
             PRAGMA secure_delete = ON;
             PRAGMA temp_store = MEMORY;",
        )?;
        let transaction = db.transaction()?;
        let mut format = transaction.pragma_query_value(None, "user_version", |row| row.get(0))?;
        if format == 0 {
            format = FORMAT;
            transaction.execute_batch(include_str!("schema.sql"))?;
            transaction.pragma_update(None, "user_version", format)?;
        }
        transaction.commit()?;
        Ok((Self { db }, format))
    }
}

/// Creates `folder`, if it is missing, for its owner alone.
pub(crate) fn create_private_folder(folder: &Path) -> std::io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)
}

/// SQLite gives its side files the mode of the main one.
pub(crate) fn create_private(path: &Path) -> std::io::Result<()> {
    path.parent().map_or(Ok(()), create_private_folder)?;
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    // Never open an existing file: closing it would release SQLite's locks on it.
    match options.write(true).create_new(true).open(path) {
        Err(error) if error.kind() != std::io::ErrorKind::AlreadyExists => Err(error),
        _ => Ok(()),
    }
}
