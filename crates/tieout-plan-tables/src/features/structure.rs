//! Features of a candidate as a whole: its shape, its result, and how it differs from the last turn.

use tieout_core::Value;
use tieout_core::program::{Aggregate, Order};
use tieout_lang::rank::{Features, Key};

use super::{Describer, Parts, bucket, usage};
use crate::build::combination_name;
use crate::frame::{By, Combination, DatePart, Field, Filter, Frame, Metric, Pick, Show, Test};
use crate::question::{Concept, extent};
use crate::search::Candidate;

pub fn shape(frame: &Frame) -> Key {
    let by = match &frame.by {
        By::Whole => 0,
        By::Row => 1,
        By::Keys(keys) => 1 + keys.len(),
    };
    Key::of("shape").and(by).and(pick(&frame.pick)).and(show(&frame.show))
}

fn pick(pick: &Pick) -> &'static str {
    match pick {
        Pick::All => "all",
        Pick::Sorted(_) => "sorted",
        Pick::Top { first: 1, last: 1, .. } => "top",
        Pick::Top { first: 1, .. } => "top few",
        Pick::Top { .. } => "nth",
        Pick::TopEach { .. } => "top in each",
        Pick::Having(..) | Pick::HavingMean(_) => "having",
    }
}

fn show(show: &Show) -> Key {
    let name = match show {
        Show::Metric => "metric",
        Show::Labels(_) => "labels",
        Show::DistinctLabels(_) => "distinct",
        Show::Both(_) => "both",
        Show::Several(..) => "several",
        Show::Count => "count",
        Show::Exists => "exists",
        Show::LongestRun => "run",
        Show::Summary(_) => "summary",
        Show::Sign(_) => "sign",
        Show::Across(across) if across.winner.is_some() => "top column",
        Show::Across(_) => "each column",
    };
    Key::of(name).and(show.labels().len().min(2))
}

/// The outermost operation of a metric, and the kinds of its operands.
pub fn operation(metric: Option<&Metric>) -> Key {
    let kind = |metric: &Metric| match metric {
        Metric::Count(_) => "count",
        Metric::Of(..) => "aggregate",
        Metric::Correlation(..) => "correlation",
        Metric::Where(..) => "where",
        Metric::Combine(..) => "combination",
        Metric::ShareOfAll(_) => "share of all",
        Metric::Step(..) => "step",
        Metric::Running(_) => "running",
        Metric::Peers(..) => "peers",
        Metric::Constant(_) => "constant",
        Metric::Single(_) | Metric::Earlier(..) => "answer",
    };
    match metric {
        Some(Metric::Combine(combination, a, b)) => Key::of(combination_name(*combination)).and(kind(a)).and(kind(b)),
        Some(Metric::Step(combination, _)) => Key::of("step").and(combination_name(*combination)),
        Some(other) => kind(other).into(),
        None => "none".into(),
    }
}

fn ordinal(aggregate: Aggregate) -> usize {
    use Aggregate::{Count, CountDistinct, Max, Mean, Median, Min, StandardDeviation, Sum};
    let plain = [Sum, Mean, Median, Min, Max, Count, CountDistinct, StandardDeviation];
    plain.iter().position(|known| *known == aggregate).unwrap_or(plain.len())
}

pub fn aggregate(frame: &Frame) -> Key {
    match frame.metric.as_deref().map(Metric::leaf) {
        Some(Metric::Of(..)) if frame.by == By::Row => "cell".into(),
        Some(Metric::Of(aggregate, _)) => Key::of("aggregate").and(ordinal(*aggregate)),
        Some(Metric::Count(_)) => "count".into(),
        _ => "no aggregate".into(),
    }
}

pub fn result(candidate: &Candidate) -> Key {
    let trial = &candidate.trial;
    let kind = match trial.cell(0, trial.width() - 1) {
        Value::Null => "nothing",
        Value::Bool(_) => "truth",
        Value::Number(_) => "number",
        Value::Text(_) => "text",
        Value::Date(_) | Value::Time(_) => "date",
    };
    Key::of("result").and(kind).and(bucket(trial.len(), &[0, 1, 4, 15, 60])).and(trial.width().min(3))
}

