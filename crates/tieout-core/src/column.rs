//! A column: its type, its role in questions, and a profile of its values.

use arrow::datatypes::{DataType, TimeUnit};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

use crate::value::is_whole;
use crate::{Unit, Value};

/// How a column is stored.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    Bool,
    Integer,
    /// Exact, with this many decimal places: sums of money do not drift.
    Decimal(u8),
    Float,
    Text,
    Date,
    Time,
}

const MOST_EXACT_PLACES: u8 = 6;

impl Kind {
    pub fn is_number(self) -> bool {
        matches!(self, Kind::Integer | Kind::Decimal(_) | Kind::Float)
    }

    pub fn is_date(self) -> bool {
        matches!(self, Kind::Date | Kind::Time)
    }

    pub fn data_type(self) -> DataType {
        match self {
            Kind::Bool => DataType::Boolean,
            Kind::Integer => DataType::Int64,
            Kind::Decimal(places) => DataType::Decimal128(28, places as i8),
            Kind::Float => DataType::Float64,
            Kind::Text => DataType::Utf8,
            Kind::Date => DataType::Date32,
            Kind::Time => DataType::Timestamp(TimeUnit::Microsecond, None),
        }
    }

    /// The narrowest kind that holds all these values. A mixture is text.
    pub fn of(values: &[Value]) -> Kind {
        let kinds = values.iter().filter_map(|value| match value {
            Value::Null => None,
            Value::Bool(_) => Some(Kind::Bool),
            Value::Number(number) => Some(Kind::of_number(*number)),
            Value::Text(_) => Some(Kind::Text),
            Value::Date(_) => Some(Kind::Date),
            Value::Time(_) => Some(Kind::Time),
        });
        kinds.reduce(Kind::widen).unwrap_or(Kind::Text)
    }

    pub fn of_number(number: f64) -> Kind {
        if is_whole(number) {
            return Kind::Integer;
        }
        let fits = |&places: &u8| {
            let factor = 10f64.powi(places.into());
            (number * factor).abs() < 9e15 && (number * factor).round() / factor == number
        };
        (1..=MOST_EXACT_PLACES).find(fits).map_or(Kind::Float, Kind::Decimal)
    }

    /// The narrowest kind that holds values of both kinds.
    pub fn widen(self, other: Kind) -> Kind {
        match (self, other) {
            (a, b) if a == b => a,
            (Kind::Decimal(a), Kind::Decimal(b)) => Kind::Decimal(a.max(b)),
            (Kind::Integer, wider) | (wider, Kind::Integer) if wider.is_number() => wider,
            (a, b) if a.is_number() && b.is_number() => Kind::Float,
            (a, b) if a.is_date() && b.is_date() => Kind::Time,
            _ => Kind::Text,
        }
    }
}

/// What a column does in a question.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Role {
    Measure,
    Category,
    Time(Grain),
    Identifier,
    Flag,
}

/// The finest period that a time column tells apart. A month or quarter in a date column is its first day;
/// in an integer or text column it is a part of the year (`3`, `March`, `Q1`).
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Grain {
    Year,
    Quarter,
    Month,
    Day,
}

/// How a measure adds up.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Additivity {
    /// Sums over things and over time: sales, hours.
    Flow,
    /// Sums over things but not over time: a balance, a population.
    Balance,
    /// Does not sum: a price, a rate, an age.
    Rate,
    /// Is differenced over time.
    RunningTotal,
}

/// Statistics over every row of a column.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct Profile {
    pub missing: u64,
    /// A lower bound where `values` is cut.
    pub distinct: u64,
    pub min: Value,
    pub max: Value,
    /// Distinct values with their counts, commonest first. May be cut, and may be empty for a large measure.
    pub values: Vec<(Value, u64)>,
    /// Whether `values` holds every distinct value.
    pub complete: bool,
}

impl Profile {
    pub fn of(values: &[Value]) -> Profile {
        let mut counts: FxHashMap<&Value, u64> = FxHashMap::default();
        for value in values {
            *counts.entry(value).or_default() += 1;
        }
        let missing = counts.remove(&Value::Null).unwrap_or(0);
        let mut values: Vec<_> = counts.into_iter().map(|(value, count)| (value.clone(), count)).collect();
        values.sort_unstable_by(|a, b| b.1.cmp(&a.1).then_with(|| a.0.cmp(&b.0)));
        let present = || values.iter().map(|(value, _)| value);
        let (min, max) = (present().min().cloned().unwrap_or_default(), present().max().cloned().unwrap_or_default());
        Profile { missing, distinct: values.len() as u64, min, max, values, complete: true }
    }

    /// Whether no value repeats in a column of `rows` rows, as far as the profile shows.
    pub fn is_unique(&self, rows: u64) -> bool {
        let none_seen_twice = !self.complete && self.values.first().is_some_and(|(_, count)| *count == 1);
        self.distinct > 0 && (self.distinct + self.missing == rows || none_seen_twice)
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Column {
    /// The header, which is also its name in SQL.
    pub name: String,
    pub kind: Kind,
    pub role: Role,
    pub unit: Unit,
    /// The multiple that the source prints in. Stored values already include it.
    pub scale: f64,
    pub additivity: Additivity,
    pub profile: Profile,
}

impl Column {
    /// A column whose role and additivity follow from its name, unit and profile.
    pub fn new(name: impl Into<String>, kind: Kind, unit: Unit, profile: Profile, rows: u64) -> Column {
        let name = name.into();
        let role = crate::roles::role(&name, kind, &unit, &profile, rows);
        let additivity = crate::roles::additivity(&name, &unit);
        Column { name, kind, role, unit, scale: 1.0, additivity, profile }
    }

    /// A column described by the values it holds.
    pub fn of(name: impl Into<String>, unit: Unit, values: &[Value]) -> Column {
        Column::new(name, Kind::of(values), unit, Profile::of(values), values.len() as u64)
    }
}
