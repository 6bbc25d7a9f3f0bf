//! The command that trains the report planner, and scores it on what it was not trained on.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use clap::Args;
use fastrand::Rng;
use tieout_core::{Outcome, Planner, SourceError, Turn};
use tieout_plan_reports::train::{Course, Plan, is_reachable, train};
use tieout_plan_reports::{Earlier, Index, Memory, Model, ReportPlanner, Units};

use super::courses::{answer_json, index_of, lesson, of_dialogue, of_record, tatqa};
use super::pages::{Benchmark, Record, load};
use super::{Scores, converse, generate, hash, simulate};
use crate::questions::{self, Dialogue, Tally, Verdict};

const CONVERSATIONS_PER_REPORT: usize = 260;
/// One page in this many is held out, gets simulated conversations, or gets generated ones.
const HELD_OUT: u64 = 5;
const SIMULATED: u64 = 3;
const GENERATED: u64 = 3;

/// Train the planner for financial reports
#[derive(Debug, Args)]
pub struct TrainReports {
    /// The folder that holds convfinqa, finqa, tatqa and the reports that the question sets name
    #[arg(long)]
    data: PathBuf,
    /// Question sets over whole reports
    #[arg(long, default_value = "questions/training")]
    questions: Vec<PathBuf>,
    #[arg(long, default_value = "crates/tieout-plan-reports/data/weights.bin")]
    out: PathBuf,
    /// Keep a fifth of the training pages and a third of the reports out, and score on them
    #[arg(long)]
    hold_out: bool,
    /// Do not train: score the weights in --out
    #[arg(long)]
    no_training: bool,
    /// Score on the dev splits too
    #[arg(long)]
    dev: bool,
    /// Score on these question sets too
    #[arg(long, value_name = "SET")]
    score: Vec<PathBuf>,
    /// Write the misses, other than those of the dev splits, to this file
    #[arg(long)]
    misses: Option<PathBuf>,
    /// Train only on these
    #[arg(long, value_delimiter = ',', default_value = "convfinqa,finqa,tatqa,simulated,generated,written,judge")]
    only: Vec<String>,
    #[arg(long, default_value_t = Plan::default().ranker.epochs)]
    epochs: usize,
    #[arg(long, default_value_t = Plan::default().ranker.wide_rate)]
    wide_rate: f32,
    #[arg(long, default_value_t = Plan::default().ranker.deep_rate)]
    deep_rate: f32,
    /// How many rankers vote
    #[arg(long, default_value_t = Plan::default().rankers)]
    rankers: u64,
}

type Pages = BTreeMap<String, Arc<Index>>;

/// A whole report, with the questions written for it.
struct Written {
    index: Arc<Index>,
    dialogues: Vec<Dialogue>,
}

impl TrainReports {
    pub fn run(self) -> Result<(), SourceError> {
        let start = Instant::now();
        let progress = |stage: &str| eprintln!("{:>5.0}s {stage}", start.elapsed().as_secs_f64());
        let dialogues = load(&self.data.join("convfinqa/train.json"), Benchmark::ConvFinQa)?;
        let singles = load(&self.data.join("finqa/train.json"), Benchmark::FinQa)?;
        let mut pages = Pages::new();
        for record in dialogues.iter().chain(&singles) {
            pages.entry(record.page.filename.clone()).or_insert_with(|| index_of(record.page.report()));
        }
        let written = if self.uses("written") || self.uses("generated") { self.written()? } else { Vec::new() };
        progress(&format!("read {} pages and {} reports", pages.len(), written.len()));
        let mut courses = self.page_courses(&pages, &dialogues, &singles)?;
        courses.extend(self.report_courses(&written));
        progress(&format!("made {} conversations", courses.len()));
        let mut plan = Plan { rankers: self.rankers, with_judge: self.uses("judge"), ..Plan::default() };
        (plan.ranker.epochs, plan.ranker.wide_rate, plan.ranker.deep_rate) =
            (self.epochs, self.wide_rate, self.deep_rate);
        let bytes = train(&courses, &plan, &progress).to_bytes();
        write(&self.out, &bytes)?;
        if let Some(model) = Model::from_bytes(&bytes).filter(|_| self.hold_out).map(Arc::new) {
            let mut misses = String::new();
            self.score_pages(Benchmark::ConvFinQa, &dialogues, &pages, &model, &mut misses);
            self.score_pages(Benchmark::FinQa, &singles, &pages, &model, &mut misses);
            let held = written.iter().enumerate().filter(|(number, _)| self.holds_out_report(*number));
            held.for_each(|(_, report)| score_report(report, &model, &mut misses));
            self.misses.iter().try_for_each(|path| write(path, misses.as_bytes()))?;
        }
        progress(&format!("wrote {} bytes to {}", bytes.len(), self.out.display()));
        Ok(())
    }

