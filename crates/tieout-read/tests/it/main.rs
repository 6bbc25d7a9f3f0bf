//! Reading files through the public interface.

mod history;
mod report;
mod sec;
mod tables;
