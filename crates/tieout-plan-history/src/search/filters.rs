//! The ways to choose a reading's rows: from the question's own words.

use chrono::Datelike;
use tieout_core::program::Comparison;
use tieout_core::{Layout, Role, Value};

use super::edits::{edits, opposite};
use super::slots::stored;
use super::{Past, View};
use crate::link::{FieldLink, Mask, NumberLink, Question, ValueLink, mask, positions};
use crate::reading::{Choice, Filter, Reading, Test};
use crate::sheet::{Class, Sheet};
use crate::sketch::Sketch;

const BEAM: usize = 8;

#[derive(Debug, Clone, Default)]
pub(super) struct FilterSet<'a> {
    pub filters: Vec<Filter>,
    pub source: &'static str,
    pub values: Vec<&'a ValueLink>,
    /// For each bound: where its column comes from, and how far its name stands from the number.
    pub bounds: Vec<(&'static str, usize)>,
    /// The values and numbers.
    pub words: Mask,
    /// The names of the filtered columns, which another slot may use too.
    pub naming: Mask,
    pub cost: f32,
}

/// One way to use a mention.
#[derive(Clone)]
struct Use<'a> {
    filters: Vec<Filter>,
    value: Option<&'a ValueLink>,
    bound: Option<(&'static str, usize)>,
    words: Mask,
    naming: Mask,
    cost: f32,
}

impl Use<'_> {
    fn skip(cost: f32) -> Self {
        Use { filters: Vec::new(), value: None, bound: None, words: 0, naming: 0, cost }
    }
}

impl<'a> FilterSet<'a> {
    fn with(&self, used: &Use<'a>) -> FilterSet<'a> {
        let mut set = self.clone();
        used.filters.iter().for_each(|filter| add(&mut set.filters, filter));
        set.values.extend(used.value);
        set.bounds.extend(used.bound);
        FilterSet { words: set.words | used.words, naming: set.naming | used.naming, cost: set.cost + used.cost, ..set }
    }

    pub fn edited(&self, source: &'static str, filters: Vec<Filter>) -> FilterSet<'a> {
        FilterSet { filters, source, cost: self.cost + 0.2, ..self.clone() }
    }
}

/// Values of one column are alternatives.
pub(super) fn add(filters: &mut Vec<Filter>, new: &Filter) {
    let column = new.column();
    for old in filters.iter_mut().filter(|old| old.column() == column) {
        if let (Filter::Is { choices, negated }, Filter::Is { choices: more, negated: also }) = (old, new)
            && negated == also
        {
            let fresh: Vec<Choice> =
                more.iter().filter(|choice| choices.iter().all(|known| known.test != choice.test)).cloned().collect();
            return choices.extend(fresh);
        }
    }
    filters.push(new.clone());
}

pub(super) fn all<'a>(question: &Question, view: &'a View, past: &[Past]) -> Vec<FilterSet<'a>> {
    let mut sets = vec![FilterSet { source: "own", ..FilterSet::default() }];
    let mentions = (view.links.values.iter().map(|rivals| value_uses(view, rivals)))
        .chain((0..view.links.numbers.len()).map(|number| number_uses(question, view, number, past)))
        .chain(date_uses(question, view))
        .chain(active_uses(question, view))
        .chain(view.links.fields.iter().take(2).filter_map(|link| blank_uses(question, view, link)))
        .chain(view.links.fields.iter().take(2).filter_map(|link| zero_uses(question, view, link)));
    for uses in mentions {
        let extend = |set: &FilterSet<'a>| -> Vec<_> {
            uses.iter().filter(|used| used.words & set.words == 0).map(|used| set.with(used)).collect()
        };
        sets = sets.iter().flat_map(extend).collect();
        sets.sort_by(|a, b| a.cost.total_cmp(&b.cost));
        sets.truncate(BEAM);
    }
    let mut all = sets.clone();
    all.extend(sets.iter().take(3).flat_map(|set| whiles(view, set)));
    for set in sets.iter().take(3).flat_map(|set| edits(question, view, set, past)).chain(opposite(question, past)) {
        if all.iter().all(|known| known.filters != set.filters) {
            all.push(set);
        }
    }
    all
}

