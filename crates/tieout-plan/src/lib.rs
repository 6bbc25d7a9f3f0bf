//! The built-in planner: puts a question to the planner for each shape of source, and decides whether to answer.

mod decide;
mod suggest;
mod terms;

use std::sync::Arc;

use tieout_core::{Catalog, Planner, Proposal, Term, Turn};

pub use decide::{Decision, Policy, decide};
pub use suggest::suggestions;

pub struct BuiltinPlanner {
    planners: Vec<Box<dyn Planner>>,
    terms: Vec<Term>,
}

impl BuiltinPlanner {
    pub fn new(catalog: &Arc<Catalog>) -> BuiltinPlanner {
        let planners: Vec<Option<Box<dyn Planner>>> = vec![
            boxed(tieout_plan_tables::TablePlanner::new(catalog)),
            boxed(tieout_plan_reports::ReportPlanner::new(catalog)),
            boxed(tieout_plan_history::HistoryPlanner::new(catalog)),
            boxed(tieout_plan_filings::FilingsPlanner::new(catalog)),
        ];
        BuiltinPlanner { planners: planners.into_iter().flatten().collect(), terms: catalog.terms.clone() }
    }
}

fn boxed(planner: Option<impl Planner + 'static>) -> Option<Box<dyn Planner>> {
    Some(Box::new(planner?))
}

impl Planner for BuiltinPlanner {
    /// The most confident proposal wins. A refusal stands only if no other planner can answer.
    fn propose(&self, question: &str, history: &[Turn]) -> Proposal {
        let strength = |proposal: &Proposal| match (&proposal.refusal, proposal.plans.first()) {
            (Some(refusal), _) => refusal.confidence * Policy::default().min_confidence,
            (None, Some(plan)) => plan.confidence,
            (None, None) => 0.0,
        };
        let (question, definitions) = terms::expand(question, &self.terms);
        let proposals = self.planners.iter().map(|planner| planner.propose(&question, history));
        let mut best = proposals.max_by(|a, b| strength(a).total_cmp(&strength(b))).unwrap_or_default();
        best.plans.iter_mut().for_each(|plan| plan.notes.extend(definitions.iter().cloned()));
        best
    }
}
