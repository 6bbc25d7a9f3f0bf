//! The one pass over a large delimited file, on all cores.

use std::ops::Range;

use rayon::prelude::*;
use serde::{Deserialize, Serialize};
use tieout_core::SourceError;

use super::blocks::Text;
use super::{Raw, Survey};
use crate::delimited::open_quote;
use crate::delimited::records::{Field, Records};
use crate::tidy::totals::{self, Label};
use crate::tidy::{self, gather};
use crate::{ReadOptions, cell};

/// What the first rows of the file have shown.
pub(super) struct Plan {
    pub sample_rows: u64,
    pub separator: u8,
    /// The byte and the record at which the body starts.
    pub start: (u64, u64),
    pub width: usize,
    /// Rows with fewer fields than this lack values.
    pub named: usize,
    /// The header's first line, which may be repeated further down.
    pub header: Vec<String>,
    /// The columns of text and dates, and whether each is text.
    pub labels: Vec<(usize, bool)>,
    /// A record known to be a total, by its block's first byte and its place in that block.
    pub total: Option<(u64, u64)>,
}

/// A record with its number in the file, or in its block until the blocks are joined.
pub(super) type Numbered = (u64, Vec<Raw<'static>>);

#[derive(Debug, Clone, Serialize, Deserialize)]
pub(super) struct Block {
    pub bytes: Range<u64>,
    pub first_record: u64,
    pub rows: Range<u64>,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Findings {
    pub blocks: Vec<Block>,
    pub records: u64,
    /// The records that are not rows, in order.
    pub skipped: Vec<u64>,
    pub totals: Vec<Numbered>,
    pub notes: Vec<String>,
    pub sample: Vec<Vec<Raw<'static>>>,
    /// The last row that has figures and no label, as [`Plan::total`] would name it.
    pub unlabelled: Option<((u64, u64), Vec<Raw<'static>>)>,
    /// The count of rows with too few fields, and the first.
    pub short: Option<(u64, u64)>,
    /// The first block that does not fit the encoding.
    pub misfit: Option<Range<u64>>,
}

enum Fault {
    OpenQuote,
    Fields(usize),
}

impl Findings {
    pub fn rows(&self) -> u64 {
        self.blocks.last().map_or(0, |block| block.rows.end)
    }

    fn append(&mut self, bytes: Range<u64>, block: Findings) {
        let (first_record, first_row) = (self.records, self.rows());
        let rows = first_row..first_row + block.records - block.skipped.len() as u64;
        self.blocks.push(Block { bytes, first_record, rows });
        self.records += block.records;
        self.skipped.extend(block.skipped.iter().map(|record| record + first_record));
        self.totals.extend(block.totals.into_iter().map(|(record, cells)| (record + first_record, cells)));
        self.notes.extend(block.notes.into_iter().take(6usize.saturating_sub(self.notes.len())));
        self.sample.extend(block.sample);
        self.unlabelled = block.unlabelled.or(self.unlabelled.take());
        let short = block.short.map(|(count, record)| (count, record + first_record));
        self.short = self.short.into_iter().chain(short).reduce(|(count, first), (more, _)| (count + more, first));
        self.misfit = self.misfit.take().or(block.misfit);
    }
}

/// Each core surveys one block of a wave while the next wave is read.
pub(super) fn run(text: &Text, plan: &Plan, options: &ReadOptions) -> Result<(Vec<Survey>, Findings), SourceError> {
    // A small file still has several blocks, and a large one never very many.
    let size = (text.size as usize / 8).clamp(256, 2 << 20);
    let mut lanes = vec![vec![Survey::default(); plan.width]; rayon::current_num_threads()];
    let (cores, mut offset) = (lanes.len(), plan.start.0);
    let mut read_wave = || {
        let mut wave = Vec::new();
        while wave.len() < cores && offset < text.size {
            let bytes = text.block(offset, size, plan.separator)?;
            offset += bytes.len() as u64;
            wave.push((offset - bytes.len() as u64..offset, bytes));
        }
        Ok::<_, SourceError>(wave)
    };
    let mut findings = Findings { records: plan.start.1, ..Findings::default() };
    let mut wave = read_wave()?;
    while !wave.is_empty() {
        let survey =
            |((range, bytes), lane): (&(Range<u64>, Vec<u8>), &mut Vec<Survey>)| plan.survey(text, range, bytes, lane);
        let (found, next) =
            rayon::join(|| wave.par_iter().zip(&mut lanes).map(survey).collect::<Vec<_>>(), &mut read_wave);
        for ((range, _), found) in wave.into_iter().zip(found) {
            options.report_progress(&text.file.source, range.end, text.size);
            let found = found.map_err(|(record, fault)| match fault {
                Fault::OpenQuote => open_quote(&text.file, findings.records + record),
                Fault::Fields(count) => {
                    gather::too_many_fields(&text.file, findings.records + record, count, plan.width)
                }
            })?;
            findings.append(range, found);
        }
        wave = next?;
    }
    let merge = |mut all: Vec<Survey>, lane: Vec<Survey>| {
        all.par_iter_mut().zip(lane).for_each(|(all, own)| all.merge(own));
        all
    };
    Ok((lanes.into_iter().reduce(merge).unwrap_or_default(), findings))
}

impl Plan {
    fn survey(
        &self,
        text: &Text,
        range: &Range<u64>,
        bytes: &[u8],
        surveys: &mut [Survey],
    ) -> Result<Findings, (u64, Fault)> {
        let (all, misfits) = text.decode(bytes);
        let all: &str = &all;
        let mut found = Findings { misfit: misfits.then(|| range.clone()), ..Findings::default() };
        let stride = (text.size / self.sample_rows).max(1);
        let mut next_sample = (range.start.next_multiple_of(stride) - range.start) as usize;
        let mut records = Records::new(all.as_bytes(), self.separator);
        let mut fields = Vec::new();
        while records.next(&mut fields).map_err(|_| (found.records, Fault::OpenQuote))? {
            let record = found.records;
            found.records += 1;
            if self.needs_a_look(&fields, all) && !self.is_row(&fields, all, (range.start, record), &mut found)? {
                found.skipped.push(record);
                continue;
            }
            for (at, survey) in surveys.iter_mut().enumerate() {
                survey.add_text(&fields.get(at).map_or("".into(), |field| field.text(all)));
            }
            if records.offset > next_sample {
                next_sample += stride as usize;
                found.sample.push(owned(&fields, all));
            }
        }
        Ok(found)
    }

    /// A quick test that nearly every plain row fails.
    #[inline]
    fn needs_a_look(&self, fields: &[Field], all: &str) -> bool {
        let is_odd = |&(at, is_text): &(usize, bool)| {
            let may_be_total = !is_text || self.labels.len() == 1;
            fields[at].is_blank(all)
                || (may_be_total
                    && fields[at].starts_with_letter(all)
                    && totals::label(&fields[at].text(all)).is_some())
        };
        fields.len() != self.width
            || fields[0].is_blank(all)
            || fields[self.width - 1].is_blank(all)
            || (self.labels.first().is_none_or(|label| label.0 > 0) && fields[0].starts_with_letter(all))
            || self.header.first().is_some_and(|name| *name == fields[0].text(all))
            || self.labels.iter().any(is_odd)
    }

    /// Whether a record is a row of the table. Notes any that is a total, a note or malformed.
    fn is_row(
        &self,
        fields: &[Field],
        all: &str,
        place: (u64, u64),
        found: &mut Findings,
    ) -> Result<bool, (u64, Fault)> {
        let record = place.1;
        let filled = || fields.iter().enumerate().filter(|(_, field)| !field.is_blank(all));
        let Some((_, first)) = filled().next() else { return Ok(false) };
        if fields.iter().map(|field| field.text(all)).eq(self.header.iter().map(String::as_str)) {
            return Ok(false);
        }
        if self.width > 1 && filled().nth(1).is_none() && tidy::is_note(&cell::clean(&first.text(all))) {
            found.notes.push(first.text(all).into_owned());
            return Ok(false);
        }
        if fields.iter().skip(self.width).any(|field| !field.is_blank(all)) {
            return Err((record, Fault::Fields(fields.len())));
        }
        let is_blank = |at: usize| fields.get(at).is_none_or(|field| field.is_blank(all));
        let words = filled().take(4).filter(|(_, field)| field.starts_with_letter(all));
        let mut labels = words.filter_map(|(at, field)| Some((at, totals::label(&field.text(all))?)));
        let is_total = labels.next().is_some_and(|(at, label)| {
            let others = || self.labels.iter().filter(|(other, _)| *other != at).map(|&(other, _)| is_blank(other));
            let is_bare = others().next().is_some() && others().all(|blank| blank);
            let is_plain = label == Label::Plain && (others().next().is_none() || others().any(|blank| blank));
            is_bare || is_plain || !self.labels.contains(&(at, true))
        });
        if is_total || self.total == Some(place) {
            found.totals.push((record, owned(fields, all)));
            return Ok(false);
        }
        if !self.labels.is_empty() && self.labels.iter().all(|&(at, _)| is_blank(at)) {
            found.unlabelled = Some((place, owned(fields, all)));
        }
        if fields.len() < self.named {
            found.short.get_or_insert((0, record)).0 += 1;
        }
        Ok(true)
    }
}

fn owned(fields: &[Field], all: &str) -> Vec<Raw<'static>> {
    fields.iter().map(|field| Raw::Text(field.text(all)).into_owned()).collect()
}
