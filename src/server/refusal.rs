//! The answer to a request that is not served.

use std::fmt::Display;
use std::time::Duration;

use axum::Json;
use axum::body::BodyDataStream;
use axum::http::{HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use futures_util::StreamExt;
use schemars::JsonSchema;
use serde::Serialize;

use crate::Error;

const DISCARD_TIME: Duration = Duration::from_secs(2);

/// Why a request was not served.
#[derive(Debug, Serialize, JsonSchema)]
pub(super) struct Refusal {
    #[serde(skip)]
    status: StatusCode,
    /// The cause and the remedy. It names the field that is wrong, if one is.
    error: String,
}

impl Refusal {
    pub fn new(status: StatusCode, error: impl Into<String>) -> Self {
        Self { status, error: error.into() }
    }

    pub fn of_field(field: impl Display, cause: impl Display) -> Self {
        Self::new(StatusCode::BAD_REQUEST, format!("{field}: {cause}"))
    }

    /// Has the rest of the body read and thrown away while the refusal is sent. Otherwise a client
    /// that is still sending gets a broken pipe instead of it.
    pub fn discarding(self, mut body: BodyDataStream) -> Self {
        let discard = async move { while let Some(Ok(_)) = body.next().await {} };
        tokio::spawn(tokio::time::timeout(DISCARD_TIME, discard));
        self
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        tracing::error!("a request failed: {error}");
        Self::new(StatusCode::INTERNAL_SERVER_ERROR, error.to_string())
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let advice = match self.status {
            StatusCode::UNAUTHORIZED => Some((header::WWW_AUTHENTICATE, "Bearer")),
            StatusCode::TOO_MANY_REQUESTS => Some((header::RETRY_AFTER, "1")),
            _ => None,
        };
        let mut response = (self.status, Json(self)).into_response();
        let advice = advice.map(|(name, value)| (name, HeaderValue::from_static(value)));
        response.headers_mut().extend(advice);
        response
    }
}
