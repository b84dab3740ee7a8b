//! Running work that needs a processor from code that must not hold up its thread.

use tokio_util::sync::CancellationToken;

use crate::error::{Error, Result};

/// Runs `work` on a thread of tokio's blocking pool. A panic's message is left out of the error,
/// as it may quote the conversation.
pub(crate) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> Result<T> + Send + 'static,
) -> Result<T> {
    tokio::task::spawn_blocking(work).await.map_err(|_| Error::Internal("a panic".into()))?
}

/// The same, for work that watches a token. Dropping the future cancels that.
pub(crate) async fn cancellable<T: Send + 'static>(
    work: impl FnOnce(&CancellationToken) -> Result<T> + Send + 'static,
) -> Result<T> {
    let cancellation = CancellationToken::new();
    let _cancels_on_drop = cancellation.clone().drop_guard();
    blocking(move || work(&cancellation)).await
}
