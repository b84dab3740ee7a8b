//! Ollama, on this machine or another.
//!
//! ollama-rs writes the requests and follows the pulls. It has no word for `truncate`,
//! `done_reason` or the loaded models, so those are written and read here.

use std::net::{Ipv4Addr, Ipv6Addr};
use std::time::Duration;

use futures_util::{FutureExt, StreamExt};
use ollama_rs::error::OllamaError;
use ollama_rs::generation::chat::ChatMessage;
use ollama_rs::generation::chat::request::ChatMessageRequest;
use ollama_rs::generation::parameters::{KeepAlive, ThinkType, TimeUnit};
use ollama_rs::models::ModelOptions;
use serde::Deserialize;
use tokio::time::timeout;
use url::Host;

use super::endpoint::Endpoint;
use super::{Backend, BoxFuture, Completion, Effort, ModelError, Prompt, UNLOAD_AFTER, WINDOW};
use crate::meter::estimate_tokens;

const DEFAULT_PORT: u16 = 11_434;
/// How long a pull may say nothing, as it does while it checks a large file.
const PULL_PATIENCE: Duration = Duration::from_secs(300);

/// One Ollama.
pub(super) struct Server(pub Endpoint);

/// A model that is installed, or loaded.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub(super) struct Listed {
    pub name: String,
    /// Bytes on disk, or of a loaded model in memory.
    pub size: u64,
    pub size_vram: u64,
    context_length: usize,
    remote_host: String,
}

impl Listed {
    pub fn is(&self, model: &str) -> bool {
        let untagged = |name: &str| name.to_lowercase().trim_end_matches(":latest").to_owned();
        untagged(&self.name) == untagged(model)
    }

    pub fn is_cloud(&self) -> bool {
        !self.remote_host.is_empty() || is_cloud_name(&self.name)
    }
}

/// Whether Ollama would pass prompts for this model on to its makers' servers.
pub(super) fn is_cloud_name(model: &str) -> bool {
    let tag = model.rsplit_once(':').map_or("", |(_, tag)| tag).to_lowercase();
    tag == "cloud" || tag.ends_with("-cloud")
}

impl Server {
    /// Reads `address` as Ollama reads `OLLAMA_HOST`.
    pub fn at(address: &str) -> Result<Self, ModelError> {
        let endpoint = Endpoint::new("Ollama", &complete_address(address), None)?;
        // The variable is also where the server listens, which may be "everywhere".
        Ok(Self(endpoint.adjust(|url| match url.host() {
            Some(Host::Ipv4(Ipv4Addr::UNSPECIFIED)) => _ = url.set_host(Some("127.0.0.1")),
            Some(Host::Ipv6(Ipv6Addr::UNSPECIFIED)) => _ = url.set_host(Some("[::1]")),
            _ => {}
        })))
    }

    pub async fn installed(&self) -> Result<Vec<Listed>, ModelError> {
        self.list("api/tags").await
    }

    pub async fn loaded(&self) -> Result<Vec<Listed>, ModelError> {
        self.list("api/ps").await
    }

    pub fn lacks(&self, model: &str) -> ModelError {
        ModelError::NotPulled { server: self.0.to_string(), model: model.into() }
    }

    /// Progress is drawn on standard error, if that is a terminal.
    pub async fn pull(&self, model: &str) -> Result<(), ModelError> {
        let Self(endpoint) = self;
        let failed = |error| match error {
            OllamaError::ReqwestError(error) => endpoint.unreachable(&error.without_url()),
            OllamaError::InternalError(error) => endpoint.broke_off(&error.message),
            other => endpoint.broke_off(&other.to_string()),
        };
        let silent = |_| ModelError::Silent { server: endpoint.to_string(), waited: PULL_PATIENCE };

        let mut url = endpoint.url().clone();
        url.set_path(&format!("{}/", url.path().trim_end_matches('/')));
        let client =
            ollama_rs::Ollama::builder().url(url).reqwest_client(endpoint.client().clone());
        let client = client.build();
        let pull = client.pull_model_stream(model.into(), false);
        let mut steps = timeout(PULL_PATIENCE, pull).await.map_err(silent)?.map_err(failed)?;

        let bar = crate::hub::download_bar();
        while let Some(step) = timeout(PULL_PATIENCE, steps.next()).await.map_err(silent)? {
            let step = step.map_err(failed)?;
            if step.message == "success" {
                return Ok(());
            }
            if let Some(total) = step.total {
                bar.set_length(total);
                bar.set_position(step.completed.unwrap_or_default());
            }
            bar.set_message(step.message);
        }
        Err(endpoint.broke_off("the pull ended early"))
    }

    async fn list(&self, path: &str) -> Result<Vec<Listed>, ModelError> {
        #[derive(Deserialize)]
        struct Listing {
            // Required, though it may be null.
            #[serde(deserialize_with = "Option::deserialize")]
            models: Option<Vec<Listed>>,
        }
        Ok(self.0.get::<Listing>(path).await?.models.unwrap_or_default())
    }
}

