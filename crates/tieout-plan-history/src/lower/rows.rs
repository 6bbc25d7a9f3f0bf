//! The rows that a reading is about.

use tieout_core::program::{Aggregate, Comparison, Expr, Order, Query, Relation, Window};
use tieout_core::{Layout, Value};

use super::dates::Moment;
use super::{Lowered, Lowering};
use crate::reading::{Choice, Filter, Reading, Test, When};
use crate::sheet::Sheet;
use crate::sketch::{Course, Lean, Pick, Quantity, Subset};

/// The name of the computed rank, in the relation that has one.
pub(super) const PLACE: &str = "place in snapshot";

/// Which snapshots a quantity is taken from, and which of their things.
pub(super) struct Scope {
    pub time: Option<Expr>,
    /// A condition on the key that compares snapshots.
    pub cohort: Option<Expr>,
    pub text: String,
}

impl Scope {
    pub fn of(time: Expr, text: String) -> Scope {
        Scope { time: Some(time), cohort: None, text }
    }

    pub fn at(moment: &Moment) -> Scope {
        Scope::of(moment.condition.clone(), format!("in {}", moment.text))
    }
}

/// The column whose values a later turn means by "it" or "those".
pub(crate) fn member_column(sheet: &Sheet, reading: &Reading) -> Option<usize> {
    let sketch = reading.sketch;
    let tested = |column: usize| if sheet.names_things(column) { sheet.history.key } else { Some(column) };
    let names_one = reading
        .filters
        .iter()
        .flat_map(Filter::choices)
        .any(|choice| sheet.calls_rows(choice.column) && !matches!(choice.test, Test::Answer(_)));
    match (sketch.quantity, reading.field) {
        _ if sketch.pick.is_grouped() => tested(reading.by.filter(|_| sketch.pick != Pick::Each)?),
        _ if sketch.pick == Pick::Which => reading.filters[reading.contrast()?].column(),
        _ if sketch.pick != Pick::Whole || sketch.course.is_move() || sketch.course.is_series() => None,
        (Quantity::Value | Quantity::Before | Quantity::After, Some(field)) if sheet.classes[field].is_text() => {
            tested(field)
        }
        (Quantity::Rows | Quantity::Share | Quantity::Extreme, _) if !names_one => sheet.history.key,
        _ => None,
    }
}

