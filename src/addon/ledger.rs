//! The engine's reports, and what the host tells it for them. Reports cross as JSON.

use std::time::Duration;

use napi_derive::napi;
use serde::Serialize;

use super::engine::Engine;
use super::to_json;
use super::values::Session;
use crate::meter::budget;
use crate::meter::ledger::{self, Pruning};

/// How many components a report of the window names, unless it is told.
const TOP: u32 = 10;

/// A report as data and as plain text.
#[napi(object)]
pub struct Rendered {
    pub json: String,
    pub text: String,
}

/// A workspace file's estimated tokens, as the host would have sent it and as it is sent.
#[napi(object)]
pub struct WorkspaceFileSize {
    pub name: String,
    pub before: u32,
    pub after: u32,
}

#[napi(object)]
pub struct InjectedFile {
    pub name: String,
    pub chars: u32,
}

/// The parts of a turn's prompt that are not messages.
#[napi(object)]
pub struct HostPrompt {
    pub window: Option<u32>,
    pub system_chars: u32,
    pub files: Vec<InjectedFile>,
    pub tool_chars: u32,
    pub recall_tool: String,
    /// Whether the host has Anthropic's server prune old results.
    pub prunes_at_server: bool,
    /// The pause, such as `1h`, after which it prunes them itself.
    pub prunes_after: Option<String>,
}

#[derive(Serialize)]
struct SessionUsage {
    session: String,
    #[serde(flatten)]
    report: budget::Report,
}

#[napi]
impl Engine {
    /// Tells of this turn's workspace files.
    #[napi(catch_unwind)]
    pub fn note_workspace(&self, session: Session, files: Vec<WorkspaceFileSize>, took_ms: f64) {
        let files = files.into_iter().map(|WorkspaceFileSize { name, before, after }| {
            ledger::Trim { name, before: before as usize, after: after as usize }
        });
        self.inner.note_workspace(&session.into(), files.collect(), duration(took_ms));
    }

    /// Tells of the characters of this turn's tool schemas, before and after the selection.
    #[napi(catch_unwind)]
    pub fn note_tools(&self, session: Session, before: u32, after: u32, took_ms: f64) {
        let tokens = [before as usize, after as usize].map(ledger::tokens_in);
        self.inner.note_tools(&session.into(), tokens, duration(took_ms));
    }

    /// Tells of the rest of the prompt of the turn that is about to be committed.
    #[napi(catch_unwind)]
    pub fn note_prompt(&self, session: Session, prompt: HostPrompt) {
        let pause = prompt.prunes_after.map(|text| ledger::length_in_ms(&text).unwrap_or_default());
        let in_host = pause.map_or(Pruning::Off, Pruning::AfterPause);
        let prompt = ledger::HostPrompt {
            pruning: if prompt.prunes_at_server { Pruning::AtServer } else { in_host },
            window: prompt.window.map(|tokens| tokens as usize),
            system_chars: prompt.system_chars as usize,
            files: prompt.files.into_iter().map(|file| (file.name, file.chars as usize)).collect(),
            tool_chars: prompt.tool_chars as usize,
            recall_tool: prompt.recall_tool,
        };
        self.inner.note_prompt(&session.into(), prompt);
    }

    /// What the model calls cost, beside what they would have.
    #[napi]
    pub async fn stats(
        &self,
        session: Option<String>,
        since: Option<i64>,
    ) -> napi::Result<Rendered> {
        self.run(move |engine| {
            let stats = engine.stats(&ledger::Filter { since, session })?;
            Ok(Rendered { json: to_json(&stats)?, text: stats.to_string() })
        })
        .await
    }

    /// What fills the window of that session, or of the latest. The text names `top` components.
    #[napi]
    pub async fn usage(&self, session: Option<String>, top: Option<u32>) -> napi::Result<Rendered> {
        self.run(move |engine| {
            let Some((session, report)) = engine.usage(session.as_deref())? else {
                let scope = session.as_deref().unwrap_or("All sessions");
                let text = format!("{scope}: no turn has been measured yet.\n");
                return Ok(Rendered { json: "null".into(), text });
            };
            let text = format!("{session}: {}", report.render(top.unwrap_or(TOP) as usize));
            Ok(Rendered { json: to_json(&SessionUsage { session, report })?, text })
        })
        .await
    }

    /// A page of a session's originals, and one of them beside its compressed form.
    #[napi]
    pub async fn comparisons(
        &self,
        session_key: String,
        page: u32,
        reference: Option<String>,
    ) -> napi::Result<String> {
        self.run(move |engine| {
            to_json(&engine.comparisons(&session_key, page as usize, reference.as_deref())?)
        })
        .await
    }
}

/// The time that a date names, or a length of time before `now` such as `7d`.
#[napi(catch_unwind)]
pub fn start_of_period(text: String, now: i64) -> napi::Result<i64> {
    Ok(ledger::start_of_period(&text, now).map_err(crate::Error::from)?)
}

fn duration(ms: f64) -> Duration {
    Duration::try_from_secs_f64(ms / 1e3).unwrap_or_default()
}
