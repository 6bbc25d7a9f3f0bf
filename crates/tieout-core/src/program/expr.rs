//! Expressions over the rows of a query.

use super::{Order, Query};
use crate::Value;

#[derive(Debug, Clone, PartialEq)]
pub enum Expr {
    /// A column, with its table or alias where the query has several.
    Column(Option<String>, String),
    Literal(Value),
    /// Division is in floating point, and gives a missing value where the divisor is zero.
    Arithmetic(Operator, Box<Expr>, Box<Expr>),
    Compare(Comparison, Box<Expr>, Box<Expr>),
    All(Vec<Expr>),
    Any(Vec<Expr>),
    Not(Box<Expr>),
    IsMissing(Box<Expr>),
    OneOf(Box<Expr>, Vec<Value>),
    /// Whether the value is among the results of a query of one column.
    Among(Box<Expr>, Box<Query>),
    /// Whether the text holds this fragment, in any letter case.
    Contains(Box<Expr>, String),
    /// The value beside the first condition that holds, or else the last expression.
    Case(Vec<(Expr, Expr)>, Option<Box<Expr>>),
    Call(Function, Vec<Expr>),
    CountRows,
    Aggregate(Aggregate, Box<Expr>),
    /// A function over the rows that share `within`, taken in `order`.
    Window {
        function: Window,
        within: Vec<Expr>,
        order: Vec<(Expr, Order)>,
    },
    /// The single value that a query gives.
    Single(Box<Query>),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    Power,
}

impl Operator {
    pub fn in_words(self) -> &'static str {
        match self {
            Operator::Add => "plus",
            Operator::Subtract => "minus",
            Operator::Multiply => "times",
            Operator::Divide => "divided by",
            Operator::Power => "to the power",
        }
    }

    /// The result as SQL computes it: `None` where it is not a number.
    pub fn apply(self, left: f64, right: f64) -> Option<f64> {
        let result = match self {
            Operator::Add => left + right,
            Operator::Subtract => left - right,
            Operator::Multiply => left * right,
            Operator::Divide => left / right,
            Operator::Power => left.powf(right),
        };
        result.is_finite().then_some(result)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Comparison {
    Equal,
    NotEqual,
    Less,
    AtMost,
    Greater,
    AtLeast,
}

impl Comparison {
    pub fn in_words(self) -> &'static str {
        match self {
            Comparison::Equal => "is",
            Comparison::NotEqual => "is not",
            Comparison::Less => "is below",
            Comparison::AtMost => "is at most",
            Comparison::Greater => "is above",
            Comparison::AtLeast => "is at least",
        }
    }

    /// As SQL and spreadsheets write it.
    pub fn sign(self) -> &'static str {
        match self {
            Comparison::Equal => "=",
            Comparison::NotEqual => "<>",
            Comparison::Less => "<",
            Comparison::AtMost => "<=",
            Comparison::Greater => ">",
            Comparison::AtLeast => ">=",
        }
    }

    pub fn holds(self, ordering: std::cmp::Ordering) -> bool {
        match self {
            Comparison::Equal => ordering.is_eq(),
            Comparison::NotEqual => ordering.is_ne(),
            Comparison::Less => ordering.is_lt(),
            Comparison::AtMost => ordering.is_le(),
            Comparison::Greater => ordering.is_gt(),
            Comparison::AtLeast => ordering.is_ge(),
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Aggregate {
    Sum,
    Mean,
    Median,
    Min,
    Max,
    /// Of the values that are not missing.
    Count,
    CountDistinct,
    /// Of a sample.
    StandardDeviation,
    /// From 1 to 99, interpolated between neighbouring values as a spreadsheet's `PERCENTILE` is.
    Percentile(u8),
}

/// [`Aggregate::Percentile`] of numbers in ascending order.
pub fn percentile(sorted: &[f64], rank: u8) -> Option<f64> {
    let place = f64::from(rank) / 100.0 * sorted.len().checked_sub(1)? as f64;
    let (below, above) = (sorted.get(place.floor() as usize)?, sorted.get(place.ceil() as usize)?);
    Some(below + (above - below) * place.fract())
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Function {
    Abs,
    Floor,
    Lower,
    Length,
    /// The first argument that is not missing.
    Coalesce,
    /// Its arguments as one text.
    Concat,
    /// A date's year, as a number.
    Year,
    /// A date's quarter of the year, 1 to 4.
    Quarter,
    /// A date's month of the year, 1 to 12.
    Month,
    /// A date's day of the month.
    Day,
    /// A date's day of the week, from 0 for Sunday.
    Weekday,
    /// A date's month, as `March`.
    MonthName,
    /// A date's day of the week, as `Monday`.
    WeekdayName,
    /// A date's month, as `2024-03`.
    YearMonth,
    /// A date's quarter, as `2024-Q1`.
    YearQuarter,
    /// The day of a time.
    Date,
    /// Days from the first date to the second.
    DaysBetween,
    /// The value as a floating-point number, or missing if it is none.
    Number,
    /// The first number inside a text, without its sign: 1200 in `about 1,200 m`.
    FirstNumber,
    /// The whole number after the first dash, colon or slash that follows a digit: 1 in `won 3-1`.
    SecondNumber,
    /// Whether the first text starts with the second.
    StartsWith,
    /// Whether the first text ends with the second.
    EndsWith,
    /// Pearson's correlation of two arguments. An aggregate.
    Correlation,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Window {
    /// Ties share a rank, and leave a gap after it.
    Rank,
    RowNumber,
    Previous(Box<Expr>),
    Next(Box<Expr>),
    /// Over all the rows, or a running one where there is an order.
    Aggregate(Aggregate, Box<Expr>),
}

impl Expr {
    pub fn column(name: impl Into<String>) -> Expr {
        Expr::Column(None, name.into())
    }

    pub fn column_of(table: impl Into<String>, name: impl Into<String>) -> Expr {
        Expr::Column(Some(table.into()), name.into())
    }

    pub fn literal(value: impl Into<Value>) -> Expr {
        Expr::Literal(value.into())
    }

    pub fn arithmetic(self, operator: Operator, other: Expr) -> Expr {
        Expr::Arithmetic(operator, Box::new(self), Box::new(other))
    }

    pub fn compare(self, comparison: Comparison, other: Expr) -> Expr {
        Expr::Compare(comparison, Box::new(self), Box::new(other))
    }

    pub fn is(self, value: impl Into<Value>) -> Expr {
        self.compare(Comparison::Equal, Expr::literal(value))
    }

    pub fn one_of(self, values: Vec<Value>) -> Expr {
        Expr::OneOf(Box::new(self), values)
    }

    pub fn among(self, query: Query) -> Expr {
        Expr::Among(Box::new(self), Box::new(query))
    }

    pub fn negated(self) -> Expr {
        Expr::Not(Box::new(self))
    }

    pub fn is_present(self) -> Expr {
        Expr::IsMissing(Box::new(self)).negated()
    }

    pub fn call(self, function: Function) -> Expr {
        Expr::Call(function, vec![self])
    }

    pub fn aggregate(self, aggregate: Aggregate) -> Expr {
        Expr::Aggregate(aggregate, Box::new(self))
    }

    /// This value where the condition holds, and missing elsewhere.
    pub fn when(self, condition: Expr) -> Expr {
        Expr::Case(vec![(condition, self)], None)
    }
}
