//! Fields as dictionary codes and numbers, for quick trial runs.

use std::sync::{Arc, Mutex, PoisonError};

use chrono::{DateTime, Datelike, NaiveDate};
use rustc_hash::FxHashMap;
use tieout_core::Value;

use crate::frame::{Col, DatePart, Field, ScorePart, TableId};
use crate::schema::{Schema, View};

pub const EPOCH: NaiveDate = DateTime::UNIX_EPOCH.naive_utc().date();
pub const MISSING: u32 = u32::MAX;

/// One field over the rows of a view.
pub struct Encoded {
    /// Its distinct values, in order.
    pub dictionary: Vec<Value>,
    pub codes: Vec<u32>,
    /// The value of a number and the code of anything else, so that both order alike. NaN where missing.
    pub numbers: Vec<f64>,
}

impl Encoded {
    fn new(values: &[Value]) -> Encoded {
        let mut positions: FxHashMap<&Value, u32> = values.iter().map(|value| (value, MISSING)).collect();
        let mut distinct: Vec<&Value> = positions.keys().copied().filter(|value| !value.is_null()).collect();
        distinct.sort_unstable();
        positions.extend(distinct.iter().copied().zip(0..));
        let codes: Vec<u32> = values.iter().map(|value| positions[value]).collect();
        let number = |(value, code): (&Value, &u32)| match value {
            Value::Null => f64::NAN,
            Value::Number(number) => *number,
            _ => f64::from(*code),
        };
        let numbers = values.iter().zip(&codes).map(number).collect();
        Encoded { dictionary: distinct.into_iter().cloned().collect(), codes, numbers }
    }

    pub fn value(&self, row: u32) -> Value {
        self.dictionary.get(self.codes[row as usize] as usize).cloned().unwrap_or_default()
    }
}

/// Encodes each field once, when a question first needs it.
#[derive(Default)]
pub struct Encodings(Mutex<FxHashMap<(usize, Field), Arc<Encoded>>>);

impl Encodings {
    pub fn get(&self, schema: &Schema, view: usize, field: Field) -> Arc<Encoded> {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let encode = || Arc::new(Encoded::new(&values(schema, &schema.views[view], field)));
        known.entry((view, field)).or_insert_with(encode).clone()
    }
}

fn values(schema: &Schema, view: &View, field: Field) -> Vec<Value> {
    let cells = |col: Col| {
        let all = &schema.table(col.table).cells.columns[col.column];
        rows_in(schema, view, col.table).into_iter().map(|row| row.map(|row| all[row].clone()).unwrap_or_default())
    };
    let pairs = |a: Col, b: Col, combine: &dyn Fn(Value, Value) -> Option<Value>| {
        cells(a).zip(cells(b)).map(|(a, b)| combine(a, b).unwrap_or_default()).collect()
    };
    match field {
        Field::Column(col) => cells(col).collect(),
        Field::Part(col, part) => cells(col).map(|value| date_part(&value, part).unwrap_or_default()).collect(),
        Field::Figure(col) => cells(col).map(|value| value.as_text().and_then(first_figure).into()).collect(),
        Field::Score(col, part) => {
            cells(col).map(|value| value.as_text().and_then(|text| score(text, part)).into()).collect()
        }
        Field::Elapsed(col) => {
            cells(col).map(|value| value.as_date().map(|date| (date - EPOCH).num_days() as f64).into()).collect()
        }
        Field::Computed(operator, a, b) => {
            pairs(a, b, &|a, b| Some(operator.apply(a.as_number()?, b.as_number()?)?.into()))
        }
        Field::Days(a, b) => pairs(a, b, &|a, b| Some(((b.as_date()? - a.as_date()?).num_days() as f64).into())),
        Field::FullName(a, b) => pairs(a, b, &|a, b| Some(format!("{a} {b}").into())),
        Field::Dated(..) => {
            let mut parts = field.columns().map(|col| cells(col).collect::<Vec<_>>());
            let years = parts.next().unwrap_or_default();
            let join =
                |date: Value, part: Value| Some(format!("{date}-{:02}", part.as_number().filter(|_| !date.is_null())?));
            parts.fold(years, |dates, parts| {
                dates.into_iter().zip(parts).map(|(date, part)| join(date, part).into()).collect()
            })
        }
        Field::Position(table) => rows_in(schema, view, table).iter().map(|row| row.map(|r| r as f64).into()).collect(),
    }
}

