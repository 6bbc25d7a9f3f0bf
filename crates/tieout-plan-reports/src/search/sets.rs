//! Sets of like figures, and the sums, rankings and breakdowns over them.

use tieout_core::program::{Operator, Order};

use super::{Candidate, Form, Search};
use crate::index::{moment, quarter, slot};
use crate::periods::period_words;
use crate::question::Cue;
use crate::{Calc, Field, Figure, FigureId, Index};

const ANCHORS: usize = 4;
const LARGEST_SET: usize = 60;
/// Rows that sit among segments without being one.
const NOT_PARTS: [&str; 4] = ["total", "consolid", "elimin", "subtot"];
const NOT_SEGMENTS: [&str; 5] = ["corpor", "unalloc", "reconcil", "intersegment", "interseg"];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Grouping {
    /// One thing in every period, in the periods from the first named to the last, or in the latest few.
    Periods,
    NamedPeriods,
    LatestPeriods,
    /// The rows between two totals, or all the rows of a column.
    Block,
    Column,
    /// The rows from one figure to another.
    Run,
    /// One row across the columns, or under every heading of its table.
    Across,
    Sections,
    /// The likeliest figures, wherever they stand.
    Picked,
    /// A figure for each thing that the question names.
    Named,
    /// The figures of one earlier answer, or the last few answers.
    Earlier,
    Answers,
}

#[derive(Debug, Clone)]
pub(super) struct Set {
    pub grouping: Grouping,
    pub members: Vec<FigureId>,
    pub anchor: usize,
}

