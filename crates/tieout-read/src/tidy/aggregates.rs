//! Finds rows that add up other rows without being called totals: by name, by indentation and by arithmetic.

use std::ops::Range;

use rustc_hash::{FxHashMap, FxHashSet};
use tieout_core::Value;

use super::draft::Row;
use super::frame::{AGGREGATE_FLAG, Field, Frame};
use super::sums::{Footing, Running, Sums};
use crate::column::counted;

/// Arithmetic is tried on tables of the size that people publish. In a longer one it would find coincidences.
const MOST_ROWS: usize = 5000;

/// Adds the flag column if any row is an aggregate, and a column of parents if rows are indented under their sums.
pub(super) fn flag(frame: &mut Frame, rows: &[Row], mut flags: Vec<bool>) {
    let labels: Vec<&Field> = frame.fields.iter().filter(|field| field.is_text()).collect();
    let Some(&label) =
        labels.iter().find(|field| !field.is_heading).filter(|_| frame.fields.iter().any(Field::is_number))
    else {
        return;
    };
    for field in &labels {
        let distinct: FxHashSet<&str> = field.values.iter().filter_map(Value::as_text).collect();
        let mut names = well_known(&distinct);
        if distinct.len() < 500 {
            names.extend(distinct.iter().filter(|name| is_all_of_the_rest(frame, field, name, distinct.len())));
        }
        let is_named = |value: &Value| value.as_text().is_some_and(|name| names.contains(name));
        flags.iter_mut().zip(&field.values).for_each(|(flag, value)| *flag |= is_named(value));
    }
    let parents = by_indentation(frame, rows, &mut flags);
    if rows.len() <= MOST_ROWS && label.values.iter().collect::<FxHashSet<_>>().len() == rows.len() {
        by_arithmetic(frame, rows, &mut flags);
    }
    let flagged: Vec<usize> = (0..rows.len()).filter(|&row| flags[row]).collect();
    let Some(&first) = flagged.first().filter(|_| flagged.len() < rows.len()) else { return };
    frame.remarks.push(remark(flagged.len() as u64, &label.values[first].to_string()));
    let parents = parents.iter().any(Option::is_some).then(|| Field {
        values: parents.iter().map(|parent| parent.map_or(Value::Null, |row| label.values[row].clone())).collect(),
        spots: parents.iter().map(|parent| label.spots[(*parent)?]).collect(),
        ..Field::derived("Parent", Vec::new())
    });
    frame.fields.extend(parents);
    frame.fields.push(Field::derived(AGGREGATE_FLAG, flags.into_iter().map(Value::from).collect()));
}

pub(crate) fn remark(rows: u64, example: &str) -> String {
    format!("{AGGREGATE_FLAG} marks {} that others add up to, such as {example}", counted(rows, "row"))
}

/// Those of a column's values that are well-known aggregates of the others.
pub(crate) fn well_known<'a>(values: &FxHashSet<&'a str>) -> FxHashSet<&'a str> {
    let lower: FxHashMap<String, &str> = values.iter().map(|value| (value.to_lowercase(), *value)).collect();
    let (mut found, mut applies) = (FxHashSet::default(), false);
    for line in include_str!("../../data/aggregates.txt").lines() {
        match line.split_once(':').map(|(key, list)| (key, list.trim())) {
            Some(("beside", list)) => {
                // Among thousands of airport codes, a few are those of countries.
                let members = list.split('|').filter(|name| lower.contains_key(*name)).count();
                applies = list.is_empty() || (members >= 3 && members * 25 >= values.len());
            }
            Some(("these", list)) if applies && values.len() > 1 => {
                for pattern in list.split('|') {
                    let matching = |is_match: &dyn Fn(&str) -> bool| -> Vec<&'a str> {
                        lower.iter().filter(|(name, _)| is_match(name)).map(|(_, value)| *value).collect()
                    };
                    found.extend(match (pattern.strip_prefix('*'), pattern.strip_suffix('*')) {
                        (Some(end), _) => matching(&|name| name.ends_with(end)),
                        (_, Some(start)) => matching(&|name| name.starts_with(start)),
                        _ => lower.get(pattern).copied().into_iter().collect(),
                    });
                }
            }
            _ => {}
        }
    }
    found
}

