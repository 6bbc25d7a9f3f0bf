//! Turns grids into tidy tables.
//!
//! A grid is cut into blocks, whose cells are gathered into drafts. Drafts of one shape are combined and typed into a
//! frame. Then totals are moved out, aggregates flagged, and periods across the top turned into rows.

pub(crate) mod aggregates;
mod blocks;
mod combine;
pub(crate) mod draft;
pub(crate) mod frame;
pub(crate) mod gather;
mod header;
mod labels;
mod period;
pub(crate) mod sums;
pub(crate) mod totals;
mod unpivot;
mod view;

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use rustc_hash::FxHashSet;
use tieout_core::{Origin, Place, Shape, SourceError, Table};

use self::combine::Part;
use self::draft::{Draft, Row};
use self::frame::{Frame, Locate, Spot};
use self::unpivot::Unpivot;
pub(crate) use self::view::is_note;
use crate::column::{Habits, counted};
use crate::grid::{Cell, Grid};
use crate::{ReadOptions, SourceFile};

/// What a file holds: tables, each followed by its totals, and the parts that were not read.
#[derive(Debug, Default)]
pub(crate) struct Found {
    pub tables: Vec<Table>,
    pub skipped: Vec<String>,
}

impl From<Vec<Table>> for Found {
    fn from(tables: Vec<Table>) -> Found {
        Found { tables, skipped: Vec::new() }
    }
}

pub(crate) fn tables(
    file: &SourceFile,
    grids: &[Grid],
    habits: &Habits,
    options: &ReadOptions,
) -> Result<Found, SourceError> {
    let in_grid = |(index, grid)| blocks::find(grid, options.header_row).into_iter().map(move |block| (index, block));
    let mut blocks: Vec<_> = grids.iter().enumerate().flat_map(in_grid).collect();
    // Beside real tables, a column of prose or a lone row is a page of notes.
    if blocks.iter().any(|(_, block)| block.is_table()) {
        blocks.retain(|(_, block)| block.is_table());
    }
    if blocks.is_empty() {
        return Err(file.error("it is empty").fix("Export or save it again"));
    }
    let mut found = Found::default();
    for (_, grid) in grids.iter().enumerate().filter(|(index, _)| blocks.iter().all(|(used, _)| used != index)) {
        found
            .skipped
            .extend(grid.sheet.iter().map(|sheet| format!("{}, sheet {sheet}: it holds no table", file.source)));
    }
    let labels: Vec<_> =
        blocks.iter().map(|(_, b)| (Cell::new(b.view.grid.sheet.as_deref()), Cell::new(b.caption()))).collect();
    let mut parts = Vec::new();
    for ((index, block), (sheet, title)) in blocks.iter().zip(&labels) {
        parts.push(Part { draft: block.draft(*index, file)?, sheet, title, has_header: !block.header.rows.is_empty() });
    }
    let drafts = combine::combine(parts);
    let (locate, is_only) = (cells_of(&file.source, grids), drafts.len() == 1);
    for (draft, sheet) in drafts {
        let name = sheet.filter(|sheet| !is_only && !is_default_name(sheet)).unwrap_or(&file.name);
        found.tables.extend(finish(draft, habits, name, &file.source, &locate)?);
    }
    Ok(found)
}

fn is_default_name(sheet: &str) -> bool {
    ["sheet", "tabelle", "feuil", "hoja", "data", ""]
        .contains(&sheet.trim_end_matches(char::is_numeric).trim().to_lowercase().as_str())
}

