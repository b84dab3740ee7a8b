//! How a provider's prompt cache bills a run of requests.

use std::ops::AddAssign;

use serde::{Deserialize, Serialize};

use crate::fold::CachePrices;

/// Input tokens, by the price at which they are billed. [`CachePrices::cost`] prices them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize)]
pub struct InputTokens {
    /// At the list price.
    pub plain: f64,
    /// Read from the cache.
    pub read: f64,
    /// Written to the cache.
    pub written: f64,
}

impl InputTokens {
    /// All of them, which for one request is its size.
    pub fn total(&self) -> f64 {
        self.plain + self.read + self.written
    }
}

impl AddAssign for InputTokens {
    fn add_assign(&mut self, other: Self) {
        self.plain += other.plain;
        self.read += other.read;
        self.written += other.written;
    }
}

/// What a provider holds of one conversation.
#[derive(Clone, Copy, Debug, Default)]
pub struct PromptCache {
    last_used_at: Option<i64>,
}

impl PromptCache {
    /// Bills a request of `tokens`, sent at `now` (in milliseconds), whose first `repeated` tokens
    /// are those of an earlier request. That is all of the last request for one that extends it,
    /// and only the system prompt after a fold.
    pub fn request(
        &mut self,
        prices: &CachePrices,
        tokens: f64,
        repeated: f64,
        now: i64,
    ) -> InputTokens {
        let last_used_at = self.last_used_at.replace(now);
        let is_warm = last_used_at.is_some_and(|at| prices.outlasts(now.saturating_sub(at)));
        prices.bill(tokens, if is_warm { repeated } else { 0.0 })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const CLAUDE: CachePrices = CachePrices { read: 0.1, write: 1.25, lifetime_seconds: 300 };

    #[test]
    fn a_repeated_start_is_cheap_until_the_cache_expires() {
        let mut cache = PromptCache::default();
        let mut cost =
            |tokens, repeated, now| CLAUDE.cost(cache.request(&CLAUDE, tokens, repeated, now));
        assert_eq!(cost(1_000.0, 0.0, 0), 1_250.0);
        assert_eq!(cost(1_200.0, 1_000.0, 299_000), 350.0);
        assert_eq!(cost(1_200.0, 1_200.0, 598_000), 120.0);
        assert_eq!(cost(1_200.0, 1_200.0, 898_000), 1_500.0);
    }

    #[test]
    fn without_a_cache_every_token_is_plain() {
        let uncached = CachePrices { read: 1.0, write: 1.0, lifetime_seconds: 0 };
        let mut cache = PromptCache::default();
        cache.request(&uncached, 500.0, 0.0, 0);
        let billed = cache.request(&uncached, 800.0, 500.0, 0);
        assert_eq!(billed, InputTokens { plain: 800.0, ..InputTokens::default() });
    }
}
