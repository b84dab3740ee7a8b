//! One compression with a model's summaries, within a deadline.
//!
//! The model-free result is made first, so there is always an answer at hand.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use serde_json::Value;
use tokio::time::{Instant, timeout_at};
use tokio_util::sync::CancellationToken;

use super::{Compressed, Job};
use crate::address::is_local;
use crate::error::Result;
use crate::fold::{self, Source, Summaries};
use crate::settings::{Settings, Strategy};
use crate::summarize::{Failure, Summarizer};
use crate::{blocking, inference};

/// Older turns get so little room in a digest that their summaries would not be used.
const TURNS_SUMMARISED: usize = 16;

/// What a model has made of a conversation.
struct Made {
    summaries: Summaries,
    strategy: Strategy,
    /// What stopped it, or else the last rejection.
    failure: Option<Failure>,
}

/// [`compress`](super::compress), with summaries by the model that the settings choose.
///
/// At the time-out the model is stopped, and the summaries that are ready are used. On
/// cancellation, or when none is ready, the model-free result comes back with the reason.
pub async fn compress_with_model(
    messages: Vec<Value>,
    settings: Settings,
    cancellation: &CancellationToken,
) -> Result<Compressed> {
    let started = Instant::now();
    let (job, by_rules) = blocking(move || {
        let job = Job::new(messages, settings);
        let by_rules = job.compress(&Summaries::default(), Strategy::Passthrough);
        Ok((Arc::new(job), by_rules))
    })
    .await?;
    let (request, compressing) = (new_request_id(), started.elapsed());

    let compressed = if job.settings.enabled && inference::is_chosen(&job.settings) {
        // The second pass will take as long as the first did, so that time is set aside.
        let asking = ask(&job, &request, started.checked_sub(compressing).unwrap_or(started));
        match cancellation.run_until_cancelled(asking).await {
            Some(made) => improve(job, by_rules, made).await?,
            None => by_rules.because("the call was aborted"),
        }
    } else {
        by_rules
    };
    compressed.record(Some(&request), compressing);
    Ok(compressed)
}

/// Asks about the latest turns first, until the time-out has passed since `start`.
async fn ask(job: &Job, request: &str, start: Instant) -> Made {
    // The last answer stays whole.
    let turns = fold::turns(job.foldable()).rev().skip(1);
    let sources: Vec<_> = turns.filter_map(Source::of).take(TURNS_SUMMARISED).collect();
    let mut made =
        Made { summaries: Summaries::default(), strategy: Strategy::Passthrough, failure: None };
    if sources.is_empty() {
        return made;
    }

    let allowed = job.settings.timeout_ms.map(|ms| Duration::from_millis(ms.get().into()));
    let finding = Summarizer::new(&job.settings);
    let summarizer = match allowed {
        None => finding.await,
        Some(allowed) => match timeout_at(start + allowed, finding).await {
            Ok(summarizer) => summarizer,
            Err(_) => return Made { failure: Some(Failure::TimedOut(allowed)), ..made },
        },
    };
    made.strategy = summarizer.strategy();

    let provider = job.messages.iter().rev().find_map(|message| message["provider"].as_str());
    let chat_is_local = provider.is_some_and(|provider| is_local(provider, None));
    let chars = sources.iter().map(|source| source.text().chars().count()).sum();
    let allowed = summarizer.timeout_beside(chars, chat_is_local);
    for source in &sources {
        match timeout_at(start + allowed, summarizer.summarize(source, Some(request))).await {
            Ok(Ok(summary)) => drop(made.summaries.insert(source.number, summary)),
            Ok(Err(failure)) if failure.is_rejection() => made.failure = Some(failure),
            Ok(Err(failure)) => return Made { failure: Some(failure), ..made },
            Err(_) => return Made { failure: Some(summarizer.timed_out(allowed)), ..made },
        }
    }
    made
}

/// The result with the summaries, where they are used and do not make it larger.
async fn improve(job: Arc<Job>, by_rules: Compressed, made: Made) -> Result<Compressed> {
    let Made { summaries, strategy, failure } = made;
    if summaries.is_empty() {
        return Ok(match failure {
            Some(failure) => by_rules.because(failure),
            None => by_rules.because("no turn is long enough to summarise"),
        });
    }
    let with_model = blocking(move || Ok(job.compress(&summaries, strategy))).await?;
    let is_used =
        with_model.strategy == strategy && with_model.tokens_after <= by_rules.tokens_after;
    Ok(match (is_used, failure.filter(|failure| !failure.is_rejection())) {
        (true, None) => with_model,
        (true, Some(failure)) => with_model.because(failure),
        (false, Some(failure)) => by_rules.because(failure),
        (false, None) => by_rules.because("the summaries would have made the digest larger"),
    })
}

impl Compressed {
    /// An earlier reason stands, as it tells why the messages are unchanged.
    fn because(mut self, reason: impl ToString) -> Self {
        self.fallback_reason.get_or_insert_with(|| reason.to_string());
        self
    }
}

/// The metrics count one call's fold and summaries as one request.
fn new_request_id() -> String {
    static CALLS: AtomicU64 = AtomicU64::new(0);
    format!("compress:{}", CALLS.fetch_add(1, Ordering::Relaxed))
}
