//! What users have taught tieout: terms, columns and readings, kept in `tieout.toml`.

pub mod carry;
mod columns;
mod file;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};
use tieout_core::{Catalog, Term};

pub use columns::{ColumnFix, unit_named};
pub use file::Edit;

const FILE_NAME: &str = "tieout.toml";

/// A change to how questions are read, for [`Conversation::correct`](crate::Conversation::correct).
#[derive(Debug, Clone, PartialEq, Eq, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
#[serde(tag = "kind", rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
pub enum Correction {
    /// The last question meant another of its readings.
    Pick {
        /// The reading's position among the alternatives, from 0.
        alternative: usize,
    },
    /// The last question meant this query.
    Sql {
        /// One read-only query.
        sql: String,
    },
    /// Defines a term.
    Term {
        /// Such as `net revenue`.
        name: String,
        /// Such as `sales - refunds`.
        meaning: String,
    },
    /// Corrects what is given of a column.
    Column {
        /// Without it, every table with such a column is corrected.
        table: Option<String>,
        /// The column's name.
        name: String,
        /// `measure`, `category`, `identifier`, `flag`, `year`, `quarter`, `month` or `day`.
        role: Option<String>,
        /// An ISO currency code, `percent` for fractions, any other word, or empty for none.
        unit: Option<String>,
        /// `flow`, `balance`, `rate` or `running_total`.
        adds_up: Option<String>,
    },
    /// Forgets a term, or the reading of a question.
    Forget {
        /// The term or the question.
        name: String,
    },
}

/// The content of a corrections file.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Corrections {
    #[serde(default)]
    version: u32,
    #[serde(default)]
    terms: BTreeMap<String, String>,
    #[serde(default)]
    columns: Vec<ColumnFix>,
    #[serde(default)]
    pub readings: Vec<Reading>,
    /// Without one, corrections last as long as the conversation.
    #[serde(skip_deserializing)]
    file: Option<PathBuf>,
    /// As written, with its comments.
    #[serde(skip)]
    text: String,
    #[serde(skip)]
    entities: OnceLock<carry::Entities>,
}

/// What a question means.
#[derive(Debug, Clone, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Reading {
    /// For a follow-up: the questions that it follows.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub after: Vec<String>,
    pub question: String,
    /// In the planner's words, if it was picked from the planner's readings.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub reading: Option<String>,
    pub sql: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub unit: Option<String>,
}

impl Corrections {
    pub fn applied_to(&self, catalog: &Arc<Catalog>) -> Arc<Catalog> {
        if self.terms.is_empty() && self.columns.is_empty() {
            return catalog.clone();
        }
        let mut catalog = Catalog::clone(catalog);
        let term = |(name, meaning): (&String, &String)| Term { name: name.clone(), meaning: meaning.clone() };
        catalog.terms.extend(self.terms.iter().map(term));
        self.columns.iter().for_each(|fix| fix.apply(&mut catalog));
        Arc::new(catalog)
    }

    pub fn gives_same_catalog(&self, other: &Corrections) -> bool {
        self.terms == other.terms && self.columns == other.columns
    }

    pub fn entities(&self, catalog: &Catalog) -> &carry::Entities {
        self.entities.get_or_init(|| carry::Entities::of(catalog))
    }
}

/// The corrections file for these sources: the working folder's, unless there is one only beside the first source.
pub fn usual_file(sources: &[PathBuf]) -> PathBuf {
    let folder = sources.first().and_then(|first| if first.is_dir() { Some(first.as_path()) } else { first.parent() });
    let beside = folder.map(|folder| folder.join(FILE_NAME));
    beside.filter(|file| !Path::new(FILE_NAME).exists() && file.is_file()).unwrap_or_else(|| FILE_NAME.into())
}
