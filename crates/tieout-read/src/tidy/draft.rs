//! A table's raw cells, gathered by column, and the step that gives them types.

use rustc_hash::FxHashMap;
use tieout_core::{SourceError, Value};

use super::frame::{Field, Frame, Spot};
use super::totals::{self, Label};
use crate::cell::Stated;
use crate::column::{Habits, Rule, Tally, mentions, unique_names};
use crate::grid::{Cell, Grid};

#[derive(Debug, Clone, Default)]
pub(crate) struct Draft<'a> {
    pub title: Option<String>,
    /// `None` leaves every figure as printed, whatever its header says.
    pub stated: Option<Stated>,
    pub columns: Vec<RawColumn<'a>>,
    pub rows: Vec<Row>,
    /// The row of the grid at which the body starts.
    pub first_row: usize,
    /// Printed under the table.
    pub notes: Vec<String>,
    pub remarks: Vec<String>,
    pub cautions: Vec<String>,
}

#[derive(Debug, Clone, Default)]
pub(crate) struct RawColumn<'a> {
    /// Its stacked headers, from the top.
    pub levels: Vec<String>,
    /// From a row of units under the header.
    pub units: String,
    /// Made from the headings of sections, blocks or sheets.
    pub is_heading: bool,
    /// Its position in the grid.
    pub position: usize,
    pub cells: Vec<&'a Cell>,
    pub spots: Vec<Option<Spot>>,
}

/// What a row's look says of it.
#[derive(Debug, Clone, Default)]
pub(crate) struct Row {
    /// The column that calls it a total, and in which words.
    pub label: Option<(usize, Label, Value)>,
    pub bold: bool,
    pub indent: u8,
    /// The first of a block or section.
    pub opens: bool,
}

impl<'a> RawColumn<'a> {
    pub fn of(grid: &'a Grid, index: usize, levels: Vec<String>, position: usize, rows: &[usize]) -> RawColumn<'a> {
        let spot = |&row: &usize| Some(Spot { grid: index as u32, row: row as u32, column: position as u32 });
        let cells = rows.iter().map(|&row| grid.cell(row, position)).collect();
        RawColumn { levels, position, cells, spots: rows.iter().map(spot).collect(), ..RawColumn::default() }
    }
}

impl<'a> Draft<'a> {
    /// A grid whose first row is known to be its header, and the rest its records.
    pub fn of_records(grid: &'a Grid) -> Draft<'a> {
        let rows: Vec<usize> = (1..grid.rows.len()).collect();
        let column = |at| RawColumn::of(grid, 0, vec![grid.cell(0, at).value.to_string()], at, &rows);
        let columns = (0..grid.rows.first().map_or(0, Vec::len)).map(column).collect();
        let mut draft = Draft { columns, rows: vec![Row::default(); rows.len()], ..Draft::default() };
        draft.find_labels();
        draft
    }

    pub fn add_in_front(&mut self, columns: Vec<RawColumn<'a>>) {
        self.rows.iter_mut().filter_map(|row| row.label.as_mut()).for_each(|(at, ..)| *at += columns.len());
        self.columns.splice(0..0, columns);
    }

    /// Notes on each row whether one of its first texts calls it a total.
    pub fn find_labels(&mut self) {
        for (index, row) in self.rows.iter_mut().enumerate() {
            let cells = self.columns.iter().map(|column| column.cells[index]).enumerate();
            // Under a heading such as "Total deposits" stand its parts.
            let cells =
                cells.filter(|&(at, _)| !self.columns[at].is_heading || self.columns[at].spots[index].is_none());
            let mut texts = cells.filter(|(_, cell)| !cell.is_blank()).take(4);
            row.label = texts.find_map(|(at, cell)| Some((at, totals::label(cell.text()?)?, cell.value.clone())));
        }
    }

    pub fn names(&self) -> Vec<String> {
        let name = |column: &RawColumn| column.levels.join(" ").trim().to_string();
        unique_names(self.columns.iter().map(|column| (name(column), column.position)))
    }

    pub fn typed(self, habits: &Habits) -> Result<(Frame, Vec<Row>), SourceError> {
        let tallies: Vec<Tally> = (0..self.columns.len()).map(|at| self.tally(at)).collect();
        let habits = habits.seen_in(tallies.iter());
        let (names, mut rules) = (self.names(), Vec::new());
        let mut frame = Frame { title: self.title, remarks: self.remarks, cautions: self.cautions, fields: Vec::new() };
        for ((column, name), tally) in self.columns.into_iter().zip(names).zip(&tallies) {
            let mut rule = Rule::decide(&name, tally, &habits)?;
            if let Some(stated) = &self.stated {
                rule.apply_stated(&name, &column.units, tally, stated);
            }
            if rule.is_text() {
                let mut counts = FxHashMap::<&str, u64>::default();
                column
                    .cells
                    .iter()
                    .filter_map(|cell| cell.text())
                    .for_each(|text| *counts.entry(text).or_default() += 1);
                rule.unify_spellings(&name, counts.into_iter());
            }
            let values = column.cells.iter().map(|cell| rule.of_cell(cell)).collect();

            let (unit, grain, power) = (rule.unit.clone(), rule.grain, rule.scale.log10().round() as i32);
            rules.push(rule);
            let RawColumn { levels, is_heading, spots, .. } = column;
            frame.fields.push(Field { name, levels, unit, power, grain, is_heading, values, spots });
        }
        let (remarks, cautions) = mentions(frame.fields.iter().map(|field| field.name.as_str()).zip(&rules));
        frame.remarks.extend(remarks);
        frame.cautions.extend(cautions);
        Ok((frame, self.rows))
    }

    /// "Total" under a column of dates is no evidence against dates.
    fn tally(&self, at: usize) -> Tally {
        let (mut tally, mut labels) = (Tally::default(), Tally::default());
        for (cell, row) in self.columns[at].cells.iter().zip(&self.rows) {
            let is_label = row.label.as_ref().is_some_and(|(column, ..)| *column == at);
            if is_label { &mut labels } else { &mut tally }.add_cell(cell);
        }
        if labels.filled() > tally.filled() {
            tally.merge(&labels);
        }
        tally
    }
}
