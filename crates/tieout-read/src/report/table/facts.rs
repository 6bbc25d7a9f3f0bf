//! The facts of a table.

use std::sync::Arc;

use tieout_core::{Fact, Origin, Place};

use super::layout::{Header, Layout};
use super::periods;
use super::rows::Entry;
use super::units::{RowUnits, Units};
use crate::report::amount::Amount;
use crate::report::calendar::Calendar;
use crate::report::figure::{self, Figure};
use crate::report::stated::Stated;
use crate::report::time::{self, When};
use crate::report::tokens::tokenize;

/// What the report around a table says about it.
pub struct Setting {
    pub source: Arc<str>,
    pub page: Option<u32>,
    pub number: u32,
    pub title: Arc<str>,
    /// The time that the title or lead-in names.
    pub when: When,
    pub stated: Stated,
    /// The scale and currency stated for the page or the report.
    pub fallback: Stated,
    pub calendar: Calendar,
}

pub fn facts(layout: &Layout, setting: &Setting) -> Vec<Fact> {
    let mut units = Units::of(layout, setting.stated, setting.fallback);
    let times = periods::of_rows(layout);
    let mut facts = Vec::new();
    for (index, line) in layout.lines.iter().enumerate() {
        let headers = &layout.headers[line.headers];
        let row = RowUnits::of(line);
        let mut item = line.item.clone();
        for (column, entry) in line.entries.iter().filter(|(column, entry)| !is_footnote(entry, *column, headers)) {
            let header = &headers[*column];
            if starts_again(entry, *column, headers) {
                item = entry.cell.text.as_str().into();
            }
            let item = if item.is_empty() { unlabelled(header, setting) } else { item.clone() };
            let period = periods::of_cell(&headers[..=*column], headers, line, times[index], setting);
            for figure in figures(entry) {
                let (unit, exponent) = units.next(&figure, line, &row, header, *column);
                let tag =
                    entry.cell.tags.iter().rfind(|(offset, _)| *offset <= figure.offset || entry.figure.is_some());
                let tag = tag.map(|(_, tag)| &**tag);
                let amount = Amount::new(figure.printed, unit, exponent, tag);
                // An opening balance is tagged as the closing one of the period before, which its label does not say.
                let tag = tag.filter(|_| !times[index].is_opening || period.year.is_none());
                let tagged = tag.and_then(|tag| setting.calendar.of_tag(tag)).filter(|_| !times[index].is_due);
                facts.push(Fact {
                    item: item.clone(),
                    section: line.section.clone(),
                    header: header.text.clone(),
                    title: setting.title.clone(),
                    period: tagged.unwrap_or(period),
                    value: amount.value,
                    unit: amount.unit,
                    scale: amount.scale,
                    is_total: line.is_total,
                    tag: tag.map(|tag| tag.concept.clone()),
                    members: tag.map_or(&line.label.members, |tag| &tag.members).clone(),
                    cell: Some((setting.number, index as u32, *column as u32)),
                    mention: None,
                    origin: Origin::new(setting.source.clone(), place(layout, setting, &item, header, entry)),
                });
            }
        }
    }
    facts
}

/// A `(1)` in a column without a header is not minus one, nor is the number of a note an amount.
fn is_footnote(entry: &Entry, column: usize, headers: &[Header]) -> bool {
    let is_mark = entry.cell.text.len() == 3 && entry.cell.text.starts_with('(') && entry.cell.tags.is_empty();
    let is_reference =
        headers[column].lists_notes() && entry.cell.text.len() < 8 && !entry.cell.text.contains(['$', ',']);
    is_reference || is_mark && column > 0 && headers[column].text.is_empty() && !headers[column - 1].text.is_empty()
}

/// Whether a cell is the label of a further block that is printed beside the first.
fn starts_again(entry: &Entry, column: usize, headers: &[Header]) -> bool {
    let repeats = headers.get(column + 1).is_some_and(|next| next.text == headers[0].text && !next.text.is_empty());
    column > 0 && repeats && entry.cell.text.len() > 3 && entry.cell.text.starts_with(char::is_alphabetic)
}

fn unlabelled(header: &Header, setting: &Setting) -> Arc<str> {
    Some(header.name()).filter(|name| !name.is_empty()).map_or_else(|| setting.title.clone(), Arc::from)
}

fn place(layout: &Layout, setting: &Setting, item: &Arc<str>, header: &Header, entry: &Entry) -> Place {
    match entry.cell.address {
        Some((row, column)) => Place::Cell { sheet: layout.sheet.clone(), row, column },
        None => Place::Printed {
            page: setting.page,
            table: setting.number,
            row: item.clone(),
            column: header.text.clone(),
            text: entry.cell.text.as_str().into(),
        },
    }
}

/// A cell's one figure, or those in its text: "$1.20 to $1.35", "5 years".
fn figures(entry: &Entry) -> Vec<Figure> {
    if let Some(figure) = &entry.figure {
        return vec![figure.clone()];
    }
    let lower = entry.cell.text.to_ascii_lowercase();
    let tokens = tokenize(&lower);
    let times = time::mentions(&tokens);
    let mut figures = figure::in_text(&tokens, |index| times.iter().any(|time| time.tokens.contains(&index)));
    let span = ["years", "months", "days"].into_iter().find(|span| lower.contains(&span[..span.len() - 1]));
    for figure in figures.iter_mut().filter(|figure| figure.mark == figure::Mark::None) {
        figure.mark = span.map_or(figure.mark, figure::Mark::Word);
    }
    figures
}
