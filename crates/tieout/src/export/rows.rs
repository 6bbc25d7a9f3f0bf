//! Copies of the source rows behind a value.

use tieout_core::program::{Expr, Query, Relation};
use tieout_core::{Catalog, Program, ROW_COLUMN, Table, Unit, Value};
use tieout_engine::{CellColumn, Run};

use crate::{Conversation, Reply, evidence};

/// The most rows that are copied for one formula.
pub const MOST_ROWS: usize = 50_000;

/// Rows of one table, with any columns that a query joins to them.
pub struct Rows {
    pub names: Vec<String>,
    pub units: Vec<Unit>,
    /// For each row, where its cited cell is.
    pub places: Vec<String>,
    pub values: Vec<Vec<Value>>,
    /// For each column that was asked for, its position.
    pub cited: Vec<usize>,
}

impl Rows {
    /// The rows that pass a query's filters. `None` unless it reads tables directly and does not group.
    pub fn passing(query: &Query, wanted: &[&Expr], catalog: &Catalog, run: &mut Run) -> Option<Rows> {
        let Relation::Table { name, alias } = &query.from else { return None };
        let joins_tables = query.joins.iter().all(|join| matches!(join.with, Relation::Table { .. }));
        let table =
            catalog.table(name).filter(|_| joins_tables && query.groups.is_empty() && query.having.is_empty())?;
        let alias = alias.as_ref().unwrap_or(name);
        let mut rows = Rows::of(table);
        let mut columns: Vec<Expr> = rows.names.iter().map(|name| Expr::column_of(alias, name)).collect();
        for column in wanted {
            let Expr::Column(of, name) = column else { return None };
            let own = table.column(name).filter(|_| of.as_ref().is_none_or(|of| of == alias));
            rows.cited.push(own.unwrap_or(columns.len()));
            if own.is_none() {
                columns.push((*column).clone());
                rows.names.push(of.as_ref().map_or_else(|| name.clone(), |of| format!("{of}.{name}")));
                rows.units.push(Unit::None);
            }
        }
        columns.push(if table.scan.is_some() { Expr::column_of(alias, ROW_COLUMN) } else { Expr::literal(0) });
        let columns =
            columns.into_iter().enumerate().map(|(index, column)| (column, Some(format!("_{index}")))).collect();
        let limit = query.limit.or(Some(MOST_ROWS as u64 + 1));
        let sql = Program::query(Query { columns, distinct: false, limit, ..query.clone() }, "").sql();
        for row in &run.query(&sql).ok().filter(|found| found.outcome.rows.len() <= MOST_ROWS)?.outcome.rows {
            let (position, values) = row.split_last()?;
            rows.push(table, position.as_number()? as u64, values.to_vec());
        }
        Some(rows)
    }

    /// The rows at these positions, in which one column is cited.
    pub fn at(cited: CellColumn, positions: &[u64], catalog: &Catalog, run: &mut Run) -> Option<Rows> {
        let table = catalog.tables.get(cited.table)?;
        if !table.is_held() {
            let positions = positions.iter().map(|position| Value::Number(*position as f64)).collect();
            let query = Query::table(&table.name).filter(Expr::column(ROW_COLUMN).one_of(positions));
            return Rows::passing(&query, &[&Expr::column(&table.columns[cited.column].name)], catalog, run);
        }
        let mut rows = Rows { cited: vec![cited.column], ..Rows::of(table) };
        for &position in positions {
            rows.push(
                table,
                position,
                table.cells.columns.iter().map(|column| column[position as usize].clone()).collect(),
            );
        }
        Some(rows)
    }

    fn of(table: &Table) -> Rows {
        let (names, units) = table.columns.iter().map(|column| (column.name.clone(), column.unit.clone())).unzip();
        Rows { names, units, places: Vec::new(), values: Vec::new(), cited: Vec::new() }
    }

    fn push(&mut self, table: &Table, position: u64, values: Vec<Value>) {
        let mut columns = self.cited.iter().copied().chain(0..table.columns.len()).filter(|c| *c < table.columns.len());
        let origin = table.scan.as_ref().and_then(|scan| columns.find_map(|column| scan.origin(position, column)));
        self.places.push(origin.map_or_else(|| format!("{}, table {}", table.source, table.name), evidence::in_words));
        self.values.push(values);
    }

    pub fn sort_by_cited(&mut self) {
        let mut rows: Vec<_> = self.places.drain(..).zip(self.values.drain(..)).collect();
        rows.sort_by(|a, b| a.1[self.cited[0]].cmp(&b.1[self.cited[0]]));
        (self.places, self.values) = rows.into_iter().unzip();
    }
}

/// Up to `most` of the cells that a reply cites in each column: where each is, its column and its value.
pub fn cited_cells(conversation: &Conversation, reply: &Reply, most: usize) -> Vec<serde_json::Value> {
    let mut run = conversation.run();
    let copied = reply.trace.cells.iter().filter_map(|(cited, rows)| {
        Rows::at(*cited, &rows.iter().take(most).collect::<Vec<_>>(), conversation.sources().catalog(), &mut run)
    });
    let cells = |Rows { names, places, values, cited, .. }| {
        let cell = move |(place, row): (String, Vec<Value>)| serde_json::json!({ "place": place, "column": names[cited[0]], "value": row[cited[0]].to_json() });
        places.into_iter().zip(values).map(cell)
    };
    copied.flat_map(cells).collect()
}
