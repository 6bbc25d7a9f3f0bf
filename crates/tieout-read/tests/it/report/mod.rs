//! Reports in every format.

mod html;
mod pdf;
mod properties;
mod sentences;
mod tables;
mod text;
mod workbooks;

use tieout_core::{Catalog, Fact, Report, SourceError};
use tieout_read::report::{Block, from_blocks};

fn paragraph(text: &str) -> Block {
    Block::Paragraph { text: text.into(), page: Some(1) }
}

/// A table with a row a line, and `|` between cells.
fn table(rows: &str) -> Block {
    let rows = rows.trim_matches('\n').lines().map(|row| row.split('|').map(|cell| cell.trim().to_string()).collect());
    Block::Table { rows: rows.collect(), page: Some(1) }
}

fn report(blocks: Vec<Block>) -> Report {
    from_blocks("report", "report".into(), blocks)
}

/// A fact as `section > item, 2024 Q3 3m = 410000000 USD`.
fn show(fact: &Fact) -> String {
    let period = fact.period;
    let when = [
        period.year.map(|y| format!(" {y}")),
        period.quarter.map(|q| format!(" Q{q}")),
        period.months.map(|m| format!(" {m}m")),
    ];
    let when: String = when.into_iter().flatten().collect();
    let section = if fact.section.is_empty() { String::new() } else { format!("{} > ", fact.section) };
    format!("{section}{},{when} = {} {}", fact.item, fact.value, fact.unit.name().unwrap_or("")).trim_end().to_string()
}

fn shown(report: &Report) -> Vec<String> {
    report.facts.iter().map(show).collect()
}

#[track_caller]
fn assert_has(report: &Report, wanted: &[&str]) {
    let facts = shown(report);
    let missing: Vec<_> = wanted.iter().filter(|fact| !facts.contains(&fact.to_string())).collect();
    assert!(missing.is_empty(), "missing {missing:#?} among {facts:#?}");
}

fn read(name: &str, bytes: impl AsRef<[u8]>) -> Result<Catalog, SourceError> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    std::fs::write(&path, bytes).unwrap();
    tieout_read::read(&[path], &tieout_read::ReadOptions::default())
}

fn read_report(name: &str, bytes: impl AsRef<[u8]>) -> Report {
    Report::clone(&read(name, bytes).unwrap().reports[0])
}
