//! The workspace files of a host's turns.
//!
//! A turn is served at once: with a file's abridged version if that is ready, or else with the
//! tidied one. Abridging runs in the background and is kept on disk by content. Since a switch
//! would break the prompt cache, each session holds on to what it was sent until its cache has
//! expired or its files have changed.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};
use tokio_util::sync::CancellationToken;
use xxhash_rust::xxh3::xxh3_128;

use super::{Level, abridge, tidy::tidy};
use crate::engine::Session;
use crate::error::{Error, PartError, Result};
use crate::fold::{CachePrices, Model};
use crate::meter::count_tokens;
use crate::settings::Settings;

/// Without it, an agent might write what it was shown over the file.
const NOTICE: &str = "(Abridged. Read the file before you change it.)\n";
/// How long the cache is taken to last after the start of a turn whose end is not reported.
const UNREPORTED_TURN_MS: i64 = 2 * 3_600_000;
const KEPT_UNUSED: Duration = Duration::from_secs(7 * 86_400);
const PAUSE_AFTER_FAILURE: Duration = Duration::from_secs(600);

/// A file of the workspace.
#[derive(Clone, Debug)]
pub struct File {
    /// Such as `AGENTS.md`.
    pub name: String,
    /// What is on disk.
    pub text: String,
}

/// Shrinks workspace files. Cloning is cheap.
#[derive(Clone)]
pub struct Workspace {
    folder: Arc<Path>,
    worker: Arc<Mutex<Worker>>,
}

#[derive(Default)]
struct Worker {
    is_busy: bool,
    failed_at: Option<Instant>,
    unreported: Option<Error>,
}

/// What a session was last sent.
#[derive(Serialize, Deserialize)]
struct Sent {
    /// The hash of all its files.
    files: String,
    abridged: Vec<bool>,
    cached_until: i64,
}

#[derive(Debug, thiserror::Error)]
#[error("cannot write in {folder}: {cause}. Check its permissions and the free disk space")]
struct Unwritable {
    folder: String,
    cause: io::Error,
}

impl PartError for Unwritable {}

impl Workspace {
    /// Keeps its records under the engine's `folder`, and only at the lingua level.
    pub fn new(folder: &Path) -> Self {
        Self { folder: folder.join("prompt").into(), worker: Arc::default() }
    }

    /// The text to send for each file in the turn that begins `now`.
    pub fn for_turn(
        &self,
        session: &Session,
        files: &[File],
        settings: &Settings,
        now: i64,
    ) -> Vec<String> {
        if settings.workspace_files == Level::Off {
            return files.iter().map(|file| file.text.clone()).collect();
        }
        let tidied: Vec<_> = files.iter().map(|file| tidy(&file.text, Some(&file.name))).collect();
        if settings.workspace_files == Level::Tidy || session.incognito {
            return tidied;
        }
        self.choose(session, &tidied, &settings.lingua_model, now).unwrap_or_else(|error| {
            self.worker.lock().unreported = Some(error);
            tidied
        })
    }

    /// Notes that `model` answered `now`, from when its cache lasts.
    pub fn end_turn(
        &self,
        session: &Session,
        model: &Model,
        settings: &Settings,
        now: i64,
    ) -> Result<()> {
        let Some(sent) = self.sent_to(session) else { return Ok(()) };
        let lifetime = CachePrices::of(model, &settings.cache_prices, &[]).lifetime_seconds;
        self.record(session, &Sent { cached_until: now + i64::from(lifetime) * 1_000, ..sent })
    }

    /// The text of a file at the level that is set, however long that takes.
    pub fn finished(&self, file: &File, settings: &Settings) -> Result<String> {
        match settings.workspace_files {
            Level::Off => Ok(file.text.clone()),
            Level::Tidy => Ok(tidy(&file.text, Some(&file.name))),
            Level::Lingua => {
                self.abridge(&tidy(&file.text, Some(&file.name)), &settings.lingua_model)
            }
        }
    }

    /// Why files were sent tidied rather than abridged, told once.
    pub fn take_failure(&self) -> Option<Error> {
        self.worker.lock().unreported.take()
    }

    fn choose(
        &self,
        session: &Session,
        tidied: &[String],
        model: &str,
        now: i64,
    ) -> Result<Vec<String>> {
        let mut ready: Vec<_> = tidied.iter().map(|text| self.abridged(text, model)).collect();
        let waiting = tidied.iter().zip(&ready).filter(|(_, ready)| ready.is_none());
        self.start(waiting.map(|(text, _)| text.clone()).collect(), model);

        let files = hash(&tidied.join("\0"));
        let held =
            self.sent_to(session).filter(|sent| sent.files == files && now < sent.cached_until);
        for (version, &was_sent) in
            ready.iter_mut().zip(held.iter().flat_map(|sent| &sent.abridged))
        {
            version.take_if(|_| !was_sent);
        }
        let cached_until = held.map_or(0, |sent| sent.cached_until).max(now + UNREPORTED_TURN_MS);
        let abridged = ready.iter().map(Option::is_some).collect();
        self.record(session, &Sent { files, abridged, cached_until })?;
        Ok(ready
            .into_iter()
            .zip(tidied)
            .map(|(ready, text)| ready.unwrap_or_else(|| text.clone()))
            .collect())
    }

    /// Abridges `texts` in the background, unless other work is under way: a later turn asks again.
    fn start(&self, texts: Vec<String>, model: &str) {
        let mut worker = self.worker.lock();
        let is_resting = worker.failed_at.is_some_and(|at| at.elapsed() < PAUSE_AFTER_FAILURE);
        if texts.is_empty() || worker.is_busy || is_resting {
            return;
        }
        worker.is_busy = true;
        let (workspace, model) = (self.clone(), model.to_owned());
        std::thread::spawn(move || {
            let work =
                || texts.iter().try_for_each(|text| workspace.abridge(text, &model).map(drop));
            let unreported = crate::engine::without_panic(work).err();
            let failed_at = unreported.as_ref().map(|_| Instant::now());
            *workspace.worker.lock() = Worker { is_busy: false, failed_at, unreported };
            workspace.prune();
        });
    }

