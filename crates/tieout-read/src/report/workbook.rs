//! Workbooks of financial statements: those that the SEC renders from XBRL, and those laid out like printed pages.

use std::sync::Arc;

use rustc_hash::FxHashSet;
use tieout_core::{Unit, Value};

use super::document::{BANNER, Cell, Content, Cover, Document, Part, RawTable};
use super::figure::{self, shifted};
use super::stated::Stated;
use super::tokens::{clean, has_any};
use super::{prose, time};
use crate::grid::Grid;

/// A cell longer than this holds a note.
const LONGEST_CELL: usize = 240;

/// `None` unless the sheets are financial statements.
pub fn read(grids: &[Grid]) -> Option<Document> {
    let mut document = Document::default();
    if grids.iter().filter(|grid| is_rendered(grid)).count() >= grids.len().min(2) && !grids.is_empty() {
        document.cover = cover(&grids[0]);
        grids.iter().for_each(|grid| rendered_sheet(grid, &mut document.parts));
    } else if grids.iter().filter(|grid| is_statement(grid)).count() * 4 >= grids.len().max(1) {
        grids.iter().for_each(|grid| printed_sheet(grid, &mut document.parts));
    } else {
        return None;
    }
    Some(document)
}

fn text(grid: &Grid, row: usize, column: usize) -> &str {
    grid.cell(row, column).text().unwrap_or("").trim()
}

/// The SEC puts a statement's name and units in A1: "Balance Sheets - USD ($) $ in Millions".
fn is_rendered(grid: &Grid) -> bool {
    let title = text(grid, 0, 0);
    let has_units =
        title.rsplit_once(" - ").is_some_and(|(_, units)| units.get(3..5) == Some(" (")) || title.contains("(USD $)");
    has_units && !grid.cell(0, 1).is_blank()
}

/// A sheet that is named as a statement, has a statement's lines, and has years or quarters across the top.
fn is_statement(grid: &Grid) -> bool {
    let texts = |rows: usize, columns: usize| {
        let cells = grid.rows.iter().take(rows).flat_map(|row| row.iter().take(columns));
        cells.filter_map(|cell| cell.text()).map(str::to_lowercase).collect::<Vec<_>>()
    };
    let lines = ["net income", "net earnings", "net loss", "total assets", "total liabilities", "operating activities"];
    let more_lines = ["gross profit", "operating income", "per share", "cash equivalents", "income tax", "cost of"];
    let labels = texts(120, 3);
    let count = |names: &[&str]| names.iter().filter(|name| labels.iter().any(|label| label.contains(**name))).count();
    let is_period = |cell: &crate::grid::Cell| {
        let reading = time::read(&printed(cell));
        reading.pure
            && reading.when.named_year().is_some()
            && (reading.when.month.is_none() || reading.when.day > Some(1))
    };
    let has_periods =
        grid.rows.iter().take(12).any(|row| row.iter().skip(1).filter(|cell| is_period(cell)).count() >= 2);
    grid.rows.len() < 400 && count(&lines) >= 1 && count(&lines) + count(&more_lines) >= 3 && has_periods
}

/// The cell as a page would print it.
fn printed(cell: &crate::grid::Cell) -> String {
    match (&cell.value, &cell.unit) {
        (Value::Number(number), Unit::Percent) => format!("{}%", shifted(*number, 2)),
        (Value::Number(number), Unit::Currency(code)) => format!("{code} {number}"),
        (value, _) => clean(&value.as_date().map_or_else(|| value.to_string(), |date| date.to_string())),
    }
}

fn cells(grid: &Grid, row: usize) -> impl Iterator<Item = Cell> {
    let cells =
        grid.rows[row].iter().enumerate().filter(|(_, cell)| !cell.is_blank()).map(move |(column, cell)| Cell {
            text: printed(cell),
            left: column as f32,
            right: grid.merge_at(row, column).map_or(column + 1, |merge| merge.columns.end) as f32,
            indent: f32::from(cell.indent) * 6.0,
            address: Some((row as u64, column as u32)),
            ..Cell::default()
        });
    cells.filter(|cell| !cell.text.is_empty())
}

