//! Finds the constants of a model's SQL that come from neither the question, the data nor a unit.

use std::sync::LazyLock;

use regex::Regex;
use tieout_core::{Catalog, Column, Outcome, Value};
use tieout_lang::{numbers, times, tokens, words};

/// Months, quarters, weeks, days, hours and seconds in a longer period, and bytes in a kibibyte.
const CONVERSIONS: [f64; 11] = [4.0, 7.0, 12.0, 24.0, 52.0, 60.0, 365.0, 365.25, 1024.0, 3600.0, 86400.0];
/// Functions whose later arguments are positions, lengths or places.
const POSITIONAL: [&str; 12] = [
    "round",
    "trunc",
    "substr",
    "substring",
    "split_part",
    "left",
    "right",
    "lag",
    "lead",
    "ntile",
    "decimal",
    "numeric",
];

/// Words, quoted names, texts, numbers and signs, without comments.
fn lexemes(sql: &str) -> Vec<&str> {
    static LEXEME: LazyLock<Regex> = LazyLock::new(|| {
        let pattern =
            r#"(?s)--[^\n]*|/\*.*?\*/|'(?:[^']|'')*'|"(?:[^"]|"")*"|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|\w+|\S"#;
        Regex::new(pattern).expect("a valid pattern")
    });
    let all = LEXEME.find_iter(sql).map(|lexeme| lexeme.as_str());
    all.filter(|lexeme| !lexeme.starts_with("--") && !lexeme.starts_with("/*")).collect()
}

fn number(lexeme: &str) -> Option<f64> {
    let digits = lexeme.trim_matches('\'');
    digits.parse().ok().filter(|_| digits.contains(|c: char| c.is_ascii_digit()))
}

/// The numbers that a text mentions, in each way that SQL might write them.
pub fn mentioned(text: &str) -> Vec<f64> {
    let tokens = tokens(text);
    let written = numbers(&tokens).into_iter().flat_map(|n| [n.value, n.value / n.scale, n.value / 100.0]);
    let parts = times(&tokens).into_iter().flat_map(|time| {
        [time.year.map(f64::from), time.quarter.map(f64::from), time.month.map(f64::from), time.day.map(f64::from)]
    });
    written.chain(parts.flatten()).chain(tokens.iter().filter_map(|token| token.number())).map(f64::abs).collect()
}

pub fn is_among(number: f64, known: &[f64]) -> bool {
    known.iter().any(|known| (known - number.abs()).abs() <= 1e-9 * known)
}

/// Whether a number converts between units or scales.
pub fn is_conversion(number: f64) -> bool {
    number == 0.0
        || (number.abs().log10() - number.abs().log10().round()).abs() < 1e-12
        || CONVERSIONS.contains(&number)
}

/// A note for each constant that nothing accounts for. `asked` is the text of the questions and the glossary.
pub fn notes(sql: &str, outcome: &Outcome, asked: &str, catalog: &Catalog) -> Vec<String> {
    let lexemes = lexemes(sql);
    let is_named = |name: &str| lexemes.iter().any(|lexeme| lexeme.trim_matches('"').eq_ignore_ascii_case(name));
    let tables = catalog.tables.iter().filter(|table| is_named(&table.name));
    let columns: Vec<&Column> =
        tables.flat_map(|table| &table.columns).filter(|column| is_named(&column.name)).collect();
    let known = mentioned(asked);
    let mut notes: Vec<String> = Vec::new();
    for (at, lexeme) in lexemes.iter().enumerate() {
        let note = match number(lexeme) {
            Some(number) => number_note(number, use_of(&lexemes, at), &known, &columns),
            None => label_note(lexeme, outcome, asked, catalog),
        };
        notes.extend(note.filter(|note| !notes.contains(note)));
    }
    notes
}

#[derive(Debug, Clone, Copy, PartialEq)]
enum Use {
    /// A limit, a position or a number of places.
    Shape,
    Compared,
    /// A multiplier or a divisor.
    Factor,
    Other,
}

fn use_of(lexemes: &[&str], at: usize) -> Use {
    let word =
        |index: Option<usize>| index.and_then(|index| lexemes.get(index)).map_or(String::new(), |w| w.to_lowercase());
    let start =
        if word(at.checked_sub(1)) == "-" && word(at.checked_sub(2)).contains(['=', '<', '>']) { at - 1 } else { at };
    let (before, after) = (word(start.checked_sub(1)), word(Some(at + 1)));
    let mut depth = 0;
    let opening = (0..at).rev().find(|&index| {
        depth += i32::from(lexemes[index] == ")") - i32::from(lexemes[index] == "(");
        depth < 0
    });
    let function = word(opening.and_then(|opening| opening.checked_sub(1)));
    let list_start = (0..at).rev().find(|&index| lexemes[index] != "," && number(lexemes[index]).is_none());
    match (before.as_str(), after.as_str()) {
        ("*" | "/", _) | (_, "*" | "/") => Use::Factor,
        ("limit" | "offset" | "interval", _) | (_, "preceding" | "following") => Use::Shape,
        ("," | "(", _) if POSITIONAL.contains(&function.as_str()) && (before == "," || after != ",") => Use::Shape,
        _ if word(list_start) == "by" => Use::Shape,
        ("," | "(", _) if function == "in" => Use::Compared,
        ("=" | "<" | ">" | "between" | "and" | "when", _) => Use::Compared,
        _ => Use::Other,
    }
}

