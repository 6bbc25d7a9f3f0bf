//! Plans questions over dated snapshots: link the words, guess the sketch, fill it, rank the readings, decide.
//!
//! It knows no file format, no kind of entity and no benchmark. It is internal: the stable API is `tieout`.

mod decide;
mod doubt;
mod evaluate;
mod link;
mod lower;
mod model;
mod reading;
mod scale;
mod search;
mod sheet;
mod sketch;

use std::sync::Arc;

use tieout_core::{Catalog, Planner, Proposal, Turn};

use decide::Ranking;

pub use decide::Judged;
pub use evaluate::evaluate;
pub use lower::lower;
pub use model::Model;
pub use reading::{Choice, Filter, Limit, Period, Reading, Test, When};
pub use search::{Beliefs, Candidate, Parse, Past, Sample, SketchModel};
pub use sheet::{Class, Sheet};
pub use sketch::{Course, Lean, Pick, Quantity, Sketch, Subset};

/// How many sketches are filled in.
pub const SKETCHES: usize = 16;
/// How many readings are ranked.
pub const READINGS: usize = 48;

pub struct HistoryPlanner {
    sheets: Vec<Sheet>,
    model: Arc<Model>,
}

impl HistoryPlanner {
    /// `None` if the catalog has no dated table.
    pub fn new(catalog: &Arc<Catalog>) -> Option<HistoryPlanner> {
        (!catalog.histories.is_empty()).then(|| HistoryPlanner::with_model(catalog, Model::embedded()))
    }

    pub fn with_model(catalog: &Arc<Catalog>, model: Arc<Model>) -> HistoryPlanner {
        HistoryPlanner { sheets: sheets(catalog), model }
    }
}

/// The dated tables of a catalog.
pub fn sheets(catalog: &Arc<Catalog>) -> Vec<Sheet> {
    catalog.histories.iter().filter_map(|history| Sheet::new(catalog, history)).collect()
}

impl Planner for HistoryPlanner {
    fn propose(&self, question: &str, history: &[Turn]) -> Proposal {
        self.model.judge(&self.sheets, question, history).proposal
    }
}

impl Model {
    /// Plans a question, and also gives what the gate saw, for training.
    pub fn judge(&self, sheets: &[Sheet], question: &str, history: &[Turn]) -> Judged {
        let past = recall(history);
        let Some(parse) = Parse::new(sheets, question, &past) else { return Judged::default() };
        let beliefs = self.sketches.beliefs(&parse, SKETCHES);
        let candidates = parse.candidates(&beliefs.sketches, beliefs.ellipsis, READINGS);
        let features: Vec<_> =
            candidates.iter().map(|candidate| candidate.features.clone()).chain(parse.abstentions()).collect();
        let mut chances = self.readings.probabilities(&features);
        // These are signs that part of the question was missed: nobody asks the same thing twice running.
        for (chance, candidate) in chances.iter_mut().zip(&candidates) {
            *chance *= if parse.repeats(&candidate.reading) || candidate.skips_a_name { 0.5 } else { 1.0 };
        }
        let inherited = history.last().map(|turn| memory(turn).map_or(0.2, |memory| memory.chance));
        let ranking = Ranking {
            parse: &parse,
            candidates: &candidates,
            chances: &chances,
            ellipsis: beliefs.ellipsis,
            inherited,
            last_outcome: history.last().and_then(|turn| turn.outcome.as_ref()),
        };
        decide::judge(sheets, &ranking, &self.gate)
    }
}

/// The last few turns that this planner read, latest first.
pub fn recall(history: &[Turn]) -> Vec<Past> {
    let remembered = |turn: &Turn| Some(Past::new(memory(turn)?.reading.clone(), turn.outcome.as_ref()));
    history.iter().rev().filter_map(remembered).take(4).collect()
}

fn memory(turn: &Turn) -> Option<&decide::Memory> {
    turn.plan.as_ref()?.remembered()
}
