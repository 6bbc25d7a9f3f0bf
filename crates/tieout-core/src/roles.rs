//! Infers what a column is for from its header and its profile.

use crate::{Additivity, Grain, Kind, Profile, Role, Unit, Value};

const IDENTIFIER_WORDS: &[&str] =
    &["id", "code", "zip", "zipcode", "postcode", "fips", "sku", "isbn", "phone", "cik", "key", "rownames"];
const RATE_WORDS: &[&str] = &[
    "price",
    "rate",
    "ratio",
    "percent",
    "percentage",
    "pct",
    "average",
    "avg",
    "mean",
    "median",
    "age",
    "per",
    "score",
    "rating",
    "index",
    "temperature",
    "temp",
    "yield",
    "margin",
    "rank",
    "latitude",
    "longitude",
];
const BALANCE_WORDS: &[&str] =
    &["balance", "population", "pop", "assets", "liabilities", "inventory", "headcount", "stock", "debt", "equity"];
const RUNNING_WORDS: &[&str] = &["cumulative", "ytd", "running"];
const FLAG_WORDS: &[&str] = &["yes", "no", "y", "n", "true", "false"];

/// Lower-case words of a header, split at punctuation and at camel-case humps.
pub fn header_words(name: &str) -> Vec<String> {
    let mut spaced = String::new();
    let mut previous = ' ';
    for c in name.chars() {
        if c.is_uppercase() && previous.is_lowercase() {
            spaced.push(' ');
        }
        spaced.push(if c.is_alphanumeric() { c } else { ' ' });
        previous = c;
    }
    spaced.to_lowercase().split_whitespace().map(String::from).collect()
}

fn mentions(words: &[String], list: &[&str]) -> bool {
    words.iter().any(|word| list.contains(&word.as_str()))
}

pub(crate) fn role(name: &str, kind: Kind, unit: &Unit, profile: &Profile, rows: u64) -> Role {
    let words = header_words(name);
    let within = |low: f64, high: f64| profile.min >= Value::Number(low) && profile.max <= Value::Number(high);
    let last_is = |list: &[&str]| mentions(&words[words.len().saturating_sub(1)..], list);
    match kind {
        Kind::Bool => Role::Flag,
        Kind::Date | Kind::Time => Role::Time(Grain::Day),
        Kind::Text => {
            let is_flag = |(value, _): &(Value, u64)| FLAG_WORDS.contains(&value.to_string().to_lowercase().as_str());
            if (1..=2).contains(&profile.distinct) && profile.values.iter().all(is_flag) {
                Role::Flag
            } else if last_is(IDENTIFIER_WORDS) && profile.distinct + profile.missing == rows {
                Role::Identifier
            } else {
                Role::Category
            }
        }
        Kind::Integer if *unit == Unit::None => {
            if mentions(&words, &["year", "yr", "fy", "season"]) && within(1000.0, 2200.0) {
                Role::Time(Grain::Year)
            } else if words.first().is_some_and(|word| word == "month") && within(1.0, 12.0) {
                Role::Time(Grain::Month)
            } else if last_is(&["quarter", "qtr"]) && within(1.0, 4.0) {
                Role::Time(Grain::Quarter)
            } else if last_is(IDENTIFIER_WORDS) {
                Role::Identifier
            } else if profile.distinct == 2 && within(0.0, 1.0) {
                Role::Flag
            } else {
                Role::Measure
            }
        }
        _ => Role::Measure,
    }
}

pub(crate) fn additivity(name: &str, unit: &Unit) -> Additivity {
    let words = header_words(name);
    if *unit == Unit::Percent || mentions(&words, RATE_WORDS) {
        Additivity::Rate
    } else if mentions(&words, RUNNING_WORDS) {
        Additivity::RunningTotal
    } else if mentions(&words, BALANCE_WORDS) {
        Additivity::Balance
    } else {
        Additivity::Flow
    }
}
