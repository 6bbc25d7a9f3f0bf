//! The ways to choose a reading's rows: from the question's own words, and as edits of the turn before.

use std::sync::Arc;

use chrono::Datelike;
use tieout_core::program::Comparison;
use tieout_core::{Layout, Value};

use super::slots::stored;
use super::{Past, View};
use crate::link::{FieldLink, Mask, NumberLink, Question, ValueLink, mask};
use crate::lower::member_column;
use crate::reading::{Choice, Filter, Test};
use crate::sheet::Class;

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

    fn edited(&self, source: &'static str, filters: Vec<Filter>) -> FilterSet<'a> {
        FilterSet { filters, source, cost: self.cost + 0.2, ..self.clone() }
    }
}

/// Values of one column are alternatives.
fn add(filters: &mut Vec<Filter>, new: &Filter) {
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
        .chain(view.links.numbers.iter().map(|number| number_uses(view, number, past)))
        .chain(date_uses(question, view))
        .chain(view.links.fields.iter().take(2).filter_map(|link| blank_uses(question, link)));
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
    for set in sets.iter().take(3).flat_map(|set| edits(view, set, past)) {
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

fn number_uses<'a>(view: &View, number: &NumberLink, past: &[Past]) -> Vec<Use<'a>> {
    let sheet = view.sheet;
    let is_number = |column: usize| sheet.classes[column].is_number();
    let named = view.links.fields.iter().filter(|link| is_number(link.column)).take(3);
    let mut columns: Vec<_> = named.map(|link| (link.column, "own", link.words, 1.0 - link.strength())).collect();
    let previous = past.first().map(|past| &past.reading);
    let bounded =
        previous.into_iter().flat_map(|past| past.filters.iter().filter_map(Filter::column).chain(past.field));
    let kept = bounded.filter(|column| is_number(*column)).take(1).map(|column| (column, "kept"));
    let main = sheet.main.filter(|_| sheet.is(Layout::Keyed));
    for (column, source) in kept.chain(main.map(|column| (column, "default"))) {
        if number.comparison.is_some() && columns.iter().all(|known| known.0 != column) {
            columns.push((column, source, 0, 0.6));
        }
    }
    let used = |(column, source, naming, cost): (usize, &'static str, Mask, f32)| {
        let apart = if naming == 0 { 0 } else { distance(naming, number.digits) };
        let comparison = match number.comparison {
            None if apart > 3 => return None,
            None => Comparison::Equal,
            Some(comparison) if number.by_merit && sheet.is_rank(Some(column)) => reversed(comparison),
            Some(comparison) => comparison,
        };
        let value = stored(number, &sheet.table().columns[column].unit).into();
        let filters = vec![Filter::Bound { column, comparison, value }];
        let cost = cost + 0.03 * apart as f32;
        Some(Use { filters, bound: Some((source, apart)), words: number.digits, naming, ..Use::skip(cost) })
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
fn blank_uses<'a>(question: &Question, link: &FieldLink) -> Option<Vec<Use<'a>>> {
    let (before, end) =
        (question.before(link.words.trailing_zeros() as usize), (Mask::BITS - link.words.leading_zeros()) as usize);
    let is_blank = |at: &usize| matches!(question.word(*at), "missing" | "blank" | "empty" | "null");
    let lacks = matches!(question.word(before), "no" | "without" | "lack" | "lacked" | "lacking");
    let (at, comparison, source) = match [before, end, end + 1].into_iter().find(is_blank).or(lacks.then_some(before)) {
        Some(at) => (at, Comparison::Equal, "blank"),
        None if matches!(question.word(end), "column" | "field") => (end, Comparison::NotEqual, "filled"),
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

fn edits<'a>(view: &View, own: &FilterSet<'a>, past: &[Past]) -> Vec<FilterSet<'a>> {
    let Some(previous) = past.first().map(|past| &past.reading) else { return Vec::new() };
    let is_replaced = |old: &&Filter| own.filters.iter().any(|new| new.column() == old.column());
    let joined = |old: Vec<Filter>| {
        let mut filters = old;
        own.filters.iter().for_each(|new| add(&mut filters, new));
        filters
    };
    let kept: Vec<Filter> = previous.filters.iter().filter(|old| !is_replaced(old)).cloned().collect();
    let is_thing = |filter: &&Filter| filter.column().is_some_and(|column| view.sheet.names_things(column));
    let mut all =
        vec![own.edited("kept", joined(kept.clone())), own.edited("paired", joined(previous.filters.clone()))];
    all.push(own.edited("thing", joined(kept.iter().filter(is_thing).cloned().collect())));
    all.push(own.edited("no-thing", joined(kept.iter().filter(|old| !is_thing(old)).cloned().collect())));
    let answer = |reading: &crate::reading::Reading| {
        let column = member_column(view.sheet, reading)?;
        Some(Filter::of(Choice { column, test: Test::Answer(Arc::new(reading.clone())), label: "".into() }))
    };
    if let Some(answer) = answer(previous) {
        all.push(own.edited("answer", joined(vec![answer.clone()])));
        if !view.sheet.is(Layout::Keyed) || !is_thing(&&answer) {
            let others = kept.iter().filter(|old| old.column() != answer.column() && !is_thing(old)).cloned();
            all.push(own.edited("answer-within", joined(others.chain([answer.clone()]).collect())));
        }
    }
    if let Some(before) = past.get(1).map(|past| &past.reading) {
        all.extend(answer(before).map(|answer| own.edited("older-answer", joined(vec![answer]))));
        let mut both = before.filters.clone();
        previous.filters.iter().for_each(|new| add(&mut both, new));
        all.push(own.edited("both", joined(both)));
        all.push(own.edited("older", joined(before.filters.iter().filter(|old| !is_replaced(old)).cloned().collect())));
    }
    all
}
