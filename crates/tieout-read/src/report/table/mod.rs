//! Tables: their layout, and the facts in them.

mod columns;
mod facts;
mod layout;
mod periods;
mod rows;
mod sections;
mod units;

pub use facts::{Setting, facts};
pub use layout::Layout;
pub use rows::has_amounts;
