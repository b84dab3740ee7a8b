//! Keeps abridged files by their content, and what each session was last sent.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime};
use std::{fs, io};

use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::xxh3_128;

use crate::error::{PartError, Result};
use crate::private;

const KEPT_UNUSED: Duration = Duration::from_secs(7 * 86_400);

#[derive(Clone)]
pub(super) struct Store {
    folder: Arc<Path>,
}

/// What a session was last sent.
#[derive(Serialize, Deserialize)]
pub(super) struct Sent {
    /// The hash of all its files.
    pub files: String,
    pub abridged: Vec<bool>,
    pub cached_until: i64,
}

#[derive(Debug, thiserror::Error)]
#[error("cannot write in {folder}: {cause}. Check its permissions and the free disk space")]
struct Unwritable {
    folder: String,
    cause: io::Error,
}

impl PartError for Unwritable {}

impl Store {
    pub fn new(folder: PathBuf) -> Self {
        Self { folder: folder.into() }
    }

    pub fn abridged(&self, tidied: &str, model: &str) -> Option<String> {
        let path = self.abridged_path(tidied, model);
        let file = fs::File::options().read(true).write(true).open(path).ok()?;
        file.set_modified(SystemTime::now()).ok()?;
        io::read_to_string(file).ok()
    }

    pub fn save_abridged(&self, tidied: &str, model: &str, abridged: &str) -> Result<()> {
        self.write(&self.abridged_path(tidied, model), abridged)
    }

    pub fn sent_to(&self, session_key: &str) -> Option<Sent> {
        serde_json::from_slice(&fs::read(self.sent_path(session_key)).ok()?).ok()
    }

    pub fn save_sent(&self, session_key: &str, sent: &Sent) -> Result<()> {
        self.write(&self.sent_path(session_key), &serde_json::to_string(sent)?)
    }

    fn abridged_path(&self, tidied: &str, model: &str) -> PathBuf {
        let version = env!("CARGO_PKG_VERSION");
        self.folder.join(hash(&format!("{version}\0{model}\0{tidied}")) + ".md")
    }

    fn sent_path(&self, session_key: &str) -> PathBuf {
        self.folder.join(hash(session_key) + ".json")
    }

    fn write(&self, path: &Path, text: &str) -> Result<()> {
        if !path.exists() {
            self.prune();
        }
        let unwritable = |cause| Unwritable { folder: self.folder.display().to_string(), cause };
        Ok(private::replace(path, text.as_bytes()).map_err(unwritable)?)
    }

    /// Removes the records of old sessions, and the versions of files that have since changed.
    fn prune(&self) {
        for entry in fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            let used = entry.metadata().and_then(|metadata| metadata.modified());
            if used.is_ok_and(|at| at.elapsed().is_ok_and(|age| age > KEPT_UNUSED)) {
                // One that stays is tried again before the next new file.
                _ = fs::remove_file(entry.path());
            }
        }
    }
}

pub(super) fn hash(text: &str) -> String {
    format!("{:032x}", xxh3_128(text.as_bytes()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_new_session_removes_the_records_of_old_ones() {
        let folder = tempfile::tempdir().unwrap();
        let store = Store::new(folder.path().into());
        let sent = Sent { files: String::new(), abridged: Vec::new(), cached_until: 0 };
        store.save_sent("old", &sent).unwrap();
        store.save_sent("recent", &sent).unwrap();
        let old = fs::File::options().write(true).open(store.sent_path("old")).unwrap();
        old.set_modified(SystemTime::now() - 2 * KEPT_UNUSED).unwrap();
        store.save_sent("new", &sent).unwrap();
        assert_eq!(["old", "recent"].map(|key| store.sent_to(key).is_some()), [false, true]);
    }
}
