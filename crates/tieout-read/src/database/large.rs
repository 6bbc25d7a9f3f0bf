//! Profiles a table that stays in its database. A sample suggests each column's kind, and SQL over every row checks it.

use std::sync::Arc;

use tieout_core::{Cells, Column, Dialect, Kind, Profile, Role, SourceError, Stored, Table, Unit, Value};

use super::schema::{Class, Declared, DeclaredColumn};
use super::typing::{self, Typed};
use super::{Reader, count};

const SAMPLE_ROWS: u64 = 5_000;
const MOST_DICTIONARY_VALUES: usize = 20_000;
/// Text that hardly repeats gets a dictionary only in a table of no more rows than this.
const MOST_ROWS_TO_LIST: u64 = 200_000;
/// A column of numbers or dates with no more values than this in the sample gets a dictionary.
const FEW_VALUES: u64 = 50;
/// The aggregates that [`checks`] gives for a column.
const CHECKS: usize = 6;

pub fn profile(
    reader: &Reader,
    declared: &Declared,
    stored: &Stored,
    rows: u64,
) -> Result<(Table, Option<Vec<String>>), SourceError> {
    let dialect = reader.database.dialect();
    let sample = reader.columns(&sample_sql(declared, dialect, rows), declared.columns.len())?;
    let sample: Vec<Typed> = declared.columns.iter().zip(sample).map(|(c, raw)| Typed::of(c, raw, None)).collect();
    let mut findings = Vec::new();
    let pairs: Vec<_> = declared.columns.iter().zip(&sample).collect();
    // A select list has at most 1,664 entries in PostgreSQL.
    for chunk in pairs.chunks(250) {
        let checks: Vec<String> =
            chunk.iter().flat_map(|(column, typed)| checks(column, typed.kind, dialect)).collect();
        findings.extend(reader.rows(&format!("SELECT {} FROM {}", checks.join(", "), stored.relation))?.concat());
    }
    let mut table = Table {
        rows,
        scan: None,
        remarks: vec!["It stays in the database, which runs its filters, joins and aggregates".into()],
        ..Table::held(&stored.table, reader.database.source(), Vec::new(), |_, _| None)
    };
    let (mut selects, mut cells) = (Vec::new(), Vec::new());
    for ((declared_column, typed), found) in declared.columns.iter().zip(sample).zip(findings.chunks(CHECKS)) {
        let (kind, sql) = checked_kind(declared_column, &typed, found, dialect);
        let mut profile = Profile { complete: false, ..Profile::of(&typed.values) };
        profile.missing = rows.saturating_sub(count(&found[0]));
        if kind != Kind::Bool {
            (profile.min, profile.max) = (kind.convert(found[1].clone()), kind.convert(found[2].clone()));
        }
        let mut column = Column::new(&declared_column.name, kind, Unit::None, profile, rows);
        let is_key = declared.primary_key == [declared_column.name.as_str()];
        add_values(reader, &mut column, (&sql, &stored.relation), rows, is_key)?;
        table.cautions.extend(typing::caution(&column.name, kind, count(&found[5])));
        table.columns.push(Column::new(column.name, kind, Unit::None, column.profile, rows));
        selects.push(sql);
        cells.push(typed.values);
    }
    Ok((Table { cells: Arc::new(Cells { columns: cells }), ..table }, Some(selects)))
}

fn sample_sql(declared: &Declared, dialect: Dialect, rows: u64) -> String {
    let columns: Vec<&str> = declared.columns.iter().map(|column| column.sql.as_str()).collect();
    // A step with no small factor does not fall in with the rhythm of the rows.
    let step = (rows / SAMPLE_ROWS..).find(|step| [2, 3, 5, 7].iter().all(|factor| step % factor != 0)).unwrap_or(1);
    let spread = match (&declared.row_id, dialect) {
        (None, _) => String::new(),
        (Some(row_id), Dialect::Sqlite) => format!("WHERE {row_id} % {step} = 0"),
        (Some(_), Dialect::Postgres) => format!("TABLESAMPLE BERNOULLI ({:.9}) REPEATABLE (1)", 100.0 / step as f64),
    };
    format!("SELECT {} FROM {} {spread} LIMIT {SAMPLE_ROWS}", columns.join(", "), declared.relation())
}

