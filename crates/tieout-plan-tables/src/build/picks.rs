//! Which groups or rows a frame keeps: the top few, those past a threshold, or all in order.

use tieout_core::program::{Comparison, Order};

use super::Builder;
use super::thresholds::plain_value;
use crate::frame::{Frame, Pick, opposite};
use crate::proof::{Part, Pool, Proof};
use crate::question::{Concept, Cue, distance, extent, mask};

/// Words whose direction depends on the measure: the best rank is the lowest, and the oldest has the first birthday.
const TWO_WAY_WORDS: [&str; 14] = [
    "best", "worst", "top", "bottom", "oldest", "youngest", "fastest", "slowest", "highest", "lowest", "better",
    "faster", "older", "higher",
];

impl Builder<'_> {
    /// How many to keep, or which place.
    fn ranks(&self, cue: Option<Cue>) -> Pool<(u64, u64)> {
        let mut pool = Pool::default();
        for number in self
            .question
            .numbers
            .iter()
            .filter(|n| n.value.fract() == 0.0 && (1.0..=200.0).contains(&n.value) && !n.percent)
        {
            let (tokens, count) = (mask(&number.span), number.value as u64);
            let gap = cue.map_or(0, |cue| distance(cue.tokens, tokens));
            let proof =
                self.literal(if number.ordinal { "place" } else { "how many to keep" }, tokens, None, gap.min(4));
            if cue.is_none_or(|cue| cue.tokens & tokens == 0) {
                pool.add((if number.ordinal { count } else { 1 }, count), proof.costing(0.04 * gap as f32));
            }
        }
        pool
    }

    fn add_tops(&self, pool: &mut Pool<Pick>, order: Order, cue: Cue, proof: Proof) {
        pool.add(Pick::Top { order, first: 1, last: 1 }, proof);
        for Part { value: (first, last), proof: count } in self.ranks(Some(cue)).0 {
            pool.add(Pick::Top { order, first, last }, proof + count);
        }
        if let Some(Pick::Top { first, last, .. }) = self.context.last().map(|last| &last.pick)
            && *last > 1
        {
            pool.add(Pick::Top { order, first: *first, last: *last }, proof + self.implied("keep count", 0.05));
        }
    }

    /// Picks by the size of a metric.
    pub(super) fn picks(&self) -> Pool<Pick> {
        let mut pool = Pool::default();
        let directions = [
            (Concept::Most, Order::Descending),
            (Concept::Least, Order::Ascending),
            (Concept::More, Order::Descending),
            (Concept::Less, Order::Ascending),
        ];
        let all_cues = |concept| self.question.cues(concept).fold(0, |all, cue| all | cue.tokens);
        let turns_with_change = self.question.has(Concept::Fall) || self.question.has(Concept::Negative);
        for (concept, order) in directions {
            for cue in self.question.cues(concept).take(3) {
                let cost = if matches!(concept, Concept::More | Concept::Less) { 0.2 } else { 0.0 };
                // "top 3 highest" says one thing twice, and "most popular" also asks for a count.
                let said = |rule| {
                    let mut proof = self.cue(rule, cue).covering(all_cues(concept)).costing(cost);
                    proof.cued = 1 << extent(cue.tokens).start;
                    proof
                };
                self.add_tops(&mut pool, order, cue, said("top"));
                let word = self.question.word(extent(cue.tokens).start);
                if TWO_WAY_WORDS.contains(&word) || word.ends_with("iest") || turns_with_change {
                    self.add_tops(&mut pool, opposite(order), cue, said("top reversed").costing(0.3));
                }
            }
        }
        self.kept_picks(&mut pool);
        self.sorts(&mut pool);
        for number in self.question.numbers.iter().filter(|number| !number.ordinal).take(4) {
            let said = self.literal("group bound", mask(&number.span), None, number.percent);
            let mut comparisons = self.comparisons_with(number);
            if comparisons.is_empty() && !self.question.is_year(number) {
                comparisons.push((Comparison::Equal, self.implied("group equals", 0.5)));
            }
            for (comparison, cue) in comparisons {
                let bound = plain_value(number);
                pool.add(Pick::Having(comparison, bound.into()), said + cue);
            }
        }
        for cue in self.question.cues(Concept::Half) {
            for (comparison, compared) in self.comparisons_before(cue.tokens, 1) {
                pool.add(Pick::Having(comparison, 0.5.into()), compared + self.cue("group bound", cue));
            }
        }
        for cue in self.question.cues(Concept::Mean) {
            for (comparison, compared) in self.comparisons_before(cue.tokens, 4) {
                pool.add(Pick::HavingMean(comparison), compared + self.cue("against mean of groups", cue));
            }
        }
        for (concept, comparison, bound) in [
            (Concept::Negative, Comparison::Less, 0),
            (Concept::Positive, Comparison::Greater, 0),
            (Concept::Double, Comparison::AtLeast, 2),
            (Concept::Double, Comparison::AtLeast, 1),
            (Concept::Growth, Comparison::Greater, 0),
            (Concept::Fall, Comparison::Less, 0),
            (Concept::Repeat, Comparison::Greater, 1),
        ] {
            for cue in self.question.cues(concept).filter(|cue| self.question.weight(cue.tokens) > 0.5).take(1) {
                let proof = self.cue_of("group sign", cue, bound as usize).costing(0.1);
                // "grew" asks for both the change and its sign.
                let proof =
                    if matches!(concept, Concept::Growth | Concept::Fall) || concept == Concept::Double && bound == 1 {
                        super::shared(proof).costing(0.15)
                    } else {
                        proof
                    };
                pool.add(Pick::Having(comparison, bound.into()), proof);
            }
        }
        pool.best(18, |proof| self.score(proof))
    }

    fn sorts(&self, pool: &mut Pool<Pick>) {
        let sorting = self.question.cues(Concept::Sort).fold(0, |all, cue| all | cue.tokens);
        let falling = self.cued("descending", Concept::Descending).next();
        // An order may also be a thing that was placed.
        let is_sort = |cue: &Proof| {
            let at = extent(cue.cued).start;
            let is_thing = self.links.tables.iter().any(|link| link.found.tokens & cue.cued != 0);
            let sorts = matches!(self.question.word(at + 1), "by" | "of" | "them" | "the")
                || self.question.word(at.wrapping_sub(1)) == "in";
            !(is_thing && self.question.word(at).starts_with("order")) || sorts
        };
        for cue in
            self.cued("sort", Concept::Sort).filter(is_sort).take(1).map(|cue| super::shared(cue).covering(sorting))
        {
            pool.add(Pick::Sorted(Order::Ascending), cue);
            pool.add(Pick::Sorted(Order::Descending), cue + falling.unwrap_or(self.implied("descending", 0.2)));
        }
    }

    fn kept_picks(&self, pool: &mut Pool<Pick>) {
        // A pick within each of some groups is kept with its whole head.
        let stands_alone = |last: &&Frame| !matches!(last.pick, Pick::All | Pick::TopEach { .. });
        let Some(last) = self.context.last().filter(stands_alone) else { return };
        let kept = self.implied("keep pick", 0.03);
        pool.add(last.pick.clone(), kept);
        match last.pick {
            Pick::Top { order, first, last } => {
                for Part { value: (first, last), proof } in self.ranks(None).0 {
                    pool.add(Pick::Top { order, first, last }, kept + proof);
                }
                for cue in self.cued("next place", Concept::Next).take(1) {
                    pool.add(Pick::Top { order, first: last + 1, last: last + 1 }, cue);
                }
                for cue in self.cued("flip", Concept::Flip).take(1) {
                    pool.add(Pick::Top { order: opposite(order), first, last }, cue);
                }
            }
            Pick::Having(comparison, _) => {
                for number in self.question.numbers.iter().take(1) {
                    let bound = plain_value(number);
                    pool.add(
                        Pick::Having(comparison, bound.into()),
                        kept + self.literal("group bound", mask(&number.span), None, ""),
                    );
                }
            }
            _ => {}
        }
    }

    /// Picks by time or by place in the table: "the first", "the latest three".
    pub(super) fn picks_in_time(&self) -> Pool<Pick> {
        let mut pool = Pool::default();
        for (concept, order) in [(Concept::First, Order::Ascending), (Concept::Last, Order::Descending)] {
            for cue in self.question.cues(concept).take(2) {
                self.add_tops(&mut pool, order, cue, self.cue("in time", cue));
            }
        }
        for Part { value: (first, last), proof } in self.ranks(None).0.into_iter().filter(|rank| rank.value.0 > 1) {
            pool.add(Pick::Top { order: Order::Ascending, first, last }, proof.costing(0.3));
        }
        self.sorts(&mut pool);
        pool
    }
}
