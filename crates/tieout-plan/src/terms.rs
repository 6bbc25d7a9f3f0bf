//! Spells out the user's own terms in a question.

use tieout_core::Term;
use tieout_lang::{Token, tokens};

/// The question with each term replaced by its meaning, and a note for each term used.
pub fn expand(question: &str, terms: &[Term]) -> (String, Vec<String>) {
    let mut named: Vec<(Vec<Token>, &Term)> = terms.iter().map(|term| (tokens(&term.name), term)).collect();
    named.retain(|(name, _)| !name.is_empty());
    named.sort_by_key(|(name, _)| std::cmp::Reverse(name.len()));
    let asked = tokens(question);
    let (mut expanded, mut notes) = (String::new(), Vec::new());
    let (mut at, mut copied) = (0, 0);
    while at < asked.len() {
        let starts_here =
            |name: &[Token]| name.iter().map(|t| &t.stem).eq(asked[at..].iter().take(name.len()).map(|t| &t.stem));
        let Some((name, term)) = named.iter().find(|(name, _)| starts_here(name)) else {
            at += 1;
            continue;
        };
        expanded += &question[copied..asked[at].bytes.start];
        expanded += &in_words(&term.meaning);
        notes.push(format!("\"{}\" is defined as {}", term.name, term.meaning));
        at += name.len();
        copied = asked[at - 1].bytes.end;
    }
    (expanded + &question[copied..], notes)
}

fn in_words(meaning: &str) -> String {
    let word = |part| match part {
        "-" | "−" | "–" => "minus",
        "+" => "plus",
        "*" | "×" => "times",
        "/" | "÷" => "divided by",
        "=" => "is",
        other => other,
    };
    meaning.split_whitespace().map(word).collect::<Vec<_>>().join(" ")
}
