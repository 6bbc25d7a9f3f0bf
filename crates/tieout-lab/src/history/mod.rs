//! Trains the planner for dated snapshots.

mod casting;
mod fit;
mod generate;
mod labelled;
mod wording;
mod worlds;

use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;
use fastrand::Rng;
use tieout_core::Outcome;
use tieout_plan_history::{Past, Reading, Sketch};

use generate::Generator;

type Failure = Box<dyn std::error::Error>;
/// Whether an outcome is the labelled answer, given whether it is a percentage.
type Judge = Arc<dyn Fn(&Outcome, bool) -> bool>;

const COPIES_OF_EACH_WORLD: usize = 4;

/// The planner for dated snapshots
#[derive(Args)]
pub struct Training {
    /// The folder of benchmarks, with transient/train
    #[arg(long)]
    data: PathBuf,
    /// Question sets to learn from as well
    #[arg(long, value_name = "SET,...", value_delimiter = ',')]
    sets: Vec<PathBuf>,
    /// A TransientTables category to learn nothing from
    #[arg(long, value_name = "CATEGORY")]
    leave_out: Vec<String>,
    /// How many questions to generate
    #[arg(long, default_value_t = 16_000)]
    generated: usize,
    #[arg(long, default_value_t = 1)]
    seed: u64,
    #[arg(long, default_value = "crates/tieout-plan-history/data/weights.bin")]
    out: PathBuf,
    /// Write the training questions for which no right reading was found, or ranked first, to this file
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
    /// Questions of one wording share a fold, so that the ranker meets the sketch model as new wording would.
    fold: usize,
    weight: f32,
}

#[derive(Clone)]
enum Target {
    Reading(Reading),
    /// The data cannot answer. The question may still have a sketch.
    Lacking(Option<Sketch>),
    /// Only the answer is known, with the sketches of the likeliest readings that give it.
    Answer(Judge, Vec<Sketch>),
}

impl Training {
    pub fn run(&self, log: &mut dyn Write) -> Result<(), Failure> {
        let mut random = Rng::with_seed(self.seed);
        let folder = tempfile::tempdir()?;
        let mut worlds = worlds::invented(folder.path(), COPIES_OF_EACH_WORLD, &mut random)?;
        let invented = worlds.len();
        let mut questions = labelled::of_sets(&self.sets, &mut worlds)?;
        let exports = worlds.len();
        questions.extend(labelled::of_timelines(&self.data.join("transient/train"), &self.leave_out, &mut worlds)?);

        let wordings = wording::Wordings::new();
        let mut generator = Generator { wordings: &wordings, random: &mut random, unreachable: Vec::new() };
        let mut lessons = Vec::new();
        while lessons.len() < self.generated {
            let among = match generator.random.u8(..50) {
                0 if exports > invented => invented..exports,
                1..10 if worlds.len() > exports => exports..worlds.len(),
                _ => 0..invented,
            };
            let world = generator.random.usize(among);
            lessons.extend(generator.conversation(&worlds, world));
        }
        let mut misses: Vec<String> = generator.unreachable.iter().map(|text| format!("unreachable: {text}")).collect();
        writeln!(log, "generated {} questions; the search did not reach {} more", lessons.len(), misses.len())?;

        let first = fit::quickly(&worlds, &lessons, self.seed);
        let found = labelled::lessons(&worlds, &questions, &first, &mut misses);
        let asked: usize = questions.iter().map(|conversation| conversation.turns.len()).sum();
        writeln!(log, "found a reading for {} of {asked} labelled questions", found.len())?;
        lessons.extend(found);
        let model = fit::model(&worlds, &lessons, self.seed, log)?;
        std::fs::write(&self.out, model.to_bytes())?;
        self.misses.iter().try_for_each(|path| std::fs::write(path, misses.join("\n")))?;
        Ok(())
    }
}
