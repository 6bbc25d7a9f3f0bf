//! `tieout eval` on question sets in tieout's own format.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};

use serde_json::json;
use tieout::{Options, Reason, Reply, Sources, Status};
use tieout_lab::answerability::{Answerability, Confidences};
use tieout_lab::questions::{self, Dialogue, Question, Tally, Verdict};

use super::{Batch, Eval, Scorer};
use crate::{Exit, Failure, render};

/// The confidence at which an answer should need no checking.
const SURE: f64 = 0.9;

type Opened = (Vec<PathBuf>, Result<Sources, Reason>);

#[derive(Default)]
struct Scores {
    sets: BTreeMap<String, Tally>,
    kinds: BTreeMap<String, Tally>,
    all: Tally,
    answerability: Answerability,
    confidences: Confidences,
}

impl Eval {
    pub(super) fn score_questions(&self, batch: &Batch) -> Result<Exit, Failure> {
        let dialogues = self.dialogues()?;
        // Neighbours with the same sources share one reading of them.
        let latest: Mutex<Option<Opened>> = Mutex::default();
        let converse = |(_, dialogue): &(String, Dialogue)| {
            let mut latest = latest.lock().unwrap_or_else(PoisonError::into_inner);
            latest.take_if(|(paths, _)| *paths != dialogue.sources);
            let open = || (dialogue.sources.clone(), Sources::open(&dialogue.sources, &batch.options));
            let sources = latest.get_or_insert_with(open).1.clone();
            drop(latest);
            let expected = |turn: &Question| (!turn.expect.is_null()).then(|| turn.expect.to_string());
            batch.converse(sources.as_ref(), dialogue.turns.iter().map(|turn| (turn.q.as_str(), expected(turn))))
        };
        let mut scores = Scores::default();
        batch.each(&dialogues, converse, |(set, dialogue), replies| {
            for (turn, reply) in dialogue.turns.iter().zip(&replies) {
                let verdict = match self.scorer {
                    Scorer::Tieout => turn.judge(&serde_json::to_value(reply)?),
                    Scorer::Dbqr => tieout_lab::dbqr::judge(turn, &serde_json::to_value(reply)?),
                };
                self.print_turn(dialogue, turn, reply, verdict)?;
                scores.add([set, &dialogue.kind], turn, reply, verdict);
            }
            Ok(())
        })?;
        scores.print(self.json, &batch.options)?;
        let passes = scores.all.share(Verdict::Right) >= self.right && scores.all.share(Verdict::Wrong) <= self.wrong;
        Ok(if passes { Exit::Success } else { Exit::Unanswered })
    }

    /// The conversations to score, each with the name of its set.
    fn dialogues(&self) -> Result<Vec<(String, Dialogue)>, Failure> {
        let mut dialogues = Vec::new();
        for set in std::iter::once(&self.set).chain(&self.more_sets) {
            dialogues.extend(questions::load(set)?.into_iter().map(|dialogue| (set.display().to_string(), dialogue)));
        }
        dialogues.retain(|(_, dialogue)| self.kind.is_empty() || self.kind.contains(&dialogue.kind));
        if dialogues.is_empty() {
            return Err(format!("{} has no conversation to score", self.set.display()).into());
        }
        Ok(dialogues)
    }

    fn print_turn(&self, dialogue: &Dialogue, turn: &Question, reply: &Reply, verdict: Verdict) -> Result<(), Failure> {
        let line = match (self.json, self.misses) {
            (_, true) if verdict == Verdict::Right => return Ok(()),
            (true, _) => {
                json!({"id": dialogue.id, "verdict": verdict, "expect": turn.expect, "reply": reply}).to_string()
            }
            (false, true) => {
                let (id, got) = (&dialogue.id, super::got(reply));
                render::harmless(&format!("{verdict} {id}: {} | want {} | got {got}", turn.q, turn.expect))
            }
            (false, false) => return Ok(()),
        };
        Ok(writeln!(std::io::stdout(), "{line}")?)
    }
}

impl Scores {
    fn add(&mut self, [set, kind]: [&String; 2], turn: &Question, reply: &Reply, verdict: Verdict) {
        self.sets.entry(set.clone()).or_default().add(verdict);
        self.kinds.entry(kind.clone()).or_default().add(verdict);
        self.all.add(verdict);
        self.answerability.add(!turn.expect.is_null(), reply.status != Status::Unanswerable);
        let confidence = reply.answer.as_ref().map(|_| reply.confidence.unwrap_or(0.0));
        self.confidences.add(confidence.map(|confidence| (confidence, verdict == Verdict::Right)));
    }

    fn print(&self, as_json: bool, options: &Options) -> std::io::Result<()> {
        let out = &mut anstream::stdout();
        let curve = self.confidences.curve(if options.guess { 0.0 } else { options.min_confidence });
        let Scores { sets, kinds, all, answerability, .. } = self;
        if as_json {
            let answerability = answerability.to_json();
            let scores =
                json!({"sets": sets, "kinds": kinds, "all": all, "answerability": answerability, "curve": curve});
            return writeln!(out, "{scores}");
        }
        let percent = |share: f64| format!("{:.1}%", share * 100.0);
        let rows: Vec<Vec<String>> = (curve.iter())
            .filter_map(|at| {
                Some(vec![
                    format!("{:.2}", at.confidence),
                    at.answers.to_string(),
                    percent(at.coverage),
                    percent(at.error?),
                ])
            })
            .collect();
        if !rows.is_empty() {
            render::table(out, &["confidence from", "answers", "coverage", "error"], &rows)?;
        }
        let sure = self.confidences.at(SURE);
        if let Some(error) = sure.error {
            writeln!(out, "confidence {SURE} or more: {} right of {} answers", percent(1.0 - error), sure.answers)?;
        }
        writeln!(out, "{answerability}")?;
        let parts = sets.iter().filter(|_| sets.len() > 1).chain(kinds.iter().filter(|(kind, _)| !kind.is_empty()));
        for (name, tally) in parts {
            writeln!(out, "{}: {tally}", render::harmless(name))?;
        }
        writeln!(out, "all: {all}")
    }
}
