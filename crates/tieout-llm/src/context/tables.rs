//! Describes the catalog's tables, each in as much detail as its nearness and the budget allow.

use tieout_core::program::{identifier, literal};
use tieout_core::{Additivity, Catalog, Column, Grain, History, Kind, Layout, Role, Shape, Table, Unit, Value};

use super::budget::{cost, first_within, section};
use super::topic::{Topic, ranked, spaced};
use super::{printed_rows, shortened};
use crate::Share;
use crate::prompts::{filled, text};

const MOST_WHOLE_ROWS: u64 = 200;
const SAMPLE_ROWS: usize = 2;
/// A column with no more values than this lists them all, as does one with twice as many that repeat.
const MOST_LISTED: usize = 30;
const EXAMPLES: usize = 3;
const LONGEST_VALUE: usize = 80;
const MOST_REMARKS: usize = 4;
const MOST_DATES: usize = 40;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Detail {
    /// The columns' names and types.
    Brief,
    /// Their roles and units too.
    Schema,
    /// A few values of each.
    Examples,
    /// All the values of small categories, and a few rows.
    Samples,
    Whole,
}

pub struct Tables<'a> {
    pub catalog: &'a Catalog,
    pub topic: &'a Topic,
    pub share: Share,
}

impl Tables<'_> {
    /// `linked` has the positions of tables that hold a value which the question names.
    pub fn lines(&self, tokens: usize, linked: &[usize]) -> Vec<String> {
        let details = match self.share {
            Share::Schema => &[Detail::Schema][..],
            Share::Samples => &[Detail::Samples, Detail::Examples],
            Share::Tables => &[Detail::Whole, Detail::Samples, Detail::Examples],
        };
        for &detail in details {
            let all = self.catalog.tables.iter().flat_map(|table| self.describe(table, detail, usize::MAX));
            let lines = first_within(2 * tokens, all);
            if cost(&lines) <= tokens {
                return lines;
            }
        }
        self.nearest_first(tokens, details, linked)
    }

    /// Detail for the nearest tables, the columns of the next, and the names of the rest.
    fn nearest_first(&self, tokens: usize, details: &[Detail], linked: &[usize]) -> Vec<String> {
        let order = self.order(linked);
        let (mut lines, mut rest) = (Vec::new(), Vec::new());
        let (for_one, for_detail) =
            if order.len() > 3 { (tokens / 3, tokens * 7 / 10) } else { (tokens, tokens * 9 / 10) };
        for table in order {
            let spent = cost(&lines);
            let room = for_one.min(for_detail.saturating_sub(spent));
            let in_detail = details.iter().filter(|_| room > 40).map(|&detail| (detail, usize::MAX, room));
            let narrowed = [64, 32, 16, 8, 4]
                .into_iter()
                .filter(|_| spent < tokens / 3)
                .map(|most| (details[details.len() - 1], most, room));
            let room = (tokens * 9 / 10).saturating_sub(spent);
            let brief = [(Detail::Brief, 40, room), (Detail::Brief, 8, room)].into_iter().filter(|_| room > 20);
            let fitting =
                |(detail, most, room)| Some(self.describe(table, detail, most)).filter(|lines| cost(lines) <= room);
            match in_detail.chain(narrowed).chain(brief).find_map(fitting) {
                Some(described) => lines.extend(described),
                None => rest.push(identifier(&table.name)),
            }
        }
        let names = rest.chunks(8).map(|names| names.join(", "));
        lines.extend(section(
            tokens.saturating_sub(cost(&lines)),
            &format!("{} more tables, such as:", rest.len()),
            names,
        ));
        lines
    }

    /// Nearest first. A table is also near through the tables that it joins.
    fn order(&self, linked: &[usize]) -> Vec<&Table> {
        let tables = &self.catalog.tables;
        let columns =
            |table: &Table| table.columns.iter().map(|column| spaced(&column.name)).collect::<Vec<_>>().join(" ");
        let labels = tables
            .iter()
            .map(|table| (spaced(&table.name), columns(table) + " " + table.title.as_deref().unwrap_or("")));
        let mut own: Vec<f32> = self.topic.nearness(labels).iter().map(|near| near.score).collect();
        let best = own.iter().copied().fold(1.0, f32::max);
        linked.iter().for_each(|&table| own[table] += best / 2.0);
        let mut joined = vec![[0.0f32; 2]; tables.len()];
        let position = |name: &str| tables.iter().position(|table| table.name == name);
        for (a, b) in self.catalog.keys.iter().filter_map(|key| position(&key.table).zip(position(&key.target_table))) {
            for (table, other) in [(a, b), (b, a)] {
                let [first, second] = joined[table];
                joined[table] = [first.max(own[other]), second.max(first.min(own[other]))];
            }
        }
        // What lies between two near tables is needed to join them.
        let scores = own.iter().zip(joined).map(|(own, [first, second])| own + 0.2 * first + 0.5 * second);
        ranked(scores).into_iter().map(|index| &tables[index]).collect()
    }

    fn describe(&self, table: &Table, detail: Detail, most_columns: usize) -> Vec<String> {
        let is_small = table.is_held() && table.rows <= MOST_WHOLE_ROWS;
        let detail = match table.shape {
            // Their guides say more than their profiles would.
            Shape::Report => Detail::Brief,
            Shape::Filings => detail.min(Detail::Examples),
            _ if !is_small => detail.min(Detail::Samples),
            _ => detail,
        };
        let shown = self.nearest_columns(table, most_columns);
        let columns = || shown.iter().map(|&index| &table.columns[index]);
        let mut heading = format!("Table {}, {} rows", identifier(&table.name), table.rows);
        if let Some(title) = table.title.as_ref().filter(|_| self.share > Share::Schema) {
            heading += &format!(", titled {}", shortened(title, 200));
        }
        let mut lines = vec![heading];
        if detail == Detail::Brief {
            let typed =
                |column: &Column| format!("{} {}{}", identifier(&column.name), kind(column), self.key(table, column));
            lines.push(columns().map(typed).collect::<Vec<_>>().join(", "));
        } else {
            lines.extend(columns().map(|column| column_line(column, detail) + &self.key(table, column)));
        }
        if shown.len() < table.columns.len() {
            lines.push(format!("It has {} more columns.", table.columns.len() - shown.len()));
        }
        lines.extend(self.remarks(table, detail));
        if detail >= Detail::Samples && table.cells.rows() > 0 {
            let count = if detail == Detail::Whole { table.cells.rows() } else { SAMPLE_ROWS.min(table.cells.rows()) };
            lines.push(if count as u64 == table.rows { "All its rows:" } else { "Some rows:" }.into());
            let row = |row: usize| shown.iter().map(|&column| table.cells.columns[column][row].clone()).collect();
            lines.extend(printed_rows((0..count).map(row)));
        }
        lines
    }

    /// In their own order. The first column and the keys are always near.
    fn nearest_columns(&self, table: &Table, most: usize) -> Vec<usize> {
        if table.columns.len() <= most {
            return (0..table.columns.len()).collect();
        }
        let nearness = self.topic.nearness(table.columns.iter().map(|column| (spaced(&column.name), "")));
        let score = |(index, column): (usize, &Column)| {
            let is_anchor = index == 0 || matches!(column.role, Role::Time(_)) || !self.key(table, column).is_empty();
            nearness[index].score + if is_anchor { 3.0 } else { 0.0 }
        };
        let mut nearest = ranked(table.columns.iter().enumerate().map(score));
        nearest.truncate(most);
        nearest.sort_unstable();
        nearest
    }

    fn key(&self, table: &Table, column: &Column) -> String {
        let keys = self.catalog.keys.iter().filter(|key| key.table == table.name && key.column == column.name);
        keys.map(|key| format!(" -> {}.{}", identifier(&key.target_table), identifier(&key.target_column))).collect()
    }

    fn remarks(&self, table: &Table, detail: Detail) -> Vec<String> {
        let mut lines = Vec::new();
        if let Shape::Totals { of } = &table.shape {
            lines.push(format!("These are the printed total rows of {}, which has only their parts.", identifier(of)));
        }
        if let Some(flag) = table.aggregate_flag {
            let flag = identifier(&table.columns[flag].name);
            lines.push(format!("Rows where {flag} is true are totals or groups: look them up, but leave them out of sums, counts and ranks."));
        }
        lines.extend(
            self.catalog
                .histories
                .iter()
                .filter(|history| history.table == table.name)
                .map(|history| self.history(history, table)),
        );
        if detail >= Detail::Examples {
            let mut remarks: Vec<&String> = table.cautions.iter().chain(&table.remarks).collect();
            // An unpivoted table has the same remark for each period.
            remarks.dedup_by_key(|remark| remark.replace(char::is_numeric, ""));
            lines.extend(remarks.iter().take(MOST_REMARKS).map(|remark| format!("Note: {}", shortened(remark, 200))));
        }
        lines
    }

    fn history(&self, history: &History, table: &Table) -> String {
        let name = |column: usize| identifier(&table.columns[column].name);
        let guide = match history.layout {
            Layout::Keyed => "guide.keyed",
            Layout::Single => "guide.single",
            Layout::Holders => "guide.holders",
            Layout::Events => "guide.events",
        };
        let key = history.key.map_or("thing".into(), name);
        let mut line = filled(guide, &[("key", &key), ("time", &name(history.time)), ("subject", &history.subject)]);
        if history.layout == Layout::Events {
            return line;
        }
        if let Some(until) = history.until {
            line += &format!(" {} is the date of the next snapshot.", name(until));
        }
        line += &format!(" {}", text("guide.as_of"));
        if self.share > Share::Schema && history.dates.len() <= MOST_DATES {
            line += &format!(
                " Snapshots: {}.",
                history.dates.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ")
            );
        }
        line
    }
}

