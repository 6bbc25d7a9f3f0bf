//! Benchmarks over financial reports, and the training of the planner for them.

mod courses;
mod generate;
mod pages;
mod scores;
mod simulate;
mod steps;
mod training;
mod trial;
mod wording;
mod written;

use std::hash::BuildHasher;

pub use courses::index_of;
pub use pages::{Benchmark, Page, Record, Turn, load};
pub use scores::{Marked, Scores, converse};
pub use steps::{Step, Steps};
pub use training::TrainReports;

/// The same on every run.
fn hash(text: &str) -> u64 {
    rustc_hash::FxBuildHasher.hash_one(text) >> 8
}
