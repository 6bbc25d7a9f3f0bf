//! Spider (Yu et al., 2018), in its published layout, scored by execution.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use rusqlite::types::ValueRef;
use rusqlite::{Connection, OpenFlags};
use serde::Deserialize;
use serde_json::Value;
use tieout_core::SourceError;

use super::{Gold, Lesson, failed, read_text};

#[derive(Deserialize)]
struct Entry {
    db_id: String,
    question: String,
    query: String,
}

fn entries(folder: &Path, split: &str) -> Result<Vec<Entry>, SourceError> {
    let path = folder.join(format!("{}.json", if split == "train" { "train_spider" } else { split }));
    serde_json::from_str(&read_text(&path)?).map_err(|error| failed(&path, error))
}

/// The names of the databases that a split asks about.
pub(super) fn databases(folder: &Path, split: &str) -> Result<BTreeSet<String>, SourceError> {
    Ok(entries(folder, split)?.into_iter().map(|entry| entry.db_id).collect())
}

/// `split` names a file, such as `dev` or `train_spider`.
pub fn load(folder: &Path, split: &str) -> Result<Vec<Lesson>, SourceError> {
    let entries = entries(folder, split)?;
    let mut by_database: BTreeMap<String, Vec<Entry>> = BTreeMap::new();
    entries.into_iter().for_each(|entry| by_database.entry(entry.db_id.clone()).or_default().push(entry));
    let lesson = |(name, entries): (String, Vec<Entry>)| {
        let path = folder.join(format!("database/{name}/{name}.sqlite"));
        let connection =
            Connection::open_with_flags(&path, OpenFlags::SQLITE_OPEN_READ_ONLY).map_err(|e| failed(&path, e))?;
        let turn = |entry: Entry| {
            let rows = run(&connection, &entry.query).map_err(|error| failed(&path, error).at(&entry.query))?;
            Ok(vec![(entry.question, Gold::Rows(rows, entry.query))])
        };
        let dialogues = entries.into_iter().map(turn).collect::<Result<_, SourceError>>()?;
        Ok(Lesson { catalog: Arc::new(super::syllabus::read_sources(&[path])?), name, dialogues })
    };
    by_database.into_iter().map(lesson).collect()
}

fn run(connection: &Connection, sql: &str) -> rusqlite::Result<Vec<Vec<Value>>> {
    let mut statement = connection.prepare(sql)?;
    let width = statement.column_count();
    let cell = |value: ValueRef| match value {
        ValueRef::Integer(number) => number.into(),
        ValueRef::Real(number) => number.into(),
        ValueRef::Text(text) => String::from_utf8_lossy(text).into(),
        ValueRef::Null | ValueRef::Blob(_) => Value::Null,
    };
    statement.query_map([], |row| (0..width).map(|column| row.get_ref(column).map(cell)).collect())?.collect()
}

/// Rows are compared as multisets, in order only when the gold query sorts. Columns may come in any order.
pub(super) fn matches(value: &Value, wanted: &[Vec<Value>], ordered: bool) -> bool {
    let given: Vec<Vec<Value>> = match value {
        Value::Object(series) => {
            series.iter().map(|(label, value)| vec![label.as_str().into(), value.clone()]).collect()
        }
        Value::Array(rows) => {
            rows.iter().map(|row| row.as_array().cloned().unwrap_or_else(|| vec![row.clone()])).collect()
        }
        single => vec![vec![single.clone()]],
    };
    let canonical = |rows: &[Vec<Value>]| {
        let mut rows: Vec<Vec<String>> = rows.iter().map(|row| row.iter().map(canonical_cell).collect()).collect();
        rows.iter_mut().for_each(|row| row.sort_unstable());
        if !ordered {
            rows.sort_unstable();
        }
        rows
    };
    given.len() == wanted.len() && canonical(&given) == canonical(wanted)
}

/// One spelling for a cell, whether SQLite holds it as text or tieout as a number, a date or a truth value.
fn canonical_cell(cell: &Value) -> String {
    let text = cell.as_str().map_or_else(|| cell.to_string(), |text| text.trim().to_string());
    match (cell, text.parse::<f64>()) {
        (Value::Null, _) => String::new(),
        (Value::Bool(truth), _) => format!("{:.6e}", f64::from(u8::from(*truth))),
        (_, Ok(number)) => format!("{number:.6e}"),
        _ => text.to_lowercase().replace('t', " ").trim_end_matches(" 00:00:00").to_string(),
    }
}
