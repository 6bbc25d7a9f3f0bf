//! Benchmark loaders and scorers, question generation and training.

pub mod questions;
