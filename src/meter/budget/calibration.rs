//! Brings counts into line with the usage that a provider reports.
//!
//! Reported tokens are taken to be `scale × counted + untracked`. The scale comes from how both
//! figures move from one request to the next, so a fixed part that the monitor never sees does not
//! distort it.

use std::ops::RangeInclusive;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Tokenizers differ by no more than this. A ratio outside it has some other cause.
const PLAUSIBLE_SCALES: RangeInclusive<f64> = 0.6..=1.8;
/// A smaller move is mostly the framing of messages.
const LEAST_MOVE: f64 = 100.0;

/// What reported usage has taught.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Calibration {
    /// The provider's tokens for each one that is counted here.
    pub scale: f64,
    /// The provider's tokens that no component explains.
    pub untracked: usize,
    /// How many reports it rests on.
    pub samples: u32,
    latest: Sizes,
    moved: Sizes,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
struct Sizes {
    counted: f64,
    reported: f64,
}

impl Default for Calibration {
    fn default() -> Self {
        let none = Sizes::default();
        Self { scale: 1.0, untracked: 0, samples: 0, latest: none, moved: none }
    }
}

impl Calibration {
    pub(super) fn observe(&mut self, counted: usize, reported: usize, is_exact: bool) {
        // A failed call reports nothing.
        if reported == 0 {
            return;
        }
        let now = Sizes { counted: counted as f64, reported: reported as f64 };
        let step = Sizes {
            counted: now.counted - self.latest.counted,
            reported: now.reported - self.latest.reported,
        };
        if self.samples > 0 && step.counted.abs() >= LEAST_MOVE && step.scale().is_some() {
            self.moved.counted += step.counted.abs();
            self.moved.reported += step.reported.abs();
        }
        if !is_exact {
            let scale = self.moved.scale().or(now.scale()).unwrap_or(1.0);
            // The parts cannot be more than the whole.
            self.scale = now.scale().map_or(scale, |most| scale.min(most));
        }
        self.untracked = reported.saturating_sub(self.apply(counted));
        self.latest = now;
        self.samples += 1;
    }

    pub(super) fn apply(&self, counted: usize) -> usize {
        (counted as f64 * self.scale).round() as usize
    }
}

impl Sizes {
    fn scale(self) -> Option<f64> {
        Some(self.reported / self.counted).filter(|scale| PLAUSIBLE_SCALES.contains(scale))
    }
}
