//! Finds the kind of a database column from its values, since SQLite's declarations promise nothing.

use chrono::NaiveTime;
use tieout_core::{Dialect, Grain, Kind, Unit, Value};

use super::schema::{Class, DeclaredColumn};
use crate::cell::{self, Moment};
use crate::{DateOrder, ReadOptions};

/// A column is of a kind if no more than one value in this many is not.
const VALUES_PER_MISFIT: u64 = 20;
/// A whole number of more digits is an identifier, which a float could not hold.
const MOST_DIGITS: usize = 15;

pub struct Typed {
    pub kind: Kind,
    pub unit: Unit,
    pub values: Vec<Value>,
    /// Values that are not of the kind, and were taken as missing.
    pub misfits: u64,
    spelling: Spelling,
}

#[derive(PartialEq, Eq)]
enum Spelling {
    /// Every value is stored as its kind.
    Native,
    /// SQL can convert the values.
    Plain,
    /// Only the cell parser can read them: `$1,200`, `3 Jan 2024`.
    Written,
}

impl Typed {
    /// With `options`, values written for people are read too, which is possible only for a table that is held.
    pub fn of(column: &DeclaredColumn, raw: Vec<Value>, options: Option<&ReadOptions>) -> Typed {
        let converted = |kind: Kind| raw.iter().map(|value| kind.convert(value.clone())).collect::<Vec<_>>();
        let typed = match column.class {
            Class::Bool => Some(Typed::new(converted(Kind::Bool), Spelling::Native).or_if_empty(Kind::Bool)),
            Class::Date => Some(Typed::dates(converted(Kind::Time), Spelling::Plain).or_if_empty(Kind::Date)),
            Class::Text => None,
            _ if raw.iter().filter_map(Value::as_text).any(is_code) => None,
            Class::Number => Some(Typed::new(converted(Kind::Float), Spelling::Native).or_if_empty(Kind::Float)),
            Class::Loose => loose(&raw, options),
        };
        typed.unwrap_or_else(|| {
            let is_text = column.class == Class::Text
                || column.class == Class::Loose
                    && raw
                        .iter()
                        .all(|value| value.as_text().is_none_or(|t| !is_long(t)) && value.as_number().is_none());
            Typed::new(converted(Kind::Text), if is_text { Spelling::Native } else { Spelling::Plain })
        })
    }

    /// SQL that gives these values, if there is any.
    pub fn sql(&self, column: &DeclaredColumn, dialect: Dialect) -> Option<String> {
        match self.spelling {
            Spelling::Native => Some(column.sql.clone()),
            Spelling::Plain => Some(converting(&column.sql, self.kind, dialect)),
            Spelling::Written => None,
        }
    }

    fn new(values: Vec<Value>, spelling: Spelling) -> Typed {
        Typed { kind: Kind::of(&values), unit: Unit::None, values, misfits: 0, spelling }
    }

    fn or_if_empty(self, kind: Kind) -> Typed {
        if self.kind == Kind::Text { Typed { kind, ..self } } else { self }
    }

    /// Times that are all at midnight are dates.
    fn dates(mut times: Vec<Value>, spelling: Spelling) -> Typed {
        if times.iter().all(|value| !matches!(value, Value::Time(time) if time.time() != NaiveTime::MIN)) {
            times.iter_mut().for_each(|value| *value = value.as_date().into());
        }
        Typed::new(times, spelling)
    }
}

/// SQL that gives a column's values as this kind, and missing where they are not of it.
pub fn converting(column: &str, kind: Kind, dialect: Dialect) -> String {
    let if_iso = |value: String| format!("CASE WHEN {column} GLOB '[0-9][0-9][0-9][0-9]-*' THEN {value} END");
    match (dialect, kind) {
        (_, Kind::Text) => format!("CAST({column} AS TEXT)"),
        (Dialect::Postgres, Kind::Date) => format!("CAST({column} AS DATE)"),
        (Dialect::Postgres, _) => column.into(),
        (Dialect::Sqlite, Kind::Date) => if_iso(format!("date({column})")),
        (Dialect::Sqlite, Kind::Time) => if_iso(format!("strftime('%Y-%m-%d %H:%M:%f', {column})")),
        // The comparison converts its right side only if all of it is a number.
        (Dialect::Sqlite, _) => {
            format!("CASE WHEN CAST({column} AS NUMERIC) = {column} THEN CAST({column} AS NUMERIC) END")
        }
    }
}

pub fn caution(column: &str, kind: Kind, misfits: u64) -> Option<String> {
    let kind = if kind.is_date() { "date" } else { "number" };
    match misfits {
        0 => None,
        1 => Some(format!("1 value of {column} is not a {kind}, and was taken as missing")),
        _ => Some(format!("{misfits} values of {column} are not {kind}s, and were taken as missing")),
    }
}

