//! Calculations over one, two and three operands.

use std::sync::Arc;

use tieout_core::program::Operator::{self, Add, Divide, Multiply, Subtract};

use super::{Candidate, Form, Operand, Search, Source};
use crate::accord::Act;
use crate::question::{Cue, Question};
use crate::{Calc, Field, FigureId, slot};

/// Only operands up to these ranks are used alone with a constant, or three at a time.
const SINGLE_RANKS: usize = 3;
const TRIPLE_RANKS: usize = 4;

impl Search<'_> {
    pub(super) fn build_singles(&mut self) {
        for at in 0..self.operands.len() {
            let Operand { calc, source, rank, .. } = self.operands[at].clone();
            match source {
                Source::Link(_) | Source::Past(_) => self.add(Form::Lookup, 0, &[at], calc.clone()),
                Source::Together => {}
                Source::Number(_) | Source::YearBefore => continue,
            }
            if rank <= SINGLE_RANKS && !self.operands[at].figures.is_empty() {
                self.build_with_constant(at, &calc);
                self.build_shares(at, &calc);
                self.build_trends(at, &calc);
            }
        }
    }

    /// Changes whose starting point the question may leave unsaid.
    fn build_trends(&mut self, at: usize, calc: &Calc) {
        let (index, question) = (self.scene.index, &self.scene.question);
        if !(question.compares() || question.has(Cue::Sequential)) || !index.is_whole() {
            return;
        }
        // After the same thing for two periods, "the change" is the one between them.
        let last_two = self
            .last_figures(2)
            .filter(|two| index.figures[two[0]].is_same_thing(&index.figures[two[1]]) && two[0] != two[1]);
        let is_part = self.scene.past.first().is_some_and(|past| {
            past.calc != *calc && past.calc.is_rate(index) && self.scene.act(&past.calc) == Act::Quotient
        });
        let names_start = question.has_any(&[Cue::Back, Cue::YearOnYear, Cue::Sequential]);
        if question.content == 0 && (is_part || last_two.is_some() && !names_start) {
            return;
        }
        let start = |id| if question.has(Cue::Sequential) { index.preceding(id) } else { index.baseline(id) };
        let Some(before) = calc.with_figures(&|id| start(id).map(Calc::Figure)) else { return };
        let (before, now) = (|| before.clone(), || calc.clone());
        if question.asks_yes_or_no() {
            let (a, b) = if question.polarity() == Some(false) { (before(), now()) } else { (now(), before()) };
            return self.add(Form::Trend, 0, &[at], Calc::Greater(a.into(), b.into()));
        }
        self.add(Form::Trend, 1, &[at], Calc::arithmetic(Subtract, now(), before()));
        if !calc.is_rate(index) {
            self.add(Form::Trend, 2, &[at], Calc::growth(before(), now()));
        }
        if question.polarity() == Some(false) {
            self.add(Form::Trend, 3, &[at], Calc::arithmetic(Subtract, before(), now()));
        }
    }

    /// Shares whose whole the question may leave unsaid.
    fn build_shares(&mut self, at: usize, calc: &Calc) {
        let (index, first) = (self.scene.index, self.operands[at].figures[0]);
        if calc.is_rate(index) || !self.scene.question.has_any(&[Cue::Percent, Cue::Share, Cue::Margin]) {
            return;
        }
        let share = |whole: FigureId| Calc::Share(calc.clone().into(), Calc::Figure(whole).into());
        let mut seen = Vec::new();
        for (variant, whole) in index.wholes(first).into_iter().enumerate() {
            if let Some(whole) = whole.filter(|whole| !seen.contains(&index.figures[*whole].value)) {
                seen.push(index.figures[whole].value);
                self.add(Form::OfWhole, variant, &[at], share(whole));
            }
        }
        if let Some(revenue) = index.revenue_of(first) {
            self.add(Form::OfRevenue, 0, &[at], share(revenue));
        }
    }

    fn build_with_constant(&mut self, at: usize, calc: &Calc) {
        let question = &self.scene.question;
        let with = |operator: Operator, number: f64| Calc::arithmetic(operator, calc.clone(), Calc::Number(number));
        if let Some(start) = self.operands[at].figure().and_then(|figure| self.index_start(figure)) {
            self.add(Form::Return, 0, &[at], Calc::growth(Calc::Figure(start), calc.clone()));
            self.add(Form::Gain, 0, &[at], Calc::arithmetic(Subtract, calc.clone(), Calc::Figure(start)));
        }
        if question.has(Cue::Unit) {
            for (variant, factor) in [1e3, 1e6, 1e-3, 1e-6].into_iter().enumerate() {
                self.add(Form::Rescale, variant, &[at], Calc::Scaled(calc.clone().into(), factor));
            }
        }
        let asks_sign =
            question.says(&["positive", "negative", "profit", "profitable", "loss", "money", "any", "there", "zero"]);
        let is_change = matches!(calc, Calc::Growth(..) | Calc::Arithmetic(Subtract, ..));
        for number in question.numbers.iter().filter(|number| number.percent && !calc.is_rate(self.scene.index)).take(1)
        {
            let sign = if question.polarity() == Some(false) { -1.0 } else { 1.0 };
            self.add(Form::Shifted, 0, &[at], with(Multiply, 1.0 + sign * number.value / 100.0));
        }
        if question.asks_yes_or_no() && (asks_sign || is_change) {
            let zero = || Arc::new(Calc::Number(0.0));
            self.add(Form::IsPositive, 0, &[at], Calc::Greater(calc.clone().into(), zero()));
            self.add(Form::IsNegative, 0, &[at], Calc::Greater(zero(), calc.clone().into()));
        }
        let parts = self.operands[at].figures.len();
        if parts > 1 {
            self.add(Form::PerPart, 0, &[at], with(Divide, parts as f64));
            self.add(Form::PerHundred, 0, &[at], with(Divide, 100.0));
            self.add(Form::LessOne, 0, &[at], with(Subtract, 1.0));
            self.add(Form::Negate, 0, &[at], with(Multiply, -1.0));
        } else if question.has(Cue::Mean) || spreads_over_time(question) {
            for count in [2, 3, 4, 5, 12] {
                self.add(Form::PerPart, count, &[at], with(Divide, count as f64));
            }
        }
        if (0.0..1.0).contains(&self.operands[at].value) && calc.is_rate(self.scene.index) {
            self.add(Form::FromOne, 0, &[at], Calc::arithmetic(Subtract, Calc::Number(1.0), calc.clone()));
        }
    }

    /// The figure of 100 from which this one's row or column is indexed.
    fn index_start(&self, id: FigureId) -> Option<FigureId> {
        let figure = self.scene.figure(id);
        let is_start = |other: &&FigureId| {
            let start = self.scene.figure(**other);
            start.value / start.scale == 100.0
                && **other != id
                && (start.line == figure.line || start.shares_row(figure))
        };
        let index = self.scene.index;
        // A table of returns may leave the start to the text: "assumes that $100 was invested".
        let is_stake = |other: &FigureId| {
            let stake = &index.figures[*other];
            stake.value == 100.0 && index.says(stake, Field::Sentence, &["invest"]) && figure.scale == 1.0
        };
        let cells = &index.tables[figure.table()?];
        let is_unstated = !index.is_whole() && cells.iter().all(|cell| index.figures[*cell].value != 100.0);
        cells.iter().find(is_start).copied().or_else(|| (0..index.figures.len()).filter(|_| is_unstated).find(is_stake))
    }

    pub(super) fn build_pairs(&mut self) {
        let question = &self.scene.question;
        let is_arithmetic =
            question.clauses.len() == 2 && question.content.count_ones() as usize <= question.numbers.len();
        for a in 0..self.operands.len() {
            for b in 0..self.operands.len() {
                let (left, right) = (&self.operands[a], &self.operands[b]);
                let is_likely = left.rank * right.rank <= self.breadth.pairs
                    || left.figures.is_empty() && right.figures.is_empty()
                    || left.rank.min(right.rank) <= 3 && self.are_in_line(left, right);
                let period = |operand: &Operand| operand.figure().map(|id| slot(self.scene.figure(id).period));
                // Copies of one figure are not two things.
                let is_copy = self.scene.index.is_whole()
                    && left.value == right.value
                    && (!self.are_in_line(left, right) || period(left) == period(right));
                if a != b
                    && is_likely
                    && !is_copy
                    && (is_arithmetic || !left.figures.is_empty() || !right.figures.is_empty())
                {
                    self.build_pair(a, b);
                }
            }
        }
    }

    fn are_in_line(&self, a: &Operand, b: &Operand) -> bool {
        a.figure().zip(b.figure()).is_some_and(|(a, b)| self.scene.figure(a).is_same_thing(self.scene.figure(b)))
    }

    fn build_pair(&mut self, a: usize, b: usize) {
        let question = &self.scene.question;
        let (left, right) = (self.operands[a].calc.clone(), self.operands[b].calc.clone());
        let both = |operator| Calc::arithmetic(operator, left.clone(), right.clone());
        let has_number = self.operands[a].figures.is_empty() || self.operands[b].figures.is_empty();
        let in_line = self.are_in_line(&self.operands[a], &self.operands[b]);
        let index = self.scene.index;
        if index.is_whole() && !has_number && left.is_rate(index) != right.is_rate(index) {
            // A rate only goes with an amount as its factor.
            if a < b {
                self.add(Form::Product, 0, &[a, b], both(Multiply));
            }
            return;
        }
        self.add_aligned(Form::Difference, a, b, &|left, right| Calc::arithmetic(Subtract, left, right));
        self.add_aligned(Form::Quotient, a, b, &|left, right| {
            quotient(question.has_any(&[Cue::Percent, Cue::Share, Cue::Margin]), left, right)
        });
        if a < b {
            if !is_addend(&left, &right) && !is_addend(&right, &left) {
                self.add_aligned(Form::Sum, a, b, &|left, right| Calc::arithmetic(Add, left, right));
            }
            if !in_line {
                self.add(Form::Product, 0, &[a, b], both(Multiply));
                let factor = question.unit().map(|unit| self.scale(a) * self.scale(b) / unit);
                if let Some(factor) = factor.filter(|factor| *factor != 1.0) {
                    self.add(Form::Product, 1, &[a, b], Calc::Scaled(both(Multiply).into(), factor));
                }
            }
            if question.has(Cue::Mean) && !has_number {
                self.add(Form::Mean, 0, &[a, b], Calc::Mean([left.clone(), right.clone()].into()));
            }
        }
        if question.asks_yes_or_no() {
            self.add(Form::Exceeds, 0, &[a, b], Calc::Greater(left.clone().into(), right.clone().into()));
        }
        if has_number {
            return;
        }
        let balance = self.operands[b].figure().filter(|id| self.scene.figure(*id).period.months.is_none() && !in_line);
        if let Some(before) = balance.filter(|_| question.has(Cue::Mean)).and_then(|id| self.scene.index.preceding(id))
        {
            let mean = Calc::Mean([right.clone(), Calc::Figure(before)].into());
            self.add(Form::OverMean, 0, &[a, b], quotient(question.has(Cue::Percent), left.clone(), mean));
        }
        self.add_aligned(Form::Growth, a, b, &|to, from| Calc::growth(from, to));
        if question.has_any(&[Cue::Down, Cue::Least]) || in_line {
            self.add(Form::Decline, 0, &[a, b], Calc::Share(both(Subtract).into(), left.clone().into()));
        }
        if question.has_any(&[Cue::Percent, Cue::Share]) && !in_line {
            self.add(Form::PartOfSum, 0, &[a, b], Calc::Share(left.clone().into(), both(Add).into()));
        }
        if in_line {
            self.build_compound(a, b);
        } else {
            self.build_growth_pair(a, b);
        }
    }

    fn build_compound(&mut self, a: usize, b: usize) {
        let year = |at: usize| self.scene.figure(self.operands[at].figures[0]).period.year;
        let years = year(a).zip(year(b)).map_or(0, |(to, from)| to - from);
        if years > 1 && self.scene.question.has(Cue::Compound) {
            let (to, from) = (self.operands[a].calc.clone(), self.operands[b].calc.clone());
            self.add(Form::Compound, 0, &[a, b], Calc::Compound(from.into(), to.into(), years.into()));
        }
    }

    /// Compares how two things have grown.
    fn build_growth_pair(&mut self, a: usize, b: usize) {
        let question = &self.scene.question;
        let since = |at: usize, start: &dyn Fn(FigureId) -> Option<FigureId>| {
            let operand = &self.operands[at];
            match operand.figure() {
                Some(figure) => Some(Calc::growth(Calc::Figure(start(figure)?), operand.calc.clone())),
                None => matches!(operand.calc, Calc::Growth(..)).then(|| operand.calc.clone()),
            }
        };
        let both = |start: &dyn Fn(FigureId) -> Option<FigureId>| since(a, start).zip(since(b, start));
        let has_figure = self.operands[a].figure().or(self.operands[b].figure()).is_some();
        let returns = both(&|figure| self.index_start(figure)).filter(|_| has_figure);
        let growths =
            both(&|figure| self.scene.index.baseline(figure)).filter(|_| has_figure && question.has(Cue::Growth));
        if let Some((left, right)) = returns {
            self.add(Form::ReturnGap, 0, &[a, b], Calc::arithmetic(Subtract, left, right));
        } else if let Some((left, right)) = growths {
            if question.asks_yes_or_no() {
                self.add(Form::OutGrows, 0, &[a, b], Calc::Greater(left.into(), right.into()));
            } else {
                self.add(Form::GrowthGap, 0, &[a, b], Calc::arithmetic(Subtract, left, right));
            }
        }
    }

    /// The multiple that an operand is printed in, going by its first figure.
    pub(super) fn scale(&self, at: usize) -> f64 {
        let operand = &self.operands[at];
        let scale = operand.figures.first().map_or(1.0, |figure| self.scene.figure(*figure).scale);
        match &operand.calc {
            Calc::Scaled(_, factor) => scale / factor,
            Calc::Arithmetic(Multiply, _, by) if matches!(**by, Calc::Number(_)) => 1.0,
            Calc::Share(..) | Calc::Growth(..) | Calc::Arithmetic(Divide, ..) => 1.0,
            _ => scale,
        }
    }

    /// Adds a calculation, and where its operands are printed in different multiples, the same in the smaller one.
    fn add_aligned(&mut self, form: Form, a: usize, b: usize, build: &dyn Fn(Calc, Calc) -> Calc) {
        let calc = |at: usize| self.operands[at].calc.clone();
        let (plain, smaller) = (build(calc(a), calc(b)), self.scale(a).min(self.scale(b)));
        let is_amount =
            |at: usize| self.operands[at].figures.first().is_some_and(|id| !self.scene.figure(*id).is_percent());
        if self.scale(a) != self.scale(b) && is_amount(a) && is_amount(b) {
            let scaled = |at| {
                if self.scale(at) > smaller {
                    Calc::Scaled(calc(at).into(), self.scale(at) / smaller)
                } else {
                    calc(at)
                }
            };
            let (calc, operands) = (build(scaled(a), scaled(b)), vec![a, b]);
            self.push(Candidate {
                calc,
                form,
                variant: 0,
                is_unsigned: false,
                is_aligned: true,
                operands,
                set: None,
                value: 0.0,
            });
        }
        self.add(form, 0, &[a, b], plain);
    }

    pub(super) fn build_triples(&mut self) {
        let question = &self.scene.question;
        if !question.has_any(&[Cue::Percent, Cue::Share, Cue::Ratio]) {
            return;
        }
        let is_best = |at: &usize| self.operands[*at].figure().is_some();
        let best: Vec<usize> = (0..self.operands.len()).filter(is_best).take(TRIPLE_RANKS).collect();
        for &a in &best {
            for &b in best.iter().filter(|b| **b != a) {
                for &c in best.iter().filter(|c| **c != a && **c != b) {
                    let [x, y, z] = [a, b, c].map(|at| self.operands[at].calc.clone());
                    let difference = Calc::arithmetic(Subtract, x.clone(), y.clone());
                    if a < b {
                        let sum = Calc::arithmetic(Add, x, y);
                        self.add(Form::ShareOfSum, 0, &[a, b, c], Calc::Share(sum.into(), z.clone().into()));
                    }
                    if self.are_in_line(&self.operands[a], &self.operands[b]) {
                        self.add(Form::OverDifference, 0, &[a, b, c], Calc::Share(z.into(), difference.into()));
                    } else if self.operands[a].value > self.operands[b].value {
                        self.add(Form::ShareOfDifference, 0, &[a, b, c], Calc::Share(difference.into(), z.into()));
                    }
                }
            }
        }
    }
}

/// Whether a sum already counts a part.
fn is_addend(sum: &Calc, part: &Calc) -> bool {
    matches!(sum, Calc::Arithmetic(Add, a, b) if [a, b].iter().any(|it| ***it == *part || is_addend(it, part)))
}

fn spreads_over_time(question: &Question) -> bool {
    question.says(&["quarterly", "monthly", "yearly", "annual"])
        || question.says(&["per"]) && question.says(&["year", "quarter", "month"])
}

pub(super) fn quotient(is_share: bool, part: Calc, whole: Calc) -> Calc {
    if is_share { Calc::Share(part.into(), whole.into()) } else { Calc::arithmetic(Divide, part, whole) }
}
