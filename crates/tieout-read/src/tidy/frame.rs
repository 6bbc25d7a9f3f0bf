//! A typed table on its way to the catalog, in which every value has its place.

use std::sync::Arc;

use tieout_core::{Column, Grain, Origin, Role, Table, Unit, Value};

use crate::column::unique_names;

/// A cell of one of a file's grids.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) struct Spot {
    pub grid: u32,
    pub row: u32,
    pub column: u32,
}

pub(crate) type Locate = Arc<dyn Fn(Spot) -> Origin + Send + Sync>;

#[derive(Debug, Clone, Default)]
pub(crate) struct Field {
    pub name: String,
    /// Its stacked headers, from the top.
    pub levels: Vec<String>,
    pub unit: Unit,
    /// As a power of ten.
    pub power: i32,
    pub grain: Option<Grain>,
    /// Made from the headings of sections, blocks or sheets.
    pub is_heading: bool,
    pub values: Vec<Value>,
    /// `None` for a derived value.
    pub spots: Vec<Option<Spot>>,
}

impl Field {
    pub fn derived(name: &str, values: Vec<Value>) -> Field {
        Field { name: name.into(), spots: vec![None; values.len()], values, ..Field::default() }
    }

    /// The same column, with these rows.
    pub fn select(&self, rows: impl Iterator<Item = usize> + Clone) -> Field {
        Field {
            name: self.name.clone(),
            levels: self.levels.clone(),
            unit: self.unit.clone(),
            values: rows.clone().map(|row| self.values[row].clone()).collect(),
            spots: rows.map(|row| self.spots[row]).collect(),
            ..*self
        }
    }

    fn first(&self) -> Option<&Value> {
        self.values.iter().find(|value| !value.is_null())
    }

    pub fn is_empty(&self) -> bool {
        self.first().is_none()
    }

    pub fn is_text(&self) -> bool {
        matches!(self.first(), Some(Value::Text(_)))
    }

    pub fn is_number(&self) -> bool {
        matches!(self.first(), Some(Value::Number(_)))
    }

    pub fn column(&self) -> Column {
        let column = Column::of(&self.name, self.unit.clone(), &self.values);
        Column { scale: 10f64.powi(self.power), role: self.grain.map_or(column.role, Role::Time), ..column }
    }
}

#[derive(Debug, Clone, Default)]
pub(crate) struct Frame {
    pub title: Option<String>,
    pub fields: Vec<Field>,
    pub remarks: Vec<String>,
    pub cautions: Vec<String>,
}

pub(crate) const AGGREGATE_FLAG: &str = "is_aggregate";

impl Frame {
    pub fn rows(&self) -> usize {
        self.fields.first().map_or(0, |field| field.values.len())
    }

    /// The same columns with these rows, and no remarks.
    pub fn select(&self, rows: &[usize]) -> Frame {
        let fields = self.fields.iter().map(|field| field.select(rows.iter().copied())).collect();
        Frame { title: self.title.clone(), fields, ..Frame::default() }
    }

    pub fn into_table(mut self, name: &str, source: &Arc<str>, locate: &Locate) -> Table {
        let is_flag = |field: &Field| field.name == AGGREGATE_FLAG && field.levels.is_empty();
        let aggregate_flag = self.fields.iter().position(is_flag);
        let names = unique_names(self.fields.iter().map(|field| field.name.clone()).zip(0..));
        self.fields.iter_mut().zip(names).for_each(|(field, name)| field.name = name);
        let split = |field: Field| ((field.column(), field.values), field.spots);
        let (columns, spots): (Vec<_>, Vec<_>) = self.fields.into_iter().map(split).unzip();
        let locate = locate.clone();
        let origin = move |row: u64, column: usize| Some(locate((*spots.get(column)?.get(row as usize)?)?));
        let table = Table::held(name, source.clone(), columns, origin);
        Table { title: self.title, remarks: self.remarks, cautions: self.cautions, aggregate_flag, ..table }
    }
}
