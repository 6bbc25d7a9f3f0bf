//! Keeps what the survey of a large file found, until the file changes. Any entry may be deleted at any time.

use std::hash::BuildHasher;
use std::io::Write;
use std::path::Path;

use rustc_hash::FxBuildHasher;
use serde::Serialize;
use serde::de::DeserializeOwned;
use tieout_core::SourceError;

use crate::file::Stamp;
use crate::{ReadOptions, SourceFile};

/// Raise it when a survey would find something else. An entry of another version is surveyed again.
const VERSION: u32 = 1;

/// What `survey` finds in the file as `stamp` describes it, from the cache if it is there.
pub(crate) fn remembered<T: Serialize + DeserializeOwned>(
    (file, stamp): (&SourceFile, &Stamp),
    options: &ReadOptions,
    survey: impl FnOnce() -> Result<T, SourceError>,
) -> Result<T, SourceError> {
    let Some(folder) = &options.cache else { return survey() };
    let ReadOptions { dates, decimal, separator, encoding, header_row, limits, .. } = options;
    let settings = (dates, decimal, separator, encoding, header_row, limits);
    let key =
        format!("tieout profile {VERSION} {} {:?} {stamp:?} {settings:?}\n", env!("CARGO_PKG_VERSION"), file.path);
    // A file has one entry, so that the cache does not grow as the file changes.
    let entry = folder.join(format!("{:016x}", FxBuildHasher.hash_one(&file.path)));
    let stored = std::fs::read(&entry).ok();
    if let Some(found) = stored.and_then(|bytes| serde_json::from_slice(bytes.strip_prefix(key.as_bytes())?).ok()) {
        return Ok(found);
    }
    let found = survey()?;
    if file.stamp()? == *stamp {
        // A cache that cannot be written costs only time.
        let _ = store(folder, &entry, key, &found);
    }
    Ok(found)
}

fn store(folder: &Path, entry: &Path, key: String, found: &impl Serialize) -> std::io::Result<()> {
    let mut bytes = key.into_bytes();
    serde_json::to_writer(&mut bytes, found)?;
    std::fs::create_dir_all(folder)?;
    let mut draft = tempfile::NamedTempFile::new_in(folder)?;
    draft.write_all(&bytes)?;
    draft.persist(entry)?;
    Ok(())
}
