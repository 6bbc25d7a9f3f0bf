//! Writes a task as a program, whose SQL picks each fact from the tables.

use tieout_core::program::{
    Aggregate, Comparison, Expr, Function, Join, Operator, Order, Query, Rank, Relation, SetOperator, Window,
};
use tieout_core::{Program, Value};

use super::{Cell, Condition, Grounded, Rows, Series, Shown, Task};
use crate::reading::{self, Keep, Version};
use crate::store::{Ending, Lookup, Store};

pub fn program(store: &Store, grounded: &Grounded, text: String) -> Program {
    let lowering = Lowering { store };
    let program = match &grounded.task {
        Task::Value(cell) => lowering.scalar(cell),
        Task::Whether(comparison, left, right) => {
            Program::compare(*comparison, lowering.scalar(left), lowering.scalar(right))
        }
        Task::Table(rows, shown) => Program::query(lowering.table(rows, *shown), ""),
    };
    program.worded(text).measured_in(grounded.unit.clone(), 1.0)
}

#[derive(Clone, Copy)]
struct Lowering<'a> {
    store: &'a Store,
}

/// A query over companies, with the figures that have been joined to it.
struct Frame<'a> {
    lowering: Lowering<'a>,
    query: Query,
    joined: Vec<(Cell, String)>,
    /// The companies that it is known to be limited to.
    named: Option<Vec<u32>>,
}

/// Rows before their columns are chosen.
struct Selection {
    query: Query,
    labels: Vec<(Expr, &'static str)>,
    value: Option<Expr>,
    order: Vec<(Expr, Order)>,
}

fn company(column: &str) -> Expr {
    Expr::column_of("company", column)
}

fn appended(queries: Vec<Query>) -> Query {
    Query::over(Relation::Set { operator: SetOperator::Append, queries, alias: "parts".into() })
}

/// The position of a column's value in a list, best first.
fn preference(column: &str, values: &[Value]) -> Option<(Expr, Order)> {
    let place = |(place, value): (usize, &Value)| (Expr::column(column).is(value.clone()), Expr::literal(place as i32));
    (values.len() > 1).then(|| (Expr::Case(values.iter().enumerate().map(place).collect(), None), Order::Ascending))
}

impl<'a> Lowering<'a> {
    fn ciks(self, companies: &[u32]) -> Vec<Value> {
        companies.iter().map(|company| (self.store.filings.companies[*company as usize].cik as f64).into()).collect()
    }

    fn scalar(self, cell: &Cell) -> Program {
        match cell {
            Cell::Number(number) => Program::constant(*number),
            Cell::Apply(operator, left, right) => Program::arithmetic(*operator, self.scalar(left), self.scalar(right)),
            Cell::Size(inner) => self.scalar(inner).magnitude(),
            Cell::Reduce(aggregate, rows, text) => Program::query(self.reduced(*aggregate, rows), text),
            other => Program::query(
                Query::over(Relation::Nothing).select_as(self.frame(&[]).expr(other), "value"),
                "the periods together",
            ),
        }
    }

    fn reduced(self, aggregate: Aggregate, rows: &Rows) -> Query {
        let is_one = matches!(&rows.series, Series::Companies(set, _) if matches!(set.first(), Some(Condition::Named(named)) if named.len() == 1));
        let mut rows = self.selection(rows);
        if rows.query.rank.is_some() || !rows.query.groups.is_empty() {
            rows = rows.nested();
        }
        let value = match (aggregate, rows.value) {
            (Aggregate::Count, _) | (_, None) => rows.labels[0].0.clone().aggregate(Aggregate::Count),
            (Aggregate::Max, Some(value)) if is_one => value,
            (_, Some(value)) => value.aggregate(aggregate),
        };
        rows.query.select_as(value, "value")
    }

    fn table(self, rows: &Rows, shown: Shown) -> Query {
        let Selection { mut query, labels, value, order } = self.selection(rows);
        if shown != Shown::Values {
            query.columns.extend(labels.into_iter().map(|(label, name)| (label, Some(name.into()))));
            query.order = order;
        }
        query.columns.extend(value.filter(|_| shown != Shown::Labels).map(|value| (value, Some("value".into()))));
        query
    }

