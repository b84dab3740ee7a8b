//! What an `AbortSignal` becomes on this side.

use napi_derive::napi;
use tokio_util::sync::CancellationToken;

/// Stops the calls that it was given to.
#[napi]
#[derive(Default)]
pub struct Cancellation {
    token: CancellationToken,
}

#[napi]
impl Cancellation {
    /// One that has not been cancelled.
    #[napi(constructor)]
    pub fn new() -> Self {
        Self::default()
    }

    /// Stops the calls, and any that it is given to later.
    #[napi]
    pub fn cancel(&self) {
        self.token().cancel();
    }
}

impl Cancellation {
    pub(super) fn token(&self) -> CancellationToken {
        self.token.clone()
    }
}
