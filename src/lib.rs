//! TokenRanger: a context compressor for agents.
