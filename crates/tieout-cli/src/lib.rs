//! The tieout command.
