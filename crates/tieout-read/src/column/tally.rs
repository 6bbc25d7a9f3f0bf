//! Evidence about a column's type. Tallies of parts of a file merge into that of the whole.

use chrono::{Datelike, NaiveDate, NaiveTime};
use tieout_core::{Grain, Kind, Unit, Value};

use crate::cell::{self, Affix, Moment, Numeral};
use crate::grid::Cell;
use crate::{DateOrder, DecimalMark};

#[derive(Debug, Clone, Default)]
pub(crate) struct Tally {
    pub blanks: u64,
    /// Such as `n/a`.
    pub marks: Examples,
    pub truths: u64,
    pub numbers: Numbers,
    pub dates: Dates,
    /// Cells that are none of the above.
    pub texts: Examples,
    /// Texts that look like `77-B`.
    pub codes: u64,
    /// Texts other than short capitals, beside which `NA` is a missing value and not a place.
    pub words: u64,
}

/// A count of cells, and the first few.
#[derive(Debug, Clone, Default)]
pub(crate) struct Examples {
    pub count: u64,
    pub first: Vec<String>,
}

impl Examples {
    #[inline]
    fn add(&mut self, text: &str, count: u64) {
        self.count += count;
        if self.first.len() < 3 && (self.count < 100 || self.first.is_empty()) && !self.first.iter().any(|t| t == text)
        {
            self.first.push(text.to_string());
        }
    }

    fn merge(&mut self, other: &Examples) {
        other.first.iter().for_each(|text| self.add(text, 0));
        self.count += other.count;
    }
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Numbers {
    pub count: u64,
    /// By [`DecimalMark`].
    pub readings: [Span; 2],
    /// Such as `1.234` and `1,234`, whose value depends on the decimal mark.
    pub doubtful: Examples,
    /// Nothing but digits.
    pub bare: u64,
    /// Bare numbers that a thousands mark would have shown in.
    pub ungrouped: u64,
    /// Such as `007`.
    pub padded: u64,
    pub percents: u64,
    pub currencies: Vec<&'static str>,
    /// Numbers followed by a word, and the words.
    pub worded: Examples,
    /// The largest power of ten that a scale word gave.
    pub power: u8,
}

/// The numbers that one decimal mark can read.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Span {
    pub count: u64,
    pub min: f64,
    pub max: f64,
    pub sum: f64,
    pub places: i32,
}

impl Default for Span {
    fn default() -> Span {
        Span { count: 0, min: f64::INFINITY, max: f64::NEG_INFINITY, sum: 0.0, places: 0 }
    }
}

impl Span {
    #[inline]
    fn add(&mut self, value: f64, places: i32, count: u64) {
        self.merge(Span { count, min: value, max: value, sum: value * count as f64, places });
    }

    #[inline]
    fn merge(&mut self, other: Span) {
        self.count += other.count;
        self.min = self.min.min(other.min);
        self.max = self.max.max(other.max);
        self.sum += other.sum;
        self.places = self.places.max(other.places);
    }

    pub fn whole_within(&self, low: f64, high: f64) -> bool {
        self.places == 0 && self.min >= low && self.max <= high
    }
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Dates {
    pub count: u64,
    /// By [`DateOrder`].
    pub readings: [Days; 2],
    /// Such as `03/04/2024`.
    pub doubtful: Examples,
    pub timed: u64,
    pub dotted: u64,
    pub months: u64,
    pub quarters: u64,
    /// Months such as `2003-04`, which may be seasons.
    pub seasons: u64,
}

/// The dates that one order can read.
#[derive(Debug, Clone, Copy, Default)]
pub(crate) struct Days {
    pub count: u64,
    pub firsts_of_month: u64,
    pub range: Option<(NaiveDate, NaiveDate)>,
}

impl Days {
    fn add(&mut self, day: NaiveDate, count: u64) {
        self.merge(Days { count, firsts_of_month: if day.day() == 1 { count } else { 0 }, range: Some((day, day)) });
    }

    fn merge(&mut self, other: Days) {
        self.count += other.count;
        self.firsts_of_month += other.firsts_of_month;
        self.range = [self.range, other.range].into_iter().flatten().reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
    }
}

impl Tally {
    pub fn add_cell(&mut self, cell: &Cell) {
        self.add_stored(&cell.value, &cell.unit, 1);
    }

