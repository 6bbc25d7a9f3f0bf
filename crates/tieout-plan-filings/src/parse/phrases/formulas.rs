//! The rules that join items into measures and formulas.

use tieout_core::program::Aggregate;

use crate::choice::Chooser;
use crate::link::{Item, Role, Sense, Term};
use crate::parse::clause::{Clause, JOINERS, Matched};
use crate::period::{Period, Time};
use crate::reading::{Change, ChangeKind, Operation, Quantity};

pub const COMPARING: &str = "more|less|above|below|at-least|at-most|equal";

/// What may stand between the parts of a phrase about measures.
pub const SUBJECTS: &str = "of|comma|by|with|as|dash|own|it|they|group|each|companies|company|T|end|percent|amount|yearly-change|C|K|P|leader|both";

const ONE_SIDED: &str = "of|comma|by|with|as|dash|own|it|each|end|percent|amount";

pub fn measure(item: &Item) -> Option<&Quantity> {
    item.term()?.measure.as_ref()
}

/// Two measures as one. Each keeps its own period if they have two.
pub fn formula(left: &Item, operation: Operation, right: &Item, current: Period) -> Option<Item> {
    let (first, second) = (left.term()?, right.term()?);
    let (mut a, mut b) = (first.measure.clone()?, second.measure.clone()?);
    if right.role != Role::Plain
        || first.change.is_some() && second.change.is_some()
        || first.aggregate == Some(Aggregate::Mean) && second.aggregate.is_some()
    {
        return None;
    }
    // The divisor may be said twice: "how much of its assets was goodwill, as a share of assets".
    if matches!(&a, Quantity::Apply(Operation::Share, _, bottom) if operation == Operation::Share && **bottom == b) {
        return Some(left.clone());
    }
    let is_averaged = second.aggregate == Some(Aggregate::Mean);
    if is_averaged {
        b = Quantity::Averaged(Box::new(b));
    }
    let mut times = if left.times.is_empty() { right.times.clone() } else { left.times.clone() };
    if !left.times.is_empty() && !right.times.is_empty() && left.times != right.times {
        let ([Time::At(here)], [Time::At(there)]) = (left.times.as_slice(), right.times.as_slice()) else {
            return None;
        };
        let here = here.resolve(current, false);
        if operation == Operation::Subtract
            && a == b
            && first.change.or(second.change).is_none()
            && here.quarters == there.resolve(here, false).quarters
        {
            let change =
                Change { kind: ChangeKind::Amount, falling: here.months() < there.resolve(here, false).months() };
            let times = [left.times.clone(), right.times.clone()].concat();
            return Some(Item {
                times,
                ..left.with(Sense::Term(Term { change: Some(change), is_exact: true, ..first.clone() }))
            });
        }
        (a, b, times) = (a, b.at(there.resolve(here, false)), left.times.clone());
    }
    let rest =
        Term { measure: None, aggregate: second.aggregate.filter(|_| !is_averaged), total: false, ..second.clone() };
    let term = Term {
        measure: Some(a.apply(operation, b)),
        total: first.total && second.total,
        loss: false,
        ..first.merged(&rest)?
    };
    Some(Item { times, ..left.with(Sense::Term(term)) })
}

