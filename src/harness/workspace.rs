//! The workspace files of a host's turns.
//!
//! A turn is served at once: with a file's abridged version if that is ready, or else with the
//! tidied one. Abridging runs in the background and is kept on disk by content. Since a switch
//! would break the prompt cache, each session holds on to what it was sent until its cache has
//! expired or its files have changed.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use super::store::{Sent, Store, hash};
use super::{Level, abridge, tidy::tidy};
use crate::engine::Session;
use crate::error::{Error, Result};
use crate::fold::{CachePrices, Model};
use crate::meter::count_tokens;
use crate::settings::Settings;

/// Without it, an agent might write what it was shown over the file.
const NOTICE: &str = "(Abridged. Read the file before you change it.)\n";
/// How long the cache is taken to last after the start of a turn whose end is not reported.
const UNREPORTED_TURN_MS: i64 = 2 * 3_600_000;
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
    store: Store,
    worker: Arc<Mutex<Worker>>,
}

#[derive(Default)]
struct Worker {
    is_busy: bool,
    failed_at: Option<Instant>,
    unreported: Option<Error>,
}

impl Workspace {
    /// Keeps its records under the engine's `folder`, and only at the lingua level.
    pub fn new(folder: &Path) -> Self {
        Self { store: Store::new(folder.join("prompt")), worker: Arc::default() }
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
        self.choose(session, &tidied, settings, now).unwrap_or_else(|error| {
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
        let Some(sent) = self.store.sent_to(&session.key) else { return Ok(()) };
        let lifetime = CachePrices::of(model, &settings.cache_prices, &[]).lifetime_seconds;
        self.store.save_sent(
            &session.key,
            &Sent { cached_until: now + i64::from(lifetime) * 1_000, ..sent },
        )
    }

    /// The text of a file at the level that is set, however long that takes.
    pub fn finished(&self, file: &File, settings: &Settings) -> Result<String> {
        match settings.workspace_files {
            Level::Off => Ok(file.text.clone()),
            Level::Tidy => Ok(tidy(&file.text, Some(&file.name))),
            Level::Lingua => self.abridge(&tidy(&file.text, Some(&file.name)), settings),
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
        settings: &Settings,
        now: i64,
    ) -> Result<Vec<String>> {
        let mut ready: Vec<_> =
            tidied.iter().map(|text| self.store.abridged(text, &settings.lingua_model)).collect();
        let waiting = tidied.iter().zip(&ready).filter(|(_, ready)| ready.is_none());
        self.start(waiting.map(|(text, _)| text.clone()).collect(), settings);

        let files = hash(&tidied.join("\0"));
        let held = self
            .store
            .sent_to(&session.key)
            .filter(|sent| sent.files == files && now < sent.cached_until);
        for (version, &was_sent) in
            ready.iter_mut().zip(held.iter().flat_map(|sent| &sent.abridged))
        {
            version.take_if(|_| !was_sent);
        }
        let cached_until = held.map_or(0, |sent| sent.cached_until).max(now + UNREPORTED_TURN_MS);
        let abridged = ready.iter().map(Option::is_some).collect();
        self.store.save_sent(&session.key, &Sent { files, abridged, cached_until })?;
        Ok(ready
            .into_iter()
            .zip(tidied)
            .map(|(ready, text)| ready.unwrap_or_else(|| text.clone()))
            .collect())
    }

    /// Abridges `texts` in the background, unless other work is under way: a later turn asks again.
    fn start(&self, texts: Vec<String>, settings: &Settings) {
        let mut worker = self.worker.lock();
        let is_resting = worker.failed_at.is_some_and(|at| at.elapsed() < PAUSE_AFTER_FAILURE);
        if texts.is_empty() || worker.is_busy || is_resting {
            return;
        }
        worker.is_busy = true;
        let (workspace, settings) = (self.clone(), settings.clone());
        std::thread::spawn(move || {
            let work =
                || texts.iter().try_for_each(|text| workspace.abridge(text, &settings).map(drop));
            let unreported = crate::engine::without_panic(work).err();
            let failed_at = unreported.as_ref().map(|_| Instant::now());
            *workspace.worker.lock() = Worker { is_busy: false, failed_at, unreported };
        });
    }

    fn abridge(&self, tidied: &str, settings: &Settings) -> Result<String> {
        if let Some(abridged) = self.store.abridged(tidied, &settings.lingua_model) {
            return Ok(abridged);
        }
        let noticed =
            NOTICE.to_owned() + &abridge::with_model(tidied, settings, &CancellationToken::new())?;
        let abridged =
            if count_tokens(&noticed) < count_tokens(tidied) { noticed } else { tidied.to_owned() };
        self.store.save_abridged(tidied, &settings.lingua_model, &abridged)?;
        Ok(abridged)
    }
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
            workspace.store.save_abridged(text, &self.settings.lingua_model, abridged).unwrap();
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
        assert_eq!(std::fs::read_dir(host.folder.path()).unwrap().count(), 0);
    }
}
