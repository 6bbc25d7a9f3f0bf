//! The data as lines that can be retrieved: the rows of tables, and the rows and sentences of reports.

use std::collections::BTreeMap;

use chrono::NaiveDate;
use tieout_core::program::identifier;
use tieout_core::{Catalog, Fact, Layout, Period, ROW_COLUMN, Report, Role, Shape, Table, Unit, Value};

use super::budget::estimate;
use super::topic::{Topic, ranked};
use super::{printed, shortened};

const MOST_ROWS: usize = 5000;
const LONGEST_SENTENCE: usize = 500;
/// How much a row gains from the nearest row of its table, since ranks and shares need its neighbours.
const NEIGHBOUR_SHARE: f32 = 0.5;

pub struct Passage {
    /// Printed once, above the lines that share it.
    heading: String,
    line: String,
    label: String,
    around: String,
    is_row: bool,
    pub figures: Vec<Figure>,
}

/// A number of a passage, and the SQL that selects it.
pub struct Figure {
    pub value: f64,
    pub unit: Unit,
    pub scale: f64,
    pub sql: String,
    pub text: String,
}

impl Figure {
    pub fn printed(&self) -> f64 {
        self.value / self.scale
    }
}

/// What earlier requests narrowed the data to. Empty means all.
#[derive(Debug, Clone, Default)]
pub struct Focus {
    pub snapshots: Vec<NaiveDate>,
    pub fields: Vec<String>,
    /// Positions among the passages.
    pub lines: Vec<usize>,
}

impl Focus {
    pub fn is_all(&self) -> bool {
        self.snapshots.is_empty() && self.fields.is_empty() && self.lines.is_empty()
    }
}

/// The passages of the reports. For SQL, figures are numbered and in full; otherwise they are as printed.
pub fn of_reports(catalog: &Catalog, for_sql: bool) -> Vec<Passage> {
    catalog.reports.iter().flat_map(|report| ReportLines { report, for_sql }.all()).collect()
}

pub fn of_tables(catalog: &Catalog, focus: &Focus) -> Vec<Passage> {
    catalog
        .tables
        .iter()
        .filter(|table| table.shape != Shape::Report)
        .flat_map(|table| rows(catalog, table, focus))
        .collect()
}

fn rows(catalog: &Catalog, table: &Table, focus: &Focus) -> Vec<Passage> {
    let history = catalog.histories.iter().find(|history| history.table == table.name);
    let is_anchor = |index: usize| {
        index == 0 || history.is_some_and(|h| h.time == index || h.key == Some(index) || h.layout == Layout::Holders)
    };
    let is_wanted = |index: usize| focus.fields.is_empty() || focus.fields.contains(&table.columns[index].name);
    let columns: Vec<usize> = (0..table.columns.len()).filter(|&index| is_anchor(index) || is_wanted(index)).collect();
    let cell = |row: usize, column: usize| &table.cells.columns[column][row];
    let is_in_focus = |&row: &usize| {
        let date = history.and_then(|history| cell(row, history.time).as_date());
        focus.snapshots.is_empty() || date.is_none_or(|date| focus.snapshots.contains(&date))
    };
    let names: Vec<&str> = columns.iter().map(|&column| table.columns[column].name.as_str()).collect();
    // A wide snapshot is mostly blank, and is easier to read with each value beside its name.
    let names_each = history.is_some_and(|history| history.layout == Layout::Single);
    let title = table.title.as_ref().unwrap_or(&table.name);
    let heading = if names_each { title.clone() } else { format!("{title}\n{}", names.join(" | ")) };
    let passage = |row: usize| {
        let cells = columns.iter().map(|&column| (&table.columns[column], cell(row, column)));
        let shown = cells.clone().filter(|(_, value)| !names_each || !value.is_null()).map(|(column, value)| {
            let value =
                value.as_number().map_or_else(|| printed(value), |number| as_printed(number, 1.0, &column.unit));
            if names_each { format!("{}: {value}", column.name) } else { value }
        });
        let line = shown.collect::<Vec<_>>().join(" | ");
        let figure = |(column, value): (&tieout_core::Column, &Value)| {
            let (name, from) = (identifier(&column.name), identifier(&table.name));
            let sql = format!("SELECT {name} FROM {from} WHERE {ROW_COLUMN} = {row}");
            let text = format!("{} in the row of {}", column.name, printed(cell(row, 0)));
            Some(Figure { value: value.as_number()?, unit: column.unit.clone(), scale: 1.0, sql, text })
        };
        let figures =
            cells.filter(|(column, _)| table.is_held() && column.role == Role::Measure).filter_map(figure).collect();
        Passage { heading: heading.clone(), label: line.clone(), line, around: String::new(), is_row: true, figures }
    };
    (0..table.cells.rows()).filter(is_in_focus).take(MOST_ROWS).map(passage).collect()
}

