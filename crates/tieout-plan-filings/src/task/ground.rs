//! Turns a reading into a task: picks tags, currency and dates, and derives what was not filed.

use tieout_core::program::{Aggregate, Comparison, Operator};
use tieout_core::{Unit, Value};
use tieout_lang::{Formula, MeasureKind};

use super::{Cell, Condition, Rows, Series, Shown, Task, is_additive, is_quotient, unit};
use crate::period::{End, Period};
use crate::reading::{
    Attribute, Axis, Change, ChangeKind, Concept, Filter, Keep, Operation, Quantity, Reading, Show, Version,
};
use crate::store::{Ending, Lookup, Store};

pub struct Grounded {
    pub task: Task,
    pub unit: Unit,
    pub uses: Vec<Use>,
}

/// A concept that a task needs, and who it is needed of.
pub struct Use {
    pub concept: Concept,
    pub period: Period,
    pub lookup: Lookup,
    /// The lookup, with any way to derive it.
    pub cell: Cell,
    pub companies: Vec<u32>,
    pub is_named: bool,
}

/// The companies that a quantity is asked of.
#[derive(Clone)]
struct Scope {
    companies: Vec<u32>,
    is_named: bool,
}

pub struct Grounder<'a> {
    store: &'a Store,
    version: Version,
    currencies: Vec<u16>,
    /// The concept in hand is looked up without its near tags.
    is_strict: bool,
    uses: Vec<Use>,
}

