//! Sets of filters: those that the question states, over those that it keeps from earlier turns.

use std::sync::Arc;

use rustc_hash::FxHashSet;

use tieout_core::program::{Aggregate, Comparison, Order};

use super::conditions::Condition;

use super::{Builder, shared};
use crate::frame::{By, DatePart, Field, Filter, Frame, Metric, Pick, Show, Test, fingerprint, reversed};
use crate::proof::{Part, Pool, Proof};
use crate::question::Concept;

#[derive(Debug, Clone, Default)]
pub struct Selection {
    pub stated: Vec<Filter>,
    /// From earlier turns. A head that groups by one's field or filters on it drops it.
    pub kept: Vec<Filter>,
}

/// Whether a filter on one field takes the place of a filter on the other.
pub fn replaces(new: Field, old: Field) -> bool {
    use DatePart::{Day, Month, MonthName, Quarter, QuarterName, Year, YearMonth, YearQuarter};
    match (new, old) {
        _ if new == old => true,
        _ if new.col() != old.col() => {
            matches!(new, Field::Dated(..)) && new.columns().any(|col| Some(col) == old.col())
        }
        (Field::Part(_, Year), Field::Part(_, part)) => part == Year,
        (Field::Part(_, new), Field::Part(_, old)) => {
            matches!(
                (new, old),
                (Quarter | Month | MonthName | QuarterName | YearMonth | YearQuarter, Quarter | Month | Day)
            )
        }
        _ => true,
    }
}

/// Adds filters to a set. Two values of one field are alternatives; `None` where the result makes no sense.
fn merged(filters: &[Filter], added: &[Filter]) -> Option<Vec<Filter>> {
    let mut filters = filters.to_vec();
    let mut widened = 0;
    for new in added.iter().filter(|new| !filters.contains(new)).collect::<Vec<_>>() {
        match (filters.iter_mut().find(|old| old.field == new.field).map(|old| &mut old.test), &new.test) {
            (Some(Test::OneOf(old)), Test::OneOf(more)) | (Some(Test::NoneOf(old)), Test::NoneOf(more)) => {
                old.extend(more.iter().filter(|value| !old.contains(value)).cloned().collect::<Vec<_>>());
                widened += 1;
            }
            (Some(Test::OneOf(_)), Test::Compare(..) | Test::Between(..))
            | (Some(Test::Compare(..) | Test::Between(..)), Test::OneOf(_)) => return None,
            _ => filters.push(new.clone()),
        }
    }
    // "March 2023 and April 2024" is not two months in each of two years.
    (widened < 2).then_some(filters)
}

