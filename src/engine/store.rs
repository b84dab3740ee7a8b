//! An archive that opens on first use, with the memories of its latest sessions.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;

use lru::LruCache;
use parking_lot::{MappedMutexGuard, Mutex, MutexGuard};

use super::memory::Memory;
use crate::archive::Archive;
use crate::database;
use crate::error::Result;

/// Any other session is read from the archive again when its turn comes.
const SESSIONS_IN_MEMORY: NonZeroUsize = NonZeroUsize::new(64).unwrap();

/// Each session has a lock of its own, so one's fold does not hold up another's turn.
pub(super) type Slot = Arc<Mutex<Option<Memory>>>;

pub(super) struct Store {
    /// `None` for an archive in memory.
    path: Option<PathBuf>,
    archive: Mutex<Option<Archive>>,
    slots: Mutex<LruCache<String, Slot>>,
}

impl Store {
    pub fn new(path: Option<PathBuf>) -> Self {
        Self {
            path,
            archive: Mutex::new(None),
            slots: Mutex::new(LruCache::new(SESSIONS_IN_MEMORY)),
        }
    }

    /// Locks the archive. One that failed to open, or whose file has gone, is opened anew.
    pub fn archive(&self) -> Result<MappedMutexGuard<'_, Archive>> {
        let mut guard = self.archive.lock();
        let archive = match guard.take().filter(|archive| !archive.has_moved()) {
            Some(archive) => archive,
            None => self.path.as_deref().map_or_else(Archive::in_memory, Archive::open)?,
        };
        Ok(MutexGuard::map(guard, |slot| slot.insert(archive)))
    }

    /// Moves a damaged archive out of the way of a new one, and gives where it now is.
    pub fn set_aside_if_damaged(&self) -> Option<PathBuf> {
        let path = self.path.as_deref()?;
        let mut archive = self.archive.lock();
        *archive = None;
        database::set_aside_if_damaged(path).ok()?
    }

    pub fn slot(&self, session_id: &str) -> Slot {
        Arc::clone(self.slots.lock().get_or_insert_ref(session_id, Slot::default))
    }

    pub fn forget(&self, session_id: &str) {
        self.slots.lock().pop(session_id);
    }
}
