//! The sources as their owner sees them: sheets with their own addresses, reports, and the tables of databases.
//!
//! A view is only ever found in the catalog, so a request cannot name a file of its own.

mod marks;
mod report;

use std::collections::HashMap;
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::SystemTime;

use axum::http::StatusCode;
use serde_json::{Value, json};
use tieout::{Conversation, Options, Sources, internal};
use tieout_core::program::identifier;
use tieout_core::{Catalog, Origin, Place, Shape, SourceError, Table};
use tieout_read::SourceFile;
use tieout_read::shown::{self, Sheet};

pub use marks::Mark;

use crate::problem::Problem;
use crate::session::locked;

/// How many rows of a large table are traced in search of its sheets.
const MOST_SAMPLED: u64 = 2_000;
const MOST_COLUMNS: usize = 500;
const MOST_FILES_KEPT: usize = 8;

pub struct Views {
    sources: Sources,
    read_at: SystemTime,
    /// Found when the page first asks.
    all: OnceLock<Vec<View>>,
    sheets: Mutex<HashMap<Arc<str>, Arc<Vec<Sheet>>>>,
}

struct View {
    subject: Subject,
    id: String,
    source: Arc<str>,
    /// In a sheet, the first row that holds data.
    first_row: u64,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
enum Subject {
    Sheet(Arc<str>, Option<Arc<str>>),
    Report(usize),
    Table(usize),
}

impl Views {
    pub fn of(sources: &Sources) -> Views {
        Views { sources: sources.clone(), read_at: SystemTime::now(), all: OnceLock::new(), sheets: Mutex::default() }
    }

    /// The id and the short name of each.
    pub fn listed(&self) -> Value {
        let name = |view: &View| {
            let file = Path::new(&*view.source).file_name().unwrap_or_default().to_string_lossy();
            match &view.subject {
                Subject::Sheet(_, Some(sheet)) => format!("{file} › {sheet}"),
                Subject::Table(table) => self.catalog().tables[*table].name.clone(),
                _ => file.into(),
            }
        };
        self.all().iter().map(|view| json!({ "id": view.id, "name": name(view) })).collect()
    }

    /// Some rows of a sheet or table, or the whole of a report.
    pub fn window(&self, id: &str, rows: Range<u64>) -> Result<Value, Problem> {
        let missing = || Problem::new(StatusCode::NOT_FOUND, format!("There is no sheet or table {id}"));
        let view = self.all().iter().find(|view| view.id == id).ok_or_else(missing)?;
        match &view.subject {
            Subject::Report(report) => Ok(report::blocks(&self.catalog().reports[*report])),
            Subject::Table(table) => self.table_rows(&self.catalog().tables[*table], rows),
            Subject::Sheet(source, name) => {
                let sheets = self.sheets_of(source)?;
                let sheet =
                    sheets.iter().find(|sheet| sheet.name == *name).or(sheets.first().filter(|_| name.is_none()));
                Ok(sheet_rows(sheet.ok_or_else(missing)?, view.first_row.checked_sub(1), rows)?)
            }
        }
    }

    fn catalog(&self) -> &Catalog {
        internal::catalog(&self.sources)
    }

    fn all(&self) -> &[View] {
        self.all.get_or_init(|| {
            let (mut views, mut places) = (Vec::<View>::new(), HashMap::new());
            for (index, table) in self.catalog().tables.iter().enumerate() {
                let mut origins = origins(table).map(Some).peekable();
                let none = (origins.peek().is_none() && table.shape != Shape::Report).then_some(None);
                for origin in origins.chain(none) {
                    let place = *places.entry(self.subject(index, origin.as_ref())).or_insert_with_key(|subject| {
                        views.push(self.view(subject));
                        views.len() - 1
                    });
                    if let Some(Place::Cell { row, .. }) = origin.map(|origin| origin.place) {
                        views[place].first_row = views[place].first_row.min(row);
                    }
                }
            }
            views
        })
    }

