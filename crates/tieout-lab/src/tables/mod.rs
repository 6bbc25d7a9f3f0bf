//! The sets that the table planner learns from and is measured on, and its training.

mod inspect;
mod practice;
pub mod spider;
pub mod sqa;
mod syllabus;
mod train;
pub mod wtq;

use std::path::Path;
use std::sync::Arc;

use serde_json::Value;
use tieout_core::{Catalog, SourceError};

use crate::questions::Question;
pub use inspect::Inspection;
pub use train::Training;

/// The conversations of one set over one catalog.
pub struct Lesson {
    /// Names the table or database, so that it stays on one side of a split.
    pub name: String,
    pub catalog: Arc<Catalog>,
    pub dialogues: Vec<Vec<(String, Gold)>>,
}

/// A right answer, by the rules of its set.
#[derive(Debug, Clone)]
pub enum Gold {
    Expected(Question),
    /// A set of items, equal as cleaned text, as numbers or as dates.
    Items(Vec<String>),
    /// The rows that a query gives, and the query.
    Rows(Vec<Vec<Value>>, String),
    /// Text to match as CRT-QA's scorer does.
    Worded(String),
}

impl std::fmt::Display for Gold {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Gold::Expected(question) => question.expect.fmt(out),
            Gold::Items(items) => items.join(" | ").fmt(out),
            Gold::Rows(rows, _) => Value::from(rows.clone()).fmt(out),
            Gold::Worded(label) => label.fmt(out),
        }
    }
}

impl Gold {
    /// `value` is an answer's value, as `tieout ask --json` gives it.
    pub fn accepts(&self, value: &Value) -> bool {
        match self {
            Gold::Expected(question) if question.as_printed => {
                [1.0, 1e3, 1e6, 1e9, 0.01].into_iter().any(|scale| question.accepts(&divided(value, scale), 1.0, false))
            }
            Gold::Expected(question) => question.accepts(value, 1.0, false),
            Gold::Items(items) => wtq::matches(value, items),
            Gold::Rows(rows, sql) => spider::matches(value, rows, sql.to_lowercase().contains("order by")),
            Gold::Worded(label) => crate::crtqa::matches(value, label.ends_with('%'), label),
        }
    }

    /// The code behind the answer in lower case, where the set gives it.
    fn code(&self) -> Option<String> {
        match self {
            Gold::Expected(question) => question.how.as_str().map(str::to_lowercase),
            Gold::Rows(_, sql) => Some(sql.to_lowercase()),
            Gold::Items(_) | Gold::Worded(_) => None,
        }
    }

    fn is_unanswerable(&self) -> bool {
        matches!(self, Gold::Expected(question) if question.expect.is_null())
    }

    /// Whether a result of this size could be right, and in the form that was asked for.
    fn fits(&self, rows: usize, columns: usize) -> bool {
        match self {
            Gold::Expected(question) => match &question.expect {
                Value::Object(series) => (rows, columns) == (series.len(), 2),
                Value::Array(items) if items.first().is_some_and(Value::is_array) => rows == items.len(),
                Value::Array(items) => (rows, columns) == (items.len(), 1) || (rows, columns) == (1, items.len()),
                _ => (rows, columns) == (1, 1),
            },
            Gold::Items(items) => columns == 1 && rows <= items.len() + 3,
            Gold::Rows(wanted, _) => rows == wanted.len() && wanted.first().is_none_or(|row| row.len() == columns),
            Gold::Worded(_) => columns == 1 && rows <= 6,
        }
    }
}

fn failed(path: &Path, problem: impl std::fmt::Display) -> SourceError {
    SourceError::new(path.display().to_string(), problem)
}

fn read_text(path: &Path) -> Result<String, SourceError> {
    std::fs::read_to_string(path).map_err(|error| failed(path, error))
}

/// A benchmark's table, whose first row is its header.
fn catalog_of(path: &Path, reader: &csv::ReaderBuilder) -> Result<Arc<Catalog>, SourceError> {
    let text = read_text(path)?;
    let records = reader.from_reader(text.as_bytes()).into_records();
    let rows: Result<Vec<Vec<String>>, _> =
        records.map(|record| record.map(|r| r.iter().map(String::from).collect())).collect();
    let mut rows = rows.map_err(|error| failed(path, error))?;
    if rows.is_empty() {
        return Err(failed(path, "the table is empty"));
    }
    let table = tieout_read::table_from_rows("table", path.display().to_string(), rows.remove(0), rows);
    Ok(Arc::new(Catalog { tables: vec![table], ..Catalog::default() }))
}

fn divided(value: &Value, scale: f64) -> Value {
    match value {
        Value::Object(series) => series.iter().map(|(label, value)| (label.clone(), divided(value, scale))).collect(),
        other => other.as_f64().map_or_else(|| other.clone(), |number| (number / scale).into()),
    }
}
