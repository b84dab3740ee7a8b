//! Has finished turns summarised while no turn waits. A fold uses whatever is ready.
//!
//! One task asks about one turn at a time, and gives way at once when a chat model on this machine
//! starts to answer. The queue holds only sessions' names, as the archive knows what is left to do.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use rustc_hash::FxHashMap;
use tokio::sync::watch;
use tokio::time::{Instant, sleep_until, timeout};

use super::memory::Memory;
use super::store::Store;
use super::{Engine, Fault, Health, Session};
use crate::address::is_local;
use crate::error::Result;
use crate::summarize::{Failure, Summarizer};
use crate::{blocking, inference};

const SESSIONS_QUEUED: usize = 64;
/// Older turns get so little room in a digest that their summaries would not be used.
const TURNS_CONSIDERED: usize = 32;
/// Nobody waits for this work, so the limit only has to catch a model that hangs.
const PATIENCE: Duration = Duration::from_secs(300);
/// The host does not always tell of a turn that failed.
const LONGEST_ANSWER: Duration = Duration::from_secs(1_800);

/// An engine's work with models. Its methods need a tokio runtime.
#[derive(Clone)]
pub struct Background {
    engine: Arc<Engine>,
    agenda: watch::Sender<Agenda>,
}

#[derive(Default)]
struct Agenda {
    jobs: VecDeque<Job>,
    /// When each session whose chat model is local is taken to have finished, at the latest.
    answering: FxHashMap<String, Instant>,
    has_worker: bool,
}

#[derive(Clone, PartialEq, Eq)]
enum Job {
    WarmUp,
    Summarise(Session),
}

impl Agenda {
    fn busy_until(&self) -> Option<Instant> {
        self.answering.values().copied().max().filter(|&end| end > Instant::now())
    }
}

impl Background {
    /// Starts nothing until a turn begins or ends with a model chosen.
    pub fn new(engine: Arc<Engine>) -> Self {
        Self { engine, agenda: watch::Sender::default() }
    }

    /// Checks the hardware and loads the model, unless the chat model now needs this machine.
    pub fn turn_began(&self, session_key: &str, provider: &str, base_url: Option<&str>) {
        if !self.has_model() {
            return;
        }
        let chat_is_local = is_local(provider, base_url);
        self.agenda.send_modify(|agenda| {
            let now = Instant::now();
            agenda.answering.retain(|key, end| *end > now && key != session_key);
            agenda
                .answering
                .extend(chat_is_local.then(|| (session_key.into(), now + LONGEST_ANSWER)));
        });
        if !chat_is_local {
            self.schedule(Job::WarmUp);
        }
    }

    /// Queues the session's new turns. No model sees an incognito session.
    pub fn turn_committed(&self, session: &Session) {
        if self.has_model() && !session.incognito {
            self.schedule(Job::Summarise(session.clone()));
        }
    }

    /// The session's chat model no longer needs this machine.
    pub fn answer_ended(&self, session_key: &str) {
        self.agenda.send_if_modified(|agenda| agenda.answering.remove(session_key).is_some());
    }

    /// Summarises the session's new turns now, for a caller with no turn to keep waiting.
    pub async fn summarise(&self, session: &Session) -> Result<()> {
        while self.has_model() && self.summarise_a_turn(session).await? {}
        Ok(())
    }

    fn has_model(&self) -> bool {
        let settings = self.engine.settings();
        settings.enabled && inference::is_chosen(&settings)
    }

    /// A job that a full queue drops is done after its session's next turn.
    fn schedule(&self, job: Job) {
        self.agenda.send_modify(|agenda| {
            if agenda.jobs.len() < SESSIONS_QUEUED && !agenda.jobs.contains(&job) {
                agenda.jobs.push_back(job);
            }
            if !std::mem::replace(&mut agenda.has_worker, true) {
                tokio::spawn(self.clone().work());
            }
        });
    }

    async fn work(self) {
        while let Some(job) = self.next_job() {
            // A task of its own, so that a panic ends the job and not the worker.
            let attempt = tokio::spawn(self.clone().when_quiet(job.clone()));
            if let Ok(true) = attempt.await {
                self.schedule(job);
            }
        }
    }

    fn next_job(&self) -> Option<Job> {
        let mut job = None;
        self.agenda.send_modify(|agenda| {
            job = agenda.jobs.pop_front();
            agenda.has_worker = job.is_some();
        });
        job
    }

    /// Does one step of `job` while no local chat model answers. Gives whether more may be left.
    async fn when_quiet(self, job: Job) -> bool {
        let mut agenda = self.agenda.subscribe();
        while let Some(end) = { agenda.borrow_and_update().busy_until() } {
            tokio::select! {
                _ = agenda.changed() => {}
                () = sleep_until(end) => {}
            }
        }
        let interrupted = async { _ = agenda.wait_for(|now| now.busy_until().is_some()).await };
        tokio::select! {
            has_more = self.step(job) => has_more,
            () = interrupted => true,
        }
    }

    async fn step(&self, job: Job) -> bool {
        if !self.has_model() {
            return false;
        }
        let outcome = match job {
            Job::WarmUp => {
                _ = timeout(PATIENCE, Summarizer::new(&self.engine.settings()).await.warm_up())
                    .await;
                return false;
            }
            Job::Summarise(session) => self.summarise_a_turn(&session).await,
        };
        outcome.unwrap_or_else(|failure| {
            tracing::info!("no summary: {failure}");
            let at = jiff::Timestamp::now().as_millisecond();
            let fault = Fault { at, stage: "summary".into(), cause: failure.to_string() };
            self.report(|health| health.model_failure = Some(fault));
            false
        })
    }

    /// Gives whether there was a turn to ask about.
    async fn summarise_a_turn(&self, session: &Session) -> Result<bool, Failure> {
        let next = |memory: &mut Memory, _: &Store| {
            Ok(memory.turn_to_summarise(TURNS_CONSIDERED).map(|source| (memory.id, source)))
        };
        let Some((id, source)) = self.with_memory(session, next).await?.flatten() else {
            return Ok(false);
        };
        let summarizer = Summarizer::new(&self.engine.settings()).await;
        let answer = timeout(PATIENCE, summarizer.summarize(&source, None)).await;
        let checked = match answer.map_err(|_| summarizer.timed_out(PATIENCE))? {
            Ok(summary) => Ok(summary),
            Err(Failure::Rejected(rejection)) => Err(rejection),
            Err(failure) => return Err(failure),
        };
        let rejection = checked.as_ref().err().copied();
        let save = move |memory: &mut Memory, store: &Store| {
            // The session may have begun another conversation meanwhile.
            if memory.id == id {
                memory.save_summary(store, source.number, checked.ok())
            } else {
                Ok(())
            }
        };
        self.with_memory(session, save).await?;
        self.report(|health| health.note_summary(rejection));
        Ok(true)
    }

    fn report(&self, change: impl FnOnce(&mut Health)) {
        self.engine.monitor.update(change);
        self.engine.monitor.save();
    }

    /// `None` if the session has no open conversation.
    async fn with_memory<T: Send + 'static>(
        &self,
        session: &Session,
        work: impl FnOnce(&mut Memory, &Store) -> Result<T> + Send + 'static,
    ) -> Result<Option<T>> {
        let (engine, session) = (Arc::clone(&self.engine), session.clone());
        blocking(move || {
            let store = engine.store(&session);
            let slot = store.slot(&session.id);
            let mut slot = slot.lock();
            let conversation = store.archive()?.open_conversation(&session.id)?;
            conversation.map(|open| work(Memory::of(&open, store, &mut slot)?, store)).transpose()
        })
        .await
    }
}
