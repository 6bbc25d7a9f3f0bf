//! The model planner, and the ways in which it puts a question to a model.

mod exchange;
mod methods;
mod narrowing;
mod opening;
mod queries;

use std::str::FromStr;
use std::sync::{Arc, Mutex};

use chrono::NaiveDate;
use tieout_core::{Catalog, Outcome, Plan, Refusal, Turn};

use self::exchange::Exchange;
pub(crate) use self::opening::instructions;
use crate::client::Client;
use crate::{Grading, Message, Model, ModelError, Share, Sql, Tokens};

/// A method of answering, after any stages that narrow the data.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Strategy {
    retrieves: bool,
    extracts: bool,
    method: Method,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Method {
    Arc,
    Pal,
    React,
    /// The model states the answer, and nothing runs.
    Direct {
        examples: bool,
        reasons: bool,
    },
    /// ConvFinQA's programs: in its own language, or as ordinary arithmetic.
    Calculate {
        operations: bool,
    },
}

const METHODS: [(&str, Method); 10] = [
    ("arc", Method::Arc),
    ("pal", Method::Pal),
    ("react", Method::React),
    ("program-original", Method::Calculate { operations: true }),
    ("program-normal", Method::Calculate { operations: false }),
    ("zero-shot", Method::Direct { examples: false, reasons: false }),
    ("zero-shot-cot", Method::Direct { examples: false, reasons: true }),
    ("few-shot", Method::Direct { examples: true, reasons: false }),
    ("few-shot-cot", Method::Direct { examples: true, reasons: true }),
    ("answer-only", Method::Direct { examples: true, reasons: false }),
];
const STAGES: [(&str, (bool, bool)); 4] = [
    ("none", (false, false)),
    ("retrieve", (true, false)),
    ("extract", (false, true)),
    ("retrieve-extract", (true, true)),
];

impl FromStr for Strategy {
    type Err = String;

    /// A method, a stage, or `STAGE+METHOD`.
    fn from_str(name: &str) -> Result<Strategy, String> {
        let stage = |name: &str| STAGES.iter().find(|(known, _)| *known == name).map(|(_, stage)| *stage);
        let method = |name: &str| METHODS.iter().find(|(known, _)| *known == name).map(|(_, method)| *method);
        let parts = match name.split_once('+') {
            Some((first, second)) => stage(first).zip(method(second)),
            None => stage(name).map(|stage| (stage, Method::Arc)).or(stage("none").zip(method(name))),
        };
        parts.map(|((retrieves, extracts), method)| Strategy { retrieves, extracts, method }).ok_or_else(|| {
            let (methods, stages) = (METHODS.map(|(name, _)| name).join(", "), STAGES.map(|(name, _)| name).join(", "));
            format!("There is no strategy \"{name}\". Give a method ({methods}), a stage ({stages}), or STAGE+METHOD")
        })
    }
}

impl Strategy {
    /// Whether its answers come from a program that ran. The others are for measuring only.
    pub fn runs_a_program(&self) -> bool {
        !matches!(self.method, Method::Direct { .. })
    }

    fn writes_sql(&self) -> bool {
        matches!(self.method, Method::Arc | Method::Pal | Method::React)
    }
}

/// One turn, as the model planner needs it.
#[derive(Clone, Copy)]
pub struct Question<'a> {
    pub text: &'a str,
    pub history: &'a [Turn],
    pub catalog: &'a Arc<Catalog>,
    pub sql: &'a dyn Sql,
    /// The model is not told that it may decline.
    pub guess: bool,
}

/// What one sample of the model came to.
#[derive(Debug, Clone)]
pub enum Finding {
    /// A program that ran, and the model's sentence for its result if that agrees with it.
    Program {
        plan: Plan,
        outcome: Outcome,
        wording: Option<String>,
    },
    /// The model's bare word.
    Stated(String),
    Declined(Refusal),
}

#[derive(Debug, Clone)]
pub struct Consultation {
    /// One for each sample that came to something. Never empty.
    pub findings: Result<Vec<Finding>, ModelError>,
    pub tokens: Tokens,
    /// The snapshots that the model retrieved.
    pub snapshots: Vec<NaiveDate>,
}

pub struct ModelPlanner {
    model: Model,
    strategy: Strategy,
    client: Client,
    /// ARC's SQL for the practice question, once the model has been asked for it.
    exemplar: Mutex<Option<String>>,
}

impl std::fmt::Debug for ModelPlanner {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.model.fmt(f)
    }
}

impl ModelPlanner {
    /// Checks the settings. Nothing is sent.
    pub fn new(model: &Model) -> Result<ModelPlanner, String> {
        model.check()?;
        let strategy: Strategy = model.strategy.parse()?;
        let needs_values =
            !matches!(strategy.method, Method::Arc | Method::Pal) || strategy.retrieves || strategy.extracts;
        if needs_values && model.share == Share::Schema {
            return Err(format!("The strategy {} sends values, which --llm-share schema forbids", model.strategy));
        }
        Ok(ModelPlanner { model: model.clone(), strategy, client: Client::new(model)?, exemplar: Mutex::default() })
    }

    pub fn settings(&self) -> &Model {
        &self.model
    }

    pub fn strategy(&self) -> Strategy {
        self.strategy
    }

    pub fn consult(&self, question: Question) -> Consultation {
        let mut exchange = Exchange::new(self, question, false);
        let findings = loop {
            match exchange.findings() {
                // The budget is an estimate, and the model's context may be smaller than it.
                Err(ModelError::TooLong(_)) if exchange.budget >= 1000 => exchange.budget = exchange.budget * 3 / 5,
                findings => break findings,
            }
        };
        Consultation { findings, tokens: exchange.tokens, snapshots: exchange.focus.snapshots }
    }

    /// The request that asks for the answer, without sending anything. What it needs from earlier requests comes from
    /// the cache; failing that, the exemplar is tieout's own and the data is not narrowed.
    pub fn prompt(&self, question: Question) -> Vec<Message> {
        let mut exchange = Exchange::new(self, question, true);
        let _ = exchange.narrow();
        exchange.opening().map(|opening| opening.messages).unwrap_or_default()
    }

    /// Marks an answer to the last of the questions against a reference, from 0 to 1. `None` if the reply has no mark.
    pub fn judge(
        &self,
        grading: Grading,
        questions: &[&str],
        given_and_reference: [&str; 2],
        tokens: &mut Tokens,
    ) -> Result<Option<f64>, ModelError> {
        crate::judge::mark(&self.client, grading, questions, given_and_reference, tokens)
    }
}

/// Whether a question reads as a change to the one before it.
pub fn is_follow_up(question: &str) -> bool {
    let said = format!(" {} ", tieout_lang::words(question).join(" "));
    tieout_lang::data_lines(include_str!("../../data/follow-ups.txt")).any(|sign| match sign.strip_prefix('~') {
        Some(anywhere) => said.contains(&format!("{anywhere} ")),
        None => said.starts_with(&format!(" {sign} ")),
    })
}
