//! Pairs heads with selections, and keeps the pairs that explain the most.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::Arc;

use super::Builder;
use super::conditions::Condition;
use super::metrics::Metrics;
use super::selections::{Selection, replaces};
use crate::frame::{By, Filter, Frame, Metric, Pick, Show, Test};
use crate::proof::{Part, Pool, Proof};
use crate::question::Concept;
use tieout_core::program::Aggregate;

/// How many frames are tried for one question.
const BEAM: usize = 900;
/// No head may fill the beam with variations of its filters.
const SELECTIONS_PER_HEAD: usize = 10;
/// How many proofs of one frame are kept.
const PROOFS_PER_FRAME: usize = 2;

/// A score, and the positions of a head and a selection.
type Pairing = (i32, Reverse<(usize, usize)>);

impl Builder<'_> {
    pub(super) fn assemble(&self) -> Pool<Frame> {
        let mut conditions = self.conditions();
        let measures = self.measures();
        let mut simple = self.simple_metrics(&measures);
        conditions.absorb(self.nested_picks(&simple, &conditions));
        let conditions = conditions.best_distinct(60, 3, |proof| self.score(proof));
        simple.absorb(self.flag_rates(&conditions));
        let mut simple = simple.best(usize::MAX, |proof| self.promise(proof));
        let mut metrics = self.kept_metrics(&measures, &conditions);
        metrics.absorb(self.earlier_values());
        simple.0.splice(0..0, metrics.0.iter().filter(|part| part.proof.covered == 0).cloned());
        metrics.0.retain(|part| part.proof.covered != 0);
        metrics.absorb(self.combined_metrics(&simple, &conditions));
        metrics.absorb(simple);
        let heads = self.in_form(self.heads(&metrics, &conditions));
        let selections = self.selections(&conditions);
        let mut drafts = self.paired(&heads, &selections, BEAM);
        let placed = drafts.0.len();
        if self.question.has(Concept::Not) {
            // Words after "never" name another table's rows, which no plain reading explains.
            let is_plain = |head: &&Part<Frame>| {
                head.value.pick == Pick::All
                    && head.value.keys().is_empty()
                    && head
                        .value
                        .metric
                        .as_ref()
                        .is_none_or(|metric| metric.field().is_none() && **metric == *metric.leaf())
            };
            let plain =
                Pool(heads.iter().filter(is_plain).cloned().collect()).best_distinct(12, 1, |proof| self.score(proof));
            let unnegated = selections
                .iter()
                .filter(|it| self.question.cues(Concept::Not).all(|cue| cue.tokens & it.proof.cued == 0));
            let (mut few, none) = (Pool(unnegated.take(5).cloned().collect()), Selection::default());
            few.add(none, Proof::default());
            drafts.absorb(self.paired(&plain, &few.best(6, |proof| self.score(proof)), 72));
        }
        let mut frames = self.with_views(drafts, placed);
        let variants = self.variants(&frames);
        frames.absorb(self.in_form(self.sequels(&frames)));
        frames.absorb(variants);
        frames.absorb(self.swaps(&conditions));
        frames.best_distinct(BEAM + 100, PROOFS_PER_FRAME, |proof| self.score(proof))
    }

    /// `selections` must be in order of score.
    fn paired(&self, heads: &Pool<Frame>, selections: &Pool<Selection>, beam: usize) -> Pool<Frame> {
        let scores: Vec<f32> = selections.iter().map(|selection| self.score(&selection.proof)).collect();
        let mut best: BinaryHeap<Reverse<Pairing>> = BinaryHeap::new();
        let mut floor = f32::MIN;
        for (index, head) in heads.iter().enumerate() {
            let own = self.score(&head.proof);
            let mut found = Vec::new();
            for (at, selection) in selections.iter().enumerate().take_while(|(at, _)| own + scores[*at] > floor) {
                if head.proof.fits(&selection.proof) {
                    let score = own + scores[at] - self.weight(head.proof.covered & selection.proof.covered);
                    if score > floor {
                        found.push(((score * 1e4) as i32, Reverse((index, at))));
                    }
                }
            }
            found.sort_unstable_by(|a, b| b.cmp(a));
            let suits = |(_, Reverse((_, at))): &Pairing| suits(&head.value, &selections.0[*at].value);
            best.extend(found.into_iter().filter(suits).take(SELECTIONS_PER_HEAD).map(Reverse));
            while best.len() > beam {
                floor = best.pop().map_or(floor, |Reverse((score, _))| score as f32 / 1e4);
            }
        }
        let mut pool = Pool::default();
        for Reverse((_, Reverse((index, at)))) in best.into_sorted_vec() {
            let (head, selection) = (&heads.0[index], &selections.0[at]);
            pool.add_with(head.proof + selection.proof, || filtered(&head.value, &selection.value));
        }
        pool
    }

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
                let (view, metric_of_row) = (self.schema.view_of(table), Some(metric.value.clone()));
                let inner = Frame {
                    view,
                    filters: Vec::new(),
                    by: By::Row,
                    metric: metric_of_row,
                    pick: pick.value.clone(),
                    show: Show::Metric,
                };
                let proof = pick.proof + metric.proof;
                let spread = crate::question::extent(proof.named | proof.cued).len() as f32;
                if let Some(filter) = self.answer_filter(&Arc::new(inner)) {
                    pool.add(vec![filter], proof + self.implied("nested rows", 0.1).costing(0.08 * spread));
                }
            }
        }
        pool
    }

    /// A pick that narrows the rows for something else: "total sales in the region with the most stores".
    fn nested_picks(&self, simple: &Metrics, conditions: &Pool<Condition>) -> Pool<Condition> {
        let count =
            |concepts: &[Concept]| self.question.cues.iter().filter(|cue| concepts.contains(&cue.concept)).count();
        let superlatives = count(&[Concept::Most, Concept::Least]);
        let mut pool = Pool::default();
        if superlatives == 0
            || superlatives + count(&[Concept::Sum, Concept::Mean, Concept::Count, Concept::Share, Concept::Median]) < 2
        {
            return pool;
        }
        let (groupings, picks) = (self.groupings(conditions), self.picks());
        let mut plans = Pool::default();
        for pick in picks.iter().filter(|pick| matches!(pick.value, Pick::Top { .. }) && pick.proof.cued != 0).take(4) {
            for (grouping, metric) in groupings.iter().take(5).flat_map(|g| simple.iter().take(16).map(move |m| (g, m)))
            {
                // The inner question is one stretch of words, so the outer one's words do not count for it.
                let proof = pick.proof + grouping.proof + metric.proof;
                let spread = crate::question::extent(proof.named | proof.cued).len() as f32;
                plans.add((pick, grouping, metric), proof + self.implied("nested pick", 0.1).costing(0.12 * spread));
            }
        }
        pool.absorb(self.nested_rows(simple, &picks));
        for Part { value: (pick, grouping, metric), proof } in plans.best(10, |proof| self.score(proof)).0 {
            let key = grouping.value.keys[0];
            let (by, show) = (By::Keys(vec![key]), Show::Labels(vec![key]));
            let inner = Frame {
                view: 0,
                filters: Vec::new(),
                by,
                metric: Some(metric.value.clone()),
                pick: pick.value.clone(),
                show,
            };
            if let Some((view, _)) = self.views_for(&inner).first().filter(|_| metric.value.field() != Some(key)) {
                pool.add(vec![Filter::new(key, Test::Among(Arc::new(Frame { view: *view, ..inner })))], proof);
            }
        }
        pool
    }
}

