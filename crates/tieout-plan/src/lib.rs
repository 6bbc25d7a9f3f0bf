//! The built-in planner: sends a question to the planner for each shape of source.
