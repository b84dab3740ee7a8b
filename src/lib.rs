//! TokenRanger: a context compressor for agents.

pub mod reduce;
