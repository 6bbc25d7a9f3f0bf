//! Plans questions over SEC facts.