fn push(parts: &mut Vec<Part>, content: Content) {
    parts.push(Part { page: None, content });
}

/// Titles and notes are rows of one cell; the rest are tables, parted by notes.
fn printed_sheet(grid: &Grid, parts: &mut Vec<Part>) {
    let new_table =
        || RawTable { has_spans: !grid.merges.is_empty(), sheet: grid.sheet.clone(), ..RawTable::default() };
    push(parts, Content::Heading(grid.sheet.as_deref().unwrap_or("").to_string()));
    let mut table = new_table();
    for row in (0..grid.rows.len()).map(|row| cells(grid, row).collect::<Vec<_>>()).filter(|row| !row.is_empty()) {
        let is_note = row.len() == 1 && row[0].text.len() > 100 && row[0].text.ends_with(['.', ':']);
        let is_title = row.len() == 1 && table.rows.is_empty() && !time::read(&row[0].text).pure;
        if !is_note && !is_title {
            table.rows.push(row);
            continue;
        }
        push(parts, Content::Table(std::mem::replace(&mut table, new_table())));
        let text = row[0].text.clone();
        push(parts, if is_note { Content::Paragraph(text, Vec::new()) } else { Content::Heading(text) });
    }
    push(parts, Content::Table(table));
}

fn cover(grid: &Grid) -> Cover {
    let field = |name: &str| {
        let row = (0..grid.rows.len()).find(|&row| text(grid, row, 0).eq_ignore_ascii_case(name))?;
        cells(grid, row).nth(1).map(|cell| cell.text)
    };
    Cover {
        entity: field("Entity Registrant Name"),
        end: field("Document Period End Date").and_then(|date| time::read(&date).when.date()),
        year: field("Document Fiscal Year Focus").and_then(|year| year.parse().ok()),
        focus: field("Document Fiscal Period Focus"),
    }
}

fn rendered_sheet(grid: &Grid, parts: &mut Vec<Part>) {
    let heading = text(grid, 0, 0);
    // These repeat the notes.
    if has_any(heading, &["(Tables)", "(Policies)"]) || grid.rows.is_empty() {
        return;
    }
    let (title, stated) = title_and_units(heading);

    let header_rows = if grid.rows.len() > 1 && text(grid, 1, 0).is_empty() { 2 } else { 1 };
    let header = |row| cells(grid, row).filter(|cell| cell.left > 0.0).map(without_header_units).collect();
    let mut rows: Vec<Vec<Cell>> = (0..header_rows).map(header).collect();
    let mut notes = Vec::new();
    let mut seen: FxHashSet<&str> = FxHashSet::default();
    let mut members: Vec<Arc<str>> = Vec::new();
    for row in header_rows..grid.rows.len() {
        let label = text(grid, row, 0);
        let (mut values, texts): (Vec<Cell>, Vec<Cell>) =
            cells(grid, row).filter(|cell| cell.left > 0.0).partition(|cell| is_number(grid, cell));
        let is_bare = values.is_empty() && texts.is_empty();
        notes.extend(texts.into_iter().filter(|cell| cell.text.len() > LONGEST_CELL).map(|cell| cell.text));
        let next = text(grid, row + 1, 0);
        // A member heads a repeat of rows that the sheet has already shown for the whole company.
        let repeats = is_scaffold(next) || seen.contains(next) && !seen.contains(label) && !label.ends_with(':');
        let is_member = is_bare
            && !is_scaffold(label)
            && !label.is_empty()
            && (repeats || label.ends_with("[Member]") || label.contains(" | "));
        if is_member {
            members = label.split('|').map(|member| member.trim().trim_end_matches(" [Member]").into()).collect();
            rows.push(vec![Cell { text: members.join(", "), right: 1.0, indent: BANNER, ..Cell::default() }]);
        } else if !values.is_empty()
            || is_bare && !is_scaffold(label) && !label.is_empty() && !label.starts_with("Commitments and")
        {
            // Here four bare digits are never a year.
            values
                .iter_mut()
                .filter(|cell| figure::of_cell(&cell.text).is_some_and(|f| f.year_like))
                .for_each(|cell| cell.text.insert(1, ','));
            values.insert(
                0,
                Cell { text: with_spelled_unit(label), right: 1.0, members: members.clone(), ..Cell::default() },
            );
            rows.push(values);
            seen.insert(label);
        }
    }
    let has_figures = rows[header_rows..].iter().any(|row| row.len() > 1);
    if has_figures || !notes.is_empty() {
        push(parts, Content::Heading(title.to_string()));
    }
    if has_figures {
        push(parts, Content::Table(RawTable { rows, has_spans: true, sheet: grid.sheet.clone(), stated }));
    }
    notes.iter().for_each(|note| push(parts, Content::Paragraph(without_flattened_tables(note), Vec::new())));
}

