//! Filters that compare a column with a number, an average or another column.

use std::sync::Arc;

use tieout_core::program::{Aggregate, Comparison, Operator};
use tieout_core::{Grain, Kind, Role, Unit, Value};
use tieout_lang::NumberMention;
use tieout_lang::rank::Key;

use super::conditions::Condition;
use super::{Builder, shared};
use crate::encode::first_figure;
use crate::frame::{Col, Field, Filter, Frame, Metric, Test, complement, reversed};
use crate::proof::{Part, Pool, Proof};
use crate::question::{Concept, Mask, distance, extent, mask, precedes};

const COMPARISONS: [(Concept, Comparison); 4] = [
    (Concept::More, Comparison::Greater),
    (Concept::Less, Comparison::Less),
    (Concept::AtLeast, Comparison::AtLeast),
    (Concept::AtMost, Comparison::AtMost),
];

impl Builder<'_> {
    /// The column as something that can be greater or less.
    pub(super) fn ordered_field(&self, col: Col) -> Option<Field> {
        let column = self.schema.column(col);
        if column.kind != Kind::Text {
            return (column.kind != Kind::Bool).then_some(Field::Column(col));
        }
        let sample = &column.profile.values[..column.profile.values.len().min(20)];
        let has_figure = |text: &str| text.chars().take(2).any(|c| c.is_ascii_digit()) && first_figure(text).is_some();
        let figures = sample.iter().filter(|(value, _)| value.as_text().is_some_and(has_figure)).count();
        (figures * 2 > sample.len()
            && column.role != Role::Identifier
            && self.schema.grain(col) != Some(Grain::Quarter))
        .then_some(Field::Figure(col))
    }

    /// The comparisons that words just before these tokens signal.
    pub(super) fn comparisons_before(&self, tokens: Mask, within: usize) -> Vec<(Comparison, Proof)> {
        let mut found = Vec::new();
        for (concept, comparison) in COMPARISONS {
            let Some(cue) = self.question.cue_before(concept, tokens, within) else { continue };
            found.push((comparison, self.cue("compare", cue)));
            // A better rank and a faster time are lower, and whoever is older was born earlier.
            let turns = [
                "better", "worse", "faster", "slower", "older", "younger", "higher", "lower", "above", "below", "ahead",
            ];
            let word = self.question.word(extent(cue.tokens).start);
            if turns.contains(&word) || word.ends_with("ier") {
                found.push((reversed(comparison), self.cue("compare reversed", cue).costing(0.4)));
            }
            if let Some(not) = self.question.cue_before(Concept::Not, cue.tokens, 3) {
                found.push((complement(comparison), self.cue("compare", cue) + self.cue("not", not)));
            }
        }
        found
    }

    /// The comparisons that words around a number signal.
    pub(super) fn comparisons_with(&self, number: &NumberMention) -> Vec<(Comparison, Proof)> {
        let tokens = mask(&number.span);
        let mut found = self.comparisons_before(tokens, 3);
        for (concept, comparison) in COMPARISONS {
            let after = self.question.cue_after(concept, tokens, 3).filter(|cue| {
                let is_own = |other: &NumberMention| other.span.start.saturating_sub(extent(cue.tokens).end) < 2;
                !self.question.numbers.iter().any(|other| other.span.start >= extent(cue.tokens).end && is_own(other))
            });
            let is_inclusive = matches!(comparison, Comparison::AtLeast | Comparison::AtMost);
            found.extend(after.filter(|_| is_inclusive).map(|cue| (comparison, self.cue("compare after", cue))));
        }
        found
    }

    /// A number as a field would hold it: 5% is 0.05 among fractions.
    pub(super) fn number_for(&self, number: &NumberMention, field: Field) -> f64 {
        let holds_fractions = |col: Col| {
            let column = self.schema.column(col);
            column.unit == Unit::Percent || column.profile.max.as_number().is_some_and(|max| max <= 1.5)
        };
        let is_percentage = |col: Col| self.schema.column(col).unit == Unit::Percent && number.value.abs() > 1.0;
        match field {
            Field::Column(col) if number.percent && holds_fractions(col) || is_percentage(col) => {
                fraction(number.value)
            }
            Field::Column(col) => number.value * self.conversion(col, number.span.end).unwrap_or(1.0),
            _ => number.value,
        }
    }

    /// Where a number falls among a column's values.
    fn fit(&self, field: Field, number: f64) -> &'static str {
        let Field::Column(col) = field else { return "derived" };
        let (profile, number) = (&self.schema.column(col).profile, Value::from(number));
        if (&profile.min..=&profile.max).contains(&&number) { "within" } else { "outside" }
    }

    /// The fields that a number might be a value of.
    fn fields_for(&self, number: &NumberMention) -> Pool<Field> {
        let tokens = mask(&number.span);
        let mut pool = Pool::default();
        for link in self.links.columns.iter().filter(|link| link.found.tokens & tokens == 0) {
            let Some(field) = self.ordered_field(link.col).filter(|field| self.schema.is_numeric(*field)) else {
                continue;
            };
            let gap = distance(link.found.tokens, tokens);
            let detail = Key::from(gap.min(5)).and(precedes(link.found.tokens, tokens));
            pool.add(
                field,
                shared(self.linked("compared", link.found, Some(link.col), detail)).costing(0.05 * gap as f32),
            );
        }
        let earlier = self.earlier_columns();
        let numeric = self.nearby_columns().filter(|col| self.schema.column(*col).kind.is_number());
        let fitting: Vec<Col> = numeric
            .filter(|col| self.fit(Field::Column(*col), self.number_for(number, Field::Column(*col))) == "within")
            .filter(|col| self.schema.grain(*col).is_none() && self.schema.column(*col).role != Role::Flag)
            .collect();
        for &col in earlier
            .iter()
            .filter(|col| self.schema.column(**col).kind.is_number() && self.schema.grain(**col).is_none())
        {
            let was_tested =
                self.context.last().is_some_and(|last| last.all_filters().any(|f| f.field.col() == Some(col)));
            pool.add(Field::Column(col), self.implied_of("compared as before", Some(col), was_tested, 0.2));
        }
        for &col in fitting.iter().filter(|col| !earlier.contains(col)).take(4) {
            let cost = 0.3 + 0.1 * fitting.len().min(5) as f32;
            pool.add(Field::Column(col), self.implied_of("compared", Some(col), fitting.len().min(4), cost));
        }
        pool.absorb(self.durations());
        pool.absorb(self.score_fields());
        pool.best(6, |proof| self.score(proof))
    }

    pub(super) fn threshold_conditions(&self, pool: &mut Pool<Condition>) {
        let numbers = &self.question.numbers;
        for (index, number) in numbers.iter().enumerate().take(8) {
            let tokens = mask(&number.span);
            let mut comparisons = self.comparisons_with(number);
            // "at least 30 homers and 100 hits".
            if comparisons.is_empty() && index > 0 && self.question.word(number.span.start - 1) == "and" {
                let carried = self.comparisons_with(&numbers[index - 1]).into_iter();
                comparisons.extend(carried.map(|(comparison, _)| (comparison, self.implied("compare likewise", 0.1))));
            }
            for field in &self.fields_for(number) {
                let value = self.number_for(number, field.value);
                let said =
                    |rule| field.proof + self.literal(rule, tokens, field.value.col(), self.fit(field.value, value));
                let misfit = if self.fit(field.value, value) == "outside" { 0.5 } else { 0.0 }
                    + if self.question.is_year(number) { 0.35 } else { 0.0 };
                for (comparison, cue) in &comparisons {
                    let filter = Filter::new(field.value, Test::Compare(*comparison, value.into()));
                    pool.add(vec![filter], (said("bound") + *cue).costing(misfit));
                }
                let equal = Filter::is(field.value, value);
                self.neighbours(pool, &equal, said("reference number").costing(0.3 + misfit), tokens);
                self.add_negatable(
                    pool,
                    equal,
                    said("equal to").costing(0.15 + misfit + if comparisons.is_empty() { 0.0 } else { 0.3 }),
                    tokens,
                );
                self.as_last_compared(pool, field.value, value, said("bound as before"));
                if let Some(next) =
                    numbers.get(index + 1).filter(|next| self.joins_range(number.span.end, next.span.start))
                {
                    // "between 2 and 3 million": the first number borrows the second's scale and sign.
                    let scale =
                        if number.scale == 1.0 && number.value * next.scale <= next.value { next.scale } else { 1.0 };
                    let low = NumberMention { value: number.value * scale, percent: next.percent, ..number.clone() };
                    let (low, high) = (self.number_for(&low, field.value), self.number_for(next, field.value));
                    let both = said("bound") + self.literal("upper bound", mask(&next.span), field.value.col(), "");
                    let range = Test::Between(low.min(high).into(), low.max(high).into());
                    let between = self.cued_or_implied("between", &[Concept::Between], 0.1);
                    pool.add(vec![Filter::new(field.value, range)], (both + between).costing(misfit));
                }
            }
        }
        self.column_comparisons(pool);
        self.against_answer(pool);
        self.band_conditions(pool);
    }

    /// "how many are above that?"
    fn against_answer(&self, pool: &mut Pool<Condition>) {
        let answer = self.context.earlier.first().and_then(|earlier| self.number_of(earlier)).map(Arc::new);
        let Some((field, answer)) = answer.and_then(|answer| Some((measured(&answer)?, answer))) else { return };
        for (concept, comparison) in COMPARISONS.into_iter().take(2).filter(|_| self.question.numbers.is_empty()) {
            for cue in self.cued("compare", concept).take(1) {
                let filter = Filter::new(field, Test::CompareFrame(comparison, answer.clone()));
                pool.add(vec![filter], cue + self.implied("against unsaid answer", 0.2));
            }
        }
        for cue in self.question.cues(Concept::Refer).take(2) {
            for (comparison, compared) in self.comparisons_before(cue.tokens, 3) {
                let filter = Filter::new(field, Test::CompareFrame(comparison, answer.clone()));
                pool.add(vec![filter], compared + self.cue("against answer", cue));
            }
        }
    }

    /// "in their thirties".
    fn band_conditions(&self, pool: &mut Pool<Condition>) {
        const DECADES: [&str; 7] = ["twenties", "thirties", "forties", "fifties", "sixties", "seventies", "eighties"];
        for at in 0..self.question.tokens.len() {
            if let Some(decade) = DECADES.iter().position(|word| *word == self.question.word(at)) {
                let first = 20 + 10 * decade as i32;
                for col in self
                    .nearby_columns()
                    .filter(|col| self.schema.is_measure(*col) && self.context.linker.name(*col).has_stem("age"))
                {
                    let filter = Filter::new(Field::Column(col), Test::Between(first.into(), (first + 9).into()));
                    pool.add(vec![filter], self.literal("age band", 1 << at, Some(col), ""));
                }
            }
        }
    }

    pub(super) fn joins_range(&self, end: usize, start: usize) -> bool {
        let is_joiner =
            |at| matches!(self.question.word(at), "and" | "to" | "-" | "through" | "thru" | "until" | "till");
        (1..=3).contains(&start.saturating_sub(end)) && (end..start).any(is_joiner)
    }

    /// "and 50?" after "how many are over 40".
    fn as_last_compared(&self, pool: &mut Pool<Condition>, field: Field, value: f64, proof: Proof) {
        for filter in
            self.context.last().iter().flat_map(|last| last.all_filters()).filter(|filter| filter.field == field)
        {
            if let Test::Compare(comparison, _) = filter.test {
                pool.add(vec![Filter::new(field, Test::Compare(comparison, value.into()))], proof);
            }
        }
    }

    /// "above the average price", "more wheat than corn".
    fn column_comparisons(&self, pool: &mut Pool<Condition>) {
        let linked: Vec<_> =
            self.links.columns.iter().filter_map(|link| Some((link, self.ordered_field(link.col)?))).collect();
        let mut levels = Pool::default();
        self.percentiles(&mut levels);
        for (concept, aggregate) in [(Concept::Mean, Aggregate::Mean), (Concept::Median, Aggregate::Median)] {
            self.cued("against average", concept).for_each(|cue| levels.add(aggregate, cue));
        }
        for Part { value: aggregate, proof: level } in levels.0 {
            let mut fields: Vec<_> =
                linked.iter().map(|(link, field)| (*field, shared(self.column("compared", link)))).collect();
            let as_before = |col: Col| (Field::Column(col), self.implied_of("compared as before", Some(col), "", 0.2));
            fields.extend(self.earlier_columns().into_iter().filter(|col| self.schema.is_measure(*col)).map(as_before));
            for (comparison, compared) in self.comparisons_before(level.covered, 5) {
                for (field, column) in fields.iter().filter(|(field, _)| self.schema.is_numeric(*field)) {
                    let view = self.schema.view_of(field.tables().next().unwrap_or_default());
                    let bound = Arc::new(Frame::whole(view, Vec::new(), Metric::of(aggregate, *field)));
                    let proof = compared + *column + level;
                    pool.add(vec![Filter::new(*field, Test::CompareFrame(comparison, bound))], proof);
                }
            }
        }
        for (right, right_field) in &linked {
            let start = extent(right.found.tokens).start;
            let follows_than = (start.saturating_sub(3)..start).any(|at| self.question.word(at) == "than");
            let mut comparisons = self.comparisons_before(right.found.tokens, if follows_than { 8 } else { 5 });
            let in_time = [
                (Concept::After, Comparison::Greater),
                (Concept::Before, Comparison::Less),
                (Concept::Same, Comparison::Equal),
            ];
            for (concept, comparison) in in_time {
                let cue = self.question.cue_before(concept, right.found.tokens, 3);
                comparisons.extend(cue.map(|cue| (comparison, self.cue("compare", cue).costing(0.2))));
            }
            for (left, left_field) in
                linked.iter().filter(|(left, _)| left.col != right.col && self.schema.are_joined(left.col, right.col))
            {
                let alike = self.schema.is_numeric(*left_field) == self.schema.is_numeric(*right_field);
                for (comparison, cue) in
                    comparisons.iter().filter(|_| alike && precedes(left.found.tokens, right.found.tokens))
                {
                    let proof = shared(self.column("left column", left)) + self.column("right column", right) + *cue;
                    pool.add(
                        vec![Filter::new(*left_field, Test::CompareField(*comparison, *right_field))],
                        proof.costing(0.1),
                    );
                }
            }
        }
    }

    /// Days between two dates of a row, or years between two years.
    pub(super) fn durations(&self) -> Pool<Field> {
        let mut pool = Pool::default();
        let Some(cue) = self.question.cues(Concept::Duration).next() else { return pool };
        let times: Vec<Col> = self.nearby_columns().filter(|col| self.schema.is_timeline(*col)).take(4).collect();
        let said = |col: Col| {
            let link = self.links.columns.iter().find(|link| link.col == col);
            link.map_or(self.implied_of("duration end", Some(col), "", 0.1), |link| {
                shared(self.column("duration end", link))
            })
        };
        for (index, &from) in times.iter().enumerate() {
            for &to in times[index + 1..].iter().filter(|to| self.schema.are_joined(from, **to)) {
                let is_later = |a: Col, b: Col| {
                    a.table != b.table && self.schema.column(a).profile.min > self.schema.column(b).profile.min
                };
                let (from, to) = if is_later(from, to) { (to, from) } else { (from, to) };
                let field = match (self.schema.column(from).kind.is_date(), self.schema.column(to).kind.is_date()) {
                    (true, true) => Field::Days(from, to),
                    (false, false) if self.schema.is_numeric(Field::Column(from)) => {
                        Field::Computed(Operator::Subtract, to, from)
                    }
                    _ => continue,
                };
                pool.add(field, shared(self.cue("duration", cue)) + said(from) + said(to));
            }
        }
        pool
    }
}

/// A percentage as a fraction, without the drift of dividing by 100.
pub fn fraction(percent: f64) -> f64 {
    format!("{percent}e-2").parse().unwrap_or(percent / 100.0)
}

/// A number, with a percentage as its fraction.
pub fn plain_value(number: &NumberMention) -> f64 {
    if number.percent { fraction(number.value) } else { number.value }
}

/// The field that a frame of one number is a value of.
fn measured(frame: &Frame) -> Option<Field> {
    match &**frame.metric.as_ref()? {
        Metric::Single(inner) => measured(inner),
        metric => metric.field(),
    }
}
