//! Turns grids into tidy tables.

pub(crate) mod draft;
pub(crate) mod frame;
mod sums;
pub(crate) mod totals;

use std::sync::Arc;

use tieout_core::{Origin, Place, Shape, SourceError, Table};

use self::draft::Draft;
use self::frame::{Locate, Spot};
use crate::column::Habits;
use crate::grid::Grid;
use crate::{ReadOptions, SourceFile};

pub(crate) fn tables(
    file: &SourceFile,
    grids: &[Grid],
    habits: &Habits,
    _: &ReadOptions,
) -> Result<Vec<Table>, SourceError> {
    let locate = cells_of(&file.source, grids);
    let mut draft = Draft::of_records(&grids[0]);
    draft.find_labels();
    let (mut frame, mut rows) = draft.typed(habits)?;
    let found = totals::find(&frame, &rows);
    let apart = totals::split(&mut frame, &mut rows, &found);
    let mut tables = vec![frame.into_table(&file.name, &file.source, &locate)];
    let apart = apart.map(|frame| frame.into_table(&format!("{}_totals", file.name), &file.source, &locate));
    tables.extend(apart.map(|table| Table { shape: Shape::Totals { of: file.name.clone() }, ..table }));
    Ok(tables)
}

fn cells_of(source: &Arc<str>, grids: &[Grid]) -> Locate {
    let (source, sheets): (_, Vec<_>) = (source.clone(), grids.iter().map(|grid| grid.sheet.clone()).collect());
    Arc::new(move |Spot { grid, row, column }| {
        Origin::new(source.clone(), Place::Cell { sheet: sheets[grid as usize].clone(), row: row.into(), column })
    })
}

/// A table from rows that are already tidy, with types and roles inferred as for a file.
///
/// Rows and columns keep their positions, but for total rows at the end, which are left out. Figures stay as printed
/// whatever scale a header states, and an ambiguous date is read month first.
pub fn table_from_rows(name: &str, source: impl Into<Arc<str>>, header: Vec<String>, rows: Vec<Vec<String>>) -> Table {
    let source = source.into();
    let grids = [Grid::from_texts(std::iter::once(header).chain(rows))];
    let mut draft = Draft::of_records(&grids[0]);
    draft.find_labels();
    let habits = Habits::new(&source, &ReadOptions::default(), None).guessing();
    // Guessing leaves nothing to fail on.
    let (mut frame, mut rows) = draft.typed(&habits).unwrap_or_default();
    let mut found = totals::find(&frame, &rows);
    let trailing = found.rows.iter().rev().zip((0..rows.len()).rev()).take_while(|(total, row)| *total == row).count();
    found.rows.drain(..found.rows.len() - trailing);
    totals::split(&mut frame, &mut rows, &found);
    frame.into_table(name, &source, &cells_of(&source, &grids))
}
