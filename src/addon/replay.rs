//! The binding of replay.
