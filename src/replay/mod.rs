//! What TokenRanger would have saved on conversations that have already happened.
//!
//! A saved file is read (`saved`, `log`, `responses`) into [`Recording`]s. The `player` hands each
//! to a real engine, call by call, and keeps two `context`s: the recorded one and the engine's.
//! Both are priced as the planner and the ledger price them, and each step is checked for what it
//! needed (`grounding`). A `judge` may then question a model over both. Nothing is written to disk.

mod context;
mod grounding;
mod judge;
mod log;
mod player;
mod recording;
mod report;
mod responses;
mod saved;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use futures_util::{StreamExt, TryStreamExt, stream};
use parking_lot::Mutex;

use crate::{Result, Settings, Transcript, blocking};
pub use judge::{Difference, Judge, Questions};
use player::{Played, Player};
use recording::Recording;
pub use report::{Figures, Gate, Replayed, Report, Run};

/// What to take as given. What is left out is read from each recording.
#[derive(Clone, Debug, Default)]
pub struct Assumptions {
    /// The model whose prices apply, as `provider/name` or `name`.
    pub model: Option<String>,
    /// The model's context window, in tokens.
    pub window: Option<usize>,
    /// The tokens of the system prompt and the tools.
    pub prompt_tokens: Option<usize>,
    /// The host's `cacheRetention`: `none`, `short` or `long`.
    pub cache_retention: Option<String>,
}

/// How to replay.
#[derive(Default)]
pub struct Options {
    /// The engine's folder. Only the user's rules are read from it.
    pub folder: PathBuf,
    /// The settings to try, each with its label.
    pub settings: Vec<(String, Settings)>,
    /// The recall tool's name, description and schema, which every call is charged for.
    pub recall_tool: String,
    /// The model that compares answers, if there is to be one.
    pub judge: Option<Judge>,
}

/// One saved file, or one of a host's sessions.
#[derive(Clone, Debug, Default)]
pub struct Source {
    /// Its place in the report.
    pub position: u32,
    /// What the report calls it.
    pub name: String,
    /// What is known of it beside its text.
    pub assumptions: Assumptions,
}

/// Replays transcripts, any number at a time, and gathers their figures.
pub struct Replay {
    options: Options,
    calls: AtomicU32,
    /// By the source's position, then the conversation, then the settings.
    finished: Mutex<BTreeMap<u32, Vec<Vec<Replayed>>>>,
}

impl Replay {
    /// One that has replayed nothing yet.
    pub fn new(options: Options) -> Arc<Self> {
        Arc::new(Self { options, calls: AtomicU32::new(0), finished: Mutex::default() })
    }

    /// Replays each conversation in a JSON or JSON Lines file, and returns how many there were.
    pub async fn add(
        self: &Arc<Self>,
        source: Source,
        bytes: impl AsRef<[u8]> + Send + 'static,
    ) -> Result<usize> {
        let position = source.position;
        let recordings =
            blocking(move || Recording::all(&source, Transcript::read(bytes.as_ref())?));
        let conversations: Vec<_> = stream::iter(recordings.await?)
            .map(|recording| Arc::clone(self).under_each_setting(Arc::new(recording)))
            .buffered(crate::hardware::cores())
            .try_collect()
            .await?;
        let count = conversations.len();
        self.finished.lock().insert(position, conversations);
        Ok(count)
    }

    /// How many model calls have been replayed so far.
    pub fn calls(&self) -> u32 {
        self.calls.load(Ordering::Relaxed)
    }

    /// The figures of all that has been added, and where they fall short of `gate`.
    pub fn report(&self, gate: Gate) -> Report {
        let finished = self.finished.lock();
        let runs = self.options.settings.iter().enumerate().map(|(index, (label, _))| {
            Run::new(label, finished.values().flatten().map(|each| each[index].clone()).collect())
        });
        Report::new(runs.collect(), gate)
    }

    async fn under_each_setting(
        self: Arc<Self>,
        recording: Arc<Recording>,
    ) -> Result<Vec<Replayed>> {
        let mut all = Vec::new();
        for (_, settings) in &self.options.settings {
            let new_player =
                || Player::new(Arc::clone(&recording), settings.clone(), &self.options);
            let (player, replay) = (new_player(), Arc::clone(&self));
            let Played { mut replayed, requests } =
                blocking(move || player.play(&replay.calls)).await?;
            if let Some(judge) = &self.options.judge {
                let last_that_fits = requests.into_iter().rfind(|&(_, tokens)| judge.takes(tokens));
                let (player, (position, _)) = (new_player(), last_that_fits.unwrap_or_default());
                let scene = blocking(move || player.stop_before(position)).await?;
                judge.examine(&scene, &mut replayed).await;
            }
            all.push(replayed);
        }
        Ok(all)
    }
}