    #[inline]
    pub fn add_stored(&mut self, value: &Value, unit: &Unit, count: u64) {
        match value {
            Value::Null => self.blanks += count,
            Value::Bool(_) => self.truths += count,
            Value::Text(text) => self.add(text, count),
            Value::Number(number) => self.numbers.add_stored(*number, unit, count),
            Value::Date(day) => self.dates.add_stored(*day, false, count),
            Value::Time(time) => self.dates.add_stored(time.date(), true, count),
        }
    }

    /// Counts text if it is a plain number, which needs no cleaning.
    #[inline]
    pub fn add_plain(&mut self, text: &str, count: u64) -> bool {
        Numeral::plain(text.as_bytes()).map(|numeral| self.numbers.add(&numeral, text, count)).is_some()
    }

    /// Counts cleaned text `count` times.
    pub fn add(&mut self, text: &str, count: u64) {
        if let Some(numeral) = Numeral::plain(text.as_bytes()) {
            self.numbers.add(&numeral, text, count);
        } else if text.is_empty() {
            self.blanks += count;
        } else if !text.bytes().any(|byte| byte.is_ascii_digit()) {
            self.add_words(text, count);
        } else if let Some(moment) = Moment::parse(text) {
            self.dates.add(&moment, text, count);
        } else if let Some(numeral) = Numeral::parse(text) {
            self.numbers.add(&numeral, text, count);
        } else if cell::is_missing(text) {
            self.marks.add(text, count);
        } else {
            let is_code = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_/".contains(&byte));
            self.codes += if is_code { count } else { 0 };
            self.words += count;
            self.texts.add(text, count);
        }
    }

    fn add_words(&mut self, text: &str, count: u64) {
        if truth(text).is_some() {
            self.truths += count;
        } else if cell::is_missing(text) {
            self.marks.add(text, count);
        } else {
            let is_capitals = (2..=5).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_uppercase());
            self.words += if is_capitals { 0 } else { count };
            self.texts.add(text, count);
        }
    }

    /// Cells that are neither blank nor a mark.
    pub fn filled(&self) -> u64 {
        self.truths + self.numbers.count + self.dates.count + self.texts.count
    }

    pub fn merge(&mut self, other: &Tally) {
        self.blanks += other.blanks;
        self.marks.merge(&other.marks);
        self.truths += other.truths;
        self.numbers.merge(&other.numbers);
        self.dates.merge(&other.dates);
        self.texts.merge(&other.texts);
        self.codes += other.codes;
        self.words += other.words;
    }
}

pub(super) fn truth(text: &str) -> Option<bool> {
    let any = |words: [&str; 2]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
    if any(["true", "wahr"]) { Some(true) } else { any(["false", "falsch"]).then_some(false) }
}

impl Numbers {
    #[inline]
    fn add(&mut self, numeral: &Numeral, text: &str, count: u64) {
        self.count += count;
        for mark in [DecimalMark::Point, DecimalMark::Comma] {
            if let (Some(value), Some(exponent)) = (numeral.value(mark, 0), numeral.exponent(mark, 0)) {
                let span = &mut self.readings[mark as usize];
                let (mut digits, mut places) = (numeral.digits, -exponent);
                while places > span.places && digits % 10 == 0 {
                    (digits, places) = (digits / 10, places - 1);
                }
                span.add(value, places, count);
            }
        }
        if numeral.bare {
            self.bare += count;
            self.ungrouped += if text.len() > 3 { count } else { 0 };
            self.padded += if text.len() > 1 && text.starts_with('0') { count } else { 0 };
            return;
        }
        if matches!(numeral.exponents, [Some(point), Some(comma)] if point != comma) {
            self.doubtful.add(text, count);
        }
        self.power = self.power.max(numeral.power);
        match numeral.affix {
            Affix::None => {}
            Affix::Percent => self.percents += count,
            Affix::Currency(code) => self.add_currency(code),
            Affix::Word(word) => self.add_word(word, count),
        }
    }

