//! The binding of harness.
