//! Runs a model's program, and decides how far to trust it.

use std::sync::LazyLock;

use regex::{Captures, Regex};
use tieout_core::program::{Node, Operator};
use tieout_core::{Plan, Program, Role, Unit, Value};

use super::Finding;
use super::exchange::{Exchange, Step};
use crate::constants::{self, is_among, mentioned};
use crate::context::shortened;
use crate::prompts::text;
use crate::{Fault, ModelError, Ran, Share, reply};

/// These are set by rule, not measured: a model gives no calibrated chance of its own.
const CONFIDENCE: f64 = 0.7;
const DOUBTFUL_CONFIDENCE: f64 = 0.55;

impl Exchange<'_> {
    /// The questions so far and the user's definitions: whatever a constant may come from.
    pub fn asked(&self) -> String {
        let earlier = self.question.history.iter().map(|turn| turn.question.as_str());
        let terms = self.question.catalog.terms.iter().map(|term| term.meaning.as_str());
        earlier.chain(terms).chain([self.question.text]).collect::<Vec<_>>().join(" ; ")
    }

    pub fn queried(&self, said: &str, sql: String, repairs: u32) -> Result<Step<Finding>, ModelError> {
        let asked = self.asked();
        // The model wrote these lines before anything ran, so a figure of their own is a guess.
        let known = mentioned(&format!("{asked} ; {sql}"));
        let is_grounded = |line: &String| {
            tieout_lang::tokens(line).iter().filter_map(|token| token.number()).all(|number| is_among(number, &known))
        };
        let line = |name: &str| reply::field(said, name).filter(is_grounded);
        let reading = line("reading")
            .unwrap_or_else(|| format!("the model's SQL for \"{}\"", shortened(self.question.text, 200)));
        let assumed = line("assumes").filter(|line| tieout_lang::words(line).len() > 2);
        let is_empty_list = reply::field(said, "empty").is_some();
        let mut step = self.tried(Program::new(Node::Sql(sql.clone()), reading), repairs, |plan, ran| {
            plan.notes = constants::notes(&sql, &ran.outcome, &asked, self.question.catalog);
            let (unit, scale) = self.unit(&sql, reply::unit(said), ran);
            (plan.program.unit, plan.program.scale) = (unit, scale);
            plan.if_blank.take_if(|_| is_empty_list && ran.outcome.rows.is_empty());
        })?;
        if let Step::Done(Finding::Program { plan, outcome, .. }) = &mut step {
            plan.notes.extend(assumed.map(|assumed| format!("The model assumes: {assumed}")));
            if plan.program.unit == Unit::Percent && constants::multiplies_by_hundred(&sql) {
                as_fraction(plan, &mut outcome.rows);
            }
        }
        Ok(step)
    }

    /// Runs a program. `complete` adds to its plan a note for each thing that makes it doubtful.
    pub fn tried(
        &self,
        program: Program,
        repairs: u32,
        complete: impl FnOnce(&mut Plan, &Ran),
    ) -> Result<Step<Finding>, ModelError> {
        let sql = program.sql();
        let ran = match self.question.sql.run(self.question.catalog, &sql) {
            Ok(ran) if ran.is_constant => return Ok(Step::Fault(text("fault.constant").into())),
            Ok(ran) => ran,
            Err(Fault::Mendable(fault)) if self.planner.model.share == Share::Schema => {
                return Ok(Step::Fault(without_values(&fault, &sql)));
            }
            Err(Fault::Mendable(fault)) => return Ok(Step::Fault(fault)),
            Err(Fault::Limit(limit)) => return Err(ModelError::Limit(limit)),
        };
        let mut plan = Plan::new(program, CONFIDENCE);
        plan.if_blank = ran.outcome.is_blank().then(|| format!("The data has nothing for {}", plan.program.text));
        complete(&mut plan, &ran);
        if !plan.notes.is_empty() || repairs > 1 {
            plan.confidence = DOUBTFUL_CONFIDENCE;
        }
        Ok(Step::Done(Finding::Program { plan, outcome: ran.outcome, wording: None }))
    }

    /// The unit of the cells, where they share one and the SQL keeps it, and otherwise the model's word.
    fn unit(&self, sql: &str, stated: Option<Unit>, ran: &Ran) -> (Unit, f64) {
        if !ran.outcome.rows.iter().any(|row| matches!(row.last(), Some(Value::Number(_)))) {
            return (Unit::None, 1.0);
        }
        let cited = ran.cited.iter().map(|&(table, column)| &self.question.catalog.tables[table].columns[column]);
        let mut units: Vec<_> =
            cited.filter(|column| column.role == Role::Measure).map(|c| (c.unit.clone(), c.scale)).collect();
        units.dedup();
        // "Which year had the most?" cites amounts, and gives a year.
        let is_label =
            stated == Some(Unit::None) || ran.outcome.columns.len() == 1 && sql.to_lowercase().contains(" by ");
        match units.as_slice() {
            [(unit, scale)]
                if *unit != Unit::None
                    && (stated.as_ref() == Some(unit) || !is_label && constants::keeps_unit(sql)) =>
            {
                (unit.clone(), *scale)
            }
            _ => (stated.unwrap_or_default(), 1.0),
        }
    }
}

/// Answers give percentages as fractions, which models often forget. A list is left as it is, without the unit.
fn as_fraction(plan: &mut Plan, rows: &mut [Vec<Value>]) {
    if let [row] = rows
        && let [Value::Number(number)] = row.as_mut_slice()
    {
        let (text, hundredfold) = (plan.program.text.clone(), plan.program.clone().measured_in(Unit::None, 1.0));
        let fraction = Program::arithmetic(Operator::Divide, hundredfold, Program::constant(100.0));
        plan.program = Program::new(Node::Sql(fraction.sql()), text).measured_in(Unit::Percent, 1.0);
        *number /= 100.0;
    } else {
        plan.program.unit = Unit::None;
    }
}

/// An error without the cells that it quotes, such as a text that could not be cast.
fn without_values(fault: &str, sql: &str) -> String {
    static QUOTED: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?s)'.*'|\b\d[\d.]*").expect("a valid pattern"));
    QUOTED
        .replace_all(
            fault,
            |found: &Captures| {
                if sql.contains(found[0].trim_matches('\'')) { found[0].into() } else { "…".to_string() }
            },
        )
        .into()
}
