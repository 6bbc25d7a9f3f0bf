//! Periods, and the phrases that stand for them.

use std::fmt;

use chrono::{Days, Months, NaiveDate};
use tieout_core::Value;
use tieout_lang::MONTHS;

/// For a balance, only the end counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Period {
    pub year: i32,
    pub end: End,
    /// Its length, or 0 where only a date was given.
    pub quarters: u8,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum End {
    /// The end of this quarter of each company's own fiscal year.
    Fiscal(u8),
    /// Fiscal or calendar, as suits the companies: "Q2", "year-end".
    Quarter(u8),
    Month(u32),
    Day(u32, u32),
}

impl End {
    pub fn month(self) -> u32 {
        match self {
            End::Fiscal(quarter) | End::Quarter(quarter) => u32::from(quarter) * 3,
            End::Month(month) | End::Day(month, _) => month,
        }
    }
}

impl Period {
    pub fn year(year: i32) -> Period {
        Period { year, end: End::Fiscal(4), quarters: 4 }
    }

    /// Its end in months since the year 0, for ordering and distance.
    pub fn months(self) -> i32 {
        self.year * 12 + self.end.month() as i32 - 1
    }

    pub fn shifted(self, months: i32) -> Period {
        let (year, month) =
            ((self.months() + months).div_euclid(12), (self.months() + months).rem_euclid(12) as u32 + 1);
        let end = match self.end {
            End::Fiscal(_) => End::Fiscal(month.div_ceil(3) as u8),
            End::Quarter(_) => End::Quarter(month.div_ceil(3) as u8),
            End::Day(old, day) if old == month => End::Day(month, day.min(28 + 3 * u32::from(month != 2))),
            End::Month(_) | End::Day(..) => End::Month(month),
        };
        Period { year, end, ..self }
    }

    /// What is left without a shorter period at its start or at its end: a year less its first half is its second.
    pub fn without(self, part: Period) -> Option<Period> {
        let quarters = self.quarters.checked_sub(part.quarters).filter(|left| *left > 0 && part.quarters > 0)?;
        match self.months() - part.months() {
            0 => Some(Period { quarters, ..self.shifted(-3 * i32::from(part.quarters)) }),
            later => (later == 3 * i32::from(quarters)).then_some(Period { quarters, ..self }),
        }
    }

    /// The days on which a calendar period may end: years of 52 weeks end a little off the month's end.
    pub fn window(self) -> Option<(NaiveDate, NaiveDate)> {
        if let End::Day(month, day) = self.end {
            let date = NaiveDate::from_ymd_opt(self.year, month, day)?;
            return Some((date - Days::new(7), date + Days::new(7)));
        }
        let first = NaiveDate::from_ymd_opt(self.year, self.end.month(), 1)?;
        Some((first, first + Months::new(1) + Days::new(6)))
    }

    /// Its label among others: as short as tells them apart.
    pub fn label(self, others: &[Period]) -> Value {
        if others.iter().all(|other| other.end == self.end && other.quarters == self.quarters) {
            return self.year.into();
        }
        match self.end {
            End::Fiscal(quarter) | End::Quarter(quarter) if self.quarters == 1 => {
                let is_one_year = others.iter().all(|other| other.year == self.year);
                if is_one_year { format!("Q{quarter}") } else { format!("{}-Q{quarter}", self.year) }.into()
            }
            End::Month(month) if self.quarters <= 1 => format!("{}-{month:02}", self.year).into(),
            End::Day(month, day) if self.quarters <= 1 => format!("{}-{month:02}-{day:02}", self.year).into(),
            _ => self.to_string().into(),
        }
    }
}

impl fmt::Display for Period {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (year, month) = (self.year, MONTHS[self.end.month() as usize - 1]);
        let end = match self.end {
            End::Fiscal(4) | End::Quarter(4) if self.quarters == 4 => return write!(f, "fiscal {year}"),
            End::Fiscal(quarter) => format!("Q{quarter} of fiscal {year}"),
            End::Quarter(quarter) => format!("Q{quarter} {year}"),
            End::Month(_) => format!("{month} {year}"),
            End::Day(_, day) => format!("{month} {day}, {year}"),
        };
        match (self.quarters, self.end) {
            (0, _) | (1, End::Fiscal(_) | End::Quarter(_)) => f.write_str(&end),
            (quarters, _) => write!(f, "the {} months to {end}", u32::from(quarters) * 3),
        }
    }
}

/// One period as a question words it. What it leaves out comes from the conversation.
#[derive(Debug, Clone, Copy, Default, PartialEq)]
pub struct Point {
    pub year: Option<i32>,
    pub end: Option<End>,
    pub quarters: Option<u8>,
    /// Months after the period under discussion.
    pub shift: i32,
    /// The latest period that has data.
    pub latest: bool,
    /// From the start of the year.
    pub to_date: bool,
}

impl Point {
    /// `keeps_part` carries the quarter or date of `current` over to a bare year.
    pub fn resolve(self, current: Period, keeps_part: bool) -> Period {
        let year = self.year.unwrap_or(current.year);
        let period = match (self.end, self.quarters) {
            (None, None) if self.year.is_some() && !keeps_part => Period::year(year),
            (None, None) => Period { year, ..current },
            (Some(end), Some(quarters)) => Period { year, end, quarters },
            (Some(end), None) => {
                let is_alike = end.month() == current.end.month() || current.quarters == 1;
                Period { year, end, quarters: if is_alike && keeps_part { current.quarters } else { 0 } }
            }
            (None, Some(4)) if !self.latest && self.shift == 0 => Period::year(year),
            // "The six months" end where the quarter under discussion ends, or else start with the year.
            (None, Some(quarters)) if quarters == 1 || current.quarters < 4 || self.latest || quarters == 4 => {
                Period { year, quarters, ..current }
            }
            (None, Some(quarters)) => Period { year, end: End::Quarter(quarters), quarters },
        };
        let quarters = if self.to_date { period.end.month().div_ceil(3) as u8 } else { period.quarters };
        let period = Period { quarters, ..period };
        if self.shift == 0 { period } else { period.shifted(self.shift) }
    }

    /// Takes what it leaves out from another part of the same phrase.
    pub fn with(self, other: Point) -> Point {
        Point {
            year: self.year.or(other.year),
            end: self.end.or(other.end),
            quarters: self.quarters.or(other.quarters),
            shift: self.shift + other.shift,
            latest: self.latest || other.latest,
            to_date: self.to_date || other.to_date,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Time {
    At(Point),
    /// A starting point: "since 2007", "from the year before".
    Since(Point),
    Range(Point, Point),
    /// The last so many periods, each of so many quarters.
    Last(usize, u8),
}

/// Every period from the first to the last, a year apart where they end alike and else a quarter apart.
pub fn range(first: Period, last: Period) -> Vec<Period> {
    let (first, last) = if first.months() <= last.months() { (first, last) } else { (last, first) };
    let step = match (first.end.month() == last.end.month(), first.quarters, last.quarters) {
        (true, ..) => 12,
        (false, 1, 1) => 3,
        _ => return vec![first, last],
    };
    let between = (step..last.months() - first.months()).step_by(step as usize).map(|months| first.shifted(months));
    let mut periods: Vec<Period> = [first].into_iter().chain(between).chain([last]).collect();
    periods.dedup();
    periods
}
