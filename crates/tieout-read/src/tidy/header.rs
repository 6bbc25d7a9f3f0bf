//! Finds a table's header rows, and names its columns from them.

use super::view::{Look, View};
use crate::cell;

const MOST_LEVELS: usize = 4;

#[derive(Debug, Clone, Default)]
pub(super) struct Header {
    /// From the top. None for a table that has no header.
    pub rows: Vec<usize>,
    /// A row under the others that names only the columns of labels.
    pub labels: Option<usize>,
    /// A row of units under the names.
    pub units: Option<usize>,
    /// The first row of the header or, without one, of the body.
    pub top: usize,
    pub body: usize,
}

/// What most of a column's first cells look like.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
enum Content {
    Other,
    Figures,
    Years,
    Dates,
}

impl Header {
    /// The header that a user has named by its row, counted from 1.
    pub fn told(row: u32) -> Header {
        let top = (row as usize).saturating_sub(1);
        Header { rows: (top..row as usize).collect(), labels: None, units: None, top, body: row as usize }
    }

    /// The header of the first table at or below `from`.
    pub fn find(view: &View, from: usize) -> Option<Header> {
        let Some(start) = view.rows_from(from).find(|&row| is_start(view, row, from > 0)) else {
            return (from == 0).then(|| Header::of_list(view)).flatten();
        };
        let finder = Finder { view, contents: contents(view, start + 1) };
        let mut header = Header { top: start, body: start, ..Header::default() };
        if finder.is_header(start) {
            header.rows.push(start);
            header.body = start + 1;
            finder.extend_down(&mut header);
        } else if let Some(row) = (from..start).rev().take(4).find(|&row| finder.is_level(row, true)) {
            header = Header { rows: vec![row], labels: None, units: None, top: row, body: row + 1 };
        }
        while header.top > from
            && (1..MOST_LEVELS).contains(&header.rows.len())
            && finder.is_level(header.top - 1, false)
        {
            header.top -= 1;
            header.rows.insert(0, header.top);
        }
        Some(header)
    }

    /// A single column, perhaps under a title and a blank row.
    fn of_list(view: &View) -> Option<Header> {
        let first = view.rows_from(0).next()?;
        let is_text = |row: usize| view.looks(row).all(|(_, look)| look == Look::Text);
        let names = view.rows_from(first).take(4).take_while(|&row| is_text(row));
        let top = names.filter(|&row| view.follows_gap(row) && view.count(row + 1) > 0).last().unwrap_or(first);
        let rows = if is_text(top) { vec![top] } else { Vec::new() };
        Some(Header { body: top + rows.len(), rows, labels: None, units: None, top })
    }

    /// For each of `columns`, its names from the top, without blanks or repeats.
    pub fn levels(&self, view: &View, columns: &[usize]) -> Vec<Vec<String>> {
        let text = |row: usize, column: usize| name(&view.grid.shown(row, column).value.to_string());
        let mut rows: Vec<Vec<String>> =
            self.rows.iter().map(|&row| columns.iter().map(|&column| text(row, column)).collect()).collect();
        if let Some((leaves, groups)) = rows.split_last_mut() {
            for (group, &row) in groups.iter_mut().zip(&self.rows) {
                let is_merged =
                    view.grid.merges.iter().any(|merge| merge.rows.contains(&row) && merge.columns.len() > 1);
                if !is_merged {
                    spread(group, leaves);
                }
            }
        }
        let stack = |at: usize| {
            let mut levels: Vec<String> =
                rows.iter().map(|row| row[at].clone()).filter(|text| !text.is_empty()).collect();
            levels.dedup();
            self.labels.map(|row| text(row, columns[at])).filter(|own| !own.is_empty()).map_or(levels, |own| vec![own])
        };
        (0..columns.len()).map(stack).collect()
    }
}

/// Carries each group's name rightward over the blanks after it, unless the row only continues the names below it.
fn spread(group: &mut [String], leaves: &[String]) {
    let named = || leaves.iter().filter(|leaf| !leaf.is_empty());
    let repeats = named().collect::<rustc_hash::FxHashSet<_>>().len() < named().count();
    let has_periods = named().filter(|leaf| super::period::is_period(leaf)).count() > 1;
    if !repeats && !has_periods {
        // Exports put group names over columns whose own names say it all, the first included.
        if group.first().is_some_and(|first| !first.is_empty()) && named().count() == leaves.len() {
            group.iter_mut().for_each(String::clear);
        }
        if group.windows(2).any(|pair| !pair[0].is_empty() && !pair[1].is_empty()) {
            return;
        }
    }
    if repeats && spread_over_cycles(group, leaves) {
        return;
    }
    let start = usize::from(leaves.first().is_some_and(|leaf| !super::period::is_period(leaf)));
    for at in start + 1..group.len() {
        if group[at].is_empty() && !leaves[at].is_empty() {
            group[at] = group[at - 1].clone();
        }
    }
}

