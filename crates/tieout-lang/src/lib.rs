//! English and learning for tieout's planners: tokens, numbers, dates, word likeness and a trainable ranker.
//!
//! It knows no source and no program. It is internal: the stable API is `tieout`.

mod measures;
mod numbers;
pub mod rank;
mod synonyms;
mod times;
mod tokens;
mod vectors;

pub use measures::{Formula, Measure, MeasureKind, measure, measures};
pub use numbers::{NumberMention, numbers};
pub use synonyms::synonyms;
pub use times::{MONTHS, TimeMention, WEEKDAYS, month_number, times};
pub use tokens::{Token, header_tokens, is_stop_word, stem, tokens, words};
pub use vectors::{Vector, is_known_word, similarity};

/// The lines of a data file, without comments and blank lines.
pub fn data_lines(text: &str) -> impl Iterator<Item = &str> {
    text.lines().map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'))
}
