//! Filters that hold a question of their own.

use std::sync::Arc;

use tieout_core::program::Aggregate;

use super::conditions::Condition;
use super::heads::head;
use super::labels::Grouping;
use super::metrics::Metrics;
use super::{Builder, shared};
use crate::frame::{By, Field, Filter, Frame, Metric, Pick, Show, Test};
use crate::proof::{Part, Pool, Proof};
use crate::question::{Concept, Mask, extent, mask, precedes};

impl Builder<'_> {
    /// "the mean size of the ten dearest houses".
    fn nested_rows(&self, simple: &Metrics, picks: &Pool<Pick>) -> Pool<Condition> {
        let mut pool = Pool::default();
        let is_plain = |metric: &&Part<Arc<Metric>>| {
            matches!(*metric.value, Metric::Of(Aggregate::Sum, _)) && metric.proof.cued == 0
        };
        for pick in picks
            .iter()
            .filter(|pick| matches!(pick.value, Pick::Top { last: 2.., .. }) && pick.proof.cued != 0)
            .take(2)
        {
            for metric in simple.iter().filter(is_plain).take(3) {
                let Some(table) = metric.value.field().and_then(|field| field.tables().next()) else { continue };
                let rows = head(By::Row, Some(&metric.value), &pick.value, Show::Metric);
                let inner = Frame { view: self.schema.view_of(table), ..rows };
                let proof = pick.proof + metric.proof;
                let spread = extent(proof.named | proof.cued).len() as f32;
                if let Some(filter) = self.answer_filter(&Arc::new(inner)) {
                    pool.add(vec![filter], proof + self.implied("nested rows", 0.1).costing(0.08 * spread));
                }
            }
        }
        pool
    }

    /// A pick that narrows the rows for something else: "total sales in the region with the most stores".
    pub(super) fn nested_picks(&self, simple: &Metrics, conditions: &Pool<Condition>) -> Pool<Condition> {
        let count =
            |concepts: &[Concept]| self.question.cues.iter().filter(|cue| concepts.contains(&cue.concept)).count();
        let superlatives = count(&[Concept::Most, Concept::Least]);
        let (mut pool, opening) = (Pool::default(), self.opening_clause());
        let others = count(&[Concept::Sum, Concept::Mean, Concept::Count, Concept::Share, Concept::Median]);
        if superlatives == 0 || superlatives + others < 2 && opening.is_none() {
            return pool;
        }
        let is_inner = |proof: &Proof| opening.is_none_or(|clause| (proof.named | proof.cued) & !clause == 0);
        let (mut groupings, mut picks) = (self.groupings(conditions), self.picks());
        groupings.0.retain(|grouping| is_inner(&grouping.proof));
        picks.0.retain(|pick| is_inner(&pick.proof));
        let metrics = simple.iter().filter(|metric| is_inner(&metric.proof)).take(16);
        let mut plans = Pool::default();
        for pick in picks.iter().filter(|pick| matches!(pick.value, Pick::Top { .. }) && pick.proof.cued != 0).take(4) {
            for (grouping, metric) in groupings.iter().take(5).flat_map(|g| metrics.clone().map(move |m| (g, m))) {
                // The inner question is one stretch of words, so the outer one's words do not count for it.
                let proof = pick.proof + grouping.proof + metric.proof;
                let spread = if opening.is_some() { 0.0 } else { extent(proof.named | proof.cued).len() as f32 };
                let nested = self.implied_of("nested pick", None, opening.is_some(), 0.1);
                plans.add((&pick.value, grouping.value.keys[0], &metric.value), proof + nested.costing(0.12 * spread));
            }
        }
        pool.absorb(self.nested_rows(simple, &picks));
        pool.absorb(self.among_groups(plans, 10));
        pool
    }

    /// The first clause of "in the city with the most sales, what is the mean price?"
    fn opening_clause(&self) -> Option<Mask> {
        let opens = matches!(self.question.word(0), "in" | "for" | "of" | "at" | "on" | "within" | "among");
        let clause = mask(&(0..(0..self.question.tokens.len()).find(|at| opens && self.question.word(*at) == ",")?));
        let bounds = self.asking(Concept::AtLeast) | self.asking(Concept::AtMost);
        ((self.asking(Concept::Most) | self.asking(Concept::Least)) & !bounds & clause != 0).then_some(clause)
    }

    /// A threshold on groups, before something else: "of the cities with 20 sales or more, the dearest".
    pub(super) fn nested_thresholds(&self, simple: &Metrics, conditions: &Pool<Condition>) -> Pool<Condition> {
        let goes_on = [Concept::Most, Concept::Least, Concept::Mean, Concept::Sum, Concept::Share];
        if self.question.numbers.is_empty() || !goes_on.into_iter().any(|concept| self.question.has(concept)) {
            return Pool::default();
        }
        let (groupings, picks, mut plans) = (self.groupings(conditions), self.picks(), Pool::default());
        let is_said = |pick: &&Part<Pick>| {
            matches!(pick.value, Pick::Having(..)) && pick.proof.named != 0 && pick.proof.cued != 0
        };
        let counts = simple.iter().filter(|metric| matches!(*metric.value, Metric::Count(_)) && metric.proof.cued == 0);
        let named = simple.iter().filter(|metric| metric.proof.named != 0).take(12);
        let metrics: Vec<_> = counts.take(4).chain(named).collect();
        for pick in picks.iter().filter(is_said).take(2) {
            let before = |it: &&Part<Grouping>| it.proof.named != 0 && precedes(it.proof.named, pick.proof.named);
            for (grouping, metric) in
                groupings.iter().filter(before).take(3).flat_map(|g| metrics.iter().map(move |m| (g, m)))
            {
                let spread =
                    extent(pick.proof.covered | grouping.proof.named | metric.proof.named | metric.proof.cued).len();
                let proof = pick.proof + shared(grouping.proof) + metric.proof + self.implied("nested threshold", 0.1);
                plans.add((&pick.value, grouping.value.keys[0], &metric.value), proof.costing(0.05 * spread as f32));
            }
        }
        self.among_groups(plans, 5)
    }

    /// Filters that pass the groups which the best few plans pick.
    fn among_groups(&self, plans: Pool<(&Pick, Field, &Arc<Metric>)>, count: usize) -> Pool<Condition> {
        let mut pool = Pool::default();
        for Part { value: (pick, key, metric), proof } in plans.best(count, |proof| self.score(proof)).0 {
            let inner = head(By::Keys(vec![key]), Some(metric), pick, Show::Labels(vec![key]));
            if let Some((view, _)) = self.views_for(&inner).first().filter(|_| metric.field() != Some(key)) {
                pool.add(vec![Filter::new(key, Test::Among(Arc::new(Frame { view: *view, ..inner })))], proof);
            }
        }
        pool
    }
}
