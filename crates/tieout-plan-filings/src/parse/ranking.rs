//! Picks the highest and the lowest, and finds a company's place.

use tieout_core::program::{Aggregate, Comparison, Order};

use super::Parser;
use super::clause::Clause;
use super::context::contest;
use super::measures::Main;
use super::wants::Wants;
use crate::edit::Visit;
use crate::link::{Item, Role, Sense, Term};
use crate::reading::{Axis, Filter, Keep, Operation, Quantity, Rank, Reading, Show};

impl Parser<'_> {
    pub fn rank(
        &mut self,
        item: &Item,
        clause: &Clause,
        reading: &mut Reading,
        wants: &Wants,
        main: &Main,
    ) -> Option<()> {
        let Sense::Rank(rank, by) = &item.sense else { return None };
        let term = by.clone().unwrap_or_default();
        let word = clause.tokens[item.span.start].text.as_str();
        // Among losses, the deepest is the lowest.
        let are_losses =
            reading.change.is_none() && term.change.is_none() && term.measure.is_none() && word.starts_with("deep");
        let is_loss = term.loss || main.term.loss && term.measure.is_none() || are_losses;
        let counts_companies = matches!(reading.axis, Axis::Groups(_))
            && term.measure.is_none()
            && term.aggregate.is_none()
            && main.term == Term::default()
            && (clause.has("companies|count|they")
                || reading.measure.is_none()
                || reading.pool.is_none_or(|pool| pool == Aggregate::Count));
        let mut rank =
            if is_loss && !matches!(word, "best" | "worst" | "better" | "worse") { rank.reversed() } else { *rank };
        if counts_companies {
            (reading.pool, reading.keep) = (Some(Aggregate::Count), Some(Keep::Top(rank)));
            return Some(());
        }
        if reading.is_derived() && wants.is_edit && term.measure.is_none() {
            let rerank = |filters: &mut Vec<Filter>| {
                filters.iter_mut().for_each(|filter| {
                    if let Filter::Top(old, _) = filter {
                        *old = rank
                    }
                })
            };
            return reading.edit_filters(rerank).then_some(());
        }
        if let Axis::Options(_) = reading.axis {
            reading.keep = Some(Keep::Top(rank));
            return Some(());
        }
        let own = match self.termed(
            &Term {
                aggregate: term.aggregate.or(main.term.aggregate.filter(|_| rank.last == 1 && term.measure.is_none())),
                ..term.clone()
            },
            &item.times,
            reading,
            wants,
        ) {
            Some(own) => own,
            None => self.by_size(reading)?,
        };
        // "Which fell furthest" ranks falls, so "worst" is the greatest.
        if own.change.is_some_and(|change| change.falling) && matches!(word, "worst" | "worse" | "best" | "better") {
            rank = rank.reversed();
        }
        let follows = matches!(word, "next" | "runner") || item.span.len() == 1 && rank.first > 1;
        let last = self.history.last().and_then(|past| match (&past.reading.keep, past.reading.companies.last()) {
            (Some(Keep::Top(rank)), _) | (_, Some(Filter::Top(rank, _))) => Some(*rank),
            _ => None,
        });
        if let Some(last) = last.filter(|_| follows) {
            let place = if word == "next" { last.last + 1 } else { rank.first };
            rank = Rank { first: place, last: place, ..last };
        }
        if main.term.measure.is_none()
            && (term.measure.is_some()
                || term.change.is_some()
                || own.over != reading.over
                || reading.measure.is_none())
            && !(wants.pools
                && rank.last > 1
                && !reading.implied
                && reading.measure.is_some()
                && !wants.names_subject
                && self.chooser.whether("pool the earlier measure", false, 1.0))
        {
            reading.imply(&own);
        }
        if reading.axis != Axis::Companies && item.role == Role::Plain && (rank.last == 1 || !wants.pools) {
            let is_several = self.is_several(&reading.companies);
            reading.over = reading.over.filter(|_| reading.axis != Axis::Periods);
            let stated = term
                .aggregate
                .or(term.total.then_some(Aggregate::Sum))
                .or(reading.pool.filter(|pool| *pool != Aggregate::Count));
            reading.pool = stated
                .or((matches!(reading.axis, Axis::Groups(_)) || is_several).then_some(Aggregate::Sum))
                .filter(|_| is_several || reading.is_derived());
            reading.pool_first = reading.pool == Some(Aggregate::Sum);
            reading.keep = Some(Keep::Top(rank));
            return Some(());
        }
        let own = if own.periods.len() > 1 && own.change.is_none() && own.over.is_none() {
            Reading { periods: own.period().into_iter().collect(), ..own }
        } else {
            own
        };
        // "Make it the top twenty" resizes an earlier cut, whatever was ranked within it since.
        let cut = reading.companies.iter().position(|filter| matches!(filter, Filter::Top(old, _) if old.first == 1 && old.last > 1 && old.order == rank.order && (old.last < rank.last || clause.has("again"))));
        if let Some(Filter::Top(old, _)) = cut
            .filter(|_| wants.is_edit && by.is_none() && rank.last > 1 && rank.first == 1 && item.role == Role::Plain)
            .and_then(|at| reading.companies.get_mut(at))
        {
            *old = rank;
            return Some(());
        }
        let top = Filter::Top(rank, own.quantity()?);
        if item.role == Role::Dropped && clause.has("years|quarters") && !self.is_several(&reading.companies) {
            let dropped = self.winning_periods(&Reading {
                axis: Axis::Periods,
                keep: Some(Keep::Top(rank)),
                over: None,
                ..reading.clone()
            });
            reading.periods.retain(|period| !dropped.contains(period));
            return Some(());
        }
        if item.role == Role::Dropped {
            // "The two largest" takes the place of "the largest".
            reading.companies.retain(|old| !matches!(old, Filter::Not(old) if matches!(&old[..], [Filter::Top(old, _)] if old.order == rank.order && old.last < rank.last)));
            reading.trim_inherited();
            reading.companies = [contest(&reading.companies), &[Filter::Not(vec![top])]].concat();
            return Some(());
        }
        if let Some(Filter::Top(old, by)) = reading.companies.last()
            && clause.all("R").count() == 1
        {
            let is_same =
                Some(by) == top.quantity() && old.order == rank.order && (rank.last > old.last || !clause.has("they"));
            let is_other_end = Some(by) == top.quantity() && old.order != rank.order && !clause.has("they|both");
            if old.first == old.last
                || is_same
                || wants.is_edit && clause.has("again")
                || is_other_end && self.chooser.whether("the other end of all", true, 1.0)
            {
                reading.companies.pop();
                reading.trim_inherited();
            }
        }
        if !self.is_several(&reading.companies) && self.store.company_count() > 1 && wants.whether {
            let named = reading.companies.pop()?;
            reading.companies = [self.plural(reading, None)?, vec![top, named]].concat();
            return Some(());
        }
        self.is_several(&reading.companies).then_some(())?;
        // The smallest decline is among those that declined.
        if rank.order == Order::Ascending
            && own.change.is_some_and(|change| change.falling)
            && matches!(word, "smallest" | "least" | "smaller")
        {
            reading.companies.push(Filter::Test(Comparison::Greater, own.quantity()?, Quantity::Number(0.0)));
        }
        if reading.companies.last() != Some(&top) {
            reading.companies.push(top);
        }
        if rank.last == rank.first && !rank.percent || !wants.pools && !clause.has("again|adjust|keep") {
            reading.pool = None;
        }
        Some(())
    }

    /// "The largest", where nothing says by what.
    fn by_size(&mut self, reading: &mut Reading) -> Option<Reading> {
        let by_assets = self.chooser.whether("size is assets", false, 0.3);
        let measure = Quantity::standard(if by_assets { "total assets" } else { "revenue" });
        let own = Reading { measure, ..reading.clone() };
        let periods = if own.periods.is_empty() {
            self.available(&own, 4).last().copied().into_iter().collect()
        } else {
            own.periods.clone()
        };
        self.notes.push(format!("Size was taken as {}", self.store.describe_quantity(own.measure.as_ref()?)));
        Some(Reading { periods, ..own })
    }

    /// A company's place in its group: one more than the number above it.
    pub fn position(&mut self, reading: &mut Reading) -> Option<()> {
        let one = match reading.companies.last()? {
            Filter::Named(_) => vec![reading.companies.pop()?],
            _ => self.singular(reading)?,
        };
        let group = if self.is_several(&reading.companies) {
            reading.companies.clone()
        } else {
            self.plural(reading, None).unwrap_or_default()
        };
        let own = Reading { companies: one, pool: None, ..reading.clone() };
        let above = Filter::Test(Comparison::Greater, own.quantity()?, own.value());
        let count = Reading { companies: [contest(&group), &[above]].concat(), show: Show::Count, ..own.clone() };
        self.is_value(&own).then_some(())?;
        // Adding nothing of its own figure makes the place missing where the figure is.
        let nothing = own.value().apply(Operation::Multiply, Quantity::Number(0.0));
        *reading = Reading::of_value(
            count.value().apply(Operation::Add, Quantity::Number(1.0)).apply(Operation::Add, nothing),
            own.periods,
        );
        Some(())
    }
}