/// The first table in the first rows of a file, and whether it is plain enough to be scanned row by row.
pub(crate) fn head<'a>(
    file: &SourceFile,
    grid: &'a Grid,
    options: &ReadOptions,
) -> Result<Option<(Draft<'a>, bool)>, SourceError> {
    let blocks = blocks::find(grid, options.header_row);
    let Some(block) = blocks.first() else { return Ok(None) };
    let mut draft = block.draft(0, file)?;
    let is_derived = |column: &draft::RawColumn| {
        let rows = column.spots.iter().map(|spot| spot.map(|spot| spot.row));
        column.is_heading || rows.clone().zip(rows.skip(1)).any(|(a, b)| a == b)
    };
    let is_plain = blocks.len() == 1
        && !draft.columns.iter().any(is_derived)
        && !unpivot::has_periods(draft.columns.iter().map(|column| column.levels.as_slice()));
    draft.columns.retain(|column| !column.is_heading);
    draft.first_row = block.header.body;
    Ok(Some((draft, is_plain)))
}

/// The tables that one draft becomes.
pub(crate) fn finish(
    draft: Draft,
    habits: &Habits,
    name: &str,
    source: &Arc<str>,
    locate: &Locate,
) -> Result<Vec<Table>, SourceError> {
    let notes = draft.notes.clone();
    let (mut frame, mut rows) = draft.typed(habits)?;
    labels::clean(&mut frame, &mut rows, &notes);
    Ok(finish_frame(frame, rows, name, source, locate))
}

/// The tables that typed columns become.
pub(crate) fn finish_frame(
    mut frame: Frame,
    mut rows: Vec<Row>,
    name: &str,
    source: &Arc<str>,
    locate: &Locate,
) -> Vec<Table> {
    let found = totals::find(&frame, &rows);
    let kept = (0..rows.len()).filter(|row| found.rows.binary_search(row).is_err());
    let flags = kept.map(|row| found.aggregates.binary_search(&row).is_ok()).collect();
    let apart = totals::split(&mut frame, &mut rows, &found);
    mention_duplicates(&mut frame);
    let unpivot = Unpivot::plan(&frame);
    aggregates::flag(&mut frame, &rows, flags);
    let with_totals = |name: &str, frame: Frame, apart: Option<Frame>| {
        let totals = apart.map(|apart| apart.into_table(&format!("{name}_totals"), source, locate));
        let totals = totals.map(|table| Table { shape: Shape::Totals { of: name.to_string() }, ..table });
        std::iter::once(frame.into_table(name, source, locate)).chain(totals).collect::<Vec<_>>()
    };
    let Some(unpivot) = unpivot else { return with_totals(name, frame, apart) };
    let mut tables = with_totals(name, unpivot.long(&frame), apart.as_ref().map(|apart| unpivot.long(apart)));
    if let Some(others) = unpivot.others(&frame) {
        tables.extend(with_totals(&format!("{name}_other"), others, apart.and_then(|apart| unpivot.others(&apart))));
    }
    tables
}

/// With fewer than three columns, rows are alike by chance.
fn mention_duplicates(frame: &mut Frame) {
    let hash = |row: usize| {
        let mut hasher = rustc_hash::FxHasher::default();
        frame.fields.iter().for_each(|field| (field.values[row].is_null(), &field.values[row]).hash(&mut hasher));
        hasher.finish()
    };
    let mut seen = FxHashSet::default();
    let repeats = (0..frame.rows()).filter(|&row| frame.fields.len() > 2 && !seen.insert(hash(row))).count();
    if repeats > 0 {
        frame
            .cautions
            .push(format!("Exact duplicates of earlier rows are included: {}", counted(repeats as u64, "row")));
    }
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
    let draft = Draft::of_records(&grids[0]);
    let habits = Habits::new(&source, &ReadOptions::default(), None).guessing();
    // Guessing leaves nothing to fail on.
    let (mut frame, mut rows) = draft.typed(&habits).unwrap_or_default();
    let mut found = totals::find(&frame, &rows);
    let trailing = found.rows.iter().rev().zip((0..rows.len()).rev()).take_while(|(total, row)| *total == row).count();
    found.rows.drain(..found.rows.len() - trailing);
    totals::split(&mut frame, &mut rows, &found);
    frame.into_table(name, &source, &cells_of(&source, &grids))
}
