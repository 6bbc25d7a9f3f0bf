//! A dated table as the planner sees it: what each column is for, and which snapshots have it.

use std::sync::Arc;

use chrono::NaiveDate;
use rustc_hash::FxHashSet;
use tieout_core::{Catalog, Grain, History, Kind, Layout, Role, Table, Value};
use tieout_lang::{Token, header_tokens};

use crate::link::{Header, ValueIndex, cue_of};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Class {
    /// Added by the reader to date a row.
    Clock,
    Key,
    /// Names a thing whose key is a code.
    Name,
    Category,
    Measure,
    /// A measure of which 1 is the best.
    Rank,
    Year,
    Date,
}

impl Class {
    pub fn is_number(self) -> bool {
        matches!(self, Class::Measure | Class::Rank | Class::Year)
    }

    pub fn is_text(self) -> bool {
        matches!(self, Class::Key | Class::Name | Class::Category)
    }
}

pub struct Sheet {
    catalog: Arc<Catalog>,
    position: usize,
    pub history: History,
    pub classes: Vec<Class>,
    /// The column that names a row's thing in answers.
    pub label: Option<usize>,
    /// Each row's snapshot, as a position in the history's dates.
    pub(crate) snapshots: Vec<usize>,
    /// By column, then by snapshot: whether any cell is filled.
    pub(crate) filled: Vec<Vec<bool>>,
    pub(crate) headers: Vec<Header>,
    pub(crate) values: ValueIndex,
    pub(crate) subject: Vec<Token>,
}

impl Sheet {
    pub(crate) fn new(catalog: &Arc<Catalog>, history: &History) -> Option<Sheet> {
        let position = catalog.tables.iter().position(|table| table.name == history.table)?;
        let table = &catalog.tables[position];
        if history.dates.is_empty() || !table.is_held() {
            return None;
        }
        let snapshot = |time: &Value| time.as_date().and_then(|date| history.dates.binary_search(&date).ok());
        let snapshots: Vec<usize> = table.cells.columns[history.time].iter().map(|t| snapshot(t).unwrap_or(0)).collect();
        let filled_in = |cells: &Vec<Value>| {
            let mut filled = vec![false; history.dates.len()];
            cells.iter().zip(&snapshots).for_each(|(cell, snapshot)| filled[*snapshot] |= !cell.is_null());
            filled
        };
        let mut classes: Vec<Class> = (0..table.columns.len()).map(|column| class(table, history, column)).collect();
        let name = name_column(table, history, &classes, &snapshots);
        if let Some(name) = name {
            classes[name] = Class::Name;
        }
        Some(Sheet {
            catalog: catalog.clone(),
            position,
            history: history.clone(),
            label: name.or(history.key),
            filled: table.cells.columns.iter().map(filled_in).collect(),
            headers: Header::all(table, history, &classes),
            values: ValueIndex::new(table, history, &classes, &snapshots),
            subject: header_tokens(&history.subject),
            snapshots,
            classes,
        })
    }

    pub fn table(&self) -> &Table {
        &self.catalog.tables[self.position]
    }

    pub fn name(&self, column: usize) -> &str {
        &self.table().columns[column].name
    }

    pub fn columns_of(&self, class: Class) -> impl Iterator<Item = usize> {
        (0..self.classes.len()).filter(move |column| self.classes[*column] == class)
    }

    pub(crate) fn is(&self, layout: Layout) -> bool {
        self.history.layout == layout
    }

    pub(crate) fn is_rank(&self, column: Option<usize>) -> bool {
        column.is_some_and(|column| self.classes[column] == Class::Rank)
    }

    /// Whether the column says which thing a row is.
    pub(crate) fn names_things(&self, column: usize) -> bool {
        matches!(self.classes[column], Class::Key | Class::Name)
    }

    /// A snapshot's date as the source gives it.
    pub(crate) fn date_text(&self, date: NaiveDate) -> String {
        self.history.grain.label(date)
    }
}

fn class(table: &Table, history: &History, position: usize) -> Class {
    let column = &table.columns[position];
    let within = |low: f64, high: f64| column.profile.min >= low.into() && column.profile.max <= high.into();
    let has_cue = |cue: &str| header_tokens(&column.name).iter().any(|token| cue_of(token) == Some(cue));
    match column.kind {
        _ if position == history.time || Some(position) == history.until => Class::Clock,
        _ if Some(position) == history.key => Class::Key,
        Kind::Date | Kind::Time => Class::Date,
        Kind::Text | Kind::Bool => Class::Category,
        _ if column.role == Role::Identifier => Class::Category,
        Kind::Integer if has_cue("rank") && within(1.0, 1e5) => Class::Rank,
        Kind::Integer if column.role == Role::Time(Grain::Year) || has_cue("origin") && within(1000.0, 2200.0) => {
            Class::Year
        }
        _ => Class::Measure,
    }
}

/// The first text column that tells rows apart, where the key is only a code.
fn name_column(table: &Table, history: &History, classes: &[Class], snapshots: &[usize]) -> Option<usize> {
    let key = history.key.filter(|_| history.layout == Layout::Keyed)?;
    let is_worded = |column: usize| {
        let cells = &table.cells.columns[column];
        let worded = |text: &&str| text.chars().filter(|c| c.is_lowercase() || *c == ' ').count() * 3 > text.len();
        cells.iter().filter_map(Value::as_text).filter(worded).count() * 2 > cells.len()
    };
    let tells_apart = |column: usize| {
        let cells = table.cells.columns[column].iter().zip(snapshots).filter(|(cell, _)| !cell.is_null());
        cells.collect::<FxHashSet<_>>().len() * 10 >= snapshots.len() * 8
    };
    let fits = |column: &usize| classes[*column] == Class::Category && is_worded(*column) && tells_apart(*column);
    (0..classes.len()).find(fits).filter(|_| !is_worded(key))
}
