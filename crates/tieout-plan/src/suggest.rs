//! Questions to start from.

use std::sync::Arc;

use tieout_core::{Catalog, Planner};
use tieout_plan_tables::{Recipe, TablePlanner};

const KINDS: [&str; 6] = ["total", "breakdown", "top", "share", "growth", "top row"];
const SURE: f64 = 0.7;

/// A question of each everyday kind over the tables of records, if the planner is sure how to read it.
pub fn suggestions(catalog: &Arc<Catalog>) -> Vec<String> {
    let Some(planner) = TablePlanner::new(catalog) else { return Vec::new() };
    let is_understood = |question: &String| {
        let proposal = planner.propose(question, &[]);
        proposal.refusal.is_none() && proposal.plans.first().is_some_and(|plan| plan.confidence >= SURE)
    };
    let suggest = |kind: &str| {
        let recipe = Recipe { kinds: vec![kind.into()], depth: 1, unanswerable: 0.0, seed: 1 };
        planner.generate(&recipe, 3).into_iter().flatten().map(|turn| turn.question).find(is_understood)
    };
    KINDS.into_iter().filter_map(suggest).collect()
}
