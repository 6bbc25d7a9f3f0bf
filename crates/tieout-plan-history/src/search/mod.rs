//! Builds the well-typed readings of a question, by filling likely sketches with what was linked or said before.

mod classifier;
mod edits;
mod features;
mod filters;
mod focus;
mod heeding;
mod sketches;
mod slots;
mod typing;

use chrono::NaiveDate;
use tieout_core::{Grain, Outcome, Value};
use tieout_lang::rank::{Features, Key};

pub use classifier::{Sample, SketchModel};
pub(crate) use filters::reversed;
pub use sketches::Beliefs;

use crate::link::{FieldLink, Links, Mask, Question, ValueLink, period_around, positions, spelled_out};
use crate::reading::{Choice, Filter, Limit, Period, Reading, Test, When};
use crate::sheet::{Class, Sheet};
use crate::sketch::{Course, Pick, Quantity, Sketch, Subset};
use filters::FilterSet;

/// An earlier turn.
#[derive(Debug, Clone)]
pub struct Past {
    pub reading: Reading,
    /// The date that it answered with, if it asked for one.
    answer: Option<Period>,
}

impl Past {
    pub fn new(reading: Reading, outcome: Option<&Outcome>) -> Past {
        let answer =
            outcome.and_then(Outcome::single).filter(|_| reading.sketch.asks_when()).and_then(|value| match value {
                Value::Number(year) => Some(period_around(NaiveDate::from_ymd_opt(*year as i32, 1, 1)?, Grain::Year)),
                Value::Text(month) => Some(period_around(format!("{month}-01").parse().ok()?, Grain::Month)),
                other => other.as_date().map(Period::day),
            });
        Past { reading, answer }
    }

    pub fn answer(&self) -> Option<Period> {
        self.answer
    }
}

/// One way to fill a slot of a sketch.
#[derive(Debug, Clone)]
pub(crate) struct Filling<'a, T> {
    pub value: T,
    /// Where it comes from: "own" words, "kept" from the turn before, a "default", and so on.
    pub source: &'static str,
    pub words: Mask,
    /// A rough doubt, used only to bound the search.
    pub cost: f32,
    pub link: Option<&'a FieldLink>,
}

impl<T> Filling<'_, T> {
    fn of(value: T, source: &'static str, words: Mask, cost: f32) -> Self {
        Filling { value, source, words, cost, link: None }
    }
}

pub struct Candidate {
    pub reading: Reading,
    pub features: Features,
    /// Where its dates and its filters come from.
    pub sources: (&'static str, &'static str),
    pub(crate) unexplained: Mask,
    pub(crate) keeps_column: bool,
    pub(crate) names_column: bool,
    /// It ignores a decisive cue, or takes a column by default though an unexplained word may name another.
    pub(crate) is_guess: bool,
    /// What the gate sees of it.
    pub(crate) doubts: Vec<(Key, f32)>,
    /// It has no use for a header, a value or a noun that the question plainly asks about.
    pub(crate) skips_a_name: bool,
    /// Words that were matched loosely, each with what it was taken for.
    pub(crate) loose: Vec<(Mask, String)>,
}

impl Candidate {
    /// Whether it takes anything but a default from the conversation so far.
    pub(crate) fn leans_back(&self) -> bool {
        !matches!(self.sources.1, "own" | "while" | "while-late")
            || !matches!(self.sources.0, "own" | "none" | "onward")
            || self.keeps_column
    }

    /// How many of the question's words it leaves unexplained.
    pub fn left_over(&self) -> u32 {
        self.unexplained.count_ones()
    }
}

/// A question, linked to the table that accounts for most of it and to any close rival.
pub struct Parse<'a> {
    pub(crate) question: Question,
    pub(crate) views: Vec<View<'a>>,
    /// How the question was reworded, if it was.
    pub(crate) note: Option<String>,
    /// Latest first.
    past: &'a [Past],
}

pub(crate) struct View<'a> {
    pub position: usize,
    pub sheet: &'a Sheet,
    pub links: Links,
    /// How much less of the question it accounts for than the best table.
    pub shortfall: f32,
}