/// Aggregates for a column: the values present, the least, the greatest, the values too fine for the sample's kind,
/// the values that need converting, and the values that cannot be converted.
fn checks(column: &DeclaredColumn, kind: Kind, dialect: Dialect) -> [String; CHECKS] {
    let raw = &column.sql;
    let value = typing::converting(raw, if kind.is_date() { Kind::Time } else { kind }, dialect);
    let too_fine = match (kind, dialect) {
        (Kind::Integer, _) => format!("{value} <> ROUND(CAST({value} AS NUMERIC))"),
        (Kind::Decimal(places), _) => format!("{value} <> ROUND(CAST({value} AS NUMERIC), {places})"),
        (Kind::Date, Dialect::Sqlite) => format!("time({value}) <> '00:00:00'"),
        (Kind::Date, Dialect::Postgres) => format!("{value} <> CAST({value} AS DATE)"),
        _ => "FALSE".into(),
    };
    let (foreign, misfit) = match column.class {
        Class::Loose if kind == Kind::Text => (format!("typeof({raw}) IN ('integer', 'real')"), "FALSE".into()),
        Class::Loose => (format!("typeof({raw}) = 'text'"), format!("{value} IS NULL AND trim({raw}) <> ''")),
        _ => ("FALSE".into(), "FALSE".into()),
    };
    let ordered = match (kind, dialect) {
        (Kind::Bool, _) => "1".into(),
        (Kind::Text, Dialect::Postgres) => format!("{value} COLLATE \"C\""),
        _ => value.clone(),
    };
    let rows_where = |condition: String| format!("COUNT(CASE WHEN {condition} THEN 1 END)");
    let [too_fine, foreign, misfit] = [too_fine, foreign, misfit].map(rows_where);
    [format!("COUNT({value})"), format!("MIN({ordered})"), format!("MAX({ordered})"), too_fine, foreign, misfit]
}

/// The kind that holds every row, and SQL for the column. It is left bare where it can be, so that its indexes serve.
fn checked_kind(column: &DeclaredColumn, sample: &Typed, found: &[Value], dialect: Dialect) -> (Kind, String) {
    let kind = match sample.kind {
        kind if count(&found[3]) == 0 => kind,
        Kind::Date => Kind::Time,
        _ => Kind::Float,
    };
    let bare = sample.sql(column, dialect).filter(|_| kind == sample.kind && count(&found[4]) == 0);
    (kind, bare.unwrap_or_else(|| typing::converting(&column.sql, kind, dialect)))
}

/// Replaces the sample's values with those of every row, where planning needs them.
fn add_values(
    reader: &Reader,
    column: &mut Column,
    (sql, relation): (&str, &str),
    rows: u64,
    is_key: bool,
) -> Result<(), SourceError> {
    let (kind, profile) = (column.kind, &mut column.profile);
    let repeats = profile.values.first().is_some_and(|(_, times)| *times > 1);
    if kind == Kind::Text && (repeats || rows <= MOST_ROWS_TO_LIST) || profile.distinct <= FEW_VALUES {
        let commonest = reader.rows(&format!(
            "SELECT {sql}, COUNT(*) FROM {relation} WHERE {sql} IS NOT NULL GROUP BY 1 ORDER BY 2 DESC, 1 \
             LIMIT {MOST_DICTIONARY_VALUES}"
        ))?;
        profile.values = commonest.iter().map(|row| (kind.convert(row[0].clone()), count(&row[1]))).collect();
        profile.complete = commonest.len() < MOST_DICTIONARY_VALUES;
        profile.distinct = commonest.len() as u64;
    }
    if is_key {
        profile.distinct = rows - profile.missing;
    } else if !repeats && !profile.complete && column.role == Role::Identifier {
        profile.distinct = reader.count(&format!("SELECT COUNT(DISTINCT {sql}) FROM {relation}"))?;
    }
    Ok(())
}
