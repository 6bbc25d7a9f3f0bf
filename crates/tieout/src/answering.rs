//! Runs a plan, and turns its result into a reply.

use tieout_core::program::{Expr, Node, Operator, Query};
use tieout_core::{Catalog, Outcome, Plan, Program, Value};
use tieout_engine::{Remark, Run, RunError, Trace};

use crate::format::count;
use crate::{Answer, Reason, ReasonKind, Reasoning, Reply, Step, evidence};

const MOST_STEPS: usize = 40;

/// Who wrote a plan. A fault in a user's SQL is theirs to mend; a fault in a planner's is a bug.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Author {
    Builtin,
    Model,
    User,
}

/// The memory of a plan that a language model wrote.
pub struct ByModel;

impl Author {
    /// The planner that proposed a plan.
    pub fn of(plan: &Plan) -> Author {
        if plan.remembered::<ByModel>().is_some() { Author::Model } else { Author::Builtin }
    }

    pub fn name(self) -> &'static str {
        match self {
            Author::Builtin => "builtin",
            Author::Model => "llm",
            Author::User => "user",
        }
    }
}

/// The work of one turn.
pub struct Answerer<'a> {
    pub run: Run<'a>,
    pub catalog: &'a Catalog,
    pub author: Author,
}

impl Answerer<'_> {
    /// The reply, and the outcome if it is an answer.
    pub fn reply(&mut self, question: &str, plan: &Plan) -> (Reply, Option<Outcome>) {
        let (reply, outcome) = match self.answered(question, plan) {
            Ok((reply, outcome)) => (reply, Some(outcome)),
            Err(reason) => (Reply::declined(question, reason), None),
        };
        let reply = Reply {
            reading: Some(plan.program.text.clone()),
            sql: Some(plan.program.sql()),
            confidence: Some(plan.confidence),
            planner: Some(self.author.name().into()),
            ..reply
        };
        (reply, outcome)
    }

    /// The plan's answer alone, without evidence or steps.
    pub fn answer(&mut self, plan: &Plan) -> Result<Answer, Reason> {
        let outcome = self.outcome(&plan.program)?;
        let is_empty_list = outcome.rows.is_empty() && plan.if_blank.is_none() && plan.program.operands().is_empty();
        if outcome.is_blank() && !is_empty_list && self.author != Author::User {
            return Err(self.why_blank(&plan.program, plan)?);
        }
        Ok(Answer::new(&outcome, &plan.program))
    }

    fn answered(&mut self, question: &str, plan: &Plan) -> Result<(Reply, Outcome), Reason> {
        let answer = self.answer(plan)?;
        let traced = self.run.query(&plan.program.sql()).map_err(|error| self.reason(error))?;
        let mut steps = Vec::new();
        self.add_steps(&plan.program, &mut steps)?;
        let reply = Reply {
            answer: Some(answer),
            evidence: evidence::evidence(&traced.trace, self.catalog),
            notes: self.notes(plan, &traced.trace, &steps),
            steps,
            reasoning: Some(Reasoning::of(plan, self.catalog)),
            trace: traced.trace.clone().into(),
            ..Reply::new(question)
        };
        Ok((reply, traced.outcome.clone()))
    }

    /// Costs little for a program that has run, or was an operand of one.
    fn outcome(&mut self, program: &Program) -> Result<Outcome, Reason> {
        Ok(self.run.query(&program.sql()).map_err(|error| self.reason(error))?.outcome.clone())
    }

    fn add_steps(&mut self, program: &Program, steps: &mut Vec<Step>) -> Result<(), Reason> {
        for operand in program.operands().into_iter().filter(|operand| !matches!(operand.node, Node::Constant(_))) {
            self.add_steps(operand, steps)?;
            if steps.len() < MOST_STEPS {
                let outcome = self.outcome(operand)?;
                let Answer { value, text: printed, .. } = Answer::new(&outcome, operand);
                let value = if outcome.is_blank() { serde_json::Value::Null } else { value };
                if !steps.iter().any(|step| step.text == operand.text && step.value == value) {
                    steps.push(Step { text: operand.text.clone(), value, printed });
                }
            }
        }
        Ok(())
    }

    /// Finds the innermost part of a blank program that is to blame.
    fn why_blank(&mut self, program: &Program, plan: &Plan) -> Result<Reason, Reason> {
        for operand in program.operands() {
            if self.outcome(operand)?.is_blank() {
                return self.why_blank(operand, plan);
            }
        }
        let by_zero = |what: &str| ReasonKind::IllPosed.because(format!("It would divide by zero: {what}"));
        Ok(match &program.node {
            Node::Arithmetic(Operator::Divide, _, divisor) => by_zero(&format!("{} is 0", divisor.text)),
            Node::Arithmetic(..) => ReasonKind::IllPosed.because(format!("This is not a number: {}", program.text)),
            Node::Query(query) if self.divides_by_zero(query)? => by_zero(&program.text),
            _ => {
                let nothing = || format!("The data has nothing for {}", program.text);
                ReasonKind::OutOfScope.because(plan.if_blank.clone().unwrap_or_else(nothing))
            }
        })
    }

    fn divides_by_zero(&mut self, query: &Query) -> Result<bool, Reason> {
        let [(Expr::Arithmetic(Operator::Divide, _, divisor), _)] = query.columns.as_slice() else {
            return Ok(false);
        };
        let divisor = Query { columns: vec![(*divisor.clone(), None)], ..query.clone() };
        Ok(self.outcome(&Program::query(divisor, ""))?.single() == Some(&Value::Number(0.0)))
    }

    fn notes(&self, plan: &Plan, trace: &Trace, steps: &[Step]) -> Vec<String> {
        let cautions = trace.tables.iter().flat_map(|table| self.catalog.tables[*table].cautions.clone());
        let remarks = trace.remarks.iter().map(|remark| self.remark(remark));
        let blanks = steps.iter().filter(|step| step.value.is_null());
        let blanks = blanks.map(|step| format!("The data has nothing for {}", step.text));
        let mut notes = Vec::new();
        for note in plan.notes.iter().cloned().chain(remarks).chain(blanks).chain(cautions) {
            if !notes.contains(&note) {
                notes.push(note);
            }
        }
        notes
    }

    fn remark(&self, remark: &Remark) -> String {
        match remark {
            Remark::Among(candidates) => format!("Ranked among {} candidates", count(*candidates)),
            Remark::Skipped { rows, columns } => {
                let names = columns.iter().map(|of| self.catalog.tables[of.table].columns[of.column].name.as_str());
                let mut names: Vec<_> = names.collect();
                names.dedup();
                let (rows, were) = if *rows == 1 { ("1 row".into(), "was") } else { (count(*rows) + " rows", "were") };
                format!("{rows} with a missing {} {were} skipped", names.join(" or "))
            }
        }
    }

    fn reason(&self, error: RunError) -> Reason {
        let message = error.to_string();
        match (error, self.author) {
            (RunError::Source(error), _) => error.into(),
            (RunError::Cancelled, _) => ReasonKind::Limit.because(message),
            (RunError::TooSlow(_), _) => ReasonKind::Limit.because(message + ". Allow more with --timeout"),
            (RunError::TooBig, _) => ReasonKind::Limit.because(message + ". Allow more with --memory-limit"),
            (RunError::TooManyRows(_), _) => {
                ReasonKind::Limit.because(message + ". Ask for fewer, or allow more with --max-rows")
            }
            (RunError::NotSingle(_), _) | (RunError::Invalid(_), Author::User) => ReasonKind::IllPosed.because(message),
            (RunError::Unknown(_), Author::User) => ReasonKind::OutOfScope.because(message),
            (RunError::NotAQuery, _) => ReasonKind::Other.because(message),
            _ => ReasonKind::Internal.because(message),
        }
    }
}
