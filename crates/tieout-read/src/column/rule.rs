//! How a column's cells become values.

use std::borrow::Cow;

use chrono::{NaiveDate, TimeDelta};
use serde::{Deserialize, Serialize};
use tieout_core::{Additivity, Column, Grain, Kind, Profile, Role, SourceError, Unit, Value, header_words};

use super::spelling::{self, Spellings};
use super::tally::truth;
use super::{Habits, Tally, counted};
use crate::cell::{self, Affix, Moment, Numeral, Stated};
use crate::grid::Cell;
use crate::{DateOrder, DecimalMark};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Reading {
    Text {
        keeps_na: bool,
    },
    Bool,
    /// `power` is the stated scale, and `worded` says that a unit follows the digits.
    Number {
        mark: DecimalMark,
        power: u8,
        worded: bool,
    },
    Date {
        order: DateOrder,
        with_time: bool,
    },
    /// A spreadsheet's count of days, or digits such as 20240131.
    DayNumber,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) struct Rule {
    pub reading: Reading,
    pub unit: Unit,
    pub scale: f64,
    /// Where dates are spelled as months or quarters.
    pub grain: Option<Grain>,
    pub cautions: Vec<String>,
    pub remarks: Vec<String>,
    /// One of the marks that stand for its missing values.
    pub mark: Option<String>,
    spellings: Spellings,
}

impl Rule {
    fn new(reading: Reading) -> Rule {
        let (cautions, remarks, spellings) = Default::default();
        Rule { reading, unit: Unit::None, scale: 1.0, grain: None, mark: None, cautions, remarks, spellings }
    }

    pub fn decide(name: &str, tally: &Tally, habits: &Habits) -> Result<Rule, SourceError> {
        let (numbers, dates, filled) = (&tally.numbers, &tally.dates, tally.filled());
        let is_seasons = dates.seasons == dates.count;
        let has_one_grain = dates.quarters == 0 || dates.quarters == dates.count;
        if tally.truths > 0 && tally.truths == filled {
            Ok(Rule::new(Reading::Bool))
        } else if is_mostly(dates.count, filled, 10) && !is_seasons && has_one_grain {
            Rule::for_dates(name, tally, habits)
        } else if is_mostly(numbers.count, filled, if numbers.bare == numbers.count { 10 } else { 4 }) {
            Rule::for_numbers(name, tally, habits)
        } else {
            Ok(Rule::new(Reading::Text { keeps_na: tally.words == 0 && tally.texts.count == filled && filled > 0 }))
        }
    }

    fn for_dates(name: &str, tally: &Tally, habits: &Habits) -> Result<Rule, SourceError> {
        let dates = &tally.dates;
        let (order, caution) = habits.order(name, tally)?;
        let mut rule = Rule::new(Reading::Date { order, with_time: dates.timed > 0 });
        let grains = [(dates.months, Grain::Month), (dates.quarters, Grain::Quarter)];
        rule.grain = grains.into_iter().find(|(count, _)| *count == dates.count).map(|(_, grain)| grain);
        rule.cautions.extend(caution);
        rule.mention_strays(name, tally, dates.readings[order as usize].count, "date");
        Ok(rule)
    }

    fn for_numbers(name: &str, tally: &Tally, habits: &Habits) -> Result<Rule, SourceError> {
        let numbers = &tally.numbers;
        let worded = numbers.worded.count * 2 > numbers.count;
        if is_code(name, tally) || (worded && numbers.worded.first.len() > 1) {
            return Ok(Rule::new(Reading::Text { keeps_na: false }));
        }
        let (mark, caution) = habits.mark(name, tally)?;
        let span = numbers.readings[mark as usize];
        let readable = span.count.saturating_sub(if worded { 0 } else { numbers.worded.count });
        if !is_mostly(readable, tally.filled(), 4) {
            return Ok(Rule::new(Reading::Text { keeps_na: false }));
        }
        let is_day_number = span.whole_within(20_000.0, 73_050.0) || span.whole_within(19_000_101.0, 21_001_231.0);
        if is_day_number && numbers.bare == numbers.count && names_a_date(name) {
            let mut rule = Rule::new(Reading::DayNumber);
            rule.remarks.push(format!("{name}: numbers such as {} were read as dates", span.min));
            rule.mention_strays(name, tally, readable, "date");
            return Ok(rule);
        }
        let mut rule = Rule::new(Reading::Number { mark, power: 0, worded });
        rule.scale = 10f64.powi(numbers.power.into());
        rule.cautions.extend(caution);
        rule.take_unit(name, tally, worded);
        rule.mention_strays(name, tally, readable, "number");
        Ok(rule)
    }

