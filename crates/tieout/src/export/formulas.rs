//! Turns programs into spreadsheet formulas over copies of source rows.
//!
//! Each formula is computed here as it is built, and is used only if it gives what the engine gave. No text from a
//! user or a source enters one: it holds cell references, numbers and function names.

use tieout_core::program::{Aggregate, Expr, Function, Node, Operator, Order, Query, Relation, Window};
use tieout_core::{Catalog, Outcome, Program, Unit, Value, a1};
use tieout_engine::Run;

use super::block::{Block, FUNCTIONS, summarised};
use super::entry::Entry;
use super::rows::{MOST_ROWS, Rows};

pub const STEPS_SHEET: &str = "Steps";
/// The most cells that one workbook copies. It keeps well within a sheet's million rows.
const MOST_CELLS: usize = 2_000_000;
/// Each group takes a query of its own.
const MOST_GROUPS: usize = 200;

/// A row of the steps sheet, whose value is in the second column.
pub struct Step {
    pub text: String,
    pub entry: Entry,
    pub unit: Unit,
    pub sql: String,
}

/// What the formulas of a workbook refer to.
#[derive(Default)]
pub struct Support {
    pub blocks: Vec<Block>,
    pub steps: Vec<Step>,
    /// By their SQL, so that rows are copied once.
    known: Vec<(String, Entry)>,
}

pub struct Writer<'a> {
    pub support: &'a mut Support,
    pub catalog: &'a Catalog,
    pub run: Run<'a>,
}

/// The rows that an expression is computed over.
#[derive(Clone, Copy)]
struct Scope<'a> {
    query: &'a Query,
    /// The rows of every group, where `query` has those of one.
    whole: &'a Query,
    /// The rows of the group before.
    previous: Option<&'a Query>,
    title: &'a str,
}

