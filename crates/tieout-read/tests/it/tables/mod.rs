//! Files that become tables.

mod cells;
mod delimited;
mod formats;
mod large;
mod layouts;
mod workbooks;

use arrow::util::display::array_value_to_string;
use tempfile::TempDir;
use tieout_core::{Catalog, Place, SourceError, Table, a1};
use tieout_read::{Limits, ReadOptions};

/// A catalog, with the folder that its scans read from.
struct Read {
    catalog: Catalog,
    _folder: TempDir,
}

impl Read {
    fn first(&self) -> &Table {
        &self.catalog.tables[0]
    }

    fn table(&self, name: &str) -> &Table {
        self.catalog.table(name).unwrap_or_else(|| panic!("no table {name} among {:?}", self.names()))
    }

    fn names(&self) -> Vec<&str> {
        self.catalog.tables.iter().map(|table| table.name.as_str()).collect()
    }
}

fn read_with(name: &str, bytes: impl AsRef<[u8]>, options: &ReadOptions) -> Result<Read, SourceError> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(name);
    std::fs::write(&path, bytes).unwrap();
    Ok(Read { catalog: tieout_read::read(&[path], options)?, _folder: folder })
}

fn read(name: &str, bytes: impl AsRef<[u8]>) -> Read {
    read_with(name, bytes, &ReadOptions::default()).unwrap()
}

fn error(name: &str, bytes: impl AsRef<[u8]>, options: &ReadOptions) -> SourceError {
    read_with(name, bytes, options).err().expect("the file should be refused")
}

/// Options under which every file counts as large.
fn scanning() -> ReadOptions {
    ReadOptions { limits: Limits { held_bytes: 0, held_rows: 0, ..Limits::default() }, ..ReadOptions::default() }
}

/// The header and the rows as a query would get them, with bars between cells and semicolons between rows.
fn shown(table: &Table) -> String {
    let scan = table.scan.as_ref().unwrap();
    let columns: Vec<usize> = (0..table.columns.len()).collect();
    let mut lines = vec![table.columns.iter().map(|column| column.name.as_str()).collect::<Vec<_>>().join("|")];
    for part in (0..scan.partitions()).flat_map(|partition| scan.batches(partition, &columns).unwrap()) {
        let part = part.unwrap();
        assert_eq!(part.batch.schema(), table.schema());
        for row in 0..part.batch.num_rows() {
            assert_eq!(part.rows.value(row) as usize, lines.len() - 1);
            let cells = part.batch.columns().iter().map(|array| array_value_to_string(array, row).unwrap());
            lines.push(cells.collect::<Vec<_>>().join("|"));
        }
    }
    assert_eq!(table.rows as usize, lines.len() - 1);
    lines.join("; ")
}

fn place(table: &Table, row: u64, column: &str) -> String {
    match table.scan.as_ref().unwrap().origin(row, table.column(column).unwrap()).map(|origin| origin.place) {
        Some(Place::Cell { sheet: None, row, column }) => a1(row, column),
        Some(Place::Cell { sheet: Some(sheet), row, column }) => format!("{sheet}!{}", a1(row, column)),
        Some(Place::Record { key, column, .. }) => format!("{key} {column}"),
        other => format!("{other:?}"),
    }
}

/// Reads a file held and scanned, and checks that the two agree before giving the first.
fn both(name: &str, bytes: impl AsRef<[u8]>) -> Read {
    let (held, scanned) = (read(name, &bytes), read_with(name, &bytes, &scanning()).unwrap());
    assert_eq!(held.names(), scanned.names());
    for (held, scanned) in held.catalog.tables.iter().zip(&scanned.catalog.tables) {
        assert_eq!(shown(held), shown(scanned));
        for (a, b) in held.columns.iter().zip(&scanned.columns) {
            assert_eq!((a.kind, a.role, &a.unit, a.scale), (b.kind, b.role, &b.unit, b.scale), "{}", a.name);
            let profiles = [a, b].map(|column| (column.profile.missing, &column.profile.min, &column.profile.max));
            assert_eq!(profiles[0], profiles[1], "{}", a.name);
        }
        let last = &held.columns[held.columns.len() - 1].name;
        (0..held.rows)
            .step_by(1 + held.rows as usize / 500)
            .for_each(|row| assert_eq!(place(held, row, last), place(scanned, row, last)));
    }
    held
}

fn csv(text: impl AsRef<[u8]>) -> String {
    shown(both("t.csv", text).first())
}

fn mentions(lines: &[String], words: &str) -> bool {
    lines.iter().any(|line| line.contains(words))
}
