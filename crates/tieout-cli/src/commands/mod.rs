//! One module a subcommand.

pub mod ask;
pub mod chat;
pub mod completions;
pub mod describe;
pub mod eval;
pub mod sql;
mod turns;
