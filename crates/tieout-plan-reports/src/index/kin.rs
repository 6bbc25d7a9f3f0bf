//! How figures belong together: one thing across tables and periods, and a part with its whole.

use std::collections::BTreeMap;

use chrono::Datelike;
use rustc_hash::FxHashMap;
use tieout_core::Period;
use tieout_lang::rank::Key;

use super::words::WordId;
use super::{Field, Figure, FigureId, Index, moment, slot};
use crate::glossary::measure_named;

/// Printed parts are rounded, so they miss their total by up to this share of it.
const ROUNDING: f64 = 2e-3;

/// Joins the lines that give one thing in several tables, such as a quarter in one and six months in the next.
pub(super) fn add_threads(index: &mut Index) {
    let mut threads: BTreeMap<Key, Vec<FigureId>> = BTreeMap::new();
    for (id, figure) in index.figures.iter().enumerate().filter(|(_, figure)| figure.period.year.is_some()) {
        thread_key(index, figure).into_iter().for_each(|key| threads.entry(key).or_default().push(id));
    }
    for mut members in threads.into_values() {
        let mut values = FxHashMap::default();
        let mut agrees = |figure: &Figure| {
            let size = *values.entry((figure.report, figure.period)).or_insert(figure.value.abs());
            figure.is_main || size == figure.value.abs()
        };
        if members.iter().all(|id| agrees(&index.figures[*id])) {
            members.sort_by_key(|id| (!index.figures[*id].in_statement, index.figures[*id].table().is_none()));
            members.iter().for_each(|id| index.figures[*id].thread = Some(index.threads.len()));
            index.threads.push(members);
        }
    }
    if index.is_whole() {
        thread_copies(index);
    }
}

/// A sentence that repeats a table's figure to four digits is about the same thing, and so has its other periods.
fn thread_copies(index: &mut Index) {
    let key = |figure: &Figure| (figure.report, figure.value.to_bits().swap_bytes(), figure.period.year);
    let tabled = index.figures.iter().rev().filter(|figure| figure.table().is_some());
    let threads: FxHashMap<_, usize> = tabled.filter_map(|figure| Some((key(figure), figure.thread?))).collect();
    for figure in index.figures.iter_mut().filter(|figure| figure.table().is_none() && figure.thread.is_none()) {
        figure.thread = threads.get(&key(figure)).copied().filter(|_| figure.value.abs() >= 1e3 * figure.step());
    }
}

fn thread_key(index: &Index, figure: &Figure) -> Option<Key> {
    let report = &index.reports[figure.report];
    let owner = Key::of(report.entity.as_deref().unwrap_or(&report.name)).and(figure.is_percent());
    let words =
        |fields: &[Field]| fields.iter().fold(owner, |key, field| key.and(index.phrase(figure, *field).timeless));
    match figure.measure {
        Some(measure) if figure.is_main => {
            Some(owner.and(measure).and(figure.is_percent() && figure.formula.is_some()))
        }
        _ if !index.text(figure, Field::Tag).is_empty() => Some(words(&[Field::Tag, Field::Members])),
        _ => figure.table().map(|_| words(&Field::ALL[..5])),
    }
}

impl Figure {
    /// Whether the two are one thing, whatever their periods.
    pub fn is_same_thing(&self, other: &Figure) -> bool {
        self.line == other.line || self.thread.is_some() && self.thread == other.thread
    }
}

impl Index {
    /// The same thing at every time that its table or sentence gives it.
    pub fn line(&self, figure: FigureId) -> &[FigureId] {
        &self.lines[self.figures[figure].line]
    }

    /// The same thing wherever it is given, its own line first.
    pub fn everywhere(&self, figure: FigureId) -> impl Iterator<Item = FigureId> + Clone {
        let thread = self.figures[figure].thread.map_or(&[][..], |thread| &self.threads[thread]);
        self.line(figure).iter().chain(thread).copied()
    }

    /// The same thing in another period, give or take its exact last day.
    pub fn at(&self, figure: FigureId, period: Period) -> Option<FigureId> {
        let mut fitting = self.everywhere(figure).filter(|other| slot(self.figures[*other].period) == slot(period));
        let month = |period: Period| period.end.map(|end| end.month());
        let same_month = fitting.clone().find(|other| month(self.figures[*other].period) == month(period));
        same_month.or(fitting.next())
    }

    pub fn year_before(&self, figure: FigureId) -> Option<FigureId> {
        let period = self.figures[figure].period;
        self.at(figure, Period { year: Some(period.year? - 1), ..period })
    }

