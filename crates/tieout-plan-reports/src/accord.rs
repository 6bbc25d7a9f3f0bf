//! How well a calculation accords with what a question says to do, whichever way the search came by it.

use tieout_core::program::{Operator, Order};
use tieout_lang::rank::Key;

use crate::clauses::{Clause, Role};
use crate::index::{moment, slot};
use crate::question::{Cue, Mask, mask_of, positions};
use crate::scene::{Scene, bucket, holds};
use crate::{Calc, FigureId, Units};

/// What a step of a calculation does.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Act {
    Lookup,
    /// A difference in one thing over time, and between two things.
    Change,
    Gap,
    Growth,
    Compound,
    Quotient,
    Sum,
    Mean,
    Product,
    Extreme,
    Best,
    Series,
    Compare,
}

/// A calculation over more figures than this is over a set, which the question names as one.
const MOST_THINGS: usize = 6;

const MOVES: &[Act] = &[Act::Change, Act::Gap, Act::Growth, Act::Compound, Act::Compare];
const RANKS: &[Act] = &[Act::Best, Act::Extreme, Act::Compare, Act::Change, Act::Gap];
const RATES: &[Act] = &[Act::Quotient, Act::Growth, Act::Compound];
/// The cues by which a question may call an earlier answer: "that sum", "the change".
pub(crate) const RESULTS: [(Cue, &[Act]); 4] = [
    (Cue::Sum, &[Act::Sum]),
    (Cue::Change, &[Act::Change, Act::Gap]),
    (Cue::Up, &[Act::Change, Act::Gap]),
    (Cue::Mean, &[Act::Mean]),
];
/// The acts that do what each cue asks for.
const SERVED: [(Cue, &[Act]); 20] = [
    (Cue::Change, MOVES),
    (Cue::Up, MOVES),
    (Cue::Down, MOVES),
    (Cue::YearOnYear, MOVES),
    (Cue::Points, &[Act::Change, Act::Gap]),
    (Cue::ByHowMuch, &[Act::Change, Act::Gap, Act::Growth]),
    (Cue::Growth, &[Act::Growth, Act::Compound, Act::Change, Act::Compare]),
    (Cue::Percent, RATES),
    (Cue::Share, RATES),
    (Cue::Ratio, RATES),
    (Cue::Margin, RATES),
    (Cue::Sum, &[Act::Sum, Act::Mean]),
    (Cue::Mean, &[Act::Mean, Act::Compound]),
    (Cue::Most, RANKS),
    (Cue::Least, RANKS),
    (Cue::Which, &[Act::Best]),
    (Cue::Breakdown, &[Act::Series, Act::Best]),
    (Cue::Compound, &[Act::Compound]),
    (Cue::Times, &[Act::Product, Act::Quotient]),
    (Cue::Minus, &[Act::Gap, Act::Change]),
];

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Accord {
    pub act: Act,
    /// The act within a ranking, list or comparison.
    pub inner: Act,
    /// How many of the question's cues nothing does or says.
    pub unserved: usize,
    /// Whether the question asks for its last step.
    pub is_asked: bool,
    pub is_like_last: bool,
    /// The findings, each a feature.
    pub signs: Vec<Key>,
}

