//! What a database declares: its tables, columns and keys.

use tieout_core::program::identifier;
use tieout_core::{Dialect, SourceError, Value};

use super::{Reader, count};

pub const SQLITE_ROW_ID: &str = "rowid";

/// Each gives a column's schema (unless it is the default one), table, the table's own row identifier, name, type
/// and place in the primary key.
const SQLITE_COLUMNS: &str = "
    SELECT NULL, t.name, CASE WHEN t.type = 'table' AND NOT t.wr THEN 'rowid' END, c.name, lower(c.type), c.pk
    FROM pragma_table_list t JOIN sqlite_schema s ON s.name = t.name JOIN pragma_table_xinfo(t.name) c
    WHERE t.schema = 'main' AND t.type IN ('table', 'view') AND t.ncol > 0 AND t.name NOT LIKE 'sqlite!_%' ESCAPE '!'
    ORDER BY s.rowid, c.cid";
const POSTGRES_COLUMNS: &str = "
    SELECT NULLIF(n.nspname, current_schema()), c.relname, CASE WHEN c.relkind IN ('r', 'm') THEN 'ctid' END,
        a.attname, COALESCE(b.typname, t.typname), array_position(k.conkey, a.attnum)
    FROM pg_class c
    JOIN pg_namespace n ON n.oid = c.relnamespace
    JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum > 0 AND NOT a.attisdropped
    JOIN pg_type t ON t.oid = a.atttypid
    LEFT JOIN pg_type b ON b.oid = t.typbasetype
    LEFT JOIN pg_constraint k ON k.conrelid = c.oid AND k.contype = 'p'
    WHERE c.relkind IN ('r', 'p', 'v', 'm') AND NOT c.relispartition
        AND n.nspname <> 'information_schema' AND n.nspname !~ '^pg_'
        AND NOT EXISTS (SELECT FROM pg_depend d WHERE d.objid = c.oid AND d.deptype = 'e')
        AND has_schema_privilege(n.oid, 'USAGE') AND has_column_privilege(c.oid, a.attnum, 'SELECT')
    ORDER BY 1 NULLS FIRST, 2, a.attnum";

/// Each gives the two ends of the keys that have one column, each as schema, table and column.
const SQLITE_LINKS: &str = r#"
    SELECT NULL, t.name, k."from", NULL, k."table", k."to"
    FROM sqlite_schema t JOIN pragma_foreign_key_list(t.name) k
    WHERE t.type = 'table' GROUP BY t.rowid, k.id HAVING COUNT(*) = 1"#;
const POSTGRES_LINKS: &str = "
    SELECT NULLIF(n.nspname, current_schema()), c.relname, a.attname,
        NULLIF(tn.nspname, current_schema()), tc.relname, ta.attname
    FROM pg_constraint k
    JOIN pg_class c ON c.oid = k.conrelid JOIN pg_namespace n ON n.oid = c.relnamespace
    JOIN pg_attribute a ON a.attrelid = c.oid AND a.attnum = k.conkey[1]
    JOIN pg_class tc ON tc.oid = k.confrelid JOIN pg_namespace tn ON tn.oid = tc.relnamespace
    JOIN pg_attribute ta ON ta.attrelid = tc.oid AND ta.attnum = k.confkey[1]
    WHERE k.contype = 'f' AND cardinality(k.conkey) = 1 ORDER BY 2, 3";

pub struct Declared {
    schema: Option<String>,
    name: String,
    /// The database's own column that finds a row.
    pub row_id: Option<String>,
    pub columns: Vec<DeclaredColumn>,
    /// The names of binary columns, which are not among `columns`.
    pub binary: Vec<String>,
    pub primary_key: Vec<String>,
}

pub struct DeclaredColumn {
    pub name: String,
    /// Selects it in a type that tieout knows.
    pub sql: String,
    pub class: Class,
}

/// What a column's declaration promises of its values.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Class {
    /// Nothing, as in SQLite.
    Loose,
    Bool,
    Number,
    Date,
    Text,
}

