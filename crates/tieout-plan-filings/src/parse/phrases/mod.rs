//! The rules that join a sentence's items into phrases. They know nothing of the conversation.

mod comparisons;
mod formulas;
mod groups;
mod ranks;
mod references;
mod roles;
mod times;

pub use groups::either;
