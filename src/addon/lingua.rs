//! The binding of LLMLingua-2.

use std::ops::Range;

use napi_derive::napi;

use super::cancellation::Cancellation;
use super::off_the_loop;
use crate::{Settings, lingua};

/// How to compress a text. What is left out has its default.
#[napi(object)]
pub struct TextOptions {
    /// The share of the prose's tokens to keep: above 0, and at most 1. Default: 0.5.
    pub rate: Option<f64>,
    /// Whether code, numbers, negations and the like always stay. Default: true.
    pub protect: Option<bool>,
    /// A name on the hub, or a folder. Default: that of the `linguaModel` setting.
    pub model: Option<String>,
    /// Where the model runs. Default: `auto`, which is a GPU if this build can use one.
    #[napi(ts_type = "\"auto\" | \"cpu\" | \"gpu\"")]
    pub device: Option<String>,
}

/// What is left of a text.
#[napi(object)]
pub struct CompressedText {
    /// The shorter text.
    pub text: String,
    /// The start and end of each part of the source that was kept, as `slice` takes them.
    #[napi(ts_type = "Array<[number, number]>")]
    pub spans: Vec<Vec<u32>>,
    /// The source's cl100k tokens.
    pub tokens_before: u32,
    /// The result's cl100k tokens.
    pub tokens_after: u32,
}

/// Drops the least informative words of a text.
#[napi]
pub async fn compress_text(
    text: String,
    options: TextOptions,
    cancellation: &Cancellation,
) -> napi::Result<CompressedText> {
    let cancellation = cancellation.token();
    off_the_loop(move || {
        let (model, default) = (or_default(options.model), lingua::Options::default());
        let options = lingua::Options {
            rate: options.rate.unwrap_or(default.rate),
            protect: options.protect.unwrap_or(default.protect),
            device: options.device.map_or(Ok(default.device), |name| name.parse())?,
        };
        let abridged = lingua::compress_all(&model, &[&text], &options, &cancellation)?.remove(0);
        Ok(CompressedText {
            spans: in_utf16(&text, &abridged.spans),
            tokens_before: lingua::count_tokens(&text) as u32,
            tokens_after: lingua::count_tokens(&abridged.text) as u32,
            text: abridged.text,
        })
    })
    .await
}

/// Downloads what is missing of an LLMLingua-2 model, and gives its folder.
#[napi]
pub async fn download_text_model(model: Option<String>, progress: bool) -> napi::Result<String> {
    Ok(lingua::download(&or_default(model), progress).await?.display().to_string())
}

/// The text of a file in UTF-8, or in UTF-16 with a byte-order mark.
#[napi(catch_unwind)]
pub fn decode_text(bytes: &[u8]) -> napi::Result<String> {
    let text = crate::text::decode(bytes);
    text.map(String::from).map_err(|error| napi::Error::from_reason(error.to_string()))
}

fn or_default(model: Option<String>) -> String {
    model.unwrap_or_else(|| Settings::default().lingua_model)
}

fn in_utf16(text: &str, spans: &[Range<usize>]) -> Vec<Vec<u32>> {
    let (mut bytes, mut units) = (0, 0);
    let mut advance = |to: usize| {
        units += text[std::mem::replace(&mut bytes, to)..to].encode_utf16().count() as u32;
        units
    };
    spans.iter().map(|span| vec![advance(span.start), advance(span.end)]).collect()
}
