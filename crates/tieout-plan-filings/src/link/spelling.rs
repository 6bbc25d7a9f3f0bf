//! Spells out abbreviations and years of two digits.

use std::sync::LazyLock;

use tieout_lang::{Token, month_number, stem};

use super::words::entries;

/// The words of each short form, and of its full one.
static ABBREVIATIONS: LazyLock<Vec<(Vec<&str>, Vec<&str>)>> = LazyLock::new(|| {
    let forms = entries(include_str!("../../data/abbreviations.txt"));
    let words = |phrase: &'static str| phrase.split(' ').collect();
    forms.flat_map(|(full, shorts)| shorts.into_iter().map(move |short| (words(short), words(full)))).collect()
});

pub fn tokens(question: &str) -> Vec<Token> {
    let mut tokens = tieout_lang::tokens(question);
    for at in 0..tokens.len() {
        let is_here = |short: &[&str]| {
            tokens[at..].iter().map(|token| token.text.as_str()).take(short.len()).eq(short.iter().copied())
        };
        let full = ABBREVIATIONS.iter().find(|(short, _)| !tokens[at].upper && is_here(short));
        for (token, word) in tokens[at..].iter_mut().zip(full.iter().flat_map(|(_, full)| full)) {
            (token.text, token.stem) = (word.to_string(), stem(word));
        }
        if is_short_year(&tokens, at) {
            tokens[at].text.insert_str(0, "20");
        }
    }
    tokens
}

/// The "09" of "Q2 09", "in 09" and "2007-09", but not of "12/31/09" or "2009-09-30".
fn is_short_year(tokens: &[Token], at: usize) -> bool {
    let text = |step: isize| at.checked_add_signed(step).and_then(|at| tokens.get(at)).map_or("", |t| t.text.as_str());
    let is_number = |step: isize| text(step).starts_with(|c: char| c.is_ascii_digit());
    let Some(year) = text(0).parse::<u8>().ok().filter(|_| text(0).len() == 2) else { return false };
    let is_in_date = [text(-1), text(1)].contains(&"/")
        || text(-1) == "-" && (text(1) == "-" || text(-3) == "-")
        || text(1) == "-" && text(3) == "-"
        || month_number(text(-1)).is_some() && (is_number(1) || text(1) == "," && is_number(2))
        || month_number(text(1)).is_some();
    let start = text(-2).parse::<u16>().ok().filter(|start| text(-1) == "-" && (2000..2060).contains(start));
    let is_year = match start {
        Some(start) => (1..=5).contains(&(i32::from(year) + 2000 - i32::from(start))),
        None => year < 10 || text(-1) == "'" || matches!(text(-2), "q" | "h") && is_number(-1) && year < 40,
    };
    is_year && !is_in_date
}
