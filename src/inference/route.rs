//! Finds out what the choice needs to know, and makes the back end for what it decides.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::candle::{self, Candle};
use super::choice::{Findings, choose};
use super::endpoint::Endpoint;
use super::ollama::{Listed, Ollama, Server, is_cloud_name};
use super::source::{PATIENCE, Source, is_chosen, is_here, model_name, within};
use super::{Backend, Choice, ModelError, OpenAi, Runner};
use crate::hardware::{self, Hardware};
use crate::settings::{InferenceMode, Settings};
use crate::{blocking, lingua};

/// How long a report waits for a server on this machine.
const GLANCE: Duration = Duration::from_millis(150);
const FRESH_FOR: Duration = Duration::from_secs(2);
/// The most that a small model's window takes beside its weights.
const WINDOW_BYTES: u64 = 1_000_000_000;

/// The last route that led to a model: when, and for which settings.
static LATEST: Mutex<Option<(Instant, String, Route)>> = Mutex::new(None);

/// A choice, and the means to act on it.
#[derive(Clone)]
pub struct Route {
    /// What was decided.
    pub choice: Choice,
    /// Absent when no language model is used.
    pub backend: Option<Arc<dyn Backend>>,
}

/// A back end that lacks only the choice of processor.
enum Candidate {
    Ollama(Server, Option<Listed>),
    OpenAi(OpenAi),
    Candle(PathBuf),
    Lingua,
}

/// Where the settings lead now. A model that cannot be used gives passthrough, with the reason.
pub async fn route(settings: &Settings) -> Route {
    let key = serde_json::to_string(settings).unwrap_or_default();
    if let Some((at, latest_key, route)) = &*LATEST.lock()
        && at.elapsed() < FRESH_FOR
        && *latest_key == key
    {
        return route.clone();
    }
    let route = find_route(settings, PATIENCE).await;
    if route.backend.is_some() {
        *LATEST.lock() = Some((Instant::now(), key, route.clone()));
    }
    route
}

/// The choice, for a report: made afresh, and with little patience for a server on this machine.
pub async fn glance(settings: &Settings) -> Choice {
    find_route(settings, GLANCE).await.choice
}

/// Makes the next [`route`] look again, at the machine and at the server.
pub fn invalidate() {
    hardware::invalidate();
    *LATEST.lock() = None;
}

async fn find_route(settings: &Settings, local_patience: Duration) -> Route {
    if !is_chosen(settings) {
        return Route { choice: choose(settings, None), backend: None };
    }
    let (found, candidate) = match (Survey { settings, local_patience }).run().await {
        Ok(surveyed) => surveyed,
        Err(error) => return Route { choice: choose(settings, Some(Err(&error))), backend: None },
    };
    let choice = choose(settings, Some(Ok(&found)));
    let backend: Option<Arc<dyn Backend>> = match candidate {
        _ if choice.degraded => None,
        Candidate::Lingua => None,
        Candidate::OpenAi(server) => Some(Arc::new(server)),
        Candidate::Candle(path) => Some(Arc::new(Candle { path, is_on_gpu: !choice.is_on_cpu() })),
        Candidate::Ollama(server, loaded) => {
            let (model, keeps_off_gpu) = (choice.model.clone(), choice.keeps_off_gpu);
            Some(Arc::new(Ollama { server, model, loaded, keeps_off_gpu }))
        }
    };
    Route { choice, backend }
}

struct Survey<'a> {
    settings: &'a Settings,
    local_patience: Duration,
}

type Surveyed = Result<(Findings, Candidate), ModelError>;

