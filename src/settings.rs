//! The settings, declared once. The manifest's schema, the TypeScript type and the docs' table
//! are checked against [`Settings::schema`].

use std::collections::BTreeMap;
use std::num::NonZeroU32;

use schemars::generate::SchemaSettings;
use schemars::transform::RecursiveTransform;
use schemars::{JsonSchema, Schema};
use serde::{Deserialize, Serialize};

use crate::address::mask_url;
use crate::error::{Error, Result};
use crate::fold::CachePrices;
use crate::lingua::Device;
use crate::meter::budget::Budgets;
use crate::reduce::{Exemptions, Level};
use crate::{harness, tools};

/// TokenRanger's settings.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Settings {
    /// When false, nothing is changed. Recall still answers.
    pub enabled: bool,
    /// A history with fewer characters than this is never folded.
    pub min_prompt_length: usize,
    /// Whether and how a model helps to write the digest. Every value folds.
    pub compression_strategy: Strategy,
    /// Where the model runs.
    pub inference_mode: InferenceMode,
    /// The model that summarises: an Ollama name, a GGUF file, or llmlingua. Default: qwen3:1.7b.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub preferred_model: Option<String>,
    /// Ollama's address. Default: OLLAMA_HOST, or else http://127.0.0.1:11434.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub ollama_url: Option<String>,
    /// An OpenAI-compatible server, which the remote mode then uses instead of Ollama.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remote_url: Option<String>,
    /// The key for that server.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub remote_api_key: Option<String>,
    /// How long to wait for a model, in milliseconds. Default: by where it runs.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub timeout_ms: Option<NonZeroU32>,
    /// The LLMLingua-2 model: a hub name or a folder.
    pub lingua_model: String,
    /// Where that model runs, if the sidecar's environment says. Otherwise the mode does.
    #[serde(skip)]
    pub lingua_device: Option<Device>,
    /// How hard fresh tool results are reduced.
    pub tool_output: Level,
    /// Tools whose results are never reduced, by name or pattern.
    pub keep_tools: Vec<String>,
    /// Shell commands whose output is never reduced, by name or pattern.
    pub keep_commands: Vec<String>,
    /// How much is removed from the workspace files in the system prompt.
    pub workspace_files: harness::Level,
    /// When set, the model is offered only the tools that a conversation is likely to need.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool_selection: Option<tools::Selection>,
    /// Token budgets for the parts of the prompt. Folding honours the history's; the others warn.
    pub budgets: Budgets,
    /// What the budget monitor counts with: o200k, cl100k or a tokenizer.json. Default: by model.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tokenizer: Option<String>,
    /// Prompt-cache prices to use instead of the built-in ones, by provider or provider/model.
    pub cache_prices: BTreeMap<String, CachePrices>,
    /// The archive's size cap, in megabytes.
    pub archive_max_mb: NonZeroU32,
    /// Days after its last turn for which a conversation's originals are kept.
    pub archive_max_days: NonZeroU32,
    /// Where `tokenranger serve` listens. The plugin itself never calls it.
    pub service_url: String,
    /// Whether counts are pushed to metricsUrl. No conversation text is sent.
    pub metrics_enabled: bool,
    /// Where counts are pushed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub metrics_url: Option<String>,
}

/// How the digest is written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Strategy {
    /// The best strategy that this machine can run.
    Auto,
    /// A model writes a summary of each long answer.
    Full,
    /// A model chooses among each long answer's own sentences or words.
    Light,
    /// No model is called, and the rule-built digest serves.
    Passthrough,
}

/// Where the model runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum InferenceMode {
    /// On a GPU if it fits there, or else on the CPU.
    Auto,
    /// On this machine's CPU.
    Cpu,
    /// On this machine's GPU.
    Gpu,
    /// On another machine.
    Remote,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            enabled: true,
            min_prompt_length: 500,
            compression_strategy: Strategy::Auto,
            inference_mode: InferenceMode::Auto,
            preferred_model: None,
            ollama_url: None,
            remote_url: None,
            remote_api_key: None,
            timeout_ms: None,
            lingua_device: None,
            lingua_model: "microsoft/llmlingua-2-bert-base-multilingual-cased-meetingbank".into(),
            tool_output: Level::default(),
            keep_tools: Vec::new(),
            keep_commands: Vec::new(),
            workspace_files: harness::Level::default(),
            tool_selection: None,
            budgets: Budgets::default(),
            tokenizer: None,
            cache_prices: BTreeMap::new(),
            archive_max_mb: const { NonZeroU32::new(1024).unwrap() },
            archive_max_days: const { NonZeroU32::new(90).unwrap() },
            service_url: "http://127.0.0.1:8100".into(),
            metrics_enabled: false,
            metrics_url: None,
        }
    }
}

impl Settings {
    /// Reads settings from a JSON object, with the default for each key that it lacks.
    pub fn from_json(json: &str) -> Result<Self> {
        let value: serde_json::Value = serde_json::from_str(json)?;
        if !value.is_object() {
            return Err(invalid("(all)", format!("expected an object, found {value}")));
        }
        let settings: Self = serde_path_to_error::deserialize(value)
            .map_err(|error| invalid(error.path(), error.inner()))?;
        for (key, prices) in &settings.cache_prices {
            prices.check().map_err(|cause| invalid(format!("cachePrices.{key}"), cause))?;
        }
        settings.exemptions()?;
        Ok(settings)
    }

    /// The JSON Schema of the settings, self-contained, with defaults and descriptions.
    pub fn schema() -> serde_json::Value {
        let style = SchemaSettings::draft07()
            .with(|style| style.inline_subschemas = true)
            .with_transform(RecursiveTransform(list_choices));
        style.into_generator().into_root_schema_for::<Self>().to_value()
    }

    /// The settings as JSON that is fit to be shown: keys and URLs' credentials are hidden.
    pub fn to_shown(&self) -> Result<serde_json::Value> {
        let mut shown = serde_json::to_value(self)?;
        hide_secrets("", &mut shown);
        Ok(shown)
    }

    /// The level that is in effect, which `enabled` overrules.
    pub(crate) fn level(&self) -> Level {
        if self.enabled { self.tool_output } else { Level::Off }
    }

    pub(crate) fn exemptions(&self) -> Result<Exemptions> {
        Exemptions::new(&self.keep_tools, &self.keep_commands)
            .map_err(|cause| invalid("keepTools or keepCommands", cause))
    }
}

/// Given `oneOf`, the host's error for a bad value names only the first choice.
fn list_choices(schema: &mut Schema) {
    if let Some(serde_json::Value::Array(choices)) = schema.remove("oneOf") {
        schema
            .insert("enum".into(), choices.iter().map(|choice| choice["const"].clone()).collect());
    }
}

/// Goes by a setting's name, so that a new key or URL is hidden from the start.
fn hide_secrets(name: &str, value: &mut serde_json::Value) {
    let name = name.to_lowercase();
    match value {
        serde_json::Value::String(key) if name.ends_with("key") => *key = "***".into(),
        serde_json::Value::String(url) if name.ends_with("url") => *url = mask_url(url),
        serde_json::Value::Object(inner) => {
            inner.iter_mut().for_each(|(name, value)| hide_secrets(name, value));
        }
        _ => {}
    }
}

fn invalid(key: impl ToString, cause: impl ToString) -> Error {
    Error::Setting { key: key.to_string(), cause: cause.to_string() }
}