fn loose(raw: &[Value], options: Option<&ReadOptions>) -> Option<Typed> {
    if raw.iter().all(|value| value.as_text().is_none()) {
        return Some(Typed::new(raw.to_vec(), Spelling::Native));
    }
    let numbers = read_all(raw, |value| Kind::Float.convert(value.clone()));
    let plain =
        numbers.map(|(values, misfits)| Typed { misfits, ..Typed::new(values, Spelling::Plain) }).or_else(|| {
            let (times, misfits) = read_all(raw, iso_time)?;
            Some(Typed { misfits, ..Typed::dates(times, Spelling::Plain) })
        });
    let misfits = plain.as_ref().map_or(u64::MAX, |plain| plain.misfits);
    let written =
        options.filter(|_| misfits > 0).and_then(|o| written_numbers(raw).or_else(|| written_dates(raw, o.dates)));
    let typed = written.filter(|written| written.misfits < misfits).or(plain)?;
    // Whole numbers among which are the likes of `12B` are codes.
    let has_digits = |value: &Value| value.as_text().is_some_and(|text| text.bytes().any(|byte| byte.is_ascii_digit()));
    let loses_digits = raw.iter().zip(&typed.values).any(|(raw, read)| read.is_null() && has_digits(raw));
    (typed.kind != Kind::Integer || !loses_digits).then_some(typed)
}

/// The values as `read` gives them and the number that it could not read, unless those are too many.
fn read_all(raw: &[Value], mut read: impl FnMut(&Value) -> Value) -> Option<(Vec<Value>, u64)> {
    let (mut values, mut fits, mut misfits) = (Vec::with_capacity(raw.len()), 0, 0);
    for value in raw {
        let is_blank = value.is_null() || value.as_text().is_some_and(cell::is_missing);
        let read = if is_blank { Value::Null } else { read(value) };
        fits += u64::from(!read.is_null());
        misfits += u64::from(read.is_null() && !is_blank);
        if misfits * VALUES_PER_MISFIT > raw.len() as u64 {
            return None;
        }
        values.push(read);
    }
    (fits > 0 && misfits * VALUES_PER_MISFIT <= fits + misfits).then_some((values, misfits))
}

/// A time as SQLite reads one: in UTC, where it has an offset.
fn iso_time(value: &Value) -> Value {
    let Some(text) = value.as_text().filter(|text| text.len() >= 10 && text.as_bytes()[4] == b'-') else {
        return Value::Null;
    };
    let text = text.replacen('T', " ", 1);
    match chrono::DateTime::parse_from_rfc3339(&text) {
        Ok(time) => Value::Time(time.naive_utc()),
        Err(_) => Kind::Time.convert(if text.len() == 16 { text + ":00" } else { text }.into()),
    }
}

fn written_numbers(raw: &[Value]) -> Option<Typed> {
    let mut units = Vec::new();
    let (values, misfits) = read_all(raw, |value| {
        let Some(text) = value.as_text() else { return value.clone() };
        let Some(number) = cell::number(text).filter(|number| number.scale == 1.0) else { return Value::Null };
        if number.unit != Unit::None && !units.contains(&number.unit) {
            units.push(number.unit);
        }
        number.value.into()
    })?;
    let unit = units.pop().unwrap_or_default();
    units.is_empty().then(|| Typed { unit, misfits, ..Typed::new(values, Spelling::Written) })
}

/// Dates that could be read in either order stay text, unless the user gave one.
fn written_dates(raw: &[Value], order: Option<DateOrder>) -> Option<Typed> {
    let read = |order| {
        read_all(raw, |value| {
            let moment = value.as_text().and_then(Moment::parse).filter(|moment| moment.grain == Grain::Day);
            moment.and_then(|moment| moment.value(order, true)).unwrap_or_default()
        })
    };
    let (times, misfits) = match order {
        Some(order) => read(order)?,
        None => match (read(DateOrder::DayFirst), read(DateOrder::MonthFirst)) {
            (Some(one), Some(other)) if one.1 == other.1 => (one == other).then_some(one)?,
            (one, other) => one.into_iter().chain(other).min_by_key(|(_, misfits)| *misfits)?,
        },
    };
    Some(Typed { misfits, ..Typed::dates(times, Spelling::Written) })
}

/// Digits that a number would not keep: `00501`, or a long identifier.
fn is_code(text: &str) -> bool {
    is_long(text) || text.len() > 1 && text.starts_with('0') && text.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_long(text: &str) -> bool {
    text.len() > MOST_DIGITS && text.trim_start_matches('-').bytes().all(|byte| byte.is_ascii_digit())
}
