//! Turns a database into catalog tables. A small table is held whole; a large one stays where it is, and is
//! profiled by SQL.

mod large;
mod schema;
mod typing;

use std::sync::Arc;
use std::time::{Duration, Instant};

use tieout_core::program::identifier;
use tieout_core::{
    Catalog, Column, Database, ForeignKey, Kind, Origin, Place, Profile, Role, SourceError, Stored, Table, Value,
};

use self::schema::{Declared, Link};
use self::typing::Typed;
use crate::ReadOptions;

/// A table of more rows stays in its database.
const MOST_HELD_ROWS: u64 = 50_000;
/// Once this many cells are held, only tables of a tenth as many rows are added to them.
const MANY_HELD_CELLS: u64 = 5_000_000;
const LONGEST_STATEMENT: Duration = Duration::from_secs(300);

/// Adds a database's tables and declared keys. A table that cannot be read is listed as skipped.
pub fn read(database: Arc<dyn Database>, options: &ReadOptions, catalog: &mut Catalog) -> Result<(), SourceError> {
    let reader = Reader { database, options };
    let (declared, links) = (schema::tables(&reader)?, schema::links(&reader)?);
    let source = reader.database.source();
    let (mut added, mut held_cells, mut failure) = (Vec::new(), 0, None);
    for table in &declared {
        let most_held = if held_cells < MANY_HELD_CELLS { MOST_HELD_ROWS } else { MOST_HELD_ROWS / 10 };
        match reader.table(table, catalog.free_name(&table.sql_name()), most_held) {
            Ok((read, stored)) => {
                held_cells += (read.cells.rows() * read.columns.len()) as u64;
                added.push((table, catalog.tables.len()));
                catalog.tables.push(read);
                catalog.stored.extend(stored);
            }
            Err(error) => {
                let error = failure.insert(error.at(format!("table {}", table.full_name())));
                catalog.skipped.push(error.to_string());
            }
        }
    }
    if added.is_empty() {
        return Err(failure.unwrap_or_else(|| SourceError::new(&*source, "it has no tables that this user may read")));
    }
    links.iter().for_each(|link| add_key(link, &added, catalog));
    Ok(())
}

/// SQLite lets a key spell its target in another case, or leave the target's column unsaid.
fn add_key(link: &Link, added: &[(&Declared, usize)], catalog: &mut Catalog) {
    let end = |table: &str, column: Option<&str>| {
        let (declared, index) = added.iter().find(|(declared, _)| declared.full_name().eq_ignore_ascii_case(table))?;
        let name = column.or(declared.primary_key.first().map(String::as_str))?;
        Some((*index, catalog.tables[*index].columns.iter().position(|c| c.name.eq_ignore_ascii_case(name))?))
    };
    let ends = (end(&link.table, Some(&link.column)), end(&link.target_table, link.target_column.as_deref()));
    let (Some(from), Some(to)) = ends else { return };
    let [(table, column), (target_table, target_column)] = [from, to].map(|(table, column)| {
        let table = &mut catalog.tables[table];
        mark_as_key(&mut table.columns[column]);
        (table.name.clone(), table.columns[column].name.clone())
    });
    let key = ForeignKey { table, column, target_table, target_column, declared: true };
    if !catalog.keys.contains(&key) {
        catalog.keys.push(key);
    }
}

fn mark_as_key(column: &mut Column) {
    if column.kind == Kind::Integer && matches!(column.role, Role::Measure | Role::Flag) {
        column.role = Role::Identifier;
    }
}

struct Reader<'a> {
    database: Arc<dyn Database>,
    options: &'a ReadOptions,
}

