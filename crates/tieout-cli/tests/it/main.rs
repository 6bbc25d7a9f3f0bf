#[cfg(feature = "cluster")]
mod cluster;
mod command;
mod fetch;
mod models;
