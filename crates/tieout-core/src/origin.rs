//! Where a cell came from.

use std::sync::Arc;

use chrono::NaiveDate;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Origin {
    /// The file or database as the user named it, without any password.
    pub source: Arc<str>,
    pub place: Place,
    /// For dated sources: the snapshot and the field that the cell belongs to.
    pub snapshot: Option<(NaiveDate, Arc<str>)>,
}

impl Origin {
    pub fn new(source: Arc<str>, place: Place) -> Origin {
        Origin { source, place, snapshot: None }
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Place {
    /// A cell of a sheet or delimited file, counted from 0 as a spreadsheet would show it.
    Cell { sheet: Option<Arc<str>>, row: u64, column: u32 },
    /// A cell of a table in a report. Page and table count from 1; row and column are their printed labels.
    Printed { page: Option<u32>, table: u32, row: Arc<str>, column: Arc<str>, text: Arc<str> },
    /// A sentence of a report, counted from 1.
    Sentence { page: Option<u32>, number: u32, text: Arc<str> },
    /// A field of a database row or JSON record, with the key or position that finds it.
    Record { table: Arc<str>, key: Arc<str>, column: Arc<str> },
    /// A fact in an SEC filing.
    Filing { accession: Arc<str>, tag: Arc<str> },
}

/// The A1 address of a cell counted from 0.
pub fn a1(row: u64, column: u32) -> String {
    let mut letters = Vec::new();
    let mut rest = u64::from(column) + 1;
    while rest > 0 {
        letters.push(char::from(b'A' + ((rest - 1) % 26) as u8));
        rest = (rest - 1) / 26;
    }
    letters.iter().rev().collect::<String>() + &(row + 1).to_string()
}
