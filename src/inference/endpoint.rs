//! A model's server: its address, and what talking to any of them has in common.

use std::fmt;
use std::sync::LazyLock;

use regex::Regex;
use reqwest::{Client, RequestBuilder, StatusCode, redirect};
use serde::de::DeserializeOwned;
use serde_json::Value;
use url::{Host, Url};

use super::ModelError;
use crate::text::clip;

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

/// `url` with its credentials and its query hidden. It need not be well formed.
pub fn mask_url(url: &str) -> String {
    let scheme = ["http://", "https://"].into_iter().find(|scheme| url.starts_with(scheme));
    let (scheme, rest) = url.split_at(scheme.map_or(0, str::len));
    // A secret may hold any character, so all up to the last `@` goes, and all from the first `?`.
    let (start, credentials) = rest.rfind('@').map_or((0, ""), |at| (at + 1, "***@"));
    let (end, query) = rest.find('?').map_or((rest.len(), ""), |at| (at, "?***"));
    [scheme, credentials, rest.get(start..end).unwrap_or_default(), query].concat()
}

/// Whether `url` is an address of this machine.
pub(crate) fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(address)) => address.is_loopback(),
        Some(Host::Ipv6(address)) => address.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    }
}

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
                Some(cause) if cause.contains(OLLAMA_OVERFLOW) => Err(ModelError::TooLong {}),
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
            400..500 if OVERFLOW.is_match(cause) => ModelError::TooLong {},
            _ if cause.contains(OLLAMA_OVERFLOW) => ModelError::TooLong {},
            status => ModelError::Failed { server, status, cause: self.quote(cause) },
        }
    }

    /// A server's own words, on one short line. Some servers repeat the secret that they were sent.
    fn quote(&self, cause: &str) -> String {
        let secrets = [self.key.as_deref(), self.url.password(), self.url.query()];
        let secrets = secrets.into_iter().flatten().filter(|secret| !secret.is_empty());
        let cause = secrets.fold(cause.to_owned(), |cause, secret| cause.replace(secret, MASK));
        let line = cause.split_whitespace().collect::<Vec<_>>().join(" ");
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

fn root_cause(error: &(dyn std::error::Error + 'static)) -> String {
    std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error).to_string()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn only_the_secret_parts_of_a_url_are_hidden() {
        assert_eq!(mask_url("http://box:11434/ollama"), "http://box:11434/ollama");
        assert_eq!(mask_url("https://ann:pw@box/v1?key=k"), "https://***@box/v1?***");
        assert_eq!(mask_url("token@box"), "***@box");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(5), ..Default::default() })]

        #[test]
        fn no_secret_shows_whatever_characters_it_has(
            scheme in "(https?://)?",
            secret in "[:/@?#%]{0,4}Z[:/@?#%]{0,4}Z[:/@?#%]{0,4}",
        ) {
            for url in [format!("{scheme}ann:{secret}@box"), format!("{scheme}box?key={secret}")] {
                prop_assert!(!mask_url(&url).contains('Z'), "{}", mask_url(&url));
            }
        }
    }
}
