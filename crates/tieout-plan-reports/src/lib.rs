//! Plans questions over financial reports.
//!
//! An [`Index`] holds every figure. For a question, a retriever scores the figures that share words or history with
//! it; a search builds [`Calc`]ulations over the best of them and over earlier answers; a ranker orders those; and a
//! judge says how likely the best is to be right. This crate is internal: the stable API is `tieout`.

mod accord;
mod calc;
mod clauses;
mod context;
pub mod glossary;
mod index;
mod judge;
mod lower;
mod matching;
mod memory;
mod model;
mod notes;
mod periods;
mod planner;
mod question;
mod quote;
mod retrieve;
mod scene;
mod search;
pub mod train;

pub use calc::{Answer, Calc, Units};
pub use index::{Field, Figure, FigureId, Index, slot};
pub use memory::Memory;
pub use model::Model;
use model::Reading;
pub use planner::ReportPlanner;
pub use scene::Earlier;
pub use search::labels;
