//! What was added, dropped and changed between two snapshots, or between two tables with a common key.

use std::collections::VecDeque;
use std::path::Path;
use std::sync::Arc;

use chrono::NaiveDate;
use rustc_hash::FxHashMap;
use serde::Serialize;
use serde_json::{Map, Value as Json};
use tieout_core::{History, Layout, Role, Shape, SourceError, Table, Value};

use super::align::{self, Track};
use super::key::Key;
use super::{Snapshot, holding, names};
use crate::ReadOptions;

/// The JSON of `tieout diff --json`.
#[derive(Debug, Clone, Default, Serialize)]
pub struct Diff {
    pub table: String,
    pub from: Side,
    pub to: Side,
    /// The columns that rows were matched on.
    pub key: Vec<String>,
    pub added: Vec<Map<String, Json>>,
    pub dropped: Vec<Map<String, Json>>,
    pub changed: Vec<Change>,
    pub unchanged: usize,
    pub notes: Vec<String>,
}

#[derive(Debug, Clone, Default, Serialize)]
pub struct Side {
    /// A date or a file.
    pub name: String,
    pub rows: usize,
    /// Columns that the other side lacks.
    pub own_columns: Vec<String>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Change {
    pub key: Json,
    pub field: String,
    pub from: Json,
    pub to: Json,
    /// For numbers: `to` less `from`.
    pub difference: Option<f64>,
}

/// Compares two snapshots of each dated table in the sources: by default, the last two.
pub fn diff_dates(
    sources: &[std::path::PathBuf],
    from: Option<&str>,
    to: Option<&str>,
    options: &ReadOptions,
) -> Result<Vec<Diff>, SourceError> {
    let catalog = crate::read(sources, options)?;
    let histories = catalog.histories.iter().filter(|history| history.layout != Layout::Events);
    let dated = histories.filter_map(|history| Some((catalog.table(&history.table)?, history)));
    let diffs: Vec<Diff> =
        dated.map(|(table, history)| between_dates(table, history, from, to)).collect::<Result<_, _>>()?;
    if diffs.is_empty() {
        let name = sources.first().map_or(String::new(), |source| source.display().to_string());
        return Err(SourceError::new(name, "it has no dated snapshots")
            .fix("Name a folder of dated exports, a timeline, or two tables"));
    }
    Ok(diffs)
}

fn between_dates(table: &Table, history: &History, from: Option<&str>, to: Option<&str>) -> Result<Diff, SourceError> {
    let failed = |problem: String| SourceError::new(&*table.source, problem);
    let position = |text: &str| {
        let (first, grain) = names::parse(text)
            .ok_or_else(|| failed(format!("{text:?} is not a date")).fix("Write it as 2024-03-31, 2024-03 or 2024"))?;
        let found = history.dates.iter().rposition(|date| *date <= first || grain.label(*date) == grain.label(first));
        found.ok_or_else(|| {
            failed(format!("{text} is before the first snapshot, {}", history.grain.label(history.dates[0])))
        })
    };
    let end = to.map_or(Ok(history.dates.len() - 1), position)?;
    let start = from.map_or(Ok(end.saturating_sub(1)), position)?;
    let shared = Arc::new(table.clone());
    let snapshots = [start, end].map(|at| {
        let date = history.dates[at];
        let rows = (0..table.cells.rows()).filter(|row| table.cells.columns[history.time][*row] == date.into());
        Snapshot { date, table: shared.clone(), rows: rows.collect() }
    });
    // In a keyed table an empty column is one that the export lacked; in an infobox it is a field that was removed.
    let filled = |snapshot: &Snapshot, column| {
        history.layout != Layout::Keyed || snapshot.cells(column).any(|cell| !cell.is_null())
    };
    let fields = (0..table.columns.len()).filter(|column| *column != history.time && Some(*column) != history.until);
    let track = |column| Track(snapshots.iter().map(|snapshot| filled(snapshot, column).then_some(column)).collect());
    let tracks: Vec<Track> = fields.map(track).collect();
    let key = if history.layout == Layout::Holders { table.column(super::infobox::ROLE) } else { history.key };
    let mut key = Key::of(&snapshots, key.map(|key| Track(vec![Some(key); 2])).into_iter().collect());
    if key.tracks.is_empty() {
        key.values = vec![vec![table.name.as_str().into()]; 2];
    }
    let mut diff =
        compare(&snapshots, &tracks, &key, snapshots.each_ref().map(|snapshot| history.grain.label(snapshot.date)));
    diff.notes.extend(table.cautions.iter().cloned());
    diff.notes.extend((start == end).then(|| "Both dates fall on the same snapshot".into()));
    Ok(diff)
}

/// Compares two tables. Each of `keys` is a column's name, or `first=second` where the two tables name it differently.
pub fn diff_tables(first: &Path, second: &Path, keys: &[String], options: &ReadOptions) -> Result<Diff, SourceError> {
    let snapshots = [largest_table(first, options)?, largest_table(second, options)?];
    let mut tracks = align::by_headers_and_labels(&snapshots, None);
    let key = if keys.is_empty() {
        let problem = format!("no column identifies its rows and also those of {}", second.display());
        let failed = || {
            SourceError::new(first.display().to_string(), &problem)
                .fix("Name one with --key COLUMN or --key FIRST=SECOND")
        };
        Key::find(&snapshots, &tracks).filter(|key| key.overlap > 0.0).ok_or_else(failed)?
    } else {
        Key::of(&snapshots, keys.iter().map(|key| named_key(&snapshots, key)).collect::<Result<_, _>>()?)
    };
    tracks.retain(|track| key.tracks.iter().all(|own| own.0[0] != track.0[0] && own.0[1] != track.0[1]));
    tracks.splice(0..0, key.tracks.iter().cloned());
    align::by_rows(&mut tracks, &snapshots, &key.values);
    pair_lone_measures(&mut tracks, &snapshots);
    let mut diff =
        compare(&snapshots, &tracks, &key, snapshots.each_ref().map(|snapshot| snapshot.table.source.to_string()));
    let renamed =
        tracks.iter().map(|track| track.headers(&snapshots)).filter(|names| names.len() == 2 && names[0] != names[1]);
    diff.notes.extend(renamed.map(|names| format!("{} was set against {}", names[0], names[1])));
    Ok(diff)
}

fn largest_table(path: &Path, options: &ReadOptions) -> Result<Snapshot, SourceError> {
    let file = crate::SourceFile::new(path);
    let tables = crate::tables(&file, &holding(options))?.into_iter().filter(|table| table.shape == Shape::Records);
    let table = tables.max_by_key(|table| table.rows).ok_or_else(|| file.error("it holds no table"))?;
    if !table.is_held() {
        return Err(file.error("it is too large to compare in memory").over_limit());
    }
    Ok(Snapshot::whole(NaiveDate::MIN, Arc::new(table)))
}

fn named_key(snapshots: &[Snapshot; 2], key: &str) -> Result<Track, SourceError> {
    let names = key.split_once('=').map_or([key; 2], <[_; 2]>::from);
    let find = |(snapshot, name): (&Snapshot, &str)| {
        let columns = || snapshot.table.columns.iter().map(|column| column.name.as_str());
        let missing = || SourceError::new(&*snapshot.table.source, format!("it has no column {name:?}"));
        let found = columns().position(|column| column.eq_ignore_ascii_case(name.trim()));
        found.map(Some).ok_or_else(|| missing().fix(format!("Use one of {}", columns().collect::<Vec<_>>().join(", "))))
    };
    snapshots.iter().zip(names).map(find).collect::<Result<_, _>>().map(Track)
}

/// "Budget" on one side and "Actual" on the other are there to be compared.
fn pair_lone_measures(tracks: &mut Vec<Track>, snapshots: &[Snapshot; 2]) {
    let lone = |side: usize| -> Vec<usize> {
        let is_measure = |column: usize| snapshots[side].table.columns[column].role == Role::Measure;
        (0..tracks.len())
            .filter(|at| tracks[*at].0[1 - side].is_none() && tracks[*at].0[side].is_some_and(is_measure))
            .collect()
    };
    if let ([first], [second]) = (&lone(0)[..], &lone(1)[..]) {
        tracks[*first].0[1] = tracks[*second].0[1];
        tracks.remove(*second);
    }
}

fn compare(snapshots: &[Snapshot; 2], tracks: &[Track], key: &Key, names: [String; 2]) -> Diff {
    let cell = |side: usize, column: usize, row: usize| {
        &snapshots[side].table.cells.columns[column][snapshots[side].rows[row]]
    };
    let header = |side: usize, column: usize| snapshots[side].table.columns[column].name.clone();
    let record = |side: usize, row: usize| -> Map<String, Json> {
        tracks
            .iter()
            .filter_map(|track| track.0[side])
            .map(|column| (header(side, column), cell(side, column, row).to_json()))
            .collect()
    };
    let side = |side: usize| Side {
        name: names[side].clone(),
        rows: snapshots[side].rows.len(),
        own_columns: tracks
            .iter()
            .filter(|track| track.0[1 - side].is_none())
            .filter_map(|track| Some(header(side, track.0[side]?)))
            .collect(),
    };
    let mut diff = Diff { table: snapshots[1].table.name.clone(), from: side(0), to: side(1), ..Diff::default() };
    diff.key = key.tracks.iter().map(|track| track.name(snapshots).to_string()).collect();
    let mut waiting: FxHashMap<String, VecDeque<usize>> = FxHashMap::default();
    key.values[0].iter().enumerate().for_each(|(row, key)| waiting.entry(key.to_string()).or_default().push_back(row));
    let fields = tracks.iter().filter(|track| key.tracks.iter().all(|own| own.0 != track.0));
    let fields: Vec<(usize, usize)> = fields.filter_map(|track| track.0[0].zip(track.0[1])).collect();
    for (row, name) in key.values[1].iter().enumerate() {
        let Some(old) = waiting.get_mut(&name.to_string()).filter(|_| !name.is_null()).and_then(VecDeque::pop_front)
        else {
            diff.added.push(record(1, row));
            continue;
        };
        let before = diff.changed.len();
        for (first, second) in &fields {
            diff.changed.extend(change(name, || header(1, *second), cell(0, *first, old), cell(1, *second, row)));
        }
        diff.unchanged += usize::from(diff.changed.len() == before);
    }
    let mut dropped: Vec<usize> = waiting.into_values().flatten().collect();
    dropped.sort_unstable();
    diff.dropped = dropped.into_iter().map(|row| record(0, row)).collect();
    diff.notes.extend(
        (key.repeats > 0).then(|| format!("{} rows repeat or lack a key; repeats were paired in order", key.repeats)),
    );
    diff
}

fn change(key: &Value, field: impl Fn() -> String, from: &Value, to: &Value) -> Option<Change> {
    // To as many places as the figures have, since subtracting leaves binary noise.
    let places = |value: &Value| value.to_string().split_once('.').map_or(0, |(_, fraction)| fraction.len());
    let difference = from
        .as_number()
        .zip(to.as_number())
        .and_then(|(a, b)| format!("{:.*}", places(from).max(places(to)), b - a).parse().ok());
    let differs = from != to && from.to_string() != to.to_string();
    differs.then(|| Change { key: key.to_json(), field: field(), from: from.to_json(), to: to.to_json(), difference })
}
