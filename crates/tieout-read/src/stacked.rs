//! Stacks tables with the same columns into one, without copying the large ones.

use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch, RecordBatchOptions, UInt32Array};
use arrow::compute::{cast, take};
use arrow::datatypes::{Field, Schema};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use tieout_core::{
    Cells, Column, Grain, Kind, Origin, Portable, Profile, Role, RowBatch, RowBatches, Scan, SourceError, Table, Unit,
    Value,
};

use crate::portable::Files;

/// A further column, with one value for all the rows of each table.
pub(crate) struct Label {
    pub name: String,
    pub values: Vec<Value>,
    pub role: Option<Role>,
}

/// `None` unless all the tables have the same columns, in any order.
pub(crate) fn stack(tables: &[&Table], labels: &[Label], name: &str, source: &str) -> Option<Table> {
    let first = *tables.first()?;
    let (mut parts, mut first_row, mut first_partition) = (Vec::new(), 0, 0);
    for (index, table) in tables.iter().enumerate() {
        let find =
            |column: &Column| table.columns.iter().position(|other| other.name.eq_ignore_ascii_case(&column.name));
        let positions: Vec<usize> = first.columns.iter().map(find).collect::<Option<_>>()?;
        let scan = table.scan.clone().filter(|_| positions.len() == table.columns.len())?;
        let (labels, partitions) =
            (labels.iter().map(|label| label.values[index].clone()).collect(), scan.partitions());
        parts.push(Part { scan, source: table.source.clone(), positions, labels, first_row, first_partition });
        (first_row, first_partition) = (first_row + table.rows, first_partition + partitions);
    }
    let across =
        |at: usize| tables.iter().zip(&parts).map(|(table, part)| (*table, part.positions[at])).collect::<Vec<_>>();
    let own = (0..first.columns.len()).map(|at| stacked(&across(at)));
    let (columns, cells): (Vec<_>, Vec<_>) = own.chain(labels.iter().map(|label| label.column(tables))).unzip();
    let notes = |pick: fn(&Table) -> &Vec<String>| -> Vec<String> {
        tables.iter().flat_map(|table| pick(table).iter().map(|note| format!("{}: {note}", table.source))).collect()
    };
    let mixed = (0..first.columns.len()).filter_map(|at| mixed_units(&across(at)));
    let cautions = notes(|table| &table.cautions).into_iter().chain(mixed).collect();
    let fields = columns.iter().map(|column| (column.name.clone(), column.kind)).collect();
    Some(Table {
        name: name.into(),
        source: source.into(),
        title: None,
        columns,
        rows: first_row,
        cells: Arc::new(Cells { columns: cells }),
        scan: Some(Arc::new(Stacked { fields, parts, partitions: first_partition })),
        remarks: notes(|table| &table.remarks),
        cautions,
        ..first.clone()
    })
}

/// `across` has each table, with the column's position in it.
fn mixed_units(across: &[(&Table, usize)]) -> Option<String> {
    let mut units: Vec<&str> = across.iter().filter_map(|(table, at)| table.columns[*at].unit.name()).collect();
    units.dedup();
    let name = &across[0].0.columns[across[0].1].name;
    (units.len() > 1).then(|| format!("{name} mixes units across the files: {}", units.join(", ")))
}

