//! What the ledger reports. Every field whose name says `estimated` is an estimate; the rest is
//! what the provider and the host reported. Times are milliseconds since the Unix epoch.

use serde::Serialize;

use super::InputTokens;

/// Which calls to report on.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Filter {
    /// Those from this time on.
    pub since: Option<i64>,
    /// Those of the session with this key.
    pub session: Option<String>,
}

/// The calls that a [`Filter`] lets through.
#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Stats {
    /// What was asked for.
    #[serde(flatten)]
    pub filter: Filter,
    /// When the first of them was made.
    pub first_call_at: Option<i64>,
    /// All of them together.
    pub total: Totals,
    /// By session, the most recently active first.
    pub sessions: Vec<SessionTotals>,
    /// By periods of equal length, the oldest first. A period with no call is left out.
    pub periods: Vec<Period>,
    /// The latest of them one by one, the oldest first.
    pub latest_calls: Vec<Call>,
}

/// One model call.
#[derive(Clone, Debug, Serialize)]
pub struct Call {
    /// When it was made.
    pub at: i64,
    /// The provider's name for the model.
    pub model: String,
    /// Its figures.
    #[serde(flatten)]
    pub totals: Totals,
}

/// The calls of one stretch of time.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Period {
    /// When the last of them was made.
    pub last_call_at: i64,
    /// Their figures.
    #[serde(flatten)]
    pub totals: Totals,
}

/// The calls of one session.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct SessionTotals {
    /// The host's key for the session.
    pub session: String,
    /// When its last call was made.
    pub last_call_at: i64,
    /// Their figures.
    #[serde(flatten)]
    pub totals: Totals,
}

/// The figures of some calls together.
#[derive(Clone, Copy, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Totals {
    /// How many there are.
    pub calls: u32,
    /// Those for which the host has no price. They are in no amount of dollars.
    pub unpriced_calls: u32,
    /// Those that were the first after a fold.
    pub folds: u32,
    /// The tool results that were reduced before them.
    pub reductions: u32,
    /// The recalls that they asked for.
    pub recalls: u32,
    /// The tokens of their answers.
    pub output_tokens: f64,
    /// The share of their input that was read from the cache.
    pub cache_hit_rate: Option<f64>,
    /// What they used and cost.
    pub reported: Bill,
    /// What the host would have used and paid without TokenRanger.
    pub estimated_without: Bill,
    /// The difference. A loss is negative.
    pub estimated_saving: Saving,
    /// Where the saved tokens come from.
    pub estimated_tokens_saved_by: Sources,
}

/// Usage and its cost.
#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Bill {
    /// The input tokens.
    pub input: InputTokens,
    /// Their cost in plain input tokens, which needs no price list.
    pub weighted: f64,
    /// The cost of input and output, at the host's prices.
    pub dollars: Option<f64>,
}

/// Each share is of what the host would have used or paid.
#[derive(Clone, Copy, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Saving {
    /// Input tokens.
    pub tokens: f64,
    /// Their share.
    pub token_share: Option<f64>,
    /// The share of the input's cost at cache prices.
    pub weighted_share: Option<f64>,
    /// Money.
    pub dollars: Option<f64>,
    /// Its share of the whole bill, output included.
    pub dollar_share: Option<f64>,
}

/// Input tokens saved, by what saved them.
#[derive(Clone, Copy, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Sources {
    /// Old turns that a digest stood for.
    pub folds: f64,
    /// Reduced tool results.
    pub tool_output: f64,
    /// Shortened workspace files.
    pub workspace: f64,
    /// Tools that were left out.
    pub tool_schemas: f64,
    /// The recall tool's schema, our tools' answers, and the calls that only asked for them.
    /// Negative.
    pub overhead: f64,
    /// The part of all that which the host would have cut by itself. Negative.
    pub cut_anyway: f64,
}

impl Sources {
    pub(super) fn total(&self) -> f64 {
        let saved = self.folds + self.tool_output + self.workspace + self.tool_schemas;
        saved + self.overhead + self.cut_anyway
    }
}

impl Totals {
    /// With the saving and the hit rate worked out from the two bills.
    pub(super) fn derived(self) -> Self {
        let share = |part: f64, whole: f64| (whole > 0.0).then(|| part / whole);
        let (paid, without) = (self.reported, self.estimated_without);
        let tokens = without.input.total() - paid.input.total();
        let dollars = without.dollars.zip(paid.dollars).map(|(without, paid)| without - paid);
        Self {
            cache_hit_rate: share(paid.input.read, paid.input.total()),
            estimated_saving: Saving {
                tokens,
                token_share: share(tokens, without.input.total()),
                weighted_share: share(without.weighted - paid.weighted, without.weighted),
                dollars,
                dollar_share: dollars.zip(without.dollars).and_then(|(it, all)| share(it, all)),
            },
            ..self
        }
    }
}
