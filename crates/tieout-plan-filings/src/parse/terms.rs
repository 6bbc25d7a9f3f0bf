//! The rules that join items into formulas, conditions and ranks.

use tieout_core::program::{Aggregate, Comparison, Order};

use tieout_lang::Token;

use super::clause::{Clause, JOINERS, Matched, word_after, word_before};
use crate::choice::Chooser;
use crate::link::{Condition, Item, Role, Sense, Term};
use crate::period::{Period, Time};
use crate::reading::{Change, ChangeKind, Operation, Quantity, Rank};

const COMPARING: &str = "more|less|above|below|at-least|at-most|equal";
/// What may stand between the parts of a phrase about measures.
const SUBJECTS: &str = "of|comma|by|with|as|dash|own|it|they|group|each|companies|company|T|end|percent|amount|yearly-change|C|K|P|leader|both";
const ONE_SIDED: &str = "of|comma|by|with|as|dash|own|it|each|end|percent|amount";

fn comparison(item: &Item) -> Comparison {
    match item.symbol {
        "more" | "above" => Comparison::Greater,
        "less" | "below" => Comparison::Less,
        "at-least" | "or-more" => Comparison::AtLeast,
        "at-most" | "or-less" => Comparison::AtMost,
        _ => Comparison::Equal,
    }
}

fn measure(item: &Item) -> Option<&Quantity> {
    item.term()?.measure.as_ref()
}

fn condition(left: Option<&Item>, comparison: Comparison, right: Vec<Item>, factor: f64) -> Item {
    let condition =
        Condition { left: left.and_then(Item::term).cloned().unwrap_or_default(), comparison, right, factor };
    left.unwrap_or(&Item::cue("F")).with(Sense::Condition(Box::new(condition)))
}

