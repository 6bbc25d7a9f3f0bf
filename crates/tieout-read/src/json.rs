//! JSON and JSON Lines. Nested objects become columns, and lists of objects become tables of their own.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use serde_json::{Map, Value as Json};
use tieout_core::{Origin, Place, SourceError, Table, header_words};

use crate::cell::Stated;
use crate::column::Habits;
use crate::grid::{Cell, Grid};
use crate::tidy::frame::{Locate, Spot};
use crate::tidy::{self, draft::Draft};
use crate::{ReadOptions, SourceFile};

pub(crate) fn read(file: &SourceFile, options: &ReadOptions) -> Result<Vec<Table>, SourceError> {
    let text = file.text(options)?;
    let mut flat = Flattener { file, options, sheets: Vec::new() };
    let mut documents = serde_json::Deserializer::from_str(&text).into_iter::<Json>();
    let mut number = 0;
    while let Some(document) = documents.next() {
        let document = document.map_err(|error| broken(file, &error))?;
        if depth(&document) > options.limits.json_depth {
            return Err(too_deep(file));
        }
        number += 1;
        let is_only = number == 1 && text[documents.byte_offset()..].trim().is_empty();
        if is_only && file.extension == "json" || document.is_array() {
            flat.find_tables(&file.name, "", document)?;
        } else {
            flat.add_record(&file.name, format!("record {number}"), document, None)?;
        }
    }
    if flat.sheets.is_empty() {
        return Err(file.error("it holds no records").fix("Give a list of objects, or one object on each line"));
    }
    if let [only] = &mut flat.sheets[..] {
        only.name.clone_from(&file.name);
    }
    let habits = Habits::new(&file.source, options, None);
    let tables: Vec<Vec<Table>> =
        flat.sheets.into_iter().map(|sheet| sheet.tables(file, &habits)).collect::<Result<_, _>>()?;
    Ok(tables.concat())
}

fn broken(file: &SourceFile, error: &serde_json::Error) -> SourceError {
    let message = error.to_string();
    let problem = message.split(" at line ").next().unwrap_or_default();
    if problem.starts_with("recursion limit") {
        return too_deep(file);
    }
    let place = format!("line {}, column {}", error.line(), error.column());
    file.error(format!("it is not valid JSON ({problem})")).at(place).fix("Mend it there, or export it again")
}

fn too_deep(file: &SourceFile) -> SourceError {
    file.error("it is nested too deeply")
        .fix("Export it as a list of flat records, or allow up to 127 levels with --max-json-depth")
        .over_limit()
}

fn depth(json: &Json) -> usize {
    match json {
        Json::Array(items) => 1 + items.iter().map(depth).max().unwrap_or(0),
        Json::Object(fields) => 1 + fields.values().map(depth).max().unwrap_or(0),
        _ => 0,
    }
}

fn is_records(json: &Json) -> bool {
    json.as_array().is_some_and(|items| items.iter().any(Json::is_object))
}

fn holds_tables(json: &Json) -> bool {
    is_records(json) || json.as_object().is_some_and(|fields| fields.values().any(holds_tables))
}

/// Records on their way to a table. The first row of the grid is its header.
struct Sheet {
    name: String,
    grid: Grid,
    columns: FxHashMap<String, usize>,
    /// Where each record is in the file.
    places: Vec<Arc<str>>,
}

impl Sheet {
    fn tables(self, file: &SourceFile, habits: &Habits) -> Result<Vec<Table>, SourceError> {
        let names: Vec<Arc<str>> = self.grid.rows[0].iter().map(|cell| cell.value.to_string().into()).collect();
        let (source, table, places) = (file.source.clone(), Arc::<str>::from(self.name.as_str()), self.places);
        let locate: Locate = Arc::new(move |spot: Spot| {
            let (key, column) = (places[spot.row as usize - 1].clone(), names[spot.column as usize].clone());
            Origin::new(source.clone(), Place::Record { table: table.clone(), key, column })
        });
        let draft = Draft { stated: Some(Stated::default()), ..Draft::of_records(&self.grid) };
        tidy::finish(draft, habits, &self.name, &file.source, &locate)
    }
}

