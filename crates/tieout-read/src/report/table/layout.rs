//! A table as labelled rows under labelled columns.

use std::sync::Arc;

use super::columns::{Columns, is_change};
use super::rows::{self, Entry, Row, RowKind};
use super::sections::{Sections, is_total, tidy_label};
use super::units::{Measure, measure};
use crate::report::document::{BANNER, Cell, RawTable};
use crate::report::stated::{Stated, is_only_statement};
use crate::report::time::{self, Reading, When};
use crate::report::tokens::{has_any, joined, spaced, without_marks};

#[derive(Debug, Clone, Default)]
pub struct Header {
    parts: Vec<String>,
    pub text: Arc<str>,
    words: String,
    pub measure: Option<Measure>,
    pub when: When,
    /// A difference between other columns, which is of no one period.
    pub is_change: bool,
    pub stated: Stated,
}

#[derive(Debug)]
pub struct Line {
    pub label: Cell,
    pub item: Arc<str>,
    pub section: Arc<str>,
    pub is_total: bool,
    /// The time that a row above gave for the rows under it.
    pub section_when: When,
    /// The scale that its label, or a row above, states.
    pub stated: Stated,
    /// Which of the layout's sets of headers it stands under.
    pub headers: usize,
    pub entries: Vec<(usize, Entry)>,
}

#[derive(Debug, Default)]
pub struct Layout {
    /// Titles printed inside the table.
    pub captions: Vec<String>,
    pub stated: Stated,
    /// One set for each time that the table prints headers.
    pub headers: Vec<Vec<Header>>,
    pub lines: Vec<Line>,
    pub sheet: Option<Arc<str>>,
    /// It carries on a table from the page before.
    pub is_continuation: bool,
}

/// What the rows above have said.
#[derive(Default)]
struct Above {
    sections: Sections,
    when: When,
    stated: Stated,
}

impl Layout {
    pub fn of(table: RawTable) -> Layout {
        let mut rows = rows::sort(table.rows);
        let columns = Columns::of(&rows);
        let mut layout = Layout { sheet: table.sheet, stated: table.stated, ..Layout::default() };
        let mut above = Above::default();
        let mut index = 0;
        while index < rows.len() {
            let run = rows[index..].iter().take_while(|row| row.kind != RowKind::Data);
            let header_rows =
                run.enumerate().filter(|(_, row)| row.kind == RowKind::Header).last().map_or(0, |(at, _)| at + 1);
            if header_rows > 0 {
                above = Above::default();
                layout.add_headers(&rows[index..index + header_rows], &columns, table.has_spans, &mut above);
                index += header_rows;
            }
            while let Some(row) = rows.get(index).filter(|row| row.kind == RowKind::Caption) {
                layout.add_caption(row, &mut above);
                index += 1;
            }
            if let Some((row, later)) = rows[index..].split_first_mut() {
                layout.add_line(row, later, &columns, &mut above);
                index += 1;
            }
        }
        layout
    }

    /// Whether the table prints no headers, as when it continues another.
    pub fn is_headless(&self) -> bool {
        self.headers.iter().flatten().all(|header| header.text.is_empty())
    }

    pub fn continue_from(&mut self, earlier: &Layout) {
        self.headers.fill(earlier.headers.last().cloned().unwrap_or_default());
        self.captions.clone_from(&earlier.captions);
        self.stated = self.stated.or(earlier.stated);
        self.is_continuation = true;
    }

    /// Whether it only lists pages or exhibits.
    pub fn is_index(&self, title: &str) -> bool {
        let is_plain = |entry: &Entry| entry.cell.tags.is_empty() && !entry.cell.text.contains(['$', '%']);
        let mut headers = self.headers.iter().flatten();
        let lists_pages = self.width() == 1
            && has_any(&spaced(title), &[" contents ", " index to "])
            && headers.clone().all(|header| header.when.is_empty());
        let is_cover = self.is_headless() && has_any(&spaced(title), &[" name of registrant "]);
        let is_named = headers.any(|header| {
            header.words.starts_with(" page ") && header.words.len() < 14 || header.words.contains(" exhibit ")
        });
        (lists_pages || is_cover || is_named)
            && self.lines.iter().flat_map(|line| &line.entries).all(|(_, entry)| is_plain(entry))
    }

    pub fn width(&self) -> usize {
        self.headers.first().map_or(0, Vec::len)
    }

    fn add_headers(&mut self, rows: &[Row], columns: &Columns, has_spans: bool, above: &mut Above) {
        let mut corner = When::default();
        let is_first = self.headers.is_empty();
        let labels = |kind| rows.iter().filter(move |row| row.kind == kind).map(|row| row.label.text.as_str());
        let corner_text = joined(labels(RowKind::Header));
        for text in labels(RowKind::Caption).chain([corner_text.as_str()]).filter(|text| !text.is_empty()) {
            let reading = time::read(text);
            if !reading.several {
                corner = reading.when.or(corner);
            }
            above.stated = Stated::read(text).or(above.stated);
            if reading.pure || is_only_statement(text) {
                continue;
            } else if is_first {
                self.captions.push(tidy_label(text).to_string());
            } else {
                above.sections.open(&Cell { text: text.to_string(), indent: BANNER, ..Cell::default() });
            }
        }
        let header_rows: Vec<&Row> = rows.iter().filter(|row| row.kind == RowKind::Header).collect();
        let statements = header_rows.iter().filter(|row| row.entries.len() == 1).map(|row| &row.entries[0].cell.text);
        for text in
            statements.filter(|text| is_only_statement(text) && (text.len() > 20 || !has_spans && columns.len() > 3))
        {
            above.stated = above.stated.or(Stated::read(text));
        }
        if is_first {
            self.stated = std::mem::take(&mut above.stated).or(self.stated);
        }
        let earlier = |column: usize| self.headers.last().map(|headers| &headers[column]);
        let parts = columns.headers(&header_rows, has_spans).into_iter().enumerate();
        let headers = parts.map(|(column, parts)| Header::new(parts, corner, earlier(column))).collect();
        self.headers.push(headers);
    }

