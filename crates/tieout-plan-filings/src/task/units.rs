//! What a quantity counts, and whether it adds up.

use tieout_core::Unit;
use tieout_core::program::Aggregate;
use tieout_lang::MeasureKind;

use crate::reading::{ChangeKind, Concept, Operation, Quantity, Show};
use crate::store::Store;

pub fn unit(store: &Store, quantity: &Quantity, currency: &Unit) -> Unit {
    let of = |inner: &Quantity| unit(store, inner, currency);
    match quantity {
        Quantity::Concept(Concept::Standard(measure)) => match measure.kind {
            MeasureKind::Percent => Unit::Percent,
            MeasureKind::Ratio => Unit::None,
            MeasureKind::Shares => Unit::Other("shares".into()),
            _ => currency.clone(),
        },
        Quantity::Concept(Concept::Tag(tag)) => {
            match store.nature(*tag).1.map(|unit| &store.filings.units[unit as usize]) {
                None => currency.clone(),
                Some(word) if &**word == "pure" => Unit::None,
                Some(word) => Unit::Other(word.clone()),
            }
        }
        Quantity::Number(_) => Unit::None,
        Quantity::Apply(Operation::Share, ..) => Unit::Percent,
        Quantity::Apply(operation, left, right) => match (operation, of(left), of(right)) {
            (Operation::Divide, left, right) if left == right => Unit::None,
            (Operation::Multiply, Unit::None | Unit::Percent | Unit::Other(_), right) if right != Unit::None => right,
            (Operation::Add | Operation::Subtract, Unit::None, right) => right,
            (_, left, _) => left,
        },
        Quantity::Change(change, ..) if change.kind != ChangeKind::Amount => Unit::Percent,
        Quantity::Of(reading) if reading.show == Show::Count || reading.pool == Some(Aggregate::Count) => Unit::None,
        Quantity::Of(reading) => reading.measure.clone().map_or(Unit::None, |measure| of(&reading.timed(measure))),
        other => other.parts().first().map_or(Unit::None, |inner| of(inner)),
    }
}

/// Whether one period's figure is the difference between two year-to-date figures.
pub fn is_additive(store: &Store, concept: Concept) -> bool {
    match concept {
        Concept::Standard(measure) => matches!(measure.kind, MeasureKind::Flow | MeasureKind::Outflow),
        Concept::Tag(tag) => store.nature(tag) == (false, None) && !store.filings.concepts[tag as usize].per_share,
    }
}

/// Whether it is a ratio, which means nothing when summed over companies.
pub fn is_quotient(quantity: &Quantity) -> bool {
    match quantity {
        Quantity::Concept(Concept::Standard(measure)) => {
            matches!(measure.kind, MeasureKind::Percent | MeasureKind::Ratio)
        }
        Quantity::Apply(Operation::Divide | Operation::Share, _, divisor) => !divisor.is_scalar(),
        _ => false,
    }
}
