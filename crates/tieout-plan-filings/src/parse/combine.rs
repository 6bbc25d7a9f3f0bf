//! Arithmetic between two readings: of this sentence, or of earlier turns.

use tieout_core::program::{Aggregate, Order};

use super::Parser;
use super::clause::Clause;
use super::context::contest;
use super::wants::term_of;
use crate::link::{Item, Role, Sense, Term};
use crate::reading::{Axis, Change, ChangeKind, Concept, Filter, Operation, Quantity, Rank, Reading, Show, Version};

const OPERATORS: &str = "minus|plus|over|per|times|share-of|what-share|subtract|divide|multiply|difference|spread|lead|lag|how-many-times|versus|restatement";
const OPERANDS: &str =
    "C|K|P|Q|T|N|R|F|B|O|they|group|leader|each|former|latter|rest|everywhere|that|it|first-reported|restated|both";
const SUBJECTS: &str = "C|K|P|they|group|leader|each|rest|everywhere|R";

#[derive(Debug, Clone, Copy, PartialEq)]
enum Op {
    Plain(Operation),
    /// How far apart, whichever is greater.
    Gap,
    /// How much more the left is, or how much less.
    Lead(bool),
    /// An inflow less an outflow, or the sum of two flows that have their own signs.
    Net,
    SideBySide,
}

pub fn has_operation(clause: &Clause) -> bool {
    let is_grouping = |at: usize| clause.is_at(at, "per") && clause.is_at(at + 1, "A");
    let is_bare = !clause.has("again|Q|R|F|T|C")
        || clause.all("C").any(|item| item.companies().len() == 2) && !clause.has("again|R");
    let is_ratio = clause.has("ratio") && (clause.has("to") || is_bare && clause.has("both|they|between|C"));
    let is_share = clause.has("share") && clause.has("C|leader|R") && !clause.has("again|Q")
        || clause.has("net") && clause.items.len() <= 3 && !clause.has("Q");
    let is_added = clause.has("add") && clause.has("to") && clause.has("that|it") && clause.has("N|B");
    (0..clause.items.len()).any(|at| clause.is_at(at, OPERATORS) && !is_grouping(at))
        || is_ratio
        || is_share
        || is_added
}

fn is_measured(item: &Item) -> bool {
    item.is("Q|R") && term_of(item).is_some_and(|term| term.measure.is_some())
}

/// Gives the left side what it leaves to the right: "Apple's and Dell's revenue in 2009".
fn borrow(left: &mut Clause, right: &Clause) {
    if !left.has("C|K|P|T|Q|R") || left.has("that|B") {
        return;
    }
    if !left.items.iter().any(is_measured)
        && !left.has("it")
        && (right.has(SUBJECTS) || right.items.iter().any(|item| !item.times.is_empty()) && left.has("T"))
    {
        let term = right.items.iter().find(|item| is_measured(item)).and_then(term_of).cloned();
        let is_pooled = left.has("K|P") && right.has("K|P");
        let term = term.map(|term| if is_pooled { term } else { Term { aggregate: None, total: false, ..term } });
        left.items.extend(term.map(|term| Item::new(Sense::Term(term))));
    }
    let is_timed = |item: &Item| item.is("T") || !item.times.is_empty();
    if !left.items.iter().any(is_timed)
        && (right.has(SUBJECTS) && left.has(SUBJECTS)
            || left.items.iter().any(is_measured) && right.items.iter().any(is_measured))
    {
        let times = right.items.iter().flat_map(|item| item.time().into_iter().chain(item.times.clone()));
        left.items.extend(times.map(|time| Item::new(Sense::Time(time))));
    }
    if !left.has("C|K|P|they|group|leader|each|rest|it")
        && (left.items.iter().any(is_measured) && !right.has("they|group") || left.has("T|R"))
        && !(left.items.iter().any(is_measured)
            && right.all("Q").any(|item| item.term().is_some_and(|term| term.total || term.aggregate.is_some())))
    {
        left.items.extend(right.all("C|K|P").cloned());
    }
}

