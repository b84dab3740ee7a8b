//! The engine through its public API, against a real SQLite archive.

#![allow(clippy::unwrap_used, reason = "a test fails by panicking")]

mod archive;
mod compress;
mod digest;
mod ledger;
mod middle;
mod planning;
mod recall;
mod sessions;
mod shapes;
mod support;
