//! Filters on values, flags and text.

use std::sync::Arc;

use tieout_core::program::Comparison;
use tieout_core::{Kind, Value};

use super::{Builder, shared};
use crate::frame::{Field, Filter, Frame, Placement, Test};
use crate::link::ValueLink;
use crate::proof::{Pool, Proof};
use crate::question::{Concept, Mask, distance, extent, mask, precedes};

/// Filters that one phrase asks for: "March 2024" is two.
pub type Condition = Vec<Filter>;

impl Builder<'_> {
    pub(super) fn conditions(&self) -> Pool<Condition> {
        let mut pool = Pool::default();
        self.value_conditions(&mut pool);
        self.column_conditions(&mut pool);
        self.text_conditions(&mut pool);
        self.threshold_conditions(&mut pool);
        self.period_conditions(&mut pool);
        self.judged_conditions(&mut pool);
        self.score_conditions(&mut pool);
        self.alternatives(&mut pool);
        pool.best(70, |proof| self.score(proof))
    }

    /// Adds the filter, and its opposite where a word such as "not" stands before it.
    pub(super) fn add_negatable(&self, pool: &mut Pool<Condition>, filter: Filter, proof: Proof, tokens: Mask) {
        let free =
            self.question.cue_after(Concept::Not, tokens, 1).filter(|cue| self.question.quote(cue.tokens) == "free");
        if let (Some(cue), Some(negated)) =
            (self.question.cue_before(Concept::Not, tokens, 4).or(free), filter.negated())
        {
            pool.add(vec![negated], proof + self.cue("not", cue));
        }
        pool.add(vec![filter], proof);
    }

    fn value_proof(&self, link: &ValueLink) -> Proof {
        self.linked("value", link.found, Some(link.col), link.values.len().min(3))
    }

    fn value_filter(&self, link: &ValueLink) -> Filter {
        let fragment = self.question.quote(link.found.tokens).to_lowercase();
        let holds = |value: &Value| value.to_string().to_lowercase().contains(&fragment);
        let test = match link.ending() {
            Some(ending) => Test::Holds(Placement::End, ending.to_lowercase()),
            None if link.values.len() > 6 && link.values.iter().all(holds) => {
                Test::Holds(Placement::Anywhere, fragment)
            }
            None => Test::OneOf(link.values.clone()),
        };
        Filter::new(Field::Column(link.col), test)
    }

    fn value_conditions(&self, pool: &mut Pool<Condition>) {
        for link in &self.links.values {
            self.add_negatable(pool, self.value_filter(link), self.value_proof(link), link.found.tokens);
            self.value_list(pool, link);
            self.relative_to_value(pool, link);
        }
    }

    /// "Germany, France and Italy", from its first value.
    fn value_list(&self, pool: &mut Pool<Condition>, first: &ValueLink) {
        let (mut values, mut proof, mut tokens) = (first.values.clone(), self.value_proof(first), first.found.tokens);
        let follows = |a: Mask, b: Mask| a & b == 0 && precedes(a, b) && distance(a, b) <= 3;
        let same_column = || self.links.values.iter().filter(|link| link.col == first.col);
        if same_column().any(|link| follows(link.found.tokens, tokens)) {
            return;
        }
        while let Some(next) = same_column().find(|link| follows(tokens, link.found.tokens)) {
            values.extend(next.values.iter().cloned());
            (proof, tokens) = (proof + self.value_proof(next), tokens | next.found.tokens);
        }
        if tokens != first.found.tokens {
            let filter = Filter::new(Field::Column(first.col), Test::OneOf(values));
            self.add_negatable(pool, filter, proof + self.implied("value list", 0.0), tokens);
        }
    }

    /// Filters that measure other rows against the row that a value names: "taller than Ann", "the one after Ann".
    fn relative_to_value(&self, pool: &mut Pool<Condition>, link: &ValueLink) {
        let (view, tokens) = (self.schema.view_of(link.col.table), link.found.tokens);
        let named = self.value_filter(link);
        let proof = self.linked("reference value", link.found, Some(link.col), "");
        let of_named = |aggregate, field| {
            Arc::new(Frame::whole(view, vec![named.clone()], crate::frame::Metric::of(aggregate, field)))
        };
        let own_columns =
            self.links.columns.iter().filter(|other| other.col.table == link.col.table && other.col != link.col);
        if let Some(cue) = self.question.cue_before(Concept::Same, tokens, 6) {
            for other in own_columns.clone() {
                let field = Field::Column(other.col);
                let same = Filter::new(field, Test::Among(Arc::new(Frame::values(view, vec![named.clone()], field))));
                let filters = [same].into_iter().chain(named.negated()).collect();
                pool.add(filters, proof + self.cue("same as", cue) + self.column("same column", other));
            }
        }
        let mut fields: Vec<(Field, Proof)> = own_columns
            .filter_map(|other| Some((self.ordered_field(other.col)?, shared(self.column("compared", other)))))
            .collect();
        let measures = self.schema.columns(link.col.table).filter(|col| self.schema.is_measure(*col));
        fields
            .extend(measures.take(2).map(|col| (Field::Column(col), self.implied_of("compared", Some(col), "", 0.6))));
        for (comparison, compared) in self.comparisons_before(tokens, 6) {
            for (field, column) in &fields {
                let bound = of_named(extreme(comparison), *field);
                pool.add(vec![Filter::new(*field, Test::CompareFrame(comparison, bound))], proof + compared + *column);
            }
        }
        self.neighbours(pool, &named, proof, tokens);
    }

    /// The rows before or after those that pass a filter, in the order of the table.
    pub(super) fn neighbours(&self, pool: &mut Pool<Condition>, named: &Filter, proof: Proof, tokens: Mask) {
        use crate::frame::{Combination, Metric};
        let Some(table) = named.field.tables().next().filter(|_| self.schema.tables.len() == 1) else { return };
        let (view, position) = (self.schema.view_of(table), Field::Position(table));
        let directions = [
            (Concept::Next, Comparison::Greater, 1.0),
            (Concept::Previous, Comparison::Less, -1.0),
            (Concept::Next, Comparison::Less, -1.0),
            (Concept::Previous, Comparison::Greater, 1.0),
        ];
        for (index, (concept, comparison, step)) in directions.into_iter().enumerate() {
            let cue = self.question.cue_before(concept, tokens, 5);
            let Some(cue) = cue.filter(|cue| !["on", "last"].contains(&self.question.quote(cue.tokens))) else {
                continue;
            };
            let own = Metric::of(extreme(comparison), position);
            let beside = Metric::combine(Combination::Sum, &own, &Metric::constant(step));
            let proof = proof.costing(if index < 2 { 0.0 } else { 0.5 });
            for (rule, comparison, metric) in
                [("row beside", Comparison::Equal, beside), ("rows beyond", comparison, own)]
            {
                let bound = Arc::new(Frame::whole(view, vec![named.clone()], metric));
                pool.add(
                    vec![Filter::new(position, Test::CompareFrame(comparison, bound))],
                    proof + self.cue_of(rule, cue, index),
                );
            }
        }
    }

    /// "names that contain 'son'", "starting with B".
    fn text_conditions(&self, pool: &mut Pool<Condition>) {
        let placements = [
            (Concept::Contains, Placement::Anywhere),
            (Concept::Starts, Placement::Start),
            (Concept::Ends, Placement::End),
        ];
        let linked = self.links.columns.iter().filter(|link| self.schema.column(link.col).kind == Kind::Text);
        let mut columns: Vec<(Field, Proof)> =
            linked.map(|l| (Field::Column(l.col), shared(self.column("searched", l)))).collect();
        let label = self
            .focus
            .first()
            .and_then(|table| self.schema.labels(*table).first())
            .filter(|f| !self.schema.is_numeric(**f));
        columns.extend(label.map(|field| (*field, self.implied_of("searched", field.col(), "", 0.4))));
        for (concept, placement) in placements {
            let Some(cue) = self.question.cues(concept).last() else { continue };
            let Some(tokens) = self.quoted().or_else(|| self.word_after(cue.tokens)) else { continue };
            let proof =
                self.cue("holds", cue) + self.literal("fragment", tokens, None, self.quoted().is_some()).costing(0.3);
            for (field, column) in &columns {
                let test = Test::Holds(placement, self.question.quote(tokens).to_lowercase());
                pool.add(vec![Filter::new(*field, test)], proof + *column);
            }
        }
    }

    fn quoted(&self) -> Option<Mask> {
        let is_quote = |at: &usize| matches!(self.question.word(*at), "\"" | "'");
        let count = self.question.tokens.len();
        let open = (0..count).filter(is_quote).find(|at| !self.question.tokens[*at].attached)?;
        Some(mask(&(open + 1..(open + 2..count).find(is_quote)?)))
    }

    fn word_after(&self, tokens: Mask) -> Option<Mask> {
        let is_filler = |at: &usize| matches!(self.question.word(*at), "the" | "letter" | "word" | "an");
        let at = (extent(tokens).end..self.question.tokens.len()).find(|at| !is_filler(at))?;
        (!self.question.tokens[at].is_sign()).then_some(1 << at)
    }

    /// Two filters joined by "or".
    fn alternatives(&self, pool: &mut Pool<Condition>) {
        let Some(or) = (0..self.question.tokens.len()).find(|at| self.question.word(*at) == "or") else { return };
        let sides = pool.clone().best(14, |proof| self.score(proof));
        let single = || sides.iter().filter(|part| part.value.len() == 1 && part.proof.named != 0);
        for left in single().filter(|part| extent(part.proof.named).end <= or) {
            for right in single().filter(|part| extent(part.proof.named).start > or) {
                let (a, b) = (&left.value[0], &right.value[0]);
                if a.field != b.field || !matches!(a.test, Test::OneOf(_)) {
                    let either = Filter::new(a.field, Test::Either(Box::new(a.test.clone()), Box::new(b.clone())));
                    pool.add(
                        vec![either],
                        left.proof + right.proof + self.literal("either", 1 << or, None, "").costing(0.1),
                    );
                }
            }
        }
    }
}

/// The aggregate that makes "above these rows" mean above all of them.
pub fn extreme(comparison: Comparison) -> tieout_core::program::Aggregate {
    use tieout_core::program::Aggregate::{Max, Min};
    if matches!(comparison, Comparison::Less | Comparison::AtMost) { Min } else { Max }
}
