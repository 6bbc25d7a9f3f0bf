//! Finds the dates and periods that a question mentions.

use std::ops::Range;

use chrono::{Months, NaiveDate};

use crate::Token;
use crate::numbers::{is_ordinal_suffix, ordinal_word};

pub const MONTHS: [&str; 12] = [
    "January",
    "February",
    "March",
    "April",
    "May",
    "June",
    "July",
    "August",
    "September",
    "October",
    "November",
    "December",
];
pub const WEEKDAYS: [&str; 7] = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"];

/// A year, decade, half, quarter, month or day. Parts that the text leaves out are `None`.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct TimeMention {
    /// Token positions.
    pub span: Range<usize>,
    pub year: Option<i32>,
    pub half: Option<u32>,
    pub quarter: Option<u32>,
    pub month: Option<u32>,
    pub day: Option<u32>,
    /// "the 1990s": ten years from `year`.
    pub decade: bool,
    /// "fiscal 2024" or "FY24".
    pub fiscal: bool,
}

impl TimeMention {
    /// Its first and last day in the calendar, if it names a year.
    pub fn days(&self) -> Option<(NaiveDate, NaiveDate)> {
        let (month, months) = match (self.month, self.quarter, self.half) {
            (Some(month), ..) => (month, 1),
            (_, Some(quarter), _) => (quarter * 3 - 2, 3),
            (_, _, Some(half)) => (half * 6 - 5, 6),
            _ => (1, if self.decade { 120 } else { 12 }),
        };
        let first = NaiveDate::from_ymd_opt(self.year?, month, self.day.unwrap_or(1))?;
        let last =
            if self.day.is_some() { first } else { first.checked_add_months(Months::new(months))?.pred_opt()? };
        Some((first, last))
    }

    /// Whether it is one year and nothing finer.
    pub fn is_year(&self) -> bool {
        self.year.is_some() && !self.decade && self.half.or(self.quarter).or(self.month).is_none()
    }
}

/// The number of a month from its lower-case name or usual abbreviation.
pub fn month_number(word: &str) -> Option<u32> {
    let names = |month: &&str| {
        month.eq_ignore_ascii_case(word)
            || month[..3].eq_ignore_ascii_case(word)
            || word == "sept" && *month == MONTHS[8]
    };
    MONTHS.iter().position(names).map(|index| index as u32 + 1)
}

pub fn times(tokens: &[Token]) -> Vec<TimeMention> {
    let reader = Reader(tokens);
    let mut found = Vec::new();
    let mut at = 0;
    while at < tokens.len() {
        let mention = (reader.numeric_date(at))
            .or_else(|| reader.named_month(at))
            .or_else(|| reader.part_of_year(at))
            .or_else(|| reader.year_first(at));
        at = mention.as_ref().map_or(at + 1, |mention| mention.span.end);
        found.extend(mention);
    }
    found
}

struct Reader<'a>(&'a [Token]);

