//! Cuts a grid into blocks: each a title, a header, a body and notes.

use super::header::Header;
use super::view::{Look, View, is_note};
use crate::grid::Grid;

#[derive(Debug, Clone)]
pub(super) struct Block<'a> {
    pub view: View<'a>,
    /// The lines above the header.
    pub titles: Vec<String>,
    pub header: Header,
    /// The rows of the body that are not blank, headings of sections among them.
    pub body: Vec<usize>,
    pub notes: Vec<String>,
}

pub(super) fn find(grid: &Grid, header_row: Option<u32>) -> Vec<Block<'_>> {
    let views = match header_row {
        Some(_) => vec![View { grid, columns: 0..grid.width() }],
        None => View::all_of(grid),
    };
    let mut blocks: Vec<Block> = Vec::new();
    for view in views {
        let mut from = 0;
        let mut told = header_row.map(Header::told);
        while let Some(header) = told.take().or_else(|| Header::find(&view, from)) {
            let titles = view.rows_from(from).take_while(|&row| row < header.top).map(|row| view.line(row)).collect();
            let mut block = Block { view: view.clone(), titles, header, body: Vec::new(), notes: Vec::new() };
            let next = block.read_body();
            blocks.push(block);
            match next {
                Some(next) if next > from => from = next,
                _ => break,
            }
        }
    }
    blocks
}

impl Block<'_> {
    /// Whether it has rows, and is more than a column of prose or a few details about the file.
    pub fn is_table(&self) -> bool {
        let first = || self.body.iter().take(30);
        let has_numbers = first().any(|&row| self.view.looks(row).any(|(_, look)| look.is_number()));
        let is_prose = first().filter(|&&row| self.view.line(row).split(' ').count() > 5).count() * 3 > first().count();
        let width = first().map(|&row| self.view.count(row)).max().unwrap_or(0);
        let is_list = self.body.len() > 3 && !is_prose;
        (width > 1 && (has_numbers || width > 2 || !is_prose)) || is_list
    }

    /// The line just above the header, which tells blocks of one shape apart.
    pub fn caption(&self) -> Option<&str> {
        self.titles.iter().rev().find(|line| !is_note(line)).map(String::as_str)
    }

    /// Fills in the body and the notes, and gives the row at which another block starts.
    fn read_body(&mut self) -> Option<usize> {
        let view = self.view.clone();
        let width = view.rows_from(self.header.top).take(12).map(|row| view.count(row)).max().unwrap_or(0);
        // Rows that are headings or records if more of the table follows, and otherwise notes or the next title.
        let mut thin: Vec<usize> = Vec::new();
        for row in view.rows_from(self.header.body) {
            let after_break = !thin.is_empty() || view.follows_gap(row);
            if !self.body.is_empty() && width > 1 && self.is_next_header(row, after_break) {
                let own = thin
                    .iter()
                    .rposition(|&row| is_note(&view.line(row)) && !states_scale(&view, row))
                    .map_or(0, |at| at + 1);
                self.close(&thin[..own]);
                return Some(thin.get(own).copied().unwrap_or(row));
            }
            if is_thin(&view, row, width, after_break) {
                thin.push(row);
                continue;
            }
            for row in thin.drain(..) {
                let line = view.line(row);
                let is_aside = is_note(&line) && view.count(row) == 1 && !line.ends_with(':');
                if is_aside { self.notes.push(line) } else { self.body.push(row) }
            }
            self.body.push(row);
        }
        self.close(&thin);
        None
    }

    /// Thin rows right under the body are records whose values are missing, up to the first that reads as a note.
    fn close(&mut self, thin: &[usize]) {
        let view = &self.view;
        let is_record = |&&row: &&usize| !view.follows_gap(row) && !is_note(&view.line(row));
        let (records, notes) = thin.split_at(thin.iter().take_while(is_record).count());
        self.body.extend(records);
        self.notes.extend(notes.iter().map(|&row| view.line(row)));
    }

    fn is_next_header(&self, row: usize, after_break: bool) -> bool {
        let view = &self.view;
        let repeats = |&header: &usize| {
            let is_same = |(column, cell): (usize, &crate::grid::Cell)| view.grid.cell(row, column).value == cell.value;
            view.filled(header).all(is_same) && view.count(header) > 1 && view.count(row) == view.count(header)
        };
        let is_dated_record = || {
            let is_date = |(column, look)| {
                look == Look::Date && self.body.last().is_some_and(|&last| view.look(last, column) == look)
            };
            view.looks(row).any(is_date)
        };
        self.header.rows.first().is_some_and(repeats)
            || (after_break
                && view.count(row) > 1
                && view.heads_figures(row)
                && !is_dated_record()
                && !is_note(&view.line(row)))
    }
}

fn states_scale(view: &View, row: usize) -> bool {
    crate::cell::stated(&view.line(row)).power > 0
}

/// One text alone, or a footnote's mark beside its text.
fn is_thin(view: &View, row: usize, width: usize, after_break: bool) -> bool {
    let mut cells = view.filled(row);
    match (cells.next(), cells.next(), cells.next()) {
        (Some(_), None, _) if width == 1 => after_break && is_note(&view.line(row)),
        (Some((column, only)), None, _) => match Look::of(only) {
            Look::Figure => false,
            Look::Year(_) | Look::Date => column == view.columns.start,
            _ => true,
        },
        (Some((_, mark)), Some((_, text)), None) if matches!(Look::of(text), Look::Text | Look::Mark) => {
            let is_short_mark = |mark: &str| mark.len() < 16 && (mark.ends_with(':') || is_note(mark));
            let is_marked = (width > 2 || after_break) && mark.text().is_some_and(is_short_mark);
            is_marked || (width > 2 && after_break && is_note(&text.value.to_string()))
        }
        _ => false,
    }
}
