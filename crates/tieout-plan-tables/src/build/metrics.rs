//! Counts and aggregates of one field.

use std::sync::Arc;

use tieout_core::program::{Aggregate, Operator};
use tieout_core::{Additivity, Role};
use tieout_lang::Vector;

use super::conditions::Condition;
use super::selections::replaces;
use super::{Builder, shared};
use crate::frame::{By, Col, Combination, Field, Filter, Metric};
use crate::proof::{Pool, Proof};
use crate::question::{Concept, extent, mask, precedes};

pub type Metrics = Pool<Arc<Metric>>;

pub const AGGREGATES: [(Concept, Aggregate); 6] = [
    (Concept::Sum, Aggregate::Sum),
    (Concept::Mean, Aggregate::Mean),
    (Concept::Median, Aggregate::Median),
    (Concept::Deviation, Aggregate::StandardDeviation),
    (Concept::Most, Aggregate::Max),
    (Concept::Least, Aggregate::Min),
];

impl Builder<'_> {
    /// The numeric fields that the question names, or might take for granted.
    pub(super) fn measures(&self) -> Pool<Field> {
        let mut pool = Pool::default();
        for link in self.links.columns.iter().filter(|link| !self.schema.is_key(link.col)) {
            if let Some(field) = self.ordered_field(link.col).filter(|field| self.schema.is_numeric(*field)) {
                let is_odd = !self.schema.is_measure(link.col) && self.schema.column(link.col).role != Role::Flag;
                pool.add(field, self.column("measure", link).costing(if is_odd { 0.35 } else { 0.0 }));
            }
        }
        let earlier: Vec<Col> = self.earlier_columns().into_iter().filter(|col| self.schema.is_measure(*col)).collect();
        for (age, &col) in earlier.iter().enumerate() {
            pool.add(Field::Column(col), self.implied_of("earlier measure", Some(col), age.min(2), 0.15));
        }
        let all: Vec<Col> = self.nearby_columns().filter(|col| self.schema.is_measure(*col)).collect();
        let meanings: Vec<Vector> =
            self.question.tokens.iter().filter(|t| !t.is_stop_word()).filter_map(|t| Vector::of(&t.text)).collect();
        let mut likely: Vec<(usize, &Col)> = all.iter().enumerate().filter(|(_, col)| !earlier.contains(col)).collect();
        // The first few, and then those nearest in meaning.
        let nearness = |col: Col| (1e3 * self.context.linker.name(col).nearness(&meanings)) as i32;
        likely.sort_by_cached_key(|(index, col)| if *index < 3 { i32::MIN } else { -nearness(**col) });
        for (index, &col) in likely.into_iter().take(6) {
            let cost = 0.2 + 0.1 * all.len().min(6) as f32;
            pool.add(
                Field::Column(col),
                self.implied_of("unsaid measure", Some(col), all.len().min(4) * 4 + index.min(3), cost),
            );
        }
        pool.absorb(self.formula_fields());
        pool.absorb(self.durations());
        pool.absorb(self.score_fields());
        pool.best(18, |proof| self.score(proof))
    }

    /// The aggregates that words ask for, and the two that go without saying.
    fn aggregates(&self) -> Pool<Aggregate> {
        let mut pool = Pool::default();
        pool.add(Aggregate::Sum, self.implied("unsaid sum", 0.03));
        pool.add(Aggregate::Mean, self.implied("unsaid mean", 0.2));
        for (concept, aggregate) in AGGREGATES {
            self.cued("aggregate", concept).for_each(|proof| pool.add(aggregate, proof));
        }
        self.percentiles(&mut pool);
        if let Some(Metric::Of(aggregate, _)) =
            self.context.last().filter(|last| last.by != By::Row).and_then(|last| Some(last.metric.as_ref()?.leaf()))
            && !matches!(aggregate, Aggregate::CountDistinct | Aggregate::Sum)
        {
            pool.add(*aggregate, self.implied("keep aggregate", 0.05));
        }
        pool
    }

    /// "the 90th percentile", "the upper quartile", and "the 10th?" after one of those.
    pub(super) fn percentiles(&self, pool: &mut Pool<Aggregate>) {
        let last = self.context.last().and_then(|last| last.metric.as_deref()).map(Metric::leaf);
        let kept =
            matches!(last, Some(Metric::Of(Aggregate::Percentile(_), _))).then(|| self.implied("keep aggregate", 0.05));
        let mut add = |rank: f64, proof: Proof| {
            if rank.fract() == 0.0 && (1.0..100.0).contains(&rank) {
                pool.add(Aggregate::Percentile(rank as u8), proof);
            }
        };
        for number in &self.question.numbers {
            let tokens = mask(&number.span);
            let said = |concept| self.question.cue_after(concept, tokens, 0).map(|cue| self.cue("aggregate", cue));
            let before = number.span.start.wrapping_sub(1);
            let short =
                (self.question.word(before) == "p").then(|| self.literal("percentile sign", 1 << before, None, ""));
            let steps = [
                (1.0, said(Concept::Percentile).or(short).or(kept)),
                (10.0, said(Concept::Decile)),
                (25.0, said(Concept::Quartile)),
            ];
            for (step, cue) in steps {
                cue.into_iter()
                    .for_each(|cue| add(number.value * step, cue + self.literal("percentile", tokens, None, "")));
            }
        }
        let cues = |concept, step: f64| self.question.cues(concept).map(move |cue| (cue, step));
        for (cue, step) in cues(Concept::Quartile, 25.0).chain(cues(Concept::Decile, 10.0)) {
            let before = extent(cue.tokens).start.wrapping_sub(1);
            let rank = match self.question.word(before) {
                "upper" | "top" => 100.0 - step,
                "lower" | "bottom" => step,
                _ => continue,
            };
            add(rank, self.cue("aggregate", cue) + self.literal("percentile", 1 << before, None, ""));
        }
    }

    pub(super) fn simple_metrics(&self, measures: &Pool<Field>) -> Metrics {
        let mut pool = Pool::default();
        let (aggregates, mut fields) = (self.aggregates(), measures.clone());
        fields.absorb(self.computed_fields(measures));
        for field in &fields {
            let is_rate =
                matches!(field.value, Field::Column(col) if self.schema.column(col).additivity == Additivity::Rate);
            for aggregate in &aggregates {
                let relief = if is_rate && aggregate.value == Aggregate::Mean { -0.12 } else { 0.0 };
                pool.add_with((field.proof + aggregate.proof).costing(relief), || {
                    Metric::of(aggregate.value, field.value)
                });
            }
            // "how many units" asks for a sum.
            for cue in self.cued("count as sum", Concept::Count).take(1) {
                pool.add(Metric::of(Aggregate::Sum, field.value), field.proof + cue);
            }
            let whole = self
                .cued("range", Concept::Range)
                .chain(self.spread())
                .map(|cue| (cue, [Aggregate::Max, Aggregate::Min]));
            let middle =
                self.cued("range", Concept::Interquartile).map(|cue| (cue, [75, 25].map(Aggregate::Percentile)));
            for (cue, ends) in whole.chain(middle) {
                let [high, low] = ends.map(|end| Metric::of(end, field.value));
                pool.add(Metric::combine(Combination::Difference, &high, &low), field.proof + cue);
            }
        }
        self.counts(&mut pool);
        pool.absorb(self.chained_sums(measures));
        self.quotients(&mut pool, measures, &aggregates);
        pool.absorb(self.judgements(measures));
        self.weighted_means(&mut pool, measures);
        pool.best_distinct(60, 3, |proof| self.promise(proof))
    }

    fn weighted_means(&self, pool: &mut Metrics, measures: &Pool<Field>) {
        let Some(cue) = self.cued("weighted", Concept::Weighted).next() else { return };
        for (a, b) in said_pairs(measures) {
            let (Field::Column(first), Field::Column(second)) = (a.value, b.value) else { continue };
            let product = Metric::of(Aggregate::Sum, Field::Computed(Operator::Multiply, first, second));
            for (index, weight) in [a.value, b.value].into_iter().enumerate() {
                let mean = self.cued_or_implied("weighted mean", &[Concept::Mean], 0.1);
                let proof = a.proof + b.proof + cue + mean + self.implied_of("weight", weight.col(), index, 0.0);
                pool.add(Metric::combine(Combination::Ratio, &product, &Metric::of(Aggregate::Sum, weight)), proof);
            }
        }
    }

    /// "the difference between the highest and the lowest".
    fn spread(&self) -> Option<Proof> {
        let first = |concept| self.cued("spread", concept).next();
        Some(first(Concept::Difference)? + first(Concept::Most)? + first(Concept::Least)?)
    }

    fn counts(&self, pool: &mut Metrics) {
        let mut counting: Vec<Proof> = self.cued("count", Concept::Count).take(2).collect();
        let was_count = |last: &crate::frame::Frame| last.metric.as_ref().is_some_and(|m| m.field().is_none());
        counting
            .push(self.implied("unsaid count", if self.context.last().is_some_and(was_count) { 0.1 } else { 0.25 }));
        let distinct = self.cued("distinct", Concept::Distinct).next();
        for count in counting {
            pool.add(Arc::new(Metric::Count(None)), count);
            for link in &self.links.tables {
                let table = Some(link.table).filter(|_| self.schema.tables.len() > 1);
                pool.add(Arc::new(Metric::Count(table)), count + self.linked("counted table", link.found, None, ""));
            }
            for link in self.links.columns.iter().filter(|link| self.schema.column(link.col).role != Role::Flag) {
                let (field, is_measure) = (Field::Column(link.col), self.schema.is_measure(link.col));
                let named = |rule| count + self.column(rule, link).costing(if is_measure { 0.3 } else { 0.0 });
                let is_unique = self.schema.is_unique(link.col);
                if !is_unique {
                    pool.add(
                        Metric::of(Aggregate::CountDistinct, field),
                        named("counted values") + distinct.unwrap_or_default(),
                    );
                }
                let table = Some(link.col.table).filter(|_| self.schema.tables.len() > 1);
                pool.add(
                    Arc::new(Metric::Count(table)),
                    named("counted rows") + distinct.filter(|_| is_unique).unwrap_or_default(),
                );
            }
            let last_labels = self.context.last().into_iter().flat_map(|last| last.show.labels().iter().take(1));
            let names = self.focus.iter().take(1).flat_map(|table| self.schema.labels(*table).iter().take(2));
            let repeats = |field: &&Field| !field.columns().any(|col| self.schema.is_unique(col));
            for (index, field) in last_labels.chain(names).enumerate().filter(|(_, field)| repeats(field)) {
                let unsaid = self.implied_of("unsaid counted values", field.col(), index, 0.35);
                pool.add(Metric::of(Aggregate::CountDistinct, *field), count + unsaid + distinct.unwrap_or_default());
            }
            for part in &self.date_parts() {
                pool.add(
                    Metric::of(Aggregate::CountDistinct, part.value),
                    count + part.proof + self.implied("counted periods", 0.1),
                );
            }
        }
    }

    /// Arithmetic within each row: "price times quantity".
    fn computed_fields(&self, measures: &Pool<Field>) -> Pool<Field> {
        let mut pool = Pool::default();
        let operators = [
            (Concept::Times, Operator::Multiply),
            (Concept::Per, Operator::Divide),
            (Concept::Ratio, Operator::Divide),
            (Concept::Share, Operator::Divide),
            (Concept::Difference, Operator::Subtract),
        ];
        let averages =
            [Concept::Mean, Concept::Median, Concept::Most, Concept::Least].iter().any(|c| self.question.has(*c));
        for (a, b) in
            said_pairs(measures).into_iter().filter(|(a, b)| a.value != b.value && a.proof.cost + b.proof.cost < 1.0)
        {
            let (Field::Column(left), Field::Column(right)) = (a.value, b.value) else { continue };
            for (concept, operator) in operators.into_iter().filter(|(_, o)| averages || *o == Operator::Multiply) {
                for cue in self.cued("within each row", concept).take(1) {
                    pool.add(Field::Computed(operator, left, right), (a.proof + b.proof + cue).costing(0.2));
                }
            }
        }
        pool.best(6, |proof| self.score(proof))
    }

    /// The metrics of earlier turns, whole or with one slot changed.
    pub(super) fn kept_metrics(&self, measures: &Pool<Field>, conditions: &Pool<Condition>) -> Metrics {
        let mut pool = Pool::default();
        for (age, metric) in self.context.frames().enumerate().take(3).filter_map(|(age, f)| {
            Some((age, f.metric.as_ref().filter(|metric| !matches!(metric.field(), Some(Field::Position(_))))?))
        }) {
            pool.add(metric.clone(), self.implied_of("keep metric", None, age, 0.02 + 0.2 * age as f32));
        }
        let Some(last) = self.context.last().and_then(|last| last.metric.as_ref()) else { return pool };
        if let Metric::Correlation(a, b) = **last {
            for field in measures.iter().filter(|field| field.proof.named != 0 && ![a, b].contains(&field.value)) {
                for (side, (a, b)) in [(field.value, b), (a, field.value)].into_iter().enumerate() {
                    pool.add(
                        Arc::new(Metric::Correlation(a, b)),
                        field.proof + self.implied_of("swap correlated", None, side, 0.05),
                    );
                }
            }
        }
        if **last == *last.leaf() {
            return pool;
        }
        pool.add(Arc::new(last.leaf().clone()), self.implied("keep leaf", 0.1));
        for field in measures.iter().filter(|field| field.proof.named != 0) {
            let swap = |metric| match metric {
                Metric::Of(aggregate, old) if Some(old) == last.field() => Metric::Of(aggregate, field.value),
                Metric::Count(_) if last.field().is_none() => Metric::Of(Aggregate::Sum, field.value),
                other => other,
            };
            pool.add(
                last.rewrite(&swap),
                field.proof + self.implied_of("swap measure", None, last.field().is_none(), 0.05),
            );
        }
        for cue in self.cued("swap to count", Concept::Count).take(1).filter(|_| last.field().is_some()) {
            pool.add(
                last.rewrite(&|metric| if let Metric::Of(..) = metric { Metric::Count(None) } else { metric }),
                cue.costing(0.2),
            );
        }
        for aggregate in self.aggregates().iter().filter(|aggregate| aggregate.proof.cued != 0) {
            let swap =
                |metric| if let Metric::Of(_, field) = metric { Metric::Of(aggregate.value, field) } else { metric };
            pool.add(last.rewrite(&swap), aggregate.proof + self.implied("swap aggregate", 0.1));
        }
        for condition in conditions.iter().take(12) {
            let is_replaced = |old: &Filter| condition.value.iter().any(|new| replaces(new.field, old.field));
            let Metric::Combine(combination, a, b) = &**last else { continue };
            let swap = |operand: &Arc<Metric>| match &**operand {
                Metric::Where(filters, inner) if filters.iter().any(is_replaced) => {
                    let rest = filters.iter().filter(|old| !is_replaced(old)).chain(&condition.value).cloned();
                    Some(Metric::within(&rest.collect::<Vec<_>>(), inner))
                }
                _ => None,
            };
            for (side, swapped) in
                [swap(a).map(|a| (a, b.clone())), swap(b).map(|b| (a.clone(), b))].into_iter().enumerate()
            {
                if let Some((a, b)) = swapped {
                    let proof = condition.proof + self.implied_of("swap operand", None, side, 0.05);
                    pool.add(Metric::combine(*combination, &a, &b), proof);
                }
            }
        }
        pool
    }

    /// Fields that put rows in order of time, as metrics: for "the first" and "the latest".
    pub(super) fn timelines(&self) -> Pool<Field> {
        let mut pool = Pool::default();
        for calendar in &self.calendars() {
            if let Some(field) = calendar
                .value
                .date
                .map(Field::Column)
                .or([true, false].into_iter().find_map(|to_the_day| calendar.value.dated(self.schema, to_the_day)))
                .or(calendar.value.year)
            {
                pool.add(field, calendar.proof);
            }
        }
        for link in self.links.columns.iter().filter(|link| self.schema.column(link.col).kind.is_date()) {
            if pool.iter().all(|part| part.value != Field::Column(link.col)) {
                pool.add(Field::Column(link.col), shared(self.column("calendar", link)));
            }
        }
        pool
    }
}

/// Pairs of parts that the question names, in the order that it names them.
pub fn said_pairs<T>(pool: &Pool<T>) -> Vec<(&crate::proof::Part<T>, &crate::proof::Part<T>)> {
    let said = || pool.iter().filter(|part| part.proof.named != 0);
    let pairs = said().flat_map(|a| said().map(move |b| (a, b)));
    pairs.filter(|(a, b)| a.proof.fits(&b.proof) && precedes(a.proof.named, b.proof.named)).collect()
}
