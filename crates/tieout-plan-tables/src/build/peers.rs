//! Readings that set each row or group among its peers: "the top product in each region", "above their team's mean".

use tieout_core::program::{Aggregate, Comparison};

use super::heads::head;
use super::labels::Grouping;
use super::metrics::Metrics;
use super::{Builder, shared};
use crate::frame::{By, Combination, Field, Frame, Metric, Pick, Show};
use crate::proof::{Part, Pool};
use crate::question::Concept;

/// The groupings by one field that the question names.
fn named(groupings: &Pool<Grouping>) -> impl Iterator<Item = (Field, &Part<Grouping>)> + Clone {
    let is_plain = |grouping: &&Part<Grouping>| grouping.proof.named != 0 && grouping.value.keys.len() == 1;
    groupings.iter().filter(is_plain).map(|grouping| (grouping.value.keys[0], grouping))
}

impl Builder<'_> {
    pub(super) fn tops_in_each(&self, heads: &Pool<Frame>, groupings: &Pool<Grouping>) -> Pool<Frame> {
        let mut pool = Pool::default();
        let is_each = |tokens| {
            let says_each = |at: usize| matches!(self.question.word(at), "each" | "every" | "per" | "by");
            crate::question::positions(tokens).any(says_each)
        };
        for (within, outer) in named(groupings).filter(|(_, outer)| is_each(outer.proof.cued)).take(3) {
            for Part { value: top, proof } in heads.iter().filter(|top| top.proof.fits(&outer.proof)) {
                let (Pick::Top { order, first: 1, last }, Some(metric)) = (&top.pick, &top.metric) else { continue };
                if metric.spans_groups() || top.fields().contains(&within) || top.show.labels().len() != 1 {
                    continue;
                }
                let labels = [outer.value.labels.as_slice(), top.show.labels()].concat();
                let by = if top.by == By::Row { By::Row } else { By::Keys([&[within], top.keys()].concat()) };
                let show = if matches!(top.show, Show::Both(_)) { Show::Both(labels) } else { Show::Labels(labels) };
                let pick = Pick::TopEach { order: *order, last: *last, within };
                let said = self.implied_of("top in each", within.col(), top.by == By::Row, 0.15);
                pool.add(head(by, Some(metric), &pick, show), *proof + outer.proof + said);
            }
        }
        pool
    }

    pub(super) fn against_peers(
        &self,
        metrics: &Metrics,
        groupings: &Pool<Grouping>,
        lists: &Pool<Vec<Field>>,
    ) -> Pool<Frame> {
        let mut tests = Pool::default();
        let Some(own) = self.cued("own group", Concept::Own).last() else { return Pool::default() };
        let own = shared(own).covering(self.asking(Concept::Own));
        for (concept, aggregate) in [(Concept::Mean, Aggregate::Mean), (Concept::Median, Aggregate::Median)] {
            let Some(cue) = self.question.cues(concept).last() else { continue };
            for (comparison, compared) in self.comparisons_before(cue.tokens, 7) {
                for (metric, (key, peers)) in metrics
                    .iter()
                    .filter(|it| it.proof.cued == 0)
                    .flat_map(|m| named(groupings).take(4).map(move |g| (m, g)))
                {
                    let Metric::Of(Aggregate::Sum, field) = *metric.value else { continue };
                    let proof = own + compared + self.cue("against peers", cue) + metric.proof + peers.proof;
                    if field != key {
                        let bound = Metric::Peers(aggregate, field, key).into();
                        tests.add_with(proof, || {
                            Metric::combine(Combination::Compare(comparison), &metric.value, &bound)
                        });
                    }
                }
            }
        }
        let (mut pool, passing) = (Pool::default(), Pick::Having(Comparison::Equal, 1.into()));
        for test in &tests.best(6, |proof| self.promise(proof)) {
            let mut add = |show, proof| pool.add(head(By::Row, Some(&test.value), &passing, show), test.proof + proof);
            self.cued("count groups", Concept::Count).take(1).for_each(|cue| add(Show::Count, cue));
            lists.iter().take(6).for_each(|list| add(Show::Labels(list.value.clone()), list.proof));
        }
        pool
    }
}
