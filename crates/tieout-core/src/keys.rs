//! Infers which columns point at rows of other tables, from their names and their profiles.

use rustc_hash::FxHashSet;

use crate::roles::list;
use crate::{Catalog, Column, ForeignKey, Kind, Role, Shape, Table, Value, header_words};

impl Catalog {
    /// Replaces the inferred keys with those that the tables now show. Declared keys stay, and two tables that have
    /// one between them get no other.
    pub fn infer_keys(&mut self) {
        self.keys.retain(|key| key.declared);
        let tables: Vec<&Table> = self.tables.iter().filter(|table| table.shape == Shape::Records).collect();
        let targets: Vec<Target> = tables.iter().flat_map(|table| Target::all_in(table)).collect();
        let mut inferred: Vec<(u8, ForeignKey)> = Vec::new();
        for table in &tables {
            for column in table.columns.iter().filter(|column| can_be_key(column)) {
                let is_known = |target: &Target| {
                    let has_column = |key: &ForeignKey| key.table == table.name && key.column == column.name;
                    let leads_here =
                        |key: &ForeignKey| key.table == target.table.name && key.target_table == table.name;
                    self.keys.iter().any(|key| has_column(key) || joins(key, table, target.table))
                        || inferred.iter().any(|(_, key)| leads_here(key))
                };
                let open = targets.iter().filter(|target| !is_known(target));
                let scored = open.filter_map(|target| Some((target.fit(table, column)?, target)));
                if let Some((_, target)) = scored.max_by(|a, b| a.0.total_cmp(&b.0)) {
                    let key = ForeignKey {
                        table: table.name.clone(),
                        column: column.name.clone(),
                        target_table: target.table.name.clone(),
                        target_column: target.column.name.clone(),
                        declared: false,
                    };
                    inferred.push((target.likeness(table, column), key));
                }
            }
        }
        // Where a table is pointed at by its id, another of its columns, such as a city, is unique only by chance.
        let is_outdone = |(likeness, key): &(u8, ForeignKey)| {
            let is_rival =
                |other: &ForeignKey| other.target_table == key.target_table && other.target_column != key.target_column;
            *likeness < 2 && inferred.iter().any(|(likeness, other)| *likeness >= 2 && is_rival(other))
        };
        self.keys.extend(inferred.iter().filter(|key| !is_outdone(key)).map(|(_, key)| key.clone()));
    }
}

fn joins(key: &ForeignKey, a: &Table, b: &Table) -> bool {
    (key.table == a.name && key.target_table == b.name) || (key.table == b.name && key.target_table == a.name)
}

fn can_be_key(column: &Column) -> bool {
    matches!(column.kind, Kind::Integer | Kind::Text | Kind::Date) && column.role != Role::Flag
}

/// A column that names each row of its table once.
struct Target<'a> {
    table: &'a Table,
    column: &'a Column,
    words: Vec<String>,
    values: FxHashSet<&'a Value>,
}

