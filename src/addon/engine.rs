//! The engine, as a JavaScript class.

use std::sync::Arc;
use std::time::Duration;

use napi::bindgen_prelude::within_runtime_if_available;
use napi_derive::napi;
use tokio::sync::Semaphore;
use tokio::time::timeout;

use super::off_the_loop;
use super::values::{
    ArchiveInfo, Assembly, Call, CommittedTurn, Conversation, Health, RecallRequest, Session,
    ToolOutput, Turn,
};
use crate::{Background, Fault, Settings, hardware};

/// After this a call runs anyway, so that a few slow ones do not hold up every session.
const LONGEST_QUEUING: Duration = Duration::from_millis(250);

/// Compresses the conversations of one host. Times are milliseconds since the Unix epoch.
#[napi]
pub struct Engine {
    pub(super) inner: Arc<crate::Engine>,
    background: Background,
    /// With a thread for each of many sessions, the event loop would wait for a core.
    turns: Semaphore,
}

#[napi]
impl Engine {
    /// Keeps its archive in `dir`, and opens nothing until it is used.
    #[napi(constructor, catch_unwind)]
    pub fn new(dir: String, settings_json: String) -> napi::Result<Self> {
        let inner = Arc::new(crate::Engine::new(dir.into(), Settings::from_json(&settings_json)?));
        let turns = Semaphore::new(hardware::cores());
        Ok(Self { background: Background::new(Arc::clone(&inner)), inner, turns })
    }

    /// Uses these settings from the next call on.
    #[napi(catch_unwind)]
    pub fn configure(&self, settings_json: String) -> napi::Result<()> {
        self.inner.configure(Settings::from_json(&settings_json)?);
        Ok(())
    }

    /// Starts a turn's background work, and returns at once.
    #[napi(catch_unwind)]
    pub fn prepare(&self, session_key: String, provider: Option<String>, base_url: Option<String>) {
        within_runtime_if_available(|| {
            let provider = provider.unwrap_or_default();
            self.background.turn_began(&session_key, &provider, base_url.as_deref());
        });
    }

    /// Lets background work go on after a local chat model's answer.
    #[napi(catch_unwind)]
    pub fn answer_ended(&self, session_key: String) {
        self.background.answer_ended(&session_key);
    }

    /// The positions of the messages that `assemble` needs in full.
    #[napi]
    pub async fn unseen(&self, session: Session, stamps: Vec<String>) -> napi::Result<Vec<u32>> {
        let now = jiff::Timestamp::now().as_millisecond();
        let unseen = self.run(move |engine| engine.unseen(&session.into(), &stamps, now)).await?;
        Ok(unseen.into_iter().map(|index| index as u32).collect())
    }

    /// Whether the session's last view had a digest.
    #[napi]
    pub async fn is_folded(&self, session: Session, now: i64) -> napi::Result<bool> {
        self.run(move |engine| engine.is_folded(&session.into(), now)).await
    }

    /// What to send of the earlier messages.
    #[napi]
    pub async fn assemble(&self, session: Session, turn: Turn) -> napi::Result<Assembly> {
        Ok(self.run(move |engine| engine.assemble(&session.into(), &turn.into())).await?.into())
    }

    /// Archives a finished turn, and has it summarised in the background.
    #[napi]
    pub async fn commit(&self, session: Session, turn: CommittedTurn) -> napi::Result<()> {
        let session = crate::Session::from(session);
        let queued = session.clone();
        let committed = self
            .run(move |engine| engine.commit(&session, &turn.stamps, &turn.messages, turn.now))
            .await;
        self.background.turn_committed(&queued);
        committed
    }

    /// Whether a tool result is worth masking for `reduce`.
    #[napi]
    pub async fn may_reduce(
        &self,
        session: Session,
        output: ToolOutput,
        now: i64,
    ) -> napi::Result<bool> {
        self.run(move |engine| {
            output.with(|output| engine.may_reduce(&session.into(), output, now))
        })
        .await
    }

    /// Archives a masked tool result and gives its shorter text, or null to leave it.
    #[napi]
    pub async fn reduce(
        &self,
        session: Session,
        output: ToolOutput,
        call: Call,
    ) -> napi::Result<Option<String>> {
        self.run(move |engine| {
            output.with(|output| engine.reduce(&session.into(), output, &call.into()))
        })
        .await
    }

    /// Answers the recall tool.
    #[napi]
    pub async fn recall(
        &self,
        session: Session,
        request: RecallRequest,
        now: i64,
    ) -> napi::Result<String> {
        self.run(move |engine| engine.recall(&session.into(), &request.into(), now)).await
    }

    /// The conversations on disk, the latest first.
    #[napi]
    pub async fn conversations(&self) -> napi::Result<Vec<Conversation>> {
        Ok(self
            .run(crate::Engine::conversations)
            .await?
            .into_iter()
            .map(Conversation::from)
            .collect())
    }

    /// After `/new` or `/reset`.
    #[napi]
    pub async fn end_conversation(&self, session: Session, now: i64) -> napi::Result<()> {
        self.run(move |engine| engine.end_conversation(&session.into(), now)).await
    }

    /// Removes all that is kept of a session.
    #[napi]
    pub async fn delete_session(&self, session: Session, now: i64) -> napi::Result<()> {
        self.run(move |engine| engine.delete_session(&session.into(), now)).await
    }

    /// Rejects, with the cause, unless the archive can be written.
    #[napi]
    pub async fn check_archive(&self) -> napi::Result<ArchiveInfo> {
        let (path, bytes) = self.run(crate::Engine::check_archive).await?;
        Ok(ArchiveInfo { path: path.display().to_string(), bytes: bytes as f64 })
    }

    /// Records a fault of the caller's own.
    #[napi(catch_unwind)]
    pub fn note_fault(&self, stage: String, cause: String, now: i64) {
        self.inner.note_fault(Fault { at: now, stage, cause });
    }

    /// What this engine has done since it was made.
    #[napi(catch_unwind)]
    pub fn health(&self) -> Health {
        self.inner.health().into()
    }

    pub(super) async fn run<T: Send + 'static>(
        &self,
        work: impl FnOnce(&crate::Engine) -> crate::Result<T> + Send + 'static,
    ) -> napi::Result<T> {
        let _turn = timeout(LONGEST_QUEUING, self.turns.acquire()).await;
        let engine = Arc::clone(&self.inner);
        off_the_loop(move || work(&engine)).await
    }
}