fn is_number(grid: &Grid, cell: &Cell) -> bool {
    let is_stored =
        cell.address.is_some_and(|(row, column)| grid.cell(row as usize, column as usize).value.as_number().is_some());
    is_stored || cell.text.ends_with('%') && figure::of_cell(&cell.text).is_some()
}

/// Rows such as "Income Statement [Abstract]" only hold the taxonomy together.
fn is_scaffold(label: &str) -> bool {
    ["[Abstract]", "[Line Items]", "[Roll Forward]"].iter().any(|suffix| label.ends_with(suffix))
}

fn title_and_units(heading: &str) -> (&str, Stated) {
    let starts = [" - USD", " - $", " - shares", " (USD $)", " shares in ", " $ in ", " € in "]
        .iter()
        .filter_map(|start| heading.find(start));
    let other_currency = heading.rfind(" - ").filter(|at| heading.get(at + 6..at + 8) == Some(" ("));
    let (title, units) = heading.split_at(starts.chain(other_currency).min().unwrap_or(heading.len()));
    let stated = units.split(',').fold(Stated::default(), |stated, unit| stated.or(Stated::read(unit)));
    let code = units
        .trim_start_matches([' ', '-', '('])
        .get(..3)
        .and_then(|code| figure::of_cell(&format!("{code} 1"))?.currency());
    (title, stated.or(Stated { amounts: Some(0), shares: Some(0), currency: code }))
}

/// "Mar. 29, 2025 USD ($) shares" lists the units of its column's rows.
fn without_header_units(mut cell: Cell) -> Cell {
    let end = [" USD (", " $ /", " shares", " EUR ("].iter().filter_map(|unit| cell.text.find(unit)).min();
    cell.text.truncate(end.unwrap_or(cell.text.len()));
    cell
}

/// "Granted | shares" becomes "Granted (in shares)".
fn with_spelled_unit(label: &str) -> String {
    let (name, unit) = label.rsplit_once(" | ").unwrap_or((label, ""));
    match unit {
        _ if name.contains("(in ") => clean(name),
        "shares" => clean(&format!("{name} (in shares)")),
        "$ / shares" => clean(&format!("{name} (in dollars per share)")),
        _ => clean(name),
    }
}

/// A note's tables arrive as runs of numbers without their scale. Their figures are in the sheets of details.
fn without_flattened_tables(note: &str) -> String {
    let is_prose = |sentence: &&str| {
        let numbers: Vec<bool> = sentence
            .split(' ')
            .filter(|word| *word != "$")
            .map(|word| !word.ends_with(',') && figure::of_cell(word).is_some())
            .collect();
        numbers.windows(2).filter(|pair| pair[0] && pair[1]).count() < 2
    };
    prose::split(note).into_iter().map(|range| &note[range]).filter(is_prose).collect::<Vec<_>>().join(" ")
}
