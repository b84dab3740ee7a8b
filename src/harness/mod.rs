//! Shrinks system prompts and workspace files.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How much is removed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// Nothing.
    Off,
    /// Only what carries no instruction.
    #[default]
    Tidy,
    /// Also the least informative words of long prose.
    Lingua,
}