impl<'a> Grounder<'a> {
    pub fn new(store: &'a Store, reading: &Reading) -> Grounder<'a> {
        Grounder {
            store,
            version: reading.version,
            currencies: currencies(store, reading),
            is_strict: false,
            uses: Vec::new(),
        }
    }

    /// `None` if the reading lacks a part that its kind of answer needs.
    pub fn ground(mut self, reading: &Reading) -> Option<Grounded> {
        let period = reading.period().unwrap_or(Period::year(0));
        let task = self.task(reading, period)?;
        let currency = self.currencies.first().map(|unit| self.store.filings.units[*unit as usize].clone());
        let is_valued = matches!(reading.show, Show::Values | Show::Both);
        let value = match &reading.axis {
            Axis::Options(options) => options.first()?.1.clone(),
            _ => reading.value(),
        };
        let unit =
            if is_valued { unit(self.store, &value, &currency.map_or(Unit::None, Unit::Currency)) } else { Unit::None };
        Some(Grounded { task, unit, uses: self.uses })
    }

    pub fn members(mut self, filters: &[Filter]) -> Vec<u32> {
        self.set(filters, Period::year(0)).map(|(_, scope)| scope.companies).unwrap_or_default()
    }

    /// For each period, how many of the reading's companies have its measure.
    pub fn coverage(mut self, reading: &Reading, periods: &[Period]) -> Option<Vec<usize>> {
        let (measure, (_, scope)) = (reading.measure.as_ref()?, self.set(&reading.companies, *periods.first()?)?);
        let count = |period: &Period| {
            let cell = self.cell(measure, *period, &scope)?;
            Some(self.count(&cell, &scope))
        };
        periods.iter().map(count).collect()
    }

    fn task(&mut self, reading: &Reading, period: Period) -> Option<Task> {
        let counted = |reading: &Reading| Reading { show: Show::Count, ..reading.clone() };
        let is_single = reading.axis == Axis::Companies && (reading.pool.is_some() || reading.is_derived());
        Some(match &reading.show {
            Show::Count => Task::Value(self.value(reading, period)?),
            Show::Values | Show::Both if is_single => Task::Value(self.value(reading, period)?),
            Show::Any => Task::Whether(Comparison::Greater, self.value(&counted(reading), period)?, Cell::Number(0.0)),
            Show::All => {
                let all = self.value(&counted(&reading.before_last_condition()), period)?;
                Task::Whether(Comparison::Equal, self.value(&counted(reading), period)?, all)
            }
            Show::Whether(comparison, other) => {
                let other = Reading { measure: Some(other.clone()), change: None, over: None, ..reading.clone() };
                Task::Whether(*comparison, self.value(reading, period)?, self.value(&other, period)?)
            }
            Show::Labels | Show::People(_) => Task::Table(self.rows(reading, period)?, Shown::Labels),
            Show::Both => Task::Table(self.rows(reading, period)?, Shown::Both),
            Show::Values | Show::Attribute(_) => {
                let rows = self.rows(reading, period)?;
                let is_one = match &rows.series {
                    Series::Companies(set, _) | Series::Attributes(_, set) | Series::Coded(_, set, _) => {
                        self.store.members(set).len() <= 1
                    }
                    _ => {
                        rows.keep.is_some()
                            && self.store.evaluate(&Task::Table(rows.clone(), Shown::Values)).rows.len() == 1
                    }
                };
                Task::Table(rows, if is_one { Shown::Values } else { Shown::Both })
            }
        })
    }

    /// The single value of a reading.
    fn value(&mut self, reading: &Reading, period: Period) -> Option<Cell> {
        let outer = self.version;
        if reading.version != Version::Latest {
            self.version = reading.version;
        }
        let cell = self.pooled(reading, reading.period().unwrap_or(period));
        self.version = outer;
        cell
    }

    fn pooled(&mut self, reading: &Reading, period: Period) -> Option<Cell> {
        let is_plain = reading.axis == Axis::Companies && reading.show != Show::Count;
        if is_plain && reading.is_derived() {
            let nobody = Scope { companies: vec![0], is_named: false };
            return self.cell(&reading.timed(reading.measure.clone()?), period, &nobody);
        }
        if is_plain && let Some(derived) = reading.of_pooled_parts(period) {
            return self.pooled(&derived, period);
        }
        let rows = self.rows(&Reading { pool: reading.pool.filter(|_| !is_plain), ..reading.clone() }, period)?;
        let aggregate = match (&reading.show, reading.pool, &rows.series) {
            (Show::Count, ..) => Aggregate::Count,
            (_, Some(pool), Series::Companies(..)) => pool,
            (_, _, Series::Companies(set, _)) if self.store.members(set).len() <= 1 => Aggregate::Max,
            _ if matches!(rows.keep, Some(Keep::Top(rank)) if rank.first == rank.last) => Aggregate::Max,
            _ => return None,
        };
        let periods = if reading.periods.is_empty() { vec![period] } else { reading.periods.clone() };
        Some(Cell::Reduce(aggregate, Box::new(rows), self.store.describe(&Reading { periods, ..reading.clone() })))
    }

    fn rows(&mut self, reading: &Reading, period: Period) -> Option<Rows> {
        let (set, scope) = self.set(&reading.companies, period)?;
        let quantity = reading.measure.clone().map(|measure| reading.timed(measure));
        let series = match (&reading.axis, &reading.show) {
            (Axis::Companies, Show::Attribute(attribute)) if reading.coded && attribute.0.ends_with("state") => {
                Series::Coded(*attribute, set, self.codes(*attribute, &scope)?)
            }
            (Axis::Companies, Show::Attribute(attribute)) => Series::Attributes(*attribute, set),
            (Axis::Companies, Show::People(link)) => Series::People(link.clone(), set),
            (Axis::Companies, Show::Labels | Show::Count) => Series::Companies(set, None),
            (Axis::Companies, _) => Series::Companies(set, Some(self.cell(&quantity?, period, &scope)?)),
            (Axis::Groups(attribute), _) => match reading.pool.unwrap_or(Aggregate::Count) {
                Aggregate::Count => Series::Groups(*attribute, Aggregate::Count, set, None),
                pool => Series::Groups(*attribute, pool, set, Some(self.cell(&quantity?, period, &scope)?)),
            },
            (Axis::Periods, _) => {
                let each = match reading.pool {
                    Some(_) => Reading { axis: Axis::Companies, periods: Vec::new(), keep: None, ..reading.clone() }
                        .pooled_value(),
                    None => quantity?,
                };
                let steps = reading.steps();
                let parts = steps.iter().map(|step| (step.label(steps), each.clone().at(*step))).collect();
                self.side_by_side(parts, period, set, &scope)?
            }
            (Axis::Options(options), _) => {
                let parts =
                    options.iter().map(|(label, option)| (label.as_str().into(), reading.timed(option.clone())));
                self.side_by_side(parts.collect(), period, set, &scope)?
            }
        };
        let keep = match &reading.keep {
            Some(Keep::Test(comparison, other)) if other.is_scalar() => {
                Some(Keep::Test(*comparison, self.cell(other, period, &scope)?))
            }
            Some(Keep::Test(..)) => return None,
            Some(Keep::Top(rank)) => Some(Keep::Top(*rank)),
            None => None,
        };
        Some(Rows { series, keep })
    }

    /// The codes of the states that these companies are in.
    fn codes(&self, attribute: Attribute, scope: &Scope) -> Option<Vec<(Value, Value)>> {
        let filings = &self.store.filings;
        let states: Vec<Value> =
            scope.companies.iter().map(|at| attribute.of(&filings.companies[*at as usize])).collect();
        let places = filings.places.iter().filter(|place| place.kind != "country");
        let codes = places.map(|place| (Value::from(place.name), Value::from(place.code)));
        Some(codes.filter(|(name, _)| states.contains(name)).collect::<Vec<_>>()).filter(|codes| !codes.is_empty())
    }

    fn side_by_side(
        &mut self,
        parts: Vec<(Value, Quantity)>,
        period: Period,
        set: Vec<Condition>,
        scope: &Scope,
    ) -> Option<Series> {
        let cell = |(label, part): (Value, Quantity)| Some((label, self.cell(&part, period, scope)?));
        let cells: Vec<(Value, Cell)> = parts.into_iter().map(cell).collect::<Option<_>>()?;
        cells.first()?;
        Some(match cells.iter().all(|(_, cell)| cell.is_scalar()) {
            true => Series::Options(cells),
            false => Series::Grid { set, cells, labelled: scope.companies.len() > 1 },
        })
    }

    fn set(&mut self, filters: &[Filter], period: Period) -> Option<(Vec<Condition>, Scope)> {
        let mut scope =
            Scope { companies: (0..self.store.company_count()).collect(), is_named: self.store.company_count() == 1 };
        let mut set = Vec::new();
        for (position, filter) in filters.iter().enumerate() {
            let mut cell = |quantity| self.cell(quantity, period, &scope);
            set.push(match filter {
                Filter::Named(named) => Condition::Named(named.clone()),
                Filter::Is(attribute, values) => Condition::Is(*attribute, values.clone()),
                Filter::Linked(link) => Condition::Linked(link.clone()),
                Filter::Test(comparison, left, right) => Condition::Test(*comparison, cell(left)?, cell(right)?),
                Filter::Reports(quantity) => Condition::Present(cell(quantity)?),
                Filter::Top(rank, quantity) => Condition::Top(*rank, cell(quantity)?),
                Filter::Among(attribute, other) => {
                    Condition::Among(*attribute, Box::new(self.rows(other, other.period().unwrap_or(period))?))
                }
                Filter::Not(inner) => {
                    let is_ranked = inner.iter().any(|filter| matches!(filter, Filter::Top(..)));
                    let before = if is_ranked { &filters[..position] } else { &[] };
                    Condition::Outside(self.set(&[before, inner].concat(), period)?.0)
                }
                Filter::Either(options) => {
                    Condition::Either(options.iter().map(|o| Some(self.set(o, period)?.0)).collect::<Option<_>>()?)
                }
            });
            scope = Scope {
                companies: self.store.members(&set),
                is_named: scope.is_named || matches!(filter, Filter::Named(_)),
            };
        }
        Some((set, scope))
    }

    fn cell(&mut self, quantity: &Quantity, period: Period, scope: &Scope) -> Option<Cell> {
        let mut at = |inner: &Quantity, period: Period| self.cell(inner, period, scope);
        Some(match quantity {
            Quantity::Number(number) => Cell::Number(*number),
            Quantity::Apply(operation, left, right) => {
                at(left, period)?.apply(operation.operator(), at(right, period)?)
            }
            Quantity::Size(inner) => Cell::Size(Box::new(at(inner, period)?)),
            Quantity::At(period, inner) => at(inner, *period)?,
            Quantity::Change(change, from, inner) => {
                let from = from.unwrap_or(period.shifted(-12));
                changed(
                    *change,
                    at(inner, from)?,
                    at(inner, period)?,
                    f64::from(period.months() - from.months()) / 12.0,
                )
            }
            Quantity::Over(aggregate, periods, inner) => {
                Cell::Over(*aggregate, periods.iter().map(|period| at(inner, *period)).collect::<Option<_>>()?)
            }
            Quantity::Averaged(inner) => {
                let opening = period.shifted(-3 * i32::from(if period.quarters == 0 { 4 } else { period.quarters }));
                at(inner, opening)?.apply(Operator::Add, at(inner, period)?).apply(Operator::Divide, Cell::Number(2.0))
            }
            Quantity::Of(reading) => self.value(reading, period)?,
            Quantity::Concept(concept) => self.concept(*concept, period, scope)?,
        })
    }

    fn count(&self, cell: &Cell, scope: &Scope) -> usize {
        self.store.column(cell, &scope.companies).iter().flatten().count()
    }

    fn concept(&mut self, concept: Concept, period: Period, scope: &Scope) -> Option<Cell> {
        let (formula, is_outflow) = match concept {
            Concept::Standard(measure) => match concept.formula() {
                Some(formula) if measure.tags.is_empty() => return self.cell(&formula, period, scope),
                formula => (formula, measure.kind == MeasureKind::Outflow),
            },
            Concept::Tag(_) => (None, false),
        };
        self.is_strict = false;
        let period = self.settled(concept, period, scope);
        let is_strict = !scope.is_named && self.is_mostly_exact(concept, period, scope);
        self.is_strict = is_strict;
        let fact = |grounder: &Self, period: Period| {
            let fact = Cell::Fact(grounder.lookup(concept, period));
            let is_negative = grounder.store.column(&fact, &scope.companies).iter().flatten().any(|value| *value < 0.0);
            if is_outflow && is_negative { Cell::Size(Box::new(fact)) } else { fact }
        };
        let mut cell = fact(self, period);
        if let Some((whole, before)) = self.year_to_date(period, scope).filter(|_| is_additive(self.store, concept)) {
            cell = self.or_else(cell, fact(self, whole).apply(Operator::Subtract, fact(self, before)), scope);
        }
        // A first quarter that no filing here states is the half less the second.
        if period.quarters == 1 && self.year_to_date(period, scope).is_none() && is_additive(self.store, concept) {
            let second = period.shifted(3);
            cell = self.or_else(
                cell,
                fact(self, Period { quarters: 2, ..second }).apply(Operator::Subtract, fact(self, second)),
                scope,
            );
        }
        // Among unnamed companies a figure is what they filed, so that like is compared with like.
        let is_wanted = self.count(&cell, scope) < scope.companies.len() && scope.is_named
            || self.count(&cell, scope) * 10 < scope.companies.len();
        if let Some(formula) = formula.filter(|_| is_wanted) {
            let known = self.uses.len();
            let worked_out = self.cell(&formula, period, scope)?;
            self.uses.truncate(known);
            self.is_strict = is_strict;
            cell = self.or_else(cell, worked_out, scope);
        }
        let (lookup, companies) = (self.lookup(concept, period), scope.companies.clone());
        self.uses.push(Use { concept, period, lookup, cell: cell.clone(), companies, is_named: scope.is_named });
        Some(cell)
    }

    /// Whether most of the companies that have the concept have it under a tag that is not merely near.
    fn is_mostly_exact(&self, concept: Concept, period: Period, scope: &Scope) -> bool {
        let loose = self.lookup(concept, period);
        let exact = Lookup { concepts: self.store.exact(&loose.concepts), ..loose.clone() };
        exact != loose && self.count(&Cell::Fact(exact), scope) * 2 > self.count(&Cell::Fact(loose), scope)
    }

    /// Adds another way to the figure if some company gains by it.
    fn or_else(&self, cell: Cell, other: Cell, scope: &Scope) -> Cell {
        let either = Cell::First(Box::new(cell.clone()), Box::new(other.clone()));
        match (self.count(&cell, scope), self.count(&either, scope)) {
            (stated, all) if stated == all => cell,
            (0, _) => other,
            _ => either,
        }
    }

    fn shared_year_end(&self, scope: &Scope) -> Option<u32> {
        let mut months = scope.companies.iter().map(|company| self.store.filings.companies[*company as usize].year_end);
        let first = months.next()?;
        first.filter(|_| months.all(|month| month == first))
    }

    /// The two year-to-date periods whose difference is this period.
    fn year_to_date(&self, period: Period, scope: &Scope) -> Option<(Period, Period)> {
        let quarter = match period.end {
            End::Fiscal(quarter) | End::Quarter(quarter) => quarter,
            End::Month(month) | End::Day(month, _) => {
                let months_in = (month + 11 - self.shared_year_end(scope).unwrap_or(12)) % 12 + 1;
                Some(months_in as u8 / 3).filter(|_| months_in.is_multiple_of(3))?
            }
        };
        let before = quarter.checked_sub(period.quarters).filter(|before| *before > 0)?;
        let earlier = period.shifted(-3 * i32::from(period.quarters));
        Some((Period { quarters: quarter, ..period }, Period { quarters: before, ..earlier }))
    }

    /// Decides between the fiscal and the calendar quarter, and how long a period is of which only the end was given.
    fn settled(&self, concept: Concept, mut period: Period, scope: &Scope) -> Period {
        let count = |period: &Period| self.count(&Cell::Fact(self.lookup(concept, *period)), scope);
        if let End::Quarter(quarter) = period.end {
            let fiscal = Period { end: End::Fiscal(quarter), ..period };
            let calendar = Period { end: End::Month(u32::from(quarter) * 3), ..period };
            let is_own = scope.is_named && (period.quarters == 4 || self.shared_year_end(scope).is_some());
            let has_year = || count(&fiscal) > 0 || count(&Period { quarters: quarter, ..fiscal }) > 0;
            period = if is_own && (has_year() || count(&calendar) == 0) { fiscal } else { calendar };
        }
        if period.quarters == 0 && self.lookup(concept, Period { quarters: 4, ..period }).quarters > 0 {
            let lengths = [3, 2, 1, 4].map(|quarters| Period { quarters, ..period });
            period = lengths.into_iter().max_by_key(count).unwrap_or(period);
        }
        period
    }

    fn lookup(&self, concept: Concept, period: Period) -> Lookup {
        let concepts = self.store.tags(concept);
        let concepts = if self.is_strict { self.store.exact(&concepts) } else { concepts };
        let (is_balance, counted) = concepts.first().map_or((false, None), |tag| self.store.nature(*tag));
        let end = match (period.end, period.window()) {
            (End::Fiscal(quarter) | End::Quarter(quarter), _) => Ending::Fiscal { year: period.year, quarter },
            (_, Some((first, last))) => Ending::Between(first, last),
            (_, None) => Ending::Fiscal { year: 0, quarter: 0 },
        };
        Lookup {
            concepts,
            units: counted.map_or(self.currencies.clone(), |unit| vec![unit]),
            quarters: if is_balance { 0 } else { period.quarters },
            end,
            version: self.version,
            name: self.store.concept_name(concept),
        }
    }
}

fn changed(change: Change, from: Cell, to: Cell, years: f64) -> Cell {
    let difference = |from: Cell, to: Cell| match change.falling {
        true => from.apply(Operator::Subtract, to),
        false => to.apply(Operator::Subtract, from),
    };
    match change.kind {
        ChangeKind::Amount => difference(from, to),
        // Measured against the size of the base, so that a smaller loss is a rise.
        ChangeKind::Percent => difference(from.clone(), to).apply(Operator::Divide, Cell::Size(Box::new(from))),
        ChangeKind::Compound => {
            let yearly = to.apply(Operator::Divide, from).apply(Operator::Power, Cell::Number(1.0 / years));
            difference(Cell::Number(1.0), yearly)
        }
    }
}

/// Named companies keep their own currency where nothing is added or compared across currencies.
fn currencies(store: &Store, reading: &Reading) -> Vec<u16> {
    let parts = reading.measure.iter().flat_map(Quantity::readings).chain([reading]).filter(|part| !part.is_derived());
    let named = |part: &Reading| match part.companies.first() {
        Some(Filter::Named(named)) => Some(named.iter().filter_map(|c| store.currency_of(*c)).collect::<Vec<_>>()),
        _ => None,
    };
    let mut own: Vec<u16> = parts.map(named).collect::<Option<Vec<_>>>().unwrap_or_default().concat();
    own.sort_unstable_by_key(|unit| (Some(*unit) == store.currency, *unit));
    own.dedup();
    match own.len() == 1 || own.len() > 1 && reading.is_relative() && !reading.pool_first && !reading.is_derived() {
        true => own,
        false => store.currency.into_iter().collect(),
    }
}

impl Operation {
    fn operator(self) -> Operator {
        match self {
            Operation::Add => Operator::Add,
            Operation::Subtract => Operator::Subtract,
            Operation::Multiply => Operator::Multiply,
            Operation::Divide | Operation::Share => Operator::Divide,
        }
    }
}

impl Concept {
    /// Its formula in the glossary.
    pub fn formula(self) -> Option<Quantity> {
        fn quantity(formula: &Formula, quotient: Operation) -> Option<Quantity> {
            let (sign, left, right) = match formula {
                Formula::Measure(name) => return Quantity::standard(name),
                Formula::Number(number) => return Some(Quantity::Number(*number)),
                Formula::Apply(sign, left, right) => (sign, quantity(left, quotient)?, quantity(right, quotient)?),
            };
            let operations = [('+', Operation::Add), ('-', Operation::Subtract), ('*', Operation::Multiply)];
            Some(left.apply(operations.iter().find(|(s, _)| s == sign).map_or(quotient, |(_, o)| *o), right))
        }
        let Concept::Standard(measure) = self else { return None };
        quantity(
            measure.formula.as_ref()?,
            if measure.kind == MeasureKind::Percent { Operation::Share } else { Operation::Divide },
        )
    }
}

impl Reading {
    /// The rows that its last condition was put to.
    pub fn before_last_condition(&self) -> Reading {
        let mut before = Reading { keep: None, ..self.clone() };
        if self.keep.is_none() {
            let tested = before.companies.pop().and_then(|last| last.quantity().cloned());
            before.companies.extend(tested.map(Filter::Reports));
        }
        before
    }