impl Clause<'_> {
    pub fn join_terms(&mut self, current: Period, chooser: &mut Chooser) {
        self.imply_terms();
        self.attach_times("Q");
        // With one subject in the sentence, it may stand anywhere. With two, each keeps its own measure.
        let is_one_sided = self.all("C|K|P|they|group|leader").count() <= 1;
        let passed = if is_one_sided { SUBJECTS } else { ONE_SIDED };
        let joined = |m: &Matched| {
            let is_clash = !m[0].times.is_empty()
                && !m[1].times.is_empty()
                && m[0].term()?.change.or(m[1].term()?.change).is_none();
            let is_twice = measure(&m[0]).and(measure(&m[1])).is_some() || is_clash || m[1].role != Role::Plain;
            let term = m[0].term()?.merged(m[1].term()?).filter(|_| !is_twice)?;
            Some(Item { times: [m[0].times.clone(), m[1].times.clone()].concat(), ..m[0].with(Sense::Term(term)) })
        };
        let is_sum = |item: &Item| {
            item.term().is_some_and(|term| term.aggregate == Some(Aggregate::Sum) && term.measure.is_none())
        };
        self.merge("Q Q", "", |m| joined(m).filter(|_| m[0].term().is_some_and(|term| term.total || term.loss)));
        self.merge("Q Q and Q", passed, |m| formula(&m[1], Operation::Add, &m[3], current).filter(|_| is_sum(&m[0])));
        self.merge("Q and Q Q", passed, |m| formula(&m[0], Operation::Add, &m[2], current).filter(|_| is_sum(&m[3])));
        self.merge("Q Q", "", |m| {
            joined(m).filter(|_| m[0].term().is_some_and(|term| term.aggregate.is_some() && term.measure.is_none()))
        });
        self.merge("return-on end? Q", "", |m| {
            formula(
                &m[0].with(Item::measure(Quantity::standard("net income")?).sense),
                Operation::Share,
                &m[2],
                current,
            )
        });
        // "More of its revenue into cash" is about a share of the revenue.
        self.rewrite("more|less|high|low of it|they Q to? Q", "", |m| {
            Some(vec![m[0].clone(), formula(&m[5], Operation::Share, &m[3], current)?])
        });
        let mut rule = |pattern: &str, left: usize, operation: Operation, right: usize| {
            self.merge(pattern, passed, |m| formula(&m[left], operation, &m[right], current));
        };
        rule("Q plus Q", 0, Operation::Add, 2);
        rule("Q minus Q", 0, Operation::Subtract, 2);
        rule("add Q and|to Q", 1, Operation::Add, 3);
        rule("subtract Q from Q", 3, Operation::Subtract, 1);
        rule("difference|spread between Q and Q", 2, Operation::Subtract, 4);
        rule("Q times Q", 0, Operation::Multiply, 2);
        rule("multiply Q by Q", 1, Operation::Multiply, 3);
        rule("ratio between? Q to|and|over|versus Q", 2, Operation::Divide, 4);
        rule("divide Q by Q", 1, Operation::Divide, 3);
        rule("Q over|per Q", 0, Operation::Divide, 2);
        rule("Q share-of Q", 0, Operation::Share, 2);
        rule("what-share Q to? Q", 3, Operation::Share, 1);
        rule("share-of Q to? Q", 3, Operation::Share, 1);
        let (tokens, is_edit) = (self.tokens, self.has("swap|adjust|again|from"));
        self.merge("Q to|versus Q ratio?", "dash|it|they|end", |m| {
            let is_ratio =
                m.get(3).is_some() || m[1].is("to") && !is_edit || tokens[m[1].span.start].text == "relative";
            formula(&m[0], Operation::Divide, &m[2], current).filter(|_| is_ratio)
        });
        self.merge("Q times|multiply N", "comma|by|and", |m| {
            let (measure, factor) =
                (measure(&m[0]).filter(|measure| matches!(measure, Quantity::Apply(..)))?, m[2].count()?);
            let measure = measure.clone().apply(Operation::Multiply, Quantity::Number(factor as f64));
            Some(m[0].with(Sense::Term(Term { measure: Some(measure), ..m[0].term()?.clone() })))
        });
        self.merge("Q ratio", "", |m| {
            Some(m[0].clone()).filter(|_| measure(&m[0]).is_some_and(crate::task::is_quotient))
        });
        self.merge("Q per share", "", |m| {
            formula(&m[0], Operation::Divide, &Item::measure(Quantity::standard("diluted shares")?), current)
        });
        self.merge("Q Q", &passed.replace("comma|", "").replace("with|", ""), joined);
        self.merge("size Q", JOINERS, |m| {
            let term =
                Term { measure: Some(Quantity::Size(Box::new(measure(&m[1])?.clone()))), ..m[1].term()?.clone() };
            Some(m[1].with(Sense::Term(term)))
        });
        self.settle_changes(chooser);
    }

    /// Words that stand for a measure or a change where the sentence names none.
    fn imply_terms(&mut self) {
        let has_measure = self.all("Q").any(|item| measure(item).is_some());
        let has_change = self.all("Q").any(|item| item.term().is_some_and(|term| term.change.is_some()));
        let is_operating = self.took("operating-level");
        let profit = Quantity::standard(if is_operating { "operating income" } else { "net income" });
        self.rewrite("earn", "", |m| {
            Some(
                profit
                    .iter()
                    .filter(|_| !has_measure)
                    .map(|profit| m[0].with(Item::measure(profit.clone()).sense))
                    .collect(),
            )
        });
        for item in self.items.iter_mut().filter(|_| is_operating) {
            match &mut item.sense {
                Sense::Condition(condition) => condition.left.measure.clone_from(&profit),
                Sense::Term(term) if term.loss => term.measure.clone_from(&profit),
                _ => {}
            }
        }
        let change = |kind, is_directed| {
            Sense::Term(Term {
                change: Some(Change { kind, falling: false }),
                is_verb: is_directed,
                is_directed,
                ..Term::default()
            })
        };
        self.rewrite("less-one", "", |_| Some(vec![Item::cue("minus"), Item::constant(1.0)]));
        if self.has("amount") && !has_change {
            self.merge("what-share it|that?", "", |m| (m[0].span.len() == 3).then(|| Item::cue("how-much")));
        }
        let is_compared = self.has(COMPARING);
        self.rewrite("yearly-change|quarterly-change", "", |m| {
            let before = crate::period::Point { shift: -3, quarters: Some(1), ..Default::default() };
            let since = m[0].is("quarterly-change").then(|| m[0].with(Sense::Time(Time::Since(before))));
            let term = (!has_change && !is_compared).then(|| m[0].with(change(ChangeKind::Percent, false)));
            Some(
                term.into_iter()
                    .chain(since)
                    .chain((is_compared && !has_change).then(|| Item::cue("than-before")))
                    .collect(),
            )
        });
        if self.is_at(0, "either-way|either-direction") {
            self.items.insert(0, Item::cue("whether"));
        }
        self.rewrite("either-direction", "", |m| {
            Some(vec![m[0].with(change(ChangeKind::Amount, true)), Item { symbol: "either-label", ..m[0].clone() }])
        });
        self.rewrite("either-way", "", |m| {
            Some(vec![Item { symbol: "either-label", ..m[0].clone() }, Item { symbol: "more", ..m[0].clone() }])
        });
        self.rewrite("doubled", "", |m| {
            Some(vec![m[0].with(change(ChangeKind::Percent, true)), Item::cue("at-least"), Item::percent(100.0)])
        });
        for (symbol, plain) in [("fastest", "high"), ("slowest", "low"), ("faster", "more"), ("slower", "less")] {
            self.rewrite(symbol, "", |m| Some(vec![Item { symbol: plain, ..m[0].clone() }, Item::cue("pace")]));
        }
    }

    /// Decides whether changes are amounts or percentages.
    fn settle_changes(&mut self, chooser: &mut Chooser) {
        let has_change = self.all("Q").any(|item| item.term().is_some_and(|term| term.change.is_some()));
        let is_pace = self.took("pace");
        if !has_change {
            return;
        }
        let in_percent = (self.has("half") || self.all("N").any(|item| item.number().is_some_and(|n| n.percent)))
            && !self.has("top|bottom");
        let in_money = self.all("N").any(|item| item.number().is_some_and(|n| n.currency || n.scale > 1.0));
        let stated = match (self.took("percent|what-share"), self.took("amount")) {
            (_, true) => Some(ChangeKind::Amount),
            (true, _) => Some(ChangeKind::Percent),
            _ => None,
        };
        let is_alone = self.all("Q").count() == 1;
        let is_amount = self.all("how-much").any(|item| self.tokens[item.span.end - 1].text == "much");
        for item in &mut self.items {
            let Sense::Term(Term { change: Some(change), measure, is_exact: false, loss, is_verb, .. }) =
                &mut item.sense
            else {
                continue;
            };
            // A loss that narrowed is a figure that rose.
            let is_sized = self.tokens[item.span.clone()]
                .iter()
                .any(|token| matches!(&*token.stem, "narrow" | "widen" | "deepen"));
            change.falling ^= *loss && *is_verb && is_sized;
            if change.kind == ChangeKind::Compound {
                continue;
            }
            let is_ratio = measure.as_ref().is_some_and(crate::task::is_quotient);
            change.kind = match stated {
                Some(kind) => kind,
                None if in_percent && !is_ratio => ChangeKind::Percent,
                None if in_money && is_alone => ChangeKind::Amount,
                None => {
                    let usual = (change.kind == ChangeKind::Percent && !is_amount || is_pace) && !is_ratio;
                    if chooser.whether("change in percent", usual, 1.5) {
                        ChangeKind::Percent
                    } else {
                        ChangeKind::Amount
                    }
                }
            };
        }
    }
}
