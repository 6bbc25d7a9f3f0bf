//! Runs frames in memory, for ranking and training only. A property test holds it equal to the engine.

use std::rc::Rc;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use tieout_core::program::Aggregate;
use tieout_core::{Outcome, Value};

use crate::encode::{Encoded, Encodings, MISSING};
use crate::frame::{Across, By, Field, Filter, Frame, Metric, Pick, Placement, Show, Test, fingerprint};
use crate::pick::{pick, pick_each};
use crate::schema::Schema;
use crate::summarise::{correlate, summarise};

/// The rows that passed, and the group of each.
struct Groups {
    rows: Vec<u32>,
    group_of: Vec<u32>,
    /// A row of each group. Groups are in the order of their keys.
    firsts: Vec<u32>,
}

/// What a frame gives, kept compact until its cells are wanted.
#[derive(Clone)]
pub struct Trial {
    /// How many rows passed the filters, and how many groups they made.
    pub rows_used: usize,
    pub groups: usize,
    /// For each result row: its source row and its group.
    picked: Rc<Vec<(u32, u32)>>,
    columns: Vec<Output>,
}

#[derive(Clone)]
enum Output {
    Label(Arc<Encoded>),
    /// With the field whose codes the numbers are, if they are codes.
    Numbers(Rc<Vec<f64>>, Option<Arc<Encoded>>),
    Truths(Rc<Vec<f64>>),
    /// By group.
    Listed(Rc<Vec<Value>>),
}

impl Trial {
    pub fn len(&self) -> usize {
        self.picked.len()
    }

    pub fn width(&self) -> usize {
        self.columns.len()
    }

    pub fn cell(&self, row: usize, column: usize) -> Value {
        let Some(&(source, group)) = self.picked.get(row) else { return Value::Null };
        match &self.columns[column] {
            Output::Label(encoded) => encoded.value(source),
            Output::Numbers(numbers, _) | Output::Truths(numbers) if numbers[group as usize].is_nan() => Value::Null,
            Output::Numbers(numbers, Some(coded)) => {
                coded.dictionary.get(numbers[group as usize] as usize).cloned().unwrap_or_default()
            }
            Output::Numbers(numbers, None) => numbers[group as usize].into(),
            Output::Truths(truths) => (truths[group as usize] == 1.0).into(),
            Output::Listed(values) => values[group as usize].clone(),
        }
    }

    pub fn single(&self) -> Option<Value> {
        (self.len() == 1 && self.width() == 1).then(|| self.cell(0, 0)).filter(|value| !value.is_null())
    }

    pub fn is_blank(&self) -> bool {
        (0..self.len()).all(|row| self.cell(row, self.width() - 1).is_null())
    }

    pub fn outcome(&self) -> Outcome {
        let row = |row| (0..self.width()).map(|column| self.cell(row, column)).collect();
        Outcome { columns: vec![String::new(); self.width()], rows: (0..self.len()).map(row).collect() }
    }

    /// Equal for trials that give the same answer. Long results are told apart by their first rows.
    pub fn signature(&self) -> u64 {
        let rounded = |value: Value| value.as_number().map_or(value.clone(), |n| f64::from(n as f32).into());
        let row = |row| fingerprint(&(0..self.width()).map(|c| rounded(self.cell(row, c))).collect::<Vec<_>>());
        (0..self.len().min(24)).map(row).fold(self.len() as u64, u64::wrapping_add)
    }
}

/// Remembers the work that the candidates for one question share.
pub struct Evaluator<'a> {
    schema: &'a Schema,
    encodings: &'a Encodings,
    masks: FxHashMap<u64, Rc<Vec<bool>>>,
    shares: FxHashMap<u64, f64>,
    groups: FxHashMap<u64, Rc<Groups>>,
    measures: FxHashMap<u64, Rc<Vec<f64>>>,
}

/// The groups that a metric is taken over, and their fingerprint.
#[derive(Clone, Copy)]
struct Scope<'g> {
    view: usize,
    groups: &'g Groups,
    id: u64,
}

