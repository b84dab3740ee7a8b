//! Holds a model in memory while it is used, and no longer.

use std::sync::{Arc, Weak};
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

/// How long a model stays loaded with nothing to do.
pub const UNLOAD_AFTER: Duration = Duration::from_secs(5 * 60);

/// At most one value, loaded on demand and dropped when nobody has held it for a while.
pub struct Idle<K, T> {
    patience: Duration,
    /// Apart from `slot`, so that looking never waits for a load.
    loading: Mutex<()>,
    slot: Mutex<Option<Held<K, T>>>,
}

struct Held<K, T> {
    key: K,
    value: Arc<T>,
    used: Instant,
}

impl<K: Clone + PartialEq + Send, T: Send + Sync> Idle<K, T> {
    /// An empty holder, whose value may be idle for `patience`.
    pub const fn new(patience: Duration) -> Self {
        Self { patience, loading: Mutex::new(()), slot: Mutex::new(None) }
    }

    /// The value for `key`. It blocks while that loads, which first lets go of any other.
    pub fn get<E>(&'static self, key: K, load: impl FnOnce() -> Result<T, E>) -> Result<Arc<T>, E> {
        let _only_loader = self.loading.lock();
        let other = self.slot.lock().take_if(|held| held.key != key);
        unload(other);
        if let Some(held) = &mut *self.slot.lock() {
            held.used = Instant::now();
            return Ok(Arc::clone(&held.value));
        }
        let value = Arc::new(load()?);
        *self.slot.lock() = Some(Held { key, value: Arc::clone(&value), used: Instant::now() });
        let watched = Arc::downgrade(&value);
        thread::spawn(move || self.unload_when_idle(&watched));
        Ok(value)
    }

    /// The key of what is loaded now.
    pub fn peek(&self) -> Option<K> {
        self.slot.lock().as_ref().map(|held| held.key.clone())
    }

    fn unload_when_idle(&self, watched: &Weak<T>) {
        loop {
            thread::sleep(self.patience / 10);
            let mut slot = self.slot.lock();
            let is_watched = |held: &&mut Held<K, T>| Arc::as_ptr(&held.value) == watched.as_ptr();
            let Some(held) = slot.as_mut().filter(is_watched) else { return };
            if watched.strong_count() > 1 {
                held.used = Instant::now();
            } else if held.used.elapsed() >= self.patience {
                let idle = slot.take();
                drop(slot);
                return unload(idle);
            }
        }
    }
}

/// glibc would keep most of a model's memory for this process, long after it is freed.
fn unload<K, T>(held: Option<Held<K, T>>) {
    let Some(held) = held else { return };
    drop(held);
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    #[expect(unsafe_code, reason = "it takes a number and touches only free memory")]
    let _ = unsafe { libc::malloc_trim(0) };
}

#[cfg(test)]
mod tests {
    use super::*;

    const PATIENCE: Duration = Duration::from_millis(20);

    #[test]
    fn a_value_stays_while_it_is_held_and_goes_once_it_is_idle() {
        static HOLDER: Idle<&str, u8> = Idle::new(PATIENCE);
        let value = HOLDER.get("a", || Ok::<_, ()>(1)).unwrap();
        thread::sleep(PATIENCE * 4);
        assert_eq!(HOLDER.get("a", || Err("loaded twice")).as_deref(), Ok(&1));

        let watched = Arc::downgrade(&value);
        drop(value);
        let is_gone = |_| {
            thread::sleep(PATIENCE);
            watched.strong_count() == 0
        };
        assert!((0..1_000).any(is_gone));
        assert_eq!(HOLDER.peek(), None);
    }

    #[test]
    fn another_key_unloads_before_it_loads_and_a_failure_is_not_kept() {
        static HOLDER: Idle<&str, u8> = Idle::new(UNLOAD_AFTER);
        HOLDER.get("a", || Ok::<_, ()>(1)).unwrap();
        assert_eq!(HOLDER.get("b", || Err(HOLDER.peek())), Err(None));
        assert_eq!(HOLDER.get("b", || Ok::<_, ()>(2)).as_deref(), Ok(&2));
        assert_eq!(HOLDER.peek(), Some("b"));
    }
}
