//! Measures that a table lacks but can compute, from `data/formulas.txt`.

use std::sync::{Arc, LazyLock};

use tieout_core::program::{Aggregate, Operator};
use tieout_lang::{data_lines, stem};

use super::Builder;
use super::metrics::Metrics;
use crate::frame::{Col, Combination, Field, Metric};
use crate::proof::{Pool, Proof};
use crate::question::{Mask, mask};

type Stems = Vec<String>;

struct Formula {
    names: Vec<Stems>,
    operator: Operator,
    /// Choices of header words. No choices stand for the measure that the question names.
    sides: [Vec<Stems>; 2],
    is_percentage: bool,
}

static FORMULAS: LazyLock<Vec<Formula>> =
    LazyLock::new(|| data_lines(include_str!("../../data/formulas.txt")).filter_map(parse).collect());

fn parse(line: &str) -> Option<Formula> {
    let phrases = |text: &str, between: char| -> Vec<Stems> {
        text.split(between)
            .filter(|phrase| phrase.trim() != "*")
            .map(|p| p.split_whitespace().map(stem).collect())
            .collect()
    };
    let (names, definition) = line.split_once(" = ")?;
    let signs = [(" * ", Operator::Multiply), (" / ", Operator::Divide), (" - ", Operator::Subtract)];
    let (operator, (left, right)) =
        signs.into_iter().find_map(|(sign, operator)| Some((operator, definition.split_once(sign)?)))?;
    let is_percentage =
        ["margin", "rate", "return on equity", "return on assets", "occupancy", "turnout", "yield", "utili"]
            .iter()
            .any(|word| names.contains(word))
            && !names.contains("adr");
    Some(Formula {
        names: phrases(names, ','),
        operator,
        sides: [phrases(left, '|'), phrases(right, '|')],
        is_percentage,
    })
}

impl Builder<'_> {
    pub(super) fn formulas(&self, pool: &mut Metrics, measures: &Pool<Field>, aggregates: &Pool<Aggregate>) {
        for (index, formula) in FORMULAS.iter().enumerate() {
            let Some(tokens) =
                formula.names.iter().filter_map(|name| self.find_phrase(name)).max_by_key(|t| t.count_ones())
            else {
                continue;
            };
            let named = self
                .links
                .columns
                .iter()
                .filter(|link| link.found.tokens & tokens == tokens && self.schema.is_measure(link.col));
            let rival = named.map(|link| link.found.quality).fold(0.0, f32::max);
            if rival > 0.9 && self.schema.tables.len() == 1 {
                continue;
            }
            let proof = self.literal("formula", tokens, None, index).costing(0.2)
                + self.implied_of("formula's rival", None, (rival * 4.0) as usize, 0.3 * rival);
            let rights = self.sides(&formula.sides[1], measures);
            // A table that states its revenue needs no formula for it.
            let stated = if formula.operator == Operator::Multiply {
                self.columns_named(&formula.names[..2])
            } else {
                Vec::new()
            };
            for left in self
                .sides(&formula.sides[0], measures)
                .iter()
                .filter(|left| stated.iter().all(|col| left.value.tables().all(|table| table != col.table)))
            {
                for right in rights.iter().filter(|right| right.value != left.value) {
                    self.apply_formula(
                        pool,
                        formula,
                        [left.value, right.value],
                        proof + left.proof + right.proof,
                        aggregates,
                    );
                }
            }
        }
    }

    fn apply_formula(
        &self,
        pool: &mut Metrics,
        formula: &Formula,
        fields: [Field; 2],
        proof: Proof,
        aggregates: &Pool<Aggregate>,
    ) {
        if formula.operator == Operator::Divide {
            let [a, b] = fields.map(|field| Metric::of(Aggregate::Sum, field));
            pool.add(
                Metric::combine(if formula.is_percentage { Combination::Share } else { Combination::Ratio }, &a, &b),
                proof,
            );
        }
        let [Field::Column(left), Field::Column(right)] = fields else { return };
        if left.table != right.table && (formula.operator != Operator::Multiply || !self.schema.are_joined(left, right))
        {
            return;
        }
        let proof = if left.table == right.table { proof } else { proof + self.implied("across tables", 0.2) };
        for aggregate in
            aggregates.iter().filter(|part| formula.operator != Operator::Divide || part.value != Aggregate::Sum)
        {
            let metric: Arc<Metric> = Metric::of(aggregate.value, Field::Computed(formula.operator, left, right));
            pool.add(metric, proof + aggregate.proof);
        }
    }

    pub(super) fn find_phrase(&self, stems: &[String]) -> Option<Mask> {
        let windows = self.question.tokens.windows(stems.len());
        let start = windows.into_iter().position(|window| window.iter().map(|token| &token.stem).eq(stems))?;
        Some(mask(&(start..start + stems.len())))
    }

    /// The fields that could stand on one side of a formula.
    fn sides(&self, choices: &[Stems], measures: &Pool<Field>) -> Pool<Field> {
        if choices.is_empty() {
            return Pool(measures.iter().take(3).cloned().collect());
        }
        let mut pool = Pool::default();
        for col in self.columns_named(choices).into_iter().take(3) {
            pool.add(Field::Column(col), Proof::default().covering(self.echoes(col, 1)));
        }
        // A margin needs a profit, which may itself be a difference.
        let inner =
            FORMULAS.iter().find(|formula| formula.operator == Operator::Subtract && formula.names[0] == choices[0]);
        if let Some(inner) = inner.filter(|_| pool.0.is_empty())
            && let [Some(a), Some(b)] = inner.sides.each_ref().map(|side| self.columns_named(side).first().copied())
        {
            pool.add(Field::Computed(inner.operator, a, b), Proof::default());
        }
        pool
    }

    /// For each table, the measure that best fits one of the choices.
    fn columns_named(&self, choices: &[Stems]) -> Vec<Col> {
        let name = |col: Col| self.context.linker.name(col);
        let best_in = |table| {
            let measures = || {
                self.schema
                    .columns(table)
                    .filter(|col| self.schema.is_measure(*col) && Some(*col) != self.context.hidden)
            };
            choices.iter().find_map(|stems| {
                measures()
                    .filter(|col| stems.iter().all(|stem| name(*col).has_stem(stem)))
                    .min_by_key(|col| name(*col).words.len())
            })
        };
        self.schema.tables.iter().copied().filter_map(best_in).collect()
    }
}