fn as_printed(value: f64, scale: f64, unit: &Unit) -> String {
    if *unit == Unit::Percent { printed(&(value * 100.0).into()) + "%" } else { printed(&(value / scale).into()) }
}

type Numbered<'a> = (usize, &'a Fact);

struct ReportLines<'a> {
    report: &'a Report,
    for_sql: bool,
}

impl ReportLines<'_> {
    fn all(&self) -> Vec<Passage> {
        let mut rows: BTreeMap<(u32, u32), Vec<Numbered>> = BTreeMap::new();
        let mut mentions: Vec<Vec<Numbered>> = vec![Vec::new(); self.report.sentences.len()];
        for (number, fact) in (1..).zip(&self.report.facts) {
            match (fact.cell, fact.mention.and_then(|(sentence, _)| mentions.get_mut(sentence as usize))) {
                (Some((table, row, _)), _) => rows.entry((table, row)).or_default().push((number, fact)),
                (None, Some(facts)) => facts.push((number, fact)),
                (None, None) => rows.entry((0, number as u32)).or_default().push((number, fact)),
            }
        }
        let rows = rows.iter().map(|((table, _), facts)| self.row(*table, facts));
        rows.chain(mentions.iter().enumerate().map(|(index, facts)| self.sentence(index, facts))).collect()
    }

    fn row(&self, table: u32, facts: &[Numbered]) -> Passage {
        let first = facts[0].1;
        let cell = |(number, fact): &Numbered| {
            let unit = if fact.unit == first.unit { None } else { self.unit(fact) };
            let parts = [Some(column_name(fact)), Some(self.value(*number, fact)), unit.map(String::from)];
            parts.into_iter().flatten().collect::<Vec<_>>().join(" ")
        };
        let section =
            if first.section.is_empty() { String::new() } else { format!("{} > ", shortened(&first.section, 80)) };
        let scale = (!self.for_sql && first.scale != 1.0).then(|| format!("in {}s", first.scale));
        let traits: Vec<String> = [self.unit(first).map(String::from), scale, first.is_total.then(|| "total".into())]
            .into_iter()
            .flatten()
            .collect();
        let traits = if traits.is_empty() { String::new() } else { format!(" ({})", traits.join(", ")) };
        let cells: Vec<String> = facts.iter().map(cell).collect();
        let headers: Vec<String> = facts.iter().map(|(_, fact)| column_name(fact)).collect();
        Passage {
            heading: format!("{}, table_no {table}: {}", identifier(&self.report.name), shortened(&first.title, 160)),
            line: format!("{section}{}{traits}: {}", shortened(&first.item, 160), cells.join("; ")),
            label: first.item.to_string(),
            around: format!("{} {} {}", first.section, first.title, headers.join(" ")),
            is_row: true,
            figures: facts.iter().map(|fact| self.figure(fact)).collect(),
        }
    }

    fn sentence(&self, index: usize, facts: &[Numbered]) -> Passage {
        let sentence = &self.report.sentences[index];
        let mut line = shortened(&sentence.text, LONGEST_SENTENCE);
        if self.for_sql {
            let values: String =
                facts.iter().map(|(number, fact)| format!("; {}", self.value(*number, fact))).collect();
            line += &format!(" (sentence_no {}{values})", index + 1);
        }
        Passage {
            heading: format!("{}, sentences:", identifier(&self.report.name)),
            line,
            label: sentence.text.to_string(),
            around: sentence.heading.to_string(),
            is_row: false,
            figures: facts.iter().map(|fact| self.figure(fact)).collect(),
        }
    }

    fn unit<'f>(&self, fact: &'f Fact) -> Option<&'f str> {
        if fact.unit == Unit::Percent { self.for_sql.then_some("as a fraction") } else { fact.unit.name() }
    }

    fn value(&self, number: usize, fact: &Fact) -> String {
        match (self.for_sql, fact.scale.log10().round()) {
            (false, _) => as_printed(fact.value, fact.scale, &fact.unit),
            (true, 0.0) => format!("#{number} = {}", printed(&fact.value.into())),
            (true, power) => format!("#{number} = {}e{power}", printed(&(fact.value / fact.scale).into())),
        }
    }

    fn figure(&self, (number, fact): &Numbered) -> Figure {
        let sql = format!("SELECT \"value\" FROM {} WHERE \"fact\" = {number}", identifier(&self.report.name));
        let text = format!("{} {}", fact.item, column_name(fact)).trim().into();
        Figure { value: fact.value, unit: fact.unit.clone(), scale: fact.scale, sql, text }
    }
}

