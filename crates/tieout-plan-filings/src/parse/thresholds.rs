//! Moves or removes the threshold of an earlier condition.

use tieout_core::program::Comparison;

use super::Parser;
use super::clause::Clause;
use crate::edit::{Part, Visit};
use crate::link::{Item, Role};
use crate::reading::{Axis, Filter, Quantity, Reading, Show};

impl Parser<'_> {
    /// "Make it $5 billion", "drop the revenue condition".
    pub fn thresholds(&mut self, clause: &mut Clause, reading: &mut Reading) -> Option<()> {
        // "Forget the 20% filter."
        if let Some(number) = clause.take_as("N", Role::Dropped).first().and_then(Item::number) {
            let value = if number.percent { number.value / 100.0 } else { number.value };
            let is_meant = |filter: &Filter| matches!(filter, Filter::Test(_, _, Quantity::Number(old)) if old.abs() == value.abs());
            reading.edit_filters(|filters| filters.retain(|filter| !is_meant(filter))).then_some(())?;
            reading.trim_inherited();
        }
        let is_dropped =
            clause.has("drop") || clause.items.iter().any(|item| item.is("Q|A") && item.role == Role::Dropped);
        let removes = is_dropped
            && !clause.has("N")
            && (clause.has("threshold") || clause.has("Q") && reading.companies.iter().any(|f| f.quantity().is_some()));
        if !removes && !clause.has("N") {
            return Some(());
        }
        let subject = clause.all("Q").find_map(|item| item.term()?.measure.clone());
        if removes {
            let kind = clause.all("A").find_map(Item::attribute).map(|attribute| attribute.family());
            let is_meant = |filter: &Filter| match (&subject, kind) {
                (Some(subject), _) => {
                    filter.quantity().is_some_and(|tested| tested.timeless() == subject)
                        && !matches!(filter, Filter::Top(..))
                }
                (None, Some(kind)) => filter.attribute().is_some_and(|attribute| attribute.family() == kind),
                (None, None) => matches!(filter, Filter::Test(..)),
            };
            let remove = |filters: &mut Vec<Filter>| match filters.iter().rposition(is_meant) {
                Some(last) if subject.is_none() => _ = filters.remove(last),
                _ => filters.retain(|filter| !is_meant(filter)),
            };
            reading.edit_filters(remove).then_some(())?;
            reading.trim_inherited();
            clause.take("drop|Q|A");
            return Some(());
        }
        // "Which two?" only says how many there are.
        if clause
            .position("which|list")
            .is_some_and(|at| clause.items.get(at + 1).is_some_and(|next| next.count().is_some()))
        {
            clause.take("N");
            return Some(());
        }
        let numbers = clause.take("N");
        let new = numbers.iter().rfind(|item| item.role != Role::Replaced)?.number()?.clone();
        let old = numbers.iter().filter_map(Item::number).find(|number| **number != new);
        let mut found: Vec<(Quantity, f64)> = Vec::new();
        let mut collect = |reading: &mut Reading| {
            reading.visit(&mut |part| {
                if let Part::Filters(filters) = part {
                    found.extend(filters.iter().filter_map(|filter| {
                        if let Filter::Test(_, left, Quantity::Number(number)) = filter {
                            Some((left.clone(), *number))
                        } else {
                            None
                        }
                    }));
                }
            })
        };
        collect(reading);
        if let Show::Whether(_, Quantity::Number(number)) = &mut reading.show {
            *number = if new.percent { new.value / 100.0 } else { new.value };
            return Some(());
        }
        if let Some(crate::reading::Keep::Test(_, Quantity::Number(number))) = &mut reading.keep {
            *number = if new.percent { new.value / 100.0 } else { new.value };
            return Some(());
        }
        let rescaled = |(left, number): &(Quantity, f64)| {
            let context = Reading {
                companies: vec![Filter::Test(Comparison::Greater, left.clone(), Quantity::Number(*number))],
                ..Reading::default()
            };
            let value = self.threshold(&new, left, &context);
            if *number < 0.0 && value > 0.0 { -value } else { value }
        };
        let distance = |test: &(Quantity, f64)| {
            let is_other = subject.as_ref().is_some_and(|subject| test.0.timeless() != subject)
                || old.is_some_and(|old| old.value != test.1 && old.value / 100.0 != test.1);
            let is_unlike = (new.currency || new.scale > 1.0) && !self.store.is_money(&test.0)
                || new.percent && self.store.is_money(&test.0);
            let apart = ((rescaled(test).abs() + 1e-3) / (test.1.abs() + 1e-3)).ln().abs();
            if is_other || is_unlike { 100.0 } else { (apart / 2.5).floor().min(9.0) }
        };
        let Some(test) =
            found.iter().rev().min_by(|a, b| distance(a).total_cmp(&distance(b))).filter(|test| distance(test) < 100.0)
        else {
            return self.resize(&numbers, reading);
        };
        let value = rescaled(test);
        // A screen that is run again does not keep what later turns picked from it.
        let is_moved = |filter: &Filter| matches!(filter, Filter::Test(_, left, Quantity::Number(old)) if (left, *old) == (&test.0, test.1));
        if let Some(end) =
            reading.companies.iter().position(is_moved).map(|at| at + 1).filter(|end| *end < reading.companies.len())
        {
            let was_asked = self.history.iter().enumerate().any(|(step, past)| {
                past.reading.companies == reading.companies[..end]
                    && self.history.get(step + 1).is_none_or(|next| next.turn != past.turn)
            });
            if self.chooser.whether("the screen alone", was_asked, 1.5) {
                let earlier = self.history.last().map(|last| last.reading.companies.clone()).unwrap_or_default();
                let later = reading.companies.split_off(end);
                reading.companies.extend(later.into_iter().filter(|filter| !earlier.contains(filter)));
                reading.trim_inherited();
            }
        }
        reading.edit_filters(|filters| {
            for filter in filters {
                if let Filter::Test(_, left, Quantity::Number(number)) = filter
                    && (&*left, *number) == (&test.0, test.1)
                {
                    *number = value;
                }
            }
        });
        clause.take_where(|item| {
            item.is("Q|drop|less") || item.is("R") && super::wants::term_of(item).is_none() && clause_is_lowering(item)
        });
        Some(())
    }

    /// "Make it five", after a list of the top three.
    fn resize(&mut self, numbers: &[Item], reading: &mut Reading) -> Option<()> {
        let count = numbers.last()?.count().filter(|_| reading.axis == Axis::Companies)?;
        let resize = |filters: &mut Vec<Filter>| {
            if let Some(Filter::Top(rank, _)) = filters.iter_mut().rfind(|filter| matches!(filter, Filter::Top(..))) {
                rank.last = count;
            }
        };
        reading.edit_filters(resize).then_some(())
    }
}

/// "Lower" as the first word is a verb.
fn clause_is_lowering(item: &Item) -> bool {
    item.span.start <= 1
}
