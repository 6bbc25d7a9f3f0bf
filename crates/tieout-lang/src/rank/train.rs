//! Trains a ranker with AdaGrad. The same examples and settings give the same weights.

use rustc_hash::FxHashMap;

use super::model::{HIDDEN, Layer};
use super::{Features, Partial, Ranker, softmax};

/// The candidates for one question.
#[derive(Debug, Clone)]
pub struct Example {
    pub candidates: Vec<Features>,
    /// Which of them are right. An example teaches nothing unless some are and some are not.
    pub right: Vec<bool>,
    pub weight: f32,
}

#[derive(Debug, Clone, Copy)]
pub struct Settings {
    pub epochs: usize,
    pub wide_rate: f32,
    pub deep_rate: f32,
    /// Pulls a weight towards 0 whenever its feature occurs.
    pub decay: f32,
    /// The share of features hidden from each step, against over-fitting.
    pub dropout: f32,
    /// A feature is kept if at least this many examples have it.
    pub least_examples: u32,
    pub seed: u64,
}

impl Default for Settings {
    fn default() -> Settings {
        Settings { epochs: 6, wide_rate: 0.1, deep_rate: 0.04, decay: 1e-3, dropout: 0.1, least_examples: 2, seed: 1 }
    }
}

/// An example whose features are positions in the weights.
struct Prepared<'a> {
    candidates: Vec<Vec<(u32, f32)>>,
    source: &'a Example,
}

impl Ranker {
    pub fn train<'a>(examples: impl IntoIterator<Item = &'a Example>, settings: &Settings) -> Ranker {
        let teaches = |example: &&Example| example.right.contains(&true) && example.right.contains(&false);
        let examples: Vec<&Example> = examples.into_iter().filter(teaches).collect();
        let ids = examples.iter().map(|example| example.candidates.iter().flat_map(|features| &features.0));
        let mut trainer = Trainer::new(ids, settings);
        let mut prepared: Vec<Prepared> = examples.iter().map(|example| trainer.prepare(example)).collect();
        for _ in 0..settings.epochs {
            trainer.random.shuffle(&mut prepared);
            prepared.iter().for_each(|example| trainer.step(example));
        }
        trainer.ranker
    }
}

/// The pending gradient of one feature, and the sums of its squared gradients so far.
#[derive(Clone, Copy, Default)]
struct Progress {
    gradient: f32,
    squares: f32,
    layer_squares: f32,
    pending: bool,
}

pub(super) struct Trainer<'a> {
    pub(super) ranker: Ranker,
    settings: &'a Settings,
    pub(super) random: fastrand::Rng,
    /// The features with a pending gradient.
    touched: Vec<usize>,
    progress: Vec<Progress>,
    layer_gradients: Vec<Layer>,
    output_squares: Layer,
}

