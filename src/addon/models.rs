//! The binding of models.
