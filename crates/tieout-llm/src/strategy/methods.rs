//! What each method makes of a reply.

use tieout_core::Unit;

use super::exchange::{Ending, Exchange, Step};
use super::opening::Opening;
use super::{Finding, Method};
use crate::client::Message;
use crate::constants::mentioned;
use crate::context::{Figure, inert, result_rows};
use crate::prompts::{filled, text};
use crate::{Fault, ModelError, Share, calculation, reply, wording};

const MOST_LOOKS: usize = 4;

impl Exchange<'_> {
    /// One sample's finding, or its last fault.
    pub fn answer(&mut self, opening: &Opening) -> Result<Result<Finding, String>, ModelError> {
        let method = self.planner.strategy.method;
        let figures = opening.reading.as_ref().map(|reading| reading.figures()).unwrap_or_default();
        // In the papers, only ARC and ReAct see how a program fared.
        let most_repairs = if matches!(method, Method::Arc | Method::React) { self.planner.model.repairs } else { 0 };
        let (mut looks, mut found_nothing) = (0, false);
        let ending = self.converse(&opening.messages, most_repairs, |exchange, said, repairs| {
            let query = reply::query(said).filter(|_| exchange.planner.strategy.writes_sql());
            if let Some(refusal) = reply::refusal(said).filter(|_| query.is_none()) {
                return Ok(Step::Done(Finding::Declined(refusal)));
            }
            let is_look = reply::field(said, "action").is_some_and(|action| action.to_lowercase().starts_with("look"));
            match (method, query) {
                (Method::Direct { .. }, _) => Ok(stated(said)),
                (Method::Calculate { .. }, _) => exchange.calculated(said, &figures),
                (_, None) => Ok(Step::Fault(text("fault.no_query").into())),
                (Method::React, Some(sql)) if is_look => {
                    looks += 1;
                    exchange.look(&sql, looks)
                }
                (_, Some(sql)) => {
                    let step = exchange.queried(said, sql, repairs)?;
                    // A filter that finds nothing is often misspelled, so the model gets one more try.
                    let is_blank =
                        matches!(&step, Step::Done(Finding::Program { plan, .. }) if plan.if_blank.is_some());
                    let goes_back = is_blank && repairs < most_repairs && !std::mem::replace(&mut found_nothing, true);
                    Ok(if goes_back { Step::Fault(text("fault.blank").into()) } else { step })
                }
            }
        })?;
        match ending {
            Ok(ending) if method == Method::Arc && self.sample == 0 => self.worded(ending).map(Ok),
            ending => Ok(ending.map(|ending| ending.result)),
        }
    }

    fn look(&self, sql: &str, looks: usize) -> Result<Step<Finding>, ModelError> {
        if looks > MOST_LOOKS {
            return Ok(Step::Fault(text("follow_up.finish").into()));
        }
        match self.question.sql.run(self.question.catalog, sql) {
            Ok(ran) => {
                let rows = [vec![ran.outcome.columns.join(" | ")], result_rows(&ran.outcome)].concat();
                Ok(Step::Continue(filled("follow_up.observation", &[("rows", &inert(&rows))])))
            }
            Err(Fault::Mendable(fault)) => Ok(Step::Fault(fault)),
            Err(Fault::Limit(limit)) => Err(ModelError::Limit(limit)),
        }
    }

    fn calculated(&self, said: &str, figures: &[&Figure]) -> Result<Step<Finding>, ModelError> {
        let written = reply::field_or_last_line(said, "program");
        match written.and_then(|written| calculation::parse(&written, figures, &mentioned(&self.asked()))) {
            Some((program, notes)) => self.tried(program, 0, |plan, _| plan.notes = notes),
            // A fenced query is always understood.
            None => reply::query(said)
                .map_or(Ok(Step::Fault(text("fault.no_program").into())), |sql| self.queried(said, sql, 0)),
        }
    }

    /// ARC's last step. The answer stands without it, so a server that fails here loses only the sentence.
    fn worded(&mut self, Ending { mut result, mut messages }: Ending<Finding>) -> Result<Finding, ModelError> {
        let Finding::Program { plan, outcome, wording } = &mut result else { return Ok(result) };
        if self.planner.model.share == Share::Schema || !wording::is_checkable(outcome) {
            return Ok(result);
        }
        let unit = match &plan.program.unit {
            Unit::Percent => Some("(a fraction: state it as a percentage)".into()),
            unit => unit.name().map(|name| format!("({name})")),
        };
        let rows: Vec<String> = result_rows(outcome).into_iter().chain(unit).collect();
        messages.push(Message::user(filled("follow_up.word", &[("rows", &inert(&rows))])));
        let said = match self.ask(&messages, 0) {
            Err(stopped @ ModelError::Limit(_)) => return Err(stopped),
            said => said.ok().filter(|said| !said.cut_off),
        };
        let asked = format!("{} {}", self.asked(), plan.program.text);
        *wording = said.map(|said| said.text).filter(|said| wording::agrees(said, outcome, &plan.program.unit, &asked));
        Ok(result)
    }
}

fn stated(said: &str) -> Step<Finding> {
    // A small model may run on after "Answer:" on the same line as its reasoning.
    let inline = || said.rsplit_once("Answer:").and_then(|(_, rest)| rest.trim().lines().next()).map(String::from);
    match reply::field(said, "answer").or_else(inline).or_else(|| reply::field_or_last_line(said, "answer")) {
        Some(answer) => Step::Done(Finding::Stated(answer.trim_end_matches('.').into())),
        None => Step::Fault("the reply is empty".into()),
    }
}
