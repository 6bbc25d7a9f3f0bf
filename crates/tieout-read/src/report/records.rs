//! Tells tables of plain records in a page or note from the tables of a report.

use super::document::{Cell, Content, Document, RawTable};
use super::stated::is_only_statement;
use super::{figure, time};

/// A header and the rows under it.
pub type Records = (Vec<String>, Vec<Vec<String>>);

/// Takes the tables out of a document in which all of them are records: one header of names, no periods across the
/// top, and no scale stated above them.
pub fn take(document: &mut Document) -> Vec<Records> {
    let tables = || {
        document
            .parts
            .iter()
            .filter_map(|part| if let Content::Table(table) = &part.content { Some(table) } else { None })
    };
    let names_period =
        |table: &RawTable| {
            table.rows.iter().take(3).any(|row| {
                row.iter().filter(|cell| time::read(&cell.text).pure).count() > 1 && records(table).is_none()
            })
        };
    let states_scale = document.parts.iter().filter_map(|part| part.text()).any(is_only_statement);
    if document.cover.focus.is_some() || states_scale || tables().any(names_period) {
        return Vec::new();
    }
    let mut taken = Vec::new();
    document.parts.retain(|part| {
        let before = taken.len();
        if let Content::Table(table) = &part.content {
            taken.extend(records(table));
        }
        taken.len() == before
    });
    taken
}

fn records(table: &RawTable) -> Option<Records> {
    let (header, rows) = table.rows.split_first().filter(|(header, rows)| header.len() > 1 && rows.len() > 1)?;
    let is_name = |(column, cell): (usize, &Cell)| {
        let is_in_place = cell.left == column as f32 && cell.right == cell.left + 1.0;
        is_in_place && figure::of_cell(&cell.text).is_none() && time::read(&cell.text).when.named_year().is_none()
    };
    let fits = rows.iter().flatten().all(|cell| cell.right <= header.len() as f32);
    let is_full = rows.iter().filter(|row| row.len() * 2 > header.len()).count() * 10 >= rows.len() * 9;
    if !header.iter().enumerate().all(is_name) || !fits || !is_full {
        return None;
    }
    let texts = |row: &Vec<Cell>| {
        let mut texts = vec![String::new(); header.len()];
        row.iter().for_each(|cell| texts[cell.left as usize].clone_from(&cell.text));
        texts
    };
    Some((texts(header), rows.iter().map(texts).collect()))
}
