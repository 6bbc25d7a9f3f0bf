//! Headers that name a period.

use chrono::{Datelike, NaiveDate};
use tieout_core::{Grain, Value};

use crate::cell;

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub(super) enum Period {
    Year(i32),
    Dated(NaiveDate, Grain),
    /// A month or quarter of no stated year, with its number and its printed name.
    Part(Grain, u32, String),
    /// Such as 2019/20.
    Season(String),
}

pub(super) fn is_period(text: &str) -> bool {
    Period::parse(text).is_some()
}

impl Period {
    pub fn parse(text: &str) -> Option<Period> {
        let quarter = ["Q", "Qtr", "Quarter"].iter().find_map(|word| text.strip_prefix(word)?.trim().parse().ok());
        if let Some(quarter @ 1..=4) = quarter {
            return Some(Period::Part(Grain::Quarter, quarter, text.into()));
        }
        let dated = cell::date(text).map(|(day, grain)| Period::Dated(day, grain));
        let month = || cell::month(text).map(|month| Period::Part(Grain::Month, month, text.into()));
        dated.or_else(month).or_else(|| year(text).map(Period::Year)).or_else(|| Period::season(text))
    }

    pub fn season(text: &str) -> Option<Period> {
        let (first, second) = text.trim_start_matches("FY").trim().split_once(['-', '/', '–'])?;
        let (first, second) = (year(first)?, second.parse::<i32>().ok()?);
        (second == first + 1 || second == (first + 1) % 100).then(|| Period::Season(text.into()))
    }

    /// A period at the start or end of a longer name, and the rest: "Sales 2022", "POPESTIMATE2019", "Jan Budget".
    pub fn within(text: &str) -> Option<(Period, String)> {
        let trim = |rest: &str| rest.trim_matches(|c| " _-.,:(".contains(c)).to_string();
        let text = text.strip_suffix(')').filter(|rest| rest.ends_with(|c: char| c.is_ascii_digit())).unwrap_or(text);
        let is_edge = |&at: &usize| {
            let (before, after) = (text.as_bytes()[at - 1], text.as_bytes()[at]);
            b" _(".contains(&before) || (before.is_ascii_alphabetic() && after.is_ascii_digit())
        };
        let edges: Vec<usize> = (1..text.len()).filter(is_edge).collect();
        // "pop2124" is an age band.
        let is_whole = |period: &Period| !matches!(period, Period::Part(..) | Period::Year(2101..));
        let last = edges.iter().find_map(|&at| Some((Period::parse(&text[at..]).filter(is_whole)?, trim(&text[..at]))));
        last.or_else(|| {
            edges
                .iter()
                .rev()
                .find_map(|&at| Some((Period::parse(&trim(&text[..at])).filter(is_whole)?, trim(&text[at..]))))
        })
    }

    /// One period from two stacked headers, such as 2023 over Q1. Otherwise the lower one is the period.
    pub fn with(&self, lower: &Period) -> Option<Period> {
        let ((Period::Year(year), Period::Part(grain, number, _))
        | (Period::Part(grain, number, _), Period::Year(year))) = (self, lower)
        else {
            return None;
        };
        let month = if *grain == Grain::Quarter { number * 3 - 2 } else { *number };
        Some(Period::Dated(NaiveDate::from_ymd_opt(*year, month, 1)?, *grain))
    }

    /// Periods of one family can share a column.
    pub fn family(&self) -> (u8, Option<Grain>) {
        match self {
            Period::Year(_) => (0, Some(Grain::Year)),
            Period::Dated(_, grain) => (1, Some(*grain)),
            Period::Part(grain, ..) => (2, Some(*grain)),
            Period::Season(_) => (3, None),
        }
    }

    pub fn is_first_of_month(&self) -> bool {
        matches!(self, Period::Dated(day, _) if day.day() == 1)
    }

    pub fn value(&self) -> Value {
        match self {
            Period::Year(year) => (*year).into(),
            Period::Dated(day, _) => (*day).into(),
            Period::Part(.., name) | Period::Season(name) => name.as_str().into(),
        }
    }
}

/// `2020`, `FY2020`, `FY20`, `2020E`, `2020 (est.)`, `2020 [YR2020]`, `X2020`.
fn year(text: &str) -> Option<i32> {
    let prefixed = ["FY", "CY", "YR", "Fiscal", "Year", "X"].iter().find_map(|prefix| text.strip_prefix(prefix));
    let rest = prefixed.map_or(text, |rest| rest.trim_start_matches([' ', '\'', '_']));
    let (digits, suffix) = rest.split_at(rest.find(|c: char| !c.is_ascii_digit()).unwrap_or(rest.len()));
    let suffix = suffix.trim().trim_matches(['(', ')', '.']).to_lowercase();
    let is_status =
        ["", "0", "a", "e", "f", "p", "r", "est", "proj", "prelim"].contains(&&*suffix) || suffix.starts_with("[yr");
    let year = match digits.len() {
        2 if text.starts_with("FY") => 2000 + digits.parse::<i32>().ok()?,
        4 => digits.parse().ok()?,
        _ => return None,
    };
    Some(year).filter(|year| is_status && (1700..=2200).contains(year))
}
