//! The files behind the paths that a user names.

use std::fmt::Display;
use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use tieout_core::SourceError;

use crate::{ReadOptions, encoding};

#[derive(Debug, Clone)]
pub struct SourceFile {
    pub path: PathBuf,
    /// The path as the user named it.
    pub source: Arc<str>,
    /// The file's name without its extension.
    pub name: String,
    /// In lower case.
    pub extension: String,
    /// Found in a folder, rather than named by the user.
    pub in_folder: bool,
}

impl SourceFile {
    pub fn new(path: &Path) -> SourceFile {
        SourceFile {
            path: path.into(),
            source: path.to_string_lossy().into(),
            name: path.file_stem().unwrap_or_default().to_string_lossy().into(),
            extension: path.extension().unwrap_or_default().to_string_lossy().to_lowercase(),
            in_folder: false,
        }
    }

    pub fn error(&self, problem: impl Display) -> SourceError {
        SourceError::new(&*self.source, problem)
    }

    pub fn unreadable(&self, error: io::Error) -> SourceError {
        match error.kind() {
            io::ErrorKind::NotFound => self.error("there is no such file or folder").fix("Check the path"),
            _ => self.error(format!("it cannot be read ({error})")),
        }
    }

    pub fn open(&self) -> Result<fs::File, SourceError> {
        fs::File::open(&self.path).map_err(|error| self.unreadable(error))
    }

    pub fn size(&self) -> Result<u64, SourceError> {
        fs::metadata(&self.path).map(|metadata| metadata.len()).map_err(|error| self.unreadable(error))
    }

    pub fn bytes(&self) -> Result<Vec<u8>, SourceError> {
        fs::read(&self.path).map_err(|error| self.unreadable(error))
    }

    /// Up to `count` bytes from the start.
    pub fn head(&self, count: u64) -> Result<Vec<u8>, SourceError> {
        let mut bytes = Vec::new();
        self.open()?.take(count).read_to_end(&mut bytes).map_err(|error| self.unreadable(error))?;
        Ok(bytes)
    }

    /// The whole file as text, whatever its encoding.
    pub fn text(&self, options: &ReadOptions) -> Result<String, SourceError> {
        let most = options.limits.expanded_bytes;
        if self.size()? > most {
            let problem = format!("it is larger than {} MB, the most that is read whole", most >> 20);
            return Err(self.error(problem).fix("Save it as UTF-8 CSV or as Parquet").over_limit());
        }
        let bytes = self.bytes()?;
        Ok(encoding::of(self, &bytes, options)?.decode(&bytes).0.into_owned())
    }
}

/// The files named, and those in the folders named, each once.
pub(crate) fn expand(paths: &[PathBuf], uploads: Option<&Path>) -> Result<Vec<SourceFile>, SourceError> {
    let mut files = Vec::new();
    for path in paths {
        let name = uploads.and_then(|folder| path.strip_prefix(folder).ok()).unwrap_or(path);
        let file = SourceFile { path: path.clone(), ..SourceFile::new(name) };
        if !fs::metadata(path).map_err(|error| file.unreadable(error))?.is_dir() {
            files.push(file);
            continue;
        }
        let before = files.len();
        walk(path, &mut files).map_err(|error| file.unreadable(error))?;
        if files.len() == before {
            return Err(file.error("the folder holds no files"));
        }
    }
    let mut seen = rustc_hash::FxHashSet::default();
    files.retain(|file| seen.insert(fs::canonicalize(&file.path).unwrap_or_else(|_| file.path.clone())));
    Ok(files)
}

fn walk(folder: &Path, files: &mut Vec<SourceFile>) -> io::Result<()> {
    let mut entries = fs::read_dir(folder)?.collect::<io::Result<Vec<_>>>()?;
    entries.sort_by_key(fs::DirEntry::file_name);
    for entry in entries {
        let name = entry.file_name();
        // Hidden files, Office's lock files, and what macOS adds to archives.
        if [".", "~$", "__MACOSX"].iter().any(|prefix| name.to_string_lossy().starts_with(prefix)) {
            continue;
        }
        // A link to a folder is not followed, as it may loop.
        if entry.file_type()?.is_dir() {
            walk(&entry.path(), files)?;
        } else if entry.path().is_file() {
            files.push(SourceFile { in_folder: true, ..SourceFile::new(&entry.path()) });
        }
    }
    Ok(())
}
