//! Ask spreadsheets, reports and databases in plain English, and get answers tied to their cells.
//!
//! Read [`Sources`] once, then hold any number of [`Conversation`]s over them. Each turn gives a [`Reply`], which
//! serializes to the JSON that `tieout ask --json` prints.
//!
//! ```
//! use tieout::{Conversation, Options, Sources, Status};
//! # let folder = tempfile::tempdir()?;
//! # let orders = folder.path().join("orders.csv");
//! # std::fs::write(&orders, "region,amount\nNorth,100\nSouth,70\nNorth,30\n")?;
//!
//! let options = Options::default();
//! let sources = Sources::open([orders], &options)?;
//! let mut conversation = Conversation::new(&sources, &options)?;
//!
//! let reply = conversation.sql("SELECT SUM(amount) FROM orders WHERE region = 'North'");
//! assert_eq!(reply.status, Status::Answered);
//! assert_eq!(reply.answer.unwrap().value, 130);
//! assert_eq!(reply.evidence[0].cells, ["B2", "B4"]);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod answering;
mod atomic;
mod basis;
mod conversation;
mod corrections;
mod describe;
mod evidence;
mod export;
mod format;
mod interfaces;
mod model;
mod options;
mod reasoning;
mod reply;
mod saved;
mod sources;

pub use conversation::{Canceller, Conversation};
pub use corrections::Correction;
pub use evidence::{Evidence, Precision};
pub use options::{Options, Planner};
pub use reasoning::{Composition, Reasoning, ReasoningStep, StepKind};
pub use reply::{Alternative, Answer, Reason, ReasonKind, Reply, Status, Step};
pub use saved::{Replay, Replayed, replay};
pub use sources::Sources;
pub use tieout_llm::{Api, Decline, Model, Share, Tokens};

/// For tieout's own crates. Nothing here is stable.
#[doc(hidden)]
pub mod internal {
    use std::sync::Arc;

    use tieout_core::{Catalog, Plan, Turn};

    pub use crate::interfaces::*;
    use crate::{Answer, Conversation, Options, Reason, Reply, Sources};

    pub fn from_catalog(catalog: Catalog) -> Sources {
        Sources::from_catalog(catalog)
    }

    pub fn read_options(options: &crate::Options) -> tieout_read::ReadOptions {
        options.reading()
    }

    pub fn catalog(sources: &Sources) -> &Arc<Catalog> {
        sources.catalog()
    }

    /// Every turn so far, with its plan and program.
    pub fn turns(conversation: &Conversation) -> &[Turn] {
        conversation.turns()
    }

    /// Answers with this plan, as a turn, in place of asking a planner.
    pub fn answer_with(conversation: &mut Conversation, question: &str, plan: Plan) -> Reply {
        conversation.answer_with(question, plan)
    }

    /// Allows the strategies that run no program, and checks the settings of any model.
    pub fn measure(options: &mut Options) -> Result<(), Reason> {
        options.measuring = true;
        crate::model::planner(options).map(drop)
    }

    /// The request that a model with these settings would be sent for the next question. Nothing is sent.
    pub fn prompt(conversation: &Conversation, model: &crate::Model, question: &str) -> Result<String, String> {
        Ok(conversation.prompt(&tieout_llm::ModelPlanner::new(model)?, question))
    }

    /// The snapshots that a model retrieved on its way to this reply.
    pub fn snapshots(reply: &Reply) -> &[chrono::NaiveDate] {
        &reply.snapshots
    }

    /// The reply to a question that could not be put, as when its sources are unreadable.
    pub fn failed(question: &str, reason: Reason) -> Reply {
        Reply::declined(question, reason)
    }

    /// An answer's column names, and its cells as they print.
    pub fn printed(answer: &Answer) -> (&[String], Vec<Vec<String>>) {
        (&answer.printed.outcome.columns, answer.printed.rows())
    }
}
