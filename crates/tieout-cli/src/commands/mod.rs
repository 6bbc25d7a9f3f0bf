//! One module a subcommand.

pub mod ask;
pub mod chat;
#[cfg(feature = "cluster")]
pub mod cluster;
pub mod completions;
pub mod describe;
pub mod diff;
pub mod eval;
pub mod fetch;
pub mod generate;
pub mod mcp;
pub mod replay;
pub mod serve;
pub mod sql;
pub mod timeline;
mod turns;
