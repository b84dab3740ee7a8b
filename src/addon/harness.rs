//! The compressors of the fixed prompt: system messages, workspace files and tool schemas.

use std::time::Instant;

use napi_derive::napi;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::cancellation::Cancellation;
use super::values::Session;
use super::{off_the_loop, to_json};
use crate::meter::estimate_tokens;
use crate::meter::metrics::{self, Sample, Source};
use crate::{Error, Model, Settings, harness, tools};

/// Compresses the system messages of a JSON array. Gives the messages, and their tokens.
#[napi]
pub async fn compress_system(
    messages_json: String,
    options_json: String,
    settings_json: String,
    cancellation: &Cancellation,
) -> napi::Result<String> {
    let cancel = cancellation.token();
    off_the_loop(move || {
        let mut messages: Vec<Value> = serde_json::from_str(&messages_json)?;
        let (options, settings) =
            (read("harness", &options_json)?, Settings::from_json(&settings_json)?);
        let started = Instant::now();
        let report = harness::compress_system(&mut messages, &options, &settings, &cancel)?;
        record(Source::Harness, report.tokens_before, report.tokens_after, started);
        to_json(&json!({ "messages": messages, "report": report }))
    })
    .await
}

/// Chooses among a JSON array of tools for a JSON array of messages. A call for a turn of the
/// plugin's is left out of the metrics, since the engine records it with that turn.
#[napi]
pub async fn select_tools(
    tools_json: String,
    messages_json: String,
    offered_json: String,
    selection_json: String,
    is_for_turn: bool,
) -> napi::Result<String> {
    let started = Instant::now();
    let selection: tools::Selection = read("toolSelection", &selection_json)?;
    let offered: Option<Vec<tools::Offer>> = read("offered", &offered_json)?;
    let (catalog, messages) = off_the_loop(move || {
        let messages: Vec<Value> = serde_json::from_str(&messages_json)?;
        Ok((tools::Catalog::from_json(&tools_json)?, messages))
    })
    .await?;
    let selected = tools::select(&catalog, &messages, offered.as_deref(), &selection).await?;
    if !is_for_turn {
        record(Source::Tools, selected.tokens_before, selected.tokens_after, started);
    }
    Ok(to_json(&selected)?)
}

/// The names of tools, in few tokens.
#[napi(catch_unwind)]
pub fn tool_directory(names: Vec<String>) -> String {
    tools::directory(names.iter().map(String::as_str))
}

fn record(source: Source, input: usize, output: usize, started: Instant) {
    metrics::record(source, Sample { request: None, input, output, duration: started.elapsed() });
}

fn read<T: DeserializeOwned>(name: &str, json: &str) -> crate::Result<T> {
    serde_path_to_error::deserialize(serde_json::from_str::<Value>(json)?).map_err(|error| {
        let key = format!("{name}.{}", error.path()).trim_end_matches('.').to_owned();
        Error::Setting { key, cause: error.inner().to_string() }
    })
}

#[napi(object)]
pub struct WorkspaceText {
    pub name: String,
    pub text: String,
}

/// What to send of a file, and its estimated tokens before and after.
#[napi(object)]
pub struct ShrunkFile {
    pub text: String,
    pub before: u32,
    pub after: u32,
}

/// The model that answered a turn.
#[napi(object)]
pub struct AnsweringModel {
    pub provider: String,
    pub name: String,
    pub cache_retention: Option<String>,
}

/// Shrinks the workspace files of one host. Times are milliseconds since the Unix epoch.
#[napi]
pub struct Workspace {
    inner: harness::Workspace,
}

#[napi]
impl Workspace {
    /// Keeps abridged files under `dir`.
    #[napi(constructor, catch_unwind)]
    pub fn new(dir: String) -> Self {
        Self { inner: harness::Workspace::new(dir.as_ref()) }
    }

    /// What to send in the turn that begins `now`. It never waits for a model.
    #[napi]
    pub async fn for_turn(
        &self,
        session: Session,
        files: Vec<WorkspaceText>,
        settings_json: String,
        now: i64,
    ) -> napi::Result<Vec<ShrunkFile>> {
        self.run(settings_json, move |workspace, settings| {
            let files: Vec<_> = files.into_iter().map(harness::File::from).collect();
            let texts = workspace.for_turn(&session.into(), &files, settings, now);
            let measured = files.iter().zip(texts).map(|(file, text)| ShrunkFile {
                before: estimate_tokens(&file.text) as u32,
                after: estimate_tokens(&text) as u32,
                text,
            });
            Ok(measured.collect())
        })
        .await
    }

    /// Tells of the end of a turn, from when the provider's cache lasts.
    #[napi]
    pub async fn end_turn(
        &self,
        session: Session,
        model: AnsweringModel,
        settings_json: String,
        now: i64,
    ) -> napi::Result<()> {
        let AnsweringModel { provider, name, cache_retention } = model;
        let model = Model { provider, name, cache_retention };
        self.run(settings_json, move |workspace, settings| {
            workspace.end_turn(&session.into(), &model, settings, now)
        })
        .await
    }

    /// A file's text at the level that is set, however long that takes.
    #[napi]
    pub async fn finished(
        &self,
        file: WorkspaceText,
        settings_json: String,
    ) -> napi::Result<String> {
        self.run(settings_json, |workspace, settings| workspace.finished(&file.into(), settings))
            .await
    }

    /// Why files were sent tidied rather than abridged, told once.
    #[napi(catch_unwind)]
    pub fn take_failure(&self) -> Option<String> {
        self.inner.take_failure().map(|error| error.to_string())
    }

    async fn run<T: Send + 'static>(
        &self,
        settings_json: String,
        work: impl FnOnce(&harness::Workspace, &Settings) -> crate::Result<T> + Send + 'static,
    ) -> napi::Result<T> {
        let workspace = self.inner.clone();
        off_the_loop(move || work(&workspace, &Settings::from_json(&settings_json)?)).await
    }
}

impl From<WorkspaceText> for harness::File {
    fn from(WorkspaceText { name, text }: WorkspaceText) -> Self {
        Self { name, text }
    }
}
