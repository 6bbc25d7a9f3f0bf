//! Benchmark loaders and scorers, question generation and training.

pub mod answerability;
pub mod crtqa;
pub mod history;
pub mod dbqr;
pub mod filings;
pub mod questions;
pub mod tables;
pub mod reports;
pub mod transient;
