//! Finds the tables behind a frame. A join never repeats a row that is summed; where it would, a semi-join is used.

use std::sync::Arc;
use tieout_core::Role;

use tieout_core::program::Aggregate;
use tieout_lang::rank::Key;

use super::{Builder, shared};
use crate::frame::{By, Col, Field, Filter, Frame, Metric, TableId, Test, filter_tables};
use crate::proof::{Part, Pool, Proof};
use crate::schema::View;

impl Builder<'_> {
    /// The drafts are in order of score.
    pub(super) fn with_views(&self, drafts: Pool<Frame>) -> Pool<Frame> {
        let mut pool = Pool::default();
        for (place, Part { value: frame, proof }) in drafts.0.into_iter().enumerate() {
            if self.schema.views.len() == 1 {
                pool.add(frame, proof);
                continue;
            }
            let views = self.views_for(&frame);
            if views.is_empty() {
                self.semi_join(&mut pool, &frame, proof);
            }
            for (view, joined) in views.into_iter().take(if place < 250 { 3 } else { 1 }) {
                pool.add(Frame { view, ..frame.clone() }, proof + joined);
            }
        }
        pool
    }

    /// The views that reach all of a frame's tables, best first.
    pub(super) fn views_for(&self, frame: &Frame) -> Vec<(usize, Proof)> {
        if self.schema.views.len() == 1 {
            return vec![(0, Proof::default())];
        }
        let head = frame.head_tables();
        let used: Vec<TableId> = head.iter().copied().chain(filter_tables(&frame.filters)).collect();
        let last_view = self.context.last().map(|last| last.view);
        let columns: Vec<Col> = frame.fields().into_iter().flat_map(Field::columns).collect();
        let mut found = Vec::new();
        for (index, view) in self.schema.views.iter().enumerate() {
            if !used.iter().all(|table| view.reaches(*table)) || repeats_rows(frame, view) {
                continue;
            }
            let path = view.path(used.iter().copied());
            // A table that gives only the name by which it is joined adds nothing.
            let adds_nothing = |(_, to): &(Col, Col)| {
                let is_last = path.iter().all(|(from, _)| from.table != to.table);
                let mut own = columns.iter().filter(|col| col.table == to.table).peekable();
                is_last
                    && self.schema.column(*to).role == Role::Category
                    && own.peek().is_some()
                    && own.all(|col| col == to)
            };
            if path.iter().any(adds_nothing) {
                continue;
            }
            let named = self.links.tables.iter().find(|link| link.table == view.base);
            let is_bridge = path.iter().filter(|(from, _)| from.table == view.base).count() > 1;
            let counts_children = frame.by != By::Row && frame.metrics().any(|m| m.any(|m| *m == Metric::Count(None)));
            let role = match () {
                _ if view.detour.is_some_and(|key| path.iter().all(|(from, _)| *from != key)) => continue,
                _ if head.contains(&view.base) => "head",
                _ if used.contains(&view.base) => "filter",
                _ if is_bridge => "bridge",
                _ if named.is_some() => "named",
                _ if last_view == Some(index) => "as before",
                _ if counts_children && path.len() == 1
                    || used.is_empty() && self.focus.first() == Some(&view.base) =>
                {
                    "unsaid"
                }
                _ => continue,
            };
            let detail = Key::of(role).and(path.len().min(4)).and(last_view == Some(index));
            let cost = 0.12 * path.len() as f32 + if role == "unsaid" { 0.2 } else { 0.0 };
            let mut proof = self.implied_of("view", None, detail, cost);
            if let Some(link) = named {
                proof = proof + shared(self.linked("view's table", link.found, None, role));
            }
            let is_key = |link: &&crate::link::ColumnLink| {
                link.found.quality > 0.55 && path.iter().any(|(from, _)| *from == link.col)
            };
            let keys = self.links.columns.iter().filter(is_key).map(|link| link.found.tokens);
            let joined = self.links.tables.iter().filter(|link| path.iter().any(|(_, to)| to.table == link.table));
            for link in joined.clone().filter(|link| !used.contains(&link.table)).take(1) {
                proof = proof + shared(self.literal("table passed through", link.found.tokens, None, ""));
            }
            found.push((
                index,
                proof.covering(keys.chain(joined.map(|link| link.found.tokens)).fold(0, |all, tokens| all | tokens)),
            ));
        }
        // Naming a table that the frame does not otherwise use is weak grounds for joining it.
        let merit = |(view, proof): &(usize, Proof)| {
            0.3 * self.question.weight(proof.covered) - proof.cost
                + f32::from(u8::from(used.contains(&self.schema.views[*view].base))) * 0.4
        };
        found.sort_by(|a, b| merit(b).total_cmp(&merit(a)));
        found
    }

    /// The table whose rows a frame is about.
    pub(super) fn subject(&self, frame: &Frame) -> Option<TableId> {
        frame.head_tables().first().copied().or(self.focus.first().copied())
    }

    /// The values of a field in the rows that pass these filters, through whichever view reaches them.
    pub(super) fn related(
        &self,
        field: Field,
        filters: Vec<Filter>,
        from: Option<TableId>,
    ) -> Option<(Arc<Frame>, Proof)> {
        let inner = Frame::values(0, filters, field);
        let (view, proof) = match from {
            Some(table) => {
                let view = self.schema.view_of(table);
                let mut tables = field.tables().chain(filter_tables(&inner.filters));
                tables.all(|table| self.schema.views[view].reaches(table)).then_some((view, Proof::default()))?
            }
            None => *self.views_for(&inner).first()?,
        };
        // The outer frame pays for its own joins, which are mostly the same.
        Some((Arc::new(Frame { view, ..inner }), Proof::default().covering(proof.covered)))
    }

    pub(super) fn add_with_view(&self, pool: &mut Pool<Frame>, frame: Frame, proof: Proof) {
        if let Some((view, joined)) = self.views_for(&frame).first() {
            pool.add(Frame { view: *view, ..frame }, proof + *joined);
        }
    }

    /// Moves the filters that the subject cannot reach into a test on its key.
    fn semi_join(&self, pool: &mut Pool<Frame>, frame: &Frame, proof: Proof) {
        let Some(subject) = self.subject(frame) else { return };
        let view = &self.schema.views[self.schema.view_of(subject)];
        let (near, far): (Vec<Filter>, Vec<Filter>) =
            frame.filters.iter().cloned().partition(|f| f.field.tables().all(|t| view.reaches(t)));
        let keys =
            self.schema.identity(subject).into_iter().chain(view.joins.iter().map(|(_, key)| *key)).map(Field::Column);
        let mut links =
            keys.filter(|_| !far.is_empty()).filter_map(|key| Some((key, self.related(key, far.clone(), None)?)));
        if let Some((key, (inner, joined))) = links.next() {
            let filters = near.into_iter().chain([Filter::new(key, Test::Among(inner))]).collect();
            self.add_with_view(
                pool,
                Frame { filters, ..frame.clone() },
                proof + joined + self.implied("semi-join", 0.1),
            );
        }
    }
}

/// Whether the view would add up a joined table's number once for each row that points at it.
fn repeats_rows(frame: &Frame, view: &View) -> bool {
    let repeats = |metric: &Metric| match metric {
        Metric::Of(Aggregate::Min | Aggregate::Max | Aggregate::CountDistinct, _) => false,
        Metric::Of(_, field) => field.tables().all(|table| table != view.base),
        _ => false,
    };
    frame.by != By::Row && frame.metrics().any(|metric| metric.any(repeats))
}
