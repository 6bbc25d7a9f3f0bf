//! The files behind the paths that a user names.

use std::fmt::Display;
use std::fs;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use tieout_core::SourceError;

use crate::{ReadOptions, encoding, objects};

#[derive(Debug, Clone, Serialize, Deserialize)]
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

    pub(crate) fn is_object(&self) -> bool {
        objects::is_url(&self.path)
    }

    /// The same file, by a path that holds in any process.
    pub(crate) fn absolute(&self) -> SourceFile {
        let path = std::path::absolute(&self.path).ok().filter(|_| !self.is_object());
        SourceFile { path: path.unwrap_or_else(|| self.path.clone()), ..self.clone() }
    }

    pub(crate) fn stamp(&self) -> Result<Stamp, SourceError> {
        let stamp = if self.is_object() { objects::stamp(&self.path) } else { Stamp::of(&self.path) };
        stamp.map_err(|error| self.unreadable(error))
    }

    pub fn size(&self) -> Result<u64, SourceError> {
        Ok(self.stamp()?.size)
    }

    /// The range must lie within the file.
    pub(crate) fn range(&self, range: Range<u64>) -> Result<Vec<u8>, SourceError> {
        if self.is_object() {
            return objects::range(&self.path, range).map_err(|error| self.unreadable(error));
        }
        let (mut file, length) = (self.open()?, range.end - range.start);
        let mut bytes = Vec::with_capacity(length as usize);
        let read = file.seek(SeekFrom::Start(range.start)).and_then(|_| file.take(length).read_to_end(&mut bytes));
        read.map_err(|error| self.unreadable(error))?;
        if bytes.len() as u64 == length { Ok(bytes) } else { Err(self.changed()) }
    }

    pub(crate) fn changed(&self) -> SourceError {
        self.error("it has changed since it was opened").fix("Open it again")
    }

    pub fn bytes(&self) -> Result<Vec<u8>, SourceError> {
        if self.is_object() {
            return self.range(0..self.size()?);
        }
        fs::read(&self.path).map_err(|error| self.unreadable(error))
    }

    /// Up to `count` bytes from the start.
    pub fn head(&self, count: u64) -> Result<Vec<u8>, SourceError> {
        if self.is_object() {
            return self.range(0..count.min(self.size()?));
        }
        let mut bytes = Vec::new();
        self.open()?.take(count).read_to_end(&mut bytes).map_err(|error| self.unreadable(error))?;
        Ok(bytes)
    }

    /// The whole file as text, whatever its encoding.
    pub fn text(&self, options: &ReadOptions) -> Result<String, SourceError> {
        let most = options.limits.expanded_bytes;
        if self.size()? > most {
            let problem = format!("it is larger than {} MB, the most that is read whole", most >> 20);
            return Err(self
                .error(problem)
                .fix("Save it as UTF-8 CSV or as Parquet, or allow more with --max-unpacked")
                .over_limit());
        }
        let bytes = self.bytes()?;
        Ok(encoding::of(self, &bytes, options)?.decode(&bytes).0.into_owned())
    }
}

/// What a file was like when it was surveyed. Its layout holds for that file only.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Stamp {
    pub size: u64,
    pub modified: String,
    /// Also shows a change that kept the size and the time. It may differ between machines.
    pub version: String,
}

impl Stamp {
    fn of(path: &Path) -> io::Result<Stamp> {
        let metadata = fs::metadata(path)?;
        #[cfg(unix)]
        let version = {
            use std::os::unix::fs::MetadataExt;
            format!("{} {}.{}", metadata.ino(), metadata.ctime(), metadata.ctime_nsec())
        };
        #[cfg(not(unix))]
        let version = format!("{:?}", metadata.created().ok());
        Ok(Stamp { size: metadata.len(), modified: format!("{:?}", metadata.modified().ok()), version })
    }

    pub fn check(&self, file: &SourceFile) -> Result<(), SourceError> {
        let now = file.stamp()?;
        if (now.size, &now.modified) == (self.size, &self.modified) { Ok(()) } else { Err(file.changed()) }
    }
}

/// The files named, and those in the folders named, each once.
pub(crate) fn expand(paths: &[PathBuf], uploads: Option<&Path>) -> Result<Vec<SourceFile>, SourceError> {
    let mut files = Vec::new();
    for path in paths {
        let name = uploads.and_then(|folder| path.strip_prefix(folder).ok()).unwrap_or(path);
        let file = SourceFile { path: path.clone(), ..SourceFile::new(name) };
        if file.is_object() {
            files.extend(in_bucket(&file)?);
            continue;
        }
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

/// The object at a URL, or the tables under it.
fn in_bucket(named: &SourceFile) -> Result<Vec<SourceFile>, SourceError> {
    let urls = objects::list(&named.path).map_err(|error| named.unreadable(error))?;
    let files = urls.iter().map(|url| SourceFile { in_folder: *url != named.path, ..SourceFile::new(url) });
    let is_table = |file: &SourceFile| ["csv", "tsv", "tab", "psv", "parquet"].contains(&file.extension.as_str());
    let files: Vec<SourceFile> = files.filter(|file| is_table(file) && !file.name.starts_with('.')).collect();
    if files.is_empty() {
        return Err(named.error("no CSV or Parquet file is there").fix("Check the URL"));
    }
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
