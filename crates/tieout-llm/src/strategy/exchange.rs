//! The one loop that every strategy shares: ask, judge the reply, and ask again with what went wrong.

use super::{Finding, ModelPlanner, Question};
use crate::client::{Completion, Message, Request};
use crate::context::{Context, Focus, shortened};
use crate::prompts::{filled, text};
use crate::{Decline, ModelError, Tokens};

const LONGEST_FAULT: usize = 500;

/// What a strategy makes of a reply.
pub enum Step<T> {
    Done(T),
    /// Go on, with this as the next message.
    Continue(String),
    /// Send it back for repair.
    Fault(String),
}

/// A chat that came to something.
pub struct Ending<T> {
    pub result: T,
    pub messages: Vec<Message>,
}

/// The requests for one question.
pub struct Exchange<'a> {
    pub planner: &'a ModelPlanner,
    pub question: Question<'a>,
    pub context: Context<'a>,
    pub focus: Focus,
    /// The tokens that a prompt may have.
    pub budget: usize,
    pub tokens: Tokens,
    pub sample: u32,
    /// Only the cache may answer.
    pub is_dry: bool,
}

impl<'a> Exchange<'a> {
    pub fn new(planner: &'a ModelPlanner, question: Question<'a>, is_dry: bool) -> Exchange<'a> {
        Exchange {
            planner,
            question,
            context: Context::new(question.catalog, question.text, question.history, planner.model.share),
            focus: Focus::default(),
            budget: planner.model.prompt_tokens as usize,
            tokens: Tokens::default(),
            sample: 0,
            is_dry,
        }
    }

    pub fn findings(&mut self) -> Result<Vec<Finding>, ModelError> {
        self.sample = 0;
        if self.planner.model.decline == Decline::ClassifyFirst
            && !self.question.guess
            && let Some(refusal) = self.classify()?
        {
            return Ok(vec![Finding::Declined(refusal)]);
        }
        self.narrow()?;
        let opening = self.opening()?;
        let (mut findings, mut failure) = (Vec::new(), None);
        for sample in 0..self.planner.model.samples {
            self.sample = sample;
            match self.answer(&opening)? {
                Ok(finding) => findings.push(finding),
                Err(fault) => failure = Some(fault),
            }
        }
        match failure.filter(|_| findings.is_empty()) {
            Some(fault) if fault == text("fault.cut_off") => {
                Err(ModelError::Failed("The model's reply was cut off. Allow more with --llm-reply-tokens".into()))
            }
            Some(fault) => Err(ModelError::Failed(format!("The model gave no usable answer: {fault}"))),
            None => Ok(findings),
        }
    }

    pub fn ask(&mut self, messages: &[Message], attempt: u32) -> Result<Completion, ModelError> {
        let (request, sql) = (Request { messages, draw: (self.sample, attempt) }, self.question.sql);
        if self.is_dry {
            return self.planner.client.recall(&request).ok_or(ModelError::Failed("nothing was sent".into()));
        }
        self.planner.client.complete(&request, &mut self.tokens, &|| sql.is_cancelled())
    }

    /// Asks until `judge` is done or the repairs are spent, which gives the last fault. `judge` is told how many
    /// repairs came before. Only the latest failed reply stays in the chat, so that the prompt does not grow.
    pub fn converse<T>(
        &mut self,
        opening: &[Message],
        most_repairs: u32,
        mut judge: impl FnMut(&Self, &str, u32) -> Result<Step<T>, ModelError>,
    ) -> Result<Result<Ending<T>, String>, ModelError> {
        let (mut messages, mut kept, mut repairs) = (opening.to_vec(), opening.len(), 0);
        loop {
            let reply = self.ask(&messages, repairs)?;
            messages.truncate(kept);
            // A program that lost its end may still run, so it is neither read nor shown again.
            let step = if reply.cut_off {
                Step::Fault(text("fault.cut_off").into())
            } else {
                judge(self, &reply.text, repairs)?
            };
            messages.push(Message::assistant(if reply.cut_off || reply.text.is_empty() {
                "…".into()
            } else {
                reply.text
            }));
            match step {
                Step::Done(result) => return Ok(Ok(Ending { result, messages })),
                Step::Continue(next) => {
                    messages.push(Message::user(next));
                    kept = messages.len();
                }
                Step::Fault(fault) if repairs >= most_repairs => return Ok(Err(shortened(&fault, LONGEST_FAULT))),
                Step::Fault(fault) => {
                    let fault = crate::context::inert(&[shortened(&fault, LONGEST_FAULT)]);
                    messages.push(Message::user(filled("follow_up.repair", &[("fault", &fault)])));
                    repairs += 1;
                }
            }
        }
    }
}
