//! Finds the runs of lines that are tables.

use std::ops::Range;

use super::lines::Line;
use crate::report::document::{Cell, RawTable};
use crate::report::stated::is_only_statement;
use crate::report::tokens::spaced;
use crate::report::{figure, time, words};

/// The most lines without figures that may stand between two rows, or above the first.
const LONGEST_BREAK: usize = 10;

pub fn raw(lines: &[Line]) -> RawTable {
    let edge = lines.iter().filter_map(first_value).fold(f32::INFINITY, f32::min);
    let mut rows: Vec<Vec<Cell>> = Vec::with_capacity(lines.len());
    for (index, line) in lines.iter().enumerate() {
        let mut cells = line.cells.clone();
        if index > 0
            && wraps(&lines[index - 1], line, edge)
            && let Some(above) = rows.pop()
        {
            cells[0] = Cell {
                text: format!("{} {}", above[0].text, cells[0].text),
                right: cells[0].right,
                ..above[0].clone()
            };
        }
        rows.push(cells);
    }
    RawTable { rows, ..RawTable::default() }
}

/// Whether a label goes on in the next line, because the first word of that would not have fitted.
fn wraps(above: &Line, below: &Line, edge: f32) -> bool {
    let ([label], next) = (&above.cells[..], &below.cells[0]) else { return false };
    let first_word = next.text.split(' ').next().unwrap_or("").len() + 1;
    let needed = (next.right - next.left) * first_word as f32 / next.text.len() as f32;
    let is_alike =
        above.bold == below.bold && below.baseline - above.baseline < above.size * 1.35 && next.left > label.left - 1.0;
    let is_label =
        label.right < edge && next.right < edge && !label.text.ends_with(':') && !is_only_statement(&label.text);
    is_label
        && is_alike
        && label.right + needed > edge - above.size * 1.5
        && figure::of_cell(&next.text).is_none_or(|figure| figure.year_like)
}

pub fn find(lines: &[Line]) -> Vec<Range<usize>> {
    let edges: Vec<Option<f32>> = lines.iter().map(first_value).collect();
    let mut tables: Vec<Range<usize>> = Vec::new();
    let mut from = 0;
    while let Some((first, mut edge)) = (from..lines.len()).find_map(|index| Some((index, edges[index]?))) {
        let mut last = first;
        for (index, next) in
            edges.iter().enumerate().skip(first + 1).filter_map(|(index, edge)| Some((index, (*edge)?)))
        {
            if !is_inside(&lines[last..=index], edge.min(next)) {
                break;
            }
            (last, edge) = (index, edge.min(next));
        }
        let start = from + top(&lines[from..=first], edge);
        let wraps = lines.get(last + 1).is_some_and(|line| {
            line.right() < edge
                && line.cells[0].text.bytes().take(2).all(|byte| byte.is_ascii_lowercase())
                && line.baseline - lines[last].baseline < line.size * 1.5
        });
        from = last + 1 + usize::from(wraps);
        // One line with a stray gap is no table.
        if from - start > 1 || lines[first].cells.len() > 2 && lines[first].cells[0].text.len() < 60 {
            tables.push(start..from);
        }
    }
    tables
}

fn is_value(cell: &Cell) -> bool {
    let is_range = || {
        cell.text.len() < 40 && cell.text.starts_with(|c: char| c.is_ascii_digit() || "$(€£".contains(c)) && {
            cell.text.contains(['$', '%', '€', '£'])
                && cell.text.contains(char::is_numeric)
                && cell.text.split(' ').count() <= 6
                && !is_only_statement(&cell.text)
        }
    };
    figure::of_cell(&cell.text)
        .map_or_else(|| figure::of_dash(&cell.text).is_some() || is_range(), |figure| !figure.year_like)
}

/// Where the values of a row of figures begin.
fn first_value(line: &Line) -> Option<f32> {
    let is_sign = |cell: &Cell| matches!(cell.text.as_str(), "$" | "€" | "£" | "¥");
    let is_prose = |cell: &Cell| cell.text.split(' ').count() > 6;
    let last = line.cells.iter().rposition(is_value).filter(|&last| last > 0)?;
    if line.cells[last..].iter().any(is_prose) && line.cells.iter().filter(|cell| is_value(cell)).count() < 2 {
        return None;
    }
    line.cells.iter().find(|cell| is_sign(cell) || is_value(cell)).map(|cell| cell.left)
}

