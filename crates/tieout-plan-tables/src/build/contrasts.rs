//! One metric under two filters: two values of a column, or two periods.

use std::sync::Arc;

use tieout_core::Value;
use tieout_lang::rank::Key;

use super::Builder;
use super::combinations::{is_ordered, name};
use super::conditions::Condition;
use super::metrics::{Metrics, said_pairs};
use crate::frame::{Combination, Field, Filter, Metric, Pick, Test};
use crate::proof::{Part, Pool, Proof};
use crate::question::{Concept, mask};

impl Builder<'_> {
    /// Pairs of filters on one field, with whether they are periods, of which the first is the later.
    fn rivals(&self, conditions: &Pool<Condition>) -> Pool<(Condition, Condition, bool)> {
        let mut pool = Pool::default();
        let calendars = self.calendars();
        let is_period = |condition: &Condition| calendars.iter().any(|c| c.value.col() == condition[0].field.col());
        let is_point = |part: &&Part<Condition>| {
            part.value
                .iter()
                .all(|f| matches!(f.test, Test::OneOf(_) | Test::Between(..) | Test::Compare(..) | Test::NoneOf(_)))
        };
        let points = Pool(conditions.iter().filter(is_point).take(24).cloned().collect());
        for (a, b) in said_pairs(&points) {
            let alike = a.value[0].field == b.value[0].field
                || is_period(&a.value) && a.value[0].field.col() == b.value[0].field.col();
            // A period is compared with another like it, not with an open range.
            let is_open = |condition: &Condition| {
                condition.iter().any(|filter| !matches!(filter.test, Test::OneOf(_) | Test::Between(..)))
            };
            if alike && a.value != b.value && !(is_period(&a.value) && is_open(&a.value) != is_open(&b.value)) {
                let (a_value, b_value) = (with_shared_year(&a.value, &b.value), with_shared_year(&b.value, &a.value));
                let proof = a.proof + b.proof + self.cued_or_implied("contrast", &[Concept::Between], 0.0);
                if is_period(&a.value) && starts(&a_value) < starts(&b_value) {
                    pool.add((b_value, a_value, true), proof + self.implied("later said last", 0.0));
                } else {
                    pool.add((a_value, b_value, is_period(&a.value)), proof);
                }
            }
        }
        let earlier = self.earlier_periods();
        for (before, now) in earlier.iter().flat_map(|before| points.iter().map(move |now| (before, now))) {
            if is_period(&now.value)
                && before.value[0].field.col() == now.value[0].field.col()
                && before.value != now.value
            {
                let mut sides = [with_shared_year(&now.value, &before.value), before.value.clone()];
                sides.sort_by_key(starts);
                let [first, second] = sides;
                pool.add(
                    (second, first, true),
                    before.proof + now.proof + self.cued_or_implied("contrast", &[Concept::Between], 0.0),
                );
            }
        }
        for (answer, other) in
            self.last_answer().iter().flat_map(|answer| points.iter().map(move |other| (answer, other)))
        {
            if answer.value[0].field == other.value[0].field {
                pool.add((answer.value.clone(), other.value.clone(), false), answer.proof + other.proof);
            }
        }
        for point in points.iter().chain(&earlier) {
            let (filters, proof) = (&point.value, point.proof);
            if let Some(other) = self.other_side(&filters[0]).filter(|_| filters.len() == 1) {
                pool.add(
                    (filters.clone(), vec![other], false),
                    proof + self.cued_or_implied("against the rest", &[Concept::Rest, Concept::Not], 0.5),
                );
            }
            let mut shifts = self.shifts();
            for (index, months) in [-12, -3, -1].into_iter().enumerate() {
                shifts.add(months, self.implied_of("against the period before", None, index, 0.3));
            }
            for shift in shifts.iter().filter(|_| is_period(filters)) {
                match self.shifted(filters, shift.value) {
                    Some(before) if shift.value < 0 => pool.add((filters.clone(), before, true), proof + shift.proof),
                    Some(after) => pool.add((after, filters.clone(), true), proof + shift.proof),
                    None => {}
                }
            }
        }
        self.whole_span(&mut pool, &calendars, &points);
        pool.best_distinct(14, 1, |proof| self.score(proof))
    }

    /// The things that the last turn picked out.
    pub(super) fn last_answer(&self) -> Pool<Condition> {
        let mut pool = Pool::default();
        if let Some(answer) =
            self.context.frames().next().filter(|last| last.pick != Pick::All).and_then(|last| self.answer_filter(last))
        {
            pool.add(vec![answer], self.cued_or_implied("the answer", &[Concept::Refer], 0.1));
        }
        pool.absorb(self.winner());
        pool
    }

    /// The table's last year against its first, or against a year that the question starts from.
    fn whole_span(
        &self,
        pool: &mut Pool<(Condition, Condition, bool)>,
        calendars: &Pool<super::periods::Calendar>,
        points: &Pool<Condition>,
    ) {
        for calendar in calendars.iter().take(1) {
            let (Some(field), Some((first, last))) = (calendar.value.year, self.years_of(&calendar.value)) else {
                continue;
            };
            let latest = vec![Filter::is(field, last)];
            let ends = self
                .question
                .cues(Concept::First)
                .chain(self.question.cues(Concept::Last))
                .fold(0, |all, cue| all | cue.tokens);
            pool.add(
                (latest.clone(), vec![Filter::is(field, first)], true),
                self.implied("whole span", 0.5).covering(ends),
            );
            for range in
                self.context.last().iter().flat_map(|last| &last.filters).filter(|filter| filter.field == field)
            {
                if let Test::Between(first, last) = &range.test {
                    let [first, last] = [first, last].map(|year| vec![Filter::is(field, year.clone())]);
                    pool.add((last, first, true), self.implied("earlier span", 0.1).covering(ends));
                }
            }
            let spans = self
                .question
                .numbers
                .iter()
                .filter(|n| self.question.cue_after(Concept::Year, mask(&n.span), 1).is_some() && n.value < 100.0);
            for span in spans.take(1) {
                let said = self.literal("years of growth", mask(&span.span), None, "")
                    + self.cued_or_implied("span's unit", &[Concept::Year], 0.0);
                let ends = points.iter().filter(|point| point.value.len() == 1 && point.value[0].field == field);
                for (end, proof) in
                    ends.map(|point| (&point.value, point.proof)).chain([(&latest, Proof::default().costing(0.2))])
                {
                    if let Some(start) = self.shifted(end, -12 * span.value as i32) {
                        pool.add((end.clone(), start, true), said + proof);
                    }
                }
            }
            for point in points
                .iter()
                .filter(|point| point.value.len() == 1 && point.value[0].field == field && point.value != latest)
            {
                for cue in self.cued("until the latest", Concept::Since).take(1) {
                    pool.add((latest.clone(), point.value.clone(), true), point.proof + cue);
                }
            }
        }
    }

    fn other_side(&self, filter: &Filter) -> Option<Filter> {
        filter.negated().filter(|_| filter.field.col().is_some_and(|col| !self.schema.is_timeline(col)))
    }

    /// One metric under two filters: "Germany minus France", "growth from 2013 to 2014".
    pub(super) fn contrasts(
        &self,
        plain: &Metrics,
        conditions: &Pool<Condition>,
        operations: &Pool<Combination>,
    ) -> Metrics {
        let mut plans = Pool::default();
        let rivals = if operations.0.is_empty() { Pool::default() } else { self.rivals(conditions) };
        for (rival, operation) in
            rivals.iter().flat_map(|rival| operations.iter().map(move |operation| (rival, operation)))
        {
            let (first, second, in_time) = &rival.value;
            let combination = match operation.value {
                Combination::Sum | Combination::Product => continue,
                Combination::Share if *in_time && operation.proof.covered == 0 => continue,
                Combination::Cagr(_) => match years_between(first, second).filter(|_| *in_time) {
                    Some(years) => Combination::Cagr(years),
                    None => continue,
                },
                other => other,
            };
            for swapped in [false, true].into_iter().filter(|swapped| !swapped || is_ordered(combination)) {
                let detail = Key::of(name(combination)).and(*in_time).and(swapped);
                let order = self.implied_of("contrast order", None, detail, if swapped { 0.15 } else { 0.0 });
                let sides = if swapped { (second, first) } else { (first, second) };
                plans.add((combination, sides), rival.proof + operation.proof + order);
            }
        }
        let mut pool = Pool::default();
        for Part { value: (combination, (a, b)), proof } in &plans.best_distinct(32, 1, |proof| self.score(proof)) {
            let is_other = |metric: &&Part<Arc<Metric>>| {
                metric.value.field().is_none_or(|field| field.col() != a[0].field.col())
                    && metric.value.conditions().iter().all(|own| own.field != a[0].field)
            };
            for metric in plain.iter().filter(is_other).take(14) {
                let side = |filters| Metric::within(filters, &metric.value);
                pool.add_with(*proof + metric.proof, || Metric::combine(*combination, &side(a), &side(b)));
            }
        }
        for operation in operations.iter().filter(|o| matches!(o.value, Combination::Difference | Combination::Growth))
        {
            for metric in plain.iter().take(11) {
                let proof = operation.proof + metric.proof + self.implied("step", 0.2);
                pool.add_with(proof, || Arc::new(Metric::Step(operation.value, metric.value.clone())));
            }
        }
        pool
    }
}

