//! Financial reports as facts and sentences.
//!
//! Each format is reduced to headings, paragraphs and tables of positioned cells. One shared step then finds
//! the headers, sections, periods, units and scales.

mod amount;
mod assemble;
mod calendar;
mod document;
mod entity;
mod figure;
mod furniture;
mod html;
mod lead_in;
mod markdown;
mod printed;
mod prose;
mod records;
mod stated;
mod table;
mod time;
mod tokens;
mod words;
mod workbook;

use std::sync::Arc;

pub use document::Block;
use document::{Document, Part};
use tieout_core::{Catalog, Report, SourceError};

use crate::grid::Grid;
use crate::{ReadOptions, SourceFile, table_from_rows};

/// Reads a report that is already split into blocks. `name` is that of its table of facts.
pub fn from_blocks(name: &str, source: Arc<str>, blocks: Vec<Block>) -> Report {
    assemble::assemble(
        name,
        source,
        Document { parts: blocks.into_iter().map(Part::from).collect(), ..Document::default() },
    )
}

/// The report in a workbook of financial statements; `None` for any other workbook.
pub(crate) fn from_grids(file: &SourceFile, grids: &[Grid]) -> Option<Report> {
    let report = assemble::assemble(&file.name, file.source.clone(), workbook::read(grids)?);
    (!report.facts.is_empty()).then_some(report)
}

/// Whether a file is a report by its kind. A `.txt` file is one unless its lines are delimited alike.
pub(crate) fn is_report(file: &SourceFile) -> bool {
    match file.extension.as_str() {
        "html" | "htm" | "xhtml" | "pdf" | "md" | "markdown" => true,
        "txt" | "text" => file.head(1 << 14).is_ok_and(|head| !is_delimited(&head)),
        _ => false,
    }
}

fn is_delimited(head: &[u8]) -> bool {
    let lines: Vec<&[u8]> = head.split(|byte| *byte == b'\n').filter(|line| line.len() > 2).take(40).collect();
    let is_separator = |separator: u8| {
        let count = |line: &&[u8]| {
            let unquoted = line.split(|byte| *byte == b'"').step_by(2);
            unquoted
                .flat_map(|part| part.windows(2))
                .filter(|pair| pair[0] == separator && (separator != b',' || pair[1] != b' '))
                .count()
        };
        let counts: Vec<usize> = lines.iter().map(count).collect();
        let alike = |wanted: &usize| counts.iter().filter(|count| *count == wanted).count();
        counts.iter().any(|count| *count > 0 && alike(count) * 10 >= lines.len() * 7)
    };
    let is_one_column = lines.iter().all(|line| line.iter().filter(|byte| **byte == b' ').count() < 3);
    is_one_column || b"\t,;|".iter().any(|separator| is_separator(*separator))
}

/// Adds a report, and any tables of plain records in it.
pub(crate) fn read(file: &SourceFile, options: &ReadOptions, catalog: &mut Catalog) -> Result<(), SourceError> {
    let mut document = match file.extension.as_str() {
        "pdf" => printed::read_pdf(file, options)?,
        extension => read_marked_up(file, extension, &file.text(options)?, options)?,
    };
    catalog.skipped.append(&mut document.skipped);
    let records = records::take(&mut document);
    let has_records = !records.is_empty();
    for (header, rows) in records {
        catalog.tables.push(table_from_rows(&catalog.free_name(&file.name), file.source.clone(), header, rows));
    }
    let report = assemble::assemble(&file.name, file.source.clone(), document);
    if !report.facts.is_empty() || !has_records && !file.in_folder && !report.sentences.is_empty() {
        catalog.add_report(report);
    } else if !has_records && file.in_folder {
        catalog.skipped.push(format!("{}: it holds no figures", file.source));
    } else if !has_records {
        return Err(file
            .error("it holds no text or tables")
            .fix("If scripts draw the page, print it to PDF from a browser"));
    }
    Ok(())
}

fn read_marked_up(
    file: &SourceFile,
    extension: &str,
    text: &str,
    options: &ReadOptions,
) -> Result<Document, SourceError> {
    let opening = text[..text.floor_char_boundary(1 << 14)].to_ascii_lowercase();
    match extension {
        "md" | "markdown" => markdown::read(file, text),
        "txt" | "text" if opening.contains("<html") => html::read(file, text, options.limits.html_depth),
        "txt" | "text" if opening.contains("|--") || opening.contains("| --") => markdown::read(file, text),
        "txt" | "text" => Ok(printed::read_text(text)),
        _ => html::read(file, text, options.limits.html_depth),
    }
}
