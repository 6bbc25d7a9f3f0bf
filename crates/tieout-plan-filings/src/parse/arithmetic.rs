//! Makes one reading of two: row by row, as a change, or from their single values.

use tieout_core::program::Aggregate;

use super::Parser;
use super::combine::Op;
use crate::reading::{Axis, Change, ChangeKind, Concept, Operation, Quantity, Reading, Show};

impl Parser<'_> {
    pub fn merged(&mut self, op: Op, left: Reading, right: Reading) -> Option<Reading> {
        let is_same_rows = left.companies == right.companies
            && left.axis == right.axis
            && left.keep == right.keep
            && left.version == right.version
            && left.show != Show::Count
            && right.show != Show::Count
            && !left.is_derived()
            && !right.is_derived();
        let only_when = is_same_rows
            && left.measure == right.measure
            && left.pool == right.pool
            && left.change.or(right.change).is_none()
            && left.periods.len() == 1
            && right.periods.len() == 1;
        if op == Op::SideBySide {
            self.history.push(super::Past { reading: left, turn: self.turn });
            return self.several(&right, Some(2));
        }
        let is_signed = |measure: &Quantity| matches!(measure, Quantity::Concept(Concept::Standard(measure)) if measure.name.ends_with("cash flow"));
        let op = match op {
            Op::Net if left.measure.iter().chain(&right.measure).all(is_signed) => Op::Plain(Operation::Add),
            other => other,
        };
        let is_absolute = match op {
            Op::Gap => self.chooser.whether("a gap has no sign", !only_when, 1.0),
            Op::Lead(_) => self.chooser.whether("a lead has no sign", false, 1.5),
            _ => false,
        };
        let operation = if let Op::Plain(operation) = op { operation } else { Operation::Subtract };
        let apply = |a: Quantity, b: Quantity| {
            let result = if op == Op::Lead(false) { b.apply(operation, a) } else { a.apply(operation, b) };
            if is_absolute { Quantity::Size(Box::new(result)) } else { result }
        };
        let plain = Reading { show: Show::Values, implied: false, ..left.clone() };
        if let Some(rest) = left.period().zip(right.period()).and_then(|(whole, part)| whole.without(part))
            && only_when
            && op == Op::Plain(Operation::Subtract)
            && !left.is_relative()
        {
            return Some(Reading { periods: vec![rest], ..plain });
        }
        if only_when
            && operation == Operation::Subtract
            && !is_absolute
            && left.period()?.months() != right.period()?.months()
        {
            let is_later = left.period()?.months() > right.period()?.months();
            let periods = if is_later { [right.periods, left.periods] } else { [left.periods, right.periods] }.concat();
            let falling = is_later == (op == Op::Lead(false));
            return Some(Reading { periods, change: Some(Change { kind: ChangeKind::Amount, falling }), ..plain });
        }
        let is_aligned = left.periods == right.periods
            && left.change == right.change
            && left.over == right.over
            && (left.change.is_none() || operation == Operation::Add)
            && (left.over.is_none() || matches!(operation, Operation::Add | Operation::Subtract));
        // The right side as a number for each of the left side's rows.
        let follows = |reading: &Reading| Reading {
            periods: if reading.periods == left.periods
                && (left.periods.len() == 1 || reading.axis == Axis::Periods && reading.keep.is_none())
            {
                Vec::new()
            } else {
                reading.periods.clone()
            },
            axis: if reading.axis == Axis::Periods && reading.keep.is_none() {
                Axis::Companies
            } else {
                reading.axis.clone()
            },
            ..reading.clone()
        };
        let scalar = |reading: &Reading| match &reading.measure {
            Some(measure)
                if reading.is_derived()
                    && reading.change.is_none()
                    && reading.over.is_none()
                    && (reading.periods == left.periods || reading.periods.is_empty()) =>
            {
                measure.clone()
            }
            _ => follows(reading).value(),
        };
        let is_row_wise = is_same_rows
            && left.pool == right.pool
            && (left.pool.is_none() || left.pool == Some(Aggregate::Sum) && is_aligned);
        if is_row_wise && is_aligned {
            return Some(Reading {
                measure: Some(apply(left.measure?, right.measure?)),
                pool_first: left.pool.is_some(),
                ..plain
            });
        }
        if is_row_wise
            || !self.is_value(&left) && self.is_value(&follows(&right))
            || matches!(right.measure, Some(Quantity::Number(_))) && left.pool.is_none() && left.show != Show::Count
        {
            let own = |reading: &Reading| Some(reading.timed(reading.measure.clone()?));
            let other = if !is_row_wise {
                scalar(&right)
            } else if right.period() == left.period() {
                own(&right)?
            } else {
                right.quantity()?
            };
            let periods =
                if left.axis == Axis::Periods { left.periods.clone() } else { left.period().into_iter().collect() };
            return Some(Reading {
                measure: Some(apply(own(&left)?, other)),
                periods,
                change: None,
                over: None,
                ..plain
            });
        }
        (self.is_value(&left) && self.is_value(&right)).then_some(())?;
        Some(Reading::of_value(
            apply(scalar(&left), scalar(&right)),
            left.period().or(right.period()).into_iter().collect(),
        ))
    }
}

/// A difference as a percentage of what it is measured from.
pub fn relative(mut reading: Reading) -> Option<Reading> {
    if let Some(change) = &mut reading.change {
        change.kind = ChangeKind::Percent;
        return Some(reading);
    }
    let difference = reading.measure.take()?;
    let signed = if let Quantity::Size(inner) = &difference { inner } else { &difference };
    let base = (*signed.parts().last()?).clone();
    Some(Reading { measure: Some(difference.apply(Operation::Share, base)), ..reading })
}
