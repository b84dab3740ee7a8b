//! Converts estimated tokens to the provider's, by how its reports have moved.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

/// A smaller change is mostly the framing of messages.
const LEAST_CHANGE: f64 = 500.0;
/// A ratio outside this has some other cause, such as a change of system prompt.
const PLAUSIBLE: RangeInclusive<f64> = 0.5..=2.5;

/// The provider's tokens for each estimated one.
#[derive(Clone, Copy, Debug, Default, Deserialize, Serialize)]
pub(super) struct Scale {
    estimated: f64,
    reported: f64,
}

impl Scale {
    /// Learns from one change in a request's size.
    pub fn observe(&mut self, estimated: f64, reported: f64) {
        if estimated >= LEAST_CHANGE && PLAUSIBLE.contains(&(reported / estimated)) {
            self.estimated += estimated;
            self.reported += reported;
        }
    }

    /// This ratio if it has been measured, or else the other, or else 1.
    pub fn or(self, other: Self) -> f64 {
        let measured = [self, other].into_iter().find(|scale| scale.estimated > 0.0);
        measured.map_or(1.0, |scale| scale.reported / scale.estimated)
    }
}
