//! What each model call cost, and what it would have cost.
