//! Shrinks the middle of a conversation in place.
