//! The one entry for every caller, and the only module that knows all the parts.
//!
//! A turn is [`Engine::unseen`] and [`Engine::assemble`], then [`Engine::reduce`] for each tool
//! result, then [`Engine::commit`]. When any of them fails or panics, the fault is recorded in
//! [`Health`] and the caller sends its own text.

mod accounts;
mod background;
mod comparisons;
mod folding;
mod health;
mod memory;
pub mod middle;
mod once;
mod store;
mod turn;

use std::num::NonZeroUsize;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use lru::LruCache;
use parking_lot::{Mutex, RwLock};

use crate::archive::{ConversationSummary, NewResult};
use crate::error::{Error, Result};
use crate::recall::{RecallRequest, recall};
use crate::reduce::ToolOutput;
use crate::settings::Settings;
use accounts::Accounts;
pub use background::Background;
pub use comparisons::{Comparison, Comparisons, SideBySide};
use health::Monitor;
pub use health::{Fault, Health};
pub use once::*;
use store::Store;
pub use turn::{Assembly, Turn};

const ARCHIVE_FILE: &str = "archive.sqlite";
const SESSIONS_TRACKED: NonZeroUsize = NonZeroUsize::new(10_000).unwrap();

/// One of the host's sessions.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Session {
    /// Stays the same across `/new`, and changes with a rewind.
    pub id: String,
    /// Stays the same across both.
    pub key: String,
    /// Nothing of an incognito session reaches the disk.
    pub incognito: bool,
}

/// Where and when a tool was called.
#[derive(Clone, Debug)]
pub struct CallSite {
    /// The call's id.
    pub id: String,
    /// The folder whose project rules apply.
    pub cwd: Option<PathBuf>,
    /// Milliseconds since the Unix epoch.
    pub now: i64,
}

/// How a session's latest turn began.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Standing {
    Active,
    Off,
    NoRecallTool,
    Failed,
}

impl Standing {
    fn reason_to_skip(standing: Option<Self>) -> Option<&'static str> {
        match standing {
            Some(Self::Active) => None,
            Some(Self::Off) => Some("off"),
            Some(Self::NoRecallTool) => Some("the agent has no recall tool"),
            Some(Self::Failed) => Some("the turn began with a fault"),
            None => Some("the context engine was not called"),
        }
    }
}

/// Compresses the conversations of one host. All times are the caller's.
pub struct Engine {
    folder: PathBuf,
    settings: RwLock<Arc<Settings>>,
    on_disk: Store,
    incognito: Store,
    standings: Mutex<LruCache<String, Standing>>,
    monitor: Monitor,
    accounts: Accounts,
}

impl Engine {
    /// An engine that keeps its archive, ledger, health and user rules in `folder`. It opens nothing yet.
    pub fn new(folder: PathBuf, settings: Settings) -> Self {
        Self::with_files(Some(&folder), folder.clone(), settings)
    }

    /// An engine that reads the user's rules from `folder`, and leaves no file and no metric.
    pub fn rehearsing(folder: PathBuf, settings: Settings) -> Self {
        Self::with_files(None, folder, settings)
    }

    fn with_files(kept_in: Option<&Path>, folder: PathBuf, settings: Settings) -> Self {
        Self {
            settings: RwLock::new(Arc::new(settings)),
            on_disk: Store::new(kept_in.map(|folder| folder.join(ARCHIVE_FILE))),
            incognito: Store::new(None),
            standings: Mutex::new(LruCache::sparse(SESSIONS_TRACKED)),
            monitor: Monitor::new(kept_in),
            accounts: Accounts::new(kept_in),
            folder,
        }
    }

    /// Uses these settings from the next call on.
    pub fn configure(&self, settings: Settings) {
        *self.settings.write() = Arc::new(settings);
    }

    /// Whether a fresh tool result is worth masking for [`Engine::reduce`]. Most are small, or
    /// the text of a file. It need not be masked here, as none of it is kept or logged.
    pub fn may_reduce(&self, session: &Session, output: &ToolOutput, now: i64) -> Result<bool> {
        self.guard("reduce", now, || {
            if !self.is_active(session) {
                return Ok(false);
            }
            let skipped = once::screen_with(output, &self.settings())?;
            Ok(skipped.inspect(|reason| self.monitor.note_skip(&reason.to_string())).is_none())
        })
    }

