//! Why a text could not be compressed.

use std::path::PathBuf;

/// A failure of LLMLingua-2.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each variant's message is its documentation")]
pub enum LinguaError {
    #[error("the rate is {0}. Give the share to keep, above 0 and at most 1, such as 0.5")]
    Rate(f64),

    #[error("the model {model} is not downloaded. Run: tokenranger compress --download{option}")]
    NotInstalled { model: String, option: String },

    #[error("the model {0:?} is neither a folder nor a hub name such as owner/model. Correct it")]
    NoSuchModel(String),

    #[error("the model's folder {folder} has no {file}. Copy the model's files into it")]
    Incomplete { folder: PathBuf, file: &'static str },

    #[error(
        "cannot load {path}: {cause}. The model must be a BERT trained for LLMLingua-2; \
         if it is, delete the file and download it again"
    )]
    Unusable { path: PathBuf, cause: String },

    #[error("there is no device {0:?}. Give auto, cpu or gpu")]
    UnknownDevice(String),

    #[error("no GPU can be used. Choose the CPU, or build with the cuda or metal feature")]
    NoGpu,

    #[error("the model failed: {0}. If it ran on a GPU, free some of its memory or choose the CPU")]
    Inference(#[from] candle_core::Error),

    #[error("the model's tokenizer failed: {0}. Check its tokenizer.json")]
    Tokenizer(#[from] tokenizers::Error),

    #[error("the compression was cancelled")]
    Cancelled,
}

impl crate::PartError for LinguaError {}
