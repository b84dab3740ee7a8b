//! The HTTP sidecar: the engine for agents in any language.
//!
//! A request passes the `guard`, is received within the limits of `body`, and waits in the `queue`
//! for a processor. Its work lives in its future, so a client that leaves cancels it. No answer of
//! `/compress` or `/reduce` depends on an earlier request, and nothing is written to the disk.

mod body;
mod compress;
mod config;
mod guard;
mod health;
mod openapi;
mod queue;
mod reduce;
mod refusal;
mod usage;

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use axum::extract::{self, Request};
use axum::http::{HeaderMap, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::{IntoResponse, Response};
use axum::routing::{get, post};
use axum::serve::ListenerExt;
use axum::{Json, Router};
use tokio::net::TcpListener;
use tokio_util::sync::CancellationToken;

use crate::meter::{count_tokens, metrics};
use crate::{Result, blocking};
pub use config::{Config, Launch, StartError};
use queue::Queue;
use refusal::Refusal;
use usage::Meter;

/// How long the requests in hand get, once it is told to stop.
const GRACE: Duration = Duration::from_secs(8);
/// How long it then takes to refuse the rest.
const FAREWELL: Duration = Duration::from_secs(1);

/// A sidecar that has its port, and answers once it is [run](Sidecar::run).
pub struct Sidecar {
    listener: TcpListener,
    address: SocketAddr,
    state: Arc<State>,
}

struct State {
    config: Config,
    queue: Queue,
    meter: Meter,
    stop: CancellationToken,
}

impl Sidecar {
    /// Takes the port, and loads what the first request would wait for. It will run until `stop`.
    pub async fn listen(config: Config, stop: CancellationToken) -> Result<Self> {
        let wanted = config.address().await?;
        let cannot_listen = |cause| StartError::Listen { address: wanted.to_string(), cause };
        let listener = TcpListener::bind(wanted).await.map_err(cannot_listen)?;
        let address = listener.local_addr().map_err(cannot_listen)?;
        let state = blocking(move || {
            count_tokens("");
            Ok(State { meter: Meter::new(&config)?, queue: Queue::new(), config, stop })
        });
        Ok(Self { listener, address, state: Arc::new(state.await?) })
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Answers until it is stopped and the requests in hand are done.
    pub async fn run(self) {
        let stop = self.state.stop.clone();
        // It only spares an answer's last packet a wait, so a failure does no harm.
        let listener = self.listener.tap_io(|socket| drop(socket.set_nodelay(true)));
        let serving = axum::serve(listener, router(self.state))
            .with_graceful_shutdown(stop.clone().cancelled_owned());
        tokio::select! {
            _ = serving.into_future() => {}
            () = after(&stop, GRACE + FAREWELL) => {}
        }
    }
}

fn router(state: Arc<State>) -> Router {
    let no_route = async || {
        Refusal::new(StatusCode::NOT_FOUND, "there is no such route. /openapi.json lists them")
    };
    let wrong_method = async || {
        let error = "this route takes another method, which the Allow header names";
        Refusal::new(StatusCode::METHOD_NOT_ALLOWED, error)
    };
    Router::new()
        .route("/compress", post(compress::handle))
        .route("/reduce", post(reduce::handle))
        .route("/health", get(health::report))
        .route("/invalidate-cache", post(health::invalidate))
        .route("/metrics", get(report_metrics))
        .route("/v1/tokens/usage", get(usage::report))
        .route("/openapi.json", get(async || Json(openapi::document())))
        .fallback(no_route)
        .method_not_allowed_fallback(wrong_method)
        .layer(middleware::from_fn_with_state(Arc::clone(&state), supervise))
        .with_state(state)
}

/// Lets in whoever may call, and gives up on a request that outlasts the grace.
async fn supervise(
    extract::State(state): extract::State<Arc<State>>,
    request: Request,
    next: Next,
) -> Result<Response, Refusal> {
    if let Err(refusal) = guard::check(request.headers(), state.config.token.as_deref()) {
        return Err(refusal.discarding(request.into_body().into_data_stream()));
    }
    tokio::select! {
        response = next.run(request) => Ok(response),
        () = after(&state.stop, GRACE) => {
            Err(Refusal::new(StatusCode::SERVICE_UNAVAILABLE, "the sidecar is stopping. Try again"))
        }
    }
}

async fn after(stop: &CancellationToken, wait: Duration) {
    stop.cancelled().await;
    tokio::time::sleep(wait).await;
}

async fn report_metrics(headers: HeaderMap) -> Response {
    let accepted = headers.get(header::ACCEPT).and_then(|value| value.to_str().ok());
    if accepted.is_some_and(|kinds| kinds.starts_with("application/json")) {
        return Json(metrics::report()).into_response();
    }
    ([(header::CONTENT_TYPE, metrics::PROMETHEUS_CONTENT_TYPE)], metrics::prometheus())
        .into_response()
}
