//! The values of the data that a question names, as they are spelled there.

use tieout_core::program::{identifier, literal};
use tieout_core::{Catalog, Column, Kind, Shape, Table};

use super::topic::{Nearness, Topic, ranked};

const MOST_SEARCHED: usize = 50_000;
const MOST_IN_A_COLUMN: usize = 6;
const MOST_COLUMNS: usize = 12;
/// A longer text is prose, in which some word always matches.
const LONGEST_NAME: usize = 120;
/// About what a word scores that one value in a hundred has.
const ABBREVIATION_SCORE: f32 = 6.0;

pub struct Link {
    pub table: usize,
    pub line: String,
    score: f32,
}

/// Nearest first.
pub fn find(catalog: &Catalog, topic: &Topic) -> Vec<Link> {
    let is_searched = |table: &Table| match (&table.shape, &catalog.filings) {
        (Shape::Filings, Some(filings)) => table.name == filings.company_table,
        (shape, _) => *shape != Shape::Report,
    };
    let mut links = Vec::new();
    for (index, table) in catalog.tables.iter().enumerate().filter(|(_, table)| is_searched(table)) {
        for column in table.columns.iter().filter(|column| column.kind == Kind::Text) {
            links.extend(named_in(column, topic).map(|(values, score)| {
                let line = format!("{}.{}: {values}", identifier(&table.name), identifier(&column.name));
                Link { table: index, line, score }
            }));
        }
    }
    links.sort_by(|a, b| b.score.total_cmp(&a.score));
    links.truncate(MOST_COLUMNS);
    links
}

fn named_in(column: &Column, topic: &Topic) -> Option<(String, f32)> {
    let values = column.profile.values.iter().take(MOST_SEARCHED).map(|(value, _)| value);
    let values: Vec<_> =
        values.filter(|value| value.as_text().is_some_and(|text| text.len() <= LONGEST_NAME)).collect();
    let mut nearness = topic.nearness(values.iter().map(|value| (value.as_text().unwrap_or_default(), "")));
    for (value, near) in values.iter().zip(&mut nearness) {
        if topic.abbreviates(value.as_text().unwrap_or_default()) {
            *near = Nearness { score: near.score.max(ABBREVIATION_SCORE), is_named: true };
        }
    }
    let mut named = ranked(nearness.iter().map(|near| near.score));
    named.retain(|&index| nearness[index].is_named);
    let best = nearness[*named.first()?].score;
    let near = named.iter().take(MOST_IN_A_COLUMN).filter(|&&index| nearness[index].score >= best / 4.0);
    Some((near.map(|&index| literal(values[index])).collect::<Vec<_>>().join(", "), best))
}
