//! The planner's own form of a reading: a calculation over figures.

use std::sync::Arc;

use tieout_core::program::{Operator, Order};

use crate::{Figure, FigureId, Index};

#[derive(Debug, Clone, PartialEq)]
pub enum Calc {
    Figure(FigureId),
    /// From the question, or a plain constant.
    Number(f64),
    /// Without its sign.
    Size(Arc<Calc>),
    /// The same amount in another unit: only the printed number is multiplied.
    Scaled(Arc<Calc>, f64),
    Arithmetic(Operator, Arc<Calc>, Arc<Calc>),
    /// A quotient that is shown as a percentage.
    Share(Arc<Calc>, Arc<Calc>),
    /// From the first to the second.
    Growth(Arc<Calc>, Arc<Calc>),
    /// From the first to the second, over this many years.
    Compound(Arc<Calc>, Arc<Calc>, f64),
    Mean(Arc<[Calc]>),
    /// The first value in this order.
    Extreme(Order, Arc<[Calc]>),
    Greater(Arc<Calc>, Arc<Calc>),
    Series(Arc<[(String, Calc)]>),
    /// The label of the first value in this order.
    Best(Order, Arc<[(String, Calc)]>),
}

/// How figures are read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Units {
    /// `$1.2 million` is 1200000, and `5%` is 0.05.
    Base,
    /// `$1.2 million` is 1.2, and `5%` is 0.05.
    Printed,
    /// `$1.2 million` is 1.2, and `5%` is 5.
    Digits,
}

/// What a calculation gives.
#[derive(Debug, Clone, PartialEq)]
pub enum Answer {
    Number(f64),
    Truth(bool),
    Label(String),
    Series(Vec<(String, f64)>),
}

/// The sort of answer that a calculation gives.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Sort {
    Amount,
    Percent,
    Quotient,
    Truth,
    Label,
    Series,
}

impl Figure {
    fn read(&self, index: &Index, units: Units) -> Option<f64> {
        match (units, &self.formula) {
            (Units::Base, _) => Some(self.value),
            (_, Some((calc, _))) => calc.value(index, units),
            _ if !self.is_percent() => Some(self.value / self.scale),
            (Units::Printed, _) if self.shows_percent_sign => Some(self.value),
            _ => Some(self.value * 100.0),
        }
    }
}

impl Calc {
    pub fn arithmetic(operator: Operator, left: Calc, right: Calc) -> Calc {
        Calc::Arithmetic(operator, left.into(), right.into())
    }

    pub fn growth(from: Calc, to: Calc) -> Calc {
        Calc::Growth(from.into(), to.into())
    }

    pub fn sum(parts: impl IntoIterator<Item = Calc>) -> Option<Calc> {
        parts.into_iter().reduce(|sum, part| Calc::arithmetic(Operator::Add, sum, part))
    }

    /// Its number: 1 or 0 for a comparison, and the winner's for a ranking. `None` where there is none.
    pub fn value(&self, index: &Index, units: Units) -> Option<f64> {
        let of = |calc: &Calc| calc.value(index, units);
        match self {
            Calc::Figure(figure) => index.figures[*figure].read(index, units),
            Calc::Number(number) => Some(*number),
            Calc::Size(inner) => of(inner).map(f64::abs),
            Calc::Scaled(inner, factor) => Some(of(inner)? * if units == Units::Base { 1.0 } else { *factor }),
            Calc::Arithmetic(operator, left, right) => operator.apply(of(left)?, of(right)?),
            Calc::Share(part, whole) => Operator::Divide.apply(of(part)?, of(whole)?),
            Calc::Growth(from, to) => of(from).and_then(|from| Operator::Divide.apply(of(to)? - from, from)),
            Calc::Compound(from, to, years) => Some(Operator::Power.apply(of(to)? / of(from)?, 1.0 / years)? - 1.0),
            Calc::Mean(parts) => Some(parts.iter().map(of).sum::<Option<f64>>()? / parts.len() as f64),
            Calc::Extreme(order, parts) => of(&parts[first(*order, parts.iter(), index)?]),
            Calc::Greater(left, right) => Some(f64::from(u8::from(of(left)? > of(right)?))),
            Calc::Series(_) => None,
            Calc::Best(..) => of(&self.winner(index)?.1),
        }
    }

    pub fn answer(&self, index: &Index, units: Units) -> Option<Answer> {
        Some(match self {
            Calc::Greater(..) => Answer::Truth(self.value(index, units)? > 0.5),
            Calc::Best(..) => Answer::Label(self.winner(index)?.0.clone()),
            Calc::Series(parts) => {
                let point = |(label, calc): &(String, Calc)| Some((label.clone(), calc.value(index, units)?));
                Answer::Series(parts.iter().map(point).collect::<Option<_>>()?)
            }
            _ => Answer::Number(self.value(index, units)?),
        })
    }

    pub(crate) fn kind(&self, index: &Index) -> Sort {
        match self {
            Calc::Figure(id) if index.figures[*id].is_percent() => Sort::Percent,
            Calc::Share(..) | Calc::Growth(..) | Calc::Compound(..) => Sort::Percent,
            Calc::Arithmetic(Operator::Divide, _, by) if !matches!(**by, Calc::Number(_)) => Sort::Quotient,
            Calc::Arithmetic(Operator::Multiply, a, b) if a.kind(index) != b.kind(index) => Sort::Amount,
            Calc::Greater(..) => Sort::Truth,
            Calc::Best(..) => Sort::Label,
            Calc::Series(_) => Sort::Series,
            _ => self.parts().first().map_or(Sort::Amount, |part| part.kind(index)),
        }
    }

