//! A linear classifier for each part of a sketch. All share one row of weights a feature, so a word is looked up once.

use std::ops::Range;

use rustc_hash::FxHashMap;
use tieout_lang::rank::softmax;

use crate::sketch::{LEAN, PARTS, Sketch};

/// Each part has one more class than it has choices: "as in the turn before".
const WIDTH: usize = PARTS[0].len() + PARTS[1].len() + PARTS[2].len() + PARTS[3].len() + PARTS[4].len() + PARTS.len();
type Row = [f32; WIDTH];

const EPOCHS: usize = 4;
const RATE: f32 = 0.2;
/// The share of features hidden from each step, since users leave words out and put others in.
const DROPOUT: f32 = 0.3;
const LEAST_SAMPLES: u32 = 4;
/// Stored weights are whole multiples of one over this.
const PRECISION: f32 = 16.0;

#[derive(Debug, Clone, Default)]
pub struct SketchModel(FxHashMap<u32, Row>);

/// A question to learn from.
#[derive(Debug, Clone)]
pub struct Sample {
    pub wording: Vec<u32>,
    pub previous: Option<Sketch>,
    /// Any of these would do.
    pub right: Vec<Sketch>,
    pub weight: f32,
}

/// The columns of a part's classes.
fn classes(part: usize, follows: bool) -> Range<usize> {
    let start = PARTS[..part].iter().map(|names| names.len() + 1).sum();
    start..start + PARTS[part].len() + usize::from(follows)
}

fn add(sum: &mut Row, row: &Row) {
    for class in 0..WIDTH {
        sum[class] += row[class];
    }
}

impl SketchModel {
    /// For each part, the chance of each choice, and then that of "as before" if the question follows another.
    pub(super) fn chances(&self, wording: &[u32], follows: bool) -> [Vec<f32>; 5] {
        let mut scores = [0.0; WIDTH];
        wording.iter().filter_map(|feature| self.0.get(feature)).for_each(|row| add(&mut scores, row));
        std::array::from_fn(|part| softmax(&scores[classes(part, follows)]))
    }

    /// Trains with AdaGrad. The same samples and seed give the same weights.
    pub fn train(samples: &[&Sample], seed: u64) -> SketchModel {
        let mut counts: FxHashMap<u32, u32> = FxHashMap::default();
        samples.iter().flat_map(|sample| &sample.wording).for_each(|feature| *counts.entry(*feature).or_default() += 1);
        let features: Vec<u32> =
            counts.into_iter().filter(|(_, count)| *count >= LEAST_SAMPLES).map(|(feature, _)| feature).collect();
        let positions: FxHashMap<u32, usize> = features.iter().copied().zip(0..).collect();
        let locate = |sample: &Sample| -> Vec<usize> {
            sample.wording.iter().filter_map(|feature| positions.get(feature).copied()).collect()
        };
        let mut located: Vec<(&Sample, Vec<usize>)> = samples.iter().map(|sample| (*sample, locate(sample))).collect();
        let (mut weights, mut squares) = (vec![[0.0; WIDTH]; features.len()], vec![[0.1f32; WIDTH]; features.len()]);
        let mut random = fastrand::Rng::with_seed(seed);
        for _ in 0..EPOCHS {
            random.shuffle(&mut located);
            for (sample, rows) in &located {
                let seen: Vec<usize> = rows.iter().copied().filter(|_| random.f32() > DROPOUT).collect();
                let mut scores = [0.0; WIDTH];
                seen.iter().for_each(|row| add(&mut scores, &weights[*row]));
                let gradients = sample.gradients(&scores);
                for &row in &seen {
                    for &(class, gradient) in &gradients {
                        squares[row][class] += gradient * gradient;
                        weights[row][class] -= RATE * gradient / squares[row][class].sqrt();
                    }
                }
            }
        }
        // Scaled as dropout requires, and rounded as they are stored.
        let stored = |row: Row| row.map(|weight| (weight * (1.0 - DROPOUT) * PRECISION).round() / PRECISION);
        SketchModel(features.into_iter().zip(weights.into_iter().map(stored)).collect())
    }

    /// Each feature, the count of its weights that are not 0, and each of those after its class.
    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        let mut rows: Vec<_> = self.0.iter().collect();
        rows.sort_unstable_by_key(|(feature, _)| **feature);
        let mut bytes = Vec::new();
        for (feature, row) in rows {
            let pair = |(class, weight): (u8, &f32)| [class, (weight * PRECISION) as i8 as u8];
            let pairs: Vec<[u8; 2]> = (0..).zip(row).filter(|(_, weight)| **weight != 0.0).map(pair).collect();
            if !pairs.is_empty() {
                bytes.extend(feature.to_le_bytes().into_iter().chain([pairs.len() as u8]).chain(pairs.concat()));
            }
        }
        bytes
    }

    pub(crate) fn from_bytes(mut bytes: &[u8]) -> Option<SketchModel> {
        let mut model = SketchModel::default();
        while !bytes.is_empty() {
            let feature = u32::from_le_bytes(bytes.split_off(..4)?.try_into().ok()?);
            let (count, mut row) = (usize::from(*bytes.split_off_first()?), [0.0; WIDTH]);
            for pair in bytes.split_off(..2 * count)?.chunks(2) {
                *row.get_mut(usize::from(pair[0]))? = f32::from(pair[1] as i8) / PRECISION;
            }
            model.0.insert(feature, row);
        }
        Some(model)
    }
}

impl Sample {
    /// The gradient of the loss at each class, where it is not negligible.
    fn gradients(&self, scores: &Row) -> Vec<(usize, f32)> {
        let mut gradients = Vec::new();
        for (part, names) in PARTS.iter().enumerate() {
            let choice = |class: usize| {
                self.previous.filter(|_| class == names.len()).map_or(class, |previous| previous.choices()[part])
            };
            let is_right = |class: usize| {
                self.right
                    .iter()
                    .any(|sketch| sketch.choices()[part] == choice(class) || part == LEAN && !sketch.heeds_lean())
            };
            let classes = classes(part, self.previous.is_some());
            let chances = softmax(&scores[classes.clone()]);
            let right: f32 =
                chances.iter().enumerate().filter(|(class, _)| is_right(*class)).map(|(_, chance)| chance + 1e-9).sum();
            for (class, chance) in chances.iter().enumerate().filter(|_| right > 0.0) {
                let gradient = (chance - if is_right(class) { (chance + 1e-9) / right } else { 0.0 }) * self.weight;
                if gradient.abs() > 0.01 {
                    gradients.push((classes.start + class, gradient));
                }
            }
        }
        gradients
    }
}
