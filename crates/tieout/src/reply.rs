//! The reply to one turn. These types are the JSON contract.

use std::fmt;
use std::sync::Arc;

use serde::Serialize;
use serde_json::Value;
use tieout_core::{Outcome, Program, Refusal, RefusalKind, SourceError};
use tieout_engine::Trace;

use crate::format::Printed;
use crate::{Evidence, Reasoning};

/// The reply to a question or a query. It serializes to one line of `tieout ask --json`.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct Reply {
    /// As it was asked.
    pub question: String,
    /// Whether there is an answer.
    pub status: Status,
    /// Set unless the status is [`Status::Answered`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reason: Option<Reason>,
    /// Set if the status is [`Status::Answered`].
    #[serde(skip_serializing_if = "Option::is_none")]
    pub answer: Option<Answer>,
    /// How the question was read, in English.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reading: Option<String>,
    /// The values that the answer was computed from, innermost first.
    pub steps: Vec<Step>,
    /// The kinds of step that the answer took, if there is one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reasoning: Option<Reasoning>,
    /// The SQL that ran. It gives the same value through [`Conversation::sql`](crate::Conversation::sql).
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sql: Option<String>,
    /// The chance that the reading is right, from 0 to 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub confidence: Option<f64>,
    /// What wrote the SQL: `builtin`, `llm` or `user`.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub planner: Option<String>,
    /// The cells whose values went into the answer.
    pub evidence: Vec<Evidence>,
    /// Assumptions that a careful analyst would mention.
    pub notes: Vec<String>,
    /// The likeliest readings, if the status is [`Status::Unsure`].
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub alternatives: Vec<Alternative>,
    /// What the turn cost, if a language model was asked.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "openapi", schema(value_type = Option<Object>))]
    pub tokens: Option<crate::Tokens>,
    #[serde(skip)]
    pub(crate) snapshots: Vec<chrono::NaiveDate>,
    #[serde(skip)]
    pub(crate) trace: Arc<Trace>,
}

impl Reply {
    pub(crate) fn new(question: &str) -> Reply {
        Reply {
            question: question.into(),
            status: Status::Answered,
            reason: None,
            answer: None,
            reading: None,
            steps: Vec::new(),
            reasoning: None,
            sql: None,
            confidence: None,
            planner: None,
            evidence: Vec::new(),
            notes: Vec::new(),
            alternatives: Vec::new(),
            tokens: None,
            snapshots: Vec::new(),
            trace: Arc::default(),
        }
    }

    pub(crate) fn declined(question: &str, reason: Reason) -> Reply {
        Reply { status: reason.kind.status(), reason: Some(reason), ..Reply::new(question) }
    }
}

/// Whether a turn has an answer.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Status {
    /// It has.
    Answered,
    /// The data cannot answer.
    Unanswerable,
    /// The planner cannot tell what is meant.
    Unsure,
    /// Something failed.
    Error,
}

/// Why there is no answer. Also the error of [`Sources::open`](crate::Sources::open).
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct Reason {
    /// For programs.
    pub kind: ReasonKind,
    /// For people: what is missing or wrong, and what is there or how to fix it.
    pub message: String,
}

/// The kinds of [`Reason`].
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ReasonKind {
    /// Unanswerable: the data lacks a column, an entity or a period.
    OutOfScope,
    /// Unanswerable: the question assumes something that the data contradicts.
    FalsePremise,
    /// Unanswerable: nothing could answer it, as with a division by zero or malformed SQL.
    IllPosed,
    /// Unanswerable: it asks for an opinion.
    Subjective,
    /// Unanswerable for another cause, such as a request to change the data.
    Other,
    /// Unsure: several readings are likely.
    Ambiguous,
    /// Unsure: no reading is likely.
    NotUnderstood,
    /// An error: a source cannot be read.
    Source,
    /// An error: a limit on time, memory or size was passed, or the turn was cancelled.
    Limit,
    /// An error: the language model is not set, or failed.
    Model,
    /// An error: a bug in tieout.
    Internal,
}

impl ReasonKind {
    fn status(self) -> Status {
        use ReasonKind::*;
        match self {
            OutOfScope | FalsePremise | IllPosed | Subjective | Other => Status::Unanswerable,
            Ambiguous | NotUnderstood => Status::Unsure,
            Source | Limit | Model | Internal => Status::Error,
        }
    }

    pub(crate) fn because(self, message: impl Into<String>) -> Reason {
        Reason { kind: self, message: message.into() }
    }
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for Reason {}

#[doc(hidden)]
impl From<SourceError> for Reason {
    fn from(error: SourceError) -> Reason {
        if error.over_limit { ReasonKind::Limit } else { ReasonKind::Source }.because(error.to_string())
    }
}

#[doc(hidden)]
impl From<Refusal> for Reason {
    fn from(refusal: Refusal) -> Reason {
        let kind = match refusal.kind {
            RefusalKind::OutOfScope => ReasonKind::OutOfScope,
            RefusalKind::FalsePremise => ReasonKind::FalsePremise,
            RefusalKind::IllPosed => ReasonKind::IllPosed,
            RefusalKind::Subjective => ReasonKind::Subjective,
            RefusalKind::Other => ReasonKind::Other,
        };
        kind.because(refusal.message)
    }
}

/// What was asked for.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct Answer {
    /// Unrounded and in base units: a number, text, boolean, list, object of label to value, or list of rows.
    pub value: Value,
    /// The value as people write it, such as `$1,234.50` or `18.7%`.
    pub text: String,
    /// `percent` (the value is a fraction), an ISO currency code, or the source's own word.
    pub unit: Option<String>,
    /// The multiple that the source prints in. The value already includes it.
    #[serde(serialize_with = "plain_number")]
    pub scale: f64,
    /// The names of the columns, where the value has more than one.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub columns: Vec<String>,
    /// A language model's sentence for the value, if it wrote one that agrees with it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub wording: Option<String>,
    #[serde(skip)]
    pub(crate) printed: Printed,
}

impl Answer {
    pub(crate) fn new(outcome: &Outcome, program: &Program) -> Answer {
        let printed = Printed { outcome: outcome.clone(), unit: program.unit.clone(), scale: program.scale };
        Answer {
            value: outcome.to_json(),
            text: printed.text(),
            unit: program.unit.name().map(String::from),
            scale: program.scale,
            columns: if outcome.columns.len() > 1 { outcome.columns.clone() } else { Vec::new() },
            wording: None,
            printed,
        }
    }
}

fn plain_number<S: serde::Serializer>(number: &f64, serializer: S) -> Result<S::Ok, S::Error> {
    tieout_core::Value::from(*number).to_json().serialize(serializer)
}

/// A value on the way to an answer.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct Step {
    /// What it is, in English.
    pub text: String,
    /// Unrounded and in base units.
    pub value: Value,
    /// The value as people write it.
    pub printed: String,
}

/// One way to read a question.
#[derive(Debug, Clone, Serialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[non_exhaustive]
pub struct Alternative {
    /// The reading, in English.
    pub reading: String,
    /// Its answer.
    pub answer: Answer,
    /// The chance that it is the one meant, from 0 to 1.
    pub confidence: f64,
}
