//! Printed numbers, with their signs, currencies and scale words.

use std::ops::Range;

use super::tokens::{Kind, Token, Tokens, tokenize, without_marks};
use super::words;

/// What is printed beside a number to say what it counts.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Mark {
    None,
    Currency(&'static str),
    Percent,
    Word(&'static str),
}

#[derive(Debug, Clone)]
pub struct Figure {
    pub tokens: Range<usize>,
    /// The byte offset of its digits.
    pub offset: usize,
    pub printed: f64,
    pub decimals: usize,
    /// The power of ten of a scale word printed with it.
    pub exponent: Option<i32>,
    pub mark: Mark,
    /// Four bare digits that could be a year.
    pub year_like: bool,
}

impl Figure {
    pub fn currency(&self) -> Option<&'static str> {
        if let Mark::Currency(code) = self.mark { Some(code) } else { None }
    }
}

/// `printed` times a power of ten, without the drift of multiplying: 8.2 million is exactly 8200000.
pub fn shifted(printed: f64, exponent: i32) -> f64 {
    if exponent == 0 { printed } else { format!("{printed}e{exponent}").parse().unwrap_or(printed) }
}

/// The currency that the token at `index` stands for, and the token at which its sign starts.
pub fn currency_at(tokens: &[Token], index: usize) -> Option<(&'static str, usize)> {
    const CODES: [&str; 14] =
        ["USD", "EUR", "GBP", "JPY", "CHF", "CAD", "AUD", "CNY", "INR", "SEK", "NOK", "DKK", "HKD", "SGD"];
    let code = match tokens.text(index) {
        "$" => {
            let country = match tokens.back(index, 1) {
                _ if !tokens.glued(index) => return Some(("USD", index)),
                "us" => "USD",
                "c" | "ca" | "cdn" => "CAD",
                "a" | "au" => "AUD",
                "hk" => "HKD",
                "s" => "SGD",
                "nt" => "TWD",
                "nz" => "NZD",
                "r" => "BRL",
                _ => return Some(("USD", index)),
            };
            return Some((country, index - 1));
        }
        "€" => "EUR",
        "£" => "GBP",
        "¥" => "JPY",
        "₹" => "INR",
        "rmb" => "CNY",
        word if word.len() == 3 => CODES.into_iter().find(|code| code.eq_ignore_ascii_case(word))?,
        _ => return None,
    };
    Some((code, index))
}

pub fn scale_word(word: &str) -> Option<i32> {
    match word {
        "thousand" | "thousands" => Some(3),
        "million" | "millions" | "mn" | "mm" | "mln" => Some(6),
        "billion" | "billions" | "bn" => Some(9),
        "trillion" | "trillions" => Some(12),
        _ => None,
    }
}

pub fn scale_letter(word: &str) -> Option<i32> {
    match word {
        "k" => Some(3),
        "m" => Some(6),
        "b" => Some(9),
        _ => None,
    }
}

fn number(text: &str) -> Option<f64> {
    text.replace(',', "").parse().ok().filter(|number: &f64| number.abs() < 1e30)
}

/// What stands before the digits of a figure.
struct Prefix {
    start: usize,
    currency: Option<&'static str>,
    minus: bool,
    bracket: Option<usize>,
}

fn prefix(tokens: &[Token], index: usize, in_cell: bool) -> Prefix {
    let mut prefix = Prefix { start: index, currency: None, minus: false, bracket: None };
    while let Some(before) = prefix.start.checked_sub(1) {
        // A hyphen that hangs on what comes before it marks a range.
        let free = !tokens.glued(before) || matches!(tokens.back(before, 1), "$" | "(" | "€" | "£");
        let leads = free && tokens.glued(before + 1) || in_cell && before == 0;
        prefix.start = match (tokens.text(before), currency_at(tokens, before)) {
            (_, Some((code, start))) if prefix.currency.is_none() => {
                prefix.currency = Some(code);
                start
            }
            ("-" | "–", _) if leads && !prefix.minus => {
                prefix.minus = true;
                before
            }
            ("+", _) if leads => before,
            ("(", _) if prefix.bracket.is_none() => {
                prefix.bracket = Some(before);
                before
            }
            _ => break,
        };
    }
    prefix
}