impl Reader<'_> {
    fn text(&self, at: usize) -> &str {
        self.0.get(at).map_or("", |token| &token.text)
    }

    fn is_attached(&self, at: usize) -> bool {
        self.0.get(at).is_some_and(|token| token.attached)
    }

    fn integer(&self, at: usize, digits: Range<usize>) -> Option<u32> {
        self.text(at).parse().ok().filter(|_| digits.contains(&self.text(at).len()))
    }

    fn full_year(&self, at: usize) -> Option<i32> {
        let is_money = at > 0 && matches!(self.text(at - 1), "$" | "€" | "£");
        self.integer(at, 4..5).filter(|year| (1500..=2100).contains(year) && !is_money).map(|year| year as i32)
    }

    fn short_year(&self, at: usize) -> Option<i32> {
        self.integer(at, 2..3).map(|year| year as i32 + if year < 50 { 2000 } else { 1900 })
    }

    /// `2024`, `'24`, `FY24`, `fiscal year 2024`.
    fn year(&self, start: usize) -> Option<TimeMention> {
        let fiscal = matches!(self.text(start), "fiscal" | "fy" | "financial");
        let mut at = start + usize::from(fiscal);
        at += usize::from(fiscal && self.text(at) == "year");
        let apostrophe = self.text(at) == "'";
        at += usize::from(apostrophe);
        let year = self.full_year(at).or_else(|| self.short_year(at).filter(|_| fiscal || apostrophe))?;
        Some(TimeMention { span: start..at + 1, year: Some(year), fiscal, ..TimeMention::default() })
    }

    /// Extends a mention with the year that follows it, if one does.
    fn with_year(&self, mention: TimeMention) -> TimeMention {
        let end = mention.span.end;
        match self.year(end + usize::from(matches!(self.text(end), "," | "of" | "in" | "-" | "/"))) {
            Some(TimeMention { span, year, fiscal, .. }) => {
                TimeMention { span: mention.span.start..span.end, year, fiscal, ..mention }
            }
            None => mention,
        }
    }

    /// `2024-03-05`, `2024-03`, `3/14/2024`, `14.3.2024`. Where both orders fit, a slash means month first.
    fn numeric_date(&self, at: usize) -> Option<TimeMention> {
        let joins = |at: usize| matches!(self.text(at), "-" | "/") && self.is_attached(at) && self.is_attached(at + 1);
        let date = |end: usize, year: i32, month: u32, day: Option<u32>| {
            NaiveDate::from_ymd_opt(year, month, day.unwrap_or(1))?;
            Some(TimeMention { span: at..end, year: Some(year), month: Some(month), day, ..TimeMention::default() })
        };
        if let Some((day, month)) = self.text(at).split_once('.') {
            let year =
                self.text(at + 2).parse().ok().filter(|_| self.text(at + 1) == "." && self.is_attached(at + 2))?;
            return date(at + 3, year, month.parse().ok()?, day.parse().ok());
        }
        let second = self.integer(at + 2, 1..3).filter(|_| joins(at + 1))?;
        if let Some(year) = self.full_year(at) {
            let day = self.integer(at + 4, 1..3).filter(|_| joins(at + 3));
            // `2010-11` more often names a season than a month, but only the table can tell.
            return date(at + if day.is_some() { 5 } else { 3 }, year, second, day);
        }
        let first = self.integer(at, 1..3)?;
        let year = self.full_year(at + 4).or_else(|| self.short_year(at + 4)).filter(|_| joins(at + 3))?;
        date(at + 5, year, first, Some(second)).or_else(|| date(at + 5, year, second, Some(first)))
    }

    /// A day of the month, and the position after it.
    fn day(&self, at: usize) -> Option<(u32, usize)> {
        let day = self.integer(at, 1..3).filter(|day| (1..=31).contains(day))?;
        Some((day, at + 1 + usize::from(self.0.get(at + 1).is_some_and(is_ordinal_suffix))))
    }

    /// `March`, `March 5, 2024`, `5th of March 2024`.
    fn named_month(&self, start: usize) -> Option<TimeMention> {
        let day_before = self.day(start);
        let at = day_before.map_or(start, |(_, end)| end + usize::from(matches!(self.text(end), "of" | "-")));
        let month = month_number(self.text(at))?;
        let after = at + 1 + usize::from(self.text(at + 1) == "." && self.0.len() > at + 2);
        let (day, end) = match (day_before, self.day(after)) {
            (Some((day, _)), _) => (Some(day), after),
            (None, Some((day, end))) => (Some(day), end),
            (None, None) => (None, after),
        };
        let mention =
            self.with_year(TimeMention { span: start..end, month: Some(month), day, ..TimeMention::default() });
        let before = if start > 0 { self.text(start - 1) } else { "" };
        let leads_to_month = ["in", "of", "for", "and", "about", "during", "to", "from", "since", "or", "just", "vs"];
        let is_verb = self.text(at) == "may"
            && mention.span.len() == 1
            && !(leads_to_month.contains(&before) || self.0[at].capitalised && self.text(at + 1) != "i");
        (!is_verb).then_some(mention)
    }

    /// `Q3`, `3Q`, `third quarter`, `H1` or `first half`, without its year.
    fn bare_part(&self, at: usize) -> Option<TimeMention> {
        let (letter, number, end) = if matches!(self.text(at), "q" | "h" | "quarter") {
            let number =
                self.integer(at + 1, 1..2).filter(|_| self.is_attached(at + 1) || self.text(at) == "quarter")?;
            (self.text(at), number, at + 2)
        } else if matches!(self.text(at + 1), "q" | "h") && self.is_attached(at + 1) {
            (self.text(at + 1), self.integer(at, 1..2)?, at + 2)
        } else {
            let (number, mut end) = match ordinal_word(self.text(at)) {
                Some(number) => (number as u32, at + 1),
                None => self.day(at).filter(|(_, end)| *end == at + 2)?,
            };
            end += usize::from(matches!(self.text(end), "fiscal" | "-"));
            (self.text(end), number, end + 1)
        };
        let mention = TimeMention { span: at..end, ..TimeMention::default() };
        match (letter, number) {
            ("q" | "quarter" | "quarters", 1..=4) => Some(TimeMention { quarter: Some(number), ..mention }),
            ("h" | "half", 1..=2) => Some(TimeMention { half: Some(number), ..mention }),
            _ => None,
        }
    }

    fn part_of_year(&self, at: usize) -> Option<TimeMention> {
        let part = self.bare_part(at)?;
        let end = part.span.end;
        Some(match self.short_year(end).filter(|_| self.is_attached(end)) {
            Some(year) => TimeMention { span: at..end + 1, year: Some(year), ..part },
            None => self.with_year(part),
        })
    }

    /// `2024`, `2024 Q3`, `1990s`, `90s`.
    fn year_first(&self, at: usize) -> Option<TimeMention> {
        let plural = at + 1 + usize::from(self.text(at + 1) == "'");
        if self.text(plural) == "s" && self.is_attached(plural) {
            let year = self.full_year(at).filter(|_| plural == at + 1).or_else(|| self.short_year(at));
            if year.is_some_and(|year| year % 10 == 0) {
                return Some(TimeMention { span: at..plural + 1, year, decade: true, ..TimeMention::default() });
            }
        }
        let year = self.year(at)?;
        let next = year.span.end + usize::from(self.text(year.span.end) == "-");
        Some(match self.bare_part(next).filter(|part| self.with_year(part.clone()).year.is_none()) {
            Some(part) => TimeMention { span: at..part.span.end, quarter: part.quarter, half: part.half, ..year },
            None => year,
        })
    }
}