/// How many frames a frame is made of.
fn depth(frame: &Frame) -> usize {
    let mut count = 0;
    frame.visit(&mut |_| count += 1);
    count.min(4)
}

/// The size and sign of a single number.
fn magnitude(candidate: &Candidate) -> usize {
    match candidate.trial.single().and_then(|value| value.as_number()) {
        None => 0,
        Some(number) if number < 0.0 => 1,
        Some(0.0) => 2,
        Some(1.0) => 3,
        Some(number) if number < 1.0 => 4,
        Some(_) => 5,
    }
}

/// Whether its arithmetic comes to nothing, as that of a thing with itself does.
pub fn vacuity(candidate: &Candidate) -> Key {
    let first = candidate.trial.cell(0, candidate.trial.width() - 1).as_number();
    let computes = matches!(candidate.frame.metric.as_deref(), Some(Metric::Combine(..) | Metric::Step(..)));
    let all_tie = matches!(candidate.frame.pick, Pick::Top { last, .. } if candidate.trial.len() > 2 * last as usize);
    Key::of("vacuous").and(computes && matches!(first, Some(0.0 | 1.0))).and(all_tie)
}

/// How many rows each group holds, and how many groups there are to pick from.
pub fn breadth(candidate: &Candidate) -> Key {
    let trial = &candidate.trial;
    let rows = bucket(trial.rows_used.div_ceil(trial.groups.max(1)), &[0, 1, 3]);
    Key::of("breadth").and(rows).and(bucket(trial.groups, &[0, 1, 2, 30]))
}

