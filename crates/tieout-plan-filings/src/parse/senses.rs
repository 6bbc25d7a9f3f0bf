//! Chooses a sense for each mention.

use tieout_core::program::{Aggregate, Comparison};
use tieout_lang::Token;
use tieout_lang::rank::Key;

use super::HARMLESS;
use super::clause::Clause;
use crate::choice::Chooser;
use crate::link::{Condition, Item, Mention, Sense, Term};
use crate::reading::{Attribute, Change, ChangeKind, Quantity};

/// Companies and periods are never passed over: the answer would be another's.
const NEVER_SKIPPED: &str = "C|T|_|?|.|then|and|of|comma|dash|by|with|as|beyond|opinion|future|why|mutate";
const ATTRIBUTES: [&str; 12] = [
    "state",
    "city",
    "country",
    "sic",
    "industry",
    "sector",
    "ticker",
    "cik",
    "former_name",
    "filer_status",
    "currency",
    "year_end_month",
];

/// The clause, and the items that it passed over although they have a sense.
pub fn clause<'a>(mentions: &[Mention], tokens: &'a [Token], chooser: &mut Chooser) -> (Clause<'a>, Vec<Item>) {
    let (mut items, mut skipped) = (Vec::new(), Vec::new());
    for (at, mention) in mentions.iter().enumerate() {
        let mut options: Vec<_> = mention.senses.iter().map(|(item, cost)| (item.symbol, *cost)).collect();
        if !mention.is(NEVER_SKIPPED) && options.iter().all(|(symbol, _)| *symbol != "_") {
            options.push(("skipped", if mention.is(HARMLESS) { 3.2 } else { 4.2 }));
        }
        // A hyphen within a word is no minus.
        if mention.is("dash") && tokens[mention.span.start].attached {
            options.truncate(1);
        }
        let name = if mention.is("?") { "unknown word" } else { "sense" };
        let taken = chooser.choose(name, Some(mention.span.start), &options);
        if options.len() > 1 {
            let content = |other: &&Mention| !other.is("_");
            let before = mentions[..at].iter().rfind(content).map_or("", Mention::symbol);
            let after = mentions[at + 1..].iter().find(content).map_or("", Mention::symbol);
            let own = Key::of(if mention.is("?") { mention.guess.class } else { mention.symbol() });
            chooser.describe([own, own.and("before").and(before), own.and("after").and(after)]);
        }
        match mention.senses.get(taken) {
            Some((item, _)) => items.extend((!item.is("_|then|.")).then(|| typed(item.clone()))),
            None => skipped.push(mention.senses[0].0.clone()),
        }
    }
    (Clause { items, tokens }, skipped)
}

/// Gives the cues that are parts of phrases their typed sense.
fn typed(item: Item) -> Item {
    let term = |term: Term| item.with(Sense::Term(term));
    let change = |kind, falling, is_verb, is_directed| {
        term(Term { change: Some(Change { kind, falling }), is_verb, is_directed, ..Term::default() })
    };
    let aggregate = |aggregate| term(Term { aggregate: Some(aggregate), ..Term::default() });
    let loss = |name: &str| term(Term { measure: Quantity::standard(name), loss: true, ..Term::default() });
    let sign = |comparison, left: Term| {
        item.with(Sense::Condition(Box::new(Condition {
            left,
            comparison,
            right: vec![Item::constant(0.0)],
            factor: 1.0,
        })))
    };
    let profit = Term { measure: Quantity::standard("net income"), ..Term::default() };
    match item.symbol {
        "growth" => change(ChangeKind::Percent, false, false, false),
        "grew" => change(ChangeKind::Percent, false, true, true),
        "rise" => change(ChangeKind::Amount, false, false, true),
        "rose" => change(ChangeKind::Amount, false, true, true),
        "fall" => change(ChangeKind::Amount, true, false, true),
        "fell" => change(ChangeKind::Amount, true, true, true),
        "change" => change(ChangeKind::Amount, false, false, false),
        "cagr" => change(ChangeKind::Compound, false, false, true),
        "sum" => aggregate(Aggregate::Sum),
        "mean" => aggregate(Aggregate::Mean),
        "median" => aggregate(Aggregate::Median),
        "deviation" => aggregate(Aggregate::StandardDeviation),
        "first-turn" => item.with(Sense::Turn(0)),
        "total" => term(Term { total: true, ..Term::default() }),
        "loss" => loss(""),
        "net-loss" => loss("net income"),
        "operating-loss" => loss("operating income"),
        "deficit" => loss("retained earnings"),
        "profitable" => sign(Comparison::Greater, profit),
        "unprofitable" => sign(Comparison::Less, profit),
        symbol => match ATTRIBUTES.iter().find(|name| symbol.strip_prefix("a-") == Some(name)) {
            Some(name) => item.with(Sense::Attribute(Attribute(name))),
            None => item,
        },
    }
}
