//! Lowers a reading to a core program.

mod amounts;
mod dates;
mod rows;
mod sequences;
mod turnover;
mod words;

use std::cell::RefCell;

use tieout_core::program::{Aggregate, Comparison, Expr, Function, Node, Operator, Order, Query, Rank, Relation};
use tieout_core::{Grain, Layout, Plan, Program, Refusal, Unit};

pub(crate) use rows::member_column;

use crate::reading::{Filter, Limit, Reading};
use crate::search::reversed;
use crate::sheet::{Class, Sheet};
use crate::sketch::{Course, Lean, Pick, Quantity, Subset};
use dates::Moment;
use rows::Scope;

type Lowered<T> = Result<T, Refusal>;

/// The program of a reading, with its notes. Fails where the table lacks the date or the field asked for.
pub fn lower(sheet: &Sheet, reading: &Reading) -> Lowered<Plan> {
    let notes = RefCell::default();
    let lowering = Lowering { sheet, reading, notes: &notes };
    let program = lowering.program().or_else(|refusal| lowering.computed_rank().ok_or(refusal))?;
    Ok(Plan { notes: notes.take(), ..Plan::new(program, 0.0) })
}

/// What to say if a reading finds nothing. `None` where an empty list is its answer, as when nothing was added.
pub(crate) fn if_blank(sheet: &Sheet, reading: &Reading) -> Option<String> {
    let sketch = reading.sketch;
    let lists = sketch.quantity == Quantity::Value
        && sketch.pick == Pick::Whole
        && reading.field.is_some_and(|field| sheet.calls_rows(field));
    let names_one = reading.filters.iter().flat_map(Filter::choices).any(|choice| sheet.calls_rows(choice.column));
    let may_be_empty = lists && sketch.course.is_cohort() && !names_one || sketch.pick == Pick::Having;
    (!may_be_empty).then(|| Lowering { sheet, reading, notes: &RefCell::default() }.absence())
}

#[derive(Clone, Copy)]
struct Lowering<'a> {
    sheet: &'a Sheet,
    reading: &'a Reading,
    notes: &'a RefCell<Vec<String>>,
}

