use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;

use clap::Args;
use tieout::{Conversation, Options, Reply, Sources};
use tieout_lab::questions::{self, Dialogue, Tally, Verdict};

use crate::flags::{PlanFlags, ReadFlags, share};
use crate::{Exit, Failure, render};

const EXAMPLES: &str = r#"Each line of a set is one conversation, whose sources are relative to the set:
  {"id": "north", "kind": "table", "sources": ["orders.csv"], "turns": [{"q": "total amount for North", "expect": 130}]}

Examples:
  tieout eval questions.jsonl --misses
  tieout eval questions.jsonl --kind table --right 0.9 --wrong 0.02"#;

/// Score a set of questions whose answers you know
#[derive(Args)]
#[command(after_help = EXAMPLES)]
pub struct Eval {
    /// A question set, as JSON Lines
    set: PathBuf,
    /// Only conversations of these kinds
    #[arg(long, value_name = "KIND,...", value_delimiter = ',')]
    kind: Vec<String>,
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
    reading: ReadFlags,
    #[command(flatten)]
    planning: PlanFlags,
}

impl Eval {
    pub fn run(self) -> Result<Exit, Failure> {
        let options = self.reading.applied_to(self.planning.options());
        self.score_questions(&options)
    }

    fn score_questions(&self, options: &Options) -> Result<Exit, Failure> {
        let mut dialogues = questions::load(&self.set)?;
        dialogues.retain(|dialogue| self.kind.is_empty() || self.kind.contains(&dialogue.kind));
        if dialogues.is_empty() {
            return Err(format!("{} has no conversation to score", self.set.display()).into());
        }
        let (mut kinds, mut all) = (BTreeMap::<&str, Tally>::new(), Tally::default());
        // Neighbours with the same sources share one reading of them.
        for neighbours in dialogues.chunk_by(|a, b| a.sources == b.sources) {
            let sources = Sources::open(&neighbours[0].sources, options);
            for dialogue in neighbours {
                let mut conversation = sources.clone().and_then(|sources| Conversation::new(&sources, options));
                for turn in &dialogue.turns {
                    let reply = match &mut conversation {
                        Ok(conversation) => conversation.ask(&turn.q),
                        Err(reason) => tieout::internal::failed(&turn.q, reason.clone()),
                    };
                    let verdict = turn.judge(&serde_json::to_value(&reply)?);
                    self.print_turn(dialogue, turn, &reply, verdict)?;
                    kinds.entry(&dialogue.kind).or_default().add(verdict);
                    all.add(verdict);
                }
            }
        }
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
            let answer = reply.answer.as_ref().map(|answer| answer.value.to_string());
            let got = answer.or(reply.reason.as_ref().map(ToString::to_string)).unwrap_or_default();
            let got: String = got.chars().take(200).collect();
            let reading = reply.reading.as_ref().map(|reading| format!(" | read as {reading}")).unwrap_or_default();
            let line = format!("{verdict} {}: {} | want {} | got {got}{reading}", dialogue.id, turn.q, turn.expect);
            writeln!(out, "{}", render::harmless(&line))?;
        }
        Ok(())
    }
}
