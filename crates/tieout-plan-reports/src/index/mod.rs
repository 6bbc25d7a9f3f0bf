//! Every figure of the reports, ready to be searched: printed facts, and the measures that follow from them.

mod exact;
mod kin;
mod measures;
pub(crate) mod words;

use std::ops::Range;
use std::sync::Arc;

use rustc_hash::FxHashMap;
use tieout_core::{Fact, Period, Place, Report, Unit};
use tieout_lang::header_tokens;
use tieout_lang::rank::Key;

use crate::Calc;
use crate::glossary::MeasureId;
use words::{Lexicon, Phrase, PhraseId};

/// Words of a file's name that do not say whose report it is.
const GENRES: [&str; 7] = ["earnings", "report", "financial", "annual", "release", "results", "statements"];

/// A position in [`Index::figures`].
pub type FigureId = usize;

/// The texts that describe a figure.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Field {
    Item,
    Section,
    Header,
    Members,
    Title,
    Tag,
    Sentence,
    Entity,
}

impl Field {
    pub(crate) const ALL: [Field; 8] = {
        use Field::*;
        [Item, Section, Header, Members, Title, Tag, Sentence, Entity]
    };
}

/// Where a figure stands. Tables and sentences are numbered across all the reports.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Spot {
    Cell {
        table: usize,
        row: u32,
        column: u32,
    },
    Prose {
        /// Its place among the sentence's words, and the words between the figures on either side.
        word: usize,
        clause: Range<usize>,
        /// The words right before and after it.
        lead: Key,
        tail: Key,
    },
}

#[derive(Debug, Clone)]
pub struct Figure {
    pub report: usize,
    /// Its fact in that report. For a computed figure, the fact of its first input.
    pub fact: usize,
    /// How it is computed, and the same in words. `None` for a printed figure.
    pub formula: Option<(Calc, String)>,
    pub value: f64,
    pub scale: f64,
    pub unit: Unit,
    pub period: Period,
    pub is_total: bool,
    pub measure: Option<MeasureId>,
    /// It is the measure for the whole entity, as the statements give it, or a copy of that.
    pub is_main: bool,
    /// Shared by figures that are the same thing at different times.
    pub line: usize,
    /// Shared by lines that are the same thing in different tables.
    thread: Option<usize>,
    pub(crate) fields: [PhraseId; 8],
    pub(crate) spot: Spot,
    /// The field that names its measure, where a label does.
    pub named_in: Option<Field>,
    pub in_statement: bool,
    pub(crate) is_adjusted: bool,
    /// It is a payment or a cost, whichever sign it is printed with.
    pub is_outflow: bool,
    pub(crate) shows_percent_sign: bool,
    /// How many figures have this value and year.
    pub(crate) copies: usize,
}

impl Figure {
    /// Its table, row and column.
    pub fn cell(&self) -> Option<(usize, u32, u32)> {
        if let Spot::Cell { table, row, column } = self.spot { Some((table, row, column)) } else { None }
    }

    pub(crate) fn table(&self) -> Option<usize> {
        self.cell().map(|(table, ..)| table)
    }

    pub(crate) fn field(&self, field: Field) -> PhraseId {
        self.fields[field as usize]
    }

    pub(crate) fn is_percent(&self) -> bool {
        self.unit == Unit::Percent
    }

    /// The largest power of ten that it is a multiple of, and so the most that it may have been rounded to.
    pub(crate) fn step(&self) -> f64 {
        let is_multiple = |step: &f64| (self.value / step - (self.value / step).round()).abs() < 1e-6;
        (-4..12)
            .map(|power| 10f64.powi(power))
            .skip_while(|step| self.value.abs() / step > 1e9)
            .take_while(is_multiple)
            .last()
            .unwrap_or(0.0)
    }

    pub(crate) fn shares_row(&self, other: &Figure) -> bool {
        self.cell().zip(other.cell()).is_some_and(|(a, b)| (a.0, a.1) == (b.0, b.1))
    }

    pub(crate) fn shares_column(&self, other: &Figure) -> bool {
        self.cell().zip(other.cell()).is_some_and(|(a, b)| (a.0, a.2) == (b.0, b.2))
    }

    /// Whether the two are in one table or one sentence.
    pub(crate) fn is_beside(&self, other: &Figure) -> bool {
        self.table() == other.table() && self.field(Field::Sentence) == other.field(Field::Sentence)
    }
}

#[derive(Debug, Default)]
pub struct Index {
    pub reports: Vec<Arc<Report>>,
    pub figures: Vec<Figure>,
    /// The period meant by a question that names none.
    pub period: Period,
    /// The periods of the tables that end on a known day, the latest first.
    pub(crate) dated: Vec<Period>,
    pub(crate) lexicon: Lexicon,
    lines: Vec<Vec<FigureId>>,
    threads: Vec<Vec<FigureId>>,
    pub(crate) tables: Vec<Vec<FigureId>>,
    /// For each report, measure and period, the figure to cite.
    pub(crate) mains: Vec<FigureId>,
    line_numbers: FxHashMap<Key, usize>,
}