fn value_uses<'a>(view: &View, rivals: &'a [ValueLink]) -> Vec<Use<'a>> {
    let used = |link: &'a ValueLink| {
        let name = view.links.fields.iter().find(|field| field.column == link.column);
        Use {
            filters: vec![Filter::Is { choices: vec![link.choice.clone()], negated: link.negated }],
            value: Some(link),
            words: link.words,
            naming: name.map_or(0, |name| name.words),
            ..Use::skip(1.0 - link.quality + 0.3 * (1.0 - name.map_or(0.0, |name| name.strength())))
        }
    };
    rivals.iter().map(used).chain([Use::skip(if rivals[0].is_firm { 1.5 } else { 0.6 })]).collect()
}

fn distance(a: Mask, b: Mask) -> usize {
    let last = |words: Mask| Mask::BITS - 1 - words.leading_zeros();
    a.trailing_zeros().abs_diff(last(b)).min(b.trailing_zeros().abs_diff(last(a))) as usize
}

fn number_uses<'a>(question: &Question, view: &View, position: usize, past: &[Past]) -> Vec<Use<'a>> {
    let (sheet, numbers) = (view.sheet, &view.links.numbers);
    let (number, opens_band) =
        (&numbers[position], |low: &NumberLink| question.word(low.mention.span.start.wrapping_sub(1)) == "between");
    // Both ends of "between 70 and 80" bound one column.
    if position > 0 && opens_band(&numbers[position - 1]) {
        return vec![Use::skip(0.0)];
    }
    let upper = numbers.get(position + 1).filter(|_| opens_band(number));
    let is_number = |column: usize| sheet.classes[column].is_number();
    let named = view.links.fields.iter().filter(|link| is_number(link.column)).take(3);
    let mut columns: Vec<_> = named.map(|link| (link.column, "own", link.words, 1.0 - link.strength())).collect();
    let previous = past.first().map(|past| &past.reading);
    let bounded =
        previous.into_iter().flat_map(|past| past.filters.iter().filter_map(Filter::column).chain(past.field));
    let kept = bounded.filter(|column| is_number(*column)).take(1).map(|column| (column, "kept"));
    let main = sheet.main.filter(|_| sheet.is(Layout::Keyed));
    let spans = |column: usize| {
        let about = &sheet.table().columns[column];
        (about.profile.min.clone()..=about.profile.max.clone()).contains(&stored(number, &about.unit).into())
    };
    // A number that only one measure comes near says which is meant.
    let spanning: Vec<usize> = sheet.columns_of(Class::Measure).filter(|column| spans(*column)).collect();
    let only = spanning.first().filter(|_| spanning.len() == 1 && main.is_some()).map(|column| (*column, "spanning"));
    for (column, source) in kept.chain(only).chain(main.map(|column| (column, "default"))) {
        let was_bound = previous.is_some_and(|past| past.filters.iter().any(|filter| filter.column() == Some(column)));
        let is_named = columns.iter().any(|known| known.3 < 0.1 && distance(known.2, number.digits) < 4);
        if (number.comparison.is_some() || was_bound) && !is_named && columns.iter().all(|known| known.0 != column) {
            columns.push((column, source, 0, 0.6));
        }
    }
    let used = |(column, source, naming, cost): (usize, &'static str, Mask, f32)| {
        let apart = if naming == 0 { 0 } else { distance(naming, number.digits) };
        let comparison = match number.comparison {
            None if apart > 3 => return None,
            // "What about 3?" keeps the comparison of the turn before.
            None => previous
                .into_iter()
                .flat_map(|past| &past.filters)
                .find_map(|filter| match filter {
                    Filter::Bound { column: old, comparison, .. } if *old == column && naming == 0 => Some(*comparison),
                    _ => None,
                })
                .unwrap_or(Comparison::Equal),
            Some(comparison) if number.by_merit && sheet.is_rank(Some(column)) => reversed(comparison),
            Some(comparison) => comparison,
        };
        let bound = |comparison, number| Filter::Bound {
            column,
            comparison,
            value: stored(number, &sheet.table().columns[column].unit).into(),
        };
        let filters = [bound(comparison, number)]
            .into_iter()
            .chain(upper.map(|upper| bound(Comparison::AtMost, upper)))
            .collect();
        let words = number.digits | upper.map_or(0, |upper| upper.digits);
        let cost = cost + 0.03 * apart as f32;
        let source = if spans(column) || sheet.is_timeline() { source } else { "out of range" };
        Some(Use { filters, bound: Some((source, apart)), words, naming, ..Use::skip(cost) })
    };
    columns.into_iter().filter_map(used).chain([Use::skip(0.1)]).collect()
}

