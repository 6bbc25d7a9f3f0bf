//! The measures of the ConvFinQA paper, by its official rules.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use serde_json::{Value, json};
use tieout_core::{Outcome, Plan, Planner, Turn as Held};
use tieout_plan_reports::{Figure, FigureId, Index, Memory, Model, ReportPlanner};

use super::pages::{Benchmark, Record, Turn};
use super::steps::{Steps, number, printed_as};

const RECALLED_FACTS: usize = 3;
/// A conversation offers this many readings.
const OFFERED: usize = 3;

#[derive(Debug, Clone, Copy, Default)]
struct Counts {
    turns: usize,
    executed: usize,
    equivalent: usize,
}

#[derive(Debug, Default)]
pub struct Scores {
    /// By the order and name of each line of the breakdown.
    groups: BTreeMap<(usize, String), Counts>,
    recall: (f64, usize),
    submission: Vec<Value>,
}

/// What became of one turn.
#[derive(Debug)]
pub struct Marked {
    pub program: Steps,
    pub is_right: bool,
}

/// A fact as the paper counts them: a row of the table, or a sentence.
fn unit(index: &Index, figure: &Figure) -> (bool, u32) {
    figure
        .cell()
        .map_or((false, index.fact(figure).mention.map_or(0, |(sentence, _)| sentence)), |(_, row, _)| (true, row))
}

/// For each number of the gold program that is on the page, the figures that print it.
pub(super) fn supporting(index: &Index, record: &Record, turn: &Turn) -> Vec<Vec<FigureId>> {
    let operands = turn.program.operands(&record.page.table);
    let numbers = operands.iter().filter(|token| !token.starts_with("const_")).filter_map(|token| number(token));
    numbers.map(|value| printed_as(index, value)).filter(|figures| !figures.is_empty()).collect()
}

impl Record {
    /// Whether the benchmark's language can express a plan. FinQA's has no program for a bare number.
    pub fn admits(&self, plan: &Plan) -> bool {
        let has_steps = |memory: &Memory| {
            Steps::from_calc(&memory.calc, &memory.index, &self.page.table)
                .is_some_and(|program| !program.steps.is_empty())
        };
        self.benchmark == Benchmark::ConvFinQa || plan.remembered::<Memory>().is_none_or(has_steps)
    }
}

impl Scores {
    /// Scores each turn of a conversation by the plan that answered it.
    pub fn add(&mut self, record: &Record, held: &[Held], benchmark: Benchmark) -> Vec<Marked> {
        let place = |at| (benchmark == Benchmark::ConvFinQa).then_some(at);
        let repeated = if record.is_one_turn { record.turns.len() - 1 } else { 0 };
        let turns = record.turns.iter().zip(held).enumerate().skip(repeated);
        turns.map(|(at, (turn, held))| self.add_turn(record, place(at), turn, held)).collect()
    }

    fn add_turn(&mut self, record: &Record, place: Option<usize>, turn: &Turn, held: &Held) -> Marked {
        let (table, memory) = (&record.page.table, held.plan.as_ref().and_then(Plan::remembered::<Memory>));
        let program = as_printed(held, table).unwrap_or_default();
        let is_right = program.execute(table).is_some_and(|result| match (result.as_f64(), turn.answer.as_f64()) {
            (Some(result), Some(answer)) => result == answer,
            _ => result == turn.answer,
        });
        let mut groups = vec![(0, "all".to_string())];
        if let Some(at) = place {
            groups.push((1, if turn.program.steps.is_empty() { "number selection" } else { "program" }.into()));
            groups.push((2, if turn.part.is_some() { "hybrid" } else { "simple" }.into()));
            groups.extend(
                turn.part.map(|part| (3, format!("hybrid, {} part", if part == 0 { "first" } else { "second" }))),
            );
            groups.push((4, if at < 5 { format!("turn {}", at + 1) } else { "turn 6 and later".into() }));
        } else {
            groups.push((1, ["1 step", "2 steps", "3 or more steps"][turn.program.steps.len().clamp(1, 3) - 1].into()));
        }
        for group in groups {
            let counts = self.groups.entry(group).or_default();
            counts.turns += 1;
            counts.executed += usize::from(is_right);
            counts.equivalent += usize::from(program.is_equivalent(&turn.program));
        }
        self.recall.0 += memory.map_or(0.0, |memory| recall(memory, record, turn));
        self.recall.1 += 1;
        let id = place.filter(|_| !record.is_one_turn).map_or(record.id.clone(), |at| format!("{}_{at}", record.id));
        self.submission.push(json!({"id": id, "predicted": program.tokens()}));
        Marked { program, is_right }
    }

