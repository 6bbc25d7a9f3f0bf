//! What a turn leaves for its follow-ups.

use std::sync::Arc;

use tieout_core::{Turn, Value};

use crate::frame::Frame;
use crate::question::{Concept, positions};
use crate::search::{Candidate, Search};

/// What kept a question from having an answer.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Lack {
    /// A period or an identifier.
    Row,
    Name,
    Other,
    /// Its reading missed the point, and is nothing to build on.
    Everything,
}

/// Kept with a plan.
pub struct Memory {
    pub frame: Arc<Frame>,
    pub lack: Option<Lack>,
}

/// An earlier turn that a follow-up can build on.
#[derive(Debug, Clone)]
pub struct Earlier {
    /// Its position in the conversation.
    pub turn: usize,
    pub frame: Option<Arc<Frame>>,
    /// Its answer, if that was one value.
    pub value: Option<Value>,
    pub rows: usize,
    pub confidence: f32,
    pub was_answered: bool,
    /// Set if it was refused. "Walmart, then" may still take over the rest of it.
    pub lack: Option<Lack>,
}

impl Earlier {
    pub fn of(turn: usize, past: &Turn) -> Option<Earlier> {
        let plan = past.plan.as_ref()?;
        let memory = plan.remembered::<Memory>();
        let lack = memory.and_then(|memory| memory.lack).filter(|_| past.outcome.is_none());
        let is_forgotten = lack == Some(Lack::Everything) || memory.is_none() && past.outcome.is_none();
        (!is_forgotten).then(|| Earlier {
            turn,
            frame: memory.map(|memory| memory.frame.clone()),
            value: past.outcome.as_ref().and_then(|outcome| outcome.single()).cloned(),
            rows: past.outcome.as_ref().map_or(1, |outcome| outcome.rows.len()),
            confidence: plan.confidence as f32,
            was_answered: past.outcome.is_some(),
            lack,
        })
    }
}

impl Search<'_> {
    pub(crate) fn lack(&self, candidate: &Candidate) -> Lack {
        let question = &self.context.question;
        let is_aside = [Concept::Why, Concept::Opinion].into_iter().any(|concept| question.has(concept));
        match () {
            _ if candidate.absent.is_some() => Lack::Row,
            _ if is_aside || candidate.proof.named == 0 || crate::refuse::asks_to_write(question) => Lack::Everything,
            _ if positions(self.unknown_words(candidate)).any(|at| question.is_name(at)) => Lack::Name,
            _ => Lack::Other,
        }
    }
}
