//! How each column of a scanned table is made from the file's.

use std::sync::Arc;

use arrow::array::{
    ArrayRef, AsArray, BooleanArray, Decimal128Array, Float64Array, Int64Array, RecordBatch, RecordBatchOptions,
    StringBuilder, UInt64Array,
};
use arrow::datatypes::{Field, Schema};
use arrow::error::ArrowError;
use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};
use tieout_core::{Cells, Column, Kind, Profile, Role, RowBatch, Scan, Shape, SourceError, Table, Unit, Value};

use super::{Raw, Survey};
use crate::SourceFile;
use crate::cell::{self, Stated};
use crate::column::{self, Habits, Reading, Rule, unique_names};
use crate::grid::Cell;
use crate::tidy::frame::AGGREGATE_FLAG;
use crate::tidy::{aggregates, totals};

/// A column of the file.
#[derive(Debug, Clone, Default)]
pub(crate) struct Heading {
    pub name: String,
    pub units: String,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Layout {
    pub parsers: Vec<Parser>,
    /// The columns and values that make a row an aggregate. If there are any, a last column flags such rows.
    aggregates: Vec<(usize, FxHashSet<String>)>,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Parser {
    pub name: String,
    /// Among the file's columns.
    pub position: usize,
    pub kind: Kind,
    rule: Rule,
    /// Of all its numbers, with their count.
    pub sum: (f64, u64),
}

/// A scanned table but for its scan.
#[derive(Serialize, Deserialize)]
pub(crate) struct Described {
    pub layout: Arc<Layout>,
    pub columns: Vec<Column>,
    pub rows: u64,
    pub remarks: Vec<String>,
    pub cautions: Vec<String>,
}

impl Described {
    pub fn new(
        headings: &[Heading],
        mut surveys: Vec<Survey>,
        rows: u64,
        habits: &Habits,
        stated: &Stated,
    ) -> Result<Described, SourceError> {
        use rayon::prelude::*;
        surveys.par_iter_mut().for_each(Survey::settle);
        let habits = habits.seen_in(surveys.iter().map(|survey| &survey.tally));
        let is_used = |&at: &usize| !headings[at].name.is_empty() || surveys[at].tally.blanks < rows;
        let positions: Vec<usize> = (0..headings.len()).filter(is_used).collect();
        let names = unique_names(positions.iter().map(|&at| (headings[at].name.clone(), at)));
        let describe = |(&position, name): (&usize, String)| {
            let survey = &surveys[position];
            let mut rule = Rule::decide(&name, &survey.tally, &habits)?;
            rule.apply_stated(&name, &headings[position].units, &survey.tally, stated);
            if rule.is_text() {
                rule.unify_spellings(&name, survey.texts());
            }
            let (kind, profile) = survey.profile(&rule, rows);
            let column = Column::new(&name, kind, rule.unit.clone(), profile, rows);
            let column = Column { scale: rule.scale, role: rule.grain.map_or(column.role, Role::Time), ..column };
            Ok((column, Parser { name, position, kind, sum: rule.sum(&survey.tally), rule }))
        };
        let described: Vec<Result<_, SourceError>> = positions.par_iter().zip(names).map(describe).collect();
        let (mut columns, parsers): (Vec<Column>, Vec<Parser>) = described.into_iter().collect::<Result<_, _>>()?;
        let (mut remarks, mut cautions) =
            column::mentions(parsers.iter().map(|parser| (parser.name.as_str(), &parser.rule)));
        let aggregates = add_flag(&mut columns, rows, &mut remarks, &mut cautions);
        Ok(Described { layout: Arc::new(Layout { parsers, aggregates }), columns, rows, remarks, cautions })
    }

    /// `sample` has rows of the file's cells.
    pub fn into_table(self, file: &SourceFile, sample: &[Vec<Raw>], scan: Arc<dyn Scan>) -> Table {
        Table {
            name: file.name.clone(),
            source: file.source.clone(),
            title: None,
            shape: Shape::Records,
            aggregate_flag: (!self.layout.aggregates.is_empty()).then_some(self.layout.parsers.len()),
            cells: Arc::new(self.layout.cells(sample)),
            columns: self.columns,
            rows: self.rows,
            scan: Some(scan),
            remarks: self.remarks,
            cautions: self.cautions,
        }
    }
}

/// Aggregates are found by name alone, as the rows are not at hand to add up.
fn add_flag(
    columns: &mut Vec<Column>,
    rows: u64,
    remarks: &mut Vec<String>,
    cautions: &mut Vec<String>,
) -> Vec<(usize, FxHashSet<String>)> {
    let (mut found, mut flagged) = (Vec::new(), 0);
    for (at, column) in columns.iter().enumerate().filter(|(_, column)| column.kind == Kind::Text) {
        let counts = || column.profile.values.iter().filter_map(|(value, count)| Some((value.as_text()?, *count)));
        let mut names = aggregates::well_known(&counts().map(|(text, _)| text).collect());
        for (text, _) in counts().filter(|(text, _)| totals::label(text) == Some(totals::Label::Plain)) {
            if (2..=30).contains(&column.profile.distinct) {
                names.insert(text);
            } else {
                cautions
                    .push(format!("Rows where {} is {text:?} are included, though they may be totals", column.name));
            }
        }
        flagged = flagged.max(counts().filter(|(text, _)| names.contains(text)).map(|(_, count)| count).sum());
        if !names.is_empty() {
            found.push((at, names.into_iter().map(String::from).collect::<FxHashSet<_>>()));
        }
    }
    let is_taken = columns.iter().any(|column| column.name.eq_ignore_ascii_case(AGGREGATE_FLAG));
    let example = found.first().and_then(|(_, names)| names.iter().min());
    let Some(example) = example.filter(|_| !is_taken && flagged < rows) else { return Vec::new() };
    remarks.push(aggregates::remark(flagged, example));
    let values = vec![(false.into(), rows - flagged), (true.into(), flagged)];
    let profile = Profile { missing: 0, distinct: 2, min: false.into(), max: true.into(), values, complete: true };
    columns.push(Column::new(AGGREGATE_FLAG, Kind::Bool, Unit::None, profile, rows));
    found
}

impl Layout {
    /// The file's columns that the table's `columns` are made from, in order.
    pub fn positions(&self, columns: &[usize]) -> Vec<usize> {
        let has_flag = columns.contains(&self.parsers.len());
        let flagged = self.aggregates.iter().map(|(at, _)| at).filter(|_| has_flag);
        let mut positions: Vec<usize> =
            columns.iter().chain(flagged).filter_map(|&at| Some(self.parsers.get(at)?.position)).collect();
        positions.sort_unstable();
        positions.dedup();
        positions
    }

    /// `parse` gives a column's values for these rows.
    pub fn batch(
        &self,
        columns: &[usize],
        rows: UInt64Array,
        parse: impl Fn(&Parser) -> Result<ArrayRef, ArrowError>,
    ) -> Result<RowBatch, ArrowError> {
        let count = rows.len();
        let flags = || {
            let mut flags = vec![false; count];
            for (at, names) in &self.aggregates {
                let texts = parse(&self.parsers[*at])?;
                let is_named = |text: Option<&str>| text.is_some_and(|text| names.contains(text));
                flags.iter_mut().zip(texts.as_string::<i32>()).for_each(|(flag, text)| *flag |= is_named(text));
            }
            Ok(Arc::new(BooleanArray::from(flags)) as ArrayRef)
        };
        let arrays: Vec<ArrayRef> =
            columns.iter().map(|&at| self.parsers.get(at).map_or_else(flags, &parse)).collect::<Result<_, _>>()?;
        let field = |(&at, array): (&usize, &ArrayRef)| {
            Field::new(
                self.parsers.get(at).map_or(AGGREGATE_FLAG, |parser| &parser.name),
                array.data_type().clone(),
                true,
            )
        };
        let schema = Arc::new(Schema::new(columns.iter().zip(&arrays).map(field).collect::<Vec<_>>()));
        let options = RecordBatchOptions::new().with_row_count(Some(count));
        Ok(RowBatch { rows, batch: RecordBatch::try_new_with_options(schema, arrays, &options)? })
    }

    pub fn cells(&self, rows: &[Vec<Raw>]) -> Cells {
        let column = |parser: &Parser| -> Vec<Value> {
            rows.iter().map(|row| row.get(parser.position).map_or(Value::Null, |raw| parser.value(raw))).collect()
        };
        let mut columns: Vec<Vec<Value>> = self.parsers.iter().map(column).collect();
        if !self.aggregates.is_empty() {
            let is_named = |row: usize, (at, names): &(usize, FxHashSet<String>)| {
                columns[*at][row].as_text().is_some_and(|text| names.contains(text))
            };
            let flags =
                (0..rows.len()).map(|row| self.aggregates.iter().any(|names| is_named(row, names)).into()).collect();
            columns.push(flags);
        }
        Cells { columns }
    }
}

impl Parser {
    /// Whether a stored number, date or truth value is its own value.
    pub fn keeps_stored(&self) -> bool {
        matches!(self.rule.reading, Reading::Number { power: 0, .. } | Reading::Date { .. } | Reading::Bool)
    }

    fn value(&self, raw: &Raw) -> Value {
        match raw {
            Raw::Text(text) => self.rule.value(&cell::clean(text)),
            Raw::Stored(value) => self.rule.of_cell(&Cell::new(value.clone())),
        }
    }

    pub fn array<'a>(&self, cells: impl Iterator<Item = Raw<'a>>) -> ArrayRef {
        let number = |raw: Raw| match &raw {
            Raw::Text(text) => self.rule.number(text),
            Raw::Stored(_) => self.value(&raw).as_number(),
        };
        match self.kind {
            Kind::Integer => Arc::new(cells.map(|raw| number(raw).map(|n| n as i64)).collect::<Int64Array>()),
            Kind::Float => Arc::new(cells.map(number).collect::<Float64Array>()),
            Kind::Decimal(places) => {
                let factor = 10f64.powi(places.into());
                let exact =
                    |n: f64| i128::from(n as i64) * factor as i128 + i128::from((n.fract() * factor).round() as i64);
                let array: Decimal128Array = cells.map(|raw| number(raw).map(exact)).collect();
                Arc::new(array.with_data_type(self.kind.data_type()))
            }
            Kind::Text => {
                let mut texts = StringBuilder::new();
                cells.for_each(|raw| match &raw {
                    Raw::Text(text) => texts.append_option(self.rule.text(&cell::clean(text))),
                    Raw::Stored(_) => texts.append_option(self.value(&raw).as_text()),
                });
                Arc::new(texts.finish())
            }
            Kind::Bool | Kind::Date | Kind::Time => {
                self.kind.array(&cells.map(|raw| self.value(&raw)).collect::<Vec<_>>())
            }
        }
    }
}