fn kind(column: &Column) -> &'static str {
    match column.kind {
        Kind::Bool => "boolean",
        Kind::Integer => "integer",
        Kind::Decimal(_) | Kind::Float => "number",
        Kind::Text => "text",
        Kind::Date => "date",
        Kind::Time => "timestamp",
    }
}

fn role(column: &Column) -> Option<&'static str> {
    Some(match (column.role, column.additivity) {
        (Role::Measure, Additivity::Flow) => "measure",
        (Role::Measure, Additivity::Balance) => "balance (does not add up over time)",
        (Role::Measure, Additivity::Rate) => "rate (does not add up)",
        (Role::Measure, Additivity::RunningTotal) => "running total",
        (Role::Time(Grain::Year), _) => "year",
        (Role::Time(Grain::Quarter), _) => "quarter",
        (Role::Time(Grain::Month), _) => "month",
        (Role::Identifier, _) => "identifier",
        (Role::Category, _) if column.kind != Kind::Text => "category",
        // The type says as much.
        (Role::Category | Role::Flag | Role::Time(Grain::Day), _) => return None,
    })
}

fn column_line(column: &Column, detail: Detail) -> String {
    let unit = if column.unit == Unit::Percent { Some("percent as a fraction") } else { column.unit.name() };
    let traits: Vec<&str> = [Some(kind(column)), role(column), unit].into_iter().flatten().collect();
    let mut line = format!("- {} {}", identifier(&column.name), traits.join(", "));
    if column.scale != 1.0 {
        line += &format!(", already multiplied by {}", column.scale);
    }
    if matches!(detail, Detail::Examples | Detail::Samples) {
        line += &values(column, if detail == Detail::Samples { MOST_LISTED } else { 2 * EXAMPLES });
    }
    line
}

