//! Runs this planner's programs in memory, for training and to find readings that give the same answer.
//!
//! It covers what `lower` writes: no joins and no set operations. Tests hold it equal to the engine.

use std::borrow::Cow;
use std::cmp::Ordering;

use chrono::Datelike;
use rustc_hash::{FxHashMap, FxHashSet};
use tieout_core::program::{Aggregate, Comparison, Expr, Function, Node, Operator, Order, Query, Relation, Window};
use tieout_core::{Grain, Outcome, Program, Table, Value};

/// `None` for a program that it does not cover, or that reads another table.
pub fn evaluate(program: &Program, table: &Table) -> Option<Outcome> {
    let cell = |value: Value| Outcome { columns: vec!["value".into()], rows: vec![vec![value]] };
    let single = |program: &Program| Some(evaluate(program, table)?.single().cloned().unwrap_or_default());
    Some(match &program.node {
        Node::Query(query) => {
            let frame = run(query, table)?;
            let rows = (0..frame.rows).map(|row| frame.columns.iter().map(|(_, cells)| cells[row].clone()).collect());
            Outcome { rows: rows.collect(), columns: frame.columns.iter().map(|(name, _)| name.to_string()).collect() }
        }
        Node::Constant(number) => cell((*number).into()),
        Node::Arithmetic(operator, left, right) => cell(match (single(left)?, single(right)?) {
            (later, earlier) if *operator == Operator::Subtract && later.as_date().is_some() => {
                call(Function::DaysBetween, &earlier, &later)
            }
            (a, b) => a.as_number().zip(b.as_number()).and_then(|(a, b)| operator.apply(a, b)).into(),
        }),
        Node::Magnitude(inner) => cell(single(inner)?.as_number().map(f64::abs).into()),
        Node::Compare(comparison, left, right) => cell(compare(*comparison, &single(left)?, &single(right)?)),
        Node::Winner(order, parts) => {
            let values: Vec<Value> = parts.iter().map(|(_, part)| single(part)).collect::<Option<_>>()?;
            let best = values.iter().filter(|value| !value.is_null()).min_by(|a, b| ordering(a, b, *order));
            let winners = parts.iter().zip(&values).filter(|(_, value)| Some(*value) == best);
            Outcome {
                columns: vec!["label".into()],
                rows: winners.map(|((label, _), _)| vec![label.as_str().into()]).collect(),
            }
        }
        Node::Sql(_) | Node::Labelled(_) => return None,
    })
}

struct Frame<'a> {
    columns: Vec<(&'a str, Cow<'a, [Value]>)>,
    rows: usize,
}

/// What an expression has one value for.
enum Units {
    Rows(Vec<usize>),
    Groups(Vec<Vec<usize>>),
}

impl Units {
    fn len(&self) -> usize {
        match self {
            Units::Rows(rows) => rows.len(),
            Units::Groups(groups) => groups.len(),
        }
    }

    fn keep(&mut self, kept: impl IntoIterator<Item = bool>) {
        let mut kept = kept.into_iter();
        match self {
            Units::Rows(rows) => rows.retain(|_| kept.next() == Some(true)),
            Units::Groups(groups) => groups.retain(|_| kept.next() == Some(true)),
        }
    }
}

fn run<'a>(query: &'a Query, table: &'a Table) -> Option<Frame<'a>> {
    let frame = match &query.from {
        Relation::Nothing => Frame { columns: Vec::new(), rows: 1 },
        Relation::Table { name, .. } if *name != table.name => return None,
        Relation::Table { .. } => {
            let columns = table.columns.iter().zip(&table.cells.columns);
            Frame {
                columns: columns.map(|(about, cells)| (about.name.as_str(), cells.into())).collect(),
                rows: table.cells.rows(),
            }
        }
        Relation::Query { query, .. } => run(query, table)?,
        Relation::Set { .. } => return None,
    };
    let mut scope = Scope { frame, table, units: Units::Rows(Vec::new()) };
    scope.units = Units::Rows((0..scope.frame.rows).collect());
    scope.filter(&query.filters)?;
    if !query.groups.is_empty() || query.columns.iter().any(|(column, _)| aggregates(column)) {
        scope.group(&query.groups)?;
    }
    scope.filter(&query.having)?;
    if let Some(rank) = &query.rank {
        scope.filter(&[rank.by.clone().is_present()])?;
        let places = scope.window(&Window::Rank, &rank.within, &[(rank.by.clone(), rank.order)])?;
        let is_kept =
            |place: &Value| place.as_number().is_some_and(|place| (rank.first..=rank.last).contains(&(place as u64)));
        scope.units.keep(places.iter().map(is_kept));
    }
    let columns: Vec<Vec<Value>> =
        query.columns.iter().map(|(column, _)| scope.values(column)).collect::<Option<_>>()?;
    // The order of rows is no part of an answer's value, so none is imposed.
    let mut seen = FxHashSet::default();
    let is_new =
        |row: &usize| !query.distinct || seen.insert(columns.iter().map(|cells| &cells[*row]).collect::<Vec<_>>());
    let rows: Vec<usize> = (0..scope.units.len()).filter(is_new).collect();
    let name = |(column, alias): &'a (Expr, Option<String>)| match (column, alias) {
        (_, Some(name)) | (Expr::Column(_, name), None) => name.as_str(),
        _ => "value",
    };
    let kept = columns.iter().map(|cells| rows.iter().map(|row| cells[*row].clone()).collect());
    Some(Frame { columns: query.columns.iter().map(name).zip(kept).collect(), rows: rows.len() })
}