    /// The official submission file.
    pub fn submission(&self) -> Value {
        self.submission.clone().into()
    }

    pub fn execution_accuracy(&self) -> f64 {
        self.groups.values().next().map_or(0.0, |all| all.executed as f64 / all.turns as f64)
    }

    pub fn recall(&self) -> f64 {
        self.recall.0 / self.recall.1.max(1) as f64
    }

    pub fn to_json(&self) -> Value {
        let group = |((_, name), counts): (&(usize, String), &Counts)| {
            let share = |count: usize| count as f64 / counts.turns as f64;
            (
                name.clone(),
                json!({"turns": counts.turns, "execution": share(counts.executed), "program": share(counts.equivalent)}),
            )
        };
        json!({"accuracy": self.groups.iter().map(group).collect::<Value>(), "recall_at_3": self.recall()})
    }
}

/// The program behind an answer. Where another planner gave it, only its result, in the multiple that it prints in.
fn as_printed(held: &Held, table: &[Vec<String>]) -> Option<Steps> {
    let (plan, outcome) = held.plan.as_ref().zip(held.outcome.as_ref())?;
    match (plan.remembered::<Memory>(), outcome.single()) {
        (Some(memory), _) => Steps::from_calc(&memory.calc, &memory.index, table),
        (None, Some(tieout_core::Value::Bool(truth))) => {
            Some(Steps::parse(&format!("greater({}, 0)", u8::from(*truth))))
        }
        (None, value) => Some(Steps::parse(&(value?.as_number()? / plan.program.scale).to_string())),
    }
}

/// The share of the gold program's figures that are in the retriever's top facts. One that was not read is missed.
fn recall(memory: &Memory, record: &Record, turn: &Turn) -> f64 {
    let unit = |id: &FigureId| unit(&memory.index, &memory.index.figures[*id]);
    let mut top = Vec::new();
    for found in memory.retrieved.iter().filter(|id| memory.index.figures[**id].formula.is_none()).map(unit) {
        if top.len() < RECALLED_FACTS && !top.contains(&found) {
            top.push(found);
        }
    }
    let needed = turn.program.operands(&record.page.table).iter().filter(|token| !token.starts_with("const_")).count();
    let supporting = supporting(&memory.index, record, turn);
    let found = supporting.iter().filter(|figures| figures.iter().any(|id| top.contains(&unit(id)))).count();
    if needed == 0 { 1.0 } else { found as f64 / needed as f64 }
}

impl fmt::Display for Scores {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "{:<22}{:>7}{:>11}{:>9}", "", "turns", "execution", "program")?;
        for ((_, name), counts) in &self.groups {
            let [executed, equivalent] =
                [counts.executed, counts.equivalent].map(|n| 100.0 * n as f64 / counts.turns as f64);
            writeln!(f, "{name:<22}{:>7}{executed:>11.1}{equivalent:>9.1}", counts.turns)?;
        }
        write!(f, "recall of the top {RECALLED_FACTS} facts: {:.1}", 100.0 * self.recall())
    }
}

/// Holds a conversation with the planner alone, on its own earlier answers. As an oracle, the planner sees only the
/// rows and sentences that hold the gold programs' figures.
pub fn converse(record: &Record, index: &Arc<Index>, model: Option<&Arc<Model>>, is_oracle: bool) -> Vec<Held> {
    let mut history: Vec<Held> = Vec::new();
    for turn in &record.turns {
        let mut planner = ReportPlanner::over(index.clone(), model.cloned());
        if is_oracle {
            let unit = |id: FigureId| unit(index, &index.figures[id]);
            let units: Vec<_> = supporting(index, record, turn).into_iter().flatten().map(unit).collect();
            planner = planner.limited_to((0..index.figures.len()).filter(|id| units.contains(&unit(*id))).collect());
        }
        let plans = planner.propose(&turn.question, &history).plans;
        let plan = plans.iter().take(OFFERED).find(|plan| record.admits(plan)).or(plans.first()).cloned();
        history.push(Held {
            question: turn.question.clone(),
            outcome: plan.as_ref().map(|_| Outcome::default()),
            plan,
        });
    }
    history
}
