//! A range of a grid's columns, and what its cells look like at a glance.

use std::ops::Range;

use tieout_core::{Unit, Value};

use crate::cell::{self, Affix, Moment, Numeral};
use crate::grid::{Cell, Grid};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Look {
    Blank,
    /// Such as `n/a`.
    Mark,
    Text,
    Figure,
    /// A figure that may be a year.
    Year(i32),
    Date,
}

impl Look {
    pub fn of(cell: &Cell) -> Look {
        let figure = |number: f64, is_bare: bool| match is_bare && (1700.0..=2200.0).contains(&number) {
            true => Look::Year(number as i32),
            false => Look::Figure,
        };
        match &cell.value {
            Value::Null => Look::Blank,
            Value::Bool(_) => Look::Mark,
            Value::Date(_) | Value::Time(_) => Look::Date,
            Value::Number(number) => figure(*number, number.fract() == 0.0 && cell.unit == Unit::None),
            Value::Text(text) if Moment::parse(text).is_some() => Look::Date,
            Value::Text(text) => match Numeral::parse(cell::without_footnote(text)) {
                Some(numeral) if !matches!(numeral.affix, Affix::Word(_)) => {
                    figure(numeral.digits as f64, numeral.bare)
                }
                _ if cell::is_missing(text) && !["%", "$", "€", "£", "x", "X"].contains(&&**text) => Look::Mark,
                _ => Look::Text,
            },
        }
    }

    pub fn is_number(self) -> bool {
        matches!(self, Look::Figure | Look::Year(_))
    }
}

#[derive(Debug, Clone)]
pub(super) struct View<'a> {
    pub grid: &'a Grid,
    pub columns: Range<usize>,
}

