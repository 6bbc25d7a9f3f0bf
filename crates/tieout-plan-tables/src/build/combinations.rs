//! Arithmetic on metrics: shares, ratios of measures, and scaling.

use std::sync::Arc;

use tieout_core::Value;
use tieout_core::program::{Aggregate, Comparison};
use tieout_lang::rank::Key;

use super::conditions::Condition;
use super::contrasts::years_between;
use super::metrics::{Metrics, said_pairs};
use super::thresholds::{fraction, plain_value};
use super::{Builder, shared};
use crate::form::Form;
use crate::frame::{Combination, Filter, Metric, Test};
use crate::proof::{Part, Pool, Proof};
use crate::question::{Concept, mask};

const SIGNALS: [(Concept, Combination); 21] = [
    (Concept::Difference, Combination::Difference),
    (Concept::Difference, Combination::Gap),
    (Concept::Growth, Combination::Difference),
    (Concept::Growth, Combination::Growth),
    (Concept::Fall, Combination::Difference),
    (Concept::Fall, Combination::Growth),
    (Concept::Fall, Combination::Decline),
    (Concept::More, Combination::Difference),
    (Concept::Less, Combination::Difference),
    (Concept::Ratio, Combination::Ratio),
    (Concept::Per, Combination::Ratio),
    (Concept::Share, Combination::Share),
    (Concept::Share, Combination::Growth),
    (Concept::Cagr, Combination::Cagr(0)),
    (Concept::Times, Combination::Product),
    (Concept::Plus, Combination::Sum),
    (Concept::More, Combination::Compare(Comparison::Greater)),
    (Concept::Less, Combination::Compare(Comparison::Less)),
    (Concept::Growth, Combination::Compare(Comparison::Greater)),
    (Concept::Fall, Combination::Compare(Comparison::Less)),
    (Concept::Same, Combination::Compare(Comparison::Equal)),
];

pub fn name(combination: Combination) -> &'static str {
    match combination {
        Combination::Sum => "sum",
        Combination::Mean => "mean",
        Combination::Difference => "difference",
        Combination::Gap => "gap",
        Combination::Product => "product",
        Combination::Ratio => "ratio",
        Combination::Share => "share",
        Combination::Growth => "growth",
        Combination::Decline => "decline",
        Combination::Cagr(_) => "cagr",
        Combination::Compare(Comparison::Greater | Comparison::AtLeast) => "is above",
        Combination::Compare(Comparison::Less | Comparison::AtMost) => "is below",
        Combination::Compare(Comparison::Equal) => "is equal",
        Combination::Compare(Comparison::NotEqual) => "differs",
    }
}

/// Whether the order of its operands matters.
pub fn is_ordered(combination: Combination) -> bool {
    use Combination::{Compare, Gap, Mean, Product, Sum};
    !matches!(combination, Sum | Mean | Gap | Product | Compare(Comparison::Equal | Comparison::NotEqual))
}

