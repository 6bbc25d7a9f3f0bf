//! Replies on disk, one file each, named by a hash of the request. Prompts and keys are not stored.

use std::io::Write;
use std::path::PathBuf;

use sha2::{Digest, Sha256};

use super::Completion;
use crate::Model;

const VERSION: &str = "v1";

pub struct Cache(PathBuf);

impl Cache {
    pub fn of(model: &Model) -> Option<Cache> {
        let folder = model.cache_folder.clone().or_else(|| Some(dirs::cache_dir()?.join("tieout/replies")))?;
        model.cache.then(|| Cache(folder.join(VERSION)))
    }

    /// A damaged file is a miss.
    pub fn get(&self, request: &str) -> Option<Completion> {
        serde_json::from_slice(&std::fs::read(self.path(request)).ok()?).ok()
    }

    /// A cache that cannot be written costs only a later request, so that is no error.
    pub fn put(&self, request: &str, completion: &Completion) {
        let write = || -> std::io::Result<()> {
            std::fs::create_dir_all(&self.0)?;
            // Only its owner can read a temporary file, and nobody sees it half written.
            let mut file = tempfile::NamedTempFile::new_in(&self.0)?;
            file.write_all(&serde_json::to_vec(completion)?)?;
            file.persist(self.path(request))?;
            Ok(())
        };
        let _ = write();
    }

    fn path(&self, request: &str) -> PathBuf {
        let hash: String = Sha256::digest(request).iter().map(|byte| format!("{byte:02x}")).collect();
        self.0.join(hash + ".json")
    }
}