    fn pooled_value(&self) -> Quantity {
        let show = if self.pool == Some(Aggregate::Count) { Show::Count } else { Show::Values };
        Reading { show, ..self.clone() }.value()
    }

    /// A ratio or change of pooled figures, each pooled over the companies that have them all.
    fn of_pooled_parts(&self, period: Period) -> Option<Reading> {
        let measure = self.measure.clone().filter(|_| self.pool_first && self.pool.is_some())?;
        let complete = Filter::Reports(self.timed(measure.clone()).at(period));
        let companies = [self.companies.clone(), vec![complete]].concat();
        let pooled = |part: Quantity| {
            Reading { companies: companies.clone(), measure: Some(part), pool: self.pool, ..Reading::default() }.value()
        };
        let expanded = match &measure {
            Quantity::Concept(concept) if is_quotient(&measure) => concept.formula()?,
            other => other.clone(),
        };
        let whole = match expanded {
            Quantity::Apply(operation, left, right) if is_quotient(&measure) && !right.is_scalar() => {
                pooled(*left).apply(operation, pooled(*right))
            }
            _ if self.change.is_some() => pooled(measure),
            _ => return None,
        };
        Some(Reading { measure: Some(whole), companies: Vec::new(), pool: None, ..self.clone() })
    }
}