impl Lowering<'_> {
    pub(super) fn scope(&self) -> Lowered<Scope> {
        match self.reading.sketch.course {
            Course::At | Course::Debut => Ok(Scope::at(&self.at()?)),
            course if course.is_cohort() => self.cohort(),
            _ => self.stretch().map(|stretch| Scope { time: stretch.condition, cohort: None, text: stretch.text }),
        }
    }

    /// The columns that an inner query must pass on.
    pub(super) fn needed_columns(&self) -> Vec<usize> {
        let history = &self.sheet.history;
        let clock = [Some(history.time), history.until, history.key, self.sheet.label];
        let mut columns: Vec<usize> = self.reading.columns().chain(clock.into_iter().flatten()).collect();
        columns.sort_unstable();
        columns.dedup();
        columns
    }

    fn best_first(&self, column: Option<usize>) -> Order {
        if self.sheet.is_rank(column) { Order::Ascending } else { Order::Descending }
    }

    /// The table, with each row's rank in its snapshot where the reading needs one.
    fn relation(&self) -> Lowered<Query> {
        let (reading, history) = (self.reading, &self.sheet.history);
        let table = Query::table(&history.table);
        let (by, order) = match reading.sketch.subset {
            // In "the lowest of the top ten" the leaning belongs to the pick.
            Subset::Leading if matches!(reading.sketch.pick, Pick::Top | Pick::TopValue) => {
                (reading.on, self.best_first(reading.on))
            }
            Subset::Leading => (reading.on, self.order(self.sheet.is_rank(reading.on))),
            _ if reading.sketch.quantity != Quantity::Place => return Ok(table),
            _ => (reading.field, self.best_first(reading.field)),
        };
        let mut inner =
            self.needed_columns().into_iter().fold(table, |query, column| query.select(self.column(column)));
        let (by, within) = (self.slot(by), vec![self.time()]);
        if reading.sketch.subset == Subset::Leading {
            inner = self.ranked(inner, by, order);
            inner.rank.iter_mut().for_each(|rank| rank.within = within.clone());
        } else {
            // "Its rank in Europe" is among the rows of Europe.
            for filter in reading.filters.iter().filter(|filter| filter.column() != history.key) {
                inner = inner.filter(self.condition(filter)?);
            }
            let place = Expr::Window { function: Window::Rank, within, order: vec![(by.clone(), order)] };
            inner = inner.filter(by.is_present()).select_as(place, PLACE);
        }
        Ok(Query::over(inner.named("ranked")))
    }

    /// The rows in scope that meet these filters.
    pub(super) fn rows_where<'f>(
        &self,
        scope: &Scope,
        filters: impl IntoIterator<Item = &'f Filter>,
    ) -> Lowered<Query> {
        let mut query = self.relation()?;
        for filter in filters {
            query = query.filter(self.condition(filter)?);
        }
        let mut query = self.turnover(query);
        query.filters.splice(0..0, scope.time.iter().cloned());
        query.filters.extend(scope.cohort.iter().cloned());
        Ok(query)
    }

    pub(super) fn rows(&self, scope: &Scope) -> Lowered<Query> {
        let (reading, pair) = (self.reading, self.reading.contrast());
        match reading.sketch.subset {
            Subset::Beyond => return self.beyond(scope),
            Subset::Without => {
                let having = self.rows_where(scope, &reading.filters)?.select(self.time());
                return Ok(self.rows_where(scope, [])?.filter(self.time().among(having).negated()));
            }
            _ => {}
        }
        let is_switch = |at: usize| reading.sketch.course == Course::Switched && Some(at) == pair;
        let filters = reading.filters.iter().enumerate().filter(|(at, _)| !is_switch(*at)).map(|(_, filter)| filter);
        let mut rows = self.rows_where(scope, filters)?;
        if let (Subset::AllOf, Some(pair)) = (reading.sketch.subset, pair) {
            let subject = match reading.sketch.quantity {
                Quantity::Value | Quantity::Distinct => self.slot(reading.field),
                Quantity::Rows => self.key(),
                _ => self.time(),
            };
            for choice in reading.filters[pair].choices() {
                let having = self.rows_where(scope, &reading.of_one(pair, choice).filters)?;
                rows = rows.filter(subject.clone().among(having.select(subject.clone())));
            }
        }
        Ok(rows)
    }

    /// The rows past the named thing's value, or else past the mean of their snapshot.
    fn beyond(&self, scope: &Scope) -> Lowered<Query> {
        let is_mark = |filter: &&Filter| filter.column().is_some_and(|column| self.sheet.picks_one(column));
        let (marks, others): (Vec<_>, Vec<_>) = self.reading.filters.iter().partition(is_mark);
        let on = self.slot(self.reading.on);
        let mark = self.rows_where(scope, marks)?.select(on.clone().aggregate(Aggregate::Mean)).single();
        let is_higher = self.order(self.sheet.is_rank(self.reading.on)) == Order::Descending;
        Ok(self
            .rows_where(scope, others)?
            .filter(on.compare(if is_higher { Comparison::Greater } else { Comparison::Less }, mark)))
    }

    /// What comes, goes or stays: the thing, or a value of the field.
    fn member(&self) -> Expr {
        if self.is_of_field() { self.slot(self.reading.field) } else { self.key() }
    }

    /// Under a joined key, "which codes are new" is about codes and not about rows.
    fn is_of_field(&self) -> bool {
        let sketch = self.reading.sketch;
        let comes_or_goes = matches!(sketch.course, Course::Added | Course::Dropped | Course::Kept | Course::Always);
        sketch.subset == Subset::OfField
            || comes_or_goes && self.reading.field.is_some_and(|field| self.sheet.key_parts.contains(&field))
    }

    pub(super) fn condition(&self, filter: &Filter) -> Lowered<Expr> {
        let tests = |choices: &[Choice]| choices.iter().map(|choice| self.test(choice)).collect::<Lowered<Vec<_>>>();
        Ok(match filter {
            Filter::Is { choices, negated } => {
                let mut tests = tests(choices)?;
                let any = if tests.len() == 1 { tests.remove(0) } else { Expr::Any(tests) };
                if *negated { any.negated() } else { any }
            }
            Filter::Bound { column, comparison, value: Value::Null } => {
                let is_filled = self.column(*column).is_present();
                if *comparison == Comparison::Equal {
                    Expr::IsMissing(Box::new(self.column(*column)))
                } else {
                    is_filled
                }
            }
            Filter::Bound { column, comparison, value } => {
                self.column(*column).compare(*comparison, Expr::Literal(value.clone()))
            }
            Filter::While(choices) => {
                let others = Query { filters: tests(choices)?, ..Query::table(&self.sheet.history.table) };
                self.time().among(others.select(self.time()))
            }
        })
    }

    pub(super) fn test(&self, choice: &Choice) -> Lowered<Expr> {
        let column = self.column(choice.column);
        Ok(match &choice.test {
            Test::OneOf(values) => column.one_of(values.to_vec()),
            Test::Contains(text) => Expr::Contains(Box::new(column), text.to_string()),
            Test::Answer(earlier) => column.among(self.of(earlier).members(choice.column)?),
        })
    }

    /// What this reading found, as values of a column.
    fn members(&self, column: usize) -> Lowered<Query> {
        Ok(match self.reading.sketch.quantity {
            _ if self.reading.sketch.pick.is_grouped() => self.picked_groups()?.0.select(Expr::column("key")),
            _ if self.reading.sketch.pick == Pick::Which => {
                let mut top = Reading { by: Some(column), when: self.shared_when(), ..self.reading.clone() };
                top.sketch.pick = Pick::Top;
                self.of(&top).members(column)?
            }
            Quantity::Before | Quantity::After => self.neighbours()?.select(self.column(column)),
            Quantity::Extreme => {
                let rows = self.rows(&self.scope()?)?;
                rows.top(1, self.slot(self.reading.field), self.ranking()).select(self.column(column))
            }
            _ => self.listed(&self.scope()?)?.select(self.column(column)),
        })
    }

    fn cohort(&self) -> Lowered<Scope> {
        let (reading, key) = (self.reading, self.member());
        let course = reading.sketch.course;
        let is_open = reading.when == When::Unsaid;
        if course == Course::Always
            || is_open && matches!(course, Course::Switched | Course::Changed | Course::Unchanged)
        {
            return self.cohort_over_time();
        }
        let (start, end) = self.ends()?;
        // A bound holds at both ends ("passed 100"); a category describes what came or went where it is found.
        let holds_twice = self.is_of_field() || course == Course::Kept;
        let bounds = || reading.filters.iter().filter(|filter| matches!(filter, Filter::Bound { .. }) || holds_twice);
        let present = |moment: &Moment| {
            let rows = self.rows_where(&Scope::at(moment), bounds())?;
            Ok(key.clone().among(rows.filter(key.clone().is_present()).select(key.clone())))
        };
        let compared = |comparison| {
            let on = self.slot(reading.on);
            let on = if course == Course::Moved { self.height(reading.on, on) } else { on };
            let at = |moment: &Moment| on.clone().when(moment.condition.clone()).aggregate(Aggregate::Max);
            let both = self.time().one_of(vec![start.date.into(), end.date.into()]);
            let things = Query::table(&self.sheet.history.table).filter(both).group(key.clone());
            key.clone().among(things.having(at(&end).compare(comparison, at(&start))).select(key.clone()))
        };
        let rises = (reading.sketch.lean == Lean::Up) != self.sheet.is_rank(reading.on);
        let (moment, cohort) = match course {
            Course::Added => (&end, present(&start)?.negated()),
            Course::Dropped => (&start, present(&end)?.negated()),
            Course::Kept if matches!(reading.sketch.quantity, Quantity::Share | Quantity::ShareOf) => {
                (&start, present(&end)?)
            }
            Course::Kept => (&end, present(&start)?),
            Course::Changed => (&end, compared(Comparison::NotEqual)),
            Course::Left => (&start, compared(Comparison::NotEqual)),
            Course::Unchanged => (&end, compared(Comparison::Equal)),
            Course::Moved => (&end, compared(if rises { Comparison::Greater } else { Comparison::Less })),
            _ => {
                let [from, to] = self.switch()?;
                let had = |moment: &Moment, value: Expr| {
                    let rows = Query::table(&self.sheet.history.table).filter(moment.condition.clone()).filter(value);
                    key.clone().among(rows.select(key.clone()))
                };
                (&end, Expr::All(vec![had(&start, from), to]))
            }
        };
        let text = format!("{} between {} and {}", self.cohort_text(), start.text, end.text);
        Ok(Scope { time: Some(moment.condition.clone()), cohort: Some(cohort), text })
    }

    /// The conditions for the earlier and the later value of a switch.
    fn switch(&self) -> Lowered<[Expr; 2]> {
        match self.reading.contrast().map(|at| self.reading.filters[at].choices()) {
            Some([from, to]) => Ok([self.test(from)?, self.test(to)?]),
            _ => Ok([(); 2].map(|()| Expr::Literal(Value::Bool(false)))),
        }
    }

    fn cohort_over_time(&self) -> Lowered<Scope> {
        let (stretch, key) = (self.stretch()?, self.member());
        let range = Scope { time: stretch.condition, cohort: None, text: String::new() };
        let values = || self.slot(self.reading.on).aggregate(Aggregate::CountDistinct);
        let unfiltered = || self.rows_where(&range, &[]);
        let (rows, test) = match self.reading.sketch.course {
            Course::Always => {
                let count = self.time().aggregate(Aggregate::CountDistinct);
                (self.rows_where(&range, &self.reading.filters)?, count.is(stretch.dates.len() as f64))
            }
            Course::Changed => (unfiltered()?, values().compare(Comparison::Greater, Expr::literal(1))),
            Course::Unchanged => (unfiltered()?, values().is(1)),
            _ => {
                let [from, to] = self.switch()?;
                let (first, last) =
                    (self.time().when(from).aggregate(Aggregate::Min), self.time().when(to).aggregate(Aggregate::Max));
                (unfiltered()?, first.compare(Comparison::Less, last))
            }
        };
        let cohort = key.clone().among(rows.group(key.clone()).having(test).select(key));
        let time = match (self.reading.sketch.course, stretch.dates.last()) {
            (Course::Always, Some(last)) => Some(self.time().is(*last)),
            _ => range.time,
        };
        Ok(Scope { time, cohort: Some(cohort), text: format!("{} {}", self.cohort_text(), stretch.text) })
    }

    /// Whether a thing may have several rows in scope.
    pub(super) fn repeats_things(&self) -> bool {
        let (course, is_open) = (self.reading.sketch.course, self.reading.when == When::Unsaid);
        let pools = course == Course::Pooled
            || is_open && matches!(course, Course::Switched | Course::Changed | Course::Unchanged);
        self.sheet.is(Layout::Holders) || pools && self.is_keyed()
    }

    /// The rows whose field a lookup gives.
    pub(super) fn listed(&self, scope: &Scope) -> Lowered<Query> {
        let mut rows = self.rows(scope)?;
        if let Some(field) = self.reading.field {
            rows = rows.filter(self.column(field).is_present());
        }
        if self.reading.sketch.subset == Subset::AtPeak {
            rows = rows.top(
                1,
                self.height(self.reading.on, self.slot(self.reading.on)),
                self.order(self.sheet.is_rank(self.reading.on)),
            );
        }
        Ok(rows)
    }
}

pub(super) fn over(query: Query, name: &str) -> Query {
    Query::over(Relation::Query { query: Box::new(query), alias: name.into() })
}
