//! Running work that needs a processor from code that must not hold up its thread.

use crate::error::{Error, Result};

/// Runs `work` on a thread of tokio's blocking pool. A panic's message is left out of the error,
/// as it may quote the conversation.
pub(crate) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(|_| Error::Internal("a panic".into()))?
}
