//! Picks among groups by their numbers, as the engine does.

use tieout_core::program::{Aggregate, Order};

use crate::frame::Pick;
use crate::summarise::summarise;

/// The groups that the pick keeps, in the order they are shown.
pub fn pick(pick: &Pick, measured: Option<&[f64]>, groups: usize) -> Vec<u32> {
    let all = 0..groups as u32;
    let Some(measured) = measured.filter(|_| *pick != Pick::All) else { return all.collect() };
    let present = all.clone().filter(|&group| !measured[group as usize].is_nan());
    // Rounded so that sums which are equal as decimals tie.
    let key = |order: Order, group: u32| {
        let level = f64::from_bits(measured[group as usize].to_bits().wrapping_add(0x80) & !0xff);
        if level.is_nan() {
            f64::INFINITY
        } else if order == Order::Ascending {
            level + 0.0
        } else {
            0.0 - level
        }
    };
    let passing = |comparison: &tieout_core::program::Comparison, bound: f64| {
        let passes = |&group: &u32| measured[group as usize].partial_cmp(&bound).is_some_and(|o| comparison.holds(o));
        present.clone().filter(passes).collect()
    };
    match pick {
        Pick::All | Pick::TopEach { .. } => all.collect(),
        Pick::Sorted(order) => {
            let mut sorted: Vec<u32> = all.collect();
            sorted.sort_by(|a, b| key(*order, *a).total_cmp(&key(*order, *b)));
            sorted
        }
        Pick::Top { order, first, last } => {
            let mut keyed: Vec<(f64, u32)> = present.map(|group| (key(*order, group), group)).collect();
            if keyed.len() > *last as usize {
                let cut = keyed.select_nth_unstable_by(*last as usize - 1, |a, b| a.0.total_cmp(&b.0)).1.0;
                keyed.retain(|(key, _)| *key <= cut);
            }
            keyed.sort_by(|a, b| a.0.total_cmp(&b.0));
            let rank = |key: f64| keyed.partition_point(|(other, _)| *other < key) as u64 + 1;
            keyed.iter().filter(|(key, _)| rank(*key) >= *first).map(|(_, group)| *group).collect()
        }
        Pick::Having(comparison, bound) => passing(comparison, bound.as_number().unwrap_or(f64::NAN)),
        Pick::HavingMean(comparison) => {
            passing(comparison, summarise(Aggregate::Mean, 1, measured.iter().map(|number| (0, *number)))[0])
        }
    }
}

/// The same among the groups that share a code.
pub fn pick_each(top: &Pick, measured: &[f64], codes: impl Iterator<Item = u32>) -> Vec<u32> {
    let mut coded: Vec<(u32, u32)> = codes.zip(0..).collect();
    coded.sort_unstable();
    let among = |peers: &[(u32, u32)]| {
        let own: Vec<f64> = peers.iter().map(|(_, group)| measured[*group as usize]).collect();
        pick(top, Some(&own), peers.len()).into_iter().map(|at| peers[at as usize].1).collect::<Vec<_>>()
    };
    coded.chunk_by(|a, b| a.0 == b.0).flat_map(among).collect()
}
