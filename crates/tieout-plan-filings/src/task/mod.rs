//! A reading made exact: every concept is a lookup of tags, and every period a date.
//!
//! A task is what the in-memory evaluator and the SQL both compute.

mod evaluate;
mod ground;
mod lower;
mod units;

use tieout_core::Value;
use tieout_core::program::{Aggregate, Comparison, Operator};

pub use ground::{Grounded, Grounder, Use};
pub use lower::program;
pub use units::{is_additive, is_quotient, unit};

use crate::people::Link;
use crate::reading::{Attribute, Keep, Rank};
use crate::store::Lookup;

#[derive(Debug, Clone, PartialEq)]
pub enum Task {
    Value(Cell),
    Whether(Comparison, Cell, Cell),
    Table(Rows, Shown),
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Shown {
    Labels,
    Values,
    Both,
}

/// A number for each company.
#[derive(Debug, Clone, PartialEq)]
pub enum Cell {
    Fact(Lookup),
    Number(f64),
    Apply(Operator, Box<Cell>, Box<Cell>),
    Size(Box<Cell>),
    /// The first that is not missing.
    First(Box<Cell>, Box<Cell>),
    /// Missing unless all its parts are there.
    Over(Aggregate, Vec<Cell>),
    /// One value from some rows, with its reading in English.
    Reduce(Aggregate, Box<Rows>, String),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Rows {
    pub series: Series,
    pub keep: Option<Keep<Cell>>,
}

/// Labels beside values. A row whose value is missing is left out.
#[derive(Debug, Clone, PartialEq)]
pub enum Series {
    Companies(Vec<Condition>, Option<Cell>),
    Attributes(Attribute, Vec<Condition>),
    /// An attribute in other words: each of its values beside what stands for it.
    Coded(Attribute, Vec<Condition>, Vec<(Value, Value)>),
    Groups(Attribute, Aggregate, Vec<Condition>, Option<Cell>),
    /// Several values of each company, which is named only if `labelled`.
    Grid {
        set: Vec<Condition>,
        cells: Vec<(Value, Cell)>,
        labelled: bool,
    },
    /// Values that belong to no company.
    Options(Vec<(Value, Cell)>),
    /// The people that a user's table lists for the companies.
    People(Link, Vec<Condition>),
}

#[derive(Debug, Clone, PartialEq)]
pub enum Condition {
    Named(Vec<u32>),
    Is(Attribute, Vec<Value>),
    Among(Attribute, Box<Rows>),
    Linked(Link),
    Test(Comparison, Cell, Cell),
    Present(Cell),
    Top(Rank, Cell),
    /// Not among the companies that these conditions keep of all.
    Outside(Vec<Condition>),
    Either(Vec<Vec<Condition>>),
}

impl Cell {
    fn apply(self, operator: Operator, other: Cell) -> Cell {
        Cell::Apply(operator, Box::new(self), Box::new(other))
    }

    fn is_scalar(&self) -> bool {
        match self {
            Cell::Fact(_) => false,
            Cell::Number(_) | Cell::Reduce(..) => true,
            Cell::Apply(_, left, right) | Cell::First(left, right) => left.is_scalar() && right.is_scalar(),
            Cell::Size(inner) => inner.is_scalar(),
            Cell::Over(_, parts) => parts.iter().all(Cell::is_scalar),
        }
    }
}
