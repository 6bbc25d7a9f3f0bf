//! Frames made from whole frames, where one part needs the filters of another.

use std::sync::Arc;

use tieout_core::program::{Aggregate, Comparison};

use super::{Builder, shared};
use crate::frame::{By, Combination, Field, Filter, Frame, Metric, Pick, Show, Test, complement};
use crate::proof::{Part, Pool, Proof};
use crate::question::Concept;

impl Builder<'_> {
    pub(super) fn variants(&self, frames: &Pool<Frame>) -> Pool<Frame> {
        let mut pool = Pool::default();
        for Part { value: frame, proof } in frames.iter().take(200) {
            self.against_own_average(&mut pool, frame, *proof);
            self.first_to_pass(&mut pool, frame, *proof);
            self.along_hierarchy(&mut pool, frame, *proof);
            self.picked_within(&mut pool, frame, *proof);
            self.share_of_top(&mut pool, frame, *proof);
            self.place(&mut pool, frame, *proof);
            self.for_every_group(&mut pool, frame, *proof);
        }
        pool
    }

    /// "which of them are above the group's average?"
    fn against_own_average(&self, pool: &mut Pool<Frame>, frame: &Frame, proof: Proof) {
        for (at, filter) in frame.filters.iter().enumerate().filter(|_| frame.filters.len() > 1) {
            if let Test::CompareFrame(comparison, bound) = &filter.test
                && bound.filters.is_empty()
                && let Some(average @ Metric::Of(Aggregate::Mean | Aggregate::Median, _)) = bound.metric.as_deref()
            {
                let (mut narrowed, mut others) = (frame.clone(), frame.filters.clone());
                others.remove(at);
                let own = Frame::whole(frame.view, others, Arc::new(average.clone()));
                narrowed.filters[at].test = Test::CompareFrame(*comparison, Arc::new(own));
                let is_own = |at: &usize| {
                    ["group", "own", "peer", "peers", "their", "its", "that"].contains(&self.question.word(*at))
                };
                let said = (0..self.question.tokens.len())
                    .rfind(is_own)
                    .map(|at| shared(self.literal("own average", 1 << at, None, "")));
                pool.add(narrowed, proof + said.unwrap_or_else(|| self.implied("own average", 0.05)));
            }
        }
    }

    /// "sales in 2020 of the store with the most staff that year".
    fn picked_within(&self, pool: &mut Pool<Frame>, frame: &Frame, proof: Proof) {
        let is_nested = || proof.claims().any(|id| self.claims.borrow().0[id].rule.starts_with("nested"));
        for (at, filter) in frame.filters.iter().enumerate().filter(|_| frame.filters.len() > 1) {
            if let Test::Among(inner) = &filter.test
                && inner.filters.is_empty()
                && inner.view == frame.view
                && is_nested()
            {
                let (mut narrowed, mut filters) = (frame.clone(), frame.filters.clone());
                filters.remove(at);
                narrowed.filters[at].test = Test::Among(Arc::new(Frame { filters, ..(**inner).clone() }));
                pool.add(narrowed, proof + self.implied("picked within", 0.02));
            }
        }
    }

    /// "what share of sales do the top five customers make?"
    fn share_of_top(&self, pool: &mut Pool<Frame>, frame: &Frame, proof: Proof) {
        let adds_up = |metric: &&Arc<Metric>| matches!(***metric, Metric::Count(_) | Metric::Of(Aggregate::Sum, _));
        if let (Pick::Top { first: 1, .. }, Show::Labels(_)) = (&frame.pick, &frame.show)
            && let Some(metric) = frame.metric.as_ref().filter(adds_up)
            && let Some(cue) = self.cued("share of top", Concept::Share).next()
            && let Some(top) = self.answer_filter(&Arc::new(frame.clone()))
        {
            let share = Metric::combine(Combination::Share, &Metric::within(&[top], metric), metric);
            let said = cue.covering(self.asking(Concept::Share) | self.asking(Concept::All));
            pool.add(Frame::whole(frame.view, frame.filters.clone(), share), proof + said);
        }
    }

    /// "where does Ohio rank on corn?": one more than the number ahead of it.
    fn place(&self, pool: &mut Pool<Frame>, frame: &Frame, proof: Proof) {
        let Some(cue) = self.question.cues(Concept::Place).next() else { return };
        let is_number = |metric: &&Arc<Metric>| {
            !metric.is_truth()
                && !metric.spans_groups()
                && !metric.any(|m| matches!(m, Metric::Single(_) | Metric::Earlier(..)))
        };
        let (By::Whole, Show::Metric, Some(metric)) = (&frame.by, &frame.show, frame.metric.as_ref().filter(is_number))
        else {
            return;
        };
        let names_one = |filter: &Filter| matches!(&filter.test, Test::OneOf(values) if values.len() == 1 && values[0].as_text().is_some());
        for at in (0..frame.filters.len()).filter(|at| names_one(&frame.filters[*at])) {
            let mut filters = frame.filters.clone();
            let key = filters.remove(at).field;
            let own = Arc::new(Metric::Single(Arc::new(frame.clone())));
            let is_ahead = Metric::combine(Combination::Compare(Comparison::Greater), metric, &own);
            let pick = Pick::Having(Comparison::Equal, 1.into());
            let ahead = Frame {
                view: frame.view,
                filters,
                by: By::Keys(vec![key]),
                metric: Some(is_ahead),
                pick,
                show: Show::Count,
            };
            let place =
                Metric::combine(Combination::Sum, &Arc::new(Metric::Single(Arc::new(ahead))), &Metric::constant(1.0));
            let said = self.cue("place of", cue) + self.implied_of("placed among", key.col(), "", 0.05);
            pool.add(
                Frame::whole(frame.view, Vec::new(), place),
                (proof + said).covering(self.asking(Concept::Where) | self.asking(Concept::Most)),
            );
        }
    }

    /// "did it rise every year?": no group fails.
    fn for_every_group(&self, pool: &mut Pool<Frame>, frame: &Frame, proof: Proof) {
        let (Pick::Having(comparison, bound), Show::Exists) = (&frame.pick, &frame.show) else { return };
        let Some(cue) = self
            .question
            .cues
            .iter()
            .copied()
            .find(|cue| ["every", "each", "all", "always"].contains(&self.question.quote(cue.tokens)))
        else {
            return;
        };
        let failing =
            Frame { pick: Pick::Having(complement(*comparison), bound.clone()), show: Show::Count, ..frame.clone() };
        let none = Metric::combine(
            Combination::Compare(Comparison::Equal),
            &Arc::new(Metric::Single(Arc::new(failing))),
            &Metric::constant(0.0),
        );
        pool.add(Frame::whole(frame.view, Vec::new(), none), proof + shared(self.cue("every group", cue)));
    }

    /// "the first year in which China was bigger than Japan".
    fn first_to_pass(&self, pool: &mut Pool<Frame>, frame: &Frame, proof: Proof) {
        let ([key], Pick::Having(..) | Pick::HavingMean(_), Show::Labels(_)) = (frame.keys(), &frame.pick, &frame.show)
        else {
            return;
        };
        for (concept, end) in [(Concept::First, Aggregate::Min), (Concept::Last, Aggregate::Max)] {
            // A running total stays past its mark, so only the first time is of interest.
            let runs = end == Aggregate::Min && matches!(frame.metric.as_deref(), Some(Metric::Running(_)));
            let said = self.cued("first to pass", concept).next().or(runs.then(|| self.implied("first to pass", -0.1)));
            if let Some(cue) = said.filter(|_| self.orders_time(*key)) {
                let passing = Filter::new(*key, Test::Among(Arc::new(frame.clone())));
                pool.add(Frame::whole(frame.view, vec![passing], Metric::of(end, *key)), proof + cue);
            }
        }
    }

    /// "who does Ann report to?", "who reports to her?"
    fn along_hierarchy(&self, pool: &mut Pool<Frame>, frame: &Frame, proof: Proof) {
        let Some(cue) = self.question.cues(Concept::Boss).max_by_key(|cue| cue.tokens.count_ones()) else { return };
        let view = &self.schema.views[frame.view];
        for (pointer, key) in self
            .schema
            .hierarchies
            .iter()
            .filter(|(pointer, _)| view.reaches(pointer.table) && !frame.filters.is_empty())
        {
            for (is_upward, own, other) in [(true, key, pointer), (false, pointer, key)] {
                let named = Frame::values(frame.view, frame.filters.clone(), Field::Column(*other));
                let filters = vec![Filter::new(Field::Column(*own), Test::Among(Arc::new(named)))];
                let view = if frame.head_tables() == [key.table] { self.schema.view_of(key.table) } else { frame.view };
                pool.add(Frame { view, filters, ..frame.clone() }, proof + self.cue_of("hierarchy", cue, is_upward));
            }
        }
    }
}
