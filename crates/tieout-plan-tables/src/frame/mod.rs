//! A frame: the planner's reading of a question, as slots that a follow-up can edit.
//!
//! Rows pass the `filters`, fall into groups (`by`), get a `metric`, are picked, and are shown.

mod metric;

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use rustc_hash::FxHasher;
use tieout_core::Value;
use tieout_core::program::{Aggregate, Comparison, Operator, Order};

use crate::form::Signs;
pub use metric::{Combination, Metric};

/// A correlation up to this size has no sign, where a question offers a word for that.
pub const WEAK_CORRELATION: f64 = 0.3;

/// A table's position in the catalog.
pub type TableId = usize;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Col {
    pub table: TableId,
    pub column: usize,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum DatePart {
    Decade,
    Year,
    Quarter,
    Month,
    Day,
    MonthName,
    QuarterName,
    WeekdayName,
    YearQuarter,
    YearMonth,
    Date,
}

/// A number that a cell such as "3-1" holds, besides its first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum ScorePart {
    Second,
    Total,
    Margin,
}

/// Something that each row has.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Field {
    Column(Col),
    Part(Col, DatePart),
    Computed(Operator, Col, Col),
    /// Days from the first date to the second.
    Days(Col, Col),
    /// A first and a last name.
    FullName(Col, Col),
    /// The first number inside a text.
    Figure(Col),
    Score(Col, ScorePart),
    /// A year, a month and perhaps a day, each a column of numbers, as ISO text.
    Dated(Col, Col, Option<Col>),
    /// A date as a number of days.
    Elapsed(Col),
    /// The row's place in its table.
    Position(TableId),
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Filter {
    pub field: Field,
    pub test: Test,
}

/// A missing value passes only `Missing`.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Test {
    OneOf(Vec<Value>),
    NoneOf(Vec<Value>),
    Compare(Comparison, Value),
    Between(Value, Value),
    CompareField(Comparison, Field),
    /// Against the single value that another frame gives.
    CompareFrame(Comparison, Arc<Frame>),
    Among(Arc<Frame>),
    NotAmong(Arc<Frame>),
    Holds(Placement, String),
    Missing,
    Present,
    /// The first test on this field, or the filter on another.
    Either(Box<Test>, Box<Filter>),
}

