//! Builds timelines of infoboxes from a MediaWiki XML export with history.
//!
//! The export is streamed: only the infoboxes of one page are held, and only those that differ from the one before.

mod markup;
mod select;

use std::io::BufRead;

use chrono::{DateTime, Utc};
use quick_xml::Reader;
use quick_xml::events::Event;
use serde_json::{Map, Value as Json};
use tieout_core::SourceError;

#[derive(Debug, Clone)]
pub struct TimelineOptions {
    /// A revision is kept when at least this many tracked fields differ from the last one kept.
    pub min_changes: usize,
    /// The fields to track, or none for all.
    pub fields: Vec<String>,
    /// Raises `min_changes` until no more snapshots than this are left.
    pub at_most: Option<usize>,
    /// Only the page with this title.
    pub page: Option<String>,
}

#[derive(Debug, Clone, Default)]
pub struct Timeline {
    pub title: String,
    /// `{timestamp: {field: value}}`, oldest first.
    pub snapshots: Map<String, Json>,
    pub revisions: usize,
    pub reverted: usize,
    pub implausible: usize,
    /// The threshold that was used.
    pub min_changes: usize,
}

/// An infobox, from the revision that first had it.
struct State {
    time: DateTime<Utc>,
    fields: Map<String, Json>,
}

#[derive(Default)]
struct Page {
    title: String,
    revisions: usize,
    states: Vec<State>,
}

impl Page {
    fn add(&mut self, time: DateTime<Utc>, text: &str) {
        self.revisions += 1;
        let fields = markup::infobox(text).unwrap_or_default();
        // An export that runs newest first is put in order later, and there the older of two equal revisions counts.
        match self.states.last_mut().filter(|last| last.fields == fields) {
            Some(last) => last.time = last.time.min(time),
            None => self.states.push(State { time, fields }),
        }
    }
}

/// Calls `each` with the timeline of every page that has an infobox.
pub fn timelines<E: From<SourceError>>(
    source: &str,
    export: impl BufRead,
    options: &TimelineOptions,
    mut each: impl FnMut(Timeline) -> Result<(), E>,
) -> Result<(), E> {
    let mut reader = Reader::from_reader(export);
    let (mut buffer, mut text, mut page) = (Vec::new(), String::new(), Page::default());
    let (mut time, mut depth, mut is_export) = (None, 0usize, false);
    let is_wanted = |title: &str| options.page.as_ref().is_none_or(|wanted| wanted.replace('_', " ") == title);
    loop {
        buffer.clear();
        let place = reader.buffer_position();
        let failed = |problem: &dyn std::fmt::Display| {
            SourceError::new(source, problem)
                .at(format!("byte {place}"))
                .fix("Give the uncompressed XML of Special:Export, with all revisions")
        };
        match reader.read_event_into(&mut buffer).map_err(|error| failed(&error))? {
            Event::Start(tag) => {
                is_export |= tag.local_name().as_ref() == "mediawiki";
                depth += 1;
                text.clear();
            }
            Event::Text(part) => text += &part.xml10_content(),
            Event::CData(part) => text += &part.xml10_content(),
            Event::GeneralRef(name) => match name.resolve_char_ref().map_err(|error| failed(&error))? {
                Some(character) => text.push(character),
                None => text += quick_xml::escape::resolve_predefined_entity(&name).unwrap_or(""),
            },
            Event::End(tag) => {
                depth = depth.saturating_sub(1);
                match tag.local_name().as_ref() {
                    "title" => page.title = text.trim().into(),
                    "timestamp" => {
                        time = Some(text.trim().parse().map_err(|_| failed(&format!("{text:?} is not a timestamp")))?)
                    }
                    "text" if is_wanted(&page.title) => {
                        page.add(time.take().ok_or_else(|| failed(&"a revision has no timestamp"))?, &text)
                    }
                    "page" => select::timeline(std::mem::take(&mut page), options).map_or(Ok(()), &mut each)?,
                    _ => {}
                }
            }
            Event::Eof if !is_export => return Err(failed(&"it is not a MediaWiki export").into()),
            Event::Eof if depth > 0 => return Err(failed(&"the export is cut short").into()),
            Event::Eof => return Ok(()),
            _ => {}
        }
    }
}
