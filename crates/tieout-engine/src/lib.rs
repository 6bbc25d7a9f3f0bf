//! Runs SQL read-only over a catalog, with evidence.