fn aggregates(expr: &Expr) -> bool {
    match expr {
        Expr::CountRows | Expr::Aggregate(..) => true,
        Expr::Arithmetic(_, left, right) | Expr::Compare(_, left, right) => aggregates(left) || aggregates(right),
        Expr::Call(_, arguments) => arguments.iter().any(aggregates),
        Expr::Case(branches, _) => branches.iter().any(|(_, value)| aggregates(value)),
        _ => false,
    }
}

struct Scope<'a> {
    frame: Frame<'a>,
    table: &'a Table,
    units: Units,
}

impl Scope<'_> {
    fn filter(&mut self, conditions: &[Expr]) -> Option<()> {
        for condition in conditions {
            let truths = self.values(condition)?;
            self.units.keep(truths.iter().map(is_true));
        }
        Some(())
    }

    /// The positions of the units that share these values.
    fn partition(&self, by: &[Expr]) -> Option<Vec<Vec<usize>>> {
        let keys: Vec<Vec<Value>> = by.iter().map(|key| self.values(key)).collect::<Option<_>>()?;
        let mut parts: FxHashMap<Vec<&Value>, Vec<usize>> = FxHashMap::default();
        if by.is_empty() {
            parts.insert(Vec::new(), Vec::new());
        }
        (0..self.units.len())
            .for_each(|unit| parts.entry(keys.iter().map(|key| &key[unit]).collect()).or_default().push(unit));
        Some(parts.into_values().collect())
    }

    fn group(&mut self, by: &[Expr]) -> Option<()> {
        let Units::Rows(rows) = &self.units else { return None };
        let groups = self.partition(by)?.into_iter().map(|part| part.into_iter().map(|unit| rows[unit]).collect());
        self.units = Units::Groups(groups.collect());
        Some(())
    }

    fn window(&self, function: &Window, within: &[Expr], order: &[(Expr, Order)]) -> Option<Vec<Value>> {
        let [(by, order)] = order else { return None };
        let by = self.values(by)?;
        let carried = if let Window::Previous(value) = function { Some(self.values(value)?) } else { None };
        let mut results = vec![Value::Null; by.len()];
        for mut part in self.partition(within)? {
            part.sort_by(|a, b| ordering(&by[*a], &by[*b], *order));
            for (at, &unit) in part.iter().enumerate() {
                let before = at.checked_sub(1).map(|before| part[before]);
                results[unit] = match (&carried, before) {
                    (Some(values), _) => before.map(|before| values[before].clone()).unwrap_or_default(),
                    (None, Some(before)) if by[before] == by[unit] => results[before].clone(),
                    (None, _) => Value::Number(at as f64 + 1.0),
                };
            }
        }
        Some(results)
    }

    fn values(&self, expr: &Expr) -> Option<Vec<Value>> {
        self.over(expr, &self.units)
    }

    fn over(&self, expr: &Expr, units: &Units) -> Option<Vec<Value>> {
        let count = units.len();
        let map = |inner: &Expr, change: &dyn Fn(&Value) -> Value| {
            Some(self.over(inner, units)?.iter().map(change).collect())
        };
        let present = |inner: &Expr, test: &dyn Fn(&Value) -> bool| {
            map(inner, &|value| (!value.is_null()).then(|| test(value)).into())
        };
        let zip = |left: Vec<Value>, right: &Expr, join: &dyn Fn(&Value, &Value) -> Value| {
            Some(left.iter().zip(&self.over(right, units)?).map(|(a, b)| join(a, b)).collect::<Vec<_>>())
        };
        match expr {
            Expr::Column(_, name) => {
                let (_, cells) = self.frame.columns.iter().find(|(known, _)| known == name)?;
                Some(match units {
                    Units::Rows(rows) => rows.iter().map(|row| cells[*row].clone()).collect(),
                    Units::Groups(groups) => {
                        groups.iter().map(|rows| rows.first().map(|row| cells[*row].clone()).into()).collect()
                    }
                })
            }
            Expr::Literal(value) => Some(vec![value.clone(); count]),
            Expr::Arithmetic(operator, left, right) => zip(self.over(left, units)?, right, &|a, b| {
                // Rounded as exact decimals would be, so that equal differences tie.
                let exact = |number: f64| format!("{number:.11e}").parse().unwrap_or(number);
                a.as_number().zip(b.as_number()).and_then(|(a, b)| operator.apply(a, b)).map::<f64, _>(exact).into()
            }),
            Expr::Compare(comparison, left, right) => {
                zip(self.over(left, units)?, right, &|a, b| compare(*comparison, a, b))
            }
            Expr::All(parts) | Expr::Any(parts) => {
                let is_all = matches!(expr, Expr::All(_));
                let join = |a: &Value, b: &Value| {
                    (if is_all { is_true(a) && is_true(b) } else { is_true(a) || is_true(b) }).into()
                };
                parts.iter().try_fold(vec![is_all.into(); count], |so_far, part| zip(so_far, part, &join))
            }
            Expr::Not(inner) => present(inner, &|value| !is_true(value)),
            Expr::IsMissing(inner) => map(inner, &|value| value.is_null().into()),
            Expr::OneOf(inner, values) => present(inner, &|value| values.contains(value)),
            Expr::Among(inner, query) => {
                let found = run(query, self.table)?;
                let found: FxHashSet<&Value> = found.columns.first()?.1.iter().collect();
                present(inner, &|value| found.contains(value))
            }
            Expr::Contains(inner, text) => {
                present(inner, &|value| value.to_string().to_lowercase().contains(&text.to_lowercase()))
            }
            Expr::Case(branches, None) => branches.iter().try_fold(vec![Value::Null; count], |so_far, (when, then)| {
                let chosen =
                    zip(self.over(when, units)?, then, &|when, then| is_true(when).then(|| then.clone()).into())?;
                Some(so_far.into_iter().zip(chosen).map(|(old, new)| if old.is_null() { new } else { old }).collect())
            }),
            Expr::Call(function, arguments) => match &arguments[..] {
                [only] => map(only, &|value| call(*function, value, &Value::Null)),
                [first, second] => zip(self.over(first, units)?, second, &|a, b| call(*function, a, b)),
                _ => None,
            },
            Expr::CountRows | Expr::Aggregate(..) => {
                let Units::Groups(groups) = units else { return None };
                let Expr::Aggregate(function, inner) = expr else {
                    return Some(groups.iter().map(|rows| Value::Number(rows.len() as f64)).collect());
                };
                let mut values = self.over(inner, &Units::Rows(groups.concat()))?.into_iter();
                let present =
                    |rows: &Vec<usize>| values.by_ref().take(rows.len()).filter(|value| !value.is_null()).collect();
                Some(groups.iter().map(present).map(|values| aggregate(*function, values)).collect())
            }
            Expr::Window { function, within, order } => self.window(function, within, order),
            Expr::Single(query) => {
                Some(vec![run(query, self.table)?.columns.first()?.1.first().cloned().into(); count])
            }
            Expr::Case(..) => None,
        }
    }
}