impl<'a> Trainer<'a> {
    /// `examples` gives the features of each example.
    pub(super) fn new<'e>(
        examples: impl Iterator<Item = impl Iterator<Item = &'e (u32, f32)>>,
        settings: &'a Settings,
    ) -> Trainer<'a> {
        let mut seen: FxHashMap<u32, (usize, u32)> = FxHashMap::default();
        for (index, example) in examples.enumerate() {
            for (id, _) in example {
                let (last, count) = seen.entry(*id).or_insert((usize::MAX, 0));
                *count += u32::from(std::mem::replace(last, index) != index);
            }
        }
        let mut ids: Vec<u32> =
            seen.into_iter().filter(|(_, (_, count))| *count >= settings.least_examples).map(|(id, _)| id).collect();
        ids.sort_unstable_by_key(|id| (id & 1 == 0, *id));
        let deep = ids.iter().filter(|id| *id & 1 == 1).count();
        let mut random = fastrand::Rng::with_seed(settings.seed);
        let ranker = Ranker {
            weights: vec![0.0; ids.len()],
            layers: (0..deep).map(|_| std::array::from_fn(|_| (random.f32() - 0.5) * 0.06)).collect(),
            output: std::array::from_fn(|unit| if unit % 2 == 0 { 0.2 } else { -0.2 }),
            positions: ids.iter().zip(0..).map(|(id, position)| (*id, position)).collect(),
        };
        Trainer {
            ranker,
            settings,
            random,
            touched: Vec::new(),
            progress: vec![Progress::default(); ids.len()],
            layer_gradients: vec![[0.0; HIDDEN]; deep],
            output_squares: [0.0; HIDDEN],
        }
    }

    fn prepare<'e>(&self, source: &'e Example) -> Prepared<'e> {
        let locate = |(id, value): &(u32, f32)| Some((*self.ranker.positions.get(id)?, *value));
        Prepared {
            candidates: source.candidates.iter().map(|f| f.0.iter().filter_map(locate).collect()).collect(),
            source,
        }
    }

    fn step(&mut self, example: &Prepared) {
        let kept = self.mask();
        let sums: Vec<Partial> =
            example.candidates.iter().map(|c| self.ranker.sum(c.iter().copied().filter(kept))).collect();
        for (index, gradient) in self.gradients(&sums, &example.source.right, example.source.weight) {
            self.accumulate(example.candidates[index].iter().copied().filter(kept), &gradient);
        }
        self.apply();
    }

    /// Which features a step sees. One mask serves all the candidates, so that it does not favour any of them.
    pub(super) fn mask(&mut self) -> impl Fn(&(u32, f32)) -> bool + Copy + use<> {
        let (salt, cut) = (self.random.u32(..), (self.settings.dropout * u32::MAX as f32) as u32);
        move |&(position, _): &(u32, f32)| (position ^ salt).wrapping_mul(0x9e37_79b1) >= cut
    }

    /// The gradient of the loss at each candidate's sums, where it is not negligible. Updates the output layer.
    pub(super) fn gradients(&mut self, sums: &[Partial], right: &[bool], weight: f32) -> Vec<(usize, Partial)> {
        let scores: Vec<f32> = sums.iter().map(|sum| self.ranker.finish(sum)).collect();
        let only_right = scores.iter().zip(right).map(|(score, right)| if *right { *score } else { -1e9 });
        let (believed, wanted) = (softmax(&scores), softmax(&only_right.collect::<Vec<_>>()));
        let mut output_gradient = [0.0; HIDDEN];
        let mut gradients = Vec::new();
        for (index, sum) in sums.iter().enumerate() {
            let pull = (believed[index] - wanted[index]) * weight;
            if pull.abs() < 1e-3 {
                continue;
            }
            let through: Layer = std::array::from_fn(|unit| {
                output_gradient[unit] += pull * sum.hidden[unit].max(0.0);
                if sum.hidden[unit] > 0.0 { pull * self.ranker.output[unit] } else { 0.0 }
            });
            gradients.push((index, Partial { linear: pull, hidden: through }));
        }
        for (unit, gradient) in output_gradient.iter().enumerate() {
            self.output_squares[unit] += gradient * gradient;
            self.ranker.output[unit] -= self.settings.deep_rate * gradient / (self.output_squares[unit] + 0.1).sqrt();
        }
        gradients
    }

    pub(super) fn accumulate(&mut self, features: impl Iterator<Item = (u32, f32)>, gradient: &Partial) {
        for (position, value) in features {
            let progress = &mut self.progress[position as usize];
            if !std::mem::replace(&mut progress.pending, true) {
                self.touched.push(position as usize);
            }
            progress.gradient += gradient.linear * value;
            if let Some(layer) = self.layer_gradients.get_mut(position as usize) {
                layer.iter_mut().zip(&gradient.hidden).for_each(|(sum, part)| *sum += part * value);
            }
        }
    }

    pub(super) fn apply(&mut self) {
        while let Some(position) = self.touched.pop() {
            self.update(position);
        }
    }

    fn update(&mut self, position: usize) {
        let Settings { wide_rate, deep_rate, decay, .. } = *self.settings;
        let progress = &mut self.progress[position];
        let weight = &mut self.ranker.weights[position];
        let gradient = std::mem::take(&mut progress.gradient) + decay * *weight;
        progress.pending = false;
        progress.squares += gradient * gradient;
        *weight -= wide_rate * gradient / (progress.squares + 0.1).sqrt();
        if let Some(layer) = self.ranker.layers.get_mut(position) {
            let gradients = std::mem::take(&mut self.layer_gradients[position]);
            progress.layer_squares += gradients.iter().map(|g| g * g).sum::<f32>() / HIDDEN as f32;
            let rate = deep_rate / (progress.layer_squares + 0.01).sqrt();
            layer
                .iter_mut()
                .zip(gradients)
                .for_each(|(weight, gradient)| *weight -= rate * (gradient + decay * *weight));
        }
    }
}