struct Flattener<'a> {
    file: &'a SourceFile,
    options: &'a ReadOptions,
    sheets: Vec<Sheet>,
}

type Named = (String, Cell);

impl Flattener<'_> {
    /// `path` is a JSON pointer.
    fn find_tables(&mut self, name: &str, path: &str, json: Json) -> Result<(), SourceError> {
        let records = match json {
            Json::Array(items) => with_header(items),
            Json::Object(fields) => match as_records(&fields) {
                Some(records) => records,
                None if fields.values().any(holds_tables) => {
                    let mut inner = fields.into_iter().filter(|(_, json)| holds_tables(json));
                    return inner.try_for_each(|(key, json)| self.find_tables(&key, &format!("{path}/{key}"), json));
                }
                None => vec![(String::new(), Json::Object(fields))],
            },
            _ => Vec::new(),
        };
        records.into_iter().try_for_each(|(key, record)| self.add_record(name, format!("{path}/{key}"), record, None))
    }

    fn add_record(
        &mut self,
        name: &str,
        place: String,
        record: Json,
        parent: Option<&Named>,
    ) -> Result<(), SourceError> {
        let (mut cells, mut lists) = (Vec::from_iter(parent.cloned()), Vec::new());
        flatten(if record.is_object() { "" } else { "value" }, record, &mut cells, &mut lists);
        let at = self.sheets.iter().position(|sheet| sheet.name == name).unwrap_or_else(|| {
            let grid = Grid { rows: vec![Vec::new()], ..Grid::default() };
            self.sheets.push(Sheet { name: name.into(), grid, columns: FxHashMap::default(), places: Vec::new() });
            self.sheets.len() - 1
        });
        let sheet = &mut self.sheets[at];
        let link = (!lists.is_empty()).then(|| link(name, &mut cells, parent.is_some(), sheet.grid.rows.len()));
        let mut row = Vec::new();
        for (key, cell) in cells {
            let column = *sheet.columns.entry(key).or_insert_with_key(|key| {
                sheet.grid.rows[0].push(Cell::from_text(key));
                sheet.grid.rows[0].len() - 1
            });
            row.resize_with(row.len().max(column + 1), Cell::default);
            row[column] = cell;
        }
        // A new column is as long as the table, however few records have it.
        let size = |sheet: &Sheet| (sheet.grid.rows.len() * sheet.columns.len()) as u64;
        sheet.grid.rows.push(row);
        sheet.places.push(place.as_str().into());
        if self.sheets.iter().map(size).sum::<u64>() > self.options.limits.cells {
            return Err(self
                .file
                .error("it has too many values")
                .fix("Save it as CSV or Parquet, or allow more with --max-cells")
                .over_limit());
        }
        for (key, items) in lists {
            for (index, item) in items.into_iter().enumerate() {
                self.add_record(&format!("{name}_{key}"), format!("{place}/{key}/{index}"), item, link.as_ref())?;
            }
        }
        Ok(())
    }
}

/// The cell by which the rows of a record's lists point at it: its id, or else its number, which it then gains.
fn link(table: &str, cells: &mut Vec<Named>, has_parent: bool, number: usize) -> Named {
    let is_key = |(name, _): &&Named| !name.contains('.') && header_words(name).last().is_some_and(|word| word == "id");
    let noun = table.trim_end_matches('s');
    let names_own =
        |(name, _): &&Named| header_words(name).len() == 1 || name.to_lowercase().starts_with(&noun.to_lowercase());
    match cells.iter().skip(has_parent.into()).filter(is_key).find(names_own) {
        Some((name, cell)) if name.len() > 3 => (name.clone(), cell.clone()),
        Some((_, cell)) => (format!("{noun}_id"), cell.clone()),
        None => {
            cells.push((format!("{noun}_key"), Cell::new(number as f64)));
            cells[cells.len() - 1].clone()
        }
    }
}

