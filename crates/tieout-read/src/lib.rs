//! Turns files into tidy tables in which every cell remembers its origin.