impl<'a> Evaluator<'a> {
    pub fn new(schema: &'a Schema, encodings: &'a Encodings) -> Evaluator<'a> {
        let (masks, shares, groups, measures) = Default::default();
        Evaluator { schema, encodings, masks, shares, groups, measures }
    }

    pub fn run(&mut self, frame: &Frame) -> Trial {
        let frame = &self.schema.guarded(frame);
        let id = fingerprint(&(frame.view, &frame.filters, &frame.by));
        let groups = self.groups.get(&id).cloned().unwrap_or_else(|| Rc::new(self.group(frame)));
        self.groups.insert(id, groups.clone());
        let scope = Scope { view: frame.view, groups: &groups, id };
        let measured = frame.metric.as_ref().map(|metric| self.measure(scope, metric));
        let chosen = match (&frame.pick, &measured) {
            (Pick::TopEach { order, last, within }, Some(measured)) => {
                let codes = &self.field(frame.view, *within).codes;
                let top = Pick::Top { order: *order, first: 1, last: *last };
                pick_each(&top, measured, groups.firsts.iter().map(|row| codes[*row as usize]))
            }
            (kept, _) => pick(kept, measured.as_deref().map(Vec::as_slice), groups.firsts.len()),
        };
        let mut picked: Vec<(u32, u32)> = chosen.iter().map(|&group| (groups.firsts[group as usize], group)).collect();
        let labels: Vec<Arc<Encoded>> =
            frame.show.labels().iter().map(|label| self.field(frame.view, *label)).collect();
        if matches!(frame.show, Show::DistinctLabels(_)) {
            let mut seen = FxHashSet::default();
            let code = |row: u32| labels.iter().fold(0, |hash, label| fingerprint(&(hash, label.codes[row as usize])));
            picked.retain(|(row, _)| seen.insert(code(*row)));
        }
        let mut columns: Vec<Output> = labels.into_iter().map(Output::Label).collect();
        let whole = match &frame.show {
            Show::Labels(_) | Show::DistinctLabels(_) => None,
            Show::Metric | Show::Both(_) | Show::Several(..) => {
                columns.extend(frame.metrics().map(|metric| self.output(scope, metric)));
                None
            }
            Show::Sign(signs) => Some(match measured.as_ref().map_or(f64::NAN, |numbers| numbers[0]) {
                number if number.is_nan() => Value::Null,
                number if number > frame.dead_band() => signs.above.as_str().into(),
                number if number < -frame.dead_band() => signs.below.as_str().into(),
                _ => signs.level().into(),
            }),
            Show::Across(across) => {
                (picked, columns) = frame.metric.as_ref().map(|it| self.across(scope, across, it)).unwrap_or_default();
                None
            }
            Show::Count => Some(Value::from(chosen.len() as f64)),
            Show::Exists => Some(Value::from(!chosen.is_empty())),
            Show::LongestRun => {
                let longest = chosen.chunk_by(|a, b| a + 1 == *b).map(<[u32]>::len).max().unwrap_or(0);
                Some((!groups.firsts.is_empty()).then_some(longest as f64).into())
            }
            Show::Summary(aggregate) => {
                let numbers =
                    measured.iter().flat_map(|numbers| chosen.iter().map(|&group| (0, numbers[group as usize])));
                Some(Some(summarise(*aggregate, 1, numbers)[0]).filter(|number| !number.is_nan()).into())
            }
        };
        if let Some(value) = whole {
            (picked, columns) = (vec![(0, 0)], vec![Output::Listed(Rc::new(vec![value]))]);
        }
        Trial { rows_used: groups.rows.len(), groups: groups.firsts.len(), picked: Rc::new(picked), columns }
    }

    /// The result rows and columns where each of several columns is a group.
    fn across(&mut self, scope: Scope, across: &Across, metric: &Metric) -> (Vec<(u32, u32)>, Vec<Output>) {
        let measure = |(col, metric): (_, Arc<Metric>)| {
            (Value::from(self.schema.column(col).name.as_str()), self.measure(scope, &metric)[0])
        };
        let (headers, numbers): (Vec<Value>, Vec<f64>) = across.metrics(metric).map(measure).unzip();
        let kept = across.winner.map_or(Pick::All, |order| Pick::Top { order, first: 1, last: 1 });
        let picked = pick(&kept, Some(&numbers), numbers.len()).into_iter().map(|group| (0, group)).collect();
        let numbers = across.winner.is_none().then(|| Output::Numbers(Rc::new(numbers), None));
        (picked, std::iter::once(Output::Listed(Rc::new(headers))).chain(numbers).collect())
    }

    /// The share of a view's rows that pass one filter.
    pub fn share_passing(&mut self, view: usize, filter: &Filter) -> f64 {
        let id = fingerprint(&(view, filter));
        if let Some(share) = self.shares.get(&id) {
            return *share;
        }
        let mask = self.mask(view, filter);
        let share = mask.iter().filter(|passes| **passes).count() as f64 / mask.len().max(1) as f64;
        self.shares.insert(id, share);
        share
    }

    fn field(&self, view: usize, field: Field) -> Arc<Encoded> {
        self.encodings.get(self.schema, view, field)
    }

    fn output(&mut self, scope: Scope, metric: &Metric) -> Output {
        let numbers = self.measure(scope, metric);
        match metric {
            _ if metric.is_truth() => Output::Truths(numbers),
            Metric::Of(Aggregate::Min | Aggregate::Max, field) if !self.schema.is_numeric(*field) => {
                Output::Numbers(numbers, Some(self.field(scope.view, *field)))
            }
            _ => Output::Numbers(numbers, None),
        }
    }

    fn group(&mut self, frame: &Frame) -> Groups {
        let table = self.schema.table(self.schema.views[frame.view].base);
        let mut rows: Vec<u32> = (0..table.cells.rows() as u32).collect();
        for filter in &frame.filters {
            let mask = self.mask(frame.view, filter);
            // A sample may miss every matching row, which says nothing of the table.
            if !table.is_held() && !rows.iter().any(|&row| mask[row as usize]) && self.may_match(filter) {
                rows.truncate(1);
            } else {
                rows.retain(|&row| mask[row as usize]);
            }
        }
        let (group_of, firsts) = match &frame.by {
            By::Whole => (vec![0; rows.len()], vec![0]),
            By::Row => ((0..rows.len() as u32).collect(), rows.clone()),
            By::Keys(keys) => {
                let keys: Vec<_> = keys.iter().map(|key| self.field(frame.view, *key)).collect();
                let code =
                    |row: u32| keys.iter().fold(0_u128, |all, key| all << 32 | u128::from(key.codes[row as usize]));
                let firsts: FxHashMap<u128, u32> = rows.iter().rev().map(|&row| (code(row), row)).collect();
                let mut ordered: Vec<(u128, u32)> = firsts.into_iter().collect();
                ordered.sort_unstable();
                let positions: FxHashMap<u128, u32> = ordered.iter().map(|(code, _)| *code).zip(0..).collect();
                (rows.iter().map(|&row| positions[&code(row)]).collect(), ordered.iter().map(|(_, row)| *row).collect())
            }
        };
        Groups { rows, group_of, firsts }
    }

    fn may_match(&self, filter: &Filter) -> bool {
        let (Field::Column(col), Test::OneOf(values)) = (filter.field, &filter.test) else { return true };
        let profile = &self.schema.column(col).profile;
        values.iter().any(|value| (&profile.min..=&profile.max).contains(&value))
    }

    fn mask(&mut self, view: usize, filter: &Filter) -> Rc<Vec<bool>> {
        let id = fingerprint(&(view, filter));
        let mask = self.masks.get(&id).cloned().unwrap_or_else(|| Rc::new(self.test(view, filter.field, &filter.test)));
        self.masks.insert(id, mask.clone());
        mask
    }

    fn test(&mut self, view: usize, field: Field, test: &Test) -> Vec<bool> {
        let encoded = self.field(view, field);
        let by_value = |passes: &dyn Fn(&Value) -> bool| -> Vec<bool> {
            let passing: Vec<bool> = encoded.dictionary.iter().map(passes).collect();
            encoded.codes.iter().map(|&code| code != MISSING && passing[code as usize]).collect()
        };
        match test {
            Test::OneOf(values) => by_value(&|value| values.contains(value)),
            Test::NoneOf(values) => by_value(&|value| !values.contains(value)),
            Test::Compare(comparison, bound) => by_value(&|value| comparison.holds(value.cmp(bound))),
            Test::Between(low, high) => by_value(&|value| low <= value && value <= high),
            Test::CompareField(comparison, other) => {
                let other = self.field(view, *other);
                let holds = |a: Value, b: Value| !a.is_null() && !b.is_null() && comparison.holds(a.cmp(&b));
                (0..encoded.codes.len() as u32).map(|row| holds(encoded.value(row), other.value(row))).collect()
            }
            Test::CompareFrame(comparison, frame) => {
                let bound = self.run(frame).single();
                by_value(&|value| bound.as_ref().is_some_and(|bound| comparison.holds(value.cmp(bound))))
            }
            Test::Among(frame) | Test::NotAmong(frame) => {
                let trial = self.run(frame);
                let found: FxHashSet<Value> = (0..trial.len()).map(|row| trial.cell(row, 0)).collect();
                by_value(&|value| found.contains(value) == matches!(test, Test::Among(_)))
            }
            Test::Holds(placement, fragment) => by_value(&|value| {
                let text = value.to_string().to_lowercase();
                match placement {
                    Placement::Anywhere => text.contains(fragment),
                    Placement::Start => text.starts_with(fragment),
                    Placement::End => text.ends_with(fragment),
                }
            }),
            Test::Missing => encoded.codes.iter().map(|&code| code == MISSING).collect(),
            Test::Present => encoded.codes.iter().map(|&code| code != MISSING).collect(),
            Test::Either(own, other) => {
                let other = self.mask(view, other);
                self.test(view, field, own).iter().zip(other.iter()).map(|(a, b)| *a || *b).collect()
            }
        }
    }

    fn measure(&mut self, scope: Scope, metric: &Metric) -> Rc<Vec<f64>> {
        let id = fingerprint(&(scope.id, metric));
        let numbers = self.measures.get(&id).cloned().unwrap_or_else(|| Rc::new(self.compute(scope, metric)));
        self.measures.insert(id, numbers.clone());
        numbers
    }

    fn compute(&mut self, scope: Scope, metric: &Metric) -> Vec<f64> {
        let Scope { view, groups, .. } = scope;
        let count = groups.firsts.len();
        let members = || groups.rows.iter().zip(&groups.group_of).map(|(row, group)| (*row as usize, *group as usize));
        match metric {
            Metric::Count(table) => match self.schema.counted(view, *table) {
                Some(identity) => self.compute(scope, &Metric::Of(Aggregate::CountDistinct, Field::Column(identity))),
                None => summarise(Aggregate::Count, count, members().map(|(_, group)| (group, 1.0))),
            },
            Metric::Of(aggregate, field) => {
                let encoded = self.field(view, *field);
                summarise(*aggregate, count, members().map(|(row, group)| (group, encoded.numbers[row])))
            }
            Metric::Correlation(a, b) => {
                let (a, b) = (self.field(view, *a), self.field(view, *b));
                correlate(count, members().map(|(row, group)| (group, a.numbers[row], b.numbers[row])))
            }
            Metric::Where(filters, inner) => {
                let masks: Vec<_> = filters.iter().map(|filter| self.mask(view, filter)).collect();
                let passing = members().filter(|(row, _)| masks.iter().all(|mask| mask[*row]));
                let (rows, group_of) = passing.map(|(row, group)| (row as u32, group as u32)).unzip();
                let narrowed = Groups { rows, group_of, firsts: groups.firsts.clone() };
                self.compute(Scope { view, groups: &narrowed, id: fingerprint(&(scope.id, filters)) }, inner)
            }
            Metric::Combine(combination, a, b) => {
                let (a, b) = (self.measure(scope, a), self.measure(scope, b));
                a.iter().zip(b.iter()).map(|(a, b)| combination.apply(*a, *b)).collect()
            }
            Metric::ShareOfAll(inner) => {
                let parts = self.measure(scope, inner);
                let total: f64 = parts.iter().filter(|part| !part.is_nan()).sum();
                parts.iter().map(|part| if total == 0.0 { f64::NAN } else { part / total }).collect()
            }
            Metric::Step(combination, inner) => {
                let levels = self.measure(scope, inner);
                let before = std::iter::once(&f64::NAN).chain(levels.iter());
                levels.iter().zip(before).map(|(now, before)| combination.apply(*now, *before)).collect()
            }
            Metric::Running(inner) => {
                let add = |total: &mut f64, level: &f64| {
                    *total = if total.is_nan() {
                        *level
                    } else if level.is_nan() {
                        *total
                    } else {
                        *total + level
                    };
                    Some(*total)
                };
                self.measure(scope, inner).iter().scan(f64::NAN, add).collect()
            }
            Metric::Peers(aggregate, field, key) => {
                let (encoded, key) = (self.field(view, *field), self.field(view, *key));
                let peers = |row: usize| (key.codes[row] as usize).min(key.dictionary.len());
                let numbers = members().map(|(row, _)| (peers(row), encoded.numbers[row]));
                let summaries = summarise(*aggregate, key.dictionary.len() + 1, numbers);
                groups.firsts.iter().map(|row| summaries[peers(*row as usize)]).collect()
            }
            Metric::Constant(value) | Metric::Earlier(_, value) => vec![value.as_number().unwrap_or(f64::NAN); count],
            Metric::Single(frame) => {
                vec![self.run(frame).single().and_then(|value| value.as_number()).unwrap_or(f64::NAN); count]
            }
        }
    }
}