impl<'a> View<'a> {
    /// The table that accounts for most of the question, then any close rival. `None` if there is no table.
    fn best(sheets: &'a [Sheet], question: &Question, past: &[Past]) -> Option<Vec<View<'a>>> {
        let anchor = past.iter().find_map(|past| past.answer.or(past.reading.when.anchor()));
        let view = |(position, sheet)| {
            let links = Links::new(question, sheet, anchor);
            let is_current = past.first().is_some_and(|past| past.reading.sheet == position);
            let strength = links.strength() + 0.5 * links.topic.count_ones() as f32 + 0.3 * f32::from(is_current);
            View { position, sheet, links, shortfall: -strength }
        };
        let mut views: Vec<View> = sheets.iter().enumerate().map(view).collect();
        views.sort_by(|a, b| a.shortfall.total_cmp(&b.shortfall));
        views.truncate(3);
        let best = views.first()?.shortfall;
        views.iter_mut().for_each(|view| view.shortfall -= best);
        views.retain(|view| view.shortfall < 2.0);
        Some(views)
    }

    /// Whether the measure in question is one such as arrears, whose worst is its highest.
    fn counts_something_unwanted(&self, past: &[Past]) -> bool {
        let sheet = self.sheet;
        let named = self.links.fields.iter().filter(|link| link.quality > 0.7).map(|link| link.column);
        let last = past.first().map(|past| &past.reading).filter(|last| last.sheet == self.position);
        let is_measure = |column: &usize| sheet.classes[*column] == Class::Measure;
        let mut measures: Vec<usize> = named.filter(is_measure).collect();
        if measures.is_empty() {
            measures.extend(last.and_then(|last| last.field.or(last.on)).filter(is_measure));
        }
        !measures.is_empty() && measures.iter().all(|measure| sheet.is_marked(*measure, "bad")) && !sheet.is_timeline()
    }
}

/// The fillings of one sketch.
struct Draft<'a> {
    sketch: Sketch,
    belief: f32,
    /// Field, other, by and on.
    columns: [&'a Filling<'a, Option<usize>>; 4],
    filters: &'a FilterSet<'a>,
    when: &'a Filling<'a, When>,
    limit: &'a Filling<'a, Limit>,
}

