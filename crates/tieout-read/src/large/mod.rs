//! Tables too large to hold: a layout and a scan.
//!
//! One pass surveys every cell, and the same rules as for a held table then say how each column parses. Each query
//! reads the file again.

mod blocks;
pub(crate) mod delimited;
mod layout;
mod pass;
mod scan;
mod survey;

use std::borrow::Cow;
use std::time::SystemTime;

use tieout_core::{SourceError, Value};

pub(crate) use self::layout::{Described, Heading, Layout};
pub(crate) use self::survey::Survey;
use crate::SourceFile;

/// About how many rows the planner gets to see.
pub(crate) const SAMPLE_ROWS: u64 = 2000;

/// A cell as its file has it.
#[derive(Debug, Clone)]
pub(crate) enum Raw<'a> {
    Text(Cow<'a, str>),
    /// A value of a format that stores types.
    Stored(Value),
}

impl Raw<'_> {
    pub fn into_owned(self) -> Raw<'static> {
        match self {
            Raw::Text(text) => Raw::Text(text.into_owned().into()),
            Raw::Stored(value) => Raw::Stored(value),
        }
    }
}

/// A file's size and time when it was surveyed. Its layout holds for that file only.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Stamp(u64, Option<SystemTime>);

impl Stamp {
    pub fn of(file: &SourceFile) -> Result<Stamp, SourceError> {
        let metadata = std::fs::metadata(&file.path).map_err(|error| file.unreadable(error))?;
        Ok(Stamp(metadata.len(), metadata.modified().ok()))
    }

    pub fn check(self, file: &SourceFile) -> Result<(), SourceError> {
        if Stamp::of(file)? == self { Ok(()) } else { Err(changed(file)) }
    }
}

fn changed(file: &SourceFile) -> SourceError {
    file.error("it has changed since it was opened").fix("Open it again")
}

/// The items of one of `parts` even parts.
pub(crate) fn share(items: usize, part: usize, parts: usize) -> std::ops::Range<usize> {
    items * part / parts..items * (part + 1) / parts
}
