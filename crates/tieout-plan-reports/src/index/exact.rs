//! Makes a rounded figure stand for the exact one in a table: "$10.2 billion" for 10,208,580 thousand.

use rustc_hash::FxHashMap;
use tieout_core::Period;

use super::{Field, Figure, FigureId, Index};

pub(super) fn sharpen(index: &mut Index) {
    if !index.is_whole() {
        return;
    }
    let size = |id: &FigureId| index.figures[*id].value.abs();
    let mut printed: Vec<FigureId> = index.tables.concat();
    printed.sort_by(|a, b| size(a).total_cmp(&size(b)));
    let exact = |(id, figure): (FigureId, &Figure)| {
        let slack = figure.step().min(figure.scale) / 2.0;
        let near = printed[printed.partition_point(|other| size(other) < size(&id) - slack)..].iter();
        let near = near.take_while(|other| size(other) <= size(&id) + slack).map(|other| &index.figures[*other]);
        let sharper = near.filter(|other| other.scale < figure.scale && is_rounding(index, figure, other));
        let exact = sharper.min_by_key(|other| (other.scale as u64, !other.in_statement))?;
        let (fact, value, scale, period) = (exact.fact, exact.value, exact.scale, exact.period);
        Some((id, Figure { fact, value, scale, period, is_outflow: exact.is_outflow, ..figure.clone() }))
    };
    let scaled = index.figures.iter().enumerate().filter(|(_, figure)| figure.scale > 1e3 && figure.value != 0.0);
    for (id, figure) in scaled.filter_map(exact).collect::<Vec<_>>() {
        index.figures[id] = figure;
    }
    date_copies(index);
}

/// A figure without a year takes that of the same amount in a table, if it is too precise to be a coincidence.
fn date_copies(index: &mut Index) {
    let key = |figure: &Figure| (figure.report, figure.value.abs().to_bits().swap_bytes());
    let mut periods: FxHashMap<_, Option<Period>> = FxHashMap::default();
    for figure in index.figures.iter().filter(|figure| figure.table().is_some() && figure.period.year.is_some()) {
        let held = periods.entry(key(figure)).or_insert(Some(figure.period));
        *held = held.filter(|period| period.year == figure.period.year);
    }
    for figure in index.figures.iter_mut().filter(|figure| figure.period.year.is_none() && !figure.is_percent()) {
        if figure.value.abs() >= 1e3 * figure.step()
            && let Some(Some(period)) = periods.get(&key(figure))
        {
            figure.period = *period;
        }
    }
}

/// Whether two figures of nearly one size are one thing. The fewer digits agree, the more words must.
fn is_rounding(index: &Index, rounded: &Figure, exact: &Figure) -> bool {
    fn differ<T: PartialEq>(a: Option<T>, b: Option<T>) -> bool {
        a.zip(b).is_some_and(|(a, b)| a != b)
    }
    let (a, b) = (rounded.period, exact.period);
    if rounded.report != exact.report
        || differ(a.year, b.year)
        || differ(a.quarter, b.quarter)
        || differ(a.months, b.months)
    {
        return false;
    }
    let words = || index.phrase(exact, Field::Item).major();
    let shared = words().filter(|word| index.phrase(rounded, Field::Item).major().any(|own| own == *word)).count();
    let is_named_alike =
        rounded.measure.is_some() && rounded.measure == exact.measure || shared > 0 && shared == words().count();
    let digits = rounded.value.abs() / rounded.step().min(rounded.scale);
    let is_plain = index.agree(rounded, exact, Field::Members) && rounded.is_adjusted == exact.is_adjusted;
    let is_close = (rounded.value.abs() / exact.value.abs() - 1.0).abs() < 0.01;
    is_named_alike && (digits >= 100.0 || (digits >= 10.0 || is_close) && is_plain)
        || shared > 0 && digits >= 100.0 && rounded.table().is_none()
}
