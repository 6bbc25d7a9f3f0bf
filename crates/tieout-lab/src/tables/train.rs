//! Trains the table planner's ranker and gate.
//!
//! Tables are dealt into folds. Each round puts every question to a model that has not seen its table, which gives
//! hard wrong candidates for the ranker, honest examples for the gate, and a cross-validated score.

use std::path::{Path, PathBuf};
use std::time::Instant;

use rayon::prelude::*;
use tieout_core::SourceError;
use tieout_lang::rank::{Ranker, Settings};
use tieout_plan_tables::Model;

use super::practice::{Harvest, Marks, practise};
use super::syllabus::{Course, courses};
use super::{Lesson, failed};

const FOLDS: usize = 3;
/// How many rankers the finished model has.
const VOTERS: u64 = 3;
/// Smaller weights would double the file and slow the first answer.
const LEAST_WEIGHT: f32 = 0.025;
const RANKER: Settings =
    Settings { epochs: 4, wide_rate: 0.07, deep_rate: 0.01, decay: 2e-3, dropout: 0.15, least_examples: 3, seed: 1 };
const GATE: Settings =
    Settings { epochs: 4, wide_rate: 0.04, deep_rate: 0.02, decay: 4e-3, dropout: 0.05, least_examples: 2, seed: 1 };

#[derive(Debug, clap::Args)]
pub struct Training {
    /// The folder of benchmarks
    #[arg(long)]
    data: PathBuf,
    /// The folder of question sets, whose trained-on.txt lists those to use
    #[arg(long, default_value = "questions")]
    questions: PathBuf,
    /// Where the weights go
    #[arg(long, default_value = "crates/tieout-plan-tables/data/weights.bin")]
    out: PathBuf,
    #[arg(long, default_value_t = 3)]
    rounds: usize,
    /// The share of each large public set to use
    #[arg(long, default_value_t = 0.5)]
    public: f64,
    /// Start from the fold models in this folder and keep them there, with each set's misses
    #[arg(long)]
    resume: Option<PathBuf>,
}

/// The harvest of one lesson, with its course and fold.
type Reaped = (usize, usize, Harvest);

impl Training {
    pub fn run(&self) -> Result<(), SourceError> {
        let started = Instant::now();
        let courses = courses(&self.data, &self.questions, self.public)?;
        let mut models: Vec<Model> = (0..FOLDS).map(|fold| self.resumed(fold)).collect();
        for round in 1..=self.rounds {
            let lessons: Vec<(usize, &Lesson)> =
                courses.iter().enumerate().flat_map(|(at, c)| c.lessons.iter().map(move |l| (at, l))).collect();
            let reap = |(course, lesson): &(usize, &Lesson)| {
                (*course, fold(lesson), practise(&courses[*course], lesson, &models[fold(lesson)]))
            };
            let reaped: Vec<Reaped> = lessons.par_iter().with_max_len(1).map(reap).collect();
            println!("round {round}, cross-validated, after {:.0?}", started.elapsed());
            self.report(&courses, &reaped)?;
            let is_last = round == self.rounds;
            let folds =
                if is_last && self.resume.is_none() { FOLDS..=FOLDS } else { 0..=FOLDS - usize::from(!is_last) };
            models = folds.into_par_iter().map(|left_out| train(&reaped, left_out)).collect();
            if let Some(folder) = &self.resume {
                models
                    .iter()
                    .take(FOLDS)
                    .enumerate()
                    .try_for_each(|(fold, model)| save(model, &folder.join(format!("{fold}.bin"))))?;
            }
        }
        println!("trained in {:.0?}", started.elapsed());
        models.last().map_or(Ok(()), |model| save(model, &self.out))
    }

    fn resumed(&self, fold: usize) -> Model {
        let stored = self.resume.as_ref().and_then(|folder| std::fs::read(folder.join(format!("{fold}.bin"))).ok());
        stored.and_then(|bytes| Model::from_bytes(&bytes)).unwrap_or_default()
    }

    fn report(&self, courses: &[Course], reaped: &[Reaped]) -> Result<(), SourceError> {
        for (index, course) in courses.iter().enumerate() {
            let harvests = || reaped.iter().filter(|(course, ..)| *course == index).map(|(.., harvest)| harvest);
            let mut marks = Marks::default();
            harvests().for_each(|harvest| marks.add(&harvest.marks));
            let share = |count: usize| 100.0 * count as f64 / marks.answerable.max(1) as f64;
            println!(
                "  {:28} oracle {:.1}, ranked first {:.1}; {}",
                course.name,
                share(marks.reachable),
                share(marks.ranked_first),
                marks.verdicts
            );
            if let Some(folder) = &self.resume {
                let misses: Vec<&str> = harvests().flat_map(|harvest| &harvest.misses).map(String::as_str).collect();
                write(&folder.join(format!("{}.misses", course.name.replace('/', "-"))), misses.join("\n").as_bytes())?;
            }
        }
        Ok(())
    }
}

fn fold(lesson: &Lesson) -> usize {
    lesson.name.bytes().map(usize::from).sum::<usize>() % FOLDS
}

/// A model from every fold but one. Leaving out fold `FOLDS` leaves out none.
fn train(reaped: &[Reaped], left_out: usize) -> Model {
    let harvests = || reaped.iter().filter(|(_, fold, _)| *fold != left_out).map(|(.., harvest)| harvest);
    let rankings = harvests().flat_map(|harvest| harvest.rankings.iter().cloned()).collect();
    let voters = if left_out == FOLDS { VOTERS } else { 1 };
    let mut rankers = Ranker::train_assembled(rankings, &RANKER, voters);
    Ranker::pool_wide(&mut rankers, LEAST_WEIGHT * voters as f32);
    Model { rankers, gate: Ranker::train(harvests().flat_map(|harvest| &harvest.doubts), &GATE) }
}

fn save(model: &Model, path: &Path) -> Result<(), SourceError> {
    write(path, &model.to_bytes())
}

fn write(path: &Path, bytes: &[u8]) -> Result<(), SourceError> {
    let made = path.parent().map_or(Ok(()), std::fs::create_dir_all);
    made.and_then(|()| std::fs::write(path, bytes)).map_err(|error| failed(path, error))
}
