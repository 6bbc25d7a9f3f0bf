//! The ranker's features for how two operands stand to each other.

use tieout_lang::rank::{Key, Part};

use super::features::Sheet;
use super::{Operand, Source};
use crate::index::moment;
use crate::question::{Cue, Mask, positions};
use crate::retrieve::unit_class;
use crate::scene::bucket;
use crate::{Calc, Field, Figure};

const SIZES: [f32; 8] = [0.002, 0.05, 0.4, 0.8, 1.0, 1.25, 2.5, 20.0];

/// What the features of a pair's candidates are crossed with.
#[derive(Debug, Clone, Copy)]
pub(super) struct Relation {
    pub part: Part,
    /// Where the two stand in the report, and which is later.
    layout: Key,
    /// Which the question names first, and the word that leads to each.
    order: Key,
    leads: [Key; 2],
    sizes: usize,
    statuses: Key,
    units: Key,
}

impl Sheet<'_> {
    pub(super) fn relation(&mut self, a: usize, b: usize) -> Relation {
        if let Some(known) = self.relations.get(&(a, b)) {
            return *known;
        }
        let (scene, left, right) = (self.scene, &self.search.operands[a], &self.search.operands[b]);
        let figures =
            left.figures.first().zip(right.figures.first()).map(|(a, b)| (scene.figure(*a), scene.figure(*b)));
        let plain = left.figure().is_some() && right.figure().is_some();
        let (mut layout, mut units) = (Key::from(plain).and(inclusion(left, right)), Key::default());
        if let Some((x, y)) = figures {
            layout = layout.and(self.describe_layout(x, y, plain));
            units = Key::from(unit_class(x)).and(unit_class(y));
        }
        let (order, leads) = self.mention_order(left, right);
        let sizes = bucket((left.value / right.value).abs() as f32, &SIZES);
        let statuses = Key::from(self.status(left)).and(self.status(right)).and(self.earlier_pairing(left, right));
        let features = &mut self.features;
        features.deep(Key::of("inclusion").and(inclusion(left, right)));
        features.deep(Key::of("order").and(order));
        features.deep(Key::of("sizes").and(sizes));
        features.deep(Key::of("units").and(units));
        features.deep_value("equal", f32::from(left.value == right.value));
        features.deep_value("shared words", 2.0 * scene.share(left.own & right.own));
        features.deep_value("left words", 2.0 * scene.share(left.own & !right.own));
        features.deep_value("right words", 2.0 * scene.share(right.own & !left.own));
        let part = self.assembly.part(features);
        let relation = Relation { part, layout, order, leads, sizes, statuses, units };
        self.relations.insert((a, b), relation);
        relation
    }

    fn describe_layout(&mut self, a: &Figure, b: &Figure, plain: bool) -> Key {
        let index = self.scene.index;
        let place = match () {
            _ if a.line == b.line || a.is_same_thing(b) && a.period != b.period => 0,
            _ if a.shares_row(b) => 1,
            _ if a.shares_column(b) => 2,
            _ if a.is_beside(b) => 3 + usize::from(a.table().is_some()),
            _ => 5 + usize::from(a.table().is_some()) + usize::from(b.table().is_some()),
        };
        let time = match a.period.year.zip(b.period.year) {
            Some(_) => (moment(a.period).cmp(&moment(b.period)) as i8 + 1) as usize,
            None => 3 + usize::from(a.fact < b.fact),
        };
        let edges = Key::from(self.scene.edge(a)).and(self.scene.edge(b));
        self.features.deep(edges.and("edges"));
        let features = &mut self.features;
        let key = Key::from(plain);
        features.deep(key.and("place").and(place));
        features.deep(key.and("time").and(time));
        let years = a.period.year.zip(b.period.year).map_or(9, |(a, b)| a.abs_diff(b).min(3) as usize);
        features.deep(key.and("years apart").and(years).and(self.scene.wanted.years.len().min(2)));
        let agree = [Field::Item, Field::Section, Field::Header, Field::Members].map(|field| index.agree(a, b, field));
        features.deep(agree.iter().fold(key.and("agree"), |key, agrees| key.and(*agrees)));
        let lengths = a.period.months.zip(b.period.months).is_none_or(|(a, b)| a == b);
        features.deep(
            key.and("lengths")
                .and(lengths)
                .and(a.period.quarter == b.period.quarter)
                .and(self.scene.question.has(Cue::Sequential)),
        );
        features.deep(key.and("scales").and(a.scale == b.scale));
        features.deep(key.and("main").and(a.is_main).and(b.is_main).and(a.measure == b.measure));
        let rows = a
            .cell()
            .zip(b.cell())
            .filter(|_| a.shares_column(b))
            .map(|(a, b)| (i64::from(b.1) - i64::from(a.1)).clamp(-2, 2) + 2);
        features.deep(key.and("rows").and(rows.map_or(9, |rows| rows as usize)));
        let words = |figure| index.phrase(figure, Field::Item).major();
        let common = words(a).filter(|word| words(b).any(|other| other == *word)).count();
        features.deep_value("like items", 2.0 * common as f32 / (words(a).count() + words(b).count()).max(1) as f32);
        let is_roll_forward = self.scene.edge(a) + self.scene.edge(b) == 3;
        if is_roll_forward && plain { edges.and(time) } else { Key::from(place).and(time) }
    }

    fn mention_order(&self, left: &Operand, right: &Operand) -> (Key, [Key; 2]) {
        let question = &self.scene.question;
        let telling = question.content | question.cue(Cue::Total) | question.timely;
        let spot = |own: &Operand, other: &Operand| {
            let is_number = own.figures.is_empty();
            let words = own.own & !other.own & if is_number { Mask::MAX } else { telling };
            let referred = matches!(self.status(own), 1 | 11).then(|| positions(question.cue(Cue::Reference)).next());
            let by_time = positions(own.times & !other.times).next().map(|at| (at, 1usize));
            let by_words = positions(words).next().map(|at| (at, 2));
            let is_computed = matches!(own.source, Source::Past(_));
            referred
                .flatten()
                .filter(|_| is_computed || by_time.or(by_words).is_none())
                .map(|at| (at, 3))
                .or(by_words)
                .or(by_time)
        };
        let (a, b) = (spot(left, right), spot(right, left));
        let how = |spot: Option<(usize, usize)>| spot.map_or(0, |(_, how)| how);
        let order = Key::from(how(a)).and(how(b)).and(a.zip(b).is_some_and(|(a, b)| a.0 < b.0));
        (order, [a, b].map(|spot| spot.map(|(at, _)| question.lead(at)).unwrap_or_default()))
    }

    /// Whether an earlier answer combined these two, and in which order.
    fn earlier_pairing(&self, left: &Operand, right: &Operand) -> usize {
        let pairing = |calc: &Calc| match calc.parts()[..] {
            [a, b] if a.figures() == left.figures && b.figures() == right.figures => Some(1),
            [a, b] if b.figures() == left.figures && a.figures() == right.figures => Some(2),
            _ => None,
        };
        self.scene.past.iter().take(3).find_map(|past| pairing(&past.calc)).unwrap_or(0)
    }

    pub(super) fn cross(&mut self, form: Key, relation: &Relation) {
        let features = &mut self.features;
        let key = |number: usize| form.and(number);
        features.wide(key(10).and(relation.layout));
        features.wide(key(11).and(relation.layout).and(self.asked));
        features.wide(key(12).and(relation.order).and(relation.layout));
        features.wide(key(13).and(relation.order).and(relation.leads[0]));
        features.wide(key(14).and(relation.order).and(relation.leads[1]));
        features.wide(key(15).and(relation.order).and(relation.leads[0]).and(relation.leads[1]));
        features.wide(key(16).and(relation.sizes).and(self.asked));
        features.wide(key(17).and(relation.units));
        features.wide(key(18).and(relation.order).and(self.asked));
        features.wide(key(19).and(relation.layout).and(self.direction));
        if !self.scene.past.is_empty() {
            features.wide(key(20).and(relation.statuses));
            features.wide(key(21).and(relation.statuses).and(relation.order));
        }
    }
}

/// Whether one operand is computed from the other, and from which side.
fn inclusion(left: &Operand, right: &Operand) -> usize {
    let within = |outer: &Operand, inner: &Operand| {
        let is_part =
            |part: &&Calc| *part == &inner.calc || part.as_figure().is_some() && part.as_figure() == inner.figure();
        let direct = outer.calc.parts().iter().position(is_part).map(|place| 1 + place.min(1));
        direct.or(inner.figures.iter().any(|id| outer.figures.contains(id)).then_some(3))
    };
    let (down, up) = (within(left, right), within(right, left));
    if left.figures.len() >= right.figures.len() { down.unwrap_or(0) } else { up.map_or(0, |side| side + 3) }
}
