//! Frames that compute with earlier answers.

use std::sync::Arc;

use tieout_core::program::Aggregate;
use tieout_lang::rank::Key;

use super::Builder;
use super::combinations::{is_ordered, name};
use super::metrics::Metrics;
use crate::frame::{By, Combination, Filter, Frame, Metric, Pick, Show, opposite};
use crate::memory::Earlier;
use crate::proof::{Part, Pool, Proof};
use crate::question::{Concept, mask};

impl Builder<'_> {
    /// An earlier turn as a frame of one number: its answer, or the number behind the label that it gave.
    pub(super) fn number_of(&self, earlier: &Earlier) -> Option<Frame> {
        let is_number = earlier.value.as_ref().is_some_and(|value| value.as_number().is_some());
        let Some(frame) = &earlier.frame else {
            let metric = Metric::Earlier(earlier.turn, earlier.value.clone().filter(|_| is_number)?);
            return Some(Frame::whole(0, Vec::new(), Arc::new(metric)));
        };
        let alone = |frame: Arc<Frame>| Frame::whole(frame.view, Vec::new(), Arc::new(Metric::Single(frame)));
        let shows_measure = |field: &crate::frame::Field| field.col().is_none_or(|col| self.schema.is_measure(col));
        match (&frame.by, &frame.pick, frame.show.labels()) {
            (By::Whole, ..) => (is_number && frame.show == Show::Metric).then(|| (**frame).clone()),
            (By::Row, Pick::All, [field]) if is_number => {
                Some(Frame::whole(frame.view, frame.filters.clone(), Metric::of(Aggregate::Sum, *field)))
            }
            (_, _, labels) if is_number && labels.iter().all(shows_measure) => Some(alone(frame.clone())),
            (_, Pick::Top { .. }, _)
                if earlier.rows == 1 && frame.metric.as_ref()?.field().is_none_or(|f| self.schema.is_numeric(f)) =>
            {
                Some(alone(Arc::new(Frame { show: Show::Metric, ..(**frame).clone() })))
            }
            _ => None,
        }
    }

    /// The last answer as a metric, where keeping the last metric and filters would not give it.
    pub(super) fn earlier_values(&self) -> Metrics {
        let mut pool = Pool::default();
        if let Some(frame) = self.context.earlier.first().and_then(|earlier| self.number_of(earlier))
            && let Some(metric) =
                frame.metric.filter(|metric| matches!(**metric, Metric::Single(_) | Metric::Earlier(..)))
        {
            pool.add(metric, self.implied("earlier value", 0.1));
        }
        pool
    }

    pub(super) fn sequels(&self, frames: &Pool<Frame>) -> Pool<Frame> {
        let numbers: Vec<Frame> =
            self.context.earlier.iter().filter_map(|earlier| self.number_of(earlier)).take(4).collect();
        let mut pool = Pool::default();
        let Some(last) = numbers.first() else { return pool };
        let mut operations = self.operations();
        self.cued("mean of answers", Concept::Mean).take(1).for_each(|cue| operations.add(Combination::Mean, cue));
        let referring = self
            .question
            .cues(Concept::Refer)
            .chain(self.question.cues(Concept::Both))
            .fold(0, |all, cue| all | cue.tokens);
        let mut combine = |a: &Frame, b: &Frame, proof: Proof, rule: &'static str, which: usize| {
            for operation in
                operations.iter().filter(|operation| operation.proof.covered != 0 && operation.proof.fits(&proof))
            {
                for swapped in [false, true].into_iter().filter(|swapped| !swapped || is_ordered(operation.value)) {
                    let order = self.implied_of(
                        rule,
                        None,
                        Key::of(name(operation.value)).and(swapped).and(which),
                        0.05 * which as f32,
                    );
                    let (a, b) = if swapped { (b, a) } else { (a, b) };
                    if let Some(frame) = self.folded(operation.value, a, b) {
                        pool.add(frame, (proof + operation.proof + order).covering(referring));
                    }
                }
            }
        };
        for (which, (a, b)) in [(0, 1), (0, 2), (1, 2), (0, 3)].into_iter().enumerate() {
            if let (Some(a), Some(b)) = (numbers.get(a), numbers.get(b)) {
                combine(a, b, Proof::default(), "two answers", which);
            }
        }
        for other in self.other_places().0 {
            combine(last, &other.value, other.proof, "answer and another place", 0);
        }
        let gives_number = |frame: &Frame| {
            frame.by == By::Whole && frame.show == Show::Metric && frame.metric.as_ref().is_some_and(|m| !m.is_truth())
        };
        // The new number is the same measure of other rows, or a measure that the question names.
        let is_plain = |new: &Part<Frame>| {
            let is_named = new.proof.claims().any(|id| self.claims.borrow().0[id].rule == "measure");
            let leaf = |frame: &Frame| {
                frame.metric.as_ref().map(|metric| match metric.leaf() {
                    Metric::Single(inner) => inner.metric.as_ref().map(|metric| metric.field()),
                    leaf => Some(leaf.field()),
                })
            };
            let is_leaf = new.value.metric.as_ref().is_some_and(|metric| **metric == *metric.leaf());
            new.value.metric == last.metric || is_leaf && (is_named || leaf(&new.value) == leaf(last))
        };
        for new in
            frames.iter().filter(|part| gives_number(&part.value) && is_plain(part) && part.value != *last).take(45)
        {
            combine(last, &new.value, new.proof.costing(0.1), "answer and new", 0);
        }
        if let [a, b, c, ..] = numbers.as_slice() {
            for cue in self.cued("sum of three", Concept::Sum).chain(self.cued("sum of three", Concept::Plus)).take(1) {
                if let Some(frame) =
                    self.folded(Combination::Sum, c, b).and_then(|two| self.folded(Combination::Sum, &two, a))
                {
                    pool.add(frame, cue.covering(referring));
                }
            }
        }
        pool.best(260, |proof| self.score(proof))
    }

    /// "how far behind the leader?", "and its lead over second place?", "how many times the smallest?"
    fn other_places(&self) -> Pool<Frame> {
        let mut pool = Pool::default();
        let Some(last) =
            self.context.earlier.first().filter(|earlier| earlier.rows == 1).and_then(|it| it.frame.as_ref())
        else {
            return pool;
        };
        let Pick::Top { order, first, .. } = last.pick else { return pool };
        let ordinals = self
            .question
            .numbers
            .iter()
            .filter(|number| number.ordinal)
            .fold(0, |all, number| all | mask(&number.span));
        let beside = ordinals | self.asking(Concept::Next) | self.asking(Concept::Place) | self.asking(Concept::Most);
        let ends = self.asking(Concept::Least) | self.asking(Concept::Most);
        let places = [(order, if first == 1 { 2 } else { 1 }, beside), (opposite(order), 1, ends)];
        for (index, (order, place, tokens)) in
            places.into_iter().enumerate().filter(|(index, it)| *index == 0 || it.2 != 0)
        {
            let other =
                Frame { pick: Pick::Top { order, first: place, last: place }, show: Show::Metric, ..(**last).clone() };
            let metric = Arc::new(Metric::Single(Arc::new(other)));
            pool.add(
                Frame::whole(last.view, Vec::new(), metric),
                self.implied_of("another place", None, index, 0.15).covering(tokens),
            );
        }
        pool
    }

    /// Two frames of one number each as one frame, with their common filters outside, where a follow-up can edit them.
    fn folded(&self, combination: Combination, a: &Frame, b: &Frame) -> Option<Frame> {
        let common: Vec<Filter> =
            a.filters.iter().filter(|filter| a.view == b.view && b.filters.contains(filter)).cloned().collect();
        let operand = |frame: &Frame| {
            let own: Vec<Filter> = frame.filters.iter().filter(|filter| !common.contains(filter)).cloned().collect();
            let metric = frame.metric.as_ref()?;
            Some(if frame.view == a.view {
                Metric::within(&own, metric)
            } else {
                Arc::new(Metric::Single(Arc::new(frame.clone())))
            })
        };
        let (left, right) = (operand(a)?, operand(b)?);
        let combination = self.for_operands(combination, &left, &right).filter(|_| left != right)?;
        Some(Frame::whole(a.view, common, Metric::combine(combination, &left, &right)))
    }
}
