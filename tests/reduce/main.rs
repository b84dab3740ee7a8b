//! The reducer, through its public interface.

#![allow(clippy::unwrap_used, reason = "a helper's panic is the test's failure")]

mod by_file;
mod data;
mod intent;
mod logs;
mod properties;
mod rules;
mod samples;
mod signal;
mod support;
mod whole;
mod wrappers;
