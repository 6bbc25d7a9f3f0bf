mod batch;
mod crtqa;
mod reports;
mod sets;
mod tables;
mod transient;

use std::path::PathBuf;

use clap::{Args, ValueEnum};
use tieout::Reply;
use tieout_lab::reports::Benchmark;
use tieout_lab::tables::{spider, sqa, wtq};

use self::batch::{Batch, BatchFlags};
use crate::flags::{PlanFlags, ReadFlags, share};
use crate::{Exit, Failure};

const EXAMPLES: &str = r#"Each line of a set is one conversation, whose sources are relative to the set:
  {"id": "north", "kind": "table", "sources": ["orders.csv"], "turns": [{"q": "total amount for North", "expect": 130}]}

Examples:
  tieout eval questions.jsonl --misses
  tieout eval january.jsonl february.jsonl --kind table --right 0.9 --wrong 0.02
  tieout eval convfinqa --data DATA/convfinqa/dev.json --submission predictions.json
  tieout eval crtqa --data DATA/crtqa --planner llm --llm-url http://127.0.0.1:8080/v1 --strategy react"#;

/// Score a set of questions whose answers you know
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Eval {
    /// A question set, as JSON Lines; or, with --data, a benchmark: convfinqa, crtqa, finqa, spider, sqa, transient, wtq
    set: PathBuf,
    /// More question sets, which are scored together with the first
    #[arg(value_name = "SET", conflicts_with = "data")]
    more_sets: Vec<PathBuf>,
    /// The folder of a benchmark, in its published layout; for convfinqa and finqa, also the file of one split
    #[arg(long, value_name = "PATH")]
    data: Option<PathBuf>,
    /// The benchmark's split
    #[arg(long, value_name = "NAME", requires = "data")]
    split: Option<String>,
    /// For transient: the snapshots that each question is asked over [default: full]
    #[arg(long, value_name = "WHICH", requires = "data")]
    context: Option<tieout_lab::transient::Context>,
    /// For convfinqa and finqa: write the official submission file
    #[arg(long, value_name = "FILE", requires = "data")]
    submission: Option<PathBuf>,
    /// Only conversations of these kinds
    #[arg(long, value_name = "KIND,...", value_delimiter = ',')]
    kind: Vec<String>,
    /// The rules by which an answer is right
    #[arg(long, value_enum, default_value_t, conflicts_with = "data")]
    scorer: Scorer,
    /// Print each turn that is not right
    #[arg(long)]
    misses: bool,
    /// Exit with 1 if a smaller share of the turns is right
    #[arg(long, value_name = "SHARE", value_parser = share, default_value_t = 0.0)]
    right: f64,
    /// Exit with 1 if a greater share of the turns is wrong
    #[arg(long, value_name = "SHARE", value_parser = share, default_value_t = 1.0)]
    wrong: f64,
    /// Print a line of JSON for each turn, then one with the counts
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    batch: BatchFlags,
    #[command(flatten)]
    reading: ReadFlags,
    #[command(flatten)]
    planning: PlanFlags,
}

#[derive(Clone, Copy, Default, ValueEnum)]
enum Scorer {
    /// Numbers to one part in a million, and labels as a reader compares them
    #[default]
    Tieout,
    /// DBQR-QA's heuristic, in which the type of the expected answer picks the rule
    Dbqr,
}

impl Eval {
    pub fn run(self) -> Result<Exit, Failure> {
        let mut options = self.reading.applied_to(self.planning.options()?);
        // Every question of these sets has an answer.
        options.guess |= self.data.is_some() && self.set.as_os_str() != "crtqa";
        let split = self.split.as_deref().unwrap_or("dev");
        let batch = Batch::new(&self.batch, options)?;
        let exit = match (self.set.to_str(), &self.data) {
            (Some("convfinqa"), Some(data)) => self.score_pages(Benchmark::ConvFinQa, data, &batch),
            (Some("finqa"), Some(data)) => self.score_pages(Benchmark::FinQa, data, &batch),
            (Some("crtqa"), Some(data)) => self.score_crtqa(data, &batch),
            (Some("transient"), Some(data)) => self.score_transient(data, &batch),
            (Some("spider"), Some(data)) => self.score_lessons(&spider::load(data, split)?, &batch),
            (Some("sqa"), Some(data)) => self.score_lessons(&sqa::load(data, split)?, &batch),
            (Some("wtq"), Some(data)) => self.score_lessons(&wtq::load(data, split)?, &batch),
            (_, Some(_)) => Err(format!("{} is not a benchmark. See tieout eval --help", self.set.display()).into()),
            (_, None) => self.score_questions(&batch),
        }?;
        batch.summarise(self.json)?;
        Ok(exit)
    }
}

/// A reply in brief, for a line about a miss.
fn got(reply: &Reply) -> String {
    let answer = reply.answer.as_ref().map(|answer| answer.value.to_string());
    let got = answer.or(reply.reason.as_ref().map(ToString::to_string)).unwrap_or_default();
    let reading = reply.reading.as_ref().map(|reading| format!(" | read as {reading}")).unwrap_or_default();
    got.chars().take(200).chain(reading.chars()).collect()
}
