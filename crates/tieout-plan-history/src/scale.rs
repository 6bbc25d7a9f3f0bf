//! Labels that have an order: letter grades, and words such as low, medium and high.

use std::cmp::Reverse;

use tieout_core::{Column, Value};
use tieout_lang::data_lines;

/// A key that sorts letter grades from best to worst: AAA, AA+, AA, A-, B+.
pub(crate) fn grade(value: &Value) -> Option<(u8, Reverse<usize>, u8)> {
    let text = value.as_text()?;
    let letters = text.trim_end_matches(['+', '-']).as_bytes();
    let first = *letters
        .first()
        .filter(|first| (b'A'..=b'F').contains(first) && letters.iter().all(|letter| letter == *first))?;
    Some((first, Reverse(letters.len()), 1 + u8::from(text.ends_with('-')) - u8::from(text.ends_with('+'))))
}

/// A column's labels from the lowest to the highest, or none if they have no known order.
pub(crate) fn of(column: &Column) -> Vec<Value> {
    let mut labels: Vec<Value> = column.profile.values.iter().map(|(value, _)| value.clone()).collect();
    if labels.len() < 2 || (labels.len() as u64) < column.profile.distinct {
        return Vec::new();
    }
    // A few labels such as "NR" may stand outside the grades.
    if labels.iter().filter_map(grade).count() * 4 >= labels.len() * 3 {
        labels.retain(|label| grade(label).is_some());
        labels.sort_by_key(|label| Reverse(grade(label)));
        return labels;
    }
    let step =
        |line: &str, label: &Value| line.split(", ").position(|word| word.eq_ignore_ascii_case(&label.to_string()));
    let has_all = |line: &&str| labels.iter().all(|label| step(line, label).is_some());
    let Some(line) = data_lines(include_str!("../data/scales.txt")).find(has_all) else { return Vec::new() };
    labels.sort_by_key(|label| step(line, label));
    labels
}
