//! Stated scales: "in millions, except per share data", "shares in thousands", "£m", "$000".

use super::figure::{currency_at, scale_letter, scale_word};
use super::tokens::{Kind, Token, Tokens, tokenize};

/// Scales are powers of ten.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Stated {
    pub amounts: Option<i32>,
    pub shares: Option<i32>,
    pub currency: Option<&'static str>,
}

impl Stated {
    pub fn has_scale(&self) -> bool {
        self.amounts.is_some() || self.shares.is_some()
    }

    pub fn or(self, other: Stated) -> Stated {
        Stated {
            amounts: self.amounts.or(other.amounts),
            shares: self.shares.or(other.shares),
            currency: self.currency.or(other.currency),
        }
    }

    /// The scale of a count of shares. No company has a trillion, so a count that long is printed in full.
    pub fn of_shares(&self, printed: f64) -> Option<i32> {
        self.shares.or(self.amounts.filter(|&power| printed.abs() * 10f64.powi(power) < 1e11))
    }

    pub fn read(text: &str) -> Stated {
        let lower = text.to_ascii_lowercase();
        let tokens = tokenize(&lower);
        let mut stated = Stated::default();
        let mut from = 0;
        for index in 0..tokens.len() {
            let Some(power) = power_at(&tokens, index) else { continue };
            let opening = (from..index).rev().find(|&at| matches!(tokens.text(at), "(" | ";" | "except"));
            let subject = &tokens[opening.unwrap_or(from).max(index.saturating_sub(9))..index];
            let of_shares = tokens.text(index + 1) == "of" && tokens.text(index + 2) == "shares";
            let names = |word: &str| subject.iter().any(|token| token.text == word);
            let shares = of_shares || names_shares(subject);
            if shares {
                stated.shares.get_or_insert(power);
            }
            if !shares || names("and") && !names("except") && from == 0 {
                stated.amounts.get_or_insert(power);
            }
            let mut nearby = index.saturating_sub(5)..tokens.len().min(index + 7);
            stated.currency = stated.currency.or_else(|| nearby.find_map(|at| currency_named(&tokens, at)));
            from = index + 1;
        }
        let except = tokens.iter().position(|token| token.text == "except");
        if stated.amounts.is_some() && except.is_some_and(|at| names_shares(&tokens[at..tokens.len().min(at + 12)])) {
            stated.shares.get_or_insert(0);
        }
        stated
    }
}

/// Whether the words speak of share counts, and not just of amounts per share.
fn names_shares(tokens: &[Token]) -> bool {
    (0..tokens.len()).any(|index| {
        let per = (1..=3).any(|distance| tokens.back(index, distance) == "per");
        match tokens.text(index) {
            "shares" => tokens.back(index, 1) != "/" && tokens.back(index, 1) != "per",
            "share" => !per && !matches!(tokens.text(index + 1), "-" | "price" | "prices" | "based" | "repurchases"),
            _ => false,
        }
    })
}

fn power_at(tokens: &[Token], index: usize) -> Option<i32> {
    let (word, before) = (tokens.text(index), tokens.back(index, 1));
    let after_currency = currency_at(tokens, index.wrapping_sub(1)).is_some();
    let after_number = tokens.is(index.wrapping_sub(1), Kind::Number);
    if word == "000" {
        let marked = after_currency || matches!(before, "'" | "’" | "(" | "in") || tokens.text(index + 1) == "s";
        return marked.then_some(3);
    }
    if let Some(power) = scale_letter(word) {
        return after_currency.then_some(power);
    }
    let opens =
        after_currency || matches!(before, "in" | "(" | "" | "dollars" | "," | "–" | "-") || before.ends_with("in");
    let closes = word.ends_with('s') && matches!(tokens.text(index + 1), ")" | "") && before != "of";
    let is_count = tokens.text(index + 1) == "of" && !(index + 2..index + 7).any(|at| names_unit(tokens, at));
    scale_word(word).filter(|_| (opens || closes) && (!after_number || word.ends_with('s')) && !is_count)
}

fn names_unit(tokens: &[Token], index: usize) -> bool {
    currency_named(tokens, index).is_some() || matches!(tokens.text(index), "shares" | "units" | ")")
}

fn currency_named(tokens: &[Token], index: usize) -> Option<&'static str> {
    match (tokens.back(index, 1), tokens.text(index)) {
        ("canadian", "dollars") => Some("CAD"),
        ("australian", "dollars") => Some("AUD"),
        (_, "dollars" | "dollar") => Some("USD"),
        (_, "euros" | "euro") => Some("EUR"),
        (_, "sterling") => Some("GBP"),
        (_, "yen") => Some("JPY"),
        _ => currency_at(tokens, index).map(|(code, _)| code),
    }
}

/// Whether the text says nothing but its scale and whether it was audited.
pub fn is_only_statement(text: &str) -> bool {
    let lower = text.to_ascii_lowercase();
    let bare = lower.trim_matches(['(', ')', ' ', '.']);
    let opens =
        ["in ", "dollars ", "amounts ", "$", "€", "£", "millions", "thousands", "shares in", "all ", "unaudited"];
    let bracketed = lower.starts_with('(') && lower.ends_with(')');
    matches!(bare, "unaudited" | "audited")
        || bracketed && bare.starts_with("unaudited") && !bare.contains(char::is_numeric)
        || text.len() < 200
            && (bracketed || opens.iter().any(|open| bare.starts_with(open)))
            && Stated::read(text).has_scale()
}
