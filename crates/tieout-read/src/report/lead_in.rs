//! What the headings and paragraphs so far say about the table that follows them.

use std::sync::Arc;

use super::prose;
use super::stated::{Stated, is_only_statement};
use super::time::{self, When};
use super::tokens::{has_any, joined, without_marks};

/// A paragraph no longer than this may be a line of a table's title.
const SHORT: usize = 120;
const MOST_TITLE_LINES: usize = 4;

#[derive(Debug, Clone, Default)]
pub struct Introduction {
    pub title: String,
    pub when: When,
    pub stated: Stated,
    /// The scale stated for the page or the whole report, and the report's currency.
    pub fallback: Stated,
}

#[derive(Default)]
pub struct LeadIn {
    heading: Arc<str>,
    heading_time: When,
    /// The headings and short lines since the last table or long paragraph, after that paragraph's last sentence.
    lines: Vec<String>,
    page: Option<u32>,
    page_scale: Stated,
    report_scale: Stated,
    last: Introduction,
}

impl LeadIn {
    pub fn new(currency: Option<&'static str>) -> LeadIn {
        LeadIn { report_scale: Stated { currency, ..Stated::default() }, ..LeadIn::default() }
    }

    pub fn turn_to(&mut self, page: Option<u32>) {
        if page != self.page {
            (self.page, self.page_scale) = (page, Stated::default());
        }
    }

    pub fn nearest_heading(&self) -> Arc<str> {
        self.heading.clone()
    }

    pub fn heading_time(&self) -> When {
        self.heading_time
    }

    pub fn heading(&mut self, text: &str) {
        if !is_only_statement(text) {
            self.heading = without_marks(text).into();
            self.heading_time = time::subject(text);
            self.lines.retain(|line| !line.ends_with('.'));
        }
        self.note_scale(text);
        self.lines.push(text.to_string());
    }

    pub fn paragraph(&mut self, text: &str) {
        let sentences = prose::split(text);
        let Some(last) = sentences.last() else { return };
        if text.len() > SHORT && !is_only_statement(text) || text.ends_with('.') && !is_only_statement(text) {
            self.lines.clear();
            let introduces = |text: &&str| has_any(text, &["following", "below", "follows", "table"]);
            let earlier = sentences.iter().rev().take(3).map(|range| &text[range.clone()]).find(introduces);
            self.lines.push(earlier.filter(|_| !text.ends_with(':')).unwrap_or(&text[last.clone()]).to_string());
        } else {
            self.lines.push(text.to_string());
        }
        for range in sentences {
            self.note_scale(&text[range]);
        }
    }

    fn note_scale(&mut self, text: &str) {
        if !has_any(text, &["illions", "ousands", "ILLIONS", "OUSANDS", "000"]) {
            return;
        }
        let stated = Stated::read(text);
        let is_general =
            has_any(&text.to_ascii_lowercase(), &["otherwise", "tabular", "in tables", "all amounts", "all dollar"]);
        if stated.has_scale() && is_general {
            self.report_scale = stated.or(self.report_scale);
        } else if is_only_statement(text) {
            self.page_scale = stated;
        }
    }

    /// Introduces the next table. One that follows another without a word between them shares its introduction.
    pub fn introduce(&mut self, is_continuation: bool) -> Introduction {
        let lines = std::mem::take(&mut self.lines);
        if is_continuation || lines.is_empty() {
            return Introduction { fallback: self.page_scale.or(self.report_scale), ..self.last.clone() };
        }
        let lines = &lines[lines.len().saturating_sub(MOST_TITLE_LINES + 2)..];
        let stated = lines.iter().rev().fold(Stated::default(), |stated, line| stated.or(Stated::read(line)));
        let named: Vec<&str> = lines.iter().map(String::as_str).filter(|line| !is_only_statement(line)).collect();
        let named = &named[named.len().saturating_sub(MOST_TITLE_LINES)..];
        let heading = Some(&*self.heading).filter(|heading| !named.iter().any(|line| line.starts_with(heading)));
        let title = joined(heading.into_iter().chain(named.iter().copied()));
        let when = named.iter().rev().map(|line| table_time(line)).find(|when| !when.is_empty()).unwrap_or_default();
        let title = title.trim_end_matches([':', '.', ' ']).to_string();
        self.last = Introduction { title, when, stated, fallback: self.page_scale.or(self.report_scale) };
        self.last.clone()
    }
}

/// What a line says about the time of every column: of "the years ended June 30, 2024 and 2023", all but the year.
fn table_time(line: &str) -> When {
    let introduces = !line.ends_with('.') || has_any(line, &["following", "below", "follows", "table"]);
    if !introduces {
        return When::default();
    }
    let times = time::all(line);
    let Some(&first) = times.first() else { return When::default() };
    let agree =
        |part: fn(&When) -> Option<i32>| times.iter().all(|when| part(when) == part(&first) || part(when).is_none());
    let mut when = if agree(When::named_year) { first } else { first.without_year() };
    if !agree(|when| when.months.map(i32::from)) || !agree(|when| when.quarter.map(i32::from)) {
        (when.months, when.quarter) = (None, None);
    }
    if !agree(|when| when.month.map(i32::from)) || !agree(|when| when.day.map(i32::from)) {
        (when.month, when.day) = (None, None);
    }
    When { prior: false, ..when }
}
