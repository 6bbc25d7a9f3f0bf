//! The one step that every format feeds: parts in reading order become facts and sentences.

use std::sync::Arc;

use rustc_hash::FxHashMap;
use tieout_core::{Origin, Place, Report, Sentence};

use super::calendar::{Calendar, Clues};
use super::document::{Content, Document, Part, RawTable, Tag};
use super::figure::{self, Mark};
use super::lead_in::LeadIn;
use super::stated::Stated;
use super::table::{self, Layout};
use super::time::{self, When};
use super::tokens::{joined, tokenize};
use super::{entity, prose};

/// How many parts at the start of a report may name its period and its company.
const OPENING: usize = 14;

enum Laid {
    Heading(String),
    Paragraph(String, Vec<(usize, Arc<Tag>)>),
    Table(Layout),
}

pub fn assemble(name: &str, source: Arc<str>, document: Document) -> Report {
    let entity = document.cover.entity.clone().or_else(|| entity::find(&document.parts));
    let parts = lay_out(document.parts);
    let calendar = document.cover.calendar().unwrap_or_else(|| Calendar::infer(&clues(&parts)));
    let (facts, sentences, remarks) = (Vec::new(), Vec::new(), Vec::new());
    let report = Report { name: name.to_string(), source, entity, period: calendar.period, facts, sentences, remarks };
    let mut reader = Reader {
        report,
        calendar,
        lead_in: LeadIn::new(currency(&parts)),
        tables: 0,
        scaled_rows: FxHashMap::default(),
    };
    for (page, part) in &parts {
        reader.lead_in.turn_to(*page);
        match part {
            Laid::Heading(text) => reader.heading(text, *page),
            Laid::Paragraph(text, tags) => reader.paragraph(text, tags, *page),
            Laid::Table(layout) => reader.table(layout, *page),
        }
    }
    reader.finish()
}

fn lay_out(parts: Vec<Part>) -> Vec<(Option<u32>, Laid)> {
    let mut laid: Vec<(Option<u32>, Laid)> = Vec::with_capacity(parts.len());
    for Part { page, content } in parts {
        match content {
            Content::Heading(text) => laid.push((page, Laid::Heading(text))),
            Content::Paragraph(text, tags) => laid.push((page, Laid::Paragraph(text, tags))),
            Content::Table(raw) if !table::has_amounts(&raw) && !is_single_column(&raw) => {
                laid.extend(raw.into_paragraphs().map(|(text, tags)| (page, Laid::Paragraph(text, tags))));
            }
            Content::Table(raw) => {
                let mut layout = Layout::of(raw);
                if let Some(earlier) = continued(&laid, &layout, page) {
                    layout.continue_from(earlier);
                }
                laid.push((page, Laid::Table(layout)));
            }
        }
    }
    laid
}

fn is_single_column(table: &RawTable) -> bool {
    table.rows.len() > 1
        && table.rows.iter().flatten().any(|cell| cell.text.len() > 3 && figure::of_cell(&cell.text).is_some())
}

/// The table on the page before, if this one has no headers and carries it on.
fn continued<'a>(laid: &'a [(Option<u32>, Laid)], layout: &Layout, page: Option<u32>) -> Option<&'a Layout> {
    let is_continued = |text: &str| text.to_ascii_lowercase().contains("continued");
    let mut earlier = laid
        .iter()
        .rev()
        .skip_while(|(_, part)| matches!(part, Laid::Heading(text) | Laid::Paragraph(text, _) if is_continued(text)));
    match earlier.next()? {
        (before, Laid::Table(earlier))
            if layout.is_headless() && earlier.width() == layout.width() && *before <= page =>
        {
            Some(earlier)
        }
        _ => None,
    }
}

fn clues(parts: &[(Option<u32>, Laid)]) -> Clues {
    let mut clues = Clues::default();
    for (index, (_, part)) in parts.iter().enumerate() {
        match part {
            Laid::Heading(text) | Laid::Paragraph(text, _) => clues.prose.extend(time::all(text)),
            Laid::Table(layout) => {
                let headers = layout.lines.iter().flat_map(|line| &layout.headers[line.headers]);
                clues.columns.extend(headers.map(|header| header.when));
            }
        }
        if index < OPENING {
            clues.opening = clues.prose.len();
        }
    }
    clues
}

/// The currency of the first amount in a table that has a sign.
fn currency(parts: &[(Option<u32>, Laid)]) -> Option<&'static str> {
    let layouts = parts.iter().filter_map(|(_, part)| if let Laid::Table(layout) = part { Some(layout) } else { None });
    let mut entries = layouts.flat_map(|layout| &layout.lines).flat_map(|line| &line.entries);
    entries.find_map(|(_, entry)| entry.figure.as_ref()?.currency())
}

struct Reader {
    report: Report,
    calendar: Calendar,
    lead_in: LeadIn,
    tables: u32,
    /// The size and stated scale of each row that a table has printed in one.
    scaled_rows: FxHashMap<Arc<str>, (f64, Stated)>,
}

impl Reader {
    fn heading(&mut self, text: &str, page: Option<u32>) {
        self.lead_in.heading(text);
        if states_amounts(text) {
            self.sentences(text, &[], page, self.lead_in.heading_time(), self.lead_in.prose_scale());
        }
    }

