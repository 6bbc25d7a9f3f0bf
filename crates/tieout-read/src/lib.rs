//! Turns files into tidy tables in which every cell remembers its origin.
//!
//! A format's reader gives a [`grid::Grid`], and one shared step finds the tables in it. This crate knows nothing of
//! questions. It is internal: the stable API is `tieout`.

pub mod cell;
mod column;
pub mod database;
mod delimited;
mod encoding;
mod file;
pub mod grid;
pub mod history;
mod json;
mod large;
mod objects;
mod options;
mod parquet;
mod partitioned;
mod portable;
pub mod report;
mod sec;
mod sheet_xml;
pub mod shown;
mod sqlite;
mod stacked;
mod tidy;
mod workbook;

use std::path::PathBuf;

use tieout_core::{Catalog, Shape, SourceError, Table};

use crate::column::Habits;
use crate::grid::Grid;
use crate::tidy::Found;

pub use file::SourceFile;
pub use options::{DateOrder, DecimalMark, FilesAre, Limits, Progress, ReadOptions};
pub use portable::revive;
pub use tidy::table_from_rows;

const TABLE_EXTENSIONS: [&str; 13] =
    ["csv", "tsv", "tab", "psv", "xlsx", "xlsm", "xlsb", "xls", "ods", "parquet", "json", "jsonl", "ndjson"];

/// Reads files and folders into one catalog.
///
/// # Errors
/// When a file is missing, broken or ambiguous. A file in a folder that is of no known kind is only listed as skipped.
pub fn read(paths: &[PathBuf], options: &ReadOptions) -> Result<Catalog, SourceError> {
    let mut catalog = Catalog::default();
    let mut files = file::expand(paths, options.uploads.as_deref())?;
    partitioned::claim(&mut files, options, &mut catalog)?;
    sec::claim(&mut files, options, &mut catalog)?;

    // Readers of dated sources take the files that are theirs.
    history::claim(&mut files, options, &mut catalog)?;

    for file in &files {
        read_file(file, options, &mut catalog)?;
    }
    history::recognise(&mut catalog);
    catalog.infer_keys();
    Ok(catalog)
}

fn read_file(file: &SourceFile, options: &ReadOptions, catalog: &mut Catalog) -> Result<(), SourceError> {
    match file.extension.as_str() {
        _ if sqlite::is_database(file) => sqlite::read(file, options, catalog)?,
        _ if report::is_report(file) => report::read(file, options, catalog)?,
        other if file.in_folder && !TABLE_EXTENSIONS.contains(&other) => {
            catalog.skipped.push(format!("{}: not a kind of file that tieout reads", file.source));
        }
        _ if workbook::is_workbook(file)? => {
            let (grids, hidden) = workbook::grids(file, options)?;
            catalog.skipped.extend(hidden);
            match report::from_grids(file, &grids) {
                Some(statements) => catalog.add_report(statements),
                None => add(catalog, in_grids(file, &grids, options)?),
            }
        }
        _ => add(catalog, find_tables(file, options)?),
    }
    Ok(())
}

/// The tidy tables of one file, each followed by its totals.
pub fn tables(file: &SourceFile, options: &ReadOptions) -> Result<Vec<Table>, SourceError> {
    Ok(find_tables(file, options)?.tables)
}

fn find_tables(file: &SourceFile, options: &ReadOptions) -> Result<Found, SourceError> {
    match file.extension.as_str() {
        _ if workbook::is_workbook(file)? => in_grids(file, &workbook::grids(file, options)?.0, options),
        "parquet" | "pq" => parquet::read(file, options).map(Found::from),
        "json" | "jsonl" | "ndjson" => json::read(file, options).map(Found::from),
        _ => delimited::read(file, options),
    }
}

fn in_grids(file: &SourceFile, grids: &[Grid], options: &ReadOptions) -> Result<Found, SourceError> {
    tidy::tables(file, grids, &Habits::new(&file.source, options, None), options)
}

/// Adds one file's tables under free names.
fn add(catalog: &mut Catalog, Found { tables, skipped }: Found) {
    catalog.skipped.extend(skipped);
    let mut records = String::new();
    for mut table in tables {
        if let Shape::Totals { of } = &mut table.shape {
            of.clone_from(&records);
            table.name = catalog.free_name(&format!("{records}_totals"));
        } else {
            table.name = catalog.free_name(&table.name);
            records.clone_from(&table.name);
        }
        catalog.tables.push(table);
    }
}