impl Builder<'_> {
    pub(super) fn selections(&self, conditions: &Pool<Condition>) -> Pool<Selection> {
        let stated = self.stated_sets(conditions);
        let mut pool = Pool::default();
        let last_filters = self.context.last().map(|last| last.filters.as_slice()).unwrap_or_default();
        let widen = self.question.cues(Concept::Both).chain(self.question.cues(Concept::Sum)).next();
        for base in &self.kept_sets() {
            for set in &stated {
                let is_replaced = |old: &&Filter| set.value.iter().any(|new| replaces(new.field, old.field));
                let kept: Vec<Filter> = base.value.iter().filter(|old| !is_replaced(old)).cloned().collect();
                let replacing = kept.len() < base.value.len();
                if kept.is_empty() && replacing && base.value != last_filters {
                    continue;
                }
                if let Some(both) = merged(&base.value, &set.value).filter(|_| replacing && base.value == last_filters)
                {
                    let proof = widen.map_or(self.implied("add to filter", 0.5), |cue| self.cue("add to filter", cue));
                    pool.add(Selection { stated: both, kept: Vec::new() }, base.proof + set.proof + proof);
                }
                if !(kept.is_empty() && replacing) {
                    pool.add_with(base.proof + set.proof, || Selection { stated: set.value.clone(), kept });
                }
            }
        }
        pool.best(500, |proof| self.score(proof))
    }

    /// The best sets of each size, since a head may need some of the words for itself.
    fn stated_sets(&self, conditions: &Pool<Condition>) -> Pool<Condition> {
        let mut all = Pool(vec![Part { value: Vec::new(), proof: Proof::default() }]);
        let mut level = Pool(vec![Part { value: (Vec::new(), 0), proof: Proof::default() }]);
        for width in [50, 45, 30, 15, 8, 4] {
            let mut pairs = Pool::default();
            for (index, set) in level.iter().enumerate() {
                for (at, condition) in conditions.iter().enumerate().skip(set.value.1) {
                    let adds_words = self.question.weight(condition.proof.covered & !set.proof.covered) > 0.1;
                    if adds_words && set.proof.fits(&condition.proof) {
                        pairs.add((index, at), set.proof + condition.proof);
                    }
                }
            }
            let mut seen = FxHashSet::default();
            let mut next = Pool::default();
            for Part { value: (index, at), proof } in pairs.best(width * 2, |proof| self.score(proof)).0 {
                let Some(filters) = merged(&level.0[index].value.0, &conditions.0[at].value) else { continue };
                if next.0.len() < width && seen.insert((fingerprint(&filters), proof.named, proof.cued)) {
                    all.add(filters.clone(), proof);
                    next.add((filters, at + 1), proof);
                }
            }
            level = next;
        }
        all
    }

    /// What a follow-up may carry over, starting with nothing.
    fn kept_sets(&self) -> Pool<Condition> {
        let mut pool = Pool(vec![Part { value: Vec::new(), proof: Proof::default() }]);
        let Some(last) = self.context.last() else { return pool };
        pool.add(last.filters.clone(), self.implied("keep filters", 0.02).covering(self.same_period()));
        for (age, older) in self.context.frames().enumerate().skip(1).take(3) {
            pool.add(older.filters.clone(), self.implied_of("older filters", None, age, 0.3));
        }
        self.edited_filters(&mut pool, last);
        self.recent_values(&mut pool);
        for winner in &self.winner() {
            pool.add([last.filters.as_slice(), &winner.value].concat(), winner.proof);
        }
        for (age, frame) in self.context.frames().enumerate().take(3) {
            let Some(answer) = self.answer_filter(frame) else { continue };
            let refer = self.cued_or_implied("refer", &[Concept::Refer], 0.1).costing(0.1 * age as f32);
            let rest = frame.filters.iter().filter(|filter| !replaces(answer.field, filter.field)).cloned();
            // Rows that were only listed are the rows that their filters pass.
            if frame.pick != Pick::All || frame.by == By::Whole {
                pool.add(
                    rest.chain([answer.clone()]).collect(),
                    refer + self.implied_of("answer and filters", None, age, 0.05),
                );
            } else if frame.filters.iter().any(|filter| filter.field.col() == answer.field.col()) {
                continue;
            }
            pool.add(vec![answer.clone()], refer + self.implied_of("answer alone", None, age, 0.08));
            if let (Some(cue), Some(others)) =
                (self.question.cues(Concept::Not).chain(self.question.cues(Concept::Rest)).next(), answer.negated())
            {
                pool.add(frame.filters.iter().cloned().chain([others]).collect(), self.cue("all but the answer", cue));
            }
        }
        let mut seen = FxHashSet::default();
        pool.0.retain(|part| seen.insert(fingerprint(&part.value)) || part.proof.cued != 0);
        pool
    }

    /// "the biggest one", of several.
    pub(super) fn winner(&self) -> Pool<Condition> {
        let mut pool = Pool::default();
        let Some(last) = self.context.last() else { return pool };
        let ends = match (&last.pick, last.keys()) {
            (Pick::Top { order, first: 1, last: 2.. }, _) => vec![(Concept::Most, *order), (Concept::First, *order)],
            (Pick::All | Pick::Sorted(_), [_]) => {
                vec![(Concept::Most, Order::Descending), (Concept::Least, Order::Ascending)]
            }
            _ => Vec::new(),
        };
        for (concept, order) in ends {
            let top = Arc::new(Frame { pick: Pick::Top { order, first: 1, last: 1 }, ..last.clone() });
            let cue =
                self.question.cues(concept).last().map(|cue| self.cue_of("the winner", cue, last.pick == Pick::All));
            if let Some((cue, winner)) = cue.zip(self.answer_filter(&top)) {
                pool.add(vec![winner], cue);
            }
        }
        pool
    }

    fn edited_filters(&self, pool: &mut Pool<Condition>, last: &Frame) {
        let without = |dropped: &dyn Fn(&Filter) -> bool| {
            last.filters.iter().filter(|f| !dropped(f)).cloned().collect::<Vec<_>>()
        };
        let turning =
            [Concept::Not, Concept::Rest, Concept::Flip].into_iter().flat_map(|concept| self.question.cues(concept));
        for (index, filter) in last.filters.iter().enumerate() {
            let col = filter.field.col();
            let named = self.links.columns.iter().find(|link| Some(link.col) == col);
            let named = named.map_or(Proof::default(), |link| shared(self.column("edited column", link)));
            let which = named + self.implied_of("edited filter", col, index + 1 == last.filters.len(), 0.05);
            let drop = which + self.cued_or_implied("drop filter", &[Concept::All, Concept::Not], 0.25);
            pool.add(without(&|other| other == filter), drop);
            pool.add(without(&|other| other.field.col() == col), drop + self.implied("drop whole column", 0.05));
            let swapped = |new: Filter| without(&|other| other == filter).into_iter().chain([new]).collect::<Vec<_>>();
            for (cue, negated) in turning.clone().take(2).filter_map(|cue| Some((cue, filter.negated()?))) {
                pool.add(swapped(negated), which + self.cue("negate filter", cue));
            }
            for (concept, wanted) in [
                (Concept::More, Comparison::Greater),
                (Concept::Less, Comparison::Less),
                (Concept::Flip, Comparison::Equal),
            ] {
                let turned = |old: Comparison| if wanted == Comparison::Equal { reversed(old) } else { wanted };
                let test = match &filter.test {
                    Test::Compare(old, bound) => Test::Compare(turned(*old), bound.clone()),
                    Test::CompareField(old, bound) => Test::CompareField(turned(*old), *bound),
                    Test::CompareFrame(old, bound) => Test::CompareFrame(turned(*old), bound.clone()),
                    _ => continue,
                };
                for cue in self.cued("turn filter", concept) {
                    pool.add(swapped(Filter::new(filter.field, test.clone())), which + cue);
                }
            }
        }
        if let Some(Metric::Combine(_, a, b)) = last.metric.as_deref() {
            for (side, operand) in [a, b].into_iter().enumerate() {
                if let Metric::Where(inner, _) = &**operand {
                    pool.add(
                        [last.filters.as_slice(), inner].concat(),
                        self.implied_of("keep operand's filters", None, side, 0.1),
                    );
                }
            }
        }
        self.shifted_filters(pool, last);
        // "in the same city".
        for cue in self.question.cues(Concept::Same).chain(self.question.cues(Concept::Refer)).take(1) {
            for link in self.links.columns.iter().filter(|link| link.col.table == self.schema.views[last.view].base) {
                let field = Field::Column(link.col);
                let is_possessive = matches!(
                    self.question.word(crate::question::extent(cue.tokens).start),
                    "its" | "their" | "his" | "her" | "she" | "he" | "they" | "it"
                );
                if !is_possessive
                    && !self.schema.is_measure(link.col)
                    && self.question.cue_before(cue.concept, link.found.tokens, 0).is_some()
                    && !last.filters.is_empty()
                    && last.filters.iter().filter_map(|filter| filter.field.col()).all(|col| {
                        col != link.col && !(self.schema.is_timeline(col) && self.schema.is_timeline(link.col))
                    })
                {
                    let same = Test::Among(Arc::new(Frame::values(last.view, last.filters.clone(), field)));
                    pool.add(
                        vec![Filter::new(field, same)],
                        self.cue("same as before", cue) + self.column("same column", link),
                    );
                }
            }
        }
    }

    /// "the two", "all three": the values that the last turns named one at a time.
    fn recent_values(&self, pool: &mut Pool<Condition>) {
        let mut frames = self.context.frames().map(|frame| {
            let inner = frame.metric.iter().flat_map(|metric| metric.conditions()).cloned();
            inner.fold(frame.filters.clone(), |all, filter| merged(&all, &[filter]).unwrap_or(all))
        });
        let Some(mut union) = frames.next() else { return };
        let proof = |count: usize| {
            self.cued_or_implied("recent values", &[Concept::Both], 0.25)
                + self.implied_of("turns joined", None, count, 0.0)
        };
        pool.add(union.clone(), proof(1));
        for (index, older) in frames.take(2).enumerate() {
            let Some(wider) = merged(&older, &union).filter(|wider| wider.len() == union.len()) else { return };
            pool.add(wider.clone(), proof(index + 2));
            union = wider;
        }
    }

    /// The filter that passes the things which a frame picked out.
    pub(super) fn answer_filter(&self, frame: &Arc<Frame>) -> Option<Filter> {
        let base = self.schema.views[frame.view].base;
        let field = match (&frame.by, &frame.pick, frame.metric.as_deref()) {
            (By::Whole, _, Some(Metric::Of(Aggregate::Max | Aggregate::Min, field))) if frame.show == Show::Metric => {
                return Some(Filter::new(*field, Test::CompareFrame(Comparison::Equal, frame.clone())));
            }
            (By::Whole, ..) | (_, Pick::TopEach { .. }, _) | (By::Keys(_), Pick::All | Pick::Sorted(_), _) => {
                return None;
            }
            (By::Keys(keys), ..) => keys[0],
            (By::Row, ..) => match frame
                .show
                .labels()
                .first()
                .filter(|field| field.col().is_some_and(|col| !self.schema.is_measure(col)))
            {
                Some(field) => *field,
                None if frame.pick == Pick::All => return None,
                None => {
                    let is_key = |col: &crate::frame::Col| {
                        self.schema.is_unique(*col) && self.schema.column(*col).profile.missing == 0
                    };
                    let key = self.schema.columns(base).filter(|col| !self.schema.is_measure(*col)).find(is_key);
                    key.map(Field::Column).or(self.schema.table(base).scan.as_ref().map(|_| Field::Position(base)))?
                }
            },
        };
        Some(Filter::new(field, Test::Among(Arc::new(Frame { show: Show::Labels(vec![field]), ..(**frame).clone() }))))
    }
}