impl<'a> Lowering<'a> {
    fn of<'b>(&self, reading: &'b Reading) -> Lowering<'b>
    where
        'a: 'b,
    {
        Lowering { sheet: self.sheet, reading, notes: self.notes }
    }

    fn note(&self, note: String) {
        let mut notes = self.notes.borrow_mut();
        if !notes.contains(&note) {
            notes.push(note);
        }
    }

    fn column(&self, column: usize) -> Expr {
        Expr::column(self.sheet.name(column))
    }

    fn time(&self) -> Expr {
        self.column(self.sheet.history.time)
    }

    /// Slots that the sketch takes are always filled; the time column only keeps this total.
    fn slot(&self, column: Option<usize>) -> Expr {
        self.column(column.unwrap_or(self.sheet.history.time))
    }

    /// A column as something that can rise or fall: graded labels become their steps.
    fn height(&self, column: Option<usize>, value: Expr) -> Expr {
        let Some(column) = column.filter(|column| self.sheet.is_graded(*column)) else { return value };
        let scale = &self.sheet.scales[column];
        let labels: Vec<String> = scale.iter().map(ToString::to_string).collect();
        self.note(format!("{} was taken to rise in the order {}", self.sheet.name(column), labels.join(", ")));
        let step =
            |(at, label): (usize, &tieout_core::Value)| (value.clone().is(label.clone()), Expr::literal(at as f64));
        Expr::Case(scale.iter().enumerate().map(step).collect(), None)
    }

    fn key(&self) -> Expr {
        self.slot(self.sheet.history.key)
    }

    /// Whether the quantity is a rank, of which the smallest is the best.
    fn is_rank(&self) -> bool {
        use Quantity::*;
        let quantity = self.reading.sketch.quantity;
        quantity == Place
            || matches!(quantity, Value | Mean | Median | Extreme) && self.sheet.is_rank(self.reading.field)
    }

    /// The order that puts the leaning's winner first.
    fn order(&self, is_rank: bool) -> Order {
        if (self.reading.sketch.lean == Lean::Down) == is_rank { Order::Descending } else { Order::Ascending }
    }

    /// The same for the reading's own value. A move is already signed by the leaning.
    fn ranking(&self) -> Order {
        let is_signed = matches!(self.reading.sketch.course, Course::Change | Course::Growth);
        if is_signed { Order::Descending } else { self.order(self.is_rank()) }
    }

    /// Whether a move is counted from the later value to the earlier: "how far did it fall".
    fn counts_down(&self) -> bool {
        self.reading.sketch.lean != Lean::Level && self.order(self.is_rank()) == Order::Ascending
    }

    fn ranked(&self, query: Query, by: Expr, order: Order) -> Query {
        let (first, last) = match self.reading.limit {
            Limit::Count(count) => (1, count),
            Limit::Nth(place) => (place, place),
            _ => (1, 1),
        };
        Query { rank: Some(Rank { by, order, first, last, within: Vec::new() }), ..query }
    }

    fn bound(&self) -> (Comparison, f64) {
        match self.reading.limit {
            Limit::Bound(comparison, value) => (comparison, value),
            _ => (Comparison::Greater, 0.0),
        }
    }

    fn program(&self) -> Lowered<Program> {
        match self.reading.sketch.pick {
            Pick::Whole => self.whole(),
            Pick::Test => {
                let mut whole = self.reading.clone();
                whole.sketch.pick = Pick::Whole;
                let (comparison, value) = self.bound();
                Ok(Program::compare(comparison, self.of(&whole).whole()?, Program::constant(value)))
            }
            _ if self.reading.sketch.course.is_series() => self.series(),
            pick if pick.is_contrast() => self.contrast(),
            _ => self.grouped(),
        }
    }

    /// An export without its column of ranks can still be ranked, by the measure that the other exports' ranks follow.
    fn computed_rank(&self) -> Option<Program> {
        let sheet = self.sheet;
        let is_rank = self.reading.sketch.quantity == Quantity::Value
            && self.reading.field == sheet.columns_of(Class::Rank).next();
        let order = sheet
            .order
            .filter(|order| is_rank && !sheet.is_rank(Some(*order)) && self.reading.sketch.pick == Pick::Whole)?;
        let mut placed = Reading { field: Some(order), ..self.reading.clone() };
        placed.sketch.quantity = Quantity::Place;
        let names_one = matches!(&placed.filters[..], [filter] if filter.column() == sheet.history.key && filter.choices().len() == 1);
        let program = self.of(&placed).program().ok().filter(|_| names_one)?;
        self.note(format!("Not every snapshot has ranks, so they were computed from {}", sheet.name(order)));
        Some(program)
    }

    fn whole(&self) -> Lowered<Program> {
        use Quantity::*;
        let sketch = self.reading.sketch;
        match sketch.quantity {
            Changes | ChangedWhen => self.changes(),
            Before | After => self.neighbour(),
            _ if sketch.course.is_move() => self.movement(),
            _ if sketch.course.is_series() => self.series(),
            _ => Ok(self.single(&self.scope()?)?),
        }
    }

    fn movement(&self) -> Lowered<Program> {
        let (start, end) = self.ends()?;
        let at = |moment: &Moment| self.number(&Scope::at(moment));
        let (from, to) = (at(&start)?, at(&end)?);
        let text = |what: &str| format!("{what} {} from {} to {}", self.quantity_text(), start.text, end.text);
        let text = |what: &str| text(what) + &self.filter_text();
        let (late, early) = if self.counts_down() { (from.clone(), to.clone()) } else { (to.clone(), from.clone()) };
        let moved = Program::arithmetic(Operator::Subtract, late.clone(), early.clone());
        let verb = self.move_word();
        Ok(match self.reading.sketch.course {
            Course::Growth => Program::share(moved, from.magnitude()).worded(text(&format!("percent {verb} in"))),
            Course::Yearly => Program::compound_growth(from, to, self.years_between(&start, &end)),
            Course::Multiple => Program::arithmetic(Operator::Divide, to, from),
            Course::Pace => {
                let (length, unit) = match self.reading.grain.unwrap_or(self.sheet.history.grain) {
                    Grain::Day => ((end.date - start.date).num_days() as f64, "day"),
                    Grain::Month => (self.years_between(&start, &end) * 12.0, "month"),
                    Grain::Quarter => (self.years_between(&start, &end) * 4.0, "quarter"),
                    Grain::Year => (self.years_between(&start, &end), "year"),
                };
                Program::arithmetic(Operator::Divide, moved, Program::constant(length))
                    .worded(text(&format!("mean change a {unit} in")))
            }
            Course::Whether if self.reading.sketch.lean == Lean::Level => {
                Program::compare(Comparison::NotEqual, to, from)
            }
            Course::Whether => Program::compare(Comparison::Greater, late, early),
            Course::Trend => Program::query(trend(&from, &to), text("direction of")),
            _ => moved.worded(text(&format!("{verb} in"))),
        })
    }

    fn contrast(&self) -> Lowered<Program> {
        let filter = self.reading.contrast().unwrap_or(0);
        let mut parts = Vec::new();
        for choice in self.reading.filters.get(filter).map_or(&[][..], |filter| filter.choices()) {
            let mut one = self.reading.of_one(filter, choice);
            // Both are taken from one snapshot, and a move keeps its sign.
            one.when = self.shared_when();
            if one.sketch.course.is_move() && self.reading.sketch.pick != Pick::Which {
                one.sketch.lean = Lean::Level;
            }
            let lowering = self.of(&one);
            let program =
                if one.sketch.course.is_move() { lowering.movement()? } else { lowering.number(&lowering.scope()?)? };
            parts.push((self.choice_text(choice), program));
        }
        if self.reading.sketch.pick == Pick::Which {
            let labels: Vec<&str> = parts.iter().map(|(label, _)| label.as_str()).collect();
            let text =
                format!("which of {} has the {} {}", labels.join(" and "), self.lean_word(), self.quantity_text());
            return Ok(Program::new(Node::Winner(self.ranking(), parts), text));
        }
        let Ok([(_, first), (_, second)]) = <[_; 2]>::try_from(parts) else {
            return Err(dates::lacks("Name two things to compare"));
        };
        let minus = |a, b| Program::arithmetic(Operator::Subtract, a, b);
        Ok(match self.reading.sketch.pick {
            Pick::Times => Program::arithmetic(Operator::Divide, first, second),
            Pick::Exceeds if self.counts_down() => Program::compare(reversed(Comparison::Greater), first, second),
            Pick::Exceeds => Program::compare(Comparison::Greater, first, second),
            _ if self.reading.sketch.lean == Lean::Level => minus(first, second).magnitude(),
            _ if self.counts_down() => minus(second, first),
            _ => minus(first, second),
        })
    }

    /// The rows grouped, with each group's name and value, and the words for its dates.
    fn groups(&self) -> Lowered<(Query, Expr, Expr, String)> {
        let by = self.reading.by.unwrap_or(self.sheet.history.time);
        let is_thing = self.sheet.names_things(by);
        let group = |query: Query| {
            let key = if is_thing { self.key() } else { self.column(by) };
            query.filter(key.clone().is_present()).group(key)
        };
        let label = |when: Option<&Expr>| match when {
            _ if !is_thing || Some(by) == self.sheet.history.key => self.column(by),
            Some(when) => self.column(by).when(when.clone()).aggregate(Aggregate::Max),
            None => self.column(by).aggregate(Aggregate::Max),
        };
        if !self.reading.sketch.course.is_move() {
            let scope = self.scope()?;
            let (rows, amount) = self.measured(&scope)?;
            return Ok((group(rows), label(None), amount(None), scope.text));
        }
        let (start, end) = self.ends()?;
        let both = Scope::of(Expr::Any(vec![start.condition.clone(), end.condition.clone()]), String::new());
        let (rows, amount) = self.measured(&both)?;
        let (from, to) = (amount(Some(&start.condition)), amount(Some(&end.condition)));
        let (late, early) = if self.counts_down() { (from.clone(), to) } else { (to, from.clone()) };
        let mut value = late.arithmetic(Operator::Subtract, early);
        if self.reading.sketch.course == Course::Growth {
            value = value.arithmetic(Operator::Divide, from.call(Function::Abs));
        }
        Ok((group(rows), label(Some(&end.condition)), value, format!("from {} to {}", start.text, end.text)))
    }

    /// The groups that the pick keeps, with nothing selected yet.
    fn picked(&self, groups: Query, value: &Expr) -> Query {
        let sketch = self.reading.sketch;
        let is_unsigned = sketch.lean == Lean::Level && matches!(sketch.course, Course::Change | Course::Growth);
        let size = if is_unsigned { value.clone().call(Function::Abs) } else { value.clone() };
        match sketch.pick {
            // The number in "most of the top ten" belongs to the subset.
            Pick::Top | Pick::TopValue if sketch.subset == Subset::Leading => groups.top(1, size, self.ranking()),
            Pick::Top | Pick::TopValue => self.ranked(groups, size, self.ranking()),
            Pick::Having | Pick::HavingCount => {
                let (comparison, bound) = self.bound();
                groups.having(size.compare(comparison, Expr::literal(bound)))
            }
            _ => groups.having(value.clone().is_present()),
        }
    }

    /// The groups as a relation of `key`, `label` and `value`, so that a pick is plain to read in SQL.
    fn picked_groups(&self) -> Lowered<(Query, String)> {
        let (groups, label, value, dates) = self.groups()?;
        let key = groups.groups[0].clone();
        let groups = groups.select_as(key, "key").select_as(label, "label").select_as(value, "value");
        let mut picked = self.picked(Query::over(groups.named("groups")), &Expr::column("value"));
        picked.filters.append(&mut picked.having);
        Ok((picked, dates))
    }

    fn grouped(&self) -> Lowered<Program> {
        let (picked, dates) = self.picked_groups()?;
        let (label, value) = (Expr::column("label"), Expr::column("value"));
        let name = self.reading.by.map_or("label", |by| self.sheet.name(by));
        let is_one = !matches!(self.reading.limit, Limit::Count(_));
        let pick = self.reading.sketch.pick;
        let query = match pick {
            Pick::HavingCount => picked.select_as(Expr::CountRows, "count"),
            Pick::TopValue if is_one => picked.select(value).distinct(),
            Pick::Top | Pick::Having => picked.select_as(label, name).sort(value, self.ranking()),
            _ => picked.select_as(label, name).select(value.clone()).sort(value, self.ranking()),
        };
        let program = Program::query(query, self.grouped_text(&dates));
        Ok(match pick {
            Pick::Each | Pick::TopValue if self.reading.sketch.course == Course::Growth => {
                program.measured_in(Unit::Percent, 1.0)
            }
            Pick::Each | Pick::TopValue => self.in_unit(program),
            _ => program,
        })
    }

    fn is_keyed(&self) -> bool {
        self.sheet.is(Layout::Keyed)
    }
}

fn trend(from: &Program, to: &Program) -> Query {
    let value = |program: &Program| match &program.node {
        Node::Query(query) => Expr::Single(query.clone()),
        _ => Expr::Literal(tieout_core::Value::Null),
    };
    let ends = Query::over(Relation::Nothing).select_as(value(from), "earlier").select_as(value(to), "later");
    let branch = |comparison, word: &str| {
        (Expr::column("later").compare(comparison, Expr::column("earlier")), Expr::literal(word))
    };
    let branches = vec![
        branch(Comparison::Greater, "increased"),
        branch(Comparison::Less, "decreased"),
        branch(Comparison::Equal, "remained the same"),
    ];
    Query::over(ends.named("ends")).select_as(Expr::Case(branches, None), "direction")
}
