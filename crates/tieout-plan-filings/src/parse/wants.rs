//! What kind of answer a sentence asks for.

use super::clause::{Clause, word_before};
use crate::link::{Item, Role, Sense, Term};
use crate::reading::Attribute;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Target {
    Unsaid,
    Companies,
    /// Each of so many quarters.
    Periods(u8),
    Groups(Attribute),
}

#[derive(Debug, Clone)]
pub struct Wants {
    pub target: Target,
    /// "Which" or "list".
    pub labels: bool,
    pub counts: bool,
    pub amounts: bool,
    pub whether: bool,
    /// A value for each period, of so many quarters.
    pub series: Option<u8>,
    pub ranks: bool,
    pub pools: bool,
    pub filters: bool,
    /// A change is asked for, outside any rank or condition.
    pub changes: bool,
    pub names_measure: bool,
    pub names_subject: bool,
    pub names_time: bool,
    pub is_edit: bool,
}

/// The term of a measure, a rank or a condition.
pub fn term_of(item: &Item) -> Option<&Term> {
    match &item.sense {
        Sense::Term(term) | Sense::Rank(_, Some(term)) => Some(term),
        Sense::Condition(condition) => Some(&condition.left),
        _ => None,
    }
}

impl Wants {
    pub fn of(clause: &mut Clause) -> Wants {
        let is_measured = |item: &Item| term_of(item).is_some_and(|term| term.measure.is_some());
        // "How many shares" asks for an amount.
        if let Some(at) = clause.position("count").filter(|at| {
            clause
                .items
                .get(at + 1)
                .is_some_and(|next| next.is("Q") && is_measured(next) && next.span.start == clause.items[*at].span.end)
        }) {
            clause.items[at].symbol = "how-much";
        }
        let target = target(clause);
        let pools = clause
            .all("Q")
            .filter_map(Item::term)
            .any(|term| term.aggregate.is_some() || term.total && term.measure.is_none());
        Wants {
            target,
            labels: clause.has("which|who|when|list|earliest")
                || clause.is_at(0, "any") && clause.has("F|K") && !clause.has("count"),
            counts: clause.has("count"),
            amounts: clause.has("how-much|amounts"),
            whether: clause.has("whether"),
            series: clause.has("by-year|by-quarter").then(|| if clause.has("by-quarter") { 1 } else { 4 }),
            ranks: clause.has("R|sort|position"),
            pools,
            filters: clause.has("F"),
            changes: clause.all("Q").filter_map(Item::term).any(|term| term.change.is_some()),
            names_measure: clause.all("Q|R").any(is_measured),
            names_subject: clause.all("C|K|P").any(|item| item.role == Role::Plain),
            names_time: clause.has("T") || clause.items.iter().any(|item| !item.times.is_empty()),
            is_edit: false,
        }
    }

    /// Whether it is about several things.
    pub fn needs_several(&self) -> bool {
        self.ranks
            || self.pools
            || self.counts
            || self.labels
            || self.filters && !self.whether
            || matches!(self.target, Target::Groups(_))
    }

    /// Whether the sentence usually edits the last reading, and what it costs to think otherwise.
    pub fn looks_like_edit(&self, clause: &Clause) -> (bool, f32) {
        let asks = self.labels
            || self.counts
            || self.whether
            || clause.has("what|how-much|A")
            || clause.has("take") && !clause.has("keep");
        let stated = [self.names_measure, self.names_subject, self.names_time].iter().filter(|is| **is).count();
        if clause.has("again|back|swap|adjust|threshold|numerator|denominator")
            || clause.has("coded") && !clause.has("A")
            || clause.items.iter().any(|item| item.role == Role::Replaced)
        {
            (true, if asks { 1.5 } else { 3.0 })
        } else if asks {
            (
                false,
                if clause.has("what|how-much") && stated == 1 && !self.labels && !clause.has("they") {
                    1.2
                } else {
                    2.5
                },
            )
        } else if self.names_measure && (stated >= 2 || clause.says_then() || clause.has("they|each|group")) {
            (false, 1.2)
        } else {
            (true, 2.0)
        }
    }
}

fn target(clause: &Clause) -> Target {
    let summarises = clause.has("R|count|F|sort") || clause.all("Q").next().is_some();
    let grouped = clause
        .items
        .windows(2)
        .find(|pair| pair[0].is("by|each") && pair[1].is("A"))
        .and_then(|pair| pair[1].attribute());
    if let Some(attribute) = grouped.filter(|_| clause.has("count")) {
        return Target::Groups(attribute);
    }
    for (at, item) in clause.items.iter().enumerate() {
        let is_passed = |item: &&Item| item.is("of|other|all|they|N|both|end|R");
        let noun = clause.items[at + 1..].iter().find(|next| !is_passed(next));
        let is_asking =
            item.is("which|count|list|what|earliest") || item.is("R") && clause.is_at(at + 1, "years|quarters|A");
        match noun {
            _ if item.is("when") && at == 0 => return Target::Periods(4),
            Some(noun) if is_asking && noun.is("years|quarters|span") => {
                return Target::Periods(if noun.is("quarters") { 1 } else { 4 });
            }
            Some(noun) if noun.is("A") && (is_asking && !item.is("what") || item.is("by|each|per")) => {
                let word = &clause.tokens[noun.span.end - 1].text;
                let is_plural = word.ends_with('s') && !word.ends_with("ss") && !clause.has("each|C");
                let is_of_one =
                    clause.has("company|it|leader") && clause.has("R") && word_before(clause.tokens, item) != "each";
                if let Some(attribute) =
                    noun.attribute().filter(|_| (summarises || is_plural || item.is("by")) && !is_of_one)
                {
                    return Target::Groups(attribute);
                }
            }
            Some(noun) if is_asking && noun.is("companies|company|K|P") => return Target::Companies,
            _ if item.is("who") => return Target::Companies,
            _ => {}
        }
    }
    Target::Unsaid
}

pub fn is_pooled(item: &Item) -> bool {
    term_of(item).is_some_and(|term| term.aggregate.is_some())
}
