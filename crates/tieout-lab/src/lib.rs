//! Benchmark loaders and scorers, question generation and training.

pub mod answerability;
pub mod crtqa;
pub mod dbqr;
pub mod filings;
pub mod history;
pub mod questions;
pub mod reports;
pub mod tables;
pub mod transient;
