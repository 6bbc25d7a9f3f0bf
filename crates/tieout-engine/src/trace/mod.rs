//! Derives evidence from a logical plan.
//!
//! The plan is annotated so that one pass gives both the result and its cells. Each scan adds a *carrier*, a
//! column of row positions, and each aggregate gathers the carriers of its rows into a set. Which table and
//! column a carrier stands for is known before the query runs: that is a *mark*, and a column's marks are its *lineage*.

mod annotate;
mod gather;
mod groups;
mod lineage;
mod probe;
mod rows;
mod runs;
mod summary;

use std::collections::{BTreeMap, BTreeSet};

use datafusion::common::tree_node::TreeNodeRecursion;
use datafusion::logical_expr::LogicalPlan;

pub(crate) use annotate::annotate;
pub(crate) use probe::{merge_records, probe};
pub use rows::RowSet;

use crate::provider::CatalogTable;

/// A column of the catalog, by position.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct CellColumn {
    pub table: usize,
    pub column: usize,
}

/// What a result came from.
#[derive(Debug, Clone, Default)]
pub struct Trace {
    /// The rows of each column whose cells went into the result.
    pub cells: BTreeMap<CellColumn, RowSet>,
    /// The same, for a query that a database ran.
    pub records: Vec<Records>,
    /// Columns that were used in some way that cannot be narrowed to cells.
    pub columns: BTreeSet<CellColumn>,
    pub remarks: Vec<Remark>,
    /// Every table that was read.
    pub tables: BTreeSet<usize>,
}

/// Cells of one column, by the keys of their rows, or by their positions in a table from outside the database.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Records {
    pub of: CellColumn,
    /// The first of them.
    pub keys: Vec<String>,
    pub count: u64,
    /// If not, the cells are only among these rows.
    pub is_exact: bool,
    /// The query for their keys.
    probe: LogicalPlan,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Remark {
    /// An aggregate left out this many rows, in which one of these columns is missing.
    Skipped { rows: u64, columns: Vec<CellColumn> },
    /// A rank or peak chose among this many rows or groups.
    Among(u64),
}

impl Trace {
    fn absorb(&mut self, other: &Trace) {
        for (column, rows) in &other.cells {
            self.cells.entry(*column).or_default().union(rows);
        }
        other.records.iter().for_each(|records| self.cite(records.clone()));
        self.columns.extend(&other.columns);
        other.remarks.iter().for_each(|remark| self.remark(remark.clone()));
    }

    fn cite(&mut self, records: Records) {
        let is_same =
            |known: &Records| (known.of, known.count, &known.keys) == (records.of, records.count, &records.keys);
        if records.count > 0 && !self.records.iter().any(is_same) {
            self.records.push(records);
        }
    }

    fn remark(&mut self, remark: Remark) {
        if !self.remarks.contains(&remark) {
            self.remarks.push(remark);
        }
    }

    /// Notes the tables read. Where no cell is cited, as when nothing matched, cites the columns that were searched.
    pub(crate) fn complete(&mut self, plan: &LogicalPlan) {
        self.tables = scanned_tables(plan);
        self.cells.retain(|_, rows| !rows.is_empty());
        if self.cells.is_empty() && self.records.is_empty() && self.columns.is_empty() {
            self.columns = named_columns(plan);
        }
    }
}

fn each_node(plan: &LogicalPlan, mut visit: impl FnMut(&LogicalPlan)) {
    let walked = plan.apply_with_subqueries(|node| {
        visit(node);
        Ok(TreeNodeRecursion::Continue)
    });
    debug_assert!(walked.is_ok());
}

pub(crate) fn scans(plan: &LogicalPlan) -> Vec<CatalogTable> {
    let mut scans = Vec::new();
    each_node(plan, |node| {
        if let LogicalPlan::TableScan(scan) = node {
            scans.extend(CatalogTable::scanned_by(scan));
        }
    });
    scans
}

pub(crate) fn scanned_tables(plan: &LogicalPlan) -> BTreeSet<usize> {
    scans(plan).iter().map(|scan| scan.index).collect()
}

/// The columns that a plan names, or the naming column of a table of which it names none.
fn named_columns(plan: &LogicalPlan) -> BTreeSet<CellColumn> {
    let mut names = BTreeSet::new();
    each_node(plan, |node| {
        for expr in node.expressions() {
            names.extend(expr.column_refs().into_iter().map(|column| column.name.clone()));
        }
    });
    let of_table = |scan: &CatalogTable| {
        let mut columns: Vec<usize> = names.iter().filter_map(|name| scan.table().column(name)).collect();
        if columns.is_empty() {
            columns.extend(lineage::naming_column(scan.table()));
        }
        let table = scan.index;
        columns.into_iter().map(move |column| CellColumn { table, column })
    };
    scans(plan).iter().flat_map(of_table).collect()
}