    fn take_unit(&mut self, name: &str, tally: &Tally, worded: bool) {
        let numbers = &tally.numbers;
        match (numbers.currencies.as_slice(), numbers.worded.first.first()) {
            (_, Some(word)) if worded => self.unit = Unit::Other(word.as_str().into()),
            ([], _) if numbers.percents * 2 > numbers.count => self.unit = Unit::Percent,
            ([], _) => {}
            ([code], _) => self.unit = Unit::Currency((*code).into()),
            (codes, _) => self.cautions.push(format!("{name} mixes currencies ({}), unconverted", codes.join(", "))),
        }
        if numbers.percents > 0 && numbers.percents < numbers.count {
            let (some, all) = (numbers.percents, numbers.count);
            self.cautions.push(format!("{name}: only {some} of {all} figures are printed as percentages"));
        }
    }

    fn mention_strays(&mut self, name: &str, tally: &Tally, readable: u64, noun: &str) {
        self.mark = tally.marks.first.first().cloned();
        let strays = tally.filled() - readable;
        if strays > 0 {
            let such_as = tally.texts.first.iter().min().map_or(String::new(), |text| format!(", such as {text:?}"));
            self.cautions.push(format!("{name}: {} with no {noun}{such_as}, left as missing", counted(strays, "cell")));
        }
    }

    /// Applies the scale and currency that the column's header or units state, or else those of the table.
    pub fn apply_stated(&mut self, name: &str, units: &str, tally: &Tally, table: &Stated) {
        let Reading::Number { mark, worded: false, .. } = self.reading else { return };
        let own = cell::stated(&format!("({units})")).or(&cell::stated(name));
        let word = units.trim_matches(['(', ')', '[', ']']);
        if own == Stated::default() && self.unit == Unit::None && word.contains(char::is_alphabetic) {
            self.unit = Unit::Other(word.into());
            return;
        }
        if (own == Stated::default() && *table == own) || self.unit == Unit::Percent {
            return;
        }
        let span = tally.numbers.readings[mark as usize];
        let kind = if span.places == 0 { Kind::Integer } else { Kind::Float };
        let profile =
            Profile { min: span.min.into(), max: span.max.into(), distinct: span.count, ..Profile::default() };
        let column = Column::new(name, kind, self.unit.clone(), profile, span.count);
        let counts =
            |word: &String| ["units", "quantity", "qty", "count", "number", "employees", "stores"].contains(&&**word);
        let is_count = table.unit != Unit::None && header_words(name).iter().any(counts);
        let is_amount = column.role == Role::Measure && column.additivity != Additivity::Rate && !is_count;
        let stated = if is_amount { own.or(table) } else { own };
        if self.unit == Unit::None && tally.numbers.currencies.is_empty() {
            self.unit = stated.unit;
        }
        if stated.power > 0 {
            self.reading = Reading::Number { mark, power: stated.power, worded: false };
            self.scale = 10f64.powi(stated.power.into());
        }
    }

