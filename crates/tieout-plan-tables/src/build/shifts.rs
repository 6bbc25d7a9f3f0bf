//! Periods named by their distance from an earlier one: "the year before", "two months later".

use chrono::{Datelike, Months, NaiveDate, TimeDelta};
use tieout_core::Value;

use super::Builder;
use super::conditions::Condition;
use super::periods::part_number;
use super::selections::replaces;
use crate::frame::{DatePart, Field, Filter, Frame, Test};
use crate::proof::{Part, Pool};
use crate::question::{Concept, Mask};

impl Builder<'_> {
    /// The last turn's filters, with their period moved.
    pub(super) fn shifted_filters(&self, pool: &mut Pool<Condition>, last: &Frame) {
        let answered = self.answered_period().map(|period| {
            let rest = last.filters.iter().filter(|old| period.iter().all(|new| !replaces(new.field, old.field)));
            (rest.chain(&period).cloned().collect(), self.implied("from the answered period", 0.0))
        });
        for (filters, from) in std::iter::once((last.filters.clone(), Default::default())).chain(answered) {
            for shift in &self.shifts() {
                if let Some(filters) = self.shifted(&filters, shift.value) {
                    pool.add(filters, (shift.proof + from).covering(self.same_period()));
                }
            }
        }
        self.shifted_days(pool, last);
    }

    /// The words of "the same quarter", which keeping the last turn's period explains.
    pub(super) fn same_period(&self) -> Mask {
        let is_period =
            |word: &str| ["quarter", "month", "week", "day", "year", "period", "window", "span"].contains(&word);
        let says = |at: &usize| self.question.word(*at) == "same" && is_period(self.question.word(at + 1));
        (0..self.question.tokens.len()).find(says).map_or(0, |at| 0b11 << at)
    }

    /// The period that the last turn gave as its answer.
    fn answered_period(&self) -> Option<Condition> {
        let earlier = self.context.earlier.first()?;
        let (field, value) = (*earlier.frame.as_ref()?.show.labels().first()?, earlier.value.as_ref()?);
        let (col, part) = match field {
            Field::Part(col, DatePart::YearMonth) => (col, DatePart::Month),
            Field::Part(col, DatePart::YearQuarter) => (col, DatePart::Quarter),
            _ => {
                return self
                    .calendars()
                    .iter()
                    .any(|it| it.value.year == Some(field))
                    .then(|| vec![Filter::is(field, value.clone())]);
            }
        };
        let (year, rest) = value.as_text()?.split_once('-')?;
        let number = f64::from(part_number(&rest.into())?);
        Some(vec![
            Filter::is(Field::Part(col, DatePart::Year), year.parse::<i32>().ok()?),
            Filter::is(Field::Part(col, part), number),
        ])
    }

    /// The period that the last turn asked about, and the one that it answered with.
    pub(super) fn earlier_periods(&self) -> Pool<Condition> {
        let mut pool = Pool::default();
        let is_period = |filter: &&Filter| {
            let in_time =
                filter.field.col().is_some_and(|col| self.schema.grain(col).is_some() || self.schema.is_timeline(col));
            in_time && matches!(filter.test, Test::OneOf(_) | Test::Between(..))
        };
        let asked: Condition =
            self.context.last().iter().flat_map(|last| &last.filters).filter(is_period).cloned().collect();
        for (index, period) in [Some(asked), self.answered_period()].into_iter().enumerate() {
            if let Some(period) = period.filter(|period| !period.is_empty()) {
                pool.add(period, self.implied_of("earlier period", None, index, 0.05));
            }
        }
        pool
    }

    /// "the next day", "a week earlier".
    fn shifted_days(&self, pool: &mut Pool<Condition>, last: &Frame) {
        for calendar in self.calendars().iter().map(|part| part.value) {
            let fields = [calendar.year, calendar.month, calendar.day];
            let named = |field: Option<Field>| {
                last.filters.iter().find_map(|filter| match &filter.test {
                    Test::OneOf(values) if Some(filter.field) == field => {
                        values[0].as_number().map(|number| number as u32)
                    }
                    _ => None,
                })
            };
            let [year, Some(month), Some(day)] = fields.map(named) else { continue };
            let year = year.map(|year| year as i32).or(self.years_of(&calendar).map(|(_, last)| last));
            let Some(date) = year.and_then(|year| NaiveDate::from_ymd_opt(year, month, day)) else { continue };
            for shift in &self.steps(&[(Concept::Day, 1), (Concept::Week, 7)]) {
                let moved = date + TimeDelta::days(shift.value.into());
                let parts = fields.into_iter().zip([moved.year(), moved.month() as i32, moved.day() as i32]);
                let rest = last.filters.iter().filter(|filter| !fields.contains(&Some(filter.field))).cloned();
                pool.add(
                    rest.chain(parts.filter_map(|(field, part)| Some(Filter::is(field?, part)))).collect(),
                    shift.proof,
                );
            }
        }
    }

    /// Steps back or on in time, in months: "the year before", "two months later".
    pub(super) fn shifts(&self) -> Pool<i32> {
        let mut pool =
            self.steps(&[(Concept::Year, 12), (Concept::Quarter, 3), (Concept::Month, 1), (Concept::Decade, 120)]);
        // "the one before", "the following summer".
        for (concept, direction) in [(Concept::Previous, -1), (Concept::Next, 1)] {
            for cue in self
                .question
                .cues(concept)
                .filter(|cue| self.question.weight(cue.tokens) > 0.5 && self.context.last().is_some())
                .take(1)
            {
                for months in [12, 6, 3, 1] {
                    pool.add(
                        direction * months,
                        self.cue("shift", cue) + self.implied_of("shift unit", None, months as usize, 0.3),
                    );
                }
            }
        }
        pool
    }

    /// `units` gives the length of each unit of time that may be named.
    fn steps(&self, units: &[(Concept, i32)]) -> Pool<i32> {
        let mut pool = Pool::default();
        let count = self
            .question
            .numbers
            .iter()
            .find(|number| number.value.fract() == 0.0 && (1.0..100.0).contains(&number.value));
        for (concept, direction) in [(Concept::Previous, -1), (Concept::Next, 1)] {
            for cue in self.question.cues(concept) {
                for &(unit, months) in units {
                    let near =
                        self.question.cues(unit).find(|unit| crate::question::distance(unit.tokens, cue.tokens) <= 1);
                    let Some(unit) = near else { continue };
                    let proof = self.cue("shift", cue) + self.cue("shift unit", unit);
                    pool.add(direction * months, proof);
                    if let Some(count) = count {
                        let said = self.literal("shift count", crate::question::mask(&count.span), None, "");
                        pool.add(direction * months * count.value as i32, proof + said);
                    }
                }
            }
        }
        pool
    }

    /// The same filters, some months later. `None` unless they name a period that can move by that much.
    pub(super) fn shifted(&self, filters: &[Filter], months: i32) -> Option<Vec<Filter>> {
        let calendars = self.calendars();
        let is_range = |filter: &Filter| {
            matches!(filter.test, Test::Between(..))
                && calendars.iter().any(|calendar| calendar.value.col() == filter.field.col())
        };
        if let Some(at) = filters.iter().position(is_range)
            && let Test::Between(first, last) = &filters[at].test
            && let Some((first, last)) = months_later(first, months).zip(months_later(last, months))
        {
            let mut moved = filters.to_vec();
            moved[at].test = Test::Between(first, last);
            return Some(moved);
        }
        let named = |field: Option<Field>| {
            filters.iter().enumerate().find_map(|(at, filter)| match &filter.test {
                Test::OneOf(values) if Some(filter.field) == field && values.len() == 1 => Some((at, &values[0])),
                _ => None,
            })
        };
        calendars.iter().find_map(|Part { value: calendar, .. }| {
            let year = named(calendar.year).and_then(|(at, value)| Some((at, value.as_number()? as i32)));
            let finer = named(calendar.month).map(|part| (part, 1)).or(named(calendar.quarter).map(|part| (part, 3)));
            let mut moved = filters.to_vec();
            let years = match finer {
                Some(((at, value), length)) if months % length == 0 => {
                    let start = (part_number(value)? as i32 - 1) * length + months;
                    let part = (start.rem_euclid(12) / length + 1) as u32;
                    moved[at].test = Test::OneOf(self.part_values(moved[at].field, part..=part));
                    start.div_euclid(12)
                }
                None if months % 12 == 0 => months / 12,
                _ => return None,
            };
            match year {
                Some((at, year)) => moved[at].test = Test::OneOf(vec![Value::from(year + years)]),
                None if years != 0 || finer.is_none() => return None,
                None => {}
            }
            Some(moved)
        })
    }
}

/// A date some months later. The end of a month stays the end of one.
fn months_later(value: &Value, months: i32) -> Option<Value> {
    if let Some(year) = value.as_number() {
        return (months % 12 == 0 && year > 1000.0).then(|| (year + f64::from(months / 12)).into());
    }
    let (day, count) = (value.as_date()?, Months::new(months.unsigned_abs()));
    let moved = |day: NaiveDate| if months < 0 { day.checked_sub_months(count) } else { day.checked_add_months(count) };
    Some(if day.succ_opt()?.day() == 1 { moved(day.succ_opt()?)?.pred_opt()? } else { moved(day)? }.into())
}
