//! Scales and currencies that a title or header states: "in thousands of dollars", "Sales ($m)".

use tieout_core::Unit;

use super::{currency, scale_power};

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Stated {
    /// The power of ten that figures are printed in: 3 for thousands.
    pub power: u8,
    pub unit: Unit,
}

impl Stated {
    /// This statement, with what it leaves open taken from a wider one.
    pub fn or(self, wider: &Stated) -> Stated {
        Stated {
            power: if self.power > 0 { self.power } else { wider.power },
            unit: if self.unit == Unit::None { wider.unit.clone() } else { self.unit },
        }
    }
}

/// The first scale and the first currency that a title, note or header states.
pub fn stated(text: &str) -> Stated {
    let words = words(text);
    let money =
        |index: usize| words.get(index).and_then(|word| currency(word).or_else(|| currency(&word.to_lowercase())));
    let code = (0..words.len()).find_map(money);
    let power = (0..words.len()).find_map(|index| {
        let word = words[index];
        let before = index.checked_sub(1).map_or("", |index| words[index]).to_lowercase();
        let after = words.get(index + 1).map_or("", |word| word).to_lowercase();
        let beside_money = index.checked_sub(1).and_then(money).or(money(index + 1)).is_some();
        let is_count = |word: &str| word.starts_with(|c: char| c.is_ascii_digit());
        // "Per million people" and "over 1 million" state no scale.
        if before == "per" || before == "a" || (is_count(&before) && before.len() != 4) {
            return None;
        }
        let set_apart = before == "in" || before == "(" || after == ")";
        match word {
            "000" | "000s" => Some(3).filter(|_| !is_count(&before) && (set_apart || beside_money || word == "000s")),
            "1,000" | "1,000s" | "1000s" => Some(3).filter(|_| before == "(" || before == "in" || word.ends_with('s')),
            // A short word may be a unit of its own, as in "Height (m)".
            _ if word.len() <= 3 && word != "bn" => scale_power(word).filter(|_| beside_money && !is_count(&after)),
            _ => scale_power(word).filter(|_| set_apart || beside_money || after.is_empty() || after == "of"),
        }
    });
    Stated { power: power.unwrap_or(0), unit: code.map_or(Unit::None, |code| Unit::Currency(code.into())) }
}

/// Words, numbers, brackets and currency signs, each on its own.
fn words(text: &str) -> Vec<&str> {
    let mut words = Vec::new();
    for chunk in text.split(|c: char| c.is_whitespace() || "_'’;:".contains(c)) {
        for piece in chunk.split_inclusive(['(', ')', '[', ']', '$', '€', '£', '¥', '₹']) {
            let (word, mark) = match piece.char_indices().last() {
                Some((at, '(' | '[')) => (&piece[..at], "("),
                Some((at, ')' | ']')) => (&piece[..at], ")"),
                Some((at, '$' | '€' | '£' | '¥' | '₹')) if currency(piece).is_none() => piece.split_at(at),
                _ => (piece, ""),
            };
            words.extend([word.trim_matches([',', '.']), mark].into_iter().filter(|word| !word.is_empty()));
        }
    }
    words
}