/// Where a fragment stands in a text.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Placement {
    Anywhere,
    Start,
    End,
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum By {
    Whole,
    Row,
    Keys(Vec<Field>),
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Pick {
    All,
    Sorted(Order),
    /// Ranks `first` to `last`, with ties.
    Top {
        order: Order,
        first: u64,
        last: u64,
    },
    /// The first `last`, with ties, afresh for each value of a field.
    TopEach {
        order: Order,
        last: u64,
        within: Field,
    },
    Having(Comparison, Value),
    /// Against the mean over all groups.
    HavingMean(Comparison),
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Show {
    Metric,
    Labels(Vec<Field>),
    DistinctLabels(Vec<Field>),
    /// Labels, then the metric.
    Both(Vec<Field>),
    /// Labels, then the metric and further ones.
    Several(Vec<Field>, Vec<Arc<Metric>>),
    Count,
    Exists,
    /// The most groups in a row that the pick keeps.
    LongestRun,
    Summary(Aggregate),
    /// A word for the sign of the metric.
    Sign(Arc<Signs>),
    Across(Arc<Across>),
}

/// A frame's aggregate of each of several columns, under their headers.
#[derive(Debug, PartialEq, Eq, Hash)]
pub struct Across {
    pub columns: Vec<Col>,
    /// Set if only the header that comes first in this order is shown.
    pub winner: Option<Order>,
}

impl Across {
    pub fn metrics(&self, metric: &Metric) -> impl Iterator<Item = (Col, Arc<Metric>)> {
        let of = |col: Col, metric| {
            if let Metric::Of(how, _) = metric { Metric::Of(how, Field::Column(col)) } else { metric }
        };
        self.columns.iter().map(move |&col| (col, metric.rewrite(&|metric| of(col, metric))))
    }
}

#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub struct Frame {
    /// A position in the schema's views.
    pub view: usize,
    pub filters: Vec<Filter>,
    pub by: By,
    pub metric: Option<Arc<Metric>>,
    pub pick: Pick,
    pub show: Show,
}

pub fn fingerprint(value: &impl Hash) -> u64 {
    let mut hasher = FxHasher::default();
    value.hash(&mut hasher);
    hasher.finish()
}

impl Field {
    pub fn columns(self) -> impl Iterator<Item = Col> {
        let (first, second) = match self {
            Field::Column(col)
            | Field::Part(col, _)
            | Field::Figure(col)
            | Field::Score(col, _)
            | Field::Elapsed(col) => (Some(col), None),
            Field::Computed(_, a, b) | Field::Days(a, b) | Field::FullName(a, b) | Field::Dated(a, b, _) => {
                (Some(a), Some(b))
            }
            Field::Position(_) => (None, None),
        };
        first.into_iter().chain(second).chain(if let Field::Dated(.., day) = self { day } else { None })
    }

    pub fn col(self) -> Option<Col> {
        self.columns().next()
    }

    pub fn tables(self) -> impl Iterator<Item = TableId> {
        let own = if let Field::Position(table) = self { Some(table) } else { None };
        self.columns().map(|col| col.table).chain(own)
    }
}

impl Filter {
    pub fn new(field: Field, test: Test) -> Filter {
        Filter { field, test }
    }

    pub fn is(field: Field, value: impl Into<Value>) -> Filter {
        Filter::new(field, Test::OneOf(vec![value.into()]))
    }

    /// The fields of its own rows that it reads.
    pub fn fields(&self) -> Vec<Field> {
        match &self.test {
            Test::CompareField(_, other) => vec![self.field, *other],
            Test::Either(_, other) => vec![self.field, other.field],
            _ => vec![self.field],
        }
    }

    /// The filter that the other rows with a value pass, where one test can say so.
    pub fn negated(&self) -> Option<Filter> {
        let test = match &self.test {
            Test::OneOf(values) => Test::NoneOf(values.clone()),
            Test::NoneOf(values) => Test::OneOf(values.clone()),
            Test::Compare(comparison, value) => Test::Compare(complement(*comparison), value.clone()),
            Test::CompareField(comparison, other) => Test::CompareField(complement(*comparison), *other),
            Test::CompareFrame(comparison, frame) => Test::CompareFrame(complement(*comparison), frame.clone()),
            Test::Among(frame) => Test::NotAmong(frame.clone()),
            Test::NotAmong(frame) => Test::Among(frame.clone()),
            Test::Missing => Test::Present,
            Test::Present => Test::Missing,
            Test::Between(..) | Test::Holds(..) | Test::Either(..) => return None,
        };
        Some(Filter::new(self.field, test))
    }
}

pub fn complement(comparison: Comparison) -> Comparison {
    match comparison {
        Comparison::Equal => Comparison::NotEqual,
        Comparison::NotEqual => Comparison::Equal,
        Comparison::Less => Comparison::AtLeast,
        Comparison::AtMost => Comparison::Greater,
        Comparison::Greater => Comparison::AtMost,
        Comparison::AtLeast => Comparison::Less,
    }
}

/// The comparison that points the other way.
pub fn reversed(comparison: Comparison) -> Comparison {
    match comparison {
        Comparison::Less => Comparison::Greater,
        Comparison::AtMost => Comparison::AtLeast,
        Comparison::Greater => Comparison::Less,
        Comparison::AtLeast => Comparison::AtMost,
        same => same,
    }
}

pub fn opposite(order: Order) -> Order {
    if order == Order::Ascending { Order::Descending } else { Order::Ascending }
}

impl Show {
    pub fn labels(&self) -> &[Field] {
        match self {
            Show::Labels(labels) | Show::DistinctLabels(labels) | Show::Both(labels) | Show::Several(labels, _) => {
                labels
            }
            _ => &[],
        }
    }
}

impl Frame {
    pub fn whole(view: usize, filters: Vec<Filter>, metric: Arc<Metric>) -> Frame {
        Frame { view, filters, by: By::Whole, metric: Some(metric), pick: Pick::All, show: Show::Metric }
    }

    /// The distinct values of a field in the rows that pass.
    pub fn values(view: usize, filters: Vec<Filter>, field: Field) -> Frame {
        Frame { view, filters, by: By::Row, metric: None, pick: Pick::All, show: Show::DistinctLabels(vec![field]) }
    }

    /// How near zero its metric must be to count as level, if it shows a sign.
    pub fn dead_band(&self) -> f64 {
        match (&self.show, self.metric.as_deref()) {
            (Show::Sign(signs), Some(Metric::Correlation(..))) if signs.level.is_some() => WEAK_CORRELATION,
            _ => 0.0,
        }
    }

    pub fn keys(&self) -> &[Field] {
        if let By::Keys(keys) = &self.by { keys } else { &[] }
    }

    pub fn metrics(&self) -> impl Iterator<Item = &Arc<Metric>> {
        let further = if let Show::Several(_, further) = &self.show { further.as_slice() } else { &[] };
        self.metric.iter().chain(further)
    }

    /// Its own filters, and those inside its metric.
    pub fn all_filters(&self) -> impl Iterator<Item = &Filter> {
        self.filters.iter().chain(self.metric.iter().flat_map(|metric| metric.conditions()))
    }

    /// Visits this frame and every frame inside it.
    pub fn visit<'a>(&'a self, visitor: &mut impl FnMut(&'a Frame)) {
        visitor(self);
        for filter in self.all_filters() {
            if let Test::CompareFrame(_, inner) | Test::Among(inner) | Test::NotAmong(inner) = &filter.test {
                inner.visit(visitor);
            }
        }
        let mut inner = Vec::new();
        for metric in self.metrics() {
            metric.visit(&mut |metric| {
                inner.extend(if let Metric::Single(frame) = metric { Some(&**frame) } else { None })
            });
        }
        inner.into_iter().for_each(|frame| frame.visit(visitor));
    }

    /// The frame with each of its own filters changed, those inside its metric too.
    pub fn map_filters(&self, change: &dyn Fn(&Filter) -> Filter) -> Frame {
        let within = |metric| match metric {
            Metric::Where(filters, inner) => Metric::Where(filters.iter().map(change).collect(), inner),
            other => other,
        };
        let metric = self.metric.as_ref().map(|metric| metric.rewrite(&within));
        Frame { filters: self.filters.iter().map(change).collect(), metric, ..self.clone() }
    }

    /// Rebuilds it from its innermost frames out.
    pub fn rewrite(&self, change: &dyn Fn(Frame) -> Frame) -> Frame {
        let inner = |frame: &Arc<Frame>| Arc::new(frame.rewrite(change));
        let mut frame = self.map_filters(&|filter| {
            let test = match &filter.test {
                Test::CompareFrame(comparison, frame) => Test::CompareFrame(*comparison, inner(frame)),
                Test::Among(frame) => Test::Among(inner(frame)),
                Test::NotAmong(frame) => Test::NotAmong(inner(frame)),
                other => other.clone(),
            };
            Filter::new(filter.field, test)
        });
        let single = |metric| if let Metric::Single(frame) = &metric { Metric::Single(inner(frame)) } else { metric };
        frame.metric = frame.metric.map(|metric| metric.rewrite(&single));
        change(frame)
    }

    /// The fields that it filters on, groups by, measures or shows, without those of inner frames.
    pub fn fields(&self) -> Vec<Field> {
        let mut fields: Vec<Field> = self.all_filters().flat_map(Filter::fields).collect();
        fields.extend(self.keys().iter().chain(self.show.labels()));
        if let Show::Across(across) = &self.show {
            fields.extend(across.columns.iter().copied().map(Field::Column));
        }
        for metric in self.metrics() {
            metric.visit(&mut |metric| match metric {
                Metric::Of(_, field) => fields.push(*field),
                Metric::Correlation(a, b) | Metric::Peers(_, a, b) => fields.extend([a, b]),
                _ => {}
            });
        }
        fields
    }

    /// The tables that everything but its filters reads.
    pub fn head_tables(&self) -> Vec<TableId> {
        let mut tables: Vec<TableId> = self.keys().iter().chain(self.show.labels()).flat_map(|f| f.tables()).collect();
        for metric in self.metrics() {
            metric.visit(&mut |metric| match metric {
                Metric::Count(table) => tables.extend(table),
                Metric::Of(_, field) => tables.extend(field.tables()),
                Metric::Correlation(a, b) | Metric::Peers(_, a, b) => tables.extend(a.tables().chain(b.tables())),
                Metric::Where(filters, _) => tables.extend(filter_tables(filters)),
                _ => {}
            });
        }
        tables.sort_unstable();
        tables.dedup();
        tables
    }
}

pub fn filter_tables(filters: &[Filter]) -> impl Iterator<Item = TableId> {
    filters.iter().flat_map(Filter::fields).flat_map(Field::tables)
}
