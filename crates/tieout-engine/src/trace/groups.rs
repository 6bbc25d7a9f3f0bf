//! Gathers the carriers of every group in one pass, without first sorting each batch into its groups.

use std::sync::Arc;

use datafusion::arrow::array::{ArrayRef, AsArray, BooleanArray, UInt64Array, new_null_array};
use datafusion::arrow::datatypes::{DataType, UInt64Type};
use datafusion::error::Result;
use datafusion::logical_expr::{EmitTo, GroupsAccumulator};

use super::gather::Arena;
use super::runs::Runs;

pub struct GroupGatherer {
    arena: Arena,
    sets: Vec<Runs>,
}

impl GroupGatherer {
    pub fn new(arena: Arena) -> GroupGatherer {
        GroupGatherer { arena, sets: Vec::new() }
    }
}

fn passing(carriers: &ArrayRef, filter: Option<&BooleanArray>) -> UInt64Array {
    let carriers = carriers.as_primitive::<UInt64Type>();
    let Some(filter) = filter else { return carriers.clone() };
    carriers.iter().zip(filter).map(|(carrier, passes)| carrier.filter(|_| passes == Some(true))).collect()
}

/// The state has a second column for peaks, which are not gathered here.
fn state_of(carriers: ArrayRef) -> Vec<ArrayRef> {
    let peaks = new_null_array(&DataType::Binary, carriers.len());
    vec![carriers, peaks]
}

impl GroupsAccumulator for GroupGatherer {
    fn update_batch(
        &mut self,
        values: &[ArrayRef],
        groups: &[usize],
        filter: Option<&BooleanArray>,
        count: usize,
    ) -> Result<()> {
        self.sets.resize_with(count, Runs::default);
        for (carrier, group) in passing(&values[0], filter).iter().zip(groups) {
            if let Some(carrier) = carrier {
                self.sets[*group].push(carrier);
            }
        }
        Ok(())
    }

    fn merge_batch(&mut self, states: &[ArrayRef], groups: &[usize], count: usize) -> Result<()> {
        self.update_batch(states, groups, None, count)
    }

    fn evaluate(&mut self, emit: EmitTo) -> Result<ArrayRef> {
        let sets = emit.take_needed(&mut self.sets).into_iter();
        Ok(Arc::new(sets.map(|set| self.arena.carrier_of(set)).collect::<UInt64Array>()))
    }

    fn state(&mut self, emit: EmitTo) -> Result<Vec<ArrayRef>> {
        self.evaluate(emit).map(state_of)
    }

    fn convert_to_state(&self, values: &[ArrayRef], filter: Option<&BooleanArray>) -> Result<Vec<ArrayRef>> {
        Ok(state_of(Arc::new(passing(&values[0], filter))))
    }

    fn size(&self) -> usize {
        // Asked after every batch, so many groups are judged by a sample.
        let step = self.sets.len().div_ceil(64).max(1);
        let sampled: usize = self.sets.iter().step_by(step).map(Runs::allocated).sum();
        self.sets.capacity() * size_of::<Runs>() + sampled * step
    }
}
