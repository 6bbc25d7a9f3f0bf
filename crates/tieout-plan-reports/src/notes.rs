//! What an answer assumes, and what a refusal says is missing.

use crate::glossary::glossary;
use crate::index::moment;
use crate::judge::unexplained;
use crate::lower::{listed, name};
use crate::periods::period_words;
use crate::scene::Scene;
use crate::{Calc, Field, FigureId, Index, Units};

pub(crate) fn notes(scene: &Scene, calc: &Calc) -> Vec<String> {
    let (index, question) = (scene.index, &scene.question);
    let figures = calc.figures();
    let mut notes: Vec<String> = figures.iter().flat_map(|id| formulas(index, *id)).collect();
    for figure in
        figures.iter().map(|id| scene.figure(*id)).filter(|figure| figure.is_adjusted && figure.measure.is_some())
    {
        notes.push(format!("{} is an adjusted figure", name(index, figure)));
    }
    for link in figures.iter().filter_map(|id| scene.link_of(*id)) {
        let (figure, item) = (scene.figure(link.id), link.field(Field::Item));
        if link.named & !item.mask != 0 && figure.formula.is_none() && figure.is_main {
            notes.push(format!("\"{}\" was read as {}", question.text_of(link.named), index.text(figure, Field::Item)));
        }
    }
    let latest = figures.iter().map(|id| scene.figure(*id).period).max_by_key(|period| moment(*period));
    if let Some(period) =
        latest.filter(|period| period.year.is_some() && scene.wanted.named.is_empty() && scene.past.is_empty())
    {
        notes.push(format!("No period was named, so the answer is for {}", period_words(period)));
    }
    if has_negative_start(index, calc) {
        notes.push("The change is from a negative figure, so its sign is the opposite of its direction".into());
    }
    let mut units = calc.printed_figures(index).into_iter().map(|id| &index.figures[id].unit);
    let currency = |unit: &&tieout_core::Unit| matches!(unit, tieout_core::Unit::Currency(_));
    if units.find(currency).is_some_and(|first| units.filter(currency).any(|other| other != first)) {
        notes.push("The figures are in different currencies".into());
    }
    let ignored = unexplained(scene, calc);
    if ignored != 0 {
        notes.push(format!("These words matched nothing in the figures used: {}", question.text_of(ignored)));
    }
    let mut distinct: Vec<String> = Vec::new();
    for note in notes {
        if !distinct.contains(&note) {
            distinct.push(note);
        }
    }
    distinct
}

fn formulas(index: &Index, id: FigureId) -> Vec<String> {
    let figure = &index.figures[id];
    let (Some((calc, words)), Some(measure)) = (&figure.formula, figure.measure) else { return Vec::new() };
    let inner = calc.figures().into_iter().flat_map(|input| formulas(index, input));
    std::iter::once(format!("Formula: {} = {words}", glossary()[measure].name)).chain(inner).collect()
}

fn has_negative_start(index: &Index, calc: &Calc) -> bool {
    matches!(calc, Calc::Growth(from, _) if from.value(index, Units::Base).is_some_and(|value| value < 0.0))
}

/// Says that a period is missing, and which are there.
pub(crate) fn missing_period(index: &Index, missing: &str, figure: FigureId) -> String {
    let mut periods: Vec<_> = index.line(figure).iter().map(|id| index.figures[*id].period).collect();
    periods.sort_by_key(|period| (moment(*period), period.months));
    let mut words: Vec<String> = periods.into_iter().map(period_words).filter(|words| !words.is_empty()).collect();
    words.dedup();
    let item = index.text(&index.figures[figure], Field::Item);
    let there = if words.is_empty() { "no stated period".into() } else { listed(words.iter().map(String::as_str)) };
    format!("The report has no such figure for {missing}. The nearest item, {item}, is given for {there}")
}

/// Says which words name nothing in the report, and what comes nearest.
pub(crate) fn missing_item(scene: &Scene, nearest: Option<&Calc>) -> String {
    let question = &scene.question;
    let ignored = nearest.map_or(0, |calc| unexplained(scene, calc));
    let asked = question.text_of(if ignored == 0 { question.content } else { ignored });
    let missing = if asked.is_empty() {
        "The report has no such figure".into()
    } else {
        format!("The report has no figure for \"{asked}\" as asked")
    };
    match nearest.and_then(|calc| calc.figures().first().copied()) {
        Some(figure) => format!("{missing}. The nearest is {}", name(scene.index, scene.figure(figure))),
        None => {
            format!("{missing}. It has {} figures; `tieout describe` shows what was read", scene.index.figures.len())
        }
    }
}