impl Builder<'_> {
    /// The ways to combine two numbers that the question's words signal.
    pub(super) fn operations(&self) -> Pool<Combination> {
        let mut pool = Pool::default();
        let percent = self.cued("in percent", Concept::Share).next();
        let helpers = [Concept::Difference, Concept::More, Concept::Less, Concept::Growth, Concept::Fall];
        let helping = helpers.iter().flat_map(|c| self.question.cues(*c)).fold(0, |all, cue| all | cue.tokens);
        for (concept, combination) in SIGNALS {
            for cue in self.question.cues(concept).take(2) {
                let is_slight = self.question.weight(cue.tokens) < 0.2;
                let proof = self.cue_of("combine", cue, name(combination)).costing(if is_slight { 0.25 } else { 0.0 });
                // "how many times higher", "percent change": a second word adds nothing but must not count as unexplained.
                let proof = if matches!(combination, Combination::Sum | Combination::Product) {
                    proof
                } else {
                    proof.covering(helping)
                };
                let relative = matches!(combination, Combination::Growth | Combination::Decline | Combination::Cagr(_));
                let is_vague = concept == Concept::Difference
                    && ["vs", "versus", "compare", "compared"].contains(&self.question.quote(cue.tokens));
                let proof = proof.costing(if is_vague { 0.2 } else { 0.0 });
                pool.add(
                    combination,
                    proof + percent.filter(|_| relative && concept != Concept::Share).unwrap_or_default(),
                );
            }
        }
        if matches!(self.question.form, Form::Sign(_)) {
            pool.add(Combination::Difference, self.implied("demanded sign", 0.0).covering(helping));
        }
        for cue in self.cued("differs", Concept::Difference).take(1).filter(|_| self.question.asks_whether()) {
            pool.add(Combination::Compare(Comparison::NotEqual), cue.covering(helping));
        }
        if let (Some(percent), Some(cue)) = (percent, self.question.cues(Concept::Less).next()) {
            pool.add(Combination::Decline, percent + self.cue_of("combine", cue, name(Combination::Decline)));
        }
        if let Some(Metric::Combine(combination, ..)) = self.context.last().and_then(|last| last.metric.as_deref()) {
            if matches!(combination, Combination::Growth | Combination::Decline) {
                // "in dollars", "in people": any follow-up may ask for the plain difference.
                pool.add(Combination::Difference, self.implied("plain difference", 0.3));
            }
            pool.add(*combination, self.implied("keep combination", 0.15));
        }
        pool.best_distinct(24, 2, |proof| self.score(proof))
    }

    pub(super) fn combined_metrics(&self, simple: &Metrics, conditions: &Pool<Condition>) -> Metrics {
        let operations = self.operations();
        let plain = Pool(simple.iter().filter(|part| self.is_operand(&part.value)).cloned().collect()).best_distinct(
            22,
            2,
            |proof| self.promise(proof),
        );
        let mut pool = Pool::default();
        let families = [
            (self.shares(&plain, conditions), 50),
            (self.contrasts(&plain, conditions, &operations), 90),
            (self.between_measures(simple, &operations), 60),
            (self.against_average(&plain, conditions, &operations), 20),
            (self.recombined(&operations), 30),
            (self.over_unsaid_base(&plain), 16),
            (self.quantified(conditions), 12),
            (self.converted(&plain), 8),
            (self.running_totals(&plain), 6),
        ];
        for (family, width) in families {
            pool.absorb(family.best_distinct(width, 2, |proof| self.promise(proof)));
        }
        let mut operands = pool.clone().best(10, |proof| self.promise(proof));
        operands.0.extend(simple.iter().take(16).cloned());
        pool.absorb(self.with_constants(&operands).best(40, |proof| self.promise(proof)));
        pool
    }

    /// Whether arithmetic can take it: a number with no filter of its own, or a share with one.
    fn is_operand(&self, metric: &Metric) -> bool {
        let is_number = match metric.leaf() {
            Metric::Correlation(..) => false,
            Metric::Of(Aggregate::Max | Aggregate::Min, field) => {
                self.schema.is_numeric(*field) && field.col().is_some()
            }
            _ => true,
        };
        let is_share = matches!(metric, Metric::Combine(Combination::Share, ..));
        is_number && !metric.is_truth() && metric.conditions().len() <= usize::from(is_share)
    }

    /// The part of a total that passes some filters, and each group's part of all.
    fn shares(&self, plain: &Metrics, conditions: &Pool<Condition>) -> Metrics {
        let mut pool = Pool::default();
        let cues = self.question.cues(Concept::Share).take(2).map(|cue| self.cue("share", cue));
        let cues: Vec<Proof> = cues.collect();
        let mut parts = Pool(conditions.iter().take(14).cloned().collect());
        for (a, b) in
            said_pairs(&parts.clone()).into_iter().filter(|(a, b)| a.value[0].field != b.value[0].field).take(4)
        {
            parts.add([a.value.as_slice(), &b.value].concat(), (a.proof + b.proof).costing(0.1));
        }
        parts.absorb(self.last_answer());
        let earlier = self.context.last().map(|last| last.filters.as_slice()).unwrap_or_default();
        for (index, filter) in earlier.iter().enumerate().filter(|_| !cues.is_empty()) {
            let detail = Key::from(earlier.len() - index).and(earlier.len());
            parts.add(
                vec![filter.clone()],
                self.implied_of("share of earlier filter", filter.field.col(), detail, 0.05),
            );
        }
        let adds_up = |part: &&Part<Arc<Metric>>| {
            matches!(part.value.leaf(), Metric::Count(_) | Metric::Of(Aggregate::Sum | Aggregate::CountDistinct, _)) && !part.value.any(|m| matches!(m, Metric::ShareOfAll(_) | Metric::Step(..)) || matches!(m, Metric::Combine(how, ..) if !matches!(how, Combination::Sum | Combination::Difference)))
        };
        let whole = self.question.cues(Concept::All).fold(0, |all, cue| all | cue.tokens);
        for (metric, cue) in
            plain.iter().filter(adds_up).flat_map(|metric| cues.iter().map(move |cue| (metric, cue.covering(whole))))
        {
            for part in &parts {
                let which = match part.proof.named {
                    0 => self.implied_of("share of", part.value[0].field.col(), "", 0.0),
                    tokens => shared(self.literal("share of", tokens, part.value[0].field.col(), "")).costing(-0.05),
                };
                let proof = metric.proof + cue + part.proof + which;
                pool.add_with(proof, || {
                    Metric::combine(Combination::Share, &Metric::within(&part.value, &metric.value), &metric.value)
                });
            }
            pool.add(
                Arc::new(Metric::ShareOfAll(metric.value.clone())),
                metric.proof + cue + self.implied("share of all", 0.1),
            );
        }
        pool
    }

    /// The share of rows with a flag set, as something to group, rank or contrast: "churn by contract".
    pub(super) fn flag_rates(&self, conditions: &Pool<Condition>) -> Metrics {
        let mut pool = Pool::default();
        let count = Arc::new(Metric::Count(None));
        let is_flag = |part: &&Part<Condition>| {
            part.value.len() == 1 && part.value[0].field.col().is_some_and(|col| self.schema.flag_values(col).is_some())
        };
        let rate =
            self.cued("rate of flag", Concept::Share).next().unwrap_or_else(|| self.implied("unsaid rate", 0.45));
        for flag in conditions.iter().filter(is_flag).take(3) {
            let said = shared(self.literal("rated flag", flag.proof.named, flag.value[0].field.col(), ""));
            pool.add_with(flag.proof + rate + said, || {
                Metric::combine(Combination::Share, &Metric::within(&flag.value, &count), &count)
            });
        }
        pool
    }

    /// Two metrics over the same rows: "profit as a share of sales".
    fn between_measures(&self, simple: &Metrics, operations: &Pool<Combination>) -> Metrics {
        let mut pool = Pool::default();
        let is_kept = |part: &Part<Arc<Metric>>| {
            self.context.last().is_some_and(|last| last.metric.as_ref() == Some(&part.value))
        };
        let is_grounded = |part: &&Part<Arc<Metric>>| {
            part.proof.named != 0 && part.proof.cost < 0.8 || is_kept(part) || *part.value == Metric::Count(None)
        };
        let operands = || simple.iter().filter(is_grounded).filter(|part| !part.value.is_truth()).take(26).enumerate();
        let mut plans = Pool::default();
        for ((first, a), (second, b)) in operands().flat_map(|a| operands().map(move |b| (a, b))) {
            if a.value == b.value || !a.proof.fits(&b.proof) || a.proof.named | b.proof.named == 0 {
                continue;
            }
            // "average price less cost" averages both.
            let aggregate =
                |metric: &Metric| if let Metric::Of(aggregate, _) = metric { Some(*aggregate) } else { None };
            let mixed = aggregate(&a.value).zip(aggregate(&b.value)).is_some_and(|(a, b)| a != b);
            let in_order = crate::question::precedes(a.proof.covered, b.proof.covered);
            for operation in operations.iter().filter(|o| !matches!(o.value, Combination::Cagr(_))) {
                // A count goes with a sum only as a rate: "sales per order".
                let is_count = |metric: &Metric| {
                    matches!(metric.leaf(), Metric::Count(_) | Metric::Of(Aggregate::CountDistinct, _))
                };
                let is_rate =
                    operation.value == Combination::Ratio && in_order | (b.proof.covered == 0) && is_count(&b.value);
                let are_alike = if is_count(&a.value) && is_count(&b.value) {
                    a.proof.named != 0 && b.proof.named != 0
                } else {
                    is_count(&a.value) == is_count(&b.value)
                };
                let is_twice = a.value.field() == b.value.field()
                    && (a.proof.cued == 0 || b.proof.cued == 0)
                    && a.value.field().is_some();
                if (is_ordered(operation.value) || first < second) && (are_alike || is_rate) && !is_twice {
                    let detail = Key::of(name(operation.value))
                        .and(in_order)
                        .and(mixed)
                        .and(a.proof.named == 0)
                        .and(b.proof.named == 0);
                    let cost = 0.15 + if in_order { 0.0 } else { 0.12 } + if mixed { 0.3 } else { 0.0 };
                    plans.add(
                        (operation.value, a, b),
                        a.proof + b.proof + operation.proof + self.implied_of("two measures", None, detail, cost),
                    );
                }
            }
        }
        for Part { value: (combination, a, b), proof } in plans.best(60, |proof| self.promise(proof)).0 {
            pool.add(Metric::combine(combination, &a.value, &b.value), proof);
        }
        pool
    }

    /// "is Texas above the average?"
    fn against_average(
        &self,
        plain: &Metrics,
        conditions: &Pool<Condition>,
        operations: &Pool<Combination>,
    ) -> Metrics {
        let mut pool = Pool::default();
        let averages = [(Concept::Mean, Aggregate::Mean), (Concept::Median, Aggregate::Median)];
        for (cue, aggregate) in
            averages.into_iter().filter_map(|(concept, a)| Some((self.question.cues(concept).last()?, a)))
        {
            let average = shared(self.cue("against average", cue));
            for metric in plain.iter().filter(|part| matches!(*part.value, Metric::Of(Aggregate::Mean, _))).take(4) {
                let Some(overall) = metric.value.field().map(|field| Metric::of(aggregate, field)) else { continue };
                for (condition, operation) in
                    conditions.iter().take(6).flat_map(|c| operations.iter().map(move |o| (c, o)))
                {
                    if is_ordered(operation.value) && !matches!(operation.value, Combination::Cagr(_)) {
                        let proof = metric.proof + average + condition.proof + operation.proof;
                        pool.add_with(proof, || {
                            Metric::combine(operation.value, &Metric::within(&condition.value, &metric.value), &overall)
                        });
                    }
                }
            }
        }
        pool
    }

    /// "are they all red?", "are most of them?"
    fn quantified(&self, conditions: &Pool<Condition>) -> Metrics {
        let mut pool = Pool::default();
        let count = Arc::new(Metric::Count(None));
        for condition in conditions.iter().take(8).filter(|_| self.question.asks_whether()) {
            let passing = Metric::within(&condition.value, &count);
            for cue in self.cued("all pass", Concept::All).take(1) {
                pool.add(
                    Metric::combine(Combination::Compare(Comparison::Equal), &passing, &count),
                    condition.proof + cue,
                );
            }
            for cue in self.cued("most pass", Concept::Majority).take(1) {
                let share = Metric::combine(Combination::Share, &passing, &count);
                pool.add(
                    Metric::combine(Combination::Compare(Comparison::Greater), &share, &Metric::constant(0.5)),
                    condition.proof + cue,
                );
            }
        }
        pool
    }

    /// The last turn's operands under another operation: "by how much?", "in percent?".
    fn recombined(&self, operations: &Pool<Combination>) -> Metrics {
        let mut pool = Pool::default();
        let Some(last) = self.context.last() else { return pool };
        let mut operands = Vec::new();
        match last.metric.as_deref() {
            Some(Metric::Combine(_, a, b))
                if !matches!(**b, Metric::Constant(_)) || last.metric.as_ref().is_some_and(|m| m.is_truth()) =>
            {
                operands.push((a.clone(), b.clone()))
            }
            Some(Metric::Step(_, inner)) => {
                for operation in
                    operations.iter().filter(|o| matches!(o.value, Combination::Difference | Combination::Growth))
                {
                    pool.add(
                        Arc::new(Metric::Step(operation.value, inner.clone())),
                        operation.proof + self.implied("recombine", 0.0),
                    );
                }
            }
            _ => {}
        }
        for (filter, metric) in
            last.filters.iter().flat_map(|filter| last.metric.iter().map(move |metric| (filter, metric)))
        {
            if let Test::OneOf(values) = &filter.test
                && let [a, b] = values.as_slice()
            {
                let side = |value: &Value| Metric::within(&[Filter::is(filter.field, value.clone())], metric);
                operands.push((side(a), side(b)));
            }
        }
        for ((a, b), operation) in
            operands.iter().flat_map(|pair| operations.iter().map(move |operation| (pair, operation)))
        {
            let Some(combination) = self.for_operands(operation.value, a, b) else { continue };
            pool.add(
                Metric::combine(combination, a, b),
                operation.proof + self.implied_of("recombine", None, false, 0.0),
            );
            if is_ordered(combination) {
                pool.add(
                    Metric::combine(combination, b, a),
                    operation.proof + self.implied_of("recombine", None, true, 0.1),
                );
            }
        }
        pool
    }

    /// The combination with its span of years filled in, if it needs one and the operands give it.
    pub(super) fn for_operands(&self, combination: Combination, a: &Metric, b: &Metric) -> Option<Combination> {
        let owned = |metric: &Metric| metric.conditions().into_iter().cloned().collect::<Vec<_>>();
        match combination {
            Combination::Cagr(_) => years_between(&owned(a), &owned(b)).map(Combination::Cagr),
            other => Some(other),
        }
    }

    /// "double that", "plus 10%", "is it above 500?"
    fn with_constants(&self, operands: &Metrics) -> Metrics {
        let mut steps: Pool<(Combination, f64)> = Pool::default();
        for (concept, combination, number) in [
            (Concept::Double, Combination::Product, 2.0),
            (Concept::Triple, Combination::Product, 3.0),
            (Concept::Half, Combination::Ratio, 2.0),
        ] {
            self.cued("scale", concept).for_each(|cue| steps.add((combination, number), cue));
        }
        for number in
            self.question.numbers.iter().filter(|number| !number.ordinal && !self.question.is_year(number)).take(4)
        {
            let said = |rule| self.literal(rule, mask(&number.span), None, number.percent);
            let value = plain_value(number);
            for (comparison, cue) in self.comparisons_with(number).into_iter().filter(|_| self.question.asks_whether())
            {
                steps.add((Combination::Compare(comparison), value), said("compared constant") + cue);
                if number.percent {
                    steps.add(
                        (Combination::Compare(comparison), number.value),
                        said("compared percentage") + cue.costing(0.1),
                    );
                }
            }
            let mut scale = |concept, combination, by: f64| {
                for cue in self.question.cues(concept).take(1) {
                    steps.add(
                        (combination, by),
                        said("constant") + self.cue_of("scale", cue, name(combination)).costing(0.25),
                    );
                }
            };
            if number.percent {
                [Concept::Growth, Concept::More, Concept::Plus]
                    .into_iter()
                    .for_each(|c| scale(c, Combination::Product, fraction(100.0 + number.value)));
                [Concept::Fall, Concept::Less, Concept::Difference]
                    .into_iter()
                    .for_each(|c| scale(c, Combination::Product, fraction(100.0 - number.value)));
            } else {
                [Concept::Ratio, Concept::Per, Concept::Each]
                    .into_iter()
                    .for_each(|c| scale(c, Combination::Ratio, value));
                scale(Concept::Share, Combination::Share, value);
                scale(Concept::Plus, Combination::Sum, value);
                scale(Concept::Difference, Combination::Difference, value);
            }
            scale(Concept::Times, Combination::Product, value);
            steps.add(
                (Combination::Product, value),
                said("bare constant").costing(if number.percent { 0.3 } else { 0.9 }),
            );
        }
        let mut pool = Pool::default();
        for (step, operand) in steps.iter().flat_map(|step| operands.iter().map(move |operand| (step, operand))) {
            if !operand.value.is_truth() {
                pool.add_with(step.proof + operand.proof, || {
                    Metric::combine(step.value.0, &operand.value, &Metric::constant(step.value.1))
                });
            }
        }
        pool
    }
}