    fn selection(self, rows: &Rows) -> Selection {
        let mut selection = self.series(&rows.series);
        let Some(keep) = &rows.keep else { return selection };
        if !selection.query.groups.is_empty() {
            selection = selection.nested();
        }
        let value = selection.value.clone().unwrap_or(Expr::literal(1));
        match keep {
            Keep::Test(comparison, other) => {
                selection.query.filters.push(value.compare(*comparison, self.frame(&[]).expr(other)))
            }
            Keep::Top(rank) => {
                selection.order = vec![(value.clone(), rank.order)];
                selection.query.rank = Some(ranking(*rank, value));
            }
        }
        selection
    }

    fn series(self, series: &Series) -> Selection {
        let by_label = |query, label: Expr, name, value| Selection {
            query,
            order: vec![(label.clone(), Order::Ascending)],
            labels: vec![(label, name)],
            value,
        };
        match series {
            Series::Companies(set, cell) => {
                let mut frame = self.frame(set);
                let value = cell.as_ref().map(|cell| frame.present(cell));
                let ranked = frame.query.rank.as_ref().map(|rank| (rank.by.clone(), rank.order));
                let mut selection = by_label(frame.query, company("name"), "company", value);
                selection.order.splice(0..0, ranked);
                selection
            }
            Series::Attributes(attribute, set) => {
                let query = self.frame(set).unranked().query.filter(company(attribute.0).is_present());
                by_label(query, company("name"), "company", Some(company(attribute.0)))
            }
            Series::Coded(attribute, set, codes) => {
                let case = |(value, code): &(Value, Value)| {
                    (company(attribute.0).is(value.clone()), Expr::Literal(code.clone()))
                };
                let code = Expr::Case(codes.iter().map(case).collect(), None);
                let query = self.frame(set).unranked().query.filter(code.clone().is_present());
                by_label(query, company("name"), "company", Some(code))
            }
            Series::Groups(attribute, aggregate, set, cell) => {
                let mut frame = self.frame(set).unranked();
                let value = cell.as_ref().map_or(company("name"), |cell| frame.present(cell)).aggregate(*aggregate);
                let query = frame.query.filter(company(attribute.0).is_present()).group(company(attribute.0));
                by_label(query, company(attribute.0), attribute.0, Some(value))
            }
            Series::Grid { set, cells, labelled } => {
                let mut selection = self.grid(set, cells);
                selection.labels.drain(..usize::from(!labelled));
                selection
            }
            Series::Options(cells) => {
                let option = |(label, cell): &(Value, Cell)| {
                    let query = Query::over(Relation::Nothing).select_as(Expr::Literal(label.clone()), "label");
                    query.select_as(self.frame(&[]).expr(cell), "value")
                };
                let query = appended(cells.iter().map(option).collect()).filter(Expr::column("value").is_present());
                by_label(query, Expr::column("label"), "label", Some(Expr::column("value")))
            }
            Series::People(link, set) => {
                let companies = self.frame(set).query.select(company(link.company_column));
                let query = link.rows().filter(Expr::column(&link.key).among(companies)).distinct();
                by_label(query, Expr::column(&link.person), "person", None)
            }
        }
    }

    /// Rows of company, label and value. The years of one concept come from one pass over the facts.
    fn grid(self, set: &[Condition], cells: &[(Value, Cell)]) -> Selection {
        let (query, name, label, value) = if let Some((lookup, years)) = yearly(cells) {
            let frame = self.frame(set).unranked();
            let facts = self.facts(lookup, &years, frame.named.as_deref()).named("facts");
            let query =
                frame.query.join(facts, Expr::column_of("facts", "cik").compare(Comparison::Equal, company("cik")));
            (query, company("name"), Expr::column_of("facts", "fiscal_year"), Expr::column_of("facts", "value"))
        } else {
            let part = |(label, cell): &(Value, Cell)| {
                let mut frame = self.frame(set).unranked();
                let value = frame.present(cell);
                let query =
                    frame.query.select_as(company("name"), "name").select_as(Expr::Literal(label.clone()), "label");
                query.select_as(value, "value")
            };
            (
                appended(cells.iter().map(part).collect()),
                Expr::column("name"),
                Expr::column("label"),
                Expr::column("value"),
            )
        };
        let order = vec![(name.clone(), Order::Ascending), (label.clone(), Order::Ascending)];
        Selection { query, labels: vec![(name, "company"), (label, "label")], value: Some(value), order }
    }

