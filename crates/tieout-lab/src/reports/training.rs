//! The command that trains the report planner, and scores it on what it was not trained on.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use clap::Args;
use fastrand::Rng;
use tieout_core::SourceError;
use tieout_plan_reports::train::{Course, Plan, strangers, train};
use tieout_plan_reports::{Index, Model};

use super::courses::{index_of, of_record, tatqa};
use super::generate::generate;
use super::hash;
use super::pages::{Benchmark, Record, load};
use super::simulate::simulate;
use super::trial::Trial;
use super::written::{self, Written};

/// A blind batch joins once its first score is recorded.
const TRAINED_ON: [&str; 4] = [
    "questions/training",
    "questions/blind/reports-1.jsonl",
    "questions/blind/reports-2.jsonl",
    "questions/blind/reports-3.jsonl",
];
const CONVERSATIONS_PER_REPORT: usize = 240;
/// One page in this many gets simulated conversations, or generated ones.
const SIMULATED: u64 = 3;
const GENERATED: u64 = 3;
/// At most this many records of a training split are scored for their misses.
const TRIED_RECORDS: usize = 2100;

/// Train the planner for financial reports
#[derive(Debug, Args)]
pub struct TrainReports {
    /// The folder that holds convfinqa, finqa, tatqa and the reports that the question sets name
    #[arg(long)]
    data: PathBuf,
    /// Question sets over whole reports, or folders of them, besides those of the project
    #[arg(long)]
    questions: Vec<PathBuf>,
    #[arg(long, default_value = "crates/tieout-plan-reports/data/weights.bin")]
    out: PathBuf,
    /// How many rankers train on everything. With 0, training is quicker and a little worse
    #[arg(long, default_value_t = Plan::default().rankers)]
    rankers: u64,
    /// Leave these sources of questions out
    #[arg(long, value_delimiter = ',', value_parser = ["convfinqa", "finqa", "tatqa", "simulated", "generated", "written"])]
    without: Vec<String>,
    /// Do not train: only score the weights in --out. Those of `--rankers 0` can still be scored by halves
    #[arg(long)]
    no_training: bool,
    /// Score on the dev splits
    #[arg(long)]
    dev: bool,
    /// Score on the reports of these question sets
    #[arg(long, value_name = "SET")]
    score: Vec<PathBuf>,
    /// Write the misses of --score, and of each half of the training data under the other's weights, to this file
    #[arg(long)]
    misses: Option<PathBuf>,
}

type Pages = BTreeMap<String, Arc<Index>>;

/// The training splits with their pages, and the question sets with their reports.
struct Material {
    dialogues: Vec<Record>,
    singles: Vec<Record>,
    pages: Pages,
    written: Vec<Written>,
}

impl Material {
    /// Scores each half under the other's weights.
    fn cross_validate(&self, strangers: [Model; 2], trial: &mut Trial) {
        let strangers = strangers.map(Arc::new);
        for (benchmark, records) in [(Benchmark::ConvFinQa, &self.dialogues), (Benchmark::FinQa, &self.singles)] {
            let pages = records.iter().step_by(records.len() / TRIED_RECORDS + 1).map(|record| {
                let page = &record.page.filename;
                (record, self.pages[page].clone(), &strangers[hash(page) as usize % 2])
            });
            println!("{} train, by halves\n{}\n", benchmark.name(), trial.pages(benchmark, pages));
        }
        println!("whole reports, by halves\n{}\n", trial.reports(self.written.iter().zip(strangers.iter().cycle())));
    }
}