impl Scene<'_> {
    pub fn act(&self, calc: &Calc) -> Act {
        match calc {
            Calc::Figure(_) | Calc::Number(_) => Act::Lookup,
            Calc::Size(inner) | Calc::Scaled(inner, _) => self.act(inner),
            Calc::Arithmetic(Operator::Subtract, a, b) if self.later_first(a, b).is_some() => Act::Change,
            Calc::Arithmetic(Operator::Subtract, ..) => Act::Gap,
            Calc::Arithmetic(Operator::Add, ..) => Act::Sum,
            Calc::Arithmetic(Operator::Divide, a, b) | Calc::Share(a, b) => match (&**a, &**b) {
                (Calc::Arithmetic(Operator::Subtract, x, y), _) if x == b || y == b => Act::Growth,
                (Calc::Arithmetic(Operator::Add, ..), Calc::Number(_)) => Act::Mean,
                _ => Act::Quotient,
            },
            Calc::Arithmetic(..) => Act::Product,
            Calc::Growth(..) => Act::Growth,
            Calc::Compound(..) => Act::Compound,
            Calc::Mean(_) => Act::Mean,
            Calc::Extreme(..) => Act::Extreme,
            Calc::Best(..) => Act::Best,
            Calc::Series(_) => Act::Series,
            Calc::Greater(..) => Act::Compare,
        }
    }

    /// Where two calculations are one thing at two times, whether the first is the later.
    fn later_first(&self, a: &Calc, b: &Calc) -> Option<bool> {
        let (a, b) = (self.figure(a.first_figure()?), self.figure(b.first_figure()?));
        if a.shares_column(b) && self.edge(a) + self.edge(b) == 3 {
            return Some(self.edge(a) == 2);
        }
        let is_one_thing = a.is_same_thing(b) || a.is_main && b.is_main && a.measure == b.measure;
        (is_one_thing && a.period != b.period).then(|| moment(a.period) > moment(b.period))
    }

    fn does(&self, calc: &Calc, acts: &[Act]) -> bool {
        let is_given = || acts == RATES && calc.as_figure().is_some() && calc.is_rate(self.index);
        acts.contains(&self.act(calc))
            || is_given()
            || calc.parts().into_iter().take(2).any(|part| self.does(part, acts))
    }

    pub fn accord(&self, calc: &Calc) -> Accord {
        let (question, figures, act) = (&self.question, calc.figures(), self.act(calc));
        let is_outer = matches!(act, Act::Best | Act::Series | Act::Compare);
        let inner = if is_outer { self.act(calc.parts()[0]) } else { Act::Lookup };
        let own = self.words_of(&figures);
        let around = figures.iter().filter_map(|id| self.link_of(*id)).fold(0, |all, link| all | link.all);
        let (mut signs, mut unserved) = (Vec::with_capacity(12), 0);
        let mut is_asked = act == Act::Lookup || act == Act::Compare;
        for (cue, acts) in SERVED.iter().filter(|(cue, _)| question.has(*cue)) {
            let (is_said, is_done) = (question.cue(*cue) & !own == 0, self.does(calc, acts));
            is_asked |= !is_said && acts.contains(&act);
            unserved += usize::from(!is_said && !is_done);
            signs.push(Key::of("served").and(*cue as usize).and(is_said).and(is_done));
            // "Minimum payments" may only repeat the table's title.
            if !is_said && question.cue(*cue) & !around == 0 {
                signs.push(Key::of("said around").and(*cue as usize).and(is_done));
            }
        }
        unserved += usize::from(question.asks_yes_or_no() != (act == Act::Compare));
        for clause in &question.clauses[1..] {
            let seating = self.seating(calc, &figures, clause);
            is_asked |= seating > 3;
            unserved += usize::from(seating == 3);
            signs.push(Key::of("seat").and(clause.role as usize).and(seating));
        }
        let is_like_last = self.past.first().is_some_and(|past| self.act(&past.whole) == act);
        signs.extend(self.direction(calc, act));
        signs.extend(self.continuity(calc, &figures).into_iter().flat_map(|kept| [kept, kept.and(act as usize)]));
        let links = || figures.iter().filter_map(|id| self.link_of(*id));
        for (_, name) in &question.measures {
            let named =
                links().filter(|link| link.named & name != 0).map(|link| 2 + usize::from(self.figure(link.id).is_main));
            let met = named.max().unwrap_or(usize::from(own & name == *name));
            let is_there = || self.links.iter().any(|link| link.is_meant && link.named == *name);
            unserved += usize::from(met < 2 && !is_outer && self.index.is_whole() && is_there());
            signs.push(Key::of("measure met").and(met).and(self.is_alone(*name)).and(self.index.is_whole()));
        }
        signs.push(Key::of("on target").and(links().any(|link| link.fit.is_target)).and(self.wanted.is_moved));
        if !self.topic.is_empty() {
            let inherits = links().any(|link| link.inherits > 0.5);
            signs.push(Key::of("topic").and(inherits).and(question.has(Cue::Owner)).and(self.content_size().min(1)));
        }
        self.check_things(&figures, act, &mut signs);
        self.check_periods(&figures, act, &mut signs);
        self.check_wording(calc, &figures, act, &mut signs);
        self.check_size(calc, act, &mut signs);
        Accord { act, inner, unserved, is_asked, is_like_last, signs }
    }

    /// Each thing in a calculation should have a reason to be there, and each that the question names should be there.
    fn check_things(&self, figures: &[FigureId], act: Act, signs: &mut Vec<Key>) {
        if figures.len() > MOST_THINGS || matches!(act, Act::Best | Act::Extreme) {
            return;
        }
        let is_same = |a: &FigureId, b: &FigureId| self.figure(*a).is_same_thing(self.figure(*b));
        let mut things: Vec<(FigureId, Mask)> = Vec::with_capacity(figures.len());
        for id in figures {
            if things.iter().all(|(other, _)| !is_same(id, other)) {
                things.push((*id, self.link_of(*id).map_or(0, |link| link.own & self.question.content)));
            }
        }
        let (mut idle, mut unnamed_totals) = (0usize, 0usize);
        for (id, words) in &things {
            let others = things.iter().filter(|(other, _)| other != id).fold(0, |all, (_, words)| all | words);
            let is_recalled = self.past.iter().take(3).flat_map(|past| &past.figures).any(|past| is_same(id, past));
            if words & !others == 0 && !is_recalled {
                let figure = self.figure(*id);
                *(if figure.is_total || figure.is_main { &mut unnamed_totals } else { &mut idle }) += 1;
            }
        }
        let whole = self.index.is_whole();
        signs.push(Key::of("idle").and(idle.min(2)).and(things.len().min(2)).and(whole));
        signs.push(Key::of("unnamed total").and(unnamed_totals.min(1)).and(act as usize).and(whole));
        let is_met =
            |piece: &&Mask| things.iter().any(|(_, words)| self.share(words & **piece) > 0.6 * self.share(**piece));
        let unmet = self.pieces.len() - self.pieces.iter().filter(is_met).count();
        signs.push(Key::of("pieces unmet").and(unmet.min(2)).and(self.pieces.len().min(3)).and(whole));
        signs.push(Key::of("things").and(things.len().min(4)).and(self.pieces.len().min(3)).and(act as usize));
    }

    fn check_periods(&self, figures: &[FigureId], act: Act, signs: &mut Vec<Key>) {
        if figures.len() > 1 && act != Act::Series && act != Act::Best {
            let periods = || figures.iter().map(|id| self.figure(*id).period);
            let years = periods().filter_map(|period| period.year);
            let lengths = periods().filter_map(|period| period.months);
            let is_one_time = years.clone().min() == years.max();
            signs.push(Key::of("one time").and(act as usize).and(is_one_time).and(self.wanted.years.len().min(2)));
            signs.push(Key::of("one length").and(lengths.clone().min() == lengths.max()));
        }
    }

    /// "All three" asks for as many figures, and "highest" for a ranking.
    fn check_wording(&self, calc: &Calc, figures: &[FigureId], act: Act, signs: &mut Vec<Key>) {
        let question = &self.question;
        let count =
            question.numbers.iter().find(|number| question.tokens[number.span.start].is_word() && number.value > 1.0);
        if let Some(count) = count {
            signs.push(Key::of("as many").and(figures.len() as f64 == count.value).and(act as usize));
        }
        let superlatives = question.cue(Cue::Most) | question.cue(Cue::Least);
        let is_superlative =
            |at: usize| ["st", "mum", "peak"].iter().any(|ending| question.tokens[at].text.ends_with(ending));
        if positions(superlatives & !self.words_of(figures)).any(is_superlative) {
            signs.push(Key::of("superlative").and(self.does(calc, &[Act::Best, Act::Extreme])));
        }
    }

    /// Whether the result is in the multiple asked for, and of a likely size.
    fn check_size(&self, calc: &Calc, act: Act, signs: &mut Vec<Key>) {
        let question = &self.question;
        if let Some((unit, first)) = question.unit().zip(calc.first_figure()) {
            let factor = if let Calc::Scaled(_, factor) = calc { *factor } else { 1.0 };
            let is_met = (self.figure(first).scale / factor / unit - 1.0).abs() < 1e-6;
            let key = Key::of("unit met").and(is_met).and(factor == 1.0);
            signs.push(key.and(calc.is_rate(self.index)).and(question.content == 0));
        }
        if act == Act::Quotient {
            let size = |units| calc.value(self.index, units).map_or(0.0, |value| value.abs() as f32);
            // As printed, a quotient of figures in different multiples is far too large or too small.
            let printed = bucket(size(Units::Printed), &[1e-3, 4e-3, 3.0, 50.0]);
            let is_share = question.has_any(&[Cue::Percent, Cue::Share, Cue::Margin]);
            signs.push(Key::of("printed").and(printed).and(is_share).and(self.index.is_whole()));
            let asked = question.pattern(&[Cue::Percent, Cue::Share, Cue::Margin, Cue::Times]);
            signs.push(Key::of("over one").and(size(Units::Base) > 1.0).and(asked));
        }
    }

    /// The question's words that the labels or periods of some figures have.
    fn words_of(&self, figures: &[FigureId]) -> Mask {
        figures.iter().filter_map(|id| self.link_of(*id)).fold(0, |all, link| all | link.own | link.fit.mask)
    }

    /// The words that point to a part of a calculation.
    fn pointers(&self, part: &Calc, figures: &[FigureId]) -> Mask {
        let question = &self.question;
        let is_last = self.past.first().is_some_and(|past| past.calc == *part);
        let is_total = figures.iter().any(|id| self.figure(*id).is_total || self.figure(*id).is_main);
        let numbers = question.numbers.iter().filter(|_| figures.is_empty());
        let called = RESULTS.iter().filter(|(cue, acts)| question.has(*cue) && acts.contains(&self.act(part)));
        let called = called.fold(self.words_of(figures), |all, (cue, _)| all | question.cue(*cue));
        numbers.fold(called, |all, number| all | mask_of(number.span.clone()))
            | if is_last { question.cue(Cue::Reference) } else { 0 }
            | if is_total { question.cue(Cue::Total) } else { 0 }
    }

    /// The parts of a calculation that play a role, each with the part that it is set against.
    fn seats<'c>(&self, calc: &'c Calc, role: Role, found: &mut Vec<(&'c Calc, &'c Calc)>) {
        use Operator::*;
        match (role, calc) {
            (Role::Divisor, Calc::Arithmetic(Divide, a, b) | Calc::Share(a, b))
            | (Role::Subtracted, Calc::Arithmetic(Subtract, a, b))
            | (Role::Rival, Calc::Growth(b, a)) => found.push((b, a)),
            (Role::Added, Calc::Arithmetic(Add, a, b)) | (Role::Factor, Calc::Arithmetic(Multiply, a, b)) => {
                found.extend([(&**b, &**a), (&**a, &**b)]);
            }
            (Role::Rival, Calc::Arithmetic(Subtract, a, b) | Calc::Greater(a, b)) => {
                found.push(if self.question.polarity() == Some(false) { (a, b) } else { (b, a) });
            }
            _ => {}
        }
        calc.parts().into_iter().take(2).for_each(|part| self.seats(part, role, found));
    }

    /// Where a clause's words went: up to 2 if nothing plays its role, and from 3 to 7 the better something does.
    fn seating(&self, calc: &Calc, figures: &[FigureId], clause: &Clause) -> usize {
        let count = |part: &Calc| (self.pointers(part, &part.figures()) & clause.words).count_ones();
        let mut seats = Vec::new();
        self.seats(calc, clause.role, &mut seats);
        let rated = seats.into_iter().map(|(seat, other)| match (count(seat), count(other)) {
            (0, 0) => 4,
            (inside, outside) if inside < outside => 3,
            (inside, outside) if inside == outside => 5,
            (inside, _) => 6 + usize::from(inside >= (clause.words & self.known & self.question.content).count_ones()),
        });
        rated.max().unwrap_or_else(|| {
            let own = self.words_of(figures);
            let is_said = own & clause.operator != 0 || clause.role == Role::Divisor && calc.is_rate(self.index);
            if own & clause.words == 0 { 0 } else { 1 + usize::from(is_said) }
        })
    }

    /// Which way a ranking, comparison or difference goes, beside the way that the question's words do.
    fn direction(&self, calc: &Calc, act: Act) -> Option<Key> {
        let key = Key::of("direction").and(act as usize).and(self.question.polarity().map_or(2, usize::from));
        match calc {
            Calc::Best(order, _) | Calc::Extreme(order, _) => Some(key.and(*order == Order::Descending)),
            Calc::Greater(a, b) | Calc::Growth(b, a) => Some(key.and(self.later_first(a, b)?)),
            Calc::Arithmetic(Operator::Divide, change, base) | Calc::Share(change, base) if act == Act::Growth => {
                let other = change.parts().into_iter().find(|part| *part != &**base)?;
                Some(key.and(self.later_first(other, base)?))
            }
            Calc::Arithmetic(Operator::Subtract, a, b) => {
                let is_negative = calc.value(self.index, Units::Base)? < 0.0;
                Some(key.and(self.later_first(a, b).map_or(2, usize::from)).and(is_negative))
            }
            _ => None,
        }
    }

    /// How much of the last answer a calculation keeps, beside how much the question leaves unsaid.
    fn continuity(&self, calc: &Calc, figures: &[FigureId]) -> Option<Key> {
        let (question, past) = (&self.question, self.past.first()?);
        let any_pair = |related: &dyn Fn(FigureId, FigureId) -> bool| {
            figures.iter().take(4).any(|a| past.figures.iter().take(4).any(|b| related(*a, *b)))
        };
        let kept = match () {
            _ if *calc == past.whole => 5usize,
            _ if holds(calc, &past.calc) => 4,
            _ if past.figures.len() > 1 && past.figures.iter().all(|id| figures.contains(id)) => 6,
            _ if figures.iter().any(|id| past.figures.contains(id)) => 3,
            _ if any_pair(&|a, b| self.figure(a).is_same_thing(self.figure(b))) => 2,
            _ if any_pair(&|a, b| slot(self.figure(a).period) == slot(self.figure(b).period)) => 1,
            _ => 0,
        };
        let has_subject = question.clauses[0].words & question.content & self.known != 0;
        Some(
            Key::of("kept")
                .and(kept)
                .and(has_subject)
                .and(question.clauses.len() > 1)
                .and(question.has(Cue::Reference)),
        )
    }
}
