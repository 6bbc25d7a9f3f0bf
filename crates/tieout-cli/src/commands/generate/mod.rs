//! `tieout generate`: questions with their programs and executed answers.

mod output;
mod review;

use std::path::PathBuf;

use clap::Args;
use clap::builder::PossibleValuesParser;
use tieout::{Conversation, Options, Planner, Share, Sources, Status};
use tieout_core::{Plan, Turn};
use tieout_llm::Writer;
use tieout_plan_tables::{Generated, Recipe, TablePlanner};

use self::output::{Format, Output};
use crate::flags::{LimitFlags, SourceFlags, share};
use crate::model_flags::ModelFlags;
use crate::{Exit, Failure};

const EXAMPLES: &str = "\
Examples:
  tieout generate sales.csv --count 50 --output set.jsonl && tieout eval set.jsonl
  tieout generate sales.csv --kind share,growth --depth 1 --format chat > tuning.jsonl
  tieout generate sales.csv --paraphrase --harder 5 --llm-url http://127.0.0.1:8080/v1 --output set.jsonl";

/// Write questions about your tables, with their programs and answers
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Generate {
    /// How many conversations to write
    #[arg(long, value_name = "N", default_value_t = 20, value_parser = clap::value_parser!(u32).range(..=100_000))]
    count: u32,
    /// The kinds of opening question [default: all]
    #[arg(long, value_name = "KIND,...", value_delimiter = ',')]
    #[arg(value_parser = PossibleValuesParser::new(tieout_plan_tables::kinds()))]
    kind: Vec<String>,
    /// The most turns in a conversation
    #[arg(long, value_name = "N", default_value_t = 3, value_parser = clap::value_parser!(u8).range(1..=20))]
    depth: u8,
    /// The share of turns that ask for something the data lacks
    #[arg(long, value_name = "SHARE", value_parser = share, default_value_t = 0.1)]
    unanswerable: f64,
    /// The same seed and data give the same questions
    #[arg(long, value_name = "N", default_value_t = 0)]
    seed: u64,
    /// What each line of JSON holds
    #[arg(long, default_value = "eval")]
    format: Format,
    /// A new file to write [default: standard output]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Have the language model put each question in other words
    #[arg(long)]
    paraphrase: bool,
    /// Then have the language model propose harder questions, until you have accepted this many
    #[arg(long, value_name = "N", default_value_t = 0, hide_default_value = true)]
    harder: usize,
    #[command(flatten)]
    sources: SourceFlags,
    #[command(flatten)]
    model: ModelFlags,
    #[command(flatten)]
    limits: LimitFlags,
}

/// A question, with its plan and outcome if it has an answer.
struct Exercise {
    kind: &'static str,
    turn: Turn,
    /// tieout's own wording, where the model's took its place.
    original: Option<String>,
}

impl Generate {
    pub fn run(self) -> Result<Exit, Failure> {
        let options = self.options()?;
        let sources = self.sources.open(&options)?;
        let drafts = self.drafts(&sources)?;
        let mut writer = Writer::new(&options.model)?;
        let mut output = Output::new(self.format, self.output.as_deref(), &self.sources.sources, &sources)?;
        let mut conversation = Conversation::new(&sources, &options)?;
        for draft in drafts {
            let mut exercises = executed(draft, &mut conversation);
            if self.paraphrase {
                paraphrase(&mut exercises, &mut writer)?;
            }
            output.write(&exercises, &writer)?;
        }
        let is_short = output.conversations() < self.count as usize;
        if self.harder > 0 {
            review::review(self.harder, &sources, &options, &mut writer, &mut output)?;
        }
        eprintln!("{output}{}", if is_short { " The data gave no more of these kinds." } else { "" });
        Ok(if output.conversations() > 0 { Exit::Success } else { Exit::Unanswered })
    }

    fn options(&self) -> Result<Options, Failure> {
        let mut options = self.limits.options();
        (options.planner, options.model) = (Planner::Builtin, self.model.model()?);
        if (self.paraphrase || self.harder > 0) && !options.model.is_set() {
            return Err("--paraphrase and --harder need a language model: give --llm-url or --llm-model".into());
        }
        if self.paraphrase && options.model.share == Share::Schema {
            return Err("--paraphrase sends questions that name your values, which --llm-share schema forbids".into());
        }
        Ok(options)
    }

    fn drafts(&self, sources: &Sources) -> Result<Vec<Vec<Generated>>, Failure> {
        if self.count == 0 {
            return Ok(Vec::new());
        }
        let none = "tieout writes its own questions only about tables of records, and these sources have none. \
                    With a language model, give --count 0 --harder N";
        let planner = TablePlanner::new(tieout::internal::catalog(sources)).ok_or(none)?;
        let (kinds, depth) = (self.kind.clone(), self.depth.into());
        let recipe = Recipe { kinds, depth, unanswerable: self.unanswerable, seed: self.seed };
        Ok(planner.generate(&recipe, self.count as usize))
    }
}

/// Runs each program on the whole of the data. A conversation ends before one that gives no answer there.
fn executed(draft: Vec<Generated>, conversation: &mut Conversation) -> Vec<Exercise> {
    conversation.reset();
    let execute = |Generated { question, kind, answer, .. }| {
        let turn = match answer {
            Some((program, _)) => {
                let reply = tieout::internal::answer_with(conversation, &question, Plan::new(program, 1.0));
                tieout::internal::turns(conversation).last().filter(|_| reply.status == Status::Answered)?.clone()
            }
            None => Turn { question, plan: None, outcome: None },
        };
        Some(Exercise { kind, turn, original: None })
    };
    draft.into_iter().map_while(execute).collect()
}

fn paraphrase(exercises: &mut [Exercise], writer: &mut Writer) -> Result<(), Failure> {
    let mut earlier = Vec::new();
    for Exercise { turn, original, .. } in exercises {
        let sql = turn.plan.as_ref().map(|plan| plan.program.sql()).unwrap_or_default();
        if let Some(wording) = writer.paraphrase(&earlier, &turn.question, &sql)? {
            *original = Some(std::mem::replace(&mut turn.question, wording));
        }
        earlier.push(turn.question.clone());
    }
    Ok(())
}
