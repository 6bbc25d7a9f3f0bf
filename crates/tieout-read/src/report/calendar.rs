//! A report's fiscal calendar, and the period that it reports on.

use chrono::{Datelike, Days, Months, NaiveDate};
use rustc_hash::FxHashMap;
use tieout_core::Period;

use super::document::Tag;
use super::time::When;

const DAYS_A_QUARTER: f64 = 365.25 / 4.0;

#[derive(Debug, Clone, Copy, Default)]
pub struct Calendar {
    /// Without it, a date belongs to its calendar year and to no known quarter.
    anchor: Option<Anchor>,
    /// The period that the report is about.
    pub period: Period,
}

/// One date that is known to end a fiscal quarter.
#[derive(Debug, Clone, Copy)]
struct Anchor {
    end: NaiveDate,
    year: i32,
    quarter: u8,
}

/// The times that a report names, from which its calendar is inferred.
#[derive(Debug, Default)]
pub struct Clues {
    /// One for each row of each table column.
    pub columns: Vec<When>,
    /// From headings and sentences, in order.
    pub prose: Vec<When>,
    /// How many of `prose` come from the report's opening.
    pub opening: usize,
}

impl Calendar {
    /// The calendar of a report that says which quarter of which fiscal year ends on `end`.
    pub fn declared(end: NaiveDate, year: i32, quarter: u8, months: u8) -> Calendar {
        let period = Period { year: Some(year), quarter: Some(quarter), months: Some(months), end: Some(end) };
        Calendar { anchor: Some(Anchor { end, year, quarter }), period }
    }

    pub fn infer(clues: &Clues) -> Calendar {
        let Some(end) = latest_end(&clues.columns).or_else(|| latest_end(&clues.prose[..clues.opening])) else {
            return Calendar { anchor: None, period: undated_period(clues) };
        };
        let all = || clues.columns.iter().chain(&clues.prose);
        let ends_here = |months| all().any(|when| when.date() == Some(end) && when.months == Some(months));
        let dated_quarter = all().find_map(|when| when.quarter.filter(|_| when.date() == Some(end)));
        let headline_quarter = clues.prose[..clues.opening].iter().find_map(|when| when.quarter);
        let columns = |months| {
            clues.columns.iter().filter(|when| when.date() == Some(end) && when.months == Some(months)).count()
        };
        // A full-year release may mention a half year in passing.
        let is_interim = |months| ends_here(months) && columns(months) * 5 >= columns(12);
        let quarter = match () {
            _ if is_interim(9) => 3,
            _ if is_interim(6) => 2,
            _ if columns(12) > columns(3) => 4,
            _ if !ends_here(3) => 4,
            _ => dated_quarter.or(headline_quarter).unwrap_or_else(|| quarter_by_year_end(clues, end)),
        };
        let months = if quarter == 4 && ends_here(12) { 12 } else { 3 };
        Calendar::declared(end, year_name(clues, end, quarter), quarter, months)
    }

    pub fn resolve(&self, when: When) -> Period {
        let mut period =
            Period { year: when.named_year(), quarter: when.quarter, months: when.months, end: when.date() };
        if let Some((year, quarter)) = period.end.and_then(|end| self.place(end)) {
            period.year = when.fiscal.or(Some(year));
            period.quarter = when.quarter.or(Some(quarter));
        } else if let (Some(year), Some(_), Some(_)) = (when.fiscal, when.month, self.anchor) {
            let dated = [year, year + 1, year - 1].map(|year| When { year: Some(year), fiscal: None, ..when });
            return dated.iter().map(|when| self.resolve(*when)).find(|p| p.year == Some(year)).unwrap_or(period);
        }
        if when.to_date {
            period.quarter = period.quarter.or(self.period.quarter);
            period.months = period.quarter.map(|quarter| quarter * 3);
        }
        if let (None, Some(months @ (6 | 9))) = (period.quarter, period.months) {
            period.quarter = Some(months / 3);
        }
        if period.months == Some(3) && period.end.is_none() && when.month.is_none() {
            period.quarter = period.quarter.or(self.period.quarter);
        }
        period
    }

    pub fn of_tag(&self, tag: &Tag) -> Option<Period> {
        Some(self.resolve(When { months: tag.months, ..When::on(tag.end?) }))
    }

