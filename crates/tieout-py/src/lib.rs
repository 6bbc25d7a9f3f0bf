//! Python bindings for tieout.
