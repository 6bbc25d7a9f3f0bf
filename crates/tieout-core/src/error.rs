//! The error for a source that cannot be read.

use std::fmt;

/// What is wrong with a source, where, and how to fix it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SourceError {
    pub source: String,
    /// Such as "line 7" or "sheet Q1, cell B4".
    pub place: Option<String>,
    pub problem: String,
    pub fix: Option<String>,
    /// The source is sound but passes a stated limit.
    pub over_limit: bool,
}

impl SourceError {
    pub fn new(source: impl Into<String>, problem: impl fmt::Display) -> Self {
        Self { source: source.into(), place: None, problem: problem.to_string(), fix: None, over_limit: false }
    }

    pub fn at(self, place: impl Into<String>) -> Self {
        Self { place: Some(place.into()), ..self }
    }

    pub fn fix(self, fix: impl Into<String>) -> Self {
        Self { fix: Some(fix.into()), ..self }
    }

    pub fn over_limit(self) -> Self {
        Self { over_limit: true, ..self }
    }
}

impl fmt::Display for SourceError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.source)?;
        if let Some(place) = &self.place {
            write!(f, ", {place}")?;
        }
        write!(f, ": {}", self.problem)?;
        match &self.fix {
            Some(fix) => write!(f, ". {fix}"),
            None => Ok(()),
        }
    }
}

impl std::error::Error for SourceError {}
