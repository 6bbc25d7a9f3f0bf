//! What is done with the companies and the measure: conditions, ranks, aggregates, and what is shown.

use tieout_core::program::Aggregate;

use super::Parser;
use super::clause::{Clause, word_before};
use super::conditions::Test;
use super::measures::Main;
use super::wants::is_pooled;
use super::wants::{Target, Wants};
use crate::edit::Visit;
use crate::link::{Item, Role};
use crate::reading::{Axis, ChangeKind, Filter, Keep, Operation, Quantity, Reading};

impl Reading {
    /// Takes the measure of a condition or rank, for later questions to refer to.
    pub fn imply(&mut self, other: &Reading) {
        let (measure, periods) = (other.measure.clone(), other.periods.clone());
        *self = Reading { measure, periods, change: other.change, over: other.over, implied: true, ..self.clone() };
    }
}

impl Parser<'_> {
    pub fn answer(&mut self, clause: &mut Clause, reading: &mut Reading, wants: &Wants, main: &Main) -> Option<()> {
        let before = reading.clone();
        self.choose_axis(clause, reading, wants);
        let is_stated = main.term.measure.is_some();
        let mut criteria: Vec<Item> = clause.all("F|R").cloned().collect();
        // "Of the top ten" narrows first. Any other rank picks among what the conditions leave.
        let is_first = |item: &Item| {
            item.is("F")
                || matches!(word_before(clause.tokens, item), "of" | "among" | "from" | "within" | "amongst")
                || item.role == Role::Dropped
        };
        criteria.sort_by_key(|item| !is_first(item));
        let (mut last_test, mut tests) = (None, Vec::new());
        for item in &criteria {
            if item.is("R") {
                self.rank(item, clause, reading, wants, main)?;
                continue;
            }
            let test = self.test(item, clause, reading, wants)?;
            tests.push(test.filter());
            last_test = self.put_test(test, clause, reading, wants, is_stated)?;
        }
        if let [Some(first), Some(second)] = tests.as_slice()
            && is_alternative(clause)
            && reading.companies.ends_with(&[first.clone(), second.clone()])
        {
            reading.companies.truncate(reading.companies.len() - 2);
            reading.companies.push(Filter::Either(vec![vec![first.clone()], vec![second.clone()]]));
        }
        self.aggregate(clause, reading, wants, main)?;
        // Rates of change do not add up.
        reading.pool_first |= reading.pool == Some(Aggregate::Sum)
            && reading.change.is_some_and(|change| change.kind != ChangeKind::Amount)
            && reading.over.is_none();
        if reading.periods.len() > 1
            && reading.change.is_none()
            && reading.over.is_none()
            && reading.axis == Axis::Companies
            && !wants.ranks
            && !wants.filters
            && !wants.counts
        {
            reading.axis = Axis::Periods;
        }
        if wants.whether {
            self.truth(last_test, clause, reading)?;
        } else {
            self.show(clause, reading, &before, wants, is_stated)?;
        }
        if reading.axis == Axis::Periods && reading.keep.is_some() && clause.took("earliest") {
            let first = *self.winning_periods(reading).first()?;
            reading.periods.retain(|period| period.months() <= first.months());
        }
        clause.take("F|R|count|by-year|by-quarter");
        clause.take_where(|item| wants.filters && item.is("size"));
        clause.take_where(|item| {
            (wants.filters || reading.over.is_some() || reading.periods.len() > 1) && item.is("every-year|any-year")
        });
        Some(())
    }

    /// Gives the test back if it is of one value, to be answered yes or no.
    pub fn put_test(
        &mut self,
        test: Test,
        clause: &Clause,
        reading: &mut Reading,
        wants: &Wants,
        is_stated: bool,
    ) -> Option<Option<Test>> {
        let is_of_pool = reading.pool.is_some() || clause.all("F").any(is_pooled) && test.left.over.is_none();
        let is_of_rows = reading.axis == Axis::Periods
            && !wants.whether
            && (!is_stated || clause.all("F").filter_map(super::wants::term_of).all(|term| term.measure.is_none()))
            && (wants.target != Target::Unsaid || !self.is_several(&reading.companies))
            && wants.target != Target::Companies
            || matches!(reading.axis, Axis::Groups(_))
                && !wants.ranks
                && (clause.all("F").any(is_pooled)
                    || clause
                        .all("F")
                        .all(|item| super::wants::term_of(item).is_some_and(|term| term.measure.is_none())));
        if is_of_rows {
            let (measure, right) = (test.left.measure.clone()?, test.right.clone()?);
            let (measure, right) = if right.is_scalar() {
                (measure, right)
            } else {
                (measure.apply(Operation::Subtract, right), Quantity::Number(0.0))
            };
            reading.pool = clause.all("F").find_map(|item| super::wants::term_of(item)?.aggregate).or(reading.pool);
            (reading.measure, reading.change, reading.keep) =
                (Some(measure), test.left.change, Some(Keep::Test(test.comparison, right)));
            return Some(None);
        }
        let is_single = wants.whether
            && test.right.is_some()
            && clause.all("F").count() == 1
            && (!self.is_several(&reading.companies)
                || reading.is_derived()
                || is_of_pool && !clause.has("any|all|both|each"));
        let is_new = test.left.measure != reading.measure || test.left.change.is_some() && reading.change.is_none();
        let takes_over = is_single
            || !is_stated
                && (reading.measure.is_none()
                    || is_new && !(wants.is_edit && reading.pool.is_some()) && {
                        let usual = reading.implied && !wants.is_edit || wants.labels || wants.counts || wants.whether;
                        self.chooser.whether("condition becomes the measure", usual, 1.5)
                    });
        if takes_over {
            reading.imply(&test.left);
        }
        if is_single {
            reading.pool = clause
                .all("F")
                .find_map(|item| super::wants::term_of(item)?.aggregate)
                .filter(|_| test.left.over.is_none())
                .or(reading.pool);
            reading.axis = Axis::Companies;
            return Some(Some(test));
        }
        if reading.is_derived() {
            let filter = test.filter()?;
            reading.measure.as_mut()?.edit_filters(|filters| filters.push(filter.clone()));
        } else {
            self.put_filter(test.filter()?, reading, clause, wants);
        }
        Some(None)
    }
}

/// Whether "or" stands between two conditions.
fn is_alternative(clause: &Clause) -> bool {
    let (first, last) = (clause.position("F"), clause.items.iter().rposition(|item| item.is("F")));
    first.zip(last).is_some_and(|(first, last)| clause.items[first..last].iter().any(|item| item.is("or")))
}
