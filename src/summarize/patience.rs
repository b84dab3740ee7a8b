//! How long to wait for a model, which depends on what else needs the machine.

use std::time::Duration;

const TIMEOUT: Duration = Duration::from_secs(10);
const TIMEOUT_BESIDE_LOCAL_CHAT: Duration = Duration::from_secs(30);
const TIMEOUT_ON_CPU: Duration = Duration::from_secs(60);
const TIMEOUT_PER_CHARACTER: Duration = Duration::from_millis(5);
const LONGEST_TIMEOUT: Duration = Duration::from_secs(120);

pub(super) fn default_timeout(chars: usize, is_on_cpu: bool, chat_is_local: bool) -> Duration {
    if is_on_cpu {
        let reading = TIMEOUT_PER_CHARACTER * u32::try_from(chars).unwrap_or(u32::MAX);
        LONGEST_TIMEOUT.min(TIMEOUT_ON_CPU + reading)
    } else if chat_is_local {
        TIMEOUT_BESIDE_LOCAL_CHAT
    } else {
        TIMEOUT
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_default_wait_depends_on_where_the_models_run() {
        let seconds = |chars, cpu, local| default_timeout(chars, cpu, local).as_secs();
        assert_eq!(seconds(2_000, false, false), 10);
        assert_eq!(seconds(2_000, false, true), 30);
        assert_eq!(seconds(2_000, true, true), 70);
        assert_eq!(seconds(usize::MAX, true, false), 120);
    }
}
