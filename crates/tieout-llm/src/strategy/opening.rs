//! The first request of each method: its task, its examples, and the question with its data.

use std::sync::PoisonError;

use super::Method;
use super::exchange::{Exchange, Step};
use crate::client::Message;
use crate::context::{Context, Focus, Reading, estimate};
use crate::prompts::{Example, PRACTICE, filled, text};
use crate::{Decline, Fault, ModelError, Share, reply};

/// The exemplar is a help, not a need, so it gets few repairs.
const PRACTICE_REPAIRS: u32 = 1;
const PRACTICE_TOKENS: usize = 1000;

pub struct Opening {
    pub messages: Vec<Message>,
    /// What was shown, for the methods in which the model reads the data itself.
    pub reading: Option<Reading>,
}

impl Exchange<'_> {
    pub fn opening(&mut self) -> Result<Opening, ModelError> {
        let mut messages = match self.planner.strategy.method {
            Method::Arc => {
                let (example, sql) = (&PRACTICE.examples[0], self.exemplar()?);
                vec![self.system(&["task.sql"]), practice(example, true), Message::assistant(example.solved_by(&sql))]
            }
            Method::Pal => self.with_examples("task.sql", |example| example.solved_by(&example.sql)),
            Method::React => self.with_a_look(),
            Method::Direct { examples: false, reasons } => {
                vec![self.system(&[if reasons { "task.reasoned" } else { "task.direct" }])]
            }
            Method::Direct { reasons: false, .. } => {
                self.with_examples("task.direct", |example| format!("Answer: {}", example.answer))
            }
            Method::Direct { reasons: true, .. } => self
                .with_examples("task.reasoned", |example| format!("{}\nAnswer: {}", example.reasoning, example.answer)),
            Method::Calculate { operations: true } => {
                self.with_examples("task.operations", |example| format!("Program: {}", example.operations))
            }
            Method::Calculate { operations: false } => {
                self.with_examples("task.arithmetic", |example| format!("Program: {}", example.arithmetic))
            }
        };
        let (prompt, reading) = self.data(self.left_after(&messages));
        messages.push(Message::user(prompt));
        Ok(Opening { messages, reading })
    }

    pub fn left_after(&self, messages: &[Message]) -> usize {
        self.budget.saturating_sub(messages.iter().map(|message| estimate(&message.content) + 4).sum())
    }

    /// The question with its data, in the form that the method works from.
    pub fn data(&self, tokens: usize) -> (String, Option<Reading>) {
        if self.planner.strategy.writes_sql() {
            return (self.context.for_sql(tokens, &self.focus), None);
        }
        let reading = self.context.for_reading(tokens, &self.focus, false);
        (reading.prompt.clone(), Some(reading))
    }

    fn system(&self, tasks: &[&str]) -> Message {
        let may_decline = !self.question.guess && self.planner.model.decline == Decline::WhileAnswering;
        instructions(&[tasks, if may_decline { &["task.decline"] } else { &[] }].concat())
    }

    fn with_examples(&self, task: &str, solve: impl Fn(&Example) -> String) -> Vec<Message> {
        let worked =
            |example| [practice(example, self.planner.strategy.writes_sql()), Message::assistant(solve(example))];
        std::iter::once(self.system(&[task])).chain(PRACTICE.examples.iter().flat_map(worked)).collect()
    }

    fn with_a_look(&self) -> Vec<Message> {
        let (example, look) = (&PRACTICE.examples[0], &PRACTICE.look);
        vec![
            self.system(&["task.sql", "task.explore"]),
            practice(example, true),
            Message::assistant(format!("Thought: {}\nAction: look\n```sql\n{}\n```", look.thought, look.sql)),
            Message::user(filled("follow_up.observation", &[("rows", &look.rows)])),
            Message::assistant(format!("Thought: {}\n{}", look.then, example.solved_by(&example.sql))),
        ]
    }

    /// The model's own SQL for the practice question if that gives the known answer, and otherwise tieout's.
    fn exemplar(&mut self) -> Result<String, ModelError> {
        let (planner, example) = (self.planner, &PRACTICE.examples[0]);
        let mut exemplar = planner.exemplar.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(sql) = &*exemplar {
            return Ok(sql.clone());
        }
        let (catalog, opening) = (PRACTICE.catalog(), [self.system(&["task.sql"]), practice(example, true)]);
        let before = self.tokens;
        let worked = self.converse(&opening, PRACTICE_REPAIRS.min(planner.model.repairs), |exchange, said, _| {
            let Some(sql) = reply::query(said) else { return Ok(Step::Done(None)) };
            Ok(match exchange.question.sql.run(&catalog, &sql) {
                Ok(ran) => Step::Done((!ran.is_constant && ran.outcome.to_json() == example.value).then_some(sql)),
                Err(Fault::Mendable(fault)) => Step::Fault(fault),
                Err(Fault::Limit(_)) => Step::Done(None),
            })
        });
        // An exemplar from the cache is no part of this answer's cost.
        if self.tokens.requests - before.requests == self.tokens.cached - before.cached {
            self.tokens = before;
        }
        match worked {
            Err(_) if self.is_dry => Ok(example.sql.clone()),
            worked => {
                let sql = worked?.ok().and_then(|ending| ending.result);
                Ok(exemplar.insert(sql.unwrap_or_else(|| example.sql.clone())).clone())
            }
        }
    }
}

pub fn instructions(tasks: &[&str]) -> Message {
    Message::system(tasks.iter().chain(&["task.guard"]).map(|task| text(task)).collect::<Vec<_>>().join("\n\n"))
}

fn practice(example: &Example, for_sql: bool) -> Message {
    let catalog = PRACTICE.catalog();
    let context = Context::new(&catalog, &example.question, &[], Share::Samples);
    Message::user(match for_sql {
        true => context.for_sql(PRACTICE_TOKENS, &Focus::default()),
        false => context.for_reading(PRACTICE_TOKENS, &Focus::default(), false).prompt,
    })
}
