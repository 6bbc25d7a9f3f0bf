//! The headings inside a table, and the rows that total them.

use super::rows::{Row, RowKind};
use crate::report::document::{BANNER, Cell};
use crate::report::tokens::{has_any, spaced, without_marks};

/// Indents closer than this, in points or columns, are the same.
const SAME_INDENT: f32 = 0.9;
const DEEPEST: usize = 4;
/// How many rows ahead a section's own total is looked for.
const LOOK_AHEAD: usize = 40;

struct Section {
    text: String,
    words: String,
    indent: f32,
    /// The indent of its first row.
    inner: Option<f32>,
}

#[derive(Default)]
pub struct Sections(Vec<Section>);

pub fn tidy_label(text: &str) -> &str {
    let text = without_marks(text.trim_end_matches([':', ' ']));
    let undotted = text.trim_end_matches(['.', ' ', '…']);
    if text.len() - undotted.len() > 2 { undotted } else { text.trim_end_matches([':', ' ']) }
}

pub fn is_total(label: &str) -> bool {
    let words = spaced(label);
    let openings = [" net cash ", " cash generated ", " cash provided ", " cash used "];
    let is_net_flow = openings.iter().any(|opening| words.starts_with(opening)) && words.ends_with(" activities ");
    has_any(&words, &[" total ", " totals ", " subtotal "]) || is_net_flow
}

impl Sections {
    pub fn open(&mut self, label: &Cell) {
        let indent = label.indent;
        let text = match tidy_label(&label.text) {
            // A line of the balance sheet that has no amount.
            text if text.to_ascii_lowercase().starts_with("commitments and conting") => return,
            // Its full wording names net income and operating cash flow, which its rows are not.
            text if has_any(&spaced(text), &[" to reconcile net ", " reconciliation of net "])
                && text.ends_with("ctivities") =>
            {
                "Adjustments"
            }
            text => text,
        };
        let words = spaced(text);
        if indent < BANNER / 2.0 {
            self.0.clear();
        }
        while let Some(top) = self.0.last() {
            let is_activity = top.words.ends_with(" activities ") && !words.ends_with(" activities ");
            let is_parent = top.inner.is_none() || indent > top.indent + SAME_INDENT || is_activity;
            if is_parent && self.0.len() < DEEPEST {
                break;
            }
            self.0.pop();
        }
        if let Some(parent) = self.0.last_mut().filter(|parent| indent > parent.indent + SAME_INDENT) {
            parent.inner.get_or_insert(indent);
        }
        self.0.push(Section { words, text: text.to_string(), indent, inner: None });
    }

    /// Ends the sections that a row is set out of.
    pub fn enter(&mut self, row: &Row) {
        let indent = row.label.indent;
        let is_outside = |top: &Section| {
            top.inner.is_some_and(|inner| inner > top.indent + SAME_INDENT && indent < top.indent + SAME_INDENT)
        };
        let totals = |top: &Section| row.label.text.is_empty() || closes(&spaced(&row.label.text), top);
        while self.0.last().is_some_and(|top| is_outside(top) && !totals(top)) {
            self.0.pop();
        }
        if let Some(named) = self.0.iter().rposition(|section| names(&spaced(&row.label.text), section)) {
            self.0.truncate(if is_total(&row.label.text) { named + 1 } else { self.0.len() });
        }
        if let Some(top) = self.0.last_mut() {
            top.inner.get_or_insert(indent);
        }
    }

    /// Ends the section that a row totals, unless a later row does so by name.
    pub fn leave(&mut self, row: &Row, later: &[Row]) {
        let Some(top) = self.0.last().filter(|top| top.indent > BANNER / 2.0) else { return };
        let label = spaced(&row.label.text);
        let mut later = later.iter().take(LOOK_AHEAD).take_while(|row| row.kind == RowKind::Data);
        let mut is_last = || !later.any(|row| spaced(&row.label.text) == format!(" total{}", top.words));
        if (row.label.text.is_empty() || closes(&label, top)) && is_last() {
            self.0.pop();
        }
    }

    pub fn innermost(&self) -> Option<&str> {
        self.0.last().map(|section| section.text.as_str())
    }

    pub fn path(&self) -> String {
        self.0.iter().map(|section| section.text.as_str()).collect::<Vec<_>>().join(": ")
    }
}

/// Whether a label repeats the last two words of a section's heading.
fn names(label: &str, section: &Section) -> bool {
    let start = section.words.rmatch_indices(' ').nth(2).map_or(0, |(at, _)| at);
    label.contains(&section.words[start..])
}

fn closes(label: &str, section: &Section) -> bool {
    is_total(label) || section.inner.is_some() && label.trim_start_matches(" net") == section.words
}
