//! What a sidecar runs with: the command line, over the environment, over the settings.

use std::collections::HashMap;
use std::fmt::Display;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;

use serde::Deserialize;
use url::Url;

use crate::lingua::Device;
use crate::middle::Ratio;
use crate::{Result, Settings};

const TOKEN_VARIABLE: &str = "TOKENRANGER_TOKEN";
const LEAST_TOKEN_CHARS: usize = 16;

/// What the command line knows.
#[derive(Default, Deserialize)]
pub struct Launch {
    /// `--host`.
    pub host: Option<String>,
    /// `--port`. With 0, the system picks one.
    pub port: Option<u16>,
    /// The plugin's folder, which is only read: for the user's rules and the sessions' usage.
    pub folder: PathBuf,
    /// The environment's variables.
    pub env: HashMap<String, String>,
}

/// All that a sidecar is set to, checked.
pub struct Config {
    host: String,
    port: u16,
    pub(super) token: Option<String>,
    pub(super) default_ratio: Ratio,
    pub(super) folder: PathBuf,
    pub(super) settings: Arc<Settings>,
}

/// Why a sidecar does not start.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each variant's message is its documentation")]
pub enum StartError {
    #[error("the environment variable {name}: {cause}")]
    Variable { name: &'static str, cause: String },

    #[error("cannot listen on {address}: {cause}. Give another --host or --port")]
    Listen { address: String, cause: std::io::Error },

    #[error(
        "other machines could reach {0}, so it needs a token. Set {TOKEN_VARIABLE}, for example \
         to the output of: openssl rand -hex 32"
    )]
    NeedsToken(SocketAddr),
}

impl crate::PartError for StartError {}

impl Config {
    /// Checks each value, and names the one that is wrong.
    pub fn new(launch: Launch, mut settings: Settings) -> Result<Self> {
        let (host, port) = service_address(&settings.service_url)?;
        let port = match launch.port {
            Some(port) => port,
            None => launch.variable("PORT", read_port)?.unwrap_or(port),
        };
        if let Some(model) = launch.variable("LLMLINGUA_MODEL", |name| Ok(name.to_owned()))? {
            settings.lingua_model = model;
        }
        settings.lingua_device = launch.variable("LLMLINGUA_DEVICE", read_device)?;
        let host = launch.host.as_deref().unwrap_or(&host);
        Ok(Self {
            host: host.trim_matches(['[', ']']).to_owned(),
            port,
            token: launch.variable(TOKEN_VARIABLE, read_token)?,
            default_ratio: launch
                .variable("LLMLINGUA_DEFAULT_RATIO", read_ratio)?
                .unwrap_or_default(),
            folder: launch.folder,
            settings: Arc::new(settings),
        })
    }

    /// Where to listen. It is beyond loopback only if there is a token.
    pub(super) async fn address(&self) -> Result<SocketAddr, StartError> {
        let found = tokio::net::lookup_host((self.host.as_str(), self.port)).await;
        // More clients try 127.0.0.1 for localhost than ::1.
        let address = found
            .and_then(|all| {
                all.min_by_key(SocketAddr::is_ipv6).ok_or(std::io::ErrorKind::NotFound.into())
            })
            .map_err(|cause| StartError::Listen { address: format!("{:?}", self.host), cause })?;
        if self.token.is_none() && !address.ip().is_loopback() {
            return Err(StartError::NeedsToken(address));
        }
        Ok(address)
    }
}

impl Launch {
    /// A blank variable counts as unset.
    fn variable<T>(
        &self,
        name: &'static str,
        read: impl FnOnce(&str) -> Result<T, String>,
    ) -> Result<Option<T>, StartError> {
        let value = self.env.get(name).map(|value| value.trim()).filter(|value| !value.is_empty());
        value.map(read).transpose().map_err(|cause| StartError::Variable { name, cause })
    }
}

fn service_address(url: &str) -> Result<(String, u16)> {
    let invalid = |cause: &dyn Display| crate::Error::Setting {
        key: "serviceUrl".into(),
        cause: format!("{cause}: it should be like http://127.0.0.1:8100"),
    };
    let url = Url::parse(url).map_err(|cause| invalid(&cause))?;
    match (url.scheme(), url.host_str(), url.port_or_known_default(), url.path()) {
        ("http", Some(host), Some(port), "/") => Ok((host.to_owned(), port)),
        _ => Err(invalid(&"the sidecar speaks plain HTTP, at the root of its address")),
    }
}

fn read_port(text: &str) -> Result<u16, String> {
    text.parse().map_err(|_| format!("{text:?} is not a port from 0 to 65535"))
}

fn read_ratio(text: &str) -> Result<Ratio, String> {
    let share: f64 = text.parse().map_err(|_| format!("{text:?} is not a number such as 0.3"))?;
    Ratio::try_from(share).map_err(|error| error.to_string())
}

fn read_device(text: &str) -> Result<Device, String> {
    let device = text.parse::<Device>().map_err(|error| error.to_string())?;
    device.resolve().map(|_| device).map_err(|error| error.to_string())
}

fn read_token(text: &str) -> Result<String, String> {
    if text.len() >= LEAST_TOKEN_CHARS && text.bytes().all(|byte| byte.is_ascii_graphic()) {
        return Ok(text.to_owned());
    }
    Err(format!("a token has {LEAST_TOKEN_CHARS} or more ASCII characters, and no spaces"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn place(launch: Launch, service_url: Option<&str>) -> Result<(String, u16)> {
        let mut settings = Settings::default();
        settings.service_url = service_url.map_or(settings.service_url, str::to_owned);
        Config::new(launch, settings).map(|config| (config.host, config.port))
    }

    #[test]
    fn the_flags_overrule_the_environment_which_overrules_the_settings() {
        let with_port = |value: &str| Launch {
            env: [("PORT".into(), value.into())].into(),
            ..Launch::default()
        };
        let url = Some("http://[::1]:9000");
        let flagged = Launch { host: Some("localhost".into()), port: Some(9002), ..with_port("x") };
        assert_eq!(place(with_port(""), None).unwrap(), ("127.0.0.1".into(), 8100));
        assert_eq!(place(Launch::default(), url).unwrap(), ("::1".into(), 9000));
        assert_eq!(place(with_port("9001\r"), url).unwrap(), ("::1".into(), 9001));
        assert_eq!(place(flagged, url).unwrap(), ("localhost".into(), 9002));
    }

    #[test]
    fn an_address_that_cannot_be_served_is_refused() {
        for url in ["https://127.0.0.1:8100", "localhost:8100", "http://127.0.0.1:8100/api", ""] {
            let error = place(Launch::default(), Some(url)).unwrap_err().to_string();
            assert!(error.contains("serviceUrl"), "{error}");
        }
    }
}
