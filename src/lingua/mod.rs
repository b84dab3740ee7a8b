//! LLMLingua-2: shortens prose by dropping the words that a small BERT finds least informative.
//!
//! A text is split into units, those that must stay are pinned, the model scores the others a chunk
//! at a time, and the best are copied from the source. The result depends on nothing but the text,
//! the options and the model. Only [`download`] uses the network.

mod bert;
mod chunk;
mod error;
mod files;
mod kernels;
mod model;
#[cfg(any(test, feature = "fuzzing"))]
mod noise;
mod pins;
mod prose;
mod reach;
mod render;
mod select;
#[cfg(test)]
mod tests;
mod unit;
mod verbatim;
mod vocabulary;
mod weights;

use std::ops::Range;
use std::str::FromStr;

use schemars::JsonSchema;
use serde::Serialize;
use tokio_util::sync::CancellationToken;

use crate::{InferenceMode, Result, Settings, inference};
use chunk::Chunk;
pub use error::LinguaError;
use files::Files;
pub use files::download;
use model::{Model, Scores};
#[cfg(any(test, feature = "fuzzing"))]
pub use noise::with_noise;
pub(crate) use pins::is_negation;
pub use unit::count_tokens;
use vocabulary::Vocabulary;

/// The most text that one call takes: half a million tokens, or over ten minutes on two cores.
pub const MAX_TEXT_BYTES: usize = 2 << 20;

/// How to compress.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// The share of the prose's tokens to keep: above 0, and at most 1.
    pub rate: f64,
    /// Whether code, numbers, negations and the like always stay. Without it the model decides
    /// alone, as in the `llmlingua` package.
    pub protect: bool,
    /// Where the model runs.
    pub device: Device,
}

impl Options {
    /// For protected text at `rate`, on the device that the settings ask for.
    pub fn under(settings: &Settings, rate: f64) -> Self {
        Self { rate, device: Device::of(settings), ..Self::default() }
    }
}

impl Default for Options {
    fn default() -> Self {
        Self { rate: 0.5, protect: true, device: Device::Auto }
    }
}

/// Where the model should run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Device {
    /// On a GPU if this build can use one, and otherwise on the CPU.
    #[default]
    Auto,
    /// On the CPU.
    Cpu,
    /// On a GPU, or not at all.
    Gpu,
}

impl Device {
    /// The one that the settings ask for.
    pub fn of(settings: &Settings) -> Self {
        let is_cpu = settings.inference_mode == InferenceMode::Cpu;
        settings.lingua_device.unwrap_or(if is_cpu { Self::Cpu } else { Self::Auto })
    }

    /// What it stands for on this machine: `cpu`, `cuda` or `metal`.
    pub fn resolve(self) -> Result<&'static str> {
        Ok(match self.open()? {
            candle_core::Device::Cpu => "cpu",
            candle_core::Device::Cuda(_) => "cuda",
            candle_core::Device::Metal(_) => "metal",
        })
    }

    fn open(self) -> Result<candle_core::Device, LinguaError> {
        match self {
            Self::Auto => Ok(inference::device()),
            Self::Cpu => Ok(candle_core::Device::Cpu),
            Self::Gpu => {
                Some(inference::device()).filter(|d| !d.is_cpu()).ok_or(LinguaError::NoGpu)
            }
        }
    }
}

impl FromStr for Device {
    type Err = LinguaError;

    fn from_str(name: &str) -> Result<Self, LinguaError> {
        match name.trim().to_ascii_lowercase().as_str() {
            "auto" => Ok(Self::Auto),
            "cpu" => Ok(Self::Cpu),
            "gpu" | "cuda" | "metal" | "mps" => Ok(Self::Gpu),
            _ => Err(LinguaError::UnknownDevice(name.into())),
        }
    }
}

/// How near a model is to answering.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum State {
    /// Its files are not on this machine.
    NotInstalled,
    /// The next call will load it.
    Installed,
    /// It is in memory.
    Loaded,
}

/// What is left of a text.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Abridged {
    /// The spans, joined.
    pub text: String,
    /// The byte ranges of the source that were kept, in order.
    pub spans: Vec<Range<usize>>,
}

/// The state of `model`, which here and elsewhere is a name on the hub or a folder.
pub fn state(model: &str) -> State {
    match Files::find(model) {
        Ok(files) if Model::is_loaded(&files) => State::Loaded,
        Ok(_) => State::Installed,
        Err(_) => State::NotInstalled,
    }
}

/// Whether the model's files are on this machine.
pub fn is_installed(model: &str) -> bool {
    state(model) != State::NotInstalled
}

/// Compresses one text. It blocks, for about a second per 2 KB on two cores.
pub fn compress(
    model: &str,
    text: &str,
    options: &Options,
    cancellation: &CancellationToken,
) -> Result<String> {
    Ok(compress_all(model, &[text], options, cancellation)?.remove(0).text)
}

/// Compresses each text as [`compress`] would, but runs short ones through the model together.
pub fn compress_all(
    model: &str,
    texts: &[&str],
    options: &Options,
    cancellation: &CancellationToken,
) -> Result<Vec<Abridged>> {
    if !(options.rate > 0.0 && options.rate <= 1.0) {
        return Err(LinguaError::Rate(options.rate).into());
    }
    if texts.iter().map(|text| text.len()).sum::<usize>() > MAX_TEXT_BYTES {
        return Err(crate::Error::TooLarge { limit_mb: MAX_TEXT_BYTES >> 20 });
    }
    if options.rate == 1.0 {
        return Ok(texts.iter().map(|text| Abridged::whole(text)).collect());
    }

    let model = Model::get(Files::find(model)?, options.device)?;
    let score = |chunks: &[Vec<u32>]| model.scores(chunks, cancellation);
    Ok(abridge(texts, options, model.vocabulary(), model.window(), score)?)
}

fn abridge(
    texts: &[&str],
    options: &Options,
    vocabulary: &Vocabulary,
    window: usize,
    score: impl FnOnce(&[Vec<u32>]) -> Result<Vec<Scores>, LinguaError>,
) -> Result<Vec<Abridged>, LinguaError> {
    let split = if options.protect { prose::units } else { unit::bare_words };
    let mut units: Vec<_> =
        texts.iter().map(|text| split(text, vocabulary)).collect::<Result<_, _>>()?;
    let chunks = units.iter_mut().flat_map(|units| Chunk::split(units, window));
    let mut chunks: Vec<_> = chunks.filter(Chunk::has_choices).collect();

    let scores = score(&chunks.iter().map(Chunk::ids).collect::<Vec<_>>())?;
    for (chunk, scores) in chunks.iter_mut().zip(scores) {
        select::best_words(chunk.scored(&scores), options);
    }
    let finish = |(text, mut units): (&&str, Vec<_>)| {
        if options.protect {
            select::keep_readable(text, &mut units);
        }
        render::kept(text, &units)
    };
    Ok(texts.iter().zip(units).map(finish).collect())
}
