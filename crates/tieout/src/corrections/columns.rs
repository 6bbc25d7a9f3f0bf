//! Corrections to a column's role, unit and way of adding up.

use serde::{Deserialize, Serialize};
use tieout_core::{Additivity, Catalog, Column, Grain, Role, Table, Unit};

use crate::describe;

const ROLES: [Role; 8] = [
    Role::Measure,
    Role::Category,
    Role::Identifier,
    Role::Flag,
    Role::Time(Grain::Year),
    Role::Time(Grain::Quarter),
    Role::Time(Grain::Month),
    Role::Time(Grain::Day),
];
const WAYS_TO_ADD: [Additivity; 4] =
    [Additivity::Flow, Additivity::Balance, Additivity::Rate, Additivity::RunningTotal];
/// Above this, a column of percentages holds 12 for 12% rather than 0.12.
const LARGEST_FRACTION: f64 = 2.0;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ColumnFix {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub table: Option<String>,
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub role: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unit: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub adds_up: Option<String>,
}

impl ColumnFix {
    /// Fails on a word that is no role or way of adding up.
    pub(super) fn check_words(&self) -> Result<(), String> {
        self.role().and(self.additivity()).map(drop)
    }

    /// Fails unless there is such a column, and the correction suits it.
    pub fn check(&self, catalog: &Catalog) -> Result<(), String> {
        let mut columns =
            catalog.tables.iter().filter_map(|table| Some(&table.columns[self.place_in(table)?])).peekable();
        if columns.peek().is_none() {
            return Err(format!("There is no column {}. {}", self.name, describe::in_brief(catalog)));
        }
        columns.try_for_each(|column| self.correct(&mut column.clone()))
    }

    /// One file serves many sources, so a column that is not there is no fault.
    pub(super) fn apply(&self, catalog: &mut Catalog) {
        for table in &mut catalog.tables {
            let Some(place) = self.place_in(table) else { continue };
            match self.correct(&mut table.columns[place]) {
                Ok(()) => table.remarks.push(format!("{} is read as you corrected it", self.name)),
                Err(problem) => table.cautions.push(format!("A correction was not applied. {problem}")),
            }
        }
    }

    fn place_in(&self, table: &Table) -> Option<usize> {
        let is_meant = self.table.as_ref().is_none_or(|name| name.eq_ignore_ascii_case(&table.name));
        let loosely = || table.columns.iter().position(|column| column.name.eq_ignore_ascii_case(&self.name));
        table.column(&self.name).or_else(loosely).filter(|_| is_meant)
    }

    fn correct(&self, column: &mut Column) -> Result<(), String> {
        let (role, additivity, unit) = (self.role()?, self.additivity()?, self.unit.as_deref().map(unit_named));
        let name = &column.name;
        if role == Some(Role::Measure) && !column.kind.is_number() {
            return Err(format!("{name} cannot be a measure, as it does not hold numbers"));
        }
        if role == Some(Role::Time(Grain::Day)) && !column.kind.is_date() {
            return Err(format!("{name} cannot be a day, as it does not hold dates"));
        }
        let is_large = column.profile.max.as_number().is_some_and(|max| max > LARGEST_FRACTION);
        if unit == Some(Unit::Percent) && column.unit != Unit::Percent && is_large {
            return Err(format!("The unit percent is for fractions, but {name} reaches {}. Use %", column.profile.max));
        }
        column.role = role.unwrap_or(column.role);
        column.additivity = additivity.unwrap_or(column.additivity);
        column.unit = unit.unwrap_or_else(|| column.unit.clone());
        Ok(())
    }

    fn role(&self) -> Result<Option<Role>, String> {
        self.role.as_deref().map(|word| one_of(word, "a role", &ROLES, describe::role)).transpose()
    }

    fn additivity(&self) -> Result<Option<Additivity>, String> {
        self.adds_up.as_deref().map(|word| one_of(word, "a way to add up", &WAYS_TO_ADD, describe::adds_up)).transpose()
    }
}

fn one_of<T: Copy>(word: &str, what: &str, choices: &[T], name: fn(T) -> &'static str) -> Result<T, String> {
    let names = || choices.iter().copied().map(name).collect::<Vec<_>>().join(", ");
    let found = choices.iter().copied().find(|choice| name(*choice) == word);
    found.ok_or_else(|| format!("{word:?} is not {what}. Use one of {}", names()))
}

/// The inverse of [`Unit::name`].
pub fn unit_named(name: &str) -> Unit {
    match name.trim() {
        "" => Unit::None,
        "percent" => Unit::Percent,
        code if code.len() == 3 && code.bytes().all(|byte| byte.is_ascii_uppercase()) => Unit::Currency(code.into()),
        word => Unit::Other(word.into()),
    }
}
