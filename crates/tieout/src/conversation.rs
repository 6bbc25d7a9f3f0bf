//! Questions in sequence, each of which may build on the earlier ones.

mod cascade;
mod correcting;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use tieout_core::program::Node;
use tieout_core::{Outcome, Plan, Planner as _, Program, Turn};
use tieout_engine::{Cancel, Run};
use tieout_llm::ModelPlanner;
use tieout_plan::{Decision, decide};

use crate::answering::{Answerer, Author};
use crate::{Alternative, Options, Reason, ReasonKind, Reply, Sources, describe};

const MOST_ALTERNATIVES: usize = 3;
/// How many readings are tried in search of alternatives with different answers.
const MOST_READINGS: usize = 6;

/// Questions about one set of [`Sources`], in which a follow-up can change or compute with any earlier turn.
///
/// ```
/// # use tieout::{Conversation, Options, Sources};
/// # let folder = tempfile::tempdir()?;
/// # let orders = folder.path().join("orders.csv");
/// # std::fs::write(&orders, "region,amount\nNorth,100\nSouth,70\nNorth,30\n")?;
/// # let sources = Sources::open([orders], &Options::default())?;
/// let mut conversation = Conversation::new(&sources, &Options::default())?;
/// for question in ["total amount", "just North", "as a share of the total?"] {
///     let reply = conversation.ask(question);
///     match (reply.answer, reply.reason) {
///         (Some(answer), _) => println!("{}", answer.text),
///         (None, reason) => println!("no answer: {reason:?}"),
///     }
/// }
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Conversation {
    sources: Sources,
    options: Options,
    turns: Vec<Turn>,
    /// One for each turn.
    replies: Vec<Reply>,
    /// The readings of the last question, best first.
    readings: Vec<Plan>,
    /// The alternatives among them, once they have run.
    alternatives: Option<Vec<(Plan, Alternative)>>,
    cancel: Cancel,
    model: Option<Arc<ModelPlanner>>,
}

/// What a planner made of a question.
struct Settled {
    plan: Option<Plan>,
    outcome: Option<Outcome>,
    reply: Reply,
    /// In the answer, or in the refusal.
    confidence: f64,
}

/// Stops a [`Conversation`]'s turn from another thread.
#[derive(Debug, Clone)]
pub struct Canceller(Cancel);

impl Canceller {
    /// Ends the turn in progress, if any, with a [`Limit`](ReasonKind::Limit) error. The conversation can go on.
    pub fn cancel(&self) {
        self.0.set(true);
    }
}

impl Conversation {
    /// Starts a conversation with no turns.
    ///
    /// # Errors
    ///
    /// [`Model`](ReasonKind::Model) if the options ask for a language model and none is set, or if its settings
    /// are wrong.
    pub fn new(sources: &Sources, options: &Options) -> Result<Conversation, Reason> {
        Ok(Conversation {
            sources: sources.clone(),
            options: options.clone(),
            turns: Vec::new(),
            replies: Vec::new(),
            readings: Vec::new(),
            alternatives: None,
            cancel: Cancel::default(),
            model: crate::model::planner(options)?,
        })
    }

    /// Answers a question in English, or says why not.
    pub fn ask(&mut self, question: &str) -> Reply {
        self.begin_turn();
        if question.chars().nth(self.options.max_question).is_some() {
            let most = self.options.max_question;
            let problem = format!("The question has more than {most} characters. Allow more with --max-question");
            return self.end_turn(None, None, Reply::declined(question, ReasonKind::Limit.because(problem)));
        }
        if let Some(reply) = self.recall(question) {
            return reply;
        }
        let settle = AssertUnwindSafe(|| match self.model.clone() {
            Some(model) => self.by_cascade(&model, question),
            None => self.by_builtin(question),
        });
        // A bug in a planner costs one turn, not the conversation or the program that holds it.
        let Ok(Settled { plan, outcome, reply, .. }) = catch_unwind(settle) else {
            let reason = ReasonKind::Internal.because("The planner failed on this question. Try other words");
            return self.end_turn(None, None, Reply::declined(question, reason));
        };
        self.end_turn(plan, outcome, reply)
    }

    fn by_builtin(&mut self, question: &str) -> Settled {
        let proposal = self.sources.planner().propose(question, &self.turns);
        let decision = decide(&proposal, &self.options.policy());
        let confidence = match &decision {
            Decision::Refuse(refusal) => refusal.confidence,
            _ => proposal.plans.first().map_or(0.0, |plan| plan.confidence),
        };
        self.readings = proposal.plans;
        let best = self.readings.first().cloned();
        let (reply, outcome) = match (decision, &best) {
            (Decision::Answer, Some(plan)) => self.answerer(Author::Builtin).reply(question, plan),
            (Decision::Refuse(refusal), _) => (Reply::declined(question, refusal.into()), None),
            (decision, _) => (self.unsure(question, decision == Decision::Unsure { ambiguous: true }), None),
        };
        Settled {
            plan: best,
            outcome,
            confidence,
            reply: Reply { planner: Some(Author::Builtin.name().into()), ..reply },
        }
    }

