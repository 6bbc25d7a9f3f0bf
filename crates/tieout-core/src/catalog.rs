//! The catalog: every source as tidy tables.

use std::fmt::Debug;
use std::sync::Arc;

use arrow::array::{RecordBatch, UInt64Array};
use arrow::datatypes::{Field, Schema, SchemaRef};
use serde::{Deserialize, Serialize};

use crate::filings::Filings;
use crate::{Cells, Column, HeldScan, History, Kind, Origin, Report, SourceError, Value};

/// A hidden column that SQL may name to get a row's position in its table, counted from 0.
pub const ROW_COLUMN: &str = "_row";

#[derive(Debug, Clone, Default)]
pub struct Catalog {
    pub tables: Vec<Table>,
    pub reports: Vec<Arc<Report>>,
    pub histories: Vec<History>,
    /// The SEC facts of all the sources together.
    pub filings: Option<Arc<Filings>>,
    /// The tables that a database can be asked about.
    pub stored: Vec<crate::Stored>,
    pub keys: Vec<ForeignKey>,
    /// The user's own definitions.
    pub terms: Vec<Term>,
    /// Files and parts of files that were not read, each with the reason.
    pub skipped: Vec<String>,
}

impl Catalog {
    pub fn table(&self, name: &str) -> Option<&Table> {
        self.tables.iter().find(|table| table.name == name)
    }

    /// `wanted`, with a number added if a table already has that name.
    pub fn free_name(&self, wanted: &str) -> String {
        let taken = |name: &str| self.tables.iter().any(|table| table.name.eq_ignore_ascii_case(name));
        let mut name = wanted.to_string();
        let mut copy = 1;
        while taken(&name) {
            copy += 1;
            name = format!("{wanted}_{copy}");
        }
        name
    }
}

/// Many rows of `table` may point at one row of `target_table`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct ForeignKey {
    pub table: String,
    pub column: String,
    pub target_table: String,
    pub target_column: String,
    /// Declared by a database, rather than inferred from the values.
    pub declared: bool,
}

/// A phrase and what it stands for, such as "net revenue" for "sales - refunds".
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Term {
    pub name: String,
    pub meaning: String,
}

/// What a row of a table is, which decides the planner that reads it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Shape {
    /// One thing: an order, a match.
    Records,
    /// The printed total rows of the named table, with its columns. They are kept apart so that no sum counts them.
    Totals { of: String },
    /// A figure or a sentence of a [`Report`].
    Report,
    /// Part of a dated source.
    History,
    /// Part of the graph of SEC facts.
    Filings,
}

#[derive(Debug, Clone)]
pub struct Table {
    /// Its name in SQL.
    pub name: String,
    /// The file or database as the user named it, without any password.
    pub source: Arc<str>,
    /// Printed above the header.
    pub title: Option<String>,
    pub shape: Shape,
    pub columns: Vec<Column>,
    pub rows: u64,
    /// A boolean column that marks rows such as "World": they can be looked up, but are not summed or ranked.
    pub aggregate_flag: Option<usize>,
    /// Every row of a small table, or an even sample of a large one. For planning only.
    pub cells: Arc<Cells>,
    /// `None` for a table that stays in a database, which the engine queries by name.
    pub scan: Option<Arc<dyn Scan>>,
    /// How the table was read, for `describe`.
    pub remarks: Vec<String>,
    /// What every answer from this table should mention, such as hidden or duplicate rows.
    pub cautions: Vec<String>,
}

impl Table {
    /// A table of records held whole. `origin` takes a row and a column, and gives `None` for a derived cell.
    pub fn held(
        name: impl Into<String>,
        source: Arc<str>,
        columns: Vec<(Column, Vec<Value>)>,
        origin: impl Fn(u64, usize) -> Option<Origin> + Send + Sync + 'static,
    ) -> Table {
        let (columns, values): (Vec<_>, Vec<_>) = columns.into_iter().unzip();
        let cells = Arc::new(Cells { columns: values });
        let scan = HeldScan::new(&columns, cells.clone(), origin);
        Table {
            name: name.into(),
            source,
            title: None,
            shape: Shape::Records,
            columns,
            rows: cells.rows() as u64,
            aggregate_flag: None,
            cells,
            scan: Some(Arc::new(scan)),
            remarks: Vec::new(),
            cautions: Vec::new(),
        }
    }

    pub fn column(&self, name: &str) -> Option<usize> {
        self.columns.iter().position(|column| column.name == name)
    }

    /// Whether `cells` holds every row.
    pub fn is_held(&self) -> bool {
        self.cells.rows() as u64 == self.rows
    }

    pub fn schema(&self) -> SchemaRef {
        schema_of(&self.columns)
    }
}

pub(crate) fn schema_of(columns: &[Column]) -> SchemaRef {
    let fields = columns.iter().map(|column| Field::new(&column.name, column.kind.data_type(), true));
    Arc::new(Schema::new(fields.collect::<Vec<_>>()))
}

/// Rows of a table, with their positions in it.
#[derive(Debug, Clone)]
pub struct RowBatch {
    pub rows: UInt64Array,
    pub batch: RecordBatch,
}

pub type RowBatches = Box<dyn Iterator<Item = Result<RowBatch, SourceError>> + Send>;

/// Streams a table's rows, and traces a cell back to its source.
pub trait Scan: Debug + Send + Sync {
    /// How many parts can be read apart from one another. Parts follow each other in row order.
    fn partitions(&self) -> usize {
        1
    }

    /// The given columns, possibly none, of one part.
    fn batches(&self, partition: usize, columns: &[usize]) -> Result<RowBatches, SourceError>;

    /// As [`batches`](Scan::batches), for a query that keeps only rows in which each `wanted` column has one of the
    /// values beside it. A scan may use that to skip rows, and may still give others.
    fn batches_where(
        &self,
        partition: usize,
        columns: &[usize],
        _wanted: &[(usize, Vec<Value>)],
    ) -> Result<RowBatches, SourceError> {
        self.batches(partition, columns)
    }

    /// `None` for a cell that the reader derived.
    fn origin(&self, row: u64, column: usize) -> Option<Origin>;

    /// What another process needs to read these columns in the same parts. `None` if only this one can.
    fn portable(&self, _columns: &[usize]) -> Option<Portable> {
        None
    }
}

/// A scan on its way to another process.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub enum Portable {
    /// The values themselves. Columns that were not asked for are left out.
    Held { rows: usize, columns: Vec<(usize, Kind, Vec<Value>)> },
    /// Where the files are and how they parse, in a reader's own terms.
    Layout(serde_json::Value),
}
