//! `tieout eval crtqa`.

use std::io::Write;
use std::path::Path;

use serde_json::json;
use tieout::Reply;
use tieout_lab::crtqa::{self, Case, Count, Page, Scores};

use super::{Batch, Eval};
use crate::{Exit, Failure, render};

impl Eval {
    pub(super) fn score_crtqa(&self, data: &Path, batch: &Batch) -> Result<Exit, Failure> {
        let pages = crtqa::load(data, self.split.as_deref().unwrap_or("dataset"))?;
        let cases: Vec<(&Page, &Case)> =
            pages.iter().flat_map(|page| page.cases.iter().map(move |case| (page, case))).collect();
        let ask = |(page, case): &(&Page, &Case)| {
            let sources = tieout::internal::from_catalog(page.catalog());
            batch.converse(Ok(&sources), [(case.question.as_str(), case.answer.clone())]).remove(0)
        };
        let mut scores = Scores::default();
        batch.each(&cases, ask, |(_, case), reply| {
            let given = reply.answer.as_ref().map(|answer| (&answer.value, answer.unit.as_deref() == Some("percent")));
            self.print_case(case, &reply, scores.add(case, given))
        })?;
        self.print_scores(&scores)?;
        Ok(if scores.all.share() >= self.right { Exit::Success } else { Exit::Unanswered })
    }

    fn print_case(&self, case: &Case, reply: &Reply, is_right: bool) -> Result<(), Failure> {
        let line = match (self.json, self.misses) {
            (_, true) if is_right => return Ok(()),
            (true, _) => json!({"id": case.id, "right": is_right, "expect": case.answer, "reply": reply}).to_string(),
            (false, true) => {
                let want = case.answer.as_deref().unwrap_or("no answer");
                render::harmless(&format!("{}: {} | want {want} | got {}", case.id, case.question, super::got(reply)))
            }
            (false, false) => return Ok(()),
        };
        Ok(writeln!(std::io::stdout(), "{line}")?)
    }

    fn print_scores(&self, scores: &Scores) -> Result<(), Failure> {
        let mut out = std::io::stdout();
        if self.json {
            let answerability = scores.answerability.to_json();
            let scores = json!({"all": scores.all, "labels": scores.by_label, "answerability": answerability});
            return Ok(writeln!(out, "{scores}")?);
        }
        let matched =
            |count: &Count| format!("exact match {:.1} ({} of {})", count.share() * 100.0, count.right, count.of);
        for (label, count) in &scores.by_label {
            writeln!(out, "{}: {}", render::harmless(label), matched(count))?;
        }
        writeln!(out, "all: {}", matched(&scores.all))?;
        Ok(writeln!(out, "{}", scores.answerability)?)
    }
}