    fn uses(&self, part: &str) -> bool {
        self.only.iter().any(|name| name == part)
    }

    fn holds_out(&self, record: &Record) -> bool {
        self.hold_out && (hash(&record.page.filename) / 2).is_multiple_of(HELD_OUT)
    }

    fn holds_out_report(&self, number: usize) -> bool {
        self.hold_out && number % 3 == 1
    }

    fn page_courses(
        &self,
        pages: &Pages,
        dialogues: &[Record],
        singles: &[Record],
    ) -> Result<Vec<Course>, SourceError> {
        let mut random = Rng::with_seed(1);
        let mut courses = Vec::new();
        for (_, records) in
            [("convfinqa", dialogues), ("finqa", singles)].into_iter().filter(|(name, _)| self.uses(name))
        {
            let kept = records.iter().filter(|record| !self.holds_out(record));
            courses.extend(kept.map(|record| of_record(&pages[&record.page.filename], record)));
        }
        let mut by_page: BTreeMap<&str, Vec<&Record>> = BTreeMap::new();
        for record in singles.iter().filter(|record| self.uses("simulated") && !self.holds_out(record)) {
            by_page.entry(&record.page.filename).or_default().push(record);
        }
        for (page, mut records) in by_page.into_iter().filter(|(page, _)| (hash(page) / 64).is_multiple_of(SIMULATED)) {
            random.shuffle(&mut records);
            records.truncate(random.usize(1..=2));
            courses.extend(simulate(&pages[page], &records, &mut random));
        }
        if self.uses("tatqa") {
            for page in tatqa(&self.data.join("tatqa/tatqa_dataset_train.json"))? {
                if self.uses("generated") && (page.group / 2).is_multiple_of(GENERATED) {
                    courses.extend(generate(&page.index, 1, page.group, &mut random));
                }
                // Its questions stand alone.
                courses
                    .extend(page.lessons.iter().map(|lesson| Course { lessons: vec![lesson.clone()], ..page.clone() }));
            }
        }
        Ok(courses)
    }

    fn report_courses(&self, written: &[Written]) -> Vec<Course> {
        let mut random = Rng::with_seed(2);
        let mut courses = Vec::new();
        let kept = written.iter().enumerate().filter(|(number, _)| !self.holds_out_report(*number));
        for (group, (_, report)) in (0..).zip(kept) {
            if self.uses("generated") {
                let count = CONVERSATIONS_PER_REPORT.min(report.index.figures.len() / 2);
                courses.extend(generate(&report.index, count, group, &mut random));
            }
            let dialogues = report.dialogues.iter().filter(|_| self.uses("written"));
            courses.extend(dialogues.map(|dialogue| of_dialogue(&report.index, dialogue, group)));
        }
        courses
    }

    /// The conversations of every `reports-*.jsonl`, by the report that they are about.
    fn written(&self) -> Result<Vec<Written>, SourceError> {
        let mut by_source: BTreeMap<Vec<PathBuf>, Vec<Dialogue>> = BTreeMap::new();
        for path in self.questions.iter().flat_map(|path| sets(path)) {
            for mut dialogue in questions::load_over(&path, Path::new(""))? {
                let resolve = |source: &PathBuf| match source.strip_prefix("../data") {
                    Ok(inside) => self.data.join(inside),
                    Err(_) => path.with_file_name(source),
                };
                dialogue.sources = dialogue.sources.iter().map(resolve).collect();
                by_source.entry(dialogue.sources.clone()).or_default().push(dialogue);
            }
        }
        let mut written = Vec::new();
        for (sources, dialogues) in by_source {
            let reports = tieout_read::read(&sources, &Default::default())?.reports;
            written.extend((!reports.is_empty()).then(|| Written { index: Arc::new(Index::new(reports)), dialogues }));
        }
        Ok(written)
    }

