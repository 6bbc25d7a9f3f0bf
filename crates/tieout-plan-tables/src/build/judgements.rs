//! Words that need a threshold before they can be computed: related, rising, steady, an outlier, high.

use std::sync::Arc;

use tieout_core::program::{Aggregate, Comparison};

use super::conditions::Condition;
use super::metrics::{Metrics, said_pairs};
use super::{Builder, shared};
use crate::form::Form;
use crate::frame::{By, Combination, Field, Filter, Frame, Metric, Pick, Show, Test};
use crate::proof::{Pool, Proof};
use crate::question::Concept;

/// The least correlation that counts as one.
pub const RELATED: f64 = 0.5;
/// The greatest standard deviation, as a share of the mean, that counts as steady.
pub const STEADY: f64 = 0.2;
/// How many standard deviations from the mean an outlier lies.
pub const OUTLYING: f64 = 2.0;

fn compare(metric: &Arc<Metric>, comparison: Comparison, bound: &Arc<Metric>) -> Arc<Metric> {
    Metric::combine(Combination::Compare(comparison), metric, bound)
}

fn is_strong(correlation: &Arc<Metric>) -> Arc<Metric> {
    let size = Metric::combine(Combination::Gap, correlation, &Metric::constant(0.0));
    compare(&size, Comparison::AtLeast, &Metric::constant(RELATED))
}

