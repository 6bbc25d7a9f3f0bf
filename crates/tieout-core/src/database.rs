//! Tables that live in a database.

use std::fmt::Debug;
use std::sync::Arc;

use chrono::{NaiveDate, NaiveDateTime};

use crate::{Kind, Origin, Place, SourceError, Value};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    Sqlite,
    Postgres,
}

/// A read-only connection.
pub trait Database: Debug + Send + Sync {
    fn dialect(&self) -> Dialect;

    /// As the user named it, without any password.
    fn source(&self) -> Arc<str>;

    /// Gives each row of a query to `each`, in whatever type the database sent it: see [`Kind::convert`].
    /// Fails soon after `stopped` turns true.
    fn query(
        &self,
        sql: &str,
        stopped: &(dyn Fn() -> bool + Sync),
        each: &mut dyn FnMut(Vec<Value>),
    ) -> Result<(), SourceError>;
}

/// How to select a catalog table's columns in its database.
#[derive(Debug, Clone)]
pub struct Stored {
    /// Its name in the catalog.
    pub table: String,
    pub database: Arc<dyn Database>,
    /// Its name in the database, for evidence.
    pub name: Arc<str>,
    /// What follows `FROM`.
    pub relation: String,
    /// For each column, SQL that gives its values in the column's kind.
    pub columns: Vec<String>,
    /// The columns that find a row. A view has none.
    pub key: Vec<String>,
}

impl Stored {
    /// The origin of a cell, in the row whose key has these values.
    pub fn origin(&self, key: &[Value], column: &str) -> Origin {
        let parts: Vec<String> = self.key.iter().zip(key).map(|(name, value)| format!("{name}={value}")).collect();
        let place = Place::Record { table: self.name.clone(), key: parts.join(",").into(), column: column.into() };
        Origin::new(self.database.source(), place)
    }
}

impl Kind {
    /// A database's value as this kind, or missing if it is not one. Dates are ISO text.
    pub fn convert(self, value: Value) -> Value {
        match (self, value) {
            (Kind::Text, Value::Number(number)) => number.to_string().into(),
            (Kind::Bool, Value::Number(number)) => (number != 0.0).into(),
            (Kind::Bool, Value::Text(text)) => (&*text == "t").into(),
            (Kind::Date, Value::Text(text)) => text.get(..10).and_then(|day| day.parse::<NaiveDate>().ok()).into(),
            (Kind::Time, Value::Text(text)) => {
                let time = NaiveDateTime::parse_from_str(&text, "%Y-%m-%d %H:%M:%S%.f").ok();
                time.or_else(|| Some(text.parse::<NaiveDate>().ok()?.into())).map_or(Value::Null, Value::Time)
            }
            (Kind::Date | Kind::Time, Value::Number(_)) => Value::Null,
            (kind, Value::Text(text)) if kind.is_number() => {
                text.trim().parse::<f64>().ok().filter(|number| number.is_finite()).into()
            }
            (_, value) => value,
        }
    }
}
