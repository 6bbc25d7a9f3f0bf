//! Conditions on figures: new ones, and changes to earlier ones.

use tieout_core::Unit;
use tieout_core::program::{Aggregate, Comparison};
use tieout_lang::NumberMention;

use super::Parser;
use super::clause::Clause;
use super::context::contest;
use super::wants::Wants;
use crate::link::{Condition, Item, Role, Term};
use crate::period::Time;
use crate::reading::{Filter, Operation, Quantity, Reading};
use crate::task::unit;

pub fn opposite(comparison: Comparison) -> Comparison {
    match comparison {
        Comparison::Equal => Comparison::NotEqual,
        Comparison::NotEqual => Comparison::Equal,
        Comparison::Less => Comparison::AtLeast,
        Comparison::AtMost => Comparison::Greater,
        Comparison::Greater => Comparison::AtMost,
        Comparison::AtLeast => Comparison::Less,
    }
}

fn mirrored(comparison: Comparison) -> Comparison {
    match comparison {
        Comparison::Less => Comparison::Greater,
        Comparison::AtMost => Comparison::AtLeast,
        Comparison::Greater => Comparison::Less,
        Comparison::AtLeast => Comparison::AtMost,
        same => same,
    }
}

fn is_floor(comparison: Comparison) -> bool {
    matches!(comparison, Comparison::Greater | Comparison::AtLeast)
}

/// A condition, ready to be put to companies or to periods.
pub struct Test {
    /// What is tested: its measure, periods, change and aggregate.
    pub left: Reading,
    pub comparison: Comparison,
    /// `None` for "reports it".
    pub right: Option<Quantity>,
    pub is_negated: bool,
}

impl Test {
    pub fn filter(&self) -> Option<Filter> {
        let left = self.left.quantity()?;
        Some(match (&self.right, self.is_negated) {
            (Some(right), _) => Filter::Test(self.comparison, left, right.clone().at(self.left.period()?).plain()),
            (None, false) => Filter::Reports(left),
            (None, true) => Filter::Not(vec![Filter::Reports(left)]),
        })
    }
}

impl Quantity {
    /// Without a period that nothing in it needs.
    fn plain(self) -> Quantity {
        match self {
            Quantity::At(_, inner) if matches!(*inner, Quantity::Number(_) | Quantity::At(..)) => *inner,
            other => other,
        }
    }
}

