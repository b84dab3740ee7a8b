//! Language models behind one trait, and the choice among them.