    fn abridge(&self, tidied: &str, model: &str) -> Result<String> {
        if let Some(abridged) = self.abridged(tidied, model) {
            return Ok(abridged);
        }
        let noticed =
            NOTICE.to_owned() + &abridge::with_model(tidied, model, &CancellationToken::new())?;
        let abridged =
            if count_tokens(&noticed) < count_tokens(tidied) { noticed } else { tidied.to_owned() };
        self.write(&self.abridged_path(tidied, model), &abridged)?;
        Ok(abridged)
    }

    fn abridged(&self, tidied: &str, model: &str) -> Option<String> {
        let file = fs::File::options()
            .read(true)
            .write(true)
            .open(self.abridged_path(tidied, model))
            .ok()?;
        file.set_modified(SystemTime::now()).ok()?;
        io::read_to_string(file).ok()
    }

    fn abridged_path(&self, tidied: &str, model: &str) -> PathBuf {
        let version = env!("CARGO_PKG_VERSION");
        self.folder.join(hash(&format!("{version}\0{model}\0{tidied}")) + ".md")
    }

    fn sent_to(&self, session: &Session) -> Option<Sent> {
        serde_json::from_slice(&fs::read(self.sent_path(session)).ok()?).ok()
    }

    fn record(&self, session: &Session, sent: &Sent) -> Result<()> {
        self.write(&self.sent_path(session), &serde_json::to_string(sent)?)
    }

    fn sent_path(&self, session: &Session) -> PathBuf {
        self.folder.join(hash(&session.key) + ".json")
    }

    /// Writes a file whole or not at all. A temporary file is readable by its owner alone.
    fn write(&self, path: &Path, text: &str) -> Result<()> {
        let write = || -> io::Result<()> {
            crate::database::create_private_folder(&self.folder)?;
            let mut draft = tempfile::NamedTempFile::new_in(&self.folder)?;
            draft.write_all(text.as_bytes())?;
            draft.persist(path)?;
            Ok(())
        };
        Ok(write()
            .map_err(|cause| Unwritable { folder: self.folder.display().to_string(), cause })?)
    }

    /// Removes the records of old sessions, and the versions of files that have since changed.
    fn prune(&self) {
        for entry in fs::read_dir(&self.folder).into_iter().flatten().flatten() {
            let used = entry.metadata().and_then(|metadata| metadata.modified());
            if used.is_ok_and(|at| at.elapsed().is_ok_and(|age| age > KEPT_UNUSED)) {
                // One that stays is tried again after the next piece of work.
                let _ = fs::remove_file(entry.path());
            }
        }
    }
}

fn hash(text: &str) -> String {
    format!("{:032x}", xxh3_128(text.as_bytes()))
}

#[cfg(test)]
mod tests {
    use super::*;

    const MINUTE: i64 = 60_000;

    struct Host {
        folder: tempfile::TempDir,
        settings: Settings,
    }

    impl Host {
        fn new() -> Self {
            let folder = tempfile::tempdir().unwrap();
            // A folder that holds no model, so that nothing is fetched.
            let lingua_model = folder.path().display().to_string();
            let settings =
                Settings { workspace_files: Level::Lingua, lingua_model, ..Settings::default() };
            Self { folder, settings }
        }

        /// One whole turn, in a process that has just started.
        fn turn(&self, key: &str, text: &str, now: i64) -> String {
            let workspace = Workspace::new(self.folder.path());
            workspace.worker.lock().is_busy = true;
            let session =
                Session { id: key.into(), key: key.into(), incognito: key == "incognito" };
            let files = [File { name: "MEMORY.md".into(), text: text.into() }];
            let sent = workspace.for_turn(&session, &files, &self.settings, now).remove(0);
            let model = Model { name: "claude-sonnet-4-6".into(), ..Model::default() };
            workspace.end_turn(&session, &model, &self.settings, now).unwrap();
            sent
        }

        fn finish(&self, text: &str, abridged: &str) {
            let workspace = Workspace::new(self.folder.path());
            workspace
                .write(&workspace.abridged_path(text, &self.settings.lingua_model), abridged)
                .unwrap();
        }
    }

    #[test]
    fn a_new_version_waits_for_a_cold_cache_across_restarts() {
        let host = Host::new();
        assert_eq!(host.turn("a", "long", 0), "long");
        host.finish("long", "short");
        assert_eq!(host.turn("a", "long", 4 * MINUTE), "long");
        assert_eq!(host.turn("a", "long", 8 * MINUTE), "long");
        assert_eq!(host.turn("b", "long", 8 * MINUTE), "short");
        assert_eq!(host.turn("a", "long", 14 * MINUTE), "short");
        assert_eq!(host.turn("a", "long", 15 * MINUTE), "short");
    }

    #[test]
    fn a_changed_file_takes_effect_at_once() {
        let host = Host::new();
        host.finish("second", "2nd");
        assert_eq!(host.turn("a", "first", 0), "first");
        assert_eq!(host.turn("a", "second", 1), "2nd");
        assert_eq!(host.turn("a", "third", 2), "third");
    }

    #[test]
    fn an_incognito_session_writes_nothing() {
        let host = Host::new();
        assert_eq!(host.turn("incognito", "long", 0), "long");
        assert_eq!(fs::read_dir(host.folder.path()).unwrap().count(), 0);
    }
}
