//! A sheet or delimited file as it stands, before any tidying.

use std::ops::Range;
use std::sync::Arc;

use tieout_core::{Unit, Value};

use crate::cell;

/// Cells at their positions: `rows[2][1]` is B3. Rows may differ in length.
#[derive(Debug, Clone, Default)]
pub struct Grid {
    pub sheet: Option<Arc<str>>,
    pub rows: Vec<Vec<Cell>>,
    pub merges: Vec<Merge>,
    pub hidden_rows: Vec<usize>,
    /// What every answer from this grid should mention.
    pub cautions: Vec<String>,
}

/// A range of merged cells, whose value is in the first.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Merge {
    pub rows: Range<usize>,
    pub columns: Range<usize>,
}

#[derive(Debug, Clone, Default)]
pub struct Cell {
    /// Unparsed text, unless the format stores a type. `Null` when blank.
    pub value: Value,
    /// What a number's format shows: a percent or currency sign.
    pub unit: Unit,
    /// From the cell's style or its leading spaces.
    pub indent: u8,
    pub bold: bool,
}

pub(crate) static BLANK: Cell = Cell { value: Value::Null, unit: Unit::None, indent: 0, bold: false };

impl Cell {
    pub fn new(value: impl Into<Value>) -> Cell {
        Cell { value: value.into(), ..Cell::default() }
    }

    /// A cell of cleaned text, in which two leading spaces make one level of indentation.
    pub fn from_text(text: &str) -> Cell {
        let cleaned = cell::clean(text);
        if cleaned.is_empty() {
            return Cell::default();
        }
        let spaces = text.chars().take_while(|c| c.is_whitespace()).count();
        Cell { indent: (spaces / 2).min(60) as u8, ..Cell::new(&*cleaned) }
    }

    pub fn is_blank(&self) -> bool {
        self.value.is_null()
    }

    pub fn text(&self) -> Option<&str> {
        self.value.as_text()
    }
}

impl Grid {
    pub fn from_texts<Row: IntoIterator<Item: AsRef<str>>>(rows: impl IntoIterator<Item = Row>) -> Grid {
        let cells = |row: Row| row.into_iter().map(|text| Cell::from_text(text.as_ref())).collect();
        Grid { rows: rows.into_iter().map(cells).collect(), ..Grid::default() }
    }

    /// A blank cell for a position outside the grid.
    pub fn cell(&self, row: usize, column: usize) -> &Cell {
        self.rows.get(row).and_then(|cells| cells.get(column)).unwrap_or(&BLANK)
    }

    pub fn width(&self) -> usize {
        self.rows.iter().map(Vec::len).max().unwrap_or(0)
    }

    pub fn merge_at(&self, row: usize, column: usize) -> Option<&Merge> {
        self.merges.iter().find(|merge| merge.rows.contains(&row) && merge.columns.contains(&column))
    }

    /// The cell that shows at a position: the first of its merged range.
    pub fn shown(&self, row: usize, column: usize) -> &Cell {
        match self.merge_at(row, column) {
            Some(merge) => self.cell(merge.rows.start, merge.columns.start),
            None => self.cell(row, column),
        }
    }
}
