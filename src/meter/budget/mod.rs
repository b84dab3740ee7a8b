//! What fills the context window.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The most tokens that each component should have.
#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub struct Budgets {
    /// The earlier turns, digest included.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub history: Option<usize>,
}