fn is_true(value: &Value) -> bool {
    matches!(value, Value::Bool(true))
}

fn ordering(a: &Value, b: &Value, order: Order) -> Ordering {
    if order == Order::Ascending { a.cmp(b) } else { b.cmp(a) }
}

fn compare(comparison: Comparison, a: &Value, b: &Value) -> Value {
    (!a.is_null() && !b.is_null()).then(|| comparison.holds(a.cmp(b))).into()
}

fn call(function: Function, value: &Value, other: &Value) -> Value {
    let date = value.as_date();
    match function {
        Function::Abs => value.as_number().map(f64::abs).into(),
        Function::Coalesce => if value.is_null() { other } else { value }.clone(),
        Function::Year => date.map(|date| date.year()).into(),
        Function::YearMonth => date.map(|date| Grain::Month.label(date)).into(),
        Function::YearQuarter => date.map(|date| Grain::Quarter.label(date)).into(),
        Function::DaysBetween => date.zip(other.as_date()).map(|(from, to)| (to - from).num_days() as f64).into(),
        _ => Value::Null,
    }
}

fn aggregate(function: Aggregate, mut values: Vec<Value>) -> Value {
    let count = values.len();
    let sum = |values: &[Value]| values.iter().filter_map(Value::as_number).reduce(|a, b| a + b);
    match function {
        Aggregate::Count => Value::Number(count as f64),
        Aggregate::CountDistinct => Value::Number(values.iter().collect::<FxHashSet<_>>().len() as f64),
        Aggregate::Sum => sum(&values).into(),
        Aggregate::Mean => sum(&values).map(|sum| sum / count as f64).into(),
        Aggregate::Min => values.into_iter().min().into(),
        Aggregate::Max => values.into_iter().max().into(),
        Aggregate::Median if count > 0 => {
            values.sort_unstable();
            let middle = &values[(count - 1) / 2..=count / 2];
            sum(middle).map(|sum| sum / middle.len() as f64).into()
        }
        Aggregate::Median | Aggregate::StandardDeviation | Aggregate::Percentile(_) => Value::Null,
    }
}
