//! Finds printed total rows, and checks that they foot.

use std::ops::Range;

use rustc_hash::FxHashMap;
use tieout_core::{Value, a1};

use super::draft::Row;
use super::frame::{Field, Frame};
use super::sums::{Footing, Running, Sums};
use crate::cell;
use crate::column::counted;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Label {
    /// "Total", "Grand total".
    Plain,
    /// "Total Europe", "East subtotal": or the film Total Recall.
    Named,
    /// "Average".
    Statistic,
}

/// The column that keeps a total's label when its own column cannot.
pub(crate) const LABEL: &str = "Label";

const TOTALS: [&str; 11] = [
    "total",
    "totals",
    "subtotal",
    "subtotals",
    "sub-total",
    "gesamt",
    "summe",
    "insgesamt",
    "totale",
    "totaal",
    "totaux",
];
const PLAIN: [&str; 9] = [
    "sum",
    "grand total",
    "grand totals",
    "sub total",
    "overall",
    "overall total",
    "gesamtsumme",
    "gesamtergebnis",
    "合计",
];
const STATISTICS: [&str; 4] = ["average", "mean", "median", "avg"];

/// What a cell's text says of its row.
#[inline]
pub(crate) fn label(text: &str) -> Option<Label> {
    let text = text.trim_matches(|c: char| !c.is_alphanumeric());
    let among = |word: &str, words: &[&str]| words.iter().any(|known| known.eq_ignore_ascii_case(word));
    if among(text, &TOTALS) || among(text, &PLAIN) {
        return Some(Label::Plain);
    }
    let Some((first, _)) = text.split_once([' ', ',', ':']) else {
        return among(text, &STATISTICS).then_some(Label::Statistic);
    };
    let last = text.rsplit([' ', '(']).next()?;
    (among(first, &TOTALS) || among(last, &TOTALS)).then_some(Label::Named)
}

#[derive(Debug, Default)]
pub(super) struct Totals {
    pub rows: Vec<usize>,
    /// Rows where "Total" is one value of a category throughout a long table.
    pub aggregates: Vec<usize>,
    /// One line for each figure that is not the sum of its parts.
    pub faults: Vec<String>,
}

pub(super) fn find(frame: &Frame, rows: &[Row]) -> Totals {
    let is_unlabelled = |row: usize| {
        frame.fields.iter().all(|field| field.is_number() || field.is_heading || field.values[row].is_null())
    };
    let has_labels = rows.len() > 2 && !is_unlabelled(0);
    let is_candidate = |row: usize| rows[row].label.is_some() || (has_labels && is_unlabelled(row));
    let candidates: Vec<usize> = (0..rows.len()).filter(|&row| is_candidate(row)).collect();
    if candidates.is_empty() || candidates.len() == rows.len() {
        return Totals::default();
    }
    let sums = Sums::of(frame, |row| !is_candidate(row));
    let search = Search { frame, rows, sums: &sums, candidates: &candidates };
    let parts: Vec<Option<Range<usize>>> = (0..candidates.len()).map(|index| search.parts(index)).collect();
    // The rows that share a label stand or fall together.
    let mut votes = FxHashMap::<Option<&Value>, (usize, usize)>::default();
    let text = |row: usize| rows[row].label.as_ref().map(|(.., text)| text);
    for (&row, parts) in candidates.iter().zip(&parts) {
        let (foot, all) = votes.entry(text(row)).or_default();
        (*foot, *all) = (*foot + usize::from(parts.is_some()), *all + 1);
    }
    let mut totals = Totals::default();
    for (index, (&row, parts)) in candidates.iter().zip(&parts).enumerate() {
        let (foot, all) = votes[&text(row)];
        let kind = rows[row].label.as_ref().map(|(_, kind, _)| *kind);
        if search.is_total(index, parts.as_ref(), foot * 2 > all, all) {
            totals.rows.push(row);
            if kind != Some(Label::Statistic) {
                totals.faults.extend(faults(&sums, row, &parts.clone().unwrap_or_else(|| search.likely_parts(index))));
            }
        } else if kind == Some(Label::Plain) && all > 1 && search.is_large(row) {
            totals.aggregates.push(row);
        }
    }
    totals
}

struct Search<'a> {
    frame: &'a Frame,
    rows: &'a [Row],
    sums: &'a Sums<'a>,
    candidates: &'a [usize],
}

