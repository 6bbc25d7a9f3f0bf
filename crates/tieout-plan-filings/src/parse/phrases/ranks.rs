//! The rules that join items into ranks.

use tieout_core::program::{Aggregate, Order};
use tieout_lang::Token;

use super::formulas::SUBJECTS;
use crate::link::{Item, Sense, Term};
use crate::parse::clause::Clause;
use crate::reading::Rank;

impl Clause<'_> {
    /// The measure that the ranking word at this position is about.
    pub fn ranked_term(&self, position: usize) -> Option<usize> {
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