    /// The fiscal year and quarter that a date falls in.
    fn place(&self, date: NaiveDate) -> Option<(i32, u8)> {
        let anchor = self.anchor?;
        let quarters = (date - anchor.end).num_days() as f64 / DAYS_A_QUARTER;
        let past_an_end = (quarters - quarters.round()) * DAYS_A_QUARTER;
        // Years of 52 or 53 weeks end on one weekday, and their quarters may last from 12 to 17 weeks.
        let by_weeks = date.weekday() == anchor.end.weekday() && (!is_month_end(anchor.end) || past_an_end < 8.0);
        let slack = match () {
            _ if by_weeks => 24.0,
            _ if is_month_end(date) => 10.0,
            _ if date.day() == 1 && is_month_end(anchor.end) => -5.0,
            _ => 3.0,
        };
        let steps = if past_an_end <= slack { quarters.round() } else { quarters.round() + 1.0 };
        let index = anchor.year * 4 + i32::from(anchor.quarter) - 1 + steps as i32;
        Some((index.div_euclid(4), index.rem_euclid(4) as u8 + 1))
    }
}

fn is_month_end(date: NaiveDate) -> bool {
    date.succ_opt().is_some_and(|next| next.day() == 1)
}

/// The latest date at which many of the times end. Forecasts and maturities end later, but are few.
fn latest_end(times: &[When]) -> Option<NaiveDate> {
    let mut counts: FxHashMap<NaiveDate, usize> = FxHashMap::default();
    for date in times.iter().filter(|when| when.months.is_some()).filter_map(When::date) {
        *counts.entry(date).or_default() += 1;
    }
    let most = counts.values().copied().max()?;
    counts.into_iter().filter(|(_, count)| count * 3 >= most).map(|(date, _)| date).max()
}

/// The quarter that ends on `end`, by the month in which the report says that a year ended.
fn quarter_by_year_end(clues: &Clues, end: NaiveDate) -> u8 {
    let mut years = clues.columns.iter().chain(&clues.prose).filter(|when| when.months == Some(12));
    let month = |date: NaiveDate| date.checked_sub_days(Days::new(7)).unwrap_or(date).month();
    let year_end = years.find_map(When::date).map_or(12, month);
    (((month(end) + 12 - year_end + 1) % 12 / 3 + 3) % 4 + 1) as u8
}

/// A year is named after the calendar year in which it ends, but many that end early in one take the name of the year before.
fn year_name(clues: &Clues, end: NaiveDate, quarter: u8) -> i32 {
    let year_end = end.checked_add_months(Months::new(3 * (4 - u32::from(quarter))));
    let year_end = year_end.and_then(|date| date.checked_sub_days(Days::new(7))).unwrap_or(end);
    let all = || clues.columns.iter().chain(&clues.prose);
    if let Some(named) = all().find_map(|when| when.fiscal.filter(|_| when.date() == Some(end))) {
        return named;
    }
    let year = year_end.year();
    if year_end.month() > 3 {
        return year;
    }
    let count = |year: i32, by_quarter: bool| {
        let fits = |when: &When| if by_quarter { when.quarter == Some(quarter) } else { when.fiscal.is_some() };
        all().filter(|when| when.month.is_none() && when.named_year() == Some(year) && fits(when)).count()
    };
    let by_quarter = count(year, true) + count(year - 1, true) > 0;
    let named_earlier = match by_quarter {
        true => count(year, true) * 4 < count(year - 1, true),
        false => count(year, false) * 3 < count(year - 1, false) * 2,
    };
    year - i32::from(named_earlier)
}

/// The period of a report whose columns carry no dated lengths: its headline's, or its latest well-filled column's.
fn undated_period(clues: &Clues) -> Period {
    let headline = clues.prose[..clues.opening].iter().find(|when| when.quarter.and(when.named_year()).is_some());
    let mut counts: FxHashMap<When, usize> = FxHashMap::default();
    for when in clues.columns.iter().filter(|when| when.named_year().is_some()) {
        *counts.entry(*when).or_default() += 1;
    }
    let most = counts.values().copied().max().unwrap_or(0);
    let filled = counts.into_iter().filter(|(_, count)| count * 2 >= most).map(|(when, _)| when);
    let latest = filled.max_by_key(|when| (when.named_year(), when.quarter.unwrap_or(4), when.date(), when.months));
    let confirmed = headline.copied().filter(|_| latest.is_none_or(|latest| latest.quarter.is_some()));
    Calendar::default().resolve(confirmed.or(latest).unwrap_or_default())
}