impl Search<'_> {
    /// The rows that a candidate is the sum of: those above it, back to a total or heading, or else those below.
    fn parts(&self, index: usize) -> Option<Range<usize>> {
        let row = self.candidates[index];
        let after_totals = self.candidates[..index].iter().rev().take(40).map(|total| total + 1);
        let openings = (row.saturating_sub(2000)..row).rev().filter(|&row| self.rows[row].opens).take(40);
        let above = after_totals.chain(openings).chain([0]).map(|start| start..row);
        let next_opening = (row + 1..self.rows.len()).take(2000).find(|&row| self.rows[row].opens);
        let ends = self.candidates[index + 1..].iter().take(40).copied().chain(next_opening).chain([self.rows.len()]);
        above.chain(ends.map(|end| row + 1..end)).find(|parts| self.sums.foots(row, parts))
    }

    /// What a total that does not foot was most likely meant to add up.
    fn likely_parts(&self, index: usize) -> Range<usize> {
        let row = self.candidates[index];
        let after_total = index.checked_sub(1).map_or(0, |before| self.candidates[before] + 1);
        let opening = (0..row).rev().find(|&row| self.rows[row].opens).unwrap_or(0);
        let below = row + 1..self.candidates.get(index + 1).copied().unwrap_or(self.rows.len());
        let gap = |parts: &Range<usize>| {
            let gaps = self.sums.columns.iter().filter_map(|c| Some((c.figure(row)? - c.sum(parts).0).abs()));
            if parts.is_empty() { f64::INFINITY } else { gaps.sum() }
        };
        let choices = [after_total..row, opening..row, 0..row, below, row + 1..self.rows.len()];
        choices.into_iter().min_by(|a, b| gap(a).total_cmp(&gap(b))).unwrap_or(0..row)
    }

    fn is_total(&self, index: usize, parts: Option<&Range<usize>>, label_foots: bool, repeats: usize) -> bool {
        let row = self.candidates[index];
        let is_trailing = self.candidates.len() - index == self.rows.len() - row;
        let Some((at, kind, _)) = &self.rows[row].label else {
            let is_sure = |parts: &Range<usize>| is_trailing || self.sums.evidence(row, parts).1 >= 2.0;
            return label_foots && parts.is_some_and(|parts| parts.len() > 1 && is_sure(parts));
        };
        let label = &self.frame.fields[*at];
        let others = || {
            self.frame
                .fields
                .iter()
                .filter(|field| !field.is_number() && !field.is_heading && !std::ptr::eq(*field, label))
        };
        let usual = (0..self.rows.len()).find(|row| self.candidates.binary_search(row).is_err()).unwrap_or(0);
        let is_bare = others().any(|field| field.values[row].is_null() && !field.values[usual].is_null());
        let stands_out = is_bare || (self.rows[row].bold && !self.rows[usual].bold);
        let is_alone = others().all(Field::is_empty);
        match kind {
            _ if label.values[row].is_null() => true,
            Label::Statistic => is_trailing && repeats == 1 && (stands_out || (is_alone && self.is_mean(row))),
            Label::Plain if label_foots => true,
            Label::Plain if is_trailing && (is_alone || stands_out) => true,
            Label::Plain => (stands_out || (repeats == 1 && is_alone)) && self.is_large(row),
            Label::Named if label_foots => stands_out || is_alone || parts.is_some_and(|parts| parts.len() > 1),
            Label::Named => (stands_out && self.rows[row].bold) || (is_trailing && is_bare && self.is_large(row)),
        }
    }

    /// Whether a row's figures are no smaller than its neighbours', as a total's are.
    fn is_large(&self, row: usize) -> bool {
        let neighbours = [row.wrapping_sub(1), row + 1];
        let neighbours =
            neighbours.iter().filter(|&&other| other < self.rows.len() && self.rows[other].label.is_none());
        let is_large = |column: &Running| {
            let size = |row| column.figure(row).map(f64::abs);
            column.is_rate || size(row).is_none() || neighbours.clone().all(|&other| size(row) >= size(other))
        };
        self.sums.columns.iter().filter(|column| is_large(column)).count() * 2 > self.sums.columns.len()
    }

    fn is_mean(&self, row: usize) -> bool {
        self.sums.columns.iter().any(|column| column.is_typical(row, &(0..row)))
    }
}

fn faults<'a>(sums: &'a Sums, row: usize, parts: &Range<usize>) -> Vec<String> {
    let is_off = |column: &&Running<'a>| {
        column.footing(row, parts) == Some(Footing::Off) && !column.is_rate && !column.is_typical(row, parts)
    };
    let fault = |column: &Running| {
        let address = column.field.spots[row].map(|spot| a1(spot.row.into(), spot.column));
        Some(fault(&column.field.name, &address?, column.figure(row)?, column.sum(parts).0))
    };
    sums.columns.iter().filter(is_off).filter_map(fault).collect()
}

pub(crate) fn fault(name: &str, address: &str, printed: f64, sum: f64) -> String {
    let sum = cell::shifted((sum * 1e6).round() / 1e6, 0);
    format!("The printed total of {name} in {address} is {printed}, but its parts add up to {sum}")
}

/// Moves the total rows out of `frame` and `rows`, and gives them as a frame of their own.
pub(super) fn split(frame: &mut Frame, rows: &mut Vec<Row>, totals: &Totals) -> Option<Frame> {
    if totals.rows.is_empty() {
        return None;
    }
    let mut apart = frame.select(&totals.rows);
    let label = |&row: &usize| rows[row].label.as_ref();
    let is_lost = |row: &usize| label(row).is_some_and(|(at, ..)| frame.fields[*at].values[*row].is_null());
    if totals.rows.iter().any(is_lost) {
        let labels = totals.rows.iter().map(|row| label(row).map(|(.., text)| text.clone()).unwrap_or_default());
        apart.fields.push(Field::derived(LABEL, labels.collect()));
    }
    let kept: Vec<usize> = (0..rows.len()).filter(|row| totals.rows.binary_search(row).is_err()).collect();
    frame.fields = frame.select(&kept).fields;
    *rows = kept.iter().map(|&row| rows[row].clone()).collect();
    frame.remarks.push(format!("{} kept apart from the rest", counted(totals.rows.len() as u64, "printed total row")));
    frame.remarks.extend(totals.faults.iter().take(20).cloned());
    frame.cautions.extend(totals.faults.iter().take(3).cloned());
    apart.cautions.extend(totals.faults.iter().take(3).cloned());
    Some(apart)
}
