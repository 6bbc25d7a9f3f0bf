//! Trains the ranker and the gate of the planner for SEC facts, from conversations with answers but no programs.

mod gate;
mod generate;
mod misses;

use std::error::Error;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustc_hash::FxHashMap;
use tieout_core::{SourceError, Turn};
use tieout_lang::rank::{Example, Ranker, Settings};
use tieout_plan_filings::{Candidate, FilingsPlanner};

use crate::questions::{self, Dialogue, Question};

pub use generate::conversations;

const WEIGHTS: &str = "crates/tieout-plan-filings/data/ranker.bin";
const GATE: &str = "crates/tieout-plan-filings/data/gate.bin";

#[derive(clap::Args)]
pub struct Training {
    /// The folder of data sets
    #[arg(long)]
    data: PathBuf,
    /// How many conversations to generate
    #[arg(long, default_value_t = 42)]
    generated: usize,
    /// Only score these question sets with the present weights, and print each miss with its cause
    #[arg(long, value_name = "SET", num_args = 1..)]
    inspect: Vec<PathBuf>,
}

/// A planner for each list of sources, so that each is read once.
#[derive(Default)]
struct Planners(FxHashMap<Vec<PathBuf>, FilingsPlanner>);

impl Planners {
    fn of(&mut self, sources: &[PathBuf]) -> Result<&FilingsPlanner, SourceError> {
        if !self.0.contains_key(sources) {
            let catalog = Arc::new(tieout_read::read(sources, &Default::default())?);
            let planner = FilingsPlanner::new(&catalog);
            let named = sources.first().map(|source| source.display().to_string()).unwrap_or_default();
            self.0.insert(sources.to_vec(), planner.ok_or_else(|| SourceError::new(named, "it holds no SEC facts"))?);
        }
        Ok(&self.0[sources])
    }

    fn set_ranker(&mut self, ranker: &Ranker) {
        self.0.values_mut().for_each(|planner| planner.set_ranker(ranker.clone()));
    }

    fn set_gate(&mut self, gate: &Ranker) {
        self.0.values_mut().for_each(|planner| planner.set_gate(gate.clone()));
    }
}

impl Training {
    pub fn run(&self) -> Result<(), Box<dyn Error>> {
        let mut planners = Planners::default();
        for set in &self.inspect {
            // The weights on disk may be newer than those built in.
            let dialogues = self.load(set)?;
            for dialogue in &dialogues {
                planners.of(&dialogue.sources)?;
            }
            planners.set_ranker(&Ranker::from_bytes(&std::fs::read(WEIGHTS)?).unwrap_or_default());
            planners.set_gate(&Ranker::from_bytes(&std::fs::read(GATE)?).unwrap_or_default());
            println!("{}: {}", set.display(), misses::score(&planners, &dialogues));
        }
        if !self.inspect.is_empty() {
            return Ok(());
        }
        let dialogues = self.written()?;
        for dialogue in &dialogues {
            planners.of(&dialogue.sources)?;
        }
        planners.set_ranker(&Ranker::default());
        let lessons: Vec<Vec<Example>> =
            dialogues.iter().map(|dialogue| lesson(&planners.0[&dialogue.sources], dialogue)).collect();
        let has_right = lessons.iter().flatten().filter(|example| example.right.contains(&true)).count();
        println!(
            "a right reading was among the candidates in {has_right} of {} turns",
            lessons.iter().flatten().count()
        );
        let generated = self.generated_lessons()?;
        let settings = Settings { epochs: 5, wide_rate: 0.15, decay: 0.01, ..Settings::default() };
        let halves = [0, 1]
            .map(|half| Ranker::train(lessons.iter().skip(1 - half).step_by(2).flatten().chain(&generated), &settings));
        std::fs::write(GATE, gate::fit(&mut planners, &dialogues, &halves).to_bytes())?;
        Ok(std::fs::write(WEIGHTS, Ranker::train(lessons.iter().flatten().chain(&generated), &settings).to_bytes())?)
    }

    fn generated_lessons(&self) -> Result<Vec<Example>, Box<dyn Error>> {
        let sources = [self.data.join("filings/files/2010q1.zip")];
        let catalog = Arc::new(tieout_read::read(&sources, &Default::default())?);
        let (mut planner, filings) =
            FilingsPlanner::new(&catalog).zip(catalog.filings.as_ref()).ok_or("the data set holds no facts")?;
        planner.set_ranker(Ranker::default());
        let dialogues = conversations(&planner, filings, &sources, self.generated, 1);
        // They repeat a few patterns, so each counts for less than a written turn.
        Ok(dialogues
            .iter()
            .flat_map(|dialogue| lesson(&planner, dialogue))
            .map(|example| Example { weight: 0.4, ..example })
            .collect())
    }

    /// The project's own sets name their sources through `../data`.
    fn load(&self, set: &Path) -> Result<Vec<Dialogue>, SourceError> {
        let folder = set.parent().unwrap_or(Path::new(""));
        let mut dialogues = questions::load_over(set, Path::new(""))?;
        for source in dialogues.iter_mut().flat_map(|dialogue| &mut dialogue.sources) {
            *source = source.strip_prefix("../data").map_or_else(|_| folder.join(&source), |rest| self.data.join(rest));
        }
        let is_sec = |source: &PathBuf| {
            source.extension().is_some_and(|kind| kind == "zip")
                || source.to_string_lossy().ends_with("companyfacts.json")
        };
        dialogues.retain(|dialogue| dialogue.sources.iter().all(is_sec));
        Ok(dialogues)
    }

    /// The regression sets, and those of the project's own that `trained-on.txt` lists.
    fn written(&self) -> Result<Vec<Dialogue>, Box<dyn Error>> {
        let mut sets = vec![self.data.join("filings/questions.jsonl"), self.data.join("desk/questions.jsonl")];
        let listed = std::fs::read_to_string("questions/trained-on.txt")?;
        let own = tieout_lang::data_lines(&listed).filter(|name| name.contains("filings-"));
        sets.extend(own.map(|name| Path::new("questions").join(name)));
        Ok(sets.iter().map(|set| self.load(set)).collect::<Result<Vec<_>, _>>()?.concat())
    }
}

fn is_right(candidate: &Candidate, question: &Question) -> bool {
    match &candidate.outcome {
        Some(outcome) => question.accepts(&outcome.to_json(), 1.0, false),
        None => candidate.refusal.is_some() && question.expect.is_null(),
    }
}

/// An example for each turn. The conversation goes on from a right reading, where there is one.
fn lesson(planner: &FilingsPlanner, dialogue: &Dialogue) -> Vec<Example> {
    let mut history = Vec::new();
    let example = |question: &Question| {
        let ranked = planner.candidates(&question.q, &history);
        // Whether an unknown word leaves no answer is for the gate to learn.
        let is_lost = question.expect.is_null() && ranked.iter().any(|(candidate, _)| candidate.stumble.is_some());
        let right: Vec<bool> = ranked.iter().map(|(candidate, _)| !is_lost && is_right(candidate, question)).collect();
        let followed = ranked.get(right.iter().position(|right| *right).unwrap_or(0)).filter(|_| !is_lost);
        let plan = followed.and_then(|(candidate, _)| planner.plan(candidate, 1.0));
        history.push(Turn { question: question.q.clone(), plan, outcome: None });
        Example {
            candidates: ranked.into_iter().map(|(candidate, _)| candidate.features).collect(),
            right,
            weight: 1.0,
        }
    };
    dialogue.turns.iter().map(example).collect()
}