fn number_note(number: f64, used: Use, known: &[f64], columns: &[&Column]) -> Option<String> {
    let is_held = || columns.iter().any(|column| holds(column, number));
    let is_accounted_for = match used {
        Use::Shape => true,
        // "10% more" is a factor of 1.1.
        Use::Factor => is_conversion(number) || is_among(number - 1.0, known),
        Use::Compared => is_held(),
        Use::Other => false,
    };
    if is_accounted_for || number == 0.0 || number == 1.0 || is_among(number, known) {
        return None;
    }
    Some(if is_held() {
        format!("The model typed the figure {number} into its SQL, so the evidence does not cover it")
    } else {
        format!("The model's SQL has the constant {number}, which is not from the question, the data or a unit")
    })
}

/// Whether the number is a value of the column, or a year that its dates span. A sampled key may hold any.
fn holds(column: &Column, number: f64) -> bool {
    use chrono::Datelike;
    let profile = &column.profile;
    let year = |value: &Value| value.as_date().map(|date| f64::from(date.year()));
    let spans = |ends: Option<(f64, f64)>| ends.is_some_and(|(first, last)| (first..=last).contains(&number));
    let is_equal =
        |value: &Value| value.as_number().map(f64::abs).or_else(|| value.as_text()?.parse().ok()) == Some(number);
    profile.values.iter().any(|(value, _)| is_equal(value))
        || spans(year(&profile.min).zip(year(&profile.max)))
        || !profile.complete
            && column.role != tieout_core::Role::Measure
            && spans(profile.min.as_number().zip(profile.max.as_number()))
}

/// A note for a text of the SQL that came out as the answer, though neither the question nor the data has it.
fn label_note(lexeme: &str, outcome: &Outcome, asked: &str, catalog: &Catalog) -> Option<String> {
    let label = lexeme.strip_prefix('\'')?.strip_suffix('\'')?.replace("''", "'");
    let is_label = |value: &Value| value.as_text() == Some(&label);
    if !outcome.rows.iter().flatten().any(is_label) {
        return None;
    }
    let known = words(&format!("yes no {asked}"));
    let is_in =
        |column: &Column| column.name == label || column.profile.values.iter().any(|(value, _)| is_label(value));
    let is_known = words(&label).iter().all(|word| known.contains(word))
        || catalog.tables.iter().flat_map(|table| &table.columns).any(is_in);
    (!is_known).then(|| format!("The label {lexeme} is the model's own: it is not from the question or the data"))
}

/// Whether the SQL multiplies by 100, as one does to turn a fraction into a percentage.
pub fn multiplies_by_hundred(sql: &str) -> bool {
    let is_hundred = |lexeme: &str| number(lexeme) == Some(100.0);
    lexemes(sql).windows(2).any(|pair| pair.contains(&"*") && pair.iter().any(|lexeme| is_hundred(lexeme)))
}

/// Whether the SQL only picks, adds and averages, so that its result has the unit of its cells.
pub fn keeps_unit(sql: &str) -> bool {
    let changes = ["/", "*", "count", "power", "corr", "var", "var_pop", "var_samp", "rank", "row_number"];
    !lexemes(sql).iter().any(|lexeme| changes.contains(&lexeme.to_lowercase().as_str()))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::prompts::PRACTICE;

    #[test]
    fn only_unexplained_constants_are_noted() {
        let asked = "top three in March if prices rise 10%, over 1.5 million?";
        let noted = |sql: &str| notes(sql, &Outcome::default(), asked, &PRACTICE.catalog());
        for sql in [
            "SELECT ROUND(SUM(amount) * 1.1 / 12, 2) FROM orders WHERE year IN (2023, 2024) GROUP BY 1, 2 LIMIT 5",
            "SELECT amount / 1e6 -- 77\nFROM orders WHERE amount > 1500000 AND \"q4 55\" = 3 AND region = 'A 9'",
        ] {
            assert_eq!(noted(sql), [""; 0], "{sql}");
        }
        for (sql, part) in [
            ("SELECT SUM(amount) * 1.37 FROM orders", "constant 1.37"),
            ("SELECT SUM(amount) + 1000 FROM orders", "constant 1000"),
            ("SELECT SUM(amount) * CAST('8.5' AS DOUBLE) FROM orders", "constant 8.5"),
            ("SELECT COUNT(*) FROM orders WHERE amount > 55", "constant 55"),
            ("SELECT MIN(amount) / 75 FROM orders", "typed the figure 75"),
        ] {
            assert!(matches!(noted(sql).as_slice(), [note] if note.contains(part)), "{sql}: {:?}", noted(sql));
        }
    }
}