impl TrainReports {
    pub fn run(self) -> Result<(), SourceError> {
        let mut trial = Trial::default();
        let halves = if self.no_training { None } else { Some(self.train()?) };
        let failed = |problem: &dyn Display| SourceError::new(self.out.display().to_string(), problem);
        let bytes = std::fs::read(&self.out).map_err(|error| failed(&error))?;
        let model = Arc::new(Model::from_bytes(&bytes).ok_or_else(|| failed(&"it holds no report planner's weights"))?);
        match halves {
            _ if self.misses.is_none() => {}
            Some((material, halves)) => {
                strangers(&halves).into_iter().for_each(|it| material.cross_validate(it, &mut trial))
            }
            None => {
                if let Some(strangers) = strangers(&model) {
                    self.material()?.cross_validate(strangers, &mut trial);
                }
            }
        }
        for benchmark in [Benchmark::ConvFinQa, Benchmark::FinQa].into_iter().filter(|_| self.dev) {
            let records = load(&self.data.join(benchmark.name()).join("dev.json"), benchmark)?;
            let pages = records.iter().map(|record| (record, index_of(record.page.report()), &model));
            // Nobody is to read the misses of a dev split.
            println!("{} dev\n{}\n", benchmark.name(), Trial::default().pages(benchmark, pages));
        }
        for set in &self.score {
            let reports = written::load(std::slice::from_ref(set), &self.data)?;
            println!("{}\n{}\n", set.display(), trial.reports(reports.iter().map(|report| (report, &model))));
        }
        self.misses.iter().try_for_each(|path| write(path, trial.misses.as_bytes()))
    }

    fn material(&self) -> Result<Material, SourceError> {
        let dialogues = load(&self.data.join("convfinqa/train.json"), Benchmark::ConvFinQa)?;
        let singles = load(&self.data.join("finqa/train.json"), Benchmark::FinQa)?;
        let mut pages = Pages::new();
        for record in dialogues.iter().chain(&singles) {
            pages.entry(record.page.filename.clone()).or_insert_with(|| index_of(record.page.report()));
        }
        let paths = TRAINED_ON.iter().map(Path::new).chain(self.questions.iter().map(PathBuf::as_path));
        let sets: Vec<PathBuf> = paths.flat_map(sets).collect();
        Ok(Material { dialogues, singles, pages, written: written::load(&sets, &self.data)? })
    }

    /// Writes the weights, and gives those of the halves.
    fn train(&self) -> Result<(Material, Model), SourceError> {
        let start = Instant::now();
        let progress = |stage: &str| eprintln!("{:>5.0}s {stage}", start.elapsed().as_secs_f64());
        let material = self.material()?;
        progress(&format!("read {} pages and {} reports", material.pages.len(), material.written.len()));
        let mut courses = self.page_courses(&material)?;
        courses.extend(self.report_courses(&material.written));
        progress(&format!("made {} conversations", courses.len()));
        let trained = train(&courses, &Plan { rankers: self.rankers, ..Plan::default() }, &progress);
        let bytes = trained.model.to_bytes();
        write(&self.out, &bytes)?;
        progress(&format!("wrote {} bytes to {}", bytes.len(), self.out.display()));
        Ok((material, trained.halves))
    }

    fn uses(&self, part: &str) -> bool {
        self.without.iter().all(|name| name != part)
    }

    fn page_courses(&self, material: &Material) -> Result<Vec<Course>, SourceError> {
        let Material { dialogues, singles, pages, .. } = material;
        let mut random = Rng::with_seed(1);
        let mut courses = Vec::new();
        for (_, records) in
            [("convfinqa", dialogues), ("finqa", singles)].into_iter().filter(|(name, _)| self.uses(name))
        {
            courses.extend(records.iter().map(|record| of_record(&pages[&record.page.filename], record)));
        }
        let mut by_page: BTreeMap<&str, Vec<&Record>> = BTreeMap::new();
        for record in singles.iter().filter(|_| self.uses("simulated")) {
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
        for (group, report) in (0..).zip(written) {
            if self.uses("generated") {
                let count = CONVERSATIONS_PER_REPORT.min(report.index.figures.len() / 2);
                courses.extend(generate(&report.index, count, group, &mut random));
            }
            courses.extend(report.courses(group).filter(|_| self.uses("written")));
        }
        courses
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
