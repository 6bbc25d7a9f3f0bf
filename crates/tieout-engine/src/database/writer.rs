//! Writes an optimized plan as a database's SQL, or gives `None` where the database would mean something else by it.
//!
//! Each step is a `SELECT` over the step below, with columns `c0`, `c1` and so on. Both databases flatten these.

use std::sync::Arc;

use datafusion::arrow::datatypes::DataType;
use datafusion::common::{DFSchema, NullEquality};
use datafusion::logical_expr::{
    Aggregate, Expr, FetchType, Join, JoinType, Limit, LogicalPlan, SkipType, Sort, TableScan,
};
use tieout_core::program::identifier;
use tieout_core::{Database, Dialect, Kind, Stored, Table, Value};

use super::expression::{Row, listed, literal, type_name};
use crate::provider::CatalogTable;

/// A table from elsewhere of no more rows is sent with the query, so that the database can do the join.
const MOST_SENT_ROWS: u64 = 10_000;

pub struct Writer<'a> {
    pub database: &'a Arc<dyn Database>,
}

/// Whether the order of a plan's rows is part of its result.
pub fn is_ordered(plan: &LogicalPlan) -> bool {
    match plan {
        LogicalPlan::Sort(_) => true,
        LogicalPlan::Projection(_) | LogicalPlan::Limit(_) | LogicalPlan::SubqueryAlias(_) | LogicalPlan::Filter(_) => {
            plan.inputs().into_iter().all(is_ordered)
        }
        _ => false,
    }
}

fn select(columns: Vec<String>, rest: &str) -> String {
    let named = columns.iter().enumerate().map(|(index, column)| format!("{column} AS c{index}"));
    let list = if columns.is_empty() { "1 AS c0".into() } else { named.collect::<Vec<_>>().join(", ") };
    format!("SELECT {list} FROM {rest}")
}

fn columns_of(alias: &str, plan: &LogicalPlan) -> Vec<String> {
    (0..plan.schema().fields().len()).map(|index| format!("{alias}.c{index}")).collect()
}

