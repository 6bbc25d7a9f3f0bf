//! Features of the columns that a candidate uses: what their headers mean, and where their tables lie.

use tieout_lang::Vector;
use tieout_lang::rank::Key;

use super::claims::{along_axes, best_links};
use super::structure::{aggregate, shape};
use super::{Describer, Parts};
use crate::frame::{Field, Filter, Frame, Metric, Pick, Test};
use crate::question::{Concept, positions};
use crate::search::Candidate;

impl Describer<'_> {
    pub(super) fn columns(&self, parts: &mut Parts, candidate: &Candidate) {
        let frame = &candidate.frame;
        let measured = frame.metric.as_ref().and_then(|metric| metric.field());
        let is_pooled = candidate.trial.rows_used > candidate.trial.groups;
        let uses = [
            (Key::of("measured").and(aggregate(frame)).and(is_pooled), measured),
            (Key::of("grouped"), frame.keys().first().copied()),
            (Key::of("shown").and(frame.pick == Pick::All), frame.show.labels().first().copied()),
        ];
        for (usage, field) in uses {
            if let Some(Field::Column(col)) = field {
                parts.add(usage.and(col.table).and(col.column), |features| self.header(features, usage, col));
            }
        }
        // The words that name nothing still hint at what is measured: "generous", "busiest".
        let kind = Key::of("measured kind").and(self.measured_kind(frame));
        parts.add(kind, |features| {
            features.deep(kind);
            self.bag.iter().for_each(|word| features.wide_value(kind.and(*word), 0.6));
            self.loose_meaning().into_iter().for_each(|meaning| along_axes(features, kind, &meaning));
        });
        for key in self.placements(frame) {
            parts.add(key, |features| features.deep(key));
        }
    }

    /// The meaning of the content words that plainly name nothing.
    fn loose_meaning(&self) -> Option<Vector> {
        let question = &self.context.question;
        let is_loose =
            |at: &usize| !question.is_slight(*at) && best_links(self.context, 1 << at).iter().all(|q| *q < 0.85);
        Vector::of_phrase(positions(question.all()).filter(is_loose).map(|at| question.word(at)))
    }

    fn measured_kind(&self, frame: &Frame) -> &'static str {
        const KINDS: [(&str, &[&str]); 3] = [
            ("money", &["amount", "amt", "total", "sale", "revenu", "valu", "spend", "balanc", "premium", "princip"]),
            ("price", &["price", "cost", "fee", "rate", "salari", "wage"]),
            ("quantity", &["quantiti", "qti", "unit", "count", "volum"]),
        ];
        match frame.metric.as_deref().map(Metric::leaf) {
            Some(Metric::Of(_, Field::Computed(..))) => "money",
            Some(Metric::Of(_, Field::Column(col))) if self.context.schema.is_measure(*col) => {
                let name = self.context.linker.name(*col);
                KINDS
                    .iter()
                    .find(|(_, stems)| stems.iter().any(|stem| name.has_stem(stem)))
                    .map_or("measure", |it| it.0)
            }
            Some(Metric::Count(_)) => "count",
            Some(_) => "other",
            None => "none",
        }
    }

    /// How a frame's filters lie to its tables, to each other and to the last answer.
    pub(super) fn placements(&self, frame: &Frame) -> Vec<Key> {
        let schema = self.context.schema;
        let view = &schema.views[frame.view];
        let mut keys = Vec::new();
        for (filter, col) in frame.all_filters().filter_map(|filter| Some((filter, filter.field.col()?))) {
            let is_rival = |other: &Filter| other.field == filter.field && matches!(other.test, Test::OneOf(_));
            if matches!(filter.test, Test::NoneOf(_)) && frame.filters.iter().any(is_rival) {
                keys.push(Key::of("needless exception").and(schema.tables.len() > 1));
            }
            if schema.tables.len() > 1 && !matches!(filter.test, Test::Among(_) | Test::NotAmong(_)) {
                // An order's date is nearer to its lines than the day on which its clerk was hired.
                let path = view.path([col.table]);
                let passes_date =
                    path.iter().any(|(from, _)| schema.columns(from.table).any(|it| schema.is_timeline(it)));
                keys.push(
                    Key::of("filter's steps").and(path.len().min(3)).and(schema.is_timeline(col)).and(passes_date),
                );
            }
        }
        if let Some(Metric::Count(counted)) = frame.metric.as_deref().filter(|_| schema.tables.len() > 1) {
            // A count of the very things that are named, or grouped by, is always 1.
            let named = frame.filters.iter().filter(|it| matches!(it.test, Test::OneOf(_))).map(|it| &it.field);
            let table = counted.unwrap_or(view.base);
            let is_one = |field: &Field| {
                schema.labels(table).first() == Some(field)
                    || field.col().is_some_and(|col| col.table == table && schema.is_unique(col))
            };
            keys.push(Key::of("counts itself").and(named.chain(frame.keys()).any(is_one)));
        }
        if let Some(last) = self.context.last().filter(|last| last.pick != Pick::All) {
            let is_answer = |filter: &Filter| matches!(&filter.test, Test::Among(it) if (&it.metric, &it.pick) == (&last.metric, &last.pick));
            let key = Key::of("builds on answer").and(frame.all_filters().any(is_answer)).and(frame.pick == last.pick);
            keys.extend([key.and(self.context.question.has(Concept::Refer)), key.and(shape(frame))]);
        }
        keys.sort_unstable();
        keys.dedup();
        keys
    }
}