impl Writer<'_> {
    /// An entry for each cell of a program's outcome.
    pub fn entries(&mut self, program: &Program, outcome: &Outcome) -> Vec<Vec<Entry>> {
        let mut entries = plain(outcome);
        match (&program.node, outcome.single()) {
            (Node::Winner(_, parts), _) => parts.iter().for_each(|(_, part)| drop(self.step(part))),
            (Node::Labelled(parts), _) => {
                for ((_, part), row) in parts.iter().zip(&mut entries) {
                    row[1] = self.checked(&row[1].value, |writer| writer.step(part));
                }
            }
            (_, Some(value)) => entries[0][0] = self.single(program, value),
            (Node::Query(query), _) => self.groups(query, &program.text, &mut entries),
            _ => {}
        }
        entries
    }

    /// The formula if it gives the expected value. Otherwise the value alone, and nothing is left of the attempt.
    fn checked(&mut self, expected: &Value, attempt: impl FnOnce(&mut Self) -> Option<Entry>) -> Entry {
        let Support { blocks, steps, known } = &*self.support;
        let (blocks, steps, known) = (blocks.len(), steps.len(), known.len());
        attempt(self).filter(|entry| entry.gives(expected)).unwrap_or_else(|| {
            self.support.blocks.truncate(blocks);
            self.support.steps.truncate(steps);
            self.support.known.truncate(known);
            Entry::plain(expected.clone())
        })
    }

    fn single(&mut self, program: &Program, expected: &Value) -> Entry {
        let entry = self.checked(expected, |writer| match &program.node {
            Node::Arithmetic(operator, left, right) => writer.step(left)?.arithmetic(*operator, writer.step(right)?),
            Node::Compare(comparison, left, right) => writer.step(left)?.compare(*comparison, writer.step(right)?),
            Node::Magnitude(inner) => writer.step(inner)?.magnitude(),
            Node::Query(query) => writer.query(query, &program.text),
            _ => None,
        });
        match entry.formula {
            None if program.operands().is_empty() => self.checked(expected, |writer| writer.traced(program, expected)),
            _ => entry,
        }
    }

    /// A reference to an operand's row on the steps sheet.
    fn step(&mut self, program: &Program) -> Option<Entry> {
        if let Node::Constant(number) = program.node {
            return Some(Entry::number(number));
        }
        let sql = program.sql();
        if self.support.steps.iter().all(|step| step.sql != sql) {
            let value = self.run.query(&sql).ok()?.outcome.single()?.clone();
            let entry = self.single(program, &value);
            self.support.steps.push(Step {
                text: program.text.clone(),
                entry,
                unit: program.unit.clone(),
                sql: sql.clone(),
            });
        }
        let (row, step) = (1..).zip(&self.support.steps).find(|(_, step)| step.sql == sql)?;
        Some(Entry::live(format!("{STEPS_SHEET}!{}", a1(row, 1)), step.entry.value.clone()))
    }

    fn groups(&mut self, query: &Query, title: &str, rows: &mut [Vec<Entry>]) {
        if rows.len() <= MOST_GROUPS {
            rows.iter_mut().fold(None, |previous, row| Some(self.group(query, title, row, previous.as_ref())));
        }
    }

    /// Gives formulas to the values in one row of a breakdown, over the rows that have its labels. Gives their query.
    fn group(&mut self, query: &Query, title: &str, row: &mut [Entry], previous: Option<&Query>) -> Query {
        let is_label =
            |index: usize| query.groups.contains(&query.columns[index].0) || row[index].value.as_number().is_none();
        let is_key = |index: &usize| is_label(*index) || *index == 0 && matches!(query.columns[0].0, Expr::Column(..));
        let (keys, values): (Vec<usize>, Vec<usize>) = (0..row.len().min(query.columns.len())).partition(is_key);
        let (groups, having, order) = Default::default();
        let whole = Query { groups, having, order, rank: None, limit: None, ..query.clone() };
        let one = keys.iter().fold(whole.clone(), |one, &key| match (query.columns[key].0.clone(), &row[key].value) {
            (label, Value::Null) => one.filter(Expr::IsMissing(Box::new(label))),
            (label, value) => one.filter(label.is(value.clone())),
        });
        let title = keys.iter().fold(title.to_string(), |title, &key| format!("{title}: {}", row[key].value));
        for index in values {
            let scope = Scope { query: &one, whole: &whole, previous, title: &title };
            row[index] = self.checked(&row[index].value, |writer| writer.expression(&query.columns[index].0, scope));
        }
        one
    }

    fn query(&mut self, query: &Query, title: &str) -> Option<Entry> {
        let [(expression, _)] = &query.columns[..] else { return None };
        if let (Expr::Aggregate(function, _), Relation::Query { query: inner, .. }) = (expression, &query.from) {
            return self.over_groups(*function, inner, title);
        }
        self.expression(expression, Scope { query, whole: query, previous: None, title })
    }

    /// An aggregate of each group's value, such as the mean of monthly totals. The groups become steps.
    fn over_groups(&mut self, function: Aggregate, inner: &Query, title: &str) -> Option<Entry> {
        let keys = inner.groups.iter().enumerate().map(|(index, key)| (key.clone(), Some(format!("_{index}"))));
        let columns = keys.chain([inner.columns.last()?.clone()]).collect();
        let order = inner.groups.iter().map(|key| (key.clone(), Order::Ascending)).collect();
        let labelled = Query { columns, order, ..inner.clone() };
        let found = self.run.query(&Program::query(labelled.clone(), "").sql()).ok()?;
        let mut rows =
            (!inner.groups.is_empty() && found.outcome.rows.len() <= MOST_GROUPS).then(|| plain(&found.outcome))?;
        self.groups(&labelled, title, &mut rows);
        let first = self.support.steps.len();
        for mut row in rows {
            let entry = row.pop()?;
            let text = row.iter().fold(title.to_string(), |title, key| format!("{title}: {}", key.value));
            self.support.steps.push(Step { text, entry, unit: Unit::None, sql: String::new() });
        }
        let values: Vec<&Value> = self.support.steps[first..].iter().map(|step| &step.entry.value).collect();
        let cells = format!("{}:{}", a1(first as u64 + 1, 1), a1(self.support.steps.len() as u64, 1));
        summarised(function, &format!("{STEPS_SHEET}!{cells}"), &values)
    }

    fn expression(&mut self, expression: &Expr, scope: Scope) -> Option<Entry> {
        match expression {
            Expr::Literal(Value::Number(number)) => Some(Entry::number(*number)),
            Expr::Single(query) => self.query(query, scope.title),
            Expr::Arithmetic(operator, left, right) => {
                self.expression(left, scope)?.arithmetic(*operator, self.expression(right, scope)?)
            }
            Expr::Compare(comparison, left, right) => {
                self.expression(left, scope)?.compare(*comparison, self.expression(right, scope)?)
            }
            Expr::Window { function: Window::Previous(level), .. } => {
                self.expression(level, Scope { query: scope.previous?, previous: None, ..scope })
            }
            Expr::Call(Function::Abs, arguments) => self.expression(arguments.first()?, scope)?.magnitude(),
            Expr::Call(Function::Coalesce | Function::Number, arguments) => self.expression(arguments.first()?, scope),
            // The total of the groups' totals.
            Expr::Window { function: Window::Aggregate(Aggregate::Sum, part), within, .. } if within.is_empty() => {
                self.expression(part, Scope { query: scope.whole, ..scope })
            }
            Expr::CountRows => self.over_rows(Some(Aggregate::Count), None, scope),
            Expr::Aggregate(function, value) => self.aggregate(*function, value, scope),
            Expr::Column(..) => self.over_rows(None, Some(expression), scope),
            _ => None,
        }
    }

    /// A condition inside an aggregate becomes a filter on the rows that are copied.
    fn aggregate(&mut self, function: Aggregate, value: &Expr, scope: Scope) -> Option<Entry> {
        let Expr::Case(branches, otherwise) = value else { return self.over_rows(Some(function), Some(value), scope) };
        let [(condition, value)] = &branches[..] else { return None };
        let passing = Scope { query: &scope.query.clone().filter(condition.clone()), ..scope };
        if function == Aggregate::Mean && otherwise.is_some() {
            let all = self.over_rows(Some(Aggregate::Count), None, scope)?;
            return self.aggregate(Aggregate::Sum, value, passing)?.arithmetic(Operator::Divide, all);
        }
        self.aggregate(function, value, passing)
    }

    /// Copies the rows in which `value` is not missing, and aggregates it, or with no function looks it up.
    fn over_rows(&mut self, function: Option<Aggregate>, value: Option<&Expr>, scope: Scope) -> Option<Entry> {
        let query =
            value.into_iter().fold(scope.query.clone(), |query, value| query.filter(value.clone().is_present()));
        let query = Query { columns: value.into_iter().map(|value| (value.clone(), None)).collect(), ..query };
        let key = format!("{function:?} {}", Program::query(query.clone(), "").sql());
        if let Some((_, entry)) = self.support.known.iter().find(|(known, _)| *known == key) {
            return Some(entry.clone());
        }
        let mut columns = Vec::new();
        value.into_iter().for_each(|value| add_columns(value, &mut columns));
        let rows = Rows::passing(&query, &columns, self.catalog, &mut self.run)?;
        let mut block = self.block(rows, scope.title)?;
        if let Some(value) = value.filter(|value| !matches!(value, Expr::Column(..))) {
            let worked = (0..block.rows.values.len()).map(|row| block.worked_out(value, &columns, row));
            block.worked = worked.collect::<Option<_>>()?;
        }
        let entry = block.summary(function)?;
        self.support.blocks.push(block);
        self.support.known.push((key, entry.clone()));
        Some(entry)
    }

    /// For SQL that is opaque or nested: a lookup or an aggregate of the cells that it cites in one column.
    fn traced(&mut self, program: &Program, expected: &Value) -> Option<Entry> {
        let sql = program.sql();
        let traced = self.run.query(&sql).ok()?;
        let (cited, positions) = traced.trace.cells.first_key_value().filter(|_| traced.trace.cells.len() == 1)?;
        let positions: Vec<u64> = positions.iter().take(MOST_ROWS + 1).collect();
        let rows =
            (positions.len() <= MOST_ROWS).then(|| Rows::at(*cited, &positions, self.catalog, &mut self.run))??;
        let mut block = self.block(rows, &program.text)?;
        let sql = sql.to_uppercase();
        let named = FUNCTIONS.iter().filter(|(_, _, call)| sql.contains(call)).map(|(function, ..)| Some(*function));
        let mut candidates = named.chain((positions.len() == 1).then_some(None));
        let entry = candidates.find_map(|function| block.summary(function).filter(|entry| entry.gives(expected)))?;
        self.support.blocks.push(block);
        Some(entry)
    }

    /// The next block, if there is room for it.
    fn block(&self, rows: Rows, title: &str) -> Option<Block> {
        let cells = |rows: &Rows| (rows.values.len() + 3) * (rows.names.len() + 2);
        let used: usize = self.support.blocks.iter().map(|block| cells(&block.rows)).sum();
        let top = self.support.blocks.last().map_or(0, |last| last.row(last.rows.values.len()) + 1);
        let fits = !rows.values.is_empty() && used + cells(&rows) <= MOST_CELLS;
        fits.then(|| Block { top, title: title.into(), rows, worked: Vec::new() })
    }
}

fn plain(outcome: &Outcome) -> Vec<Vec<Entry>> {
    outcome.rows.iter().map(|row| row.iter().cloned().map(Entry::plain).collect()).collect()
}

fn add_columns<'a>(value: &'a Expr, columns: &mut Vec<&'a Expr>) {
    match value {
        Expr::Column(..) if !columns.contains(&value) => columns.push(value),
        Expr::Arithmetic(_, left, right) => [left, right].into_iter().for_each(|side| add_columns(side, columns)),
        Expr::Call(_, arguments) => arguments.iter().for_each(|argument| add_columns(argument, columns)),
        _ => {}
    }
}