    fn score_pages(&self, name: Benchmark, records: &[Record], pages: &Pages, model: &Arc<Model>, misses: &mut String) {
        let (mut scores, mut reachable, mut turns) = (Scores::default(), 0, 0);
        for record in records.iter().filter(|record| self.holds_out(record)) {
            let index = &pages[&record.page.filename];
            let held = converse(record, index, Some(model), false);
            let marks = scores.add(record, &held, name);
            let mut history = Vec::new();
            for ((turn, mark), Turn { plan, .. }) in record.turns.iter().zip(&marks).zip(&held) {
                let lesson = lesson(index, record, turn);
                let is_reachable = mark.is_right || is_reachable(model, index, &lesson, &history);
                (reachable, turns) = (reachable + usize::from(is_reachable), turns + 1);
                if marks.iter().any(|mark| !mark.is_right) {
                    let verdict = if mark.is_right {
                        "right"
                    } else if is_reachable {
                        "MISRANKED"
                    } else {
                        "UNREACHED"
                    };
                    let (got, wanted) =
                        (plan.as_ref().map(|plan| &plan.program), lesson.calc.as_ref().map(|calc| calc.program(index)));
                    let _ = writeln!(
                        misses,
                        "{name:?} {verdict} {}: {} | want {} | got {}",
                        record.id, turn.question, turn.program, mark.program
                    );
                    if let Some((got, wanted)) = got.zip(wanted).filter(|_| !mark.is_right) {
                        let _ = writeln!(misses, "    want {}\n    got  {}", wanted.text, got.text);
                    }
                }
                history.push(Earlier { question: turn.question.clone(), calc: lesson.calc });
            }
        }
        println!(
            "{name:?}, held out of train\n{scores}\na right program was a candidate: {:.1}\n",
            100.0 * reachable as f64 / turns as f64
        );
    }
}

fn sets(path: &Path) -> Vec<PathBuf> {
    let Ok(entries) = std::fs::read_dir(path) else { return vec![path.into()] };
    let is_set = |path: &PathBuf| path.file_name().is_some_and(|name| name.to_string_lossy().starts_with("reports-"));
    let mut sets: Vec<PathBuf> = entries.flatten().map(|entry| entry.path()).filter(is_set).collect();
    sets.sort();
    sets
}

fn write(path: &Path, bytes: &[u8]) -> Result<(), SourceError> {
    std::fs::write(path, bytes).map_err(|error| SourceError::new(path.display().to_string(), error))
}

/// Scores a report's questions without the engine, deciding as `ask` does.
fn score_report(report: &Written, model: &Arc<Model>, misses: &mut String) {
    let planner = ReportPlanner::over(report.index.clone(), Some(model.clone()));
    let mut tally = Tally::default();
    for dialogue in &report.dialogues {
        let mut history: Vec<Turn> = Vec::new();
        for turn in &dialogue.turns {
            let proposal = planner.propose(&turn.q, &history);
            let plan = proposal.plans.into_iter().next();
            let answer =
                plan.as_ref().and_then(|plan| plan.remembered::<Memory>()?.calc.answer(&report.index, Units::Base));
            let value = answer.as_ref().map(answer_json).unwrap_or_default();
            let is_answered = proposal.refusal.is_none() && plan.as_ref().is_some_and(|plan| plan.confidence >= 0.5);
            let status = if is_answered {
                "answered"
            } else if proposal.refusal.is_some() {
                "unanswerable"
            } else {
                "unsure"
            };
            let verdict = turn.judge(&serde_json::json!({"status": status, "answer": {"value": value}}));
            tally.add(verdict);
            let reading = plan.as_ref().filter(|_| verdict != Verdict::Right).map(|plan| {
                format!(" | want {} | {status} {:.2} {value} | {}", turn.expect, plan.confidence, plan.program.text)
            });
            let _ = writeln!(misses, "report {verdict} {}: {}{}", dialogue.id, turn.q, reading.unwrap_or_default());
            history.push(Turn { question: turn.q.clone(), plan, outcome: is_answered.then(Outcome::default) });
        }
    }
    println!("{}, held out: {tally}", report.index.reports[0].name);
}
