//! Gathers fields into typed columns, each cell with the snapshot and field that it came from.

use std::sync::Arc;

use chrono::NaiveDate;
use rustc_hash::FxHashMap;
use tieout_core::{Column, Grain, History, Kind, Layout, Origin, Place, Role, Shape, Table, Unit, Value};

use super::Revision;
use super::values::leading_number;
use crate::history::{SNAPSHOT, VALID_UNTIL, free_header};
use crate::{SourceFile, cell};

pub(super) const YEAR: &str = "year";
pub(super) const LAST_YEAR: &str = "last year";

#[derive(Clone)]
pub(super) enum Content {
    /// As written. Its column decides whether it is a number.
    Written(String),
    Label(String),
    Number(f64, Unit),
}

pub(super) struct Record {
    date: NaiveDate,
    stamp: Arc<str>,
    /// Column, field and content.
    cells: Vec<(String, Arc<str>, Content)>,
}

impl Record {
    pub fn new(revision: &Revision) -> Record {
        Record { date: revision.date, stamp: revision.stamp.into(), cells: Vec::new() }
    }

    pub fn put(&mut self, column: &str, field: &str, content: Content) {
        self.cells.push((column.trim().into(), field.into(), content));
    }

    pub fn label(&mut self, column: &str, field: &str, text: &str) {
        self.put(column, field, Content::Label(text.into()));
    }

    pub fn number(&mut self, column: &str, field: &str, number: impl Into<f64>) {
        self.put(column, field, Content::Number(number.into(), Unit::None));
    }
}

pub(super) struct Records {
    /// Added to the file's name to name the table.
    pub suffix: String,
    layout: Layout,
    key: Option<&'static str>,
    pub rows: Vec<Record>,
    pub cautions: Vec<String>,
}

impl Records {
    pub fn new(suffix: &str, layout: Layout, key: Option<&'static str>) -> Records {
        Records { suffix: suffix.into(), layout, key, rows: Vec::new(), cautions: Vec::new() }
    }

    pub fn into_table(mut self, file: &SourceFile, dates: &[NaiveDate], grain: Grain) -> (Table, History) {
        let mut positions: FxHashMap<String, usize> = FxHashMap::default();
        let mut gathered: Vec<(&str, Vec<Option<_>>)> = Vec::new();
        for (row, record) in self.rows.iter().enumerate() {
            for (name, field, content) in record.cells.iter().filter(|(name, ..)| !name.is_empty()) {
                let position = *positions.entry(name.to_lowercase()).or_insert_with(|| {
                    gathered.push((name, vec![None; self.rows.len()]));
                    gathered.len() - 1
                });
                gathered[position].1[row] = Some((field, content));
            }
        }
        let mut remarks = Vec::new();
        let contents = |cells: &[Option<(&Arc<str>, &Content)>]| {
            cells.iter().map(|cell| cell.map(|cell| cell.1.clone())).collect()
        };
        let mut columns: Vec<_> =
            gathered.iter().map(|(name, cells)| typed(name, contents(cells), &mut remarks)).collect();
        let fields: Vec<Vec<_>> = gathered
            .iter()
            .map(|(_, cells)| cells.iter().map(|cell| cell.map(|cell| cell.0.clone())).collect())
            .collect();
        let position = |name: &str| positions.get(name).copied();
        let (time, until, dates) = if self.layout == Layout::Events {
            let listed = self.rows[0].date;
            self.cautions.push(format!(
                "The list is as it stood on {}, in the latest snapshot that has it",
                grain.label(listed)
            ));
            (position(YEAR).unwrap_or(0), position(LAST_YEAR), vec![listed])
        } else {
            let next = |record: &Record| dates.iter().find(|date| **date > record.date).copied().into();
            let time =
                add_dates(&mut columns, SNAPSHOT, self.rows.iter().map(|record| record.date.into()).collect(), grain);
            (
                time,
                Some(add_dates(&mut columns, VALID_UNTIL, self.rows.iter().map(next).collect(), grain)),
                dates.to_vec(),
            )
        };
        let name = if self.suffix.is_empty() { file.name.clone() } else { format!("{}_{}", file.name, self.suffix) };
        let key = self.key.and_then(position);
        let stamps: Vec<_> = self.rows.iter().map(|record| (record.date, record.stamp.clone())).collect();
        let (source, timeline): (_, Arc<str>) = (file.source.clone(), file.name.as_str().into());
        let origin = move |row: u64, column: usize| {
            let (date, stamp) = stamps.get(row as usize)?;
            let field_of = |column: usize| fields.get(column)?[row as usize].clone();
            // A row's date cites what the row is about.
            let field = field_of(column).or_else(|| field_of(key?)).unwrap_or_else(|| SNAPSHOT.into());
            let place = Place::Record { table: timeline.clone(), key: stamp.clone(), column: field.clone() };
            Some(Origin { source: source.clone(), place, snapshot: Some((*date, field)) })
        };
        let table = Table::held(&name, file.source.clone(), columns, origin);
        let history = History {
            table: name,
            subject: file.name.clone(),
            layout: self.layout,
            time,
            until,
            key,
            dates,
            grain,
            former_names: Vec::new(),
        };
        (Table { shape: Shape::History, remarks, cautions: self.cautions, ..table }, history)
    }
}

