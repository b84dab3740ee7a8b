//! The binding of lingua.
