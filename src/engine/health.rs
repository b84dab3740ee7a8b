//! What the engine has done and what has gone wrong, for `status`.
//!
//! The command line is another process, so this is also kept in a file of its own, which can
//! still be written when the archive is the thing at fault. It holds no conversation text.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

use crate::private;
use crate::summarize::Rejection;

const FILE: &str = "health.json";

/// Counts since the engine was made.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Health {
    /// The process that the engine runs in.
    pub pid: u32,
    /// When the engine was made, in milliseconds since the Unix epoch.
    pub started_at: i64,
    /// When the latest turn began.
    pub last_turn_at: Option<i64>,
    /// Turns begun.
    pub turns: u32,
    /// Folds made.
    pub folds: u32,
    /// Tool results reduced.
    pub reductions: u32,
    /// Calls of the recall tool.
    pub recalls: u32,
    /// Summaries that a model made and that passed the checks.
    pub summaries: u32,
    /// Turns that the latest fold tells by a summary.
    pub summaries_used: u32,
    /// Summaries that failed a check, by reason.
    pub rejections: BTreeMap<String, u32>,
    /// Why the model did not answer, unless it has since. The rules' digest serves meanwhile.
    pub model_failure: Option<Fault>,
    /// How often something was left whole, by reason.
    pub skips: BTreeMap<String, u32>,
    /// Failures, after each of which the original text was sent.
    pub faults: u32,
    /// The latest of them.
    pub last_fault: Option<Fault>,
}

/// One failure.
#[derive(Clone, Debug, Deserialize, Serialize)]
pub struct Fault {
    /// Milliseconds since the Unix epoch.
    pub at: i64,
    /// What was being done, such as `assemble` or `reduce`.
    pub stage: String,
    /// The error's message.
    pub cause: String,
}

impl Health {
    /// What the engine in `folder` last reported, if one has.
    pub fn read(folder: &Path) -> Option<Self> {
        serde_json::from_slice(&std::fs::read(folder.join(FILE)).ok()?).ok()
    }

    pub(super) fn note_turn(&mut self, now: i64) {
        self.turns += 1;
        self.last_turn_at = Some(now);
    }

    pub(super) fn note_fold(&mut self, summaries_used: u32) {
        self.folds += 1;
        self.summaries_used = summaries_used;
    }

    pub(super) fn note_summary(&mut self, rejection: Option<Rejection>) {
        self.model_failure = None;
        match rejection {
            Some(reason) => *self.rejections.entry(reason.to_string()).or_default() += 1,
            None => self.summaries += 1,
        }
    }
}

pub(super) struct Monitor {
    /// `None` for one that is never saved.
    folder: Option<PathBuf>,
    health: Mutex<Health>,
}

impl Monitor {
    pub fn new(folder: Option<&Path>) -> Self {
        let started_at = jiff::Timestamp::now().as_millisecond();
        let health = Health { pid: std::process::id(), started_at, ..Health::default() };
        Self { folder: folder.map(Into::into), health: Mutex::new(health) }
    }

    pub fn snapshot(&self) -> Health {
        self.health.lock().clone()
    }

    pub fn update(&self, change: impl FnOnce(&mut Health)) {
        change(&mut self.health.lock());
    }

    pub fn note_skip(&self, reason: &str) {
        self.update(|health| *health.skips.entry(reason.into()).or_default() += 1);
    }

    pub fn note_fault(&self, fault: Fault) {
        tracing::warn!("{} failed: {}", fault.stage, fault.cause);
        // The command line recalls through an engine of its own, and must not hide the gateway's.
        let is_gateway = fault.stage != "recall" || self.health.lock().turns > 0;
        self.update(|health| {
            health.faults += 1;
            health.last_fault = Some(fault);
        });
        if is_gateway {
            self.save();
        }
    }

    /// A report that cannot be saved is no reason to fail a turn.
    pub fn save(&self) {
        if let Err(error) = self.replace_file(&self.health.lock()) {
            tracing::debug!("cannot save {FILE}: {error}");
        }
    }

    fn replace_file(&self, health: &Health) -> std::io::Result<()> {
        let Some(folder) = &self.folder else { return Ok(()) };
        private::replace(&folder.join(FILE), &serde_json::to_vec(health)?)
    }
}
