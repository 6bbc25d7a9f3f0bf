//! Ballista.
