//! Plans questions over records: spreadsheets, and databases with their joins.
//!
//! A question is linked to the catalog (`link`), frames are built bottom-up (`build`), tried in memory (`evaluate`)
//! and ranked (`features`). A second model, the gate, judges the best one, which is then lowered to a program.

mod build;
mod encode;
mod evaluate;
mod features;
mod form;
mod frame;
mod generate;
mod guard;
mod link;
mod lower;
mod memory;
mod notes;
mod pick;
mod proof;
mod question;
mod refuse;
mod schema;
mod search;
mod summarise;

use crate::memory::{Earlier, Memory};
use std::sync::{Arc, LazyLock};

use tieout_core::{Catalog, Plan, Planner, Proposal, Turn};
use tieout_lang::rank::Ranker;

use build::Context;
use encode::Encodings;
use evaluate::Evaluator;
pub use features::doubt::Standing;
pub use frame::Col;
use frame::{By, Pick, Show};
pub use generate::{Generated, Recipe, kinds};
use link::Linker;
use lower::Lowering;
use question::Question;
use schema::Schema;
pub use search::{Consensus, Search};

/// How many earlier turns a follow-up can build on, and how many readings are proposed.
const MEMORY: usize = 6;
const READINGS: usize = 4;
/// The most that a reading which explains no word is believed.
const GROUNDLESS: f64 = 0.3;

/// The trained weights.
#[derive(Debug, Clone, Default)]
pub struct Model {
    /// They vote.
    pub rankers: Vec<Ranker>,
    pub gate: Ranker,
}

/// Names the stored form and its version.
const MAGIC: &[u8; 8] = b"tietabl1";

impl Model {
    /// The weights that ship with tieout.
    pub fn embedded() -> &'static Model {
        static MODEL: LazyLock<Model> =
            LazyLock::new(|| Model::from_bytes(include_bytes!("../data/weights.bin")).unwrap_or_default());
        &MODEL
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = MAGIC.to_vec();
        for stored in std::iter::once(&self.gate).chain(&self.rankers).map(Ranker::to_bytes) {
            bytes.extend((stored.len() as u32).to_le_bytes());
            bytes.extend(stored);
        }
        bytes
    }

    /// `None` if the bytes are not a stored model.
    pub fn from_bytes(bytes: &[u8]) -> Option<Model> {
        let mut rest = bytes.strip_prefix(MAGIC)?;
        let mut stored = std::iter::from_fn(|| {
            let length = u32::from_le_bytes(rest.split_off(..4)?.try_into().ok()?);
            Ranker::from_bytes(rest.split_off(..length as usize)?)
        });
        Some(Model { gate: stored.next()?, rankers: stored.collect() })
    }
}

pub struct TablePlanner {
    schema: Schema,
    linker: Linker,
    encodings: Encodings,
}

impl TablePlanner {
    /// `None` if the catalog has no table of records.
    pub fn new(catalog: &Arc<Catalog>) -> Option<TablePlanner> {
        let schema = Some(Schema::new(catalog)).filter(|schema| !schema.tables.is_empty())?;
        Some(TablePlanner { linker: Linker::new(&schema), schema, encodings: Encodings::default() })
    }

    /// Builds and ranks the readings of a question, as if the `hidden` column were not there.
    pub fn search(&self, question: &str, history: &[Turn], rankers: &[Ranker], hidden: Option<Col>) -> Search<'_> {
        let mut question = Question::new(question);
        let links = self.linker.link(&self.schema, &question, hidden);
        question.pass_over(links.titular(&self.schema, &question));
        let earlier =
            history.iter().enumerate().rev().filter_map(|(turn, past)| Earlier::of(turn, past)).take(MEMORY).collect();
        let answered = history.iter().rev().take(MEMORY).filter(|past| past.outcome.is_some());
        let asked = answered.flat_map(|past| tieout_lang::tokens(&past.question)).map(|token| token.stem).collect();
        Search::new(
            Context { schema: &self.schema, linker: &self.linker, question, links, earlier, asked, hidden },
            &self.encodings,
            rankers,
        )
    }

    /// One candidate of a search as a plan, with no confidence yet.
    pub fn plan(&self, search: &Search, candidate: usize, history: &[Turn]) -> Option<Plan> {
        self.plan_as(search, candidate, history, false)
    }

    /// The same, for a question that may have been refused.
    pub fn plan_as(&self, search: &Search, candidate: usize, history: &[Turn], is_refused: bool) -> Option<Plan> {
        let candidate = &search.candidates[candidate];
        let (schema, frame) = (&self.schema, &candidate.frame);
        let program =
            Lowering { schema, history, evaluator: Evaluator::new(schema, &self.encodings) }.program(frame)?;
        // That no group passes a threshold is an answer, as long as there were groups to test.
        let may_be_empty = matches!(frame.pick, Pick::Having(..))
            && candidate.trial.groups > 0
            && frame.by != By::Whole
            && frame.show != Show::Metric;
        Some(Plan {
            notes: search.notes(candidate),
            if_blank: (!may_be_empty).then(|| search.if_blank(candidate)),
            memory: Some(Arc::new(Memory {
                frame: Arc::new(frame.clone()),
                lack: is_refused.then(|| search.lack(candidate)),
            })),
            ..Plan::new(program, 0.0)
        })
    }

    /// The readings of a search, with the gate's confidence and any refusal.
    pub fn judge(&self, search: &Search, gate: &Ranker, history: &[Turn]) -> Proposal {
        let answers = search.answers();
        let Some(best) = answers.first() else { return Proposal::default() };
        let chances = if gate.is_trained() {
            gate.probabilities(&search.doubt())
        } else {
            vec![best.belief, 1.0 - best.belief, 0.0]
        };
        let chance = |standing: Standing| f64::from(chances[standing as usize]);
        let leader = &search.candidates[best.leader];
        let right = match () {
            _ if search.context.question.cut => 0.0,
            _ if leader.proof.covered == 0 => chance(Standing::Right).min(GROUNDLESS),
            _ => chance(Standing::Right),
        };

        let is_certain = refuse::asks_to_write(&search.context.question)
            || refuse::asks_for_advice(&search.context.question)
            || leader.absent.is_some()
            || search.contradiction().is_some();
        let unanswerable = if is_certain { 1.0 } else { chance(Standing::Unanswerable) };
        let refusal = (unanswerable > right.max(0.35)).then(|| search.refusal(leader, unanswerable));
        let mut plans = Vec::new();
        for (place, answer) in answers.iter().enumerate().take(READINGS) {
            // The others share the chance that the best is wrong, and leave some for readings that were never built.
            let share = f64::from(answer.belief) / (1.0 - f64::from(best.belief) + 0.1);
            let confidence = if place == 0 { right } else { (chance(Standing::Wrong) * share).min(right) };
            plans.extend(
                self.plan_as(search, answer.leader, history, refusal.is_some()).map(|plan| Plan { confidence, ..plan }),
            );
        }
        Proposal { plans, refusal }
    }
}

impl Planner for TablePlanner {
    fn propose(&self, question: &str, history: &[Turn]) -> Proposal {
        let Model { rankers, gate } = Model::embedded();
        self.judge(&self.search(question, history, rankers, None), gate, history)
    }
}
