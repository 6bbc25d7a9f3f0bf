//! Follow-ups that repeat an earlier calculation with something changed.

use tieout_core::Period;
use tieout_core::program::{Operator, Order};

use super::{Form, Search};
use crate::index::quarter;
use crate::question::Cue;
use crate::{Calc, Field, Figure, FigureId, Index, Units};

const EDITED_ANSWERS: usize = 2;
const NEW_FIGURES: usize = 5;

impl Search<'_> {
    pub(super) fn build_edits(&mut self) {
        let scene = self.scene;
        let computed = scene.past.iter().enumerate().filter(|(_, past)| past.whole.as_figure().is_none());
        for (age, past) in computed.take(EDITED_ANSWERS) {
            if let Calc::Best(order, parts) = &past.whole {
                let other = if *order == Order::Ascending { Order::Descending } else { Order::Ascending };
                self.add(Form::OtherEnd, age.min(1), &[], Calc::Best(other, parts.clone()));
            }
            if let Some(lead) = lead(scene.index, &past.whole).filter(|_| age == 0) {
                self.add(Form::Lead, 0, &[], lead);
            }
            if age == 0 {
                self.build_over_parts(&past.whole);
            }
            let figures = past.whole.figures();
            let is_new = |(at, id): (usize, Option<FigureId>)| Some((at, id.filter(|id| figures.first() != Some(id))?));
            let targets: Vec<(usize, FigureId)> = self
                .operands
                .iter()
                .map(|operand| operand.figure())
                .enumerate()
                .filter_map(is_new)
                .take(NEW_FIGURES)
                .collect();
            let mut made = vec![past.whole.clone()];
            for (at, target) in targets {
                for (place, &anchor) in figures.iter().enumerate().take(3) {
                    for (form, calc) in edits(scene.index, &past.whole, anchor, target) {
                        if !made.contains(&calc) && calc.figures().len() == figures.len() {
                            made.push(calc.clone());
                            self.add(form, age.min(1) * 2 + place.min(1), &[at], calc);
                        }
                    }
                }
            }
        }
    }

    /// Ranks or averages the last list, or repeats the last calculation for every year and lists or ranks that.
    fn build_over_parts(&mut self, last: &Calc) {
        let (index, question) = (self.scene.index, &self.scene.question);
        let parts = match last {
            _ if question.content != 0 => return,
            Calc::Series(parts) => parts.clone(),
            _ => match by_year(index, last) {
                Some(parts) if question.has_any(&[Cue::Breakdown, Cue::Which]) => parts.into(),
                _ => return,
            },
        };
        if question.has_any(&[Cue::Which, Cue::Most, Cue::Least]) {
            let order = if question.polarity() == Some(false) { Order::Ascending } else { Order::Descending };
            self.add(Form::OverParts, 0, &[], Calc::Best(order, parts));
        } else if question.has(Cue::Mean) {
            self.add(Form::OverParts, 0, &[], Calc::Mean(parts.iter().map(|(_, part)| part.clone()).collect()));
        } else if question.has(Cue::Breakdown) {
            self.add(Form::OverParts, 0, &[], Calc::Series(parts));
        }
    }
}

/// How far the greater side of a comparison is ahead.
fn lead(index: &Index, calc: &Calc) -> Option<Calc> {
    let (Calc::Greater(..) | Calc::Best(..), &[a, b]) = (calc, &calc.parts()[..]) else { return None };
    let (ahead, behind) = if a.value(index, Units::Base)? > b.value(index, Units::Base)? { (a, b) } else { (b, a) };
    Some(Calc::arithmetic(Operator::Subtract, ahead.clone(), behind.clone()))
}

/// The calculations in which `target` takes the place of `anchor`, and the other figures follow.
fn edits(index: &Index, calc: &Calc, anchor: FigureId, target: FigureId) -> Vec<(Form, Calc)> {
    let (from, to) = (&index.figures[anchor], &index.figures[target]);
    let edit = |form: Form, replace: &dyn Fn(FigureId, &Figure) -> Option<FigureId>| {
        let replaced = |id| if id == anchor { Some(target) } else { replace(id, &index.figures[id]) };
        Some((form, calc.with_figures(&|id| replaced(id).map(Calc::Figure))?))
    };
    let found = if from.is_same_thing(to) {
        let has_period_labels = matches!(calc, Calc::Series(..) | Calc::Best(..))
            && calc.figures().iter().all(|id| index.figures[*id].line == from.line);
        let shift = edit(Form::OtherPeriod, &|id, figure| index.at(id, shifted(figure.period, from.period, to.period)));
        let one_end =
            edit(Form::OtherPart, &|id, _| Some(id)).filter(|_| calc.parts().len() == 2 && !has_period_labels);
        vec![
            shift.filter(|_| !has_period_labels),
            one_end.filter(|_| calc.figures().iter().all(|id| index.figures[*id].line == from.line)),
        ]
    } else if from.period.year == to.period.year && !has_row_labels(index, calc) {
        let row = edit(Form::OtherRow, &|id, figure| {
            if figure.is_same_thing(from) { in_line(index, target, figure.period) } else { Some(id) }
        });
        let part = edit(Form::OtherPart, &|_, figure| counterpart(index, figure, from, to));
        vec![row, part]
    } else {
        Vec::new()
    };
    found.into_iter().flatten().collect()
}

fn has_row_labels(index: &Index, calc: &Calc) -> bool {
    let figures = calc.figures();
    matches!(calc, Calc::Series(..) | Calc::Best(..))
        && figures.iter().any(|id| index.figures[*id].line != index.figures[figures[0]].line)
}

/// A period moved as `from` moves to `to`.
fn shifted(period: Period, from: Period, to: Period) -> Period {
    let years = to.year.zip(from.year).map_or(0, |(to, from)| to - from);
    Period {
        year: period.year.map(|year| year + years),
        quarter: if quarter(period) == quarter(from) { to.quarter } else { period.quarter },
        months: if period.months == from.months { to.months } else { period.months },
        end: to.end,
    }
}

/// The figure of a line for a period, though one be a balance and the other a flow.
fn in_line(index: &Index, line: FigureId, period: Period) -> Option<FigureId> {
    index.at(line, Period { months: index.figures[line].period.months, ..period })
}

/// What stands to `to` as `figure` stands to `from`.
fn counterpart(index: &Index, figure: &Figure, from: &Figure, to: &Figure) -> Option<FigureId> {
    let fits = |other: &&FigureId| {
        let other = &index.figures[**other];
        let follows =
            |field: &Field| index.agree(other, if index.agree(figure, from, *field) { to } else { figure }, *field);
        other.period == figure.period
            && other.is_percent() == figure.is_percent()
            && Field::ALL[..3].iter().all(follows)
    };
    index.tables[to.table().filter(|_| from.is_beside(figure))?].iter().find(fits).copied()
}

/// A calculation for each year in which all its figures are given.
fn by_year(index: &Index, calc: &Calc) -> Option<Vec<(String, Calc)>> {
    let first = calc.first_figure().filter(|_| !matches!(calc, Calc::Best(..) | Calc::Greater(..)))?;
    let own = index.figures[first].period.year?;
    let in_year = |year: i32| {
        let moved = |id: FigureId| {
            let period = index.figures[id].period;
            index.at(id, Period { year: Some(period.year? + year - own), ..period }).map(Calc::Figure)
        };
        Some((year.to_string(), calc.with_figures(&moved)?))
    };
    Some((own - 5..=own + 5).filter_map(in_year).collect::<Vec<_>>()).filter(|parts| parts.len() > 1)
}
