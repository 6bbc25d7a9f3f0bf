//! Cleans the labels of published tables: leading dots, footnote marks, and the colons of headings.

use rustc_hash::FxHashSet;
use tieout_core::Value;

use super::draft::Row;
use super::frame::{Field, Frame};
use crate::cell;

pub(super) fn clean(frame: &mut Frame, rows: &mut [Row], notes: &[String]) {
    for field in frame.fields.iter_mut().take(4).filter(|field| field.is_text()) {
        undot(field, rows);
        if field.is_heading {
            rewrite(field, |text| cell::without_footnote(text.trim_end_matches(':')));
        } else if !notes.is_empty() {
            rewrite(field, |text| without_raised_digit(cell::without_footnote(text), notes));
        }
    }
    unscale_per_share(frame);
}

/// The Census Bureau indents with dots: ".Alabama".
fn undot(field: &mut Field, rows: &mut [Row]) {
    let dots = |value: &Value| {
        let (text, name) = value.as_text().map(|text| (text, text.trim_start_matches('.')))?;
        (name.len() < text.len() && name.starts_with(char::is_uppercase)).then(|| text.len() - name.len())
    };
    if field.values.iter().filter_map(dots).count() * 3 > field.values.len().max(6) {
        for (value, row) in field.values.iter_mut().zip(rows) {
            if let Some(dots) = dots(value) {
                row.indent = row.indent.saturating_add(dots.min(9) as u8);
                *value = value.to_string()[dots..].into();
            }
        }
    }
}

/// "Alabama2", where a note starts with 2.
fn without_raised_digit<'a>(text: &'a str, notes: &[String]) -> &'a str {
    let name = text.strip_suffix(|c: char| c.is_ascii_digit());
    let is_marked = |name: &&str| {
        let is_its_note =
            |note: &String| note.strip_prefix(&text[name.len()..]).is_some_and(|r| !r.starts_with(char::is_numeric));
        name.len() > 3 && name.ends_with(char::is_lowercase) && notes.iter().any(is_its_note)
    };
    name.filter(is_marked).unwrap_or(text)
}

/// Shortens the texts of a column, unless the marks are what tells most of them apart.
fn rewrite(field: &mut Field, shorten: impl Fn(&str) -> &str) {
    let distinct: FxHashSet<&str> = field.values.iter().filter_map(Value::as_text).collect();
    if distinct.iter().map(|text| shorten(text)).collect::<FxHashSet<_>>().len() * 3 < distinct.len() * 2 {
        return;
    }
    for value in &mut field.values {
        if let Some(shorter) = value.as_text().and_then(|text| Some(shorten(text)).filter(|s| s.len() < text.len())) {
            *value = shorter.into();
        }
    }
}

/// "In millions" never covers a line of amounts per share.
fn unscale_per_share(frame: &mut Frame) {
    if frame.fields.iter().all(|field| field.power == 0) {
        return;
    }
    let is_per_share = |value: &Value| {
        let words = value.as_text().map(tieout_core::header_words).unwrap_or_default();
        words.iter().any(|word| word == "eps")
            || (words.windows(2).any(|pair| pair == ["per", "share"]) && words[0] != "shares")
    };
    let labels: Vec<&Field> = frame.fields.iter().take(3).filter(|field| field.is_text()).collect();
    let rows: Vec<usize> =
        (0..frame.rows()).filter(|&row| labels.iter().any(|f| is_per_share(&f.values[row]))).collect();
    for field in frame.fields.iter_mut().filter(|field| field.power > 0) {
        for &row in &rows {
            let printed = field.values[row].as_number().map(|number| number / 10f64.powi(field.power));
            field.values[row] = printed.into();
        }
    }
}