    /// Runs one read-only SQL query as a turn, with evidence. Later questions can compute with its result.
    pub fn sql(&mut self, query: &str) -> Reply {
        self.begin_turn();
        let plan = Plan::new(Program::new(Node::Sql(query.into()), "the result of the SQL query"), 1.0);
        let (reply, outcome) = self.answerer(Author::User).reply(query, &plan);
        self.end_turn(Some(plan), outcome, reply)
    }

    /// The likeliest readings of the last question that have different answers, whether or not it was answered.
    pub fn alternatives(&mut self) -> Vec<Alternative> {
        self.cancel.set(false);
        self.run_alternatives().iter().map(|(_, alternative)| alternative.clone()).collect()
    }

    /// Answers the last question again, by the reading at this position in [`alternatives`](Self::alternatives),
    /// so that follow-ups build on it. `None` if there is no such reading.
    pub fn pick(&mut self, alternative: usize) -> Option<Reply> {
        self.cancel.set(false);
        let plan = self.run_alternatives().get(alternative)?.0.clone();
        let question = self.turns.pop()?.question;
        let (reply, outcome) = self.answerer(Author::of(&plan)).reply(&question, &plan);
        Some(self.end_turn(Some(plan), outcome, reply))
    }

    /// Forgets every turn.
    pub fn reset(&mut self) {
        self.begin_turn();
        self.turns.clear();
        self.replies.clear();
    }

    /// A handle with which another thread can stop a slow turn.
    pub fn canceller(&self) -> Canceller {
        Canceller(self.cancel.clone())
    }

    pub(crate) fn turns(&self) -> &[Turn] {
        &self.turns
    }

    pub(crate) fn replies(&self) -> &[Reply] {
        &self.replies
    }

    pub(crate) fn sources(&self) -> &Sources {
        &self.sources
    }

    pub(crate) fn run(&self) -> Run<'_> {
        self.sources.engine().run(self.options.limits(), self.cancel.clone())
    }

    pub(crate) fn answer_with(&mut self, question: &str, plan: Plan) -> Reply {
        self.begin_turn();
        let (reply, outcome) = self.answerer(Author::Builtin).reply(question, &plan);
        self.end_turn(Some(plan), outcome, reply)
    }

    fn begin_turn(&mut self) {
        self.cancel.set(false);
        self.readings.clear();
        self.alternatives = None;
    }

    fn end_turn(&mut self, plan: Option<Plan>, outcome: Option<Outcome>, reply: Reply) -> Reply {
        self.replies.truncate(self.turns.len());
        self.replies.push(reply.clone());
        self.turns.push(Turn { question: reply.question.clone(), plan, outcome });
        reply
    }

    fn answerer(&self, author: Author) -> Answerer<'_> {
        Answerer { run: self.run(), catalog: self.sources.catalog(), author }
    }

    fn unsure(&mut self, question: &str, ambiguous: bool) -> Reply {
        let alternatives: Vec<_> = self.run_alternatives().iter().map(|(_, found)| found.clone()).collect();
        let there = || describe::in_brief(self.sources.catalog());
        let reason = match alternatives.len() {
            0 => ReasonKind::NotUnderstood.because(format!("The question was not understood. {}", there())),
            2.. if ambiguous => ReasonKind::Ambiguous.because("The question can be read in more than one way"),
            _ => ReasonKind::NotUnderstood.because(format!("No reading is likely enough. {}", there())),
        };
        Reply { alternatives, ..Reply::declined(question, reason) }
    }

    fn run_alternatives(&mut self) -> &[(Plan, Alternative)] {
        let found = self.alternatives.take().unwrap_or_else(|| {
            let mut answerer = self.answerer(Author::Builtin);
            let mut found: Vec<(Plan, Alternative)> = Vec::new();
            for plan in self.readings.iter().take(MOST_READINGS) {
                if found.len() < MOST_ALTERNATIVES
                    && let Ok(answer) = answerer.answer(plan)
                    && found.iter().all(|(_, other)| other.answer.value != answer.value)
                {
                    let reading = plan.program.text.clone();
                    found.push((plan.clone(), Alternative { reading, answer, confidence: plan.confidence }));
                }
            }
            found
        });
        self.alternatives.insert(found)
    }
}
