//! Finds what a question says and its readings do not reflect.

use tieout_core::program::Aggregate;

use crate::edit::{Part, Visit};
use crate::link::{Item, Sense};
use crate::period::Time;
use crate::reading::{Concept, Filter, Keep, Quantity, Reading};

/// Everything that some readings mention.
#[derive(Default)]
struct Contents {
    concepts: Vec<Concept>,
    years: Vec<i32>,
    numbers: Vec<f64>,
    aggregates: Vec<Aggregate>,
    filters: Vec<Filter>,
    has_change: bool,
    has_rank: bool,
}

impl Contents {
    fn of(readings: &[Reading]) -> Contents {
        let mut contents = Contents::default();
        for reading in readings {
            contents.note(reading);
            reading.clone().visit(&mut |part| match part {
                Part::Period(period) => contents.years.push(period.year),
                Part::Filters(filters) => contents.filters.extend(filters.iter().cloned()),
                Part::Quantity(Quantity::Concept(concept)) => {
                    contents.concepts.extend(concept.formula().iter().flat_map(Quantity::concepts).chain([*concept]));
                }
                Part::Quantity(Quantity::Number(number)) => contents.numbers.push(number.abs()),
                Part::Quantity(Quantity::Over(aggregate, ..)) => contents.aggregates.push(*aggregate),
                Part::Quantity(Quantity::Averaged(_)) => contents.aggregates.push(Aggregate::Mean),
                Part::Quantity(Quantity::Of(reading)) => contents.note(reading),
                Part::Quantity(Quantity::Change(..)) => contents.has_change = true,
                Part::Quantity(_) => {}
            });
        }
        contents.has_rank |= contents.filters.iter().any(|filter| matches!(filter, Filter::Top(..)));
        contents
    }

    fn note(&mut self, reading: &Reading) {
        self.aggregates.extend(reading.pool.into_iter().chain(reading.over));
        self.has_change |= reading.change.is_some();
        self.has_rank |= matches!(reading.keep, Some(Keep::Top(_)));
    }

    /// What kind of thing an item is, if the readings lack it.
    fn lacks(&self, item: &Item) -> Option<&'static str> {
        let has_concept = |concept: &Concept| {
            let parts = concept.formula().map(|formula| formula.concepts());
            self.concepts.contains(concept)
                || parts.is_some_and(|parts| parts.iter().any(|part| self.concepts.contains(part)))
        };
        let is_named =
            |company: &u32| self.filters.iter().any(|f| matches!(f, Filter::Named(named) if named.contains(company)));
        let (kind, is_there) = match &item.sense {
            Sense::Term(term) => {
                ("unused measure", term.measure.iter().flat_map(Quantity::concepts).all(|c| has_concept(&c)))
            }
            Sense::Companies(companies) => ("unused name", companies.iter().all(is_named)),
            Sense::Place(_, name) => (
                "unused name",
                self.filters.iter().any(|f| matches!(f, Filter::Is(_, values) if values.contains(name))),
            ),
            Sense::Time(Time::At(point)) => {
                let has = |year: i32| self.years.contains(&year);
                ("unused year", point.year.is_none_or(|year| has(year) || self.has_change && has(year + 1)))
            }
            Sense::Number(number) if number.scale > 1.0 => {
                ("unused amount", self.numbers.contains(&number.value.abs()))
            }
            _ if item.is("mean") => ("unused operation", self.aggregates.contains(&Aggregate::Mean)),
            _ if item.is("median") => ("unused operation", self.aggregates.contains(&Aggregate::Median)),
            _ if item.is("growth|grew|cagr|rose|fell|rise|fall") => ("unused change", self.has_change),
            _ if item.is("high|low|best|worst|fastest|slowest|bottom") => ("unused rank", self.has_rank),
            _ => return None,
        };
        (!is_there).then_some(kind)
    }
}

/// The kinds of item that none of a question's steps reflects. What it leaves out or replaces is rightly absent.
pub fn unused<'a>(items: impl Iterator<Item = &'a Item> + Clone, steps: &[Reading]) -> Vec<&'static str> {
    if items.clone().any(|item| item.is("instead-of|swap|drop|not")) {
        return Vec::new();
    }
    let contents = Contents::of(steps);
    let mut kinds: Vec<_> = items.filter_map(|item| contents.lacks(item)).collect();
    kinds.sort_unstable();
    kinds.dedup();
    kinds
}
