//! Things that have, or lack, a row of some kind: "never", "but not" and "both".

use tieout_core::program::Aggregate;

use super::{Builder, shared};
use crate::frame::{Field, Filter, Frame, Metric, Show, TableId, Test};
use crate::link::{ColumnLink, TableLink};
use crate::proof::{Part, Pool, Proof};
use crate::question::{Concept, Cue, precedes};

impl Builder<'_> {
    /// The drafts, which have no views yet, as questions about such things.
    pub(super) fn memberships<'d>(&self, drafts: impl Iterator<Item = &'d Part<Frame>>) -> Pool<Frame> {
        let mut pool = Pool::default();
        for Part { value: frame, proof } in drafts {
            self.exclusions(&mut pool, frame, *proof);
            self.exceptions(&mut pool, frame, *proof);
            self.intersections(&mut pool, frame, *proof);
        }
        pool.best_distinct(90, 2, |proof| self.score(proof))
    }

    /// The field whose values are the things that a frame lists or counts.
    fn thing(&self, frame: &Frame) -> Option<Field> {
        let counted = frame.metric.as_deref().and_then(Metric::field).filter(|field| !self.schema.is_numeric(*field));
        let label = frame.show.labels().first().copied().or(counted);
        let key = self.subject(frame).and_then(|table| self.schema.identity(table)).map(Field::Column);
        let names_rows = label
            .and_then(Field::col)
            .is_none_or(|col| self.schema.column(col).profile.distinct * 2 > self.schema.table(col.table).rows);
        key.filter(|_| names_rows || frame.filters.iter().all(|f| f.field.tables().next() != self.subject(frame)))
            .or(label)
    }

    /// Adds the frame without the things that have a row which passes `dropped`, in the table `from` if it is given.
    fn exclude(
        &self,
        pool: &mut Pool<Frame>,
        frame: Frame,
        (dropped, from): (Vec<Filter>, Option<TableId>),
        proof: Proof,
    ) {
        let Some(thing) = self.thing(&frame) else { return };
        let Some((inner, joined)) = self.related(thing, dropped, from) else { return };
        let filters = frame.filters.into_iter().chain([Filter::new(thing, Test::NotAmong(inner))]).collect();
        let frame = Frame { filters, ..frame };
        // "has a loan but no account" reads the loans.
        let views = self.views_for(&frame).into_iter().filter(|(view, _)| Some(self.schema.views[*view].base) != from);
        for (view, own) in views.take(3) {
            pool.add(Frame { view, ..frame.clone() }, proof + joined + own);
        }
    }

    /// "who bought A but not B", "in 2023 but never in 2024".
    fn exceptions(&self, pool: &mut Pool<Frame>, frame: &Frame, proof: Proof) {
        for (at, filter) in frame.filters.iter().enumerate().filter(|_| frame.keys().len() < 2) {
            let Test::NoneOf(values) = &filter.test else { continue };
            let mut rest = frame.clone();
            rest.filters.remove(at);
            if rest.filters.iter().any(|other| other.field == filter.field) && self.thing(frame) != Some(filter.field) {
                let dropped = Filter::new(filter.field, Test::OneOf(values.clone()));
                self.exclude(pool, rest, (vec![dropped], None), proof + self.implied("but not", -0.2));
            }
        }
    }

    /// "who never bought X", "artists with no album".
    fn exclusions(&self, pool: &mut Pool<Frame>, frame: &Frame, proof: Proof) {
        let unused = self.question.cues(Concept::Not).filter(|cue| cue.tokens & proof.cued == 0).last();
        let (Some(cue), Some(thing)) = (unused.filter(|_| frame.keys().len() < 2), self.thing(frame)) else { return };
        let is_own_row = |filter: &Filter| matches!(thing, Field::Column(col) if filter.field.tables().eq([col.table]) && self.schema.is_unique(col));
        for (at, filter) in frame.filters.iter().enumerate().filter(|(_, it)| it.field != thing && !is_own_row(it)) {
            let mut rest = frame.clone();
            rest.filters.remove(at);
            if rest.filters.iter().all(|other| other.field != filter.field) {
                self.exclude(pool, rest, (vec![filter.clone()], None), proof + self.cue("never", cue));
            }
        }
        let Some(subject) = thing.tables().next() else { return };
        let (own, far) =
            frame.filters.iter().cloned().partition(|filter| filter.field.tables().next() == Some(subject));
        let (rest, far): (Frame, Vec<Filter>) = (Frame { filters: own, ..frame.clone() }, far);
        for (table, lacked) in self.schema.tables.iter().filter_map(|it| Some((*it, self.lacked(*it, subject, cue)?))) {
            self.exclude(pool, rest.clone(), (far.clone(), Some(table)), proof + lacked + self.cue("has none", cue));
        }
    }

    /// The grounds for taking a table as the one in which the subject has no row.
    fn lacked(&self, table: TableId, subject: TableId, not: Cue) -> Option<Proof> {
        let view =
            Some(&self.schema.views[self.schema.view_of(table)]).filter(|view| view.join_to(subject).is_some())?;
        let is_direct = view.path([subject]).len() == 1;
        let beside = |link: &&TableLink| link.table != subject && is_direct && view.path([link.table]).len() == 1;
        let links = || self.links.tables.iter().filter(|link| precedes(not.tokens, link.found.tokens));
        let named = links().find(|link| link.table == table).map(|link| (link, "itself"));
        match named.or(links().find(beside).map(|link| (link, "through"))) {
            Some((link, how)) => Some(shared(self.linked("lacked table", link.found, None, how))),
            None => {
                // "never sold" names a column of the sales.
                let is_own = |link: &&ColumnLink| link.col.table == table && precedes(not.tokens, link.found.tokens);
                let column =
                    self.links.columns.iter().find(is_own).map(|link| shared(self.column("lacked column", link)));
                column.or(is_direct.then(|| self.implied("lacked table", 0.4)))
            }
        }
    }

    /// "in both 1999 and 2000": things that have a row passing each of two filters.
    fn intersections(&self, pool: &mut Pool<Frame>, frame: &Frame, proof: Proof) {
        let lists_things = matches!(frame.show, Show::DistinctLabels(_))
            || matches!(
                frame.metric.as_deref(),
                Some(Metric::Of(Aggregate::CountDistinct, _) | Metric::Count(Some(_)))
            );
        let Some(thing) = self.thing(frame).filter(|_| lists_things && frame.keys().is_empty()) else { return };
        if (0..self.question.tokens.len()).all(|at| !matches!(self.question.word(at), "and" | "both" | "also")) {
            return;
        }
        for (index, filter) in frame.filters.iter().enumerate().filter(|(_, filter)| filter.field != thing) {
            let mut rest = frame.filters.clone();
            let other = match &filter.test {
                Test::OneOf(values) if values.len() == 2 => {
                    rest[index] = Filter::is(filter.field, values[0].clone());
                    Filter::is(filter.field, values[1].clone())
                }
                _ if frame.filters[..index].iter().any(|earlier| earlier.field == filter.field) => rest.remove(index),
                _ => continue,
            };
            if let Some((inner, _)) = self.related(thing, vec![other], None) {
                rest.push(Filter::new(thing, Test::Among(inner)));
                self.add_with_view(
                    pool,
                    Frame { filters: rest, ..frame.clone() },
                    proof + self.cued_or_implied("both", &[Concept::Both], 0.3),
                );
            }
        }
    }
}