    /// Whether it is a percentage or a ratio, whose changes are in points.
    pub fn is_rate(&self, index: &Index) -> bool {
        matches!(self.kind(index), Sort::Percent | Sort::Quotient)
    }

    pub fn winner(&self, index: &Index) -> Option<&(String, Calc)> {
        let Calc::Best(order, parts) = self else { return None };
        parts.get(first(*order, parts.iter().map(|(_, calc)| calc), index)?)
    }

    /// The calculations that this one is made of.
    pub fn parts(&self) -> Vec<&Calc> {
        match self {
            Calc::Figure(_) | Calc::Number(_) => Vec::new(),
            Calc::Size(inner) | Calc::Scaled(inner, _) => vec![inner],
            Calc::Arithmetic(_, a, b) | Calc::Share(a, b) | Calc::Greater(a, b) => vec![a, b],
            Calc::Growth(from, to) | Calc::Compound(from, to, _) => vec![to, from],
            Calc::Mean(parts) | Calc::Extreme(_, parts) => parts.iter().collect(),
            Calc::Series(parts) | Calc::Best(_, parts) => parts.iter().map(|(_, calc)| calc).collect(),
        }
    }

    /// Its figures, each once.
    pub fn figures(&self) -> Vec<FigureId> {
        fn collect(calc: &Calc, found: &mut Vec<FigureId>) {
            match calc {
                Calc::Figure(figure) if !found.contains(figure) => found.push(*figure),
                _ => calc.parts().into_iter().for_each(|part| collect(part, found)),
            }
        }
        let mut found = Vec::new();
        collect(self, &mut found);
        found
    }

    pub(crate) fn first_figure(&self) -> Option<FigureId> {
        match self {
            Calc::Figure(figure) => Some(*figure),
            Calc::Size(inner) => inner.first_figure(),
            _ => self.parts().into_iter().find_map(Calc::first_figure),
        }
    }

    /// Its printed figures, including those behind the measures that it uses.
    pub fn printed_figures(&self, index: &Index) -> Vec<FigureId> {
        let behind = |figure: FigureId| match &index.figures[figure].formula {
            Some((calc, _)) => calc.printed_figures(index),
            None => vec![figure],
        };
        self.figures().into_iter().flat_map(behind).collect()
    }

    /// The figure, if it is one figure, whatever its sign or unit.
    pub fn as_figure(&self) -> Option<FigureId> {
        match self {
            Calc::Figure(figure) => Some(*figure),
            Calc::Size(inner) => inner.as_figure(),
            _ => None,
        }
    }

    /// The same calculation with each figure replaced. `None` if one has no replacement.
    pub fn with_figures(&self, replace: &dyn Fn(FigureId) -> Option<Calc>) -> Option<Calc> {
        let one = |calc: &Calc| calc.with_figures(replace).map(Arc::new);
        let all = |parts: &[Calc]| parts.iter().map(|part| part.with_figures(replace)).collect::<Option<_>>();
        let labelled = |parts: &[(String, Calc)]| {
            parts.iter().map(|(label, part)| Some((label.clone(), part.with_figures(replace)?))).collect::<Option<_>>()
        };
        Some(match self {
            Calc::Figure(figure) => replace(*figure)?,
            Calc::Number(_) => self.clone(),
            Calc::Size(inner) => match inner.with_figures(replace)? {
                size @ Calc::Size(_) => size,
                signed => Calc::Size(signed.into()),
            },
            Calc::Scaled(inner, factor) => Calc::Scaled(one(inner)?, *factor),
            Calc::Arithmetic(operator, left, right) => Calc::Arithmetic(*operator, one(left)?, one(right)?),
            Calc::Share(part, whole) => Calc::Share(one(part)?, one(whole)?),
            Calc::Growth(from, to) => Calc::Growth(one(from)?, one(to)?),
            Calc::Compound(from, to, years) => Calc::Compound(one(from)?, one(to)?, *years),
            Calc::Mean(parts) => Calc::Mean(all(parts)?),
            Calc::Extreme(order, parts) => Calc::Extreme(*order, all(parts)?),
            Calc::Greater(left, right) => Calc::Greater(one(left)?, one(right)?),
            Calc::Series(parts) => Calc::Series(labelled(parts)?),
            Calc::Best(order, parts) => Calc::Best(*order, labelled(parts)?),
        })
    }

    /// The same calculation over the sizes of its figures.
    pub fn unsigned(&self, index: &Index) -> Calc {
        self.unsigned_where(index, &|_| true)
    }

    /// The same calculation as an analyst means it: payments and costs lose the sign that a statement prints.
    pub fn as_meant(&self, index: &Index) -> Calc {
        self.unsigned_where(index, &|figure| figure.is_outflow)
    }

    fn unsigned_where(&self, index: &Index, applies: &dyn Fn(&Figure) -> bool) -> Calc {
        let size = |figure: FigureId| {
            let calc = Calc::Figure(figure);
            Some(if index.figures[figure].value < 0.0 && applies(&index.figures[figure]) {
                Calc::Size(calc.into())
            } else {
                calc
            })
        };
        self.with_figures(&size).unwrap_or_else(|| self.clone())
    }
}

fn first<'a>(order: Order, parts: impl Iterator<Item = &'a Calc>, index: &Index) -> Option<usize> {
    let sign = if order == Order::Descending { -1.0 } else { 1.0 };
    let valued = parts.enumerate().filter_map(|(place, part)| Some((place, sign * part.value(index, Units::Base)?)));
    valued.min_by(|a, b| a.1.total_cmp(&b.1)).map(|(place, _)| place)
}
