//! Chooses what shortens the prose, and has a model do it if there is one.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Serialize;
use tokio_util::sync::CancellationToken;
use xxhash_rust::xxh3::xxh3_128_with_seed;

use super::{Ratio, prose};
use crate::blocking::cancellable;
use crate::code::{self, Block};
use crate::conversation::{Role, is_untrusted};
use crate::fold::Summary;
use crate::settings::{Settings, Strategy};
use crate::summarize::{Failure, Rejection, Summarizer};
use crate::{inference, lingua};

const LINGUA_TIMEOUT: Duration = Duration::from_secs(30);
/// Short texts are quicker together, but a batch that runs out of time is lost whole.
const LINGUA_BATCH_BYTES: usize = 8_000;

/// What shortens the prose.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum Way {
    /// Rules choose among its sentences.
    ModelFree,
    /// LLMLingua-2 chooses among its words.
    Llmlingua,
    /// A language model summarises the agent's messages, or chooses among their sentences.
    Model,
}

/// The route that was taken.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Taken {
    /// What shortened the prose.
    pub route: Way,
    /// The strategy that this amounts to. Never `Auto`.
    pub strategy: Strategy,
    /// The model's name, if one was used.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
    /// Why what was asked for did not do the work, or did not do all of it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub fallback_reason: Option<String>,
}

/// The best route that the settings allow and that is there now.
pub struct Route {
    settings: Arc<Settings>,
    summarizer: Summarizer,
    planned: Taken,
    abort: CancellationToken,
}

/// A text, and who wrote it.
pub(super) type Said<'a> = (Role, &'a str);

/// What a model made of each text.
#[derive(Default)]
pub(super) struct Rewrites(HashMap<u128, String>);

impl Rewrites {
    pub fn get(&self, said: Said) -> Option<String> {
        self.0.get(&Self::key(said)).cloned()
    }

    fn insert(&mut self, said: Said, rewrite: String) {
        self.0.insert(Self::key(said), rewrite);
    }

    fn key((role, text): Said) -> u128 {
        xxh3_128_with_seed(text.as_bytes(), role as u64)
    }
}

impl Route {
    /// The language model that the settings choose, or else LLMLingua-2 if it is installed, or else
    /// the rules. Nothing is downloaded.
    pub async fn choose(settings: &Arc<Settings>) -> Self {
        let summarizer = Summarizer::new(settings).await;
        let choice = summarizer.choice();
        let wants_model = allows_a_model(settings);
        let fallback_reason = (wants_model && choice.degraded).then(|| choice.reason.clone());
        let (route, strategy, model) = match choice.strategy {
            _ if !wants_model => (Way::ModelFree, Strategy::Passthrough, None),
            strategy @ (Strategy::Full | Strategy::Light) if !choice.is_lingua() => {
                (Way::Model, strategy, Some(choice.model.clone()))
            }
            _ if lingua::is_installed(&settings.lingua_model) => {
                (Way::Llmlingua, Strategy::Light, Some(settings.lingua_model.clone()))
            }
            _ => (Way::ModelFree, Strategy::Passthrough, None),
        };
        let planned = Taken { route, strategy, model, fallback_reason };
        Self {
            settings: Arc::clone(settings),
            summarizer,
            planned,
            abort: CancellationToken::new(),
        }
    }

    /// Has `abort` stop the model, and leave the rest to the rules.
    pub fn aborted_by(self, abort: CancellationToken) -> Self {
        Self { abort, ..self }
    }

    /// Whether choosing the route or taking it may mean a wait for a model. It asks no server.
    pub fn may_use_a_model(settings: &Settings) -> bool {
        allows_a_model(settings)
            && (inference::is_chosen(settings) || lingua::is_installed(&settings.lingua_model))
    }

    /// What will be taken, unless its model fails.
    pub fn planned(&self) -> &Taken {
        &self.planned
    }

    /// Why the language model is being left alone, if it is.
    pub fn reason_for_rest(&self) -> Option<String> {
        self.summarizer.backoff().check().err().map(|failure| failure.to_string())
    }

    /// What the language model runs on, if that is known.
    pub fn processor(&self) -> Option<inference::Processor> {
        self.summarizer.choice().processor
    }

