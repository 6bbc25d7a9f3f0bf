//! Arithmetic on metrics: shares, contrasts between two values or periods, ratios of measures, and scaling.

use std::sync::Arc;

use tieout_core::Value;
use tieout_core::program::{Aggregate, Comparison};
use tieout_lang::rank::Key;

use super::conditions::Condition;
use super::metrics::{Metrics, said_pairs};
use super::thresholds::fraction;
use super::{Builder, shared};
use crate::form::Form;
use crate::frame::{Combination, Field, Filter, Metric, Pick, Test};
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
        let plain = Pool(
            simple
                .iter()
                .filter(|part| {
                    !part.value.is_truth() && !matches!(part.value.leaf(), Metric::Correlation(..)) && !matches!(part.value.leaf(), Metric::Of(Aggregate::Max | Aggregate::Min, field) if !self.schema.is_numeric(*field) || field.col().is_none())
                        && (part.value.conditions().is_empty()
                            || matches!(*part.value, Metric::Combine(Combination::Share, ..))
                                && part.value.conditions().len() == 1)
                })
                .cloned()
                .collect(),
        )
        .best_distinct(22, 2, |proof| self.promise(proof));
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
        ];
        for (family, width) in families {
            pool.absorb(family.best_distinct(width, 2, |proof| self.promise(proof)));
        }
        let mut operands = pool.clone().best(10, |proof| self.promise(proof));
        operands.0.extend(simple.iter().take(16).cloned());
        pool.absorb(self.with_constants(&operands).best(40, |proof| self.promise(proof)));
        pool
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

    /// Pairs of filters on one field, with whether they are periods, of which the first is the later.
    fn rivals(&self, conditions: &Pool<Condition>) -> Pool<(Condition, Condition, bool)> {
        let mut pool = Pool::default();
        let calendars = self.calendars();
        let is_period = |condition: &Condition| calendars.iter().any(|c| c.value.col() == condition[0].field.col());
        let is_point = |part: &&Part<Condition>| {
            part.value
                .iter()
                .all(|f| matches!(f.test, Test::OneOf(_) | Test::Between(..) | Test::Compare(..) | Test::NoneOf(_)))
        };
        let points = Pool(conditions.iter().filter(is_point).take(24).cloned().collect());
        for (a, b) in said_pairs(&points) {
            let alike = a.value[0].field == b.value[0].field
                || is_period(&a.value) && a.value[0].field.col() == b.value[0].field.col();
            // A period is compared with another like it, not with an open range.
            let is_open = |condition: &Condition| {
                condition.iter().any(|filter| !matches!(filter.test, Test::OneOf(_) | Test::Between(..)))
            };
            if alike && a.value != b.value && !(is_period(&a.value) && is_open(&a.value) != is_open(&b.value)) {
                let (a_value, b_value) = (with_shared_year(&a.value, &b.value), with_shared_year(&b.value, &a.value));
                let proof = a.proof + b.proof + self.cued_or_implied("contrast", &[Concept::Between], 0.0);
                if is_period(&a.value) && starts(&a_value) < starts(&b_value) {
                    pool.add((b_value, a_value, true), proof + self.implied("later said last", 0.0));
                } else {
                    pool.add((a_value, b_value, is_period(&a.value)), proof);
                }
            }
        }
        let earlier = self.earlier_periods();
        for (before, now) in earlier.iter().flat_map(|before| points.iter().map(move |now| (before, now))) {
            if is_period(&now.value)
                && before.value[0].field.col() == now.value[0].field.col()
                && before.value != now.value
            {
                let mut sides = [with_shared_year(&now.value, &before.value), before.value.clone()];
                sides.sort_by_key(starts);
                let [first, second] = sides;
                pool.add(
                    (second, first, true),
                    before.proof + now.proof + self.cued_or_implied("contrast", &[Concept::Between], 0.0),
                );
            }
        }
        for (answer, other) in
            self.last_answer().iter().flat_map(|answer| points.iter().map(move |other| (answer, other)))
        {
            if answer.value[0].field == other.value[0].field {
                pool.add((answer.value.clone(), other.value.clone(), false), answer.proof + other.proof);
            }
        }
        for point in points.iter().chain(&earlier) {
            let (filters, proof) = (&point.value, point.proof);
            if let Some(other) = self.other_side(&filters[0]).filter(|_| filters.len() == 1) {
                pool.add(
                    (filters.clone(), vec![other], false),
                    proof + self.cued_or_implied("against the rest", &[Concept::Rest, Concept::Not], 0.5),
                );
            }
            let mut shifts = self.shifts();
            for (index, months) in [-12, -3, -1].into_iter().enumerate() {
                shifts.add(months, self.implied_of("against the period before", None, index, 0.3));
            }
            for shift in shifts.iter().filter(|_| is_period(filters)) {
                match self.shifted(filters, shift.value) {
                    Some(before) if shift.value < 0 => pool.add((filters.clone(), before, true), proof + shift.proof),
                    Some(after) => pool.add((after, filters.clone(), true), proof + shift.proof),
                    None => {}
                }
            }
        }
        self.whole_span(&mut pool, &calendars, &points);
        pool.best_distinct(14, 1, |proof| self.score(proof))
    }

    /// The things that the last turn picked out.
    fn last_answer(&self) -> Pool<Condition> {
        let mut pool = Pool::default();
        if let Some(answer) =
            self.context.frames().next().filter(|last| last.pick != Pick::All).and_then(|last| self.answer_filter(last))
        {
            pool.add(vec![answer], self.cued_or_implied("the answer", &[Concept::Refer], 0.1));
        }
        pool.absorb(self.winner());
        pool
    }

    /// The table's last year against its first, or against a year that the question starts from.
    fn whole_span(
        &self,
        pool: &mut Pool<(Condition, Condition, bool)>,
        calendars: &Pool<super::periods::Calendar>,
        points: &Pool<Condition>,
    ) {
        for calendar in calendars.iter().take(1) {
            let (Some(field), Some((first, last))) = (calendar.value.year, self.years_of(&calendar.value)) else {
                continue;
            };
            let latest = vec![Filter::is(field, last)];
            let ends = self
                .question
                .cues(Concept::First)
                .chain(self.question.cues(Concept::Last))
                .fold(0, |all, cue| all | cue.tokens);
            pool.add(
                (latest.clone(), vec![Filter::is(field, first)], true),
                self.implied("whole span", 0.5).covering(ends),
            );
            for range in
                self.context.last().iter().flat_map(|last| &last.filters).filter(|filter| filter.field == field)
            {
                if let Test::Between(first, last) = &range.test {
                    let [first, last] = [first, last].map(|year| vec![Filter::is(field, year.clone())]);
                    pool.add((last, first, true), self.implied("earlier span", 0.1).covering(ends));
                }
            }
            let spans = self
                .question
                .numbers
                .iter()
                .filter(|n| self.question.cue_after(Concept::Year, mask(&n.span), 1).is_some() && n.value < 100.0);
            for span in spans.take(1) {
                let said = self.literal("years of growth", mask(&span.span), None, "")
                    + self.cued_or_implied("span's unit", &[Concept::Year], 0.0);
                let ends = points.iter().filter(|point| point.value.len() == 1 && point.value[0].field == field);
                for (end, proof) in
                    ends.map(|point| (&point.value, point.proof)).chain([(&latest, Proof::default().costing(0.2))])
                {
                    if let Some(start) = self.shifted(end, -12 * span.value as i32) {
                        pool.add((end.clone(), start, true), said + proof);
                    }
                }
            }
            for point in points
                .iter()
                .filter(|point| point.value.len() == 1 && point.value[0].field == field && point.value != latest)
            {
                for cue in self.cued("until the latest", Concept::Since).take(1) {
                    pool.add((latest.clone(), point.value.clone(), true), point.proof + cue);
                }
            }
        }
    }

    fn other_side(&self, filter: &Filter) -> Option<Filter> {
        filter.negated().filter(|_| filter.field.col().is_some_and(|col| !self.schema.is_timeline(col)))
    }

    /// One metric under two filters: "Germany minus France", "growth from 2013 to 2014".
    fn contrasts(&self, plain: &Metrics, conditions: &Pool<Condition>, operations: &Pool<Combination>) -> Metrics {
        let mut plans = Pool::default();
        let rivals = if operations.0.is_empty() { Pool::default() } else { self.rivals(conditions) };
        for (rival, operation) in
            rivals.iter().flat_map(|rival| operations.iter().map(move |operation| (rival, operation)))
        {
            let (first, second, in_time) = &rival.value;
            let combination = match operation.value {
                Combination::Sum | Combination::Product => continue,
                Combination::Share if *in_time && operation.proof.covered == 0 => continue,
                Combination::Cagr(_) => match years_between(first, second).filter(|_| *in_time) {
                    Some(years) => Combination::Cagr(years),
                    None => continue,
                },
                other => other,
            };
            for swapped in [false, true].into_iter().filter(|swapped| !swapped || is_ordered(combination)) {
                let detail = Key::of(name(combination)).and(*in_time).and(swapped);
                let order = self.implied_of("contrast order", None, detail, if swapped { 0.15 } else { 0.0 });
                let sides = if swapped { (second, first) } else { (first, second) };
                plans.add((combination, sides), rival.proof + operation.proof + order);
            }
        }
        let mut pool = Pool::default();
        for Part { value: (combination, (a, b)), proof } in &plans.best_distinct(32, 1, |proof| self.score(proof)) {
            let is_other = |metric: &&Part<Arc<Metric>>| {
                metric.value.field().is_none_or(|field| field.col() != a[0].field.col())
                    && metric.value.conditions().iter().all(|own| own.field != a[0].field)
            };
            for metric in plain.iter().filter(is_other).take(14) {
                let side = |filters| Metric::within(filters, &metric.value);
                pool.add_with(*proof + metric.proof, || Metric::combine(*combination, &side(a), &side(b)));
            }
        }
        for operation in operations.iter().filter(|o| matches!(o.value, Combination::Difference | Combination::Growth))
        {
            for metric in plain.iter().take(6) {
                let proof = operation.proof + metric.proof + self.implied("step", 0.2);
                pool.add_with(proof, || Arc::new(Metric::Step(operation.value, metric.value.clone())));
            }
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
            let value = if number.percent { fraction(number.value) } else { number.value };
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

/// The first value that each filter admits, which orders periods.
fn starts(condition: &Condition) -> Vec<Value> {
    let start = |filter: &Filter| match &filter.test {
        Test::OneOf(values) => values
            .first()
            .map(|value| super::periods::part_number(value).map_or(value.clone(), |n| f64::from(n).into())),
        Test::Between(start, _) | Test::Compare(_, start) => Some(start.clone()),
        _ => None,
    };
    condition.iter().filter_map(start).collect()
}

/// "March 2024 against April": the second is in the first one's year.
fn with_shared_year(own: &Condition, other: &Condition) -> Condition {
    let lent = (other.len() > own.len() && other[0].field != own[0].field).then(|| other[0].clone());
    lent.into_iter().chain(own.iter().cloned()).collect()
}

fn years_between(later: &[Filter], earlier: &[Filter]) -> Option<u32> {
    let year = |filters: &[Filter]| {
        filters.iter().find_map(|filter| match (&filter.field, &filter.test) {
            (Field::Column(_) | Field::Part(..), Test::OneOf(values)) => {
                values[0].as_number().filter(|year| (1000.0..2200.0).contains(year))
            }
            _ => None,
        })
    };
    Some(year(later)? - year(earlier)?).filter(|years| *years >= 1.0).map(|years| years as u32)
}
