//! Replay, and the reading of saved files.

#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod figures;
mod formats;
mod saving;
mod support;
