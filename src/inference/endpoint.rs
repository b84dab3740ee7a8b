//! A model's server: its address, and what talking to any of them has in common.

use std::fmt;
use std::sync::LazyLock;

use regex::Regex;
use reqwest::{Client, RequestBuilder, StatusCode, redirect};
use serde::de::DeserializeOwned;
use serde_json::Value;
use url::Url;

use super::ModelError;
use crate::address::{is_loopback, mask_url};
use crate::error::root_cause;
use crate::text::{clip, one_line};

const MASK: &str = "***";
/// Thousands of times a summary.
const MAX_ANSWER_BYTES: usize = 16 << 20;
const MAX_CAUSE_BYTES: usize = 200;

/// Ollama's words for a prompt that overflows the window, whatever status they come with.
const OLLAMA_OVERFLOW: &str = "exceeds the context length";
/// Other servers' words for it. In a server's own failure, the same words may be about its memory.
static OVERFLOW: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new("(?i)context[ _](length|size|window)|maximum model length").expect("it is valid")
});

#[derive(Clone)]
pub(super) struct Endpoint {
    kind: &'static str,
    url: Url,
    key: Option<String>,
    client: Client,
}

impl Endpoint {
    /// `kind` is what messages call the server. An address with no scheme is plain HTTP.
    pub fn new(kind: &'static str, address: &str, key: Option<&str>) -> Result<Self, ModelError> {
        let address = address.trim();
        let scheme = if address.contains("://") { "" } else { "http://" };
        let url = Url::parse(&[scheme, address].concat())
            .ok()
            .filter(|url| ["http", "https"].contains(&url.scheme()))
            .ok_or_else(|| ModelError::BadUrl(mask_url(address)))?;

        // The conversation goes to this address and no other: by no redirect, and in the clear
        // through no proxy. Reading the system's certificates is slow, so only TLS does it.
        let client = Client::builder().redirect(redirect::Policy::none());
        let is_plain = url.scheme() == "http";
        let client =
            if is_plain { client.no_proxy().tls_built_in_root_certs(false) } else { client };
        let client = client.build().map_err(|error| ModelError::Unreachable {
            server: mask_url(address),
            cause: root_cause(&error),
        })?;
        let key = key.map(str::trim).filter(|key| !key.is_empty()).map(String::from);
        Ok(Self { kind, url, key, client })
    }

    pub fn url(&self) -> &Url {
        &self.url
    }

    pub fn client(&self) -> &Client {
        &self.client
    }

    /// The same server, with `change` made to its address.
    pub fn adjust(mut self, change: impl FnOnce(&mut Url)) -> Self {
        change(&mut self.url);
        self
    }

    pub fn is_on_this_machine(&self) -> bool {
        is_loopback(&self.url)
    }

    pub async fn get<T: DeserializeOwned>(&self, path: &str) -> Result<T, ModelError> {
        let answer = self.send(self.client.get(self.locate(path))).await?;
        serde_json::from_slice(&answer).map_err(|_| self.garbled())
    }

    /// The JSON values of the answer, of which a stream has many.
    pub async fn post<T: DeserializeOwned>(
        &self,
        path: &str,
        body: &Value,
    ) -> Result<Vec<T>, ModelError> {
        let answer = self.send(self.client.post(self.locate(path)).json(body)).await?;
        let read = |value: serde_json::Result<Value>| {
            let value = value.map_err(|_| self.garbled())?;
            match error_in(&value) {
                Some(cause) if cause.contains(OLLAMA_OVERFLOW) => Err(ModelError::TooLong),
                Some(cause) => Err(self.broke_off(cause)),
                None => T::deserialize(value).map_err(|_| self.garbled()),
            }
        };
        serde_json::Deserializer::from_slice(&answer).into_iter().map(read).collect()
    }

    pub fn garbled(&self) -> ModelError {
        ModelError::Garbled { server: self.to_string() }
    }

    pub fn broke_off(&self, cause: &str) -> ModelError {
        ModelError::BrokeOff { server: self.to_string(), cause: self.quote(cause) }
    }

    pub fn unreachable(&self, error: &reqwest::Error) -> ModelError {
        ModelError::Unreachable { server: self.to_string(), cause: self.quote(&root_cause(error)) }
    }

    fn locate(&self, path: &str) -> Url {
        let mut url = self.url.clone();
        url.set_path(&format!("{}/{path}", self.url.path().trim_end_matches('/')));
        url
    }

    async fn send(&self, mut request: RequestBuilder) -> Result<Vec<u8>, ModelError> {
        if let Some(key) = &self.key {
            request = request.bearer_auth(key);
        }
        let mut response = request.send().await.map_err(|e| self.unreachable(&e.without_url()))?;
        let mut answer = Vec::new();
        let broke_off = |error: reqwest::Error| self.broke_off(&root_cause(&error.without_url()));
        while let Some(bytes) = response.chunk().await.map_err(broke_off)? {
            answer.extend_from_slice(&bytes);
            if answer.len() > MAX_ANSWER_BYTES {
                return Err(self.garbled());
            }
        }
        match response.status() {
            status if status.is_success() => Ok(answer),
            status => Err(self.refusal(status, &answer)),
        }
    }

    fn refusal(&self, status: StatusCode, answer: &[u8]) -> ModelError {
        let answer = serde_json::from_slice(answer).unwrap_or_default();
        let cause = error_in(&answer).or(status.canonical_reason()).unwrap_or_default();
        let server = self.to_string();
        match status.as_u16() {
            status @ (401 | 403) => ModelError::Unauthorized { server, status },
            400..500 if OVERFLOW.is_match(cause) => ModelError::TooLong,
            _ if cause.contains(OLLAMA_OVERFLOW) => ModelError::TooLong,
            status => ModelError::Failed { server, status, cause: self.quote(cause) },
        }
    }

    /// A server's own words, on one short line. Some servers repeat the secret that they were sent.
    fn quote(&self, cause: &str) -> String {
        let secrets = [self.key.as_deref(), self.url.password(), self.url.query()];
        let secrets = secrets.into_iter().flatten().filter(|secret| !secret.is_empty());
        let cause = secrets.fold(cause.to_owned(), |cause, secret| cause.replace(secret, MASK));
        let line = one_line(&cause);
        clip(line.trim_end_matches('.'), MAX_CAUSE_BYTES).into()
    }
}

impl fmt::Display for Endpoint {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "{} at {}", self.kind, mask_url(self.url.as_str()).trim_end_matches('/'))
    }
}

/// The message of an error as Ollama, OpenAI or an older vLLM writes one.
fn error_in(answer: &Value) -> Option<&str> {
    let error = if answer["object"] == "error" { answer } else { &answer["error"] };
    error.as_str().or_else(|| error["message"].as_str())
}
