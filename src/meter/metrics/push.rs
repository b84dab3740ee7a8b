//! Posts the metrics to the user's collector, from a thread of its own.
//!
//! The counts are running totals, so a push that is lost or merged with the next loses nothing.

use std::sync::LazyLock;
use std::time::Duration;

use tokio::sync::watch;

use crate::settings::Settings;

const LEAST_INTERVAL: Duration = Duration::from_secs(1);
const TIMEOUT: Duration = Duration::from_secs(5);

/// Has the metrics posted to `metricsUrl` soon, if `metricsEnabled`. It returns at once.
pub fn push(settings: &Settings) {
    static PUSHER: LazyLock<watch::Sender<String>> = LazyLock::new(start);
    if let Some(url) = settings.metrics_url.as_ref().filter(|_| settings.metrics_enabled) {
        PUSHER.send_replace(url.clone());
    }
}

/// Callers may have no runtime, so the thread brings its own.
fn start() -> watch::Sender<String> {
    let (sender, urls) = watch::channel(String::new());
    let started =
        tokio::runtime::Builder::new_current_thread().enable_all().build().and_then(|runtime| {
            let thread = std::thread::Builder::new().name("tokenranger-metrics".into());
            thread.spawn(move || runtime.block_on(post_on_demand(urls)))
        });
    if let Err(error) = started {
        tracing::warn!(%error, "metrics cannot be pushed");
    }
    sender
}

async fn post_on_demand(mut urls: watch::Receiver<String>) {
    let mut is_failing = false;
    while urls.changed().await.is_ok() {
        let url = urls.borrow_and_update().clone();
        // The address may hold a key.
        let failure = post(&url).await.err().map(reqwest::Error::without_url);
        if let Some(error) = failure.as_ref().filter(|_| !is_failing) {
            tracing::warn!(%error, "metrics were not pushed. Check metricsUrl");
        }
        is_failing = failure.is_some();
        tokio::time::sleep(LEAST_INTERVAL).await;
    }
}

async fn post(url: &str) -> reqwest::Result<()> {
    let request = reqwest::Client::builder().build()?.post(url);
    request.timeout(TIMEOUT).json(&super::report()).send().await?.error_for_status().map(drop)
}