    /// The nearest earlier figure of the same length: the quarter before, or the last balance.
    pub fn preceding(&self, figure: FigureId) -> Option<FigureId> {
        let own = self.figures[figure].period;
        let period = |id: FigureId| self.figures[id].period;
        let is_earlier = |id: &FigureId| {
            period(*id).year.is_some() && period(*id).months == own.months && moment(period(*id)) < moment(own)
        };
        // Another table may spell the same period differently, so only an earlier quarter there counts.
        let is_distinct = |id: &FigureId| self.line(figure).contains(id) || slot(period(*id)) != slot(own);
        let earlier = self.everywhere(figure).filter(is_earlier).filter(is_distinct);
        earlier.reduce(|best, next| {
            let is_comparable = slot(period(next)) != slot(period(best)) || self.line(figure).contains(&next);
            if is_comparable && moment(period(next)) > moment(period(best)) { next } else { best }
        })
    }

    /// What a figure is compared with where a question does not say.
    pub fn baseline(&self, figure: FigureId) -> Option<FigureId> {
        let in_line = |other: &FigureId| self.line(figure).contains(other);
        let both = || [self.year_before(figure), self.preceding(figure)].into_iter().flatten();
        both().find(in_line).or_else(|| both().next())
    }

    /// What a figure may be a part of: the total under it, the company's own figure, the total of its row, and the
    /// largest total of its column.
    pub fn wholes(&self, id: FigureId) -> [Option<FigureId>; 4] {
        let part = &self.figures[id];
        let holds = |other: &FigureId| {
            let whole = &self.figures[*other];
            slot(whole.period) == slot(part.period)
                && whole.is_percent() == part.is_percent()
                && whole.formula.is_none()
                && whole.value.abs() > part.value.abs()
        };
        let beside = || part.table().into_iter().flat_map(|table| &self.tables[table]).copied();
        let column: Vec<FigureId> = beside().filter(|other| self.figures[*other].shares_column(part)).collect();
        let below = || column.iter().copied().filter(|other| *other > id).filter(holds);
        let size = |id: &FigureId| self.figures[*id].value.abs();
        let is_row_total = |other: &FigureId| {
            let other = &self.figures[*other];
            other.shares_row(part) && self.says(other, Field::Header, &["total", "consolid"])
        };
        [
            below().find(|total| self.figures[*total].is_total || self.adds_up(&column, id, *total)),
            part.measure.and_then(|measure| self.main(part, measure)).filter(holds),
            beside().filter(holds).rfind(is_row_total),
            below().filter(|total| self.figures[*total].is_total).max_by(|a, b| size(a).total_cmp(&size(b))),
        ]
    }

    /// Whether the rows right above `total`, with `part` among them, add up to it.
    fn adds_up(&self, column: &[FigureId], part: FigureId, total: FigureId) -> bool {
        let wanted = self.figures[total].value;
        let mut sum = 0.0;
        column.iter().rev().filter(|id| **id < total && !self.figures[**id].is_total).any(|id| {
            sum += self.figures[*id].value;
            *id <= part && (sum - wanted).abs() <= wanted.abs() * ROUNDING
        })
    }

    /// The revenue on which a figure is a margin: its segment's, or the company's.
    pub fn revenue_of(&self, id: FigureId) -> Option<FigureId> {
        let (figure, revenue) = (&self.figures[id], measure_named("revenue")?);
        let is_own = |other: &FigureId| {
            let other = &self.figures[*other];
            let in_column = other.shares_column(figure) && self.agree(other, figure, Field::Section);
            let is_tagged_alike = !self.phrase(figure, Field::Members).is_bare();
            other.measure == Some(revenue)
                && slot(other.period) == slot(figure.period)
                && self.agree(other, figure, Field::Members)
                && (is_tagged_alike || in_column || other.shares_row(figure))
        };
        let beside = figure.table().into_iter().flat_map(|table| &self.tables[table]).copied();
        let own = beside.filter(|_| !figure.is_main).find(is_own);
        own.or_else(|| self.main(figure, revenue)).filter(|_| !figure.is_percent() && figure.measure != Some(revenue))
    }

    /// The words that say which part of the company a figure is for. None for the whole.
    pub(crate) fn part_words(&self, id: FigureId) -> Vec<WordId> {
        let figure = &self.figures[id];
        let is_label = |field: &&Field| Some(**field) != figure.named_in && !figure.is_main && figure.table().is_some();
        let general = ["total", "net", "revenu", "sale", "segment", "oper", "nongaap", "result"];
        let words = |field: &Field| -> Vec<WordId> {
            self.phrase(figure, *field)
                .major()
                .filter(|word| !general.contains(&self.lexicon.word(*word).stem.as_str()))
                .take(8)
                .collect()
        };
        let fields = [Field::Item, Field::Section, Field::Header, Field::Members];
        fields.iter().filter(is_label).map(words).find(|words| !words.is_empty()).unwrap_or_default()
    }

    /// The whole company's figure for a measure, in the period of another figure.
    fn main(&self, like: &Figure, measure: usize) -> Option<FigureId> {
        let key = |figure: &Figure, measure| (figure.report, slot(figure.period), measure);
        let is_wanted = |main: &Figure| key(main, main.measure) == key(like, Some(measure));
        self.mains.iter().copied().find(|main| is_wanted(&self.figures[*main]))
    }
}
