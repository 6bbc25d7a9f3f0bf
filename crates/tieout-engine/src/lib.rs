//! Runs SQL read-only over a catalog, with evidence.
//!
//! Only it and `tieout-cluster` name DataFusion, and it knows no English. It is internal: the stable API is `tieout`.

mod cells;
mod constant;
mod database;
mod engine;
mod error;
mod provider;
mod reader;
mod sql;
mod trace;

pub use database::connect;
pub use engine::{Cancel, Cluster, Engine, Limits, Run, Traced};
pub use error::RunError;
pub use reader::Reader;
pub use trace::{CellColumn, Records, Remark, RowSet, Trace};
