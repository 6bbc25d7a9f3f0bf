//! Trains the planner for dated snapshots.

mod casting;
mod dressing;
mod fit;
mod gate;
mod generate;
mod labelled;
mod play;
mod score;
mod wording;
mod worlds;

use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;
use fastrand::Rng;
use tieout_core::Outcome;
use tieout_plan_history::{Model, Parse, Past, Reading, Sample, Sketch};

use generate::Generator;

type Failure = Box<dyn std::error::Error>;
/// Whether an outcome is the labelled answer, given whether it is a percentage.
type Judge = Arc<dyn Fn(&Outcome, bool) -> bool>;

const COPIES_OF_EACH_WORLD: usize = 4;
const SETS: &str = "questions/training/snapshots-a.jsonl,questions/training/snapshots-b.jsonl,\
    questions/training/snapshots-c.jsonl,questions/blind/snapshots-1.jsonl,questions/blind/snapshots-2.jsonl,\
    questions/blind/snapshots-3.jsonl,questions/training/snapshots-d.jsonl,\
    questions/training/snapshots-e.jsonl,questions/training/snapshots-f.jsonl,\
    questions/training/snapshots-g.jsonl";

/// The planner for dated snapshots
#[derive(Args)]
pub struct Training {
    /// The folder of data sets, with transient/train and snapshots
    #[arg(long)]
    data: PathBuf,
    /// The project's own question sets to learn from
    #[arg(long, value_name = "SET,...", value_delimiter = ',', default_value = SETS)]
    sets: Vec<PathBuf>,
    /// A TransientTables category to learn nothing from
    #[arg(long, value_name = "CATEGORY")]
    leave_out: Vec<String>,
    /// How many questions to generate
    #[arg(long, default_value_t = 66_000)]
    generated: usize,
    /// How many questions the ranker learns from: the labelled ones, and then generated ones
    #[arg(long, default_value_t = 30_000)]
    ranked: usize,
    /// Question sets, or TransientTables folders, to score afterwards
    #[arg(long, value_name = "SET,...", value_delimiter = ',')]
    score: Vec<PathBuf>,
    /// Score the weights at --out without training them again
    #[arg(long, requires = "score")]
    score_only: bool,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    #[arg(long, default_value = "crates/tieout-plan-history/data/weights.bin")]
    out: PathBuf,
    /// Write the questions that were not reached, ranked first or answered rightly to this file
    #[arg(long, value_name = "FILE")]
    misses: Option<PathBuf>,
}

/// A question to learn from.
struct Lesson {
    world: usize,
    text: String,
    /// Latest first.
    past: Vec<Past>,
    target: Target,
    /// Questions of one wording, or labelled ones of one source, share a fold, so that they can be met as new.
    fold: usize,
    sample: Sample,
}

fn sample(parse: &Parse, right: Vec<Sketch>, weight: f32) -> Sample {
    Sample { wording: parse.wording(), previous: parse.previous_sketch(), right, weight }
}

#[derive(Clone)]
enum Target {
    Reading(Reading),
    /// The data cannot answer.
    Lacking,
    /// Only the answer is known. The sample has the sketches of the likeliest readings that give it.
    Answer(Judge),
}

impl Training {
    pub fn run(&self, log: &mut dyn Write) -> Result<(), Failure> {
        let mut misses = Vec::new();
        if !self.score_only {
            std::fs::write(&self.out, self.train(&mut misses, log)?.to_bytes())?;
        }
        let stored = Model::from_bytes(&std::fs::read(&self.out)?);
        let model = Arc::new(stored.ok_or_else(|| format!("{} holds no weights of this version", self.out.display()))?);
        for set in &self.score {
            let score = if set.is_dir() { score::timelines } else { score::set };
            score(set, &model, &mut misses, log)?;
        }
        Ok(self.misses.iter().try_for_each(|path| std::fs::write(path, misses.join("\n")))?)
    }

    fn train(&self, misses: &mut Vec<String>, log: &mut dyn Write) -> Result<Model, Failure> {
        let mut random = Rng::with_seed(self.seed);
        let folder = tempfile::tempdir()?;
        let mut worlds = worlds::invented(folder.path(), COPIES_OF_EACH_WORLD, &mut random)?;
        let invented = worlds.len();
        let sets = [&self.sets[..], &[self.data.join("snapshots/questions.jsonl")]].concat();
        let mut questions = labelled::of_sets(&sets, &mut worlds)?;
        let exports = worlds.len();
        questions.extend(labelled::of_timelines(&self.data.join("transient/train"), &self.leave_out, &mut worlds)?);

        let wordings = wording::Wordings::new();
        let mut generator = Generator { wordings: &wordings, random: &mut random, unreachable: Vec::new() };
        let mut lessons = Vec::new();
        while lessons.len() < self.generated {
            let among = match generator.random.u8(..50) {
                0..8 if exports > invented => invented..exports,
                8..14 if worlds.len() > exports => exports..worlds.len(),
                _ => 0..invented,
            };
            let world = generator.random.usize(among);
            lessons.extend(generator.conversation(&worlds, world));
        }
        misses.extend(generator.unreachable.iter().map(|text| format!("unreachable: {text}")));
        writeln!(log, "generated {} questions; the search did not reach {} more", lessons.len(), misses.len())?;

        let first = fit::quickly(&worlds, &lessons, self.seed);
        let found = labelled::lessons(&worlds, &questions, &first, misses);
        let asked: usize = questions.iter().map(|conversation| conversation.turns.len()).sum();
        writeln!(log, "found a reading for {} of {asked} labelled questions", found.len())?;
        lessons.extend(found);
        let (model, mut held_out) = fit::models(&worlds, &lessons, self.ranked, self.seed, log)?;
        let misses = self.misses.as_ref().map(|_| misses);
        Ok(Model { gate: gate::fit(&worlds, &questions, &mut held_out, self.seed, misses, log)?, ..model })
    }
}
