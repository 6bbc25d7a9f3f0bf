//! Parquet files. Their text columns parse as a delimited file's do, so both forms of a table give the same answers.

use std::ops::Range;
use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, RecordBatch, StringArray};
use arrow::compute::cast;
use arrow::datatypes::{DataType, Date32Type, Float64Type, Int64Type, TimeUnit, TimestampMicrosecondType};
use arrow::error::ArrowError;
use arrow::util::display::{ArrayFormatter, FormatOptions};
use chrono::NaiveTime;
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ParquetRecordBatchReaderBuilder};
use rayon::prelude::*;
use tieout_core::{Origin, Place, RowBatches, Scan, SourceError, Table, Value};

use crate::cell::{self, Stated};
use crate::column::Habits;
use crate::grid::{Cell, Grid};
use crate::large::{Described, Heading, Layout, Raw, SAMPLE_ROWS, Stamp, Survey, share};
use crate::tidy::frame::{Locate, Spot};
use crate::tidy::{self, draft::Draft};
use crate::{ReadOptions, SourceFile};

pub(crate) fn read(file: &SourceFile, options: &ReadOptions) -> Result<Vec<Table>, SourceError> {
    let metadata = ArrowReaderMetadata::load(&file.open()?, Default::default()).map_err(|error| broken(file, error))?;
    let names: Vec<Arc<str>> =
        metadata.schema().fields().iter().map(|field| cell::clean(field.name()).into()).collect();
    let parquet = Parquet { file: file.clone(), stamp: Stamp::of(file)?, metadata, names: names.into() };
    let rows = parquet.first_row(parquet.groups());
    let habits = Habits::new(&file.source, options, None);
    if rows <= options.limits.held_rows && rows * parquet.names.len() as u64 <= options.limits.cells / 8 {
        return parquet.held(&habits);
    }
    Ok(vec![parquet.scanned(rows, &habits, options)?])
}

fn broken(file: &SourceFile, error: impl std::fmt::Display) -> SourceError {
    file.error(format!("it is not a sound Parquet file ({error})")).fix("Export it again")
}

#[derive(Debug, Clone)]
struct Parquet {
    file: SourceFile,
    stamp: Stamp,
    metadata: ArrowReaderMetadata,
    names: Arc<[Arc<str>]>,
}

/// The columns of some rows, and the count of those rows.
type Chunk = (Vec<ArrayRef>, usize);

impl Parquet {
    fn groups(&self) -> usize {
        self.metadata.metadata().num_row_groups()
    }

    fn first_row(&self, group: usize) -> u64 {
        self.metadata.metadata().row_groups()[..group].iter().map(|group| group.num_rows().max(0) as u64).sum()
    }

    fn parts(&self) -> usize {
        self.groups().clamp(1, rayon::current_num_threads())
    }

    fn chunks(
        &self,
        groups: Range<usize>,
        columns: Vec<usize>,
    ) -> Result<impl Iterator<Item = Result<Chunk, SourceError>> + use<>, SourceError> {
        self.stamp.check(&self.file)?;
        let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(self.file.open()?, self.metadata.clone());
        let mask = ProjectionMask::roots(builder.parquet_schema(), columns);
        let reader = builder.with_row_groups(groups.collect()).with_projection(mask).with_batch_size(1 << 15).build();
        let file = self.file.clone();
        let chunk =
            |batch: RecordBatch| Ok((batch.columns().iter().map(plain).collect::<Result<_, _>>()?, batch.num_rows()));
        let reader = reader.map_err(|error| broken(&file, error))?;
        Ok(reader.map(move |batch| batch.and_then(chunk).map_err(|error| broken(&file, error))))
    }

    fn origin(&self, row: u64, position: usize) -> Origin {
        let (table, key) = (self.file.name.as_str().into(), format!("row {}", row + 1).into());
        Origin::new(self.file.source.clone(), Place::Record { table, key, column: self.names[position].clone() })
    }

    fn held(self, habits: &Habits) -> Result<Vec<Table>, SourceError> {
        let mut grid = Grid::from_texts([self.names.iter()]);
        for chunk in self.chunks(0..self.groups(), (0..self.names.len()).collect())? {
            let ((arrays, rows), first) = (chunk?, grid.rows.len());
            grid.rows.resize_with(first + rows, || Vec::with_capacity(arrays.len()));
            for array in &arrays {
                grid.rows[first..].iter_mut().zip(cells(array)).for_each(|(row, raw)| {
                    row.push(match raw {
                        Raw::Text(text) => Cell::from_text(&text),
                        Raw::Stored(value) => Cell::new(value),
                    });
                });
            }
        }
        let file = self.file.clone();
        let locate: Locate = Arc::new(move |spot: Spot| self.origin(u64::from(spot.row) - 1, spot.column as usize));
        let draft = Draft { stated: Some(Stated::default()), ..Draft::of_records(&grid) };
        tidy::finish(draft, habits, &file.name, &file.source, &locate)
    }

    fn scanned(self, rows: u64, habits: &Habits, options: &ReadOptions) -> Result<Table, SourceError> {
        options.report_progress(&self.file.source, 0, rows);
        let survey = |part| self.survey(share(self.groups(), part, self.parts()), rows.div_ceil(SAMPLE_ROWS).max(1));
        let parts: Vec<_> = (0..self.parts()).into_par_iter().map(survey).collect::<Result<_, _>>()?;
        let (mut surveys, mut sample) = (vec![Survey::default(); self.names.len()], Vec::new());
        for (own, rows) in parts {
            surveys.iter_mut().zip(own).for_each(|(all, own)| all.merge(own));
            sample.extend(rows);
        }
        options.report_progress(&self.file.source, rows, rows);
        let heading = |name: &Arc<str>| Heading { name: name.to_string(), units: String::new() };
        let headings: Vec<Heading> = self.names.iter().map(heading).collect();
        let described = Described::new(&headings, surveys, rows, habits, &Stated::default())?;
        let scan = ParquetScan { parquet: self.clone(), layout: described.layout.clone() };
        Ok(described.into_table(&self.file, &sample, Arc::new(scan)))
    }