    /// The fact that counts for each company: in the lookup's own period, or in each of `years`.
    fn facts(self, lookup: &Lookup, years: &[Value], named: Option<&[u32]>) -> Query {
        let (filings, column) = (&self.store.filings, Expr::column);
        let is_filed =
            |tag: &&u32| named.is_none_or(|named| named.iter().any(|c| !filings.company_facts(**tag, *c).is_empty()));
        let tags: Vec<Value> = lookup
            .concepts
            .iter()
            .filter(is_filed)
            .map(|tag| Value::Text(filings.concepts[*tag as usize].tag.clone()))
            .collect();
        let units: Vec<Value> =
            lookup.units.iter().map(|unit| Value::Text(filings.units[*unit as usize].clone())).collect();
        let mut query = Query::table(&filings.fact_table).filter(column("tag").one_of(tags.clone()));
        query.filters.extend(named.map(|named| column("cik").one_of(self.ciks(named))));
        query.filters.extend(match lookup.end {
            Ending::Fiscal { year, quarter } => {
                let years = if years.is_empty() { vec![year.into()] } else { years.to_vec() };
                [column("fiscal_year").one_of(years), column("fiscal_quarter").is(i32::from(quarter))]
            }
            Ending::Between(first, last) => [(Comparison::AtLeast, first), (Comparison::AtMost, last)]
                .map(|(comparison, date)| column("period_end").compare(comparison, Expr::literal(date))),
        });
        query = query
            .filter(column("quarters").is(i32::from(lookup.quarters)))
            .filter(column("unit").one_of(units.clone()));
        let mut order: Vec<_> = preference("tag", &tags).into_iter().chain(preference("unit", &units)).collect();
        match lookup.version {
            Version::First => order.insert(0, (column("filing_order"), Order::Ascending)),
            _ => order.push((column("filing_order"), Order::Descending)),
        }
        if let Version::AsOf(date) = lookup.version {
            query = query.filter(column("filed").compare(Comparison::AtMost, Expr::literal(date)));
        }
        order.push((column("period_end"), Order::Descending));
        let keys: Vec<Expr> =
            ["cik", "fiscal_year"][..if years.is_empty() { 1 } else { 2 }].iter().map(|key| column(key)).collect();
        let choice = Expr::Window { function: Window::RowNumber, within: keys.clone(), order };
        let with_keys =
            |query: Query| keys.iter().fold(query, |query, key| query.select(key.clone())).select(column("value"));
        with_keys(
            Query::over(with_keys(query).select_as(choice, "choice").named("filed")).filter(column("choice").is(1)),
        )
    }

    fn frame(self, set: &[Condition]) -> Frame<'a> {
        let table = &self.store.filings.company_table;
        let query =
            Query::over(if table == "company" { Relation::table(table) } else { Relation::aliased(table, "company") });
        set.iter().fold(Frame { lowering: self, query, joined: Vec::new(), named: None }, Frame::narrowed)
    }

    fn ciks_of(self, set: &[Condition]) -> Query {
        self.frame(set).query.select(company("cik"))
    }
}

fn ranking(rank: reading::Rank, by: Expr) -> Rank {
    Rank { by, order: rank.order, first: rank.first, last: rank.last, within: Vec::new() }
}

