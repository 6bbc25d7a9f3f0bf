//! What a turn leaves for later ones, and how far they can rely on it.

use std::sync::Arc;

use tieout_core::Turn;
use tieout_lang::Token;

use crate::planner::LIKELY;
use crate::question::Question;
use crate::{Calc, Earlier, FigureId, Index};

/// A reading less likely than this is nothing to build on.
const FAINT: f32 = 0.08;

/// What a plan remembers for later turns.
#[derive(Debug)]
pub struct Memory {
    pub index: Arc<Index>,
    pub calc: Calc,
    /// The figures that the retriever scored, best first.
    pub retrieved: Vec<FigureId>,
    pub(crate) standing: Standing,
}

/// What a reading is worth if its turn goes unanswered.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Standing {
    /// As much as its confidence says.
    Proposed,
    /// It has the right item: only the period or the premise was wrong.
    Sound,
    /// The report lacks the item, so it also lacks that item's growth or share.
    Missing,
    /// The question was not about a figure.
    Aside,
}

/// The earlier turns that a question can build on.
pub(crate) struct History {
    pub turns: Vec<Earlier>,
    /// The last turn that has a calculation, and the chance that building on it is safe.
    pub latest: Option<(usize, f32)>,
    /// The question only goes on about something that the report lacks.
    pub is_missing: bool,
    /// The question says "that year" or the like, so it cannot stand alone.
    pub is_pointed_to: bool,
}

impl History {
    pub fn new(turns: &[Turn], question: &Question) -> History {
        let is_bare = question.lacks_subject();
        let points_back =
            |pair: &[Token]| pair[0].text == "that" && ["year", "quarter", "period"].contains(&pair[1].text.as_str());
        let is_pointed_to = question.tokens.windows(2).any(points_back) && question.times.is_empty();
        let mut history = History { turns: Vec::new(), latest: None, is_missing: false, is_pointed_to };
        for (place, turn) in turns.iter().enumerate() {
            let memory = turn.plan.as_ref().and_then(|plan| plan.remembered::<Memory>());
            let confidence = turn.plan.as_ref().map_or(0.0, |plan| plan.confidence as f32);
            let is_last = place + 1 == turns.len();
            let trust = memory.and_then(|memory| match memory.standing {
                // The user saw the reading and went on, which removes some doubt, or chose it, which removes all.
                _ if turn.outcome.is_some() => Some(if confidence < LIKELY { 1.0 } else { confidence.sqrt() }),
                Standing::Sound => is_last.then_some(1.0),
                Standing::Proposed => {
                    (confidence > FAINT || is_last && (is_bare || is_pointed_to)).then_some(confidence)
                }
                Standing::Missing => {
                    history.is_missing = is_last && is_bare;
                    history.is_missing.then_some(confidence)
                }
                Standing::Aside => None,
            });
            history.latest = trust.map(|trust| (place, trust)).or(history.latest);
            let calc = memory.zip(trust).map(|(memory, _)| memory.calc.clone());
            history.turns.push(Earlier { question: turn.question.clone(), calc });
        }
        history
    }
}
