//! The share of a text to keep.

use schemars::JsonSchema;
use serde::Deserialize;

/// The share of its tokens that a text keeps: above 0, and at most 1.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(try_from = "f64")]
#[schemars(inline, extend("exclusiveMinimum" = 0, "maximum" = 1))]
pub struct Ratio(f64);

/// A number that is no share.
#[derive(Debug, thiserror::Error)]
#[error("{0} is not a share to keep. Give a number above 0 and at most 1, such as 0.3")]
pub struct RatioError(f64);

impl Ratio {
    /// As a number.
    pub fn get(self) -> f64 {
        self.0
    }

    pub(super) fn of(self, size: usize) -> usize {
        (self.0 * size as f64) as usize
    }
}

impl Default for Ratio {
    fn default() -> Self {
        Self(0.3)
    }
}

impl TryFrom<f64> for Ratio {
    type Error = RatioError;

    fn try_from(share: f64) -> Result<Self, RatioError> {
        (share > 0.0 && share <= 1.0).then_some(Self(share)).ok_or(RatioError(share))
    }
}
