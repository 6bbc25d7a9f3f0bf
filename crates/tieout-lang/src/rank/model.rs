//! The ranker's weights: scoring, and their stored form.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::{Features, softmax};

/// The width of the hidden layer.
pub const HIDDEN: usize = 32;
pub(super) type Layer = [f32; HIDDEN];

/// Names the stored form and its version.
const MAGIC: &[u8; 8] = b"tierank1";
/// Stored weights are whole multiples of one over this.
const PRECISION: f32 = 2048.0;

/// An untrained ranker scores everything 0.
#[derive(Debug, Clone, Default)]
pub struct Ranker {
    /// A feature's position in `weights`. Deep features come first, and have the same position in `layers`.
    pub(super) positions: FxHashMap<u32, u32>,
    pub(super) weights: Vec<f32>,
    pub(super) layers: Vec<Layer>,
    pub(super) output: Layer,
}

/// The sums for some of a candidate's features, so that features which many candidates share are looked up once.
#[derive(Debug, Clone, Copy, Default)]
pub struct Partial {
    pub(super) linear: f32,
    pub(super) hidden: Layer,
}

impl Partial {
    pub fn plus(&self, other: &Partial) -> Partial {
        Partial {
            linear: self.linear + other.linear,
            hidden: std::array::from_fn(|unit| self.hidden[unit] + other.hidden[unit]),
        }
    }
}

impl Ranker {
    pub fn is_trained(&self) -> bool {
        !self.weights.is_empty()
    }

    pub fn score(&self, features: &Features) -> f32 {
        self.finish(&self.partial(features))
    }

    /// The chance of each candidate, given that one is right.
    pub fn probabilities(&self, candidates: &[Features]) -> Vec<f32> {
        softmax(&candidates.iter().map(|features| self.score(features)).collect::<Vec<_>>())
    }

    pub fn partial(&self, features: &Features) -> Partial {
        self.sum(features.0.iter().filter_map(|(id, value)| Some((*self.positions.get(id)?, *value))))
    }

    pub fn finish(&self, partial: &Partial) -> f32 {
        partial.linear + partial.hidden.iter().zip(&self.output).map(|(unit, out)| unit.max(0.0) * out).sum::<f32>()
    }

    pub(super) fn sum(&self, features: impl Iterator<Item = (u32, f32)>) -> Partial {
        let mut sum = Partial::default();
        for (position, value) in features {
            sum.linear += self.weights[position as usize] * value;
            if let Some(layer) = self.layers.get(position as usize) {
                for (unit, weight) in sum.hidden.iter_mut().zip(layer) {
                    *unit += weight * value;
                }
            }
        }
        sum
    }

    /// Moves the wide weights of rankers that vote into the first, which leaves the sum of their scores as it was.
    /// Those that come to less than `least` are dropped.
    pub fn pool_wide(rankers: &mut [Ranker], least: f32) {
        let mut wide: BTreeMap<u32, f32> = BTreeMap::new();
        for ranker in rankers.iter_mut() {
            for (id, position) in ranker.positions.extract_if(|id, _| id & 1 == 0) {
                *wide.entry(id).or_default() += ranker.weights[position as usize];
            }
            ranker.weights.truncate(ranker.layers.len());
        }
        let Some(first) = rankers.first_mut() else { return };
        for (id, weight) in wide.into_iter().filter(|(_, weight)| weight.abs() >= least) {
            first.positions.insert(id, first.weights.len() as u32);
            first.weights.push(weight);
        }
    }

    /// The stored form. Wide features with next to no weight are left out.
    pub fn to_bytes(&self) -> Vec<u8> {
        let small = |weight: &f32| ((weight * PRECISION).round() as i16).to_le_bytes();
        let mut features: Vec<_> = self.positions.iter().map(|(id, position)| (*position as usize, *id)).collect();
        features.sort_unstable();
        let mut bytes = MAGIC.to_vec();
        bytes.extend(self.output.iter().flat_map(small));
        for (position, id) in features {
            let layer = self.layers.get(position);
            if layer.is_some() || self.weights[position].abs() > 0.01 {
                bytes.extend(id.to_le_bytes());
                bytes.extend(small(&self.weights[position]));
                bytes.extend(layer.into_iter().flatten().flat_map(small));
            }
        }
        bytes
    }

    /// `None` if the bytes are not a stored ranker.
    pub fn from_bytes(bytes: &[u8]) -> Option<Ranker> {
        fn weight(bytes: &[u8]) -> f32 {
            f32::from(i16::from_le_bytes([bytes[0], bytes[1]])) / PRECISION
        }
        fn layer(rest: &mut &[u8]) -> Option<Layer> {
            let bytes = rest.split_off(..HIDDEN * 2)?;
            Some(std::array::from_fn(|unit| weight(&bytes[unit * 2..])))
        }
        let mut rest = bytes.strip_prefix(MAGIC)?;
        let mut ranker = Ranker { output: layer(&mut rest)?, ..Ranker::default() };
        ranker.positions.reserve(rest.len() / 8);
        while !rest.is_empty() {
            let id = u32::from_le_bytes(rest.split_off(..4)?.try_into().ok()?);
            ranker.positions.insert(id, ranker.weights.len() as u32);
            ranker.weights.push(weight(rest.split_off(..2)?));
            if id & 1 == 1 {
                ranker.layers.push(layer(&mut rest)?);
            }
        }
        Some(ranker)
    }
}
