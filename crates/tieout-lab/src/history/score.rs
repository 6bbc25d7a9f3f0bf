//! Scores a model without building it in: the planner as `tieout ask` calls it, with programs run in memory.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use serde_json::Value;
use tieout_core::{Planner, Unit};
use tieout_plan_history::{HistoryPlanner, Model, evaluate};

use super::play::{play, report};
use super::{Failure, labelled};
use crate::transient::{self, Scores};

/// The least confidence at which `tieout ask` answers, unless told otherwise.
pub(super) const LEAST_CONFIDENCE: f64 = 0.5;

pub(super) fn set(
    path: &Path,
    model: &Arc<Model>,
    misses: &mut Vec<String>,
    log: &mut dyn Write,
) -> Result<(), Failure> {
    let mut worlds = Vec::new();
    let conversations = labelled::of_sets(&[path.to_path_buf()], &mut worlds)?;
    let turns = conversations.iter().flat_map(|asked| play(&worlds[asked.world], asked, model, true));
    let played: Vec<_> = turns.collect();
    report(&path.display().to_string(), &played.iter().collect::<Vec<_>>(), Some(misses), log)
}

pub(super) fn timelines(
    folder: &Path,
    model: &Arc<Model>,
    misses: &mut Vec<String>,
    log: &mut dyn Write,
) -> Result<(), Failure> {
    let mut categories: BTreeMap<String, Scores> = BTreeMap::new();
    for entity in transient::load(folder)? {
        let catalog = Arc::new(tieout_read::read(std::slice::from_ref(&entity.timeline), &Default::default())?);
        let planner = HistoryPlanner::with_model(&catalog, model.clone());
        for case in &entity.cases {
            let program = planner.propose(&case.question, &[]).plans.into_iter().next().map(|plan| plan.program);
            let outcome = program.as_ref().and_then(|own| catalog.tables.iter().find_map(|table| evaluate(own, table)));
            let value = outcome.filter(|outcome| !outcome.is_blank()).map_or(Value::Null, |outcome| outcome.to_json());
            let is_percent = program.as_ref().is_some_and(|program| program.unit == Unit::Percent);
            categories.entry(entity.category.clone()).or_default().add(case, &value, is_percent, &[]);
            if !transient::is_exact(&value, is_percent, &case.answer) {
                let name = entity.timeline.file_stem().unwrap_or_default().display();
                let (reading, got) = (program.map(|program| program.text).unwrap_or_default(), value.to_string());
                misses
                    .push(format!("{name}: {} | want {:.80} | got {got:.80} | {reading}", case.question, case.answer));
            }
        }
    }
    Ok(categories.iter().try_for_each(|(category, scores)| writeln!(log, "{category}: {scores}"))?)
}
