//! Where the model that the settings name comes from, and how to get it.

use std::env;
use std::path::{Path, PathBuf};
use std::time::Duration;

use tokio::time::timeout;

use super::endpoint::Endpoint;
use super::ollama::Server;
use super::{ModelError, OpenAi};
use crate::settings::{InferenceMode, Settings, Strategy};
use crate::{hub, lingua};

/// The model that summarises unless another is named, as Ollama knows it.
pub const DEFAULT_MODEL: &str = "qwen3:1.7b";
/// The same model on the Hugging Face hub, to be run in this process.
pub const DEFAULT_GGUF: &str = "ggml-org/Qwen3-1.7B-GGUF/Qwen3-1.7B-Q4_K_M.gguf";
const LINGUA: &str = "llmlingua";

/// How long a server may take to say what it has.
pub(super) const PATIENCE: Duration = Duration::from_secs(2);

pub(super) enum Source {
    Ollama(Server),
    OpenAi(OpenAi),
    Gguf(Gguf),
    Lingua,
}

#[derive(Debug, PartialEq)]
pub(super) enum Gguf {
    File(PathBuf),
    Hub { repo: String, file: String },
}

/// Whether the settings ask for a model. An Ollama that merely happens to run is never used.
pub fn is_chosen(settings: &Settings) -> bool {
    match settings.compression_strategy {
        Strategy::Passthrough => false,
        Strategy::Full | Strategy::Light => true,
        Strategy::Auto => {
            given(&settings.preferred_model).or(given(&settings.ollama_url)).is_some()
                || settings.inference_mode != InferenceMode::Auto
        }
    }
}

/// Whether the Ollama that would run the settings' model is this machine's. `None` if none would.
pub fn ollama_is_local(settings: &Settings) -> Result<Option<bool>, ModelError> {
    Ok(match Source::of(settings)? {
        Source::Ollama(server) => Some(is_here(&server, settings)),
        _ => None,
    })
}

/// The models that the settings' server offers, leaving out those that the mode may not use.
pub async fn installed_models(settings: &Settings) -> Result<Vec<String>, ModelError> {
    if let Some(server) = remote_server(settings)? {
        return within(PATIENCE, &server.endpoint, server.models()).await;
    }
    let server = ollama(settings)?;
    let models = within(PATIENCE, &server.0, server.installed()).await?.into_iter();
    let is_remote = settings.inference_mode == InferenceMode::Remote;
    Ok(models.filter(|model| is_remote || !model.is_cloud()).map(|model| model.name).collect())
}

/// Fetches the settings' model unless it is there. Progress is drawn on a terminal's standard error.
pub async fn download(settings: &Settings) -> Result<(), ModelError> {
    let model = model_name(settings);
    match Source::of(settings)? {
        Source::Ollama(server) => {
            let installed = within(PATIENCE, &server.0, server.installed()).await?;
            if !installed.iter().any(|listed| listed.is(model)) {
                server.pull(model).await?;
            }
        }
        Source::Gguf(Gguf::Hub { repo, file }) => _ = hub::download(&repo, &file, true).await?,
        Source::Lingua => _ = lingua::download(&settings.lingua_model, true).await?,
        Source::Gguf(Gguf::File(_)) | Source::OpenAi(_) => {}
    }
    Ok(())
}

pub(super) fn model_name(settings: &Settings) -> &str {
    given(&settings.preferred_model).unwrap_or(DEFAULT_MODEL)
}

/// In the remote mode, an address on this machine is a tunnel to another.
pub(super) fn is_here(server: &Server, settings: &Settings) -> bool {
    server.0.is_on_this_machine() && settings.inference_mode != InferenceMode::Remote
}

pub(super) async fn within<T>(
    waited: Duration,
    server: &Endpoint,
    request: impl Future<Output = Result<T, ModelError>>,
) -> Result<T, ModelError> {
    let silent = |_| ModelError::Silent { server: server.to_string(), waited };
    timeout(waited, request).await.map_err(silent)?
}

