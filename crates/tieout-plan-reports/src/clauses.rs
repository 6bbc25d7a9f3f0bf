//! Splits a question at its operators: in "capex as a % of sales", "sales" is the divisor.

use crate::accord::RESULTS;
use crate::question::{Cue, Mask, Question, mask_of};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Role {
    Subject,
    Added,
    Subtracted,
    Divisor,
    Factor,
    /// What the subject is compared with.
    Rival,
}

#[derive(Debug, Clone, Copy)]
pub(crate) struct Clause {
    pub role: Role,
    pub operator: Mask,
    /// Its words that can point to a figure, a number or an earlier answer.
    pub words: Mask,
}

const OPERATORS: [(Role, &str); 5] = [
    (
        Role::Divisor,
        "divided by|over|/|per|% of|percent of|percentage of|share of|proportion of|fraction of|portion of|part of|\
         much of|multiple of|relative to|relation to|out of|margin on|many times",
    ),
    (
        Role::Subtracted,
        "minus|less|net of|excluding|exclude|ex|without|stripping out|strip out|take out|taking out|back out|subtract|\
         subtracting|deduct|deducting|after",
    ),
    (Role::Added, "plus|+|including|include|add|adding"),
    (Role::Factor, "times|multiplied by|*"),
    (
        Role::Rival,
        "than|exceed|exceeds|exceeded|above|below|vs|versus|compared|compare|cover|outpace|against|ahead of|behind",
    ),
];
/// After these, "what share of sales" goes on to its subject.
const RESUMPTIONS: [&str; 22] = [
    "is",
    "was",
    "were",
    "are",
    "did",
    "does",
    "do",
    "came",
    "comes",
    "went",
    "goes",
    "represent",
    "represents",
    "represented",
    "belongs",
    "would",
    "what",
    "how",
    ",",
    ":",
    "?",
    ")",
];

/// The subject comes first, and has no words where the question leaves it to the conversation.
pub(crate) fn clauses(question: &Question) -> Vec<Clause> {
    let numbers = question.numbers.iter().fold(0, |all, number| all | mask_of(number.span.clone()));
    let pointing = question.content
        | numbers
        | question.timely
        | question.cue(Cue::Reference)
        | question.cue(Cue::Total)
        | RESULTS.iter().fold(0, |all, (cue, _)| all | question.cue(*cue));
    let mut clauses = vec![Clause { role: Role::Subject, operator: 0, words: 0 }];
    let (mut at, mut open) = (0, 0);
    while at < question.tokens.len() {
        let word = question.tokens[at].text.as_str();
        // "Net of cash and investments" takes both away.
        let goes_on = word == "and" && clauses[open].role == Role::Subtracted && is_between_measures(question, at);
        if let Some((role, length)) = operator_at(question, at).or(goes_on.then_some((Role::Subtracted, 1))) {
            open = clauses.len();
            clauses.push(Clause { role, operator: mask_of(at..at + length), words: 0 });
            at += length;
            continue;
        }
        let is_complete = clauses[open].words != 0;
        if is_complete && (RESUMPTIONS.contains(&word) || word == "from" && clauses[open].role == Role::Subtracted) {
            open = 0;
        }
        clauses[open].words |= pointing & 1 << at;
        at += 1;
    }
    // "Over the year" and "after 2020" only name periods.
    let names_period = |clause: &Clause| {
        clause.role != Role::Rival
            && (clause.words & !question.timely == 0
                || clause.words & question.content == 0
                    && question.says(&["year", "years", "period", "quarters", "months"]))
            && ["over", "after", "per", "/"].contains(&question.text_of(clause.operator).as_str())
    };
    clauses.retain(|clause| clause.role == Role::Subject || clause.words != 0 && !names_period(clause));
    clauses
}

/// The role that an operator opens, and its length.
fn operator_at(question: &Question, at: usize) -> Option<(Role, usize)> {
    let text = |at: usize| question.tokens.get(at).map_or("", |token| token.text.as_str());
    let is_within = |mask: Mask| mask & mask_of(0..at + 1) != 0 && mask >> at != 0;
    let fixed =
        question.timely | question.cue(Cue::PerShare) | question.cue(Cue::YearOnYear) | question.cue(Cue::Sequential);
    if fixed >> at & 1 == 1 || question.measures.iter().any(|(_, mask)| is_within(*mask)) {
        return None;
    }
    let before = text(at.wrapping_sub(1));
    let is_ratio = question.says(&["ratio"]) && !["related", "due", "attributable", "compared"].contains(&before);
    let joins_measures = is_between_measures(question, at) && !question.says(&["add", "from"]);
    match text(at) {
        "less" if text(at + 1) == "than" => None,
        "many"
            if ["does", "did", "do", "is", "was", "bigger", "larger", "higher", "greater", "more"]
                .contains(&text(at + 2)) =>
        {
            None
        }
        "times" if before == "many" => None,
        "per" if text(at + 1) == "the" => None,
        "than" | "cover" if question.says(&["times"]) => Some((Role::Divisor, 1)),
        "add" if ["it", "they", "that", "to"].contains(&before) || question.says(&["did"]) => None,
        "to" if joins_measures => Some((Role::Divisor, 1)),
        "to" if is_ratio && at > 0 && (question.timely >> (at - 1) & 1 == 0 || !question.says(&["from"])) => {
            Some((Role::Divisor, 1))
        }
        "-" if at > 0 && !question.tokens[at].attached => Some((Role::Subtracted, 1)),
        _ => OPERATORS.iter().find_map(|(role, phrases)| {
            let is_here = |phrase: &&str| phrase.split(' ').enumerate().all(|(step, word)| text(at + step) == word);
            Some((*role, phrases.split('|').find(is_here)?.split(' ').count()))
        }),
    }
}

fn is_between_measures(question: &Question, at: usize) -> bool {
    let named_at =
        |at: usize| question.measures.iter().position(|(_, mask)| at < question.tokens.len() && mask >> at & 1 == 1);
    named_at(at.wrapping_sub(1)).zip(named_at(at + 1)).is_some_and(|(before, after)| before != after)
}

/// The runs of content words between operators, commas and conjunctions. Each may name a figure of its own.
pub(crate) fn pieces(question: &Question) -> Vec<Mask> {
    let operators = question.clauses.iter().fold(0, |all, clause| all | clause.operator);
    let in_name = |at: usize| question.measures.iter().any(|(_, mask)| mask & mask_of(0..at) != 0 && mask >> at != 0);
    let mut pieces: Vec<Mask> = vec![0];
    for (at, token) in question.tokens.iter().enumerate() {
        let word = token.text.as_str();
        if operators >> at & 1 == 1
            || (["and", "or", "to"].contains(&word) || RESUMPTIONS.contains(&word)) && !in_name(at)
        {
            pieces.push(0);
        } else if let Some(last) = pieces.last_mut() {
            *last |= question.content & 1 << at;
        }
    }
    pieces.retain(|piece| *piece != 0);
    pieces
}
