//! What the ranker sees of a reading: its choices beside the question's words, and the kind of answer that it gives.

use tieout_core::{Outcome, Value};
use tieout_lang::rank::{Features, Key};

use crate::choice::Choice;
use crate::link::Mention;
use crate::parse::{Parsed, Question};
use crate::reading::{Filter, Reading};
use crate::store::Store;

/// The symbols that point at something earlier.
const POINTERS: &str = "it|they|group|that|both|each|all|whole|rest|leader|original|previous|back|again|company|companies|\
    more|less|other|question|everywhere|?";

pub fn choice_features(question: &Question, parsed: &Parsed, choices: &[Choice]) -> Features {
    let mut features = Features::default();
    let word = |at: Option<usize>| at.and_then(|at| question.tokens.get(at)).map_or("", |token| token.text.as_str());
    let pointers: Vec<_> = question.sentences.iter().flatten().filter(|mention| mention.is(POINTERS)).collect();
    for choice in choices {
        let (name, is_usual) = (Key::of(choice.name), choice.cost == 0.0);
        let key = name.and(choice.option);
        features.wide(key.and(is_usual));
        if !is_usual {
            features.wide_value(name.and("cost"), choice.cost / 3.0);
        }
        if let Some(at) = choice.at {
            choice.traits.iter().for_each(|own| features.wide_value(key.and(*own), 0.7));
            let (own, before, after) = (word(Some(at)), word(at.checked_sub(1)), word(Some(at + 1)));
            let own = if choice.name == "unknown word" { "" } else { own };
            for (place, word) in [("", ""), ("before", before), ("after", after)] {
                features.wide_value(key.and(own).and(place).and(word), 0.7);
            }
            continue;
        }
        for own in choice.traits.iter().map(|own| name.and(*own)) {
            features.wide_value(if choice.name == "form" { own.and(choice.option) } else { own }, 0.7);
            for pointer in &pointers {
                features.wide_value(own.and(pointer.symbol()), 0.3);
                features.wide_value(own.and("word").and(word(Some(pointer.span.end - 1))), 0.15);
            }
        }
        // The usual option is the yardstick for the others, so it needs no weights of its own.
        let Some((symbols, base)) = parsed.shapes.get(choice.sentence).filter(|_| choice.option != "usual") else {
            continue;
        };
        features.wide_value(key.and("base").and(*base), 0.7);
        symbols.iter().for_each(|symbol| features.wide_value(key.and("symbol").and(*symbol), 0.4));
        let words =
            question.tokens.iter().filter(|token| token.is_word() && !token.capitalised && parsed.shapes.len() == 1);
        words.for_each(|token| features.wide_value(key.and("word").and(token.text.as_str()), 0.2));
    }
    parsed.unexplained.iter().for_each(|item| features.wide(Key::of("left").and(item.symbol)));
    parsed.idle.iter().for_each(|symbol| features.wide_value(Key::of("idle").and(*symbol), 0.3));
    features
}

/// The kind and size of an answer, in a word.
pub fn size(outcome: &Outcome) -> &'static str {
    let is_number = outcome.rows.first().is_some_and(|row| matches!(row[0], Value::Number(_)));
    match (outcome.single(), outcome.rows.len()) {
        (Some(value), _) if value.as_number() == Some(0.0) => "zero",
        (Some(value), _) if value.as_number() == Some(1.0) => "one",
        (Some(Value::Bool(_)), _) => "truth",
        (Some(_), _) if is_number => "number",
        (Some(_), _) => "name",
        (_, ..=1) => "row",
        (_, 25..) => "long",
        _ if outcome.columns.len() > 1 => "table",
        _ => "list",
    }
}

pub fn result_features(features: &mut Features, parsed: &Parsed, outcome: Option<&Outcome>) {
    let size = Key::of("size").and(outcome.map_or("declined", size));
    features.wide(size);
    if let Some((reading, (symbols, base))) = parsed.steps.last().zip(parsed.shapes.last()) {
        let key = Key::of("shape").and(reading.shape());
        features.wide(key.and(size));
        features.wide_value(key.and(*base), 0.5);
        for symbol in symbols {
            features.wide_value(key.and(*symbol), 0.3);
            features.wide_value(size.and(*symbol), 0.3);
        }
    }
}

/// What a reading keeps of the last one, and what it changes.
pub fn moves(store: &Store, question: &Question, reading: &Reading) -> Vec<&'static str> {
    let Some(last) = question.history.last().map(|past| past.reading.unpacked()) else { return Vec::new() };
    let own = reading.unpacked();
    let [old, new] = [&last, &own].map(|reading| question.members.of(store, &reading.companies));
    let holds = |all: &[u32], some: &[u32]| some.iter().all(|company| all.binary_search(company).is_ok());
    let step = |old: bool, new: bool, names: [&'static str; 4]| names[usize::from(old) * 2 + usize::from(new)];
    let is_ranked = |reading: &Reading| matches!(reading.companies.last(), Some(Filter::Top(..)));
    let is_tested = |reading: &Reading| matches!(reading.companies.last(), Some(Filter::Test(..)));
    let companies = match (holds(&old, &new), holds(&new, &old)) {
        _ if new.is_empty() => "nobody",
        (true, true) => "same companies",
        (true, false) => "fewer companies",
        (false, true) if own.companies.is_empty() => "all companies",
        (false, true) => "more companies",
        (false, false) => "other companies",
    };
    let moves = [
        companies,
        if new.len() == 1 { "one company" } else { "" },
        if own.measure == last.measure { "same measure" } else { "other measure" },
        if own.period() == last.period() { "same period" } else { "other period" },
        step(last.change.is_some(), own.change.is_some(), ["", "starts a change", "ends a change", "keeps a change"]),
        step(is_ranked(&last), is_ranked(&own), ["", "starts a rank", "ends a rank", "keeps a rank"]),
        step(is_tested(&last), is_tested(&own), ["", "starts a test", "ends a test", "keeps a test"]),
    ];
    moves.into_iter().filter(|name| !name.is_empty()).collect()
}

/// Each move beside each word's symbol: a new period needs a word for it, and so on.
pub fn move_features(features: &mut Features, question: &Question, moves: &[&'static str]) {
    let mut symbols: Vec<&str> = question.sentences.iter().flatten().map(Mention::symbol).collect();
    symbols.sort_unstable();
    symbols.dedup();
    for key in moves.iter().map(|name| Key::of("move").and(*name)) {
        features.wide_value(key, 0.5);
        symbols.iter().filter(|symbol| **symbol != "_").for_each(|symbol| features.wide_value(key.and(*symbol), 0.25));
    }
}
