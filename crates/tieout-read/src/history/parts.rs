//! Stacks files with the same columns into one table of records, without copying the large ones.

use std::sync::Arc;

use arrow::array::{ArrayRef, RecordBatch, RecordBatchOptions, UInt32Array};
use arrow::compute::{cast, take};
use arrow::datatypes::SchemaRef;
use rustc_hash::FxHashMap;
use tieout_core::{Cells, Column, Grain, Kind, Origin, Profile, Role, RowBatch, RowBatches, Scan, SourceError, Table, Unit, Value, header_words};

use super::{Member, free_header};

const STAMPS: [&str; 6] = ["update", "modified", "refresh", "scraped", "retrieved", "synced"];

/// Whether each file takes up a column of dates where the one before left off.
pub(super) fn follow_on(series: &[Member]) -> bool {
    let is_log = |name: &str| {
        let profile = |member: &Member| Some(member.table.columns[member.table.column(name)?].profile.clone());
        let profiles: Option<Vec<Profile>> = series.iter().map(profile).collect();
        profiles.is_some_and(|all| all.iter().any(|one| one.distinct > 1) && all.windows(2).all(|pair| pair[0].max < pair[1].min))
    };
    // The time at which a row was last refreshed moves on with each export too.
    let is_stamp = |name: &str| header_words(name).iter().any(|word| STAMPS.iter().any(|stamp| word.starts_with(stamp)));
    series[0].table.columns.iter().any(|column| column.kind.is_date() && !is_stamp(&column.name) && is_log(&column.name))
}

/// `None` unless all the files have the same columns, in any order.
pub(super) fn stack(series: &[Member], name: &str, source: &str) -> Option<Table> {
    let first = &series[0].table;
    let positions = |member: &Member| {
        let find = |column: &Column| member.table.columns.iter().position(|other| other.name.eq_ignore_ascii_case(&column.name));
        first.columns.iter().map(find).collect::<Option<Vec<_>>>().filter(|all| all.len() == member.table.columns.len())
    };
    let part = |member: &Member| {
        let label = member.dating.date.map_or(member.file.name.as_str().into(), |(day, _)| day.into());
        Some(Part { positions: positions(member)?, scan: member.table.scan.clone()?, table: member.table.clone(), label })
    };
    let parts: Vec<Part> = series.iter().map(part).collect::<Option<_>>()?;
    let rows = parts.iter().map(|part| part.table.rows).sum();
    let (mut columns, mut cells): (Vec<_>, Vec<_>) = (0..first.columns.len()).map(|column| stacked(&parts, column)).unzip();
    // Where the rows have no date of their own, the file's is all that places them.
    if !columns.iter().any(|column| column.kind.is_date()) {
        let (column, labels) = file_column(series, &parts, &columns, rows);
        columns.push(column);
        cells.push(labels);
    }
    let notes = |pick: fn(&Table) -> &Vec<String>| -> Vec<String> {
        parts.iter().flat_map(|part| pick(&part.table).iter().map(|note| format!("{}: {note}", part.table.source))).collect()
    };
    let mut cautions = vec![format!("The {} files were read as parts of one table, not as snapshots of one", parts.len())];
    cautions.extend(notes(|table| &table.cautions));
    cautions.extend(mixed_units(&parts));
    let mut table = Table {
        name: name.into(),
        source: source.into(),
        title: None,
        columns,
        rows,
        cells: Arc::new(Cells { columns: cells }),
        remarks: notes(|table| &table.remarks),
        cautions,
        ..Table::clone(first)
    };
    table.scan = Some(Arc::new(Stacked { schema: table.schema(), parts }));
    Some(table)
}

fn mixed_units(parts: &[Part]) -> Vec<String> {
    let mixed = |column: usize| {
        let mut units: Vec<&str> = parts.iter().filter_map(|part| part.column(column).unit.name()).collect();
        units.dedup();
        (units.len() > 1).then(|| format!("{} mixes units across the files: {}", parts[0].column(column).name, units.join(", ")))
    };
    (0..parts[0].positions.len()).filter_map(mixed).collect()
}

