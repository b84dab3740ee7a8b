//! What cached input costs: the user's figure, or else the built-in one corrected by the usage
//! that the provider reports.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::{Regex, RegexBuilder};
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize};

use crate::address::is_local;
use crate::conversation::{Billed, Message, Usage};
use crate::meter::ledger::InputTokens;

/// Prompt-cache prices, as multiples of the plain input price.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct CachePrices {
    /// The price of a token that is read from the cache.
    #[schemars(range(min = 0, max = 1))]
    pub read: f64,
    /// The price of a token that is not in the cache yet.
    #[schemars(range(min = 1, max = 10))]
    pub write: f64,
    /// How long the cache lasts after its last use.
    pub lifetime_seconds: u32,
}

/// The model that a turn goes to.
#[derive(Clone, Debug, Default)]
pub struct Model {
    /// The host's name for the provider.
    pub provider: String,
    /// The provider's name for the model.
    pub name: String,
    /// The host's `cacheRetention`: `none`, `short` or `long`.
    pub cache_retention: Option<String>,
}

/// How many of the latest calls' usage figures correct the prices.
const USAGES_CONSULTED: usize = 16;
/// This many calls in a row with no cached token show that there is no cache.
const CALLS_TO_DISPROVE_CACHE: usize = 4;
/// Providers may leave a shorter prompt uncached.
const CACHEABLE_TOKENS: f64 = 4_096.0;

impl CachePrices {
    const UNCACHED: Self = Self { read: 1.0, write: 1.0, lifetime_seconds: 0 };
    const UNKNOWN: Self = Self { read: 0.1, write: 1.25, lifetime_seconds: 300 };

    /// What `tokens` cost, in plain input tokens. Every plan and every report is priced here.
    pub fn cost(&self, tokens: InputTokens) -> f64 {
        tokens.plain + self.read * tokens.read + self.write * tokens.written
    }

    /// How a request of `tokens` is billed when its first `cached` are in the cache.
    pub fn bill(&self, tokens: f64, cached: f64) -> InputTokens {
        if self.lifetime_seconds == 0 {
            return InputTokens { plain: tokens, ..InputTokens::default() };
        }
        let read = cached.min(tokens).max(0.0);
        InputTokens { plain: 0.0, read, written: tokens - read }
    }

    /// Whether the cache is still there after that long without a request.
    pub fn outlasts(&self, idle_ms: i64) -> bool {
        idle_ms < i64::from(self.lifetime_seconds) * 1_000
    }

    /// The prices for a call to `model` that follows `messages`.
    pub(crate) fn after<'a>(
        messages: impl DoubleEndedIterator<Item = &'a Message>,
        model: &Model,
        overrides: &BTreeMap<String, Self>,
    ) -> Self {
        let calls = messages.rev().filter_map(|it| Some((it.model.as_ref()?, it.usage?)));
        let to_this_model = calls.take_while(|(name, _)| **name == model.name);
        let usages: Vec<_> = to_this_model.map(|(_, usage)| usage).take(USAGES_CONSULTED).collect();
        Self::of(model, overrides, &usages)
    }

    /// `usages` are those of the calls to this model, the latest first.
    pub(crate) fn of(model: &Model, overrides: &BTreeMap<String, Self>, usages: &[Usage]) -> Self {
        if let Some(prices) = Self::given(model, overrides) {
            return prices;
        }
        // Local servers reuse their cache without reporting it.
        if is_local(&model.provider, None) {
            return TABLE.local;
        }
        let listed = match (TABLE.entry_for(model), model.cache_retention.as_deref()) {
            (_, Some("none")) => Self::UNCACHED,
            (Some(entry), Some("long")) => entry.long.unwrap_or(entry.prices),
            (Some(entry), _) => entry.prices,
            (None, _) => Self::UNKNOWN,
        };
        listed.corrected_by(usages)
    }

    /// Whether the user or the table has prices for `model`. Any other gets the most usual ones.
    pub(crate) fn are_known(model: &Model, overrides: &BTreeMap<String, Self>) -> bool {
        Self::given(model, overrides).is_some()
            || is_local(&model.provider, None)
            || TABLE.entry_for(model).is_some()
    }

    fn given(model: &Model, overrides: &BTreeMap<String, Self>) -> Option<Self> {
        let full_name = format!("{}/{}", model.provider, model.name);
        overrides.get(&full_name).or(overrides.get(&model.provider)).copied()
    }

    fn corrected_by(self, usages: &[Usage]) -> Self {
        let is_uncached = |usage: &&Usage| {
            usage.plain.tokens >= CACHEABLE_TOKENS
                && usage.cache_read.tokens + usage.cache_write.tokens == 0.0
        };
        if usages.iter().take_while(is_uncached).count() >= CALLS_TO_DISPROVE_CACHE {
            return Self::UNCACHED;
        }
        let unit_price = |kind: fn(&Usage) -> Billed| {
            let billed =
                usages.iter().map(kind).find(|billed| billed.tokens > 0.0 && billed.cost > 0.0)?;
            Some(billed.cost / billed.tokens)
        };
        let written = unit_price(|usage| usage.cache_write);
        let Some(plain) =
            unit_price(|usage| usage.plain).or(written.map(|price| price / self.write))
        else {
            return self;
        };
        let corrected = Self {
            read: unit_price(|usage| usage.cache_read).map_or(self.read, |price| price / plain),
            // Hosts price every write as a short one, so a report can only raise this.
            write: written.map_or(self.write, |price| self.write.max(price / plain)),
            ..self
        };
        if corrected.check().is_ok() { corrected } else { self }
    }

    pub(crate) fn check(&self) -> Result<(), &'static str> {
        let is_sane = (0.0..=1.0).contains(&self.read) && (1.0..=10.0).contains(&self.write);
        is_sane
            .then_some(())
            .ok_or("as multiples of the input price, read is 0 to 1 and write is 1 to 10")
    }
}

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    toml::from_str(include_str!("prices.toml")).expect("the price table is valid")
});

