//! Tables too large to hold: a layout and a scan.
//!
//! One pass surveys every cell, and the same rules as for a held table then say how each column parses. Each query
//! reads the file again.

mod blocks;
pub(crate) mod cache;
pub(crate) mod delimited;
mod layout;
mod pass;
mod scan;
mod survey;

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use tieout_core::Value;

pub(crate) use self::layout::{Described, Heading, Layout, Parser};
pub(crate) use self::scan::DelimitedScan;
pub(crate) use self::survey::{Survey, Vouched};

/// A cell as its file has it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub(crate) enum Raw<'a> {
    Text(Cow<'a, str>),
    /// A value of a format that stores types.
    Stored(Value),
}

impl Raw<'_> {
    pub fn into_owned(self) -> Raw<'static> {
        match self {
            Raw::Text(text) => Raw::Text(text.into_owned().into()),
            Raw::Stored(value) => Raw::Stored(value),
        }
    }
}

/// The items of one of `parts` even parts.
pub(crate) fn share(items: usize, part: usize, parts: usize) -> std::ops::Range<usize> {
    items * part / parts..items * (part + 1) / parts
}
