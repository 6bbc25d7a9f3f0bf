//! Streams the rows of a large delimited file.

use std::sync::Arc;

use arrow::array::UInt64Array;
use serde::{Deserialize, Serialize};
use tieout_core::{Origin, Place, Portable, RowBatch, RowBatches, Scan, SourceError};

use super::blocks::Text;
use super::pass::Block;
use super::{Layout, Raw};
use crate::delimited::records::{Field, Records};
use crate::portable::Files;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct DelimitedScan {
    pub(super) text: Arc<Text>,
    pub(super) separator: u8,
    pub(super) layout: Arc<Layout>,
    pub(super) blocks: Arc<[Block]>,
    /// The records of the body that are not rows, in order.
    pub(super) skipped: Arc<[u64]>,
}

impl Scan for DelimitedScan {
    fn partitions(&self) -> usize {
        self.blocks.len()
    }

    fn batches(&self, partition: usize, columns: &[usize]) -> Result<RowBatches, SourceError> {
        Ok(Box::new(self.blocks.get(partition).map(|block| self.batch(block, columns)).into_iter()))
    }

    fn portable(&self, _columns: &[usize]) -> Option<Portable> {
        Files::Delimited(self.clone()).portable().filter(|_| self.text.is_in_place())
    }

    fn origin(&self, row: u64, column: usize) -> Option<Origin> {
        let block = self.blocks.get(self.blocks.partition_point(|block| block.rows.end <= row))?;
        let mut record = block.first_record + (row - block.rows.start);
        for &skipped in self.skipped_from(block) {
            if skipped > record {
                break;
            }
            record += 1;
        }
        let column = self.layout.parsers.get(column)?.position as u32;
        Some(Origin::new(self.text.file.source.clone(), Place::Cell { sheet: None, row: record, column }))
    }
}

impl DelimitedScan {
    fn skipped_from(&self, block: &Block) -> &[u64] {
        &self.skipped[self.skipped.partition_point(|&record| record < block.first_record)..]
    }

    fn batch(&self, block: &Block, columns: &[usize]) -> Result<RowBatch, SourceError> {
        let positions = self.layout.positions(columns);
        let bytes = if positions.is_empty() { Vec::new() } else { self.text.bytes(block.bytes.clone())? };
        let (all, _) = self.text.decode(&bytes);
        let all: &str = &all;
        let kept = self.split(block, all, &positions)?;
        let batch = self.layout.batch(columns, UInt64Array::from_iter_values(block.rows.clone()), |parser| {
            let fields = &kept[positions.partition_point(|&position| position < parser.position)];
            Ok(parser.array(fields.iter().map(|field| Raw::Text(field.text(all)))))
        });
        batch.map_err(|_| self.text.file.changed())
    }

    /// For each of `positions`, its field in each of the block's rows.
    fn split(&self, block: &Block, all: &str, positions: &[usize]) -> Result<Vec<Vec<Field>>, SourceError> {
        let rows = (block.rows.end - block.rows.start) as usize;
        let mut kept: Vec<Vec<Field>> = positions.iter().map(|_| Vec::with_capacity(rows)).collect();
        let mut skipped = self.skipped_from(block).iter().copied().peekable();
        let mut records = Records::new(all.as_bytes(), self.separator);
        let (mut fields, mut record) = (Vec::new(), block.first_record);
        while records.next(&mut fields).map_err(|_| self.text.file.changed())? {
            if skipped.next_if_eq(&record).is_none() {
                for (kept, &position) in kept.iter_mut().zip(positions) {
                    kept.push(fields.get(position).copied().unwrap_or_default());
                }
            }
            record += 1;
        }
        Ok(kept)
    }
}
