//! Aggregates by group, as SQL takes them: NaN is a missing value, going in and coming out.

use tieout_core::program::{Aggregate, percentile};

/// `numbers` are pairs of group and number.
pub fn summarise(aggregate: Aggregate, groups: usize, numbers: impl Iterator<Item = (usize, f64)>) -> Vec<f64> {
    let numbers = numbers.filter(|(_, number)| !number.is_nan());
    if !matches!(aggregate, Aggregate::Sum | Aggregate::Mean | Aggregate::Min | Aggregate::Max | Aggregate::Count) {
        let mut lists = vec![Vec::new(); groups];
        numbers.for_each(|(group, number)| lists[group].push(number));
        return lists.into_iter().map(|list| of_list(aggregate, list)).collect();
    }
    let mut totals = vec![(0.0, f64::NAN); groups];
    for (group, number) in numbers {
        let (count, total) = &mut totals[group];
        *total = match aggregate {
            Aggregate::Min => number.min(*total),
            Aggregate::Max => number.max(*total),
            _ if *count == 0.0 => number,
            _ => *total + number,
        };
        *count += 1.0;
    }
    let finish = |(count, total): (f64, f64)| match aggregate {
        Aggregate::Count => count,
        Aggregate::Mean => total / count,
        _ => total,
    };
    totals.into_iter().map(finish).collect()
}

fn of_list(aggregate: Aggregate, mut list: Vec<f64>) -> f64 {
    let count = list.len();
    if aggregate == Aggregate::StandardDeviation {
        let mean = list.iter().sum::<f64>() / count as f64;
        let squares: f64 = list.iter().map(|number| (number - mean).powi(2)).sum();
        return if count < 2 { f64::NAN } else { (squares / (count - 1) as f64).sqrt() };
    }
    list.sort_unstable_by(f64::total_cmp);
    match aggregate {
        Aggregate::Percentile(rank) => percentile(&list, rank).unwrap_or(f64::NAN),
        Aggregate::Median if count == 0 => f64::NAN,
        Aggregate::Median => (list[(count - 1) / 2] + list[count / 2]) / 2.0,
        _ => {
            list.dedup();
            list.len() as f64
        }
    }
}

/// Pearson's correlation in each group. `pairs` are a group and two numbers.
pub fn correlate(groups: usize, pairs: impl Iterator<Item = (usize, f64, f64)>) -> Vec<f64> {
    let mut lists = vec![Vec::new(); groups];
    pairs.filter(|(_, a, b)| !a.is_nan() && !b.is_nan()).for_each(|(group, a, b)| lists[group].push((a, b)));
    let correlation = |list: Vec<(f64, f64)>| {
        let mean = |part: &dyn Fn(&(f64, f64)) -> f64| list.iter().map(part).sum::<f64>() / list.len() as f64;
        let (x, y) = (mean(&|pair| pair.0), mean(&|pair| pair.1));
        mean(&|(a, b)| (a - x) * (b - y)) / (mean(&|(a, _)| (a - x).powi(2)) * mean(&|(_, b)| (b - y).powi(2))).sqrt()
    };
    lists.into_iter().map(correlation).collect()
}
