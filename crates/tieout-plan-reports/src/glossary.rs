//! The standard measures, with the row labels and formulas that `data/glossary.txt` adds for reports.

use std::sync::LazyLock;

pub use tieout_lang::MeasureKind as Kind;
use tieout_lang::{Formula, data_lines, measures, stem};

use crate::index::words::plain_words;

/// A position in [`glossary`].
pub type MeasureId = usize;

/// A standard measure, such as revenue or the current ratio.
#[derive(Debug)]
pub struct Measure {
    pub name: &'static str,
    pub kind: Kind,
    /// The name and its alternatives, as written.
    pub names: Vec<&'static str>,
    /// The stems of each name.
    pub(crate) spellings: Vec<Vec<String>>,
    /// The stems of each row label, with `*` for any words.
    pub(crate) rows: Vec<Vec<String>>,
    pub(crate) tags: Vec<&'static str>,
    pub(crate) formulas: Vec<Formula>,
}

pub fn glossary() -> &'static [Measure] {
    static GLOSSARY: LazyLock<Vec<Measure>> = LazyLock::new(|| extended(include_str!("../data/glossary.txt")));
    &GLOSSARY
}

pub(crate) fn measure_named(name: &str) -> Option<MeasureId> {
    glossary().iter().position(|measure| measure.name == name)
}

fn stems(phrase: &str) -> Vec<String> {
    let part = |part: &str| plain_words(part).iter().map(|word| stem(word)).collect::<Vec<_>>();
    phrase.split('*').map(part).collect::<Vec<_>>().join(&"*".to_string())
}

fn extended(text: &'static str) -> Vec<Measure> {
    let new = |name, kind, names, tags| {
        let (spellings, rows, formulas) = Default::default();
        Measure { name, kind, names, spellings, rows, tags, formulas }
    };
    let mut all: Vec<Measure> =
        measures().iter().map(|known| new(known.name, known.kind, known.phrases.clone(), known.tags.clone())).collect();
    let mut at = 0;
    for line in data_lines(text) {
        match (line.split_once(' '), line.split_once(": ")) {
            (Some(("also", names)), _) => all[at].names.extend(names.split(", ")),
            (Some(("not", names)), _) => all[at].names.retain(|name| !names.split(", ").any(|other| other == *name)),
            (Some(("rows", rows)), _) => all[at].rows.extend(rows.split(", ").map(stems)),
            (Some(("tags", tags)), _) => all[at].tags.extend(tags.split(", ")),
            (Some(("formula", text)), _) => all[at].formulas.push(Formula::parse(text)),
            (_, Some((name, kind))) => {
                at = all.len();
                all.push(new(name, kind_named(kind), vec![name], Vec::new()));
            }
            _ => at = all.iter().position(|measure| measure.name == line).expect("an entry names a standard measure"),
        }
    }
    all.iter_mut().zip(measures()).for_each(|(measure, known)| measure.formulas.extend(known.formula.clone()));
    all.iter_mut().for_each(|measure| measure.spellings = measure.names.iter().map(|name| stems(name)).collect());
    all
}

fn kind_named(name: &str) -> Kind {
    match name {
        "flow" => Kind::Flow,
        "balance" => Kind::Balance,
        "percent" => Kind::Percent,
        _ => Kind::Ratio,
    }
}

impl Measure {
    /// Whether a row with these stems is this measure.
    pub(crate) fn labels(&self, label: &[&str]) -> bool {
        self.spellings.iter().chain(&self.rows).any(|pattern| fits(pattern, label))
    }
}

fn fits(pattern: &[String], label: &[&str]) -> bool {
    match pattern.split_first() {
        None => label.is_empty(),
        Some((first, rest)) if first == "*" => (0..=label.len()).any(|skipped| fits(rest, &label[skipped..])),
        Some((first, rest)) => label.first().is_some_and(|word| word == first) && fits(rest, &label[1..]),
    }
}

pub(crate) fn in_words(formula: &Formula) -> String {
    let operand = |part: &Formula| match part {
        Formula::Apply(..) => format!("({})", in_words(part)),
        _ => in_words(part),
    };
    match formula {
        Formula::Measure(name) => name.clone(),
        Formula::Number(number) => number.to_string(),
        Formula::Apply(sign, left, right) => format!("{} {sign} {}", operand(left), operand(right)),
    }
}
