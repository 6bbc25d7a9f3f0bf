//! Reading files through the public interface.

mod report;
mod sec;
mod tables;
