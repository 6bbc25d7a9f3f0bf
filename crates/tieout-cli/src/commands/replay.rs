use std::io::{self, Write};
use std::path::PathBuf;

use clap::Args;
use tieout::{Replay, Replayed};

use crate::flags::{PlanFlags, SourceFlags};
use crate::render::{self, BOLD, DIM, harmless};
use crate::{Exit, Failure};

const EXAMPLES: &str = "\
Example:
  tieout ask january.csv -q \"total sales\" -q \"by country\" --save close.json
  tieout replay close.json february.csv

With no source, it reads the saved ones again.";

/// Run a saved conversation on newer files, and show which answers moved
#[derive(Args)]
#[command(after_help = EXAMPLES, mut_arg("sources", |sources| sources.required(false)))]
pub struct ReplayCommand {
    /// What --save wrote
    file: PathBuf,
    /// Print one line of JSON a question, with "before" and "moved"
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    sources: SourceFlags,
    #[command(flatten)]
    planning: PlanFlags,
}

impl ReplayCommand {
    pub fn run(self) -> Result<Exit, Failure> {
        let replay =
            tieout::replay(&self.file, &self.sources.sources, &self.sources.applied_to(self.planning.options()?))?;
        if self.json {
            for turn in &replay.turns {
                writeln!(io::stdout(), "{}", serde_json::to_string(turn)?)?;
            }
        } else {
            print(&mut anstream::stdout(), &replay)?;
        }
        Ok(replay.turns.iter().map(|turn| Exit::of(&turn.reply)).max().unwrap_or(Exit::Success))
    }
}

fn print(out: &mut dyn Write, replay: &Replay) -> io::Result<()> {
    for turn in &replay.turns {
        writeln!(out, "{BOLD}> {}{BOLD:#}", harmless(&turn.reply.question))?;
        let reason = turn.reply.reason.as_ref().map(|reason| format!("no answer: {reason}"));
        let now = turn.reply.answer.as_ref().map(|answer| answer.text.clone()).or(reason).unwrap_or_default();
        if !turn.moved {
            render::labelled(out, "same", &now)?;
            continue;
        }
        render::labelled(out, "before", turn.before_text.as_deref().unwrap_or("no answer"))?;
        render::labelled(out, "now", &(now + &change(turn).unwrap_or_default()))?;
        turn.reply.notes.iter().try_for_each(|note| render::labelled(out, "note", note))?;
    }
    let moved = replay.turns.iter().filter(|turn| turn.moved).count();
    writeln!(out, "\n{BOLD}{moved} of {} answers moved.{BOLD:#}", replay.turns.len())?;
    match replay.changed.as_slice() {
        [] => writeln!(out, "{DIM}No file differs from those that were saved.{DIM:#}"),
        changed => writeln!(out, "{DIM}New or changed: {}{DIM:#}", harmless(&changed.join(", "))),
    }
}

fn change(turn: &Replayed) -> Option<String> {
    let answer = turn.reply.answer.as_ref()?;
    let (before, now) = (turn.before.as_ref()?.as_f64()?, answer.value.as_f64()?);
    match answer.unit.as_deref() {
        Some("percent") => Some(format!(" ({:+.1} points)", (now - before) * 100.0)),
        _ => (before > 0.0).then(|| format!(" ({:+.1}%)", (now / before - 1.0) * 100.0)),
    }
}