/// With no scheme, the host defaults to this machine and the port to Ollama's.
fn complete_address(address: &str) -> String {
    let address = address.trim().trim_matches(['"', '\'']);
    if address.contains("://") {
        return address.into();
    }
    let (host, path) = address.split_at(address.find('/').unwrap_or(address.len()));
    let has_port = host.rsplit_once(':').is_some_and(|(_, port)| !port.contains([']', '@']));
    match host {
        _ if host.parse::<Ipv6Addr>().is_ok() => format!("[{host}]:{DEFAULT_PORT}{path}"),
        "" => format!("127.0.0.1:{DEFAULT_PORT}{path}"),
        _ if host.starts_with(':') => format!("127.0.0.1{address}"),
        _ if has_port => address.into(),
        _ => format!("{host}:{DEFAULT_PORT}{path}"),
    }
}

/// One model of one Ollama.
pub(super) struct Ollama {
    pub server: Server,
    pub model: String,
    /// How it is loaded already, perhaps as the chat model. Other options would reload it.
    pub loaded: Option<Listed>,
    pub keeps_off_gpu: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Piece {
    message: Said,
    done: bool,
    done_reason: String,
    prompt_eval_count: usize,
    prompt_eval_duration: u64,
    eval_count: usize,
    eval_duration: u64,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Said {
    content: String,
}

impl Ollama {
    async fn chat(
        &self,
        messages: Vec<ChatMessage>,
        max_tokens: usize,
    ) -> Result<Completion, ModelError> {
        let mut options = ModelOptions::default()
            .num_ctx(self.window() as u64)
            .num_predict(max_tokens.try_into().unwrap_or(i32::MAX))
            .temperature(0.0)
            .repeat_penalty(1.0);
        if self.keeps_off_gpu {
            options = options.num_gpu(0);
        }
        let mut request = ChatMessageRequest::new(self.model.clone(), messages).options(options);
        request.think = Some(ThinkType::False);
        if self.loaded.is_none() {
            let (time, unit) = (UNLOAD_AFTER.as_secs(), TimeUnit::Seconds);
            request.keep_alive = Some(KeepAlive::Until { time, unit });
        }
        let mut body = serde_json::to_value(request).map_err(crate::Error::from)?;
        body["stream"] = true.into();
        body["truncate"] = false.into();

        let Server(endpoint) = &self.server;
        let pieces: Vec<Piece> = match endpoint.post("api/chat", &body).await {
            Err(ModelError::Failed { status: 404, .. }) => Err(self.server.lacks(&self.model)),
            answer => answer,
        }?;
        let end = pieces.last().filter(|piece| piece.done);
        let end = end.ok_or_else(|| endpoint.broke_off("it ended early"))?;
        let effort = |tokens, nanos| Effort { tokens, time: Duration::from_nanos(nanos) };
        Ok(Completion {
            text: pieces.iter().map(|piece| piece.message.content.as_str()).collect(),
            finished: end.done_reason == "stop",
            reading: effort(end.prompt_eval_count, end.prompt_eval_duration),
            writing: effort(end.eval_count, end.eval_duration),
        })
    }
}

impl Backend for Ollama {
    fn complete<'a>(&'a self, prompt: &'a Prompt) -> BoxFuture<'a, Result<Completion, ModelError>> {
        Box::pin(async move {
            let Prompt { instruction, input, max_tokens } = prompt;
            // An Ollama that is older than `truncate` would cut the prompt, and not say so.
            if estimate_tokens(instruction) + estimate_tokens(input) + max_tokens > self.window() {
                return Err(ModelError::TooLong);
            }
            let messages =
                vec![ChatMessage::system(instruction.clone()), ChatMessage::user(input.clone())];
            self.chat(messages, *max_tokens).await
        })
    }

    fn warm_up(&self) -> BoxFuture<'_, Result<(), ModelError>> {
        Box::pin(self.chat(Vec::new(), 1).map(|answer| answer.map(drop)))
    }

    fn window(&self) -> usize {
        let loaded = self.loaded.as_ref().map(|loaded| loaded.context_length);
        loaded.filter(|&length| length > 0).unwrap_or(WINDOW)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_is_read_as_ollama_reads_it() {
        for (given, meant) in [
            ("", "http://127.0.0.1:11434/"),
            ("box", "http://box:11434/"),
            (" \"box:80\" ", "http://box/"),
            (":9000", "http://127.0.0.1:9000/"),
            ("0.0.0.0", "http://127.0.0.1:11434/"),
            ("http://0.0.0.0:9000", "http://127.0.0.1:9000/"),
            ("::", "http://[::1]:11434/"),
            ("[::1]", "http://[::1]:11434/"),
            ("[fd00::2]:9000", "http://[fd00::2]:9000/"),
            ("box/ollama", "http://box:11434/ollama"),
            ("ann:pw@box", "http://ann:pw@box:11434/"),
            ("http://box/ollama/", "http://box/ollama/"),
        ] {
            assert_eq!(Server::at(given).unwrap().0.url().as_str(), meant, "{given}");
        }
        for given in ["ftp://box", "box:port", "two words", "http://"] {
            assert!(matches!(Server::at(given), Err(ModelError::BadUrl(_))), "{given}");
        }
    }

    #[test]
    fn a_cloud_model_is_known_by_its_tag_or_its_host() {
        let listed = |name: &str, host: &str| Listed {
            name: name.into(),
            remote_host: host.into(),
            ..Listed::default()
        };
        assert!(listed("gpt-oss:120b-cloud", "").is_cloud());
        assert!(listed("glm-4.6:Cloud", "").is_cloud());
        assert!(listed("renamed:latest", "https://ollama.com:443").is_cloud());
        assert!(!listed("word-cloud:latest", "").is_cloud());
    }
}
