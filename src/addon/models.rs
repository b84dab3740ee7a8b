//! The machine, and the choice, download and trial of a model.

use napi_derive::napi;
use serde_json::json;

use super::cancellation::Cancellation;
use super::{off_the_loop, to_json};
use crate::inference::{self, Completion, Effort, Prompt};
use crate::{Error, Settings, hardware};

/// The model that summarises unless another is named.
#[napi]
pub const DEFAULT_MODEL: &str = inference::DEFAULT_MODEL;

/// The same model as a file on the hub.
#[napi]
pub const DEFAULT_GGUF: &str = inference::DEFAULT_GGUF;

/// The machine's GPUs, memory and cores, as JSON.
#[napi]
pub async fn detect_hardware(refresh: bool) -> napi::Result<String> {
    off_the_loop(move || {
        if refresh {
            hardware::invalidate();
        }
        to_json(&hardware::detect())
    })
    .await
}

/// The model and the strategy that the settings lead to now, as JSON.
#[napi]
pub async fn choose_model(settings_json: String) -> napi::Result<String> {
    Ok(to_json(&inference::glance(&Settings::from_json(&settings_json)?).await)?)
}

/// Whether the Ollama that would run the settings' model is this machine's. Null if none would.
#[napi(catch_unwind)]
pub fn ollama_is_local(settings_json: String) -> napi::Result<Option<bool>> {
    Ok(inference::ollama_is_local(&Settings::from_json(&settings_json)?).map_err(Error::from)?)
}

/// The models that the settings' server offers.
#[napi]
pub async fn installed_models(settings_json: String) -> napi::Result<Vec<String>> {
    let settings = Settings::from_json(&settings_json)?;
    Ok(inference::installed_models(&settings).await.map_err(Error::from)?)
}

/// Fetches the settings' model, unless it is there.
#[napi]
pub async fn download_model(settings_json: String) -> napi::Result<()> {
    let settings = Settings::from_json(&settings_json)?;
    Ok(inference::download(&settings).await.map_err(Error::from)?)
}

/// Puts one prompt to the settings' language model, and gives its unchecked reply as JSON.
#[napi]
pub async fn ask_model(
    settings_json: String,
    instruction: String,
    input: String,
    max_tokens: u32,
    cancellation: &Cancellation,
) -> napi::Result<String> {
    let settings = Settings::from_json(&settings_json)?;
    let prompt = Prompt { instruction, input, max_tokens: max_tokens as usize };
    let ask = async {
        let route = inference::route(&settings).await;
        let backend = route.backend.ok_or_else(|| napi::Error::from_reason(route.choice.reason))?;
        Ok::<_, napi::Error>(backend.complete(&prompt).await.map_err(Error::from)?)
    };
    let reply = cancellation.token().run_until_cancelled(ask).await;
    let Completion { text, finished, reading, writing } =
        reply.ok_or_else(|| napi::Error::from_reason("the model was stopped"))??;
    let effort = |it: Effort| json!({ "tokens": it.tokens, "ms": it.time.as_secs_f64() * 1e3 });
    let (reading, writing) = (effort(reading), effort(writing));
    Ok(json!({ "text": text, "finished": finished, "reading": reading, "writing": writing })
        .to_string())
}

/// The settings with the defaults filled in, and with keys and URLs' credentials hidden.
#[napi(catch_unwind)]
pub fn shown_settings(settings_json: String) -> napi::Result<String> {
    Ok(Settings::from_json(&settings_json)?.to_shown()?.to_string())
}