fn flatten(path: &str, json: Json, cells: &mut Vec<Named>, lists: &mut Vec<(String, Vec<Json>)>) {
    match json {
        Json::Object(fields) => {
            for (key, json) in fields {
                flatten(&if path.is_empty() { key } else { format!("{path}.{key}") }, json, cells, lists);
            }
        }
        Json::Array(items) if items.iter().any(Json::is_object) => lists.push((path.into(), items)),
        Json::Array(items) if items.is_empty() => {}
        other => cells.push((path.into(), cell_of(&other))),
    }
}

fn cell_of(json: &Json) -> Cell {
    match json {
        Json::Null => Cell::default(),
        Json::Bool(truth) => Cell::new(*truth),
        // A long key would lose digits as a float.
        Json::Number(number) if number.is_f64() || number.as_f64().is_some_and(|n| n.abs() < 9e15) => {
            Cell::new(number.as_f64())
        }
        Json::String(text) => Cell::from_text(text),
        Json::Array(items) => {
            Cell::from_text(&items.iter().map(|item| cell_of(item).value.to_string()).collect::<Vec<_>>().join(", "))
        }
        other => Cell::from_text(&other.to_string()),
    }
}

/// Each item with its index. Rows that are lists take their names from a first row of texts.
fn with_header(items: Vec<Json>) -> Vec<(String, Json)> {
    let header = items.first().and_then(Json::as_array).filter(|names| names.iter().all(Json::is_string)).cloned();
    let rows = items.into_iter().enumerate().skip(header.is_some().into());
    rows.map(|(index, item)| (index.to_string(), named(header.as_deref().unwrap_or_default(), item))).collect()
}

fn named(names: &[Json], row: Json) -> Json {
    let Json::Array(values) = row else { return row };
    let name =
        |at: usize| names.get(at).map_or_else(|| format!("Column {}", at + 1), |name| cell_of(name).value.to_string());
    Json::Object(values.into_iter().enumerate().map(|(at, value)| (name(at), value)).collect())
}

/// The records of an object that is itself a table: names beside rows, a list for each column, or records by key.
fn as_records(fields: &Map<String, Json>) -> Option<Vec<(String, Json)>> {
    let list = |keys: [&'static str; 2]| keys.into_iter().find_map(|key| Some((key, fields.get(key)?.as_array()?)));
    if let (Some((_, names)), Some((key, rows))) = (list(["columns", "fields"]), list(["data", "rows"])) {
        return Some(
            rows.iter().enumerate().map(|(at, row)| (format!("{key}/{at}"), named(names, row.clone()))).collect(),
        );
    }
    if fields.len() < 2 || fields.values().any(holds_tables) {
        return None;
    }
    if let Some(columns) = fields.iter().map(|(name, json)| Some((name, json.as_array()?))).collect::<Option<Vec<_>>>()
    {
        let record = |at: usize| {
            columns.iter().filter_map(|(name, values)| Some(((*name).clone(), values.get(at)?.clone()))).collect()
        };
        let rows = columns.iter().map(|(_, values)| values.len()).max()?;
        return Some((0..rows).map(|at| (format!("*/{at}"), Json::Object(record(at)))).collect());
    }
    let inner: Vec<(&String, &Map<String, Json>)> =
        fields.iter().map(|(key, json)| Some((key, json.as_object()?))).collect::<Option<_>>()?;
    // pandas writes each column as an object from row numbers to values.
    if inner.iter().all(|(_, column)| column.contains_key("0")) {
        let record = |row: &String| {
            inner.iter().filter_map(|(name, column)| Some(((*name).clone(), column.get(row)?.clone()))).collect()
        };
        return Some(inner[0].1.keys().map(|row| (format!("*/{row}"), Json::Object(record(row)))).collect());
    }
    let keyed = |(key, record): &(&String, &Map<String, Json>)| {
        let own = std::iter::once(("key".to_string(), Json::from(key.as_str())));
        ((*key).clone(), Json::Object(own.chain((*record).clone()).collect()))
    };
    inner[0].1.keys().any(|name| inner[1].1.contains_key(name)).then(|| inner.iter().map(keyed).collect())
}