impl Writer<'_> {
    pub fn select(&self, plan: &LogicalPlan) -> Option<String> {
        match plan {
            LogicalPlan::TableScan(scan) => self.scan(scan),
            LogicalPlan::SubqueryAlias(alias) => self.select(&alias.input),
            LogicalPlan::Projection(projection) => {
                let (from, row) = self.over(&projection.input, "t")?;
                Some(select(row.all(&projection.expr)?, &from))
            }
            LogicalPlan::Filter(filter) => {
                let (from, row) = self.over(&filter.input, "t")?;
                Some(select(row.columns.clone(), &format!("{from} WHERE {}", row.write(&filter.predicate)?)))
            }
            LogicalPlan::Window(window) => {
                let (from, row) = self.over(&window.input, "t")?;
                Some(select([row.columns.clone(), row.all(&window.window_expr)?].concat(), &from))
            }
            LogicalPlan::Aggregate(aggregate) => self.aggregate(aggregate),
            LogicalPlan::Sort(sort @ Sort { fetch: Some(fetch), .. }) => self.sorted(sort, 0, *fetch),
            // No step that is written depends on the order below it.
            LogicalPlan::Sort(sort) => self.select(&sort.input),
            LogicalPlan::Limit(limit) => self.limit(limit),
            LogicalPlan::Join(join) => self.join(join),
            LogicalPlan::Union(union) => {
                let branch = |input: &Arc<LogicalPlan>| Some(format!("SELECT * FROM {}", self.over(input, "t")?.0));
                Some(union.inputs.iter().map(branch).collect::<Option<Vec<_>>>()?.join(" UNION ALL "))
            }
            _ => None,
        }
    }

    /// A plan as what follows `FROM`, and its row.
    fn over<'p>(&self, plan: &'p LogicalPlan, alias: &str) -> Option<(String, Row<'p>)> {
        let row = Row { dialect: self.database.dialect(), schema: plan.schema(), columns: columns_of(alias, plan) };
        Some((format!("({}) AS {alias}", self.select(plan)?), row))
    }

    /// A scan's own filters are inexact, so a filter above repeats them.
    fn scan(&self, scan: &TableScan) -> Option<String> {
        let provider = CatalogTable::scanned_by(scan)?;
        let table = provider.table();
        let fields = scan.projected_schema.fields().iter();
        let wanted: Vec<_> = fields.map(|field| (table.column(field.name()), field.data_type())).collect();
        match provider.stored() {
            Some(stored) if Arc::ptr_eq(&stored.database, self.database) => {
                let column = |(column, data_type): &(Option<usize>, &DataType)| match (column, data_type) {
                    (Some(column), _) => Some(stored.columns[*column].clone()),
                    (None, DataType::Utf8) => self.key_text(stored),
                    (None, _) => Some(position(stored)),
                };
                Some(select(wanted.iter().map(column).collect::<Option<_>>()?, &stored.relation))
            }
            Some(_) => None,
            None => self.sent(table, &wanted),
        }
    }

    /// A row's key as evidence gives it: `id=7`.
    fn key_text(&self, stored: &Stored) -> Option<String> {
        let part = |name: &String| {
            let label = literal(&format!("{name}=").into(), self.database.dialect())?;
            Some(format!("{label} || CAST({} AS TEXT)", identifier(name)))
        };
        let parts: Vec<String> = stored.key.iter().map(part).collect::<Option<_>>()?;
        Some(if parts.is_empty() { "''".into() } else { parts.join(" || ',' || ") })
    }

    /// A small table's columns as `VALUES`. `None` in place of a column stands for the row's position.
    fn sent(&self, table: &Table, wanted: &[(Option<usize>, &DataType)]) -> Option<String> {
        if !table.is_held() || !(1..=MOST_SENT_ROWS).contains(&table.rows) {
            return None;
        }
        let dialect = self.database.dialect();
        let line = |row: usize| {
            let cell = |(column, _): &(Option<usize>, &DataType)| match column {
                Some(column) => {
                    let value = &table.cells.columns[*column][row];
                    literal(&stored_as(table.columns[*column].kind, value), dialect)
                }
                None => Some(row.to_string()),
            };
            let cells: Vec<String> = wanted.iter().map(cell).chain([Some("0".into())]).collect::<Option<_>>()?;
            Some(format!("({})", cells.join(", ")))
        };
        let lines: Vec<String> = (0..table.cells.rows()).map(line).collect::<Option<_>>()?;
        let typed = wanted
            .iter()
            .zip(1..)
            .map(|((_, data_type), place)| Some(format!("CAST(column{place} AS {})", type_name(data_type, dialect)?)));
        Some(select(typed.collect::<Option<_>>()?, &format!("(VALUES {}) AS v", lines.join(", "))))
    }

    fn aggregate(&self, aggregate: &Aggregate) -> Option<String> {
        let (from, row) = self.over(&aggregate.input, "t")?;
        let columns = [row.all(&aggregate.group_expr)?, row.all(&aggregate.aggr_expr)?].concat();
        let places: Vec<String> = (1..=aggregate.group_expr.len()).map(|place| place.to_string()).collect();
        let is_plain = !columns.is_empty() && columns.len() == aggregate.schema.fields().len();
        is_plain.then(|| select(columns, &(from + &listed(" GROUP BY ", &places))))
    }

    fn sorted(&self, sort: &Sort, skip: usize, fetch: usize) -> Option<String> {
        let (from, row) = self.over(&sort.input, "t")?;
        Some(select(row.columns.clone(), &format!("{from}{} LIMIT {fetch} OFFSET {skip}", row.order(&sort.expr)?)))
    }

    fn limit(&self, limit: &Limit) -> Option<String> {
        let (Ok(SkipType::Literal(skip)), Ok(FetchType::Literal(Some(fetch)))) =
            (limit.get_skip_type(), limit.get_fetch_type())
        else {
            return None;
        };
        match &*limit.input {
            LogicalPlan::Sort(sort) if sort.fetch.is_none_or(|kept| kept >= skip + fetch) => {
                self.sorted(sort, skip, fetch)
            }
            input if is_ordered(input) => None,
            input => Some(format!("SELECT * FROM {} LIMIT {fetch} OFFSET {skip}", self.over(input, "t")?.0)),
        }
    }

    fn join(&self, join: &Join) -> Option<String> {
        let ((left, left_row), (right, right_row)) = (self.over(&join.left, "l")?, self.over(&join.right, "r")?);
        let schema: DFSchema = join.left.schema().join(join.right.schema()).ok()?;
        let columns = [left_row.columns.clone(), right_row.columns.clone()].concat();
        let both = Row { dialect: left_row.dialect, schema: &schema, columns };
        let key = |(left, right): &(Expr, Expr)| Some((left_row.write(left)?, right_row.write(right)?));
        let keys: Vec<(String, String)> = join.on.iter().map(key).collect::<Option<_>>()?;
        let is = if join.null_equality == NullEquality::NullEqualsNull { "IS NOT DISTINCT FROM" } else { "=" };
        let equal = keys.iter().map(|(left, right)| Some(format!("{left} {is} {right}")));
        let conditions =
            equal.chain(join.filter.iter().map(|filter| both.write(filter))).collect::<Option<Vec<_>>>()?;
        let on = if conditions.is_empty() { "TRUE".into() } else { conditions.join(" AND ") };
        let kind = match join.join_type {
            JoinType::Inner => "JOIN",
            JoinType::Left => "LEFT JOIN",
            JoinType::Right => "RIGHT JOIN",
            JoinType::LeftSemi | JoinType::LeftAnti => {
                let only_key = keys.first().filter(|_| conditions.len() == 1);
                let test = self.has_partner(join, &right, &on, only_key)?;
                return Some(select(left_row.columns, &format!("{left} WHERE {test}")));
            }
            _ => return None,
        };
        Some(select(both.columns, &format!("{left} {kind} {right} ON {on}")))
    }

    /// The condition of a semi-join or anti-join, in the form that each database runs in one pass.
    fn has_partner(&self, join: &Join, right: &str, on: &str, only_key: Option<&(String, String)>) -> Option<String> {
        let is_anti = join.join_type == JoinType::LeftAnti;
        let exists = |condition: &str| format!("EXISTS (SELECT 1 FROM {right} WHERE {condition})");
        let not = if is_anti { "NOT " } else { "" };
        let Some((value, key)) = only_key else {
            // SQLite would run the subquery again for every row.
            let is_quick = self.database.dialect() == Dialect::Postgres && !join.null_aware;
            return is_quick.then(|| format!("{not}{}", exists(on)));
        };
        let has_equal = match self.database.dialect() {
            Dialect::Sqlite => format!("(({value} IN (SELECT {key} FROM {right})) IS TRUE)"),
            Dialect::Postgres => exists(&format!("{value} = {key}")),
        };
        let has_missing = exists(&format!("{key} IS NULL"));
        Some(if join.null_aware {
            format!("NOT {has_equal} AND NOT {has_missing} AND ({value} IS NOT NULL OR NOT {})", exists("TRUE"))
        } else if join.null_equality == NullEquality::NullEqualsNull {
            format!("{not}({has_equal} OR {value} IS NULL AND {has_missing})")
        } else {
            format!("{not}{has_equal}")
        })
    }
}

/// A row's position, in the order in which a held table was read.
fn position(stored: &Stored) -> String {
    let key: Vec<String> = stored.key.iter().map(|name| identifier(name)).collect();
    format!("(ROW_NUMBER() OVER ({}) - 1)", listed("ORDER BY ", &key))
}

/// A held value as its Arrow column has it.
fn stored_as(kind: Kind, value: &Value) -> Value {
    match (kind, value) {
        (_, Value::Null) => Value::Null,
        (Kind::Text, other) => other.to_string().into(),
        (Kind::Time, Value::Date(date)) => Value::Time((*date).into()),
        _ => value.clone(),
    }
}
