//! Scores weights without the engine, and explains their misses.

use std::fmt::Write;
use std::sync::Arc;

use tieout_core::{Outcome, Planner, Turn};
use tieout_plan_reports::train::{Lesson, reachable};
use tieout_plan_reports::{Earlier, Index, Memory, Model, ReportPlanner, Units};

use super::courses::{answer_json, lesson};
use super::pages::{Benchmark, Record};
use super::written::Written;
use super::{Scores, converse};
use crate::questions::{Dialogue, Tally, Verdict};

/// The confidence from which `tieout ask` answers.
const ANSWERED: f64 = 0.5;

#[derive(Default)]
pub(super) struct Trial {
    /// Each conversation with a miss, a line for each turn.
    pub misses: String,
}

/// Whether the search offered a right reading, after these turns, and how that reads.
fn reach(model: &Model, index: &Index, lesson: &Lesson, turns: &[Turn]) -> Option<String> {
    let earlier = |turn: &Turn| Earlier {
        question: turn.question.clone(),
        calc: turn.plan.as_ref().and_then(|plan| Some(plan.remembered::<Memory>()?.calc.clone())),
    };
    let calc = reachable(model, index, lesson, &turns.iter().map(earlier).collect::<Vec<_>>())?;
    Some(calc.program(index).text)
}

impl Trial {
    pub fn pages<'a>(
        &mut self,
        benchmark: Benchmark,
        pages: impl Iterator<Item = (&'a Record, Arc<Index>, &'a Arc<Model>)>,
    ) -> String {
        let (mut scores, mut reached, mut turns) = (Scores::default(), 0, 0);
        for (record, index, model) in pages {
            let held = converse(record, &index, Some(model), false);
            let marks = scores.add(record, &held, benchmark);
            let mut lines = format!("{} {}\n", benchmark.name(), record.id);
            for (at, (turn, mark)) in record.turns.iter().zip(&marks).enumerate() {
                let _ = writeln!(lines, "  {} => {}", turn.question, turn.program);
                let mut is_reached = mark.is_right;
                if !mark.is_right {
                    let lesson = lesson(&index, record, turn);
                    is_reached = reach(model, &index, &lesson, &held[..at]).is_some();
                    let wanted = lesson.calc.map(|calc| calc.program(&index).text).unwrap_or_default();
                    let got = held[at].plan.as_ref().map_or("", |plan| &plan.program.text);
                    let fault = if is_reached { "MISRANKED" } else { "UNREACHED" };
                    let _ = writeln!(lines, "    {fault} {}: {got}\n    want {wanted}", mark.program);
                }
                (reached, turns) = (reached + usize::from(is_reached), turns + 1);
            }
            if marks.iter().any(|mark| !mark.is_right) {
                self.misses += &lines;
            }
        }
        format!("{scores}\na right program was a candidate: {:.1}", 100.0 * reached as f64 / turns as f64)
    }

    pub fn reports<'a>(&mut self, reports: impl Iterator<Item = (&'a Written, &'a Arc<Model>)>) -> String {
        let (mut summary, mut all) = (String::new(), Tally::default());
        for (report, model) in reports {
            let mut own = Tally::default();
            for verdict in report.dialogues.iter().flat_map(|dialogue| self.dialogue(report, dialogue, model)) {
                own.add(verdict);
                all.add(verdict);
            }
            let _ = writeln!(summary, "{}: {own}", report.index.reports[0].name);
        }
        format!("{summary}all: {all}")
    }

    /// Holds a conversation, deciding as `tieout ask` does.
    fn dialogue(&mut self, report: &Written, dialogue: &Dialogue, model: &Arc<Model>) -> Vec<Verdict> {
        let index = &report.index;
        let planner = ReportPlanner::over(index.clone(), Some(model.clone()));
        let (mut history, mut verdicts) = (Vec::new(), Vec::new());
        let mut lines = format!("report {} {}\n", index.reports[0].name, dialogue.id);
        for (at, turn) in dialogue.turns.iter().enumerate() {
            let proposal = planner.propose(&turn.q, &history);
            let plan = proposal.plans.into_iter().next();
            let answer = plan.as_ref().and_then(|plan| plan.remembered::<Memory>()?.calc.answer(index, Units::Base));
            let value = answer.as_ref().map(answer_json).unwrap_or_default();
            let (confidence, reading) = plan.as_ref().map_or((0.0, ""), |plan| (plan.confidence, &plan.program.text));
            let status = match proposal.refusal {
                Some(_) => "unanswerable",
                None if confidence >= ANSWERED => "answered",
                None => "unsure",
            };
            let verdict = turn.judge(&serde_json::json!({"status": status, "answer": {"value": value}}));
            let _ = writeln!(lines, "  {}", turn.q);
            if verdict != Verdict::Right {
                let wanted = match reach(model, index, &report.lesson(&dialogue.turns[..=at]), &history) {
                    _ if turn.accepts(&value, 1.0, false) => "FIRST".into(),
                    _ if turn.expect.is_null() => "NONE".into(),
                    Some(reading) => format!("MISRANKED {reading}"),
                    None => format!("UNREACHED {} {}", turn.expect, turn.how),
                };
                let _ = writeln!(lines, "    {verdict} {status} {confidence:.2} {reading}\n    want {wanted}");
            }
            verdicts.push(verdict);
            history.push(Turn {
                question: turn.q.clone(),
                plan,
                outcome: (status == "answered").then(Outcome::default),
            });
        }
        if verdicts.iter().any(|verdict| *verdict != Verdict::Right) {
            self.misses += &lines;
        }
        verdicts
    }
}
