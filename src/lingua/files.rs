//! Finds a model's files, in a folder or in the hub's cache.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::LinguaError;
use crate::{Settings, hub};

const CONFIG: &str = "config.json";
const TOKENIZER: &str = "tokenizer.json";
const WEIGHTS: &str = "model.safetensors";

/// The files of an installed model. It is unequal to that of the same folder with new weights.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Files {
    pub config: PathBuf,
    pub tokenizer: PathBuf,
    pub weights: PathBuf,
    modified: Option<SystemTime>,
}

impl Files {
    pub fn find(model: &str) -> Result<Self, LinguaError> {
        let (config, tokenizer) = (locate(model, CONFIG)?, locate(model, TOKENIZER)?);
        let weights = locate(model, WEIGHTS)?;
        let modified = weights.metadata().and_then(|metadata| metadata.modified()).ok();
        Ok(Self { config, tokenizer, weights, modified })
    }
}

/// Downloads what is missing of a model, and gives its folder.
pub async fn download(model: &str, show_progress: bool) -> crate::Result<PathBuf> {
    let is_missing = |file| matches!(locate(model, file), Err(LinguaError::NotInstalled { .. }));
    // A download moves the cache to the newest revision, which may lack a file that it had before.
    while let Some(file) = [CONFIG, TOKENIZER, WEIGHTS].into_iter().find(|&file| is_missing(file)) {
        hub::download(model, file, show_progress).await?;
    }
    Ok(Files::find(model)?.weights.parent().map(Path::to_owned).unwrap_or_default())
}

fn locate(model: &str, file: &'static str) -> Result<PathBuf, LinguaError> {
    let folder = Path::new(model);
    if folder.is_dir() {
        let incomplete = || LinguaError::Incomplete { folder: folder.into(), file };
        return Some(folder.join(file)).filter(|path| path.is_file()).ok_or_else(incomplete);
    }
    if !hub::is_name(model) {
        return Err(LinguaError::NoSuchModel(model.into()));
    }
    hub::cached(model, file).ok_or_else(|| {
        let is_default = model == Settings::default().lingua_model;
        let option = if is_default { String::new() } else { format!(" --model {model}") };
        LinguaError::NotInstalled { model: model.into(), option }
    })
}