impl Search<'_> {
    pub(super) fn build_sets(&mut self) {
        let anchors: Vec<(usize, FigureId)> =
            self.operands.iter().enumerate().filter_map(|(at, operand)| Some((at, operand.figure()?))).collect();
        if let Some(past) = self.scene.past.iter().find(|past| past.whole.parts().len() > 1) {
            let members: Vec<FigureId> = match &past.whole {
                Calc::Series(parts) | Calc::Best(_, parts) => parts.iter().map(|(_, calc)| calc.figures()[0]).collect(),
                whole => whole.figures(),
            };
            if let Some((anchor, _)) = anchors.iter().find(|(_, id)| members.contains(id)).or(anchors.first()) {
                self.offer(Grouping::Earlier, *anchor, members);
            }
        }
        let mut groups = vec![(Grouping::Named, self.one_for_each_piece())];
        groups.extend((2..5).filter_map(|count| Some((Grouping::Answers, self.last_figures(count)?))));
        for (grouping, members) in groups {
            if let Some((anchor, _)) = anchors.iter().find(|(_, id)| members.contains(id)) {
                self.offer(grouping, *anchor, members);
            }
        }
        let question = &self.scene.question;
        let seeks_parts = self.scene.index.is_whole()
            && question.has_any(&[Cue::Which, Cue::Breakdown, Cue::Segment, Cue::Most, Cue::Least]);
        for &(anchor, id) in anchors.iter().take(if seeks_parts { anchors.len() } else { ANCHORS }) {
            let index = self.scene.index;
            self.offer_periods(anchor, id, index.line(id).to_vec());
            let mut everywhere: Vec<FigureId> = index.everywhere(id).collect();
            everywhere.sort_by_key(|other| slot(index.figures[*other].period));
            everywhere.dedup_by_key(|other| slot(index.figures[*other].period));
            if everywhere.len() > index.line(id).len() {
                self.offer_periods(anchor, id, everywhere);
            }
            self.offer_neighbours(anchor, id);
        }
        let best = &anchors[..anchors.len().min(5)];
        for (place, &(anchor, a)) in best.iter().enumerate() {
            for (next, &(_, b)) in best.iter().enumerate().skip(place + 1) {
                self.offer(Grouping::Picked, anchor, vec![a, b]);
                best[next + 1..].iter().for_each(|(_, c)| self.offer(Grouping::Picked, anchor, vec![a, b, *c]));
                self.offer(Grouping::Run, anchor, run(self.scene.index, a, b));
            }
        }
        (0..self.sets.len()).for_each(|set| self.build_over(set));
    }

    fn offer(&mut self, grouping: Grouping, anchor: usize, members: Vec<FigureId>) {
        let is_same =
            |set: &Set| set.members.len() == members.len() && members.iter().all(|id| set.members.contains(id));
        if (2..=LARGEST_SET).contains(&members.len()) && !self.sets.iter().any(is_same) {
            self.sets.push(Set { grouping, members, anchor });
        }
    }

    fn offer_periods(&mut self, anchor: usize, id: FigureId, mut line: Vec<FigureId>) {
        let scene = self.scene;
        let period = |id: &FigureId| scene.figure(*id).period;

        line.retain(|other| period(other).months == period(&id).months);
        line.sort_by_key(|other| moment(period(other)));
        if let (Some(first), Some(last)) = (scene.wanted.years.first(), scene.wanted.years.last()) {
            let is_named = |id: &FigureId| period(id).year.is_some_and(|year| (*first..=*last).contains(&year));
            let is_aligned = |id: &FigureId| scene.wanted.fit(scene.index, scene.figure(*id)).is_aligned();
            self.offer(
                Grouping::NamedPeriods,
                anchor,
                line.iter().copied().filter(is_named).filter(is_aligned).collect(),
            );
            self.offer(Grouping::NamedPeriods, anchor, line.iter().copied().filter(is_named).collect());
        }
        self.offer(Grouping::Periods, anchor, line.clone());
        for count in scene.question.numbers.iter().map(|number| number.value as usize) {
            self.offer(Grouping::LatestPeriods, anchor, line[line.len().saturating_sub(count)..].to_vec());
        }
    }

    fn offer_neighbours(&mut self, anchor: usize, id: FigureId) {
        let (index, figure) = (self.scene.index, self.scene.figure(id));
        let Some(table) = figure.table() else { return };
        let is_alike = |other: &Figure| {
            (other.period.year, other.period.months, quarter(other.period))
                == (figure.period.year, figure.period.months, quarter(figure.period))
                && other.is_percent() == figure.is_percent()
                && other.formula.is_some() == figure.formula.is_some()
        };
        let alike = || index.tables[table].iter().copied().filter(|other| is_alike(&index.figures[*other]));
        let agrees = |other: &FigureId, field| index.agree(figure, &index.figures[*other], field);
        let column: Vec<FigureId> = alike().filter(|other| agrees(other, Field::Header)).collect();
        let section: Vec<FigureId> = column.iter().copied().filter(|other| agrees(other, Field::Section)).collect();
        let block = section.split_inclusive(|other| index.figures[*other].is_total).find(|block| block.contains(&id));
        let same_row = |other: &FigureId| agrees(other, Field::Item) && agrees(other, Field::Section);
        let is_same_measure = |other: &FigureId| {
            let other = &index.figures[*other];
            other.named_in == Some(Field::Item) && (other.named_in, other.measure) == (figure.named_in, figure.measure)
        };
        let sets = [
            (Grouping::Block, Field::Item, block.unwrap_or_default().to_vec()),
            (Grouping::Across, Field::Header, alike().filter(same_row).collect()),
            (
                Grouping::Sections,
                Field::Section,
                column.iter().copied().filter(|other| agrees(other, Field::Item) || is_same_measure(other)).collect(),
            ),
            (Grouping::Column, Field::Item, column),
        ];
        for (grouping, field, mut members) in sets {
            let is_whole = |other: &Figure| other.is_main && !figure.is_main && other.measure == figure.measure;
            members.retain(|member| self.is_part(&index.figures[*member], field) && !is_whole(&index.figures[*member]));
            self.offer(grouping, anchor, members);
        }
    }

    /// Whether a figure is one of the parts that `field` names, and not their total.
    fn is_part(&self, figure: &Figure, field: Field) -> bool {
        let index = self.scene.index;
        let mut stems = index.phrase(figure, field).major().map(|word| index.lexicon.word(word).stem.as_str());
        let wants_segments = self.scene.question.has(Cue::Segment);
        let is_total = field == Field::Item && figure.is_total || field == Field::Section && figure.is_main;
        let is_empty = wants_segments && figure.value == 0.0;
        !is_total
            && !is_empty
            && !stems.any(|stem| NOT_PARTS.contains(&stem) || wants_segments && NOT_SEGMENTS.contains(&stem))
    }

    fn build_over(&mut self, set: usize) {
        let (index, question) = (self.scene.index, &self.scene.question);
        let Set { members, grouping, .. } = self.sets[set].clone();
        let figures = || members.iter().map(|id| Calc::Figure(*id));
        let is_picked = matches!(grouping, Grouping::Picked | Grouping::Run);
        if members.len() > 2 {
            Calc::sum(figures()).into_iter().for_each(|sum| self.add_over(set, Form::SetSum, 0, sum));
            if question.has(Cue::Mean) {
                self.add_over(set, Form::SetMean, 0, Calc::Mean(figures().collect()));
            }
        }
        let [first, last] = [members[0], members[members.len() - 1]];
        let years =
            index.figures[last].period.year.zip(index.figures[first].period.year).map_or(0, |(to, from)| to - from);
        if question.has(Cue::Compound) && years > 1 && index.figures[first].is_same_thing(&index.figures[last]) {
            self.add_over(
                set,
                Form::Compound,
                1,
                Calc::Compound(Calc::Figure(first).into(), Calc::Figure(last).into(), years.into()),
            );
        }
        let orders = [(Cue::Most, Order::Descending), (Cue::Least, Order::Ascending)];
        if !is_picked && members.iter().all(|id| index.figures[*id].formula.is_none()) {
            for (_, order) in orders.into_iter().filter(|(cue, _)| question.has(*cue)) {
                self.add_over(set, Form::SetExtreme, 0, Calc::Extreme(order, figures().collect()));
            }
            if members.len() > 2 && question.says(&["range"]) {
                let [highest, lowest] = orders.map(|(_, order)| Calc::Extreme(order, figures().collect()));
                self.add_over(set, Form::SetRange, 0, Calc::arithmetic(Operator::Subtract, highest, lowest));
            }
        }
        let ranked_before = self.scene.past.first().is_some_and(|past| matches!(past.whole, Calc::Best(..)));
        let ranks = question.has(Cue::Which)
            || grouping == Grouping::Earlier && ranked_before && question.content == 0
            || question.has_any(&[Cue::Most, Cue::Least]) && !question.asks_yes_or_no();
        let lists = question.has(Cue::Breakdown)
            || question.has(Cue::Segment) && !ranks
            || question.says(&["and", "years", "quarters"]) && !is_picked;
        let Some(labels) = labels(index, &members).filter(|_| (ranks || lists) && grouping != Grouping::Run) else {
            return;
        };
        let moves = question.has_any(&[Cue::Growth, Cue::Up, Cue::Down, Cue::Change]) || grouping == Grouping::Earlier;
        let is_relative = question.has_any(&[Cue::Percent, Cue::Share, Cue::Margin]) && index.is_whole();
        for measure in (0..4).filter(|measure| [true, moves, moves, is_relative][*measure]) {
            let Some(parts) = labelled(index, &members, &labels, measure) else { continue };
            if lists {
                self.add_over(set, Form::Series, measure, Calc::Series(parts.clone().into()));
            }
            for (way, (_, order)) in orders.into_iter().enumerate().filter(|_| ranks) {
                self.add_over(set, Form::Best, measure * 2 + way, Calc::Best(order, parts.clone().into()));
            }
        }
    }

    fn add_over(&mut self, set: usize, form: Form, variant: usize, calc: Calc) {
        let operands = vec![self.sets[set].anchor];
        self.push(Candidate {
            calc,
            form,
            variant,
            is_unsigned: false,
            is_aligned: false,
            operands,
            set: Some(set),
            value: 0.0,
        });
    }
}

