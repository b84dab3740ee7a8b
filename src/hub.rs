//! Model files from the Hugging Face hub, kept in the cache that the hub's other clients use.
//!
//! Only [`download`] uses the network. A file appears in the cache whole or not at all, and is
//! never written again. `HF_HOME`, `HF_HUB_CACHE`, `HF_ENDPOINT` and `HF_TOKEN` are honoured.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Duration;
use std::{env, fs, io};

use hf_hub::api::tokio::{Api, ApiBuilder, ApiError};
use hf_hub::{Cache, Repo, RepoType};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use reqwest::{Response, StatusCode};
use tokio::task::spawn_blocking;
use tokio::time::error::Elapsed;
use tokio::time::timeout;

use crate::error::root_cause;

/// How long the hub may be silent. A mirror may fetch a whole file before it answers.
const PATIENCE: Duration = Duration::from_secs(300);

/// A download that failed.
#[derive(Debug, thiserror::Error)]
#[error("cannot download {file} of {repo}: {cause}")]
pub struct HubError {
    repo: String,
    file: String,
    cause: Cause,
}

impl crate::PartError for HubError {}

#[derive(Debug, thiserror::Error)]
enum Cause {
    #[error("the hub has no such model or file. Check the name")]
    NotFound,

    #[error("the hub refused ({0}). Check the name, and for a private or gated model set HF_TOKEN")]
    Refused(StatusCode),

    #[error("the token has a character that no token has. Correct HF_TOKEN")]
    BadToken,

    #[error("{0}. Check the connection and HF_ENDPOINT, and try again")]
    Network(String),

    #[error("{0}. Free some disk space, or set HF_HOME to a folder that can be written")]
    Disk(#[from] io::Error),
}

/// Whether `repo` has the form `owner/model`.
pub fn is_name(repo: &str) -> bool {
    let is_part = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_alphanumeric())
            && part.chars().all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '_' | '.'))
    };
    repo.split_once('/').is_some_and(|(owner, model)| is_part(owner) && is_part(model))
}

/// The path of a model's file, if it has been downloaded.
pub fn cached(repo: &str, file: &str) -> Option<PathBuf> {
    cache().model(repo.into()).get(file)
}

/// The path of a model's file, which is downloaded unless it is [`cached`]. Progress is drawn on
/// standard error, if that is a terminal.
pub async fn download(repo: &str, file: &str, show_progress: bool) -> crate::Result<PathBuf> {
    if let Some(path) = cached(repo, file) {
        return Ok(path);
    }
    let fetched = fetch(repo, file, show_progress).await;
    Ok(fetched.map_err(|cause| HubError { repo: repo.into(), file: file.into(), cause })?)
}

/// hf-hub's own download reads headers that some mirrors leave out, and waits for ever on a stall.
async fn fetch(repo: &str, file: &str, show_progress: bool) -> Result<PathBuf, Cause> {
    let api = client()?;
    let commit = latest_commit(&api, repo).await?;
    let cache = cache().model(repo.into());
    let path = cache.pointer_path(&commit).join(file);
    let partial_path = path.with_added_extension("incomplete");

    let mut partial = claim(partial_path.clone()).await?;
    if !path.exists() {
        let revision = Repo::with_revision(repo.into(), RepoType::Model, commit.clone());
        let request = api.client().get(api.repo(revision).url(file));
        let response = timeout(PATIENCE, request.send()).await??.error_for_status()?;
        let bar = if show_progress { progress_bar(&path) } else { ProgressBar::hidden() };
        receive(response, &mut partial, &bar).await?;
        fs::rename(partial_path, &path)?;
    }
    cache.create_ref(&commit)?;
    Ok(path)
}

fn cache() -> Cache {
    let folder = env::var_os("HF_HUB_CACHE").filter(|folder| !folder.is_empty());
    folder.map_or_else(Cache::from_env, |folder| Cache::new(folder.into()))
}

fn client() -> Result<Api, ApiError> {
    match env::var("HF_TOKEN") {
        Ok(token) if !token.is_empty() => ApiBuilder::from_env().with_token(Some(token)).build(),
        _ => ApiBuilder::from_env().build(),
    }
}

async fn latest_commit(api: &Api, repo: &str) -> Result<String, Cause> {
    let sha = timeout(PATIENCE, api.model(repo.into()).info()).await??.sha;
    // It becomes the name of a folder.
    if sha.is_empty() || !sha.bytes().all(|byte| byte.is_ascii_hexdigit()) {
        return Err(Cause::Network("the hub's answer names no commit".into()));
    }
    Ok(sha)
}

/// Opens the file that a download is written to, once no other download is writing to it.
async fn claim(path: PathBuf) -> io::Result<File> {
    let open = move || {
        path.parent().map_or(Ok(()), fs::create_dir_all)?;
        let file = File::options().create(true).append(true).open(path)?;
        file.lock()?;
        Ok(file)
    };
    spawn_blocking(open).await?
}

async fn receive(mut response: Response, file: &mut File, bar: &ProgressBar) -> Result<(), Cause> {
    file.set_len(0)?;
    bar.set_length(response.content_length().unwrap_or_default());
    while let Some(bytes) = timeout(PATIENCE, response.chunk()).await?? {
        file.write_all(&bytes)?;
        bar.inc(bytes.len() as u64);
    }
    Ok(file.sync_all()?)
}

/// A bar for a download, on standard error if that is a terminal.
pub(crate) fn download_bar() -> ProgressBar {
    let template = "{msg:20} {wide_bar} {decimal_bytes}/{decimal_total_bytes}, {eta} left";
    ProgressBar::no_length()
        .with_style(ProgressStyle::with_template(template).expect("the template is valid"))
}

fn progress_bar(path: &Path) -> ProgressBar {
    download_bar()
        .with_message(path.file_name().unwrap_or_default().display().to_string())
        .with_finish(ProgressFinish::Abandon)
}

impl From<reqwest::Error> for Cause {
    fn from(error: reqwest::Error) -> Self {
        match error.status() {
            Some(StatusCode::NOT_FOUND) => Self::NotFound,
            Some(status @ (StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN)) => {
                Self::Refused(status)
            }
            Some(status) => Self::Network(format!("the hub answered {status}")),
            None => Self::Network(root_cause(&error)),
        }
    }
}

impl From<ApiError> for Cause {
    fn from(error: ApiError) -> Self {
        match error {
            ApiError::RequestError(error) => error.into(),
            ApiError::InvalidHeaderValue(_) => Self::BadToken,
            other => Self::Network(other.to_string()),
        }
    }
}

impl From<Elapsed> for Cause {
    fn from(_: Elapsed) -> Self {
        Self::Network(format!("the hub was silent for {} seconds", PATIENCE.as_secs()))
    }
}