/// The lookup and its years, if the cells are one concept in several fiscal years.
fn yearly(cells: &[(Value, Cell)]) -> Option<(&Lookup, Vec<Value>)> {
    let Cell::Fact(first @ Lookup { end: Ending::Fiscal { quarter, .. }, .. }) = &cells.first()?.1 else { return None };
    let is_that_year = |(label, cell): &(Value, Cell)| {
        let end = Ending::Fiscal { year: label.as_number().unwrap_or(0.0) as i32, quarter: *quarter };
        *cell == Cell::Fact(Lookup { end, ..first.clone() })
    };
    cells.iter().all(is_that_year).then(|| (first, cells.iter().map(|(label, _)| label.clone()).collect()))
}

impl Selection {
    /// The same rows as a subquery, so that they can be ranked or aggregated.
    fn nested(self) -> Selection {
        let mut query = self.query;
        query.columns.extend(self.labels.iter().map(|(label, name)| (label.clone(), Some(name.to_string()))));
        query.columns.extend(self.value.clone().map(|value| (value, Some("value".into()))));
        let labels: Vec<_> = self.labels.iter().map(|(_, name)| (Expr::column(*name), *name)).collect();
        let order = labels.iter().map(|(label, _)| (label.clone(), Order::Ascending)).collect();
        Selection {
            query: Query::over(query.named("rows")),
            labels,
            value: self.value.map(|_| Expr::column("value")),
            order,
        }
    }
}

