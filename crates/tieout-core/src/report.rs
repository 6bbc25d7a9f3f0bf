//! A report as facts and sentences.

use std::sync::Arc;

use chrono::NaiveDate;

use crate::{Catalog, Column, Origin, Shape, Table, Unit, Value};

/// The time that a fact is for, as far as the source says.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub struct Period {
    /// The fiscal year, by the source's own name for it.
    pub year: Option<i32>,
    /// The fiscal quarter in which the period ends.
    pub quarter: Option<u8>,
    /// Its length: 3, 6, 9 or 12. `None` for a balance at a date, and where the source does not say.
    pub months: Option<u8>,
    pub end: Option<NaiveDate>,
}

/// One figure, from a table or a sentence.
#[derive(Debug, Clone)]
pub struct Fact {
    /// The row label, or the words of a sentence that name the figure.
    pub item: Arc<str>,
    /// The headings inside the table above the row, such as "Operating expenses" or "Earnings per share".
    pub section: Arc<str>,
    /// The column's stacked headers, joined. Empty in a sentence.
    pub header: Arc<str>,
    /// The table's title or lead-in, or the heading above the sentence.
    pub title: Arc<str>,
    pub period: Period,
    /// In base units.
    pub value: f64,
    pub unit: Unit,
    /// The multiple that the figure is printed in: `value / scale` is the printed number, but for percentages.
    pub scale: f64,
    pub is_total: bool,
    /// The XBRL concept, such as `us-gaap:Revenues`, and the members of any dimensions.
    pub tag: Option<Arc<str>>,
    pub members: Vec<Arc<str>>,
    /// For a table: its number from 1, and the row and column from 0 among its tidy rows and columns.
    pub cell: Option<(u32, u32, u32)>,
    /// For a sentence: its index in [`Report::sentences`], and the byte offset of the figure in it.
    pub mention: Option<(u32, u32)>,
    pub origin: Origin,
}

#[derive(Debug, Clone)]
pub struct Sentence {
    pub text: Arc<str>,
    /// The nearest heading above it.
    pub heading: Arc<str>,
    pub origin: Origin,
}

/// A filing, an earnings release or a workbook of statements.
#[derive(Debug, Clone)]
pub struct Report {
    /// The SQL table whose rows are `facts`.
    pub name: String,
    pub source: Arc<str>,
    /// Whose report it is.
    pub entity: Option<String>,
    /// The period that it reports on.
    pub period: Period,
    pub facts: Vec<Fact>,
    pub sentences: Vec<Sentence>,
    /// How it was read, for `describe`.
    pub remarks: Vec<String>,
}

impl Report {
    /// The SQL table whose rows are `sentences`.
    pub fn sentence_table(&self) -> String {
        format!("{}_text", self.name)
    }
}

impl Catalog {
    /// Adds a report under a free name, with its tables of facts and of sentences.
    pub fn add_report(&mut self, mut report: Report) {
        report.name = self.free_name(&report.name);
        let report = Arc::new(report);
        self.tables.push(Table { shape: Shape::Report, remarks: report.remarks.clone(), ..fact_table(&report) });
        self.tables.push(Table { shape: Shape::Report, ..sentence_table(&report) });
        self.reports.push(report);
    }
}

fn column<T>(name: &str, rows: &[T], cell: impl Fn(usize, &T) -> Value) -> (Column, Vec<Value>) {
    let values: Vec<Value> = rows.iter().enumerate().map(|(index, row)| cell(index, row)).collect();
    (Column::of(name, Unit::None, &values), values)
}

fn text(text: &Arc<str>) -> Value {
    if text.is_empty() { Value::Null } else { Value::Text(text.clone()) }
}

fn fact_table(report: &Arc<Report>) -> Table {
    let facts = &report.facts;
    let columns = vec![
        column("fact", facts, |index, _| (index as f64 + 1.0).into()),
        column("item", facts, |_, fact| text(&fact.item)),
        column("section", facts, |_, fact| text(&fact.section)),
        column("header", facts, |_, fact| text(&fact.header)),
        column("year", facts, |_, fact| fact.period.year.into()),
        column("quarter", facts, |_, fact| fact.period.quarter.map(i32::from).into()),
        column("months", facts, |_, fact| fact.period.months.map(i32::from).into()),
        column("period_end", facts, |_, fact| fact.period.end.into()),
        column("value", facts, |_, fact| fact.value.into()),
        column("unit", facts, |_, fact| fact.unit.name().into()),
        column("is_total", facts, |_, fact| fact.is_total.into()),
        column("tag", facts, |_, fact| fact.tag.as_deref().into()),
        column("title", facts, |_, fact| text(&fact.title)),
        column("table_no", facts, |_, fact| fact.cell.map(|(table, _, _)| f64::from(table)).into()),
        column("sentence_no", facts, |_, fact| fact.mention.map(|(sentence, _)| f64::from(sentence + 1)).into()),
    ];
    let shared = report.clone();
    let origin = move |row, _| shared.facts.get(row as usize).map(|fact| fact.origin.clone());
    Table::held(&report.name, report.source.clone(), columns, origin)
}

fn sentence_table(report: &Arc<Report>) -> Table {
    let sentences = &report.sentences;
    let columns = vec![
        column("sentence_no", sentences, |index, _| (index as f64 + 1.0).into()),
        column("heading", sentences, |_, sentence| text(&sentence.heading)),
        column("sentence", sentences, |_, sentence| text(&sentence.text)),
    ];
    let shared = report.clone();
    let origin = move |row, _| shared.sentences.get(row as usize).map(|sentence| sentence.origin.clone());
    Table::held(report.sentence_table(), report.source.clone(), columns, origin)
}
