//! The facts of a table.

use std::sync::Arc;

use chrono::NaiveDate;
use tieout_core::{Fact, Origin, Period, Place};

use super::layout::{Header, Layout, Line};
use super::rows::Entry;
use super::units::{RowUnits, Units};
use crate::report::amount::Amount;
use crate::report::calendar::Calendar;
use crate::report::figure::{self, Figure};
use crate::report::stated::Stated;
use crate::report::time::{self, When};
use crate::report::tokens::{has_any, spaced, tokenize};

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
    let times = row_times(layout);
    let mut facts = Vec::new();
    for (index, line) in layout.lines.iter().enumerate() {
        let headers = &layout.headers[line.headers];
        let row = RowUnits::of(line);
        for (column, entry) in &line.entries {
            let header = &headers[*column];
            let period = period(header, headers, line, times[index], setting);
            for figure in figures(entry) {
                let (unit, exponent) = units.next(&figure, line, &row, header, *column);
                let mut tags = entry.cell.tags.iter();
                let tag =
                    tags.rfind(|(offset, _)| *offset <= figure.offset || entry.figure.is_some()).map(|(_, tag)| &**tag);
                let amount = Amount::new(figure.printed, unit, exponent, tag);
                facts.push(Fact {
                    item: if line.item.is_empty() { setting.title.clone() } else { line.item.clone() },
                    section: line.section.clone(),
                    header: header.text.clone(),
                    title: setting.title.clone(),
                    period: tag
                        .and_then(|tag| setting.calendar.of_tag(tag))
                        .filter(|_| !times[index].is_due)
                        .unwrap_or(period),
                    value: amount.value,
                    unit: amount.unit,
                    scale: amount.scale,
                    is_total: line.is_total,
                    tag: tag.map(|tag| tag.concept.clone()),
                    members: tag.map_or(&line.label.members, |tag| &tag.members).clone(),
                    cell: Some((setting.number, index as u32, *column as u32)),
                    mention: None,
                    origin: Origin::new(setting.source.clone(), place(layout, setting, line, header, entry)),
                });
            }
        }
    }
    facts
}

fn place(layout: &Layout, setting: &Setting, line: &Line, header: &Header, entry: &Entry) -> Place {
    match entry.cell.address {
        Some((row, column)) => Place::Cell { sheet: layout.sheet.clone(), row, column },
        None => Place::Printed {
            page: setting.page,
            table: setting.number,
            row: line.item.clone(),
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

/// What a row's label, or its place between two balances, says about time.
#[derive(Debug, Clone, Copy, Default)]
struct RowTime {
    when: When,
    /// The label is a time, or a balance at one, and so overrules the column.
    rules: bool,
    /// The label is a year and nothing else, as in a schedule of payments.
    is_due: bool,
}

fn row_times(layout: &Layout) -> Vec<RowTime> {
    let of_label = |line: &Line| {
        let reading = time::read(&line.item);
        let words = spaced(&line.item);
        let names_a_thing =
            has_any(&words, &[" due ", " maturing ", " notes ", " plan ", " act ", " expiring ", " program "]);
        if reading.when.is_empty() || reading.when.prior || names_a_thing || line.item.len() > 90 {
            return RowTime::default();
        }
        let is_balance =
            has_any(&words, &[" balance", " at ", " as of "]) && reading.when.month.is_some() && !reading.several;
        let is_due = reading.pure && reading.when.month.is_none() && reading.when.months.is_none();
        RowTime {
            when: reading.when,
            rules: (reading.pure || is_balance) && reading.when.named_year().is_some(),
            is_due,
        }
    };
    let mut times: Vec<RowTime> = layout.lines.iter().map(of_label).collect();
    // The rows between two balances are the movements of the period that ends at the second.
    let dated = |(index, time): (usize, &RowTime)| Some((index, time.when.date().filter(|_| time.rules)?));
    let balances: Vec<(usize, NaiveDate)> = times.iter().enumerate().filter_map(dated).collect();
    for pair in balances.windows(2) {
        let ((from, start), (to, end)) = (pair[0], pair[1]);
        let months = ((end - start).num_days() as f64 / 30.44).round();
        if [3.0, 6.0, 9.0, 12.0].contains(&months) {
            for time in times[from + 1..to].iter_mut().filter(|time| time.when.named_year().is_none()) {
                time.when = When { months: Some(months as u8), ..When::on(end) };
            }
        }
    }
    times
}

fn period(header: &Header, headers: &[Header], line: &Line, row: RowTime, setting: &Setting) -> Period {
    let has_year = |when: &When| when.named_year().is_some();
    if header.is_change && !has_year(&row.when) && headers.iter().any(|other| has_year(&other.when) && !other.is_change)
    {
        let length = When { months: header.when.months, quarter: header.when.quarter, ..When::default() };
        return Period { quarter: length.quarter, months: length.months, ..Period::default() };
    }
    let mut when = match () {
        _ if row.rules && row.when.month.is_some() => row.when,
        _ if row.rules => row.when.or(if has_year(&header.when) && header.when.month.is_some() {
            When::default()
        } else {
            header.when.without_year()
        }),
        _ if has_year(&header.when) && has_year(&row.when) => header.when,
        _ if has_year(&header.when) && row.when.month.is_some() && row.when.months.is_none() => {
            When { months: None, ..row.when.or(header.when) }
        }
        _ if has_year(&header.when) => row.when.or(header.when),
        _ => header.when.or(row.when),
    };
    let is_balance = row.when.month.is_some() && row.when.months.is_none();
    let others_dated = headers.iter().any(|other| has_year(&other.when));
    for outer in [line.section_when, setting.when] {
        let takes_year = !has_year(&when) && (!others_dated || outer == line.section_when);
        let same_year = outer.named_year().is_none() || outer.named_year() == when.named_year();
        if takes_year {
            when = when.or(outer);
        } else if when.month.is_some() && has_year(&when) {
            let is_same_end = outer.quarter.is_none() && outer.month.is_none_or(|month| Some(month) == when.month);
            when.months = when.months.or(outer.months.filter(|_| is_same_end));
        } else if has_year(&when) && !row.is_due && (same_year || outer.months.is_some()) {
            // A day carries over only if no year was printed with it: 52-week years end on different days.
            let fits = same_year || when.month.is_none() && outer.day.is_some_and(|day| day >= 30);
            when = when.or(if fits {
                outer.without_year()
            } else {
                When { month: None, day: None, ..outer.without_year() }
            });
        }
    }
    if is_balance {
        when.months = None;
    } else if when.fiscal.is_some() && when.quarter.is_none() && when.month.is_none() && !when.to_date {
        when.months = when.months.or(Some(12));
    }
    setting.calendar.resolve(when)
}
