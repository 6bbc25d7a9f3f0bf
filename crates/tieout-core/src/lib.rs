//! The vocabulary of tieout: values, periods, the catalog, programs and what planners propose.
//!
//! This crate knows nothing of files, the network or DataFusion. It is internal: the stable API is `tieout`.

mod catalog;
mod column;
mod database;
mod error;
pub mod filings;
mod held;
mod history;
mod keys;
mod origin;
mod outcome;
mod planner;
pub mod program;
mod report;
mod roles;
mod value;

pub use catalog::{Catalog, ForeignKey, Portable, ROW_COLUMN, RowBatch, RowBatches, Scan, Shape, Table, Term};
pub use column::{Additivity, Column, Grain, Kind, Profile, Role};
pub use database::{Database, Dialect, Stored};
pub use error::SourceError;
pub use held::{Cells, HeldScan};
pub use history::{History, Layout};
pub use origin::{Origin, Place, a1};
pub use outcome::Outcome;
pub use planner::{Plan, Planner, Proposal, Refusal, RefusalKind, Turn};
pub use program::Program;
pub use report::{Fact, Period, Report, Sentence};
pub use roles::header_words;
pub use value::{Unit, Value};