    /// Surveys some row groups, and keeps every `stride`th row.
    fn survey(&self, groups: Range<usize>, stride: u64) -> Result<(Vec<Survey>, Vec<Vec<Raw<'static>>>), SourceError> {
        let (mut surveys, mut sample) = (vec![Survey::default(); self.names.len()], Vec::new());
        let mut first = self.first_row(groups.start);
        for chunk in self.chunks(groups, (0..self.names.len()).collect())? {
            let (arrays, rows) = chunk?;
            surveys
                .par_iter_mut()
                .zip(&arrays)
                .for_each(|(survey, array)| cells(array).for_each(|raw| survey.add(&raw)));
            for row in ((first.next_multiple_of(stride) - first) as usize..rows).step_by(stride as usize) {
                let own = |array: &ArrayRef| cells(&array.slice(row, 1)).next().map(Raw::into_owned);
                sample.push(arrays.iter().filter_map(own).collect());
            }
            first += rows as u64;
        }
        Ok((surveys, sample))
    }
}

#[derive(Debug)]
struct ParquetScan {
    parquet: Parquet,
    layout: Arc<Layout>,
}

impl Scan for ParquetScan {
    fn partitions(&self) -> usize {
        self.parquet.parts()
    }

    fn batches(&self, partition: usize, columns: &[usize]) -> Result<RowBatches, SourceError> {
        let groups = share(self.parquet.groups(), partition, self.partitions());
        let (positions, mut first) = (self.layout.positions(columns), self.parquet.first_row(groups.start));
        let (layout, columns, file) = (self.layout.clone(), columns.to_vec(), self.parquet.file.clone());
        Ok(Box::new(self.parquet.chunks(groups, positions.clone())?.map(move |chunk| {
            let (arrays, rows) = chunk?;
            first += rows as u64;
            let batch = layout.batch(&columns, first - rows as u64..first, |parser| {
                parser.array(cells(&arrays[positions.partition_point(|&position| position < parser.position)]))
            });
            batch.map_err(|error| broken(&file, error))
        })))
    }

    fn origin(&self, row: u64, column: usize) -> Option<Origin> {
        Some(self.parquet.origin(row, self.layout.parsers.get(column)?.position))
    }
}

/// The array as one of the few types that [`cells`] reads. Lists and structures become their text.
fn plain(array: &ArrayRef) -> Result<ArrayRef, ArrowError> {
    match array.data_type() {
        DataType::Boolean | DataType::Utf8 | DataType::Int64 => Ok(array.clone()),
        DataType::Dictionary(_, values) => plain(&cast(array, values)?),
        DataType::Date32 | DataType::Date64 => cast(array, &DataType::Date32),
        DataType::Timestamp(..) => cast(array, &DataType::Timestamp(TimeUnit::Microsecond, None)),
        // Widening a short float would turn 0.1 into 0.10000000149.
        DataType::Float32 => cast(&cast(array, &DataType::Utf8)?, &DataType::Float64),
        DataType::UInt64 | DataType::LargeUtf8 | DataType::Utf8View | DataType::Binary => cast(array, &DataType::Utf8),
        other if other.is_numeric() => cast(array, &DataType::Float64),
        _ => {
            let formatter = ArrayFormatter::try_new(array, &FormatOptions::default())?;
            let texts = (0..array.len()).map(|row| formatter.value(row).try_to_string().map(Some));
            Ok(Arc::new(texts.collect::<Result<StringArray, _>>()?))
        }
    }
}

fn cells(array: &ArrayRef) -> Box<dyn Iterator<Item = Raw<'_>> + '_> {
    fn stored<'a>(value: Option<impl Into<Value>>) -> Raw<'a> {
        Raw::Stored(value.into())
    }
    match array.data_type() {
        DataType::Boolean => Box::new(array.as_boolean().iter().map(stored)),
        DataType::Float64 => {
            Box::new(array.as_primitive::<Float64Type>().iter().map(|number| stored(number.filter(|n| n.is_finite()))))
        }
        DataType::Int64 => Box::new(array.as_primitive::<Int64Type>().iter().map(|number| match number {
            Some(key) if key.unsigned_abs() >= 1 << 53 => Raw::Text(key.to_string().into()),
            _ => stored(number.map(|number| number as f64)),
        })),
        DataType::Date32 => {
            let days = array.as_primitive::<Date32Type>().iter();
            Box::new(days.map(|days| stored(days.and_then(chrono::NaiveDate::from_epoch_days))))
        }
        DataType::Timestamp(..) => Box::new(array.as_primitive::<TimestampMicrosecondType>().iter().map(|micros| {
            let time = micros.and_then(chrono::DateTime::from_timestamp_micros).map(|time| time.naive_utc());
            stored(time.map(|time| if time.time() == NaiveTime::MIN { time.date().into() } else { Value::Time(time) }))
        })),
        _ => Box::new(array.as_string::<i32>().iter().map(|text| Raw::Text(text.unwrap_or_default().into()))),
    }
}
