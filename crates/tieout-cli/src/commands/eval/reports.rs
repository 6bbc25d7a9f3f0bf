//! `tieout eval convfinqa` and `finqa`.

use std::io::Write;
use std::path::Path;

use serde_json::json;
use tieout::{Conversation, Reason, internal};
use tieout_core::{Catalog, Turn};
use tieout_lab::reports::{self, Benchmark, Marked, Record, Scores};

use super::{Batch, Eval};
use crate::{Exit, Failure, render};

impl Eval {
    pub(super) fn score_pages(&self, benchmark: Benchmark, data: &Path, batch: &Batch) -> Result<Exit, Failure> {
        let split = data.join(format!("{}.json", self.split.as_deref().unwrap_or("dev")));
        let records = reports::load(if data.is_dir() { &split } else { data }, benchmark)?;
        let [mut scores, mut as_asked, mut oracle]: [Scores; 3] = Default::default();
        let has_labels = records.iter().flat_map(|record| &record.turns).any(|turn| !turn.answer.is_null());
        let has_oracle = has_labels && !batch.options.model.is_set();
        batch.each(
            &records,
            |record| converse(record, batch),
            |record, held| {
                let [first, admitted] = held?;
                as_asked.add(record, &first, benchmark);
                let marks = scores.add(record, &admitted, benchmark);
                if has_oracle {
                    let index = reports::index_of(record.page.report());
                    oracle.add(record, &reports::converse(record, &index, None, true), benchmark);
                }
                self.print_programs(record, &marks)
            },
        )?;
        if let Some(path) = &self.submission {
            let written = std::fs::write(path, format!("{:#}\n", scores.submission()));
            written.map_err(|error| format!("{}: it cannot be written ({error})", path.display()))?;
        }
        let mut out = std::io::stdout();
        if !has_labels {
            eprintln!("The split has no labels, so nothing is scored. --submission writes the predictions");
        } else if self.json {
            let mut summary = scores.to_json();
            summary["oracle"] = if has_oracle { oracle.to_json()["accuracy"]["all"].take() } else { json!(null) };
            summary["first_reading"] = as_asked.to_json()["accuracy"]["all"].take();
            writeln!(out, "{summary}")?;
        } else {
            writeln!(out, "{scores}")?;
            if benchmark == Benchmark::FinQa {
                writeln!(
                    out,
                    "execution of the first reading, even a bare number: {:.1}",
                    100.0 * as_asked.execution_accuracy()
                )?;
            }
            if has_oracle {
                writeln!(out, "execution on the gold facts (oracle): {:.1}", 100.0 * oracle.execution_accuracy())?;
            }
        }
        Ok(if scores.execution_accuracy() >= self.right { Exit::Success } else { Exit::Unanswered })
    }

    fn print_programs(&self, record: &Record, marks: &[Marked]) -> Result<(), Failure> {
        let turns = &record.turns[record.turns.len() - marks.len()..];
        for (turn, mark) in turns.iter().zip(marks).filter(|(_, mark)| !(self.misses && mark.is_right)) {
            let (question, wanted, got) = (&turn.question, turn.program.to_string(), mark.program.to_string());
            if self.json {
                let line = json!({"id": record.id, "question": question, "right": mark.is_right, "expect": wanted, "got": got});
                writeln!(std::io::stdout(), "{line}")?;
            } else if self.misses {
                let line = format!("{}: {question} | want {wanted} | got {got}", record.id);
                writeln!(std::io::stdout(), "{}", render::harmless(&line))?;
            }
        }
        Ok(())
    }
}

/// Holds a record's conversation over its page, as `tieout ask --guess` would. Gives its turns, and the same with
/// the likeliest last reading that the benchmark's language can express.
fn converse(record: &Record, batch: &Batch) -> Result<[Vec<Turn>; 2], Reason> {
    let mut catalog = Catalog::default();
    catalog.add_report(record.page.report());
    let mut conversation = Conversation::new(&internal::from_catalog(catalog), &batch.options)?;
    let questions: Vec<&str> = record.turns.iter().map(|turn| turn.question.as_str()).collect();
    for (at, turn) in record.turns.iter().enumerate() {
        let reply = conversation.ask(&turn.question);
        batch.record(&questions[..=at], &reply, Some(&turn.answer.to_string()));
    }
    let first = internal::turns(&conversation).to_vec();
    let is_admitted =
        |turns: &[Turn]| turns.last().and_then(|turn| turn.plan.as_ref()).is_none_or(|plan| record.admits(plan));
    let mut alternatives = 1..;
    while !is_admitted(internal::turns(&conversation)) {
        if alternatives.next().and_then(|next| conversation.pick(next)).is_none() {
            return Ok([first.clone(), first]);
        }
    }
    Ok([first, internal::turns(&conversation).to_vec()])
}
