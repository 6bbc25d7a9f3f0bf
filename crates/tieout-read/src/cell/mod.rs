//! Reads the text of one cell: numbers, dates, marks for missing values, footnotes and stated scales.

mod date;
mod number;
mod stated;
mod text;

pub(crate) use date::Moment;
pub use date::{date, month};
pub(crate) use number::{Affix, Numeral, shifted};
pub use number::{Number, currency, number, scale_power};
pub use stated::{Stated, stated};
pub use text::{clean, is_missing, without_footnote};