    /// Archives a fresh tool result, which must be masked, and gives the shorter text to send.
    /// `None` leaves it as it is.
    pub fn reduce(
        &self,
        session: &Session,
        output: &ToolOutput,
        site: &CallSite,
    ) -> Result<Option<String>> {
        self.guard("reduce", site.now, || {
            if !self.is_active(session) {
                return Ok(None);
            }
            let started = Instant::now();
            let project_rules = site.cwd.iter().map(|cwd| cwd.join(".tokenranger").join("rules"));
            let rule_folders: Vec<_> =
                std::iter::once(self.folder.join("rules")).chain(project_rules).collect();
            let reduced =
                once::reduce_with(output, &self.settings(), &rule_folders, |reduction| {
                    let mut archive = self.store(session).archive()?;
                    // A new one would number its results from 1, as did those in the history.
                    let id =
                        archive.open_conversation(&session.id)?.ok_or(Error::NoConversation)?.id;
                    let new = NewResult {
                        call_id: &site.id,
                        at: site.now,
                        original: reduction.original(),
                    };
                    archive.add_result(id, &new, |reference| {
                        reduction.render(Some(&reference.to_string()))
                    })
                })?;
            match reduced.skipped {
                Some(reason) => self.monitor.note_skip(&reason.to_string()),
                None => self.monitor.update(|health| health.reductions += 1),
            }
            if let Some(text) = &reduced.text {
                self.accounts.note_cut(session, &site.id, [output.text, text], started.elapsed());
            }
            Ok(reduced.text)
        })
    }

    /// Answers the recall tool, from the session's open conversation only.
    pub fn recall(&self, session: &Session, request: &RecallRequest, now: i64) -> Result<String> {
        self.guard("recall", now, || {
            let store = self.store(session);
            let conversation = store.archive()?.open_conversation(&session.id)?;
            self.monitor.update(|health| health.recalls += 1);
            recall(|| store.archive(), conversation.map(|found| found.id), request)
        })
    }

    /// After `/new` or `/reset`: nothing that came before can be recalled.
    pub fn end_conversation(&self, session: &Session, now: i64) -> Result<()> {
        self.guard("reset", now, || {
            if session.incognito {
                return self.erase(session);
            }
            self.on_disk.archive()?.end_conversation(&session.id)
        })
    }

    /// Removes all that is kept of a session.
    pub fn delete_session(&self, session: &Session, now: i64) -> Result<()> {
        self.guard("delete", now, || self.erase(session))
    }

    fn erase(&self, session: &Session) -> Result<()> {
        let store = self.store(session);
        store.forget(&session.id);
        store.archive()?.delete_session(&session.id, &session.key)?;
        self.accounts.forget(session)
    }

    /// The conversations on disk, the latest first.
    pub fn conversations(&self) -> Result<Vec<ConversationSummary>> {
        self.on_disk.archive()?.conversations()
    }

    /// Proves that the archive can be written, and gives its path and its size in bytes.
    pub fn check_archive(&self) -> Result<(PathBuf, u64)> {
        Ok((self.folder.join(ARCHIVE_FILE), self.on_disk.archive()?.check()?))
    }

    /// What this engine has done since it was made.
    pub fn health(&self) -> Health {
        self.monitor.snapshot()
    }

    /// Records a fault of the caller's own.
    pub fn note_fault(&self, fault: Fault) {
        self.monitor.note_fault(fault);
    }

    /// Whether the session's turn began so that its results may be cut. If not, notes why.
    fn is_active(&self, session: &Session) -> bool {
        let standing = self.standings.lock().get(&session.id).copied();
        Standing::reason_to_skip(standing)
            .inspect(|reason| self.monitor.note_skip(reason))
            .is_none()
    }

    fn settings(&self) -> Arc<Settings> {
        Arc::clone(&self.settings.read())
    }

    fn store(&self, session: &Session) -> &Store {
        if session.incognito { &self.incognito } else { &self.on_disk }
    }

    /// Runs `work`, and records its failure unless it is only a mistake of the model's.
    fn guard<T>(&self, stage: &str, now: i64, work: impl FnOnce() -> Result<T>) -> Result<T> {
        let recover = |error: Error| {
            let aside = error.is_damage().then(|| self.on_disk.set_aside_if_damaged()).flatten();
            aside.map_or(error, Error::SetAside)
        };
        without_panic(work).map_err(recover).inspect_err(|error| {
            if !matches!(error, Error::Recall(_)) {
                self.note_fault(Fault { at: now, stage: stage.into(), cause: error.to_string() });
            }
        })
    }
}

/// The panic's message is left out, as it may quote the conversation.
pub(crate) fn without_panic<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err(Error::Internal("a panic".into())))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_becomes_a_fault_that_quotes_nothing() {
        let engine = Engine::rehearsing(PathBuf::new(), Settings::default());
        let outcome: Result<()> = engine.guard("reduce", 7, || panic!("the gate code is heron"));
        assert!(matches!(outcome, Err(Error::Internal(_))));
        let fault = engine.health().last_fault.unwrap();
        assert_eq!((fault.stage.as_str(), fault.at), ("reduce", 7));
        assert!(!fault.cause.contains("heron"), "{}", fault.cause);
    }
}
