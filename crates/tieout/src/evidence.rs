//! Turns the rows that the engine traced into addresses that people can look up.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::fmt;

use serde::Serialize;
use serde_json::Value;
use tieout_core::{Catalog, Origin, Place, a1};
use tieout_engine::{CellColumn, Records, Trace};

use crate::format::count;

/// Beyond this many cells of a column, the rest are counted without being looked up.
const MOST_LOOKED_UP: usize = 50_000;
const MOST_RANGES_OR_KEYS: usize = 1_000;
const MOST_PRINTED: usize = 8;
const MOST_ENTRIES: usize = 500;

/// Cells of one sheet, table, sentence or filing that went into an answer. Which fields are set depends on the source.
#[derive(Debug, Clone, Default, PartialEq, Eq, Hash, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct Evidence {
    /// The file or database, without any password.
    pub source: String,
    /// The date of a dated source.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub snapshot: Option<String>,
    /// The field of a dated source.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
    /// The sheet of a workbook.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sheet: Option<String>,
    /// A1 addresses and ranges, in a sheet or a delimited file. A long list is cut.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub cells: Vec<String>,
    /// The page of a report, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub page: Option<u32>,
    /// The name of a table, or in a report its number from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub table: Option<Value>,
    /// The printed label of a report's row.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub row: Option<String>,
    /// The name or printed label of a column.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub column: Option<String>,
    /// The keys of a database's rows or of JSON records. A long list is cut.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub keys: Vec<String>,
    /// The number of a report's sentence, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sentence: Option<u32>,
    /// A report's cell or sentence, as printed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// The accession number of an SEC filing.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub accession: Option<String>,
    /// The XBRL tag of a filed fact.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tag: Option<String>,
    /// How many cells there are, listed or not.
    pub count: u64,
    /// How closely they were traced.
    pub precision: Precision,
}

/// How closely [`Evidence`] was traced.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Precision {
    /// Exactly these cells.
    #[default]
    Cells,
    /// Some of the cells in these rows.
    Rows,
    /// Some of the cells in this column, or none if nothing matched.
    Columns,
}

impl fmt::Display for Evidence {
    /// The address on one line, with a long list cut short unless the flag is `#`.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let named = |name: &str, value: Option<String>| value.map(|value| format!("{name} {value}"));
        let some_of = |items: &[String]| match items {
            [] => None,
            _ if f.alternate() || items.len() <= MOST_PRINTED => Some(items.join(" ")),
            _ => Some(items[..MOST_PRINTED].join(" ") + " …"),
        };
        let parts = [
            Some(self.source.clone()),
            named("as of", self.snapshot.clone()),
            self.field.clone(),
            named("sheet", self.sheet.clone()),
            some_of(&self.cells),
            named("page", self.page.map(|page| page.to_string())),
            named("table", self.table.as_ref().map(|table| table.as_str().map_or(table.to_string(), String::from))),
            named("row", self.row.clone()),
            named("column", self.column.clone().filter(|column| !column.is_empty())),
            named("at", some_of(&self.keys)),
            named("sentence", self.sentence.map(|sentence| sentence.to_string())),
            self.text.as_ref().map(|text| format!("“{text}”")),
            named("filing", self.accession.clone()),
            self.tag.clone(),
        ];
        write!(f, "{}", parts.into_iter().flatten().collect::<Vec<_>>().join(", "))?;
        match self.precision {
            Precision::Cells if self.count > 1 => write!(f, " ({} cells)", count(self.count)),
            Precision::Rows => write!(f, " (among {} rows)", count(self.count)),
            _ => Ok(()),
        }
    }
}

pub fn evidence(trace: &Trace, catalog: &Catalog) -> Vec<Evidence> {
    let mut entries = Entries::default();
    for (cited, rows) in &trace.cells {
        let Some(scan) = &catalog.tables[cited.table].scan else { continue };
        let origins = rows.iter().take(MOST_LOOKED_UP).filter_map(|row| scan.origin(row, cited.column));
        match origins.map(|origin| entries.add(origin)).last() {
            Some(last) => entries.entries[last].0.count += rows.len().saturating_sub(MOST_LOOKED_UP as u64),
            None => entries.push(whole_column(cited, catalog)),
        }
    }
    trace.records.iter().for_each(|records| entries.add_records(records, catalog));
    trace.columns.iter().for_each(|cited| entries.push(whole_column(cited, catalog)));
    entries.finish()
}

fn whole_column(cited: &CellColumn, catalog: &Catalog) -> Evidence {
    let table = &catalog.tables[cited.table];
    Evidence {
        source: table.source.to_string(),
        table: Some(table.name.as_str().into()),
        column: Some(table.columns[cited.column].name.clone()),
        count: table.rows,
        precision: Precision::Columns,
        ..Evidence::default()
    }
}

