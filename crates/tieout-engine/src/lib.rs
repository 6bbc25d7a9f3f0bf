//! Runs SQL read-only over a catalog, with evidence.
//!
//! This is the only crate that names DataFusion, and it knows no English. It is internal: the stable API is `tieout`.

mod cells;
mod constant;
mod database;
mod engine;
mod error;
mod provider;
mod sql;
mod trace;

pub use database::connect;
pub use engine::{Cancel, Engine, Limits, Run, Traced};
pub use error::RunError;
pub use trace::{CellColumn, Records, Remark, RowSet, Trace};
