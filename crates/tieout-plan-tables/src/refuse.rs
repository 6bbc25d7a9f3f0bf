//! Says why a question has no answer here: what is missing, and what is there.

use tieout_core::{Kind, Refusal, RefusalKind, Role, Value};

use crate::build::Context;
use crate::frame::{Col, Combination, Filter, Metric, Test};
use crate::link::ColumnLink;
use crate::lower::Wording;
use crate::question::{Concept, Question, extent, positions};
use crate::search::{Candidate, Search};

const MOST_LISTED: usize = 12;
/// Verbs that only ever ask for a change, and things whose mention shows that another verb does.
const WRITING_VERBS: [&str; 10] =
    ["delete", "update", "insert", "rename", "overwrite", "erase", "truncate", "wipe", "purge", "append"];
const WRITTEN_THINGS: [&str; 12] = [
    "table",
    "file",
    "sheet",
    "spreadsheet",
    "database",
    "column",
    "row",
    "rows",
    "record",
    "records",
    "csv",
    "dataset",
];

/// Whether the question opens with an order to change the data.
pub fn asks_to_write(question: &Question) -> bool {
    let is_courtesy = |at: &usize| {
        ["please", "can", "could", "you", "now", "ok", "and", "then", "go", "ahead", ","].contains(&question.word(*at))
    };
    let Some(verb) = (0..question.tokens.len()).find(|at| !is_courtesy(at)) else { return false };
    let names_storage = (verb..question.tokens.len()).any(|at| WRITTEN_THINGS.contains(&question.word(at)));
    let is_verb = question.cues(Concept::Write).any(|cue| cue.tokens == 1 << verb) && question.word(verb + 1) != "up";
    let asks_too = question.has(Concept::Count) || question.has(Concept::Mean) || question.has(Concept::Sum);
    is_verb && (WRITING_VERBS.contains(&question.word(verb)) || names_storage && !asks_too)
}

pub fn asks_for_advice(question: &Question) -> bool {
    let is_asker = |at: usize| matches!(question.word(at), "i" | "we");
    (0..question.tokens.len()).any(|at| question.word(at) == "should" && is_asker(at + 1))
        && !question.has(Concept::Count)
}

fn listed(items: impl ExactSizeIterator<Item = String>) -> String {
    let more = items.len().saturating_sub(MOST_LISTED);
    let shown = items.take(MOST_LISTED).collect::<Vec<_>>().join(", ");
    if more > 0 { format!("{shown} and {more} more") } else { shown }
}

