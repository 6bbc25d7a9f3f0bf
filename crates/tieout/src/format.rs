//! Writes values as people do.

use tieout_core::{Outcome, Unit, Value};

pub const MOST_LISTED: usize = 25;
const SYMBOLS: [(&str, &str); 5] = [("USD", "$"), ("EUR", "€"), ("GBP", "£"), ("JPY", "¥"), ("INR", "₹")];
const SCALES: [(f64, &str); 3] = [(1e12, " trillion"), (1e9, " billion"), (1e6, " million")];

/// A result with what its numbers count.
#[derive(Debug, Clone)]
pub struct Printed {
    pub outcome: Outcome,
    pub unit: Unit,
    pub scale: f64,
}

impl Printed {
    pub fn rows(&self) -> Vec<Vec<String>> {
        self.outcome.rows.iter().map(|row| self.row(row)).collect()
    }

    /// The whole result on one line.
    pub fn text(&self) -> String {
        let joined = |between: &str| self.outcome.rows.iter().map(|row| self.row(row).join(between)).collect();
        match self.outcome.columns.len() {
            _ if self.outcome.is_blank() => "none".into(),
            1 => listed(joined(""), ", ", MOST_LISTED),
            _ if self.outcome.is_series() => listed(joined(": "), "; ", MOST_LISTED),
            _ => listed(joined(", "), "; ", MOST_LISTED),
        }
    }

    /// The unit is that of a lone value, or of a value beside its label. In a wider row it is not known whose it is.
    fn row(&self, row: &[Value]) -> Vec<String> {
        let cell = |(column, value): (usize, &Value)| match value {
            Value::Number(value) if column + 1 == row.len() && row.len() <= 2 => number(*value, &self.unit, self.scale),
            Value::Number(value) if column == 0 && value.fract() == 0.0 => value.to_string(),
            Value::Number(value) => number(*value, &Unit::None, 1.0),
            Value::Bool(truth) => if *truth { "yes" } else { "no" }.into(),
            Value::Time(time) => time.to_string(),
            other => other.to_string(),
        };
        row.iter().enumerate().map(cell).collect()
    }
}

pub fn listed(items: Vec<String>, between: &str, most: usize) -> String {
    match items.len().checked_sub(most) {
        Some(more @ 1..) => format!("{} and {} more", items[..most].join(between), count(more as u64)),
        _ => items.join(between),
    }
}

pub fn count(count: u64) -> String {
    grouped(&count.to_string())
}

fn number(value: f64, unit: &Unit, scale: f64) -> String {
    let sign = if value < 0.0 { "-" } else { "" };
    let size = value.abs();
    let (divisor, word) = SCALES.into_iter().find(|(step, _)| scale >= *step && size >= *step).unwrap_or((1.0, ""));
    match unit {
        Unit::Percent => format!("{sign}{}%", rounded(size * 100.0, 1, 2)),
        Unit::Currency(code) => {
            let symbol = SYMBOLS.iter().find(|(known, _)| known == &&**code);
            let symbol = symbol.map_or_else(|| format!("{code} "), |(_, symbol)| symbol.to_string());
            let amount = if word.is_empty() { money(size) } else { rounded(size / divisor, 3, 0) };
            format!("{sign}{symbol}{amount}{word}")
        }
        // It may be a year.
        Unit::None if size < 1e4 && size.fract() == 0.0 => format!("{sign}{size}"),
        Unit::None => format!("{sign}{}{word}", rounded(size / divisor, 2, 4)),
        Unit::Other(name) => format!("{sign}{}{word} {name}", rounded(size / divisor, 2, 4)),
    }
}

fn money(size: f64) -> String {
    if size.fract() == 0.0 || size < 0.1 { rounded(size, 2, 2) } else { grouped(&format!("{size:.2}")) }
}

/// With so many decimal places, or more if needed to show so many digits, and no zeros at the end.
fn rounded(size: f64, places: i32, digits: i32) -> String {
    let needed = if size > 0.0 { digits - 1 - size.log10().floor() as i32 } else { 0 };
    let text = format!("{size:.*}", needed.clamp(places, 12) as usize);
    grouped(text.trim_end_matches('0').trim_end_matches('.'))
}

fn grouped(digits: &str) -> String {
    let mut text = digits.to_string();
    let mut at = digits.find('.').unwrap_or(digits.len());
    while at > 3 {
        at -= 3;
        text.insert(at, ',');
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_print_as_people_write_them() {
        let currency = |code: &str| Unit::Currency(code.into());
        for (value, unit, scale, text) in [
            (1234.5, currency("USD"), 1.0, "$1,234.50"),
            (-1200.0, currency("EUR"), 1.0, "-€1,200"),
            (0.0, currency("USD"), 1.0, "$0"),
            (0.0042, currency("CHF"), 1.0, "CHF 0.0042"),
            (383_285e6, currency("USD"), 1e6, "$383,285 million"),
            (1_234_000.0, currency("USD"), 1e3, "$1,234,000"),
            (0.1872, Unit::Percent, 1.0, "18.7%"),
            (0.00042, Unit::Percent, 1.0, "0.042%"),
            (1.0, Unit::Percent, 1.0, "100%"),
            (2014.0, Unit::None, 1.0, "2014"),
            (20140.0, Unit::None, 1.0, "20,140"),
            (2.0 / 3.0, Unit::None, 1.0, "0.6667"),
            (15.5e6, Unit::Other("shares".into()), 1e6, "15.5 million shares"),
        ] {
            assert_eq!(number(value, &unit, scale), text);
        }
    }
}
