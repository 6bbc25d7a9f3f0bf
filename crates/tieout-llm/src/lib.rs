//! The model planner: providers, prompts and strategies.
