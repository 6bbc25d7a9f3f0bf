//! A reading: a sketch with its columns, values and dates filled in.

use std::sync::Arc;

use chrono::{Datelike, NaiveDate};
use tieout_core::program::Comparison;
use tieout_core::{Grain, Value};

use crate::sketch::{Pick, Sketch};

#[derive(Debug, Clone, PartialEq)]
pub struct Reading {
    pub sketch: Sketch,
    /// The position of its table among the dated ones.
    pub sheet: usize,
    pub field: Option<usize>,
    /// The second operand of a ratio, a difference or a sum of two fields.
    pub other: Option<usize>,
    pub by: Option<usize>,
    /// The field that decides which rows count: see [`Sketch::takes_deciding_field`].
    pub on: Option<usize>,
    pub filters: Vec<Filter>,
    pub when: When,
    pub limit: Limit,
    /// How finely to give dates, where the question says.
    pub grain: Option<Grain>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Filter {
    /// Any of the choices, which all test one column.
    Is { choices: Vec<Choice>, negated: bool },
    /// With no value, it tests whether the cell is empty.
    Bound { column: usize, comparison: Comparison, value: Value },
    /// The snapshots that have a row with all of these.
    While(Vec<Choice>),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Choice {
    pub column: usize,
    pub test: Test,
    /// As the source spells it.
    pub label: Arc<str>,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Test {
    OneOf(Arc<[Value]>),
    Contains(Arc<str>),
    /// Among the things that an earlier reading found.
    Answer(Arc<Reading>),
}

/// A number from the question that is no filter.
#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Limit {
    None,
    Count(u64),
    Nth(u64),
    Bound(Comparison, f64),
}

/// A day, or a longer period.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Period {
    pub first: NaiveDate,
    pub last: NaiveDate,
    /// "As of": the latest earlier snapshot will do.
    pub carried: bool,
}

impl Period {
    pub fn day(day: NaiveDate) -> Period {
        Period { first: day, last: day, carried: true }
    }

    pub(crate) fn in_year(self, year: i32) -> Option<Period> {
        Some(Period { first: self.first.with_year(year)?, last: self.last.with_year(year)?, ..self })
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum When {
    Unsaid,
    At(Period),
    Between(Period, Period),
    /// These two, and nothing in between. The first is the base.
    Pair(Period, Period),
    Since(Period),
    Until(Period),
}

impl When {
    pub fn name(self) -> &'static str {
        match self {
            When::Unsaid => "unsaid",
            When::At(_) => "point",
            When::Between(..) => "between",
            When::Pair(..) => "pair",
            When::Since(_) => "since",
            When::Until(_) => "until",
        }
    }

    /// The period that "then" or "the year before" starts from.
    pub(crate) fn anchor(self) -> Option<Period> {
        match self {
            When::Unsaid => None,
            When::At(end) | When::Between(_, end) | When::Pair(_, end) | When::Since(end) | When::Until(end) => {
                Some(end)
            }
        }
    }
}

impl Filter {
    pub(crate) fn of(choice: Choice) -> Filter {
        Filter::Is { choices: vec![choice], negated: false }
    }

    pub fn column(&self) -> Option<usize> {
        match self {
            Filter::Is { choices, .. } => Some(choices.first()?.column),
            Filter::Bound { column, .. } => Some(*column),
            Filter::While(_) => None,
        }
    }

    /// The values that it asks for.
    pub fn choices(&self) -> &[Choice] {
        match self {
            Filter::Is { choices, negated: false } => choices,
            _ => &[],
        }
    }
}

impl Reading {
    /// The position of the filter that names the things to set against each other.
    pub(crate) fn contrast(&self) -> Option<usize> {
        self.filters.iter().position(|filter| filter.choices().len() > 1)
    }

    /// The same reading, of just one of the contrasted things.
    pub(crate) fn of_one(&self, filter: usize, choice: &Choice) -> Reading {
        let mut one = self.clone();
        one.filters[filter] = Filter::of(choice.clone());
        one.sketch.pick = Pick::Whole;
        one
    }

    pub(crate) fn columns(&self) -> impl Iterator<Item = usize> {
        let slots = [self.field, self.other, self.by, self.on].into_iter().flatten();
        slots.chain(self.filters.iter().filter_map(Filter::column))
    }
}
