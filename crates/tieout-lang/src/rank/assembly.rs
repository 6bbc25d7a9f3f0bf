//! Candidates assembled from shared parts, so that a thousand programs over ten operands stay cheap to score and train.

use super::train::Trainer;
use super::{Features, Partial, Ranker, Settings};

/// Some features that several candidates may have.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Part(u32);

/// The candidates for one question. A candidate has the features of all its parts.
#[derive(Debug, Clone, Default)]
pub struct Assembly {
    features: Vec<(u32, f32)>,
    part_ends: Vec<u32>,
    members: Vec<Part>,
    candidate_ends: Vec<u32>,
}

/// An assembly to learn from.
#[derive(Debug, Clone)]
pub struct Assembled {
    pub candidates: Assembly,
    pub right: Vec<bool>,
    pub weight: f32,
}

fn slice<'a, T>(items: &'a [T], ends: &[u32], index: usize) -> &'a [T] {
    &items[index.checked_sub(1).map_or(0, |before| ends[before] as usize)..ends[index] as usize]
}

impl Assembly {
    /// Makes a part of the features, and leaves them empty for the next.
    pub fn part(&mut self, features: &mut Features) -> Part {
        self.features.append(&mut features.0);
        self.part_ends.push(self.features.len() as u32);
        Part(self.part_ends.len() as u32 - 1)
    }

    pub fn candidate(&mut self, parts: &[Part]) {
        self.members.extend_from_slice(parts);
        self.candidate_ends.push(self.members.len() as u32);
    }

    fn features_of(&self, part: usize) -> impl Iterator<Item = (u32, f32)> {
        slice(&self.features, &self.part_ends, part).iter().copied()
    }

    fn parts_of(&self, candidate: usize) -> impl Iterator<Item = usize> {
        slice(&self.members, &self.candidate_ends, candidate).iter().map(|part| part.0 as usize)
    }

    /// The sums of each candidate, from those of each part.
    fn sums(&self, of_part: impl Fn(usize) -> Partial) -> Vec<Partial> {
        let parts: Vec<Partial> = (0..self.part_ends.len()).map(of_part).collect();
        let sum = |candidate| self.parts_of(candidate).fold(Partial::default(), |sum, part| sum.plus(&parts[part]));
        (0..self.candidate_ends.len()).map(sum).collect()
    }

    /// Replaces each feature's name with its position in the weights, and drops those that have none.
    fn locate(&mut self, ranker: &Ranker) {
        let (mut read, mut kept) = (0, 0);
        for end in &mut self.part_ends {
            for at in read..*end as usize {
                let (id, value) = self.features[at];
                if let Some(position) = ranker.positions.get(&id) {
                    self.features[kept] = (*position, value);
                    kept += 1;
                }
            }
            read = std::mem::replace(end, kept as u32) as usize;
        }
        self.features.truncate(kept);
    }
}

impl Ranker {
    pub fn scores(&self, assembly: &Assembly) -> Vec<f32> {
        let locate = |(id, value): (u32, f32)| Some((*self.positions.get(&id)?, value));
        let sums = assembly.sums(|part| self.sum(assembly.features_of(part).filter_map(locate)));
        sums.iter().map(|sum| self.finish(sum)).collect()
    }

    /// Trains a ranker for each of `count` seeds. The mean of their scores is steadier than any one.
    pub fn train_assembled(mut examples: Vec<Assembled>, settings: &Settings, count: u64) -> Vec<Ranker> {
        examples.retain(|example| example.right.contains(&true) && example.right.contains(&false));
        let seeded: Vec<Settings> = (0..count).map(|n| Settings { seed: settings.seed + n, ..*settings }).collect();
        let features = || examples.iter().map(|example| example.candidates.features.iter());
        let trainers: Vec<Trainer> = seeded.iter().map(|settings| Trainer::new(features(), settings)).collect();
        if let Some(trainer) = trainers.first() {
            // Positions do not depend on the seed.
            examples.iter_mut().for_each(|example| example.candidates.locate(&trainer.ranker));
        }
        let train = |mut trainer: Trainer| {
            for _ in 0..settings.epochs {
                trainer.random.shuffle(&mut examples);
                examples.iter().for_each(|example| trainer.step_assembled(example));
            }
            trainer.ranker
        };
        trainers.into_iter().map(train).collect()
    }
}

impl Trainer<'_> {
    fn step_assembled(&mut self, example: &Assembled) {
        let (assembly, kept) = (&example.candidates, self.mask());
        let sums = assembly.sums(|part| self.ranker.sum(assembly.features_of(part).filter(kept)));
        let mut by_part: Vec<Option<Partial>> = vec![None; assembly.part_ends.len()];
        for (candidate, gradient) in self.gradients(&sums, &example.right, example.weight) {
            for part in assembly.parts_of(candidate) {
                by_part[part] = Some(by_part[part].map_or(gradient, |sum| sum.plus(&gradient)));
            }
        }
        for (part, gradient) in by_part.iter().enumerate() {
            if let Some(gradient) = gradient {
                self.accumulate(assembly.features_of(part).filter(kept), gradient);
            }
        }
        self.apply();
    }
}
