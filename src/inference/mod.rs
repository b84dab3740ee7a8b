//! Language models: which one to use, where, and how to ask it.
//!
//! [`route`] looks at the machine and at the model's server, lets one pure function make the
//! [`Choice`], and gives the [`Backend`] for it. Until the settings choose a model it looks at
//! nothing. Only [`download`] fetches anything. Dropping a future stops the work behind it.

mod candle;
mod choice;
mod endpoint;
mod error;
mod idle;
mod ollama;
mod openai;
mod route;
mod source;
mod threads;

use std::time::Duration;

pub use futures_util::future::BoxFuture;

pub use candle::device;
pub use choice::{Choice, Processor, Runner};
pub use error::ModelError;
pub use idle::{Idle, UNLOAD_AFTER};
pub use openai::OpenAi;
pub use route::{Route, glance, invalidate, route};
pub use source::{
    DEFAULT_GGUF, DEFAULT_MODEL, download, installed_models, is_chosen, ollama_is_local,
};
pub(crate) use threads::model_threads;

/// The tokens that a prompt and its reply may take together.
const WINDOW: usize = 8_192;

/// Something that runs a language model.
pub trait Backend: Send + Sync {
    /// The model's reply, decoded greedily and with thinking turned off. No prompt is ever cut.
    fn complete<'a>(&'a self, prompt: &'a Prompt) -> BoxFuture<'a, Result<Completion, ModelError>>;

    /// Loads the model, so that the next prompt need not.
    fn warm_up(&self) -> BoxFuture<'_, Result<(), ModelError>>;

    /// The tokens that a prompt and its reply may take together.
    fn window(&self) -> usize;
}

/// One question to a model.
#[derive(Clone, Debug)]
pub struct Prompt {
    /// The system message. While it stays the same, a back end need not read it again.
    pub instruction: String,
    /// The user's message.
    pub input: String,
    /// The longest reply.
    pub max_tokens: usize,
}

/// A model's reply.
#[derive(Clone, Debug, Default)]
pub struct Completion {
    /// What it wrote.
    pub text: String,
    /// Whether it ended the reply itself, and was not cut off.
    pub finished: bool,
    /// The work of reading the prompt.
    pub reading: Effort,
    /// The work of writing the reply.
    pub writing: Effort,
}

/// What a model wrote after any reasoning, which some give although it is turned off.
pub(crate) fn after_reasoning(reply: &str) -> &str {
    reply.rsplit("</think>").next().unwrap_or_default().trim()
}

/// An amount of work. What a back end does not report is zero.
#[derive(Clone, Copy, Debug, Default)]
pub struct Effort {
    /// In the model's own tokens.
    pub tokens: usize,
    /// How long they took.
    pub time: Duration,
}