    /// Has the model rewrite what it can of `speech`, until it fails or its time is up.
    pub(super) async fn rewrite(
        &self,
        mut speech: Vec<Said<'_>>,
        ratio: Ratio,
    ) -> (Rewrites, Taken) {
        let mut taken = self.planned.clone();
        let mut rewrites = Rewrites::default();
        if taken.route == Way::ModelFree {
            return (rewrites, taken);
        }
        // Only the rules know to keep the fences around text from outside, and a user's rule whole.
        speech.retain(|&(role, text)| {
            !(is_untrusted(text) || role == Role::User && prose::has_a_rule(text))
        });
        let limit = self.timeout(speech.iter().map(|(_, text)| text.len()).sum());
        let work = async {
            match taken.route {
                Way::Llmlingua => Ok(self.abridge(&speech, ratio, &mut rewrites).await?),
                _ => self.summarize(&speech, &mut rewrites).await,
            }
        };
        let outcome = tokio::time::timeout(limit, self.abort.run_until_cancelled(work)).await;
        if taken.route == Way::Model && outcome.is_err() {
            self.summarizer.timed_out(limit);
        }
        if rewrites.0.is_empty() {
            taken = Taken {
                route: Way::ModelFree,
                strategy: Strategy::Passthrough,
                model: None,
                ..taken
            };
        }
        let stopped_by = match outcome {
            Ok(Some(done)) => done.err().map(|failure| failure.to_string()),
            Ok(None) => Some("the call was aborted".to_owned()),
            Err(_) => Some(Failure::TimedOut(limit).to_string()),
        };
        taken.fallback_reason = stopped_by.or(taken.fallback_reason);
        (rewrites, taken)
    }

    /// No model puts words in the user's mouth, so this takes only the agent's messages. After a
    /// rejection it goes on, and tells of it at the end.
    async fn summarize(&self, speech: &[Said<'_>], rewrites: &mut Rewrites) -> Result<(), Failure> {
        let mut outcome = Ok(());
        for &(role, text) in speech.iter().filter(|(role, _)| *role == Role::Assistant) {
            match self.summarizer.summarize_text(text).await {
                Ok(summary) => rewrites.insert((role, text), retold(text, summary)),
                Err(Failure::Rejected(Rejection::TooShort)) => {}
                Err(failure) if failure.is_rejection() => outcome = Err(failure),
                Err(failure) => return Err(failure),
            }
        }
        outcome
    }

    async fn abridge(
        &self,
        speech: &[Said<'_>],
        ratio: Ratio,
        rewrites: &mut Rewrites,
    ) -> crate::Result<()> {
        let options = lingua::Options::under(&self.settings, ratio.get());
        for batch in batches(speech) {
            let model = self.settings.lingua_model.clone();
            let texts: Vec<_> = batch.iter().map(|(_, text)| text.to_string()).collect();
            let abridged = cancellable(move |cancellation| {
                let texts: Vec<_> = texts.iter().map(String::as_str).collect();
                lingua::compress_all(&model, &texts, &options, cancellation)
            });
            for (&said, lingua::Abridged { text, .. }) in batch.iter().zip(abridged.await?) {
                if !text.trim().is_empty() && code::holds_all(&text, &code_in(said.1)) {
                    rewrites.insert(said, text);
                }
            }
        }
        Ok(())
    }

    fn timeout(&self, chars: usize) -> Duration {
        match (self.planned.route, self.settings.timeout_ms) {
            (Way::Llmlingua, None) => LINGUA_TIMEOUT,
            _ => self.summarizer.timeout(chars),
        }
    }
}

fn allows_a_model(settings: &Settings) -> bool {
    settings.enabled && settings.compression_strategy != Strategy::Passthrough
}

/// What stands for `text`. Its code stays, with the lines that say what each block is for.
fn retold(text: &str, summary: Summary) -> String {
    match summary {
        Summary::Sentences(chosen) => prose::only(text, &chosen),
        summary if code_in(text).is_empty() => format!("(summary: {})", summary.text()),
        summary => format!("(summary: {})\n\n{}", summary.text(), prose::only(text, &[])),
    }
}

fn code_in(text: &str) -> Vec<&str> {
    code::blocks(text, |block| block != Block::Text)
}

fn batches<'a>(mut speech: &'a [Said<'a>]) -> impl Iterator<Item = &'a [Said<'a>]> {
    std::iter::from_fn(move || {
        let sizes = speech.iter().scan(0, |bytes, (_, text)| {
            *bytes += text.len();
            Some(*bytes)
        });
        let count = sizes.take_while(|&bytes| bytes <= LINGUA_BATCH_BYTES).count();
        speech.split_off(..count.max(1))
    })
}
