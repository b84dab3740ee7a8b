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
mod summaries;

use std::path::Path;

use crate::database::Database;
use crate::error::Result;
pub(crate) use comparisons::*;
pub use conversations::ConversationSummary;
pub(crate) use conversations::{Conversation, ConversationId, LastCall};
pub(crate) use messages::{Identity, NewMessage};
pub(crate) use originals::{Lookup, Original};
pub(crate) use results::NewResult;
pub(crate) use retention::Retention;

const MIGRATIONS: &[&str] = &[include_str!("schema.sql"), include_str!("summaries.sql")];

/// One open archive.
pub(crate) struct Archive {
    db: Database,
}

impl Archive {
    /// Opens the file, or creates it.
    pub fn open(path: &Path) -> Result<Self> {
        Ok(Self { db: Database::open(path, MIGRATIONS)? })
    }

    /// An archive that never touches the disk.
    pub fn in_memory() -> Result<Self> {
        Ok(Self { db: Database::in_memory(MIGRATIONS)? })
    }

    /// Whether its file has been deleted or replaced.
    pub fn has_moved(&self) -> bool {
        self.db.has_moved()
    }

    /// Proves that a write would succeed, and gives the archive's size in bytes.
    pub fn check(&self) -> Result<u64> {
        self.db.pragma_update(None, "user_version", MIGRATIONS.len() as u32)?;
        self.bytes_used()
    }
}
