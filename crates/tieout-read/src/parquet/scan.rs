//! Streams the rows of a large Parquet file, a row group at a time.

use std::sync::Arc;

use arrow::array::{Array, ArrayRef, AsArray, BooleanArray, UInt64Array};
use arrow::buffer::BooleanBuffer;
use arrow::compute::{FilterBuilder, cast, take};
use arrow::datatypes::{DataType, Float64Type, Int32Type};
use arrow::error::ArrowError;
use serde::{Deserialize, Serialize};
use tieout_core::{Kind, Origin, Portable, RowBatch, RowBatches, Scan, SourceError, Value};

use super::cells::{cells, plain};
use super::file::{Chunk, Parquet};
use crate::large::{Layout, Parser};
use crate::portable::Files;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct ParquetScan {
    pub(super) parquet: Parquet,
    pub(super) layout: Arc<Layout>,
}

impl Scan for ParquetScan {
    fn partitions(&self) -> usize {
        self.parquet.groups()
    }

    fn batches(&self, partition: usize, columns: &[usize]) -> Result<RowBatches, SourceError> {
        self.batches_where(partition, columns, &[])
    }

    fn batches_where(
        &self,
        group: usize,
        columns: &[usize],
        wanted: &[(usize, Vec<Value>)],
    ) -> Result<RowBatches, SourceError> {
        let positions = self.layout.positions(columns);
        let chunks = self.parquet.chunks(group, &positions, usize::MAX)?;
        let (parquet, mut first) = (self.parquet.clone(), self.parquet.starts[group]);
        let query = Query { layout: self.layout.clone(), columns: columns.into(), positions, wanted: wanted.into() };
        Ok(Box::new(chunks.map(move |chunk| {
            let chunk = chunk?;
            first += chunk.1 as u64;
            query.batch(first - chunk.1 as u64, chunk).map_err(|error| parquet.broken(error))
        })))
    }

    fn origin(&self, row: u64, column: usize) -> Option<Origin> {
        Some(self.parquet.origin(row, self.layout.parsers.get(column)?.position))
    }

    fn portable(&self, _columns: &[usize]) -> Option<Portable> {
        Files::Parquet(self.clone()).portable()
    }
}

struct Query {
    layout: Arc<Layout>,
    columns: Vec<usize>,
    /// The file's columns that are read.
    positions: Vec<usize>,
    wanted: Vec<(usize, Vec<Value>)>,
}

impl Query {
    fn batch(&self, first: u64, (mut arrays, rows): Chunk) -> Result<RowBatch, ArrowError> {
        let kept = self.wanted.iter().filter_map(|(column, values)| self.may_match(&arrays, *column, values));
        let rows = match kept.reduce(|a, b| &a & &b) {
            Some(kept) => {
                let rows = UInt64Array::from_iter_values(kept.set_indices().map(|row| first + row as u64));
                let filter = FilterBuilder::new(&BooleanArray::new(kept, None)).optimize().build();
                arrays = arrays.iter().map(|array| filter.filter(array)).collect::<Result<_, _>>()?;
                rows
            }
            None => UInt64Array::from_iter_values(first..first + rows as u64),
        };
        self.layout.batch(&self.columns, rows, |parser| {
            parse(parser, &arrays[self.positions.partition_point(|&position| position < parser.position)])
        })
    }

    /// The rows that may have one of these values, if a dictionary tells.
    fn may_match(&self, arrays: &[ArrayRef], column: usize, values: &[Value]) -> Option<BooleanBuffer> {
        let parser = self.layout.parsers.get(column).filter(|parser| parser.kind == Kind::Text)?;
        let array = arrays[self.positions.binary_search(&parser.position).ok()?].as_dictionary_opt::<Int32Type>()?;
        let texts = parse(parser, array.values()).ok()?;
        let is_wanted = |text: Option<&str>| values.iter().any(|value| value.as_text() == text);
        let (matches, keys): (Vec<bool>, _) =
            (texts.as_string::<i32>().iter().map(is_wanted).collect(), array.keys().values());
        Some(BooleanBuffer::collect_bool(keys.len(), |row| matches.get(keys[row] as usize) == Some(&true)))
    }
}

/// Values that are stored in their own kind pass through whole. The rest are parsed cell by cell.
fn parse(parser: &Parser, array: &ArrayRef) -> Result<ArrayRef, ArrowError> {
    if let Some(keyed) = array.as_any_dictionary_opt().filter(|keyed| keyed.values().len() < array.len()) {
        return take(&parse(parser, keyed.values())?, keyed.keys(), None);
    }
    let is_own_kind = match (array.data_type(), parser.kind) {
        (DataType::Float64, Kind::Float) => {
            array.as_primitive::<Float64Type>().values().iter().fold(true, |all, n| all & n.is_finite())
        }
        (DataType::Decimal128(..), Kind::Decimal(_))
        | (DataType::Date32, Kind::Date)
        | (DataType::Timestamp(..), Kind::Time)
        | (DataType::Boolean, Kind::Bool) => true,
        (stored, kind) => stored.is_signed_integer() && kind == Kind::Integer,
    };
    if is_own_kind && parser.keeps_stored() {
        return cast(array, &parser.kind.data_type());
    }
    Ok(parser.array(cells(&plain(array)?)))
}
