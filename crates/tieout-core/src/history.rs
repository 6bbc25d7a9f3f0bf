//! What a planner must know of a table of [`Shape::History`](crate::Shape::History), beyond its columns.

use chrono::{Datelike, NaiveDate};

use crate::Grain;

#[derive(Debug, Clone, PartialEq)]
pub struct History {
    /// The name of its table in the catalog.
    pub table: String,
    /// What the source is about, from its file or folder name.
    pub subject: String,
    pub layout: Layout,
    /// The column that dates a row: the snapshot's date, or the year of an event.
    pub time: usize,
    /// The column with the date of the next snapshot, or with the last year of a spell.
    pub until: Option<usize>,
    /// The column that names the same thing in every snapshot.
    pub key: Option<usize>,
    /// The snapshots, oldest first. A year or a month is its first day.
    pub dates: Vec<NaiveDate>,
    pub grain: Grain,
    /// Other headers that a column has had.
    pub former_names: Vec<(usize, String)>,
}

impl Grain {
    /// The period around a day, as answers give it: `2024`, `2024-Q1`, `2024-03` or `2024-03-05`.
    pub fn label(self, day: NaiveDate) -> String {
        match self {
            Grain::Year => day.year().to_string(),
            Grain::Quarter => format!("{}-Q{}", day.year(), day.month0() / 3 + 1),
            Grain::Month => day.format("%Y-%m").to_string(),
            Grain::Day => day.to_string(),
        }
    }
}

/// What a row of a dated table is.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    /// One of many things, in one snapshot.
    Keyed,
    /// The one subject, in one snapshot.
    Single,
    /// A role and who holds it, in one snapshot.
    Holders,
    /// An item of a list in the latest snapshot that has the list, with a year of its own.
    Events,
}
