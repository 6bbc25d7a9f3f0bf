//! What a planner is given, and what it proposes.

use std::any::Any;
use std::sync::Arc;

use crate::{Outcome, Program};

/// Reads questions about the catalog that it was built for.
pub trait Planner: Send + Sync {
    fn propose(&self, question: &str, history: &[Turn]) -> Proposal;
}

/// An earlier question of the conversation.
#[derive(Debug, Clone)]
pub struct Turn {
    pub question: String,
    /// The best reading, also where it was not answered: a follow-up may repair it.
    pub plan: Option<Plan>,
    /// `Some` only if the question was answered.
    pub outcome: Option<Outcome>,
}

/// One reading of a question.
#[derive(Debug, Clone)]
pub struct Plan {
    pub program: Program,
    /// The chance that this reading gives the right answer.
    pub confidence: f64,
    /// The assumptions that the reading makes.
    pub notes: Vec<String>,
    /// What to say if the program finds nothing: what is missing, and what is there.
    pub if_blank: Option<String>,
    /// The planner's own form of the reading, for follow-ups that edit it.
    pub memory: Option<Arc<dyn Any + Send + Sync>>,
}

impl Plan {
    pub fn new(program: Program, confidence: f64) -> Plan {
        Plan { program, confidence, notes: Vec::new(), if_blank: None, memory: None }
    }

    pub fn remembered<T: 'static>(&self) -> Option<&T> {
        self.memory.as_ref()?.downcast_ref()
    }
}

#[derive(Debug, Clone, Default)]
pub struct Proposal {
    /// Best first. Kept beside a refusal, for callers that want a guess.
    pub plans: Vec<Plan>,
    /// Set where the planner holds that the data cannot answer.
    pub refusal: Option<Refusal>,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Refusal {
    pub kind: RefusalKind,
    /// Names what is missing and what is there.
    pub message: String,
    pub confidence: f64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum RefusalKind {
    /// The data lacks a column, an entity or a period.
    OutOfScope,
    /// The question assumes something that the data contradicts.
    FalsePremise,
    /// No number or label could answer it, such as a division by zero.
    IllPosed,
    /// It asks for an opinion.
    Subjective,
    /// Anything else, such as a request to change the data.
    Other,
}
