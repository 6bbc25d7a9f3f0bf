//! The rules that join items into conditions.

use tieout_core::program::Comparison;

use super::formulas::{COMPARING, SUBJECTS, formula, measure};
use crate::link::{Condition, Item, Role, Sense, Term};
use crate::parse::clause::{Clause, word_after, word_before};
use crate::period::{Period, Time};
use crate::reading::Operation;

fn comparison(item: &Item) -> Comparison {
    match item.symbol {
        "more" | "above" => Comparison::Greater,
        "less" | "below" => Comparison::Less,
        "at-least" | "or-more" => Comparison::AtLeast,
        "at-most" | "or-less" => Comparison::AtMost,
        _ => Comparison::Equal,
    }
}

fn condition(left: Option<&Item>, comparison: Comparison, right: Vec<Item>, factor: f64) -> Item {
    let condition =
        Condition { left: left.and_then(Item::term).cloned().unwrap_or_default(), comparison, right, factor };
    left.unwrap_or(&Item::cue("F")).with(Sense::Condition(Box::new(condition)))
}

fn sign(word: &Item) -> Comparison {
    if word.is("negative") { Comparison::Less } else { Comparison::Greater }
}

impl Clause<'_> {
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
        self.rewrite("N or-more|or-less", "dash", |m| {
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
        let is_moved = self.has("adjust|threshold|swap");
        self.rewrite("Q? between|from? N and|to|dash|at-most N", SUBJECTS, |m| {
            let (mut low, high) = (m[2].number()?.clone(), m[4].number()?);
            if low.scale == 1.0 && low.value * high.scale <= high.value {
                (low.value, low.scale, low.percent) = (low.value * high.scale, high.scale, high.percent);
            }
            let is_band = m.get(1).is_some_and(|word| word.is("between") || !is_moved && low.value < high.value)
                || m[3].is("dash");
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
        // "How many of its peers are larger?" compares with the company.
        if self.has("count") && self.has("P|they|companies") && !self.has("than|than-before|F|N|T|C") {
            self.rewrite("Q? more|less", "", |m| {
                let word = Item { symbol: if m[1].is("more") { "above" } else { "below" }, ..m[1].clone() };
                let is_last = tokens.get(m[1].span.end).is_none_or(|next| next.is_sign());
                is_last.then(|| m.get(0).cloned().into_iter().chain([word, Item::cue("it")]).collect())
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
            // In "beat it on revenue" the measure is that of both sides.
            if end > at + 2
                && self.is_at(end - 1, "Q")
                && self.is_at(end - 2, "it|C")
                && self.tokens.get(self.items[end - 2].span.end).is_some_and(|next| matches!(&*next.text, "on" | "in"))
                && !self.items[..at].iter().any(|item| item.is("Q"))
            {
                self.items[at..end].rotate_right(1);
                continue;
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
        let (tokens, is_dropped) = (self.tokens, self.has("drop|not|keep|count|with|take|which|who"));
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
}