fn commonest_first(counts: impl Iterator<Item = (Value, u64)>) -> Vec<(Value, u64)> {
    let mut sums: FxHashMap<Value, u64> = FxHashMap::default();
    counts.for_each(|(value, count)| *sums.entry(value).or_default() += count);
    let mut values: Vec<_> = sums.into_iter().collect();
    values.sort_unstable_by(|a, b| b.1.cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
    values
}

fn stacked(across: &[(&Table, usize)]) -> (Column, Vec<Value>) {
    let all = || across.iter().map(|(table, at)| &table.columns[*at]);
    let filled = || all().filter(|column| column.profile.distinct > 0);
    let kind = filled().map(|column| column.kind).reduce(Kind::widen).unwrap_or(Kind::Text);
    let of_kind =
        |value: &Value| if kind == Kind::Text && !value.is_null() { value.to_string().into() } else { value.clone() };
    let cells = across.iter().flat_map(|(table, at)| &table.cells.columns[*at]).map(of_kind).collect();
    let values =
        commonest_first(all().flat_map(|column| &column.profile.values).map(|(value, count)| (of_kind(value), *count)));
    let profile = Profile {
        missing: all().map(|column| column.profile.missing).sum(),
        distinct: all().map(|column| column.profile.distinct).fold(values.len() as u64, u64::max),
        min: filled().map(|column| of_kind(&column.profile.min)).min().unwrap_or_default(),
        max: filled().map(|column| of_kind(&column.profile.max)).max().unwrap_or_default(),
        values,
        complete: all().all(|column| column.profile.complete),
    };
    let first = &across[0].0.columns[across[0].1];
    let model = filled().find(|column| column.kind.is_number() == kind.is_number()).unwrap_or(first);
    let rows = across.iter().map(|(table, _)| table.rows).sum();
    let mut column = Column::new(&first.name, kind, model.unit.clone(), profile, rows);
    column.scale = model.scale;
    if let Role::Time(_) = model.role {
        column.role =
            filled().map(|other| other.role).find(|role| *role == Role::Time(Grain::Day)).unwrap_or(model.role);
    }
    (column, cells)
}

impl Label {
    fn column(&self, tables: &[&Table]) -> (Column, Vec<Value>) {
        let counts = || self.values.iter().cloned().zip(tables.iter().map(|table| table.rows));
        let profile = Profile {
            values: commonest_first(counts().filter(|(value, _)| !value.is_null())),
            missing: counts().filter(|(value, _)| value.is_null()).map(|(_, rows)| rows).sum(),
            ..Profile::of(&self.values)
        };
        let column =
            Column::new(&self.name, Kind::of(&self.values), Unit::None, profile, counts().map(|(_, rows)| rows).sum());
        let cells = self.values.iter().zip(tables).flat_map(|(value, table)| vec![value.clone(); table.cells.rows()]);
        (Column { role: self.role.unwrap_or(column.role), ..column }, cells.collect())
    }
}

#[derive(Debug, Serialize, Deserialize)]
struct Part<S> {
    scan: S,
    source: Arc<str>,
    /// Where it has each of the stacked table's columns. Those after them are its labels.
    positions: Vec<usize>,
    labels: Vec<Value>,
    first_row: u64,
    first_partition: usize,
}

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Stacked<S> {
    fields: Vec<(String, Kind)>,
    parts: Vec<Part<S>>,
    partitions: usize,
}

impl<S> Stacked<S> {
    /// The same, with each part's scan converted. `convert` also gets the part's positions.
    pub fn try_map<T, E>(&self, convert: impl Fn(&S, &[usize]) -> Result<T, E>) -> Result<Stacked<T>, E> {
        let part = |Part { scan, source, positions, labels, first_row, first_partition }: &Part<S>| {
            Ok(Part {
                scan: convert(scan, positions)?,
                source: source.clone(),
                positions: positions.clone(),
                labels: labels.clone(),
                first_row: *first_row,
                first_partition: *first_partition,
            })
        };
        let parts = self.parts.iter().map(part).collect::<Result<_, _>>()?;
        Ok(Stacked { fields: self.fields.clone(), parts, partitions: self.partitions })
    }
}

fn own_columns(positions: &[usize], columns: &[usize]) -> Vec<usize> {
    columns.iter().filter_map(|column| positions.get(*column).copied()).collect()
}

impl Scan for Stacked<Arc<dyn Scan>> {
    fn partitions(&self) -> usize {
        self.partitions
    }

    fn batches(&self, partition: usize, columns: &[usize]) -> Result<RowBatches, SourceError> {
        self.batches_where(partition, columns, &[])
    }

    fn batches_where(
        &self,
        partition: usize,
        columns: &[usize],
        wanted: &[(usize, Vec<Value>)],
    ) -> Result<RowBatches, SourceError> {
        let part = &self.parts[self.parts.partition_point(|part| part.first_partition <= partition) - 1];
        let label = |column: usize| part.labels.get(column.checked_sub(part.positions.len())?);
        if wanted.iter().any(|(column, values)| label(*column).is_some_and(|label| !values.contains(label))) {
            return Ok(Box::new(std::iter::empty()));
        }
        let own = |(column, values): &(usize, Vec<Value>)| Some((*part.positions.get(*column)?, values.clone()));
        let wanted: Vec<_> = wanted.iter().filter_map(own).collect();
        let inner = part.scan.batches_where(
            partition - part.first_partition,
            &own_columns(&part.positions, columns),
            &wanted,
        )?;
        let field = |&at: &usize| Field::new(&self.fields[at].0, self.fields[at].1.data_type(), true);
        let schema = Arc::new(Schema::new(columns.iter().map(field).collect::<Vec<_>>()));
        let labels: Vec<Option<ArrayRef>> =
            columns.iter().map(|&at| Some(self.fields[at].1.array(std::slice::from_ref(label(at)?)))).collect();
        let (source, start) = (part.source.clone(), part.first_row);
        let widen = move |RowBatch { rows, batch }| {
            let (mut read, mut arrays) = (batch.columns().iter(), Vec::new());
            for (label, field) in labels.iter().zip(schema.fields()) {
                arrays.extend(match label {
                    Some(label) => Some(take(label, &UInt32Array::from_value(0, rows.len()), None)?),
                    None => read.next().map(|array| cast(array, field.data_type())).transpose()?,
                });
            }
            let options = RecordBatchOptions::new().with_row_count(Some(rows.len()));
            RecordBatch::try_new_with_options(schema.clone(), arrays, &options)
                .map(|batch| RowBatch { batch, rows: rows.unary(|row| row + start) })
        };
        Ok(Box::new(inner.map(move |batch| widen(batch?).map_err(|error| SourceError::new(&*source, error)))))
    }

    fn origin(&self, row: u64, column: usize) -> Option<Origin> {
        let part = &self.parts[self.parts.partition_point(|part| part.first_row <= row).checked_sub(1)?];
        part.scan.origin(row - part.first_row, *part.positions.get(column)?)
    }

    fn portable(&self, columns: &[usize]) -> Option<Portable> {
        let parts = self.try_map(|scan, positions| scan.portable(&own_columns(positions, columns)).ok_or(()));
        Files::Stacked(parts.ok()?).portable()
    }
}