/// Origins, grouped by all but their row.
#[derive(Default)]
struct Entries {
    /// Each with its cells as column and row.
    entries: Vec<(Evidence, Vec<(u32, u64)>)>,
    positions: HashMap<Evidence, usize>,
    /// Several columns of a tidy table can come from one cell.
    seen: HashSet<Origin>,
}

impl Entries {
    fn push(&mut self, entry: Evidence) {
        self.entries.push((entry, Vec::new()));
    }

    /// Gives the position of the origin's entry.
    fn add(&mut self, origin: Origin) -> usize {
        let position = *self.positions.entry(address(&origin)).or_insert_with_key(|address| {
            self.entries.push((address.clone(), Vec::new()));
            self.entries.len() - 1
        });
        if self.seen.insert(origin.clone()) {
            let (entry, cells) = &mut self.entries[position];
            entry.count += 1;
            match origin.place {
                Place::Cell { row, column, .. } => cells.push((column, row)),
                Place::Record { key, .. } if entry.keys.len() < MOST_RANGES_OR_KEYS => entry.keys.push(key.to_string()),
                _ => {}
            }
        }
        position
    }

    fn add_records(&mut self, records: &Records, catalog: &Catalog) {
        let table = &catalog.tables[records.of.table];
        let precision = if records.is_exact { Precision::Cells } else { Precision::Rows };
        if let Some(stored) = catalog.stored.iter().find(|stored| stored.table == table.name) {
            let keys = records.keys.iter().filter(|key| !key.is_empty()).cloned().collect();
            let column = whole_column(&records.of, catalog);
            return self.push(Evidence {
                table: Some((*stored.name).into()),
                keys,
                count: records.count,
                precision,
                ..column
            });
        }
        let origin = |position: &String| table.scan.as_ref()?.origin(position.parse().ok()?, records.of.column);
        if let Some(last) = records.keys.iter().filter_map(origin).map(|origin| self.add(origin)).last() {
            self.entries[last].0.count += records.count - records.keys.len() as u64;
            self.entries[last].0.precision = precision;
        }
    }

    /// Entries past the limit become one for each source, with only their count.
    fn finish(mut self) -> Vec<Evidence> {
        let mut unlisted = BTreeMap::<String, u64>::new();
        for (entry, _) in self.entries.drain(MOST_ENTRIES.min(self.entries.len())..) {
            *unlisted.entry(entry.source).or_default() += entry.count;
        }
        let listed = self.entries.into_iter().map(|(entry, cells)| Evidence { cells: ranges(cells), ..entry });
        listed
            .chain(unlisted.into_iter().map(|(source, count)| Evidence { source, count, ..Evidence::default() }))
            .collect()
    }
}

/// Where one cell is.
pub fn in_words(origin: Origin) -> String {
    let mut entries = Entries::default();
    entries.add(origin);
    entries.finish().iter().map(ToString::to_string).collect()
}

fn address(origin: &Origin) -> Evidence {
    let some = |text: &str| Some(text.to_string());
    let base = Evidence {
        source: origin.source.to_string(),
        snapshot: origin.snapshot.as_ref().map(|(date, _)| date.to_string()),
        field: origin.snapshot.as_ref().map(|(_, field)| field.to_string()),
        ..Evidence::default()
    };
    match &origin.place {
        Place::Cell { sheet, .. } => Evidence { sheet: sheet.as_deref().map(String::from), ..base },
        Place::Printed { page, table, row, column, text } => Evidence {
            page: *page,
            table: Some((*table).into()),
            row: some(row),
            column: some(column),
            text: some(text),
            ..base
        },
        Place::Sentence { page, number, text } => {
            Evidence { page: *page, sentence: Some(*number), text: some(text), ..base }
        }
        Place::Record { table, column, .. } => Evidence { table: Some((**table).into()), column: some(column), ..base },
        Place::Filing { accession, tag } => Evidence { accession: some(accession), tag: some(tag), ..base },
    }
}

fn ranges(mut cells: Vec<(u32, u64)>) -> Vec<String> {
    cells.sort_unstable();
    let range = |run: &[(u32, u64)]| match run {
        [(column, first), .., (_, last)] => format!("{}:{}", a1(*first, *column), a1(*last, *column)),
        _ => a1(run[0].1, run[0].0),
    };
    cells.chunk_by(|a, b| a.0 == b.0 && a.1 + 1 == b.1).take(MOST_RANGES_OR_KEYS).map(range).collect()
}
