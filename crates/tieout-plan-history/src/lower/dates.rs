//! Chooses the snapshots that a reading's dates stand for, and says how old they are.

use chrono::{Datelike, NaiveDate};
use tieout_core::program::{Comparison, Expr, Function};
use tieout_core::{Grain, Layout, Refusal, RefusalKind, Value};

use super::{Lowered, Lowering};
use crate::link::period_around;
use crate::reading::{Filter, Period, Test, When};
use crate::sketch::{Course, Quantity};

/// One snapshot, or for a list of events one period.
#[derive(Debug, Clone)]
pub(super) struct Moment {
    pub date: NaiveDate,
    pub condition: Expr,
    pub text: String,
}

/// The rows of a range of time.
pub(super) struct Stretch {
    pub condition: Option<Expr>,
    pub dates: Vec<NaiveDate>,
    pub text: String,
}

pub(super) fn lacks(message: impl Into<String>) -> Refusal {
    Refusal { kind: RefusalKind::OutOfScope, message: message.into(), confidence: 1.0 }
}

fn period_text(period: Period) -> String {
    let is = |grain| {
        (period_around(period.first, grain).first, period_around(period.first, grain).last)
            == (period.first, period.last)
    };
    match () {
        _ if period.first >= period.last => period.last.to_string(),
        _ if is(Grain::Year) => period.first.year().to_string(),
        _ if is(Grain::Month) => period.first.format("%B %Y").to_string(),
        _ => format!("{} to {}", period.first, period.last),
    }
}