/// The column's heading. One that says no more than its period is written as the period, which is shorter.
fn column_name(fact: &Fact) -> String {
    const PERIOD_WORDS: [&str; 14] = [
        "year", "years", "fiscal", "ended", "ending", "end", "months", "three", "six", "nine", "twelve", "as", "of",
        "at",
    ];
    let Period { year, quarter, months, end } = fact.period;
    let period = match (year, quarter, months, end) {
        (_, _, None, Some(end)) => format!("at {end}"),
        (None, ..) => return shortened(&fact.header, 80),
        (Some(year), Some(quarter), Some(3), _) => format!("Q{quarter} {year}"),
        (Some(year), _, Some(months @ ..12), _) => format!("{months} months {year}"),
        (Some(year), ..) => year.to_string(),
    };
    let is_time = |word: &String| {
        PERIOD_WORDS.contains(&word.as_str())
            || word.parse::<u32>().is_ok()
            || tieout_lang::month_number(word).is_some()
    };
    if tieout_lang::words(&fact.header).iter().all(is_time) {
        period
    } else {
        format!("{} [{period}]", shortened(&fact.header, 80))
    }
}

/// The positions of the nearest passages that fit, nearest first.
pub fn nearest(passages: &[Passage], topic: &Topic, focus: &Focus, tokens: usize) -> Vec<usize> {
    let own = topic.nearness(passages.iter().map(|passage| (&passage.label, &passage.around)));
    let mut best: BTreeMap<&str, f32> = BTreeMap::new();
    for (passage, near) in passages.iter().zip(&own).filter(|(passage, _)| passage.is_row) {
        best.entry(&passage.heading).and_modify(|best| *best = best.max(near.score)).or_insert(near.score);
    }
    let score = |(passage, near): (&Passage, &super::topic::Nearness)| match best.get(passage.heading.as_str()) {
        Some(best) => near.score + NEIGHBOUR_SHARE * best,
        None if passage.figures.is_empty() => near.score * 0.7,
        None => near.score * 1.1,
    };
    let (mut spent, mut headings) = (0, Vec::new());
    let mut order = ranked(passages.iter().zip(&own).map(score));
    order.retain(|index| {
        let passage = &passages[*index];
        if spent + 10 > tokens || !focus.lines.is_empty() && !focus.lines.contains(index) {
            return false;
        }
        let is_new = !headings.contains(&&passage.heading);
        let cost = estimate(&passage.line) + 4 + if is_new { estimate(&passage.heading) + 2 } else { 0 };
        if spent + cost > tokens {
            return false;
        }
        spent += cost;
        headings.extend(is_new.then_some(&passage.heading));
        true
    });
    order
}

/// The chosen passages in their own order, each under its heading.
pub fn lines(passages: &[Passage], chosen: &[usize], numbered: bool) -> Vec<String> {
    let mut chosen = chosen.to_vec();
    chosen.sort_unstable();
    let (mut lines, mut heading) = (Vec::new(), "");
    for index in chosen {
        let passage = &passages[index];
        if passage.heading != heading {
            heading = &passage.heading;
            lines.extend(heading.lines().map(String::from));
        }
        lines.push(if numbered { format!("[{}] {}", index + 1, passage.line) } else { passage.line.clone() });
    }
    lines
}
