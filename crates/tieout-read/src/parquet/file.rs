//! One Parquet file, on disk or in a bucket, as row groups of Arrow arrays.

use std::io::Read;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use arrow::array::{ArrayRef, RecordBatch};
use arrow::datatypes::{DataType, FieldRef, Schema};
use bytes::{Buf, Bytes};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{ArrowReaderMetadata, ArrowReaderOptions, ParquetRecordBatchReaderBuilder};
use parquet::basic::Encoding;
use parquet::column::page::{Page, PageReader};
use parquet::errors::ParquetError;
use parquet::file::metadata::ColumnChunkMetaData;
use parquet::file::reader::{ChunkReader, Length};
use parquet::file::serialized_reader::SerializedPageReader;
use serde::{Deserialize, Serialize};
use tieout_core::{Origin, Place, SourceError};

use super::cells::plain;
use crate::file::Stamp;
use crate::{SourceFile, cell};

const BATCH_ROWS: usize = 1 << 15;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Parquet {
    pub file: SourceFile,
    pub stamp: Stamp,
    pub names: Arc<[Arc<str>]>,
    /// The first row of each group, and then the count of all rows.
    pub starts: Arc<[u64]>,
    #[serde(skip)]
    metadata: Arc<OnceLock<ArrowReaderMetadata>>,
}

/// The columns of some rows, and the count of those rows.
pub(super) type Chunk = (Vec<ArrayRef>, usize);

impl Parquet {
    pub fn open(file: &SourceFile) -> Result<Parquet, SourceError> {
        let (names, starts, metadata) = Default::default();
        let parquet = Parquet { file: file.absolute(), stamp: file.stamp()?, names, starts, metadata };
        let metadata = parquet.metadata()?;
        let names = metadata.schema().fields().iter().map(|field| cell::clean(field.name()).into()).collect();
        let mut starts = vec![0u64];
        for group in metadata.metadata().row_groups() {
            starts.push(starts[starts.len() - 1].saturating_add(group.num_rows().max(0) as u64));
        }
        Ok(Parquet { names, starts: starts.into(), ..parquet })
    }

    pub fn broken(&self, error: impl std::fmt::Display) -> SourceError {
        self.file.error(format!("it is not a sound Parquet file ({error})")).fix("Export it again")
    }

    pub fn groups(&self) -> usize {
        self.starts.len() - 1
    }

    pub fn rows(&self) -> u64 {
        self.starts[self.groups()]
    }

    pub fn origin(&self, row: u64, position: usize) -> Origin {
        let (table, key) = (self.file.name.as_str().into(), format!("row {}", row + 1).into());
        Origin::new(self.file.source.clone(), Place::Record { table, key, column: self.names[position].clone() })
    }

    pub fn metadata(&self) -> Result<&ArrowReaderMetadata, SourceError> {
        if let Some(metadata) = self.metadata.get() {
            return Ok(metadata);
        }
        let size = self.stamp.size;
        let footer = match *self.file.range(size.saturating_sub(8)..size)? {
            [a, b, c, d, ..] => u64::from(u32::from_le_bytes([a, b, c, d])) + 8,
            _ => 0,
        };
        let bytes = self.bytes(std::iter::once(size.saturating_sub(footer)..size))?;
        let stored = ArrowReaderMetadata::load(&bytes, Default::default()).map_err(|error| self.broken(error))?;
        Ok(self.metadata.get_or_init(|| with_dictionaries(&stored).unwrap_or(stored)))
    }

    /// The first `most` rows of a group, as the file stores them. `columns` must be in order.
    pub fn chunks(
        &self,
        group: usize,
        columns: &[usize],
        most: usize,
    ) -> Result<impl Iterator<Item = Result<Chunk, SourceError>> + use<>, SourceError> {
        self.stamp.check(&self.file)?;
        let metadata = self.metadata()?;
        let mask = ProjectionMask::roots(metadata.parquet_schema(), columns.iter().copied());
        let leaves = metadata.metadata().row_group(group).columns().iter().enumerate();
        let bytes = self.bytes(leaves.filter(|(leaf, _)| mask.leaf_included(*leaf)).map(|(_, chunk)| extent(chunk)))?;
        let builder = ParquetRecordBatchReaderBuilder::new_with_metadata(bytes, metadata.clone());
        let builder = builder.with_row_groups(vec![group]).with_projection(mask).with_batch_size(BATCH_ROWS.min(most));
        let (reader, parquet) = (builder.build().map_err(|error| self.broken(error))?, self.clone());
        let chunk = |batch: RecordBatch| (batch.columns().to_vec(), batch.num_rows());
        Ok(reader
            .take(most.div_ceil(BATCH_ROWS))
            .map(move |batch| batch.map(chunk).map_err(|error| parquet.broken(error))))
    }

    /// As [`chunks`](Self::chunks), with [`plain`] arrays.
    pub fn plain_chunks(
        &self,
        group: usize,
        columns: &[usize],
        most: usize,
    ) -> Result<impl Iterator<Item = Result<Chunk, SourceError>>, SourceError> {
        Ok(self.chunks(group, columns, most)?.map(|chunk| {
            let (arrays, rows) = chunk?;
            Ok((arrays.iter().map(plain).collect::<Result<_, _>>().map_err(|error| self.broken(error))?, rows))
        }))
    }