    fn paragraph(&mut self, text: &str, tags: &[(usize, Arc<Tag>)], page: Option<u32>) {
        self.sentences(text, tags, page, self.lead_in.heading_time(), self.lead_in.prose_scale());
        self.lead_in.paragraph(text);
    }

    fn sentences(&mut self, text: &str, tags: &[(usize, Arc<Tag>)], page: Option<u32>, mut when: When, stated: Stated) {
        let heading_time = when;
        for range in prose::split(text) {
            let index = self.report.sentences.len();
            let text: Arc<str> = text[range.clone()].into();
            let place = Place::Sentence { page, number: index as u32 + 1, text: text.clone() };
            let origin = Origin::new(self.report.source.clone(), place);
            let sentence = Sentence { text, heading: self.lead_in.nearest_heading(), origin };
            let within = tags.iter().filter(|(offset, _)| range.contains(offset));
            let tags: Vec<_> = within.map(|(offset, tag)| (offset - range.start, tag.clone())).collect();
            let setting = prose::Setting { calendar: self.calendar, when, stated, tags: &tags };
            let (facts, topic) = prose::facts(&sentence, index, &setting);
            // A date mentioned in passing does not carry to the next sentence, nor anything over a heading's period.
            if heading_time.is_empty() && (topic.months.is_some() || topic.month.is_none() || topic.day.is_some()) {
                when = topic;
            }
            self.report.facts.extend(facts);
            self.report.sentences.push(sentence);
        }
    }

    fn table(&mut self, layout: &Layout, page: Option<u32>) {
        self.tables += 1;
        let introduction = self.lead_in.introduce(layout.is_continuation);
        let title = joined([introduction.title.as_str()].into_iter().chain(layout.captions.iter().map(String::as_str)));
        self.lead_in.table_states(layout.stated);
        if layout.is_index(&title) {
            return;
        }
        let stated = self.scale_of(layout, introduction.stated, introduction.fallback);
        let setting = table::Setting {
            source: self.report.source.clone(),
            page,
            number: self.tables,
            title: title.into(),
            when: introduction.when,
            stated,
            fallback: introduction.fallback,
            calendar: self.calendar,
        };
        self.report.facts.extend(table::facts(layout, &setting));
        // "Receivables, net of allowances of $30 and $25" states figures of its own.
        let stated = layout.stated.or(setting.stated);
        for line in layout.lines.iter().filter(|line| states_amounts(&line.item)) {
            self.sentences(&line.label.text, &line.label.tags, page, When::default(), stated);
        }
    }

    /// A table that states no scale takes that of an earlier one in which the same rows are about as large.
    fn scale_of(&mut self, layout: &Layout, lead_in: Stated, fallback: Stated) -> Stated {
        let sizes = layout.lines.iter().filter(|line| line.item.len() > 6).filter_map(|line| {
            let figure = line.entries.iter().find_map(|(_, entry)| entry.figure.as_ref())?;
            let is_amount = figure.mark != Mark::Percent && figure.exponent.is_none() && figure.decimals < 2;
            is_amount.then(|| (line.item.clone(), figure.printed.abs()))
        });
        let stated = layout.stated.or(lead_in);
        if stated.amounts.is_some() || fallback.amounts.is_some() {
            let stated = if stated.amounts.is_some() { stated } else { fallback };
            self.scaled_rows.extend(sizes.clone().map(|(item, size)| (item, (size, stated))));
        }
        let alike = |(item, size): (Arc<str>, f64)| {
            let (earlier, stated) = self.scaled_rows.get(&item)?;
            (0.05..20.0).contains(&(size / earlier)).then_some(*stated)
        };
        if stated.has_scale() || fallback.has_scale() {
            lead_in
        } else {
            sizes.clone().find_map(alike).unwrap_or(lead_in)
        }
    }

    fn finish(mut self) -> Report {
        let facts = &self.report.facts;
        let tagged = facts.iter().filter(|fact| fact.tag.is_some()).count();
        let (tables, sentences) = (self.tables, self.report.sentences.len());
        let mut remarks = vec![format!("{} figures from {tables} tables and {sentences} sentences", facts.len())];
        remarks
            .extend((tagged > 0).then(|| format!("{tagged} figures take their period, unit and scale from XBRL tags")));
        let period = self.report.period;
        if let (Some(year), Some(quarter), Some(end)) = (period.year, period.quarter, period.end) {
            let part = if quarter == 4 { String::new() } else { format!("quarter {quarter} of ") };
            remarks.push(format!("{part}fiscal {year} ends on {end}"));
        }
        self.report.remarks = remarks;
        self.report
    }
}

/// Whether a heading or label holds an amount, and not just a year or a note number.
fn states_amounts(text: &str) -> bool {
    if !text.bytes().any(|byte| byte.is_ascii_digit()) {
        return false;
    }
    let lower = text.to_ascii_lowercase();
    let figures = figure::in_text(&tokenize(&lower), |_| false);
    figures
        .iter()
        .any(|f| f.mark != Mark::None || f.decimals > 0 || f.exponent.is_some() || f.printed > 31.0 && !f.year_like)
}