/// The unit that follows a number, and how many tokens it takes.
fn unit_after(tokens: &[Token], index: usize) -> Option<(Mark, usize)> {
    Some(match (tokens.text(index), tokens.text(index + 1)) {
        ("percentage", "point" | "points") => (Mark::Word("points"), 2),
        ("basis", "point" | "points") => (Mark::Word("basis points"), 2),
        ("basis", "-") if tokens.text(index + 2) == "point" => (Mark::Word("basis points"), 3),
        ("per", "cent") => (Mark::Percent, 2),
        ("%" | "percent", _) => (Mark::Percent, 1),
        ("bps" | "bp", _) => (Mark::Word("basis points"), 1),
        ("pts" | "pt" | "ppt" | "ppts" | "pp", _) => (Mark::Word("points"), 1),
        ("cents" | "¢", _) => (Mark::Word("cents"), 1),
        ("x", _) => (Mark::Word("times"), 1),
        _ => return None,
    })
}

/// The figure whose digits are the token at `index`. Brackets in a cell always negate; in a sentence they
/// do so only where they cannot be an aside: `$(5)`, `(5)%`, `(5) million`.
fn figure_at(tokens: &[Token], index: usize, in_cell: bool) -> Option<Figure> {
    let digits = tokens[index].text;
    let magnitude = number(digits)?;
    let Prefix { mut start, currency, minus, bracket } = prefix(tokens, index, in_cell);
    let (mut end, mut exponent, mut closed) = (index + 1, None, None);
    let mut mark = currency.map_or(Mark::None, Mark::Currency);
    loop {
        let word = tokens.text(end);
        let letter = scale_letter(word).filter(|_| currency.is_some() || tokens.glued(end) && digits.contains('.'));
        if word == ")" && bracket.is_some() && closed.is_none() {
            closed = Some(end);
        } else if let Some(power) = scale_word(word).or(letter).filter(|_| exponent.is_none()) {
            exponent = Some(power);
        } else if let Some((unit, length)) = unit_after(tokens, end).filter(|_| mark == Mark::None) {
            mark = unit;
            end += length - 1;
        } else {
            break;
        }
        end += 1;
    }
    let negated = match (bracket, closed) {
        (Some(open), Some(close)) => in_cell || open > start || close + 1 < end,
        (Some(open), None) if open == start && !in_cell => {
            start += 1;
            false
        }
        (Some(_), None) => in_cell && end == tokens.len(),
        _ => false,
    };
    // Some extracts repeat a figure in brackets: `-2913 ( 2913 )`, `5% ( 5 % )`.
    if (minus || mark == Mark::Percent) && tokens.text(end) == "(" && number(tokens.text(end + 1)) == Some(magnitude) {
        end = (end + 2..end + 4).find(|&close| tokens.text(close) == ")").map_or(end, |close| close + 1);
        if let Some(power) = scale_word(tokens.text(end)) {
            (exponent, end) = (Some(power), end + 1);
        } else if tokens.text(end) == "%" {
            (mark, end) = (Mark::Percent, end + 1);
        }
    }
    Some(Figure {
        tokens: start..end,
        offset: tokens[index].start,
        printed: if (minus || negated) && magnitude != 0.0 { -magnitude } else { magnitude },
        decimals: digits.split_once('.').map_or(0, |(_, fraction)| fraction.len()),
        exponent,
        mark,
        year_like: end - start == 1 && digits.len() == 4 && (1950.0..2100.0).contains(&magnitude),
    })
}

/// The figure of a cell that holds one and nothing else but footnote marks.
pub fn of_cell(text: &str) -> Option<Figure> {
    if text.len() > 48 || !text.bytes().any(|byte| byte.is_ascii_digit()) {
        return None;
    }
    let whole = |text: &str| {
        let lower = text.to_ascii_lowercase();
        let tokens = tokenize(&lower);
        let index = tokens.iter().position(|token| token.kind == Kind::Number)?;
        figure_at(&tokens, index, true).filter(|figure| figure.tokens == (0..tokens.len()))
    };
    whole(text).or_else(|| whole(without_marks(text)))
}

