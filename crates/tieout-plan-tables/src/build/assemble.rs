//! Pairs heads with selections, and keeps the pairs that explain the most.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::Builder;
use super::selections::{Selection, replaces};
use crate::frame::{Filter, Frame, Metric, Pick, Show, Test};
use crate::proof::{Part, Pool, Proof};
use crate::question::Concept;

/// How many frames are tried for one question.
const BEAM: usize = 850;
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
        conditions.absorb(self.nested_thresholds(&simple, &conditions));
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
        let drafts = self.paired(&heads, &selections, BEAM);
        let mut negatable = Pool::default();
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
                Pool(heads.iter().filter(is_plain).cloned().collect()).best_distinct(16, 1, |proof| self.score(proof));
            let unnegated = selections
                .iter()
                .filter(|it| self.question.cues(Concept::Not).all(|cue| cue.tokens & it.proof.cued == 0));
            let (mut few, none) = (Pool(unnegated.take(5).cloned().collect()), Selection::default());
            few.add(none, Proof::default());
            negatable = self.paired(&plain, &few.best(6, |proof| self.score(proof)), 96);
        }
        // These have many parts, and would lose their places in the beam to simpler frames.
        let is_plain = |draft: &&Part<Frame>| draft.value.keys().is_empty();
        let others = drafts.iter().skip(60).filter(is_plain).take(90);
        let mut reserved = self.memberships(drafts.iter().take(60).chain(others).chain(&negatable));
        let mut frames = self.measured_runs(self.with_views(drafts));
        reserved.absorb(self.across_columns(&frames, &measures));
        let variants = self.variants(&frames);
        frames.absorb(self.in_form(self.sequels(&frames)));
        frames.absorb(variants);
        frames.absorb(self.swaps(&conditions));
        let mut frames = frames.best_distinct(BEAM, PROOFS_PER_FRAME, |proof| self.score(proof));
        frames.absorb(reserved);
        frames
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
}

/// Whether a head takes over a filter's field: it groups by a field fixed at one value, or has its own filter there.
fn overrides(head: &Frame, filter: &Filter) -> bool {
    let is_single = matches!(&filter.test, Test::OneOf(values) if values.len() == 1);
    let is_answer = matches!(&filter.test, Test::Among(frame) if matches!(frame.pick, Pick::Top { last: 1, .. }));
    let inner = head.metric.iter().flat_map(|metric| metric.conditions());
    let takes_over = |own: &Filter| match own.test {
        Test::OneOf(_) if is_answer => own.field.col() == filter.field.col(),
        _ => replaces(own.field, filter.field) && (matches!(filter.test, Test::OneOf(_)) || own == filter),
    };
    (is_single || is_answer) && head.keys().contains(&filter.field) || inner.into_iter().any(takes_over)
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
