//! The texts of `data/prompts.toml` and the practice table of `data/practice.toml`.

use std::sync::{Arc, LazyLock};

use serde::Deserialize;
use tieout_core::{Catalog, Column, Table, Unit, Value};

static PROMPTS: LazyLock<toml::Table> =
    LazyLock::new(|| toml::from_str(include_str!("../data/prompts.toml")).expect("the prompts are well formed"));

pub static PRACTICE: LazyLock<Practice> =
    LazyLock::new(|| toml::from_str(include_str!("../data/practice.toml")).expect("the practice is well formed"));

/// The text with this name, such as `task.sql`.
pub fn text(name: &str) -> &'static str {
    let found = name.split_once('.').and_then(|(group, key)| PROMPTS.get(group)?.get(key)?.as_str());
    found.expect("the prompt is in prompts.toml")
}

/// That text with its `{slots}` filled, in one pass, so that a filling is never taken for a slot.
pub fn filled(name: &str, slots: &[(&str, &str)]) -> String {
    let fill = |(index, part): (usize, &'static str)| match slots.iter().find(|(slot, _)| *slot == part) {
        Some((_, filling)) if index % 2 == 1 => *filling,
        _ => part,
    };
    text(name).split(['{', '}']).enumerate().map(fill).collect()
}

#[derive(Deserialize)]
pub struct Practice {
    name: String,
    header: Vec<String>,
    rows: Vec<Vec<serde_json::Value>>,
    #[serde(rename = "example")]
    pub examples: Vec<Example>,
    pub look: Look,
}

#[derive(Deserialize)]
pub struct Example {
    pub question: String,
    pub value: serde_json::Value,
    pub answer: String,
    pub reasoning: String,
    reading: String,
    unit: String,
    pub sql: String,
    pub operations: String,
    pub arithmetic: String,
}

/// A look at the data on the way to the first example.
#[derive(Deserialize)]
pub struct Look {
    pub thought: String,
    pub sql: String,
    pub rows: String,
    pub then: String,
}

impl Practice {
    pub fn catalog(&self) -> Arc<Catalog> {
        let column = |(index, name): (usize, &String)| {
            let cell = |cell: &serde_json::Value| cell.as_f64().map_or_else(|| cell.as_str().into(), Value::Number);
            let values: Vec<Value> = self.rows.iter().map(|row| cell(&row[index])).collect();
            (Column::of(name, Unit::None, &values), values)
        };
        let columns = self.header.iter().enumerate().map(column).collect();
        let table = Table::held(&self.name, "practice".into(), columns, |_, _| None);
        Arc::new(Catalog { tables: vec![table], ..Catalog::default() })
    }
}

impl Example {
    pub fn solved_by(&self, sql: &str) -> String {
        solution(&self.reading, &self.unit, sql)
    }
}

/// A reply in the form that the task asks for.
pub fn solution(reading: &str, unit: &str, sql: &str) -> String {
    format!("Reading: {reading}\nUnit: {unit}\n```sql\n{sql}\n```")
}