impl Draft<'_> {
    fn words(&self) -> Mask {
        self.columns.iter().fold(self.filters.words | self.when.words | self.limit.words, |all, slot| all | slot.words)
    }

    fn unexplained(&self, links: &Links) -> Mask {
        let named = links.values.iter().filter(|rivals| rivals[0].is_firm).fold(0, |all, rivals| all | rivals[0].words);
        let numbers =
            links.numbers.iter().filter(|number| number.mention.value > 1.0).fold(0, |all, number| all | number.digits);
        let is_used = |link: &&FieldLink| {
            self.columns.iter().any(|slot| slot.value == Some(link.column)) || link.words & self.filters.naming != 0
        };
        let echoes = links.fields.iter().filter(is_used).fold(0, |all, link| all | link.echoes & !link.words);
        (links.content & !echoes | named | links.time.words | numbers) & !(self.words() | self.filters.naming)
    }

    fn skips_a_name(&self, question: &Question, links: &Links) -> bool {
        let headers =
            links.fields.iter().filter(|link| link.quality > 0.99 && link.cover > 0.45).map(|link| link.words);
        let values =
            links.values.iter().map(|rivals| &rivals[0]).filter(|link| link.quality > 0.9).map(|link| link.words);
        // The "score" of "generosity score" is part of the name beside it.
        let fields = self.columns.iter().fold(self.filters.naming, |all, slot| all | slot.words);
        let named = headers.chain(values).fold(0, |all, words| all | words) & !(fields << 1 | fields >> 1);
        // "How many decimals does it have" does not count rows.
        let is_counted = |at: usize| {
            question.word(at.wrapping_sub(1)) == "many"
                && self.sketch.quantity == Quantity::Rows
                && question.tokens.iter().any(|token| token.text == "have" || token.text == "take")
                && self.filters.values.iter().all(|link| link.is_firm)
                && !question.word(at).ends_with('s')
        };
        positions(self.unexplained(links) & !question.aside)
            .any(|at| named >> at & 1 == 1 && !question.word(at).ends_with("ed") || is_counted(at))
    }

    fn guesses_a_column(&self, question: &Question, view: &View) -> bool {
        let sheet = view.sheet;
        let is_guess = |slot: &&Filling<Option<usize>>| {
            let is_default = matches!(slot.source, "guess" | "main" | "default" | "implied");
            slot.value.is_some_and(|column| {
                is_default && !sheet.calls_rows(column) && sheet.columns_of(sheet.classes[column]).count() > 1
            })
        };
        let left = self.unexplained(&view.links) & view.links.content & !question.aside;
        left != 0 && self.columns.iter().any(is_guess)
    }

    /// Whether its answer would only be a value that the question, or the turn before, has just named.
    fn echoes(&self, question: &Question, sheet: &Sheet, previous: Option<&Reading>) -> bool {
        let is_lookup = self.sketch.quantity == Quantity::Value
            && (matches!(self.sketch.course, Course::At | Course::Pooled)
                || self.sketch.course == Course::Series && !sheet.is_timeline())
            && self.sketch.pick == Pick::Whole;
        let is_named =
            |link: &&ValueLink| Some(link.column) == self.columns[0].value && !link.negated && link.quality > 0.9;
        // A thing may have had another name.
        let may_differ = |link: &ValueLink| {
            sheet.names_things(link.column)
                && (self.columns[0].source == "own" || question.says(&["named"]) || self.filters.values.len() > 1)
        };
        // Unless names are what is asked about, the name of one given thing is no answer.
        let asks_for_names = question.says(&["named"])
            || question.tokens.iter().any(|token| matches!(token.text.as_str(), "name" | "names" | "listed"))
            || previous.is_some_and(|past| past.field == sheet.label && past.filters == self.filters.filters);
        let is_renamed = sheet.label.is_some_and(|label| sheet.varies[label]);
        let has_code = self.filters.filters.iter().flat_map(Filter::choices).any(|choice| {
            matches!(&choice.test, Test::OneOf(keys) if sheet.label != sheet.history.key && keys.iter().any(|key| key.to_string() == *choice.label))
        });
        let is_given = |filter: &Filter| match filter.choices() {
            [Choice { column, test: Test::OneOf(things), .. }] => {
                Some(*column) == sheet.history.key && things.len() == 1
            }
            _ => false,
        };
        let gives_own_name = self.columns[0].value == sheet.label
            && !sheet.is_timeline()
            && !(asks_for_names && (is_renamed || has_code))
            && self
                .filters
                .values
                .iter()
                .all(|link| sheet.classes[link.column] != Class::Key || sheet.label == Some(link.column))
            && self.filters.filters.iter().any(is_given);
        is_lookup
            && matches!(self.sketch.subset, Subset::All | Subset::AllOf)
            && (gives_own_name || self.filters.values.iter().any(|link| is_named(link) && !may_differ(link)))
    }

    fn promise(&self, question: &Question, links: &Links) -> f32 {
        let costs = self.columns.iter().map(|slot| slot.cost).sum::<f32>();
        let left = (self.unexplained(links) & !question.aside).count_ones() as f32;
        0.7 * self.belief - costs - self.filters.cost - self.when.cost - self.limit.cost - left
    }

    fn reading(&self, view: &View, past: Option<&Reading>) -> Reading {
        let [field, other, by, on] = self.columns.map(|slot| slot.value);
        let gives_dates = typing::gives_dates(self.sketch);
        let kept_grain = past.filter(|past| past.sketch.quantity == self.sketch.quantity).and_then(|past| past.grain);
        Reading {
            sketch: self.sketch,
            sheet: view.position,
            field,
            other,
            by,
            on,
            filters: self.filters.filters.clone(),
            when: self.when.value,
            limit: self.limit.value,
            grain: view.links.grain.or(kept_grain).filter(|_| gives_dates),
        }
    }
}