impl Parser<'_> {
    pub fn combine(&mut self, clause: &mut Clause, base: &Reading) -> Option<Reading> {
        if clause.took("restatement") {
            clause.take("difference");
            let latest = Reading { version: Version::Latest, ..self.simple(clause, base, Some(false))? };
            return self.merged(
                Op::Plain(Operation::Subtract),
                latest.clone(),
                Reading { version: Version::First, ..latest },
            );
        }
        // "For each" is about the group, even where the last question left one of it.
        let group = self.plural(base, None).filter(|_| clause.has("each") && self.members(&base.companies).len() == 1);
        let base =
            &group.map_or(base.clone(), |companies| Reading { inherited: companies.len(), companies, ..base.clone() });
        let in_percent = clause.has("lead|lag|difference|versus") && clause.took("percent|what-share");
        let (op, mut left, mut right) = self.split(clause)?;
        let is_share_of_count = op == Op::Plain(Operation::Share)
            && !left.items.iter().chain(&right.items).any(|item| item.is("Q|that"))
            && left.has("F|K")
            && (right.has("companies|they|K|P|group|everywhere") || right.items.is_empty());
        let reading = if is_share_of_count && right.has("F") {
            right.items.insert(0, Item::cue("count"));
            left.items.splice(0..0, [Item::cue("count"), Item::cue("they")]);
            let whole = self.simple(&mut right, base, Some(false))?;
            let part = self.simple(&mut left, &whole, Some(false))?;
            self.merged(op, part, whole)
        } else if is_share_of_count {
            left.items.splice(0..0, std::mem::take(&mut right.items).into_iter().chain([Item::cue("count")]));
            let part = self.simple(&mut left, base, Some(false))?;
            self.merged(op, part.clone(), part.before_last_condition())
        } else {
            let (first, second) = self.operands(op, &mut left, &mut right, base)?;
            let op = if in_percent && op == Op::SideBySide { Op::Lead(true) } else { op };
            let result = self.merged(op, first, second)?;
            Some(if in_percent { relative(result)? } else { result })
        };
        clause.items = [left.items, right.items].concat();
        reading
    }

    /// The operation, and the items on each side of it. A side without operands stands for an earlier result.
    fn split<'c>(&mut self, clause: &Clause<'c>) -> Option<(Op, Clause<'c>, Clause<'c>)> {
        let items = &clause.items;
        let around = |at: usize| (clause.part(items[..at].to_vec()), clause.part(items[at + 1..].to_vec()));
        let first = [
            "subtract|divide|multiply",
            "minus|plus|over|per|times",
            "what-share",
            "share-of",
            OPERATORS,
            "ratio|share|net|add",
        ]
        .iter()
        .find_map(|symbols| clause.position(symbols))?;
        let rest: Vec<Item> = items
            .iter()
            .enumerate()
            .filter(|(at, item)| *at != first && !item.is("difference|ratio"))
            .map(|(_, item)| item.clone())
            .collect();
        let pivot = |symbols: &str| {
            let has_operand = |items: &[Item]| items.iter().any(|item| item.is(OPERANDS));
            let at = (0..rest.len()).find(|at| {
                rest[*at].is(symbols)
                    && has_operand(&rest[*at..])
                    && (has_operand(&rest[..*at]) || rest[*at].is("than|by|from|versus"))
            });
            match at {
                Some(at) => (clause.part(rest[..at].to_vec()), clause.part(rest[at + 1..].to_vec())),
                None => (clause.part(rest.clone()), clause.part(Vec::new())),
            }
        };
        let flipped = |(left, right)| (right, left);
        let (op, (left, right)) = match items[first].symbol {
            "minus" => (Op::Plain(Operation::Subtract), around(first)),
            "plus" => (Op::Plain(Operation::Add), around(first)),
            "add" => (Op::Plain(Operation::Add), flipped(pivot("to"))),
            "times" if clause.has("than|as") && !clause.has("N") => (Op::Plain(Operation::Divide), pivot("than|as")),
            "times" => (Op::Plain(Operation::Multiply), around(first)),
            "over" | "per" => (Op::Plain(Operation::Divide), around(first)),
            "subtract" => (Op::Plain(Operation::Subtract), flipped(pivot("from"))),
            "divide" => (Op::Plain(Operation::Divide), pivot("by")),
            "multiply" => (Op::Plain(Operation::Multiply), pivot("by")),
            "ratio" => (Op::Plain(Operation::Divide), pivot("to|and|versus")),
            "how-many-times" => (
                Op::Plain(Operation::Divide),
                Some(pivot("than|as|versus"))
                    .filter(|(_, right)| !right.items.is_empty())
                    .unwrap_or_else(|| halves(clause.part(rest.clone()))),
            ),
            "share-of"
                if items[..first].iter().any(|item| item.is(OPERANDS))
                    || super::clause::word_before(clause.tokens, &items[first]) != "what" && !clause.has("F") =>
            {
                (Op::Plain(Operation::Share), around(first))
            }
            "what-share" | "share-of" | "share" => (Op::Plain(Operation::Share), share_sides(clause, first)),
            "versus" => (
                Op::SideBySide,
                if pivot("to|with|and").1.items.is_empty() { around(first) } else { pivot("to|with|and") },
            ),
            "lead" | "lag" => (Op::Lead(items[first].is("lead")), pivot("than|versus")),
            "net" => (Op::Net, pivot("and")),
            _ => (Op::Gap, pivot("and|versus|from|to|than")),
        };
        if items[first].is("spread") && !left.has("R|C") {
            let end = |order| Item::new(Sense::Rank(Rank::best(order), None));
            return Some((
                Op::Gap,
                left.part([left.items.clone(), vec![end(Order::Descending)]].concat()),
                left.part(vec![end(Order::Ascending)]),
            ));
        }
        Some((op, left, right))
    }

    fn operands(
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
            first.inherited = first.inherited.min(first.companies.len());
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

    fn merged(&mut self, op: Op, left: Reading, right: Reading) -> Option<Reading> {
        let is_same_rows = left.companies == right.companies
            && left.axis == right.axis
            && left.keep == right.keep
            && left.version == right.version
            && left.show != Show::Count
            && right.show != Show::Count
            && !left.is_derived()
            && !right.is_derived();
        let only_when = is_same_rows
            && left.measure == right.measure
            && left.pool == right.pool
            && left.change.or(right.change).is_none()
            && left.periods.len() == 1
            && right.periods.len() == 1;
        if op == Op::SideBySide {
            self.history.push(super::Past { reading: left, turn: self.turn });
            return self.several(&right, Some(2));
        }
        let is_signed = |measure: &Quantity| matches!(measure, Quantity::Concept(Concept::Standard(measure)) if measure.name.ends_with("cash flow"));
        let op = match op {
            Op::Net if left.measure.iter().chain(&right.measure).all(is_signed) => Op::Plain(Operation::Add),
            other => other,
        };
        let is_absolute = match op {
            Op::Gap => self.chooser.whether("a gap has no sign", !only_when, 1.0),
            Op::Lead(_) => self.chooser.whether("a lead has no sign", false, 1.5),
            _ => false,
        };
        let operation = if let Op::Plain(operation) = op { operation } else { Operation::Subtract };
        let apply = |a: Quantity, b: Quantity| {
            let result = if op == Op::Lead(false) { b.apply(operation, a) } else { a.apply(operation, b) };
            if is_absolute { Quantity::Size(Box::new(result)) } else { result }
        };
        let plain = Reading { show: Show::Values, implied: false, ..left.clone() };
        if only_when
            && operation == Operation::Subtract
            && !is_absolute
            && left.period()?.months() != right.period()?.months()
        {
            let is_later = left.period()?.months() > right.period()?.months();
            let periods = if is_later { [right.periods, left.periods] } else { [left.periods, right.periods] }.concat();
            let falling = is_later == (op == Op::Lead(false));
            return Some(Reading { periods, change: Some(Change { kind: ChangeKind::Amount, falling }), ..plain });
        }
        let is_aligned = left.periods == right.periods
            && left.change == right.change
            && left.over == right.over
            && (left.change.is_none() || operation == Operation::Add)
            && (left.over.is_none() || matches!(operation, Operation::Add | Operation::Subtract));
        // The right side as a number for each of the left side's rows.
        let follows = |reading: &Reading| Reading {
            periods: if reading.periods == left.periods
                && (left.periods.len() == 1 || reading.axis == Axis::Periods && reading.keep.is_none())
            {
                Vec::new()
            } else {
                reading.periods.clone()
            },
            axis: if reading.axis == Axis::Periods && reading.keep.is_none() {
                Axis::Companies
            } else {
                reading.axis.clone()
            },
            ..reading.clone()
        };
        let scalar = |reading: &Reading| match &reading.measure {
            Some(measure)
                if reading.is_derived()
                    && reading.change.is_none()
                    && reading.over.is_none()
                    && (reading.periods == left.periods || reading.periods.is_empty()) =>
            {
                measure.clone()
            }
            _ => follows(reading).value(),
        };
        let is_row_wise = is_same_rows
            && left.pool == right.pool
            && (left.pool.is_none() || left.pool == Some(Aggregate::Sum) && is_aligned);
        if is_row_wise && is_aligned {
            return Some(Reading {
                measure: Some(apply(left.measure?, right.measure?)),
                pool_first: left.pool.is_some(),
                ..plain
            });
        }
        if is_row_wise
            || !self.is_value(&left) && self.is_value(&follows(&right))
            || matches!(right.measure, Some(Quantity::Number(_))) && left.pool.is_none() && left.show != Show::Count
        {
            let own = |reading: &Reading| Some(reading.timed(reading.measure.clone()?));
            let other = if !is_row_wise {
                scalar(&right)
            } else if right.period() == left.period() {
                own(&right)?
            } else {
                right.quantity()?
            };
            let periods =
                if left.axis == Axis::Periods { left.periods.clone() } else { left.period().into_iter().collect() };
            return Some(Reading {
                measure: Some(apply(own(&left)?, other)),
                periods,
                change: None,
                over: None,
                ..plain
            });
        }
        (self.is_value(&left) && self.is_value(&right)).then_some(())?;
        Some(Reading::of_value(
            apply(scalar(&left), scalar(&right)),
            left.period().or(right.period()).into_iter().collect(),
        ))
    }
}