impl Index {
    pub fn new(reports: Vec<Arc<Report>>) -> Index {
        let mut index = Index { reports: reports.clone(), ..Index::default() };
        for (number, report) in reports.iter().enumerate() {
            index.add_report(number, report);
        }
        measures::identify(&mut index);
        exact::sharpen(&mut index);
        index.count_copies();
        measures::add(&mut index);
        kin::add_threads(&mut index);
        index.lexicon.weigh();
        let stated = reports.iter().map(|report| report.period).max_by_key(|period| (period.year, period.end));
        index.period = stated.filter(|period| period.year.is_some()).unwrap_or_else(|| index.latest_period());
        let tabled = index.figures.iter().filter(|figure| figure.table().is_some()).map(|figure| figure.period);
        index.dated = tabled.filter(|period| period.end.is_some()).collect();
        index.dated.sort_by_key(|period| std::cmp::Reverse(period.end));
        index.dated.dedup_by_key(|period| period.end);
        index
    }

    /// Whether it holds more than a page or two, so that a figure has many look-alikes.
    pub fn is_whole(&self) -> bool {
        self.tables.len() > 2
    }

    pub fn text(&self, figure: &Figure, field: Field) -> &str {
        &self.phrase(figure, field).text
    }

    pub fn fact(&self, figure: &Figure) -> &Fact {
        &self.reports[figure.report].facts[figure.fact]
    }

    pub(crate) fn phrase(&self, figure: &Figure, field: Field) -> &Phrase {
        &self.lexicon.phrases[figure.field(field)]
    }

    /// Whether two figures have the same text in a field, periods aside.
    pub(crate) fn agree(&self, a: &Figure, b: &Figure, field: Field) -> bool {
        self.phrase(a, field).timeless == self.phrase(b, field).timeless
    }

    /// Whether a field of a figure has one of these stems.
    pub(crate) fn says(&self, figure: &Figure, field: Field, stems: &[&str]) -> bool {
        self.phrase(figure, field).uses.iter().any(|used| stems.contains(&self.lexicon.word(used.word).stem.as_str()))
    }

    fn add_report(&mut self, number: usize, report: &Report) {
        let name = words::plain_words(&report.name).into_iter().filter(|word| !GENRES.contains(&word.as_str()));
        let named = report.entity.iter().cloned().chain(name).collect::<Vec<_>>().join(" ");
        let (entity, nothing) = (self.lexicon.label(&named), self.lexicon.label(""));
        let mut prose = self.read_sentences(report);
        let mut table_numbers = FxHashMap::default();
        let mut spelled_out: FxHashMap<String, PhraseId> = FxHashMap::default();
        for (position, fact) in report.facts.iter().enumerate() {
            let (sentence, spot) = match (fact.cell, prose.remove(&position)) {
                (Some((table, row, column)), _) => {
                    let table = *table_numbers.entry(table).or_insert(self.tables.len());
                    self.tables.resize_with(self.tables.len().max(table + 1), Vec::new);
                    (nothing, Spot::Cell { table, row, column })
                }
                (None, Some(found)) => found,
                (None, None) => continue,
            };
            let [members, tag] = [&fact.members[..], fact.tag.as_slice()].map(|names| {
                *spelled_out.entry(names.concat()).or_insert_with(|| self.lexicon.label(&spell_out(names)))
            });
            let [item, section, header, title] =
                [&fact.item, &fact.section, &fact.header, &fact.title].map(|text| self.lexicon.label(text));
            self.push(Figure {
                report: number,
                fact: position,
                formula: None,
                value: fact.value,
                scale: if fact.scale > 0.0 { fact.scale } else { 1.0 },
                unit: fact.unit.clone(),
                period: fact.period,
                is_total: fact.is_total,
                measure: None,
                is_main: false,
                line: 0,
                thread: None,
                fields: [item, section, header, members, title, tag, sentence, entity],
                spot,
                named_in: None,
                in_statement: false,
                is_adjusted: false,
                is_outflow: false,
                shows_percent_sign: !matches!(&fact.origin.place, Place::Printed { text, .. } if !text.contains('%')),
                copies: 1,
            });
        }
    }