fn values(column: &Column, most_listed: usize) -> String {
    let profile = &column.profile;
    let list =
        |count: usize| profile.values.iter().take(count).map(|(value, _)| quoted(value)).collect::<Vec<_>>().join(", ");
    let is_ordered = column.kind.is_number() || column.kind.is_date();
    let repeats = profile.values.get(profile.values.len() / 2).is_some_and(|(_, count)| *count > 1);
    let most_listed = match column.role {
        _ if is_ordered => most_listed / 5,
        Role::Category if repeats => most_listed * 2,
        Role::Identifier => EXAMPLES,
        _ => most_listed,
    };
    let is_listed = profile.complete && profile.values.len() <= most_listed;
    let values = match profile.min {
        Value::Null if profile.values.is_empty() => String::new(),
        _ if is_listed && column.role != Role::Measure => format!(": {}", list(most_listed)),
        _ if is_ordered => format!(": {} to {}", super::printed(&profile.min), super::printed(&profile.max)),
        _ => format!(
            ": {}{} values, such as {}",
            if profile.complete { "" } else { "at least " },
            profile.distinct,
            list(EXAMPLES)
        ),
    };
    if profile.missing > 0 { format!("{values}; {} NULL", profile.missing) } else { values }
}

/// A value as SQL writes it, but for a long text, which is cut.
fn quoted(value: &Value) -> String {
    match value {
        Value::Text(text) => literal(&shortened(text, LONGEST_VALUE).into()),
        other => super::printed(other),
    }
}
