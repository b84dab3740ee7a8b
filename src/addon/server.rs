//! The sidecar, and its middle mode for Node.

use std::sync::Arc;

use napi_derive::napi;
use parking_lot::Mutex;

use super::cancellation::Cancellation;
use super::{off_the_loop, read, to_json};
use crate::middle::{self, Route};
use crate::server::{self, Config};
use crate::{Settings, read_transcript};

/// A sidecar that has its port.
#[napi]
pub struct Sidecar {
    /// Where it listens.
    #[napi(readonly)]
    pub url: String,
    inner: Mutex<Option<server::Sidecar>>,
}

#[napi]
impl Sidecar {
    /// Answers until it is stopped and the requests in hand are done.
    #[napi]
    pub async fn run(&self) {
        let sidecar = self.inner.lock().take();
        if let Some(sidecar) = sidecar {
            sidecar.run().await;
        }
    }
}

/// Takes the port for a sidecar, which `stop` stops.
#[napi]
pub async fn listen(
    launch_json: String,
    settings_json: String,
    stop: &Cancellation,
) -> napi::Result<Sidecar> {
    let config = Config::new(read("serve", &launch_json)?, Settings::from_json(&settings_json)?)?;
    let sidecar = server::Sidecar::listen(config, stop.token()).await?;
    Ok(Sidecar { url: format!("http://{}", sidecar.address()), inner: Mutex::new(Some(sidecar)) })
}

/// Shortens the middle of a JSON array of messages.
#[napi]
pub async fn compress_middle(
    messages_json: String,
    settings_json: String,
    options_json: String,
    cancellation: &Cancellation,
) -> napi::Result<String> {
    let settings = Arc::new(Settings::from_json(&settings_json)?);
    let options = read("options", &options_json)?;
    let messages = off_the_loop(move || read_transcript(messages_json.as_bytes())).await?;
    let route = Route::choose(&settings).await.aborted_by(cancellation.token());
    let shortened = middle::compress(messages, &settings, options, &route, None).await?;
    off_the_loop(move || to_json(&shortened)).await
}
