//! Scores a model without building it in: the planner as `tieout ask` calls it, with programs run in memory.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::Path;
use std::sync::Arc;

use serde_json::{Value, json};
use tieout_core::{Catalog, Planner, Turn, Unit};
use tieout_plan_history::{HistoryPlanner, Model, evaluate};

use super::Failure;
use crate::questions::{self, Tally, Verdict};
use crate::transient::{self, Scores};

/// The least confidence at which `tieout ask` answers, unless told otherwise.
const LEAST_CONFIDENCE: f64 = 0.5;

struct Asker {
    catalog: Arc<Catalog>,
    planner: HistoryPlanner,
}

impl Asker {
    fn new(sources: &[std::path::PathBuf], model: &Arc<Model>) -> Result<Asker, Failure> {
        let catalog = Arc::new(tieout_read::read(sources, &Default::default())?);
        Ok(Asker { planner: HistoryPlanner::with_model(&catalog, model.clone()), catalog })
    }

    /// The reply, with the fields of `tieout ask --json` that scoring needs, and the turn.
    fn ask(&self, question: &str, turns: &[Turn], guess: bool) -> (Value, Turn) {
        let proposal = self.planner.propose(question, turns);
        let plan = proposal.plans.into_iter().next();
        let likely =
            plan.as_ref().filter(|plan| guess || proposal.refusal.is_none() && plan.confidence >= LEAST_CONFIDENCE);
        let outcome = likely.and_then(|plan| {
            let outcome = self.catalog.tables.iter().find_map(|table| evaluate(&plan.program, table))?;
            (!outcome.is_blank() || plan.if_blank.is_none() && outcome.rows.is_empty()).then_some(outcome)
        });
        let status = match &outcome {
            Some(_) => "answered",
            None if likely.is_some() || proposal.refusal.is_some() => "unanswerable",
            None => "unsure",
        };
        let unit = plan.as_ref().filter(|plan| plan.program.unit == Unit::Percent).map(|_| "percent");
        let reply = json!({
            "status": status,
            "answer": {"value": outcome.as_ref().map(|outcome| outcome.to_json()), "unit": unit},
            "reading": plan.as_ref().map(|plan| format!("{:.2} {}", plan.confidence, plan.program.text)),
            "reason": proposal.refusal.map(|refusal| refusal.message),
        });
        (reply, Turn { question: question.into(), plan, outcome })
    }
}

fn miss(question: &str, want: &dyn std::fmt::Display, reply: &Value) -> String {
    let got = if reply["status"] == "answered" { &reply["answer"]["value"] } else { &reply["reason"] };
    format!("{question} | want {:.80} | got {:.80} | {}", want.to_string(), got.to_string(), reply["reading"])
}

pub(super) fn set(
    path: &Path,
    model: &Arc<Model>,
    misses: &mut Vec<String>,
    log: &mut dyn Write,
) -> Result<(), Failure> {
    let (mut tally, mut askers) = (Tally::default(), BTreeMap::new());
    for dialogue in questions::load(path)? {
        if !askers.contains_key(&dialogue.sources) {
            askers.insert(dialogue.sources.clone(), Asker::new(&dialogue.sources, model)?);
        }
        let mut turns = Vec::new();
        for question in &dialogue.turns {
            let (reply, turn) = askers[&dialogue.sources].ask(&question.q, &turns, false);
            let verdict = question.judge(&reply);
            misses.extend(
                (verdict != Verdict::Right)
                    .then(|| format!("{verdict} {}: {}", dialogue.id, miss(&question.q, &question.expect, &reply))),
            );
            tally.add(verdict);
            turns.push(turn);
        }
    }
    Ok(writeln!(log, "{}: {tally}", path.display())?)
}

pub(super) fn timelines(
    folder: &Path,
    model: &Arc<Model>,
    misses: &mut Vec<String>,
    log: &mut dyn Write,
) -> Result<(), Failure> {
    let mut categories: BTreeMap<String, Scores> = BTreeMap::new();
    for entity in transient::load(folder)? {
        let asker = Asker::new(std::slice::from_ref(&entity.timeline), model)?;
        for case in &entity.cases {
            let (reply, _) = asker.ask(&case.question, &[], true);
            let (value, is_percent) = (&reply["answer"]["value"], reply["answer"]["unit"] == "percent");
            categories.entry(entity.category.clone()).or_default().add(case, value, is_percent, &[]);
            if !transient::is_exact(value, is_percent, &case.answer) {
                let name = entity.timeline.file_stem().unwrap_or_default().display();
                misses.push(format!("{} {name}: {}", entity.category, miss(&case.question, &case.answer, &reply)));
            }
        }
    }
    Ok(categories.iter().try_for_each(|(category, scores)| writeln!(log, "{category}: {scores}"))?)
}