/// Two measures as one. Each keeps its own period if they have two.
fn formula(left: &Item, operation: Operation, right: &Item, current: Period) -> Option<Item> {
    let (first, second) = (left.term()?, right.term()?);
    let (mut a, mut b) = (first.measure.clone()?, second.measure.clone()?);
    if right.role != Role::Plain
        || first.change.is_some() && second.change.is_some()
        || first.aggregate == Some(Aggregate::Mean) && second.aggregate.is_some()
    {
        return None;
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
        self.merge("Q to|versus Q ratio?", "dash|it|they", |m| {
            let is_ratio =
                m.get(3).is_some() || m[1].is("to") && !is_edit || tokens[m[1].span.start].text == "relative";
            formula(&m[0], Operation::Divide, &m[2], current).filter(|_| is_ratio)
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
            let Sense::Term(Term { change: Some(change), measure, is_exact: false, .. }) = &mut item.sense else {
                continue;
            };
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

    pub fn join_conditions(&mut self) {
        let tokens = self.tokens;
        let comparing = |pattern: &str| pattern.replace("CMP", COMPARING);
        self.merge("how-much more|less|above|below", "percent|amount", |m| {
            Some(Item::cue(if m[1].is("more|above") { "lead" } else { "lag" }))
        });
        if self.has("how-much|what-share|percent")
            && !self.has("N|which|who|count")
            && self.has("than|above|below")
            && self.all("Q").all(|q| q.term().is_none_or(|t| t.change.is_none()))
        {
            self.merge("more|less|above|below", "", |m| {
                Some(Item::cue(if m[0].is("more|above") { "lead" } else { "lag" }))
            });
        }
        if self.has("how-many-times") {
            self.merge("above", "", |_| Some(Item::cue("than")));
            self.take("more");
        }
        self.rewrite("N or-more|or-less", "", |m| {
            Some(vec![Item::cue(if m[1].is("or-more") { "at-least" } else { "at-most" }), m[0].clone()])
        });
        self.rewrite("negative Q more|above", "of", |m| {
            Some(vec![m[1].with(Sense::Term(Term { loss: true, ..m[1].term()?.clone() })), m[2].clone()])
        });
        self.rewrite("Q of N", "", |m| {
            (m[2].number()?.scale > 1.0 && m[0].term()?.loss)
                .then(|| vec![m[0].clone(), Item::cue("at-least"), m[2].clone()])
        });
        self.rewrite("more|less Q than", SUBJECTS, |m| Some(vec![m[1].clone(), m[0].clone(), m[2].clone()]));
        self.merge("more|less|above|below than", SUBJECTS, |m| {
            Some(Item { symbol: if m[0].is("more|above") { "above" } else { "below" }, ..m[0].clone() })
        });
        self.rewrite(&comparing("not CMP"), "", |m| {
            let opposite =
                [("above", "at-most"), ("below", "at-least")].into_iter().find(|(symbol, _)| m[1].is(symbol))?;
            Some(vec![Item::cue(opposite.1)])
        });
        self.rewrite("Q? between|from? N and|to|dash N", SUBJECTS, |m| {
            let (mut low, high) = (m[2].number()?.clone(), m[4].number()?);
            if low.scale == 1.0 && low.value * high.scale <= high.value {
                (low.value, low.scale, low.percent) = (low.value * high.scale, high.scale, high.percent);
            }
            let is_band = m.get(1).is_some_and(|word| word.is("between")) || m[3].is("dash");
            let bound = |comparison, number| condition(m.get(0), comparison, vec![number], 1.0);
            is_band.then(|| {
                vec![bound(Comparison::AtLeast, m[2].with(Sense::Number(low))), bound(Comparison::AtMost, m[4].clone())]
            })
        });
        // "Fell by more than half."
        if self.all("Q").filter_map(Item::term).any(|term| term.change.is_some()) {
            self.rewrite(&comparing("CMP half"), "", |m| Some(vec![m[0].clone(), Item::percent(50.0)]));
        }
        let factor = |item: &Item| match item.number() {
            Some(number) => Some(if number.percent { number.value / 100.0 } else { number.value }),
            None => Some(if item.is("half") { 0.5 } else { 2.0 }),
        };
        self.merge(&comparing("Q? CMP N|twice|half of|times|share-of? C|that? Q?"), "it|they|own|T|as|end", |m| {
            let is_multiple = m.get(3).is_some_and(|word| word.is("times") || m[2].number().is_none_or(|n| n.percent))
                || !m[2].is("N");
            let right: Vec<Item> = [m.get(4), m.get(5)].into_iter().flatten().cloned().collect();
            // "Above 40% of assets" tests a share, which later turns can rank by or move.
            let is_share = m[2].is("half") || m[2].number().is_some_and(|number| number.percent);
            if let (Some(top), [bottom], true) = (m.get(0), &right[..], is_share && is_multiple)
                && (top.times.is_empty() || bottom.times.is_empty())
                && bottom.term().is_some_and(|term| term.aggregate.is_none())
                && let Some(share) = formula(top, Operation::Share, bottom, Period::year(0))
            {
                return Some(condition(Some(&share), comparison(&m[1]), vec![Item::constant(factor(&m[2])?)], 1.0));
            }
            (is_multiple && !right.is_empty())
                .then(|| condition(m.get(0), comparison(&m[1]), right, factor(&m[2]).unwrap_or(1.0)))
        });
        // "Over $10 billion in cash", unless the measure came first.
        self.rewrite(&comparing("Q? CMP N times? Q?"), SUBJECTS, |m| {
            let before = m.get(0).filter(|item| {
                measure(item).is_some()
                    || m.get(4).is_none()
                    || item.term().is_some_and(|t| t.change.is_some() || t.loss)
            });
            let is_joined = |item: &&Item| {
                item.span.start <= m[2].span.end + 4
                    && !tokens[m[2].span.end.min(item.span.start)..item.span.start].iter().any(|t| t.text == ",")
            };
            let is_named_after = matches!(word_after(tokens, &m[2]), "in" | "of" | "on")
                && m.get(4).is_some_and(|item| item.span.start <= m[2].span.end + 2);
            let after = m
                .get(4)
                .filter(is_joined)
                .filter(|item| measure(item).is_some() && (before.and_then(measure).is_none() || is_named_after));
            let before = before.filter(|item| after.is_none() || measure(item).is_none());
            let left = match (before, after) {
                (Some(before), Some(after)) => Some(Item {
                    times: [before.times.clone(), after.times.clone()].concat(),
                    ..before.with(Sense::Term(before.term()?.merged(after.term()?)?))
                }),
                _ => before.or(after).cloned(),
            };
            let made = Item {
                span: m[1].span.clone(),
                ..condition(left.as_ref(), comparison(&m[1]), vec![m[2].clone()], 1.0)
            };
            Some(
                m.get(0)
                    .filter(|_| before.is_none())
                    .cloned()
                    .into_iter()
                    .chain([made])
                    .chain(m.get(4).filter(|_| after.is_none()).cloned())
                    .collect(),
            )
        });
        self.merge("negative|positive Q?", "of", |m| {
            m.get(1).map(|term| condition(Some(term), sign(&m[0]), vec![Item::constant(0.0)], 1.0))
        });
        self.merge("Q? negative|positive", SUBJECTS, |m| {
            Some(condition(m.get(0), sign(&m[1]), vec![Item::constant(0.0)], 1.0))
        });
        // "Was Dell's higher?" compares with the last answer.
        if self.has("whether")
            && !self.has("than|than-before|or|either-label|F|N")
            && self.all("more|less").count() == 1
            && self.all("T").count() + self.items.iter().map(|item| item.times.len()).sum::<usize>() < 2
        {
            self.rewrite("more|less", "", |m| {
                Some(vec![
                    Item { symbol: if m[0].is("more") { "above" } else { "below" }, ..m[0].clone() },
                    Item::cue("that"),
                    Item::cue("comma"),
                ])
            });
        }
        self.join_comparisons();
        self.merge("Q? more|less than-before", SUBJECTS, |m| {
            let before = Item::new(Sense::Time(Time::At(crate::period::Point { shift: -12, ..Default::default() })));
            Some(condition(m.get(0), comparison(&m[1]), vec![before], 1.0))
        });
        self.merge("reports Q", "any", |m| Some(condition(m.get(1), Comparison::Equal, Vec::new(), 1.0)));
        self.imply_conditions();
        self.attach_times("F");
        if self.all("F").count() > 1 {
            self.merge("both|any F", "", |m| {
                (m[0].span.len() == 1 && matches!(&*tokens[m[0].span.start].text, "both" | "either"))
                    .then(|| m[1].clone())
            });
        }
    }

    /// A comparison with another company, period, measure or earlier answer: its right side runs to the next clause.
    fn join_comparisons(&mut self) {
        while let Some(at) = (0..self.items.len()).find(|at| self.is_at(*at, "above|below|at-least|at-most|equal")) {
            let is_operand = |item: &Item| {
                item.is("C|K|P|Q|T|B|R|that|it|they|group|own|leader|of|all|whole|companies|end|other|rest|everywhere")
            };
            let mut end = at + 1;
            while self.items.get(end).is_some_and(is_operand)
                && !(self.is_at(end, "Q") && self.items[at + 1..end].iter().any(|item| measure(item).is_some()))
            {
                end += 1;
            }
            let left = self.items[..at]
                .iter()
                .rposition(|item| !item.is(SUBJECTS) && !item.is("either-label|any|all"))
                .filter(|left| self.is_at(*left, "Q"));
            if end == at + 1 {
                self.items[at].symbol = if self.is_at(at, "above|at-least") { "more" } else { "less" };
                continue;
            }
            // In "more assets than Dell in 2009" the year is that of both sides.
            let is_undated = left
                .is_some_and(|left| self.items[left].times.is_empty() && measure(&self.items[left]).is_some())
                && !self.items[..at].iter().any(|item| item.is("T"));
            if is_undated
                && end > at + 2
                && self.is_at(end - 1, "T")
                && (self.is_at(at + 1, "C|K|P") || self.is_at(at + 1, "it") && self.has("count|which|who"))
            {
                end -= 1;
            }
            let right: Vec<Item> = self.items.drain(at + 1..end).collect();
            let made = condition(left.map(|left| &self.items[left]), comparison(&self.items[at]), right, 1.0);
            self.items[at] = Item { span: self.items[at].span.clone(), ..made };
            left.map(|left| self.items.remove(left));
        }
    }

    /// "Whose revenue fell", "with a loss" and "an operating profit" are conditions where companies are picked.
    fn imply_conditions(&mut self) {
        let asks_size = self.has("how-much|lead|lag|difference") && !self.has("whether");
        let picks = self.has("which|who|count|whether|keep|drop|not|any|with|what-share|take|companies")
            || self.has("list") && self.has("they");
        let is_ranked = self.has("high|low|top|bottom|best|worst|more|less|sort|O");
        let measures = self.all("Q").filter(|item| measure(item).is_some()).count();
        let (tokens, is_dropped) = (self.tokens, self.has("drop|not|keep|count|with|take"));
        let mut ranked_terms = Vec::new();
        for position in
            (0..self.items.len()).filter(|at| self.is_at(*at, "high|low|top|bottom|best|worst|more|less|sort"))
        {
            ranked_terms.extend(self.ranked_term(position));
        }
        ranked_terms.extend((0..self.items.len()).filter(|at| {
            self.items[*at].term().is_some_and(|term| term.is_verb && term.measure.is_none())
                && self.is_at(at + 1, "high|low")
        }));
        for (position, item) in self.items.iter_mut().enumerate() {
            let Some(term) = item.term().cloned() else { continue };
            let is_free = !(ranked_terms.contains(&position) || is_ranked && measures <= 1 && ranked_terms.is_empty())
                && term.aggregate.is_none();
            let is_some = matches!(word_before(tokens, item), "a" | "an" | "any")
                && tokens[item.span.end - 1].text.starts_with("profit");
            let is_directed = term.is_directed && (term.is_verb || picks)
                || term.change.is_some()
                    && matches!(word_before(tokens, item), "saw" | "had" | "see" | "with" | "showed")
                    && is_dropped;
            let comparison = match (term.loss && term.change.is_none(), is_directed || is_some) {
                _ if !is_free
                    || asks_size && measures <= 1
                    || !(picks || term.is_verb && measures > 1)
                    || item.role != Role::Plain && !term.is_verb =>
                {
                    continue;
                }
                (true, _) => Comparison::Greater,
                (_, true) => Comparison::Greater,
                _ => continue,
            };
            *item = condition(Some(item), comparison, vec![Item::constant(0.0)], 1.0);
        }
    }

    /// The measure that the ranking word at this position is about.
    fn ranked_term(&self, position: usize) -> Option<usize> {
        let is_passed = |item: &Item| item.is(SUBJECTS) || item.is("N|O|sort|high|low|everywhere|whole|all");
        let after = (position + 1..self.items.len()).find(|at| !is_passed(&self.items[*at]));
        let is_counted = self.is_at(position + 1, "companies")
            && self.tokens[self.items[position].span.start].text.ends_with("st")
            && self.has("A");
        let before = (0..position).rfind(|at| !is_passed(&self.items[*at]) && !self.is_at(*at, "which|who"));
        let after =
            after.filter(|at| self.is_at(*at, "Q") && !self.items[position..*at].iter().any(|item| item.is("comma")));
        after.or(before.filter(|at| self.is_at(*at, "Q"))).filter(|_| !is_counted)
    }

    pub fn join_ranks(&mut self) {
        let rank = |word: &Item, first: u64, last: u64| {
            let order = if word.is("low|bottom|worst|less") { Order::Ascending } else { Order::Descending };
            word.with(Sense::Rank(Rank { order, first, last, percent: false }, None))
        };
        let ranking = |pattern: &str| pattern.replace("RANK", "high|low|top|bottom|best|worst");
        // The order may have been set by an earlier sentence.
        let says_ascending = |pair: &[Token]| {
            pair[1].text == "ascending"
                || matches!((&*pair[0].text, &*pair[1].text), ("lowest" | "smallest" | "low", "to" | "first"))
        };
        let is_ascending = self.took("ascending") || self.tokens.windows(2).any(says_ascending);
        let first = |word: &Item| Item { symbol: if is_ascending { "low" } else { "high" }, ..word.clone() };
        self.merge("top|bottom|high|low N of?", "", |m| {
            let number = m[1].number().filter(|number| number.percent)?;
            Some(m[0].with(Sense::Rank(
                Rank {
                    percent: true,
                    last: number.value as u64,
                    ..Rank::best(if m[0].is("top|high") { Order::Descending } else { Order::Ascending })
                },
                None,
            )))
        });
        self.merge("top|bottom half", "", |m| {
            Some(m[0].with(Sense::Rank(
                Rank {
                    percent: true,
                    last: 50,
                    ..Rank::best(if m[0].is("top") { Order::Descending } else { Order::Ascending })
                },
                None,
            )))
        });
        self.merge(&ranking("RANK N|both RANK?"), "", |m| {
            Some(rank(m.get(2).unwrap_or(&m[0]), 1, m[1].count().or(m[1].is("both").then_some(2))?))
        });
        self.merge(&ranking("O RANK"), "dash|from", |m| Some(rank(&m[1], m[0].count()?, m[0].count()?)));
        let tokens = self.tokens;
        self.merge(&ranking("N|both RANK"), "companies|with|K|they|of", |m| {
            // "Which of the three had the most" wants one of them.
            let is_group = m[0].span.start > 1
                && tokens[m[0].span.start - 2].text == "of"
                && m[0].span.end < m[1].span.start
                && tokens[0..m[0].span.start].iter().any(|token| matches!(&*token.text, "which" | "who"));
            (!is_group).then_some(())?;
            Some(rank(
                &Item { role: m[0].role, ..m[1].clone() },
                1,
                m[0].count().or((m[0].is("both") && m[0].span.end == m[1].span.start).then_some(2))?,
            ))
        });
        self.merge("O N", "", |m| Some(rank(&first(&m[0]), 1, m[1].count()?)));
        if self.has("F") && self.has("years|quarters|when") {
            self.merge("O", "", |m| (m[0].count()? == 1).then(|| Item::cue("earliest")));
        }
        if !self.has("subtract|divide|minus|over|difference|plus|ratio|share-of") {
            self.merge("O|next", "", |m| m[0].count().or(Some(2)).map(|place| rank(&first(&m[0]), place, place)));
        }
        let count = self
            .position("which|list")
            .filter(|at| self.is_at(at + 1, "N") && !matches!(&*self.tokens[self.items[at + 1].span.start.saturating_sub(1)].text, "the" | "those" | "these" if self.items[*at].is("which") || !self.is_at(at + 2, "companies|K|with")))
            .and_then(|at| self.items[at + 1].count());
        let has_rank = self.has(&ranking("RANK"));
        self.take_where(|item| has_rank && count.is_some() && item.count() == count);
        self.merge(&ranking("RANK|more|less"), "", |m| Some(rank(&m[0], 1, count.unwrap_or(1))));
        for position in (0..self.items.len()).rev() {
            let Some(at) =
                self.items.get(position).filter(|item| item.is("R")).and_then(|_| self.ranked_term(position))
            else {
                continue;
            };
            let term = self.items[at].clone();
            // In "the average of the top five", the average is not what is ranked.
            let is_outer = at < position
                && term.term().is_some_and(|term| (term.aggregate.is_some() || term.total) && term.change.is_none())
                && self.items[at..position].iter().any(|item| item.is("of"));
            if let (Sense::Rank(_, by @ None), false) = (&mut self.items[position].sense, is_outer) {
                *by = term.term().cloned();
                self.items[position].times.extend(term.times);
                self.items.remove(at);
            }
        }
        self.attach_times("R");
        if !self.has("C|K|Q") {
            let sum = Sense::Term(Term { aggregate: Some(Aggregate::Sum), ..Term::default() });
            self.rewrite("add R", "", |m| Some(vec![m[0].with(sum.clone()), m[1].clone()]));
        }
    }
}

fn sign(word: &Item) -> Comparison {
    if word.is("negative") { Comparison::Less } else { Comparison::Greater }
}
