//! Bounds the work that is held and the work that runs, so that memory is bounded too.
//!
//! Work that cannot be stopped owns its place and its turn, since its client may leave before it ends.

use std::sync::Arc;

use axum::http::StatusCode;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use super::refusal::Refusal;

const MOST_REQUESTS: usize = 256;
const MOST_MB: usize = 256;

pub(super) struct Queue {
    requests: Arc<Semaphore>,
    bytes: Arc<Semaphore>,
    processors: Arc<Semaphore>,
    /// Apart from the processors, so that a slow model holds up only the requests that need it.
    models: Arc<Semaphore>,
}

/// A request's place, from its first byte to its answer.
pub(super) struct Place {
    _request: OwnedSemaphorePermit,
    bytes: OwnedSemaphorePermit,
}

impl Queue {
    pub fn new() -> Self {
        let cores = crate::hardware::cores();
        Self {
            requests: Arc::new(Semaphore::new(MOST_REQUESTS)),
            bytes: Arc::new(Semaphore::new(MOST_MB << 20)),
            processors: Arc::new(Semaphore::new(cores)),
            models: Arc::new(Semaphore::new(cores)),
        }
    }

    /// How many requests are being read, are waiting or are being served.
    pub fn len(&self) -> usize {
        MOST_REQUESTS - self.requests.available_permits()
    }

    pub fn enter(&self) -> Result<Place, Refusal> {
        Ok(Place { _request: take(&self.requests, 1)?, bytes: take(&self.bytes, 0)? })
    }

    /// Waits, in order of arrival, until a processor is free.
    pub async fn processor(&self) -> OwnedSemaphorePermit {
        Arc::clone(&self.processors).acquire_owned().await.expect("it is never closed")
    }

    /// Waits, in order of arrival, for a turn with the models.
    pub async fn model(&self) -> OwnedSemaphorePermit {
        Arc::clone(&self.models).acquire_owned().await.expect("it is never closed")
    }
}

impl Place {
    /// Makes room for more of the body.
    pub fn grow(&mut self, bytes: usize) -> Result<(), Refusal> {
        let more = take(self.bytes.semaphore(), u32::try_from(bytes).unwrap_or(u32::MAX))?;
        self.bytes.merge(more);
        Ok(())
    }
}

fn take(room: &Arc<Semaphore>, amount: u32) -> Result<OwnedSemaphorePermit, Refusal> {
    Arc::clone(room).try_acquire_many_owned(amount).map_err(|_| {
        let error = format!(
            "the queue is at its limit of {MOST_REQUESTS} requests or {MOST_MB} MB. Try again shortly"
        );
        Refusal::new(StatusCode::TOO_MANY_REQUESTS, error)
    })
}