/// Where the names below repeat in cycles, a group's name may stand anywhere over its cycle, as when it is centred.
fn spread_over_cycles(group: &mut [String], leaves: &[String]) -> bool {
    let starts_of = |first: &String| (0..leaves.len()).filter(|&at| leaves[at] == *first).collect::<Vec<_>>();
    let mut starts = leaves
        .iter()
        .filter(|leaf| !leaf.is_empty())
        .map(starts_of)
        .find(|starts| starts.len() > 1)
        .unwrap_or_default();
    starts.push(leaves.len());
    let name = |pair: &[usize]| {
        let mut names = group[pair[0]..pair[1]].iter().filter(|name| !name.is_empty());
        names.next().filter(|_| names.next().is_none()).cloned()
    };
    let Some(names) = starts.windows(2).map(name).collect::<Option<Vec<String>>>() else { return false };
    let cycle = starts[1] - starts[0];
    starts.windows(2).zip(names).for_each(|(pair, name)| group[pair[0]..pair[1].min(pair[0] + cycle)].fill(name));
    true
}

/// A header without its footnote mark. A raised digit after a year has often lost its height: "April 1, 20101".
fn name(text: &str) -> String {
    let text = cell::without_footnote(text);
    let shorter = text.strip_suffix(|c: char| c.is_ascii_digit());
    let is_dated = |text: &&str| text.contains(", ") && cell::date(text).is_some();
    shorter.filter(is_dated).unwrap_or(text).to_string()
}

/// Whether a row is as wide as a table's, which titles and export details are not.
fn is_start(view: &View, row: usize, follows_table: bool) -> bool {
    let count = view.count(row);
    if count < 2 || view.looks(row).all(|(_, look)| look == Look::Mark) {
        return false;
    }
    let mut counts: Vec<usize> = view.rows_from(row).take(30).map(|row| view.count(row)).filter(|&n| n > 1).collect();
    counts.sort_unstable();
    let width = counts[counts.len().saturating_sub(2)];
    let is_record =
        |below: usize| (2..=count).contains(&view.count(below)) && view.looks(below).any(|(_, l)| l.is_number());
    if view.heads_figures(row) && is_record(row + 1) && (follows_table || is_record(row + 2) || width <= count) {
        return true;
    }
    let is_detail = || {
        let has_colon =
            |row| view.filled(row).next().and_then(|(_, cell)| cell.text()).is_some_and(|t| t.ends_with(':'));
        let next = view.rows_from(row + 1).take(8).find(|&next| view.follows_gap(next));
        width > 2 || has_colon(row) || next.is_some_and(|next| view.count(next) > 1 && view.heads_figures(next))
    };
    let is_comment = view.line(row).starts_with("# ") && count < width;
    count * 10 >= width * 6 && !is_comment && !(count == 2 && is_detail())
}

fn contents(view: &View, from: usize) -> Vec<Content> {
    let rows = view.rows_from(from).filter(|&row| view.count(row) > 1);
    // Stop where the next table may start.
    let rows: Vec<usize> = rows
        .take(40)
        .enumerate()
        .take_while(|&(n, row)| n < 2 || !view.follows_gap(row) || !view.heads_figures(row))
        .map(|(_, row)| row)
        .collect();
    let content = |column: usize| {
        let looks: Vec<Look> = rows.iter().map(|&row| view.look(row, column)).collect();
        let count = |is: fn(&Look) -> bool| looks.iter().filter(|look| is(look)).count();
        let (years, numbers) = (count(|look| matches!(look, Look::Year(_))), count(|look| look.is_number()));
        let (dates, texts) = (count(|look| *look == Look::Date), count(|look| *look == Look::Text));
        match () {
            () if dates > numbers && dates >= texts => Content::Dates,
            () if numbers == 0 || numbers < texts => Content::Other,
            () if years == numbers => Content::Years,
            () => Content::Figures,
        }
    };
    (0..view.columns.end).map(content).collect()
}

struct Finder<'a> {
    view: &'a View<'a>,
    contents: Vec<Content>,
}

