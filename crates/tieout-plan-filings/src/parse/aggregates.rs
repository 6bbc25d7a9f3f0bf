//! Sums and averages, across companies or across periods.

use tieout_core::program::Aggregate;

use super::Parser;
use super::clause::Clause;
use super::combine::is_measured;
use super::measures::Main;
use super::wants::{Target, Wants};
use crate::edit::Visit;
use crate::link::Item;
use crate::reading::{Axis, Filter, Operation, Quantity, Reading, Show};

/// The measure in "weight it by revenue" or "the revenue-weighted average".
pub fn take_weight(clause: &mut Clause) -> Option<Item> {
    let mut weight = None;
    let mut take = |item: &Item| {
        weight = Some(item.clone()).filter(is_measured);
        weight.as_ref().map(|_| vec![Item::cue("again")])
    };
    clause.rewrite("Q dash weighted", "", |m| take(&m[0]));
    clause.rewrite("weighted by Q", "it|that|they|each|Q", |m| take(&m[2]));
    weight
}

impl Parser<'_> {
    /// The mean of a reading's values over its companies, each counted by a weight.
    pub fn weighted(&mut self, reading: Reading, weight: &Item) -> Option<Reading> {
        (reading.axis == Axis::Companies && self.is_several(&reading.companies)).then_some(())?;
        let mut by = weight.term()?.measure.clone()?;
        if !weight.times.is_empty() {
            by = by.at(*self.resolve(&weight.times, &reading, true)?.last()?);
        }
        let product = reading.timed(reading.measure.clone()?).apply(Operation::Multiply, by.clone());
        let total = |measure: Quantity| {
            let companies = [reading.companies.clone(), vec![Filter::Reports(product.clone())]].concat();
            Reading { companies, measure: Some(measure), pool: Some(Aggregate::Sum), ..Reading::default() }.value()
        };
        let mean = total(product.clone()).apply(Operation::Divide, total(by));
        Some(Reading::of_value(mean, Vec::from_iter(reading.period())))
    }

    pub fn aggregate(&mut self, clause: &Clause, reading: &mut Reading, wants: &Wants, main: &Main) -> Option<()> {
        let term = &main.term;
        let is_several = self.is_several(&reading.companies) && !reading.is_derived();
        let has_span = reading.periods.len() > 1
            && (reading.change.is_none()
                || term.aggregate_first && reading.periods.len() > 2 && (!is_several || clause.has("by-year")));
        let is_summed = term.total
            && term.aggregate.is_none()
            && match &term.measure {
                None => true,
                Some(_)
                    if wants.labels
                        || wants.counts
                        || clause.has("each") && reading.axis == Axis::Companies && !has_span
                        || !is_several && !has_span =>
                {
                    false
                }
                Some(_) => {
                    let is_listed = matches!(reading.companies.as_slice(), [Filter::Named(_)]) && wants.names_subject
                        || has_span && wants.series.is_some()
                        || wants.amounts && !clause.has("how-much");
                    let is_chained = clause.has("take|sort")
                        || self.is_later_step()
                            && !clause.has("what|they|group")
                            && (!has_span
                                || term
                                    .measure
                                    .as_ref()
                                    .is_some_and(|measure| self.store.describe_quantity(measure).starts_with("total")));
                    let is_swapped = wants.is_edit && reading.pool.is_none() && clause.has("adjust|again|swap");
                    self.chooser.whether("total is a sum", !is_listed && !is_chained && !is_swapped, 1.2)
                }
            };
        let Some(aggregate) = term.aggregate.or(is_summed.then_some(Aggregate::Sum)) else {
            if matches!(reading.axis, Axis::Groups(_)) && reading.pool.is_none() {
                reading.pool =
                    Some(if term.measure.is_some() && !wants.counts { Aggregate::Sum } else { Aggregate::Count });
            }
            return Some(());
        };
        let is_by_period = reading.axis == Axis::Periods
            && (wants.series.is_some() && is_several
                || matches!(wants.target, Target::Periods(_))
                || wants.is_edit && reading.pool.is_some() && clause.has("again") && !clause.has("each|span"));
        match &reading.axis {
            Axis::Options(options) => {
                let sum = options
                    .iter()
                    .map(|(_, option)| option.clone())
                    .reduce(|sum, option| sum.apply(Operation::Add, option))?;
                let mean = sum.clone().apply(Operation::Divide, Quantity::Number(options.len() as f64));
                reading.measure = Some(
                    [(Aggregate::Sum, sum), (Aggregate::Mean, mean)]
                        .into_iter()
                        .find(|(kind, _)| *kind == aggregate)?
                        .1,
                );
                (reading.axis, reading.keep) = (Axis::Companies, None);
            }
            Axis::Groups(_) => reading.pool = Some(aggregate),
            _ if aggregate == Aggregate::Sum
                && wants.changes
                && is_several
                && wants.series.is_none()
                && !clause.has("each") =>
            {
                (reading.axis, reading.keep, reading.over, reading.pool) =
                    (Axis::Companies, None, None, Some(aggregate));
            }
            Axis::Periods if is_by_period => reading.pool = is_several.then_some(aggregate),
            _ if wants.ranks && reading.over.is_some() && !is_several => {}
            _ if reading.over == Some(aggregate)
                && reading.pool.is_none()
                && term.measure.is_some()
                && clause.has("span") => {}
            _ if has_span && (reading.over.is_none() || !is_several || clause.has("each"))
                || reading.axis == Axis::Periods =>
            {
                let is_each = clause.has("each|they") && clause.has("each")
                    || wants.ranks
                    || self.is_later_step() && reading.pool.is_none();
                let pools = is_several
                    && reading.pool.is_none()
                    && self.chooser.whether("also across companies", !is_each, 1.2);
                (reading.axis, reading.keep, reading.over) = (Axis::Companies, None, Some(aggregate));
                reading.pool = if pools { Some(aggregate) } else { reading.pool.filter(|_| !clause.has("each")) };
                if reading.pool.is_some() && reading.pool != reading.over {
                    let pooled = Reading { periods: Vec::new(), over: None, ..reading.clone() };
                    *reading =
                        Reading { over: Some(aggregate), ..Reading::of_value(pooled.value(), reading.periods.clone()) };
                }
            }
            _ if is_several => reading.pool = Some(aggregate),
            _ if reading.is_derived() && wants.is_edit => {
                reading.visit(&mut |part| {
                    if let crate::edit::Part::Quantity(Quantity::Of(part)) = part {
                        part.pool = part.pool.and(Some(aggregate))
                    }
                });
            }
            _ if aggregate == Aggregate::Sum && wants.names_measure => {}
            _ if !wants.names_time => (reading.periods, reading.over) = (self.available(reading, 4), Some(aggregate)),
            _ if aggregate == Aggregate::Mean && wants.names_measure && reading.change.is_none() => {
                reading.measure = Some(Quantity::Averaged(Box::new(reading.measure.take()?)))
            }
            _ => return None,
        }
        if reading.pool == Some(aggregate) {
            reading.pool_first = match aggregate {
                Aggregate::Sum => reading.is_relative() && reading.over.is_none(),
                _ => {
                    term.change.is_some()
                        && term.measure.is_some()
                        && self.chooser.whether("change of the average", !term.aggregate_first, 1.5)
                }
            };
        }
        if !wants.labels && !wants.ranks || reading.pool.is_some() && reading.axis == Axis::Companies {
            reading.show = Show::Values;
        }
        Some(())
    }
}