impl Builder<'_> {
    /// Correlations and trends, as numbers and as verdicts.
    pub(super) fn judgements(&self, measures: &Pool<Field>) -> Metrics {
        let mut pool = Pool::default();
        let wants_truth = self.question.asks_whether();
        for cue in self.cued("correlation", Concept::Correlation).take(1) {
            for (a, b) in said_pairs(measures) {
                let (correlation, proof) = (Arc::new(Metric::Correlation(a.value, b.value)), a.proof + b.proof + cue);
                if wants_truth {
                    pool.add(is_strong(&correlation), proof + self.implied("related", 0.0));
                }
                pool.add(correlation, proof);
            }
        }
        self.trends(&mut pool, measures);
        if wants_truth {
            self.steadiness(&mut pool, measures);
        }
        pool
    }

    fn trends(&self, pool: &mut Metrics, measures: &Pool<Field>) {
        let wants_sign = matches!(self.question.form, Form::Sign(_));
        if !wants_sign && !self.question.asks_whether() {
            return;
        }
        let cue = self.cued_or_implied("over time", &[Concept::Trend], 0.6);
        let mut clocks = self.timelines();
        clocks.0.retain(|clock| !matches!(clock.value, Field::Figure(_)));
        clocks.0.iter_mut().for_each(|clock| {
            if let Field::Dated(year, ..) = clock.value {
                clock.value = Field::Column(year)
            }
        });
        for clock in clocks.iter().take(1) {
            let time = match clock.value {
                Field::Column(col) if self.schema.column(col).kind.is_date() => Field::Elapsed(col),
                year => year,
            };
            for measure in measures.iter().filter(|measure| measure.value.col() != time.col()).take(4) {
                let slope = Arc::new(Metric::Correlation(time, measure.value));
                let proof = cue + clock.proof + measure.proof + self.implied("trend", 0.0);
                if wants_sign {
                    pool.add(slope, proof);
                    continue;
                }
                for (concept, comparison, bound) in
                    [(Concept::Growth, Comparison::AtLeast, RELATED), (Concept::Fall, Comparison::AtMost, -RELATED)]
                {
                    for direction in self.cued("trend's direction", concept).take(1) {
                        pool.add(compare(&slope, comparison, &Metric::constant(bound)), proof + direction);
                    }
                }
                pool.add(is_strong(&slope), proof);
            }
        }
    }

    /// "is it consistent?", "does it vary?"
    fn steadiness(&self, pool: &mut Metrics, measures: &Pool<Field>) {
        for cue in self.cued("steady", Concept::Steady).take(1) {
            for measure in measures.iter().take(3) {
                let of = |aggregate| Metric::of(aggregate, measure.value);
                let spread =
                    Metric::combine(Combination::Ratio, &of(Aggregate::StandardDeviation), &of(Aggregate::Mean));
                let size = Metric::combine(Combination::Gap, &spread, &Metric::constant(0.0));
                pool.add(compare(&size, Comparison::AtMost, &Metric::constant(STEADY)), measure.proof + cue);
            }
        }
        let verdicts = [
            ("uniform", Concept::Steady, Comparison::Equal),
            ("uniform", Concept::Same, Comparison::Equal),
            ("varied", Concept::Difference, Comparison::Greater),
            ("varied", Concept::Distinct, Comparison::Greater),
        ];
        for (rule, concept, comparison) in verdicts {
            let Some(cue) = self.cued(rule, concept).next() else { continue };
            for link in self.links.columns.iter().take(4) {
                let values = Metric::of(Aggregate::CountDistinct, Field::Column(link.col));
                let proof = cue.costing(0.3) + self.column("counted values", link);
                pool.add(compare(&values, comparison, &Metric::constant(1.0)), proof);
            }
        }
    }

    /// Filters that measure a row against the whole column: "outliers", "high attendance".
    pub(super) fn judged_conditions(&self, pool: &mut Pool<Condition>) {
        for measure in self.measures().iter().take(4) {
            let (field, named) = (measure.value, shared(measure.proof));
            let view = self.schema.view_of(field.tables().next().unwrap_or_default());
            let beyond = |comparison, deviations: f64| {
                let mut bound = Metric::of(Aggregate::Mean, field);
                if deviations != 0.0 {
                    let deviation = Metric::of(Aggregate::StandardDeviation, field);
                    let reach = Metric::combine(Combination::Product, &deviation, &Metric::constant(deviations));
                    bound = Metric::combine(Combination::Sum, &bound, &reach);
                }
                Filter::new(field, Test::CompareFrame(comparison, Arc::new(Frame::whole(view, Vec::new(), bound))))
            };
            let outside = |deviations: f64| {
                let above = Box::new(beyond(Comparison::Greater, deviations).test);
                vec![Filter::new(field, Test::Either(above, Box::new(beyond(Comparison::Less, -deviations))))]
            };
            for cue in self.cued("outlier", Concept::Outlier).take(1) {
                pool.add(outside(OUTLYING), named + cue);
            }
            if let Some((count, proof)) = self.deviations() {
                pool.add(outside(count), named + proof + self.cued_or_implied("beyond", &[Concept::More], 0.4));
                let within = vec![beyond(Comparison::AtMost, count), beyond(Comparison::AtLeast, -count)];
                pool.add(within, named + proof + self.cued_or_implied("within", &[Concept::Less], 0.4));
            }
            for (concept, comparison) in [(Concept::High, Comparison::Greater), (Concept::Low, Comparison::Less)] {
                let cue = (measure.proof.named != 0).then(|| self.question.cue_before(concept, measure.proof.named, 0));
                if let Some(cue) = cue.flatten() {
                    pool.add(vec![beyond(comparison, 0.0)], named + self.cue("high or low", cue).costing(0.3));
                }
            }
        }
    }

    /// "one standard deviation of the mean".
    fn deviations(&self) -> Option<(f64, Proof)> {
        let cue = self.question.cues(Concept::Deviation).next()?;
        let start = crate::question::extent(cue.tokens).start;
        let count = tieout_lang::numbers(&self.question.tokens).into_iter().find(|number| number.span.end == start)?;
        let said = self.literal("deviations", crate::question::mask(&count.span), None, "");
        Some((count.value, said + self.cue("deviations", cue) + self.cued_or_implied("centre", &[Concept::Mean], 0.1)))
    }

    /// The heads that answer in the demanded form, or all if none does.
    pub(super) fn in_form(&self, heads: Pool<Frame>) -> Pool<Frame> {
        let mut fitting = Pool::default();
        for head in &heads {
            let Frame { by, metric, pick, show, .. } = &head.value;
            let is_single = *by == By::Whole && *pick == Pick::All && *show == Show::Metric;
            match (&self.question.form, metric.as_deref()) {
                (Form::Truth, _) if matches!(show, Show::Exists | Show::LongestRun) => {
                    fitting.add(head.value.clone(), head.proof)
                }
                (Form::Truth, Some(metric)) if is_single && metric.is_truth() => {
                    fitting.add(head.value.clone(), head.proof);
                }
                (Form::Sign(signs), Some(Metric::Correlation(..) | Metric::Combine(Combination::Difference, ..)))
                    if is_single =>
                {
                    fitting.add(Frame { show: Show::Sign(signs.clone()), ..head.value.clone() }, head.proof);
                }
                _ => {}
            }
        }
        if fitting.0.is_empty() { heads } else { fitting }
    }
}
