mod batch;
mod crtqa;
mod tables;
mod transient;

use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use clap::{Args, ValueEnum};
use tieout::{Reason, Reply, Sources};
use tieout_lab::questions::{self, Dialogue, Tally, Verdict};
use tieout_lab::tables::{spider, sqa, wtq};

use self::batch::{Batch, BatchFlags};
use crate::flags::{PlanFlags, ReadFlags, share};
use crate::{Exit, Failure, render};

const EXAMPLES: &str = r#"Each line of a set is one conversation, whose sources are relative to the set:
  {"id": "north", "kind": "table", "sources": ["orders.csv"], "turns": [{"q": "total amount for North", "expect": 130}]}

Examples:
  tieout eval questions.jsonl --misses
  tieout eval questions.jsonl --kind table --right 0.9 --wrong 0.02
  tieout eval crtqa --data DATA/crtqa --planner llm --llm-url http://127.0.0.1:8080/v1 --strategy react"#;

/// Score a set of questions whose answers you know
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Eval {
    /// A question set, as JSON Lines; or, with --data, a benchmark: crtqa, spider, sqa, transient, wtq
    set: PathBuf,
    /// The folder of a benchmark, in its published layout
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
    /// The benchmark's split
    #[arg(long, value_name = "NAME", requires = "data")]
    split: Option<String>,
    /// For transient: the snapshots that each question is asked over [default: full]
    #[arg(long, value_name = "WHICH", requires = "data")]
    context: Option<tieout_lab::transient::Context>,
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

    fn score_questions(&self, batch: &Batch) -> Result<Exit, Failure> {
        let mut dialogues = questions::load(&self.set)?;
        dialogues.retain(|dialogue| self.kind.is_empty() || self.kind.contains(&dialogue.kind));
        if dialogues.is_empty() {
            return Err(format!("{} has no conversation to score", self.set.display()).into());
        }
        let (mut kinds, mut all) = (BTreeMap::<&str, Tally>::new(), Tally::default());
        // Neighbours with the same sources share one reading of them.
        let latest: Mutex<Option<(Vec<PathBuf>, Result<Sources, Reason>)>> = Mutex::default();
        let converse = |dialogue: &Dialogue| {
            let mut latest = latest.lock().unwrap_or_else(PoisonError::into_inner);
            latest.take_if(|(paths, _)| *paths != dialogue.sources);
            let open = || (dialogue.sources.clone(), Sources::open(&dialogue.sources, &batch.options));
            let sources = latest.get_or_insert_with(open).1.clone();
            drop(latest);
            let expected = |turn: &questions::Question| (!turn.expect.is_null()).then(|| turn.expect.to_string());
            batch.converse(sources.as_ref(), dialogue.turns.iter().map(|turn| (turn.q.as_str(), expected(turn))))
        };
        batch.each(&dialogues, converse, |dialogue, replies| {
            for (turn, reply) in dialogue.turns.iter().zip(&replies) {
                let verdict = match self.scorer {
                    Scorer::Tieout => turn.judge(&serde_json::to_value(reply)?),
                    Scorer::Dbqr => tieout_lab::dbqr::judge(turn, &serde_json::to_value(reply)?),
                };
                self.print_turn(dialogue, turn, reply, verdict)?;
                kinds.entry(&dialogue.kind).or_default().add(verdict);
                all.add(verdict);
            }
            Ok(())
        })?;
        let mut out = std::io::stdout();
        if self.json {
            writeln!(out, "{}", serde_json::json!({"kinds": kinds, "all": all}))?;
        } else {
            let mut lines = kinds.iter().filter(|(kind, _)| !kind.is_empty()).chain([(&"all", &all)]);
            lines.try_for_each(|(kind, tally)| writeln!(out, "{}: {tally}", render::harmless(kind)))?;
        }
        let passes = all.share(Verdict::Right) >= self.right && all.share(Verdict::Wrong) <= self.wrong;
        Ok(if passes { Exit::Success } else { Exit::Unanswered })
    }

    fn print_turn(
        &self,
        dialogue: &Dialogue,
        turn: &questions::Question,
        reply: &Reply,
        verdict: Verdict,
    ) -> Result<(), Failure> {
        let mut out = std::io::stdout();
        if self.misses && verdict == Verdict::Right {
            return Ok(());
        }
        if self.json {
            let line =
                serde_json::json!({"id": dialogue.id, "verdict": verdict, "expect": turn.expect, "reply": reply});
            writeln!(out, "{line}")?;
        } else if self.misses {
            let line = format!("{verdict} {}: {} | want {} | got {}", dialogue.id, turn.q, turn.expect, got(reply));
            writeln!(out, "{}", render::harmless(&line))?;
        }
        Ok(())
    }
}

/// A reply in brief, for a line about a miss.
fn got(reply: &Reply) -> String {
    let answer = reply.answer.as_ref().map(|answer| answer.value.to_string());
    let got = answer.or(reply.reason.as_ref().map(ToString::to_string)).unwrap_or_default();
    let reading = reply.reading.as_ref().map(|reading| format!(" | read as {reading}")).unwrap_or_default();
    got.chars().take(200).chain(reading.chars()).collect()
}
