//! Originals beside their compressed forms.
