//! Metrics over several columns: "hydro, wind and solar together", "the poverty rate", "murders per 100,000".

use std::sync::Arc;

use tieout_core::Additivity;
use tieout_core::program::Aggregate;

use super::Builder;
use super::metrics::Metrics;
use crate::frame::{Col, Combination, Field, Metric};
use crate::proof::{Part, Pool};
use crate::question::{Concept, extent, mask};

const MOST_TERMS: usize = 5;

impl Builder<'_> {
    /// Measures that the question adds or subtracts in a row.
    pub(super) fn chained_sums(&self, measures: &Pool<Field>) -> Metrics {
        let said: Vec<&Part<Field>> =
            measures.iter().filter(|part| part.proof.named != 0 && part.proof.cost < 0.6).collect();
        let sum = |part: &Part<Field>| Metric::of(Aggregate::Sum, part.value);
        let mut level = Pool(said.iter().map(|part| Part { value: sum(part), proof: part.proof }).collect());
        let mut pool = Pool::default();
        for terms in 2..=MOST_TERMS {
            let mut longer = Pool::default();
            for (chain, next) in level.iter().flat_map(|chain| said.iter().map(move |next| (chain, next))) {
                let between = extent(chain.proof.named).end..extent(next.proof.named).start;
                let says = |words: &[&str]| between.clone().find(|at| words.contains(&self.question.word(*at)));
                let (combination, at) = match (says(&["minus", "less", "-"]), says(&["plus", "+", "and", ",", "&"])) {
                    _ if between.len() > 3 || chain.value.any(|term| *term == *sum(next)) => continue,
                    (Some(at), _) => (Combination::Difference, at),
                    (None, Some(at)) => (Combination::Sum, at),
                    (None, None) => continue,
                };
                let proof = chain.proof + next.proof + self.literal("term", 1 << at, None, terms.min(3)).costing(0.1);
                longer.add_with(proof, || Metric::combine(combination, &chain.value, &sum(next)));
            }
            level = longer.best(4, |proof| self.score(proof));
            for Part { value, proof } in &level {
                pool.add(value.clone(), *proof + self.cued_or_implied("added terms", &[Concept::Sum], 0.1));
            }
        }
        pool
    }

    /// A measure over a larger one that the question takes for granted.
    pub(super) fn over_unsaid_base(&self, plain: &Metrics) -> Metrics {
        let mut scales: Pool<f64> = Pool::default();
        self.cued("over a base", Concept::Share).take(1).for_each(|cue| scales.add(1.0, cue));
        for number in
            self.question.numbers.iter().filter(|number| number.value >= 100.0 && number.value.log10().fract() == 0.0)
        {
            if let Some(per) = self.question.cue_before(Concept::Per, mask(&number.span), 0) {
                let rate = self.question.cues(Concept::Share).fold(0, |all, cue| all | cue.tokens);
                scales.add(
                    number.value,
                    (self.cue("per so many", per) + self.literal("so many", mask(&number.span), None, ""))
                        .covering(rate),
                );
            }
        }
        let mut pool = Pool::default();
        let is_sum =
            |part: &&Part<Arc<Metric>>| matches!(*part.value, Metric::Of(Aggregate::Sum, _)) && part.proof.cost < 0.7;
        for (scale, part) in
            scales.iter().flat_map(|scale| plain.iter().filter(is_sum).take(3).map(move |part| (scale, part)))
        {
            let Some(own) = part.value.field().and_then(Field::col) else { continue };
            for (place, col) in self.bases(own).into_iter().enumerate() {
                let base = Metric::of(Aggregate::Sum, Field::Column(col));
                let named = self.link_to(col).filter(|_| scale.value > 1.0).map(|link| self.column("measure", link));
                let proof =
                    part.proof + scale.proof + named.unwrap_or(self.implied_of("unsaid base", Some(col), place, 0.3));
                pool.add_with(proof, || match scale.value {
                    1.0 => Metric::combine(Combination::Share, &part.value, &base),
                    scale => Metric::combine(
                        Combination::Product,
                        &Metric::combine(Combination::Ratio, &part.value, &base),
                        &Metric::constant(scale),
                    ),
                });
            }
        }
        pool
    }

    /// The measures that could be the whole of which a column is a part: the nearest in size, and the largest.
    fn bases(&self, part: Col) -> Vec<Col> {
        let (schema, own) = (self.schema, self.schema.column(part));
        let holds = |col: &Col| {
            let column = schema.column(*col);
            let adds_up = schema.is_measure(*col) && ![own, column].iter().any(|it| it.additivity == Additivity::Rate);
            adds_up
                && column.profile.max > own.profile.max
                && column.profile.min >= own.profile.min
                && Some(*col) != self.context.hidden
        };
        let mut bases: Vec<Col> = schema.columns(part.table).filter(holds).collect();
        bases.sort_by_key(|col| &schema.column(*col).profile.max);
        bases.drain(2.min(bases.len())..bases.len().saturating_sub(2).max(2.min(bases.len())));
        bases.reverse();
        bases
    }
}