/// For each row of the view, its row in the table.
fn rows_in(schema: &Schema, view: &View, table: TableId) -> Vec<Option<usize>> {
    let Some((from, to)) = view.join_to(table) else {
        return (0..schema.table(view.base).cells.rows()).map(|row| (table == view.base).then_some(row)).collect();
    };
    let keys = &schema.table(table).cells.columns[to.column];
    let by_key: FxHashMap<String, usize> =
        keys.iter().zip(0..).filter(|(key, _)| !key.is_null()).map(|(key, row)| (key.to_string(), row)).collect();
    // A sample may lack the partner of a row; any row then serves to show the shape of a result.
    let stand_in = |row: usize| (!schema.table(table).is_held() && !keys.is_empty()).then(|| row % keys.len());
    let pointers = values(schema, view, Field::Column(from));
    pointers.iter().zip(0..).map(|(key, row)| by_key.get(&key.to_string()).copied().or_else(|| stand_in(row))).collect()
}

pub fn date_part(value: &Value, part: DatePart) -> Option<Value> {
    if let (Value::Number(year), DatePart::Decade) = (value, part) {
        return Some(((year / 10.0).floor() * 10.0).into());
    }
    let date = value.as_date()?;
    Some(match part {
        DatePart::Decade => (date.year().div_euclid(10) * 10).into(),
        DatePart::Year => date.year().into(),
        DatePart::Quarter => f64::from(date.quarter()).into(),
        DatePart::Month => f64::from(date.month()).into(),
        DatePart::Day => f64::from(date.day()).into(),
        DatePart::MonthName => tieout_lang::MONTHS[date.month0() as usize].into(),
        DatePart::WeekdayName => tieout_lang::WEEKDAYS[date.weekday().num_days_from_sunday() as usize].into(),
        DatePart::QuarterName => format!("Q{}", date.quarter()).into(),
        DatePart::YearQuarter => format!("{}-Q{}", date.year(), date.quarter()).into(),
        DatePart::YearMonth => format!("{:04}-{:02}", date.year(), date.month()).into(),
        DatePart::Date => date.into(),
    })
}

/// The first number in a text, as `Function::FirstNumber` reads it.
pub fn first_figure(text: &str) -> Option<f64> {
    let rest = &text[text.find(|c: char| c.is_ascii_digit())?..];
    let run = |text: &str, comma: bool| text.bytes().take_while(|b| b.is_ascii_digit() || comma && *b == b',').count();
    let whole = run(rest, true);
    let fraction = rest[whole..].strip_prefix('.').map_or(0, |after| run(after, false));
    rest[..whole + if fraction > 0 { fraction + 1 } else { 0 }].replace(',', "").parse().ok()
}

/// The second number of a score, as `Function::SecondNumber` reads it.
pub fn second_figure(text: &str) -> Option<f64> {
    let is_digit = |c: char| c.is_ascii_digit();
    let after_first = text[text.find(is_digit)?..].trim_start_matches(is_digit).trim_start_matches(' ');
    let second = after_first.strip_prefix(['-', '–', ':', '/'])?.trim_start_matches(' ');
    second[..second.find(|c| !is_digit(c)).unwrap_or(second.len())].parse().ok()
}

fn score(text: &str, part: ScorePart) -> Option<f64> {
    let (first, second) = (first_figure(text)?, second_figure(text)?);
    Some(match part {
        ScorePart::Second => second,
        ScorePart::Total => first + second,
        ScorePart::Margin => (first - second).abs(),
    })
}