pub struct Link {
    pub table: String,
    pub column: String,
    pub target_table: String,
    pub target_column: Option<String>,
}

impl Declared {
    pub fn full_name(&self) -> String {
        self.joined(".", str::to_string)
    }

    pub fn sql_name(&self) -> String {
        self.joined("_", str::to_string)
    }

    pub fn relation(&self) -> String {
        self.joined(".", identifier)
    }

    pub fn key(&self) -> Vec<String> {
        if self.primary_key.is_empty() { self.row_id.iter().cloned().collect() } else { self.primary_key.clone() }
    }

    fn joined(&self, between: &str, write: fn(&str) -> String) -> String {
        self.schema.iter().chain([&self.name]).map(|part| write(part)).collect::<Vec<_>>().join(between)
    }
}

pub fn tables(reader: &Reader) -> Result<Vec<Declared>, SourceError> {
    let dialect = reader.database.dialect();
    let rows = reader.rows(if dialect == Dialect::Sqlite { SQLITE_COLUMNS } else { POSTGRES_COLUMNS })?;
    let table = |rows: &[Vec<Value>]| {
        let columns = rows.iter().map(|row| column(dialect, row[3].to_string(), &row[4].to_string()));
        let binary = rows.iter().zip(columns.clone()).filter(|(_, column)| column.is_none());
        let mut key: Vec<_> = rows.iter().filter(|row| count(&row[5]) > 0).collect();
        key.sort_by_key(|row| count(&row[5]));
        Declared {
            schema: text(&rows[0][0]),
            name: rows[0][1].to_string(),
            row_id: text(&rows[0][2]),
            columns: columns.flatten().collect(),
            binary: binary.map(|(row, _)| row[3].to_string()).collect(),
            primary_key: key.iter().map(|row| row[3].to_string()).collect(),
        }
    };
    Ok(rows.chunk_by(|a, b| a[..2] == b[..2]).map(table).filter(|table| !table.columns.is_empty()).collect())
}

pub fn links(reader: &Reader) -> Result<Vec<Link>, SourceError> {
    let rows = reader.rows(if reader.database.dialect() == Dialect::Sqlite { SQLITE_LINKS } else { POSTGRES_LINKS })?;
    let full_name = |parts: &[Value]| parts.iter().filter_map(text).collect::<Vec<_>>().join(".");
    let link = |row: &Vec<Value>| Link {
        table: full_name(&row[0..2]),
        column: row[2].to_string(),
        target_table: full_name(&row[3..5]),
        target_column: text(&row[5]),
    };
    Ok(rows.iter().map(link).collect())
}

fn text(value: &Value) -> Option<String> {
    value.as_text().map(String::from)
}

/// `None` for a binary column.
fn column(dialect: Dialect, name: String, declared_type: &str) -> Option<DeclaredColumn> {
    let quoted = identifier(&name);
    let (class, sql) = match (dialect, declared_type) {
        (_, "blob" | "bytea") => return None,
        (Dialect::Sqlite, _) => (Class::Loose, quoted),
        (_, "bool") => (Class::Bool, quoted),
        (_, "int2" | "int4" | "int8" | "numeric" | "float8") => (Class::Number, quoted),
        // By way of text, so that 0.1 stays 0.1.
        (_, "float4") => (Class::Number, format!("CAST(CAST({quoted} AS TEXT) AS NUMERIC)")),
        (_, "money") => (Class::Number, format!("CAST({quoted} AS NUMERIC)")),
        (_, "date" | "timestamp") => (Class::Date, quoted),
        (_, "timestamptz") => (Class::Date, format!("CAST({quoted} AS TIMESTAMP)")),
        (_, "text" | "varchar") => (Class::Text, quoted),
        _ => (Class::Text, format!("CAST({quoted} AS TEXT)")),
    };
    Some(DeclaredColumn { name, sql, class })
}