impl Lowering<'_> {
    fn dates(&self) -> &[NaiveDate] {
        &self.sheet.history.dates
    }

    pub(super) fn list_dates(&self, dates: &[NaiveDate]) -> String {
        let text = |date: &NaiveDate| self.sheet.date_text(*date);
        match dates {
            [first, .., last] if dates.len() > 8 => {
                format!("{} snapshots from {} to {}", dates.len(), text(first), text(last))
            }
            _ => dates.iter().map(text).collect::<Vec<_>>().join(", "),
        }
    }

    fn snapshot(&self, date: NaiveDate) -> Moment {
        Moment { date, condition: self.time().is(date), text: self.sheet.date_text(date) }
    }

    /// The snapshots that have every column that the reading uses.
    fn usable(&self) -> Vec<NaiveDate> {
        let has_all = |at: &usize| self.reading.columns().all(|column| self.sheet.filled[column][*at]);
        (0..self.dates().len()).filter(has_all).map(|at| self.dates()[at]).collect()
    }

    /// The snapshots in which a named thing appears.
    pub(super) fn appearances(&self, things: &[Value]) -> Vec<NaiveDate> {
        let Some(key) = self.sheet.history.key else { return Vec::new() };
        let mut seen = vec![false; self.dates().len()];
        for (cell, snapshot) in self.sheet.table().cells.columns[key].iter().zip(&self.sheet.snapshots) {
            seen[*snapshot] |= things.contains(cell);
        }
        self.dates().iter().zip(seen).filter_map(|(date, seen)| seen.then_some(*date)).collect()
    }

    /// Where no date is said, a question about a named thing means the snapshots that have it.
    fn default_dates(&self) -> Lowered<Vec<NaiveDate>> {
        let mut dates = self.usable();
        let sketch = self.reading.sketch;
        if self.is_keyed() && !sketch.course.is_cohort() && sketch.quantity.takes_field() {
            for choice in self.reading.filters.iter().flat_map(Filter::choices) {
                if let (Test::OneOf(things), true) = (&choice.test, Some(choice.column) == self.sheet.history.key) {
                    let seen = self.appearances(things);
                    if dates.iter().any(|date| seen.contains(date)) {
                        dates.retain(|date| seen.contains(date));
                    }
                }
            }
        }
        if dates.is_empty() {
            Err(lacks("No one snapshot has all the fields that the question needs"))
        } else {
            Ok(dates)
        }
    }

    /// Dates that keep the parts of a comparison on the same snapshots.
    pub(super) fn shared_when(&self) -> When {
        let period = |date: &NaiveDate| period_around(*date, self.sheet.history.grain);
        let dates = self.default_dates().unwrap_or_default();
        match (self.reading.when, self.reading.sketch.course, dates.first().zip(dates.last())) {
            (When::Unsaid, Course::At, Some((_, last))) => When::At(period(last)),
            (When::Unsaid, course, Some((first, last))) if course.is_move() && self.is_keyed() => {
                When::Between(period(first), period(last))
            }
            (when, ..) => when,
        }
    }

    fn years(&self, first: i32, last: i32) -> Expr {
        let end = self.sheet.history.until.map_or(self.time(), |until| self.column(until));
        let began = self.time().compare(Comparison::AtMost, Expr::literal(last));
        if first == i32::MIN {
            began
        } else {
            Expr::All(vec![began, end.compare(Comparison::AtLeast, Expr::literal(first))])
        }
    }

    fn no_snapshot(&self, period: Period) -> Refusal {
        let is_inside = self.dates().last().is_some_and(|last| period.last < *last);
        let hint = if is_inside { ". Say \"as of\" for the latest one before it" } else { "" };
        lacks(format!(
            "There is no snapshot for {}. The source has {}{hint}",
            period_text(period),
            self.list_dates(self.dates())
        ))
    }

    /// The latest snapshot in a period, or else the latest before it.
    pub(super) fn moment(&self, period: Period) -> Lowered<Moment> {
        if self.sheet.is(Layout::Events) {
            let first = if period.carried { i32::MIN } else { period.first.year() };
            return Ok(Moment {
                date: period.last,
                condition: self.years(first, period.last.year()),
                text: period_text(period),
            });
        }
        let dates = self.dates();
        let Some(&latest) = dates.iter().rfind(|date| **date <= period.last) else {
            let first = self.sheet.date_text(dates[0]);
            return Err(lacks(format!("{} is before the first snapshot, {first}", period_text(period))));
        };
        let covers = period_around(latest, self.sheet.history.grain).last;
        if covers < period.first.min(period.last) && !self.may_carry(latest, period) {
            return Err(self.no_snapshot(period));
        }
        let is_part_of_year = (period.last - period.first).num_days() < 360 && !period.carried;
        if is_part_of_year && self.sheet.history.grain == Grain::Year && self.is_keyed() {
            let (asked, all) = (period_text(period), self.list_dates(dates));
            return Err(lacks(format!(
                "The snapshots are of whole years, so none is of {asked}. The source has {all}"
            )));
        }
        let usable = self.usable();
        let earliest = if self.sheet.is(Layout::Keyed) { period.first.min(latest) } else { NaiveDate::MIN };
        let Some(&date) = usable.iter().rfind(|date| (earliest..=latest).contains(date)) else {
            return Err(self.no_field(latest));
        };
        let age = (period.last - date).num_days();
        if period_around(date, self.sheet.history.grain).last < period.last {
            let (shown, asked) = (self.sheet.date_text(date), period.last);
            self.note(format!(
                "The snapshot of {shown} was used: the latest on or before {asked}, and {age} days old by then"
            ));
        }
        Ok(self.snapshot(date))
    }

    /// Whether an older snapshot may stand for a period that has none.
    fn may_carry(&self, latest: NaiveDate, period: Period) -> bool {
        let dates = self.dates();
        if self.sheet.history.grain != Grain::Day {
            return period.carried && dates.last() != Some(&latest);
        }
        // A timeline has a snapshot whenever something changed. Exports say nothing of the months between them.
        if !self.sheet.is_timeline() && !period.carried {
            return false;
        }
        let longest_gap = dates.windows(2).map(|pair| (pair[1] - pair[0]).num_days()).max().unwrap_or(0).clamp(31, 366);
        dates.last() != Some(&latest) || period.carried && (period.last - latest).num_days() <= longest_gap
    }

    fn no_field(&self, date: NaiveDate) -> Refusal {
        let at = self.dates().partition_point(|other| *other < date);
        let column = self.reading.columns().find(|column| !self.sheet.filled[*column][at]).unwrap_or(0);
        let having = self.dates().iter().zip(&self.sheet.filled[column]).filter_map(|(date, has)| has.then_some(*date));
        let (name, having) = (self.sheet.name(column), self.list_dates(&having.collect::<Vec<_>>()));
        lacks(format!("The snapshot of {} has no {name}. It is in {having}", self.sheet.date_text(date)))
    }

    fn latest(&self) -> Lowered<Moment> {
        let dates = self.default_dates()?;
        let moment = self.snapshot(dates[dates.len() - 1]);
        let which =
            if self.dates().last() == Some(&moment.date) { "snapshot" } else { "snapshot that has what was asked" };
        self.note(format!("The latest {which} was used: {}", moment.text));
        Ok(moment)
    }

    /// The one snapshot that the reading is about.
    pub(super) fn at(&self) -> Lowered<Moment> {
        // What was dropped is described as it last stood.
        for choice in self.reading.filters.iter().flat_map(Filter::choices) {
            if let Test::Answer(earlier) = &choice.test
                && earlier.sketch.course == Course::Dropped
                && [When::Unsaid, earlier.when].contains(&self.reading.when)
            {
                return Ok(self.of(earlier).ends()?.0);
            }
        }
        match self.reading.when {
            _ if self.reading.sketch.course == Course::Debut => Ok(self.snapshot(self.default_dates()?[0])),
            When::Unsaid | When::Since(_) => self.latest(),
            When::Until(period) => self.moment(Period { carried: true, ..period }),
            When::At(period) | When::Between(_, period) | When::Pair(_, period) => self.moment(period),
        }
    }

    /// The last snapshot before a period, or else the first in it.
    fn eve(&self, period: Period, end: &Moment) -> Lowered<Moment> {
        if self.sheet.is(Layout::Events) {
            let year = period.first.with_year(period.first.year() - 1).unwrap_or(period.first);
            return self.moment(period_around(year, Grain::Year));
        }
        let usable = self.usable();
        let before = usable.iter().rfind(|date| **date < period.first.min(end.date));
        let date = before.or(usable.first().filter(|date| **date < end.date));
        date.map(|date| self.snapshot(*date))
            .ok_or_else(|| lacks(format!("There is no snapshot before {} to compare it with", end.text)))
    }

    /// The two snapshots that the reading compares.
    pub(super) fn ends(&self) -> Lowered<(Moment, Moment)> {
        let first = || Ok(self.snapshot(self.default_dates()?[0]));
        let is_gain = self.reading.sketch.course == Course::Gain;
        let is_events = self.sheet.is(Layout::Events);
        let (start, end) = match self.reading.when {
            When::At(period) => {
                let end = self.moment(period)?;
                (self.eve(period, &end)?, end)
            }
            When::Between(start, end) | When::Pair(start, end) => {
                let end = self.moment(end)?;
                // "From 2013 to 2017" takes in all of 2013, but the total on a named day is where the count starts.
                let takes_in_start = is_gain && start.first < start.last && !start.carried;
                (if takes_in_start { self.eve(start, &end)? } else { self.moment(start)? }, end)
            }
            _ if is_events => return Err(lacks("Name the two years to compare")),
            When::Unsaid => (first()?, self.latest()?),
            When::Since(start) => (self.moment(start)?, self.latest()?),
            When::Until(_) => (first()?, self.at()?),
        };
        if start.date == end.date && !is_events {
            let all = self.list_dates(self.dates());
            return Err(lacks(format!("Only the snapshot of {} covers those dates. The source has {all}", end.text)));
        }
        if !is_events {
            self.note(format!("The snapshots of {} and {} were compared", start.text, end.text));
        }
        Ok((start, end))
    }

    pub(super) fn years_between(&self, start: &Moment, end: &Moment) -> f64 {
        match self.sheet.history.grain {
            Grain::Day => (end.date - start.date).num_days() as f64 / 365.25,
            _ => {
                f64::from(
                    (end.date.year() - start.date.year()) * 12 + end.date.month() as i32 - start.date.month() as i32,
                ) / 12.0
            }
        }
    }

    pub(super) fn stretch(&self) -> Lowered<Stretch> {
        let (first, last, text) = match self.reading.when {
            When::Unsaid => {
                return Ok(Stretch { condition: None, dates: self.usable(), text: "over all dates".into() });
            }
            When::Pair(a, b) => return self.two(a, b),
            When::At(period) if period.carried && self.sheet.is(Layout::Events) => {
                (NaiveDate::MIN, period.last, "up to")
            }
            When::At(period) if self.reading.sketch.quantity == Quantity::Span && self.is_keyed() => {
                (NaiveDate::MIN, period.last, "up to")
            }
            When::At(period) => (period.first, period.last, "in"),
            When::Between(start, end) => (start.first, end.last, "in"),
            When::Since(start) => (start.first, NaiveDate::MAX, "since"),
            When::Until(end) => (NaiveDate::MIN, end.last, "up to"),
        };
        let said = match text {
            "in" => Period { first, last, carried: false },
            "since" => Period::day(first),
            _ => Period::day(last),
        };
        let text = format!("{text} {}", period_text(said));
        if self.sheet.is(Layout::Events) {
            let first = if first == NaiveDate::MIN { i32::MIN } else { first.year() };
            return Ok(Stretch { condition: Some(self.years(first, last.year())), dates: Vec::new(), text });
        }
        let covers = |date: &NaiveDate| *date <= last && period_around(*date, self.sheet.history.grain).last >= first;
        let mut dates: Vec<NaiveDate> = self.usable().into_iter().filter(covers).collect();
        if dates
            .first()
            .is_some_and(|date| *date == self.dates()[0] && first != NaiveDate::MIN && first.year() < date.year())
        {
            self.note(format!("The snapshots start only in {}", self.sheet.date_text(dates[0])));
        }
        if dates.is_empty() {
            dates.push(self.moment(said)?.date);
        }
        let bound = |comparison, date: NaiveDate| self.time().compare(comparison, Expr::literal(date));
        let condition = match dates[..] {
            [first, .., last] => Expr::All(vec![bound(Comparison::AtLeast, first), bound(Comparison::AtMost, last)]),
            _ => self.time().is(dates[0]),
        };
        Ok(Stretch { condition: Some(condition), dates, text })
    }

    fn two(&self, a: Period, b: Period) -> Lowered<Stretch> {
        let (a, b) = (self.moment(a)?, self.moment(b)?);
        let text = format!("in {} and {}", a.text, b.text);
        Ok(Stretch { condition: Some(Expr::Any(vec![a.condition, b.condition])), dates: vec![a.date, b.date], text })
    }

    /// How finely dates are given.
    pub(super) fn grain(&self) -> Grain {
        self.reading.grain.map_or(self.sheet.history.grain, |asked| asked.min(self.sheet.history.grain))
    }

    /// A date as the question wants it given.
    pub(super) fn shown(&self, date: Expr) -> Expr {
        let counts_days = self.reading.sketch.quantity == Quantity::Span && self.grain() != Grain::Year;
        match self.grain() {
            _ if self.sheet.is(Layout::Events) || counts_days => date,
            Grain::Year => date.call(Function::Year),
            Grain::Quarter => date.call(Function::YearQuarter),
            Grain::Month => date.call(Function::YearMonth),
            Grain::Day => date,
        }
    }
}