    /// For each fact in prose, its sentence and its spot there.
    fn read_sentences(&mut self, report: &Report) -> FxHashMap<usize, (PhraseId, Spot)> {
        let mentioned = report.facts.iter().enumerate().filter_map(|(fact, found)| Some((found.mention?, fact)));
        let mut mentions: Vec<((u32, u32), usize)> = mentioned.collect();
        mentions.sort_unstable();
        let mut spots = FxHashMap::default();
        for together in mentions.chunk_by(|a, b| a.0.0 == b.0.0) {
            let Some(sentence) = report.sentences.get(together[0].0.0 as usize) else { continue };
            let text = &*sentence.text;
            let offsets: Vec<usize> =
                together.iter().map(|found| text.floor_char_boundary(found.0.1 as usize)).collect();
            let mut phrase = Phrase { text: sentence.text.clone(), ..Phrase::default() };
            let (mut ends, mut from) = (vec![0], 0);
            for to in offsets.iter().copied().chain([text.len()]) {
                self.lexicon.extend(&mut phrase, &text[from..to], false);
                ends.push(phrase.uses.len());
                from = to;
            }
            let phrase = self.lexicon.add(phrase);
            for (place, (_, fact)) in together.iter().enumerate() {
                let (before, after) = text.split_at(offsets[place]);
                let lead = first_word(before.rsplit(' '));
                let tail = first_word(after.split(' ').filter(|word| !word.contains("illion")));
                let clause = ends[place]..ends[place + 2];
                spots.insert(*fact, (phrase, Spot::Prose { word: ends[place + 1], clause, lead, tail }));
            }
        }
        spots
    }

    /// Adds a figure to its table and its line.
    fn push(&mut self, mut figure: Figure) -> FigureId {
        let start = Key::from(figure.report).and(figure.table().map_or(0, |table| table + 1)).and(figure.is_percent());
        let fields = [Field::Item, Field::Section, Field::Header, Field::Members];
        let mut key = fields.iter().fold(start, |key, field| key.and(self.phrase(&figure, *field).timeless));
        if figure.table().is_none() {
            let is_nameless = self.phrase(&figure, Field::Item).is_bare();
            key = key.and(figure.field(if is_nameless { Field::Sentence } else { Field::Title }));
        }
        let id = self.figures.len();
        figure.line = *self.line_numbers.entry(key).or_insert(self.lines.len());
        self.lines.resize_with(self.lines.len().max(figure.line + 1), Vec::new);
        self.lines[figure.line].push(id);
        if let Some(table) = figure.table() {
            self.tables[table].push(id);
        }
        self.figures.push(figure);
        id
    }

    fn count_copies(&mut self) {
        let key = |figure: &Figure| (figure.value.abs().to_bits().swap_bytes(), figure.period.year);
        let mut counts: FxHashMap<_, usize> = FxHashMap::default();
        self.figures.iter().for_each(|figure| *counts.entry(key(figure)).or_default() += 1);
        self.figures.iter_mut().for_each(|figure| figure.copies = counts[&key(figure)]);
    }

    /// The latest of the periods that the tables often give.
    fn latest_period(&self) -> Period {
        let mut counts: FxHashMap<Period, usize> = FxHashMap::default();
        for figure in self.figures.iter().filter(|figure| figure.period.year.is_some()) {
            *counts.entry(figure.period).or_default() += if figure.table().is_some() { 4 } else { 1 };
        }
        let most = counts.values().copied().max().unwrap_or(0);
        let common = counts.into_iter().filter(|(_, count)| count * 3 >= most);
        let latest = common.max_by_key(|(period, count)| (moment(*period), *count, period.months, period.quarter));
        latest.map(|(period, _)| period).unwrap_or_default()
    }
}

/// The quarter in which a period ends. One that does not say is taken to end with its year.
pub(crate) fn quarter(period: Period) -> u8 {
    period.quarter.unwrap_or(4)
}

/// A period, without its exact last day: year, quarter and months.
pub type Slot = (Option<i32>, u8, Option<u8>);

pub fn slot(period: Period) -> Slot {
    (period.year, quarter(period), period.months)
}

/// Orders periods by their end.
pub(crate) fn moment(period: Period) -> (Option<i32>, u8, Option<chrono::NaiveDate>) {
    (period.year, quarter(period), period.end)
}

fn first_word<'a>(mut words: impl Iterator<Item = &'a str>) -> Key {
    Key::of(&words.find(|word| word.starts_with(char::is_alphabetic)).unwrap_or("").to_lowercase())
}

/// XBRL names as words, without their prefixes.
fn spell_out(names: &[Arc<str>]) -> String {
    let local = names.iter().map(|name| name.rsplit(':').next().unwrap_or(name));
    let meant = local.filter(|name| *name != "OperatingSegmentsMember");
    let words = meant.flat_map(header_tokens).map(|token| token.text).filter(|word| word != "member");
    words.map(|word| if word == "us" { "usa".into() } else { word }).collect::<Vec<_>>().join(" ")
}