pub(crate) fn reversed(comparison: Comparison) -> Comparison {
    match comparison {
        Comparison::Less => Comparison::Greater,
        Comparison::AtMost => Comparison::AtLeast,
        Comparison::Greater => Comparison::Less,
        Comparison::AtLeast => Comparison::AtMost,
        same => same,
    }
}

/// "With no headquarters" keeps the empty cells, and "a headquarters column" the filled ones.
fn blank_uses<'a>(question: &Question, view: &View, link: &FieldLink) -> Option<Vec<Use<'a>>> {
    let (before, end) =
        (question.before(link.words.trailing_zeros() as usize), (Mask::BITS - link.words.leading_zeros()) as usize);
    let is_blank = |at: &usize| matches!(question.word(*at), "missing" | "blank" | "empty" | "null");
    let lacks = matches!(question.word(before), "no" | "without" | "lack" | "lacked" | "lacking");
    // "Without a licence", of a yes-or-no column, is a no.
    if view.sheet.table().columns[link.column].role == Role::Flag && (lacks || !view.sheet.has_blanks(link.column)) {
        return None;
    }
    if view.sheet.classes[link.column] == Class::Measure && lacks && !view.sheet.has_blanks(link.column) {
        return None;
    }
    let start = link.words.trailing_zeros() as usize;
    let is_had =
        matches!(question.word(before), "have" | "has" | "had" | "with" | "carry" | "carried" | "show" | "showed")
            && matches!(question.word(start.wrapping_sub(1)), "a" | "an")
            && view.links.numbers.is_empty()
            && view.sheet.has_blanks(link.column);
    let (at, comparison, source) = match [before, end, end + 1].into_iter().find(is_blank).or(lacks.then_some(before)) {
        Some(at) => (at, Comparison::Equal, "blank"),
        None if matches!(question.word(end), "column" | "field" | "filled" | "set" | "populated") => {
            (end, Comparison::NotEqual, "filled")
        }
        None if is_had && question.is_negated(before) => (before, Comparison::Equal, "blank"),
        None if is_had => (before, Comparison::NotEqual, "filled"),
        None => return None,
    };
    let filters = vec![Filter::Bound { column: link.column, comparison, value: Value::Null }];
    let used = Use {
        filters,
        bound: Some((source, 0)),
        words: 1 << at,
        naming: link.words,
        ..Use::skip(1.0 - link.strength())
    };
    Some(vec![used, Use::skip(0.3)])
}

/// "Out of stock" and "no open risks" keep the zeros, and "in arrears" the rest.
fn zero_uses<'a>(question: &Question, view: &View, link: &FieldLink) -> Option<Vec<Use<'a>>> {
    let (column, start) = (link.column, link.words.trailing_zeros() as usize);
    let before = question.before(start);
    let is_out = (question.word(before.wrapping_sub(1)), question.word(before)) == ("out", "of");
    let is_none = is_out || positions(link.words).any(|at| question.word(at) == "out") || question.is_negated(start);
    let has_zero = view.sheet.table().columns[column].profile.min.as_number() == Some(0.0);
    if !view.links.numbers.is_empty() || !has_zero || !(is_none || view.sheet.is_often_zero(column)) {
        return None;
    }
    let (comparison, source) = if is_none { (Comparison::Equal, "zero") } else { (Comparison::Greater, "some") };
    let used = Use {
        filters: vec![Filter::Bound { column, comparison, value: 0.0.into() }],
        bound: Some((source, 0)),
        naming: link.words,
        ..Use::skip(1.2 - link.strength())
    };
    Some(vec![used, Use::skip(0.0)])
}

/// "Active" keeps the rows that have not ended, and "withdrawn" the others.
fn active_uses<'a>(question: &Question, view: &View) -> Option<Vec<Use<'a>>> {
    let (column, words) = (view.sheet.ending?, view.links.status);
    let first = positions(words).next()?;
    let is_active = (question.cue(first) == "active") != question.is_negated(first);
    let filters = vec![Filter::Bound {
        column,
        comparison: if is_active { Comparison::Equal } else { Comparison::NotEqual },
        value: Value::Null,
    }];
    Some(vec![
        Use { filters, bound: Some((if is_active { "blank" } else { "filled" }, 0)), words, ..Use::skip(0.0) },
        Use::skip(0.6),
    ])
}

