//! The functions that annotation adds to a plan.
//!
//! A carrier is one integer: a row's position or, from [`FIRST_SET`] up, the handle of a set of carriers in the
//! [`Arena`]. Sets nest rather than copy, so a running total over n rows takes space in proportion to n.

use std::collections::HashSet;
use std::hash::{Hash, Hasher};

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use datafusion::arrow::array::{Array, ArrayRef, AsArray, BooleanArray};
use datafusion::arrow::compute::SortOptions;
use datafusion::arrow::datatypes::{DataType, Field, FieldRef, UInt64Type};
use datafusion::arrow::row::{RowConverter, SortField};
use datafusion::common::ScalarValue;
use datafusion::error::Result;
use datafusion::logical_expr::function::{AccumulatorArgs, StateFieldsArgs};
use datafusion::logical_expr::{
    Accumulator, AggregateUDF, AggregateUDFImpl, ColumnarValue, Expr, GroupsAccumulator, ScalarFunctionArgs, ScalarUDF,
    ScalarUDFImpl, Signature, Volatility,
};

use super::RowSet;
use super::groups::GroupGatherer;
use super::runs::Runs;

const FIRST_SET: u64 = 1 << 60;

/// State that functions of one query share. Plans compare it by identity.
#[derive(Debug, Default)]
pub struct Shared<T>(Arc<T>);

impl<T> Clone for Shared<T> {
    fn clone(&self) -> Self {
        Shared(self.0.clone())
    }
}

impl<T> PartialEq for Shared<T> {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl<T> Eq for Shared<T> {}

impl<T> Hash for Shared<T> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Arc::as_ptr(&self.0).hash(state);
    }
}

pub type Arena = Shared<Mutex<Vec<Runs>>>;
pub type Counter = Shared<AtomicU64>;

impl Arena {
    fn sets(&self) -> MutexGuard<'_, Vec<Runs>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// One carrier for a set: its only member, or else its handle.
    pub(super) fn carrier_of(&self, set: Runs) -> Option<u64> {
        let first = set.iter().next()?;
        if first.end - first.start == 1 && set.iter().nth(1).is_none() {
            return Some(first.start);
        }
        let mut sets = self.sets();
        sets.push(set);
        Some(FIRST_SET + sets.len() as u64 - 1)
    }

    /// Adds the rows that these carriers stand for.
    pub fn resolve(&self, carriers: impl Iterator<Item = u64>, rows: &mut RowSet) {
        let sets = self.sets();
        let mut outermost = Runs::default();
        carriers.for_each(|carrier| outermost.push(carrier));
        let (mut pending, mut opened) = (vec![&outermost], HashSet::new());
        while let Some(set) = pending.pop() {
            for run in set.iter() {
                if run.start < FIRST_SET {
                    rows.insert(run);
                } else {
                    pending.extend(
                        run.filter(|handle| opened.insert(*handle)).map(|handle| &sets[(handle - FIRST_SET) as usize]),
                    );
                }
            }
        }
    }

    /// An aggregate that gathers the carriers of its first argument. With a `peak`, it keeps only those whose
    /// second argument is the least or the greatest.
    pub fn gather(&self, peak: Option<Peak>) -> AggregateUDF {
        let signature = Signature::variadic_any(Volatility::Immutable);
        AggregateUDF::from(Gather { arena: self.clone(), peak, signature })
    }
}

impl Counter {
    pub fn count(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }

    /// A condition that always holds, and counts the rows for which `value` is present.
    pub fn tally(&self, value: Expr) -> Expr {
        let signature = Signature::any(1, Volatility::Volatile);
        ScalarUDF::from(Tally { counter: self.clone(), signature }).call(vec![value])
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Peak {
    Least,
    Greatest,
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Gather {
    arena: Arena,
    peak: Option<Peak>,
    signature: Signature,
}

impl AggregateUDFImpl for Gather {
    fn name(&self) -> &str {
        match self.peak {
            None => "gather",
            Some(Peak::Least) => "gather_least",
            Some(Peak::Greatest) => "gather_greatest",
        }
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, _arguments: &[DataType]) -> Result<DataType> {
        Ok(DataType::UInt64)
    }

    fn state_fields(&self, args: StateFieldsArgs) -> Result<Vec<FieldRef>> {
        let field = |part, data_type| Arc::new(Field::new(format!("{}[{part}]", args.name), data_type, true));
        Ok(vec![field("set", DataType::UInt64), field("best", DataType::Binary)])
    }

    fn accumulator(&self, _args: AccumulatorArgs) -> Result<Box<dyn Accumulator>> {
        Ok(Box::new(Gatherer { arena: self.arena.clone(), peak: self.peak, set: Runs::default(), best: None }))
    }

    fn groups_accumulator_supported(&self, _args: AccumulatorArgs) -> bool {
        self.peak.is_none()
    }

    fn create_groups_accumulator(&self, _args: AccumulatorArgs) -> Result<Box<dyn GroupsAccumulator>> {
        Ok(Box::new(GroupGatherer::new(self.arena.clone())))
    }
}

#[derive(Debug)]
struct Gatherer {
    arena: Arena,
    peak: Option<Peak>,
    set: Runs,
    /// The peak so far, encoded so that the better value has the smaller bytes.
    best: Option<Vec<u8>>,
}

impl Gatherer {
    fn add(&mut self, carrier: Option<u64>) {
        if let Some(carrier) = carrier {
            self.set.push(carrier);
        }
    }

    fn contend(&mut self, carrier: Option<u64>, value: &[u8]) {
        if self.best.as_deref().is_none_or(|best| value < best) {
            self.best = Some(value.to_vec());
            self.set = Runs::default();
        }
        if self.best.as_deref() == Some(value) {
            self.add(carrier);
        }
    }
}

impl Accumulator for Gatherer {
    fn update_batch(&mut self, values: &[ArrayRef]) -> Result<()> {
        let carriers = values[0].as_primitive::<UInt64Type>();
        let Some(peak) = self.peak else {
            carriers.iter().for_each(|carrier| self.add(carrier));
            return Ok(());
        };
        let options = SortOptions { descending: peak == Peak::Greatest, nulls_first: false };
        let converter = RowConverter::new(vec![SortField::new_with_options(values[1].data_type().clone(), options)])?;
        let encoded = converter.convert_columns(&values[1..2])?;
        for (row, carrier) in carriers.iter().enumerate().filter(|(row, _)| values[1].is_valid(*row)) {
            self.contend(carrier, encoded.row(row).as_ref());
        }
        Ok(())
    }

    fn merge_batch(&mut self, states: &[ArrayRef]) -> Result<()> {
        for (carrier, best) in states[0].as_primitive::<UInt64Type>().iter().zip(states[1].as_binary::<i32>()) {
            match best {
                Some(best) => self.contend(carrier, best),
                None => self.add(carrier),
            }
        }
        Ok(())
    }

    fn evaluate(&mut self) -> Result<ScalarValue> {
        let carrier = self.arena.carrier_of(std::mem::take(&mut self.set));
        // A window evaluates again after more rows, so the set stays, by its carrier.
        self.add(carrier);
        Ok(ScalarValue::UInt64(carrier))
    }

    fn state(&mut self) -> Result<Vec<ScalarValue>> {
        Ok(vec![self.evaluate()?, ScalarValue::Binary(self.best.clone())])
    }

    fn size(&self) -> usize {
        size_of_val(self) + self.set.allocated()
    }
}

#[derive(Debug, PartialEq, Eq, Hash)]
struct Tally {
    counter: Counter,
    signature: Signature,
}

impl ScalarUDFImpl for Tally {
    fn name(&self) -> &str {
        "tally"
    }

    fn signature(&self) -> &Signature {
        &self.signature
    }

    fn return_type(&self, _arguments: &[DataType]) -> Result<DataType> {
        Ok(DataType::Boolean)
    }

    fn invoke_with_args(&self, args: ScalarFunctionArgs) -> Result<ColumnarValue> {
        let values = args.args[0].to_array(args.number_rows)?;
        self.counter.0.fetch_add((values.len() - values.logical_null_count()) as u64, Ordering::Relaxed);
        Ok(ColumnarValue::Array(Arc::new(BooleanArray::from(vec![true; args.number_rows]))))
    }
}
