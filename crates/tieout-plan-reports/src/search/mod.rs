//! Builds the calculations that a question could mean, over retrieved figures and earlier answers.

mod edits;
mod features;
mod forms;
mod pairs;
mod sets;
mod spelled;

use tieout_lang::NumberMention;

use crate::question::{Cue, Mask, mask_of};
use crate::scene::Scene;
use crate::{Calc, FigureId, Units};
use sets::Set;
pub use sets::labels;

const MOST_EARLIER_ANSWERS: usize = 4;
const MOST_NUMBERS: usize = 3;
const PIECE_RANK: usize = 4;

/// How far down the retrieved figures a search goes.
#[derive(Debug, Clone, Copy)]
pub(crate) struct Breadth {
    pub figures: usize,
    /// Two operands are combined if the product of their ranks is at most this.
    pub pairs: usize,
}

impl Breadth {
    pub const USUAL: Breadth = Breadth { figures: 9, pairs: 18 };
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Source {
    /// A position in the scene's links.
    Link(usize),
    /// An earlier answer, by its age.
    Past(usize),
    /// The last answer, a year earlier.
    YearBefore,
    /// The sum of the last few answers.
    Together,
    /// A position in the question's numbers.
    Number(usize),
}

#[derive(Debug, Clone)]
pub(crate) struct Operand {
    pub calc: Calc,
    pub source: Source,
    pub figures: Vec<FigureId>,
    pub value: f64,
    /// From 1 for the likeliest.
    pub rank: usize,
    /// The question's words that it explains: by its own labels, by anything around it, and by its period.
    pub own: Mask,
    pub all: Mask,
    pub times: Mask,
}

impl Operand {
    fn figure(&self) -> Option<FigureId> {
        if let Source::Link(_) = self.source { self.figures.first().copied() } else { None }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Form {
    Lookup,
    Sum,
    Difference,
    Product,
    Quotient,
    Growth,
    /// The fall as a share of the start, as a positive number.
    Decline,
    Mean,
    PartOfSum,
    Compound,
    /// The difference between the growth of two things.
    GrowthGap,
    /// The same, for two things indexed to 100.
    ReturnGap,
    Return,
    Gain,
    Rescale,
    PerHundred,
    LessOne,
    FromOne,
    Negate,
    PerPart,
    ShareOfSum,
    ShareOfDifference,
    OverDifference,
    /// A share of a total or of revenue, which the question need not name.
    OfWhole,
    OfRevenue,
    /// One operand against itself in the period before.
    Trend,
    /// Three or more operands, joined as the question spells out.
    Spelled,
    /// A flow over the mean of a balance and the one before it.
    OverMean,
    /// Raised or lowered by a percentage.
    Shifted,
    Exceeds,
    OutGrows,
    IsPositive,
    IsNegative,
    SetSum,
    SetMean,
    SetExtreme,
    /// The highest less the lowest.
    SetRange,
    Series,
    Best,
    /// An earlier calculation for another period, row or part.
    OtherPeriod,
    OtherRow,
    OtherPart,
    OtherEnd,
    /// A ranking, mean or list made from the last answer.
    OverParts,
    /// The difference behind an earlier comparison.
    Lead,
}

impl Form {
    fn is_edit(self) -> bool {
        self as usize >= Form::OtherPeriod as usize
    }
}

#[derive(Debug, Clone)]
pub(crate) struct Candidate {
    pub calc: Calc,
    pub form: Form,
    /// Which of the form's variants it is.
    pub variant: usize,
    pub is_unsigned: bool,
    pub is_aligned: bool,
    pub operands: Vec<usize>,
    /// A position in the search's sets.
    pub set: Option<usize>,
    pub value: f64,
}

pub(crate) struct Search<'a> {
    pub scene: &'a Scene<'a>,
    /// For each link, the logarithm of its chance by the retriever.
    pub chances: &'a [f32],
    pub operands: Vec<Operand>,
    pub candidates: Vec<Candidate>,
    sets: Vec<Set>,
    breadth: Breadth,
}

impl<'a> Search<'a> {
    pub fn new(scene: &'a Scene<'a>, chances: &'a [f32], breadth: Breadth) -> Search<'a> {
        let (operands, candidates, sets) = Default::default();
        let mut search = Search { scene, chances, operands, candidates, sets, breadth };
        search.take_figures();
        search.take_answers();
        search.take_numbers();
        search.build_singles();
        search.build_pairs();
        search.build_triples();
        search.build_spelled();
        search.build_sets();
        search.build_edits();
        search
    }

    /// Leaves only the candidates that compute something.
    pub fn drop_lookups(&mut self) {
        self.candidates.retain(|candidate| candidate.calc.as_figure().is_none());
    }

    fn take_figures(&mut self) {
        let scene = self.scene;
        let mut order: Vec<usize> = (0..scene.links.len()).filter(|at| self.chances[*at].is_finite()).collect();
        order.sort_by(|a, b| self.chances[*b].total_cmp(&self.chances[*a]));
        for &at in &order {
            let figure = scene.figure(scene.links[at].id);
            let is_copy = |other: &&Operand| {
                other.value == figure.value && scene.figure(other.figures[0]).period.year == figure.period.year
            };
            if self.operands.len() < self.breadth.figures && self.operands.iter().filter(is_copy).count() < 2 {
                self.take_figure(scene.links[at].id, self.operands.len() + 1);
            }
        }
        for id in self.one_for_each_piece() {
            self.take_figure(id, PIECE_RANK);
        }
        let best: Vec<FigureId> = self.operands.iter().take(2).filter_map(Operand::figure).collect();
        for figure in best.into_iter().flat_map(|id| [scene.index.preceding(id), scene.index.year_before(id)]).flatten()
        {
            self.take_figure(figure, self.breadth.figures);
        }
        for (age, past) in scene.past.iter().enumerate() {
            let is_recent = age < 2 && past.figures.len() <= 3;
            if is_recent || past.calc.as_figure().is_some() && !past.is_used {
                past.figures.iter().for_each(|figure| self.take_figure(*figure, 3 + age));
            }
        }
    }

    /// The likeliest figure for each thing that the question names.
    fn one_for_each_piece(&self) -> Vec<FigureId> {
        let scene = self.scene;
        let best = |piece: &Mask| {
            let merit = |at: &usize| {
                let link = &scene.links[*at];
                let is_meant = link.is_meant && link.named & piece != 0;
                self.chances[*at]
                    + 8.0 * scene.share(link.own & piece) / scene.share(*piece)
                    + 3.0 * f32::from(is_meant)
            };
            let fitting =
                (0..scene.links.len()).filter(|at| scene.links[*at].own & piece != 0 && self.chances[*at].is_finite());
            fitting.max_by(|a, b| merit(a).total_cmp(&merit(b))).map(|at| scene.links[at].id)
        };
        let mut figures = Vec::new();
        for id in
            scene.pieces.iter().take(5).filter(|_| scene.pieces.len() > 1 || scene.index.is_whole()).filter_map(best)
        {
            if !figures.contains(&id) {
                figures.push(id);
            }
        }
        figures
    }

    /// The latest answers that were single figures, in the order given.
    fn last_figures(&self, count: usize) -> Option<Vec<FigureId>> {
        self.scene.past.get(..count)?.iter().rev().map(|past| past.calc.as_figure()).collect()
    }

    fn take_figure(&mut self, id: FigureId, rank: usize) {
        if let Some(known) = self.operands.iter_mut().find(|operand| operand.figure() == Some(id)) {
            known.rank = known.rank.min(rank);
        } else if let Some(at) = self.scene.links.iter().position(|link| link.id == id) {
            self.take(self.meant(Calc::Figure(id)), Source::Link(at), rank);
        }
    }

    fn take_answers(&mut self) {
        let is_computed = |calc: &Calc| calc.as_figure().is_none() && !matches!(calc, Calc::Greater(..));
        let computed = self.scene.past.iter().enumerate().filter(|(_, past)| is_computed(&past.calc));
        for (age, past) in computed.take(MOST_EARLIER_ANSWERS) {
            if self.operands.iter().all(|operand| operand.calc != past.calc) {
                self.take(past.calc.clone(), Source::Past(age), if past.is_used { 3 + age } else { 1 + age / 2 });
            }
        }
        let question = &self.scene.question;
        if question.has(Cue::Sum) && question.has_any(&[Cue::Percent, Cue::Share]) {
            let together = self.last_figures(if question.says(&["three"]) { 3 } else { 2 });
            if let Some(sum) = together.and_then(|figures| Calc::sum(figures.into_iter().map(Calc::Figure))) {
                self.take(self.meant(sum), Source::Together, 2);
            }
        }
        let cues = [Cue::Back, Cue::YearOnYear, Cue::Change, Cue::Growth, Cue::Up, Cue::Down, Cue::Points];
        let compares = self.scene.question.has_any(&cues) || self.scene.question.asks_yes_or_no();
        if let Some(past) = self.scene.past.first().filter(|past| is_computed(&past.calc) && compares)
            && let Some(calc) = past.calc.with_figures(&|id| self.scene.index.baseline(id).map(Calc::Figure))
            && self.operands.iter().all(|operand| operand.calc != calc)
        {
            self.take(calc, Source::YearBefore, self.breadth.pairs);
        }
    }

    /// The labels of single pages keep or drop signs at will, so there the ranker chooses.
    fn meant(&self, calc: Calc) -> Calc {
        if self.scene.index.is_whole() { calc.as_meant(self.scene.index) } else { calc }
    }

    fn take_numbers(&mut self) {
        let (question, is_whole) = (&self.scene.question, self.scene.index.is_whole());
        let text = |at: usize| question.tokens.get(at).map_or("", |token| token.text.as_str());
        // "The three years" and "the other one" count things; they are not amounts.
        let is_amount = |(_, number): &(usize, &NumberMention)| {
            let is_spelled = question.tokens[number.span.start].is_word() && number.span.len() == 1;
            let is_span = ["years", "quarters", "months", "segments"].contains(&text(number.span.end));
            ["by", "times"].contains(&text(number.span.start.wrapping_sub(1)))
                || if is_span { !is_whole } else { !is_spelled }
        };
        for (at, number) in question.numbers.iter().enumerate().filter(is_amount).take(MOST_NUMBERS) {
            let plain = Calc::Number(if number.percent { number.value / 100.0 } else { number.value });
            let calc = if number.scale > 1.0 { Calc::Scaled(plain.into(), 1.0 / number.scale) } else { plain };
            self.take(calc, Source::Number(at), 5);
        }
    }

    fn take(&mut self, calc: Calc, source: Source, rank: usize) {
        let Some(value) = calc.value(self.scene.index, Units::Base) else { return };
        let figures = calc.figures();
        let (mut own, mut all, times) = self.explained(&figures);
        if let Source::Number(at) = source {
            own = mask_of(self.scene.question.numbers[at].span.clone());
            all = own;
        }
        self.operands.push(Operand { calc, source, figures, value, rank, own, all, times });
    }

    /// The question's words that some figures explain: by their labels, by their surroundings and by their periods.
    pub fn explained(&self, figures: &[FigureId]) -> (Mask, Mask, Mask) {
        let links = figures.iter().filter_map(|figure| self.scene.link_of(*figure));
        links.fold((0, 0, 0), |(own, all, times), link| (own | link.own, all | link.all, times | link.fit.mask))
    }

    /// Adds a candidate, and the same over the sizes of its figures if some are negative.
    fn add(&mut self, form: Form, variant: usize, operands: &[usize], calc: Calc) {
        let (is_unsigned, is_aligned, operands) = (false, false, operands.to_vec());
        self.push(Candidate { calc, form, variant, is_unsigned, is_aligned, operands, set: None, value: 0.0 });
    }

    fn push(&mut self, mut candidate: Candidate) {
        let index = self.scene.index;
        if candidate.set.is_some() || candidate.form.is_edit() || candidate.operands.len() == 1 {
            candidate.calc = self.meant(candidate.calc);
        }
        let value = |calc: &Calc| if let Calc::Series(_) = calc { Some(0.0) } else { calc.value(index, Units::Base) };
        let Some(signed) = value(&candidate.calc) else { return };
        let is_negative = |at: &usize| self.operands[*at].value < 0.0 && self.operands[*at].figure().is_some();
        if candidate.operands.iter().any(is_negative) && !candidate.form.is_edit() {
            let calc = candidate.calc.unsigned(index);
            if let Some(value) = value(&calc).filter(|value| *value != signed || matches!(calc, Calc::Series(_))) {
                self.candidates.push(Candidate { calc, value, is_unsigned: true, ..candidate.clone() });
            }
        }
        self.candidates.push(Candidate { value: signed, ..candidate });
    }
}
