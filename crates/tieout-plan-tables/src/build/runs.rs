//! Readings that follow groups in order: running totals, and runs such as "the longest streak of wins".

use std::sync::Arc;

use tieout_core::program::{Aggregate, Comparison};

use super::conditions::Condition;
use super::heads::head;
use super::labels::Grouping;
use super::metrics::Metrics;
use super::{Builder, shared};
use crate::form::Form;
use crate::frame::{By, Combination, Field, Frame, Metric, Pick, Show};
use crate::proof::Pool;
use crate::question::{Concept, mask};

/// A metric, and the test that it must pass.
type Criterion = (Arc<Metric>, Pick);

fn is_repeat(frame: &Frame) -> bool {
    matches!(frame.metric.as_deref(), Some(Metric::Step(Combination::Compare(Comparison::Equal), _)))
}

impl Builder<'_> {
    pub(super) fn running_totals(&self, plain: &Metrics) -> Metrics {
        let mut pool = Pool::default();
        let adds_up = |metric: &Metric| matches!(metric, Metric::Count(_) | Metric::Of(Aggregate::Sum, _));
        // "when did the total first pass a million?"
        let is_implied =
            self.question.has(Concept::Sum) && self.question.has(Concept::More) && !self.question.numbers.is_empty();
        let said = self
            .cued("running total", Concept::Running)
            .next()
            .map(|cue| shared(cue).covering(self.asking(Concept::Running)));
        if let Some(cue) = said.or(is_implied.then(|| self.implied("running total", 0.25))) {
            for metric in plain.iter().filter(|metric| adds_up(&metric.value)).take(6) {
                pool.add(Arc::new(Metric::Running(metric.value.clone())), metric.proof + cue);
            }
        }
        pool
    }

    pub(super) fn runs(
        &self,
        metrics: &Metrics,
        conditions: &Pool<Condition>,
        groupings: &Pool<Grouping>,
    ) -> Pool<Frame> {
        let mut pool = Pool::default();
        let cues = self.cued("run", Concept::Run).next().map(|cue| shared(cue).covering(self.asking(Concept::Run)));
        let was_run = self.context.last().is_some_and(|last| last.show == Show::LongestRun);
        let Some(cue) = cues.or(was_run.then(|| self.implied("keep show", 0.05))) else { return pool };
        let criteria = self.criteria(metrics, conditions);
        for (sequence, criterion) in self.sequences(groupings).iter().flat_map(|s| criteria.iter().map(move |c| (s, c)))
        {
            let (metric, pick) = &criterion.value;
            let run = head(By::Keys(vec![sequence.value]), Some(metric), pick, Show::LongestRun);
            let proof = cue + sequence.proof + criterion.proof;
            if is_repeat(&run) {
                let counted = self.cued("count groups", Concept::Count).next();
                counted
                    .into_iter()
                    .for_each(|count| pool.add(Frame { show: Show::Count, ..run.clone() }, proof + count));
            }
            pool.add(run, proof + self.cued_or_implied("longest", &[Concept::Most], 0.1));
        }
        pool
    }

    /// What puts the rows in order: a period, or their place in the table.
    fn sequences(&self, groupings: &Pool<Grouping>) -> Pool<Field> {
        let mut pool = self.timelines();
        for grouping in groupings.iter().filter(|grouping| grouping.proof.named != 0) {
            if let [key] = grouping.value.keys[..]
                && self.orders_time(key)
            {
                pool.add(key, grouping.proof);
            }
        }
        if let [table] = self.schema.tables[..]
            && self.schema.table(table).scan.is_some()
        {
            pool.add(Field::Position(table), self.implied_of("table order", None, pool.0.is_empty(), 0.15));
        }
        pool.best(3, |proof| self.score(proof))
    }

    /// What each step of a run does: it rises, falls, passes a filter, or repeats the one before.
    fn criteria(&self, metrics: &Metrics, conditions: &Pool<Condition>) -> Pool<Criterion> {
        let mut pool = Pool::default();
        let is_level =
            |metric: &Metric| matches!(metric, Metric::Count(_) | Metric::Of(Aggregate::Sum | Aggregate::Mean, _));
        for (concept, comparison) in [(Concept::Growth, Comparison::Greater), (Concept::Fall, Comparison::Less)] {
            for cue in self.cued("run of changes", concept).take(1) {
                for level in metrics.iter().filter(|metric| is_level(&metric.value)).take(8) {
                    let change = Arc::new(Metric::Step(Combination::Difference, level.value.clone()));
                    pool.add((change, Pick::Having(comparison, 0.into())), cue + level.proof);
                }
            }
        }
        for condition in conditions.iter().take(8) {
            let passing = Metric::within(&condition.value, &Arc::new(Metric::Count(None)));
            let said = self.implied_of("run of rows", condition.value[0].field.col(), "", 0.05);
            pool.add((passing, Pick::Having(Comparison::Greater, 0.into())), condition.proof + said);
        }
        for link in self.links.columns.iter().filter(|link| !self.schema.is_measure(link.col)).take(3) {
            let value = Metric::of(Aggregate::Max, Field::Column(link.col));
            let repeats = Arc::new(Metric::Step(Combination::Compare(Comparison::Equal), value));
            let proof = self.column("repeated", link) + self.cued_or_implied("run of repeats", &[Concept::Same], 0.2);
            pool.add((repeats, Pick::Having(Comparison::Equal, 1.into())), proof);
        }
        pool.best(14, |proof| self.score(proof))
    }

    /// The frames with each run as a length, and as an answer to "were there three in a row?"
    pub(super) fn measured_runs(&self, frames: Pool<Frame>) -> Pool<Frame> {
        let mut pool = Pool::default();
        for part in frames.0 {
            let (frame, proof) = (part.value, part.proof);
            if frame.show != Show::LongestRun {
                pool.add(frame, proof);
                continue;
            }
            let whole = |metric| Frame::whole(frame.view, Vec::new(), metric);
            let mut length = Arc::new(Metric::Single(Arc::new(frame.clone())));
            if is_repeat(&frame) {
                // The first of a run repeats nothing.
                length = Metric::combine(Combination::Sum, &length, &Metric::constant(1.0));
            }
            if self.question.form != Form::Truth {
                pool.add(if is_repeat(&frame) { whole(length.clone()) } else { frame.clone() }, proof);
            }
            for least in self.run_lengths().iter().filter(|_| self.question.asks_whether()) {
                let reaches = Combination::Compare(Comparison::AtLeast);
                pool.add(whole(Metric::combine(reaches, &length, &Metric::constant(least.value))), proof + least.proof);
            }
        }
        pool
    }

    fn run_lengths(&self) -> Pool<f64> {
        let mut pool = Pool::default();
        pool.add(2.0, self.cued_or_implied("run of two", &[Concept::Double, Concept::Repeat], 0.1));
        for number in self.question.numbers.iter().filter(|number| (2.0..100.0).contains(&number.value)).take(2) {
            pool.add(number.value, self.literal("run length", mask(&number.span), None, ""));
        }
        pool
    }
}
