//! Finds the readings that the two sides of an operation stand for.

use tieout_core::program::{Aggregate, Order};

use super::Parser;
use super::clause::Clause;
use super::combine::{OPERANDS, Op, is_measured};
use super::context::contest;
use super::sides::borrow;
use super::wants::term_of;
use crate::link::{Item, Sense};
use crate::reading::{Axis, Filter, Operation, Quantity, Rank, Reading, Show};

impl Parser<'_> {
    pub fn operands(
        &mut self,
        op: Op,
        left: &mut Clause,
        right: &mut Clause,
        base: &Reading,
    ) -> Option<(Reading, Reading)> {
        let is_stated =
            |side: &Clause| side.items.iter().any(|item| item.is(OPERANDS) && !item.is("they|both|that|it|each"));
        let is_share = op == Op::Plain(Operation::Share);
        if !is_stated(right) && !right.has("that|it") && !is_share {
            let own = if is_stated(left) { Some(self.simple(left, base, None)?) } else { None };
            return self.pair(own, base, op);
        }
        borrow(left, right);
        let is_part =
            (is_share || left.has("C|K|P|R|leader|F") && !left.has("Q")) && !left.has("T") && !right.has("that|it")
                || !is_stated(left)
                || is_share && !left.has("T") && base.pool.is_none() && self.is_several(&base.companies);

        let is_rebased = !is_stated(left)
            && matches!(op, Op::Plain(Operation::Divide | Operation::Share))
            && right.items.iter().any(is_measured);
        let mut first = if is_stated(left) { self.operand(left, base)? } else { self.previous(base, right)? };
        if is_rebased && right.has("again") && !first.is_derived() {
            first.companies = self
                .plural(&first, None)
                .filter(|_| !self.is_several(&first.companies) || self.members(&first.companies).len() == 1)
                .unwrap_or(first.companies);
            first.trim_inherited();
        }
        // "Over total assets instead" changes the divisor of a ratio.
        if let (true, Some(Quantity::Apply(Operation::Divide | Operation::Share, top, _))) =
            (is_rebased, &first.measure)
            && !first.is_derived()
            && self.chooser.whether("a new divisor", true, 2.0)
        {
            first.measure = Some((**top).clone());
        }
        if !is_stated(right) {
            return Some((
                first.clone(),
                if is_part { self.whole(&first, base)? } else { self.previous(base, right)? },
            ));
        }
        let is_total = |item: &Item| {
            item.term().is_some_and(|term| (term.total || term.aggregate.is_some()) && term.measure.is_none())
        };
        let is_of_group = (right.has("they|group") || right.items.iter().any(is_total))
            && !right.has("C|K|P|R|everywhere|N")
            && (is_share || right.items.iter().any(is_total))
            && !(first.pool.is_some()
                && right
                    .items
                    .iter()
                    .filter_map(term_of)
                    .any(|term| term.measure.is_some() && term.measure != first.measure));
        let mut context = if is_of_group && self.store.company_count() > 1 {
            self.whole(&first, base).unwrap_or(first.clone())
        } else {
            first.clone()
        };
        if right.items.iter().any(is_measured) && !right.has("R") {
            let is_own_span = context.change.is_some()
                && !right.items.iter().any(|item| term_of(item).is_some_and(|term| term.change.is_some()));
            context = Reading { implied: false, ..if context.is_derived() { context.unpacked() } else { context } };
            if is_own_span {
                (context.change, context.periods) = (None, context.period().into_iter().collect());
            }
            context.measure = None;
        }
        if (is_share || right.has("all|whole")) && right.has("K|P|everywhere") && !right.has("C") {
            let kept = if right.has("P")
                || !right.has("everywhere|all|whole") && self.is_several(&context.companies) && right.has("they")
            {
                context.companies.clone()
            } else {
                Vec::new()
            };
            context = Reading { companies: kept, inherited: 0, pool: Some(Aggregate::Sum), ..context };
        }
        self.history.push(super::Past { reading: first.clone(), turn: self.turn });
        right.items.retain(|item| !(is_of_group && item.is("they|group")));
        let second = self.operand(right, &context);
        self.history.pop();
        Some((first, second?))
    }

    /// The result that "that" means: the last one, unless the other side names that.
    fn previous(&self, base: &Reading, other: &Clause) -> Option<Reading> {
        let is_named = other
            .all("C")
            .any(|item| matches!(base.companies.as_slice(), [Filter::Named(named)] if named == item.companies()))
            && !other.has("Q|T");
        let earlier = || {
            self.history
                .iter()
                .rev()
                .map(|past| &past.reading)
                .find(|reading| reading.companies != base.companies && self.is_value(reading))
        };
        Some(if is_named { earlier()? } else { base }.clone())
            .filter(|reading| reading.measure.is_some() || reading.show == Show::Count)
    }

    /// The total of the group that a reading is part of.
    fn whole(&self, part: &Reading, base: &Reading) -> Option<Reading> {
        let is_each = part.pool.is_none()
            && self.is_several(&part.companies)
            && !matches!(part.companies.last(), Some(Filter::Top(..)))
            && part.show != Show::Count;
        let companies = match part.companies.split_last() {
            _ if is_each => part.companies.clone(),
            Some((_, rest)) if !rest.is_empty() || part.show == Show::Count => rest.to_vec(),
            _ => self
                .plural(base, None)
                .filter(|group| *group != part.companies)
                .or((part.pool.is_some() || contest(&part.companies).is_empty()).then(Vec::new))?,
        };
        Some(Reading {
            inherited: companies.len(),
            companies,
            pool: (part.show != Show::Count).then_some(Aggregate::Sum),
            ..part.clone()
        })
    }

    pub fn operand(&mut self, side: &mut Clause, context: &Reading) -> Option<Reading> {
        let number = side.all("N").find_map(Item::number).filter(|_| !side.has("C|K|Q|T|R|F")).cloned();
        if let Some(number) = number {
            side.take("N");
            return Some(Reading::of_value(
                Quantity::Number(if number.percent { number.value / 100.0 } else { number.value }),
                Vec::new(),
            ));
        }
        if !self.is_value(context) || matches!(context.companies.last(), Some(Filter::Top(..))) {
            let order =
                if let Some(Filter::Top(rank, _)) = context.companies.last() { rank.order } else { Order::Descending };
            side.merge("O", "", |m| {
                m[0].count()
                    .map(|place| m[0].with(Sense::Rank(Rank { first: place, last: place, ..Rank::best(order) }, None)))
            });
        }
        let earlier = match side.take("B|O|former|latter").first() {
            Some(Item { sense: Sense::Turn(turn), .. }) => {
                Some(self.reading_of_turn(*turn).or_else(|| self.nth_value(*turn as usize))?)
            }
            Some(item) => {
                Some(self.nth_value(item.count().map_or(usize::from(item.is("latter")), |place| place as usize - 1))?)
            }
            None => None,
        };
        let context = earlier.as_ref().unwrap_or(context);
        let is_new = side.items.iter().any(is_measured)
            && side.has("C|K|P")
            && side.items.iter().any(|item| item.is("T") || !item.times.is_empty());
        let mut context = Reading {
            show: if context.show == Show::Count && !side.has("Q") { Show::Count } else { Show::Values },
            ..context.clone()
        };
        if side.has("R") && !context.is_derived() {
            context = Reading {
                companies: self.plural(&context, None).unwrap_or(context.companies.clone()),
                pool: None,
                ..context
            };
        }
        side.take("which|who|list|how-much|what");
        let is_edit = !is_new || !self.chooser.whether("operand stands alone", context.pool.is_none(), 1.5);
        let reading = self.simple(side, &context, Some(is_edit))?;
        let is_class = reading.pool.is_none()
            && reading.show != Show::Count
            && side.items.iter().all(|item| !item.is("each"))
            && reading.companies != context.companies
            && reading
                .companies
                .iter()
                .any(|filter| filter.attribute().is_some() || matches!(filter, Filter::Top(rank, _) if rank.last > 1));
        let is_summed =
            is_class && self.is_several(&reading.companies) && self.chooser.whether("a group is its sum", true, 2.0);
        Some(Reading { pool: if is_summed { Some(Aggregate::Sum) } else { reading.pool }, ..reading })
    }

    /// "The first" and "the second" of the last two values.
    fn nth_value(&self, place: usize) -> Option<Reading> {
        let mut values: Vec<&Reading> =
            self.history.iter().map(|past| &past.reading).filter(|reading| self.is_value(reading)).collect();
        values.dedup();
        let own = self.history.iter().filter(|past| past.turn == self.turn && self.is_value(&past.reading)).count();
        values[values.len().saturating_sub(own.max(2))..].get(place).map(|reading| (*reading).clone())
    }

    /// Two things to compare, where the sentence names both at once, or one, or none.
    fn pair(&mut self, own: Option<Reading>, base: &Reading, op: Op) -> Option<(Reading, Reading)> {
        if let Some(own) = own.as_ref().filter(|own| {
            self.is_value(own)
                && self.is_value(base)
                && own.value() != base.value()
                && own.keep.is_none()
                && contest(&own.companies).len() == own.companies.len()
        }) {
            let is_subject =
                matches!(op, Op::Lead(_) | Op::Plain(Operation::Divide)) && own.companies != base.companies;
            return Some(if is_subject { (own.clone(), base.clone()) } else { (base.clone(), own.clone()) });
        }
        let own = own.as_ref().unwrap_or(base);
        if let Some(change) = own.change.filter(|_| own.pool.is_some() || !self.is_several(contest(&own.companies)))
            && self.several(own, Some(2)).is_none_or(|several| several.companies == own.companies)
        {
            let at = |period| Reading { change: None, periods: vec![period], show: Show::Values, ..own.clone() };
            let (from, to) = (
                own.periods.first().filter(|_| own.periods.len() > 1).copied().unwrap_or(own.period()?.shifted(-12)),
                own.period()?,
            );
            return Some(if change.falling && op == Op::Gap { (at(from), at(to)) } else { (at(to), at(from)) });
        }
        if let Show::Whether(_, other) = &own.show {
            let other =
                Reading { measure: Some(other.clone()), change: None, over: None, show: Show::Values, ..own.clone() };
            return Some((own.clone(), other));
        }
        let is_winner = contest(&own.companies).len() < own.companies.len();
        let both = if is_winner {
            Reading { companies: contest(&own.companies).to_vec(), ..own.clone() }
        } else {
            self.several(own, Some(2))?
        };
        let one = Reading { axis: Axis::Companies, keep: None, show: Show::Values, ..both.clone() };
        match (&both.axis, both.companies.as_slice()) {
            (Axis::Periods, _) => {
                let at =
                    |period: Option<&crate::period::Period>| Some(Reading { periods: vec![*period?], ..one.clone() });
                Some((at(both.periods.last())?, at(both.periods.first())?))
            }
            (Axis::Options(options), _) => {
                let of = |option: &Quantity| match option {
                    Quantity::Of(reading) => (**reading).clone(),
                    other => Reading { measure: Some(other.clone()), ..one.clone() },
                };
                let [(_, first), (_, second)] = options.as_slice() else { return None };
                Some((of(first), of(second)))
            }
            (Axis::Groups(attribute), [.., Filter::Is(by, values)]) if by == attribute && values.len() == 2 => {
                let of = |value| Reading {
                    companies: [&one.companies[..one.companies.len() - 1], &[Filter::Is(*by, vec![value])]].concat(),
                    ..one.clone()
                };
                Some((of(values[0].clone()), of(values[1].clone())))
            }
            (Axis::Groups(_), _) => None,
            (_, [Filter::Named(named)]) if named.len() == 2 && !is_winner => {
                let of =
                    |company: u32| Reading { companies: vec![Filter::Named(vec![company])], pool: None, ..one.clone() };
                Some((of(named[0]), of(named[1])))
            }
            _ => {
                let rank = if let Some(Filter::Top(rank, _)) = own.companies.last().filter(|_| is_winner) {
                    *rank
                } else {
                    Rank::best(Order::Descending)
                };
                let of = |place: u64| {
                    Some(Reading {
                        companies: [
                            both.companies.clone(),
                            vec![Filter::Top(Rank { first: place, last: place, ..rank }, one.quantity()?)],
                        ]
                        .concat(),
                        pool: None,
                        ..one.clone()
                    })
                };
                (is_winner || self.members(&both.companies).len() == 2).then_some(())?;
                of(1).zip(of(2))
            }
        }
    }
}
