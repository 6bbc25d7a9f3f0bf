//! The rows that a program gave, and the value they stand for.

use rustc_hash::FxHashSet;

use crate::Value;

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Outcome {
    pub columns: Vec<String>,
    pub rows: Vec<Vec<Value>>,
}

impl Outcome {
    /// The value, if there is exactly one cell.
    pub fn single(&self) -> Option<&Value> {
        match self.rows.as_slice() {
            [row] if row.len() == 1 => row.first(),
            _ => None,
        }
    }

    /// No rows, or nothing but missing values.
    pub fn is_blank(&self) -> bool {
        self.rows.iter().flatten().all(Value::is_null)
    }

    /// Whether the rows are distinct labels beside numbers.
    pub fn is_series(&self) -> bool {
        let mut labels = FxHashSet::default();
        let is_point = |row: &Vec<Value>| !row[0].is_null() && matches!(row[1], Value::Number(_) | Value::Null);
        self.columns.len() == 2
            && !self.rows.is_empty()
            && self.rows.iter().all(|row| is_point(row) && labels.insert(&row[0]))
    }

    /// One cell is a value, one column a list, a series an object, and anything else a list of rows.
    pub fn to_json(&self) -> serde_json::Value {
        if let Some(value) = self.single() {
            value.to_json()
        } else if self.columns.len() == 1 {
            self.rows.iter().map(|row| row[0].to_json()).collect()
        } else if self.is_series() {
            self.rows.iter().map(|row| (row[0].to_string(), row[1].to_json())).collect()
        } else {
            self.rows.iter().map(|row| row.iter().map(Value::to_json).collect::<serde_json::Value>()).collect()
        }
    }
}