#[derive(Deserialize)]
struct Table {
    local: CachePrices,
    entry: Vec<Entry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Entry {
    #[serde(deserialize_with = "pattern")]
    model: Regex,
    prices: CachePrices,
    long: Option<CachePrices>,
}

impl Table {
    fn entry_for(&self, model: &Model) -> Option<&Entry> {
        self.entry.iter().find(|entry| entry.model.is_match(&model.name))
    }
}

fn pattern<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Regex, D::Error> {
    let source = String::deserialize(deserializer)?;
    RegexBuilder::new(&source).case_insensitive(true).build().map_err(serde::de::Error::custom)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn prices(
        provider: &str,
        name: &str,
        retention: Option<&str>,
        usages: &[Usage],
    ) -> (f64, f64, u32) {
        let model = Model {
            provider: provider.into(),
            name: name.into(),
            cache_retention: retention.map(Into::into),
        };
        let mine = CachePrices { read: 0.3, write: 1.5, lifetime_seconds: 7 };
        let found = CachePrices::of(&model, &BTreeMap::from([("mine".into(), mine)]), usages);
        (found.read, found.write, found.lifetime_seconds)
    }

    #[test]
    fn prices_follow_the_model_the_retention_and_the_user() {
        assert_eq!(prices("anthropic", "claude-sonnet-4-6", None, &[]), (0.1, 1.25, 300));
        assert_eq!(
            prices("openrouter", "anthropic/claude-fable-5.1", None, &[]),
            (0.025, 1.25, 300)
        );
        assert_eq!(prices("anthropic", "claude-sonnet-4-6", Some("long"), &[]), (0.1, 2.0, 3600));
        assert_eq!(prices("anthropic", "claude-sonnet-4-6", Some("none"), &[]), (1.0, 1.0, 0));
        assert_eq!(prices("ollama", "deepseek-r1", None, &[]), (0.02, 1.0, 300));
        assert_eq!(prices("ollama-cloud", "deepseek-r1", None, &[]), (0.03, 1.0, 3600));
        assert_eq!(prices("mine", "claude-sonnet-4-6", None, &[]), (0.3, 1.5, 7));
    }

    #[test]
    fn reported_usage_corrects_the_table() {
        let plain = Billed { tokens: 8_192.0, cost: 8.0 };
        let cached =
            Usage { plain, cache_read: Billed { tokens: 8_192.0, cost: 2.0 }, ..Usage::default() };
        assert_eq!(prices("google", "gemini-3", None, &[cached]), (0.25, 1.0, 600));

        let never_cached = [Usage { plain, ..Usage::default() }; CALLS_TO_DISPROVE_CACHE];
        assert_eq!(prices("proxy", "claude-sonnet-4-6", None, &never_cached), (1.0, 1.0, 0));
        assert_eq!(prices("ollama", "qwen3", None, &never_cached), (0.02, 1.0, 300));
    }
}
