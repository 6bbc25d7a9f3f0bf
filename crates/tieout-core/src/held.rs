//! Tables that are held whole in memory.

use std::fmt;
use std::sync::{Arc, OnceLock};

use arrow::array::{
    ArrayRef, BooleanArray, Date32Array, Decimal128Array, Float64Array, Int64Array, RecordBatch, RecordBatchOptions,
    StringArray, TimestampMicrosecondArray, UInt64Array,
};
use arrow::datatypes::{Date32Type, SchemaRef};

use crate::catalog::schema_of;
use crate::{Column, Kind, Origin, Portable, RowBatch, RowBatches, Scan, SourceError, Value};

/// Values by column, then by row.
#[derive(Debug, Clone, Default)]
pub struct Cells {
    pub columns: Vec<Vec<Value>>,
}

impl Cells {
    pub fn rows(&self) -> usize {
        self.columns.first().map_or(0, Vec::len)
    }
}

type OriginFn = dyn Fn(u64, usize) -> Option<Origin> + Send + Sync;

/// A scan over [`Cells`], which builds each Arrow column when a query first needs it.
pub struct HeldScan {
    schema: SchemaRef,
    kinds: Vec<Kind>,
    cells: Arc<Cells>,
    arrays: Vec<OnceLock<ArrayRef>>,
    origin: Box<OriginFn>,
}

impl HeldScan {
    pub fn new(
        columns: &[Column],
        cells: Arc<Cells>,
        origin: impl Fn(u64, usize) -> Option<Origin> + Send + Sync + 'static,
    ) -> HeldScan {
        HeldScan {
            schema: schema_of(columns),
            kinds: columns.iter().map(|column| column.kind).collect(),
            cells,
            arrays: columns.iter().map(|_| OnceLock::new()).collect(),
            origin: Box::new(origin),
        }
    }
}

impl fmt::Debug for HeldScan {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "HeldScan({} rows)", self.cells.rows())
    }
}

impl Scan for HeldScan {
    fn batches(&self, _partition: usize, columns: &[usize]) -> Result<RowBatches, SourceError> {
        let array = |&c: &usize| self.arrays[c].get_or_init(|| self.kinds[c].array(&self.cells.columns[c])).clone();
        let count = self.cells.rows();
        let options = RecordBatchOptions::new().with_row_count(Some(count));
        let batch = (self.schema.project(columns))
            .and_then(|s| RecordBatch::try_new_with_options(s.into(), columns.iter().map(array).collect(), &options))
            .map_err(|error| SourceError::new("a table in memory", error))?;
        let rows = UInt64Array::from_iter_values(0..count as u64);
        Ok(Box::new(std::iter::once(Ok(RowBatch { rows, batch }))))
    }

    fn origin(&self, row: u64, column: usize) -> Option<Origin> {
        (self.origin)(row, column)
    }

    fn portable(&self, columns: &[usize]) -> Option<Portable> {
        let column = |&at: &usize| (at, self.kinds[at], self.cells.columns[at].clone());
        Some(Portable::Held { rows: self.cells.rows(), columns: columns.iter().map(column).collect() })
    }
}

impl Kind {
    /// The values as an Arrow array of this kind.
    pub fn array(self, values: &[Value]) -> ArrayRef {
        let numbers = || values.iter().map(Value::as_number);
        match self {
            Kind::Bool => {
                let truth = |value: &Value| if let Value::Bool(truth) = value { Some(*truth) } else { None };
                Arc::new(values.iter().map(truth).collect::<BooleanArray>())
            }
            Kind::Integer => Arc::new(numbers().map(|n| n.map(|n| n as i64)).collect::<Int64Array>()),
            Kind::Float => Arc::new(numbers().collect::<Float64Array>()),
            Kind::Decimal(places) => {
                let factor = 10f64.powi(places.into());
                let exact = |n: f64| n.trunc() as i128 * factor as i128 + (n.fract() * factor).round() as i128;
                Arc::new(numbers().map(|n| n.map(exact)).collect::<Decimal128Array>().with_data_type(self.data_type()))
            }
            Kind::Text => {
                Arc::new(values.iter().map(|v| (!v.is_null()).then(|| v.to_string())).collect::<StringArray>())
            }
            Kind::Date => {
                Arc::new(values.iter().map(|v| v.as_date().map(Date32Type::from_naive_date)).collect::<Date32Array>())
            }
            Kind::Time => {
                let micros = |value: &Value| match value {
                    Value::Time(time) => Some(time.and_utc().timestamp_micros()),
                    other => Some(other.as_date()?.and_hms_opt(0, 0, 0)?.and_utc().timestamp_micros()),
                };
                Arc::new(values.iter().map(micros).collect::<TimestampMicrosecondArray>())
            }
        }
    }
}
