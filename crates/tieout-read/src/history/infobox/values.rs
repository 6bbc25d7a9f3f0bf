//! What an infobox's values hold: figures with words around them, and several figures in one.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value as Json;
use tieout_core::Unit;

use super::records::{Content, Record};
use crate::cell;

/// What a role holds while nobody holds it.
const PLACEHOLDERS: [&str; 5] = ["vacant", "tbd", "tba", "tbc", "none"];
/// A field with this word and a value such as `150/165 (217 draws)` counts wins, then losses.
const RECORD: &str = "record";

pub(super) fn pattern(text: &str) -> Regex {
    Regex::new(text).expect("a valid pattern")
}

/// A value as text, without the markup that exports leave in. `None` if it says nothing.
pub(super) fn text(value: &Json) -> Option<String> {
    let written = match value {
        Json::Null => return None,
        Json::String(text) => text.clone(),
        Json::Array(items) => items.iter().filter_map(text).collect::<Vec<_>>().join(", "),
        other => other.to_string(),
    };
    let plain = written.replace("&ndash;", "–").replace("&ndash", "–").replace("&nbsp;", " ").replace("&amp;", "&");
    let plain = cell::clean(&plain.replace("'''", "").replace("''", "")).trim().to_string();
    let is_blank = cell::is_missing(&plain) || PLACEHOLDERS.contains(&plain.to_lowercase().as_str());
    (!is_blank).then_some(plain)
}

/// The figure that a text starts with: `$2.8 billion`, `78th`, `339 (2006)`, `81.4% of GDP`.
pub(crate) fn leading_number(text: &str) -> Option<(f64, Unit)> {
    static FIGURE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(concat!(
            r"^[~≈<>+ ]*(?<sign>[-−–]?) ?(?:US|[A-Z]{1,2}\b)?(?<mark>[$€£¥₹]|[A-Z]{3} )? ?(?<minus>[-−]?)",
            r"(?<digits>\d+(?:,\d{2,3})*(?:\.\d+)?|\.\d+) ?(?<scale>%|(?i:thousand|million|billion|trillion|bn\b))?(?<rest>.*)$"
        ))
    });
    let found = FIGURE.captures(text)?;
    let part = |name: &str| found.name(name).map_or("", |part| part.as_str());
    let mut rest = part("rest").chars();
    // `3/49`, `1964-4-9` and `1996, 1997` are not one figure.
    let goes_on = rest.next().is_some_and(|c| "/-–:,.".contains(c))
        && rest.as_str().trim_start().starts_with(|c: char| c.is_ascii_digit());
    let is_code = text.starts_with(char::is_alphabetic) && part("mark").is_empty();
    let currency = cell::currency(part("mark").trim());
    if goes_on || is_code || currency.is_none() && !part("mark").is_empty() {
        return None;
    }
    let (power, unit) = match (part("scale"), currency) {
        ("%", _) => (-2, Unit::Percent),
        (word, code) => (
            cell::scale_power(&word.to_lowercase()).map_or(0, i32::from),
            code.map_or(Unit::None, |code| Unit::Currency(code.into())),
        ),
    };
    let sign = if part("sign").is_empty() && part("minus").is_empty() { "" } else { "-" };
    Some((
        format!("{sign}{}e{power}", part("digits").replace(',', ""))
            .parse()
            .ok()
            .filter(|number: &f64| number.is_finite())?,
        unit,
    ))
}

/// Adds a field to a record, as several columns if it holds several figures.
pub(super) fn add(record: &mut Record, column: &str, field: &str, value: &Json) {
    if let Json::Object(inner) = value {
        return inner
            .iter()
            .for_each(|(name, value)| add(record, &format!("{column} {name}"), &format!("{field} {name}"), value));
    }
    if let Some(number) = value.as_f64() {
        return record.number(column, field, number);
    }
    let Some(written) = text(value) else { return };
    let (names, parts): (Vec<&str>, Vec<&str>) = (column.split('/').collect(), written.split('/').collect());
    if names.len() > 1 && names.len() == parts.len() {
        for (name, part) in names.into_iter().zip(parts).filter(|(_, part)| !cell::is_missing(part)) {
            record.put(name, field, Content::Written(part.trim().into()));
        }
    } else if !(column.to_lowercase().contains(RECORD) && add_results(record, column, field, &written)) {
        record.put(column, field, Content::Written(written));
    }
}

/// `150/165 (217 draws, 1 tie)`.
fn add_results(record: &mut Record, column: &str, field: &str, written: &str) -> bool {
    static SCORE: LazyLock<Regex> = LazyLock::new(|| pattern(r"^([\d,]*\d) ?[/–-] ?([\d,]*\d)(.*)$"));
    static OTHER: LazyLock<Regex> = LazyLock::new(|| pattern(r"(\d+) ([a-z][a-z ]*[a-z])"));
    let Some(score) = SCORE.captures(written) else { return false };
    let count = |digits: &str| digits.replace(',', "").parse::<f64>().unwrap_or(0.0);
    let mut parts = vec![("wins".to_string(), count(&score[1])), ("losses".to_string(), count(&score[2]))];
    parts.extend(
        OTHER.captures_iter(&score[3]).map(|other| (format!("{}s", other[2].trim_end_matches('s')), count(&other[1]))),
    );
    let (wins, matches) = (parts[0].1, parts.iter().map(|(_, count)| count).sum::<f64>());
    for (name, count) in parts.into_iter().chain([("matches".to_string(), matches)]) {
        record.number(&format!("{column} {name}"), field, count);
    }
    if matches > 0.0 {
        record.put(&format!("{column} win percentage"), field, Content::Number(wins / matches, Unit::Percent));
    }
    true
}
