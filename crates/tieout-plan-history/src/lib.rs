//! Plans questions over dated snapshots: link the words, guess the sketch, fill it, rank the readings, decide.
//!
//! It knows no file format, no kind of entity and no benchmark. It is internal: the stable API is `tieout`.

mod decide;
mod evaluate;
mod link;
mod lower;
mod model;
mod reading;
mod search;
mod sheet;
mod sketch;

use std::sync::Arc;

use tieout_core::{Catalog, Planner, Proposal, Turn};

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
        let remembered = |turn: &Turn| Some(Past::new(memory(turn)?.reading.clone(), turn.outcome.as_ref()));
        let past: Vec<Past> = history.iter().rev().filter_map(remembered).take(4).collect();
        let Some(parse) = Parse::new(&self.sheets, question, &past) else { return Proposal::default() };
        let beliefs = self.model.sketches.beliefs(&parse, SKETCHES);
        let candidates = parse.candidates(&beliefs.sketches, beliefs.ellipsis, READINGS);
        let features: Vec<_> =
            candidates.iter().map(|candidate| candidate.features.clone()).chain(parse.abstentions()).collect();
        // A follow-up is no surer than what it builds on, though a reading that the user saw answered and let stand is surer.
        let trust = history.last().map_or(1.0, |turn| match (memory(turn), &turn.outcome) {
            (Some(memory), Some(_)) => 0.5 + 0.5 * memory.chance,
            (Some(memory), None) => memory.chance,
            (None, _) => 0.5,
        });
        let mut chances = self.model.readings.probabilities(&features);
        for (chance, _) in chances.iter_mut().zip(&candidates).filter(|(_, candidate)| candidate.leans_back()) {
            *chance *= trust as f32;
        }
        // These are signs that part of the question was missed: nobody asks the same thing twice running.
        let is_repeat = |candidate: &Candidate| past.first().is_some_and(|past| past.reading == candidate.reading);
        chances
            .iter_mut()
            .zip(&candidates)
            .filter(|(_, candidate)| is_repeat(candidate) || candidate.skips_a_name)
            .for_each(|(chance, _)| *chance *= 0.5);
        decide::propose(&self.sheets, &parse, &candidates, &chances)
    }
}

fn memory(turn: &Turn) -> Option<&decide::Memory> {
    turn.plan.as_ref()?.remembered()
}
