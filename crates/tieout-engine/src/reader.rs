//! Streams some columns of a table in lanes, which cores or executors read side by side.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, RecordBatch, RecordBatchOptions};
use datafusion::arrow::compute::cast;
use datafusion::arrow::datatypes::SchemaRef;
use datafusion::error::Result;
use datafusion::execution::SendableRecordBatchStream;
use datafusion::logical_expr::TableScan;
use datafusion::physical_plan::stream::RecordBatchReceiverStreamBuilder;
use tieout_core::{RowBatch, Scan, Value};

use crate::RunError;
use crate::provider::CatalogTable;

#[derive(Debug, Clone)]
pub struct Reader {
    pub scan: Arc<dyn Scan>,
    /// `None` stands for the row's position.
    pub columns: Vec<Option<usize>>,
    /// See [`Scan::batches_where`].
    pub wanted: Vec<(usize, Vec<Value>)>,
    pub schema: SchemaRef,
    /// Each reads an even share of the scan's parts.
    pub lanes: usize,
}

impl Reader {
    /// `None` unless the step reads a catalog table that has a scan.
    pub fn of(scan: &TableScan, most_lanes: usize) -> Option<Reader> {
        CatalogTable::scanned_by(scan)?.reader(scan.projection.as_ref(), &scan.filters, most_lanes).ok()
    }

    pub fn stored_columns(&self) -> Vec<usize> {
        self.columns.iter().flatten().copied().collect()
    }

    pub fn stream(&self, lane: usize) -> SendableRecordBatchStream {
        let mut stream = RecordBatchReceiverStreamBuilder::new(self.schema.clone(), 2);
        let (sender, reader) = (stream.tx(), self.clone());
        stream.spawn_blocking(move || {
            let (columns, parts) = (reader.stored_columns(), reader.scan.partitions());
            for part in parts * lane / reader.lanes..parts * (lane + 1) / reader.lanes {
                for batch in reader.scan.batches_where(part, &columns, &reader.wanted).map_err(RunError::from)? {
                    // The receiver goes away when the query has enough rows, or is stopped.
                    if sender.blocking_send(reader.arrange(batch.map_err(RunError::from)?)).is_err() {
                        return Ok(());
                    }
                }
            }
            Ok(())
        });
        stream.build()
    }

    fn arrange(&self, RowBatch { rows, batch }: RowBatch) -> Result<RecordBatch> {
        let options = RecordBatchOptions::new().with_row_count(Some(rows.len()));
        let positions: ArrayRef = Arc::new(rows);
        let mut read = batch.columns().iter();
        let arrays = self
            .columns
            .iter()
            .zip(self.schema.fields())
            .map(|(column, field)| cast(column.and_then(|_| read.next()).unwrap_or(&positions), field.data_type()));
        Ok(RecordBatch::try_new_with_options(self.schema.clone(), arrays.collect::<Result<_, _>>()?, &options)?)
    }
}