/// The first value that each filter admits, which orders periods.
fn starts(condition: &Condition) -> Vec<Value> {
    let start = |filter: &Filter| match &filter.test {
        Test::OneOf(values) => values
            .first()
            .map(|value| super::periods::part_number(value).map_or(value.clone(), |n| f64::from(n).into())),
        Test::Between(start, _) | Test::Compare(_, start) => Some(start.clone()),
        _ => None,
    };
    condition.iter().filter_map(start).collect()
}

/// "March 2024 against April": the second is in the first one's year.
fn with_shared_year(own: &Condition, other: &Condition) -> Condition {
    let lent = (other.len() > own.len() && other[0].field != own[0].field).then(|| other[0].clone());
    lent.into_iter().chain(own.iter().cloned()).collect()
}

pub fn years_between(later: &[Filter], earlier: &[Filter]) -> Option<u32> {
    let year = |filters: &[Filter]| {
        filters.iter().find_map(|filter| match (&filter.field, &filter.test) {
            (Field::Column(_) | Field::Part(..), Test::OneOf(values)) => {
                values[0].as_number().filter(|year| (1000.0..2200.0).contains(year))
            }
            _ => None,
        })
    };
    Some(year(later)? - year(earlier)?).filter(|years| *years >= 1.0).map(|years| years as u32)
}
