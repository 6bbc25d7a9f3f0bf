//! The catalog as the planner sees it: which tables join, and which columns name things.

use std::sync::Arc;

use tieout_core::{Catalog, Column, Grain, Kind, Role, Shape, Table, Value};
use tieout_lang::header_tokens;

use crate::frame::{Col, DatePart, Field, TableId};

const LONGEST_JOIN_PATH: usize = 4;

/// A table with every table that its rows point at. Joining only that way never repeats a row.
#[derive(Debug, Clone)]
pub struct View {
    pub base: TableId,
    /// Each from a table already reached to a new one.
    pub joins: Vec<(Col, Col)>,
    /// The key that it follows where two lead to one table and it takes the second.
    pub detour: Option<Col>,
}

impl View {
    pub fn reaches(&self, table: TableId) -> bool {
        self.base == table || self.join_to(table).is_some()
    }

    pub fn join_to(&self, table: TableId) -> Option<(Col, Col)> {
        self.joins.iter().copied().find(|(_, target)| target.table == table)
    }

    /// The joins that lead to these tables, in order.
    pub fn path(&self, tables: impl IntoIterator<Item = TableId>) -> Vec<(Col, Col)> {
        let mut needed: Vec<TableId> = tables.into_iter().collect();
        let mut path = Vec::new();
        for &(from, to) in self.joins.iter().rev() {
            if needed.contains(&to.table) {
                needed.push(from.table);
                path.push((from, to));
            }
        }
        path.reverse();
        path
    }
}

pub struct Schema {
    pub catalog: Arc<Catalog>,
    pub tables: Vec<TableId>,
    pub views: Vec<View>,
    keys: Vec<(Col, Col)>,
    /// Columns that point at other rows of their own table, each with the column that it points at.
    pub hierarchies: Vec<(Col, Col)>,
    /// By table: the fields that name a row, best first.
    labels: Vec<Vec<Field>>,
}

impl Schema {
    pub fn new(catalog: &Arc<Catalog>) -> Schema {
        let tables = (0..catalog.tables.len()).filter(|&table| catalog.tables[table].shape == Shape::Records).collect();
        let mut schema = Schema {
            catalog: catalog.clone(),
            tables,
            views: Vec::new(),
            keys: Vec::new(),
            hierarchies: Vec::new(),
            labels: Vec::new(),
        };
        (schema.hierarchies, schema.keys) =
            schema.find_keys().into_iter().partition(|(from, to)| from.table == to.table);
        schema.views = schema.tables.iter().flat_map(|&base| schema.views_from(base)).collect();
        schema.labels = (0..catalog.tables.len()).map(|table| schema.find_labels(table)).collect();
        schema
    }

    pub fn table(&self, table: TableId) -> &Table {
        &self.catalog.tables[table]
    }

    pub fn column(&self, col: Col) -> &Column {
        &self.table(col.table).columns[col.column]
    }

    /// A table's columns, without the flag that marks aggregates.
    pub fn columns(&self, table: TableId) -> impl Iterator<Item = Col> + use<> {
        let flag = self.table(table).aggregate_flag;
        (0..self.table(table).columns.len()).filter(move |c| Some(*c) != flag).map(move |column| Col { table, column })
    }

    /// The plain view from a table.
    pub fn view_of(&self, table: TableId) -> usize {
        self.views.iter().position(|view| view.base == table).unwrap_or(0)
    }

    pub fn labels(&self, table: TableId) -> &[Field] {
        &self.labels[table]
    }

    pub fn is_unique(&self, col: Col) -> bool {
        let profile = &self.column(col).profile;
        profile.distinct + profile.missing >= self.table(col.table).rows
    }

    /// The column that other tables point at.
    pub fn identity(&self, table: TableId) -> Option<Col> {
        self.keys.iter().map(|(_, target)| *target).find(|target| target.table == table)
    }

    /// The column whose distinct values count a table's rows in a view, unless they are the view's own rows.
    pub fn counted(&self, view: usize, table: Option<TableId>) -> Option<Col> {
        self.views[view].join_to(table?).map(|(_, identity)| identity)
    }

    /// The table that a column points at.
    pub fn target(&self, col: Col) -> Option<TableId> {
        self.keys.iter().find(|(from, _)| *from == col).map(|(_, target)| target.table)
    }

    /// Whether arithmetic on it means something.
    pub fn is_measure(&self, col: Col) -> bool {
        self.column(col).role == Role::Measure && self.column(col).kind.is_number() && !self.is_key(col)
    }

    /// Whether it points at rows, or is pointed at.
    pub fn is_key(&self, col: Col) -> bool {
        self.keys.iter().chain(&self.hierarchies).any(|(from, to)| *from == col || *to == col)
    }

    /// Whether one row can have both columns.
    pub fn are_joined(&self, a: Col, b: Col) -> bool {
        let reaches = |from: Col, to: Col| self.views[self.view_of(from.table)].reaches(to.table);
        reaches(a, b) || reaches(b, a)
    }

    /// The column that says what a table's only measure is in each row, as in an export of many indicators.
    pub fn indicator(&self, table: TableId) -> Option<Col> {
        const HEADERS: [&str; 9] =
            ["indicator", "metric", "measure", "series", "variable", "statistic", "kpi", "scenario", "line item"];
        let says_what = |col: &Col| {
            let (column, name) = (self.column(*col), self.column(*col).name.to_lowercase().replace('_', " "));
            column.kind == Kind::Text
                && column.profile.distinct > 1
                && HEADERS.iter().any(|header| name.contains(header))
        };
        self.columns(table)
            .find(says_what)
            .filter(|_| self.columns(table).filter(|col| self.is_measure(*col)).count() == 1)
    }