/// A dash, which statements print for nil, as the figure 0.
pub fn of_dash(text: &str) -> Option<Figure> {
    let bare = text.trim_matches([' ', '$', '€', '£', '¥', '%', '(', ')']);
    let is_dash = !bare.is_empty() && bare.chars().all(|c| matches!(c, '-' | '–' | '—' | '―' | '‒'));
    (is_dash && bare.chars().count() <= 3).then(|| of_cell(&text.replacen(bare, "0", 1)))?
}

/// The figures of running text, leaving out the tokens that are `taken` and numbers that name things.
pub fn in_text(tokens: &[Token], taken: impl Fn(usize) -> bool) -> Vec<Figure> {
    let mut figures: Vec<Figure> = Vec::new();
    for index in (0..tokens.len()).filter(|&index| tokens[index].kind == Kind::Number && !taken(index)) {
        let free_from = figures.last().map_or(0, |last| last.tokens.end);
        let Some(mut figure) = figure_at(tokens, index, false).filter(|_| index >= free_from) else { continue };
        figure.tokens.start = figure.tokens.start.max(free_from);
        if figure.mark != Mark::None || figure.exponent.is_some() || !is_name(tokens, index) {
            if let Some(last) = figures.last_mut() {
                share_range_unit(tokens, last, &figure);
            }
            figures.push(figure);
        }
    }
    figures
}

/// `H100`, `10-K`, `Note 7`, `(1)`, `4:30`, `800-555-0100`.
fn is_name(tokens: &[Token], index: usize) -> bool {
    let (before, after) = (tokens.back(index, 1), tokens.text(index + 1));
    let tied = |sign: usize| tokens.glued(sign) && tokens.glued(sign + 1);
    let after_word = tokens.glued(index)
        && (tokens.is(index.wrapping_sub(1), Kind::Word) || before == "/" && tokens[index].text.len() > 4);
    let after_hyphen = before == "-" && tied(index - 1) && tokens.is(index.wrapping_sub(2), Kind::Word);
    let before_letter =
        after == "-" && tied(index + 1) && tokens.is(index + 2, Kind::Word) && tokens.text(index + 2).len() == 1;
    let code = |sign: usize| matches!(tokens.text(sign), "-" | ":" | ".") && tied(sign) && tokens[index].text.len() > 2;
    let in_code = code(index + 1) && tokens.is(index + 2, Kind::Number) || index > 1 && code(index - 1);
    let clock = after == ":" && tied(index + 1) || before == ":" && tied(index - 1);
    let short = tokens[index].text.len() <= 2;
    let area_code = tokens[index].text.len() == 3 && tokens.text(index + 3) == "-";
    let footnote = (short || area_code) && matches!((before, after), ("(", ")") | ("[", "]"));
    let before_word = tokens.glued(index + 1) && tokens.is(index + 1, Kind::Word) && after.len() <= 2;
    let cited = words::REFERENCE.has(before) || before == "." && tokens.back(index, 2) == "no";
    let cited = cited && !tokens[index].text.contains(',') && !words::COUNTED.has(after);
    after_word || after_hyphen || before_letter || in_code || clock || footnote || before_word || cited
}

/// In "$1.2 to $1.5 billion" and "4 to 5%", the first figure takes the unit of the second.
fn share_range_unit(tokens: &[Token], first: &mut Figure, second: &Figure) {
    let between = tokens.back(first.tokens.start, 1) == "between";
    let link = tokens.text(first.tokens.end);
    let linked = matches!(link, "to" | "-" | "–") || link == "and" && between;
    if !linked || second.tokens.start != first.tokens.end + 1 || first.exponent.is_some() {
        return;
    }
    if first.mark == Mark::None && second.mark == Mark::Percent {
        first.mark = Mark::Percent;
    } else if first.mark == second.mark && first.printed < second.printed * 3.0 {
        first.exponent = second.exponent;
    }
}