/// Whether a value such as "All disasters" has about as much of some measure as the other values together.
fn is_all_of_the_rest(frame: &Frame, field: &Field, name: &str, distinct: usize) -> bool {
    let first_word = name.split(' ').next().unwrap_or_default();
    if !["all", "total", "overall"].iter().any(|word| word.eq_ignore_ascii_case(first_word))
        || name.to_lowercase().contains(" other")
    {
        return false;
    }
    let is_own = |row: usize| field.values[row].as_text() == Some(name);

    let matches = |measure: &Field| {
        let sum = |own: bool| -> f64 {
            let rows = (0..frame.rows()).filter(|&row| is_own(row) == own);
            rows.filter_map(|row| measure.values[row].as_number()).sum()
        };
        (sum(true) / sum(false) - 1.0).abs() < 0.01
    };
    let is_repeated = (0..frame.rows()).filter(|&row| is_own(row)).nth(1).is_some();
    let measures = || frame.fields.iter().filter(|field| field.is_number());
    (distinct > 2 || is_repeated) && measures().any(matches)
}

/// Flags each row that is the sum of those indented under it, and gives each row's parent.
fn by_indentation(frame: &Frame, rows: &[Row], flags: &mut [bool]) -> Vec<Option<usize>> {
    let mut parents = vec![None; rows.len()];
    let has_children = |row: usize| rows.get(row + 1).is_some_and(|next| next.indent > rows[row].indent);
    if !(0..rows.len()).any(has_children) {
        return parents;
    }
    let sums = Sums::of(frame, |row| !has_children(row));
    for row in (0..rows.len()).filter(|&row| has_children(row)) {
        let under =
            row + 1..(row + 1..rows.len()).find(|&next| rows[next].indent <= rows[row].indent).unwrap_or(rows.len());
        // A suppressed part leaves the sum short.
        let has_gaps = |column: &Running| {
            let (sum, count) = column.sum(&under);
            let leaves = under.clone().filter(|&row| !has_children(row)).count();
            (count as usize) < leaves && column.figure(row).is_some_and(|figure| figure >= sum && sum * 2.0 > figure)
        };
        if sums.foots(row, &under) || sums.columns.iter().any(has_gaps) {
            flags[row] = true;
            parents[under].fill(Some(row));
        }
    }
    parents
}

/// Flags each row that is the sum of a run of rows next to it, where chance cannot explain that.
fn by_arithmetic(frame: &Frame, rows: &[Row], flags: &mut [bool]) {
    let count = rows.len();
    let known = flags.to_vec();
    let sums = Sums::of(frame, |row| !known[row]);
    let Some(lead) = sums.columns.iter().find(|column| !column.is_rate) else { return };
    let is_sum = |row: usize, parts: &Range<usize>| {
        let (columns, digits) = sums.evidence(row, parts);
        let is_all = parts.len() == count - 1 && parts.len() > 2;
        let needed = if rows[row].bold && !rows[parts.start].bold {
            1.0
        } else if is_all {
            3.0
        } else {
            7.0
        };
        let agrees = |column: &Running| column.is_rate || column.footing(row, parts) != Some(Footing::Off);
        let is_beyond_chance = || columns > 1 && sums.columns.iter().all(agrees);
        sums.foots(row, parts) && digits >= needed && (needed < 7.0 || is_beyond_chance())
    };
    // The run from `start` whose sum comes nearest to the row's figure, if it foots.
    let run_from = |row: usize, start: usize| {
        let figure = lead.figure(row)?;
        let ends = start + 2..=count;
        let end = ends.clone().find(|&end| lead.sum(&(start..end)).0 >= figure * 0.9999)?;
        [count, end, end + 1]
            .into_iter()
            .filter(|end| ends.contains(end))
            .map(|end| start..end)
            .find(|run| is_sum(row, run))
    };
    for row in (0..count).filter(|&row| !known[row]) {
        if let Some(run) = run_from(row, row + 1) {
            flags[row] = true;
            // A nation over its regions and then its states: the regions are aggregates too.
            if run_from(row, run.end).is_some_and(|next| next.len() > run.len()) {
                flags[run].fill(true);
            }
        } else {
            let after_last = flags[..row].iter().rposition(|flag| *flag).map_or(0, |last| last + 1);
            flags[row] |= row > after_last + 1 && is_sum(row, &(after_last..row));
        }
    }
}