impl<'a> View<'a> {
    /// The parts of a grid that hold tables side by side: usually just the whole.
    pub fn all_of(grid: &'a Grid) -> Vec<View<'a>> {
        let mut used = vec![false; grid.width()];
        for row in &grid.rows {
            row.iter().zip(&mut used).for_each(|(cell, used)| *used |= !cell.is_blank());
        }
        let mut views: Vec<View> = Vec::new();
        let mut start = 0;
        for run in used.chunk_by(|a, b| a == b) {
            let next = View { grid, columns: start..start + run.len() };
            start = next.columns.end;
            match views.last_mut() {
                _ if !run[0] => {}
                Some(last) if !next.stands_apart_from(last) => last.columns.end = start,
                _ => views.push(next),
            }
        }
        views
    }

    /// A blank column may be a mere spacer. It parts two tables when the right one has labels of its own, and either
    /// repeats the left one's header or covers other rows.
    fn stands_apart_from(&self, left: &View<'a>) -> bool {
        let wide = |view: &View| view.rows_from(0).filter(|&row| view.count(row) > 1).take(2000).collect::<Vec<_>>();
        let (own, theirs) = (wide(self), wide(left));
        let has_figures = |view: &View, row: usize| view.looks(row).any(|(_, look)| look.is_number());
        let is_record = |&&row: &&usize| {
            matches!(self.looks(row).next(), Some((_, Look::Text | Look::Date | Look::Year(_))))
                && has_figures(self, row)
        };
        let (Some(&top), Some(&bottom), Some(&their_top)) = (own.first(), own.last(), theirs.first()) else {
            return false;
        };
        let first = |view: &View<'a>, row| view.filled(row).next().map(|(_, cell)| &cell.value);
        let is_dense = (own.len() + 2) * 3 > (bottom - top + 1) * 2;
        let differs = top.abs_diff(their_top) > 1 || theirs.last().is_some_and(|last| last.abs_diff(bottom) > 1);
        own.iter().filter(is_record).count() * 2 >= own.len()
            && theirs.iter().any(|&row| has_figures(left, row))
            && (first(self, top) == first(left, their_top) || (is_dense && differs))
    }

    pub fn filled(&self, row: usize) -> impl Iterator<Item = (usize, &'a Cell)> + Clone + use<'a> {
        let cells = self.grid.rows.get(row).map_or(&[][..], Vec::as_slice);
        cells.iter().enumerate().take(self.columns.end).skip(self.columns.start).filter(|(_, cell)| !cell.is_blank())
    }

    pub fn looks(&self, row: usize) -> impl Iterator<Item = (usize, Look)> + Clone + use<'a> {
        self.filled(row).map(|(column, cell)| (column, Look::of(cell)))
    }

    pub fn look(&self, row: usize, column: usize) -> Look {
        Look::of(self.grid.cell(row, column))
    }

    pub fn count(&self, row: usize) -> usize {
        self.filled(row).count()
    }

    /// The rows that are not blank.
    pub fn rows_from(&self, start: usize) -> impl Iterator<Item = usize> + Clone {
        (start..self.grid.rows.len()).filter(|&row| self.filled(row).next().is_some())
    }

    pub fn follows_gap(&self, row: usize) -> bool {
        row > 0 && self.filled(row - 1).next().is_none()
    }

    /// A row's cells as one line.
    pub fn line(&self, row: usize) -> String {
        self.filled(row).map(|(_, cell)| cell.value.to_string()).collect::<Vec<_>>().join(" ")
    }

    pub fn is_bold(&self, row: usize) -> bool {
        self.filled(row).next().is_some_and(|(_, cell)| cell.bold)
    }

    /// Whether a row has years that repeat or step evenly, as headers do and amounts do not.
    pub fn has_year_run(&self, row: usize) -> bool {
        let years = self.looks(row).filter_map(|(_, look)| if let Look::Year(year) = look { Some(year) } else { None });
        let steps: Vec<i32> = years.clone().zip(years.skip(1)).map(|(a, b)| (b - a).abs()).collect();
        !steps.is_empty() && steps.iter().filter(|step| [1, 5, 10].contains(step)).count() * 2 > steps.len()
    }

    /// Whether a row has no figures, and has names above the figures of the rows just below.
    pub fn heads_figures(&self, row: usize) -> bool {
        if self.looks(row).any(|(_, look)| look == Look::Figure) {
            return false;
        }
        let has_years = self.has_year_run(row);
        let is_name = |column: usize| match Look::of(self.grid.shown(row, column)) {
            Look::Text | Look::Date => true,
            Look::Year(_) => has_years,
            _ => false,
        };
        let figures =
            |below| self.looks(below).filter(|(_, look)| look.is_number()).map(|(at, _)| at).collect::<Vec<_>>();
        let below = self.rows_from(row + 1).take(4).map(figures).find(|figures| !figures.is_empty());
        below.is_some_and(|figures| figures.iter().filter(|&&column| is_name(column)).count() * 2 >= figures.len())
    }
}

/// Whether a line reads as a footnote or a source, and not as a name.
pub(crate) fn is_note(line: &str) -> bool {
    const OPENINGS: &str = "source|sources|note|notes|footnote|footnotes|legend|quelle|copyright|generated|exported|\
        printed|downloaded|end of|last updated|data extracted|suggested citation|release date";
    let lower = line.to_lowercase();
    let opens_with = |opening: &str| {
        lower.strip_prefix(opening).is_some_and(|rest| rest.is_empty() || rest.starts_with([':', ' ', '.']))
    };
    let words = line.split(' ').count();
    let text = line.trim_start_matches(|c: char| c.is_ascii_digit());
    let is_numbered =
        (1..=2).contains(&(line.len() - text.len())) && (line.ends_with('.') || text.starts_with([')', '/']));
    OPENINGS.split('|').any(opens_with)
        || line.starts_with(['*', '†', '#', '©', '¹', '²', '³'])
        || (words > 1 && line.starts_with(['(', '[']))
        || (words > 4 && (line.ends_with('.') || line.contains(": ") || line.contains(" = ")))
        || (words > 3 && is_numbered)
        || words > 12
}