impl Parser<'_> {
    /// A term as a reading of its own, which takes what it leaves out from `reading`.
    pub fn termed(&mut self, term: &Term, times: &[Time], reading: &Reading, wants: &Wants) -> Option<Reading> {
        let is_profit = |measure: &Quantity| {
            ["income", "earnings", "profit", "margin", "cash flow"]
                .iter()
                .any(|word| self.store.describe_quantity(measure).contains(word))
        };
        let inherited = reading.measure.clone().filter(|measure| !term.loss || is_profit(measure));
        let measure = term.measure.clone().or(inherited).or(Quantity::standard("net income").filter(|_| term.loss))?;
        let mut own = Reading {
            measure: Some(measure),
            companies: reading.companies.clone(),
            periods: reading.periods.clone(),
            change: term.change,
            ..Reading::default()
        };
        if term.measure.is_none() && !term.loss {
            own.change = term.change.or(reading.change);
            own.over = reading.over.filter(|_| term.change.is_none());
        }
        if !times.is_empty() {
            own.periods = self.resolve(times, &own, wants.is_edit)?;
        }
        if own.periods.len() > 1 && (own.change.is_none() || term.aggregate_first && own.periods.len() > 2) {
            own.over = term.aggregate.or(own.over).or((term.total && !times.is_empty()).then_some(Aggregate::Sum));
        }
        Some(own)
    }

    pub fn test(&mut self, item: &Item, clause: &Clause, reading: &Reading, wants: &Wants) -> Option<Test> {
        let crate::link::Sense::Condition(condition) = &item.sense else { return None };
        let mut left = self.termed(&condition.left, &item.times, reading, wants)?;
        let mut comparison = condition.comparison;
        let is_amount = condition.right.iter().filter_map(Item::number).any(|number| number.scale > 1.0)
            && (reading.implied || reading.companies.is_empty())
            && condition.left.measure.is_none();
        // A change that only chose the companies is not what a new amount is put to.
        if condition.left.change.is_none()
            && (condition.right.iter().any(|item| item.is("T")) || is_amount && !self.had_threshold(&left))
        {
            left.change = None;
            left.periods = left.period().into_iter().collect();
        }
        // "Rose in both 2008 and 2009" starts from 2007.
        if left.change.is_some() && clause.has("every-year") && item.times.len() > 1 {
            left.periods.insert(0, left.periods.first()?.shifted(-12));
        }
        // "Moved by more than 5% in either direction".
        if clause.has("size") {
            let measure = Quantity::Size(Box::new(left.timed(left.measure.clone()?)));
            left = Reading {
                measure: Some(measure),
                change: None,
                over: None,
                periods: Vec::from_iter(left.period()),
                ..left
            };
        }
        let right = match condition.right.as_slice() {
            [] => None,
            [only] if only.is("N") => {
                let number = self.threshold(only.number()?, &left.timed(left.measure.clone()?), reading);
                let is_loss = condition.left.loss && condition.left.change.is_none() && number >= 0.0;
                if is_loss && !clause.tokens.iter().any(|token| matches!(&*token.text, "worse" | "better")) {
                    comparison = mirrored(comparison);
                }
                Some(Quantity::Number(if is_loss { 0.0 - number } else { number }))
            }
            _ => Some(self.other_side(condition, clause, &left, reading)?),
        };
        if item.role == Role::Dropped {
            comparison = opposite(comparison);
        }
        let is_stepwise = clause.has("every-year|any-year|by-year")
            || left.change.is_none() && (!item.times.is_empty() || wants.names_time);
        if left.periods.len() > 1 && left.over.is_none() && !matches!(wants.target, super::wants::Target::Periods(_)) {
            let is_any =
                clause.has("any-year|or") || wants.whether && clause.has("any") && !self.is_several(&reading.companies);
            if is_stepwise && right.as_ref().is_none_or(Quantity::is_scalar) {
                left.over = Some(if is_floor(comparison) != is_any { Aggregate::Min } else { Aggregate::Max });
            } else if left.change.is_none() {
                left.periods = left.period().into_iter().collect();
            }
        }
        Some(Test { left, comparison, right, is_negated: item.role == Role::Dropped })
    }

    /// Whether the conversation has already held this change to an amount.
    fn had_threshold(&self, change: &Reading) -> bool {
        change.companies.iter().any(|filter| matches!(filter, Filter::Test(_, left, Quantity::Number(number)) if *number != 0.0 && Some(left) == change.quantity().as_ref()))
    }

    /// A number in base units. A bare one takes the scale of the threshold that it follows.
    pub fn threshold(&self, number: &NumberMention, of: &Quantity, reading: &Reading) -> f64 {
        let is_rate = unit(self.store, of, &Unit::Currency("USD".into())) == Unit::Percent;
        if number.percent || is_rate && number.value.abs() > 1.0 && of.concepts().len() < 2 {
            return number.value / 100.0;
        }
        let earlier = reading.companies.iter().rev().find_map(|filter| match filter {
            Filter::Test(_, left, Quantity::Number(old)) if left.timeless() == of.timeless() => Some(old.abs()),
            _ => None,
        });
        let scale = [1e9, 1e6].into_iter().find(|scale| earlier.is_some_and(|old| old >= *scale));
        number.value * scale.filter(|_| number.scale == 1.0 && number.value.abs() < 1e4).unwrap_or(1.0)
    }

    /// The right side of a comparison that is not a plain number.
    fn other_side(
        &mut self,
        condition: &Condition,
        clause: &Clause,
        left: &Reading,
        reading: &Reading,
    ) -> Option<Quantity> {
        let mut side = clause.part(condition.right.clone());
        // "Above their total liabilities" means each one's own.
        if side.all("Q").filter_map(Item::term).any(|term| term.measure.is_some() && term.aggregate.is_none())
            && !side.has("C|K|P")
        {
            side.items.retain(|item| !item.is("they") || clause.tokens[item.span.start].text != "their");
            if !side.has("they|group|everywhere") {
                for item in &mut side.items {
                    if let crate::link::Sense::Term(term) = &mut item.sense {
                        term.total = false;
                    }
                }
            }
        }
        let is_another = side.has("C|K|P|R|they|group|leader|everywhere|rest")
            || side.has("it") && !side.has("Q|T") && self.is_several(&reading.companies)
            || side.all("Q").any(|item| {
                item.term().is_some_and(|term| term.aggregate.is_some() || term.total && term.measure.is_none())
            });
        let is_pooled =
            self.history.last().is_some_and(|last| last.reading.pool.is_some() && self.is_value(&last.reading));
        let other = if (side.has("that|B") || side.has("it") && is_pooled)
            && !side.has("C|K|T")
            && side.all("Q").filter_map(Item::term).all(|term| term.measure.is_none())
        {
            if side.has("B") { self.operand(&mut side, &Reading::default())?.value() } else { self.last_value()? }
        } else {
            let base = Reading {
                companies: contest(&reading.companies).to_vec(),
                pool: reading.pool.filter(|_| !side.has("C")),
                ..left.clone()
            };
            let base = Reading { inherited: base.companies.len(), ..base };
            let base = if side.has("it") && is_another {
                Reading { companies: self.singular(reading)?, ..base }
            } else {
                base
            };
            let base = if side.has("P") || self.is_several(&base.companies) || side.has("C|K") || !is_another {
                base
            } else {
                Reading { companies: self.plural(&base, None).unwrap_or(base.companies.clone()), ..base }
            };
            self.history.push(super::Past { reading: left.clone(), turn: self.turn });
            side.items.retain(|item| !item.is("they|group"));
            let other = self.simple(
                &mut side,
                &Reading {
                    change: base.change.filter(|_| {
                        condition
                            .right
                            .iter()
                            .all(|item| item.term().is_none_or(|term| term.measure.is_none() || term.change.is_some()))
                    }),
                    ..base
                },
                Some(true),
            );
            self.history.pop();
            let other = other.filter(|_| side.items.iter().all(|item| item.is(super::HARMLESS)))?;
            let follows = other.periods == left.periods && left.periods.len() == 1;
            match is_another {
                true => Reading { periods: if follows { Vec::new() } else { other.periods.clone() }, ..other }.value(),
                false if follows || other.periods == left.periods && other.change.is_none() => {
                    other.timed(other.measure.clone()?)
                }
                false => other.quantity()?,
            }
        };
        Some(if condition.factor == 1.0 {
            other
        } else {
            Quantity::Number(condition.factor).apply(Operation::Multiply, other)
        })
    }

    /// Adds a condition, or puts it in the place of one that it revises.
    pub fn put_filter(&mut self, filter: Filter, reading: &mut Reading, clause: &Clause, wants: &Wants) {
        let narrows = clause.has("they|group|each|rest|add|keep") && !clause.has("again");
        if !(wants.whether || wants.counts && narrows) {
            self.make_room(&filter, reading, wants);
        }
        let revised = match &filter {
            Filter::Test(comparison, left, right) => {
                let tests = || {
                    reading.companies.iter().enumerate().rev().filter_map(|(at, old)| match old {
                        Filter::Test(old_comparison, old_left, old_right)
                            if old_right.is_scalar() == right.is_scalar()
                                && old.threshold().is_some() == filter.threshold().is_some() =>
                        {
                            Some((at, *old_comparison, old_left))
                        }
                        _ => None,
                    })
                };
                let is_old = |at: usize| at < reading.inherited || wants.is_edit;
                let same = tests().find(|(at, old, old_left)| {
                    is_old(*at)
                        && is_floor(*old) == is_floor(*comparison)
                        && (*old_left == left
                            || !narrows
                                && old_left.timeless() == left.timeless()
                                && std::mem::discriminant(old_left.parts()[0])
                                    == std::mem::discriminant(left.parts()[0]))
                });
                let flipped = tests().find(|(at, _, old_left)| {
                    is_old(*at) && *old_left == left && !narrows && clause.all("F").count() < 2
                });
                let last = tests()
                    .next()
                    .filter(|(at, ..)| is_old(*at) && clause.has("again") && !narrows && clause.all("F").count() < 2);
                match (same, flipped.or(last)) {
                    (Some((at, ..)), _) => {
                        Some(at).filter(|_| narrows || self.chooser.whether("revise the condition", true, 2.0))
                    }
                    (None, Some((at, ..))) => {
                        Some(at).filter(|_| self.chooser.whether("replace the condition", true, 1.2))
                    }
                    _ => None,
                }
            }
            _ => None,
        };
        match revised {
            Some(at) => reading.companies[at] = filter,
            None if wants.is_edit && (!narrows || contest(&reading.companies).len() < reading.companies.len()) => {
                reading.narrow(filter)
            }
            None => reading.companies.push(filter),
        }
    }

    /// A condition that nobody could meet beside the earlier ones on its measure takes their place.
    fn make_room(&mut self, filter: &Filter, reading: &mut Reading, wants: &Wants) {
        let Filter::Test(_, left, Quantity::Number(_)) = filter else { return };
        let is_rival = |old: &Filter| matches!(old, Filter::Test(_, old, Quantity::Number(_)) if old.timeless() == left.timeless());
        let earlier = if wants.is_edit { reading.companies.len() } else { reading.inherited };
        let is_empty = || self.members(&[&reading.companies[..], std::slice::from_ref(filter)].concat()).is_empty();
        if reading.companies.iter().take(earlier).any(is_rival)
            && is_empty()
            && self.chooser.whether("a new band", true, 1.0)
        {
            reading.companies.retain(|old| !is_rival(old));
            reading.trim_inherited();
        }
    }
}
