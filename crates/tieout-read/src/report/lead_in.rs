//! What the headings and paragraphs so far say about the table that follows them.

use std::sync::Arc;

use super::prose;
use super::stated::{Stated, is_only_statement};
use super::time::{self, When};
use super::tokens::{has_any, joined, spaced, without_marks};
use super::words;

/// A paragraph no longer than this may be a line of a table's title.
const SHORT: usize = 120;
const MOST_TITLE_LINES: usize = 4;
const LESSER_HEADINGS: usize = 10;

#[derive(Debug, Clone, Default)]
pub struct Introduction {
    pub title: String,
    pub when: When,
    pub stated: Stated,
    /// The scale stated for the page or the whole report, and the report's currency.
    pub fallback: Stated,
}

struct Line {
    text: String,
    is_prose: bool,
}

#[derive(Default)]
pub struct LeadIn {
    heading: Arc<str>,
    heading_time: When,
    /// The headings and short lines since the last table or long paragraph, after that paragraph's last sentence.
    lines: Vec<Line>,
    /// For how many more headings `heading_time` holds.
    time_lasts: usize,
    page: Option<u32>,
    page_scale: Stated,
    report_scale: Stated,
    /// Whether `report_scale` also holds for amounts in sentences.
    scales_prose: bool,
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

    pub fn prose_scale(&self) -> Stated {
        let amounts = self.report_scale.amounts.filter(|_| self.scales_prose);
        Stated { amounts, shares: Some(0), currency: None }
    }

    pub fn heading_time(&self) -> When {
        self.heading_time
    }

    pub fn heading(&mut self, text: &str) {
        let lower = text.to_ascii_lowercase();
        if is_aside(&lower) {
            return;
        }
        if !is_only_statement(text) {
            self.heading = without_marks(text).into();
            self.note_time(text, &lower);
            let is_title = words::TITLE.occurs_in(&spaced(text));
            self.lines.retain(|line| !line.is_prose || introduces(&line.text) && !is_title);
        }
        self.note_scale(text);
        self.lines.push(Line { text: text.to_string(), is_prose: false });
    }

    /// The period of a heading over results also holds under the lesser headings that follow it.
    fn note_time(&mut self, text: &str, lower: &str) {
        let when = time::subject(text);
        let is_capitals = !text.contains(char::is_lowercase);
        if !time::read(text).when.is_empty() {
            let is_results = has_any(lower, &["result", "highlight", "summary", "compared"])
                && !words::NEW_TOPIC.occurs_in(&spaced(text));
            (self.heading_time, self.time_lasts) =
                (when, if is_results && when.months.is_some() { LESSER_HEADINGS } else { 0 });
        } else if self.time_lasts == 0 || is_capitals || words::NEW_TOPIC.occurs_in(&spaced(text)) {
            (self.heading_time, self.time_lasts) = (When::default(), 0);
        } else {
            self.time_lasts -= 1;
        }
    }

    pub fn paragraph(&mut self, text: &str) {
        let sentences: Vec<&str> = prose::split(text).into_iter().map(|range| &text[range]).collect();
        let Some(&last) = sentences.last().filter(|_| text.len() > SHORT || !is_aside(&text.to_ascii_lowercase()))
        else {
            return;
        };
        if (text.len() > SHORT || text.ends_with('.')) && !is_only_statement(text) {
            let earlier = sentences.iter().rev().take(3).copied().find(|text| introduces(text));
            self.lines = vec![Line { text: earlier.unwrap_or(last).to_string(), is_prose: true }];
        } else {
            self.lines.push(Line { text: text.to_string(), is_prose: !is_only_statement(text) });
        }
        sentences.into_iter().for_each(|sentence| self.note_scale(sentence));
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
            self.scales_prose = !has_any(&text.to_ascii_lowercase(), &["tabular", "table"]);
        } else if is_only_statement(text) {
            self.page_scale = stated;
        }
    }

    /// Notes a scale that a table states itself, for one that follows it directly.
    pub fn table_states(&mut self, stated: Stated) {
        self.last.stated = stated.or(self.last.stated);
    }

    /// Introduces the next table. One that follows another without a word between them shares its introduction.
    pub fn introduce(&mut self, is_continuation: bool) -> Introduction {
        let lines = std::mem::take(&mut self.lines);
        let fallback = self.page_scale.or(self.report_scale);
        if is_continuation || lines.is_empty() {
            return Introduction { fallback, ..self.last.clone() };
        }
        let lines = &lines[lines.len().saturating_sub(MOST_TITLE_LINES + 2)..];
        let stated = lines.iter().rev().fold(Stated::default(), |stated, line| stated.or(Stated::read(&line.text)));
        let is_idle = |line: &Line| line.text.ends_with('.') && line.is_prose && !introduces(&line.text);
        let named =
            lines.iter().filter(|line| !is_only_statement(&line.text) && (self.heading.is_empty() || !is_idle(line)));
        let named: Vec<&Line> = named.collect();
        let named = &named[named.len().saturating_sub(MOST_TITLE_LINES)..];
        let heading = Some(&*self.heading).filter(|heading| !named.iter().any(|line| line.text.starts_with(heading)));
        let title = joined(heading.into_iter().chain(named.iter().map(|line| line.text.as_str())));
        let mut times = named.iter().rev().filter(|line| !is_idle(line)).map(|line| table_time(&line.text));
        let when = times.find(|when| !when.is_empty()).unwrap_or_default();
        self.last = Introduction { title: title.trim_end_matches([':', '.', ' ']).to_string(), when, stated, fallback };
        self.last.clone()
    }
}

fn introduces(sentence: &str) -> bool {
    sentence.trim_end_matches([' ', '.']).ends_with(':')
        || has_any(sentence, &["he following", "below", "follows", "he table", "sets forth"])
}

/// A line that says nothing of what follows it.
fn is_aside(lower: &str) -> bool {
    !lower.contains(char::is_alphanumeric)
        || lower.trim_matches(['(', ')']) == "continued"
        || lower.starts_with("see ")
        || lower.starts_with("the accompanying notes")
}

/// What a line says about the time of every column: of "the years ended June 30, 2024 and 2023", all but the year.
fn table_time(line: &str) -> When {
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
