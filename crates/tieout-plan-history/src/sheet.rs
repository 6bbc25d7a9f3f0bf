//! A dated table as the planner sees it: what each column is for, and which snapshots have it.

use std::sync::Arc;

use chrono::NaiveDate;
use rustc_hash::{FxHashMap, FxHashSet};
use tieout_core::{Catalog, Column, Grain, History, Kind, Layout, Role, Table, Value};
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
    /// The measure that a question means when it names none.
    pub main: Option<usize>,
    /// The column that "first" and "the top ten" go by, where the table leaves no doubt.
    pub order: Option<usize>,
    /// A column such as a withdrawal date. Rows that have one are kept for the record, and the rest are active.
    pub ending: Option<usize>,
    /// The parts of a joined key that each nearly tell rows apart.
    pub(crate) key_parts: Vec<usize>,
    /// By column: whether a value picks out one row of a snapshot.
    distinctive: Vec<bool>,
    /// By column: its labels from the lowest to the highest, if they have an order.
    pub(crate) scales: Vec<Vec<Value>>,
    /// By column: whether any thing's value differs between snapshots.
    pub(crate) varies: Vec<bool>,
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
        let snapshots: Vec<usize> =
            table.cells.columns[history.time].iter().map(|t| snapshot(t).unwrap_or(0)).collect();
        let filled_in = |cells: &Vec<Value>| {
            let mut filled = vec![false; history.dates.len()];
            cells.iter().zip(&snapshots).for_each(|(cell, snapshot)| filled[*snapshot] |= !cell.is_null());
            filled
        };
        let mut classes: Vec<Class> = (0..table.columns.len()).map(|column| class(table, history, column)).collect();
        let is_keyed = history.layout == Layout::Keyed;
        for (class, cells) in classes.iter_mut().zip(&table.cells.columns) {
            if is_keyed && matches!(class, Class::Year | Class::Date) && dates_its_snapshot(cells, &snapshots) {
                *class = Class::Clock;
            }
        }
        let is_distinctive = |(class, cells): (&Class, &Vec<Value>)| {
            is_keyed && class.is_text() && distinct_share(cells, &snapshots) >= 0.9
        };
        let mut distinctive: Vec<bool> = classes.iter().zip(&table.cells.columns).map(is_distinctive).collect();
        let name = name_column(table, history, &classes, &distinctive);
        if let Some(name) = name {
            classes[name] = Class::Name;
        }
        let key_parts = key_parts(table, history, &classes, &snapshots);
        key_parts.iter().for_each(|part| distinctive[*part] = true);
        let (main, order) = leads(table, &classes, &snapshots);
        // The parts of a joined key speak for it.
        let mut spoken = classes.clone();
        if let Some(key) = history.key.filter(|key| is_joined(table, *key)) {
            spoken[key] = Class::Clock;
        }
        Some(Sheet {
            catalog: catalog.clone(),
            position,
            history: history.clone(),
            label: name.or(key_parts.first().copied()).or(history.key),
            ending: ending_column(table, &classes).filter(|_| is_keyed),
            key_parts,
            scales: table.columns.iter().map(crate::scale::of).collect(),
            varies: table.cells.columns.iter().map(|cells| varies(table, history, cells)).collect(),
            filled: table.cells.columns.iter().map(filled_in).collect(),
            headers: Header::all(table, history, &spoken),
            values: ValueIndex::new(table, history, &spoken, &snapshots),
            main,
            order,
            distinctive,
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

    /// Whether it is one of the tables of a timeline, which all share their subject's name.
    pub(crate) fn is_timeline(&self) -> bool {
        !self.is(Layout::Keyed) || self.history.table.starts_with(&format!("{}_", self.history.subject))
    }

    pub(crate) fn is_rank(&self, column: Option<usize>) -> bool {
        column.is_some_and(|column| self.classes[column] == Class::Rank)
    }

    /// Whether the column says which thing a row is.
    pub(crate) fn names_things(&self, column: usize) -> bool {
        matches!(self.classes[column], Class::Key | Class::Name)
    }

    /// Whether the column is what a row is called by.
    pub(crate) fn calls_rows(&self, column: usize) -> bool {
        self.names_things(column) || self.label == Some(column)
    }

    /// Whether the column is a few whole numbers, which rows can be grouped by: a band, a tier, a number of decimals.
    pub fn is_level(&self, column: usize) -> bool {
        has_few_steps(&self.table().columns[column]) && self.is(Layout::Keyed)
    }

    /// Whether the column's labels have an order, so that one can rise or fall.
    pub fn is_graded(&self, column: usize) -> bool {
        self.classes[column] == Class::Category && !self.scales[column].is_empty() && self.is(Layout::Keyed)
    }

    /// Whether a value of the column stands for one thing, as a name, a code or a chief executive does.
    pub(crate) fn picks_one(&self, column: usize) -> bool {
        self.names_things(column) || self.distinctive[column]
    }

    /// Whether the sayings give a column this mark: "who", "where" or "bad".
    pub(crate) fn is_marked(&self, column: usize, mark: &str) -> bool {
        self.headers.iter().any(|header| header.marks(column, mark))
    }

    /// Whether a measure is often 0, so that a row can be said to have it or not, as with arrears.
    pub fn is_often_zero(&self, column: usize) -> bool {
        let cells = &self.table().cells.columns[column];
        let zeros = cells.iter().filter(|cell| cell.as_number() == Some(0.0)).count();
        self.classes[column] == Class::Measure && self.is(Layout::Keyed) && zeros * 25 > cells.len()
    }

    /// Whether some snapshot that has the column leaves a cell of it empty.
    pub(crate) fn has_blanks(&self, column: usize) -> bool {
        let mut cells = self.table().cells.columns[column].iter().zip(&self.snapshots);
        cells.any(|(cell, snapshot)| cell.is_null() && self.filled[column][*snapshot])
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
    let has_word = |word: &str| header_tokens(&column.name).iter().any(|token| token.text == word);
    let is_ordinal = || column.kind == Kind::Integer || column.profile.min == 1.into();
    match column.kind {
        _ if position == history.time || Some(position) == history.until => Class::Clock,
        _ if Some(position) == history.key => Class::Key,
        Kind::Date | Kind::Time => Class::Date,
        Kind::Text | Kind::Bool => Class::Category,
        _ if column.role == Role::Identifier => Class::Category,
        _ if (has_cue("rank") || has_word("position") || column.name == "#") && within(1.0, 1e5) && is_ordinal() => {
            Class::Rank
        }
        Kind::Integer if column.role == Role::Time(Grain::Year) || has_cue("origin") && within(1000.0, 2200.0) => {
            Class::Year
        }
        _ => Class::Measure,
    }
}

/// Whether a column only repeats the date of each snapshot.
fn dates_its_snapshot(cells: &[Value], snapshots: &[usize]) -> bool {
    let pairs: FxHashSet<_> = cells.iter().zip(snapshots).filter(|(cell, _)| !cell.is_null()).collect();
    pairs.len() == pairs.iter().map(|(_, snapshot)| snapshot).collect::<FxHashSet<_>>().len()
        && pairs.len() < cells.len()
}

fn varies(table: &Table, history: &History, cells: &[Value]) -> bool {
    let Some(keys) = history.key.map(|key| &table.cells.columns[key]) else { return true };
    let mut first = FxHashMap::default();
    keys.iter()
        .zip(cells)
        .filter(|(_, cell)| !cell.is_null())
        .any(|(key, cell)| *first.entry(key).or_insert(cell) != cell)
}

fn distinct_share(cells: &[Value], snapshots: &[usize]) -> f32 {
    let filled = || cells.iter().zip(snapshots).filter(|(cell, _)| !cell.is_null());
    filled().collect::<FxHashSet<_>>().len() as f32 / filled().count().max(1) as f32
}

/// A column that most rows leave empty, and that dates the end of the others.
fn ending_column(table: &Table, classes: &[Class]) -> Option<usize> {
    let is_ending = |column: &usize| {
        let words = header_tokens(&table.columns[*column].name);
        let says = |cue: &str| words.iter().any(|word| cue_of(word) == Some(cue));
        let empty = table.cells.columns[*column].iter().filter(|cell| cell.is_null()).count();
        (says("ending") || says("remove"))
            && (says("date") || classes[*column] == Class::Date)
            && (table.rows as usize / 3..table.rows as usize).contains(&empty)
    };
    (0..classes.len()).find(is_ending)
}

/// The parts of a joined key that people call a row by, though some values have several rows.
fn key_parts(table: &Table, history: &History, classes: &[Class], snapshots: &[usize]) -> Vec<usize> {
    // Where there are amounts, the rows of one value are meant to be added up.
    let has_amounts =
        table.columns.iter().zip(classes).any(|(column, class)| *class == Class::Measure && !has_few_steps(column));
    let least = if has_amounts { 0.85 } else { 0.5 };
    let key = history.key.filter(|key| is_joined(table, *key));
    let parts =
        key.into_iter().flat_map(|key| table.columns[key].name.split(" / ")).filter_map(|part| table.column(part));
    parts
        .filter(|part| table.columns[*part].kind == Kind::Text)
        .filter(|part| distinct_share(&table.cells.columns[*part], snapshots) >= least)
        .collect()
}

fn has_few_steps(column: &Column) -> bool {
    column.kind == Kind::Integer && column.profile.distinct <= 8
}

/// Whether the reader made this key out of several columns.
fn is_joined(table: &Table, key: usize) -> bool {
    let name = &table.columns[key].name;
    name.contains(" / ") && name.split(" / ").all(|part| table.column(part).is_some())
}

/// The first text column that tells rows apart, where the key is only a code.
fn name_column(table: &Table, history: &History, classes: &[Class], distinctive: &[bool]) -> Option<usize> {
    let key = history.key.filter(|key| !is_joined(table, *key))?;
    let is_worded = |column: usize| {
        let cells = &table.cells.columns[column];
        let worded = |text: &&str| {
            let letters = text.chars().filter(|c| c.is_lowercase() || *c == ' ').count();
            letters * 3 > text.len() || text.len() > 9 && text.contains(' ')
        };
        cells.iter().filter_map(Value::as_text).filter(worded).count() * 2 > cells.len()
    };
    let fits = |column: &usize| classes[*column] == Class::Category && distinctive[*column] && is_worded(*column);
    (0..classes.len()).find(fits).filter(|_| !is_worded(key))
}

/// The main measure and the ordering column. A measure leads if it falls along the ranks, or else down the file.
fn leads(table: &Table, classes: &[Class], snapshots: &[usize]) -> (Option<usize>, Option<usize>) {
    let (cells, of_class) = (&table.cells.columns, |class| (0..classes.len()).filter(move |at| classes[*at] == class));
    let rank = of_class(Class::Rank).next();
    let mut rows: Vec<usize> = (0..snapshots.len()).collect();
    if let Some(rank) = rank {
        rows.retain(|row| !cells[rank][*row].is_null());
        rows.sort_by_key(|row| (snapshots[*row], &cells[rank][*row]));
    }
    let falls = |column: &usize| {
        let neighbours = rows.windows(2).filter(|pair| snapshots[pair[0]] == snapshots[pair[1]]);
        let steps = neighbours
            .filter_map(|pair| Some(cells[*column][pair[1]].as_number()? - cells[*column][pair[0]].as_number()?));
        let (down, up) =
            steps.fold((0, 0), |(down, up), step| (down + usize::from(step < 0.0), up + usize::from(step > 0.0)));
        down * 4 > rows.len() && up * 25 <= down
    };
    let measures: Vec<usize> = of_class(Class::Measure).collect();
    let leader = measures.iter().copied().find(falls);
    let main = leader.or(measures.first().copied());
    (main, leader.or(rank).or(main.filter(|_| measures.len() == 1)))
}
