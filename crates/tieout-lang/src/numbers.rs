//! Finds the numbers that a question mentions.

use std::ops::Range;

use crate::Token;

#[derive(Debug, Clone, PartialEq)]
pub struct NumberMention {
    /// Token positions, with any sign, currency, scale word or percent sign.
    pub span: Range<usize>,
    /// With its scale word applied. A percentage is as written: `5%` is 5.
    pub value: f64,
    /// The multiple that its scale word stands for, or 1.
    pub scale: f64,
    pub percent: bool,
    pub currency: bool,
    /// "third" or "3rd".
    pub ordinal: bool,
}

const CARDINALS: [&str; 21] = [
    "zero",
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
    "thirteen",
    "fourteen",
    "fifteen",
    "sixteen",
    "seventeen",
    "eighteen",
    "nineteen",
    "twenty",
];
const TENS: [&str; 7] = ["thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"];
const ORDINALS: [&str; 10] =
    ["first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth"];

pub fn numbers(tokens: &[Token]) -> Vec<NumberMention> {
    let mut found: Vec<NumberMention> = Vec::new();
    for at in 0..tokens.len() {
        if found.last().is_none_or(|last| last.span.end <= at) {
            found.extend(number_at(tokens, at));
        }
    }
    found
}

pub(crate) fn ordinal_word(word: &str) -> Option<usize> {
    ORDINALS.iter().position(|ordinal| *ordinal == word).map(|index| index + 1)
}

pub(crate) fn is_ordinal_suffix(token: &Token) -> bool {
    token.attached && matches!(token.text.as_str(), "st" | "nd" | "rd" | "th")
}

fn spelled(word: &str) -> Option<f64> {
    let small = CARDINALS.iter().position(|cardinal| *cardinal == word);
    let tens = || TENS.iter().position(|ten| *ten == word).map(|index| (index + 3) * 10);
    small.or_else(tens).or((word == "dozen").then_some(12)).map(|number| number as f64)
}

fn multiple(token: &Token) -> Option<f64> {
    match token.text.as_str() {
        "hundred" => Some(1e2),
        "thousand" | "grand" => Some(1e3),
        "million" | "mn" | "mil" => Some(1e6),
        "billion" | "bn" => Some(1e9),
        "trillion" | "tn" => Some(1e12),
        "k" if token.attached => Some(1e3),
        "m" | "mm" if token.attached => Some(1e6),
        "b" if token.attached => Some(1e9),
        "t" if token.attached && token.upper => Some(1e12),
        _ => None,
    }
}

fn number_at(tokens: &[Token], at: usize) -> Option<NumberMention> {
    let text = |index: usize| tokens.get(index).map_or("", |token| token.text.as_str());
    let mut mention =
        NumberMention { span: at..at + 1, value: 0.0, scale: 1.0, percent: false, currency: false, ordinal: false };
    if let Some(place) = ordinal_word(text(at)) {
        return Some(NumberMention { value: place as f64, ordinal: true, ..mention });
    }
    let article = (text(at) == "a" && tokens.get(at + 1).is_some_and(|next| multiple(next).is_some())).then_some(1.0);
    mention.value = tokens[at].number().or_else(|| spelled(text(at))).or(article)?;
    if article.is_some() && at > 0 && text(at - 1) == "half" {
        (mention.value, mention.span.start) = (0.5, at - 1);
    }
    if tokens.get(at + 1).is_some_and(is_ordinal_suffix) {
        return Some(NumberMention { span: at..at + 2, ordinal: true, ..mention });
    }
    while let Some(multiple) = tokens.get(mention.span.end).and_then(multiple) {
        mention.scale *= multiple;
        mention.span.end += 1;
    }
    if mention.scale > 1.0 {
        // Rounded so that 1.1 million is a whole number.
        mention.value = (mention.value * mention.scale * 1e3).round() / 1e3;
    }
    match (text(mention.span.end), text(mention.span.end + 1)) {
        ("%" | "percent" | "pct", _) => (mention.percent, mention.span.end) = (true, mention.span.end + 1),
        ("per", "cent") => (mention.percent, mention.span.end) = (true, mention.span.end + 2),
        ("dollars" | "euros" | "bucks" | "usd", _) => {
            (mention.currency, mention.span.end) = (true, mention.span.end + 1)
        }
        _ => {}
    }
    if at > 0 && matches!(text(at - 1), "$" | "€" | "£" | "¥") {
        (mention.currency, mention.span.start) = (true, at - 1);
    }
    let start = mention.span.start;
    if start > 0 && text(start - 1) == "-" && tokens[start].attached && !tokens[start - 1].attached {
        (mention.value, mention.span.start) = (-mention.value, start - 1);
    }
    Some(mention)
}
