//! Computes a reading's quantity from its rows.

use tieout_core::program::{Aggregate, Comparison, Expr, Function, Operator, Order, Query};
use tieout_core::{Grain, Layout, Program, Unit};

use super::rows::{PLACE, Scope};
use super::{Lowered, Lowering};
use crate::reading::When;
use crate::sketch::{Course, Lean, Pick, Quantity, Subset};

/// The quantity over a group of rows, or over those of them that meet a condition.
pub(super) type Amount<'a> = Box<dyn Fn(Option<&Expr>) -> Expr + 'a>;

impl Lowering<'_> {
    /// The rows in scope, and the aggregate that turns them into the quantity.
    pub(super) fn measured(&self, scope: &Scope) -> Lowered<(Query, Amount<'_>)> {
        if !matches!(self.reading.sketch.quantity, Quantity::Share | Quantity::ShareOf) {
            return Ok((self.rows(scope)?, Box::new(|when| self.amount(when))));
        }
        let Some((part, whole)) = self.reading.filters.split_last() else {
            let total = self.rows(scope)?.select(self.amount(None)).single();
            return Ok((
                self.rows(scope)?,
                Box::new(move |when| self.amount(when).arithmetic(Operator::Divide, total.clone())),
            ));
        };
        let part = self.condition(part)?;
        let share = move |when: Option<&Expr>| {
            let both = when.map_or(part.clone(), |when| Expr::All(vec![when.clone(), part.clone()]));
            self.amount(Some(&both)).arithmetic(Operator::Divide, self.amount(when))
        };
        Ok((self.rows_where(scope, whole)?, Box::new(share)))
    }

    fn amount(&self, when: Option<&Expr>) -> Expr {
        use Quantity::*;
        let of =
            |value: Expr, aggregate| when.map_or(value.clone(), |when| value.when(when.clone())).aggregate(aggregate);
        let field = |aggregate| of(self.slot(self.reading.field), aggregate);
        let combined =
            |operator| field(Aggregate::Sum).arithmetic(operator, of(self.slot(self.reading.other), Aggregate::Sum));
        let date = |aggregate| of(self.shown(self.time()), aggregate);
        match self.reading.sketch.quantity {
            Rows | Share | Exists if self.repeats_things() => of(self.key(), Aggregate::CountDistinct),
            Rows | Share | Exists if when.is_none() => Expr::CountRows,
            Rows | Share | Exists => of(self.slot(self.sheet.label), Aggregate::Count),
            Sum | ShareOf => field(Aggregate::Sum),
            Mean => field(Aggregate::Mean),
            Median => field(Aggregate::Median),
            Extreme if self.order(self.is_rank()) == Order::Ascending => field(Aggregate::Min),
            Spread => field(Aggregate::Max).arithmetic(Operator::Subtract, field(Aggregate::Min)),
            Distinct => field(Aggregate::CountDistinct),
            Ratio => combined(Operator::Divide),
            Minus => combined(Operator::Subtract),
            Plus => combined(Operator::Add),
            Product => {
                let each = self.slot(self.reading.field).arithmetic(Operator::Multiply, self.slot(self.reading.other));
                of(each, Aggregate::Sum)
            }
            Place => of(Expr::column(PLACE), Aggregate::Min),
            Days => {
                self.note("A spell runs from the first snapshot that shows it to the first that does not, or to the last snapshot".into());
                let end = Expr::Call(Function::Coalesce, vec![self.slot(self.sheet.history.until), self.time()]);
                of(Expr::Call(Function::DaysBetween, vec![self.time(), end]), Aggregate::Sum)
            }
            DateCount => date(Aggregate::CountDistinct),
            First => date(Aggregate::Min),
            Last => date(Aggregate::Max),
            Span if self.spans_years() => date(Aggregate::Max).arithmetic(Operator::Subtract, date(Aggregate::Min)),
            Span => Expr::Call(Function::DaysBetween, vec![date(Aggregate::Min), date(Aggregate::Max)]),
            _ if self.reading.sketch.course == Course::Whether && self.reading.sketch.lean != Lean::Level => {
                of(self.height(self.reading.field, self.slot(self.reading.field)), Aggregate::Max)
            }
            _ => field(Aggregate::Max),
        }
    }

    fn spans_years(&self) -> bool {
        self.sheet.is(Layout::Events) || self.grain() == Grain::Year
    }

    pub(super) fn in_unit(&self, program: Program) -> Program {
        use Quantity::*;
        let column = self.reading.field.map(|field| &self.sheet.table().columns[field]);
        match (self.reading.sketch.quantity, column) {
            (Share | ShareOf, _) => program.measured_in(Unit::Percent, 1.0),
            (Span, _) if self.spans_years() => program.measured_in(Unit::Other("years".into()), 1.0),
            (Days | Span, _) => program.measured_in(Unit::Other("days".into()), 1.0),
            (Distinct | Ratio | Product | Place | Changes | ChangedWhen, _) | (_, None) => program,
            (_, Some(column)) => program.measured_in(column.unit.clone(), column.scale),
        }
    }

    fn worded(&self, query: Query, scope: &Scope) -> Program {
        self.in_unit(Program::query(query, format!("{} {}{}", self.quantity_text(), scope.text, self.filter_text())))
    }

    /// The quantity as exactly one value.
    pub(super) fn number(&self, scope: &Scope) -> Lowered<Program> {
        let sketch = self.reading.sketch;
        if matches!(sketch.quantity, Quantity::Share | Quantity::ShareOf) && sketch.course != Course::Trend {
            return self.share(scope);
        }
        let (rows, amount) = self.measured(scope)?;
        Ok(self.worded(rows.select_as(amount(None), "value"), scope))
    }

    /// The part is what the last condition keeps.
    fn share(&self, scope: &Scope) -> Lowered<Program> {
        let mut part = self.reading.clone();
        part.sketch.quantity = if part.sketch.quantity == Quantity::Share { Quantity::Rows } else { Quantity::Sum };
        part.sketch.pick = Pick::Whole;
        let mut whole = part.clone();
        let mut wider = Scope { time: scope.time.clone(), cohort: None, text: scope.text.clone() };
        if matches!(whole.sketch.course, Course::Changed | Course::Left | Course::Unchanged | Course::Moved)
            && whole.when != When::Unsaid
        {
            // Only what is in both snapshots could have changed.
            whole.sketch.course = Course::Kept;
            wider = self.of(&whole).scope()?;
        } else if scope.cohort.is_some() {
            wider.text = "in all".into();
        } else if whole.filters.pop().is_none() {
            whole.sketch.subset = Subset::All;
        }
        Ok(Program::share(self.of(&part).number(scope)?, self.of(&whole).number(&wider)?))
    }

    /// The quantity in one scope: a value, or a list.
    pub(super) fn single(&self, scope: &Scope) -> Lowered<Program> {
        let query = match self.reading.sketch.quantity {
            Quantity::Value => self.lookup(scope)?,
            Quantity::Dates | Quantity::Gone => {
                let dates = self.rows(scope)?.select_as(self.shown(self.time()), "date").distinct();
                dates.sort(Expr::column("date"), Order::Ascending)
            }
            Quantity::Exists => {
                let count = self.number(scope)?;
                let text = format!("whether there is any row {}{}", scope.text, self.filter_text());
                return Ok(Program::compare(Comparison::Greater, count, Program::constant(0.0)).worded(text));
            }
            _ => return self.number(scope),
        };
        Ok(self.worded(query, scope))
    }

    fn lookup(&self, scope: &Scope) -> Lowered<Query> {
        let (rows, field) = (self.listed(scope)?, self.slot(self.reading.field));
        let names_one = self.reading.filters.iter().any(|filter| filter.column() == self.sheet.history.key);
        let lists_things = self.is_keyed() && self.reading.field == self.sheet.label && !names_one;
        Ok(match self.reading.field {
            Some(label) if !self.sheet.names_things(label) => rows.select(field).distinct(),
            // A thing that was renamed is listed once.
            Some(label) if lists_things && self.repeats_things() && rows.rank.is_none() && field != self.key() => {
                rows.group(self.key()).select_as(field.aggregate(Aggregate::Max), self.sheet.name(label))
            }
            _ if lists_things && !self.repeats_things() => rows.select(field),
            _ => rows.select(field).distinct(),
        })
    }
}
