//! What a frame measures: counts, aggregates, and arithmetic on them.

use std::sync::Arc;

use tieout_core::Value;
use tieout_core::program::{Aggregate, Comparison};

use super::{Field, Filter, Frame, TableId};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Combination {
    Sum,
    Mean,
    Difference,
    /// The difference without its sign.
    Gap,
    Product,
    Ratio,
    /// A ratio shown as a percentage.
    Share,
    /// From the second operand to the first, relative to the second.
    Growth,
    /// Growth with its sign turned.
    Decline,
    /// Compound growth over this many years.
    Cagr(u32),
    Compare(Comparison),
}

/// A number, date or truth value for each group.
#[derive(Debug, Clone, PartialEq, Eq, Hash)]
pub enum Metric {
    /// Of the rows, or of the named table's rows.
    Count(Option<TableId>),
    Of(Aggregate, Field),
    Correlation(Field, Field),
    /// Over the rows that also pass these filters.
    Where(Vec<Filter>, Arc<Metric>),
    Combine(Combination, Arc<Metric>, Arc<Metric>),
    /// Each group's part of the sum over all groups.
    ShareOfAll(Arc<Metric>),
    /// Each group against the one before it in time.
    Step(Combination, Arc<Metric>),
    /// The sum of each group and those before it in time.
    Running(Arc<Metric>),
    /// For a row: an aggregate of the first field over the rows that share its value of the second.
    Peers(Aggregate, Field, Field),
    Constant(Value),
    /// The single value of another frame.
    Single(Arc<Frame>),
    /// An earlier turn's number, where that turn has no frame.
    Earlier(usize, Value),
}

impl Combination {
    /// NaN where the result is not a number; a truth value is 0 or 1.
    pub fn apply(self, a: f64, b: f64) -> f64 {
        let result = match self {
            Combination::Sum => a + b,
            Combination::Mean => (a + b) / 2.0,
            Combination::Difference => a - b,
            Combination::Gap => (a - b).abs(),
            Combination::Product => a * b,
            Combination::Ratio | Combination::Share => a / b,
            Combination::Growth => (a - b) / b,
            Combination::Decline => (b - a) / b,
            Combination::Cagr(years) => (a / b).powf(1.0 / f64::from(years)) - 1.0,
            Combination::Compare(comparison) => {
                a.partial_cmp(&b).map_or(f64::NAN, |ordering| f64::from(u8::from(comparison.holds(ordering))))
            }
        };
        if result.is_finite() { result } else { f64::NAN }
    }
}

impl Metric {
    pub fn of(aggregate: Aggregate, field: Field) -> Arc<Metric> {
        Arc::new(Metric::Of(aggregate, field))
    }

    pub fn constant(number: f64) -> Arc<Metric> {
        Arc::new(Metric::Constant(number.into()))
    }

    pub fn combine(combination: Combination, a: &Arc<Metric>, b: &Arc<Metric>) -> Arc<Metric> {
        Arc::new(Metric::Combine(combination, a.clone(), b.clone()))
    }

    pub fn within(filters: &[Filter], inner: &Arc<Metric>) -> Arc<Metric> {
        if filters.is_empty() { inner.clone() } else { Arc::new(Metric::Where(filters.to_vec(), inner.clone())) }
    }

    /// Visits this metric and those it is made of, but not other frames.
    pub fn visit<'a>(&'a self, visitor: &mut impl FnMut(&'a Metric)) {
        visitor(self);
        match self {
            Metric::Where(_, inner) | Metric::ShareOfAll(inner) | Metric::Step(_, inner) | Metric::Running(inner) => {
                inner.visit(visitor)
            }
            Metric::Combine(_, a, b) => {
                a.visit(visitor);
                b.visit(visitor);
            }
            _ => {}
        }
    }

    pub fn any(&self, test: impl Fn(&Metric) -> bool) -> bool {
        let mut found = false;
        self.visit(&mut |metric| found |= test(metric));
        found
    }

    /// Rebuilds it from the leaves up.
    pub fn rewrite(&self, change: &impl Fn(Metric) -> Metric) -> Arc<Metric> {
        Arc::new(change(match self {
            Metric::Where(filters, inner) => Metric::Where(filters.clone(), inner.rewrite(change)),
            Metric::ShareOfAll(inner) => Metric::ShareOfAll(inner.rewrite(change)),
            Metric::Step(combination, inner) => Metric::Step(*combination, inner.rewrite(change)),
            Metric::Running(inner) => Metric::Running(inner.rewrite(change)),
            Metric::Combine(combination, a, b) => Metric::Combine(*combination, a.rewrite(change), b.rewrite(change)),
            leaf => leaf.clone(),
        }))
    }

    /// The first count or aggregate in it.
    pub fn leaf(&self) -> &Metric {
        match self {
            Metric::Where(_, inner) | Metric::ShareOfAll(inner) | Metric::Step(_, inner) | Metric::Running(inner) => {
                inner.leaf()
            }
            Metric::Combine(_, a, _) => a.leaf(),
            leaf => leaf,
        }
    }

    pub fn field(&self) -> Option<Field> {
        if let Metric::Of(_, field) = self.leaf() { Some(*field) } else { None }
    }

    /// The filters inside it.
    pub fn conditions(&self) -> Vec<&Filter> {
        let mut found = Vec::new();
        self.visit(&mut |metric| {
            if let Metric::Where(filters, _) = metric {
                found.extend(filters);
            }
        });
        found
    }

    pub fn is_truth(&self) -> bool {
        matches!(self, Metric::Combine(Combination::Compare(_), ..) | Metric::Step(Combination::Compare(_), _))
    }

    /// Whether a group's value depends on the other groups.
    pub fn spans_groups(&self) -> bool {
        self.any(|metric| matches!(metric, Metric::ShareOfAll(_) | Metric::Peers(..))) || self.needs_order()
    }

    /// Whether a group's value depends on the groups before it.
    pub fn needs_order(&self) -> bool {
        self.any(|metric| matches!(metric, Metric::Step(..) | Metric::Running(_)))
    }

    pub fn needs_rows(&self) -> bool {
        self.any(|metric| matches!(metric, Metric::Peers(..)))
    }

    /// Whether it means something for a single row.
    pub fn fits_a_row(&self) -> bool {
        !self.any(|metric| match metric {
            Metric::Of(aggregate, _) => !matches!(aggregate, Aggregate::Sum | Aggregate::Mean | Aggregate::Max),
            Metric::Count(_) | Metric::Correlation(..) | Metric::Where(..) | Metric::Step(..) | Metric::Running(_) => {
                true
            }
            _ => false,
        })
    }
}