    fn add_caption(&mut self, row: &Row, above: &mut Above) {
        let text = &row.label.text;
        let stated = Stated::read(text);
        if is_only_statement(text) {
            let target = if self.lines.is_empty() { &mut self.stated } else { &mut above.stated };
            *target = stated.or(*target);
            return;
        }
        above.stated = stated;
        let reading = time::read(text);
        if !reading.several && !reading.when.is_empty() && (reading.pure || text.len() < 60 && !text.contains(" due "))
        {
            above.when = reading.when;
        }
        above.sections.open(&row.label);
    }

    fn add_line(&mut self, row: &mut Row, later: &[Row], columns: &Columns, above: &mut Above) {
        if self.headers.is_empty() {
            self.headers.push(vec![Header::default(); columns.len()]);
        }
        above.sections.enter(row);
        let label = tidy_label(&row.label.text);
        let follows_rows =
            self.lines.last().is_some_and(|line| line.headers + 1 == self.headers.len() && !line.label.text.is_empty());
        let item = match above.sections.innermost() {
            _ if let Some(whole) =
                self.lines.iter().rev().take(8).find_map(|line| completed(label, &line.label.text)) =>
            {
                whole
            }
            _ if !label.is_empty() || !follows_rows => label.to_string(),
            Some(section) => format!("Total {section}"),
            None => "Total".to_string(),
        };
        let section = above.sections.path().into();
        above.sections.leave(row, later);
        self.lines.push(Line {
            is_total: is_total(&item),
            item: item.into(),
            section,
            section_when: above.when,
            stated: Stated::read(&row.label.text).or(above.stated),
            headers: self.headers.len() - 1,
            entries: row.entries.drain(..).map(|entry| (columns.nearest(&entry.cell), entry)).collect(),
            label: std::mem::take(&mut row.label),
        });
    }
}

/// A label that leans on one above it: "% of revenue" under "Gross profit", "2023" under "Beauty 2024".
fn completed(label: &str, above: &str) -> Option<String> {
    let is_share = |label: &str| {
        let words = spaced(label);
        ["% of ", "percent of ", "percentage of "]
            .iter()
            .any(|share| words.trim_start_matches(" as").trim_start_matches(" a").trim_start().starts_with(share))
    };
    let is_year = |text: &str| text.len() == 4 && time::read(text).pure;
    if is_share(label) {
        return (!is_share(above) && !above.is_empty()).then(|| format!("{} {label}", tidy_label(above)));
    }
    let (name, year) = above.rsplit_once(' ').filter(|_| is_year(label))?;
    (is_year(year) && time::read(name).when.is_empty() && !name.ends_with([' ', ',']) && label < year)
        .then(|| format!("{name} {label}"))
}

/// The time of a column whose lowest header is a time, which is more exact than those `above` it.
fn narrowed(lowest: When, above: Reading, whole: Reading) -> When {
    let is_part = lowest.quarter.is_some() || lowest.month.is_some() && above.when.month.is_some();
    match () {
        // "First quarter" or "March 31" under "Year ended December 31, 2024".
        _ if is_part && above.when.months == Some(12) && lowest.named_year().is_none() => {
            When { fiscal: above.when.named_year(), months: Some(3), ..lowest }
        }
        // "2023" under "2024 compared with 2023".
        _ if whole.several && lowest.named_year().is_some() => {
            lowest.or(When { months: whole.when.months, ..When::default() })
        }
        _ => whole.when,
    }
}

impl Header {
    /// Whether its column only refers to the notes to the accounts.
    pub fn lists_notes(&self) -> bool {
        self.parts.last().is_some_and(|part| matches!(spaced(part).trim(), "note" | "notes" | "note no" | "note ref"))
    }

    /// Its words other than times.
    pub fn name(&self) -> String {
        joined(self.parts.iter().map(String::as_str).filter(|part| !time::read(part).pure))
    }

    /// A later header that only names a new time, or a new scale, keeps the rest of the `earlier` one.
    fn new(mut parts: Vec<String>, corner: When, earlier: Option<&Header>) -> Header {
        let stated = Stated::read(&parts.join(" "));
        parts.retain(|part| !is_only_statement(part) || part.len() < 8);
        let mut inherited = When::default();
        if let Some(earlier) = earlier.filter(|_| parts.iter().all(|part| time::read(part).pure)) {
            let is_kept = |part: &&String| parts.is_empty() || time::read(part).when.is_empty();
            let kept: Vec<String> = earlier.parts.iter().filter(is_kept).cloned().collect();
            inherited = When { months: earlier.when.months, ..When::default() };
            parts.extend(kept);
        }
        let text = joined(parts.iter().map(|part| without_marks(part)));
        let whole = time::read(&text);
        let lowest = parts.last().map(|part| time::read(part)).filter(|reading| reading.pure && !reading.several);
        let above = time::read(&parts[..parts.len().saturating_sub(1)].join(" "));
        let when = lowest.map_or(whole.when, |lowest| narrowed(lowest.when, above, whole));
        let is_change = is_change(&text) && lowest.is_none();
        let when = if is_change && whole.several { when.without_year() } else { when };
        let corner = if when.named_year().is_some() { corner.without_year() } else { corner };
        let mut when = when.or(corner);
        if when.quarter.is_none() && !when.is_empty() {
            when = when.or(inherited);
        }
        let words = spaced(&text);
        Header { measure: measure(&words), words, text: text.into(), parts, when, is_change, stated }
    }
}
