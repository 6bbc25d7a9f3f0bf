//! HTML tables as rows of cells with their extents.

use scraper::ElementRef;

use super::Walker;
use super::style::attribute;
use crate::report::document::{Cell, Content, Part, RawTable};

/// The most columns that a row may take, which bounds the effect of a huge `colspan`.
const WIDEST: usize = 1000;

fn named<'a>(element: ElementRef<'a>, names: &'static [&str]) -> impl Iterator<Item = ElementRef<'a>> {
    element.child_elements().filter(move |child| names.contains(&child.value().name()))
}

fn rows(table: ElementRef<'_>) -> impl Iterator<Item = ElementRef<'_>> {
    named(table, &["thead", "tbody", "tfoot"]).flat_map(|group| named(group, &["tr"]))
}

/// A table of one column, or one that holds further tables, only arranges the page.
pub fn holds_data(table: ElementRef) -> bool {
    let is_large = |inner: ElementRef| inner.value().name() == "table" && rows(inner).nth(1).is_some();
    rows(table).any(|row| row.child_elements().nth(1).is_some()) && !table.descendent_elements().skip(1).any(is_large)
}

fn span(cell: ElementRef, name: &str) -> usize {
    attribute(cell.value(), name).and_then(|text| text.trim().parse().ok()).unwrap_or(1).clamp(1, WIDEST)
}

impl Walker {
    pub(super) fn table(&mut self, element: ElementRef, depth: usize) {
        for caption in named(element, &["caption"]) {
            self.element(caption, true, depth + 1);
        }
        let mut table = RawTable::default();
        let page = Some(self.page);
        // For each column, the row before which a cell from above fills it.
        let mut filled_until: Vec<usize> = Vec::new();
        let mut tall_label: Option<Cell> = None;
        self.in_cell = true;
        for (index, row) in rows(element).enumerate() {
            let mut cells: Vec<Cell> = Vec::new();
            let mut column = 0;
            for cell in named(row, &["td", "th"]) {
                while filled_until.get(column).is_some_and(|&until| until > index) {
                    column += 1;
                }
                let (width, height) = (span(cell, "colspan"), span(cell, "rowspan"));
                if height > 1 && column < WIDEST {
                    filled_until.resize(filled_until.len().max(column + width), 0);
                    filled_until[column..column + width].fill(index + height);
                }
                table.has_spans |= width > 1;
                let cell = self.cell(cell, column, width, depth);
                if column == 0 {
                    tall_label = (height > 1 && !cell.text.is_empty()).then(|| cell.clone());
                }
                cells.extend((!cell.text.is_empty()).then_some(cell));
                column += width;
            }
            // A label that spans rows names each of those that have a label of their own beside it.
            let is_sublabel = |cell: &Cell| cell.left == 1.0 && cell.text.starts_with(char::is_alphabetic);
            let follows_data =
                table.rows.last().is_some_and(|row| row.iter().any(|cell| cell.text.ends_with(char::is_numeric)));
            if follows_data
                && cells.first().is_some_and(is_sublabel)
                && filled_until.first().is_some_and(|&until| until > index)
            {
                cells.splice(..0, tall_label.clone());
            }
            table.rows.push(cells);
        }
        self.in_cell = false;
        table.rows.retain(|row| !row.is_empty());
        if !table.rows.is_empty() {
            self.parts.push(Part { page, content: Content::Table(table) });
        }
    }

    fn cell(&mut self, element: ElementRef, column: usize, width: usize, depth: usize) -> Cell {
        if element.has_children() {
            self.element(element, false, depth + 3);
        }
        let text = std::mem::take(&mut self.text);
        let indent = text.indent;
        let (text, tags) = text.finish();
        Cell { text, tags, indent, left: column as f32, right: (column + width) as f32, ..Cell::default() }
    }
}