/// A difference as a percentage of what it is measured from.
fn relative(mut reading: Reading) -> Option<Reading> {
    if let Some(change) = &mut reading.change {
        change.kind = ChangeKind::Percent;
        return Some(reading);
    }
    let difference = reading.measure.take()?;
    let signed = if let Quantity::Size(inner) = &difference { inner } else { &difference };
    let base = (*signed.parts().last()?).clone();
    Some(Reading { measure: Some(difference.apply(Operation::Share, base)), ..reading })
}

/// Splits before the second subject or measure.
fn halves(clause: Clause) -> (Clause, Clause) {
    let second =
        |symbols: &str| clause.items.iter().enumerate().filter(|(_, item)| item.is(symbols)).nth(1).map(|(at, _)| at);
    let at = second("C|K|P|R|that|it|leader").or(second("Q")).unwrap_or(clause.items.len());
    (clause.part(clause.items[..at].to_vec()), clause.part(clause.items[at..].to_vec()))
}

/// "What share of WHOLE is PART", "what share is PART of WHOLE", or just "what share came from PART".
fn share_sides<'c>(clause: &Clause<'c>, cue: usize) -> (Clause<'c>, Clause<'c>) {
    let (before, after) = (&clause.items[..cue], &clause.items[cue + 1..]);
    let sides = |part: Vec<Item>, whole: Vec<Item>| (clause.part(part), clause.part(whole));
    let leads_with_whole =
        clause.tokens[clause.items[cue].span.end - 1].text == "of" || after.first().is_some_and(|item| item.is("of"));
    if !leads_with_whole {
        let at = after.iter().position(|item| item.is("of")).unwrap_or(after.len());
        return sides([before, &after[..at]].concat(), after[at..].to_vec());
    }
    let verbs = [
        "is", "was", "does", "did", "do", "came", "comes", "went", "goes", "belongs", "belonged", "were", "are", "had",
        "have", "has", "made", "reported", "posted", "fell", "grew", "lost", "saw", "sits", "would",
    ];
    let start = after.iter().find(|item| !item.is("of")).map_or(usize::MAX, |item| item.span.end);
    let verb =
        (start.min(clause.tokens.len())..clause.tokens.len()).find(|at| verbs.contains(&&*clause.tokens[*at].text));
    let is_part = |item: &Item| {
        verb.is_some_and(|verb| item.span.end > verb) || item.is("F") && verb.is_none() || item.role != Role::Plain
    };
    let (mut part, mut whole): (Vec<Item>, Vec<Item>) = after.iter().cloned().partition(is_part);
    // A period that follows the verb is the part: "what share of 2009 revenue came in the first half".
    if let Some(measure) = whole.iter_mut().find(|item| item.times.len() > 1) {
        part.extend(measure.times.pop().map(|time| Item::new(Sense::Time(time))));
    }
    part.splice(0..0, before.iter().cloned());
    sides(part, whole)
}