    fn add_stored(&mut self, number: f64, unit: &Unit, count: u64) {
        let places = match self.readings[0].places {
            known @ 7.. => known,
            _ => match Kind::of_number(number) {
                Kind::Decimal(places) => places.into(),
                Kind::Integer => 0,
                _ => 17,
            },
        };
        self.count += count;
        self.bare += if number.fract() == 0.0 && number >= 0.0 && *unit == Unit::None { count } else { 0 };
        self.readings.iter_mut().for_each(|span| span.add(number, places, count));
        match unit {
            Unit::Percent => self.percents += count,
            Unit::Currency(code) => cell::currency(code).into_iter().for_each(|code| self.add_currency(code)),
            Unit::None | Unit::Other(_) => {}
        }
    }

    fn add_currency(&mut self, code: &'static str) {
        if !self.currencies.contains(&code) {
            self.currencies.push(code);
        }
    }

    /// Unlike other examples, a second word is kept however late it comes.
    fn add_word(&mut self, word: &str, count: u64) {
        let same = |known: &String| known.trim_end_matches('s').eq_ignore_ascii_case(word.trim_end_matches('s'));
        if self.worded.first.len() < 3 && !self.worded.first.iter().any(same) {
            self.worded.first.push(word.to_string());
        }
        self.worded.count += count;
    }

    fn merge(&mut self, other: &Numbers) {
        self.count += other.count;
        self.readings.iter_mut().zip(other.readings).for_each(|(span, other)| span.merge(other));
        self.doubtful.merge(&other.doubtful);
        self.bare += other.bare;
        self.ungrouped += other.ungrouped;
        self.padded += other.padded;
        self.percents += other.percents;
        other.currencies.iter().for_each(|code| self.add_currency(code));
        other.worded.first.iter().for_each(|word| self.add_word(word, 0));
        self.worded.count += other.worded.count;
        self.power = self.power.max(other.power);
    }

    /// The mark that reads more of the cells.
    pub fn mark(&self) -> Option<DecimalMark> {
        let [point, comma] = self.readings.map(|span| span.count);
        (point != comma).then_some(if point > comma { DecimalMark::Point } else { DecimalMark::Comma })
    }
}

impl Dates {
    fn add(&mut self, moment: &Moment, text: &str, count: u64) {
        let when = |holds: bool| if holds { count } else { 0 };
        self.count += count;
        for (days, day) in self.readings.iter_mut().zip(moment.days) {
            day.into_iter().for_each(|day| days.add(day, count));
        }
        if matches!(moment.days, [Some(one), Some(other)] if one != other) {
            self.doubtful.add(text, count);
        }
        self.timed += when(moment.time.is_some_and(|time| time != NaiveTime::MIN));
        self.dotted += when(moment.dotted);
        self.quarters += when(moment.grain == Grain::Quarter);
        if let (Grain::Month, Some(day)) = (moment.grain, moment.days[0]) {
            self.months += count;
            let is_spelled_so = text.len() == 7 && text.bytes().take(4).all(|byte| byte.is_ascii_digit());
            self.seasons += when(is_spelled_so && (day.year() + 1) % 100 == day.month() as i32);
        }
    }

    fn add_stored(&mut self, day: NaiveDate, timed: bool, count: u64) {
        self.count += count;
        self.timed += if timed { count } else { 0 };
        self.readings.iter_mut().for_each(|days| days.add(day, count));
    }

    fn merge(&mut self, other: &Dates) {
        self.count += other.count;
        self.readings.iter_mut().zip(other.readings).for_each(|(days, other)| days.merge(other));
        self.doubtful.merge(&other.doubtful);
        self.timed += other.timed;
        self.dotted += other.dotted;
        self.months += other.months;
        self.quarters += other.quarters;
        self.seasons += other.seasons;
    }

    /// The order that reads more of the cells, or that makes them the firsts of a year or more of months.
    pub fn order(&self) -> Option<DateOrder> {
        let is_monthly = |days: Days| {
            days.firsts_of_month == days.count
                && days.range.is_some_and(|(first, last)| (last - first).num_days() > 330)
        };
        let [day_first, month_first] = self.readings.map(|days| (days.count, is_monthly(days)));
        (day_first != month_first).then_some(if day_first > month_first {
            DateOrder::DayFirst
        } else {
            DateOrder::MonthFirst
        })
    }
}
