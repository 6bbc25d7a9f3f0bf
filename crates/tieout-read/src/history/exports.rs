//! Stacks snapshots of one table into a dated table, and says how its columns drifted.

use std::sync::Arc;

use tieout_core::{Column, Grain, History, Kind, Layout, Origin, Role, Shape, Table, Unit, Value};

use super::align::{self, Track};
use super::key::{Key, LEAST_OVERLAP};
use super::{SNAPSHOT, Snapshot, VALID_UNTIL, free_header};

pub(super) struct About<'a> {
    pub name: &'a str,
    pub source: &'a str,
    pub grain: Grain,
    /// The name for the column of dates. Any other than the usual one is a column of the source.
    pub time: &'a str,
    /// The user has said that these are snapshots.
    pub is_forced: bool,
}

/// `None` if no key carries over from one snapshot to the next.
pub(super) fn build(snapshots: &[Snapshot], about: &About) -> Option<(Table, History)> {
    let shares_a_table = snapshots.windows(2).all(|pair| Arc::ptr_eq(&pair[0].table, &pair[1].table));
    let mut tracks = align::by_headers_and_labels(snapshots, Some(about.time).filter(|_| shares_a_table));
    let key = Key::find(snapshots, &tracks).filter(|key| key.overlap >= LEAST_OVERLAP || about.is_forced)?;
    align::by_rows(&mut tracks, snapshots, &key.values);
    let mut stack = Stack {
        snapshots,
        key: &key,
        grain: about.grain,
        columns: Vec::new(),
        remarks: Vec::new(),
        cautions: Vec::new(),
    };
    let mut former_names = Vec::new();
    for track in &tracks {
        let name = track.name(snapshots);
        let mut others: Vec<&str> = track.headers(snapshots).into_iter().filter(|header| *header != name).collect();
        others.dedup();
        former_names.extend(others.into_iter().map(|header| (stack.columns.len(), header.to_string())));
        stack.add_track(track);
    }
    let key_column = stack.add_key(&tracks);
    let dates: Vec<_> = snapshots.iter().map(|snapshot| snapshot.date).collect();
    let time = stack.add_dates(if shares_a_table { about.time } else { SNAPSHOT }, |at| dates.get(at).copied().into());
    let until = stack.add_dates(VALID_UNTIL, |at| dates.get(at + 1).copied().into());
    let history = History {
        table: about.name.into(),
        subject: subject(about),
        layout: Layout::Keyed,
        time,
        until: Some(until),
        key: Some(key_column),
        dates,
        grain: about.grain,
        former_names,
    };
    Some((stack.into_table(about, tracks), history))
}

/// The folder's name says as much as the files' do.
fn subject(about: &About) -> String {
    let folder = std::path::Path::new(about.source).file_stem().unwrap_or_default().to_string_lossy();
    if folder.eq_ignore_ascii_case(about.name) { about.name.into() } else { format!("{folder} {}", about.name) }
}

struct Stack<'a> {
    snapshots: &'a [Snapshot],
    key: &'a Key,
    grain: Grain,
    columns: Vec<(Column, Vec<Value>)>,
    remarks: Vec<String>,
    cautions: Vec<String>,
}

