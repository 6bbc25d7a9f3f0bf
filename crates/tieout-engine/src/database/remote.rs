//! The rows of a query that a database runs.

use std::sync::Arc;

use async_trait::async_trait;
use datafusion::arrow::array::{RecordBatch, RecordBatchOptions};
use datafusion::arrow::compute::cast;
use datafusion::arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use datafusion::catalog::{Session, TableProvider};
use datafusion::common::DFSchema;
use datafusion::error::Result;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::logical_expr::{Expr, TableType};
use datafusion::physical_plan::ExecutionPlan;
use datafusion::physical_plan::stream::RecordBatchReceiverStreamBuilder;
use datafusion::physical_plan::streaming::{PartitionStream, StreamingTableExec};
use tieout_core::{Database, Kind, Value};

use crate::RunError;

const BATCH_ROWS: usize = 8_192;

#[derive(Debug, Clone)]
pub struct RemoteQuery {
    database: Arc<dyn Database>,
    sql: String,
    kinds: Vec<Kind>,
    schema: SchemaRef,
}

/// The kind in which a database's values of this type are read.
pub fn kind_of(data_type: &DataType) -> Option<Kind> {
    Some(match data_type {
        DataType::Boolean => Kind::Bool,
        DataType::Decimal128(_, places @ 0..=12) => Kind::Decimal(*places as u8),
        DataType::Utf8 | DataType::Utf8View | DataType::LargeUtf8 => Kind::Text,
        DataType::Date32 => Kind::Date,
        DataType::Timestamp(_, None) => Kind::Time,
        integer if integer.is_integer() => Kind::Integer,
        number if number.is_numeric() => Kind::Float,
        _ => return None,
    })
}

impl RemoteQuery {
    pub fn new(database: Arc<dyn Database>, sql: String, columns: &DFSchema) -> Option<RemoteQuery> {
        let types = || columns.fields().iter().map(|field| field.data_type());
        let fields =
            types().zip(0..).map(|(data_type, index)| Field::new(format!("c{index}"), data_type.clone(), true));
        let schema = Arc::new(Schema::new(fields.collect::<Vec<_>>()));
        Some(RemoteQuery { database, sql, kinds: types().map(kind_of).collect::<Option<_>>()?, schema })
    }

    fn batch(&self, rows: &[Vec<Value>]) -> Result<RecordBatch> {
        let arrays = self.kinds.iter().enumerate().map(|(column, kind)| {
            let values: Vec<Value> = rows.iter().map(|row| kind.convert(row[column].clone())).collect();
            cast(&kind.array(&values), self.schema.field(column).data_type())
        });
        let options = RecordBatchOptions::new().with_row_count(Some(rows.len()));
        Ok(RecordBatch::try_new_with_options(self.schema.clone(), arrays.collect::<Result<_, _>>()?, &options)?)
    }
}

#[async_trait]
impl TableProvider for RemoteQuery {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    fn table_type(&self) -> TableType {
        TableType::View
    }

    async fn scan(
        &self,
        _session: &dyn Session,
        projection: Option<&Vec<usize>>,
        _filters: &[Expr],
        limit: Option<usize>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let parts: Vec<Arc<dyn PartitionStream>> = vec![Arc::new(self.clone())];
        Ok(Arc::new(StreamingTableExec::try_new(self.schema.clone(), parts, projection, [], false, limit)?))
    }
}

impl PartitionStream for RemoteQuery {
    fn schema(&self) -> &SchemaRef {
        &self.schema
    }

    fn execute(&self, _context: Arc<TaskContext>) -> SendableRecordBatchStream {
        let mut stream = RecordBatchReceiverStreamBuilder::new(self.schema.clone(), 2);
        let (sender, query) = (stream.tx(), self.clone());
        stream.spawn_blocking(move || {
            // The receiver goes away when the query has enough rows, or is stopped; that stops the database too.
            let send = |rows: &mut Vec<Vec<Value>>| drop(sender.blocking_send(query.batch(&std::mem::take(rows))));
            let mut rows = Vec::new();
            let ended = query.database.query(&query.sql, &|| sender.is_closed(), &mut |row| {
                rows.push(row);
                if rows.len() == BATCH_ROWS {
                    send(&mut rows);
                }
            });
            ended.map_err(RunError::from)?;
            send(&mut rows);
            Ok(())
        });
        stream.build()
    }
}
