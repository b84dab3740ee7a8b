//! Leaves a model alone, for longer each time, once it has failed several times in a row.

use std::num::NonZeroUsize;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use lru::LruCache;
use parking_lot::Mutex;

use super::Failure;

const FAILURES_FORGIVEN: u32 = 2;
const FIRST_WAIT: Duration = Duration::from_secs(15);
const LONGEST_WAIT: Duration = Duration::from_secs(600);
const MODELS_TRACKED: NonZeroUsize = NonZeroUsize::new(16).unwrap();

/// One model's run of failures, which every caller in the process shares.
#[derive(Default)]
pub(crate) struct Backoff(Mutex<Option<Run>>);

struct Run {
    failures: u32,
    ended_at: Instant,
    cause: String,
}

impl Backoff {
    pub fn of(model: &str) -> Arc<Self> {
        static ALL: LazyLock<Mutex<LruCache<String, Arc<Backoff>>>> =
            LazyLock::new(|| Mutex::new(LruCache::new(MODELS_TRACKED)));
        Arc::clone(ALL.lock().get_or_insert_ref(model, Arc::default))
    }

    /// Fails while the model is to be left alone.
    pub fn check(&self) -> Result<(), Failure> {
        let Some(run) = &*self.0.lock() else { return Ok(()) };
        match wait_after(run.failures).saturating_sub(run.ended_at.elapsed()) {
            Duration::ZERO => Ok(()),
            wait => Err(Failure::BackingOff { wait, cause: run.cause.clone() }),
        }
    }

    pub fn note(&self, failure: Failure) -> Failure {
        let mut run = self.0.lock();
        let failures = 1 + run.as_ref().map_or(0, |run| run.failures);
        *run = Some(Run { failures, ended_at: Instant::now(), cause: failure.to_string() });
        failure
    }

    pub fn clear(&self) {
        *self.0.lock() = None;
    }
}

fn wait_after(failures: u32) -> Duration {
    failures.checked_sub(FAILURES_FORGIVEN + 1).map_or(Duration::ZERO, |doublings| {
        LONGEST_WAIT.min(FIRST_WAIT.saturating_mul(2u32.saturating_pow(doublings)))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_wait_starts_at_the_third_failure_and_doubles_up_to_its_limit() {
        let waits = [1, 2, 3, 4, 5, 9, u32::MAX].map(|failures| wait_after(failures).as_secs());
        assert_eq!(waits, [0, 0, 15, 30, 60, 600, 600]);
    }
}