/// The rows of a column from one figure to another.
fn run(index: &Index, a: FigureId, b: FigureId) -> Vec<FigureId> {
    let first = &index.figures[a];
    let is_between = |id: &FigureId| (a.min(b)..=a.max(b)).contains(id) && index.figures[*id].shares_column(first);
    match first.table().filter(|_| first.shares_column(&index.figures[b])) {
        Some(table) => index.tables[table].iter().copied().filter(is_between).collect(),
        None => Vec::new(),
    }
}

/// Each member beside its label: its value (0), its growth on the year before (1), its change (2) or its share of
/// revenue (3).
fn labelled(index: &Index, members: &[FigureId], labels: &[String], measure: usize) -> Option<Vec<(String, Calc)>> {
    let calc = |id: FigureId| {
        let before = || index.baseline(id).map(Calc::Figure);
        match measure {
            0 => Some(Calc::Figure(id)),
            1 => Some(Calc::growth(before()?, Calc::Figure(id))),
            2 => Some(Calc::arithmetic(Operator::Subtract, Calc::Figure(id), before()?)),
            _ => Some(Calc::Share(Calc::Figure(id).into(), Calc::Figure(index.revenue_of(id)?).into())),
        }
    };
    let has_value = |calc: &Calc| calc.value(index, crate::Units::Base).is_some();
    let part = |(id, label): (&FigureId, &String)| Some((label.clone(), calc(*id).filter(has_value)?));
    let parts: Vec<(String, Calc)> = members.iter().zip(labels).filter_map(part).collect();
    (parts.len() > 1 && parts.len() + 1 >= members.len()).then_some(parts)
}

