//! Decides whether a model is used, on which processor, and for which strategy. It is pure.

use serde::Serialize;

use super::ModelError;
use super::source::{is_chosen, model_name};
use crate::hardware::Hardware;
use crate::settings::{InferenceMode, Settings, Strategy};

/// With more of itself than this in GPU memory, a model is quick enough to write summaries.
const GPU_SHARE: f64 = 0.8;

/// What was decided, and why.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Choice {
    /// The model that the settings name.
    pub model: String,
    /// Never `Auto`.
    pub strategy: Strategy,
    /// What runs the model, if one is used.
    pub runner: Option<Runner>,
    /// What it runs on, if that is known.
    pub processor: Option<Processor>,
    /// Why, for people. Where a model cannot be used, it ends with the remedy.
    pub reason: String,
    /// Whether a model was asked for and cannot be used.
    pub degraded: bool,
    /// Whether the server must be told to leave the GPU alone.
    #[serde(skip)]
    pub(super) keeps_off_gpu: bool,
}

/// What runs a model.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Runner {
    /// An Ollama, here or elsewhere.
    #[default]
    Ollama,
    /// An OpenAI-compatible server.
    OpenAi,
    /// This process, from a GGUF file.
    Candle,
    /// This process, with LLMLingua-2, which drops words and writes none.
    Lingua,
}

/// What a model runs on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Processor {
    /// The CPU, for all of it or too much of it.
    Cpu,
    /// A GPU.
    Gpu,
}

/// What is known of a model that is there.
#[derive(Clone, Debug, Default)]
pub(super) struct Findings {
    pub runner: Runner,
    /// Its machine, with only the GPUs that its runner can use. `None` for another machine.
    pub hardware: Option<Hardware>,
    /// The memory that it needs on a GPU.
    pub gpu_bytes: u64,
    /// The memory that it needs on the CPU.
    pub ram_bytes: u64,
    /// If it is loaded, the share of it that is in GPU memory.
    pub loaded_share: Option<f64>,
    /// Whether its server has other models loaded, which it would evict to make room.
    pub has_neighbours: bool,
    pub is_cloud: bool,
}

impl Choice {
    /// Whether the model is known to run on a CPU.
    pub fn is_on_cpu(&self) -> bool {
        self.processor == Some(Processor::Cpu)
    }

    /// Whether LLMLingua-2 stands in for a language model.
    pub fn is_lingua(&self) -> bool {
        self.runner == Some(Runner::Lingua)
    }
}

/// `found` is `None` where nothing was looked for, as the settings ask for no model.
pub(super) fn choose(settings: &Settings, found: Option<Result<&Findings, &ModelError>>) -> Choice {
    let without_model = |reason: String| Choice {
        model: model_name(settings).into(),
        strategy: Strategy::Passthrough,
        runner: None,
        processor: None,
        reason,
        degraded: is_chosen(settings),
        keeps_off_gpu: false,
    };
    let (mode, wanted) = (settings.inference_mode, settings.compression_strategy);
    let found = match found {
        _ if wanted == Strategy::Passthrough => {
            return without_model("compressionStrategy is passthrough".into());
        }
        None => return without_model("no model has been chosen".into()),
        Some(Err(error)) => return without_model(error.to_string()),
        Some(Ok(found)) => found,
    };
    let (processor, why) = match place(mode, found) {
        Ok(placed) => placed,
        Err(obstacle) => return without_model(format!("{} {obstacle}", model_name(settings))),
    };

    let is_on_cpu = processor == Some(Processor::Cpu);
    let (strategy, reason) = match wanted {
        _ if found.runner == Runner::Lingua => (Strategy::Light, why),
        Strategy::Auto if is_on_cpu => (Strategy::Light, why),
        Strategy::Auto => (Strategy::Full, why),
        wanted => (wanted, format!("compressionStrategy asks for it, and {why}")),
    };
    let spares_neighbours = spares_neighbours(mode, found) && found.loaded_share.is_none();
    Choice {
        strategy,
        runner: Some(found.runner),
        processor,
        degraded: false,
        keeps_off_gpu: is_on_cpu && (mode == InferenceMode::Cpu || spares_neighbours),
        ..without_model(reason)
    }
}

/// The processor and the reason for it, or what keeps the model from running.
fn place(mode: InferenceMode, found: &Findings) -> Result<(Option<Processor>, String), String> {
    let on_gpu = |why| Ok((Some(Processor::Gpu), why));
    let on_cpu = |why: String| match &found.hardware {
        Some(machine)
            if found.loaded_share.is_none() && machine.free_ram_bytes < found.ram_bytes =>
        {
            let (needed, free) = (gigabytes(found.ram_bytes), gigabytes(machine.free_ram_bytes));
            Err(format!("needs {needed} of memory, and {free} is free. Choose a smaller model"))
        }
        _ => Ok((Some(Processor::Cpu), why)),
    };

    if found.is_cloud && mode != InferenceMode::Remote {
        return Err("is a cloud model, which would send the conversation off this machine. \
            Choose another, or allow it with the remote mode"
            .into());
    }
    if found.runner == Runner::Lingua {
        let why = "LLMLingua-2 only drops words".into();
        return if found.loaded_share > Some(GPU_SHARE) { on_gpu(why) } else { on_cpu(why) };
    }
    if mode == InferenceMode::Cpu {
        return on_cpu("the mode is cpu".into());
    }
    if let Some(share) = found.loaded_share {
        let why = format!("it is loaded, {} in GPU memory", percent(share));
        return if share > GPU_SHARE { on_gpu(why) } else { on_cpu(why) };
    }
    let spares_neighbours = spares_neighbours(mode, found);
    let Some(Hardware { gpus, .. }) = &found.hardware else {
        if spares_neighbours {
            return on_cpu("its server's GPU is left to the models that are loaded there".into());
        }
        return Ok((None, "it runs on another machine".into()));
    };
    if gpus.is_empty() {
        return on_cpu("no GPU that it can use was found".into());
    }
    let Some(free) = gpus.iter().filter_map(|gpu| gpu.free_bytes).reduce(u64::saturating_add)
    else {
        let why = "the GPU does not report its memory".into();
        return if mode == InferenceMode::Gpu { on_gpu(why) } else { on_cpu(why) };
    };

    let share = (free as f64 / found.gpu_bytes.max(1) as f64).min(1.0);
    let why = format!("{} of it fits in {} of free GPU memory", percent(share), gigabytes(free));
    match share {
        1.0 => on_gpu(why),
        _ if spares_neighbours => on_cpu(format!("{why}, and more would evict another model")),
        // Only Ollama can split a model between a GPU and the CPU.
        _ if share > GPU_SHARE && found.runner == Runner::Ollama => on_gpu(why),
        _ => on_cpu(why),
    }
}

fn spares_neighbours(mode: InferenceMode, found: &Findings) -> bool {
    mode == InferenceMode::Auto && found.has_neighbours
}

fn percent(share: f64) -> String {
    format!("{}%", (share * 100.0).floor())
}

fn gigabytes(bytes: u64) -> String {
    format!("{:.1} GB", bytes as f64 / 1e9)
}

#[cfg(test)]
mod tests;
