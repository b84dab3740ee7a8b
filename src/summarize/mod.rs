//! Summaries by a model, checked before use.
