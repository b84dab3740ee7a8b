//! Why a model gave no reply.

use std::path::PathBuf;
use std::time::Duration;

/// A failure of a model or of its server. No message holds a key or a URL's credentials.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each variant's message is its documentation")]
pub enum ModelError {
    #[error("\"{0}\" is not an address. Give one such as http://127.0.0.1:11434")]
    BadUrl(String),

    #[error("the remote mode has no address. Set remoteUrl or ollamaUrl")]
    NoAddress,

    #[error("cannot reach {server} ({cause}). Start it, or correct its address")]
    Unreachable { server: String, cause: String },

    #[error("{server} did not answer within {} ms. Check that it is running", .waited.as_millis())]
    Silent { server: String, waited: Duration },

    #[error("{server} refused the credentials ({status}). Correct its key, or those in its URL")]
    Unauthorized { server: String, status: u16 },

    #[error("{server} failed ({status}): {cause}. See its log")]
    Failed { server: String, status: u16, cause: String },

    #[error("{server} broke off its answer: {cause}. See its log")]
    BrokeOff { server: String, cause: String },

    #[error("{server} gave an answer of another kind than expected. Check its address")]
    Garbled { server: String },

    #[error("{server} does not have {model}. Run: ollama pull {model}")]
    NotPulled { server: String, model: String },

    #[error("{model} is not downloaded. Run: openclaw tokenranger setup --model {model}")]
    NotDownloaded { model: String },

    #[error("cannot run {path}: {cause}. Give a whole GGUF file of a Qwen3 or Llama model")]
    File { path: PathBuf, cause: String },

    #[error("the prompt and its reply do not fit the model's window. Give it less text")]
    TooLong,

    #[error(transparent)]
    Other(#[from] crate::Error),
}

impl crate::PartError for ModelError {}