    /// Makes one value of those that differ only in letter case or a final point, given each text with its count.
    pub fn unify_spellings<'a>(&mut self, name: &str, counts: impl Iterator<Item = (&'a str, u64)>) {
        self.spellings = spelling::variants(counts);
        if let Some((rare, usual)) = self.spellings.iter().min() {
            let more = self.spellings.len() as u64 - 1;
            let more =
                if more > 0 { format!(", and likewise {}", counted(more, "other spelling")) } else { String::new() };
            self.cautions.push(format!("{name}: {rare:?} was read as {usual:?}{more}"));
        }
    }

    /// The sum and the count of the column's numbers.
    pub fn sum(&self, tally: &Tally) -> (f64, u64) {
        let Reading::Number { mark, power, .. } = self.reading else { return (0.0, 0) };
        let span = tally.numbers.readings[mark as usize];
        (span.sum * 10f64.powi(power.into()), span.count)
    }

    pub fn is_text(&self) -> bool {
        matches!(self.reading, Reading::Text { .. })
    }

    pub fn of_cell(&self, cell: &Cell) -> Value {
        match (&cell.value, self.reading) {
            (Value::Null, _) => Value::Null,
            (Value::Text(text), Reading::Text { .. }) if self.text(text) == Some(text) => cell.value.clone(),
            (Value::Text(text), _) => self.value(text),
            (stored, Reading::Text { .. }) => stored.to_string().into(),
            (Value::Number(number), Reading::Number { power, .. }) if power > 0 && cell.unit != Unit::Percent => {
                cell::shifted(*number, power).into()
            }
            (Value::Number(number), Reading::DayNumber) => day_from_number(*number).into(),
            (Value::Date(day), Reading::Date { with_time: true, .. }) => Value::Time((*day).into()),
            (Value::Number(_), Reading::Number { .. })
            | (Value::Date(_) | Value::Time(_), Reading::Date { .. })
            | (Value::Bool(_), Reading::Bool) => cell.value.clone(),
            _ => Value::Null,
        }
    }

    /// The value of cleaned text.
    pub fn value(&self, text: &str) -> Value {
        match self.reading {
            Reading::Text { .. } => self.text(text).into(),
            Reading::Bool => truth(text).into(),
            Reading::Number { .. } => self.number(text).into(),
            Reading::Date { order, with_time } => {
                Moment::parse(text).and_then(|moment| moment.value(order, with_time)).unwrap_or_default()
            }
            Reading::DayNumber => text.parse().ok().and_then(day_from_number).into(),
        }
    }

    #[inline]
    pub fn text<'a>(&'a self, text: &'a str) -> Option<&'a str> {
        match text {
            "" | "N/A" | "n/a" | "#N/A" | "NULL" | "null" | "NaN" | "nan" | "<NA>" | "\\N" => None,
            "NA" if self.reading == (Reading::Text { keeps_na: false }) => None,
            _ if self.spellings.is_empty() => Some(text),
            _ => Some(self.spellings.get(text).map_or(text, |usual| usual)),
        }
    }

    /// The number in text, which need not be clean.
    #[inline]
    pub fn number(&self, text: &str) -> Option<f64> {
        let Reading::Number { mark, power, worded } = self.reading else { return None };
        if let Some(numeral) = Numeral::plain(text.as_bytes()) {
            return numeral.value(mark, power);
        }
        let text: Cow<str> = cell::clean(text);
        Numeral::parse(&text).filter(|numeral| worded || !matches!(numeral.affix, Affix::Word(_)))?.value(mark, power)
    }
}

/// Whether `count` is all of the cells but for one, or for one in `one_in`.
fn is_mostly(count: u64, all: u64, one_in: u64) -> bool {
    let strays = all - count;
    count > 0 && (strays * one_in <= all || (strays == 1 && count > 1))
}

/// Whether digits name things, so that `007`, `77-B` and twenty-digit keys must stay as they are.
fn is_code(name: &str, tally: &Tally) -> bool {
    let numbers = &tally.numbers;
    let largest = numbers.readings[0].max;
    let is_calendar =
        || largest < 60.0 && header_words(name).iter().any(|w| ["month", "day", "hour", "week"].contains(&&**w));
    let has_fractions = numbers.readings[0].places > 0 || !numbers.currencies.is_empty();
    (numbers.padded > 0 && !has_fractions && !is_calendar())
        || (numbers.bare == numbers.count && (tally.codes > 0 || (largest >= 9e15 && numbers.readings[0].min >= 1e12)))
}

fn names_a_date(name: &str) -> bool {
    let words = header_words(name);
    let is_date = |word: &String| ["date", "datum", "fecha", "dt", "dob", "birthday"].contains(&word.as_str());
    (words.iter().any(is_date) && !words.iter().any(|word| word == "to")) || words == ["day"] || words == ["month"]
}

fn day_from_number(number: f64) -> Option<NaiveDate> {
    let whole = number as u32;
    if whole > 10_000_000 {
        return NaiveDate::from_ymd_opt((whole / 10_000) as i32, whole / 100 % 100, whole % 100);
    }
    NaiveDate::from_ymd_opt(1899, 12, 30)?.checked_add_signed(TimeDelta::days(whole.into()))
}