impl Survey<'_> {
    async fn run(&self) -> Surveyed {
        match Source::of(self.settings)? {
            Source::Ollama(server) => self.ollama(server).await,
            Source::OpenAi(server) => self.openai(server).await,
            Source::Gguf(gguf) => self.file(gguf.path()?).await,
            Source::Lingua => self.lingua(),
        }
    }

    async fn ollama(&self, server: Server) -> Surveyed {
        let model = model_name(self.settings);
        let listings = async { tokio::try_join!(server.installed(), server.loaded()) };
        let (installed, all_loaded) = self.ask(&server.0, listings).await?;
        let (size, is_cloud) = match installed.iter().find(|listed| listed.is(model)) {
            Some(listed) => (listed.size, listed.is_cloud()),
            None if is_cloud_name(model) => (0, true),
            None => return Err(server.lacks(model)),
        };
        let loaded = all_loaded.iter().find(|listed| listed.is(model)).cloned();
        let is_here = is_here(&server, self.settings);
        let found = Findings {
            runner: Runner::Ollama,
            hardware: if is_here { Some(self.hardware().await?) } else { None },
            gpu_bytes: with_window(size),
            ram_bytes: with_window(size),
            loaded_share: loaded.as_ref().map(|it| it.size_vram as f64 / it.size.max(1) as f64),
            has_neighbours: all_loaded.iter().any(|listed| !listed.is(model)),
            is_cloud,
        };
        Ok((found, Candidate::Ollama(server, loaded)))
    }

    async fn openai(&self, server: OpenAi) -> Surveyed {
        // Any answer shows that it is up: not every server lists models, or minds their names.
        match self.ask(&server.endpoint, server.models()).await {
            Ok(_) | Err(ModelError::Failed { .. } | ModelError::Garbled { .. }) => {}
            Err(error) => return Err(error),
        }
        Ok((Findings { runner: Runner::OpenAi, ..Findings::default() }, Candidate::OpenAi(server)))
    }

    async fn file(&self, path: PathBuf) -> Surveyed {
        let size = match tokio::fs::metadata(&path).await {
            Ok(metadata) if metadata.is_file() => metadata.len(),
            Ok(_) => return Err(ModelError::File { path, cause: "it is not a file".into() }),
            Err(error) => return Err(ModelError::File { path, cause: error.to_string() }),
        };
        let mut hardware =
            if candle::HAS_GPU_SUPPORT { self.hardware().await? } else { hardware::detect_cpu() };
        hardware.gpus.truncate(1);
        let found = Findings {
            runner: Runner::Candle,
            hardware: Some(hardware),
            gpu_bytes: with_window(size),
            // On a CPU, candle keeps a second copy of the weights, laid out for its kernels.
            ram_bytes: with_window(size.saturating_mul(2)),
            loaded_share: candle::loaded(&path).map(|model| f64::from(model.is_on_gpu)),
            ..Findings::default()
        };
        Ok((found, Candidate::Candle(path)))
    }

    fn lingua(&self) -> Surveyed {
        if !lingua::is_installed(&self.settings.lingua_model) {
            return Err(ModelError::NotDownloaded { model: model_name(self.settings).into() });
        }
        let is_on_gpu = lingua::Device::of(self.settings).resolve()? != "cpu";
        let loaded_share = Some(f64::from(is_on_gpu));
        Ok((
            Findings { runner: Runner::Lingua, loaded_share, ..Findings::default() },
            Candidate::Lingua,
        ))
    }

    async fn hardware(&self) -> Result<Hardware, ModelError> {
        let detect = match self.settings.inference_mode {
            InferenceMode::Cpu => hardware::detect_cpu,
            _ => hardware::detect,
        };
        Ok(blocking(move || Ok(detect())).await?)
    }

    async fn ask<T>(
        &self,
        server: &Endpoint,
        request: impl Future<Output = Result<T, ModelError>>,
    ) -> Result<T, ModelError> {
        let patience = if server.is_on_this_machine() { self.local_patience } else { PATIENCE };
        within(patience, server, request).await
    }
}

/// The memory for weights of this size, their working space and the window.
fn with_window(weights: u64) -> u64 {
    weights.saturating_add(weights / 10 + weights.min(WINDOW_BYTES))
}
