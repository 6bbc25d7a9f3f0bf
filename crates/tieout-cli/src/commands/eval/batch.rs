//! What every set shares in `eval`: conversations side by side, the count of tokens, and the model as judge.

use std::collections::BTreeMap;
use std::io::Write;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError, mpsc};

use clap::{Args, ValueEnum};
use serde_json::json;
use tieout::{Conversation, Options, Reason, ReasonKind, Reply, Sources, Tokens};
use tieout_llm::{Grading, ModelPlanner};

use crate::Failure;

const STACK_BYTES: usize = 16 << 20;

#[derive(Args)]
pub struct BatchFlags {
    /// How many conversations to hold at once [default: 4 with a language model, otherwise 1]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=256))]
    jobs: Option<u16>,
    /// Only the first N conversations
    #[arg(long, value_name = "N")]
    limit: Option<usize>,
    /// Also have the language model mark each answer against the expected one
    #[arg(long, value_name = "HOW")]
    judge: Option<Marking>,
    /// The model that marks, on the same server [default: --llm-model]
    #[arg(long, value_name = "NAME", requires = "judge")]
    judge_model: Option<String>,
}

#[derive(Clone, Copy, ValueEnum)]
enum Marking {
    /// The same, or not
    Binary,
    /// From 0 to 10
    Score,
}

/// One run of `eval`. Replies of a model are cached, so a run that was stopped goes on where it was.
pub struct Batch {
    pub options: Options,
    jobs: usize,
    limit: usize,
    judge: Option<(ModelPlanner, Grading)>,
    totals: Mutex<Totals>,
}

#[derive(Default)]
struct Totals {
    tokens: Tokens,
    model_errors: usize,
    judge_tokens: Tokens,
    marks: Vec<Option<f64>>,
}

impl Batch {
    pub fn new(flags: &BatchFlags, mut options: Options) -> Result<Batch, Failure> {
        tieout::internal::measure(&mut options)?;
        let mut model = options.model.clone();
        model.model = flags.judge_model.clone().or(model.model);
        let judge = match flags.judge {
            Some(_) if !model.is_set() => {
                return Err("--judge needs a language model: give --llm-url or --llm-model".into());
            }
            Some(Marking::Binary) => Some((ModelPlanner::new(&model)?, Grading::Binary)),
            Some(Marking::Score) => Some((ModelPlanner::new(&model)?, Grading::Score)),
            None => None,
        };
        let jobs = flags.jobs.map_or(if model.is_set() { 4 } else { 1 }, usize::from);
        Ok(Batch { options, jobs, limit: flags.limit.unwrap_or(usize::MAX), judge, totals: Mutex::default() })
    }

    /// Does the work for each item side by side, and hands over the results in order.
    pub fn each<'a, I: Sync, R: Send>(
        &self,
        items: &'a [I],
        work: impl Fn(&I) -> R + Sync,
        mut take: impl FnMut(&'a I, R) -> Result<(), Failure>,
    ) -> Result<(), Failure> {
        let items = &items[..items.len().min(self.limit)];
        let (next, stopped) = (AtomicUsize::new(0), AtomicBool::new(false));
        let claim = || {
            Some(next.fetch_add(1, Ordering::Relaxed))
                .filter(|&index| index < items.len() && !stopped.load(Ordering::Relaxed))
        };
        std::thread::scope(|scope| {
            let (sender, results) = mpsc::channel();
            for sender in vec![sender; self.jobs] {
                let (claim, work) = (&claim, &work);
                let worker =
                    move || std::iter::from_fn(claim).all(|index| sender.send((index, work(&items[index]))).is_ok());
                std::thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, worker)?;
            }
            let (mut waiting, mut due) = (BTreeMap::new(), 0);
            for (index, result) in results {
                waiting.insert(index, result);
                while let Some(result) = waiting.remove(&due) {
                    take(&items[due], result).inspect_err(|_| stopped.store(true, Ordering::Relaxed))?;
                    due += 1;
                }
            }
            Ok(())
        })
    }

    /// Holds one conversation. Each question comes with its expected answer, which only the judge sees.
    pub fn converse<'a>(
        &self,
        sources: Result<&Sources, &Reason>,
        turns: impl IntoIterator<Item = (&'a str, Option<String>)>,
    ) -> Vec<Reply> {
        let mut conversation =
            sources.map_err(Reason::clone).and_then(|sources| Conversation::new(sources, &self.options));
        let mut questions = Vec::new();
        let ask = |(question, expected): (&'a str, Option<String>)| {
            let reply = match &mut conversation {
                Ok(conversation) => conversation.ask(question),
                Err(reason) => tieout::internal::failed(question, reason.clone()),
            };
            questions.push(question);
            self.record(&questions, &reply, expected.as_deref());
            reply
        };
        turns.into_iter().map(ask).collect()
    }

    /// Counts a reply's tokens, and has the judge mark it. `questions` ends with its own.
    pub fn record(&self, questions: &[&str], reply: &Reply, expected: Option<&str>) {
        let mut spent = Tokens::default();
        let mark = self.judge.as_ref().map(|(judge, grading)| match (&reply.answer, expected) {
            (Some(answer), Some(expected)) => {
                let given = format!("{} (value: {})", answer.text, answer.value);
                judge.judge(*grading, questions, [&given, expected], &mut spent).ok().flatten()
            }
            (None, None) => Some(f64::from(reply.status == tieout::Status::Unanswerable)),
            _ => Some(0.0),
        });
        let mut totals = self.totals();
        totals.tokens += reply.tokens.unwrap_or_default();
        totals.model_errors +=
            usize::from(reply.reason.as_ref().is_some_and(|reason| reason.kind == ReasonKind::Model));
        totals.judge_tokens += spent;
        totals.marks.extend(mark);
    }

    fn totals(&self) -> MutexGuard<'_, Totals> {
        self.totals.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Prints what the model cost and what the judge found, if a model had any part.
    pub fn summarise(&self, as_json: bool) -> Result<(), Failure> {
        let Totals { tokens, model_errors, judge_tokens, marks } = &*self.totals();
        let mut out = std::io::stdout();
        let asked = tokens.requests > 0 || *model_errors > 0;
        let (turns, unmarked) = (marks.len(), marks.iter().filter(|mark| mark.is_none()).count());
        let mean = marks.iter().flatten().fold(0.0, |sum, mark| sum + mark) / turns.max(1) as f64;
        if as_json && (asked || self.judge.is_some()) {
            let judged = self
                .judge
                .as_ref()
                .map(|_| json!({"mean": mean, "turns": turns, "unmarked": unmarked, "tokens": judge_tokens}));
            writeln!(out, "{}", json!({"tokens": tokens, "model_errors": model_errors, "judge": judged}))?;
            return Ok(());
        }
        if asked {
            writeln!(out, "tokens: {}; {model_errors} turns ended in a model error", counted(tokens))?;
        }
        if let Some((_, grading)) = &self.judge {
            let mark = if *grading == Grading::Binary {
                format!("{:.1}% right", mean * 100.0)
            } else {
                format!("{:.1} out of 10", mean * 10.0)
            };
            writeln!(
                out,
                "judge: {mark} over {turns} turns, {unmarked} of them unmarked and counted as 0; {}",
                counted(judge_tokens)
            )?;
        }
        Ok(())
    }
}

fn counted(tokens: &Tokens) -> String {
    format!(
        "{} in and {} out, in {} requests ({} from the cache)",
        tokens.input, tokens.output, tokens.requests, tokens.cached
    )
}
