//! What a user can tell the readers.

use serde::{Deserialize, Serialize};
use std::fmt;
use std::str::FromStr;
use std::sync::Arc;

/// How to read `03/04/2024`.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum DateOrder {
    DayFirst,
    MonthFirst,
}

impl FromStr for DateOrder {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.to_ascii_lowercase().as_str() {
            "dmy" => Ok(DateOrder::DayFirst),
            "mdy" => Ok(DateOrder::MonthFirst),
            _ => Err(format!("{text:?} is not a date order: use dmy or mdy")),
        }
    }
}

/// What stands between the whole part of a number and its fraction.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum DecimalMark {
    Point,
    Comma,
}

impl FromStr for DecimalMark {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text.to_ascii_lowercase().as_str() {
            "point" | "." => Ok(DecimalMark::Point),
            "comma" | "," => Ok(DecimalMark::Comma),
            _ => Err(format!("{text:?} is not a decimal mark: use point or comma")),
        }
    }
}

/// What a series of files with like names stands for.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FilesAre {
    /// One table as it stood on several dates.
    Snapshots,
    /// Pieces of one table, such as a file for each month's orders.
    Parts,
}

/// Called during a long read with the source, the work done and the work in all.
pub type Progress = Arc<dyn Fn(&str, u64, u64) + Send + Sync>;

/// Settings left at `None` are worked out from each file.
#[derive(Clone, Default)]
pub struct ReadOptions {
    pub dates: Option<DateOrder>,
    pub decimal: Option<DecimalMark>,
    pub separator: Option<u8>,
    /// A label such as `windows-1252`.
    pub encoding: Option<String>,
    /// The row that holds the column names, counted from 1. Zero means that there is none.
    pub header_row: Option<u32>,
    /// Files in this folder go by their bare names.
    pub uploads: Option<std::path::PathBuf>,
    /// Dates for files whose names have none: the end of a path, and a day, month or year.
    pub snapshots: Vec<(std::path::PathBuf, String)>,
    pub files_are: Option<FilesAre>,
    /// Where the profiles of large files are kept.
    pub cache: Option<std::path::PathBuf>,
    pub progress: Option<Progress>,
    pub limits: Limits,
}

impl ReadOptions {
    pub fn report_progress(&self, source: &str, done: u64, all: u64) {
        if let Some(progress) = &self.progress {
            progress(source, done, all);
        }
    }
}

impl fmt::Debug for ReadOptions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ReadOptions")
            .field("dates", &self.dates)
            .field("decimal", &self.decimal)
            .finish_non_exhaustive()
    }
}

/// Bounds on the memory and time that one file can take.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Limits {
    /// A delimited file of more bytes than this is scanned from disk, not held.
    pub held_bytes: u64,
    /// A Parquet file of more rows than this is scanned from disk, not held.
    pub held_rows: u64,
    /// The most bytes that a file read whole may have, or that a zipped one may expand to.
    pub expanded_bytes: u64,
    /// The most cells in a workbook or a JSON file.
    pub cells: u64,
    pub json_depth: usize,
    /// Parsing takes time in the square of the depth.
    pub html_depth: usize,
    /// In a PDF.
    pub pages: usize,
    /// About how many rows of a scanned table the planner gets to see.
    pub sample_rows: u64,
    /// A Parquet file of more rows than this is profiled from its statistics and dictionaries.
    pub surveyed_rows: u64,
}

impl Default for Limits {
    fn default() -> Self {
        Limits {
            held_bytes: 16 << 20,
            held_rows: 200_000,
            expanded_bytes: 2 << 30,
            cells: 40_000_000,
            json_depth: 64,
            html_depth: 512,
            pages: 2000,
            sample_rows: 2000,
            surveyed_rows: 1_000_000,
        }
    }
}
