//! Links spans of a question to tables, columns and values. Several readings of a span are kept.

mod glosses;
mod names;
mod values;

use tieout_core::Value;
use tieout_lang::Vector;

use crate::frame::{Col, TableId};
use crate::question::{Concept, Mask, Question, distance, extent, mask, positions};
use crate::schema::Schema;
pub use names::Name;
use names::{Asked, NameIndex};
use values::ValueIndex;

/// How words match a name or value.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Likeness {
    Related,
    Misspelt,
    Shortened,
    Synonym,
    Exact,
}

#[derive(Debug, Clone, Copy)]
pub struct Match {
    pub tokens: Mask,
    pub likeness: Likeness,
    /// The share of the name or value that the words account for.
    pub completeness: f32,
    /// From 0 to 1.
    pub quality: f32,
}

#[derive(Debug, Clone, Copy)]
pub struct ColumnLink {
    pub col: Col,
    pub found: Match,
}

#[derive(Debug, Clone, Copy)]
pub struct TableLink {
    pub table: TableId,
    pub found: Match,
}

#[derive(Debug, Clone)]
pub struct ValueLink {
    pub col: Col,
    /// Several where the words are part of each, or where spellings differ.
    pub values: Vec<Value>,
    pub found: Match,
}

impl ValueLink {
    /// The ending that its values share, such as ", IL", if that is what the words name.
    pub fn ending(&self) -> Option<&str> {
        let first = self.values.first()?.as_text()?;
        let is_named = self.found.likeness == Likeness::Synonym && self.found.completeness < 1.0;
        let ending = &first[first.rfind(", ").filter(|_| is_named)?..];
        self.values.iter().all(|value| value.as_text().is_some_and(|text| text.ends_with(ending))).then_some(ending)
    }
}

#[derive(Debug, Default)]
pub struct Links {
    pub tables: Vec<TableLink>,
    pub columns: Vec<ColumnLink>,
    pub values: Vec<ValueLink>,
}

impl Links {
    /// Words that repeat the title of the only table and name nothing in it: "in the 1994 Open Championship".
    pub fn titular(&self, schema: &Schema, question: &Question) -> Mask {
        let [table] = schema.tables[..] else { return 0 };
        let Some(title) = &schema.table(table).title else { return 0 };
        let matches = self.columns.iter().map(|link| &link.found).chain(self.values.iter().map(|link| &link.found));
        let named = matches.filter(|found| found.quality > 0.7).map(|found| found.tokens);
        let year = |value: &Value| value.to_string().get(..4).and_then(|year| year.parse::<i32>().ok());
        let spans_years = schema.columns(table).filter(|col| schema.is_timeline(*col)).any(|col| {
            let profile = &schema.column(col).profile;
            year(&profile.min) != year(&profile.max)
        });
        let periods = question.times.iter().filter(|time| spans_years || !time.is_year()).map(|time| mask(&time.span));
        named.chain(periods).fold(question.shared_with(title), |rest, tokens| rest & !tokens)
    }
}

pub struct Linker {
    names: NameIndex,
    values: ValueIndex,
}

impl Linker {
    pub fn new(schema: &Schema) -> Linker {
        Linker { names: NameIndex::new(schema), values: ValueIndex::new(schema) }
    }

    pub fn name(&self, col: Col) -> &Name {
        self.names.column(col)
    }

    /// How near any of these meanings is to the name of a table or of one of its columns.
    pub fn nearness(&self, schema: &Schema, table: TableId, meanings: &[Vector]) -> f32 {
        let names = schema.columns(table).map(|col| self.name(col)).chain(self.names.titles(table));
        names.map(|name| name.nearness(meanings)).fold(0.0, f32::max)
    }

    /// How near any of these meanings is to the name of a table.
    pub fn title_nearness(&self, table: TableId, meanings: &[Vector]) -> f32 {
        self.names.titles(table).map(|name| name.nearness(meanings)).fold(0.0, f32::max)
    }

    /// Links as if the `hidden` column were not there.
    pub fn link(&self, schema: &Schema, question: &Question, hidden: Option<Col>) -> Links {
        let mut asked = Asked::new(question);
        let mut values = self.values.link(schema, &asked);
        asked.literals |=
            values.iter().filter(|link| link.found.quality > 0.85).fold(0, |all, link| all | link.found.tokens);
        let (mut tables, mut columns) = self.names.link(&asked);
        // A word that plainly names a column or a period is not used up by the table's name.
        let periods = question.periods();
        let plain =
            columns.iter().filter(|link| link.found.quality > 0.74).fold(0, |all, link| all | link.found.tokens);
        for found in tables.iter_mut().map(|link| &mut link.found) {
            found.tokens &= !periods;
            found.tokens &= if found.tokens & !plain != 0 && schema.tables.len() == 1 { !plain } else { Mask::MAX };
        }
        tables.retain(|link| question.weight(link.found.tokens) > 0.5);
        // "a", "so" and "no" are values only beside their column's name.
        values.retain(|link| {
            let token = &question.tokens[extent(link.found.tokens).start];
            let is_slight = link.found.tokens.count_ones() == 1
                && (token.is_stop_word() || token.text == "no")
                && !(token.upper && (token.bytes.start > 0 || token.text.len() > 1));
            let names =
                |column: &ColumnLink| column.col == link.col && distance(column.found.tokens, link.found.tokens) <= 1;
            !is_slight || question.tokens.len() <= 3 || columns.iter().any(names)
        });
        // "company-wide" names no column.
        let widening =
            question.cues(Concept::All).filter(|cue| cue.tokens.count_ones() > 1).fold(0, |all, cue| all | cue.tokens);
        columns.retain(|link| {
            Some(link.col) != hidden && (link.found.tokens & !widening != 0 || link.found.completeness > 0.99)
        });
        values.retain(|link| Some(link.col) != hidden);
        // A word that names a column is seldom also part of a value.
        for link in values.iter_mut().filter(|link| link.found.quality < 0.8) {
            let names = columns.iter().map(|column| &column.found).chain(tables.iter().map(|table| &table.found));
            if names
                .into_iter()
                .any(|found| found.quality > 0.7 && found.tokens & link.found.tokens == link.found.tokens)
            {
                link.found.quality *= 0.6;
            }
        }
        let in_named_table = |table: TableId| {
            tables.iter().filter(|link| link.table == table).map(|link| 0.15 * link.found.quality).fold(0.0, f32::max)
        };
        let rivals = if schema.tables.len() > 1 { 6 } else { 4 };
        let columns = keep_best(columns, rivals, |link| (link.found, in_named_table(link.col.table)));
        let values = keep_best(values, rivals, |link| (link.found, in_named_table(link.col.table)));
        Links { tables: keep_best(tables, 3, |link| (link.found, 0.0)), columns, values }
    }
}

/// Keeps a link if it is among the best few for one of its tokens.
fn keep_best<T>(mut links: Vec<T>, rivals: usize, describe: impl Fn(&T) -> (Match, f32)) -> Vec<T> {
    let strength = |link: &T| {
        let (found, bonus) = describe(link);
        found.quality * (1.0 + 0.25 * (found.tokens.count_ones() - 1).min(3) as f32) + bonus
    };
    links.sort_by(|a, b| strength(b).total_cmp(&strength(a)));
    let mut taken = [0; Mask::BITS as usize];
    links.retain(|link| {
        let tokens = describe(link).0.tokens;
        let has_room = positions(tokens).any(|at| taken[at] < rivals);
        positions(tokens).for_each(|at| taken[at] += usize::from(has_room));
        has_room
    });
    links
}
