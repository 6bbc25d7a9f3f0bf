//! Runs tieout's SQL on Apache DataFusion Ballista, and starts its scheduler and executors.
//!
//! Executors read files with tieout's own readers, so a messy value parses there as it does in one process.
//! This crate is internal: the stable API is `tieout`.

mod client;
mod codec;
mod parcel;
mod servers;

pub use client::{Address, connect};
pub use servers::{executor, scheduler};

/// The most bytes in one message. A plan carries the small tables that it reads.
const LARGEST_MESSAGE: u32 = 256 << 20;
