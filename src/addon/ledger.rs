//! The binding of ledger.
