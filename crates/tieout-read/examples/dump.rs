//! Prints the tables that files become: `cargo run -p tieout-read --example dump -- ROWS FILE...`

use std::path::PathBuf;
use std::process::ExitCode;

use tieout_core::{Column, Role, Table};

fn main() -> ExitCode {
    let mut arguments = std::env::args().skip(1);
    let rows = arguments.next().and_then(|rows| rows.parse().ok()).unwrap_or(5);
    let paths: Vec<PathBuf> = arguments.map(PathBuf::from).collect();
    match tieout_read::read(&paths, &tieout_read::ReadOptions::default()) {
        Ok(catalog) => {
            catalog.tables.iter().for_each(|table| print(table, rows));
            for key in &catalog.keys {
                println!("key: {}.{} -> {}.{}", key.table, key.column, key.target_table, key.target_column);
            }
            catalog.skipped.iter().for_each(|line| println!("skipped: {line}"));
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("{error}");
            ExitCode::from(2)
        }
    }
}

fn print(table: &Table, rows: usize) {
    println!("== {} ({} rows) {}", table.name, table.rows, table.title.as_deref().unwrap_or_default());
    println!("{}", table.columns.iter().map(describe).collect::<Vec<_>>().join(" | "));
    for row in 0..rows.min(table.cells.rows()) {
        println!(
            "{}",
            table.cells.columns.iter().map(|values| values[row].to_string()).collect::<Vec<_>>().join(" | ")
        );
    }
    table.remarks.iter().for_each(|line| println!("remark: {line}"));
    table.cautions.iter().for_each(|line| println!("caution: {line}"));
}

fn describe(column: &Column) -> String {
    let role =
        if column.role == Role::Measure { format!("{:?}", column.additivity) } else { format!("{:?}", column.role) };
    let unit = column.unit.name().map(|unit| format!(" {unit}")).unwrap_or_default();
    format!("{} <{:?} {role}{unit}>", column.name, column.kind)
}
