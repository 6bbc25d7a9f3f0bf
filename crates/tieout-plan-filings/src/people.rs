//! A user's table of people, joined to the companies by CIK, ticker or name.

use tieout_core::filings::Filings;
use tieout_core::program::{Expr, Query};
use tieout_core::{Catalog, Shape, Table, Value, header_words};

use crate::reading::Attribute;

const PERSON_WORDS: [&str; 7] = ["person", "officer", "director", "executive", "insider", "owner", "name"];
const ROLE_WORDS: [&str; 4] = ["role", "title", "position", "job"];

/// Rows of the table of people: those in which each column has the value beside it.
#[derive(Debug, Clone, PartialEq)]
pub struct Link {
    pub table: String,
    pub person: String,
    /// The column that matches `company_column` of the company table.
    pub key: String,
    pub company_column: &'static str,
    pub conditions: Vec<(String, Value)>,
}

impl Link {
    pub fn rows(&self) -> Query {
        let query = Query::table(&self.table).filter(Expr::column(&self.person).is_present());
        self.conditions
            .iter()
            .fold(query, |query, (column, value)| query.filter(Expr::column(column).is(value.clone())))
    }
}

pub struct People {
    table: Table,
    pub everyone: Link,
    pub role: Option<String>,
    /// The company of each row.
    companies: Vec<Option<u32>>,
}

impl People {
    pub fn find(catalog: &Catalog, filings: &Filings) -> Option<People> {
        let mut tables = catalog.tables.iter().filter(|table| table.shape == Shape::Records && table.is_held());
        tables.find_map(|table| People::of(table, filings))
    }

    fn of(table: &Table, filings: &Filings) -> Option<People> {
        let matched = |column: usize, attribute: &'static str| {
            let keys: Vec<Value> = filings.companies.iter().map(|company| Attribute(attribute).of(company)).collect();
            let is_key = |value: &Value| !value.is_null() && keys.contains(value);
            table.cells.columns[column].iter().take(200).any(is_key).then(|| {
                let company =
                    |value: &Value| keys.iter().position(|key| key == value && !key.is_null()).map(|at| at as u32);
                (column, attribute, table.cells.columns[column].iter().map(company).collect::<Vec<_>>())
            })
        };
        let headed = |word: &str, skip: Option<usize>| {
            let is_headed =
                |at: &usize| Some(*at) != skip && header_words(&table.columns[*at].name).iter().any(|w| w == word);
            (0..table.columns.len()).find(is_headed)
        };
        let keys = [("cik", "cik"), ("ticker", "ticker"), ("symbol", "ticker"), ("company", "name")];
        let (key, company_column, companies) =
            keys.iter().find_map(|(word, attribute)| matched(headed(word, None)?, attribute))?;
        let person = PERSON_WORDS.iter().find_map(|word| headed(word, headed("company", None)))?;
        let name = |column: usize| table.columns[column].name.clone();
        let everyone = Link {
            table: table.name.clone(),
            person: name(person),
            key: name(key),
            company_column,
            conditions: Vec::new(),
        };
        let role = ROLE_WORDS.iter().find_map(|word| headed(word, Some(person))).map(name);
        Some(People { table: table.clone(), everyone, role, companies })
    }

    pub fn values(&self, column: &str) -> &[Value] {
        self.table.column(column).map_or(&[], |position| &self.table.cells.columns[position])
    }

    fn rows<'a>(&'a self, link: &'a Link) -> impl Iterator<Item = (&'a Value, u32)> {
        let meets =
            |row: &usize| link.conditions.iter().all(|(column, value)| self.values(column).get(*row) == Some(value));
        let rows = (0..self.companies.len()).filter(meets);
        let rows = rows.filter_map(|row| Some((self.values(&link.person).get(row)?, self.companies[row]?)));
        rows.filter(|(person, _)| !person.is_null())
    }

    /// In order.
    pub fn companies(&self, link: &Link) -> Vec<u32> {
        let mut companies: Vec<u32> = self.rows(link).map(|(_, company)| company).collect();
        companies.sort_unstable();
        companies
    }

    pub fn names(&self, link: &Link, companies: &[u32]) -> Vec<Value> {
        let rows = self.rows(link).filter(|(_, company)| companies.contains(company));
        let mut names: Vec<Value> = rows.map(|(name, _)| name.clone()).collect();
        names.sort();
        names.dedup();
        names
    }
}