impl<'a> Target<'a> {
    fn all_in(table: &'a Table) -> impl Iterator<Item = Target<'a>> {
        let is_target = |column: &&Column| can_be_key(column) && table.rows > 1 && column.profile.is_unique(table.rows);
        table.columns.iter().filter(is_target).map(move |column| {
            let values = column.profile.values.iter().map(|(value, _)| value).collect();
            Target { table, column, words: stems(&column.name), values }
        })
    }

    /// How well `column` points here, if it does.
    fn fit(&self, table: &Table, column: &Column) -> Option<f64> {
        if column.kind != self.column.kind {
            return None;
        }
        let likeness = self.likeness(table, column);
        if self.table.name == table.name {
            return self.fit_as_superior(column);
        }
        let ends_as_key = stems(&column.name).last().is_some_and(|word| list("key").contains(&word.as_str()));
        let needed = match (likeness, column.kind) {
            (2.., _) => 0.5,
            (1, Kind::Text | Kind::Date) => 0.6,
            // Small integers are among any table's ids by chance, and two measures may share a name.
            (1, _) if column.role != Role::Measure || ends_as_key => 0.9,
            (0, Kind::Integer) if ends_as_key && self.holds_such_people(column) => 1.0,
            (0, Kind::Text) if column.profile.distinct >= 3 => 0.9,
            _ => return None,
        };
        let included = self.inclusion(column, likeness > 0);
        (included >= needed).then(|| f64::from(likeness) + included - self.table.rows as f64 * 1e-12)
    }

    /// How well a column of the same table, such as `manager_id`, points here.
    fn fit_as_superior(&self, column: &Column) -> Option<f64> {
        let points_up = is_among("superior", &column.name) && column.name != self.column.name;
        let included = (points_up && self.column.role == Role::Identifier).then(|| self.inclusion(column, true))?;
        // A store's manager is among the staff, if there is a table of them.
        (included >= 0.9).then(|| if is_among("staff", &self.table.name) { 4.0 } else { included / 2.0 })
    }

    /// Whether it is the id of the people that a column names by another word: `owner_id`, among customers.
    fn holds_such_people(&self, column: &Column) -> bool {
        let are_both = |people: &&str| is_among(people, &column.name) && is_among(people, &self.table.name);
        self.column.role == Role::Identifier && ["staff", "client"].iter().any(are_both)
    }

    /// 2 where the name says that it points at this table, 1 where the names are alike, and otherwise 0.
    fn likeness(&self, table: &Table, column: &Column) -> u8 {
        const GENERIC: [&str; 10] = ["id", "key", "code", "no", "number", "name", "index", "rowname", "column", "a"];
        let is_generic = |word: &String| GENERIC.contains(&word.as_str());
        let (words, noun) = (stems(&column.name), stems(&self.table.name));
        let names_table = |words: &[String]| noun.last().is_some_and(|noun| words.contains(noun));
        let is_own_key = self.words.iter().all(|word| is_generic(word) || noun.contains(word));
        let is_reference = words.last().is_some_and(|word| is_generic(word) || noun.contains(word));
        if names_table(&words) && is_own_key && is_reference && stems(&table.name) != noun {
            2
        } else {
            u8::from(words.ends_with(&self.words) && !self.words.iter().all(is_generic))
        }
    }

    /// The share of a column's values that are found here. Where these are not all known, a like name lets their
    /// range stand in for them.
    fn inclusion(&self, column: &Column, by_range: bool) -> f64 {
        let (own, theirs) = (&self.column.profile, &column.profile);
        let in_range = |value: &Value| by_range && !own.complete && own.min <= *value && *value <= own.max;
        let values: Vec<&Value> = match theirs.values.is_empty() {
            true => vec![&theirs.min, &theirs.max],
            false => theirs.values.iter().take(2000).map(|(value, _)| value).collect(),
        };
        let found = values.iter().filter(|value| self.values.contains(**value) || in_range(value)).count();
        found as f64 / values.len() as f64
    }
}

/// Whether a word of a name is in one of the lists of header words.
fn is_among(words: &str, name: &str) -> bool {
    stems(name).iter().any(|word| list(words).contains(&word.as_str()))
}

/// The words of a name, in the singular.
fn stems(name: &str) -> Vec<String> {
    let singular = |word: String| match word.strip_suffix("ies") {
        Some(stem) => format!("{stem}y"),
        None if word.ends_with("sses") || word.ends_with("ches") => word[..word.len() - 2].to_string(),
        None if word.ends_with("ss") => word,
        None => word.trim_end_matches('s').to_string(),
    };
    header_words(name).into_iter().map(singular).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Unit;

    fn table(name: &str, columns: &[(&str, &[i32])]) -> Table {
        let column = |(name, numbers): &(&str, &[i32])| {
            let values: Vec<Value> = numbers.iter().map(|&number| number.into()).collect();
            (Column::of(*name, Unit::None, &values), values)
        };
        Table::held(name, "test".into(), columns.iter().map(column).collect(), |_, _| None)
    }

    #[test]
    fn a_key_needs_both_a_like_name_and_shared_values() {
        let tables = vec![
            table(
                "orders",
                &[("id", &[1, 2, 3]), ("customer_id", &[2, 2, 3]), ("store_id", &[8, 9, 9]), ("qty", &[2, 3, 3])],
            ),
            table("customers", &[("id", &[1, 2, 3])]),
            table("stores", &[("store_id", &[1, 2, 3])]),
        ];
        let mut catalog = Catalog { tables, ..Catalog::default() };
        catalog.infer_keys();
        catalog.infer_keys();
        let found: Vec<_> = catalog.keys.iter().map(|key| (key.column.as_str(), key.target_table.as_str())).collect();
        assert_eq!(found, [("customer_id", "customers")]);
    }

    #[test]
    fn a_key_may_name_people_by_their_part() {
        let tables = vec![
            table("cars", &[("id", &[1, 2, 3]), ("owner_id", &[2, 2, 3]), ("fee_no", &[1, 1, 2])]),
            table("customers", &[("id", &[1, 2, 3])]),
            table("fee_types", &[("fee_no", &[1, 2, 3])]),
            table("staff", &[("id", &[1, 2, 3]), ("reports_to", &[1, 1, 2])]),
        ];
        let mut catalog = Catalog { tables, ..Catalog::default() };
        catalog.infer_keys();
        let found: Vec<_> = catalog.keys.iter().map(|key| (key.column.as_str(), key.target_table.as_str())).collect();
        assert_eq!(found, [("owner_id", "customers"), ("fee_no", "fee_types"), ("reports_to", "staff")]);
    }
}
