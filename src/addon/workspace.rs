//! The workspace files of a host's turns, as a JavaScript class.

use napi_derive::napi;

use super::off_the_loop;
use super::values::Session;
use crate::meter::estimate_tokens;
use crate::{Model, Settings, harness};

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
