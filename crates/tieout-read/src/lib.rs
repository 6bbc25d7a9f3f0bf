//! Turns files into tidy tables in which every cell remembers its origin.
//!
//! A format's reader gives a [`grid::Grid`], and one shared step finds the tables in it. This crate knows nothing of
//! questions. It is internal: the stable API is `tieout`.

#![allow(dead_code)]

pub mod cell;
mod column;
mod delimited;
mod encoding;
mod file;
pub mod grid;
mod options;
pub mod report;
mod tidy;

use std::path::PathBuf;

use tieout_core::{Catalog, Shape, SourceError, Table};

pub use file::SourceFile;
pub use options::{DateOrder, DecimalMark, Limits, Progress, ReadOptions};
pub use tidy::table_from_rows;

/// Reads files and folders into one catalog.
///
/// # Errors
/// When a file is missing, broken or ambiguous. A file in a folder that is of no known kind is only listed as skipped.
pub fn read(paths: &[PathBuf], options: &ReadOptions) -> Result<Catalog, SourceError> {
    let mut catalog = Catalog::default();
    #[allow(unused_mut)]
    let mut files = file::expand(paths)?;
    // Readers of SEC data take the files that are theirs.

    // Readers of dated sources take the files that are theirs.

    for file in &files {
        read_file(file, options, &mut catalog)?;
    }
    catalog.infer_keys();
    Ok(catalog)
}

fn read_file(file: &SourceFile, options: &ReadOptions, catalog: &mut Catalog) -> Result<(), SourceError> {
    match file.extension.as_str() {
        _ if report::is_report(file) => report::read(file, options, catalog)?,
        "csv" | "tsv" | "tab" | "psv" => add(catalog, tables(file, options)?),
        _ if file.in_folder => catalog.skipped.push(format!("{}: not a kind of file that tieout reads", file.source)),
        _ => add(catalog, tables(file, options)?),
    }
    Ok(())
}

/// The tidy tables of one file, each followed by its totals.
pub fn tables(file: &SourceFile, options: &ReadOptions) -> Result<Vec<Table>, SourceError> {
    delimited::read(file, options)
}

/// Adds one file's tables under free names.
fn add(catalog: &mut Catalog, tables: Vec<Table>) {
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