impl Frame<'_> {
    /// The same companies, in a query that has no rank yet: SQL ranks after it filters.
    fn unranked(self) -> Self {
        if self.query.rank.is_none() {
            return self;
        }
        let fresh = self.lowering.frame(&[]);
        Frame {
            query: fresh.query.filter(company("cik").among(self.query.select(company("cik")))),
            named: self.named,
            ..fresh
        }
    }

    fn narrowed(self, condition: &Condition) -> Self {
        let (lowering, mut frame) = (self.lowering, self.unranked());
        let filter = match condition {
            Condition::Named(named) => {
                frame.named = Some(named.clone());
                company("cik").one_of(lowering.ciks(named))
            }
            Condition::Is(attribute, values) => company(attribute.0).one_of(values.clone()),
            Condition::Among(attribute, rows) => {
                let shown = if matches!(rows.series, Series::Attributes(..)) { Shown::Values } else { Shown::Labels };
                company(attribute.0).among(Query { order: Vec::new(), ..lowering.table(rows, shown) })
            }
            Condition::Linked(link) => company(link.company_column).among(link.rows().select(Expr::column(&link.key))),
            Condition::Test(comparison, left, right) => frame.expr(left).compare(*comparison, frame.expr(right)),
            Condition::Present(cell) => frame.expr(cell).is_present(),
            Condition::Top(rank, cell) if rank.percent => return frame.top_share(*rank, cell),
            Condition::Top(rank, cell) => {
                frame.query.rank = Some(ranking(*rank, frame.expr(cell)));
                return frame;
            }
            Condition::Outside(set) => match set.as_slice() {
                [Condition::Named(named)] => company("cik").one_of(lowering.ciks(named)).negated(),
                _ => company("cik").among(lowering.ciks_of(set)).negated(),
            },
            Condition::Either(sets) => {
                let union = appended(sets.iter().map(|set| lowering.ciks_of(set)).collect());
                company("cik").among(union.select(Expr::column("cik")))
            }
        };
        frame.query.filters.push(filter);
        frame
    }

    fn top_share(mut self, rank: reading::Rank, cell: &Cell) -> Self {
        let value = self.present(cell);
        let window = |function, order| Expr::Window { function, within: Vec::new(), order };
        let place = window(Window::Rank, vec![(value.clone(), rank.order)]);
        let count = window(Window::Aggregate(Aggregate::Count, Box::new(value)), Vec::new());
        let placed = self.query.select(company("cik")).select_as(place, "place").select_as(count, "count");
        let times =
            |column: &str, factor: f64| Expr::column(column).arithmetic(Operator::Multiply, Expr::literal(factor));
        let is_within = times("place", 100.0).compare(Comparison::AtMost, times("count", rank.last as f64));
        let kept = Query::over(placed.named("placed")).filter(is_within).select(Expr::column("cik"));
        let fresh = self.lowering.frame(&[]);
        Frame { query: fresh.query.filter(company("cik").among(kept)), named: self.named, ..fresh }
    }

    /// A cell's value, in the rows that have it.
    fn present(&mut self, cell: &Cell) -> Expr {
        let joined = self.joined.len();
        let value = self.expr(cell);
        if self.query.rank.as_ref().is_some_and(|rank| rank.by == value) {
            return value;
        }
        if self.query.rank.is_some() {
            self.joined.truncate(joined);
            self.query.joins.truncate(joined);
            *self = std::mem::replace(self, self.lowering.frame(&[])).unranked();
            return self.present(cell);
        }
        self.query.filters.push(value.clone().is_present());
        value
    }

    fn expr(&mut self, cell: &Cell) -> Expr {
        let lowering = self.lowering;
        match cell {
            Cell::Number(number) => Expr::literal(*number),
            Cell::Apply(operator, left, right) => self.expr(left).arithmetic(*operator, self.expr(right)),
            Cell::Size(inner) => self.expr(inner).call(Function::Abs),
            Cell::First(first, second) => Expr::Call(Function::Coalesce, vec![self.expr(first), self.expr(second)]),
            Cell::Reduce(aggregate, rows, _) => lowering.reduced(*aggregate, rows).single(),
            Cell::Fact(lookup) => {
                let name = match lookup.end {
                    Ending::Fiscal { year, .. } => format!("{} {year}", lookup.name),
                    Ending::Between(..) => lookup.name.clone(),
                };
                self.join(cell, name, lowering.facts(lookup, &[], self.named.as_deref()))
            }
            Cell::Over(aggregate, parts) => self.over(cell, *aggregate, parts),
        }
    }

    fn over(&mut self, cell: &Cell, aggregate: Aggregate, parts: &[Cell]) -> Expr {
        let (lowering, value) = (self.lowering, Expr::column("value"));
        let is_whole = value.clone().aggregate(Aggregate::Count).is(parts.len() as i32);
        let reduced = value.aggregate(aggregate).when(is_whole);
        if cell.is_scalar() {
            let part = |part: &Cell| Query::over(Relation::Nothing).select_as(lowering.frame(&[]).expr(part), "value");
            return appended(parts.iter().map(part).collect()).select(reduced).single();
        }
        let year = |part: &Cell| match part {
            Cell::Fact(Lookup { end: Ending::Fiscal { year, .. }, .. }) => (Value::from(*year), part.clone()),
            _ => (Value::Null, part.clone()),
        };
        let rows = match yearly(&parts.iter().map(year).collect::<Vec<_>>()) {
            Some((lookup, years)) => Query::over(lowering.facts(lookup, &years, self.named.as_deref()).named("years")),
            None => {
                let set: Vec<Condition> = self.named.clone().map(Condition::Named).into_iter().collect();
                let part = |part: &Cell| {
                    let mut frame = lowering.frame(&set);
                    let value = frame.expr(part);
                    frame.query.select(company("cik")).select_as(value, "value")
                };
                appended(parts.iter().map(part).collect())
            }
        };
        self.join(
            cell,
            "periods".into(),
            rows.group(Expr::column("cik")).select(Expr::column("cik")).select_as(reduced, "value"),
        )
    }

    /// Joins a query of `cik` and `value`, once.
    fn join(&mut self, cell: &Cell, mut alias: String, query: Query) -> Expr {
        if let Some((_, alias)) = self.joined.iter().find(|(joined, _)| joined == cell) {
            return Expr::column_of(alias, "value");
        }
        if alias == "company" || self.joined.iter().any(|(_, taken)| *taken == alias) {
            alias = format!("{alias} ({})", self.joined.len() + 1);
        }
        let on = Expr::column_of(&alias, "cik").compare(Comparison::Equal, company("cik"));
        self.query.joins.push(Join { with: query.named(&alias), on, optional: true });
        self.joined.push((cell.clone(), alias.clone()));
        Expr::column_of(alias, "value")
    }
}