impl Search<'_> {
    /// The reason for a question that the gate holds to be unanswerable.
    pub(crate) fn refusal(&self, best: &Candidate, confidence: f64) -> Refusal {
        let question = &self.context.question;
        let unused = |concept| question.cues(concept).any(|cue| cue.tokens & !best.proof.covered != 0);
        let opens_with_order = question.cues(Concept::Write).any(|cue| cue.tokens & !best.proof.covered & 0b111 != 0);
        let contents = self.contents(best);
        let (kind, message) = match () {
            _ if asks_to_write(question) || opens_with_order => {
                (RefusalKind::Other, format!("tieout only reads its sources and never changes them. {contents}"))
            }
            _ if let Some(filter) = &best.absent => (RefusalKind::OutOfScope, self.nothing_passes(filter)),
            _ if let Some(facts) = self.contradiction() => (RefusalKind::FalsePremise, facts),
            _ if let Some(col) = self.summed_text() => {
                let name = &self.context.schema.column(col).name;
                (
                    RefusalKind::IllPosed,
                    format!("{name} holds labels, which have no sum or average. {}.", self.holdings(col)),
                )
            }
            _ if unused(Concept::Why) => {
                (RefusalKind::OutOfScope, format!("The data records what happened, not why. {contents}"))
            }
            _ if unused(Concept::Opinion) || asks_for_advice(question) => (
                RefusalKind::Subjective,
                format!("That asks for a judgement. Name a measure to rank or compare by. {contents}"),
            ),
            _ if unused(Concept::Forecast) => {
                (RefusalKind::OutOfScope, format!("The data holds no forecast. {contents}"))
            }
            _ => (RefusalKind::OutOfScope, self.missing(best, &contents)),
        };
        Refusal { kind, message, confidence }
    }

    /// The figures that show a change in the other direction than the question takes for granted.
    pub(crate) fn contradiction(&self) -> Option<String> {
        let (question, schema) = (&self.context.question, self.context.schema);
        let rises =
            ["increase", "increased", "rise", "rose", "grow", "grew", "up", "jump", "jumped", "climb", "improve"];
        let says_rise = (0..question.tokens.len()).any(|at| rises.contains(&question.word(at)));
        let says_fall = question.has(Concept::Fall);
        let is_change = |candidate: &&Candidate| {
            let Some(Metric::Combine(Combination::Difference, later, earlier)) = candidate.frame.metric.as_deref()
            else {
                return false;
            };
            let periods = |metric: &Metric| -> Vec<Value> {
                let in_time = |filter: &&Filter| filter.field.col().is_some_and(|col| schema.is_timeline(col));
                let value = |filter: &Filter| {
                    if let Test::OneOf(values) = &filter.test { values.first().cloned() } else { None }
                };
                metric.conditions().into_iter().filter(in_time).filter_map(value).collect()
            };
            candidate.prior > -0.6 && !periods(earlier).is_empty() && periods(later) > periods(earlier)
        };
        let change =
            self.candidates.iter().find(is_change).filter(|_| says_rise != says_fall && question.has(Concept::Why))?;
        let amount =
            change.trial.single()?.as_number().filter(|amount| (*amount > 0.0) == says_fall && *amount != 0.0)?;
        let is_whole = schema.table(schema.views[change.frame.view].base).is_held();
        let (direction, reading) = (if says_fall { "rose" } else { "fell" }, Wording(schema).frame(&change.frame));
        is_whole.then(|| format!("It {direction}: {reading} is {}.", (amount * 100.0).round() / 100.0))
    }

    /// A column of labels that the question asks to sum or average, as in "the average country".
    fn summed_text(&self) -> Option<Col> {
        let Context { question, schema, links, .. } = &self.context;
        let ends_phrase =
            |tokens| question.tokens.get(extent(tokens).end).is_none_or(|next| next.is_sign() || next.is_stop_word());
        let is_summed = |link: &&ColumnLink| {
            let concepts = [Concept::Mean, Concept::Median, Concept::Sum];
            link.found.quality > 0.7
                && schema.column(link.col).kind == Kind::Text
                && ends_phrase(link.found.tokens)
                && concepts.into_iter().any(|concept| question.cue_before(concept, link.found.tokens, 2).is_some())
        };
        let names_measure = links.columns.iter().any(|link| link.found.quality > 0.6 && schema.is_measure(link.col));
        links
            .columns
            .iter()
            .find(is_summed)
            .map(|link| link.col)
            .filter(|_| !names_measure && !question.has(Concept::Each))
    }

    fn missing(&self, best: &Candidate, contents: &str) -> String {
        let (question, schema) = (&self.context.question, self.context.schema);
        let unknown = self.unknown_words(best);
        if unknown == 0 {
            return if best.trial.is_blank() {
                self.if_blank(best)
            } else {
                format!("No column holds what this asks for. {contents}")
            };
        }
        let is_name = positions(unknown).any(|at| at > 0 && question.tokens[at].capitalised);
        let named =
            self.context.last().into_iter().flat_map(|last| &last.filters).filter_map(|filter| filter.field.col());
        let labels = schema.labels(schema.views[best.frame.view].base).iter().filter_map(|field| field.col());
        let kin =
            named.filter(|col| schema.column(*col).role == Role::Category).chain(labels).next().filter(|_| is_name);
        let values = kin.map(|col| format!(" {}.", self.holdings(col))).unwrap_or_default();
        format!("No column or value matches {}.{values} {contents}", self.quoted(unknown))
    }

    fn contents(&self, best: &Candidate) -> String {
        let schema = self.context.schema;
        let base = schema.views[best.frame.view].base;
        let columns: Vec<String> = schema.columns(base).map(|col| schema.column(col).name.clone()).collect();
        let own = format!("{} has the columns {}.", schema.table(base).name, listed(columns.into_iter()));
        let others: Vec<String> =
            schema.tables.iter().filter(|t| **t != base).map(|t| schema.table(*t).name.clone()).collect();
        if others.is_empty() { own } else { format!("{own} The other tables are {}.", listed(others.into_iter())) }
    }

    /// The range or the values of a column.
    fn holdings(&self, col: Col) -> String {
        let column = self.context.schema.column(col);
        if column.kind.is_number() || column.kind.is_date() {
            format!("{} runs from {} to {}", column.name, column.profile.min, column.profile.max)
        } else {
            format!("{} has {}", column.name, listed(column.profile.values.iter().map(|(value, _)| value.to_string())))
        }
    }

    fn nothing_passes(&self, filter: &Filter) -> String {
        let condition = Wording(self.context.schema).filters(std::slice::from_ref(filter));
        let holdings = filter.field.col().map(|col| format!(" {}.", self.holdings(col))).unwrap_or_default();
        format!("There is no row{condition}.{holdings}")
    }

    /// What to say if a candidate's program finds nothing.
    pub(crate) fn if_blank(&self, candidate: &Candidate) -> String {
        let (wording, frame) = (Wording(self.context.schema), &candidate.frame);
        if candidate.trial.rows_used > 0
            && self.context.schema.table(self.context.schema.views[frame.view].base).is_held()
        {
            return format!("The data has no value for {}.", wording.frame(frame));
        }
        let mut columns: Vec<Col> = frame.all_filters().filter_map(|filter| filter.field.col()).collect();
        columns.dedup();
        let holdings: String = columns.into_iter().map(|col| format!(" {}.", self.holdings(col))).collect();
        format!("There is no row{}.{holdings}", wording.filters(&frame.filters))
    }
}