fn add_dates(columns: &mut Vec<(Column, Vec<Value>)>, name: &str, dates: Vec<Value>, grain: Grain) -> usize {
    let name = free_header(name, columns.iter().map(|(column, _)| column.name.as_str()));
    columns.push((Column { kind: Kind::Date, role: Role::Time(grain), ..Column::of(name, Unit::None, &dates) }, dates));
    columns.len() - 1
}

/// A column is of dates or of numbers if most of its cells are.
fn typed(name: &str, cells: Vec<Option<Content>>, remarks: &mut Vec<String>) -> (Column, Vec<Value>) {
    let filled = cells.iter().flatten().count();
    let date = |content: &Content| match content {
        Content::Written(text) => cell::date(text).filter(|(_, grain)| *grain == Grain::Day).map(|(day, _)| day),
        _ => None,
    };
    let number = |content: &Content| match content {
        Content::Written(text) => leading_number(text),
        Content::Number(number, unit) => Some((*number, unit.clone())),
        Content::Label(_) => None,
    };
    let dates: Vec<Option<NaiveDate>> = cells.iter().map(|cell| date(cell.as_ref()?)).collect();
    let numbers: Vec<Option<(f64, Unit)>> = cells.iter().map(|cell| number(cell.as_ref()?)).collect();
    let (unit, values): (_, Vec<Value>) = if dates.iter().flatten().count() * 2 > filled {
        (Unit::None, dates.into_iter().map(Value::from).collect())
    } else if numbers.iter().flatten().count() * 2 > filled {
        in_one_unit(&numbers)
    } else {
        let text = |content| match content {
            Content::Written(text) | Content::Label(text) => text,
            Content::Number(number, _) => number.to_string(),
        };
        (Unit::None, cells.into_iter().map(|cell| cell.map(text).into()).collect())
    };
    let unread = filled - values.iter().filter(|value| !value.is_null()).count();
    remarks.extend((unread > 0).then(|| {
        format!("{unread} values of {name} are of another kind or unit than the rest, and were read as missing")
    }));
    (Column::of(name, unit, &values), values)
}

/// A debt given as a share one year and as a sum the next cannot be compared: the commoner form is kept.
fn in_one_unit(numbers: &[Option<(f64, Unit)>]) -> (Unit, Vec<Value>) {
    let all = || numbers.iter().flatten();
    let count = |unit: &Unit| all().filter(|(_, other)| other == unit).count();
    let is_percent = count(&Unit::Percent) * 2 > all().count();
    let currency =
        all().map(|(_, unit)| unit).filter(|unit| matches!(unit, Unit::Currency(_))).max_by_key(|unit| count(unit));
    let unit = if is_percent { Unit::Percent } else { currency.cloned().unwrap_or_default() };
    let value = |(number, own): &(f64, Unit)| match own {
        _ if *own == unit => Some(*number),
        Unit::None if is_percent => (number.abs() <= 100.0).then(|| format!("{number}e-2").parse().ok()).flatten(),
        Unit::None => Some(*number),
        Unit::Percent if unit == Unit::None && all().all(|(other, _)| other.abs() <= 100.0) => {
            format!("{number}e2").parse().ok()
        }
        _ => None,
    };
    (unit.clone(), numbers.iter().map(|number| number.as_ref().and_then(value).into()).collect())
}
