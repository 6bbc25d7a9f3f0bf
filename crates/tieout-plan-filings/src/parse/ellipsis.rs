//! Short ways to speak of earlier turns, spelled out as the items that the rules know.

use tieout_core::program::{Aggregate, Comparison, Order};

use super::Parser;
use super::clause::{Clause, word_before};
use super::context::contest;
use crate::link::{Condition, Item, Role, Sense, Term};
use crate::reading::{Attribute, Axis, Filter, Operation, Quantity, Rank, Reading, Show};
use crate::task::is_quotient;

impl Parser<'_> {
    /// "The margin" is whichever one the conversation last had.
    pub fn recall_measures(&self, clause: &mut Clause) {
        let margin = |past: &super::Past| match &past.reading.axis {
            Axis::Options(options) => match &options[..] {
                [(_, top), (_, sales)] | [(_, sales), (_, top)]
                    if Some(sales) == Quantity::standard("revenue").as_ref() =>
                {
                    Some(top.clone().apply(Operation::Share, sales.clone()))
                }
                _ => None,
            },
            _ => past.reading.unpacked().measure.filter(is_quotient),
        };
        let recent = self.history.iter().rev().find_map(margin);
        for item in clause.items.iter_mut().filter(|item| item.span.len() == 1 && recent.is_some()) {
            if let Sense::Term(term) = &mut item.sense
                && clause.tokens[item.span.start].text.starts_with("margin")
            {
                term.measure.clone_from(&recent);
            }
        }
    }

    /// "How did the total change?" goes back past any arithmetic to the total.
    pub fn pooled_before(&self, clause: &Clause) -> Option<Reading> {
        let term = clause.all("Q").filter_map(Item::term).find(|term| {
            term.measure.is_none()
                && (term.change.is_some() || term.total && clause.has("again"))
                && (term.total || term.aggregate.is_some())
        })?;
        let last =
            self.history.last().filter(|last| last.reading.is_derived() && !super::combine::has_operation(clause))?;
        let pool = term.aggregate.or(Some(Aggregate::Sum));
        Some(
            self.history
                .iter()
                .rfind(|past| past.reading.pool == pool)
                .map_or_else(|| last.reading.unpacked(), |past| past.reading.clone()),
        )
    }

    /// Rewrites what only makes sense after `base`.
    pub fn spell_out(&mut self, clause: &mut Clause, base: &Reading) {
        recall_criteria(clause, base);
        settle_what_is_asked(clause, base);
        self.recall_gap(clause, base);
        ask_for_margin(clause, base);
        self.ask_whether(clause, base);
        if clause.has("midway") {
            let count = self.plural(base, None).map_or(0, |group| self.members(&group).len()) as u64;
            let place = Rank { first: count.div_ceil(2), last: count.div_ceil(2), ..Rank::best(Order::Descending) };
            clause.merge("midway", "", |m| (count % 2 == 1).then(|| m[0].with(Sense::Rank(place, None))));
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

    /// A gap that an earlier turn measured is a measure, not a new subtraction.
    fn recall_gap(&mut self, clause: &mut Clause, base: &Reading) {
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
        let signed =
            base.measure.as_ref().map(|measure| if let Quantity::Size(inner) = measure { &**inner } else { measure });
        let is_plural =
            clause.tokens.iter().any(|token| matches!(&*token.text, "differences" | "gaps" | "ranges" | "spreads"));
        let was_gap = matches!(signed, Some(Quantity::Apply(Operation::Subtract, ..))) && !base.is_derived()
            || base.change.is_some() && (clause.has("F|R") || is_plural);
        let is_pointed = clause
            .all("difference|spread")
            .any(|item| matches!(word_before(clause.tokens, item), "that" | "this" | "same"));
        let is_recalled = was_gap
            && clause.has("difference|spread")
            && !clause.has("between|both|versus|than")
            && (is_pointed || is_plural || clause.has("C|T|R|F") && self.chooser.whether("the same gap", true, 1.5));
        if is_recalled {
            clause.take("difference|spread");
            clause.items.push(Item::cue("again"));
        }
        if clause.has("minus|subtract") {
            clause.take("difference");
        }
    }

    fn ask_whether(&self, clause: &mut Clause, base: &Reading) {
        if clause.has("Q")
            && is_only(clause, "Q")
            && clause
                .tokens
                .iter()
                .all(|token| !token.text.starts_with("percent") && token.text != "%" && token.text != "how")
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
        if is_one && !matches!(base.show, Show::Labels | Show::Both) && clause.has("F") && is_only(clause, "F") {
            clause.items.insert(0, Item::cue("whether"));
        }
    }
}

/// Gives a rank or a condition the parts that the sentence leaves to `base`.
fn recall_criteria(clause: &mut Clause, base: &Reading) {
    // "Who spends the most relative to sales?"
    clause.merge("R versus|over|share-of Q", "", |m| {
        let (Sense::Rank(rank, None), Some(measure)) = (&m[0].sense, &base.measure) else { return None };
        let top =
            if let Quantity::Apply(Operation::Divide | Operation::Share, top, _) = measure { top } else { measure };
        let measure = top.clone().apply(Operation::Share, m[2].term()?.measure.clone()?);
        Some(Item {
            times: m[2].times.clone(),
            ..m[0].with(Sense::Rank(*rank, Some(Term { measure: Some(measure), ..Term::default() })))
        })
    });
    // "The most cash-rich by that measure" ranks by the ratio, not by cash.
    if let (Some(Quantity::Apply(Operation::Divide | Operation::Share, top, _)), true) =
        (&base.measure, clause.has("that|dash"))
    {
        for item in &mut clause.items {
            if let Sense::Rank(_, Some(term)) = &mut item.sense {
                term.measure.take_if(|measure| *measure == **top);
            }
        }
    }
    // "Divide by assets instead", "measure it against equity".
    let is_revised = clause.has("again") && base.measure.as_ref().is_some_and(is_quotient) && !base.is_derived();
    if is_revised && clause.all("Q").filter(|item| item.role == Role::Plain).count() == 1 && !clause.has("C|K|that") {
        clause.rewrite("divide|over|versus|share-of|per Q", "by|it", |m| {
            m[1].term()?.measure.as_ref().map(|_| vec![Item::cue("denominator"), m[1].clone()])
        });
    }
    // "How many fell short of that?" is about the threshold, where the last answer was no figure.
    if let Some(bound) =
        base.companies.last().and_then(Filter::threshold).filter(|_| matches!(base.show, Show::Labels | Show::Count))
    {
        for item in &mut clause.items {
            if let Sense::Condition(condition) = &mut item.sense
                && !condition.right.is_empty()
                && condition.right.iter().all(|right| right.is("that|of"))
            {
                condition.right = vec![Item::constant(bound)];
            }
        }
    }
    // "Put the loss-makers back".
    if clause.has("add")
        && clause.has("F")
        && is_only(clause, "add|F|companies")
        && clause.tokens.iter().any(|token| token.text == "back")
    {
        clause.items = vec![Item::cue("add"), Item::cue("they")];
    }
    // "List those above", of the mean just given.
    if base.pool.is_some() {
        let tokens = clause.tokens;
        clause.merge("R", "", |m| {
            let comparison = [("above", Comparison::Greater), ("below", Comparison::Less)]
                .into_iter()
                .find(|(word, _)| tokens[m[0].span.start].text == *word)?
                .1;
            let condition =
                Condition { left: Term::default(), comparison, right: vec![Item::cue("that")], factor: 1.0 };
            Some(m[0].with(Sense::Condition(Box::new(condition))))
        });
    }
    // "Which did it in both years?"
    let is_vague = |item: &Item| matches!(&item.sense, Sense::Condition(condition) if condition.left == Term::default() && condition.right.iter().all(|right| right.is("it|that")));
    let last = base.companies.iter().rev().find_map(|filter| match filter {
        Filter::Test(comparison, left, Quantity::Number(number)) => {
            Some((*comparison, left.timeless().clone(), *number))
        }
        _ => None,
    });
    if let Some((comparison, measure, number)) = last
        .filter(|_| clause.has("every-year|any-year") && !clause.has("reports") && clause.all("F|Q|R").all(is_vague))
    {
        let left = Term { measure: Some(measure), ..Term::default() };
        clause.take("F");
        clause.items.push(Item::new(Sense::Condition(Box::new(Condition {
            left,
            comparison,
            right: vec![Item::constant(number)],
            factor: 1.0,
        }))));
    }
}

/// Whether the sentence has nothing but these symbols, apart from joiners and pronouns.
fn is_only(clause: &Clause, symbols: &str) -> bool {
    !clause.items.is_empty() && clause.items.iter().all(|item| item.is(symbols) || item.is("and|comma|dash|it|that"))
}

fn settle_what_is_asked(clause: &mut Clause, base: &Reading) {
    // "How many didn't?"
    if clause.has("count|which|who") && is_only(clause, "count|which|who|not|they|of|companies") {
        clause.merge("not", "", |_| Some(Item::cue("rest")));
    }
    // "Compare the margins of A, B and C" asks for them side by side.
    if clause.is_at(0, "versus")
        && clause.has("Q")
        && clause.all("C|K|P|they").count() <= 1
        && !clause.has("with|to|that|it|T")
        && clause.all("versus").count() == 1
    {
        clause.items[0] = Item { symbol: "amounts", ..clause.items[0].clone() };
    }
    // "Compute the ratio", of the two measures just fetched.
    if matches!(&base.axis, Axis::Options(options) if options.len() == 2)
        && is_only(clause, "ratio|each|they|what|take")
    {
        clause.merge("ratio", "", |m| Some(Item { symbol: "divide", ..m[0].clone() }));
    }
    // "Who has the smallest share?", once shares were shown.
    if clause.has("R")
        && !clause.has("Q|C")
        && !base.is_derived()
        && matches!(base.measure, Some(Quantity::Apply(Operation::Share, ..)))
    {
        clause.take("share");
    }
    // After a list of states, "which has the most?" asks for a state.
    if let (Axis::Groups(attribute), Some(at)) = (&base.axis, clause.position("which"))
        && clause.is_at(at + 1, "R")
        && !clause.has("A")
        && (base.keep.is_none() || clause.is_at(at + 2, "companies"))
    {
        clause
            .items
            .insert(at + 1, Item { span: clause.items[at].span.clone(), ..Item::new(Sense::Attribute(*attribute)) });
    }
    if clause.has("whether") {
        clause.rewrite("C|they|both again|shares-with A", "", |m| {
            let pair = if m[0].is("C") { m[0].companies().to_vec() } else { base.named() };
            let [first, second] = pair[..] else { return None };
            let attribute = m[2].attribute().map(|kind| if kind.0 == "industry" { Attribute("sic") } else { kind })?;
            Some(vec![
                m[0].with(Sense::Companies(vec![first])),
                m[2].with(Sense::Peers { attribute, of: Some(vec![second]), apart: false }),
            ])
        });
    }
    for (symbol, factor) in [("twice", 2.0), ("half", 0.5)] {
        if clause.took(symbol) {
            match base.companies.iter().rev().find_map(Filter::threshold).filter(|_| clause.has("threshold")) {
                Some(old) => clause.items.push(Item::constant(old * factor)),
                None => clause.items.extend([Item::cue("times"), Item::constant(factor)]),
            }
        }
    }
}

/// "By how much?" after a comparison, and "the change?" after two counts, ask for a difference.
fn ask_for_margin(clause: &mut Clause, base: &Reading) {
    let is_won = contest(&base.companies).len() < base.companies.len()
        || matches!(base.axis, Axis::Options(_)) && base.keep.is_some();
    // "As a percentage of the year before", said of a change.
    if base.change.is_some() && clause.has("share-of") && clause.has("T") && is_only(clause, "share-of|T|what|as") {
        clause.items = vec![Item::cue("percent")];
    }
    // "At what multiple?" asks for the ratio by which the winner won.
    if is_won && is_only(clause, "how-many-times") && base.measure.as_ref().is_some_and(is_quotient) {
        clause.items = vec![Item::cue("how-much")];
    }
    let asks_margin = clause.all("how-much|percent").any(|item| clause.tokens[item.span.start].text == "by");
    if asks_margin
        && is_only(clause, "how-much|percent")
        && base.change.is_none()
        && (is_won || matches!(base.show, Show::Whether(..)))
    {
        clause.items.retain(|item| item.is("percent"));
        clause.items.push(Item::cue("difference"));
        return;
    }
    if asks_margin && is_only(clause, "percent") && matches!(base.show, Show::Whether(..)) {
        clause.items.push(Item::cue("how-much"));
    }
    if clause.has("count")
        && clause.has("R")
        && is_only(clause, "count|R")
        && matches!(base.axis, Axis::Groups(_) | Axis::Options(_))
        && clause.tokens.iter().any(|token| matches!(&*token.text, "more" | "fewer"))
    {
        clause.items = vec![Item::cue("difference")];
        return;
    }
    if base.show == Show::Count
        && is_only(clause, "Q|count|net")
        && clause.all("Q").any(|item| is_change(item) && item.times.is_empty())
    {
        clause.items = vec![Item::cue("difference")];
    }
}

fn is_change(item: &Item) -> bool {
    item.term().is_some_and(|term| term.change.is_some() && term.measure.is_none())
}
