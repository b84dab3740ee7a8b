//! A SQLite file that only its owner can read, with a format version.
//!
//! A file in a newer format is never written to, and a damaged one is never overwritten.

use std::fs;
use std::io;
use std::ops::{Deref, DerefMut};
use std::path::{Path, PathBuf};
use std::time::Duration;

use rusqlite::{Connection, ErrorCode, OpenFlags, TransactionBehavior};

/// Another process holds the write lock for milliseconds. Past this, the turn goes on without us.
const LOCK_PATIENCE: Duration = Duration::from_millis(500);

const PRAGMAS: &str = "
    PRAGMA journal_mode = WAL;
    PRAGMA journal_size_limit = 4194304;
    PRAGMA synchronous = NORMAL;
    PRAGMA foreign_keys = ON;
    PRAGMA secure_delete = ON;
    PRAGMA temp_store = MEMORY;";

/// Why a file cannot be used.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each variant's message is its documentation")]
pub enum DatabaseError {
    #[error(
        "cannot open {path}: {cause}. Make it and its folder writable, and check the free disk space"
    )]
    Unavailable { path: PathBuf, cause: String },

    #[error("{path} is damaged. The next turn sets it aside and starts a new one")]
    Damaged { path: PathBuf },

    #[error("{path} has format {found}, which is newer than this version. Upgrade TokenRanger")]
    TooNew { path: PathBuf, found: u32 },
}

/// An open connection, in the latest format.
pub(crate) struct Database {
    connection: Connection,
    /// The file's path and identity when it was opened.
    file: Option<(PathBuf, Option<FileId>)>,
}

impl Database {
    /// Opens or creates the file. Each of the `migrations` takes it to the next format.
    pub fn open(path: &Path, migrations: &[&str]) -> Result<Self, DatabaseError> {
        let unavailable = |cause| DatabaseError::Unavailable { path: path.into(), cause };
        // SQLite gives its side files the mode of the main one.
        crate::private::create(path).map_err(|error| unavailable(error.to_string()))?;
        let file = Some((path.into(), file_id(path)));
        let opened = Connection::open(path)
            .and_then(|mut connection| Ok((migrate(&mut connection, migrations)?, connection)));
        match opened {
            Ok((found, _)) if found as usize > migrations.len() => {
                Err(DatabaseError::TooNew { path: path.into(), found })
            }
            Ok((_, connection)) => Ok(Self { connection, file }),
            Err(error) if is_damage(&error) => Err(DatabaseError::Damaged { path: path.into() }),
            Err(error) => Err(unavailable(error.to_string())),
        }
    }

    /// One that never touches the disk.
    pub fn in_memory(migrations: &[&str]) -> rusqlite::Result<Self> {
        let mut connection = Connection::open_in_memory()?;
        migrate(&mut connection, migrations)?;
        Ok(Self { connection, file: None })
    }

    /// Whether the file has been deleted or replaced. SQLite would go on writing to the old one.
    pub fn has_moved(&self) -> bool {
        self.file.as_ref().is_some_and(|(path, opened)| file_id(path) != *opened)
    }
}

impl Deref for Database {
    type Target = Connection;

    fn deref(&self) -> &Connection {
        &self.connection
    }
}

impl DerefMut for Database {
    fn deref_mut(&mut self) -> &mut Connection {
        &mut self.connection
    }
}

/// Gives the format that the file had.
fn migrate(connection: &mut Connection, migrations: &[&str]) -> rusqlite::Result<u32> {
    let format = |connection: &Connection| -> rusqlite::Result<u32> {
        connection.pragma_query_value(None, "user_version", |row| row.get(0))
    };
    connection.busy_timeout(LOCK_PATIENCE)?;
    connection.set_transaction_behavior(TransactionBehavior::Immediate);
    connection.set_prepared_statement_cache_capacity(32);
    let found = format(connection)?;
    if found == 0 {
        connection.pragma_update(None, "auto_vacuum", "INCREMENTAL")?;
    }
    if found as usize <= migrations.len() {
        connection.execute_batch(PRAGMAS)?;
    }
    if (found as usize) < migrations.len() {
        // Read again under the lock, as another process may have been first.
        let transaction = connection.transaction()?;
        for (next, script) in (1..).zip(migrations).skip(format(&transaction)? as usize) {
            transaction.execute_batch(script)?;
            transaction.pragma_update(None, "user_version", next)?;
        }
        transaction.commit()?;
    }
    Ok(found)
}

pub(crate) fn is_damage(error: &rusqlite::Error) -> bool {
    matches!(error.sqlite_error_code(), Some(ErrorCode::DatabaseCorrupt | ErrorCode::NotADatabase))
}

/// Renames a file that no connection has open, if it is damaged, and gives its new path.
pub(crate) fn set_aside_if_damaged(path: &Path) -> io::Result<Option<PathBuf>> {
    // Checked anew: the file that was found damaged may have been replaced since.
    let verdict = Connection::open_with_flags(path, OpenFlags::SQLITE_OPEN_READ_ONLY)
        .and_then(|file| file.query_row("PRAGMA integrity_check(1)", [], |row| row.get(0)));
    if !verdict.map_or_else(|error| is_damage(&error), |verdict: String| verdict != "ok") {
        return Ok(None);
    }
    let beside = |path: &Path, suffix| {
        let mut name = path.as_os_str().to_owned();
        name.push(suffix);
        name
    };
    let aside =
        path.with_added_extension(format!("damaged-{}", jiff::Timestamp::now().as_microsecond()));
    // Its log holds the latest writes, and must not be applied to the next file.
    for suffix in ["-wal", "-shm", ""] {
        match fs::rename(beside(path, suffix), beside(&aside, suffix)) {
            Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
            _ => {}
        }
    }
    Ok(Some(aside))
}

type FileId = (u64, u64);

#[cfg(unix)]
fn file_id(path: &Path) -> Option<FileId> {
    use std::os::unix::fs::MetadataExt;
    fs::metadata(path).ok().map(|file| (file.dev(), file.ino()))
}

/// Elsewhere an open file can be neither deleted nor replaced.
#[cfg(not(unix))]
fn file_id(_: &Path) -> Option<FileId> {
    None
}