    /// Gives `each` the texts in a chunk's dictionary.
    pub fn dictionary(&self, chunk: &ColumnChunkMetaData, mut each: impl FnMut(&str)) -> Result<(), SourceError> {
        let bytes = self.bytes(std::iter::once(extent(chunk).start..chunk.data_page_offset().max(0) as u64))?;
        let pages = SerializedPageReader::new(Arc::new(bytes), chunk, chunk.num_values() as usize, None);
        let page = pages.and_then(|mut pages| pages.get_next_page()).map_err(|error| self.broken(error))?;
        let Some(Page::DictionaryPage { buf, .. }) = page else { return Err(self.broken("a dictionary is missing")) };
        let mut rest = &buf[..];
        while let Some((length, after)) = rest.split_first_chunk() {
            let split = after.split_at_checked(u32::from_le_bytes(*length) as usize);
            let (text, after) = split.ok_or_else(|| self.broken("a dictionary is cut short"))?;
            each(&String::from_utf8_lossy(text));
            rest = after;
        }
        Ok(())
    }

    /// Something that can give at least these ranges.
    fn bytes(&self, ranges: impl Iterator<Item = Range<u64>>) -> Result<Stored, SourceError> {
        if !self.file.is_object() {
            return Ok(Stored::File(self.file.open()?));
        }
        let fetch = |range: Range<u64>| Ok((range.start, self.file.range(range)?.into()));
        Ok(Stored::Fetched(self.stamp.size, ranges.map(fetch).collect::<Result<_, SourceError>>()?))
    }
}

fn extent(chunk: &ColumnChunkMetaData) -> Range<u64> {
    let start = chunk.dictionary_page_offset().unwrap_or(chunk.data_page_offset()).max(0) as u64;
    start..start.saturating_add(chunk.compressed_size().max(0) as u64)
}

pub(super) fn is_text(data_type: &DataType) -> bool {
    match data_type {
        DataType::Dictionary(_, values) => is_text(values),
        other => matches!(other, DataType::Utf8 | DataType::LargeUtf8 | DataType::Utf8View),
    }
}

/// Whether every value of a chunk is in its dictionary.
pub(super) fn is_all_dictionary(chunk: &ColumnChunkMetaData) -> bool {
    let by_key = |encoding| matches!(encoding, Encoding::RLE_DICTIONARY | Encoding::PLAIN_DICTIONARY);
    let pages_are_keys = match chunk.page_encoding_stats_mask() {
        Some(of_pages) => of_pages.encodings().all(by_key),
        None => chunk.encodings().all(|encoding| by_key(encoding) || encoding == Encoding::RLE),
    };
    pages_are_keys && chunk.dictionary_page_offset().is_some_and(|start| start < chunk.data_page_offset())
}

/// Reads repeating text as keys into a dictionary, so that each value is parsed and tested once.
fn with_dictionaries(stored: &ArrowReaderMetadata) -> Option<ArrowReaderMetadata> {
    let (fields, chunks) = (stored.schema().fields(), stored.metadata().row_groups().first()?.columns());
    let keyed = DataType::Dictionary(DataType::Int32.into(), DataType::Utf8.into());
    let field = |(field, chunk): (&FieldRef, _)| match is_text(field.data_type()) && is_all_dictionary(chunk) {
        true => Arc::new(field.as_ref().clone().with_data_type(keyed.clone())),
        false => field.clone(),
    };
    let schema = Schema::new(fields.iter().zip(chunks).map(field).collect::<Vec<_>>());
    let options = ArrowReaderOptions::new().with_schema(Arc::new(schema));
    ArrowReaderMetadata::try_new(stored.metadata().clone(), options).ok().filter(|_| fields.len() == chunks.len())
}

enum Stored {
    File(std::fs::File),
    /// An object's size, and ranges of it by their first byte.
    Fetched(u64, Vec<(u64, Bytes)>),
}

fn fetched_from(ranges: &[(u64, Bytes)], start: u64) -> Result<Bytes, ParquetError> {
    let holds = |(first, bytes): &&(u64, Bytes)| (*first..first + bytes.len() as u64).contains(&start);
    let (first, bytes) = ranges.iter().find(holds).ok_or_else(|| ParquetError::EOF("a page is out of place".into()))?;
    Ok(bytes.slice((start - first) as usize..))
}

impl Length for Stored {
    fn len(&self) -> u64 {
        match self {
            Stored::File(file) => file.len(),
            Stored::Fetched(size, _) => *size,
        }
    }
}

impl ChunkReader for Stored {
    type T = Box<dyn Read>;

    fn get_read(&self, start: u64) -> Result<Self::T, ParquetError> {
        Ok(match self {
            Stored::File(file) => Box::new(file.get_read(start)?),
            Stored::Fetched(_, ranges) => Box::new(fetched_from(ranges, start)?.reader()),
        })
    }

    fn get_bytes(&self, start: u64, length: usize) -> Result<Bytes, ParquetError> {
        match self {
            Stored::File(file) => file.get_bytes(start, length),
            Stored::Fetched(_, ranges) => fetched_from(ranges, start)?.get_bytes(0, length),
        }
    }
}
