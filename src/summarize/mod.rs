//! Has a model shorten what the agent said in a turn, and checks what comes back.
//!
//! Nothing that a model wrote leaves this module unchecked. Dropping a future stops its model.

mod backoff;
mod checks;
mod full;
mod language;
mod light;
mod patience;
mod polarity;

use std::num::NonZeroUsize;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use lru::LruCache;
use parking_lot::Mutex;
use xxhash_rust::xxh3::xxh3_128;

use crate::blocking::cancellable;
use crate::conversation::{Message, Role};
use crate::error::{Error, PartError};
use crate::fold::{Record, Source, Summary};
use crate::inference::{self, Backend, Choice, Completion, ModelError, Prompt, Route};
use crate::lingua;
use crate::meter::estimate_tokens;
use crate::meter::metrics::{self, Sample};
use crate::settings::{Settings, Strategy};
use crate::text::one_line;
use backoff::Backoff;
pub(crate) use checks::Rejection;

/// The share of its tokens that LLMLingua-2 keeps when it stands in for a language model.
const ABRIDGED_RATE: f64 = 0.33;
/// The share of a model's window that a turn may fill. The model's tokens are not ours.
const WINDOW_SHARE: f64 = 0.6;

/// Decoding is greedy, so a model that is asked again would say the same.
static ANSWERED: LazyLock<Mutex<LruCache<u128, Result<Summary, Rejection>>>> =
    LazyLock::new(|| Mutex::new(LruCache::sparse(const { NonZeroUsize::new(2_048).unwrap() })));

