//! Standard financial measures, with their names, XBRL tags and formulas, from `data/measures.txt`.

use std::iter::Peekable;
use std::sync::LazyLock;

use crate::data_lines;

#[derive(Debug, Clone, PartialEq)]
pub struct Measure {
    pub name: &'static str,
    pub kind: MeasureKind,
    /// What people call it, starting with its name.
    pub phrases: Vec<&'static str>,
    /// US-GAAP and IFRS tags, best first.
    pub tags: Vec<&'static str>,
    /// How to work it out where a source does not state it.
    pub formula: Option<Formula>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum MeasureKind {
    Flow,
    /// A flow that some sources print as negative. Formulas mean its size.
    Outflow,
    Balance,
    PerShare,
    Shares,
    Percent,
    Ratio,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Formula {
    /// Another measure, by name.
    Measure(String),
    Number(f64),
    /// One of `+`, `-`, `*` and `/`.
    Apply(char, Box<Formula>, Box<Formula>),
}

impl Formula {
    /// Reads a formula that has spaces around its signs and brackets.
    pub fn parse(text: &str) -> Formula {
        sum(&mut text.split_whitespace().peekable())
    }
}

pub fn measures() -> &'static [Measure] {
    static MEASURES: LazyLock<Vec<Measure>> =
        LazyLock::new(|| data_lines(include_str!("../data/measures.txt")).filter_map(parse).collect());
    &MEASURES
}

pub fn measure(name: &str) -> Option<&'static Measure> {
    measures().iter().find(|measure| measure.name == name)
}

fn parse(line: &'static str) -> Option<Measure> {
    let mut fields = line.split('|').map(str::trim);
    let name = fields.next()?;
    let kind = match fields.next()? {
        "flow" => MeasureKind::Flow,
        "outflow" => MeasureKind::Outflow,
        "balance" => MeasureKind::Balance,
        "per-share" => MeasureKind::PerShare,
        "shares" => MeasureKind::Shares,
        "percent" => MeasureKind::Percent,
        "ratio" => MeasureKind::Ratio,
        _ => return None,
    };
    let others = fields.next()?.split(',').map(str::trim).filter(|phrase| !phrase.is_empty());
    let phrases = std::iter::once(name).chain(others).collect();
    let tags = fields.next()?.split_whitespace().collect();
    let formula = fields.next().map(Formula::parse);
    Some(Measure { name, kind, phrases, tags, formula })
}

type Words<'a> = Peekable<std::str::SplitWhitespace<'a>>;

fn sum(words: &mut Words) -> Formula {
    chain(words, ["+", "-"], |words| chain(words, ["*", "/"], operand))
}

fn chain(words: &mut Words, signs: [&str; 2], part: fn(&mut Words) -> Formula) -> Formula {
    let mut formula = part(words);
    while let Some(sign) = words.next_if(|word| signs.contains(word)).and_then(|word| word.chars().next()) {
        formula = Formula::Apply(sign, Box::new(formula), Box::new(part(words)));
    }
    formula
}

fn operand(words: &mut Words) -> Formula {
    if words.next_if_eq(&"(").is_some() {
        let inner = sum(words);
        words.next();
        return inner;
    }
    let name = std::iter::from_fn(|| words.next_if(|word| !["+", "-", "*", "/", ")"].contains(word)));
    let name = name.collect::<Vec<_>>().join(" ");
    name.parse().map_or(Formula::Measure(name), Formula::Number)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_defined(formula: &Formula) -> bool {
        match formula {
            Formula::Measure(name) => measure(name).is_some(),
            Formula::Number(_) => true,
            Formula::Apply(_, left, right) => is_defined(left) && is_defined(right),
        }
    }

    #[test]
    fn every_line_is_a_measure_whose_formula_names_known_measures() {
        for line in data_lines(include_str!("../data/measures.txt")) {
            let measure = parse(line).unwrap_or_else(|| panic!("unreadable: {line}"));
            assert!(measure.formula.as_ref().map_or(!measure.tags.is_empty(), is_defined), "{line}");
        }
    }
}
