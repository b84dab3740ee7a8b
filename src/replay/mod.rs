//! What saved conversations would have cost.
