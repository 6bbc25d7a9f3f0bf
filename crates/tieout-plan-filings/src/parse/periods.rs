//! Which periods a sentence is about.

use chrono::Datelike;
use tieout_lang::MeasureKind;

use super::Parser;
use super::clause::Clause;
use super::measures::Main;
use super::wants::{Target, Wants, term_of};
use crate::describe::span;
use crate::edit::{Visit, moved};
use crate::link::{Item, Role};
use crate::period::{End, Period, Point, Time, range};
use crate::reading::{Axis, Concept, Filter, Quantity, Reading, Show};
use crate::task::Grounder;

impl Parser<'_> {
    pub fn periods(&mut self, clause: &mut Clause, reading: &mut Reading, wants: &Wants, main: &Main) -> Option<()> {
        let replaced: Vec<Time> = clause.take_as("T", Role::Replaced).iter().filter_map(Item::time).collect();
        let dropped: Vec<Time> = clause.take_as("T", Role::Dropped).iter().filter_map(Item::time).collect();
        let mut times = main.times.clone();
        times.extend(clause.take("T").iter().filter_map(Item::time));
        let criteria: Vec<&Item> = clause.all("F|R").collect();
        let probe = Reading {
            measure: main
                .term
                .measure
                .clone()
                .or(criteria.iter().find_map(|item| term_of(item)?.measure.clone()))
                .or(reading.measure.clone()),
            ..reading.unpacked()
        };
        // A period said of a condition also serves the rest of the sentence.
        let is_borrowed = times.is_empty()
            && (reading.periods.is_empty() || reading.implied || reading.measure.is_none() || wants.names_measure);
        if is_borrowed && let Some(item) = criteria.iter().rfind(|item| !item.times.is_empty()) {
            let periods = self.resolve(&item.times, &probe, wants.is_edit)?;
            let spans = term_of(item).is_some_and(|term| term.measure.is_none())
                || matches!(wants.target, Target::Periods(_))
                || main.term.change.is_some()
                || reading.change.is_some() && item.is("R");
            // The condition keeps its own periods, now that the reading's have moved.
            let at = |period: &Period| {
                Time::At(Point {
                    year: Some(period.year),
                    end: Some(period.end),
                    quarters: Some(period.quarters),
                    ..Point::default()
                })
            };
            let position = clause.items.iter().position(|other| other == *item)?;
            clause.items[position].times = periods.iter().map(at).collect();
            reading.periods = if spans { periods } else { periods.last().copied().into_iter().collect() };
        }
        if !times.is_empty() {
            let periods = self.resolve(&times, &probe, wants.is_edit)?;
            let old = if replaced.is_empty() { None } else { self.resolve(&replaced, &probe, true)?.first().copied() };
            self.put_periods(periods, old, reading, clause, wants, &times);
        }
        if !dropped.is_empty() {
            let periods = self.resolve(&dropped, &probe, true)?;
            if reading.periods.len() < 2 {
                reading.periods = self.available(&probe, 4);
            }
            reading.periods.retain(|period| !periods.contains(period));
        }
        let steps = match (wants.target, wants.series) {
            (Target::Periods(quarters), _) | (_, Some(quarters)) => Some(quarters),
            _ => clause.all("every-year|any-year|span").next().map(|item| {
                if clause.tokens[item.span.clone()].iter().any(|token| token.text.starts_with("quarter")) {
                    1
                } else {
                    4
                }
            }),
        };
        let is_whole_span = reading.change.is_some_and(|change| change.kind == crate::reading::ChangeKind::Compound)
            && times.is_empty();
        match (steps.or(is_whole_span.then_some(4)), reading.periods.as_slice()) {
            (Some(1), [first, .., last] | [first @ last]) if first.quarters != 1 && wants.names_time => {
                let quarter = |year: i32, quarter: u8| Period { year, end: End::Fiscal(quarter), quarters: 1 };
                reading.periods = range(quarter(first.year, 1), quarter(last.year, 4));
            }
            (Some(quarters), [] | [_])
                if !wants.names_time
                    || quarters == 4 && !clause.has("span") && wants.series.is_none() && times.is_empty() =>
            {
                let says_both = clause.all("every-year|any-year").any(|item| {
                    matches!(clause.tokens.get(item.span.start).map_or("", |token| &token.text), "both" | "either")
                });
                let is_comparative = clause.all("R").any(|item| clause.tokens[item.span.start].text.ends_with("er"));
                reading.periods = self
                    .recent_pair(quarters)
                    .filter(|_| says_both || is_comparative)
                    .or_else(|| self.recent_span())
                    .filter(|span| (span[0].quarters == 1) == (quarters == 1))
                    .unwrap_or_else(|| self.available(&probe, quarters));
            }
            _ => {}
        }
        clause.take("span");
        if reading.periods.is_empty() && probe.measure.is_some() {
            reading.periods = vec![self.latest(&probe, None)];
            self.notes.push(format!("No period was named, so the latest was taken: {}", span(&reading.periods)));
        }
        Some(())
    }

    /// The last two periods that the conversation had.
    fn recent_pair(&self, quarters: u8) -> Option<Vec<Period>> {
        let mut periods = self
            .history
            .iter()
            .rev()
            .flat_map(|past| past.reading.periods.iter().rev().copied())
            .filter(|period| (period.quarters == 1) == (quarters == 1));
        let first = periods.next()?;
        let mut pair = vec![first, periods.find(|period| period.months() != first.months())?];
        pair.sort_by_key(|period| period.months());
        Some(pair)
    }

    /// The latest run of periods that the conversation had.
    fn recent_span(&self) -> Option<Vec<Period>> {
        let readings = self.history.iter().rev().map(|past| &past.reading);
        readings
            .take(4)
            .find(|reading| reading.periods.len() > 1 && (reading.change.is_none() || reading.periods.len() > 2))
            .map(|reading| reading.periods.clone())
    }

    fn put_periods(
        &mut self,
        periods: Vec<Period>,
        replaced: Option<Period>,
        reading: &mut Reading,
        clause: &Clause,
        wants: &Wants,
        times: &[Time],
    ) {
        let (Some(old), Some(&new)) = (reading.period(), periods.last()) else {
            reading.periods = periods;
            return;
        };
        if let Some(replaced) = replaced.filter(|replaced| *replaced != old || reading.periods.len() > 1) {
            return reading.map_periods(|period| if period == replaced { new } else { period });
        }
        if clause.has("add") && wants.is_edit && !wants.names_subject && !clause.has("again") {
            reading
                .periods
                .extend(periods.iter().filter(|period| !reading.periods.contains(period)).collect::<Vec<_>>());
            return reading.periods.sort_by_key(|period| period.months());
        }
        let has_own = reading.companies.iter().skip(reading.inherited).any(|filter| filter.quantity().is_some());
        let is_listing = matches!(reading.show, Show::Labels | Show::Count)
            || wants.counts && !clause.has("they|F") && !wants.names_measure;
        let has_inherited = reading.companies.iter().take(reading.inherited).any(|filter| filter.quantity().is_some());
        let is_bare = wants.is_edit || wants.counts && !wants.filters && !wants.names_measure;
        let moves_all = has_inherited
            && is_bare
            && self.chooser.whether(
                "move earlier conditions",
                is_listing && !has_own && !clause.has("they") || clause.has("back") && !wants.pools,
                1.5,
            );
        // "The same names" are those chosen at the earlier date.
        let is_of_winner = clause.all("that").any(|item| clause.tokens[item.span.end - 1].text == "one");
        let is_listed = clause.has("they")
            || is_of_winner
            || clause.has("back") && is_listing && (wants.pools || wants.names_measure && !clause.has("again"));
        let is_fixed = wants.is_edit && is_listed && !wants.filters && !wants.ranks && !wants.counts;
        if is_fixed && has_own && self.chooser.whether("the same companies", true, 1.5) {
            reading.inherited = reading.companies.len();
            if is_of_winner && reading.show == Show::Labels {
                reading.show = Show::Values;
            }
        }
        let from = if moves_all { 0 } else { reading.inherited };
        let is_since = matches!(times, [Time::Since(_)]);
        let start = reading.periods.first().copied().filter(|_| reading.periods.len() > 1).unwrap_or(old.shifted(-12));
        for filter in reading.companies.iter_mut().skip(from) {
            filter.map_periods(moved(old, new));
            if periods.len() > 1 {
                rebase(filter, moved(old, new)(start), periods[0]);
            }
        }
        if wants.is_edit || !wants.names_measure {
            reading.measure.iter_mut().for_each(|measure| measure.map_periods(moved(old, new)));
            if let Show::Whether(_, other) = &mut reading.show {
                other.map_periods(moved(old, new));
            }
        }
        if periods.len() == 1 && !is_since {
            if reading.axis == Axis::Periods && !matches!(wants.target, Target::Periods(_)) {
                (reading.axis, reading.keep, reading.show) = (Axis::Companies, None, Show::Values);
            }
            let is_shift = matches!(times, [Time::At(point)] if point.shift != 0);
            if is_shift
                && reading.periods.len() > 1
                && reading.axis == Axis::Companies
                && (reading.change.is_some() || reading.over.is_some())
            {
                return reading.periods.iter_mut().for_each(|period| *period = moved(old, new)(*period));
            }
            reading.over = None;
        }
        reading.periods = periods;
    }

    /// The periods that some phrases stand for, in order of time.
    pub fn resolve(&mut self, times: &[Time], about: &Reading, is_edit: bool) -> Option<Vec<Period>> {
        let mut points: Vec<Point> = Vec::new();
        for time in times {
            match *time {
                Time::At(point) | Time::Since(point) => points.push(point),
                Time::Range(first, last) => points.extend([first, last]),
                Time::Last(..) => {}
            }
        }
        let stated = points.iter().rfind(|point| point.year.is_some() && point.shift == 0).copied();
        let is_bare = points.iter().all(|point| point.end.is_none() && point.quarters.is_none()) && stated.is_some();
        let needs_current = points.iter().any(|point| point.year.is_none()) && stated.is_none()
            || times.iter().any(|time| matches!(time, Time::Since(_)));
        let current = about.period().unwrap_or_else(|| {
            if needs_current {
                self.latest(about, points.first().and_then(|point| point.quarters))
            } else {
                Period::year(0)
            }
        });
        let is_partial = current != Period::year(current.year) && current.year != 0;
        let is_year_end =
            matches!(current.end, End::Month(12) | End::Day(12, _) | End::Quarter(4)) || current.quarters == 4;
        let keeps_part =
            is_partial && (!is_bare || self.chooser.whether("same part of the year", is_edit || is_year_end, 1.2));
        let resolve = |point: Point| {
            if point.latest {
                return Point { latest: false, quarters: None, ..point }
                    .resolve(self.latest(about, point.quarters), true);
            }
            // "June 30 and December 31, 2009" share a year; "the end of 2008 and 2009" share an end.
            let lender = stated.filter(|stated| point.shift == 0 && !times.contains(&Time::Since(*stated)));
            // "The June figure" is of the June that was discussed.
            let month =
                point.end.filter(|end| matches!(end, End::Month(_) | End::Day(..)) && point.shift == 0).map(End::month);
            let mut discussed = about
                .periods
                .iter()
                .rev()
                .chain(self.history.iter().rev().flat_map(|past| past.reading.periods.iter().rev()));
            let recalled = discussed
                .find(|period| Some(period.end.month()) == month && times.len() == 1)
                .map(|period| period.year);
            let year = point.year.or(lender.and_then(|stated| stated.year)).or(recalled);
            let like = points.first().filter(|first| {
                first.end.is_some()
                    && point.end.is_none()
                    && point.quarters.is_none()
                    && point.shift == 0
                    && points.len() > 1
            });
            let like = like.filter(|first| {
                first.quarters == Some(4)
                    || times.len() > 1 && first.year.is_some()
                    || matches!(times, [Time::Range(..)])
            });
            let point = Point { year, ..like.map_or(point, |first| point.with(Point { year: None, ..*first })) };
            let from = stated
                .filter(|_| point.shift != 0 && point.year.is_none())
                .map_or(current, |stated| stated.resolve(current, keeps_part));
            point.resolve(from, keeps_part)
        };
        let (mut periods, mut starts) = (Vec::new(), Vec::new());
        for time in times {
            match *time {
                Time::At(point) => periods.push(resolve(point)),
                Time::Range(first, last) => periods.extend(range(resolve(first), resolve(last))),
                Time::Since(point) => starts.push((point, resolve(point))),
                Time::Last(..) => {}
            }
        }
        for time in times {
            if let Time::Last(count, quarters) = *time {
                let all = self.available(about, quarters);
                periods.extend(all.get(all.len().checked_sub(count)?..)?);
            }
        }
        if let Some((point, mut start)) = starts.pop() {
            let mut end = periods.pop().unwrap_or(current);
            if point.year.is_none() && start.months() >= end.months() {
                start = start.shifted(-12);
            } else if point.end.is_none() && point.quarters.is_none() && point.shift == 0 && end.quarters != 0 {
                start = Period { year: start.year, ..end };
            }
            if start.months() >= end.months() && times.len() == 1 {
                end = self
                    .history
                    .iter()
                    .filter_map(|past| past.reading.period())
                    .rfind(|period| period.months() > start.months())
                    .unwrap_or_else(|| self.latest(about, Some(start.quarters)));
            }
            periods.extend(range(start, end));
        }
        periods.sort_by_key(|period| (period.months(), period.quarters));
        periods.dedup();
        Some(periods).filter(|periods| !periods.is_empty())
    }

    /// Every year or quarter that the filings could cover, with how many of the companies have the measure.
    fn covered(&self, about: &Reading, quarters: u8) -> Vec<(Period, usize)> {
        let filed = |filing: Option<&tieout_core::filings::Filing>| filing.map_or(0, |filing| filing.filed.year());
        let years = filed(self.store.filings.filings.first()) - 5..=filed(self.store.filings.filings.last()) + 1;
        let of_year = |year: i32| match quarters {
            4 => vec![
                about
                    .period()
                    .filter(|period| period.quarters == 4)
                    .map_or(Period::year(year), |period| Period { year, ..period }),
            ],
            _ => (1..=4).map(|quarter| Period { year, end: End::Quarter(quarter), quarters }).collect(),
        };
        let periods: Vec<Period> = years.flat_map(of_year).collect();
        let counts = Grounder::new(self.store, about).coverage(about, &periods).unwrap_or_default();
        periods.into_iter().zip(counts).collect()
    }

    /// The periods for which a fair share of the companies have the measure.
    pub fn available(&self, about: &Reading, quarters: u8) -> Vec<Period> {
        let covered = self.covered(about, quarters);
        let most = covered.iter().map(|(_, count)| *count).max().unwrap_or(0);
        covered.into_iter().filter(|(_, count)| count * 2 > most).map(|(period, _)| period).collect()
    }

    /// The latest year with data; for a balance, or where there are only quarterly reports, the latest quarter.
    fn latest(&self, about: &Reading, quarters: Option<u8>) -> Period {
        let last = |quarters: u8| self.available(about, quarters).last().copied();
        let most = |quarters: u8| self.covered(about, quarters).iter().map(|(_, count)| *count).max().unwrap_or(0);
        let is_balance = |concept: &Concept| match concept {
            Concept::Standard(measure) => {
                measure.kind == MeasureKind::Balance
                    || measure.name == "shares outstanding"
                    || measure.name.ends_with(" ratio") && measure.kind == MeasureKind::Ratio
            }
            Concept::Tag(tag) => self.store.nature(*tag).0,
        };
        let found = match quarters.filter(|quarters| *quarters > 0) {
            Some(quarters) => last(quarters),
            None if about.measure.iter().flat_map(Quantity::concepts).all(|concept| is_balance(&concept))
                || most(4) * 2 < most(1) =>
            {
                last(1).map(|period| last(4).filter(|year| year.months() == period.months()).unwrap_or(period))
            }
            None => last(4),
        };
        found.unwrap_or(Period::year(self.store.filings.filings.last().map_or(0, |filing| filing.filed.year()) - 1))
    }
}

/// Makes a change start at another period.
fn rebase(filter: &mut Filter, old: Period, new: Period) {
    filter.visit(&mut |part| {
        if let crate::edit::Part::Quantity(Quantity::Change(_, from, _)) = part
            && from.is_none_or(|from| from == old)
        {
            *from = Some(new);
        }
    });
}
