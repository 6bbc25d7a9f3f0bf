//! The ways to choose a reading's rows as edits of the turns before.

use std::sync::Arc;

use tieout_core::Layout;
use tieout_core::program::Comparison;

use super::filters::{FilterSet, add};
use super::{Past, View};
use crate::link::Question;
use crate::lower::member_column;
use crate::reading::{Choice, Filter, Reading, Test};

/// "And how many don't?" turns the last condition around.
pub(super) fn opposite<'a>(question: &Question, past: &[Past]) -> Option<FilterSet<'a>> {
    let mut filters = past.first().filter(|_| question.cues.contains(&Some("not")))?.reading.filters.clone();
    match filters.last_mut()? {
        Filter::Is { negated, .. } => *negated = !*negated,
        Filter::Bound { comparison, .. } => {
            *comparison = match comparison {
                Comparison::Equal => Comparison::NotEqual,
                Comparison::NotEqual => Comparison::Equal,
                Comparison::Less => Comparison::AtLeast,
                Comparison::AtLeast => Comparison::Less,
                Comparison::Greater => Comparison::AtMost,
                Comparison::AtMost => Comparison::Greater,
            }
        }
        Filter::While(_) => return None,
    }
    Some(FilterSet::default().edited("opposite", filters))
}

pub(super) fn edits<'a>(question: &Question, view: &View, own: &FilterSet<'a>, past: &[Past]) -> Vec<FilterSet<'a>> {
    let Some(previous) = past.first().map(|past| &past.reading) else { return Vec::new() };
    let is_replaced = |old: &&Filter| own.filters.iter().any(|new| new.column() == old.column());
    let joined = |old: Vec<Filter>| {
        let mut filters = old;
        own.filters.iter().for_each(|new| add(&mut filters, new));
        filters
    };
    let kept: Vec<Filter> = previous.filters.iter().filter(|old| !is_replaced(old)).cloned().collect();
    let is_thing = |filter: &&Filter| {
        filter.column().is_some_and(|column| view.sheet.calls_rows(column) || view.sheet.key_parts.contains(&column))
    };
    let mut all =
        vec![own.edited("kept", joined(kept.clone())), own.edited("paired", joined(previous.filters.clone()))];
    all.push(own.edited("thing", joined(kept.iter().filter(is_thing).cloned().collect())));
    all.push(own.edited("no-thing", joined(kept.iter().filter(|old| !is_thing(old)).cloned().collect())));
    let answer = |reading: &Reading| {
        let column = member_column(view.sheet, reading)?;
        Some(Filter::of(Choice { column, test: Test::Answer(Arc::new(reading.clone())), label: "".into() }))
    };
    // "Who else was in that team?" leaves out the thing that was asked about.
    let says_other = question.tokens.iter().any(|token| matches!(token.text.as_str(), "other" | "others" | "else"));
    let asked_about = kept.iter().find(is_thing).filter(|thing| says_other && !thing.choices().is_empty());
    if let Some(thing) = asked_about {
        let others = Filter::Is { choices: thing.choices().to_vec(), negated: true };
        let shared = answer(previous).filter(|answer| !is_thing(&answer));
        all.push(own.edited("others", joined(shared.into_iter().chain([others]).collect())));
    }
    if let Some(answer) = answer(previous) {
        // "How many of them still are?" tests the last conditions again, on those that met them.
        if is_thing(&&answer) && question.says(&["stay"]) && !kept.is_empty() && !kept.iter().any(|old| is_thing(&old))
        {
            all.push(own.edited("answer-again", joined([std::slice::from_ref(&answer), &kept[..]].concat())));
        }
        all.push(own.edited("answer", joined(vec![answer.clone()])));
        if !is_thing(&&answer) && kept.iter().any(|old| is_thing(&old)) {
            let things = kept.iter().filter(is_thing).cloned();
            all.push(own.edited("thing-with-answer", joined(things.chain([answer.clone()]).collect())));
        }
        if own.filters.iter().any(|filter| filter.column() == answer.column()) {
            all.push(own.edited("among", [&own.filters[..], std::slice::from_ref(&answer)].concat()));
        }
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