impl Describer<'_> {
    fn field_type(&self, field: Field) -> Key {
        match field {
            Field::Column(col) => self.column_type(col),
            Field::Part(_, part) => Key::of("part").and(part as usize),
            Field::Computed(operator, ..) => Key::of("computed").and(operator as usize),
            Field::Days(..) => "days".into(),
            Field::Dated(.., day) => {
                Key::of("part").and(if day.is_some() { DatePart::Date } else { DatePart::YearMonth } as usize)
            }
            Field::FullName(..) => "full name".into(),
            Field::Figure(_) | Field::Score(..) | Field::Elapsed(_) => "figure".into(),
            Field::Position(_) => "position".into(),
        }
    }

    /// A trait of the candidate, alone and with the question's openings, concepts and (if `lexical`) words.
    fn crossed(&self, parts: &mut Parts, key: Key, lexical: bool) {
        parts.add(key, |features| {
            features.deep(key);
            self.openings.iter().chain(&self.concepts).for_each(|other| features.wide(key.and(*other)));
            features.wide(key.and("length").and(self.length()));
            if lexical {
                self.bag.iter().for_each(|word| features.wide_value(key.and(*word), 0.6));
            }
        });
    }

    pub(super) fn structure(&self, parts: &mut Parts, candidate: &Candidate) {
        let frame = &candidate.frame;
        let (shape, aggregate, result) = (shape(frame), aggregate(frame), result(candidate));
        let operation = Key::of("operation").and(operation(frame.metric.as_deref()));
        let measured =
            frame.metric.as_ref().and_then(|metric| metric.field()).map_or(Key::default(), |f| self.field_type(f));
        let shown =
            Key::of("shown").and(frame.show.labels().first().map_or(Key::default(), |field| self.field_type(*field)));
        [shape, operation, aggregate].into_iter().for_each(|key| self.crossed(parts, key, true));
        [result, shown].into_iter().for_each(|key| self.crossed(parts, key, false));
        let (breadth, filters) = (breadth(candidate), frame.filters.len().min(3));
        let was_said = candidate.proof.claims().any(|id| self.claims[id].rule == "aggregate");
        let over_time = self.context.schema.sums_over_time(frame);
        let traits = [
            shape.and(breadth),
            shape.and(result),
            shape.and(shown),
            shape.and(operation),
            shape.and(aggregate),
            shape.and("filters").and(filters),
            aggregate.and(breadth).and(was_said),
            aggregate.and(measured).and(was_said).and(candidate.trial.rows_used > candidate.trial.groups),
            aggregate.and(measured).and("over time").and(over_time).and(was_said),
            operation.and("magnitude").and(magnitude(candidate)),
            Key::of("absent").and(candidate.absent.is_some()).and(candidate.trial.rows_used == 0),
            Key::of("echo").and(shape).and(self.echoes_filter(frame)),
            Key::of("idle filter").and(candidate.has_idle_filter),
            Key::of("mixed").and(usage::mixes_indicators(self.context, frame)),
            Key::of("depth").and(depth(frame)),
            self.direction(candidate),
            vacuity(candidate),
            self.part_of_whole(frame),
        ];
        parts.add(traits.iter().fold(Key::of("traits"), |all, key| all.and(*key)), |features| {
            traits.iter().for_each(|key| features.deep(*key));
        });
        let prior = (candidate.prior * 10.0).round() / 10.0;
        parts.add(Key::of("prior").and(prior.to_bits() as usize), |features| {
            features.deep_value("prior", 2.0 * prior.max(-3.0))
        });
        if let Some(last) = self.context.last() {
            self.changes(parts, candidate, last);
        }
    }

    /// The way that a pick or a comparison points, with the word that asks for it and the kind of thing measured.
    fn direction(&self, candidate: &Candidate) -> Key {
        let frame = &candidate.frame;
        let way = match (&frame.pick, frame.metric.as_deref().map(|metric| (metric, metric.leaf()))) {
            (Pick::Top { order, .. }, _) => *order == Order::Descending,
            (_, Some((_, Metric::Of(end @ (Aggregate::Max | Aggregate::Min), _)))) => *end == Aggregate::Max,
            _ => return Key::default(),
        };
        let question = &self.context.question;
        let cue = question.cues.iter().find(|cue| matches!(cue.concept, Concept::Most | Concept::Least));
        let word = cue.map_or("", |cue| question.word(extent(cue.tokens).start));
        let is_judging = ["best", "worst", "fastest", "quickest", "slowest", "oldest", "youngest", "newest", "safest"]
            .contains(&word);
        Key::of("direction").and(way).and(if is_judging {
            Key::of(word).and(usage::polarity(self.context, frame))
        } else {
            Key::default()
        })
    }

    /// For a share: is the part a period, and did the last turn bring it in? The same for the filters on the whole.
    fn part_of_whole(&self, frame: &Frame) -> Key {
        let Some(Metric::Combine(Combination::Share, part, whole)) = frame.metric.as_deref() else {
            return Key::default();
        };
        let [last, before] = [0, 1].map(|age| self.context.earlier.get(age).and_then(|it| it.frame.as_deref()));
        let has =
            |frame: Option<&Frame>, filter: &Filter| frame.is_some_and(|it| it.all_filters().any(|own| own == filter));
        let kinds = |filters: Vec<&Filter>| {
            let is_period =
                |filter: &&Filter| filter.field.col().is_some_and(|col| self.context.schema.grain(col).is_some());
            let age = |filter: &&Filter| {
                usize::from(has(last, filter)) + usize::from(has(last, filter) && has(before, filter))
            };
            Key::from(filters.iter().any(is_period)).and(filters.iter().map(age).min().unwrap_or(3))
        };
        let outer = frame.filters.iter().chain(whole.conditions()).collect();
        Key::of("part of whole").and(part.field() == whole.field()).and(kinds(part.conditions())).and(kinds(outer))
    }

    /// Whether it shows a field that its own filter has fixed, which would answer with the question's words.
    fn echoes_filter(&self, frame: &Frame) -> usize {
        let named = |filter: &Filter| match &filter.test {
            Test::OneOf(values)
                if frame.show.labels().contains(&filter.field)
                    || frame.metric.as_ref().and_then(|m| m.field()) == Some(filter.field) =>
            {
                values.len().min(2)
            }
            _ => 0,
        };
        frame.filters.iter().map(named).max().unwrap_or(0)
    }

    /// For each slot: is it the same as in the last turn, changed, added or dropped?
    pub(super) fn slot_changes(&self, frame: &Frame, last: &Frame) -> [Key; 3] {
        let inner: Vec<&Filter> = frame.metric.iter().flat_map(|metric| metric.conditions()).collect();
        let own = || frame.filters.iter().chain(inner.iter().copied());
        let is_kept = |old: &&Filter| own().any(|new| new == *old);
        let is_taken_over = |old: &&Filter| {
            own().map(|new| new.field).chain(frame.keys().iter().copied()).any(|field| field.col() == old.field.col())
        };
        let kept = last.filters.iter().filter(is_kept).count();
        let dropped = last.filters.iter().filter(|old| !is_kept(old) && !is_taken_over(old)).count();
        let stated = own().filter(|new| !last.filters.contains(new)).count();
        let field = |frame: &Frame| frame.metric.as_ref().and_then(|metric| metric.field());
        let metric = match () {
            _ if frame.metric == last.metric => "same",
            _ if frame.metric.is_none() || last.metric.is_none() => "one has none",
            _ if field(frame) == field(last) => "same field",
            _ if aggregate(frame) == aggregate(last) => "same aggregate",
            _ => "other",
        };
        [
            Key::of("filters").and(kept.min(1)).and(dropped.min(1)).and(stated.min(1)),
            Key::of("metric").and(metric).and(operation(frame.metric.as_deref()) == operation(last.metric.as_deref())),
            Key::of("head").and(frame.by == last.by).and(frame.pick == last.pick).and(frame.show == last.show),
        ]
    }

    /// What the last question lacked, and whether this one puts something in its place.
    pub(super) fn after_refusal(&self, candidate: &Candidate) -> Key {
        let Some(lack) = self.context.earlier.first().and_then(|earlier| earlier.lack) else { return Key::default() };
        let names = |rules: &[&str]| {
            candidate.proof.claims().map(|id| &self.claims[id]).any(|claim| rules.contains(&claim.rule))
        };
        Key::of("after refusal")
            .and(lack as usize)
            .and(names(&["measure", "shown", "count", "formula"]))
            .and(names(&["value", "period"]))
    }

    fn changes(&self, parts: &mut Parts, candidate: &Candidate, last: &Frame) {
        let frame = &candidate.frame;
        let [filters, metric, head] = self.slot_changes(frame, last);
        [filters, metric, head].into_iter().for_each(|key| self.crossed(parts, key, true));
        let rules = || candidate.proof.claims().map(|id| &self.claims[id]).filter(|claim| claim.tokens != 0);
        let names_metric = rules().any(|claim| matches!(claim.rule, "measure" | "count" | "formula" | "shown"));
        let names_operation = rules().any(|claim| matches!(claim.rule, "aggregate" | "count" | "top" | "share"));
        let complete = Key::of("complete").and(names_metric).and(names_operation);
        let repeats = candidate
            .trial
            .single()
            .is_some_and(|value| self.context.earlier.iter().any(|e| e.value.as_ref() == Some(&value)));
        let traits = [
            filters.and(metric).and(head),
            filters.and(complete),
            metric.and(complete),
            head.and(complete),
            Key::of("transition").and(shape(last)).and(shape(frame)),
            Key::of("repeats").and(repeats).and(frame == last),
            Key::of("view").and(frame.view == last.view),
            Key::of("aggregates")
                .and(aggregate(last))
                .and(aggregate(frame))
                .and(metric)
                .and(rules().any(|claim| claim.rule == "aggregate")),
            Key::of("picks").and(pick(&last.pick)).and(pick(&frame.pick)).and(self.openings[2]),
            filters
                .and("refers")
                .and(self.context.question.has(Concept::Refer))
                .and(self.context.question.has(Concept::Continue))
                .and(complete),
            filters.and("widens").and(self.context.question.has(Concept::All)),
            self.after_refusal(candidate).and(metric),
            self.after_refusal(candidate).and(filters),
        ];
        let sequence =
            Key::of("operations").and(operation(last.metric.as_deref())).and(operation(frame.metric.as_deref()));
        parts.add(traits.iter().fold(sequence, |all, key| all.and(*key)), |features: &mut Features| {
            traits.iter().for_each(|key| features.deep(*key));
            features.wide(sequence);
            features.wide(filters.and(complete).and(self.openings[0]));
            features.wide(filters.and(complete).and(self.length()));
        });
    }
}
