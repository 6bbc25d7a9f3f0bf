//! Gathers a block's cells by column: headings become columns, and labels printed once are carried down.

use rustc_hash::FxHashSet;
use tieout_core::SourceError;

use super::blocks::Block;
use super::draft::{Draft, RawColumn, Row};
use super::frame::Spot;
use super::totals;
use super::view::{Look, View, is_note};
use crate::SourceFile;
use crate::cell::{self, Stated};
use crate::column::counted;
use crate::grid::BLANK;

impl<'a> Block<'a> {
    /// `grid` is the position of the block's grid in its file.
    pub fn draft(&self, grid: usize, file: &SourceFile) -> Result<Draft<'a>, SourceError> {
        let view = &self.view;
        let headings = self.headings();
        let records: Vec<usize> =
            self.body.iter().copied().filter(|row| headings.binary_search(row).is_err()).collect();
        let mut draft = Draft { title: self.title(), notes: self.notes.clone(), ..Draft::default() };
        let has_row_names = self.check_widths(&records, file, &mut draft)?;
        let has_values = |&column: &usize| records.iter().any(|&row| !view.grid.cell(row, column).is_blank());
        let is_named =
            |&column: &usize| self.header.rows.last().is_some_and(|&row| !view.grid.cell(row, column).is_blank());
        let positions: Vec<usize> =
            view.columns.clone().filter(|column| is_named(column) || has_values(column)).collect();
        let mut levels = self.header.levels(view, &positions);
        if has_row_names {
            levels.rotate_right(1);
        }
        for (position, levels) in positions.into_iter().zip(levels) {
            let units = self.header.units.map(|row| view.grid.cell(row, position).value.to_string());
            let column = RawColumn::of(view.grid, grid, levels, position, &records);
            draft.columns.push(RawColumn { units: units.unwrap_or_default(), ..column });
        }
        draft.rows = self.looks_of(&records, &headings);
        draft.find_labels();
        fill_merged(view, &records, &mut draft.columns);
        carry_labels(&mut draft);
        draft.add_in_front(self.sections(grid, &headings));
        draft.stated = Some(self.stated(&draft));
        self.mention(&records, &mut draft);
        Ok(draft)
    }

    /// The line that numbers the table, or else the first that is more than a note or a scale.
    pub fn title(&self) -> Option<String> {
        let is_numbered = |line: &&String| line.strip_prefix("Table ").is_some_and(|rest| rest.len() > 8);
        let is_aside = |line: &str| is_note(line) || line.to_lowercase().starts_with("in ");
        let first = || {
            self.titles.iter().find(|line| !is_aside(line)).or(self.titles.iter().find(|line| !line.starts_with('#')))
        };
        self.titles.iter().find(is_numbered).or_else(first).cloned()
    }

    fn stated(&self, draft: &Draft) -> Stated {
        let is_label = |column: &&RawColumn| column.cells.iter().take(5).all(|cell| !Look::of(cell).is_number());
        let corner = draft.columns.iter().take(1).filter(is_label).map(|column| column.levels.join(" "));
        // A note speaks for the whole table only in words such as "All figures in thousands".
        let speaks_for_all = |note: &&String| {
            let lower = note.to_lowercase();
            let openings =
                ["figures in", "figures are in", "amounts in", "amounts are in", "values in", "numbers in", "(in "];
            lower.len() < 80 && openings.iter().any(|words| lower.contains(words))
        };
        let lines =
            self.titles.iter().rev().cloned().chain(corner).chain(self.notes.iter().filter(speaks_for_all).cloned());
        lines.fold(Stated::default(), |nearer, line| nearer.or(&cell::stated(&line)))
    }

    /// In a delimited file, a row with too many fields has its values under the wrong names. Gives whether every row
    /// has one more, which is how R writes row names.
    fn check_widths(&self, records: &[usize], file: &SourceFile, draft: &mut Draft) -> Result<bool, SourceError> {
        let rows = &self.view.grid.rows;
        let named = self.header.rows.iter().filter_map(|&row| rows.get(row)).map(Vec::len).max();
        let (None, Some(named)) = (&self.view.grid.sheet, named) else { return Ok(false) };
        let spills = |&&row: &&usize| self.view.filled(row).any(|(column, _)| column >= named);
        if let Some(&row) = records.iter().find(spills) {
            let has_one_more = |&row: &usize| rows[row].len() == named + 1;
            let names: FxHashSet<_> = records.iter().map(|&row| &rows[row][0].value).collect();
            let is_row_number = |(&row, number): (&usize, usize)| rows[row][0].value.to_string() == number.to_string();
            let is_named =
                records.iter().zip(1..).all(is_row_number) || (records.len() > 9 && names.len() == records.len());
            return match records.iter().all(has_one_more) && is_named {
                true => Ok(true),
                false => Err(too_many_fields(file, row as u64, rows[row].len(), named)),
            };
        }
        let last_named = self.header.rows.last().and_then(|&row| self.view.filled(row).last()).map_or(0, |(at, _)| at);
        let mut short = records.iter().filter(|&&row| rows[row].len() <= last_named);
        draft.cautions.extend(short.next().map(|&first| too_few_fields(1 + short.count() as u64, first as u64)));
        Ok(false)
    }

    /// The rows of the body that name a section. A record whose values are all missing looks much the same.
    fn headings(&self) -> Vec<usize> {
        let view = &self.view;
        let is_full = |&&row: &&usize| view.filled(row).nth(1).is_some();
        let Some(&full) = self.body.iter().find(is_full) else { return Vec::new() };
        let last_full = self.body.iter().rfind(is_full).copied().unwrap_or(full);
        let first_figure = self
            .body
            .iter()
            .take(40)
            .filter(is_full)
            .filter_map(|&row| view.looks(row).skip(1).find(|(_, look)| look.is_number()))
            .map(|(at, _)| at)
            .min();
        let Some(first_figure) = first_figure else { return Vec::new() };
        let is_alone = |&row: &usize| {
            let mut cells = view.filled(row);
            let is_heading = |(at, cell)| {
                if at < first_figure { Look::of(cell) != Look::Figure } else { view.grid.merge_at(row, at).is_some() }
            };
            row < last_full && matches!((cells.next(), cells.next()), (Some(only), None) if is_heading(only))
        };
        let alone: Vec<usize> = self.body.iter().copied().filter(is_alone).collect();
        let is_marked = |&row: &usize| self.is_marked_heading(row, full);
        let opens_body = alone.first() == self.body.first() && alone.len() > 1;
        let is_spaced = alone.iter().skip(1).all(|&row| view.follows_gap(row));
        if opens_body && (view.count(full) > 2 || is_spaced || alone.iter().any(is_marked)) {
            return alone;
        }
        alone.into_iter().filter(is_marked).collect()
    }

    fn is_marked_heading(&self, row: usize, full: usize) -> bool {
        let view = &self.view;
        let Some((column, cell)) = view.filled(row).next() else { return false };
        let next = view.rows_from(row + 1).next().unwrap_or(row);
        let (text, below) = (cell.value.to_string().to_lowercase(), view.grid.cell(next, column));
        let is_its_total = |row: usize| {
            let label = view.grid.cell(row, column).text().filter(|label| totals::label(label).is_some());
            label.is_some_and(|label| label.to_lowercase().contains(&text))
        };
        (cell.bold && !view.is_bold(full))
            || text.ends_with(':')
            || below.indent > cell.indent
            || (Look::of(below) != Look::of(cell) && view.count(next) > 1 && !matches!(Look::of(below), Look::Year(_)))
            || view.grid.merge_at(row, column).is_some_and(|merge| merge.columns.len() > 1)
            || view.rows_from(row + 1).take(60).any(is_its_total)
    }

    /// A column for each level of heading, with the heading that each record stands under.
    fn sections(&self, grid: usize, headings: &[usize]) -> Vec<RawColumn<'a>> {
        let view = &self.view;
        let mut columns: Vec<RawColumn> = Vec::new();
        // The open headings: row, column and depth.
        let mut open: Vec<(usize, usize, (usize, u8))> = Vec::new();
        let (mut records, mut after_heading, mut last_depth) = (0, false, (0, 0));
        for &row in self.body.iter().filter(|_| !headings.is_empty()) {
            let Some((at, first)) = view.filled(row).next() else { continue };
            let depth = (at, first.indent);
            if headings.binary_search(&row).is_ok() {
                let next_is_heading =
                    view.rows_from(row + 1).next().is_some_and(|next| headings.binary_search(&next).is_ok());
                let was_nested = open.iter().filter(|heading| heading.2 == depth).count() > 1;
                match () {
                    () if after_heading => {}
                    () if was_nested && !next_is_heading => drop(open.pop()),
                    () => open.retain(|heading| heading.2 < depth),
                }
                open.push((row, at, depth));
                after_heading = true;
                continue;
            }
            let closes = first.text().and_then(totals::label).is_some();
            if !after_heading && !closes && depth < last_depth {
                open.retain(|heading| heading.2 < depth);
            }
            while columns.len() < open.len().min(3) {
                let name = ["Section", "Subsection", "Group"][columns.len()].to_string();
                let (cells, spots) = (vec![&BLANK; records], vec![None; records]);
                columns.push(RawColumn { levels: vec![name], cells, spots, is_heading: true, ..RawColumn::default() });
            }
            for (level, column) in columns.iter_mut().enumerate() {
                let heading = open.get(level);
                column.cells.push(heading.map_or(&BLANK, |&(row, at, _)| view.grid.cell(row, at)));
                column.spots.push(heading.map(|&(row, at, _)| Spot {
                    grid: grid as u32,
                    row: row as u32,
                    column: at as u32,
                }));
            }
            let names_heading = |&(row, ..): &(usize, usize, _)| {
                let heading = view.line(row).to_lowercase();
                first.text().is_some_and(|text| text.to_lowercase().contains(heading.trim_end_matches(':')))
            };
            if closes && open.last().is_some_and(names_heading) {
                open.pop();
            }
            (records, after_heading, last_depth) = (records + 1, false, depth);
        }
        columns
    }

    fn looks_of(&self, records: &[usize], headings: &[usize]) -> Vec<Row> {
        let view = &self.view;
        let look = |(index, &row): (usize, &usize)| {
            let first = view.filled(row).next().map_or(&BLANK, |(_, cell)| cell);
            let opens = index == 0 || view.follows_gap(row) || headings.binary_search(&(row - 1)).is_ok();
            Row { label: None, bold: first.bold, indent: first.indent, opens }
        };
        records.iter().enumerate().map(look).collect()
    }

    fn mention(&self, records: &[usize], draft: &mut Draft) {
        let grid = self.view.grid;
        let place = grid.sheet.as_ref().map_or(String::new(), |sheet| format!(" in sheet {sheet}"));
        match self.header.rows.last() {
            Some(0) => {}
            Some(row) => draft.remarks.push(format!("The column names are in row {}{place}", row + 1)),
            None => draft.cautions.push(no_header(&place)),
        }
        draft.remarks.extend(self.notes.iter().take(3).map(|note| not_a_row(note)));
        let hidden = grid.hidden_rows.iter().filter(|row| records.binary_search(row).is_ok()).count();
        if hidden > 0 {
            draft.cautions.push(format!("Hidden rows{place} are included: {}", counted(hidden as u64, "row")));
        }
        draft.cautions.extend(grid.cautions.iter().cloned());
    }
}