impl Finder<'_> {
    /// Above columns of numbers or dates, how many of a row's cells are names and how many are data.
    fn names_and_data(&self, row: usize) -> (usize, usize) {
        let has_years = self.view.has_year_run(row);
        let (mut names, mut data) = (0, 0);
        for (column, look) in self.view.looks(row) {
            match (look, self.contents[column]) {
                (Look::Blank | Look::Mark, _) | (_, Content::Other) => {}
                (Look::Year(_), Content::Years) if !has_years => data += 1,
                (Look::Figure, _) | (Look::Date, Content::Dates) => data += 1,
                _ => names += 1,
            }
        }
        (names, data)
    }

    fn is_header(&self, row: usize) -> bool {
        let view = self.view;
        let (names, data) = self.names_and_data(row);
        let numbers: Vec<f64> = view.filled(row).filter_map(|(_, c)| c.value.to_string().parse().ok()).collect();
        let counts_up = numbers.len() > 2 && numbers.windows(2).all(|pair| pair[1] == pair[0] + 1.0);
        let has_labels_above = row > 0 && view.count(row - 1) > 1;
        data <= names
            || (counts_up && !has_labels_above)
            || (view.is_bold(row) && !view.is_bold(row + 1) && !has_labels_above)
    }

    /// Takes in the rows of names, and the row of units, below the first header row.
    fn extend_down(&self, header: &mut Header) {
        let view = self.view;
        while header.rows.len() < MOST_LEVELS {
            let (above, row) = (header.body - 1, header.body);
            let (names, data) = self.names_and_data(row);
            let is_open = |(column, _): (usize, _)| {
                let cell = view.grid.cell(above, column);
                let is_merged = view.grid.merge_at(above, column).is_some_and(|merge| merge.columns.len() > 1);
                cell.is_blank() || is_merged || (column > 0 && cell.value == view.grid.cell(above, column - 1).value)
            };
            let labels = || view.looks(row).filter(|&(column, _)| self.contents[column] == Content::Other);
            let names_labels = view.count(row) > 1
                && labels().count() > 0
                && labels().all(|(at, _)| is_open((at, view.grid.cell(row, at))));
            let has_years = view.looks(row).any(|(_, look)| matches!(look, Look::Year(_)));
            if data > 0 || (has_years && !view.has_year_run(row) && labels().count() > 0 && !names_labels) {
                return;
            }
            let is_typed = self.contents.iter().any(|content| *content != Content::Other);
            if names == 0 && names_labels && is_typed {
                header.labels = Some(row);
                header.body += 1;
                return;
            } else if names > 0 && view.filled(row).any(is_open) {
                header.rows.push(row);
                header.body += 1;
            } else {
                if names > 0 && !has_years && self.is_units(row, names) {
                    header.units = Some(row);
                    header.body += 1;
                }
                return;
            }
        }
    }

    /// A first record may have "pending" for a number, but it has a label, and no unit.
    fn is_units(&self, row: usize, names: usize) -> bool {
        let texts: Vec<String> = self.view.filled(row).map(|(_, cell)| cell.value.to_string()).collect();
        let is_unit = |text: &String| {
            text.starts_with(['(', '[']) || text.chars().count() <= 3 || cell::stated(text) != cell::Stated::default()
        };
        let is_first_label = self.contents.get(self.view.columns.start) == Some(&Content::Other);
        let has_label = is_first_label && !self.view.grid.cell(row, self.view.columns.start).is_blank();
        names == texts.len() || texts.iter().all(is_unit) || (!has_label && texts.iter().any(is_unit))
    }

    /// Whether a narrow row above the header, or above a body that has none yet, names columns.
    fn is_level(&self, row: usize, is_only: bool) -> bool {
        let view = self.view;
        let cells: Vec<(usize, Look)> = view.looks(row).collect();
        let left = view.rows_from(row).take(12).filter_map(|row| Some(view.filled(row).next()?.0)).min().unwrap_or(0);
        let is_merged = |column: usize| view.grid.merge_at(row, column).is_some_and(|merge| merge.columns.len() > 1);
        let is_figure = |&(_, look): &(usize, Look)| look == Look::Figure;
        match cells[..] {
            [] => false,
            _ if cells.iter().any(is_figure) || view.line(row).starts_with('#') => false,
            [(column, _)] if column == left => false,
            [(column, _)] => {
                is_only || is_merged(column) || (view.has_year_run(row + 1) && cell::stated(&view.line(row)).power == 0)
            }
            [(first, _), (second, _)] if first == left && second == left + 1 => {
                is_merged(second) || view.has_year_run(row + 1) && !view.line(row).contains(':')
            }
            _ => true,
        }
    }
}
