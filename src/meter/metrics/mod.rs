//! Counts of what each compressor did.
