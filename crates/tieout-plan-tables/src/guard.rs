//! The conditions that every reading needs and no question states.

use std::sync::Arc;

use tieout_core::Value;
use tieout_core::program::Aggregate;

use crate::frame::{By, Col, Field, Filter, Frame, Metric, Pick, Show, TableId, Test};
use crate::schema::Schema;

impl Schema {
    /// The frame without rows that lack a label, and without aggregates such as "World" unless it names them.
    pub fn guarded(&self, frame: &Frame) -> Frame {
        let mut frame = frame.clone();
        let mut labels = match (&frame.by, &frame.show) {
            (By::Keys(keys), _) => keys.clone(),
            (By::Row, Show::Labels(labels) | Show::DistinctLabels(labels)) if labels.len() == 1 => labels.clone(),
            _ => Vec::new(),
        };
        if let (By::Row, Pick::TopEach { within, .. }) = (&frame.by, &frame.pick) {
            labels.push(*within);
        }
        let base = self.views[frame.view].base;
        let may_lack = |col: Col| col.table != base || self.column(col).profile.missing > 0;
        let lacking = labels.into_iter().filter(|field| field.columns().any(may_lack));
        frame.filters.extend(lacking.map(|field| Filter::new(field, Test::Present)));

        let Some(column) = self.table(base).aggregate_flag else { return frame };
        let only_parts = Filter::is(Field::Column(Col { table: base, column }), false);
        let names_aggregate = |filter: &Filter| self.names_aggregate(filter, column);
        if frame.filters.iter().any(names_aggregate) {
            return frame;
        }
        match &frame.metric {
            Some(metric) if metric.conditions().into_iter().any(names_aggregate) => {
                frame.metric = Some(guard_leaves(metric, &only_parts, &names_aggregate));
            }
            _ => frame.filters.push(only_parts),
        }
        frame
    }

    /// The column that names a table's aggregate rows, and their names, the greatest first.
    pub fn aggregates(&self, table: TableId) -> Option<(Col, Vec<Value>)> {
        let cells = &self.table(table).cells.columns;
        let flags = cells.get(self.table(table).aggregate_flag?)?;
        let label = self.labels(table).first()?.col()?;
        let measure = self.columns(table).find(|col| self.is_measure(*col))?;
        let mut rows: Vec<usize> = (0..flags.len()).filter(|row| flags[*row] == Value::Bool(true)).collect();
        rows.retain(|row| !cells[measure.column][*row].is_null());
        rows.sort_by(|a, b| cells[measure.column][*b].cmp(&cells[measure.column][*a]));
        let mut names: Vec<Value> = Vec::new();
        for name in rows.into_iter().map(|row| &cells[label.column][row]) {
            if !names.contains(name) && !name.is_null() {
                names.push(name.clone());
            }
        }
        (!names.is_empty()).then_some((label, names))
    }

    pub fn is_guard(&self, filter: &Filter) -> bool {
        let is_flag = |col: Col| self.table(col.table).aggregate_flag == Some(col.column);
        filter.test == Test::Present || filter.field.col().is_some_and(is_flag)
    }

    /// Whether a frame adds up rows of several periods, without grouping by them or choosing among them.
    pub fn sums_over_time(&self, frame: &Frame) -> bool {
        let is_time = |field: &Field| field.col().is_some_and(|col| self.grain(col).is_some());
        let mut fixed = frame.all_filters().map(|filter| &filter.field).chain(frame.keys());
        let sums = matches!(frame.metric.as_deref().map(Metric::leaf), Some(Metric::Of(Aggregate::Sum, _)));
        sums && !fixed.any(is_time) && self.columns(self.views[frame.view].base).any(|col| self.is_timeline(col))
    }

    /// Whether the filter asks for a value that only aggregate rows have.
    fn names_aggregate(&self, filter: &Filter, flag: usize) -> bool {
        let (Field::Column(col), Test::OneOf(values)) = (filter.field, &filter.test) else { return false };
        let cells = &self.table(col.table).cells.columns;
        let Some(flags) = cells.get(flag).filter(|_| self.table(col.table).aggregate_flag == Some(flag)) else {
            return false;
        };
        values.iter().any(|value| {
            let mut rows = cells[col.column].iter().zip(flags).filter(|(cell, _)| *cell == value);
            rows.all(|(_, flag)| *flag == Value::Bool(true))
        })
    }
}

fn guard_leaves(metric: &Arc<Metric>, only_parts: &Filter, names_aggregate: &impl Fn(&Filter) -> bool) -> Arc<Metric> {
    let guard = |inner| guard_leaves(inner, only_parts, names_aggregate);
    match &**metric {
        Metric::Where(filters, _) if filters.iter().any(names_aggregate) => metric.clone(),
        Metric::Where(filters, inner) => Metric::within(filters, &guard(inner)),
        Metric::Combine(combination, a, b) => Metric::combine(*combination, &guard(a), &guard(b)),
        Metric::Count(_) | Metric::Of(..) => Metric::within(std::slice::from_ref(only_parts), metric),
        _ => metric.clone(),
    }
}
