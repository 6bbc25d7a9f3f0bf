//! Measures that a table lacks but can compute, from `data/formulas.txt`.

use std::sync::LazyLock;

use tieout_core::program::{Aggregate, Operator};
use tieout_lang::{data_lines, stem};

use super::Builder;
use super::metrics::Metrics;
use crate::frame::{Col, Combination, Field, Metric};
use crate::link::ColumnLink;
use crate::proof::{Part, Pool, Proof};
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
    /// The formulas that the question names, each with the words that do.
    fn named_formulas(&self) -> impl Iterator<Item = (&'static Formula, Proof)> {
        FORMULAS.iter().enumerate().filter_map(|(index, formula)| {
            let tokens =
                formula.names.iter().filter_map(|name| self.find_phrase(name)).max_by_key(|t| t.count_ones())?;
            let is_rival =
                |link: &&ColumnLink| link.found.tokens & tokens == tokens && self.schema.is_measure(link.col);
            let rival = self.links.columns.iter().filter(is_rival).map(|link| link.found.quality).fold(0.0, f32::max);
            let proof = self.literal("formula", tokens, None, index).costing(0.2)
                + self.implied_of("formula's rival", None, (rival * 4.0) as usize, 0.3 * rival);
            (rival <= 0.9 || self.schema.tables.len() > 1).then_some((formula, proof))
        })
    }

    /// The two fields of a formula, in each way that the tables offer.
    fn operands(&self, formula: &Formula, proof: Proof, measures: &Pool<Field>) -> Pool<[Field; 2]> {
        let [lefts, rights] = formula.sides.each_ref().map(|side| self.sides(side, proof.named, measures));
        // A table that states its revenue needs no formula for it.
        let stated = self.columns_named(if formula.operator == Operator::Multiply { &formula.names[..2] } else { &[] });
        let mut pool = Pool::default();
        for left in lefts.iter().filter(|left| stated.iter().all(|col| left.value.tables().all(|it| it != col.table))) {
            for right in rights.iter().filter(|right| right.value != left.value) {
                pool.add([left.value, right.value], proof + left.proof + right.proof);
            }
        }
        pool
    }

    /// Products and differences within a row: those that the question names, and a sale's value, which goes without saying.
    pub(super) fn formula_fields(&self) -> Pool<Field> {
        let products = FORMULAS.iter().filter(|formula| formula.operator == Operator::Multiply);
        let unsaid = products.enumerate().map(|(index, it)| (it, self.implied_of("unsaid formula", None, index, 0.5)));
        let mut pool = Pool::default();
        for (formula, proof) in self.named_formulas().filter(|(it, _)| it.operator != Operator::Divide).chain(unsaid) {
            for Part { value, proof } in self.operands(formula, proof, &Pool::default()).0 {
                let [Field::Column(left), Field::Column(right)] = value else { continue };
                let field = Field::Computed(formula.operator, left, right);
                if left.table == right.table {
                    pool.add(field, proof);
                } else if formula.operator == Operator::Multiply
                    && self.schema.views[self.schema.view_of(right.table)].reaches(left.table)
                {
                    pool.add(field, proof + self.implied("across tables", 0.2));
                }
            }
        }
        let last = self.context.last().and_then(|last| last.metric.as_ref()?.field());
        if let Some(field @ Field::Computed(..)) = last {
            pool.add(field, self.implied("earlier formula", 0.12));
        }
        pool.best(5, |proof| self.score(proof))
    }

    /// Ratios that the question names, of two sums or within each row.
    pub(super) fn quotients(&self, pool: &mut Metrics, measures: &Pool<Field>, aggregates: &Pool<Aggregate>) {
        for (formula, proof) in self.named_formulas().filter(|(formula, _)| formula.operator == Operator::Divide) {
            for Part { value: fields, proof } in self.operands(formula, proof, measures).0 {
                let [a, b] = fields.map(|field| Metric::of(Aggregate::Sum, field));
                let combination = if formula.is_percentage { Combination::Share } else { Combination::Ratio };
                pool.add(Metric::combine(combination, &a, &b), proof);
                let [Field::Column(left), Field::Column(right)] = fields else { continue };
                for aggregate in aggregates.iter().filter(|it| it.value != Aggregate::Sum && left.table == right.table)
                {
                    let field = Field::Computed(Operator::Divide, left, right);
                    pool.add(Metric::of(aggregate.value, field), proof + aggregate.proof);
                }
            }
        }
    }

    pub(super) fn find_phrase(&self, stems: &[String]) -> Option<Mask> {
        let windows = self.question.tokens.windows(stems.len());
        let start = windows.into_iter().position(|window| window.iter().map(|token| &token.stem).eq(stems))?;
        Some(mask(&(start..start + stems.len())))
    }

    /// The fields that could stand on one side of a formula.
    fn sides(&self, choices: &[Stems], near: Mask, measures: &Pool<Field>) -> Pool<Field> {
        if choices.is_empty() {
            return Pool(measures.iter().take(3).cloned().collect());
        }
        let mut pool = Pool::default();
        for col in self.columns_named(choices).into_iter().take(4) {
            pool.add(Field::Column(col), Proof::default().covering(if near == 0 { 0 } else { self.echoes(col, near) }));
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
