//! The binding of metrics.
