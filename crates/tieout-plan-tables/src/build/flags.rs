//! Filters that name a column but no value.

use std::sync::LazyLock;

use tieout_core::Value;
use tieout_core::program::Comparison;
use tieout_lang::{data_lines, stem};

use super::conditions::Condition;
use super::{Builder, shared};
use crate::frame::{Field, Filter, Test};
use crate::proof::Pool;
use crate::question::{Concept, Cue, distance, extent};

/// Each line of `data/opposites.txt`, as the phrases of its two sides in stems.
static OPPOSITES: LazyLock<Vec<[Vec<Vec<String>>; 2]>> = LazyLock::new(|| {
    let side = |text: &str| text.split(", ").map(|phrase| phrase.split(' ').map(stem).collect()).collect();
    let lines = data_lines(include_str!("../../data/opposites.txt")).filter_map(|line| line.split_once(" | "));
    lines.flat_map(|(a, b)| [[side(a), side(b)], [side(b), side(a)]]).collect()
});

impl Builder<'_> {
    /// Filters that a column's name alone asks for: "with a garage", "no phone", "negative profit".
    pub(super) fn column_conditions(&self, pool: &mut Pool<Condition>) {
        self.opposite_flags(pool);
        for link in &self.links.columns {
            let (field, tokens, column) = (Field::Column(link.col), link.found.tokens, self.schema.column(link.col));
            let not =
                self.question.cue_before(Concept::Not, tokens, 4).or(self.question.cue_after(Concept::Not, tokens, 1));
            // "unpaid", where the column is `Paid`.
            let is_undone = self.question.word(extent(tokens).start).starts_with("un")
                && !column.name.to_lowercase().contains("un");
            let not = is_undone.then_some(Cue { concept: Concept::Not, tokens }).or(not);
            if let Some((no, yes)) = self.schema.flag_values(link.col) {
                if !is_undone {
                    pool.add(vec![Filter::is(field, yes)], self.column("flag", link));
                }
                if let Some(cue) = not.or(self.question.cue_before(Concept::Missing, tokens, 2)) {
                    pool.add(vec![Filter::is(field, no)], self.column("flag", link) + self.cue("not", cue));
                }
                continue;
            }
            let tested = shared(self.column("tested", link));
            let near = |concept| self.question.cues(concept).find(|cue| distance(cue.tokens, tokens) <= 3);
            if column.profile.missing > 0 {
                if let Some(cue) = near(Concept::Missing).or(not) {
                    pool.add(vec![Filter::new(field, Test::Missing)], tested + self.cue("missing", cue));
                }
                if let Some(cue) = near(Concept::Positive) {
                    pool.add(vec![Filter::new(field, Test::Present)], tested + self.cue("present", cue).costing(0.3));
                }
            }
            let zero = Value::from(0);
            let zeros = column.profile.min == zero;
            if self.schema.is_measure(link.col) && link.found.quality > 0.5 && (zeros || column.profile.min < zero) {
                let sign = |comparison| vec![Filter::new(field, Test::Compare(comparison, zero.clone()))];
                let positive =
                    near(Concept::Positive).map_or(self.implied("positive", 0.7), |cue| self.cue("positive", cue));
                pool.add(sign(Comparison::Greater), tested + positive.costing(0.15));
                if let Some(cue) = not {
                    pool.add(sign(Comparison::Equal), tested + self.cue("zero", cue));
                }
            }
        }
        for cue in self.cued("missing", Concept::Missing).chain(self.cued("missing", Concept::Not)).take(1) {
            for col in
                self.earlier_columns().into_iter().filter(|col| self.schema.column(*col).profile.missing > 0).take(2)
            {
                pool.add(
                    vec![Filter::new(Field::Column(col), Test::Missing)],
                    cue + self.implied_of("tested", Some(col), "before", 0.3),
                );
            }
        }
        for cue in self.question.cues(Concept::Negative) {
            let signed = self.nearby_columns().filter(|col| self.schema.is_measure(*col));
            for col in signed.filter(|col| self.schema.column(*col).profile.min < Value::from(0)).take(4) {
                let link = self.links.columns.iter().find(|link| link.col == col);
                let column =
                    link.map_or(self.implied_of("tested", Some(col), "", 0.4), |l| shared(self.column("tested", l)));
                let negative = Filter::new(Field::Column(col), Test::Compare(Comparison::Less, 0.into()));
                pool.add(vec![negative], column + self.cue("negative", cue));
            }
        }
    }

    /// "on time", where the column is `Late`.
    fn opposite_flags(&self, pool: &mut Pool<Condition>) {
        for [header, asked] in OPPOSITES.iter() {
            let Some(tokens) = asked.iter().find_map(|phrase| self.find_phrase(phrase)) else { continue };
            let fits = |col: &_| {
                header.iter().any(|phrase| phrase.iter().all(|stem| self.context.linker.name(*col).has_stem(stem)))
            };
            for (col, (no, _)) in
                self.nearby_columns().filter(fits).filter_map(|col| Some((col, self.schema.flag_values(col)?)))
            {
                pool.add(
                    vec![Filter::is(Field::Column(col), no)],
                    self.literal("opposite flag", tokens, Some(col), ""),
                );
            }
        }
    }
}
