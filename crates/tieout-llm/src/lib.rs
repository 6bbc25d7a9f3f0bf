//! The model planner: providers, prompts and strategies.
//!
//! It knows no file format and no query engine: SQL runs through [`Sql`]. It is internal: the stable API is `tieout`.

mod calculation;
mod client;
mod constants;
mod context;
mod judge;
mod prompts;
mod reply;
mod settings;
mod strategy;
mod wording;
mod writing;

use std::sync::Arc;

use tieout_core::{Catalog, Outcome};

pub use client::{Message, Tokens};
pub use judge::Grading;
pub use settings::{Api, Decline, Model, Share};
pub use strategy::{Consultation, Finding, ModelPlanner, Question, Strategy, is_follow_up};
pub use writing::{Feedback, Writer};

/// Runs what a model wrote.
pub trait Sql {
    /// Runs one read-only query, within limits, on this catalog alone.
    fn run(&self, catalog: &Arc<Catalog>, sql: &str) -> Result<Ran, Fault>;

    /// Whether the user has stopped the turn.
    fn is_cancelled(&self) -> bool;
}

/// The result of a query.
#[derive(Debug, Clone)]
pub struct Ran {
    pub outcome: Outcome,
    /// Whether the result would be the same whatever the sources held.
    pub is_constant: bool,
    /// The table and column, by position, of the cells that it cites.
    pub cited: Vec<(usize, usize)>,
}

/// Why a query gave no result.
#[derive(Debug, Clone)]
pub enum Fault {
    /// Another query may do better.
    Mendable(String),
    /// The turn is over.
    Limit(String),
}

/// Why the model planner has no result.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum ModelError {
    /// The settings are wrong, the server failed, or no reply was usable.
    #[error("{0}")]
    Failed(String),
    /// The prompt does not fit the model's context.
    #[error("{0}. Send less with --llm-prompt-tokens")]
    TooLong(String),
    /// A query passed a limit, or the turn was stopped.
    #[error("{0}")]
    Limit(String),
}