    /// Where a cell of a table shows.
    fn subject(&self, table: usize, origin: Option<&Origin>) -> Subject {
        if let Some(Origin { source, place: Place::Cell { sheet, .. }, .. }) = origin {
            return Subject::Sheet(source.clone(), sheet.clone());
        }
        let Catalog { tables, reports, .. } = self.catalog();
        let name = &tables[table].name;
        let report = reports.iter().position(|report| report.name == *name || report.sentence_table() == *name);
        report.map_or(Subject::Table(table), Subject::Report)
    }

    fn view(&self, subject: &Subject) -> View {
        let Catalog { tables, reports, .. } = self.catalog();
        let (source, part) = match subject {
            Subject::Sheet(source, sheet) => (source, sheet.as_deref()),
            Subject::Report(report) => (&reports[*report].source, None),
            Subject::Table(table) => (&tables[*table].source, Some(tables[*table].name.as_str())),
        };
        let id = part.map_or_else(|| source.to_string(), |part| format!("{source} › {part}"));
        View { subject: subject.clone(), id, source: source.clone(), first_row: u64::MAX }
    }

    fn sheets_of(&self, source: &Arc<str>) -> Result<Arc<Vec<Sheet>>, SourceError> {
        if let Some(sheets) = locked(&self.sheets).get(source) {
            return Ok(sheets.clone());
        }
        let (path, options) = internal::file_of(&self.sources, source);
        let file = SourceFile { source: source.clone(), ..SourceFile::new(&path) };
        let modified =
            path.metadata().and_then(|metadata| metadata.modified()).map_err(|error| file.unreadable(error))?;
        if (self.read_at..SystemTime::now()).contains(&modified) {
            return Err(file.error("it has changed since it was read").fix("Add it again, or restart tieout serve"));
        }
        let sheets = Arc::new(shown::sheets(&file, &options)?);
        let mut kept = locked(&self.sheets);
        if kept.len() >= MOST_FILES_KEPT {
            kept.clear();
        }
        kept.insert(source.clone(), sheets.clone());
        Ok(sheets)
    }

    fn table_rows(&self, table: &Table, rows: Range<u64>) -> Result<Value, Problem> {
        let texts =
            |row: Vec<&tieout_core::Value>| row.iter().take(MOST_COLUMNS).map(ToString::to_string).collect::<Value>();
        let cells: Value = if table.is_held() {
            let row = |row: u64| texts(table.cells.columns.iter().map(|column| &column[row as usize]).collect());
            (rows.start..rows.end.min(table.rows)).map(row).collect()
        } else {
            let sql = format!(
                "SELECT * FROM {} LIMIT {} OFFSET {}",
                identifier(&table.name),
                rows.end - rows.start,
                rows.start
            );
            let reply = Conversation::new(&self.sources, &Options::default())?.sql(&sql);
            reply.reason.map_or(Ok(()), Err)?;
            let rows = reply.answer.iter().flat_map(|answer| &internal::outcome(answer).rows);
            rows.map(|row| texts(row.iter().collect())).collect()
        };
        let names: Value = table.columns.iter().take(MOST_COLUMNS).map(|column| column.name.as_str()).collect();
        Ok(json!({ "kind": "table", "rows": table.rows, "names": names, "header": null, "cells": cells }))
    }
}

/// An origin for each row of a table, or for an even sample of a large one.
fn origins(table: &Table) -> impl Iterator<Item = Origin> {
    let step = if table.is_held() { 1 } else { table.rows.div_ceil(MOST_SAMPLED).max(1) };
    let rows = (0..table.rows).step_by(step as usize).filter(|_| table.scan.is_some());
    rows.filter_map(|row| (0..table.columns.len()).rev().find_map(|column| table.scan.as_ref()?.origin(row, column)))
}

fn sheet_rows(sheet: &Sheet, header: Option<u64>, rows: Range<u64>) -> Result<Value, SourceError> {
    let width = sheet.columns.min(MOST_COLUMNS);
    let mut names =
        header.map(|row| sheet.window(row..row + 1)).transpose()?.into_iter().flatten().next().unwrap_or_default();
    names.resize(width, String::new());
    let mut cells = sheet.window(rows)?;
    cells.iter_mut().for_each(|row| row.truncate(width));
    Ok(json!({ "kind": "sheet", "rows": sheet.rows, "names": names, "header": header, "cells": cells }))
}
