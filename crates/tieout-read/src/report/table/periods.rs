//! The period of each cell, from its column, its row, its section and the table's title.

use chrono::NaiveDate;
use tieout_core::Period;

use super::facts::Setting;
use super::layout::{Header, Layout, Line};
use crate::report::time::{self, When};
use crate::report::tokens::{has_any, spaced};

/// What a row's label, or its place between two balances, says about time.
#[derive(Debug, Clone, Copy, Default)]
pub struct RowTime {
    when: When,
    /// The label is a time, or a balance at one, and so overrules the column.
    rules: bool,
    /// The label is a year and nothing else, as in a schedule of payments.
    pub is_due: bool,
    /// "Balance at beginning of year".
    pub is_opening: bool,
}

pub fn of_rows(layout: &Layout) -> Vec<RowTime> {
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

fn of_label(line: &Line) -> RowTime {
    let reading = time::read(&line.item);
    let words = spaced(&line.item);
    let names_a_thing =
        has_any(&words, &[" due ", " maturing ", " notes ", " plan ", " act ", " expiring ", " program "]);
    if reading.when.is_empty() || reading.when.prior || names_a_thing || line.item.len() > 90 {
        return RowTime { is_opening: has_any(&words, &[" beginning ", " opening balance"]), ..RowTime::default() };
    }
    // A range of dates ends at the second.
    let last_date = time::all(&line.item).into_iter().rfind(|when| when.date().is_some());
    let when = last_date.filter(|_| reading.pure).map_or(reading.when, |last| last.or(reading.when));
    let ends_with_date = when.day.is_some()
        && when.months.is_none()
        && when.year.is_some_and(|year| words.ends_with(&format!(" {year} ")));
    let is_balance = (ends_with_date || has_any(&words, &[" balance", " at ", " as of "]))
        && when.month.is_some()
        && !reading.several;
    let is_due = reading.pure && when.month.is_none() && when.months.is_none();
    RowTime { when, rules: (reading.pure || is_balance) && has_year(&when), is_due, is_opening: false }
}

fn has_year(when: &When) -> bool {
    when.named_year().is_some()
}

/// `leading` is the headers up to the cell's own.
pub fn of_cell(leading: &[Header], headers: &[Header], line: &Line, row: RowTime, setting: &Setting) -> Period {
    let header = &leading[leading.len() - 1];
    let others_dated = headers.iter().any(|other| has_year(&other.when) && !other.is_change);
    if header.is_change && others_dated && !has_year(&header.when) && !has_year(&row.when) {
        let compared = leading.iter().rfind(|other| has_year(&other.when)).map(|other| other.when.months);
        return Period { months: header.when.months.or(compared.flatten()), ..Period::default() };
    }
    let mut when = crossed(header.when, row);
    let is_whole_year = when.fiscal.is_some() || !has_year(&when) && line.section_when.fiscal.is_some();
    when = within(when, line.section_when, true, row);
    when = within(when, setting.when, !others_dated, row);
    if row.when.month.is_some() && row.when.months.is_none() {
        when.months = None;
    } else if is_whole_year && when.quarter.is_none() && when.month.is_none() && !when.to_date {
        when.months = when.months.or(Some(12));
    }
    setting.calendar.resolve(when)
}

/// The time where a row meets a column.
fn crossed(column: When, row: RowTime) -> When {
    match (row.rules, has_year(&column)) {
        (true, _) if row.when.month.is_some() || column.date().is_some() => row.when,
        (true, _) => row.when.or(column.without_year()),
        (false, true) if has_year(&row.when) => column,
        (false, true) => row.when.or(column),
        (false, false) => column.or(row.when),
    }
}

/// Fills in what a cell's time leaves unsaid from a section or title.
fn within(when: When, outer: When, may_give_year: bool, row: RowTime) -> When {
    if !has_year(&when) {
        return if may_give_year { when.or(outer) } else { when };
    }
    if when.month.is_some() {
        let is_same_end = outer.quarter.is_none() && outer.month.is_none_or(|month| Some(month) == when.month);
        return When { months: when.months.or(outer.months.filter(|_| is_same_end)), ..when };
    }
    let is_same_year = !has_year(&outer) || outer.named_year() == when.named_year();
    if row.is_due && outer.months.is_none() || !is_same_year && outer.months.is_none() {
        return when;
    }
    // Years of 52 weeks end on different days, so a day only carries to another year if it ends its month.
    let keeps_day = is_same_year || outer.day.is_some_and(|day| day >= 30);
    when.or(if keeps_day { outer } else { When { month: None, day: None, ..outer } }.without_year())
}
