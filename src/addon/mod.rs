//! The Node binding, and the only module that knows napi. It converts values and delegates.
//!
//! Slow calls run off the event loop. A panic becomes a thrown error or a rejection.

mod cancellation;
mod engine;
mod harness;
mod ledger;
mod lingua;
mod logger;
mod metrics;
mod models;
mod replay;
mod server;
mod values;
mod workspace;

use std::path::PathBuf;

use napi::bindgen_prelude::Buffer;
use napi_derive::napi;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};
use tokio_util::sync::CancellationToken;

use crate::meter::Encoding;
use crate::reduce::{Rules, SHELL_TOOL, ToolOutput};
use crate::{Compressed, Error, Settings, Transcript};
use cancellation::Cancellation;
use values::{Health, Reduced};

/// The exact number of tokens in the text.
#[napi(catch_unwind)]
pub fn count_tokens(text: String, encoding: String) -> napi::Result<f64> {
    Ok(Encoding::named(&encoding).map_err(Error::from)?.count(&text) as f64)
}

/// The JSON Schema of the settings.
#[napi(catch_unwind)]
pub fn settings_schema() -> String {
    Settings::schema().to_string()
}

/// Checks settings, and gives them back with the defaults filled in.
#[napi(catch_unwind)]
pub fn resolve_settings(settings_json: String) -> napi::Result<String> {
    Ok(to_json(&Settings::from_json(&settings_json)?)?)
}

/// JSON5, in which OpenClaw's config is written, as JSON.
#[napi(catch_unwind)]
pub fn json5_to_json(text: String) -> napi::Result<String> {
    let read = json5::from_str::<Value>(&text);
    read.map(|value| value.to_string()).map_err(|error| napi::Error::from_reason(error.to_string()))
}

/// Compresses a JSON array of messages.
#[napi]
pub async fn compress(
    messages_json: String,
    settings_json: String,
    cancellation: &Cancellation,
) -> napi::Result<String> {
    compress_bytes(messages_json, settings_json, cancellation.token()).await
}

/// Compresses the bytes of a JSON or JSON Lines file.
#[napi]
pub async fn compress_transcript(bytes: Buffer, settings_json: String) -> napi::Result<String> {
    compress_bytes(bytes, settings_json, CancellationToken::new()).await
}

/// Reduces one tool result, with no archive.
#[napi]
pub async fn reduce(
    text: String,
    call_json: String,
    settings_json: String,
    rule_dirs_json: String,
) -> napi::Result<Reduced> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Call {
        tool: Option<String>,
        arguments: Option<Map<String, Value>>,
        failed: Option<bool>,
    }

    off_the_loop(move || {
        let Call { tool, arguments, failed } = read("output", &call_json)?;
        let output = ToolOutput {
            tool: tool.as_deref().unwrap_or(SHELL_TOOL),
            arguments: &arguments.unwrap_or_default().into(),
            text: &text,
            failed: failed.unwrap_or_default(),
        };
        let folders: Vec<PathBuf> = read("ruleDirs", &rule_dirs_json)?;
        let reduced =
            crate::reduce_output(&output, &Settings::from_json(&settings_json)?, &folders)?;
        Ok(Reduced::new(reduced, text))
    })
    .await
}

/// The text of a command's output, in which a stray byte is no reason to stop.
#[napi(catch_unwind)]
pub fn decode_output(bytes: &[u8]) -> String {
    encoding_rs::UTF_8.decode(bytes).0.into()
}

/// Checks a rule file, and counts its rules.
#[napi(catch_unwind)]
pub fn check_rules(file: String) -> napi::Result<u32> {
    Ok(Rules::check_file(file.as_ref()).map_err(Error::from)? as u32)
}

/// What the engine in `dir` last reported.
#[napi(catch_unwind)]
pub fn read_health(dir: String) -> Option<Health> {
    crate::Health::read(dir.as_ref()).map(Health::from)
}

async fn compress_bytes(
    bytes: impl AsRef<[u8]> + Send + 'static,
    settings_json: String,
    cancellation: CancellationToken,
) -> napi::Result<String> {
    #[derive(Serialize)]
    struct Answer {
        #[serde(flatten)]
        compressed: Compressed,
        #[serde(skip_serializing_if = "Option::is_none")]
        note: Option<String>,
    }

    let settings = Settings::from_json(&settings_json)?;
    let (note, messages) = off_the_loop(move || {
        let transcript = Transcript::read(bytes.as_ref())?;
        Ok((transcript.cut_off.map(|cut_off| cut_off.to_string()), transcript.into_messages()?))
    })
    .await?;
    let compressed = crate::compress_with_model(messages, settings, &cancellation).await?;
    off_the_loop(move || to_json(&Answer { compressed, note })).await
}

/// Reads an argument that the user wrote. The error names the field that is wrong.
fn read<T: DeserializeOwned>(name: &str, json: &str) -> crate::Result<T> {
    serde_path_to_error::deserialize(serde_json::from_str::<Value>(json)?).map_err(|error| {
        let key = format!("{name}.{}", error.path()).trim_end_matches('.').replace(".[", "[");
        Error::Argument { key, cause: error.inner().to_string() }
    })
}

fn to_json(value: &impl Serialize) -> crate::Result<String> {
    Ok(serde_json::to_string(value)?)
}

async fn off_the_loop<T: Send + 'static>(
    work: impl FnOnce() -> crate::Result<T> + Send + 'static,
) -> napi::Result<T> {
    Ok(crate::blocking(work).await?)
}

impl From<Error> for napi::Error {
    fn from(error: Error) -> Self {
        Self::from_reason(error.to_string())
    }
}
