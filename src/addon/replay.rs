//! Replay, as a JavaScript class.

use std::sync::Arc;

use napi::bindgen_prelude::Buffer;
use napi_derive::napi;

use super::to_json;
use crate::inference::OpenAi;
use crate::replay::{self, Assumptions, Gate, Judge, Questions, Source};
use crate::{Error, Settings};

#[napi(object)]
pub struct ReplaySettings {
    pub label: String,
    pub json: String,
}

#[napi(object)]
pub struct ReplayJudge {
    pub url: String,
    pub model: String,
    pub key: Option<String>,
    /// With none, the judge writes `questionCount` of its own.
    pub questions: Vec<String>,
    pub question_count: u32,
    pub context_tokens: u32,
}

#[napi(object)]
pub struct ReplayOptions {
    pub dir: String,
    pub settings: Vec<ReplaySettings>,
    pub recall_tool: String,
    pub judge: Option<ReplayJudge>,
}

#[napi(object)]
pub struct ReplaySource {
    pub position: u32,
    pub name: String,
    pub model: Option<String>,
    pub window: Option<u32>,
    pub prompt_tokens: Option<u32>,
    pub cache_retention: Option<String>,
}

/// Replays transcripts, any number at a time, and gathers their figures.
#[napi]
pub struct Replay {
    inner: Arc<replay::Replay>,
}

#[napi]
impl Replay {
    /// Checks the settings and the judge's address.
    #[napi(constructor, catch_unwind)]
    pub fn new(options: ReplayOptions) -> napi::Result<Self> {
        let read = |ReplaySettings { label, json }| Ok((label, Settings::from_json(&json)?));
        let options = replay::Options {
            folder: options.dir.into(),
            settings: options.settings.into_iter().map(read).collect::<crate::Result<_>>()?,
            recall_tool: options.recall_tool,
            judge: options.judge.map(Judge::try_from).transpose()?,
        };
        Ok(Self { inner: replay::Replay::new(options) })
    }

    /// Replays each conversation in the bytes of a file, and gives their number.
    #[napi]
    pub async fn add(&self, source: ReplaySource, bytes: Buffer) -> napi::Result<u32> {
        Ok(self.inner.add(source.into(), bytes).await? as u32)
    }

    /// How many model calls have been replayed so far.
    #[napi(catch_unwind)]
    pub fn calls(&self) -> u32 {
        self.inner.calls()
    }

    /// The figures as JSON, and where they fall short of these percentages.
    #[napi(catch_unwind)]
    pub fn report(
        &self,
        min_grounded: Option<f64>,
        min_saving: Option<f64>,
    ) -> napi::Result<String> {
        Ok(to_json(&self.inner.report(Gate { min_grounded, min_saving }))?)
    }
}

impl TryFrom<ReplayJudge> for Judge {
    type Error = Error;

    fn try_from(judge: ReplayJudge) -> crate::Result<Self> {
        let model = OpenAi::new(&judge.url, &judge.model, judge.key.as_deref())?;
        let questions = if judge.questions.is_empty() {
            Questions::Written(judge.question_count as usize)
        } else {
            Questions::Given(judge.questions)
        };
        Ok(Self::new(Arc::new(model), questions, judge.context_tokens as usize))
    }
}

impl From<ReplaySource> for Source {
    fn from(source: ReplaySource) -> Self {
        let assumptions = Assumptions {
            model: source.model,
            window: source.window.map(|tokens| tokens as usize),
            prompt_tokens: source.prompt_tokens.map(|tokens| tokens as usize),
            cache_retention: source.cache_retention,
        };
        Self { position: source.position, name: source.name, assumptions }
    }
}