impl Reader<'_> {
    fn rows(&self, sql: &str) -> Result<Vec<Vec<Value>>, SourceError> {
        let started = Instant::now();
        let mut rows = Vec::new();
        self.database.query(sql, &|| started.elapsed() > LONGEST_STATEMENT, &mut |row| rows.push(row))?;
        Ok(rows)
    }

    /// The values of a query of `width` columns, by column.
    fn columns(&self, sql: &str, width: usize) -> Result<Vec<Vec<Value>>, SourceError> {
        let mut columns = vec![Vec::new(); width];
        for row in self.rows(sql)? {
            columns.iter_mut().zip(row).for_each(|(column, value)| column.push(value));
        }
        Ok(columns)
    }

    fn count(&self, sql: &str) -> Result<u64, SourceError> {
        Ok(self.rows(sql)?.iter().flatten().next().map_or(0, count))
    }

    /// The table, and how to select its columns if SQL can give them as they were read.
    fn table(&self, declared: &Declared, name: String, most_held: u64) -> Result<(Table, Option<Stored>), SourceError> {
        let rows = self.count(&format!("SELECT COUNT(*) FROM {}", declared.relation()))?;
        let stored = Stored {
            table: name,
            database: self.database.clone(),
            name: declared.full_name().into(),
            relation: declared.relation(),
            columns: Vec::new(),
            key: declared.key(),
        };
        let (mut table, columns) = if rows > most_held {
            large::profile(self, declared, &stored, rows)?
        } else {
            self.held(declared, &stored)?
        };
        if let [key] = declared.primary_key.as_slice()
            && let Some(column) = table.column(key)
        {
            mark_as_key(&mut table.columns[column]);
        }
        table.remarks.extend(declared.binary.iter().map(|name| format!("The binary column {name} was left out")));
        Ok((table, columns.map(|columns| Stored { columns, ..stored })))
    }

    fn held(&self, declared: &Declared, stored: &Stored) -> Result<(Table, Option<Vec<String>>), SourceError> {
        let key: Vec<String> = stored.key.iter().map(|name| identifier(name)).collect();
        let selected: Vec<&str> = declared.columns.iter().map(|c| &c.sql).chain(&key).map(String::as_str).collect();
        let places: Vec<String> =
            (declared.columns.len() + 1..=selected.len()).map(|place| place.to_string()).collect();
        // SQLite keeps rows in the order that they were added, which a person may ask about.
        let is_ordered = key.is_empty() || declared.row_id.as_deref() == Some(schema::SQLITE_ROW_ID);
        let order = if is_ordered { String::new() } else { format!(" ORDER BY {}", places.join(", ")) };
        let sql = format!("SELECT {} FROM {}{order}", selected.join(", "), stored.relation);
        let mut values = self.columns(&sql, selected.len())?;
        let keys = values.split_off(declared.columns.len());
        let (mut columns, mut selects, mut cautions) = (Vec::new(), Vec::new(), Vec::new());
        for (column, values) in declared.columns.iter().zip(values) {
            let typed = Typed::of(column, values, Some(self.options));
            cautions.extend(typing::caution(&column.name, typed.kind, typed.misfits));
            selects.push(typed.sql(column, self.database.dialect()));
            let (profile, rows) = (Profile::of(&typed.values), typed.values.len() as u64);
            columns.push((Column::new(&column.name, typed.kind, typed.unit, profile, rows), typed.values));
        }
        let names: Vec<String> = declared.columns.iter().map(|column| column.name.clone()).collect();
        let at = stored.clone();
        let origin = move |row: u64, column: usize| {
            if keys.is_empty() {
                let (key, column) = (format!("row {}", row + 1).into(), names[column].as_str().into());
                return Some(Origin::new(at.database.source(), Place::Record { table: at.name.clone(), key, column }));
            }
            let key: Option<Vec<Value>> = keys.iter().map(|part| part.get(row as usize).cloned()).collect();
            Some(at.origin(&key?, &names[column]))
        };
        let table = Table { cautions, ..Table::held(&stored.table, self.database.source(), columns, origin) };
        Ok((table, selects.into_iter().collect()))
    }
}

fn count(value: &Value) -> u64 {
    Kind::Integer.convert(value.clone()).as_number().unwrap_or(0.0) as u64
}
