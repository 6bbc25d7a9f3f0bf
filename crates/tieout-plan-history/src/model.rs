//! The trained weights, and their stored form.

use std::sync::{Arc, LazyLock};

use tieout_lang::rank::Ranker;

use crate::search::SketchModel;

/// Names the stored form and its version.
const MAGIC: &[u8; 8] = b"tiehist1";

#[derive(Debug, Clone, Default)]
pub struct Model {
    pub sketches: SketchModel,
    /// Ranks whole readings against each other, and against giving none.
    pub readings: Ranker,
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
        for stored in self.sketches.0.iter().chain([&self.readings]).map(Ranker::to_bytes) {
            bytes.extend((stored.len() as u32).to_le_bytes());
            bytes.extend(stored);
        }
        bytes
    }

    pub fn from_bytes(bytes: &[u8]) -> Option<Model> {
        let mut rest = bytes.strip_prefix(MAGIC)?;
        let mut next = || {
            let length = u32::from_le_bytes(rest.split_off(..4)?.try_into().ok()?);
            Ranker::from_bytes(rest.split_off(..length as usize)?)
        };
        let sketches = SketchModel([next()?, next()?, next()?, next()?, next()?]);
        Some(Model { sketches, readings: next()? })
    }
}
