//! Arithmetic between two readings: of this sentence, or of earlier turns.

use super::Parser;
use super::arithmetic::relative;
use super::clause::Clause;
use super::wants::term_of;
use crate::link::Item;
use crate::reading::{Operation, Reading, Version};

pub const OPERATORS: &str = "minus|plus|over|per|times|share-of|what-share|subtract|divide|multiply|difference|spread|lead|lag|how-many-times|versus|restatement";
pub const OPERANDS: &str =
    "C|K|P|Q|T|N|R|F|B|O|they|group|leader|each|former|latter|rest|everywhere|that|it|first-reported|restated|both";
pub const SUBJECTS: &str = "C|K|P|they|group|leader|each|rest|everywhere|R";

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Op {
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
    let is_added = clause.has("add")
        && clause.has("to")
        && clause.has("that|it")
        && (clause.has("N|B") || clause.has("C") && clause.has("Q") && clause.has("that"));
    (0..clause.items.len()).any(|at| clause.is_at(at, OPERATORS) && !is_grouping(at))
        || is_ratio
        || is_share
        || is_added
}

pub fn is_measured(item: &Item) -> bool {
    item.is("Q|R") && term_of(item).is_some_and(|term| term.measure.is_some())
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
}
