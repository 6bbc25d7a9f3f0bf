//! The trained weights, and the ranking of a question's readings by them.

use std::sync::LazyLock;

use tieout_lang::rank::{Assembly, Ranker, softmax};

use crate::judge::{self, Chances};
use crate::scene::Scene;
use crate::search::{Breadth, Search};
use crate::{Answer, Calc, FigureId, Index, Units};

/// Names the stored form and its version.
const MAGIC: &[u8; 8] = b"tierepo1";
const MOST_READINGS: usize = 5;
/// A reading rivals another from this share of its chance on.
const RIVALLING: f32 = 0.15;

#[derive(Debug, Clone, Default)]
pub struct Model {
    pub(crate) retrievers: Vec<Ranker>,
    pub(crate) rankers: Vec<Ranker>,
    pub(crate) judges: Vec<Ranker>,
}

/// One way to read a question, with the chance of all the ways that give its answer.
#[derive(Debug, Clone)]
pub struct Reading {
    pub calc: Calc,
    pub chance: f32,
    pub(crate) candidate: usize,
}

/// What the model makes of a question.
#[derive(Debug, Clone, Default)]
pub struct Ranking {
    /// Best first, each with a different answer.
    pub readings: Vec<Reading>,
    /// The figures that the retriever scored, best first.
    pub retrieved: Vec<FigureId>,
    /// The chance that the first reading is right, and that the report has no answer.
    pub chances: Chances,
}

impl Model {
    /// The weights that ship with tieout.
    pub fn embedded() -> &'static Model {
        static MODEL: LazyLock<Model> =
            LazyLock::new(|| Model::from_bytes(include_bytes!("../data/weights.bin")).unwrap_or_default());
        &MODEL
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = MAGIC.to_vec();
        for rankers in [&self.retrievers, &self.rankers, &self.judges] {
            bytes.push(rankers.len() as u8);
            for stored in rankers.iter().map(Ranker::to_bytes) {
                bytes.extend((stored.len() as u32).to_le_bytes());
                bytes.extend(stored);
            }
        }
        bytes
    }

    /// `None` if the bytes are not a stored model.
    pub fn from_bytes(bytes: &[u8]) -> Option<Model> {
        fn ranker(rest: &mut &[u8]) -> Option<Ranker> {
            let length = u32::from_le_bytes(rest.split_off(..4)?.try_into().ok()?);
            Ranker::from_bytes(rest.split_off(..length as usize)?)
        }
        let mut rest = bytes.strip_prefix(MAGIC)?;
        let mut rankers = || (0..*rest.split_off_first()?).map(|_| ranker(&mut rest)).collect::<Option<Vec<_>>>();
        Some(Model { retrievers: rankers()?, rankers: rankers()?, judges: rankers()? })
    }

    pub(crate) fn rank(&self, scene: &Scene) -> Ranking {
        let chances = retrieve(&self.retrievers, scene);
        let search = Search::new(scene, &chances, Breadth::USUAL);
        let readings = readings(&self.rankers, &search, &search.assembly());
        let mut order: Vec<usize> = (0..chances.len()).collect();
        order.sort_by(|a, b| chances[*b].total_cmp(&chances[*a]));
        Ranking {
            chances: judge::chances(&self.judges, &search, &readings),
            retrieved: order.into_iter().map(|at| scene.links[at].id).collect(),
            readings,
        }
    }
}

fn probabilities(rankers: &[Ranker], assembly: &Assembly, count: usize) -> Vec<f32> {
    let mut mean = vec![0.0; count];
    for ranker in rankers {
        mean.iter_mut().zip(ranker.scores(assembly)).for_each(|(mean, score)| *mean += score / rankers.len() as f32);
    }
    softmax(&mean)
}

/// For each link, the logarithm of its chance.
pub(crate) fn retrieve(retrievers: &[Ranker], scene: &Scene) -> Vec<f32> {
    let chances = probabilities(retrievers, &scene.retrieval(0..scene.links.len()), scene.links.len());
    chances.into_iter().map(|chance| chance.max(1e-12).ln()).collect()
}

pub(crate) fn readings(rankers: &[Ranker], search: &Search, assembly: &Assembly) -> Vec<Reading> {
    let chances = probabilities(rankers, assembly, search.candidates.len());
    let mut order: Vec<usize> = (0..chances.len()).filter(|at| chances[*at] > 1e-4).collect();
    order.sort_by(|a, b| chances[*b].total_cmp(&chances[*a]));
    let mut found: Vec<(Answer, Reading)> = Vec::new();
    for candidate in order.into_iter().take(40) {
        let calc = &search.candidates[candidate].calc;
        let Some(answer) = calc.answer(search.scene.index, Units::Base) else { continue };
        match found.iter_mut().find(|(other, _)| is_same(other, &answer)) {
            Some((_, reading)) => reading.chance += chances[candidate],
            None => found.push((answer, Reading { calc: calc.clone(), chance: chances[candidate], candidate })),
        }
    }
    if search.scene.index.is_whole() {
        yield_to_exact(search.scene.index, &mut found);
    }
    found.sort_by(|a, b| b.1.chance.total_cmp(&a.1.chance));
    found.into_iter().take(MOST_READINGS).map(|(_, reading)| reading).collect()
}

/// A printed "up 11%" gives its chance to a likely calculation that rounds to it.
fn yield_to_exact(index: &Index, found: &mut Vec<(Answer, Reading)>) {
    let is_printed = |calc: &Calc| calc.as_figure().filter(|id| index.figures[*id].formula.is_none());
    for at in (0..found.len()).rev() {
        let Some(printed) = is_printed(&found[at].1.calc).map(|id| &index.figures[id]).filter(|it| it.is_percent())
        else {
            continue;
        };
        let chance = found[at].1.chance;
        let exact = found.iter_mut().find(|(answer, reading)| {
    let rounds = matches!(answer, Answer::Number(value) if (value - printed.value).abs() <= printed.step().min(0.01) / 2.0);
    rounds && is_printed(&reading.calc).is_none() && reading.chance > chance * RIVALLING
  });
        if let Some((_, exact)) = exact {
            exact.chance += chance;
            found.remove(at);
        }
    }
}

fn is_same(a: &Answer, b: &Answer) -> bool {
    match (a, b) {
        (Answer::Number(a), Answer::Number(b)) => (a - b).abs() <= a.abs() * 1e-9,
        _ => a == b,
    }
}