/// Whether a head takes over a filter's field: it groups by a field fixed at one value, or has its own filter there.
fn overrides(head: &Frame, filter: &Filter) -> bool {
    let is_single = matches!(&filter.test, Test::OneOf(values) if values.len() == 1);
    let is_answer = matches!(&filter.test, Test::Among(frame) if matches!(frame.pick, Pick::Top { last: 1, .. }));
    let inner = head.metric.iter().flat_map(|metric| metric.conditions());
    (is_single || is_answer) && head.keys().contains(&filter.field)
        || inner
            .into_iter()
            .any(|own| replaces(own.field, filter.field) && (matches!(filter.test, Test::OneOf(_)) || own == filter))
}

fn suits(head: &Frame, selection: &Selection) -> bool {
    let is_fixed = head.metric.as_ref().is_some_and(|metric| {
        !metric.any(|m| matches!(m, Metric::Count(_) | Metric::Of(..) | Metric::Correlation(..)))
    });
    let is_unfiltered = selection.stated.is_empty() && selection.kept.is_empty();
    let asks_nothing = head.show == Show::Exists && head.metric.is_none() && is_unfiltered;
    let mut filters = selection.stated.iter().chain(&selection.kept);
    let is_circular = filters.any(|filter| match &filter.test {
        // The top of what was already the top.
        Test::Among(inner) => {
            inner.pick != Pick::All && inner.metric == head.metric && head.pick != Pick::All && inner.by == head.by
        }
        // "Is A above B?" is a comparison of two numbers, not a search for A among the rows above B.
        Test::CompareFrame(_, inner) => selection.stated.iter().any(|own| {
            matches!(own.test, Test::OneOf(_)) && inner.filters.iter().any(|f| f.field == own.field && f != own)
        }),
        _ => false,
    });
    (is_unfiltered || !is_fixed)
        && !asks_nothing
        && !is_circular
        && !selection.stated.iter().any(|filter| overrides(head, filter))
}

fn filtered(head: &Frame, selection: &Selection) -> Frame {
    let kept = selection.kept.iter().filter(|filter| !overrides(head, filter));
    Frame { filters: kept.chain(&selection.stated).cloned().collect(), ..head.clone() }
}
