//! Conversions from the unit that a header states to one that the question asks for, from `data/units.txt`.

use std::sync::LazyLock;

use tieout_lang::{data_lines, stem};

use super::Builder;
use super::metrics::Metrics;
use crate::frame::{Col, Combination, Field, Metric};
use crate::proof::Pool;

/// The stems of a unit's names, and its size.
type Unit = (Vec<String>, f64);

static FAMILIES: LazyLock<Vec<Vec<Unit>>> = LazyLock::new(|| {
    let unit = |text: &str| {
        let (names, size) = text.split_once(" = ")?;
        Some((names.split(' ').map(stem).collect(), size.parse().ok()?))
    };
    data_lines(include_str!("../../data/units.txt")).map(|line| line.split(", ").filter_map(unit).collect()).collect()
});

impl Builder<'_> {
    /// How many of a column's units make the unit that a token names, where they differ.
    pub(super) fn conversion(&self, col: Col, at: usize) -> Option<f64> {
        let (asked, header) = (&self.question.tokens.get(at)?.stem, self.context.linker.name(col));
        FAMILIES.iter().filter(|_| !header.has_stem(asked) && self.schema.is_measure(col)).find_map(|family| {
            let (_, wanted) = family.iter().find(|(names, _)| names.contains(asked))?;
            let (_, held) =
                family.iter().find(|(names, _)| header.words.last().is_some_and(|word| names.contains(&word.stem)))?;
            (wanted != held).then(|| wanted / held)
        })
    }

    /// "the mean call length in minutes", where the column is in seconds.
    pub(super) fn converted(&self, operands: &Metrics) -> Metrics {
        let mut pool = Pool::default();
        for at in
            (1..self.question.tokens.len()).filter(|at| matches!(self.question.word(at - 1), "in" | "many" | "to"))
        {
            for operand in operands.iter().filter(|operand| *operand.value == *operand.value.leaf()) {
                let Some(size) = operand.value.field().and_then(Field::col).and_then(|col| self.conversion(col, at))
                else {
                    continue;
                };
                let (combination, by) =
                    if size > 1.0 { (Combination::Ratio, size) } else { (Combination::Product, 1.0 / size) };
                let proof = operand.proof + self.literal("in another unit", 1 << at, None, "");
                pool.add_with(proof, || Metric::combine(combination, &operand.value, &Metric::constant(by)));
            }
        }
        pool
    }
}