/// A lookup of something that has both active and ended rows means the active ones, unless it asks for all.
pub(super) fn implied(question: &Question, sheet: &Sheet, reading: &Reading) -> Option<Filter> {
    let column = sheet.ending.filter(|ending| reading.columns().all(|column| column != *ending))?;
    let is_lookup = reading.sketch == Sketch::default()
        && !question.says(&["every", "before", "remove", "ever"])
        && question.tokens.iter().all(|token| token.text != "all");
    let things = reading
        .filters
        .iter()
        .flat_map(Filter::choices)
        .find_map(|choice| match &choice.test {
            Test::OneOf(things) if Some(choice.column) == sheet.label => Some(things),
            _ => None,
        })
        .filter(|_| is_lookup)?;
    let cells = &sheet.table().cells.columns;
    let ends = cells[sheet.label?].iter().zip(&cells[column]).filter(|(thing, _)| things.contains(thing));
    let (active, ended): (Vec<_>, Vec<_>) = ends.partition(|(_, end)| end.is_null());
    (!active.is_empty() && !ended.is_empty()).then_some(Filter::Bound {
        column,
        comparison: Comparison::Equal,
        value: Value::Null,
    })
}

/// A date may bound a column of dates ("founded before 1900") instead of choosing a snapshot.
fn date_uses<'a>(question: &Question, view: &View) -> Vec<Vec<Use<'a>>> {
    let sheet = view.sheet;
    let mentions = &view.links.time.mentions;
    let dated = view.links.fields.iter().filter(|link| matches!(sheet.classes[link.column], Class::Date | Class::Year));
    let uses_of = |index: usize| {
        let (span, period) = &mentions[index];
        let words = mask(span.clone());
        let used = |link: &FieldLink| {
            let is_year = sheet.classes[link.column] == Class::Year;
            let bound = |comparison, day: chrono::NaiveDate| {
                let value = if is_year { Value::from(day.year()) } else { day.into() };
                Filter::Bound { column: link.column, comparison, value }
            };
            let follows_between = index > 0 && question.word(mentions[index - 1].0.start.wrapping_sub(1)) == "between";
            let filters = match question.word(question.before(span.start)) {
                "before" => vec![bound(Comparison::Less, period.first)],
                "after" => vec![bound(Comparison::Greater, period.last)],
                "since" | "between" => vec![bound(Comparison::AtLeast, period.first)],
                lead if follows_between || matches!(lead, "by" | "until") => {
                    vec![bound(Comparison::AtMost, period.last)]
                }
                _ => vec![bound(Comparison::AtLeast, period.first), bound(Comparison::AtMost, period.last)],
            };
            let dates = &sheet.history.dates;
            let source = if period.last < dates[0] { "early date" } else { "date" };
            let apart = distance(link.words, words);
            Use { filters, bound: Some((source, apart)), words, naming: link.words, ..Use::skip(1.2 - link.strength()) }
        };
        dated.clone().take(2).map(used).chain([Use::skip(0.0)]).collect()
    };
    (0..mentions.len()).filter(|_| !view.links.time.is_relative).map(uses_of).collect()
}

/// "Who was treasurer while Ann was chair": one value is the row's own, and the rest pair up as holder and role.
fn whiles<'a>(view: &View, set: &FilterSet<'a>) -> Vec<FilterSet<'a>> {
    let split = |own: usize| {
        let rest = set.values.iter().enumerate().filter(|(at, _)| *at != own).map(|(_, link)| link.choice.clone());
        let (holders, roles): (Vec<_>, Vec<_>) = rest.partition(|choice| view.sheet.names_things(choice.column));
        if holders.is_empty() || holders.len() < roles.len() {
            return None;
        }
        let mut roles = roles.into_iter();
        let pairs = holders.into_iter().map(|holder| Filter::While([holder].into_iter().chain(roles.next()).collect()));
        let filters = [Filter::of(set.values[own].choice.clone())].into_iter().chain(pairs).collect();
        Some(set.edited(if own == 0 { "while" } else { "while-late" }, filters))
    };
    (0..set.values.len()).filter(|_| set.bounds.is_empty()).filter_map(split).collect()
}
