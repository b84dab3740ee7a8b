//! A server that speaks OpenAI's chat API, such as vLLM or llama.cpp.

use std::sync::atomic::{AtomicBool, Ordering};

use serde::Deserialize;
use serde_json::{Value, json};

use super::endpoint::Endpoint;
use super::{Backend, BoxFuture, Completion, Effort, ModelError, Prompt, WINDOW};

const CHAT: &str = "chat/completions";

/// One model of an OpenAI-compatible server.
pub struct OpenAi {
    pub(super) endpoint: Endpoint,
    model: String,
    /// Whether the server has refused the fields that only open servers take.
    is_strict: AtomicBool,
}

#[derive(Deserialize)]
struct Answer {
    choices: Vec<Reply>,
    usage: Option<Usage>,
}

#[derive(Deserialize)]
struct Reply {
    message: Said,
    finish_reason: Option<String>,
}

#[derive(Deserialize)]
struct Said {
    content: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Usage {
    prompt_tokens: usize,
    completion_tokens: usize,
}

impl OpenAi {
    /// `url` is the server's root, its `/v1`, or its chat route. Nothing is sent yet.
    pub fn new(url: &str, model: &str, key: Option<&str>) -> Result<Self, ModelError> {
        let endpoint = Endpoint::new("the server", url, key)?.adjust(|url| {
            let base = url.path().trim_end_matches('/').trim_end_matches(CHAT).to_owned();
            url.set_path(if base.is_empty() { "/v1" } else { &base });
        });
        Ok(Self { endpoint, model: model.into(), is_strict: AtomicBool::new(false) })
    }

    /// The names of the server's models.
    pub(super) async fn models(&self) -> Result<Vec<String>, ModelError> {
        #[derive(Deserialize)]
        struct Listing {
            data: Vec<Listed>,
        }
        #[derive(Deserialize)]
        struct Listed {
            id: String,
        }
        let listing: Listing = self.endpoint.get("models").await?;
        Ok(listing.data.into_iter().map(|model| model.id).collect())
    }

    async fn ask(&self, prompt: &Prompt) -> Result<Vec<Answer>, ModelError> {
        if !self.is_strict.load(Ordering::Relaxed) {
            let mut body = self.body(prompt, "max_tokens");
            body["temperature"] = 0.into();
            body["chat_template_kwargs"] = json!({ "enable_thinking": false });
            match self.endpoint.post(CHAT, &body).await {
                Err(ModelError::Failed { status: 400 | 422, .. }) => {}
                answer => return answer,
            }
        }
        let answer = self.endpoint.post(CHAT, &self.body(prompt, "max_completion_tokens")).await?;
        self.is_strict.store(true, Ordering::Relaxed);
        Ok(answer)
    }

    fn body(&self, prompt: &Prompt, limit_field: &str) -> Value {
        json!({
            "model": self.model,
            "messages": [
                { "role": "system", "content": prompt.instruction },
                { "role": "user", "content": prompt.input },
            ],
            limit_field: prompt.max_tokens,
        })
    }
}

impl Backend for OpenAi {
    fn complete<'a>(&'a self, prompt: &'a Prompt) -> BoxFuture<'a, Result<Completion, ModelError>> {
        Box::pin(async move {
            let garbled = || self.endpoint.garbled();
            let Answer { choices, usage } = self.ask(prompt).await?.pop().ok_or_else(garbled)?;
            let reply = choices.into_iter().next().ok_or_else(garbled)?;
            let usage = usage.unwrap_or_default();
            Ok(Completion {
                text: reply.message.content.unwrap_or_default(),
                finished: reply.finish_reason.as_deref() == Some("stop"),
                reading: Effort { tokens: usage.prompt_tokens, ..Effort::default() },
                writing: Effort { tokens: usage.completion_tokens, ..Effort::default() },
            })
        })
    }

    /// Such a server keeps its model loaded, and may charge for a request.
    fn warm_up(&self) -> BoxFuture<'_, Result<(), ModelError>> {
        Box::pin(async { Ok(()) })
    }

    /// The API does not tell. A longer prompt is sent all the same, for the server to judge.
    fn window(&self) -> usize {
        WINDOW
    }
}