pub(crate) const NOT_A_ROW: &str = "Not read as a row";

pub(crate) fn not_a_row(note: &str) -> String {
    format!("{NOT_A_ROW}: {}", note.chars().take(100).collect::<String>())
}

pub(crate) fn no_header(place: &str) -> String {
    format!("No header was found{place}; if there is one, name its row with --header-row")
}

pub(crate) fn too_many_fields(file: &SourceFile, row: u64, fields: usize, named: usize) -> SourceError {
    let fix = "Put quotes around any value that holds the separator, or set --separator or --header-row";
    file.error(format!("this row has {fields} fields, and the header has {named}"))
        .at(format!("row {}", row + 1))
        .fix(fix)
}

pub(crate) fn too_few_fields(count: u64, first: u64) -> String {
    format!(
        "Fields are lacking at the end of {}, first in row {}; they count as missing",
        counted(count, "row"),
        first + 1
    )
}

/// A label merged down over several rows belongs to each. A figure does not, or it would be counted again.
fn fill_merged(view: &View, records: &[usize], columns: &mut [RawColumn]) {
    for merge in view.grid.merges.iter().filter(|merge| merge.rows.len() > 1) {
        let column = columns.iter_mut().find(|column| column.position == merge.columns.start);
        let (Some(column), Ok(first)) = (column, records.binary_search(&merge.rows.start)) else { continue };
        if Look::of(column.cells[first]) != Look::Figure {
            let end = records.partition_point(|&row| row < merge.rows.end);
            let (cell, spot) = (column.cells[first], column.spots[first]);
            column.cells[first..end].fill(cell);
            column.spots[first..end].fill(spot);
        }
    }
}

