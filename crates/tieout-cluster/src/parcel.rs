//! A table's reader as it travels to the scheduler, and on to the executors.

use std::fmt;
use std::sync::{Arc, OnceLock};

use async_trait::async_trait;
use datafusion::arrow::array::{ArrayRef, AsArray, RecordBatch, UInt64Array};
use datafusion::arrow::datatypes::{DataType, Field, Schema, SchemaRef, UInt64Type};
use datafusion::catalog::{Session, TableProvider};
use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::datasource::memory::MemorySourceConfig;
use datafusion::error::{DataFusionError, Result};
use datafusion::execution::{SendableRecordBatchStream, TaskContext};
use datafusion::logical_expr::{Expr, TableType};
use datafusion::physical_expr::{EquivalenceProperties, PhysicalExpr};
use datafusion::physical_plan::execution_plan::{Boundedness, EmissionType};
use datafusion::physical_plan::stream::RecordBatchStreamAdapter;
use datafusion::physical_plan::{DisplayAs, DisplayFormatType, ExecutionPlan, Partitioning, PlanProperties};
use futures::{StreamExt, TryStreamExt};
use serde::{Deserialize, Serialize};
use tieout_core::{Portable, Value};
use tieout_engine::{Reader, RunError};

#[derive(Clone, Serialize, Deserialize)]
pub struct Parcel {
    scan: Arc<Portable>,
    /// Each with its name and the text of its Arrow type.
    columns: Vec<(Option<usize>, String, String)>,
    wanted: Vec<(usize, Vec<Value>)>,
    lanes: usize,
}

impl fmt::Debug for Parcel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Parcel({:?})", self.columns)
    }
}

impl Parcel {
    pub fn of(reader: &Reader) -> Option<Parcel> {
        let fields = reader.columns.iter().zip(reader.schema.fields());
        Some(Parcel {
            scan: Arc::new(reader.scan.portable(&reader.stored_columns())?),
            columns: fields
                .map(|(column, field)| (*column, field.name().clone(), field.data_type().to_string()))
                .collect(),
            wanted: reader.wanted.clone(),
            lanes: reader.lanes,
        })
    }

    fn open(&self) -> Result<Reader, RunError> {
        Ok(Reader {
            scan: tieout_read::revive(Portable::clone(&self.scan))?,
            columns: self.columns.iter().map(|(column, ..)| *column).collect(),
            wanted: self.wanted.clone(),
            schema: self.schema(),
            lanes: self.lanes,
        })
    }
}

#[async_trait]
impl TableProvider for Parcel {
    fn schema(&self) -> SchemaRef {
        let field =
            |(_, name, kind): &(_, String, String)| Field::new(name, kind.parse().unwrap_or(DataType::Null), true);
        Arc::new(Schema::new(self.columns.iter().map(field).collect::<Vec<_>>()))
    }

    fn table_type(&self) -> TableType {
        TableType::Base
    }

    async fn scan(
        &self,
        _session: &dyn Session,
        projection: Option<&Vec<usize>>,
        _filters: &[Expr],
        _limit: Option<usize>,
    ) -> Result<Arc<dyn ExecutionPlan>> {
        let columns = projection.map(|kept| kept.iter().map(|at| self.columns[*at].clone()).collect());
        let parcel = Parcel { columns: columns.unwrap_or_else(|| self.columns.clone()), ..self.clone() };
        let number = |lane| RecordBatch::try_from_iter([("lane", Arc::new(UInt64Array::from(vec![lane])) as ArrayRef)]);
        let lanes = (0..self.lanes as u64).map(|lane| Ok(vec![number(lane)?])).collect::<Result<Vec<_>>>()?;
        let numbers = MemorySourceConfig::try_new_exec(&lanes, number(0)?.schema(), None)?;
        Ok(Arc::new(ReadLanes::new(parcel, numbers)))
    }
}

/// Reads the lanes whose numbers its input gives.
///
/// Ballista divides only the leaves that it knows among tasks, and would have every task read all of any other.
/// So the leaf is a list of numbers, and each lane is read once however the list is divided.
#[derive(Debug)]
pub struct ReadLanes {
    pub parcel: Parcel,
    numbers: Arc<dyn ExecutionPlan>,
    reader: OnceLock<Result<Reader, RunError>>,
    properties: Arc<PlanProperties>,
}

impl ReadLanes {
    pub fn new(parcel: Parcel, numbers: Arc<dyn ExecutionPlan>) -> ReadLanes {
        let parts = Partitioning::UnknownPartitioning(numbers.properties().partitioning.partition_count());
        let columns = EquivalenceProperties::new(parcel.schema());
        let properties = Arc::new(PlanProperties::new(columns, parts, EmissionType::Incremental, Boundedness::Bounded));
        ReadLanes { parcel, numbers, reader: OnceLock::new(), properties }
    }
}

impl DisplayAs for ReadLanes {
    fn fmt_as(&self, _format: DisplayFormatType, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl ExecutionPlan for ReadLanes {
    fn name(&self) -> &str {
        "ReadLanes"
    }

    fn properties(&self) -> &Arc<PlanProperties> {
        &self.properties
    }

    fn children(&self) -> Vec<&Arc<dyn ExecutionPlan>> {
        vec![&self.numbers]
    }

    fn benefits_from_input_partitioning(&self) -> Vec<bool> {
        vec![false]
    }

    fn apply_expressions(
        &self,
        _visit: &mut dyn FnMut(&Arc<dyn PhysicalExpr>) -> Result<TreeNodeRecursion>,
    ) -> Result<TreeNodeRecursion> {
        Ok(TreeNodeRecursion::Continue)
    }

    fn with_new_children(self: Arc<Self>, mut children: Vec<Arc<dyn ExecutionPlan>>) -> Result<Arc<dyn ExecutionPlan>> {
        let numbers = children.pop().unwrap_or_else(|| self.numbers.clone());
        Ok(Arc::new(ReadLanes::new(self.parcel.clone(), numbers)))
    }

    fn execute(&self, partition: usize, context: Arc<TaskContext>) -> Result<SendableRecordBatchStream> {
        let reader = self.reader.get_or_init(|| self.parcel.open()).clone().map_err(DataFusionError::from)?;
        let rows = self.numbers.execute(partition, context)?.map_ok(move |numbers| {
            let (lanes, reader) = (numbers.column(0).as_primitive::<UInt64Type>().values().to_vec(), reader.clone());
            futures::stream::iter(lanes).flat_map(move |lane| reader.stream(lane as usize))
        });
        Ok(Box::pin(RecordBatchStreamAdapter::new(self.schema(), rows.try_flatten())))
    }
}
