//! How hard to reduce, and the sizes that follow from it.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// How much of a fresh tool result may be left out.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// Every result passes byte for byte.
    Off,
    /// Only terminal codes, progress redraws, counted repeats and JSON indentation go.
    Minimal,
    /// Long logs, searches, listings and data are cut to a budget. Files stay whole.
    #[default]
    Balanced,
    /// Budgets are halved, and a long source file is shown as an outline.
    Aggressive,
}

impl Level {
    /// Scales a budget that is stated for [`Level::Balanced`].
    pub(super) fn budget(self, balanced: usize) -> usize {
        match self {
            Self::Off | Self::Minimal => usize::MAX,
            Self::Balanced => balanced,
            Self::Aggressive => balanced / 2,
        }
    }
}

impl fmt::Display for Level {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Off => "off",
            Self::Minimal => "minimal",
            Self::Balanced => "balanced",
            Self::Aggressive => "aggressive",
        })
    }
}