/// What tells the members apart, if one field or their periods do.
pub fn labels(index: &Index, members: &[FigureId]) -> Option<Vec<String>> {
    let figures = || members.iter().map(|id| &index.figures[*id]);
    let distinct = |labels: Vec<String>| {
        let is_new = |at: usize| !labels[at].is_empty() && !labels[..at].contains(&labels[at]);
        (0..labels.len()).all(is_new).then_some(labels)
    };
    let first = figures().next()?;
    let by_field = |field: Field| {
        let varies = figures().any(|figure| !index.agree(first, figure, field));
        varies.then(|| distinct(figures().map(|figure| plain_label(index.text(figure, field))).collect()))?
    };
    let by_year = || {
        distinct(figures().map(|figure| figure.period.year.map(|year| year.to_string()).unwrap_or_default()).collect())
    };
    let by_period = || distinct(figures().map(|figure| period_words(figure.period)).collect());
    Field::ALL[..4].iter().find_map(|field| by_field(*field)).or_else(by_year).or_else(by_period)
}

/// A label without its footnote marks, trailing year or colon, or the period that heads it.
fn plain_label(text: &str) -> String {
    let is_mark = |word: &&str| {
        let is_year = word.len() == 4 && word.parse::<u16>().is_ok_and(|year| (1950..2100).contains(&year));
        is_year || word.starts_with('(') && word.len() <= 3 || ["[Member]", "|"].contains(word)
    };
    let mut words: Vec<&str> = text.split_whitespace().collect();
    while words.len() > 1 && words.last().is_some_and(is_mark) {
        words.pop();
    }
    if let Some(year) = words.iter().position(|word| word.len() == 4 && is_mark(word)).filter(|at| at + 1 < words.len())
    {
        words.drain(..=year);
    }
    let label = words.join(" ");
    label.trim_end_matches(':').trim_end_matches(" segment").trim_end_matches(" Segment").to_string()
}
