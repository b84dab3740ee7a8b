//! Receives a JSON body within the stated limits, and reads it.

use std::sync::Arc;
use std::time::Duration;

use axum::body::{BodyDataStream, HttpBody};
use axum::extract::{FromRequest, Request};
use axum::http::{HeaderMap, StatusCode, header};
use futures_util::StreamExt;
use serde::de::DeserializeOwned;

use super::State;
use super::queue::{Place, Queue};
use super::refusal::Refusal;
use crate::conversation::mend_surrogates;

/// As much as providers take in one request.
const MOST_MB: usize = 32;
const DEEPEST: usize = 100;
/// Parsed, a value takes dozens of times the two bytes in which it can be written.
const MOST_VALUES: usize = 1_000_000;
const SENDING_TIME: Duration = Duration::from_secs(30);

/// A body that has a place in the queue.
pub(super) struct Received(pub Place, pub Vec<u8>);

impl FromRequest<Arc<State>> for Received {
    type Rejection = Refusal;

    async fn from_request(request: Request, state: &Arc<State>) -> Result<Self, Refusal> {
        let (head, body) = request.into_parts();
        let declared = usize::try_from(body.size_hint().lower()).unwrap_or(usize::MAX);
        let mut body = body.into_data_stream();
        let receiving = receive(&head.headers, declared, &mut body, &state.queue);
        let received = tokio::time::timeout(SENDING_TIME, receiving).await.unwrap_or_else(|_| {
            let error = format!("the body did not arrive within {} s", SENDING_TIME.as_secs());
            Err(Refusal::new(StatusCode::REQUEST_TIMEOUT, error))
        });
        received.map_err(|refusal| refusal.discarding(body))
    }
}

async fn receive(
    headers: &HeaderMap,
    declared: usize,
    body: &mut BodyDataStream,
    queue: &Queue,
) -> Result<Received, Refusal> {
    check_type(headers)?;
    check_size(declared)?;
    let mut place = queue.enter()?;
    let mut bytes = Vec::new();
    while let Some(chunk) = body.next().await {
        let chunk = chunk.map_err(|cause| Refusal::of_field("the body", cause))?;
        check_size(bytes.len() + chunk.len())?;
        place.grow(chunk.len())?;
        bytes.extend_from_slice(&chunk);
    }
    Ok(Received(place, bytes))
}

/// Reads a JSON object. The refusal names the field that is wrong.
pub(super) fn parse<T: DeserializeOwned>(bytes: &[u8]) -> Result<T, Refusal> {
    let text = crate::text::decode(bytes).map_err(|cause| Refusal::of_field("the body", cause))?;
    if !text.trim_start().starts_with('{') {
        let cause = "it is not a JSON object. Send one with `messages`, or to /reduce with `text`";
        return Err(Refusal::of_field("the body", cause));
    }
    check_shape(&text)?;
    let text = mend_surrogates(&text);
    let mut json = serde_json::Deserializer::from_str(&text);
    let parsed = serde_path_to_error::deserialize(&mut json).map_err(|error| {
        match error.path().iter().next() {
            Some(_) if error.inner().is_data() => Refusal::of_field(error.path(), error.inner()),
            _ => Refusal::of_field("the body", error.inner()),
        }
    })?;
    json.end().map_err(|cause| Refusal::of_field("the body", cause))?;
    Ok(parsed)
}

/// A web page's form cannot send this type.
fn check_type(headers: &HeaderMap) -> Result<(), Refusal> {
    let given = headers.get(header::CONTENT_TYPE).and_then(|value| value.to_str().ok());
    match given.and_then(|value| value.split(';').next()) {
        Some(kind) if kind.trim().eq_ignore_ascii_case("application/json") => Ok(()),
        _ => Err(Refusal::new(
            StatusCode::UNSUPPORTED_MEDIA_TYPE,
            "the body is not marked as JSON. Send: Content-Type: application/json",
        )),
    }
}

fn check_size(bytes: usize) -> Result<(), Refusal> {
    check_limit(bytes.div_ceil(1 << 20), MOST_MB, "MB")
}

/// Measures JSON before any of it is built.
fn check_shape(json: &str) -> Result<(), Refusal> {
    let (mut depth, mut deepest, mut values) = (0_usize, 0, 1);
    let mut rest = json.as_bytes();
    while let Some((byte, after)) = rest.split_first() {
        rest = if *byte == b'"' { after_string(after) } else { after };
        match byte {
            b'[' | b'{' => (depth, values) = (depth + 1, values + 1),
            b']' | b'}' => depth = depth.saturating_sub(1),
            b',' => values += 1,
            _ => {}
        }
        deepest = deepest.max(depth);
    }
    check_limit(deepest, DEEPEST, "levels of nesting")?;
    check_limit(values, MOST_VALUES, "JSON values")
}

fn after_string(mut rest: &[u8]) -> &[u8] {
    while let Some(at) = memchr::memchr2(b'"', b'\\', rest) {
        if rest[at] == b'"' {
            return &rest[at + 1..];
        }
        rest = rest.get(at + 2..).unwrap_or_default();
    }
    &[]
}

fn check_limit(amount: usize, limit: usize, unit: &str) -> Result<(), Refusal> {
    if amount <= limit {
        return Ok(());
    }
    let error = format!("the body is over the limit of {limit} {unit}. Send less at a time");
    Err(Refusal::new(StatusCode::PAYLOAD_TOO_LARGE, error))
}
