//! Readings that walk along the snapshots: series, peaks, changes, predecessors and successors.

use chrono::NaiveDate;
use tieout_core::program::{Aggregate, Comparison, Expr, Function, Operator, Order, Query, Window};
use tieout_core::{Layout, Program};

use super::rows::{Scope, over};
use super::{Lowered, Lowering};
use crate::link::period_around;
use crate::reading::{Filter, When};
use crate::sketch::{Course, Lean, Pick, Quantity, Sketch, Subset};

fn previous(value: Expr, within: Vec<Expr>, time: Expr) -> Expr {
    Expr::Window { function: Window::Previous(Box::new(value)), within, order: vec![(time, Order::Ascending)] }
}

impl Lowering<'_> {
    /// The snapshots of a series. Asked for by year or month, each period is its last snapshot.
    fn points(&self) -> Lowered<Scope> {
        let stretch = self.stretch()?;
        let period = |date: &NaiveDate| period_around(*date, self.grain());
        let lasts: Vec<_> = stretch.dates.chunk_by(|a, b| period(a) == period(b)).filter_map(<[_]>::last).collect();
        let is_thinned =
            matches!(self.reading.sketch.course, Course::Series | Course::Steps) && lasts.len() < stretch.dates.len();
        let has_gaps = self.reading.when == When::Unsaid && stretch.dates.len() < self.sheet.history.dates.len();
        if self.sheet.is(Layout::Events) || !(is_thinned || has_gaps) {
            return Ok(Scope { time: stretch.condition, cohort: None, text: stretch.text });
        }
        let dates = if is_thinned { lasts } else { stretch.dates.iter().collect() };
        Ok(Scope::of(self.time().one_of(dates.into_iter().map(|date| (*date).into()).collect()), stretch.text))
    }

    /// Each snapshot's `date` and `value`. Where two things are contrasted, the value is the first less the second.
    fn values_by_date(&self, scope: &Scope) -> Lowered<Query> {
        let sketch = self.reading.sketch;
        if sketch.quantity == Quantity::Value && sketch.course == Course::Series && sketch.pick == Pick::Whole {
            return Ok(self
                .listed(scope)?
                .select_as(self.time(), "date")
                .select_as(self.slot(self.reading.field), "value"));
        }
        let (rows, amount) = self.measured(scope)?;
        let pair =
            self.reading.contrast().filter(|_| sketch.pick.is_contrast()).map(|at| self.reading.filters[at].choices());
        let value = match pair {
            Some([first, second]) => {
                let gap =
                    amount(Some(&self.test(first)?)).arithmetic(Operator::Subtract, amount(Some(&self.test(second)?)));
                if sketch.pick == Pick::Gap { gap.call(Function::Abs) } else { gap }
            }
            _ => amount(None),
        };
        Ok(rows.group(self.time()).select_as(self.time(), "date").select_as(value, "value"))
    }

    pub(super) fn series(&self) -> Lowered<Program> {
        let (scope, Sketch { course, pick, .. }) = (self.points()?, self.reading.sketch);
        let (date, value) = (Expr::column("date"), Expr::column("value"));
        let mut points = over(self.values_by_date(&scope)?, "series").filter(value.clone().is_present());
        let mut order = self.order(self.is_rank() && pick != Pick::Gap);
        if course.takes_steps() {
            let before = previous(value.clone(), Vec::new(), date.clone());
            let (late, early) = if self.counts_down() { (before, value.clone()) } else { (value.clone(), before) };
            points = over(
                points.select(date.clone()).select_as(late.arithmetic(Operator::Subtract, early), "value"),
                "steps",
            );
            (points, order) = (points.filter(value.clone().is_present()), Order::Descending);
        }
        if course.tests_snapshots() {
            let (comparison, bound) =
                if pick == Pick::Exceeds && self.counts_down() { (Comparison::Less, 0.0) } else { self.bound() };
            points = points.filter(value.clone().compare(comparison, Expr::literal(bound)));
        }
        let shown = self.shown(date.clone());
        let query = match course {
            Course::Series | Course::Steps => {
                points.select_as(shown, "when").select(value).sort(date, Order::Ascending)
            }
            Course::Typical => points.select_as(value.aggregate(Aggregate::Mean), "mean"),
            Course::Peak | Course::Step => points.top(1, value.clone(), order).select(value).distinct(),
            Course::Steadily => points
                .select_as(value.aggregate(Aggregate::Min).compare(Comparison::Greater, Expr::literal(0)), "always"),
            Course::Reached => points.top(1, date, Order::Ascending).select_as(shown, "when"),
            Course::Meets => points.select_as(shown, "when").distinct().sort(Expr::column("when"), Order::Ascending),
            Course::MeetCount => points.select_as(Expr::CountRows, "snapshots"),
            _ => points
                .top(1, value, order)
                .select_as(shown, "when")
                .distinct()
                .sort(Expr::column("when"), Order::Ascending),
        };
        let program = Program::query(query, self.series_text(&scope.text));
        let is_amount = !(self.reading.sketch.asks_when() || matches!(course, Course::Steadily | Course::MeetCount));
        Ok(if is_amount { self.in_unit(program) } else { program })
    }

    /// The filters on the field itself, and the rest.
    fn pivots(&self) -> (Vec<&Filter>, Vec<&Filter>) {
        let field = self.reading.field;
        let is_subject = |filter: &Filter| {
            self.is_keyed() && self.reading.filters.len() == 1 && filter.column() == self.sheet.history.key
        };
        let tested =
            if field.is_some_and(|field| self.sheet.names_things(field)) { self.sheet.history.key } else { field };
        self.reading.filters.iter().partition(|filter| filter.column() == tested && !is_subject(filter))
    }

    fn all_dates(&self, filters: &[&Filter]) -> Lowered<Query> {
        let everything = Scope { time: None, cohort: None, text: String::new() };
        Ok(self.rows_where(&everything, filters.iter().copied())?.filter(self.slot(self.reading.field).is_present()))
    }

    pub(super) fn changes(&self) -> Lowered<Program> {
        let (pivots, others) = self.pivots();
        let (field, stretch) = (self.slot(self.reading.field), self.stretch()?);
        let is_of_things = self.is_keyed()
            && self.reading.field != self.sheet.label
            && others.iter().all(|f| f.column() != self.sheet.history.key);
        let before = previous(field.clone(), if is_of_things { vec![self.key()] } else { Vec::new() }, self.time());
        let steps =
            self.all_dates(&others)?.select(self.time()).select(field.clone()).select_as(before, "previous value");
        let comparison = match self.reading.sketch.lean {
            Lean::Level => Comparison::NotEqual,
            _ if self.order(self.sheet.is_rank(self.reading.field)) == Order::Ascending => Comparison::Less,
            _ => Comparison::Greater,
        };
        let [now, then] = [field, Expr::column("previous value")].map(|value| match comparison {
            Comparison::NotEqual => value,
            _ => self.height(self.reading.field, value),
        });
        let mut changes = over(steps, "steps").filter(now.compare(comparison, then));
        let is_span = matches!(self.reading.when, When::Between(..) | When::Pair(..) | When::Since(_))
            && !self.sheet.is_timeline();
        changes.filters.extend(match is_span.then(|| self.ends()) {
            // What the first of two snapshots shows had changed before it.
            Some(Ok((start, end))) => {
                let bound = |comparison, date: NaiveDate| self.time().compare(comparison, Expr::literal(date));
                Some(Expr::All(vec![
                    bound(Comparison::Greater, start.date.min(end.date)),
                    bound(Comparison::AtMost, end.date.max(start.date)),
                ]))
            }
            _ => stretch.condition,
        });
        for pivot in pivots.into_iter().filter(|pivot| pivot.column() == self.reading.field) {
            changes = changes.filter(self.condition(pivot)?);
        }
        if self.reading.sketch.subset == Subset::Latest {
            changes = changes.top(1, self.time(), Order::Descending);
        }
        let query = if self.reading.sketch.quantity == Quantity::Changes {
            changes.select_as(Expr::CountRows, "changes")
        } else {
            self.note("A change is dated by the first snapshot that shows it".into());
            changes.select_as(self.shown(self.time()), "date").distinct().sort(Expr::column("date"), Order::Ascending)
        };
        Ok(Program::query(query, format!("{} {}{}", self.quantity_text(), stretch.text, self.filter_text())))
    }

    /// The rows of the nearest snapshot, before or after, in which the field has another value.
    pub(super) fn neighbours(&self) -> Lowered<Query> {
        let (pivots, others) = self.pivots();
        let (rows, field) = (self.all_dates(&others)?, self.slot(self.reading.field));
        let (pivot_rows, differs) = match pivots.first() {
            Some(pivot) => (rows.clone().filter(self.condition(pivot)?), self.condition(pivot)?.negated()),
            None => {
                let then = rows.clone().filter(self.at()?.condition);
                let value = then.clone().select(field.clone().aggregate(Aggregate::Max)).single();
                (then, field.compare(Comparison::NotEqual, value))
            }
        };
        let since = pivot_rows.select(self.time().aggregate(Aggregate::Min)).single();
        let (side, order) = match self.reading.sketch.quantity {
            Quantity::Before => (Comparison::Less, Order::Descending),
            _ => (Comparison::Greater, Order::Ascending),
        };
        Ok(rows.filter(differs).filter(self.time().compare(side, since)).top(1, self.time(), order))
    }

    pub(super) fn neighbour(&self) -> Lowered<Program> {
        let query = self.neighbours()?.select(self.slot(self.reading.field)).distinct();
        Ok(self.in_unit(Program::query(query, format!("{}{}", self.quantity_text(), self.filter_text()))))
    }
}
