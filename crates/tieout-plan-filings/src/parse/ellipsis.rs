//! Short ways to speak of earlier turns, spelled out as the items that the rules know.

use super::Parser;
use super::clause::{Clause, word_before};
use super::context::contest;
use crate::link::{Item, Sense};
use crate::reading::{Filter, Operation, Quantity, Reading, Show};
use crate::task::is_quotient;

impl Parser<'_> {
    /// "The margin" is whichever one the conversation last had.
    pub fn recall_measures(&self, clause: &mut Clause) {
        let recent = self.history.iter().rev().filter_map(|past| past.reading.unpacked().measure).find(is_quotient);
        for item in clause.items.iter_mut().filter(|item| item.span.len() == 1 && recent.is_some()) {
            if let Sense::Term(term) = &mut item.sense
                && clause.tokens[item.span.start].text.starts_with("margin")
            {
                term.measure.clone_from(&recent);
            }
        }
    }

    /// "The over-$25 billion group": the first reading that had this threshold.
    pub fn group_by_threshold(&self, clause: &mut Clause) -> Option<Reading> {
        let (mut found, tokens) = (None, clause.tokens);
        clause.merge("above|below? dash? N group|list|companies|question", "", |m| {
            let first = m.get(0).unwrap_or(&m[2]);
            let number = m[2].number().filter(|number| {
                (number.currency || number.percent)
                    && first.span.start > 0
                    && tokens[first.span.start - 1].text == "the"
            })?;
            let value = if number.percent { number.value / 100.0 } else { number.value };
            let has_it = |past: &&super::Past| {
                past.reading
                    .companies
                    .iter()
                    .any(|filter| matches!(filter, Filter::Test(_, _, Quantity::Number(old)) if *old == value))
            };
            found = Some(self.history.iter().find(has_it)?.reading.clone());
            Some(Item::cue("they"))
        });
        found.inspect(|_| _ = clause.take("back"))
    }

    /// Rewrites what only makes sense after `base`.
    pub fn spell_out(&mut self, clause: &mut Clause, base: &Reading) {
        let is_only = |clause: &Clause, symbols: &str| {
            !clause.items.is_empty()
                && clause.items.iter().all(|item| item.is(symbols) || item.is("and|comma|dash|it|that"))
        };
        let is_won = contest(&base.companies).len() < base.companies.len();
        let asks_margin = clause.all("how-much").any(|item| clause.tokens[item.span.start].text == "by");
        if asks_margin
            && is_only(clause, "how-much")
            && base.change.is_none()
            && (is_won || matches!(base.show, Show::Whether(..)))
        {
            clause.items = vec![Item::cue("difference")];
            return;
        }
        let is_change = |item: &Item| item.term().is_some_and(|term| term.change.is_some() && term.measure.is_none());
        if base.show == Show::Count
            && is_only(clause, "Q|count|net")
            && clause.all("Q").any(|item| is_change(item) && item.times.is_empty())
        {
            clause.items = vec![Item::cue("difference")];
            return;
        }
        // After "A above B", "the shortfall" and "the biggest gap" are the distance between the two.
        if let Some(Filter::Test(_, left, right)) = base.companies.last()
            && !right.is_scalar()
            && clause.has("difference")
            && !clause.has("Q|C|between")
            && let Some(at) = clause.position("difference")
        {
            let gap =
                Quantity::Size(Box::new(left.timeless().clone().apply(Operation::Subtract, right.timeless().clone())));
            if left.timeless() != right.timeless() {
                clause.items[at] = clause.items[at].with(Item::measure(gap).sense);
            }
        }
        if is_only(clause, "Q")
            && clause.all("Q").all(|item| is_change(item) && item.term().is_some_and(|term| term.is_verb))
            && !self.is_several(&base.companies)
        {
            clause.items.insert(0, Item::cue("whether"));
            clause.join_conditions();
        }
        // "More than Dell?" and "improved?" ask yes or no of one figure.
        let is_one = base.show != Show::Count
            && !base.is_derived()
            && base.measure.is_some()
            && self.members(&base.companies).len() == 1;
        if is_one && !matches!(base.show, Show::Labels | Show::Both) && is_only(clause, "F") {
            clause.items.insert(0, Item::cue("whether"));
        }
        let signed =
            base.measure.as_ref().map(|measure| if let Quantity::Size(inner) = measure { &**inner } else { measure });
        let was_gap = matches!(signed, Some(Quantity::Apply(Operation::Subtract, ..))) && !base.is_derived();
        let is_pointed = clause
            .all("difference|spread")
            .any(|item| matches!(word_before(clause.tokens, item), "that" | "this" | "same"));
        let is_recalled = was_gap
            && clause.has("difference|spread")
            && !clause.has("between|both|versus|than")
            && (is_pointed || clause.has("C|T|R") && self.chooser.whether("the same gap", true, 1.5));
        if is_recalled {
            clause.take("difference|spread");
            clause.items.push(Item::cue("again"));
        }
        if clause.has("minus|subtract") {
            clause.take("difference");
        }
        // "Compare with Dell and HP" puts them beside the company so far.
        let lines_up = is_only(clause, "versus|C|with|all|N")
            && clause.all("C").count() == 1
            && clause.position("versus") < clause.position("C")
            && !base.is_derived()
            && base.pool.is_none();
        if lines_up && clause.all("C").any(|item| item.companies().len() > 1 || self.is_several(&base.companies)) {
            clause.merge("versus", "", |_| Some(Item::cue("add")));
        }
    }
}