impl<'a> Parse<'a> {
    /// `past` is latest first. `None` if the text is empty, or too long to be one question.
    pub fn new(sheets: &'a [Sheet], text: &str, past: &'a [Past]) -> Option<Parse<'a>> {
        let (reworded, note) = spelled_out(text, sheets).unzip();
        let mut question = Question::new(reworded.as_deref().unwrap_or(text))?;
        let mut views = View::best(sheets, &question, past)?;
        if views[0].counts_something_unwanted(past) && question.reverse_merit() {
            views = View::best(sheets, &question, past)?;
        }
        Some(Parse { question, views, note, past })
    }

    pub(crate) fn repeats(&self, reading: &Reading) -> bool {
        self.past.first().is_some_and(|past| past.reading == *reading)
    }

    /// The earlier turns that were about this table.
    fn past_of(&self, view: &View) -> &'a [Past] {
        &self.past[..self.past.iter().take_while(|past| past.reading.sheet == view.position).count()]
    }

    /// The most promising readings that have one of these sketches, each given with its log probability.
    pub fn candidates(&self, sketches: &[(Sketch, f32)], ellipsis: f32, most: usize) -> Vec<Candidate> {
        let mut all = Vec::new();
        for (rank, view) in self.views.iter().enumerate() {
            all.extend(self.candidates_in(view, sketches, Some(ellipsis), if rank == 0 { most } else { most / 3 }));
        }
        all
    }

    /// The readings of one table that have this sketch, without their features.
    pub fn fillings(&self, sheet: usize, sketch: Sketch, most: usize) -> Vec<Candidate> {
        let view = self.views.iter().find(|view| view.position == sheet);
        view.map_or(Vec::new(), |view| self.candidates_in(view, &[(sketch, 0.0)], None, most))
    }

    fn candidates_in(
        &self,
        view: &View,
        sketches: &[(Sketch, f32)],
        ellipsis: Option<f32>,
        most: usize,
    ) -> Vec<Candidate> {
        let (question, past) = (&self.question, self.past_of(view));
        let filter_sets = filters::all(question, view, past);
        let whens = slots::whens(question, view, past);
        let previous = past.first().map(|past| past.reading.sketch);
        let sketches: Vec<_> =
            sketches.iter().copied().filter(|(sketch, _)| typing::is_licensed(*sketch, question, previous)).collect();
        let slots: Vec<_> =
            sketches.iter().map(|(sketch, _)| slots::Slots::new(*sketch, question, view, past)).collect();
        let mut drafts: Vec<(f32, Draft)> = Vec::new();
        for (&(sketch, belief), slots) in sketches.iter().zip(&slots) {
            let first = drafts.len();
            for columns in slots.columns() {
                let fitting =
                    |set: &&FilterSet| typing::fits(sketch, columns.map(|slot| slot.value), &set.filters, view.sheet);
                if typing::follows_a_constant(sketch, columns, view.sheet) {
                    continue;
                }
                for filters in filter_sets.iter().filter(fitting) {
                    for when in whens
                        .iter()
                        .filter(|when| when.words & filters.words == 0 && typing::fits_dates(sketch, when, question))
                    {
                        for limit in slots.limits.iter().filter(|limit| limit.words & filters.words == 0) {
                            let draft = Draft { sketch, belief, columns, filters, when, limit };
                            if !draft.echoes(question, view.sheet, past.first().map(|past| &past.reading)) {
                                drafts.push((draft.promise(question, &view.links), draft));
                            }
                        }
                    }
                }
            }
            // Later fillings of one sketch give way to the best of other sketches.
            drafts[first..].sort_by(|a, b| b.0.total_cmp(&a.0));
            drafts.truncate(first + most);
            drafts[first..].iter_mut().enumerate().for_each(|(rank, draft)| draft.0 -= 0.08 * rank as f32);
        }
        drafts.sort_by(|a, b| b.0.total_cmp(&a.0));
        let mut candidates: Vec<Candidate> = Vec::new();
        let describer = features::Describer { question, view, past, ellipsis: ellipsis.unwrap_or(0.0) };
        for (_, draft) in drafts.iter().take(most) {
            let mut reading = draft.reading(view, past.first().map(|past| &past.reading));
            reading.filters.extend(filters::implied(question, view.sheet, &reading));
            candidates.push(Candidate {
                reading,
                skips_a_name: draft.skips_a_name(question, &view.links),
                features: ellipsis.map(|_| describer.describe(draft)).unwrap_or_default(),
                sources: (draft.when.source, draft.filters.source),
                keeps_column: draft.columns.iter().any(|slot| slot.source == "kept"),
                names_column: draft.columns.iter().any(|slot| slot.source == "own"),
                is_guess: !view.sheet.is_timeline()
                    && (draft.guesses_a_column(question, view) || draft.ignores_a_cue(question, &view.links)),
                unexplained: draft.unexplained(&view.links) & !question.aside,
                loose: describer.loose(draft),
                doubts: ellipsis.map(|_| describer.doubts(draft)).unwrap_or_default(),
            });
        }
        candidates
    }

    /// The features of the two ways to have no reading: the data lacks something, or the question was misread.
    pub fn abstentions(&self) -> [Features; 2] {
        features::abstentions(&self.question, &self.views[0], !self.past.is_empty())
    }
}
