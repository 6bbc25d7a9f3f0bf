//! Splits a sentence into an operation and its two sides.

use tieout_core::program::Order;

use super::Parser;
use super::clause::Clause;
use super::combine::{OPERANDS, OPERATORS, Op, SUBJECTS, is_measured};
use super::wants::term_of;
use crate::link::{Item, Role, Sense, Term};
use crate::period::{Point, Time};
use crate::reading::{Operation, Rank};

impl Parser<'_> {
    /// The operation, and the items on each side of it. A side without operands stands for an earlier result.
    pub fn split<'c>(&mut self, clause: &Clause<'c>) -> Option<(Op, Clause<'c>, Clause<'c>)> {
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
}

/// Gives the left side what it leaves to the right: "Apple's and Dell's revenue in 2009".
pub fn borrow(left: &mut Clause, right: &Clause) {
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

/// Splits before the second subject or measure.
fn halves(clause: Clause) -> (Clause, Clause) {
    let second =
        |symbols: &str| clause.items.iter().enumerate().filter(|(_, item)| item.is(symbols)).nth(1).map(|(at, _)| at);
    let at = second("C|K|P|R|that|it|leader").or(second("Q")).unwrap_or(clause.items.len());
    let (first, second) = (clause.part(clause.items[..at].to_vec()), clause.part(clause.items[at..].to_vec()));
    // "How many times the coal group is that?"
    if second.items.len() == 1 && second.has("that|it") { (second, first) } else { (first, second) }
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
    // So is the only period, if it is a part of a year: "what share of the year's profit came in the first half".
    let is_short = |time: &Time| matches!(time, Time::At(point) if point.quarters.is_some_and(|quarters| quarters < 4));
    if verb.is_some()
        && !part.iter().any(|item| item.is(OPERANDS))
        && let Some(measure) = whole.iter_mut().find(|item| item.times.iter().any(is_short))
    {
        let year = Time::At(Point { quarters: Some(4), ..Point::default() });
        part.extend(
            std::mem::replace(&mut measure.times, vec![year]).into_iter().map(|time| Item::new(Sense::Time(time))),
        );
    }
    part.splice(0..0, before.iter().cloned());
    sides(part, whole)
}