/// Fills in outer labels that are printed only on the first of their rows, as pivot tables have them.
fn carry_labels(draft: &mut Draft) {
    let is_record = |row: &usize| draft.rows[*row].label.is_none();
    let records: Vec<usize> = (0..draft.rows.len()).filter(is_record).collect();
    let is_label = |column: &RawColumn| {
        let first = records.first().map(|&row| Look::of(column.cells[row]));
        matches!(first, Some(Look::Text | Look::Year(_) | Look::Date))
    };
    let is_full = |column: &RawColumn| records.iter().all(|&row| !column.cells[row].is_blank());
    let inner = draft.columns.iter().take_while(|column| is_label(column)).position(is_full).unwrap_or(0);
    for column in &mut draft.columns[..inner] {
        let is_blank = |at: usize| records.get(at).is_some_and(|&row| column.cells[row].is_blank());
        let labels: Vec<usize> = (0..records.len()).filter(|&at| !is_blank(at)).collect();
        let value = |at: usize| &column.cells[records[at]].value;
        let repeats = labels.windows(2).any(|pair| value(pair[0]) == value(pair[1]));
        if repeats || labels.iter().filter(|&&at| is_blank(at + 1)).count() * 2 < labels.len() {
            continue;
        }
        for row in 1..draft.rows.len() {
            let is_grand_total = draft.rows[row].label.is_some() && draft.rows[row - 1].label.is_some();
            if column.cells[row].is_blank() && !is_grand_total {
                (column.cells[row], column.spots[row]) = (column.cells[row - 1], column.spots[row - 1]);
            }
        }
        draft.remarks.push(format!(
            "Blank cells in column {} take the label above them",
            crate::column::letters(column.position)
        ));
    }
}
