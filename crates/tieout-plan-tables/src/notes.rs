//! The assumptions behind a reading that a careful analyst would mention.

use chrono::Datelike;
use tieout_core::program::Aggregate;
use tieout_core::{Additivity, Grain, Value};

use crate::build::{CLOSE, OUTLYING, RELATED, ROUT, STEADY};
use crate::frame::{Col, DatePart, Field, Filter, Frame, Metric, Show, Test};
use crate::link::Likeness;
use crate::lower::Wording;
use crate::proof::Claim;
use crate::question::{Mask, positions};
use crate::search::{Candidate, Search};

/// A year whose data starts or stops more than this many days from its ends is partial.
const DAYS_OF_GRACE: u32 = 35;

impl Search<'_> {
    pub(crate) fn notes(&self, candidate: &Candidate) -> Vec<String> {
        let frame = &candidate.frame;
        let mut notes: Vec<String> =
            candidate.proof.claims().filter_map(|id| self.loose_match(&self.claims[id])).collect();
        notes.extend(candidate.proof.claims().filter_map(|id| threshold(self.claims[id].rule, frame)));
        let unknown = self.unknown_words(candidate);
        if unknown != 0 {
            notes.push(format!("{} matched nothing in the data and did not narrow the answer", self.quoted(unknown)));
        }
        notes.extend(self.aggregates_left_out(frame));
        notes.extend(self.odd_sum(candidate));
        notes.extend(self.mixed_currencies(candidate));
        notes.extend(frame.all_filters().filter_map(|filter| self.partial_year(filter)));
        notes.dedup();
        notes
    }

    fn loose_match(&self, claim: &Claim) -> Option<String> {
        let (wording, col) = (Wording(self.context.schema), claim.col?);
        let Some(found) = claim.found else {
            return (claim.rule == "unsaid measure")
                .then(|| format!("no measure was named, so {} was used", wording.column(col)));
        };
        let words = self.context.question.quote(claim.tokens);
        let link = self.context.links.values.iter().find(|link| link.col == col && link.found.tokens == claim.tokens);
        let meant = match link.filter(|_| claim.rule.ends_with("value")) {
            Some(link) if link.values.len() > 3 => format!("{} values of {}", link.values.len(), wording.column(col)),
            Some(link) => wording.filter(&Filter::new(Field::Column(col), Test::OneOf(link.values.clone()))),
            None => format!("the column {}", wording.column(col)),
        };
        let is_loose = found.likeness != Likeness::Exact || found.completeness < 0.99;
        (is_loose && claim.rule != "table's label").then(|| format!("\"{words}\" was read as {meant}"))
    }

    /// Content words that the candidate leaves unexplained and that signal no operation.
    pub(crate) fn unknown_words(&self, candidate: &Candidate) -> Mask {
        let (question, links) = (&self.context.question, &self.context.links);
        let named = links.columns.iter().map(|link| &link.found).chain(links.tables.iter().map(|link| &link.found));
        let known = named
            .filter(|found| found.quality > 0.7)
            .map(|found| found.tokens)
            .chain(question.cues.iter().map(|cue| cue.tokens));
        let left = question.all() & !candidate.proof.covered & !known.fold(0, |all, tokens| all | tokens);
        positions(left)
            .filter(|at| question.weight(1 << at) > 0.5 && question.kind(*at).is_none())
            .fold(0, |all, at| all | 1 << at)
    }

    /// Each run of these tokens, in quotes.
    pub(crate) fn quoted(&self, mut tokens: Mask) -> String {
        let mut runs = Vec::new();
        while tokens != 0 {
            let rest = tokens & tokens.wrapping_add(tokens & tokens.wrapping_neg());
            runs.push(format!("\"{}\"", self.context.question.quote(tokens & !rest)));
            tokens = rest;
        }
        runs.join(", ")
    }

    fn aggregates_left_out(&self, frame: &Frame) -> Option<String> {
        let schema = self.context.schema;
        let flag = schema.table(schema.views[frame.view].base).aggregate_flag?;
        let is_named = |filter: &&Filter| matches!(&filter.test, Test::OneOf(values) if values[0].as_text().is_some());
        let guarded = schema.guarded(frame);
        let guards = guarded.all_filters().any(|filter| filter.field.col().is_some_and(|col| col.column == flag));
        (guards && !frame.filters.iter().any(|f| is_named(&f)))
            .then(|| "rows that are aggregates of other rows were left out".into())
    }

    fn summed(&self, candidate: &Candidate) -> Option<Col> {
        let Metric::Of(Aggregate::Sum, Field::Column(col)) = candidate.frame.metric.as_ref()?.leaf() else {
            return None;
        };
        let is_plain = candidate.frame.metric.as_ref()?.conditions().is_empty();
        (is_plain && candidate.trial.rows_used > candidate.trial.groups).then_some(*col)
    }

    fn odd_sum(&self, candidate: &Candidate) -> Option<String> {
        let column = self.context.schema.column(self.summed(candidate)?);
        let what = match column.additivity {
            Additivity::Rate => "a price or a rate",
            Additivity::RunningTotal => "a running total",
            Additivity::Balance if self.context.schema.sums_over_time(&candidate.frame) => "a balance",
            _ => return None,
        };
        Some(format!("{} looks like {what}, so its sum may mean little", column.name))
    }

    fn mixed_currencies(&self, candidate: &Candidate) -> Option<String> {
        let (schema, frame) = (self.context.schema, &candidate.frame);
        let is_currency =
            |col: &Col| ["currenc", "ccy"].iter().any(|stem| self.context.linker.name(*col).has_stem(stem));
        let col = schema.columns(self.summed(candidate)?.table).find(is_currency)?;
        let is_fixed =
            frame.all_filters().map(|filter| &filter.field).chain(frame.keys()).any(|field| field.col() == Some(col));
        let column = schema.column(col);
        (!is_fixed && column.profile.distinct > 1)
            .then(|| format!("{} has several values, and amounts were added without conversion", column.name))
    }

    fn partial_year(&self, filter: &Filter) -> Option<String> {
        let (Field::Part(col, DatePart::Year), Test::OneOf(years)) = (filter.field, &filter.test) else { return None };
        let (schema, column) = (self.context.schema, self.context.schema.column(col));
        let (first, last) = (column.profile.min.as_date()?, column.profile.max.as_date()?);
        let asks_for = |year: i32| {
            years.contains(&Value::from(year)) && schema.grain(col).is_none_or(|grain| grain >= Grain::Month)
        };
        let starts_late = asks_for(first.year()) && first.ordinal() > DAYS_OF_GRACE;
        let stops_early = asks_for(last.year()) && last.ordinal() < 365 - DAYS_OF_GRACE;
        (starts_late || stops_early)
            .then(|| format!("{} runs from {first} to {last}, so the year is partial", column.name))
    }
}

/// The threshold that a rule puts on a vague word.
fn threshold(rule: &str, frame: &Frame) -> Option<String> {
    Some(match rule {
        "trend" | "correlation" if frame.dead_band() > 0.0 => {
            format!("a correlation within {} of zero counts as having no sign", frame.dead_band())
        }
        "trend" if matches!(frame.show, Show::Sign(_)) => "the direction is that of the correlation with time".into(),
        "trend" => format!("a trend is a correlation with time of {RELATED} or more in size"),
        "related" => format!("related means a correlation of {RELATED} or more in size"),
        "steady" => format!("steady means a standard deviation of at most {STEADY} of the mean"),
        "outlier" => format!("an outlier lies more than {OUTLYING} standard deviations from the mean"),
        "high or low" => "high and low mean above and below the mean".into(),
        "close" => format!("close means a margin of at most {CLOSE}"),
        "rout" => format!("a wide margin is one of at least {ROUT}"),
        _ => return None,
    })
}
