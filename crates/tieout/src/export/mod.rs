//! Writes a conversation out: a workbook that ties out, Markdown, CSV, or the form that can be replayed.

mod block;
mod entry;
mod formulas;
mod rows;
mod text;
mod workbook;

use std::fs;
use std::path::Path;

pub use rows::cited_cells;

use crate::saved::Saved;
use crate::{Conversation, Reason, ReasonKind, atomic};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Format {
    Workbook,
    Markdown,
    Csv,
    Saved,
}

impl Format {
    /// By its file extension.
    pub fn named(extension: &str) -> Result<Format, Reason> {
        match extension.to_lowercase().as_str() {
            "xlsx" => Ok(Format::Workbook),
            "md" | "markdown" => Ok(Format::Markdown),
            "csv" => Ok(Format::Csv),
            "json" => Ok(Format::Saved),
            other => {
                Err(ReasonKind::IllPosed
                    .because(format!("{other:?} is not a kind of export. Use xlsx, md, csv or json")))
            }
        }
    }

    pub fn of(path: &Path) -> Result<Format, Reason> {
        Format::named(&path.extension().unwrap_or_default().to_string_lossy())
    }

    pub fn bytes(self, conversation: &Conversation) -> Result<Vec<u8>, Reason> {
        let failed =
            |error: &dyn std::error::Error| ReasonKind::Internal.because(format!("The export failed: {error}"));
        match self {
            Format::Workbook => workbook::bytes(conversation),
            Format::Markdown => Ok(text::markdown(conversation.replies()).into()),
            Format::Csv => text::csv(conversation.replies()).map_err(|error| failed(&error)),
            Format::Saved => serde_json::to_vec_pretty(&Saved::of(conversation)?).map_err(|error| failed(&error)),
        }
    }
}

impl Conversation {
    /// Writes the questions and answers to a file, whole or not at all. Its extension decides the form: `.xlsx` for a
    /// workbook of live formulas over the source rows, `.md`, `.csv`, or `.json` as [`save`](Self::save) writes.
    ///
    /// # Errors
    ///
    /// [`IllPosed`](ReasonKind::IllPosed) for another extension, and [`Source`](ReasonKind::Source) if the file is one
    /// of the sources or cannot be written.
    pub fn export(&self, path: impl AsRef<Path>) -> Result<(), Reason> {
        self.write(path.as_ref(), Format::of(path.as_ref())?)
    }

    /// Writes the conversation for [`replay`](crate::replay), with a hash of each source, whole or not at all.
    ///
    /// # Errors
    ///
    /// [`Source`](ReasonKind::Source) if the file is one of the sources or cannot be written.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<(), Reason> {
        self.write(path.as_ref(), Format::Saved)
    }

    fn write(&self, path: &Path, format: Format) -> Result<(), Reason> {
        let mut sources = self.sources().basis().paths.iter().filter_map(|source| fs::canonicalize(source).ok());
        if fs::canonicalize(path).is_ok_and(|target| sources.any(|source| target.starts_with(source))) {
            let problem =
                format!("{}: it is a source, and sources are never changed. Give another name", path.display());
            return Err(ReasonKind::Source.because(problem));
        }
        atomic::write(path, &format.bytes(self)?)
    }
}