fn stacked(parts: &[Part], position: usize) -> (Column, Vec<Value>) {
    let all = || parts.iter().map(|part| part.column(position));
    let filled = || all().filter(|column| column.profile.distinct > 0);
    let kind = filled().map(|column| column.kind).reduce(Kind::widen).unwrap_or(Kind::Text);
    let of_kind = |value: &Value| if kind == Kind::Text && !value.is_null() { value.to_string().into() } else { value.clone() };
    let cells = parts.iter().flat_map(|part| &part.table.cells.columns[part.positions[position]]).map(of_kind).collect();
    let mut counts: FxHashMap<Value, u64> = FxHashMap::default();
    all().flat_map(|column| &column.profile.values).for_each(|(value, count)| *counts.entry(of_kind(value)).or_default() += count);
    let mut values: Vec<_> = counts.into_iter().collect();
    values.sort_unstable_by(|a, b| b.1.cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
    let profile = Profile {
        missing: all().map(|column| column.profile.missing).sum(),
        distinct: all().map(|column| column.profile.distinct).fold(values.len() as u64, u64::max),
        min: filled().map(|column| of_kind(&column.profile.min)).min().unwrap_or_default(),
        max: filled().map(|column| of_kind(&column.profile.max)).max().unwrap_or_default(),
        values,
        complete: all().all(|column| column.profile.complete),
    };
    let model = filled().find(|column| column.kind.is_number() == kind.is_number()).unwrap_or(parts[0].column(position));
    let rows = parts.iter().map(|part| part.table.rows).sum();
    let mut column = Column::new(&parts[0].column(position).name, kind, model.unit.clone(), profile, rows);
    column.scale = model.scale;
    if let Role::Time(_) = model.role {
        column.role = filled().map(|other| other.role).find(|role| *role == Role::Time(Grain::Day)).unwrap_or(model.role);
    }
    (column, cells)
}

fn file_column(series: &[Member], parts: &[Part], columns: &[Column], rows: u64) -> (Column, Vec<Value>) {
    let grain = series.iter().filter_map(|member| Some(member.dating.date?.1)).max();
    let name = grain.map_or("File".into(), |grain| if grain == Grain::Day { "Date".into() } else { format!("{grain:?}") });
    let labels: Vec<Value> = parts.iter().flat_map(|part| vec![part.label.clone(); part.table.cells.rows()]).collect();
    let profile = Profile { values: parts.iter().map(|part| (part.label.clone(), part.table.rows)).collect(), ..Profile::of(&labels) };
    let name = free_header(&name, columns.iter().map(|column| column.name.as_str()));
    let mut column = Column::new(name, if grain.is_some() { Kind::Date } else { Kind::Text }, Unit::None, profile, rows);
    column.role = grain.map_or(Role::Category, Role::Time);
    (column, labels)
}

#[derive(Debug, Clone)]
struct Part {
    table: Arc<Table>,
    scan: Arc<dyn Scan>,
    /// Where it has each of the stacked table's columns.
    positions: Vec<usize>,
    /// Its date, or else its name.
    label: Value,
}

impl Part {
    fn column(&self, position: usize) -> &Column {
        &self.table.columns[self.positions[position]]
    }
}

#[derive(Debug)]
struct Stacked {
    schema: SchemaRef,
    parts: Vec<Part>,
}

impl Stacked {
    /// Each part with the position of its first row.
    fn with_starts(&self) -> impl Iterator<Item = (u64, &Part)> {
        self.parts.iter().scan(0, |next, part| Some((std::mem::replace(next, *next + part.table.rows), part)))
    }
}

impl Scan for Stacked {
    fn partitions(&self) -> usize {
        self.parts.iter().map(|part| part.scan.partitions()).sum()
    }

    fn batches(&self, partition: usize, columns: &[usize]) -> Result<RowBatches, SourceError> {
        let mut pieces = self.with_starts().flat_map(|(start, part)| (0..part.scan.partitions()).map(move |own| (start, part, own)));
        let Some((start, part, own)) = pieces.nth(partition) else { return Ok(Box::new(std::iter::empty())) };
        let source = part.table.source.clone();
        let failed = move |error| SourceError::new(&*source, error);
        let schema = Arc::new(self.schema.project(columns).map_err(&failed)?);
        let stored: Vec<Option<usize>> = columns.iter().map(|column| part.positions.get(*column).copied()).collect();
        let label = Kind::of(std::slice::from_ref(&part.label)).array(std::slice::from_ref(&part.label));
        let inner = part.scan.batches(own, &stored.iter().flatten().copied().collect::<Vec<_>>())?;
        let widen = move |RowBatch { rows, batch }| {
            let mut arrays = batch.columns().iter();
            let array = |(stored, field): (&Option<usize>, &Arc<arrow::datatypes::Field>)| match stored.and_then(|_| arrays.next()) {
                Some(array) => cast(array, field.data_type()),
                None => take(&label, &UInt32Array::from_value(0, rows.len()), None),
            };
            let arrays: Vec<ArrayRef> = stored.iter().zip(schema.fields()).map(array).collect::<Result<_, _>>()?;
            let options = RecordBatchOptions::new().with_row_count(Some(rows.len()));
            Ok(RowBatch { batch: RecordBatch::try_new_with_options(schema.clone(), arrays, &options)?, rows: rows.unary(|row| row + start) })
        };
        Ok(Box::new(inner.map(move |batch| widen(batch?).map_err(&failed))))
    }

    fn origin(&self, row: u64, column: usize) -> Option<Origin> {
        let (start, part) = self.with_starts().take_while(|(start, _)| *start <= row).last()?;
        part.scan.origin(row - start, *part.positions.get(column)?)
    }
}