/// A line in the labels' side of the table.
fn is_label(line: &Line, edge: f32) -> bool {
    let text = &line.cells[0].text;
    let is_sentence = text.ends_with('.') && text.split(' ').count() > 7;
    let is_section = text.ends_with(':') && text.len() < 110 && !text.contains("follow");
    line.cells.len() == 1 && !is_sentence && (line.right() < edge + line.size || is_section)
}

/// The heading of a section that runs on under the columns.
fn is_wide_section(line: &Line, edge: f32) -> bool {
    let text = &line.cells[0].text;
    line.cells.len() == 1
        && line.left() < edge
        && text.len() < 90
        && text.starts_with(char::is_uppercase)
        && !text.ends_with('.')
        && !is_title(text)
}

/// How many cells of a line stand over the values; 0 if it is no header.
fn header_cells(line: &Line, edge: f32) -> usize {
    let is_over = |cell: &&Cell| cell.right > edge && cell.left > edge - line.size * 8.0;
    let overruns = |cell: &Cell| cell.right > edge + line.size * 2.0 && !is_over(&cell);
    let is_prose = |cell: &Cell| cell.text.split(' ').count() > 12 && !is_only_statement(&cell.text);
    if line.cells.iter().any(|cell| overruns(cell) && line.cells.len() == 1 || is_prose(cell)) {
        0
    } else {
        line.cells.iter().filter(is_over).count()
    }
}

/// Whether the lines from one row of figures to the next are all part of one table.
fn is_inside(lines: &[Line], edge: f32) -> bool {
    let between = &lines[1..lines.len() - 1];
    let is_near =
        lines.windows(2).all(|pair| (0.0..pair[0].size * 5.0).contains(&(pair[1].baseline - pair[0].baseline)));
    let is_blank_row = |line: &Line| line.cells[1..].iter().all(|cell| cell.text.len() <= 3) && line.cells.len() > 1;
    let is_centred_section = |line: &Line| {
        line.cells.len() == 1
            && line.cells[0].text.len() < 60
            && between.len() <= 2
            && !line.cells[0].text.ends_with('.')
    };
    let belongs = |line: &Line| {
        is_label(line, edge)
            || is_wide_section(line, edge)
            || is_blank_row(line)
            || is_centred_section(line)
            || is_wordy_row(line, edge)
    };
    is_near && between.len() <= LONGEST_BREAK && between.iter().all(belongs)
}

/// A labelled row whose values are words: "no change", "approximately 4%".
fn is_wordy_row(line: &Line, edge: f32) -> bool {
    let names_time = line.cells[1..].iter().any(|cell| !time::read(&cell.text).when.is_empty());
    line.cells.len() > 1
        && line.cells[0].right < edge
        && !line.bold
        && !names_time
        && !is_only_statement(&line.cells[0].text)
}

/// Where a table starts, given the lines up to its first row of figures.
fn top(lines: &[Line], edge: f32) -> usize {
    let first = lines.len() - 1;
    let mut top_header = None;
    let mut top_label = first;
    for index in (first.saturating_sub(LONGEST_BREAK + 4)..first).rev() {
        let (line, below) = (&lines[index], &lines[index + 1]);
        let gap = (below.baseline - line.baseline) / line.size;
        let cells = header_cells(line, edge);
        let is_title = cells == 1 && line.cells.len() == 1 && top_header.is_some() && is_title(&line.cells[0].text);
        if !(0.0..if top_header.is_some() { 2.7 } else { 4.5 }).contains(&gap) || is_title {
            break;
        } else if cells > 0 {
            top_header = Some(index);
        } else if top_header.is_none() && !is_label(line, edge) && is_wide_section(line, edge) && index + 2 >= top_label
        {
            continue;
        } else if !is_label(line, edge) || top_header.is_some_and(|top| top > index + 1 || gap > 1.5) {
            break;
        } else if top_label == index + 1 && gap < 1.8 {
            top_label = index;
        }
    }
    top_header.unwrap_or(top_label)
}

/// A centred title may stand over the columns of a wide table.
fn is_title(text: &str) -> bool {
    !is_only_statement(text) && (words::TITLE.occurs_in(&spaced(text)) || text.to_ascii_lowercase().ends_with(" inc."))
}
