//! Describes a catalog for people and programs.

use serde_json::{Value, json};
use tieout_core::{Additivity, Catalog, Column, ForeignKey, Grain, Kind, Role, Shape, Table};

const EXAMPLES: usize = 5;

pub fn catalog(catalog: &Catalog) -> Value {
    let key = |key: &ForeignKey| {
        json!({
            "table": key.table,
            "column": key.column,
            "target_table": key.target_table,
            "target_column": key.target_column,
            "declared": key.declared,
        })
    };
    json!({
        "tables": catalog.tables.iter().map(table).collect::<Value>(),
        "keys": catalog.keys.iter().map(key).collect::<Value>(),
        "skipped": catalog.skipped,
    })
}

fn table(table: &Table) -> Value {
    let shape = match table.shape {
        Shape::Records => "records",
        Shape::Totals { .. } => "totals",
        Shape::Report => "report",
        Shape::History => "history",
        Shape::Filings => "filings",
    };
    json!({
        "name": table.name,
        "source": table.source,
        "title": table.title,
        "shape": shape,
        "rows": table.rows,
        "columns": table.columns.iter().map(column).collect::<Value>(),
        "remarks": table.remarks,
        "cautions": table.cautions,
    })
}

fn column(column: &Column) -> Value {
    let profile = &column.profile;
    json!({
        "name": column.name,
        "type": kind(column.kind),
        "role": role(column.role),
        "unit": column.unit.name(),
        "scale": tieout_core::Value::from(column.scale).to_json(),
        "adds_up": (column.role == Role::Measure).then_some(adds_up(column.additivity)),
        "missing": profile.missing,
        "distinct": profile.distinct,
        "min": profile.min.to_json(),
        "max": profile.max.to_json(),
        "examples": profile.values.iter().take(EXAMPLES).map(|(value, _)| value.to_json()).collect::<Value>(),
    })
}

fn kind(kind: Kind) -> &'static str {
    match kind {
        Kind::Bool => "boolean",
        Kind::Integer => "integer",
        Kind::Decimal(_) => "decimal",
        Kind::Float => "float",
        Kind::Text => "text",
        Kind::Date => "date",
        Kind::Time => "timestamp",
    }
}

pub fn adds_up(additivity: Additivity) -> &'static str {
    match additivity {
        Additivity::Flow => "flow",
        Additivity::Balance => "balance",
        Additivity::Rate => "rate",
        Additivity::RunningTotal => "running_total",
    }
}

pub fn role(role: Role) -> &'static str {
    match role {
        Role::Measure => "measure",
        Role::Category => "category",
        Role::Time(Grain::Year) => "year",
        Role::Time(Grain::Quarter) => "quarter",
        Role::Time(Grain::Month) => "month",
        Role::Time(Grain::Day) => "day",
        Role::Identifier => "identifier",
        Role::Flag => "flag",
    }
}

/// What there is to ask about, for the reply to a question that was not understood.
pub fn in_brief(catalog: &Catalog) -> String {
    match catalog.tables.iter().filter(|table| !matches!(table.shape, Shape::Totals { .. })).collect::<Vec<_>>()[..] {
        [] => "There are no tables".into(),
        [only] => format!("The columns of {} are {}", only.name, some_of(only.columns.iter().map(|c| &c.name))),
        ref tables => format!("The tables are {}", some_of(tables.iter().map(|table| &table.name))),
    }
}

fn some_of<'a>(names: impl Iterator<Item = &'a String>) -> String {
    crate::format::listed(names.cloned().collect(), ", ", crate::format::MOST_LISTED)
}