impl Source {
    pub fn of(settings: &Settings) -> Result<Self, ModelError> {
        // A server may call its model anything, a file's name included.
        if let Some(server) = remote_server(settings)? {
            return Ok(Self::OpenAi(server));
        }
        let model = model_name(settings);
        if model.eq_ignore_ascii_case(LINGUA) {
            return Ok(Self::Lingua);
        }
        match Gguf::named(model) {
            Some(gguf) => Ok(Self::Gguf(gguf)),
            None => ollama(settings).map(Self::Ollama),
        }
    }
}

impl Gguf {
    /// A path, or `owner/repository/file.gguf`. Any other name is Ollama's.
    fn named(model: &str) -> Option<Self> {
        if let Some((inside, home)) = model.strip_prefix("~/").zip(env::home_dir()) {
            return Some(Self::File(home.join(inside)));
        }
        let path = Path::new(model);
        if path.is_absolute() || model.starts_with('.') {
            return Some(Self::File(path.into()));
        }
        if !path.extension()?.eq_ignore_ascii_case("gguf") || model.contains(':') {
            return None;
        }
        Some(match model.splitn(3, '/').collect::<Vec<_>>()[..] {
            [owner, name, file] if !path.exists() && !file.split('/').any(|part| part == "..") => {
                Self::Hub { repo: format!("{owner}/{name}"), file: file.into() }
            }
            _ => Self::File(path.into()),
        })
    }

    pub fn path(self) -> Result<PathBuf, ModelError> {
        match self {
            Self::File(path) => Ok(path),
            Self::Hub { repo, file } => hub::cached(&repo, &file)
                .ok_or_else(|| ModelError::NotDownloaded { model: format!("{repo}/{file}") }),
        }
    }
}

fn remote_server(settings: &Settings) -> Result<Option<OpenAi>, ModelError> {
    given(&settings.remote_url)
        .filter(|_| settings.inference_mode == InferenceMode::Remote)
        .map(|url| OpenAi::new(url, model_name(settings), settings.remote_api_key.as_deref()))
        .transpose()
}

fn ollama(settings: &Settings) -> Result<Server, ModelError> {
    let variable = env::var("OLLAMA_HOST").ok();
    match given(&settings.ollama_url).or(given(&variable)) {
        None if settings.inference_mode == InferenceMode::Remote => Err(ModelError::NoAddress),
        address => Server::at(address.unwrap_or_default()),
    }
}

/// A form that was left blank sets nothing.
fn given(setting: &Option<String>) -> Option<&str> {
    setting.as_deref().map(str::trim).filter(|value| !value.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_says_where_its_model_comes_from() {
        for path in ["/blobs/sha256-1a", "./a/b/c.gguf", "c.GGUF", "models/c.gguf", "a/b/../c.gguf"]
        {
            assert_eq!(Gguf::named(path), Some(Gguf::File(path.into())));
        }
        let home = env::home_dir().unwrap();
        assert_eq!(Gguf::named("~/c.gguf"), Some(Gguf::File(home.join("c.gguf"))));
        let on_the_hub = Gguf::Hub { repo: "a/b".into(), file: "q4/c.gguf".into() };
        assert_eq!(Gguf::named("a/b/q4/c.gguf"), Some(on_the_hub));
        for name in [DEFAULT_MODEL, "llama3.2", "ann/mine", "hf.co/a/b-GGUF:c.gguf"] {
            assert_eq!(Gguf::named(name), None, "{name}");
        }
    }

    #[test]
    fn a_model_is_chosen_only_by_a_setting_that_asks_for_one() {
        let chosen = |json| is_chosen(&Settings::from_json(json).unwrap());
        assert!(!chosen("{}"));
        assert!(!chosen(r#"{ "preferredModel": " ", "remoteUrl": "http://box" }"#));
        assert!(!chosen(r#"{ "preferredModel": "a", "compressionStrategy": "passthrough" }"#));
        assert!(chosen(r#"{ "preferredModel": "a" }"#));
        assert!(chosen(r#"{ "ollamaUrl": "box" }"#));
        assert!(chosen(r#"{ "inferenceMode": "cpu" }"#));
        assert!(chosen(r#"{ "compressionStrategy": "light" }"#));
    }
}