impl Stack<'_> {
    fn date(&self, snapshot: usize) -> String {
        self.grain.label(self.snapshots[snapshot].date)
    }

    fn push(&mut self, name: &str, unit: Unit, values: Vec<Value>) -> usize {
        let name = free_header(name, self.columns.iter().map(|(column, _)| column.name.as_str()));
        self.columns.push((Column::of(name, unit, &values), values));
        self.columns.len() - 1
    }

    fn add_track(&mut self, track: &Track) {
        let name = track.name(self.snapshots);
        let about: Vec<&Column> =
            track.present().map(|(at, column)| &self.snapshots[at].table.columns[column]).collect();
        let factors = self.factors(track);
        let mut values = Vec::new();
        for ((snapshot, column), factor) in self.snapshots.iter().zip(&track.0).zip(factors) {
            match column {
                Some(column) => values.extend(snapshot.cells(*column).map(|cell| scaled(cell, factor))),
                None => values.resize(values.len() + snapshot.rows.len(), Value::Null),
            }
        }
        if self.key.tracks.len() == 1 && self.key.tracks[0].0 == track.0 {
            values = self.key.values.concat();
        }
        self.settle_kind(name, &mut values);
        let mut units: Vec<&Unit> =
            about.iter().map(|column| &column.unit).filter(|unit| **unit != Unit::None).collect();
        units.dedup();
        if units.len() > 1 {
            let names: Vec<&str> = units.iter().filter_map(|unit| unit.name()).collect();
            self.cautions.push(format!(
                "The unit of {name} changes ({}); its figures were not converted",
                names.join(", then ")
            ));
        }
        let position = self.push(name, units.last().map_or(Unit::None, |unit| (*unit).clone()), values);
        let column = &mut self.columns[position].0;
        column.scale = about[about.len() - 1].scale;
        if about.iter().all(|other| other.role == Role::Identifier) {
            column.role = Role::Identifier;
        }
        self.report_drift(track, name);
    }

    /// What to multiply each snapshot's figures by, so that all are in one unit: fractions if any is, or else the latest.
    fn factors(&mut self, track: &Track) -> Vec<f64> {
        let present: Vec<_> = track.present().collect();
        let mut factors = vec![1.0; self.snapshots.len()];
        for pair in present.windows(2).rev() {
            let cells = align::paired(self.snapshots, &self.key.values, pair[0], pair[1]);
            let numbers: Vec<_> = cells.iter().filter_map(|(a, b)| a.as_number().zip(b.as_number())).collect();
            let change = align::unit_change(&numbers);
            factors[pair[0].0] = factors[pair[1].0] * change.unwrap_or(1.0);
            if let Some(change) = change {
                let (name, date) = (track.name(self.snapshots), self.date(pair[1].0));
                self.cautions.push(format!(
                    "{name} changes its unit by a factor of {change} in {date}; all snapshots were put in one unit"
                ));
            }
        }
        let is_stated = |(at, column): &&(usize, usize)| {
            let column = &self.snapshots[*at].table.columns[*column];
            column.unit == Unit::Percent || column.scale != 1.0
        };
        let base = present.iter().rfind(is_stated).map_or(1.0, |(at, _)| factors[*at]);
        factors.iter().map(|factor| factor / base).collect()
    }

    /// A column that is numbers in one file and text in another becomes one or the other.
    fn settle_kind(&mut self, name: &str, values: &mut [Value]) {
        let count = |test: fn(&Value) -> bool| values.iter().filter(|value| test(value)).count();
        let (texts, filled) = (count(|value| value.as_text().is_some()), count(|value| !value.is_null()));
        if Kind::of(values) != Kind::Text || texts == filled {
            return;
        }
        let number = |value: &Value| value.as_number().or_else(|| Some(crate::cell::number(value.as_text()?)?.value));
        let unread = values.iter().filter(|value| !value.is_null() && number(value).is_none()).count();
        let is_number = unread * 20 <= filled;
        if is_number && unread > 0 {
            self.cautions.push(format!("{unread} cells of {name} are not numbers, and were read as missing"));
        }
        for value in values.iter_mut().filter(|value| !value.is_null()) {
            *value = if is_number { number(value).into() } else { value.to_string().into() };
        }
    }

    fn report_drift(&mut self, track: &Track, name: &str) {
        let present: Vec<_> = track.present().collect();
        let headers = track.headers(self.snapshots);
        let changes = (0..present.len()).filter(|at| *at == 0 || headers[*at] != headers[at - 1]);
        let names: Vec<String> =
            changes.map(|at| format!("\"{}\" from {}", headers[at], self.date(present[at].0))).collect();
        if names.len() > 1 {
            self.remarks.push(format!("{name} was renamed: {}", names.join(", ")));
        }
        let (first, last) = (present[0].0, present[present.len() - 1].0);
        if last - first + 1 > present.len() {
            let dates: Vec<String> = present.iter().map(|(at, _)| self.date(*at)).collect();
            self.remarks.push(format!("{name} is only in {}", dates.join(", ")));
        } else if last + 1 < self.snapshots.len() {
            self.remarks.push(format!("{name} is only there from {} to {}", self.date(first), self.date(last)));
        } else if first > 0 {
            self.remarks.push(format!("{name} first appears in {}", self.date(first)));
        }
    }

    fn add_key(&mut self, tracks: &[Track]) -> usize {
        let names: Vec<&str> = self.key.tracks.iter().map(|track| track.name(self.snapshots)).collect();
        let (count, last) = (self.snapshots.len(), self.date(self.snapshots.len() - 1));
        let summary = format!(
            "{count} snapshots, from {} to {last}; a row is identified by {}",
            self.date(0),
            names.join(" and ")
        );
        self.remarks.insert(0, summary);
        if let Some((old, new)) = self.key.respelled.first() {
            let count = self.key.respelled.len();
            self.remarks.push(format!(
                "{count} keys spelled differently in some snapshots were matched, such as \"{old}\" to \"{new}\""
            ));
        }
        if self.key.repeats > 0 {
            self.cautions.push(format!(
                "{} rows repeat or lack a {} within their snapshot",
                self.key.repeats,
                names.join(" and ")
            ));
        }
        let order = |at: usize| {
            let mut shared: Vec<_> = tracks.iter().filter_map(|track| track.0[at - 1].zip(track.0[at])).collect();
            shared.sort_unstable();
            shared.is_sorted_by_key(|(_, later)| *later)
        };
        let reordered: Vec<String> = (1..count).filter(|at| !order(*at)).map(|at| self.date(at)).collect();
        if !reordered.is_empty() {
            self.remarks.push(format!("The columns were reordered in {}", reordered.join(", ")));
        }
        let single = tracks.iter().position(|track| self.key.tracks.len() == 1 && track.0 == self.key.tracks[0].0);
        single.unwrap_or_else(|| self.push(&names.join(" / "), Unit::None, self.key.values.concat()))
    }

    fn add_dates(&mut self, name: &str, date: impl Fn(usize) -> Value) -> usize {
        let dates = self.snapshots.iter().enumerate().flat_map(|(at, snapshot)| vec![date(at); snapshot.rows.len()]);
        let position = self.push(name, Unit::None, dates.collect());
        (self.columns[position].0.kind, self.columns[position].0.role) = (Kind::Date, Role::Time(self.grain));
        position
    }

    /// The rows of the files, of which several snapshots may share one.
    fn rows_read(&self) -> usize {
        self.snapshots.chunk_by(|a, b| Arc::ptr_eq(&a.table, &b.table)).map(|shared| shared[0].table.cells.rows()).sum()
    }

    fn into_table(mut self, about: &About, tracks: Vec<Track>) -> Table {
        for (at, snapshot) in self.snapshots.iter().enumerate() {
            let is_own = at == 0 || !Arc::ptr_eq(&snapshot.table, &self.snapshots[0].table);
            let of_file = |text: &String| format!("{}: {text}", snapshot.table.source);
            self.remarks
                .extend(snapshot.table.remarks.iter().chain(&snapshot.table.cautions).filter(|_| is_own).map(of_file));
        }
        if self.snapshots.iter().map(|snapshot| snapshot.rows.len()).sum::<usize>() < self.rows_read() {
            self.cautions.push("Rows that total other rows were left out".into());
        }
        let names: Vec<Arc<str>> = self.columns.iter().map(|(column, _)| column.name.as_str().into()).collect();
        let everywhere = self.key.tracks.iter().rfind(|track| track.present().count() == self.snapshots.len());
        let (snapshots, key) = (self.snapshots.to_vec(), everywhere.unwrap_or(&self.key.tracks[0]).clone());
        let starts: Vec<usize> = snapshots
            .iter()
            .scan(0, |next, snapshot| Some(std::mem::replace(next, *next + snapshot.rows.len())))
            .collect();
        let origin = move |row: u64, column: usize| {
            let at = starts.partition_point(|start| *start <= row as usize).checked_sub(1)?;
            let snapshot = &snapshots[at];
            // A row's date is evidenced by its being there at all, so it cites the key.
            let (field, position) = (names.get(column)?, tracks.get(column).unwrap_or(&key).0[at]?);
            let origin = snapshot
                .table
                .scan
                .as_ref()?
                .origin(*snapshot.rows.get(row as usize - starts[at])? as u64, position)?;
            Some(Origin { snapshot: Some((snapshot.date, field.clone())), ..origin })
        };
        let table = Table::held(about.name, about.source.into(), self.columns, origin);
        Table { shape: Shape::History, remarks: self.remarks, cautions: self.cautions, ..table }
    }
}

fn scaled(cell: &Value, factor: f64) -> Value {
    match cell.as_number() {
        // Through decimal digits, since multiplying leaves binary noise.
        Some(number) if factor != 1.0 => format!("{number}e{}", factor.log10().round()).parse::<f64>().ok().into(),
        _ => cell.clone(),
    }
}
