//! Presents a catalog table to DataFusion.

use std::sync::Arc;

use async_trait::async_trait;

use datafusion::arrow::datatypes::{DataType, Field, Schema, SchemaRef};
use datafusion::catalog::{Session, TableProvider};
use datafusion::datasource::{provider_as_source, source_as_provider};
use datafusion::error::Result;
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::logical_expr::expr::InList;
use datafusion::logical_expr::{
    BinaryExpr, Expr, Operator, TableProviderFilterPushDown, TableScan, TableSource, TableType,
};
use datafusion::physical_plan::ExecutionPlan;

use datafusion::physical_plan::streaming::{PartitionStream, StreamingTableExec};
use tieout_core::{Catalog, Column, Kind, Stored, Table, Value};

use crate::{Reader, RunError, cells};

/// A table's columns, then any number of columns that hold the row's position.
#[derive(Debug, Clone)]
pub struct CatalogTable {
    catalog: Arc<Catalog>,
    pub index: usize,
    schema: SchemaRef,
}

impl CatalogTable {
    pub fn new(catalog: &Arc<Catalog>, index: usize) -> CatalogTable {
        let table = &catalog.tables[index];
        let fields = table.columns.iter().map(|column| Field::new(&column.name, sql_type(column, table.rows), true));
        CatalogTable { catalog: catalog.clone(), index, schema: Arc::new(Schema::new(fields.collect::<Vec<_>>())) }
    }

    /// The catalog table that a scan reads, if it reads one.
    pub fn scanned_by(scan: &TableScan) -> Option<CatalogTable> {
        let provider = source_as_provider(&scan.source).ok()?;
        (provider.as_ref() as &dyn std::any::Any).downcast_ref::<CatalogTable>().cloned()
    }

    pub fn table(&self) -> &Table {
        &self.catalog.tables[self.index]
    }

    pub fn stored(&self) -> Option<&Stored> {
        self.catalog.stored.iter().find(|stored| stored.table == self.table().name)
    }

    /// As text, the positions in a table that a database is asked about are its keys.
    pub fn with_positions(self, name: &str, data_type: DataType) -> CatalogTable {
        let mut fields = self.schema.fields().to_vec();
        fields.push(Field::new(name, data_type, true).into());
        CatalogTable { schema: Arc::new(Schema::new(fields)), ..self }
    }

    /// The column that a filter holds to a list of values, and those values.
    fn wanted_values(&self, filter: &Expr) -> Option<(usize, Vec<Value>)> {
        let (column, listed) = match filter {
            Expr::BinaryExpr(BinaryExpr { left, op: Operator::Eq, right }) => (left, std::slice::from_ref(&**right)),
            Expr::InList(InList { expr, list, negated: false }) => (expr, list.as_slice()),
            // The optimizer writes a short list in this way.
            Expr::BinaryExpr(BinaryExpr { left, op: Operator::Or, right }) => {
                let (left, right) = (self.wanted_values(left)?, self.wanted_values(right)?);
                return (left.0 == right.0).then(|| (left.0, [left.1, right.1].concat()));
            }
            _ => return None,
        };
        let values = listed.iter().map(|item| cells::value(item.as_literal()?)).collect::<Option<_>>()?;
        Some((self.table().column(&column.try_as_col()?.name)?, values))
    }

    pub fn reader(&self, projection: Option<&Vec<usize>>, filters: &[Expr], most_lanes: usize) -> Result<Reader> {
        let table = self.table();
        let scan = table.scan.clone().ok_or_else(|| RunError::Internal(format!("{} has no scan", table.name)))?;
        let columns = projection.cloned().unwrap_or_else(|| (0..self.schema.fields().len()).collect());
        Ok(Reader {
            schema: Arc::new(self.schema.project(&columns)?),
            columns: columns.into_iter().map(|column| (column < table.columns.len()).then_some(column)).collect(),
            wanted: filters.iter().filter_map(|filter| self.wanted_values(filter)).collect(),
            lanes: scan.partitions().clamp(1, most_lanes),
            scan,
        })
    }

    pub fn into_source(self) -> Arc<dyn TableSource> {
        provider_as_source(Arc::new(self))
    }
}

/// Integers whose sum could pass 64 bits are decimals, since integer sums wrap around in silence.
fn sql_type(column: &Column, rows: u64) -> DataType {
    let ends = [&column.profile.min, &column.profile.max];
    let largest = ends.iter().filter_map(|end| end.as_number()).map(f64::abs).fold(0.0, f64::max);
    let may_wrap = column.kind == Kind::Integer && largest * rows as f64 > 1e18;
    if may_wrap { Kind::Decimal(0) } else { column.kind }.data_type()
}

#[async_trait]
impl TableProvider for CatalogTable {
    fn schema(&self) -> SchemaRef {
        self.schema.clone()
    }

    fn table_type(&self) -> TableType {
        TableType::Base
    }

    fn supports_filters_pushdown(&self, filters: &[&Expr]) -> Result<Vec<TableProviderFilterPushDown>> {
        use TableProviderFilterPushDown::{Inexact, Unsupported};
        Ok(filters.iter().map(|filter| self.wanted_values(filter).map_or(Unsupported, |_| Inexact)).collect())
    }

    async fn scan(
        &self,
        _session: &dyn Session,
        projection: Option<&Vec<usize>>,
        filters: &[Expr],
        limit: Option<usize>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let reader = Arc::new(self.reader(projection, filters, cores)?);
        let lane = |lane| -> Arc<dyn PartitionStream> { Arc::new(Lane(reader.clone(), lane)) };
        let lanes = (0..reader.lanes).map(lane).collect();
        Ok(Arc::new(StreamingTableExec::try_new(reader.schema.clone(), lanes, None, [], false, limit)?))
    }
}

#[derive(Debug)]
struct Lane(Arc<Reader>, usize);

impl PartitionStream for Lane {
    fn schema(&self) -> &SchemaRef {
        &self.0.schema
    }

    fn execute(&self, _context: Arc<TaskContext>) -> SendableRecordBatchStream {
        self.0.stream(self.1)
    }
}
