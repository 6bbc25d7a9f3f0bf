//! Reads SEC data: companyfacts and submissions JSON, and the quarterly Financial Statement Data Sets.
//!
//! All such sources together become one graph of keyed tables.

mod calendar;
mod codes;
mod collector;
mod company_facts;
mod data_set;
mod fact_scan;
mod submissions;
mod tables;

use std::path::Path;

use memchr::memmem;
use tieout_core::{Catalog, SourceError};

use crate::{ReadOptions, SourceFile};
use collector::Collector;

const DATA_SET_FILES: [&str; 5] = ["sub.txt", "num.txt", "tag.txt", "pre.txt", "readme.htm"];

/// Reads the SEC sources among the files, and removes them from the list.
pub(crate) fn claim(
    files: &mut Vec<SourceFile>,
    options: &ReadOptions,
    catalog: &mut Catalog,
) -> Result<(), SourceError> {
    let mut collector = Collector::default();
    let folders = data_set_folders(files)?;
    for folder in &folders {
        data_set::read_folder(folder, options, &mut collector)?;
    }
    let mut others = Vec::new();
    for file in files.drain(..) {
        let is_read = folders.iter().any(|folder| is_part_of(&file, &folder.path));
        if !is_read && !read_file(&file, options, &mut collector)? {
            others.push(file);
        }
    }
    *files = others;
    if !collector.is_empty() {
        tables::add(collector.finish(), catalog);
    }
    Ok(())
}

fn is_part_of(file: &SourceFile, folder: &Path) -> bool {
    file.path.parent() == Some(folder) && DATA_SET_FILES.iter().any(|name| file.path.ends_with(name))
}

/// The folders from which both `sub.txt` and `num.txt` were given.
fn data_set_folders(files: &[SourceFile]) -> Result<Vec<SourceFile>, SourceError> {
    let mut folders = Vec::new();
    for numbers in files.iter().filter(|file| file.path.ends_with("num.txt")) {
        let has_filings = files.iter().any(|file| file.path == numbers.path.with_file_name("sub.txt"));
        if has_filings && numbers.head(8)?.starts_with(b"adsh\t") {
            folders.extend(numbers.path.parent().map(SourceFile::new));
        }
    }
    Ok(folders)
}

/// Whether the file was an SEC source.
fn read_file(file: &SourceFile, options: &ReadOptions, collector: &mut Collector) -> Result<bool, SourceError> {
    match file.extension.as_str() {
        "zip" => data_set::read_zip(file, options, collector),
        "json" => {
            let head = file.head(2048)?;
            let has = |key: &str| memmem::find(&head, format!("\"{key}\"").as_bytes()).is_some();
            if !head.trim_ascii_start().starts_with(b"{") || !has("cik") {
                Ok(false)
            } else if has("entityName") && has("facts") {
                company_facts::read(file, options, collector).map(|()| true)
            } else if has("entityType") && has("sicDescription") {
                submissions::read(file, options, collector).map(|()| true)
            } else {
                Ok(false)
            }
        }
        _ => Ok(false),
    }
}

fn parse_json<'a, T: serde::Deserialize<'a>>(file: &SourceFile, text: &'a str, kind: &str) -> Result<T, SourceError> {
    serde_json::from_str(text).map_err(|error| {
        (file.error(format!("it starts as SEC {kind} JSON, but is not ({error})")))
            .at(format!("line {}", error.line()))
            .fix("Download it again")
    })
}

/// A CIK, which the SEC writes as a number in some files and as text in others.
fn cik(file: &SourceFile, written: &serde_json::Value) -> Result<u64, SourceError> {
    let cik = written.as_u64().or_else(|| written.as_str()?.trim().parse().ok());
    cik.ok_or_else(|| file.error(format!("its cik, {written}, is not a number")))
}
