//! Financial reports as facts and sentences.
//!
//! Each format is reduced to headings, paragraphs and tables of positioned cells. One shared step then finds
//! the headers, sections, periods, units and scales.

mod amount;
mod assemble;
mod calendar;
mod document;
mod entity;
mod figure;
mod lead_in;
mod prose;
mod stated;
mod table;
mod time;
mod tokens;
mod words;

use std::sync::Arc;

pub use document::Block;
use document::{Document, Part};
use tieout_core::Report;

/// Reads a report that is already split into blocks. `name` is that of its table of facts.
pub fn from_blocks(name: &str, source: Arc<str>, blocks: Vec<Block>) -> Report {
    assemble::assemble(
        name,
        source,
        Document { parts: blocks.into_iter().map(Part::from).collect(), ..Document::default() },
    )
}