/// Why there is no summary.
#[derive(Debug, thiserror::Error)]
pub(crate) enum Failure {
    #[error("the summary was rejected: {0}")]
    Rejected(#[from] Rejection),

    #[error("{0}")]
    NoModel(String),

    #[error(transparent)]
    Model(#[from] Error),

    #[error("the model did not finish within {} ms", .0.as_millis())]
    TimedOut(Duration),

    #[error("the model keeps failing, so it is left alone for {} s. Last, {cause}", .wait.as_secs() + 1)]
    BackingOff { wait: Duration, cause: String },
}

impl Failure {
    /// Whether only this text failed, and the model may do better on another.
    pub fn is_rejection(&self) -> bool {
        matches!(self, Self::Rejected(_))
    }
}

impl PartError for Failure {}

impl From<ModelError> for Failure {
    fn from(error: ModelError) -> Self {
        match error {
            ModelError::TooLong => Rejection::DoesNotFit.into(),
            error => Self::Model(error.into()),
        }
    }
}

/// The model that the settings lead to, and the strategy for it.
pub(crate) struct Summarizer {
    route: Route,
    settings: Settings,
    /// Tells this model on this server from any other.
    identity: String,
}

impl Summarizer {
    pub async fn new(settings: &Settings) -> Self {
        let route = inference::route(settings).await;
        let Settings { ollama_url, remote_url, lingua_model, .. } = settings;
        let Choice { model, strategy, .. } = &route.choice;
        let identity = format!("{:?}", (model, strategy, ollama_url, remote_url, lingua_model));
        Self { route, settings: settings.clone(), identity }
    }

    pub fn choice(&self) -> &Choice {
        &self.route.choice
    }

    pub fn strategy(&self) -> Strategy {
        self.route.choice.strategy
    }

    /// How long a caller should wait for summaries of so many characters.
    pub fn timeout(&self, chars: usize) -> Duration {
        self.timeout_beside(chars, false)
    }

    /// The same, knowing whether the chat model runs on this machine too.
    pub fn timeout_beside(&self, chars: usize, chat_is_local: bool) -> Duration {
        match self.settings.timeout_ms {
            Some(ms) => Duration::from_millis(ms.get().into()),
            None => patience::default_timeout(chars, self.choice().is_on_cpu(), chat_is_local),
        }
    }

    /// Loads the model, so that the next summary need not.
    pub async fn warm_up(&self) {
        if let Some(backend) = &self.route.backend
            && self.backoff().check().is_ok()
            && let Err(error) = backend.warm_up().await
        {
            tracing::debug!("cannot load the model: {error}");
        }
    }

    /// A checked summary of one turn, for the request with that id.
    pub async fn summarize(
        &self,
        source: &Source,
        request: Option<&str>,
    ) -> Result<Summary, Failure> {
        let text = source.text();
        let key = xxh3_128([&self.identity, source.request_text(), &text].join("\0").as_bytes());
        if let Some(answered) = ANSWERED.lock().get(&key) {
            return Ok(answered.clone()?);
        }
        let backoff = self.backoff();
        backoff.check()?;
        let started = Instant::now();
        let answered = match self.ask(source).await {
            Ok(summary) => Ok(summary),
            Err(Failure::Rejected(rejection)) => Err(rejection),
            Err(failure @ Failure::NoModel(_)) => return Err(failure),
            Err(failure) => return Err(backoff.note(failure)),
        };
        backoff.clear();
        let input = estimate_tokens(&text);
        let output = answered.as_ref().map_or(input, |summary| estimate_tokens(&summary.text()));
        let sample = Sample { request, input, output, duration: started.elapsed() };
        metrics::record(metrics::Source::Summary, sample);
        ANSWERED.lock().put(key, answered.clone());
        Ok(answered?)
    }

    /// A checked summary of the prose in one of the agent's messages.
    pub async fn summarize_text(&self, text: &str) -> Result<Summary, Failure> {
        self.summarize(&source_of(text)?, None).await
    }

    /// Counts it against the model that a caller gave up after `waited`.
    pub fn timed_out(&self, waited: Duration) -> Failure {
        self.backoff().note(Failure::TimedOut(waited))
    }

    pub fn backoff(&self) -> Arc<Backoff> {
        Backoff::of(&self.identity)
    }

    async fn ask(&self, source: &Source) -> Result<Summary, Failure> {
        match (&self.route.backend, self.strategy()) {
            (Some(backend), Strategy::Full) => {
                let prompt = self.fitted(full::prompt(source), &**backend).await?;
                Ok(full::read(&backend.complete(&prompt).await?, source)?)
            }
            (Some(backend), _) => {
                Ok(light::read(&backend.complete(&light::prompt(source)).await?, source)?)
            }
            (None, _) if self.choice().is_lingua() => {
                let text = one_line(&self.abridge(source.text(), ABRIDGED_RATE).await?);
                checks::is_shorter(&text, source)?;
                Ok(Summary::Abridged(text))
            }
            (None, _) => Err(Failure::NoModel(self.choice().reason.clone())),
        }
    }

    /// Abridges an input that would overflow the model's window, if LLMLingua-2 is there to do it.
    async fn fitted(&self, prompt: Prompt, backend: &dyn Backend) -> Result<Prompt, Failure> {
        let rate = WINDOW_SHARE * backend.window() as f64 / estimate_tokens(&prompt.input) as f64;
        if rate >= 1.0 || !lingua::is_installed(&self.settings.lingua_model) {
            return Ok(prompt);
        }
        if rate < ABRIDGED_RATE {
            return Err(Rejection::DoesNotFit.into());
        }
        Ok(Prompt { input: self.abridge(prompt.input, rate).await?, ..prompt })
    }

    async fn abridge(&self, text: String, rate: f64) -> Result<String, Failure> {
        if text.len() > lingua::MAX_TEXT_BYTES {
            return Err(Rejection::DoesNotFit.into());
        }
        let model = self.settings.lingua_model.clone();
        let options = lingua::Options::under(&self.settings, rate);
        Ok(cancellable(move |token| lingua::compress(&model, &text, &options, token)).await?)
    }
}

/// What the `light` and the `full` strategy make of a model's `reply` about what the agent `said`.
#[cfg(feature = "fuzzing")]
pub fn accepted_summaries(said: &str, reply: &str) -> Vec<String> {
    let reply = Completion { text: reply.into(), finished: true, ..Completion::default() };
    let Ok(source) = source_of(said) else { return Vec::new() };
    let read = [light::read(&reply, &source), full::read(&reply, &source)];
    read.iter().flatten().map(Summary::text).collect()
}

fn source_of(said: &str) -> Result<Source, Rejection> {
    let message = Message { role: Role::Assistant, text: said.into(), ..Message::default() };
    Source::of(&[Arc::new(Record::new(1, message))]).ok_or(Rejection::TooShort)
}

/// The text of a reply that ran to its end, and holds no reasoning.
fn finished_text(completion: &Completion) -> Result<&str, Rejection> {
    checks::has_no_reasoning(&completion.text)?;
    match completion.text.trim() {
        _ if !completion.finished => Err(Rejection::Unfinished),
        "" => Err(Rejection::Empty),
        text => Ok(text),
    }
}
