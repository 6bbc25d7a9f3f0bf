//! The trained weights, and their stored form.

use std::sync::{Arc, LazyLock};

use tieout_lang::rank::{Example, Ranker, Settings};

use crate::search::SketchModel;

/// Names the stored form and its version.
const MAGIC: &[u8; 8] = b"tiehist4";

#[derive(Debug, Clone, Default)]
pub struct Model {
    pub sketches: SketchModel,
    /// Ranks whole readings against each other, and against giving none.
    pub readings: Ranker,
    /// Chooses among the likeliest answers, "misread" and "the data lacks it".
    pub gate: Ranker,
}

impl Model {
    /// The weights that `tieout-lab train history` wrote.
    pub fn embedded() -> Arc<Model> {
        static MODEL: LazyLock<Arc<Model>> =
            LazyLock::new(|| Arc::new(Model::from_bytes(include_bytes!("../data/weights.bin")).unwrap_or_default()));
        MODEL.clone()
    }

    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = MAGIC.to_vec();
        for stored in [self.sketches.to_bytes(), self.readings.to_bytes(), self.gate.to_bytes()] {
            bytes.extend((stored.len() as u32).to_le_bytes());
            bytes.extend(stored);
        }
        bytes
    }

    pub fn from_bytes(bytes: &[u8]) -> Option<Model> {
        let mut rest = bytes.strip_prefix(MAGIC)?;
        let mut next = || {
            let length = u32::from_le_bytes(rest.split_off(..4)?.try_into().ok()?);
            rest.split_off(..length as usize)
        };
        let sketches = SketchModel::from_bytes(next()?)?;
        Some(Model { sketches, readings: Ranker::from_bytes(next()?)?, gate: Ranker::from_bytes(next()?)? })
    }

    /// Trains the ranker of readings.
    pub fn fit_readings<'a>(examples: impl IntoIterator<Item = &'a Example>, seed: u64) -> Ranker {
        Ranker::train(examples, &Settings { epochs: 4, dropout: 0.05, least_examples: 3, seed, ..Settings::default() })
    }
}
