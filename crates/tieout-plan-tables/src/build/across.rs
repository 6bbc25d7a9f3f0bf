//! Readings whose answer is a column: "which fuel is biggest?", where each fuel has one.

use std::sync::Arc;

use tieout_core::program::{Aggregate, Order};
use tieout_lang::rank::Key;

use super::Builder;
use crate::frame::{Across, By, Col, Field, Frame, Metric, Show};
use crate::proof::{Part, Pool, Proof};
use crate::question::{Concept, Mask, extent};

const MOST_COLUMNS: usize = 16;
/// Headers of a column that the others add up to.
const TOTALS: [&str; 4] = ["total", "all", "overal", "sum"];

impl Builder<'_> {
    pub(super) fn across_columns(&self, frames: &Pool<Frame>, measures: &Pool<Field>) -> Pool<Frame> {
        let (mut pool, winners, kind) = (Pool::default(), self.column_winners(), self.kind_of_column());
        let summed = |frame: &Frame| match *frame
            .metric
            .as_deref()
            .filter(|_| frame.by == By::Whole && frame.show == Show::Metric)?
        {
            Metric::Of(aggregate @ (Aggregate::Sum | Aggregate::Mean), Field::Column(col)) => {
                self.schema.is_measure(col).then_some((aggregate, col))
            }
            _ => None,
        };
        let sums = frames.iter().filter_map(|part| Some((part, summed(&part.value)?)));
        for (Part { value: frame, proof }, (aggregate, col)) in sums.take(40) {
            let mut families = self.listed_columns(col, *proof, measures, kind);
            families.absorb(self.sibling_columns(col, *proof, kind));
            for (family, winner) in
                families.iter().flat_map(|family| winners.iter().map(move |winner| (family, winner)))
            {
                pool.add_with(*proof + family.proof + winner.proof, || Frame {
                    metric: Some(Metric::of(aggregate, Field::Column(family.value[0]))),
                    show: Show::Across(Arc::new(Across { columns: family.value.clone(), winner: winner.value })),
                    ..frame.clone()
                });
            }
        }
        pool.best_distinct(24, 1, |proof| self.score(proof))
    }

    /// Which end is asked for, or none where every column is.
    fn column_winners(&self) -> Pool<Option<Order>> {
        let mut pool = Pool::default();
        let ends = [[Concept::Most, Concept::More], [Concept::Least, Concept::Less]];
        for (concepts, order) in ends.into_iter().zip([Order::Descending, Order::Ascending]) {
            concepts
                .into_iter()
                .flat_map(|it| self.cued("top column", it))
                .take(1)
                .for_each(|cue| pool.add(Some(order), cue));
        }
        pool.add(None, self.cued_or_implied("each column", &[Concept::Each], 0.4));
        pool
    }

    /// A column with those that the question names after it.
    fn listed_columns(&self, first: Col, proof: Proof, measures: &Pool<Field>, kind: Mask) -> Pool<Vec<Col>> {
        let names = |part: &&Part<Field>| part.proof.named != 0 && part.proof.cost < 0.5;
        let own = measures.iter().filter(names).find(|it| it.value == Field::Column(first) && !it.proof.fits(&proof));
        let (mut columns, mut others, mut pool) = (vec![first], Proof::default(), Pool::default());
        let Some(mut end) = own.map(|own| extent(own.proof.named).end) else { return pool };
        loop {
            let follows = |it: &&Part<Field>| {
                let is_new =
                    matches!(it.value, Field::Column(col) if col.table == first.table && !columns.contains(&col));
                let is_listed = |at| matches!(self.question.word(at), "," | "and" | "or" | "vs" | "versus" | "/");
                is_new
                    && (end..end + 5).contains(&extent(it.proof.named).start)
                    && (end..extent(it.proof.named).start).any(is_listed)
            };
            let Some(next) =
                measures.iter().filter(names).filter(follows).min_by_key(|it| extent(it.proof.named).start)
            else {
                break;
            };
            columns.extend(next.value.col());
            (others, end) = (others + next.proof, extent(next.proof.named).end);
        }
        if columns.len() > 1 {
            let offers = (0..end).any(|at| self.question.word(at) == "or");
            let said = self.implied_of("listed columns", None, Key::from(offers).and(columns.len().min(3)), 0.1);
            pool.add(columns, (others + said).covering(kind));
        }
        pool
    }

    /// A column with the others like it: those of the last turn, those that share a word with it, or all of its unit.
    fn sibling_columns(&self, col: Col, proof: Proof, kind: Mask) -> Pool<Vec<Col>> {
        let (mut pool, own) = (Pool::default(), self.schema.column(col));
        if let Some(Show::Across(last)) = self.context.last().map(|last| &last.show) {
            pool.add(last.columns.clone(), self.implied("keep columns", 0.05).covering(kind));
        }
        let kind = kind & !proof.named;
        if kind == 0 {
            return pool;
        }
        let name = |col: Col| self.context.linker.name(col);
        let is_alike = |other: &Col| {
            let column = self.schema.column(*other);
            let is_total = TOTALS.iter().any(|total| name(*other).has_stem(total));
            self.schema.is_measure(*other)
                && !is_total
                && (&column.unit, column.additivity) == (&own.unit, own.additivity)
        };
        let alike: Vec<Col> = self.schema.columns(col.table).filter(is_alike).collect();
        let sharing =
            |stem: &str| alike.iter().copied().filter(|other| name(*other).has_stem(stem)).collect::<Vec<_>>();
        let families =
            name(col).words.iter().map(|word| sharing(&word.stem)).filter(|family| family.len() < alike.len());
        for (is_all, family) in families.map(|family| (false, family)).chain([(true, alike.clone())]) {
            if (3..=MOST_COLUMNS).contains(&family.len()) {
                pool.add(family, self.literal("sibling columns", kind, None, is_all).costing(0.5));
            }
        }
        pool
    }

    /// The noun after "which", "each" or a superlative, unless it names a column.
    fn kind_of_column(&self) -> Mask {
        let is_superlative =
            |at: usize| [Concept::Most, Concept::Least].iter().any(|end| self.asking(*end) >> at & 1 == 1);
        let asks = |at: &usize| {
            is_superlative(at - 1) || matches!(self.question.word(at - 1), "which" | "what" | "each" | "by" | "per")
        };
        let is_noun = |at: &usize| !self.question.is_slight(*at) && !self.question.is_cue(*at);
        let names_column = |at: usize| {
            let mut links = self.links.columns.iter().filter(|link| link.found.tokens >> at & 1 == 1);
            links.any(|link| link.found.quality > 0.7)
        };
        (1..self.question.tokens.len())
            .filter(asks)
            .find(is_noun)
            .filter(|at| !names_column(*at))
            .map_or(0, |at| 1 << at)
    }
}