    pub fn grain(&self, col: Col) -> Option<Grain> {
        if let Role::Time(grain) = self.column(col).role { Some(grain) } else { None }
    }

    /// Whether it orders rows in time, as a month's name alone does not.
    pub fn is_timeline(&self, col: Col) -> bool {
        self.column(col).kind.is_date() || self.grain(col) == Some(Grain::Year)
    }

    pub fn is_numeric(&self, field: Field) -> bool {
        match field {
            Field::Column(col) => self.column(col).kind.is_number(),
            Field::Part(_, part) => part <= DatePart::Day,
            Field::FullName(..) | Field::Dated(..) => false,
            _ => true,
        }
    }

    /// A column as answers show it: a monthly date is its month.
    pub fn shown(&self, col: Col) -> Field {
        match self.grain(col).filter(|_| self.column(col).kind.is_date()) {
            Some(Grain::Year) => Field::Part(col, DatePart::Year),
            Some(Grain::Quarter) => Field::Part(col, DatePart::YearQuarter),
            Some(Grain::Month) => Field::Part(col, DatePart::YearMonth),
            _ => Field::Column(col),
        }
    }

    /// A flag's values for no and for yes.
    pub fn flag_values(&self, col: Col) -> Option<(Value, Value)> {
        let column = self.column(col);
        if column.kind == Kind::Bool {
            return Some((false.into(), true.into()));
        }
        let among = |words: [&str; 5]| {
            let values = column.profile.values.iter().map(|(value, _)| value);
            values.clone().find(|value| words.contains(&value.to_string().to_lowercase().as_str())).cloned()
        };
        (column.profile.distinct == 2).then_some(())?;
        Some((among(["no", "n", "false", "f", "0"])?, among(["yes", "y", "true", "t", "1"])?))
    }

    fn find_keys(&self) -> Vec<(Col, Col)> {
        let locate = |table: &str, column: &str| {
            let table = self.tables.iter().copied().find(|&id| self.table(id).name == table)?;
            Some(Col { table, column: self.table(table).column(column)? })
        };
        let pairs =
            self.catalog.keys.iter().filter_map(|key| {
                Some((locate(&key.table, &key.column)?, locate(&key.target_table, &key.target_column)?))
            });
        // A dictionary that was cut cannot show that a large table's key is unique.
        let names_one_row = |to: Col| self.is_unique(to) || !self.column(to).profile.complete;
        let mut keys: Vec<(Col, Col)> = pairs.filter(|(from, to)| from != to && names_one_row(*to)).collect();
        keys.sort_unstable();
        keys.dedup();
        keys
    }

    fn views_from(&self, base: TableId) -> Vec<View> {
        let plain = self.walk(base, None);
        let unused = self.keys.iter().filter(|key| key.0.table == base && !plain.joins.contains(key));
        let detours: Vec<View> = unused.map(|(from, _)| self.walk(base, Some(*from))).collect();
        std::iter::once(plain).chain(detours).collect()
    }

    fn walk(&self, base: TableId, detour: Option<Col>) -> View {
        let joins = self.keys.iter().copied().filter(|(from, _)| Some(*from) == detour).take(1).collect();
        let mut view = View { base, joins, detour };
        for _ in 0..LONGEST_JOIN_PATH {
            let frontier: Vec<_> = self.keys.iter().filter(|(from, _)| view.reaches(from.table)).collect();
            for &(from, to) in frontier {
                if !view.reaches(to.table) {
                    view.joins.push((from, to));
                }
            }
        }
        view
    }

    fn find_labels(&self, table: TableId) -> Vec<Field> {
        let stems = |name: &str| header_tokens(name).into_iter().map(|token| token.stem).collect::<Vec<_>>();
        let own_name = stems(&self.table(table).name);
        let mut scored: Vec<(f64, Field)> = Vec::new();
        for col in self.columns(table) {
            let column = self.column(col);
            let is_text = column.kind == Kind::Text;
            if column.role == Role::Flag || !is_text && column.role != Role::Identifier {
                continue;
            }
            let header = column.name.to_lowercase();
            let variety = column.profile.distinct as f64 / self.table(table).rows.max(1) as f64;
            let sample = column.profile.values.iter().take(20).map(|(value, _)| value.to_string().len());
            let length = sample.clone().sum::<usize>() as f64 / sample.count().max(1) as f64;
            let is_code = column
                .profile
                .values
                .iter()
                .take(20)
                .all(|(value, _)| !value.to_string().contains(|c: char| c.is_lowercase() || c == ' '));
            let score = variety.sqrt() - 0.04 * col.column.min(10) as f64
                + if is_text && (header.contains("name") || header.contains("title")) { 0.6 } else { 0.0 }
                + if is_text && stems(&column.name) == own_name { 0.5 } else { 0.0 }
                - if is_code { 0.25 } else { 0.0 }
                - if column.role != Role::Category || !(3.5..60.0).contains(&length) { 0.6 } else { 0.0 }
                - if self.target(col).is_some() { 0.6 } else { 0.0 };
            scored.push((score, Field::Column(col)));
        }
        scored.sort_by(|a, b| b.0.total_cmp(&a.0));
        self.full_name(table).into_iter().chain(scored.into_iter().map(|(_, field)| field)).take(3).collect()
    }

    fn full_name(&self, table: TableId) -> Option<Field> {
        let named = |endings: &[&str]| {
            self.columns(table).find(|col| {
                let squashed = self.column(*col).name.to_lowercase().replace(['_', ' '], "");
                self.column(*col).kind == Kind::Text && endings.iter().any(|ending| squashed.ends_with(ending))
            })
        };
        Some(Field::FullName(
            named(&["firstname", "fname", "forename", "givenname", "personalname"])?,
            named(&["lastname", "lname", "surname", "familyname"])?,
        ))
    }
}
